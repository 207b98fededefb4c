"""The cells of a table: an Excel workbook, or text split by tabs, commas, semicolons or spaces.

No row is taken for a header. Cells are trimmed text, null where empty; empty rows are left out.
"""

import csv
import io
import logging
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.text import decode, name_of, read_bytes

MAXIMUM_ROWS = 10_000_000
MAXIMUM_COLUMNS = 2_000
MAXIMUM_CELLS = 100_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLED_LINES = 200

logger = logging.getLogger(__name__)


def read_sheet(path: Path | str) -> pl.DataFrame:
    return sheet_from_bytes(read_bytes(path), name_of(path))


def is_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_SIGNATURES)


def sheet_from_bytes(content: bytes, name: str) -> pl.DataFrame:
    if is_workbook(content):
        return _tidy(_read_workbook(content, name))
    return sheet_from_text(decode(content, name), name)


def sheet_from_text(text: str, name: str) -> pl.DataFrame:
    if "\0" in text:
        raise InputError(f"{name} is not a table in UTF-8 text. Save it as CSV, TSV or xlsx.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator_of(text)
    if separator == " ":
        text = pl.Series([text]).str.replace_all(r"[^\S\n]+", " ").item()
        text = text.replace("\n ", "\n").replace(" \n", "\n").strip()
    # Counted before the split, which needs many times the memory.
    lines = text.count("\n", 0, -1) + 1
    check_size(lines, text.count(separator) // lines + 1, name)
    rows = _split(text, separator, name)
    lengths = rows.list.len().to_numpy()
    width = int(lengths.max(initial=1))
    check_size(min(len(rows), lines), width, name)
    return _tidy(
        pl.DataFrame(
            {f"column_{at + 1}": rows.list.get(at, null_on_oob=True) for at in range(width)}
        )
    )


def _separator_of(text: str) -> str:
    """The separator that splits most lines alike. Titles and comments need not follow it."""
    sample = re.sub(r'"[^"\t]*"', "x", text[:200_000])
    filled = (line for line in sample.split("\n") if line.strip() and not line.startswith("#"))
    lines = list(islice(filled, _SAMPLED_LINES))
    best, most_alike = " ", 0
    for separator in "\t;,|":
        if separator == "|":  # only with spaces around it: UniProt names hold bare ones
            counts = [line.count(" | ") for line in lines]
        else:
            counts = [line.count(separator) for line in lines]
        splitting = Counter(count for count in counts if count)
        if not splitting:
            continue
        usual, alike = splitting.most_common(1)[0]
        if 2 * splitting.total() > len(lines) or counts[-2:] == [usual, usual]:
            if separator == "\t":
                return separator
            if alike > most_alike:
                best, most_alike = separator, alike
    return best


def _split(text: str, separator: str, name: str) -> pl.Series:
    if '"' in text:
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            # Joined again so that Polars builds the lists, which is several times faster.
            return pl.Series(["\0".join(row) for row in reader], dtype=pl.String).str.split("\0")
        except csv.Error as error:
            if separator in ",;":  # elsewhere a lone quotation mark is ordinary text
                raise InputError(
                    f"{name}, line {reader.line_num}: the quotation marks up to here do not pair "
                    f"up ({error})."
                ) from error
    return pl.Series([text]).str.split("\n").item().str.split(separator)


def _read_workbook(content: bytes, name: str) -> pl.DataFrame:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(content)
        sheets = (
            workbook.load_sheet(title, header_row=None, dtypes="string")
            for title in workbook.sheet_names
        )
        filled = [sheet for sheet in sheets if sheet.height and sheet.visible == "visible"]
        if not filled:
            return pl.DataFrame(schema={"column_1": pl.String})
        largest = max(filled, key=lambda sheet: sheet.height)
        check_size(largest.height, largest.width, name)
        if len(filled) > 1:
            logger.warning("%s has several sheets; only %r is read.", name, largest.name)
        cells = largest.to_polars()
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{name} is damaged, locked by a password, or not an Excel workbook. Save it again as "
            "xlsx or CSV."
        ) from error
    return cells.select(pl.nth(at).alias(f"column_{at + 1}") for at in range(cells.width))


def check_size(height: int, width: int, name: str) -> None:
    if height > MAXIMUM_ROWS or width > MAXIMUM_COLUMNS or height * width > MAXIMUM_CELLS:
        raise InputError(
            f"{name} has {height:,} rows of up to {width:,} cells; the limits are "
            f"{MAXIMUM_ROWS:,} rows, {MAXIMUM_COLUMNS:,} columns and {MAXIMUM_CELLS:,} cells. "
            "Write one change a row, and split the file if it is still too large."
        )


def _tidy(cells: pl.DataFrame) -> pl.DataFrame:
    trimmed = pl.all().cast(pl.String).str.strip_chars()
    cells = cells.select(trimmed).select(pl.when(pl.all() != "").then(pl.all()))
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))
