"""Which labelled rows to learn from, and whether they are enough."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from tolva.errors import InputError, UsageError
from tolva.inputs.changes import CARRIED_PREFIX
from tolva.inputs.column_names import key_of, named

LEAST_OF_EACH_CLASS = 50
_CONDITION = re.compile(r"([^=!<>~]+)(=|!=|>=|<=|~)(.*)", re.DOTALL)

log = logging.getLogger(__name__)


def rows_where(rows: pl.DataFrame, conditions: Sequence[str]) -> pl.DataFrame:
    """All conditions must hold, but several `=` or `~` on one column are alternatives."""
    alternatives = defaultdict(list)
    for text in conditions:
        if not (found := _CONDITION.fullmatch(text)):
            raise UsageError(f"--where is COLUMN=VALUE, or with !=, >=, <= or ~; not {text!r}.")
        title, operator, value = (part.strip() for part in found.groups())
        columns = named(rows.columns, [key_of(CARRIED_PREFIX + title), key_of(title)])
        if not columns:
            titles = [column.name for column in rows if column.null_count() < rows.height]
            raise UsageError(f"The labels have no column {title!r}; they have {', '.join(titles)}.")
        column = rows[columns[0]].cast(pl.String)
        if not (holds := _holds(column, operator, value).fill_null(False)).any():
            seen = ", ".join(column.drop_nulls().unique().sort().head(8))
            raise UsageError(f"No row has {text}. Values of {column.name} include: {seen}.")
        alternatives[column.name if operator in "=~" else text].append(holds)
    return (
        rows.filter(pl.any_horizontal(each) for each in alternatives.values())
        if conditions
        else rows
    )


def _holds(column: pl.Series, operator: str, value: str) -> pl.Series:
    text = column.fill_null("").str.to_lowercase()
    if operator == "~":
        return text.str.contains(value.lower(), literal=True)
    if operator in ("=", "!="):
        return (text == value.lower()) == (operator == "=")
    try:
        numbers, bound = column.cast(pl.Float64, strict=False), float(value)
    except ValueError:
        raise UsageError(f"--where needs a number after {operator}, not {value!r}.") from None
    return numbers >= bound if operator == ">=" else numbers <= bound


def distinct_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each change of a `digest`, in an order that does not follow the file's.

    Each split is settled on its own, so that no test label has a say in what is learned.
    """
    key = ["digest", "substitution", *(["split"] if "split" in rows else [])]
    conflicting = pl.col("label").n_unique().over(key) > 1
    if (conflicts := rows.filter(conflicting)).height:
        protein, substitution = conflicts.select("protein", "substitution").row(0)
        said = f"labelled both harmful and neutral, such as {protein} {substitution}"
        count = conflicts.n_unique(key)
        if 2 * conflicts.height > rows.height:
            raise InputError(
                f"The labels conflict: {count:,} substitutions are {said}. If they come from "
                "several sources or conditions, choose one with --where."
            )
        log.warning("Left out %s substitutions that are %s.", f"{count:,}", said)
    best_first = [-pl.col("stars").fill_null(0)] if "stars" in rows else []
    ordered = rows.filter(~conflicting).sort(*key, *best_first, "protein")
    return ordered.unique(key, keep="first", maintain_order=True)


def check_enough(rows: pl.DataFrame, where: str) -> None:
    harmful = int(rows["label"].cast(pl.Int64).sum())
    neutral = rows.height - harmful
    if rows.height >= LEAST_OF_EACH_CLASS and not (harmful and neutral):
        raise InputError(
            f"All {rows.height:,} rows {where} are {'harmful' if harmful else 'neutral'}: there is "
            f"one class only. Add {'neutral' if harmful else 'harmful'} substitutions."
        )
    if min(harmful, neutral) < LEAST_OF_EACH_CLASS:
        raise InputError(
            f"Too few rows {where}: {harmful:,} harmful and {neutral:,} neutral. Training needs at "
            f"least {LEAST_OF_EACH_CLASS} of each."
        )
    if "group" not in rows:
        return
    mixed = pl.col("label").n_unique().over("group") > 1
    counts = rows.filter(mixed)["label"].value_counts()["count"].to_list()
    if min(counts, default=0) < LEAST_OF_EACH_CLASS:
        raise InputError(
            "Classes are balanced within each value of the `group` column, and too few rows are "
            "in a group that has both. Rename that column if it does not name groups of species."
        )
