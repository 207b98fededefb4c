"""Finds where the rows of a sheet start, below any title, and names its columns."""

import logging
import re
from collections.abc import Sequence

import polars as pl

from tolva.inputs.column_names import (
    POSITION,
    PROTEIN,
    SUBSTITUTION,
    distinct_names,
    is_known,
    named,
)
from tolva.inputs.notation import LETTER_OF, looks_like_change, split_protein
from tolva.inputs.positions import is_position
from tolva.inputs.sheet import IS_COMMENT

_SEARCHED_ROWS = 200
_Row = Sequence[str | None]

logger = logging.getLogger(__name__)


def with_header(cells: pl.DataFrame, source: str) -> pl.DataFrame:
    """The rows of data. With no header, the columns stay `column_1`, `column_2` and so on."""
    is_comment = cells.select(IS_COMMENT).to_series()
    comments_above = (~is_comment).arg_max() or 0
    skipped = max(comments_above - _SEARCHED_ROWS // 2, 0)
    cells, is_comment = cells[skipped:], is_comment[skipped:]

    top = cells.head(_SEARCHED_ROWS).rows()
    first = _first_data_row(top, is_comment.head(_SEARCHED_ROWS).to_list())
    header = _header_among(top, first)
    if header is None:
        start = _start_without_header(top, first or 0)
        if left_out := start - int(is_comment[:start].sum()):
            logger.info("%s: took the first %d line(s) for a title or header.", source, left_out)
        return _one_change_a_row(cells[start:].filter(~is_comment[start:]))

    names = list(top[header])
    rows = cells[header + 1 :].filter(~is_comment[header + 1 :])
    # Joined files repeat their header.
    rows = rows.filter(
        ~pl.all_horizontal(pl.nth(at).eq_missing(name) for at, name in enumerate(names))
    )
    if names[-1] is None and names[0] and _has_row_numbers(rows):
        names = [None, *names[:-1]]
    rows.columns = distinct_names(
        [name or default for name, default in zip(names, cells.columns, strict=True)]
    )
    return rows


def is_residue(cell: str) -> bool:
    return cell.upper() in LETTER_OF


def _filled(row: _Row) -> list[str]:
    return [cell for cell in row if cell]


def _is_data(row: _Row) -> bool:
    cells = _filled(row)
    return any(map(looks_like_change, cells)) or (
        any(map(is_position, cells)) and sum(map(is_residue, cells)) >= 2
    )


def _first_data_row(top: Sequence[_Row], is_comment: Sequence[bool]) -> int | None:
    data = [at for at, row in enumerate(top) if not is_comment[at] and _is_data(row)]
    # A title may mention a change, and a header may name a sample P1A.
    for at, row in enumerate(top):
        cells = _filled(row)
        if named(cells, PROTEIN) and named(cells, SUBSTITUTION + POSITION):
            if all(len(_filled(top[above])) == 1 for above in data if above < at):
                data = [below for below in data if below > at]
            break
    return data[0] if data else None


def _header_among(top: Sequence[_Row], first: int | None) -> int | None:
    """The row above the data with the most known names; of equals, the nearest to it."""
    width = len(_filled(top[first])) if first is not None else 1
    scores = [
        (sum(map(is_known, _filled(row))), -at if first is None else at)
        for at, row in enumerate(top[:first])
        if len(_filled(row)) >= min(width, 2)
    ]
    known, at = max(scores, default=(0, 0))
    at = abs(at)
    if known == 1 and len(_filled(top[at])) > 2 * width:  # one word of a title
        return None
    return at if known else None


def _start_without_header(top: Sequence[_Row], first: int) -> int:
    """Rows above the first readable one are requests too if they resemble the rest."""
    if not top:
        return 0
    later = {cell for row in top[first:] for cell in _filled(row)}
    width = len(_filled(top[first]))

    def resembles(cells: list[str]) -> bool:
        if len(cells) > width:
            return False
        numbered = len(cells) == width and re.search("[0-9]", cells[-1]) and " " not in cells[-1]
        return bool(numbered) or (cells[0] in later and len(cells) == width)

    return next((at for at in range(first) if resembles(_filled(top[at]))), first)


def _one_change_a_row(cells: pl.DataFrame) -> pl.DataFrame:
    """Lines that hold nothing but several changes are a list. Two bare ones may be C1R and R28C."""
    sample = [cell for row in cells.head(_SEARCHED_ROWS).rows() for cell in _filled(row)]
    have_protein = {split_protein(cell)[0] is not None for cell in sample}
    is_list = have_protein == {True} or (have_protein == {False} and cells.width > 2)
    if cells.width == 1 or not is_list or not all(map(looks_like_change, sample)):
        return cells
    return cells.select(column_1=pl.concat_list(pl.all()).explode().drop_nulls())


def _has_row_numbers(rows: pl.DataFrame) -> bool:
    """R writes a number before each row, and no name for it in the header."""
    numbers = rows.to_series().cast(pl.UInt32, strict=False)
    return (
        rows.height > 0
        and numbers.null_count() == 0
        and numbers.is_unique().all()
        and rows.to_series(-1).null_count() == 0
    )
