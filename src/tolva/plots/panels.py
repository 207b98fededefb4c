"""Panels above one another on one axis of positions, as the saturation maps use them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tolva.plots import palette
from tolva.plots.grid import ROWS

MARGINS = 100
GAP = 10


def stacked(heights: Sequence[int]) -> go.Figure:
    """Heights are pixels, from the top. The panels are the axes y, y2 and so on."""
    total = sum(heights) + GAP * (len(heights) - 1)
    tops = total - np.cumsum([0, *heights[:-1]]) - GAP * np.arange(len(heights))
    axes = {
        axis_name(number): {"domain": [(top - height) / total, top / total], "anchor": "x"}
        for number, (top, height) in enumerate(zip(tops, heights, strict=True), 1)
    }
    return go.Figure(
        layout={
            "template": palette.TEMPLATE,
            "height": total + MARGINS,
            "barmode": "overlay",
            "xaxis": {"anchor": axis_name(len(heights)).replace("axis", "")},
            **axes,
        }
    )


def axis_name(number: int) -> str:
    return "yaxis" if number == 1 else f"yaxis{number}"


def count_steps(columns: np.ndarray, counts: np.ndarray, names: Sequence[str]) -> go.Scatter:
    # One filled outline, since a browser takes seconds to draw thousands of bars.
    return go.Scatter(
        x=np.r_[columns[0] - 1, columns, columns[-1] + 1],
        y=np.pad(np.nan_to_num(counts), 1),
        mode="lines",
        line={"shape": "hvh", "width": 0, "color": palette.PATHOGENIC},
        fill="tozeroy",
        fillcolor=palette.PATHOGENIC,
        hovertext=[
            "",
            *(
                "" if np.isnan(count) else f"{name}: {count:.0f} of 19 pathogenic"
                for name, count in zip(names, counts, strict=True)
            ),
            "",
        ],
        hoverinfo="text",
        showlegend=False,
    )


def count_axis() -> dict[str, Any]:
    title = {"text": "Harmful", "font": {"size": 12}}
    return {"range": [0, 19], "tickvals": [0, 19], "title": title, "fixedrange": True}


def residue_axis() -> dict[str, Any]:
    return {
        "tickvals": list(range(len(ROWS))),
        "ticktext": list(ROWS),
        "range": [len(ROWS) - 0.5, -0.5],
        "tickfont": {"size": 10},
        "title": {"text": "New residue", "font": {"size": 12}},
        "ticks": "",
        "showgrid": False,
        "fixedrange": True,
    }
