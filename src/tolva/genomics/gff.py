"""The lines of a GFF3 or GTF file that describe coding transcripts."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from tolva.errors import InputError
from tolva.genomics.arrays import POSITION_BITS, line_blocks
from tolva.inputs.text import open_text

_COLUMNS = ("contig", "source", "type", "start", "end", "score", "strand", "phase", "attributes")
LONGEST_SLIP = 10
"""Bases that a ribosome may read twice, and so that two lines of one CDS may share."""
CODING_TYPES = ("cds", "stop_codon")
_PART_TYPES = "^(cds|stop_codon|exon|.*utr|.*selenocysteine)$"
_IGNORED_TYPES = "^(intron|start_codon|biological_region|.*match|match_part|enhancer|silencer)$"
_SEQUENCE_TYPES = ("region", "chromosome", "scaffold", "supercontig", "contig")


class Features(NamedTuple):
    parts: pl.DataFrame
    """Exons, coding stretches and the like, in file order: one row for each `parent`."""
    descriptions: pl.DataFrame
    """What a coding sequence's first line says about it, by contig, `parent` and `protein_id`."""
    parents: pl.DataFrame
    """Transcripts and genes, by contig and `id`."""
    sequences: pl.DataFrame
    """Whole contigs: their other `names`, `length`, and whether they are `circular`."""


def attribute(*names: str) -> pl.Expr:
    """The value of the first of these attributes that a line has, in either format."""
    return pl.coalesce(
        pl.col("attributes").str.extract(rf'(?:^|;) *{name}(?:=| +"?)([^;"]+)').str.strip_chars()
        for name in names
    )


def read_features(path: Path) -> Features:
    blocks = []
    first_line = 1
    with open_text(path) as text:
        for lines in line_blocks(text, str(path)):
            blocks.append(_sort_out(_split(lines, first_line, path)))
            first_line += len(lines)
    if not any(block.descriptions.height for block in blocks):
        raise InputError(
            f"{path} has no CDS lines. An annotation is GFF3 or GTF, with tabs between its nine "
            "columns, and gives the coding sequence of each gene."
        )
    return _with_alternatives_apart(Features(*map(pl.concat, zip(*blocks, strict=True))))


def _with_alternatives_apart(features: Features) -> Features:
    """GFF3 lets one mRNA have several coding sequences, each of lines that share an ID."""
    owner, parts = ("contig", "parent"), features.parts
    lines = parts.filter(pl.col("own_id").is_not_null()).unique([*owner, "own_id", "start"])
    overlaps = (pl.col("start") < pl.col("end").cum_max().shift() - LONGEST_SLIP).any()
    split = (
        lines.sort("start")
        .group_by(owner)
        .agg(split=pl.col("own_id").n_unique().is_between(2, pl.len() - 1) & overlaps)
        .filter("split")
    )
    if split.is_empty():
        return features._replace(parts=parts.drop("own_id"))
    parts = parts.join(split, owner, "left", maintain_order="left")
    parts = parts.with_columns(protein_id=pl.when("split").then("own_id").otherwise("protein_id"))
    proteins = parts.filter("split", pl.col("own_id").is_not_null()).select(*owner, "own_id")
    proteins = proteins.unique(maintain_order=True).cast(pl.String)
    descriptions = features.descriptions.join(proteins, owner, "left", maintain_order="left_right")
    return features._replace(
        parts=parts.drop("own_id", "split"),
        descriptions=descriptions.with_columns(protein_id=pl.coalesce("protein_id", "own_id")).drop(
            "own_id"
        ),
    )


def _split(lines: pl.Series, first_line: int, path: Path) -> pl.DataFrame:
    fields = lines.str.splitn("\t", 9).struct.rename_fields(_COLUMNS).struct.unnest()
    fields = (
        fields.with_row_index("line", first_line)
        .filter(~pl.col("contig").str.starts_with("#"), pl.col("type").is_not_null())
        .with_columns(
            pl.col("type").str.to_lowercase(),
            pl.col("start", "end").str.strip_chars().cast(pl.Int64, strict=False),
            pl.col("phase").cast(pl.Int64, strict=False).fill_null(0) % 3,
        )
    )
    placed = pl.col("start").is_between(1, "end") & (pl.col("end") < 1 << POSITION_BITS - 1)
    sound = (placed & pl.col("attributes").is_not_null()).fill_null(False)
    stranded = pl.col("strand").is_in(["+", "-"])
    broken = fields.filter(pl.col("type") == "cds", ~(sound & stranded))
    if broken.height:
        raise InputError(
            f"{path}, line {broken['line'][0]:,}: a CDS needs nine columns, with a start, an end "
            "that is not before it, and a strand of + or -. Is the file cut short?"
        )
    return fields.filter(sound)


def _sort_out(fields: pl.DataFrame) -> Features:
    kind, attributes = pl.col("type"), pl.col("attributes")
    is_part = kind.str.contains(_PART_TYPES)
    is_sequence = kind.is_in(_SEQUENCE_TYPES) & (pl.col("start") == 1)
    parts = fields.filter(is_part, ~attributes.str.contains('pseudo(=| ")true'))
    parts = parts.with_columns(parent=attribute("Parent"))
    for fallback in (attribute("transcript_id"), attribute("ID", "locus_tag", "gene_id", "Name")):
        if parts["parent"].has_nulls():
            parts = parts.with_columns(parent=pl.coalesce("parent", fallback))
    parts = parts.with_columns(
        parent=pl.coalesce("parent", pl.format("line_{}", "line")).str.split(",")
    ).explode("parent")
    coding = parts.filter(kind == "cds").with_columns(protein_id=attribute("protein_id"))
    unnamed = pl.col("protein_id").is_null()
    own_id = attribute("ID") if coding["protein_id"].has_nulls() else pl.lit(None, pl.String)
    coding = coding.with_columns(own_id=pl.when(unnamed).then(own_id))
    descriptions = coding.unique(["contig", "parent", "protein_id"], keep="first").select(
        "line",
        "contig",
        "parent",
        "protein_id",
        *_described(),
        locus_tag=attribute("locus_tag"),
        code=attribute("transl_table").cast(pl.Int64, strict=False),
        trans_spliced=attributes.str.contains("trans-splicing", literal=True),
        recoded=attributes.str.contains("transl_except.*aa:(Sec|Pyl|Other|OTHER)"),
    )
    parents = fields.filter(~is_part, ~is_sequence, ~kind.str.contains(_IGNORED_TYPES)).select(
        "contig",
        *_described(),
        id=attribute("ID", "transcript_id"),
        is_gene=kind.str.ends_with("gene"),
        parent=attribute("Parent"),
        name=attribute("Name"),
    )
    sequences = fields.filter(is_sequence).select(
        "contig",
        length="end",
        circular=attributes.str.contains("(?i)is_circular=true"),
        names=pl.concat_str(
            attribute("Alias"),
            pl.when(attribute("genome") == "chromosome").then(attribute("chromosome")),
            attribute("genome").str.extract("(mitochondrion|chloroplast|plastid)"),
            separator=",",
            ignore_nulls=True,
        ),
    )
    parts = pl.concat([coding, parts.filter(kind != "cds")], how="diagonal").select(
        pl.col("contig", "type", "parent", "protein_id", "own_id").cast(pl.Categorical),
        "line",
        "start",
        "end",
        "phase",
        forward=pl.col("strand") != "-",
    )
    return Features(parts, _detached(descriptions), _detached(parents), _detached(sequences))


def _described() -> list[pl.Expr]:
    """What GTF repeats on every line, and GFF3 says on the transcript's or the gene's."""
    has = pl.col("attributes").str.contains
    return [
        attribute("transcript_id").alias("transcript_id"),
        attribute("transcript_version", "version").alias("version"),
        attribute("gene_name", "gene").alias("gene"),
        attribute("gene_id", "geneID").alias("gene_id"),
        has("MANE[_ ](Select|Plus)").alias("mane"),
        has("Ensembl_canonical|RefSeq Select").alias("canonical"),
        has("nonsense_mediated_decay|non_stop_decay").alias("decays"),
        has("cds_start_NF").alias("no_start"),
        has("start_range").alias("open_left"),
        has("end_range").alias("open_right"),
        has('tag[= ][^;]*seleno[",;]').alias("selenoprotein"),
    ]


def _detached(frame: pl.DataFrame) -> pl.DataFrame:
    """Text cut from a line keeps the whole block of lines in memory until it is copied."""
    return frame.with_columns(pl.col(pl.String) + "")
