"""HTML pages that hold everything they need and can load nothing else."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from tolva.plots import palette

CONFIG = {"displaylogo": False, "responsive": True, "showSendToCloud": False}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("pages")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(template: str, title: str, figures: Sequence[go.Figure], **context: Any) -> str:
    drawn = [
        Markup(
            figure.to_html(
                full_html=False, include_plotlyjs=False, config=CONFIG, div_id=f"figure-{number}"
            )
        )
        for number, figure in enumerate(figures, 1)
    ]
    return _TEMPLATES.get_template(template).render(
        title=title,
        figures=drawn,
        plotly=Markup(get_plotlyjs() if figures else ""),
        palette=palette,
        **context,
    )
