"""HTML pages that hold everything they need and can load nothing else."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from tolva.plots import palette

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("pages")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(template: str, title: str, figures: Sequence[go.Figure], **context: Any) -> str:
    # Plotly's JSON escapes "<", so no text in it can end the script element.
    drawn = [{"height": each.layout.height, "json": Markup(each.to_json())} for each in figures]
    return _TEMPLATES.get_template(template).render(
        title=title,
        figures=drawn,
        plotly=Markup(get_plotlyjs() if figures else ""),
        palette=palette,
        **context,
    )
