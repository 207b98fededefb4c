"""Positions in a column of their own, as spreadsheets format whole numbers."""

import re
import unicodedata

import polars as pl

# 28.000 may be 28 or 28,000, so it is left unreadable.
_AMBIGUOUS = r"^[0-9]+\.000$"
_GROUPED = r"^([1-9][0-9]{0,2})[,.' ]([0-9]{3})$"
_WHOLE = r"^[0-9]+(?:[.,]0+|(?:[.,][0-9]+)?[eE]\+?0?[0-9])?$"
_OF_LENGTH = r"/[0-9]+$"  # VEP writes 28/659


def is_position(cell: str) -> bool:
    cell = re.sub(_OF_LENGTH, "", unicodedata.normalize("NFKC", cell))
    return bool(re.match(_WHOLE, cell) or re.match(_GROUPED, cell))


def position_digits(cells: pl.Series) -> pl.Series:
    """Plain digits; what is not a whole number stays as it is."""
    distinct = cells.drop_nulls().unique()
    return cells.replace(distinct, distinct.to_frame("cell").select(_digits()).to_series())


def _digits() -> pl.Expr:
    cells = pl.col("cell")
    text = cells.str.normalize("NFKC").str.replace(_OF_LENGTH, "")
    text = text.str.replace(_GROUPED, "${1}${2}")
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    is_whole = text.str.contains(_WHOLE) & (number == number.floor()) & (number < 1e15)
    return (
        pl.when(is_whole & ~cells.str.contains(_AMBIGUOUS))
        .then(number.cast(pl.Int64, strict=False).cast(pl.String))
        .otherwise(cells)
    )
