"""The cells of a table: an Excel workbook, or text split by tabs, commas, semicolons or spaces.

No row is taken for a header. Cells are trimmed text, null where empty; empty rows are left out.
"""

import csv
import io
import logging
import re
import zipfile
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.column_names import is_known
from tolva.inputs.notation import CODING_CHANGE, looks_like_change
from tolva.inputs.text import check_byte_count, decode, name_of, read_bytes

MAXIMUM_ROWS = 10_000_000
MAXIMUM_COLUMNS = 2_000
MAXIMUM_CELLS = 100_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLED_LINES = 200
_CHARACTERS_AT_ONCE = 10_000_000
# Text pasted from a web page brings along characters with no width.
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u200e\u2060\ufeff"
_COLUMNS_OF_A_SPLIT_CHANGE = 3
_EXTENT = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,7})"')
# A spreadsheet's error values, such as #N/A, are not comments.
IS_COMMENT = (
    pl.first().str.contains("^#|^```") & ~pl.first().str.contains(r"^#[A-Z/0]+[!?]$|^#N/A$")
).fill_null(False)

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
    rows, separator = _rows(text, separator, name)
    width = int(rows.str.count_matches(separator, literal=True).to_numpy().max(initial=0)) + 1
    check_size(min(len(rows), lines), width, name)
    # In pieces, since Polars reserves many times the memory that a split comes to use.
    step = _CHARACTERS_AT_ONCE // max(width, len(text) // lines) + 1
    starts = range(0, max(len(rows), 1), step)
    return pl.concat(_tidy(_cells(rows[at : at + step], separator, width)) for at in starts)


def _cells(rows: pl.Series, separator: str, width: int) -> pl.DataFrame:
    names = [f"column_{at + 1}" for at in range(width)]
    return rows.str.splitn(separator, width).struct.rename_fields(names).struct.unnest()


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


def _rows(text: str, separator: str, name: str) -> tuple[pl.Series, str]:
    """The rows without their quoting, and what now separates their cells."""
    if '"' in text:
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            # Joined again so that Polars builds the columns, which is several times faster.
            return pl.Series(["\0".join(row) for row in reader], dtype=pl.String), "\0"
        except csv.Error as error:
            if separator in ",;":  # elsewhere a lone quotation mark is ordinary text
                raise InputError(
                    f"{name}, line {reader.line_num}: the quotation marks up to here do not pair "
                    f"up ({error})."
                ) from error
    return pl.Series(text.split("\n")), separator


def _read_workbook(content: bytes, name: str) -> pl.DataFrame:
    import fastexcel

    try:
        if content.startswith(b"PK"):
            _check_archive(content, name)
        workbook = fastexcel.read_excel(content)
        sheets = (
            workbook.load_sheet(title, header_row=None, dtypes="string")
            for title in workbook.sheet_names
        )
        filled = [sheet for sheet in sheets if sheet.height and sheet.visible == "visible"]
        if not filled:
            return pl.DataFrame(schema={"column_1": pl.String})
        for sheet in filled:
            check_size(sheet.height, sheet.width, name)
        cells = _sheet_with_data({sheet.name: sheet.to_polars() for sheet in filled}, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{name} is damaged, locked by a password, or not an Excel workbook. Save it again as "
            "xlsx or CSV."
        ) from error
    return cells.select(pl.nth(at).alias(f"column_{at + 1}") for at in range(cells.width))


def _check_archive(content: bytes, name: str) -> None:
    """Loading a sheet takes memory for every cell up to its last, empty or not."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_byte_count(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.namelist():
            with archive.open(member) as part:
                extent = _EXTENT.search(part.read(2000))
            if extent and int(extent[2]) * _column_number(extent[1]) > MAXIMUM_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches cell {(extent[1] + extent[2]).decode()}; the "
                    f"limit is {MAXIMUM_CELLS:,} cells. Delete what is stray, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _sheet_with_data(sheets: dict[str, pl.DataFrame], name: str) -> pl.DataFrame:
    """The one with changes, else the one with a known column. Others may hold notes."""

    def merit(cells: pl.DataFrame) -> tuple[bool, bool]:
        texts = [str(cell).strip() for row in cells.head(_SAMPLED_LINES).rows() for cell in row]
        changes = any(looks_like_change(text) or re.search(CODING_CHANGE, text) for text in texts)
        known = max(sum(is_known(cell or "") for cell in row) for row in cells.head(20).rows())
        return changes or known >= _COLUMNS_OF_A_SPLIT_CHANGE, changes or known > 0

    if len(sheets) > 1:
        merits = {title: merit(cells) for title, cells in sheets.items()}
        best = [title for title in sheets if merits[title] == max(merits.values())]
        if len(best) > 1:
            raise InputError(
                f"{name} has several sheets that could be meant ({', '.join(best[:5])}). Hide the "
                "others, or save each as a file of its own."
            )
        logger.info("%s: read the sheet %r.", name, best[0])
        return sheets[best[0]]
    return next(iter(sheets.values()))


def check_size(height: int, width: int, name: str) -> None:
    if height > MAXIMUM_ROWS or width > MAXIMUM_COLUMNS or height * width > MAXIMUM_CELLS:
        raise InputError(
            f"{name} has {height:,} lines of up to {width:,} cells; the limits are "
            f"{MAXIMUM_ROWS:,} lines, {MAXIMUM_COLUMNS:,} columns and {MAXIMUM_CELLS:,} cells. "
            "Write one change a row, and split the file if it is still too large."
        )


def _tidy(cells: pl.DataFrame) -> pl.DataFrame:
    trimmed = pl.all().cast(pl.String).str.strip_chars(_BLANKS)
    cells = cells.select(trimmed).select(pl.when(pl.all() != "").then(pl.all()))
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))
