"""Every missense SNV of a genome with its score, bgzipped and indexed, for other annotators."""

from collections.abc import Callable, Iterator, Mapping
from json import dumps
from pathlib import Path

import polars as pl

from tolva.errors import InputError, UsageError
from tolva.genomics.carried import ALLELE, HEADER, LINE
from tolva.genomics.every_snv import missense_snvs
from tolva.genomics.reader import GenomicReader
from tolva.genomics.vcf import FIXED_COLUMNS
from tolva.home import Home
from tolva.inputs.options import InputOptions
from tolva.inputs.requests import Requests
from tolva.outputs.vcf_index import indexed_bgzf
from tolva.outputs.write import FORMAT_VERSION, check_writable, write_results
from tolva.reference.library import References

_SITE = ("chrom", "pos", "ref", "alt")
_COLUMNS = (*_SITE, "probability", "class", "acmg", "gene", "transcript", "substitution", "flags")


def write_snv_table(
    path: Path,
    score: Callable[[Requests], pl.DataFrame],
    options: InputOptions,
    references: References,
    metadata: Mapping[str, object],
    home: Home | None = None,
) -> int:
    """Writes a table (`.tsv.gz`) or a VCF with no samples (`.vcf.gz`), and returns its row count.

    `score` is `Predictor.score`; `options` name the genome, and may choose transcripts and genes.
    """
    if not path.name.lower().endswith((".tsv.gz", ".vcf.gz")):
        raise UsageError(f"{path}: end the name in .tsv.gz, or in .vcf.gz for VEP's --custom.")
    check_writable(path)
    reader = GenomicReader(options, references, home=home)
    count = 0

    def scored() -> Iterator[pl.DataFrame]:
        nonlocal count
        for requests in missense_snvs(reader):
            rows = score(requests).filter(pl.col("probability").is_not_null())
            count += len(rows)
            # Of several lines for one allele, bcftools takes the first.
            if rows.height:
                yield rows.sort(pl.struct(_SITE).rle_id(), -pl.col("probability"), "transcript")
        if not count:
            raise InputError("No missense SNV of this genome could be scored.")

    if path.name.lower().endswith(".vcf.gz"):
        write_results(_as_records(scored(), reader), path, metadata)
        return count
    about = dumps({"format_version": FORMAT_VERSION, **metadata}, default=str)
    titles = "\t".join(name.upper() for name in _COLUMNS)
    with indexed_bgzf(path, seq_col=0, start_col=1, end_col=1) as stream:
        stream.write(f"##tolva={about}\n#{titles}\n".encode())
        for rows in scored():
            text = rows.select(_COLUMNS).write_csv(
                separator="\t", include_header=False, null_value=".", quote_style="never"
            )
            stream.write(text.encode())
    return count


def _as_records(frames: Iterator[pl.DataFrame], reader: GenomicReader) -> Iterator[pl.DataFrame]:
    genome = reader.genes.genome
    contigs = zip(genome.contigs, genome.lengths, strict=True)
    lines = [f"##contig=<ID={contig},length={length}>" for contig, length in contigs]
    header: str | None = "\n".join([*lines, "#" + "\t".join(FIXED_COLUMNS)])
    first = pl.struct(_SITE).is_first_distinct()
    for rows in frames:
        yield rows.with_columns(
            pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(header, pl.String)).alias(HEADER),
            pl.when(first).then(pl.format("{}\t{}\t.\t{}\t{}\t.\t.\t.", *_SITE)).alias(LINE),
            pl.lit(1, pl.UInt32).alias(ALLELE),
        )
        header = None
