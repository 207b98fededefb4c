"""The saturation map of one protein, with its sites along it."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from tolva.plots import palette
from tolva.plots.grid import ROWS, Grid, grid_of
from tolva.plots.panels import count_axis, count_steps, residue_axis, stacked
from tolva.protein import Protein
from tolva.reference.sites import SITE_KINDS, Site

_COUNT_HEIGHT, _MAP_HEIGHT, _SITE_HEIGHT = 70, 320, 20


def saturation_figure(
    results: pl.DataFrame, protein: Protein, sites: Sequence[Site] | None
) -> go.Figure:
    """`results` hold this protein's scan; cells without a score stay blank."""
    if "protein" in results and results["protein"].n_unique() > 1:
        results = results.filter(protein=protein.name)
    grid = grid_of(results, protein.sequence)
    kinds = [kind for kind in SITE_KINDS if any(site.kind == kind for site in sites or ())]
    heights = [_COUNT_HEIGHT, _MAP_HEIGHT, *([_SITE_HEIGHT * len(kinds)] if kinds else [])]
    figure = stacked(heights)
    positions = np.arange(1, len(protein) + 1)
    figure.add_trace(
        count_steps(positions, grid.harmful, _residue_names(protein)).update(yaxis="y")
    )
    figure.add_traces(_map(grid))
    figure.update_layout(
        title_text=palette.as_text(protein.name),
        xaxis={"range": [0.5, len(protein) + 0.5], "title": "Position", "showgrid": False},
        yaxis=count_axis(),
        yaxis2=residue_axis(),
        showlegend=False,
    )
    if sites:
        figure.add_trace(_site_bars(sites, kinds))
        labels = [kind.replace("_", " ") for kind in kinds]
        figure.update_layout(
            yaxis3={
                "tickvals": list(range(len(kinds))),
                "ticktext": labels,
                "range": [len(kinds) - 0.5, -0.5],
                "fixedrange": True,
                "ticks": "",
            }
        )
    return figure


def _residue_names(protein: Protein) -> list[str]:
    return [f"{letter}{position}" for position, letter in enumerate(protein.sequence, 1)]


def _map(grid: Grid) -> list[go.Heatmap]:
    original = np.full(grid.probability.shape, np.nan, np.float32)
    original[grid.original] = 1
    place = {"x0": 1, "dx": 1, "y": list(range(len(ROWS))), "yaxis": "y2", "hoverongaps": False}
    return [
        go.Heatmap(
            z=original,
            colorscale=[(0, palette.ORIGINAL), (1, palette.ORIGINAL)],
            showscale=False,
            hoverinfo="skip",
            **place,
        ),
        go.Heatmap(
            z=grid.probability,
            text=grid.description,
            hovertemplate="%{text}<extra></extra>",
            colorscale=palette.PROBABILITY_SCALE,
            zmin=0,
            zmax=1,
            colorbar={
                "title": {"text": "Probability of harm (black: original)", "side": "right"},
                "thickness": 12,
                "outlinewidth": 0,
                "lenmode": "pixels",
                "len": _MAP_HEIGHT,
            },
            **place,
        ),
    ]


def _site_bars(sites: Sequence[Site], kinds: list[str]) -> go.Bar:
    return go.Bar(
        orientation="h",
        base=[site.start - 0.5 for site in sites],
        x=[site.end - site.start + 1 for site in sites],
        y=[kinds.index(site.kind) for site in sites],
        width=0.6,
        # The outline keeps a site of one residue visible on a long protein.
        marker={"color": palette.SITE, "opacity": 0.8, "line": {"color": palette.SITE, "width": 1}},
        hovertext=[palette.as_text(f"{site.start}-{site.end} {site.note}") for site in sites],
        hoverinfo="text",
        yaxis="y3",
    )
