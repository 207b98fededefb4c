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
_AXIS_LENGTH, _REACH = 1.55, 1.7
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_EDGES = [pair for pair in combinations(range(8), 2) if (pair[0] ^ pair[1]).bit_count() == 1]


def cuboids_figure(methods: Mapping[str, Measures]) -> go.Figure:
    """Each method needs all of `MEASURES`."""
    figure = go.Figure(layout={"template": palette.TEMPLATE, "width": 860, "height": 720})
    for index, (name, measures) in enumerate(methods.items()):
        distances = _distances(measures)
        corners = _corners(distances)
        colour = palette.SERIES[index % len(palette.SERIES)]
        title = f"{palette.as_text(name)}, OPM {distances.sum(axis=1).prod() / 8:.2f}"
        details = "<br>".join(
            f"{face} {value:.3f}"
            for face, value in zip(np.ravel(_FACES), distances.flat, strict=True)
        )
        figure.add_scatter3d(
            **_outline(corners),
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
            opacity=0.04,
            legendgroup=str(index),
            hoverinfo="skip",
        )
    _add_guides(figure)
    hidden = {"visible": False, "range": [-_REACH, _REACH], "showspikes": False}
    figure.update_layout(
        title="Performance cuboids",
        legend={"orientation": "h", "x": 0, "y": 0, "yanchor": "top"},
        scene={
            "aspectmode": "cube",
            "camera": {"eye": {"x": 1.25, "y": 0.75, "z": 0.55}},
            **dict.fromkeys(("xaxis", "yaxis", "zaxis"), hidden),
        },
    )
    return figure


def _add_guides(figure: go.Figure) -> None:
    """The cube of a perfect predictor, and an axis through each pair of faces."""
    line = {"color": palette.GUIDE, "width": 2}
    perfect = _outline(_corners(np.ones((3, 2))))
    figure.add_scatter3d(**perfect, mode="lines", line=line, name="perfect", hoverinfo="skip")
    for direction, faces in zip(np.eye(3), _FACES, strict=True):
        figure.add_scatter3d(
            **_xyz(np.outer([-_AXIS_LENGTH, -1, 0, 1, _AXIS_LENGTH], direction)),
            mode="lines+markers+text",
            line=line,
            marker={"color": palette.GUIDE, "size": [0, 6, 6, 6, 0]},
            text=[faces[0], "", "", "", faces[1]],
            textfont={"size": 15},
            showlegend=False,
            hoverinfo="skip",
        )


def _corners(distances: np.ndarray) -> np.ndarray:
    return (distances * (-1, 1))[np.arange(3), _CORNERS]


def _outline(corners: np.ndarray) -> dict[str, np.ndarray]:
    # A row of NaN lifts the pen between two edges.
    return _xyz(np.concatenate([[*corners[list(edge)], np.full(3, np.nan)] for edge in _EDGES]))


def _distances(measures: Measures) -> np.ndarray:
    scaled = {**measures, "nmcc": (1 + measures["mcc"]) / 2}
    return np.array([[scaled[face.lower()] for face in pair] for pair in _FACES])


def _xyz(points: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", points.T, strict=True))
