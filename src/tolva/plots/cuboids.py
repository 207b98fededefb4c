"""The performance cuboids of PON-P2 (Niroula et al. 2015): six measures as six faces."""

from collections.abc import Mapping
from itertools import combinations, product

import numpy as np
import plotly.graph_objects as go

from tolva.plots import palette

Measures = Mapping[str, float]
MEASURES = ("ppv", "npv", "sensitivity", "specificity", "accuracy", "mcc")
# Along x, y and z: the face in the negative direction, then the one in the positive.
_FACES = (("NPV", "PPV"), ("Specificity", "Sensitivity"), ("nMCC", "Accuracy"))
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_EDGES = [pair for pair in combinations(range(8), 2) if (pair[0] ^ pair[1]).bit_count() == 1]


def cuboids_figure(methods: Mapping[str, Measures]) -> go.Figure:
    """Each method needs all of `MEASURES`."""
    figure = go.Figure(layout={"template": palette.TEMPLATE, "width": 860, "height": 720})
    for index, (name, measures) in enumerate(methods.items()):
        distances = _distances(measures)
        corners = (distances * (-1, 1))[np.arange(3), _CORNERS]
        colour = palette.SERIES[index % len(palette.SERIES)]
        title = f"{palette.as_text(name)}, OPM {distances.sum(axis=1).prod() / 8:.2f}"
        details = "<br>".join(
            f"{face} {value:.3f}"
            for face, value in zip(np.ravel(_FACES), distances.flat, strict=True)
        )
        # A row of NaN lifts the pen between two edges.
        outline = np.concatenate([[*corners[list(edge)], np.full(3, np.nan)] for edge in _EDGES])
        figure.add_scatter3d(
            **_xyz(outline),
            mode="lines",
            line={"color": colour, "width": 5},
            name=title,
            legendgroup=str(index),
            hovertext=f"{title}<br>{details}",
            hoverinfo="text",
        )
        figure.add_mesh3d(
            **_xyz(corners),
            alphahull=0,
            color=colour,
            opacity=0.06,
            legendgroup=str(index),
            hoverinfo="skip",
        )
    ticks = [-1, -0.5, 0, 0.5, 1]
    axis = {"range": [-1, 1], "tickvals": ticks, "gridcolor": "#d8d8d8", "showspikes": False}
    figure.update_layout(
        title="Performance cuboids",
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 0, "yanchor": "top"},
        scene={
            "aspectmode": "cube",
            "camera": {"eye": {"x": 1.75, "y": 1.3, "z": 0.85}, "center": {"z": -0.15}},
            **{
                f"{letter}axis": {
                    **axis,
                    "title": "",
                    "ticktext": [f"{low} 1", "0.5", "0", "0.5", f"{high} 1"],
                }
                for letter, (low, high) in zip("xyz", _FACES, strict=True)
            },
        },
    )
    return figure


def _distances(measures: Measures) -> np.ndarray:
    scaled = {**measures, "nmcc": (1 + measures["mcc"]) / 2}
    return np.array([[scaled[face.lower()] for face in pair] for pair in _FACES])


def _xyz(points: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", points.T, strict=True))
