"""HTML: one file with a summary, the table, figures and versions."""

import base64
import gzip
from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO

import polars as pl

from tolva.extras import needs_extra
from tolva.genomics.carried import GENOMIC_COLUMNS
from tolva.genomics.genotypes import GENOTYPE
from tolva.prediction.results import RESULT_SCHEMA
from tolva.protein import Protein
from tolva.status import Status

with needs_extra("plots"):
    from tolva.plots import palette
    from tolva.plots.bars import probabilities_figure
    from tolva.plots.page import render_page
    from tolva.plots.saturation import saturation_figure

MAXIMUM_ROWS = 1_000_000
PAGE_ROWS = 25
MOST_MAPS = 6
LEAST_ROWS_FOR_HISTOGRAM = 10
_BEFORE_GENOTYPES = ("gene", "chrom", "pos", "substitution", "probability", "class", "acmg")
_AFTER_GENOTYPES = ("flags", "ref", "alt", "consequence", "status")


def write_html(
    frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: Callable[[], Mapping[str, object]]
) -> None:
    results = pl.concat(list(frames) or [RESULT_SCHEMA.to_frame()], how="vertical_relaxed")
    scored = results.filter(pl.col("status") == Status.SCORED.value)
    scans = _scans(scored)
    figures = [probabilities_figure(scored)] if scored.height >= LEAST_ROWS_FOR_HISTOGRAM else []
    for name, sequence_id in scans[:MOST_MAPS]:
        rows = scored.filter(pl.col("sequence_id").eq_missing(sequence_id), protein=name)
        figures.append(saturation_figure(rows, Protein(name, _sequence_of(rows)), None))
    statuses = results["status"].value_counts().sort("count", "status", descending=[True, False])
    shown = _shown(results)
    page = render_page(
        "results.html",
        "tolva predictions",
        figures,
        total=results.height,
        classes=[(name, (scored["class"] == name).sum()) for name in palette.CLASSES],
        unscored=[pair for pair in statuses.rows() if pair[0] != Status.SCORED],
        first=shown.head(PAGE_ROWS),
        page_rows=PAGE_ROWS,
        packed=_packed(shown),
        maps_left_out=len(scans[MOST_MAPS:]),
        metadata=metadata(),
    )
    stream.write(page.encode())


def _shown(results: pl.DataFrame) -> pl.DataFrame:
    """Without empty columns. Of a genomic table, what a shortlist rests on comes first."""
    columns = {
        column.name: column
        for column in results
        if column.name in ("class", "status") or column.null_count() < results.height
    }
    first: list[str] = []
    if set(GENOMIC_COLUMNS) <= set(results.columns):
        genotypes = [name for name in columns if name.endswith(GENOTYPE)]
        first = [*_BEFORE_GENOTYPES, *genotypes, *_AFTER_GENOTYPES]
    leading = [columns.pop(name) for name in first if name in columns]
    return pl.DataFrame([*leading, *columns.values()])


def _position() -> pl.Expr:
    return pl.col("substitution").cast(pl.String).str.extract("([0-9]+)").cast(pl.Int64)


def _scans(scored: pl.DataFrame) -> list[tuple[str, str]]:
    """The proteins with most of their substitutions among the rows, by name and sequence."""
    return (
        scored.group_by("protein", "sequence_id", maintain_order=True)
        .agg(full=pl.col("substitution").n_unique() > 19 * _position().max() / 2)
        .filter("full")
        .drop("full")
        .rows()
    )


def _sequence_of(rows: pl.DataFrame) -> str:
    letters = dict(rows.select(_position().alias("at"), pl.col("substitution").str.head(1)).rows())
    return "".join(letters.get(position, "X") for position in range(1, max(letters) + 1))


def _packed(results: pl.DataFrame) -> str:
    """A JSON array of columns. Compressed and in base 64, it is small and cannot end its tag."""
    columns = (
        column.implode().to_frame("c").write_ndjson()[len('{"c":') : -len("}\n")]
        for column in results
    )
    return base64.b64encode(gzip.compress(f"[{','.join(columns)}]".encode(), 4, mtime=0)).decode()
