"""What the figures of performance are drawn from: predictions, evaluations and trained models."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from tolva.errors import InputError, UsageError
from tolva.evaluation.measures import count_measures
from tolva.evaluation.report import OURS, SCHEMA, WITH_REJECTION
from tolva.inputs.changes import CARRIED_PREFIX
from tolva.inputs.column_names import named
from tolva.inputs.labels import read_labels
from tolva.inputs.sheet import read_sheet
from tolva.models.report_files import IMPORTANCES, PREDICTIONS, REPORT
from tolva.plots.cuboids import MEASURES, Measures
from tolva.plots.palette import CLASSES


def named_paths(arguments: Sequence[str]) -> dict[str, Path]:
    """Each argument is a path, or NAME=PATH."""
    paths: dict[str, Path] = {}
    for argument in arguments:
        name, equals, rest = argument.partition("=")
        path = Path(rest if equals and not Path(argument).exists() else argument)
        if path == Path(argument):
            name = (
                path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
            )
        if name in paths:
            raise UsageError(f"Two sources are called {name}. Name them, as in first={path}.")
        paths[name] = path
    return paths


def read_predictions(path: Path, group: str | None = None) -> pl.DataFrame:
    """`label`, `probability`, and `class` if it is there. Of several splits, `test` is taken."""
    rows = read_labels(_in_report(path, PREDICTIONS) if path.is_dir() else path)
    if "split" in rows and (rows["split"] == "test").any():
        rows = rows.filter(split="test")
    if group:
        rows = _of_group(rows, group, path)
    scores = named(rows.columns, ["inputprobability", "score"])
    if not scores:
        raise InputError(
            f"{path} has no column `probability` or `score`. "
            "`tolva evaluate --predictions FILE` writes a table that has."
        )
    columns = [rows["label"], _numbers(rows[scores[0]], path).alias("probability")]
    for title in named(rows.columns, ["inputclass"]):
        calls = rows[title].str.to_lowercase()
        if len(wrong := calls.filter(~calls.is_in(list(CLASSES)))):
            raise InputError(
                f"{path}: {wrong[0][:40]!r} under `{title.removeprefix(CARRIED_PREFIX)}` is none "
                f"of {', '.join(CLASSES)}."
            )
        columns.append(calls.alias("class"))
    return pl.DataFrame(columns).drop_nulls("probability")


def read_measures(
    name: str, path: Path, *, group: str | None, peer: str | None, rejection: bool
) -> dict[str, Measures]:
    """From predictions, from the table of `tolva evaluate`, or from a row for each method."""
    table = pl.DataFrame() if path.is_dir() else _under_header(read_sheet(path))
    if set(SCHEMA) <= set(table.columns):
        methods = _evaluated(name, table, path, group, peer, rejection)
    elif peer:
        raise UsageError(f"--peer needs the table that `tolva evaluate -o` writes; {path} is none.")
    elif {"method", *MEASURES} <= set(table.columns):
        if table.is_empty() or table["method"].is_duplicated().any():
            raise InputError(f"{path} needs one row for each method, under a name of its own.")
        values = pl.DataFrame([_numbers(table[measure], path) for measure in MEASURES])
        methods = dict(zip(table["method"].fill_null(name), values.to_dicts(), strict=True))
    else:
        methods = {name: _counted(read_predictions(path, group), rejection)}
    for method, measures in methods.items():
        for measure in MEASURES:
            value = measures.get(measure)
            if value is None or not -(measure == "mcc") <= value <= 1:
                raise InputError(
                    f"{path}: {method} has no {measure} between 0 and 1. A cuboid needs rows and "
                    "calls of both classes, and shares rather than percentages."
                )
    return methods


def read_importances(model: Path) -> dict[str, float]:
    path = _in_report(model, IMPORTANCES)
    try:
        return {
            row["feature"]: row["importance"] for row in json.loads(path.read_bytes())["results"]
        }
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Train the model again.") from error


def _in_report(model: Path, name: str) -> Path:
    if not (path := model / REPORT / name).is_file():
        raise InputError(f"{model} has no {REPORT}/{name}. Give a folder that `tolva train` wrote.")
    return path


def _counted(rows: pl.DataFrame, rejection: bool) -> Measures:
    harmful = rows["probability"] >= 0.5
    neutral = ~harmful
    if rejection and "class" in rows:
        harmful, neutral = rows["class"] == "pathogenic", rows["class"] == "neutral"
    label = rows["label"] == 1
    cells = (harmful & label, neutral & ~label, harmful & ~label, neutral & label)
    measures = count_measures(*np.array([cell.sum() for cell in cells]))
    return {name: float(value) for name, value in measures.items()}


def _evaluated(
    name: str, table: pl.DataFrame, path: Path, group: str | None, peer: str | None, rejection: bool
) -> dict[str, Measures]:
    subset = f"peer:{peer}" if peer else "all"
    rows = table.filter(pl.col("predictor") != "difference", start_codons="included", subset=subset)
    if rows.is_empty():
        raise UsageError(f"{path} holds no comparison with a peer called {peer}.")
    rows = _of_group(rows, group or rows["group"][0], path)
    rows = rows.with_columns(_numbers(rows["value"], path))
    methods: dict[str, Measures] = {}
    for (predictor,), own in rows.group_by("predictor", maintain_order=True):
        values = dict(own.select("measure", "value").rows())
        methods[name if predictor == OURS else str(predictor)] = {
            measure: values.get(measure + WITH_REJECTION * rejection, np.nan)
            for measure in MEASURES
        }
    return methods


def _of_group(rows: pl.DataFrame, group: str, path: Path) -> pl.DataFrame:
    groups = rows["group"].drop_nulls().unique().sort().to_list() if "group" in rows else []
    if group not in groups:
        raise UsageError(f"{path} has no group {group!r}; it has {', '.join(groups) or 'none'}.")
    return rows.filter(group=group)


def _under_header(cells: pl.DataFrame) -> pl.DataFrame:
    """Titles above the header have fewer cells than it."""
    if cells.is_empty():
        return cells
    filled = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    at = filled.arg_max() or 0
    titles = {
        (title or "").lower(): column for title, column in zip(cells.row(at), cells, strict=True)
    }
    return pl.DataFrame(titles)[at + 1 :]


def _numbers(column: pl.Series, path: Path) -> pl.Series:
    numbers = column.str.replace(",", ".").cast(pl.Float64, strict=False)
    if len(wrong := column.filter(numbers.is_null() & ~column.is_in(["NA", ".", "-"]))):
        raise InputError(f"{path}: {wrong[0][:40]!r} is not a number.")
    return numbers.fill_nan(None)
