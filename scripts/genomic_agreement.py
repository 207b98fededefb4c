"""Compares tolva's mapping of variants with bcftools csq, and with published protein positions.

Usage: python scripts/genomic_agreement.py [../shared/data] [--variants 100000] [--seed 0]
"""

import argparse
import gzip
import logging
import re
import subprocess
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from tolva.errors import InputError
from tolva.genomics.annotation import read_annotation
from tolva.genomics.genes import Genes
from tolva.home import Home
from tolva.prediction.sources import InputOptions, PastedText, read_requests
from tolva.reference.library import References

HEADER = "##fileformat=VCFv4.2\n{}#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
Call = tuple[int, str, str]  # position, ALT, transcript


def mapped(variants: Path | PastedText, locus: Path, home: Home) -> pl.DataFrame:
    genome, annotation = next(locus.glob("*.fa")), next(locus.glob("*.gff"))
    options = InputOptions(genome, annotation, transcripts="all")
    batches = read_requests([variants], options, References(home), home=home)
    return pl.concat(requests.rows for requests in batches)


def by_call(rows: pl.DataFrame) -> dict[Call, dict]:
    return {(row["pos"], row["alt"], row["transcript"]): row for row in rows.to_dicts()}


def entries_of(text: str) -> list[tuple[str, str, str | None, str]]:
    """Terms, transcript, substitution and DNA change of each of bcftools' entries."""
    entries = []
    for fields in (entry.split("|") + [""] * 7 for entry in text.split(",")):
        change = re.fullmatch(r"(\d+)([A-Z])>\1([A-Z])", fields[5])
        entries.append((fields[0], fields[2], change and change.expand(r"\2\1\3"), fields[6]))
    return entries


def stated_cases(loci: list[Path], home: Home) -> Counter[str]:
    """The missense calls that the cases expect. A call of two records assumes them phased."""
    outcomes: Counter[str] = Counter()
    for vcf in sorted(path for locus in loci for path in locus.glob("*.vcf")):
        records = [line.split("\t")[:8] for line in vcf.read_text().splitlines() if line[:1] != "#"]
        records = [fields for fields in records if len(fields) == 8]
        lines = ["\t".join([*fields, "GT", "1|0"]) for fields in records]
        header = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tsample\n"
        rows = mapped(PastedText(header + "\n".join(lines)), vcf.parent, home)
        for _, position, *_, info in records:
            expected = ",".join(re.findall(r"EXPL?=([^;]*)", info))
            for terms, transcript, substitution, dna in set(entries_of(expected)):
                if "missense" not in terms:
                    continue
                places = [int(place) for place in re.findall("[0-9]+", dna)]
                own = rows.filter(pl.col("pos").is_in(places), transcript=transcript)
                agrees = substitution in own["substitution"].drop_nulls()
                outcomes["agree" if agrees else "differ"] += 1
                if not agrees:
                    found = own.select("substitution", "consequence", "message").rows()
                    print(f"  {vcf.parent.name}/{vcf.name} {position}: {substitution}; {found}")
    return outcomes


def random_variants(loci: list[Path], home: Home, count: int, seed: int) -> Counter[str]:
    sites = []
    for number, locus in enumerate(loci):
        genes = Genes(next(locus.glob("*.fa")), next(locus.glob("*.gff")), home)
        for transcript, start, end, *_ in genes.segments.iter_rows():
            place = genes.column("place")[transcript]
            bases = genes.genome.fetch(place, start, end).decode().upper()
            sites += [
                (number, genes.genome.contigs[place], position, ref, alt)
                for position, ref in enumerate(bases, start)
                for alt in "ACGT"
                if ref in "ACGT" and alt != ref
            ]
    sites = sorted(set(sites))
    drawn = np.random.default_rng(seed).choice(len(sites), min(count, len(sites)), replace=False)
    by_locus = defaultdict(list)
    for number, *site in (sites[at] for at in sorted(drawn)):
        by_locus[number].append(site)
    print(f"{len(drawn):,} of the {len(sites):,} possible coding SNVs, in {len(by_locus)} loci")
    outcomes: Counter[str] = Counter()
    for number, variants in by_locus.items():
        locus, vcf = loci[number], home.root / "random.vcf"
        contigs = "".join(f"##contig=<ID={name}>\n" for name in {site[0] for site in variants})
        lines = ("{}\t{}\t.\t{}\t{}\t.\t.\t.\n".format(*site) for site in variants)
        vcf.write_text(HEADER.format(contigs) + "".join(lines))
        files = ["-f", next(locus.glob("*.fa")), "-g", next(locus.glob("*.gff")), vcf]
        peer = subprocess.run(["bcftools", "csq", "-l", *files], capture_output=True, text=True)
        if peer.returncode:
            print(f"  bcftools fails on {locus.name}: {peer.stderr.splitlines()[-1]}")
            outcomes["variants in a locus that bcftools refuses"] += len(variants)
        else:
            outcomes += compared(peer.stdout, by_call(mapped(vcf, locus, home)))
    return outcomes


def compared(annotated: str, own: dict[Call, dict]) -> Counter[str]:
    theirs: dict[Call, tuple[str, str | None]] = {}
    for line in annotated.splitlines():
        if not line.startswith("#"):
            _, position, _, _, alt, _, _, info = line.split("\t")
            for terms, transcript, substitution, dna in entries_of(info.removeprefix("BCSQ=")):
                if dna or (int(position), alt, transcript) not in theirs:
                    theirs[int(position), alt, transcript] = terms, substitution
    outcomes: Counter[str] = Counter()
    for call in sorted(theirs.keys() | {call for call in own if call[2]}):
        terms, substitution = theirs.get(call, ("nothing", None))
        row = own.get(call, {})
        kind = (row.get("consequence") or row.get("status", "no row")).removesuffix("_variant")
        if substitution and row.get("substitution") == substitution:
            outcomes["the same substitution"] += 1
        elif not (row.get("hgvs_p") or re.search("missense|synonymous|stop|start", terms)):
            outcomes["in no whole codon of this transcript, for either"] += 1
        elif not substitution and kind != "missense" and kind in terms.split("&"):
            outcomes[f"{kind} in both"] += 1
        else:
            terms = terms.replace("&splice_region", "").replace("&NMD_transcript", "")
            outcomes[f"bcftools {terms}, tolva {kind}"] += 1
    return outcomes


def published_positions(data: Path, scratch: Path) -> Counter[str]:
    """Positions on RefSeq's MANE transcripts, where the table uses their Ensembl twins.

    The data has no human genome, so the check is of the codon's number alone.
    """
    mane = pl.read_csv(next((data / "annotation").glob("*[mM][aA][nN][eE]*")), separator="\t")
    twins = mane.select(
        pl.col("Ensembl_nuc", "RefSeq_nuc").str.replace(r"\..*", ""), exact="Ensembl_nuc"
    )
    table = pl.read_csv(data / "genomic/hg38_to_protein.tsv.gz", separator="\t")
    table = table.join(twins, left_on="transcript_id", right_on="exact")
    wanted, gtf = set(table["RefSeq_nuc"]), scratch / "refseq.gtf"
    genepred = gzip.open(data / "genomic/ucsc_refseq_hg38.genepred.txt.gz", "rt")  # noqa: SIM115
    with genepred, gtf.open("w") as output:
        for line in genepred:
            _, name, contig, strand, _, _, first, last, _, starts, ends, *_ = line.split("\t")
            if (name := name.partition(".")[0]) in wanted and "_" not in contig:
                for start, end in zip(starts.split(",")[:-1], ends.split(","), strict=False):
                    start, end = max(int(start), int(first)) + 1, min(int(end), int(last))
                    if start <= end:
                        fields = (contig, ".", "CDS", start, end, ".", strand, ".")
                        print(*fields, f'transcript_id "{name}";', sep="\t", file=output)
    transcripts, segments, *_ = read_annotation(gtf)
    segments = segments.hstack(transcripts[segments["transcript"], ["name", "contig"]])
    site = pl.col("variant_hg38").str.split(":").list
    position = pl.col("position")
    table = table.with_columns(contig="chr" + site.get(0), position=site.get(1).cast(pl.Int64))
    rows = table.join(segments, left_on=["RefSeq_nuc", "contig"], right_on=["name", "contig"])
    step = pl.when("forward").then(position - pl.col("start")).otherwise(pl.col("end") - position)
    stated = pl.col("substitution").str.extract("([0-9]+)").cast(pl.Int64)
    rows = rows.filter(position.is_between("start", "end"))
    rows = rows.with_columns(codon=(pl.col("offset") + step) // 3 + 1)
    others = rows.filter(pl.col("codon") != stated)
    for row in others.select(
        "variant_hg38", "RefSeq_nuc", "protein", "substitution", "codon"
    ).rows():
        print("  {} on {}: {} {} in the table, codon {} here".format(*row))
    return Counter(agree=len(rows) - len(others), differ=len(others), absent=len(table) - len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--variants", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder), offline=True)
        with tarfile.open(given.data / "genomic/bcftools_csq_cases.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        loci = [locus for locus in sorted((home.root / "csq").iterdir()) if has_genes(locus)]
        for title, outcomes in (
            ("Missense calls of the cases", stated_cases(loci, home)),
            ("Random coding SNVs", random_variants(loci, home, given.variants, given.seed)),
            ("Published GRCh38 positions", published_positions(given.data, home.root)),
        ):
            print(title)
            for outcome, count in outcomes.most_common():
                print(f"{count:>10,}  {outcome}")


def has_genes(locus: Path) -> bool:
    try:
        read_annotation(next(locus.glob("*.gff")))
    except InputError:
        print(f"  {locus.name} has no CDS, and is left out")
        return False
    return True


if __name__ == "__main__":
    main()
