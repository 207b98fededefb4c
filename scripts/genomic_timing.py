"""Times `tolva predict` beside `bcftools csq` on a made-up genome of human size.

Its 20,000 genes of ten exons encode a few proteins over and over, so that the first run, which is
not timed, can put their evidence in the store of TOLVA_HOME in seconds. The files take 4 GB.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pysam

from tolva.codons.genetic_code import CODONS

CONTIGS, GENES_ON_CONTIG, GENE_SPACING = 20, 1000, 150_000
EXONS, EXON_BASES, EXON_SPACING, UTR = 10, 135, 5_000, 200
LINE = 60
LETTERS = np.frombuffer(b"ACGT", np.uint8)
COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
HEADER = [
    "##fileformat=VCFv4.2",
    *(f"##contig=<ID={n + 1},length={GENES_ON_CONTIG * GENE_SPACING}>" for n in range(CONTIGS)),
    *(f'##INFO=<ID={tag},Number=1,Type=Integer,Description="">' for tag in ("DP", "MQ")),
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
    *(f'##FORMAT=<ID={tag},Number=1,Type=Integer,Description="">' for tag in ("DP", "GQ")),
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tsample\n",
]


def make_contig(generator: np.random.Generator, proteins: int) -> np.ndarray:
    bases = LETTERS[generator.integers(4, size=GENES_ON_CONTIG * GENE_SPACING, dtype=np.uint8)]
    inner = EXONS * EXON_BASES // 3 - 2
    coding = [f"ATG{''.join(generator.choice(CODONS, inner))}TAA".encode() for _ in range(proteins)]
    for gene in range(GENES_ON_CONTIG):
        cds = coding[gene % proteins]
        cds = cds.translate(COMPLEMENT)[::-1] if gene % 2 else cds
        for start, exon in zip(
            exon_starts(gene), np.frombuffer(cds, "u1").reshape(EXONS, -1), strict=True
        ):
            bases[start - 1 :][:EXON_BASES] = exon
    return bases


def exon_starts(gene: int) -> range:
    first = gene * GENE_SPACING + 1000
    return range(first, first + EXONS * EXON_SPACING, EXON_SPACING)


def gene_lines(contig: int, gene: int) -> str:
    name, starts = f"{contig}x{gene}", exon_starts(gene)
    first, last = starts[0] - UTR, starts[-1] + EXON_BASES - 1 + UTR
    parent, biotype = f"Parent=transcript:T{name}", "biotype=protein_coding"
    rows = [
        ("gene", first, last, ".", f"ID=gene:G{name};Name=G{name};{biotype}"),
        ("mRNA", first, last, ".", f"ID=transcript:T{name};Parent=gene:G{name};{biotype}"),
    ]
    for start in starts:
        end = start + EXON_BASES - 1
        edges = (first if start == starts[0] else start), (last if start == starts[-1] else end)
        rows += [("exon", *edges, ".", parent), ("CDS", start, end, 0, parent)]
    strand = "+-"[gene % 2]
    return "".join(f"{contig}\t.\t{k}\t{a}\t{b}\t.\t{strand}\t{p}\t{t}\n" for k, a, b, p, t in rows)


def records(generator: np.random.Generator, contig: int, bases: np.ndarray, count: int) -> bytes:
    """Spread evenly, so that more are coding than in a real genome; one in eight is an indel."""
    index = np.sort(generator.choice(len(bases) - 1, count, replace=False))
    codes = np.searchsorted(LETTERS, bases[index])
    texts = pl.Series(list("ACGT"))
    rows = pl.DataFrame(
        {
            "pos": index + 1,
            "old": texts.gather(codes),
            "new": texts.gather((codes + generator.integers(1, 4, count)) % 4),
            "next": texts.gather(np.searchsorted(LETTERS, bases[index + 1])),
            "kind": generator.integers(16, size=count),
            "depth": generator.integers(10, 60, count),
            "quality": generator.integers(20, 3000, count),
            "genotype": pl.Series(["0/1", "0/1", "1/1"]).gather(generator.integers(3, size=count)),
        }
    )
    old, kind = pl.col("old"), pl.col("kind")
    ref = pl.when(kind == 0).then(old + pl.col("next")).otherwise(old)
    alt = pl.when(kind == 0).then(old).when(kind == 1).then(old + pl.col("new")).otherwise("new")
    form = f"{contig}\t{{}}\t.\t{{}}\t{{}}\t{{}}\tPASS\tDP={{}};MQ=60\tGT:DP:GQ\t{{}}:{{}}:99\n"
    line = pl.format(form, "pos", ref, alt, "quality", "depth", "genotype", "depth")
    return rows.select(line.str.join()).item().encode()


def make_files(folder: Path, sizes: list[int], proteins: int) -> None:
    generator = np.random.default_rng(0)
    bases = make_contig(generator, proteins)
    wrapped = np.pad(bases.reshape(-1, LINE), ((0, 0), (0, 1)), constant_values=ord("\n"))
    with (folder / "genome.fa").open("wb") as fasta, (folder / "genome.fa.fai").open("w") as index:
        for contig in range(1, CONTIGS + 1):
            fasta.write(f">{contig}\n".encode())
            print(contig, len(bases), fasta.tell(), LINE, LINE + 1, sep="\t", file=index)
            fasta.write(wrapped)
        fasta.flush()
    for size in sizes:
        with pysam.BGZFile(str(folder / f"{size}.vcf.gz"), "wb") as vcf:
            vcf.write("\n".join(HEADER).encode())
            for contig in range(1, CONTIGS + 1):
                vcf.write(records(generator, contig, bases, size // CONTIGS))
    with (folder / "genes.gff").open("w") as gff:
        for contig in range(1, CONTIGS + 1):
            gff.writelines(gene_lines(contig, gene) for gene in range(GENES_ON_CONTIG))


def run(command: list[object]) -> str:
    """A row's figures: wall seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    # Through a small process, since a child of this process would inherit its peak memory.
    process = subprocess.run(
        [sys.executable, "-S", "-c", MEASURE, *map(str, command)], capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(process.stderr)
    seconds, kilobytes = map(float, process.stdout.split())
    return f"{time.perf_counter() - started:8.1f} {seconds:8.1f} {kilobytes / 1024:8.0f}"


MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5_000_000)
    parser.add_argument("--proteins", type=int, default=50, help="distinct ones")
    parser.add_argument("--model", default="standard")
    parser.add_argument("--folder", type=Path, help="keeps the files for another run")
    given = parser.parse_args()
    tolva = shutil.which(
        "tolva", path=os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder, sizes = given.folder or Path(scratch), [given.records // 10, given.records]
        folder.mkdir(exist_ok=True)
        if not all((folder / name).exists() for name in ("genes.gff", f"{sizes[1]}.vcf.gz")):
            make_files(folder, sizes, given.proteins)
        genome, genes = folder / "genome.fa", folder / "genes.gff"
        small, large = (folder / f"{size}.vcf.gz" for size in sizes)
        table, vcf = folder / "out.tsv", folder / "out.vcf.gz"
        predict = [tolva, "predict", "--offline", "--model", given.model]
        predict += ["--genome", genome, "--annotation", genes]
        run([*predict, small, "-o", table])
        print(f"{'':44}  wall s    CPU s  peak MB")
        for title, command in {
            f"tolva, {sizes[0]:,} records, to VCF": [*predict, small, "-o", vcf],
            f"tolva, {sizes[1]:,} records, to VCF": [*predict, large, "-o", vcf],
            f"tolva, {sizes[1]:,} records, to TSV": [*predict, large, "-o", table],
            f"bcftools csq, {sizes[1]:,} records, to VCF": [
                *("bcftools", "csq", "--local-csq", "-f", genome, "-g", genes),
                *(large, "-Oz", "-o", folder / "peer.vcf.gz"),
            ],
        }.items():
            print(f"{title:44}{run(command)}", flush=True)


if __name__ == "__main__":
    main()
