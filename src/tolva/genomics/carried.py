"""The input's own columns that are carried into the result."""

from collections.abc import Sequence

import polars as pl

from tolva.genomics.annotated_fields import info_value
from tolva.inputs.changes import CARRIED_PREFIX, RESULT_COLUMNS
from tolva.inputs.column_names import columns_called, distinct_names

GENOMIC_COLUMNS = (
    "chrom",
    "pos",
    "ref",
    "alt",
    "gene",
    "transcript",
    "hgvs_c",
    "hgvs_p",
    "consequence",
)
HEADER, LINE, ALLELE = "vcf_header", "vcf_line", "vcf_allele"
"""For writing a VCF again: its header in the first row, and a record's line in its first row."""
_VCF_COLUMNS = ("id", "qual", "filter", "info")


def from_vcf(wanted: bool | Sequence[str], tags: Sequence[str], source: str) -> list[pl.Expr]:
    """Fixed columns, or INFO tags; a tag with no value gives its own name."""
    names = _chosen(wanted, _VCF_COLUMNS if wanted is True else [*_VCF_COLUMNS, *tags], source)
    return [
        (pl.col(name) if name in _VCF_COLUMNS else _tag(name)).alias(title)
        for name, title in zip(names, _titles(names), strict=True)
    ]


def from_table(wanted: bool | Sequence[str], table: pl.DataFrame, source: str) -> pl.DataFrame:
    names = _chosen(wanted, table.columns, source)
    titled = zip(names, _titles(names), strict=True)
    return pl.DataFrame([table[name].alias(title) for name, title in titled])


def _tag(name: str) -> pl.Expr:
    present = pl.when(pl.col("info").str.split(";").list.contains(name)).then(pl.lit(name))
    return pl.coalesce(info_value(name), present)


def _chosen(wanted: bool | Sequence[str], available: Sequence[str], source: str) -> list[str]:
    if isinstance(wanted, bool):
        return list(available) if wanted else []
    return columns_called(wanted, available, source)


def _titles(names: Sequence[str]) -> list[str]:
    taken = {*RESULT_COLUMNS, *GENOMIC_COLUMNS, HEADER, LINE, ALLELE}
    return distinct_names([CARRIED_PREFIX * (name.lower() in taken) + name for name in names])
