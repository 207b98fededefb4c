"""TSV and CSV: plain tables in which no text can become a spreadsheet formula."""

import io
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

ROWS_AT_ONCE = 200_000
_FORMULA_START = r"^\s*[-=+@]"
_HARMLESS = r"^[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$"
_BREAK = r"[\t\r\n]"


def write_tsv(frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: object) -> None:
    _write(frames, stream, "\t")


def write_csv(frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: object) -> None:
    _write(frames, stream, ",")


def _write(frames: Iterator[pl.DataFrame], stream: BinaryIO, separator: str) -> None:
    for number, frame in enumerate(frames):
        if number == 0:
            names = _inert(pl.Series(frame.columns, dtype=pl.String))
            stream.write(_lines(pl.DataFrame([names.to_list()], orient="row"), separator))
        for rows in frame.iter_slices(ROWS_AT_ONCE):
            stream.write(_lines(pl.DataFrame([_inert(column) for column in rows]), separator))


def _lines(rows: pl.DataFrame, separator: str) -> memoryview:
    # Through memory, so that a full disk or a closed pipe is Python's own error.
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, separator=separator)
    return text.getbuffer()


def _inert(column: pl.Series) -> pl.Series:
    """Text on one line, with an apostrophe before what a spreadsheet would run."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    values = (column if column.dtype == pl.String else column.unique()).cast(pl.String)
    if not values.str.contains(f"{_FORMULA_START}|{_BREAK}|^$").any():
        return column
    text = pl.first().cast(pl.String).str.replace_all(_BREAK, " ")
    runs = text.str.contains(_FORMULA_START) & ~text.str.contains(_HARMLESS)
    safe = pl.when(runs).then("'" + text).when(text != "").then(text)  # Polars would quote ""
    return column.to_frame().select(safe).to_series().alias(column.name)
