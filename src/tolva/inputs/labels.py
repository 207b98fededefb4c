"""A table of changes with a label for each: harmful or neutral."""

import logging
import re
from pathlib import Path

import polars as pl

from tolva.errors import InputError
from tolva.inputs.changes import CARRIED_PREFIX, read_changes
from tolva.inputs.column_names import key_of, named
from tolva.inputs.requests import REQUEST_SCHEMA
from tolva.inputs.text import name_of

_words = str.split

_LABEL_COLUMNS = _words("""
    label labels class classification clinicalsignificance clnsig clinsig significance
    pathogenicity pathogenic harmful deleterious effect target truth y
""")
_HARMFUL = _words("""
    1 true yes harmful pathogenic likelypathogenic pathogeniclikelypathogenic p lp plp lpp d
    deleterious damaging disease diseasecausing nonneutral
""")
_NEUTRAL = _words("""
    0 -1 false no neutral benign likelybenign benignlikelybenign b lb blb lbb n tolerated harmless
    polymorphism nonpathogenic
""")
_UNDECIDED = ("uncertain", "conflicting", "vus", "unknown", "unclassified", "notprovided")
_TEXT_COLUMNS = ("group", "family", "split", "sources", "organism", "ponp2_split")
_NUMBER_COLUMNS = ("fold", "stars")

logger = logging.getLogger(__name__)


def read_labels(source: Path | str | pl.DataFrame) -> pl.DataFrame:
    """The request columns, `label` (Int8, 1 is harmful), then the table's other columns.

    Rows of uncertain significance, or with no label, are left out and counted in a note.
    """
    name = "the table" if isinstance(source, pl.DataFrame) else name_of(source)
    rows = read_changes(source, keep_columns=True).rows
    others = [column for column in rows.columns if column not in REQUEST_SCHEMA]
    column = _label_column(rows, others, name)
    words = rows[column].cast(pl.String)
    meanings = {word: _meaning(word, name) for word in words.drop_nulls().unique().sort()}
    if {"-1", "0"} <= set(map(_key, meanings)):
        raise InputError(
            f"{name}: the labels hold both -1 and 0. Use 1 for harmful, 0 for neutral."
        )
    labels = words.replace_strict(meanings, default=None, return_dtype=pl.Int8)

    others.remove(column)
    rows = rows.select(REQUEST_SCHEMA.names()).hstack(
        [labels.alias("label"), *_optional_columns(rows, others, name)]
    )
    if labels.null_count() == len(labels):
        raise InputError(f"{name}: no row is labelled harmful or neutral.")
    if labels.null_count():
        logger.warning("%s: left out %d rows with no certain label.", name, labels.null_count())
    return rows.drop_nulls("label")


def _key(word: str) -> str:
    number = re.fullmatch(r"\+?(-?[0-9]+)(?:[.,]0+)?(?:E\+00)?", word.strip())
    return number[1] if number else word if re.search("[0-9]", word) else key_of(word)


def _meaning(word: str, name: str) -> int | None:
    key = _key(word)
    if key in _HARMFUL or key in _NEUTRAL:
        return int(key in _HARMFUL)
    if key in ("", "na", "nan", "us") or key.startswith(_UNDECIDED):
        return None
    raise InputError(
        f"{name}: {word[:40]!r} is not a label. Write 1, harmful or pathogenic; or 0, neutral or "
        "benign."
    )


def _label_column(rows: pl.DataFrame, others: list[str], name: str) -> str:
    by_title = {column.removeprefix(CARRIED_PREFIX): column for column in others}
    if found := named(list(by_title), _LABEL_COLUMNS):
        return by_title[found[0]]
    # Under another name, digits could mean anything, even the reverse; words speak for themselves.
    spelled = {word for word in _HARMFUL + _NEUTRAL if len(word) > 5}
    fitting = [
        column
        for column in others
        if spelled & set(map(key_of, rows[column].drop_nulls().head(100).cast(pl.String)))
        or (len(others) == 1 and re.fullmatch("column_[0-9]+", column))
    ]
    if len(fitting) != 1:
        raise InputError(f"{name} has no column named `label`, with 1 for harmful, 0 for neutral.")
    return fitting[0]


def _optional_columns(rows: pl.DataFrame, others: list[str], name: str) -> list[pl.Series]:
    standard = {
        found[0]: title
        for title in _TEXT_COLUMNS + _NUMBER_COLUMNS
        if (found := [title] if title in others else named(others, [key_of(title)]))
    }
    columns = []
    for other in others:
        column = rows[other].alias(standard.get(other, other))
        if column.name in _NUMBER_COLUMNS:
            column = _whole_numbers(column, name)
        elif column.name in _TEXT_COLUMNS:
            column = column.cast(pl.String)
        columns.append(column.str.to_lowercase() if column.name == "split" else column)
    return columns


def _whole_numbers(column: pl.Series, name: str) -> pl.Series:
    text = column.cast(pl.String).str.replace(r"[.,]0+$", "")
    numbers = text.cast(pl.Int32, strict=False)
    wrong = text.filter(numbers.is_null() & ~text.is_in(["", ".", "-", "NA", "NaN", "nan"]))
    if len(wrong):
        raise InputError(f"{name}: {wrong[0]!r} under `{column.name}` is not a whole number.")
    return numbers
