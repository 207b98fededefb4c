"""The report in a trained model's folder: measures, importances and calibration."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tolva.errors import UsageError
from tolva.evaluation.report import evaluate
from tolva.evaluation.text import report_as_text
from tolva.features.sequence import starts_protein
from tolva.models import report_files
from tolva.models.model import Model
from tolva.models.scores import Call, Scores
from tolva.outputs.write import write_results
from tolva.plots.bars import importances_figure
from tolva.plots.curves import calibration_figure, coverage_figure, roc_figure
from tolva.plots.page import render_page
from tolva.prediction.scored_columns import DECIMALS, pick
from tolva.status import Flag
from tolva.training.examples import Examples
from tolva.training.recipe import Fitted
from tolva.training.splitting import TEST, TRAIN

TITLES = {TRAIN: "cross-validation", TEST: "test"}
_KEPT = ("protein", "substitution", "label", "group", "family", "split", "fold", "stars")


def held_out_predictions(
    model: Model, fitted: Fitted, training: Examples, test: Examples
) -> pl.DataFrame:
    """Every row, as scored by a model that never saw its family."""
    with_all_evidence = fitted.held_out[max(fitted.held_out)]
    if np.isnan(with_all_evidence.probability).all():
        raise UsageError("Training did not converge. Try settings nearer to the recipe's own.")
    parts = [_rows(training, with_all_evidence, model)]
    if len(test):
        parts.append(_rows(test, model.score(test.substitutions), model))
    return pl.concat(parts)


def write_report(
    folder: Path, predictions: pl.DataFrame, importances: Mapping[str, float], facts: dict[str, Any]
) -> dict[str, pl.DataFrame]:
    """Returns the measures, by the titles of `TITLES`."""
    scored = predictions.drop_nulls("probability")
    parts = {title: scored.filter(split=split) for split, title in TITLES.items()}
    measures = {title: evaluate(rows) for title, rows in parts.items() if rows.height}
    curves = {title: rows for title, rows in parts.items() if rows["label"].n_unique() == 2}
    figures = [draw(curves) for draw in (roc_figure, calibration_figure, coverage_figure)]
    if importances:
        figures.append(importances_figure(importances))
    ranked = sorted(importances.items(), key=lambda pair: -pair[1])
    tables = {
        report_files.PREDICTIONS: predictions,
        report_files.MEASURES: pl.concat(
            table.select(pl.lit(title).alias("part"), pl.all()) for title, table in measures.items()
        ),
        report_files.IMPORTANCES: pl.DataFrame(ranked, ["feature", "importance"], orient="row"),
    }
    folder.mkdir()
    for name, table in tables.items():
        write_results([table], folder / name, facts)
    texts = {title.capitalize(): report_as_text(table) for title, table in measures.items()}
    page = render_page("training.html", "Training report", figures, measures=texts, facts=facts)
    (folder / report_files.PAGE).write_bytes(page.encode())
    return measures


def _rows(examples: Examples, scores: Scores, model: Model) -> pl.DataFrame:
    substitutions = examples.substitutions
    answered = pl.when(pl.Series(examples.having(model.manifest.requires)))
    at_start = pl.Series(starts_protein(substitutions.residues)[substitutions.row])
    calls = pl.Series([call.name.lower() for call in Call])
    return examples.table.select(
        *(name for name in _KEPT if name in examples.table),
        answered.then(pl.Series(scores.probability.astype(float).round(DECIMALS))).alias(
            "probability"
        ),
        answered.then(pick(calls, scores.call)).alias("class"),
        flags=pl.when(at_start).then(pl.lit(Flag.START_CODON.value)),
    )
