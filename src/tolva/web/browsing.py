"""Sorts, filters and pages a job's results without loading them whole."""

from typing import Literal

import polars as pl
from pydantic import BaseModel, Field

from tolva.web.answers import ResultPage, Row
from tolva.web.refusals import RefusalError, not_found

_SEARCHED = ("protein", "substitution", "gene", "transcript", "hgvs_c", "hgvs_p", "acmg", "flags")
# Worded so that no column of a user has the same name.
_NUMBER = "tolva's number of the row"
_ACMG_ORDER = [
    *(f"BP4_{level}" for level in ("Strong", "Moderate", "Supporting")),
    *(f"PP3_{level}" for level in ("Supporting", "Moderate", "Strong")),
]


class View(BaseModel):
    search: str = Field("", max_length=200, description="Words that a row must all contain.")
    show: str = Field("", max_length=40, description="A class, a status, or `unscored`.")
    sort: str = Field("", max_length=200, description="A column; by default the input's order.")
    order: Literal["asc", "desc"] = "asc"
    page: int = Field(1, ge=1)
    size: int = Field(50, ge=1, le=1000)


def browse(results: pl.LazyFrame, view: View) -> ResultPage:
    columns = results.collect_schema().names()
    if view.sort and view.sort not in columns:
        raise RefusalError("The results have no such column.", "sort")
    numbered = results.with_row_index(_NUMBER, 1)
    keys = _sort_keys(view.sort) if view.sort else []
    chosen = numbered.filter(*_filters(view, columns) or [pl.lit(True)]).select(
        _NUMBER, *(key.alias(str(at)) for at, key in enumerate(keys))
    )
    if keys:
        by = [str(at) for at in range(len(keys))]
        descending = view.order == "desc"
        chosen = chosen.sort(by, descending=descending, nulls_last=True, maintain_order=True)
    numbers = chosen.select(_NUMBER).collect().to_series()
    pages = max(1, -(-len(numbers) // view.size))
    page = min(view.page, pages)
    shown = numbers.slice((page - 1) * view.size, view.size).to_list()
    found = numbered.filter(pl.col(_NUMBER).is_in(shown)).collect(engine="streaming")
    rows = {row.pop(_NUMBER): row for row in found.to_dicts()}
    return ResultPage(
        total=len(numbers), page=page, pages=pages, numbers=shown, results=[rows[n] for n in shown]
    )


def row_at(results: pl.LazyFrame, number: int) -> Row:
    rows = results.slice(number - 1, 1).collect().to_dicts() if 0 < number < 2**31 else []
    if not rows:
        raise not_found("row")
    return rows[0]


def _filters(view: View, columns: list[str]) -> list[pl.Expr]:
    texts = [pl.col(name).cast(pl.String) for name in _SEARCHED if name in columns]
    if "chrom" in columns and "pos" in columns:
        texts.append(pl.format("{}:{}", "chrom", "pos"))
    filters = [
        pl.any_horizontal(text.str.contains(f"(?i){pl.escape_regex(word)}") for text in texts)
        for word in view.search.split()[:8]
    ]
    if view.show == "unscored":
        filters.append(pl.col("status") != "scored")
    elif view.show:
        filters.append((pl.col("status") == view.show) | (pl.col("class") == view.show))
    return filters


def _sort_keys(name: str) -> list[pl.Expr]:
    """R28C comes before R100W, and chromosome 2 before 10."""
    column = pl.selectors.by_name(name).as_expr()
    if name == "acmg":
        return [column.cast(pl.Enum(_ACMG_ORDER))]
    if name in ("substitution", "hgvs_c", "hgvs_p", "chrom"):
        return [column.str.extract("[0-9]+", 0).cast(pl.Int64, strict=False), column]
    return [column]
