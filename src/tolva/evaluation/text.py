"""Evaluations as tables for people to read."""

from collections.abc import Iterator, Sequence

import polars as pl

from tolva.evaluation.report import OURS, UNLIKE_TRAINING, WITH_REJECTION
from tolva.inputs.scores import PUBLISHED_PREFIX

_COUNTS = ("rows", "harmful", "neutral", "families", "tp", "tn", "fp", "fn")
_TITLES = {
    **{name: name.upper() for name in ("tp", "tn", "fp", "fn", "ppv", "npv", "mcc", "opm", "auc")},
    "within_protein_auc": "within-protein AUC",
    "calibration_error": "calibration error",
}
_BESIDE_PEERS = ("auc", "within_protein_auc", "mcc" + WITH_REJECTION, "coverage" + WITH_REJECTION)
_Cells = dict[tuple[str, str, str], str]
"""By subset, predictor and measure."""


def report_as_text(report: pl.DataFrame) -> str:
    blocks = []
    for (group, start_codons), part in report.group_by(
        "group", "start_codons", maintain_order=True
    ):
        cells = {
            (subset, predictor, measure): _cell(measure, *numbers)
            for _, _, subset, predictor, measure, *numbers in part.iter_rows()
        }
        title = f"{group}, without start codons" if start_codons == "excluded" else group
        if _subsets(cells, UNLIKE_TRAINING):
            blocks += _own_blocks(cells, UNLIKE_TRAINING, f"{title}, unlike training")
            title += ", with the rows like training"
        blocks += _own_blocks(cells, "all", title)
        tables = (list(rows(cells)) for rows in (_acmg_rows, _peer_rows))
        blocks += [_aligned(table) for table in tables if len(table) > 1]
    return "\n\n".join(blocks)


def scans_as_text(assays: pl.DataFrame) -> str:
    parts = {"all": assays}
    if "near_training" in assays.columns:
        near = assays["near_training"]
        parts |= {"unlike training": assays.filter(~near), "near training": assays.filter(near)}
    table = [["mean Spearman", *parts], ["assays", *(str(part.height) for part in parts.values())]]
    for column in assays.columns:
        if column.startswith(PUBLISHED_PREFIX):
            # A mean over fewer assays would not be comparable with the others.
            means = [
                None if part[column].has_nulls() else part.select(pl.mean(column)).item()
                for part in parts.values()
            ]
            table.append([column.removeprefix(PUBLISHED_PREFIX), *(_cell("", m) for m in means)])
    return _aligned(table)


def _own_blocks(cells: _Cells, subset: str, title: str) -> list[str]:
    sizes = ", ".join(f"{cells[subset, OURS, name]} {name}" for name in _COUNTS[1:4])
    return [f"== {title}: {sizes}", _aligned(list(_own_rows(cells, subset)))]


def _own_rows(cells: _Cells, subset: str) -> Iterator[list[str]]:
    yield ["", "without rejection", "with rejection"]
    for of, _, measure in cells:
        if of == subset and measure not in _COUNTS[:4] and not measure.endswith(WITH_REJECTION):
            both = (cells.get((subset, OURS, measure + end), "") for end in ("", WITH_REJECTION))
            yield [_title(measure), *both]


def _acmg_rows(cells: _Cells) -> Iterator[list[str]]:
    yield ["acmg", "harmful", "neutral", "likelihood ratio"]
    for subset in _subsets(cells, "acmg:"):
        measures = ("harmful", "neutral", "likelihood_ratio")
        yield [subset.removeprefix("acmg:"), *(cells[subset, OURS, name] for name in measures)]


def _peer_rows(cells: _Cells) -> Iterator[list[str]]:
    yield ["on the peer's rows", "rows", OURS, "peer", "difference"]
    for subset in _subsets(cells, "peer:"):
        peer = subset.removeprefix("peer:")
        for measure in _BESIDE_PEERS:
            if (subset, OURS, measure) in cells:
                yield [
                    f"{peer}: {_title(measure)}",
                    cells[subset, OURS, "rows"],
                    *(cells.get((subset, who, measure), "-") for who in (OURS, peer, "difference")),
                ]


def _subsets(cells: _Cells, prefix: str) -> list[str]:
    return list(dict.fromkeys(subset for subset, _, _ in cells if subset.startswith(prefix)))


def _title(measure: str) -> str:
    name = measure.removesuffix(WITH_REJECTION)
    return _TITLES.get(name, name)


def _cell(
    measure: str, value: float | None, lower: float | None = None, upper: float | None = None
) -> str:
    if value is None:
        return "-"
    if measure.removesuffix(WITH_REJECTION) in _COUNTS:
        return f"{value:,.0f}"
    return f"{value:.3f}" if lower is None else f"{value:.3f} [{lower:.3f}, {upper:.3f}]"


def _aligned(table: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in table
    )
