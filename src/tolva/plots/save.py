"""Writes a figure as HTML, PNG or SVG, with no use of the network."""

import os
from pathlib import Path

import plotly.graph_objects as go

from tolva.errors import SetupError, UsageError
from tolva.extras import needs_extra
from tolva.files import replacing
from tolva.outputs.write import check_writable
from tolva.plots.page import render_page

SUFFIXES = (".html", ".png", ".svg")
WIDTH = 1100
PIXELS_PER_POINT = 1.5


def check_figure_output(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path} has no known suffix. End its name in {', '.join(SUFFIXES)}.")
    check_writable(path)


def save_figure(figure: go.Figure, path: Path) -> None:
    check_figure_output(path)
    kind = path.suffix.lower()[1:]
    content = (
        render_page("page.html", path.stem, [figure]).encode()
        if kind == "html"
        else _image(figure, kind)
    )
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def _image(figure: go.Figure, kind: str) -> bytes:
    with needs_extra("plots"):
        import kaleido
        from kaleido.errors import BrowserFailedError, ChromeNotFoundError

    size = {
        "width": figure.layout.width or WIDTH,
        "height": figure.layout.height,
        "scale": PIXELS_PER_POINT if kind == "png" else 1,
    }
    # Kaleido would fetch MathJax and turn the sandbox off. Only root cannot have a sandbox.
    browser = {"mathjax": False, "enable_sandbox": os.geteuid() != 0}
    try:
        return kaleido.calc_fig_sync(figure, {"format": kind, **size}, kopts=browser)
    except (ChromeNotFoundError, BrowserFailedError) as error:
        raise SetupError(
            f"{kind.upper()} needs Chrome or Chromium, and none could be started. Install one "
            "(`apt install chromium`), name it in BROWSER_PATH, or save as .html."
        ) from error
