"""ROC, calibration and accuracy against coverage. Both classes weigh the same in each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from tolva.errors import InputError
from tolva.evaluation.measures import CALIBRATION_BINS, auc, calibration_error
from tolva.plots import palette

Predictions = Mapping[str, pl.DataFrame]
"""By method, rows of `label`, `probability` and, where it makes calls, `class`."""

MOST_POINTS = 1000


def roc_figure(methods: Predictions) -> go.Figure:
    figure = _square("ROC", "1 - specificity", "Sensitivity")
    _add_diagonal(figure)
    for name, rows in _weighted(methods).items():
        steps = _running_sums(
            rows, pl.col("probability"), x=2 * (1 - pl.col("label")), y=2 * pl.col("label")
        )
        title = f"{name}, AUC {auc(rows['label'], rows['probability']):.3f}"
        _add_line(figure, title, np.r_[0, steps["x"]], np.r_[0, steps["y"]])
    return figure


def calibration_figure(methods: Predictions) -> go.Figure:
    figure = _square("Calibration at even prior odds", "Predicted probability", "Share harmful")
    _add_diagonal(figure)
    weight = pl.col("weight")
    for name, rows in _weighted(methods, probabilities=True).items():
        bins = (
            rows.group_by(
                bin=(pl.col("probability") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1)
            )
            .agg((pl.col("probability", "label") * weight).sum() / weight.sum(), pl.len())
            .sort("bin")
        )
        _add_line(
            figure,
            f"{name}, error {calibration_error(rows['label'], rows['probability']):.3f}",
            bins["probability"].to_numpy(),
            bins["label"].to_numpy(),
            mode="lines+markers",
            hovertext=[f"{count:,} rows" for count in bins["len"]],
        )
    return figure


def coverage_figure(methods: Predictions) -> go.Figure:
    """The most confident rows are called first. A diamond marks a method's own reject rule."""
    figure = _square("Accuracy against coverage", "Coverage", "Balanced accuracy of the calls")
    figure.update_yaxes(range=None)
    label, probability = pl.col("label") == 1, pl.col("probability")
    for name, rows in _weighted(methods, probabilities=True).items():
        confidence = (probability - 0.5).abs().round(9)
        steps = _running_sums(rows, confidence, x=pl.lit(1), y=(probability >= 0.5) == label)
        line = _add_line(figure, name, steps["x"].to_numpy(), (steps["y"] / steps["x"]).to_numpy())
        if "class" in rows and len(called := rows.filter(pl.col("class") != "unknown")):
            coverage = called["weight"].sum()
            right = called.filter((pl.col("class") == "pathogenic") == label)["weight"].sum()
            figure.add_scatter(
                x=[coverage],
                y=[float(right) / float(coverage)],
                mode="markers",
                marker={"symbol": "diamond", "size": 12, "color": line.line.color},
                name="reject rule",
                showlegend=False,
            )
    return figure


def _weighted(methods: Predictions, *, probabilities: bool = False) -> dict[str, pl.DataFrame]:
    weighted = {}
    for name, given in methods.items():
        rows = given.drop_nulls("probability")
        if rows["label"].n_unique() < 2:
            raise InputError(f"{name} needs scored rows of both classes, harmful and neutral.")
        if probabilities and not rows["probability"].is_between(0, 1).all():
            raise InputError(f"{name} has scores outside 0 to 1; this figure needs probabilities.")
        weighted[name] = rows.with_columns(weight=0.5 / pl.len().over("label"))
    return weighted


def _running_sums(rows: pl.DataFrame, order: pl.Expr, **terms: pl.Expr) -> pl.DataFrame:
    """Weighted sums from the highest `order` down; tied rows make one step."""
    steps = (
        rows.group_by(order=order)
        .agg(**{name: (pl.col("weight") * term).sum() for name, term in terms.items()})
        .sort("order", descending=True)
        .select(pl.col(*terms).cum_sum())
    )
    return steps[np.unique(np.linspace(0, steps.height - 1, MOST_POINTS).round().astype(int))]


def _square(title: str, across: str, up: str) -> go.Figure:
    return go.Figure(
        layout={
            "template": palette.TEMPLATE,
            "title": title,
            "width": 640,
            "height": 560,
            "xaxis": {"title": across, "range": [-0.01, 1.01]},
            "yaxis": {"title": up, "range": [-0.01, 1.01]},
            "showlegend": True,
            "legend": {"orientation": "h", "x": 0, "y": -0.17, "yanchor": "top"},
        }
    )


def _add_diagonal(figure: go.Figure) -> None:
    line = {"color": palette.GUIDE, "width": 1, "dash": "dot"}
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=line)


def _add_line(figure: go.Figure, name: str, x: Any, y: Any, **style: Any) -> go.Scatter:
    index = sum(trace.showlegend is None for trace in figure.data)
    line = {
        "color": palette.SERIES[index % len(palette.SERIES)],
        "dash": palette.DASHES[index % len(palette.DASHES)],
    }
    figure.add_scatter(
        x=x, y=y, name=palette.as_text(name), line=line, **{"mode": "lines", **style}
    )
    return figure.data[-1]
