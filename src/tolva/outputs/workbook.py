"""Excel. Opening a TSV or CSV, it would turn the genotype 1/1 and the gene SEPT2 into dates."""

import io
import tempfile
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from itertools import chain
from typing import BinaryIO

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from tolva.errors import UsageError

MAXIMUM_ROWS = 1_048_575  # Excel's own, less the header
MAXIMUM_COLUMNS = 16_384
_WIDEST_COLUMN = 30


def write_workbook(
    frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: Callable[[], Mapping[str, object]]
) -> None:
    content = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="tolva-") as folder:
        options = {"constant_memory": True, "tmpdir": folder, "nan_inf_to_errors": True}
        workbook = Workbook(content, options | {"use_zip64": True})
        workbook.set_properties({"created": datetime(1980, 1, 1)})  # the same run, the same bytes
        results, about = workbook.add_worksheet("results"), workbook.add_worksheet("about")
        results.set_row(0, None, workbook.add_format({"bold": True}))
        _fill(results, frames)
        facts = pl.DataFrame(list(_facts(metadata())), ["about", "value"], orient="row")
        _fill(about, iter([facts]))
        try:
            workbook.close()
        except FileCreateError as error:  # how XlsxWriter reports a full disk
            raise OSError(f"The workbook could not be written: {error}") from error
    stream.write(content.getbuffer())


def _fill(sheet: Worksheet, frames: Iterator[pl.DataFrame]) -> None:
    if (first := next(frames, None)) is None:
        return
    if first.width > MAXIMUM_COLUMNS:
        raise UsageError(f"Excel holds {MAXIMUM_COLUMNS:,} columns. Write .tsv or .parquet.")
    for at, column in enumerate(first.head(1000)):
        longest = max(len(str(value)) for value in (column.name, *column))
        sheet.set_column(at, at, min(longest, _WIDEST_COLUMN) + 3)
    header, row = pl.DataFrame([first.columns], orient="row"), -1
    for frame in chain([header, first], frames):
        writers = [
            sheet.write_number if c.dtype.is_numeric() else sheet.write_string for c in frame
        ]
        for values in pl.DataFrame([_as_cells(column) for column in frame]).iter_rows():
            row += 1
            for at, value in enumerate(values):
                if value is not None:
                    writers[at](row, at, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row, first.width - 1)


def _as_cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        return column
    # XlsxWriter would copy text between these tags into the file as markup.
    return column.cast(pl.String).str.replace("^<r>", " <r>")


def _facts(metadata: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in metadata.items():
        if isinstance(value, Mapping):
            yield from _facts(value, f"{prefix}{name} ")
        else:
            values = value if isinstance(value, list | tuple) else [value]
            yield from ((prefix + name, str(each)) for each in values if each is not None)
