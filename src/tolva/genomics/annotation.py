"""Coding transcripts, put together from the lines of a GFF3 or GTF file."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from tolva.genomics.cache import index_of
from tolva.genomics.gff import CODING_TYPES, Features, read_features
from tolva.home import Home

_WORTH_CACHING = 300_000  # bytes
# Annotators write a slip of the ribosome or an error of the assembly as a shorter gap.
_SHORTEST_INTRON = 6
_ID_PREFIX = "^(transcript:|gene:|CDS:|rna-|gene-|cds-)"


class Annotation(NamedTuple):
    transcripts: pl.DataFrame
    """One row each; the other frames refer to it by the row's number, as `transcript`."""
    segments: pl.DataFrame
    """Coding stretches in the order of translation, with the stop codon. `offset` is the place of
    a stretch's first base in the coding sequence, where 0 begins the first whole codon."""
    introns: pl.DataFrame
    sequences: pl.DataFrame


def load_annotation(path: Path, home: Home) -> Annotation:
    def build(folder: Path) -> None:
        for name, frame in read_annotation(path)._asdict().items():
            frame.write_parquet(folder / f"{name}.parquet")

    if path.stat().st_size < _WORTH_CACHING:
        return read_annotation(path)
    folder = index_of(path, home, build)
    try:
        return Annotation(*(pl.read_parquet(folder / f"{n}.parquet") for n in Annotation._fields))
    except (OSError, pl.exceptions.PolarsError):  # a damaged index costs time, not the answer
        return read_annotation(path)


def read_annotation(path: Path) -> Annotation:
    features = read_features(path)
    transcripts = _describe(features)
    keys = transcripts.select(
        "transcript",
        "trans_spliced",
        pl.col("contig", "parent").cast(pl.Categorical),
        own_protein=pl.col("protein_id").cast(pl.Categorical),
    )
    # One gene of a virus can be the parent of several coding sequences.
    parts = features.parts.join(keys, on=["contig", "parent"]).filter(
        (pl.col("type") != "cds") | pl.col("protein_id").eq_missing(pl.col("own_protein"))
    )
    segments = _segments(parts, features.sequences)
    start, end, forward = pl.col("start"), pl.col("end"), pl.col("forward")
    coding = segments.group_by("transcript").agg(
        pl.col("forward", "scattered").first(),
        coding_start=start.min(),
        coding_end=end.max(),
        phase=-pl.col("offset").first(),
        length=(pl.col("offset") + end - start + 1).last() // 3 * 3,
    )
    whole = parts.group_by("transcript").agg(
        start.min(),
        end.max(),
        marked=pl.col("type").cast(pl.String).str.ends_with("selenocysteine").any(),
    )
    introns = _introns(parts).join(coding.filter(~pl.col("scattered")), "transcript", "semi")
    transcripts = transcripts.join(coding, "transcript").join(whole, "transcript")
    open_start = pl.when(forward).then("open_left").otherwise("open_right")
    leader = pl.when(forward).then(start < pl.col("coding_start"))
    transcripts = transcripts.sort("transcript").select(
        *("name", "version", "gene", "gene_id", "contig", "code", "mane", "canonical", "decays"),
        *("start", "end", "coding_start", "coding_end", "forward", "scattered", "length"),
        no_start=pl.col("no_start") | open_start | (pl.col("phase") > 0),
        has_leader=leader.otherwise(end > pl.col("coding_end")),
        recoded=pl.any_horizontal("recoded", "marked", "selenoprotein"),
    )
    segments = segments.select("transcript", "start", "end", "forward", "offset")
    return Annotation(
        transcripts, segments, introns.sort("transcript", "start"), features.sequences
    )


def _describe(features: Features) -> pl.DataFrame:
    """Names and tags, from the coding sequence's own line, its parent's and its gene's."""
    parents = features.parents.unique(["contig", "id"], keep="first")
    genes = parents.select(
        "contig", up_parent="id", top_name=pl.coalesce("gene", "name"), top_id="gene_id"
    )
    rows = (
        features.descriptions.sort("line", "parent")
        .unique(["contig", "parent", "protein_id"], keep="first", maintain_order=True)
        .join(
            parents.select(pl.all().name.prefix("up_")),
            left_on=["contig", "parent"],
            right_on=["up_contig", "up_id"],
            how="left",
            maintain_order="left",
        )
        .join(genes, on=["contig", "up_parent"], how="left", maintain_order="left")
    )
    parent = pl.col("parent").str.replace(_ID_PREFIX, "")
    under_gene = pl.col("up_is_gene").fill_null(False)
    transcript_id = pl.coalesce("up_transcript_id", "transcript_id")
    unnamed = under_gene | parent.str.starts_with("unassigned_transcript")
    name = pl.coalesce(
        pl.when(~transcript_id.str.contains(r"^(unassigned_transcript|gnl\|)")).then(transcript_id),
        pl.when(unnamed).then(pl.coalesce("protein_id", "locus_tag")),
        parent,
    )
    gene_id = pl.coalesce(
        "gene_id", "up_gene_id", "top_id", pl.col("up_parent").str.replace(_ID_PREFIX, ""), parent
    )
    own_name = pl.when(under_gene).then("up_name")
    either = ("mane", "canonical", "decays", "no_start", "selenoprotein")
    rows = rows.with_columns(
        *(pl.col(tag) | pl.col(f"up_{tag}").fill_null(False) for tag in either),
        name=name,
        version=pl.coalesce("up_version", "version"),
        gene_id=gene_id,
        gene=pl.coalesce("gene", "up_gene", "top_name", own_name, "locus_tag", gene_id),
    )
    for column in ("name", "gene"):
        escaped = rows[column].filter(rows[column].str.contains("%", literal=True)).unique()
        rows = rows.with_columns(pl.col(column).replace({text: unquote(text) for text in escaped}))
    return rows.with_row_index("transcript")


def _segments(parts: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    start, end, forward = pl.col("start"), pl.col("end"), pl.col("forward")
    is_cds = pl.col("type") == "cds"
    coding = parts.filter(pl.col("type").cast(pl.String).is_in(CODING_TYPES)).sort("line")
    coding = coding.unique(["transcript", "start", "end"], keep="first", maintain_order=True)
    # GTF leaves the stop codon out of the CDS; GFF3 has it inside.
    reach = pl.when(is_cds).then(end).otherwise(0).cum_max().over("transcript")
    coding = coding.sort(start, ~is_cds).filter(is_cds | (end > reach))
    scattered = pl.col("trans_spliced") | (forward.min() != forward.max()).over("transcript")
    coding = coding.with_columns(scattered=scattered).with_columns(
        order=pl.when("scattered").then("line").when(forward).then(start).otherwise(-start)
    )
    coding = _wrap_circles(coding, sequences).sort("transcript", "order", "lap")
    length = end - start + 1
    coding = coding.with_columns(
        offset=(length.cum_sum() - length - pl.col("phase").first()).over("transcript")
    )
    touching = pl.when(forward).then(start == end.shift() + 1).otherwise(end == start.shift() - 1)
    continues = (touching & (pl.col("transcript").diff() == 0)).fill_null(False)
    return coding.group_by((~continues).cum_sum().alias("run"), maintain_order=True).agg(
        pl.col("transcript", "forward", "offset", "scattered").first(), start.min(), end.max()
    )


def _wrap_circles(coding: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    """GFF3 counts on past the end of a circular contig; here that part moves to its start."""
    circles = dict(sequences.filter("circular").select("contig", "length").iter_rows())
    if not circles:
        return coding.with_columns(lap=0)
    size = pl.col("contig").cast(pl.String).replace_strict(circles, default=None)
    start, end = pl.col("start"), pl.col("end")
    wraps = (end > size).fill_null(False)
    coding = coding.with_columns(pl.col("scattered") | wraps.any().over("transcript"))
    before = coding.filter(~wraps | (start <= size)).with_columns(
        end=pl.min_horizontal(end, size), lap=0
    )
    after = coding.filter(wraps).with_columns(
        start=(start - size).clip(1), end=end - size, lap=pl.when("forward").then(1).otherwise(-1)
    )
    return pl.concat([before, after])


def _introns(parts: pl.DataFrame) -> pl.DataFrame:
    covered = pl.col("end").cum_max().shift().over("transcript")
    return (
        parts.sort("transcript", "start")
        .select("transcript", start=covered + 1, end=pl.col("start") - 1)
        .filter(pl.col("end") - pl.col("start") + 1 >= _SHORTEST_INTRON)
    )
