"""Bar charts: a model's importances, and the spread of a set of predictions."""

from collections.abc import Mapping

import plotly.graph_objects as go
import polars as pl

from tolva.plots import palette

BINS = 40


def importances_figure(importances: Mapping[str, float], most: int = 30) -> go.Figure:
    largest = sorted(importances.items(), key=lambda pair: -pair[1])[:most]
    part = f": the first {most} of {len(importances):,}" if len(importances) > most else ""
    return go.Figure(
        go.Bar(
            orientation="h",
            x=[value for _, value in largest],
            y=[palette.as_text(name) for name, _ in largest],
        ),
        layout={
            "template": palette.TEMPLATE,
            "title": f"Importances{part}",
            "width": 640,
            "height": 130 + 22 * len(largest),
            "xaxis": {"title": "Importance", "exponentformat": "none"},
            "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
        },
    )


def probabilities_figure(results: pl.DataFrame) -> go.Figure:
    middle = ((pl.col("probability") * BINS).floor().clip(0, BINS - 1) + 0.5) / BINS
    counts = results.group_by("class", middle).len().sort("probability")
    figure = go.Figure(
        layout={
            "template": palette.TEMPLATE,
            "title": "Predictions",
            "height": 320,
            "barmode": "stack",
            "showlegend": True,
            "xaxis": {"title": "Probability of harm", "range": [0, 1]},
            "yaxis": {"title": "Substitutions"},
        }
    )
    for name, colour in palette.CLASSES.items():
        own = counts.filter(pl.col("class") == name)
        marker = {"color": colour, "line": {"color": palette.GUIDE, "width": 0.5}}
        figure.add_bar(
            x=own["probability"].to_numpy(),
            y=own["len"].to_numpy(),
            width=1 / BINS,
            name=name,
            marker=marker,
        )
    return figure
