"""Aligned saturation maps of orthologs, after Figure 2 of PON-All (Yang et al. 2022)."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from tolva.pairwise import UNMAPPED
from tolva.plots import palette
from tolva.plots.alignment import along_first
from tolva.plots.grid import ROWS, Grid
from tolva.plots.panels import MARGINS, axis_name, count_axis, count_steps, residue_axis, stacked
from tolva.plots.structure import Structure
from tolva.plots.tube import tube_through
from tolva.protein import Protein
from tolva.reference.species import COMMON_SPECIES

MOST_ORTHOLOGS = 12
_COLOURS = {**palette.CLASSES, "original residue": palette.ORIGINAL}
_NAME_HEIGHT, _COUNT_HEIGHT, _MAP_HEIGHT = 12, 40, 190
_LEAST_HEIGHT_OF_MAPS = 320
_WIDTH_OF_MAPS = 0.64
_STRUCTURE_WIDTH = 400


def orthologs_figure(
    proteins: Sequence[Protein],
    grids: Sequence[Grid],
    region: range | None = None,
    structure: Structure | None = None,
) -> go.Figure:
    """Columns are the first protein's residues, and `region` (0-based) and `structure` are its."""
    region = region or range(len(proteins[0]))
    map_height = max(_MAP_HEIGHT, _LEAST_HEIGHT_OF_MAPS // len(proteins))
    figure = stacked([_NAME_HEIGHT, _COUNT_HEIGHT, map_height] * len(proteins))
    aligned = along_first(proteins)[:, region.start : region.stop]
    for index, (protein, grid, places) in enumerate(zip(proteins, grids, aligned, strict=True)):
        _add_protein(figure, 3 * index + 1, protein, grid, places, np.array(region) + 1)
    for name, colour in _COLOURS.items():
        marker = {"symbol": "square", "size": 12, "color": colour}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=name, yaxis="y3")
    figure.update_layout(
        xaxis={
            "range": [region.start + 0.5, region.stop + 0.5],
            "title": f"Position in {palette.as_text(proteins[0].name)}",
            "showgrid": False,
        },
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False},
    )
    if structure:
        _add_structure(figure, structure, grids[0], region)
    return figure


def _add_protein(
    figure: go.Figure,
    panel: int,
    protein: Protein,
    grid: Grid,
    places: np.ndarray,
    columns: np.ndarray,
) -> None:
    present = places != UNMAPPED
    span = f"{places[present].min() + 1}-{places.max() + 1}" if present.any() else "not aligned"
    species = f" ({COMMON_SPECIES[protein.taxon][0]})" if protein.taxon in COMMON_SPECIES else ""
    figure.add_annotation(
        text=f"<b>{palette.as_text(protein.name)}{species}</b> {span}; from {grid.evidence}",
        showarrow=False,
        xref="x domain",
        x=0,
        yref="paper",
        y=figure.layout[axis_name(panel)].domain[1],
        yanchor="top",
    )
    names = [f"{protein.sequence[place]}{place + 1}" for place in places]
    steps = count_steps(columns, np.where(present, grid.harmful[places], np.nan), names)
    figure.add_trace(steps.update(yaxis=f"y{panel + 1}"))
    calls = grid.call.copy()
    calls[grid.original] = len(_COLOURS) - 1
    figure.add_heatmap(
        x=columns,
        y=list(range(len(ROWS))),
        z=np.where(present, calls[:, places], np.nan),
        text=grid.description[:, places],
        hovertemplate="%{text}<extra></extra>",
        hoverongaps=False,
        colorscale=list(_COLOURS.values()),
        zmin=0,
        zmax=len(_COLOURS) - 1,
        showscale=False,
        yaxis=f"y{panel + 2}",
    )
    figure.update_layout({axis_name(panel + 1): count_axis(), axis_name(panel + 2): residue_axis()})


def _add_structure(figure: go.Figure, structure: Structure, grid: Grid, region: range) -> None:
    positions, carbons = structure.backbone(region)
    counts = grid.harmful[positions]
    scored = ~np.isnan(counts)
    positions, counts, tube = positions[scored], counts[scored], tube_through(carbons[scored])
    names = np.array([f"{grid.sequence[position]}{position + 1}" for position in positions])
    figure.add_mesh3d(
        **dict(zip("xyz", tube.vertices.T.astype(np.float32), strict=True)),
        **dict(zip("ijk", tube.triangles.T, strict=True)),
        intensity=counts[tube.residue].astype(np.int8),
        text=names[tube.residue],
        hovertemplate="%{text}: %{intensity} of 19 pathogenic<extra></extra>",
        colorscale=palette.COUNT_SCALE,
        cmin=0,
        cmax=19,
        lighting={"ambient": 0.65, "diffuse": 0.6},
        colorbar={
            "title": {"text": "Harmful substitutions", "side": "top"},
            "orientation": "h",
            "x": (1 + _WIDTH_OF_MAPS) / 2,
            "y": 0,
            "yanchor": "top",
            "len": 0.25,
            "thickness": 12,
            "outlinewidth": 0,
        },
    )
    # A cube around the whole backbone keeps its proportions and keeps it in view.
    reach = float(np.abs(tube.vertices).max())
    # Plotly fits a scene to its height, so a tall and narrow one has to be seen from further off.
    distance = 1.45 * max(1, (figure.layout.height - MARGINS) / _STRUCTURE_WIDTH)
    hidden = {"visible": False, "range": [-reach, reach], "showspikes": False}
    figure.update_layout(
        xaxis_domain=[0, _WIDTH_OF_MAPS],
        scene={
            "domain": {"x": [_WIDTH_OF_MAPS + 0.01, 1], "y": [0, 1]},
            "aspectmode": "cube",
            "camera": {"eye": {"x": 0, "y": -distance, "z": 0}},
            **dict.fromkeys(("xaxis", "yaxis", "zaxis"), hidden),
        },
    )
