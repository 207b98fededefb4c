"""Colours that colour-blind readers can tell apart (after Okabe and Ito), and the common look."""

import html

PATHOGENIC = "#b84a00"
NEUTRAL = "#56b4e9"
UNKNOWN = "#e4e4e4"
ORIGINAL = "#1a1a1a"
"""The residue that the protein has."""
SITE = "#007a5a"
GUIDE = "#8c8c8c"
CLASSES = {"pathogenic": PATHOGENIC, "neutral": NEUTRAL, "unknown": UNKNOWN}
"""They differ in lightness too, so they survive printing in grey."""
PROBABILITY_SCALE = [(0.0, NEUTRAL), (0.5, UNKNOWN), (1.0, PATHOGENIC)]
COUNT_SCALE = [(0.0, "#cfe3f0"), (0.5, "#f0b45a"), (1.0, "#7a2a00")]
SERIES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1a1a1a"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash"]

_AXIS = {"gridcolor": "#ececec", "zeroline": False, "automargin": True, "ticks": "outside"}
TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": ORIGINAL},
        "colorway": SERIES,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 60, "r": 20, "t": 50, "b": 50},
        "title": {"x": 0.01, "font": {"size": 16}},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def as_text(text: str) -> str:
    """Plotly reads tags, links among them, in every label; a user's text must not be read so."""
    return html.escape(text, quote=False)
