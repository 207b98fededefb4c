"""Fills the templates. Everything put into one is escaped."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from tolva import __version__
from tolva.plots import palette

# The library's messages name options of the command line.
_IN_FORMS = {
    "--assembly, or --genome and --annotation": "an assembly, under Position or VCF",
    "Use --assembly": "Under Assembly, choose None if it is annotated, or else",
    "give --fasta with a single sequence": "give a single sequence",
    ", or add its proteins with `tolva reference add FASTA --species NAME`": "",
    "with --fasta": "under Sequences",
    "--fasta": "Sequences",
    "no --species": "no species given",
    "--species": "Species",
    "--genes": "A gene panel",
    "--samples": "Adding genotypes",
    " (--offline prevents this)": "",
}
_OPTION_OR_COMMAND = re.compile("|".join([*map(re.escape, _IN_FORMS), "`[^`]*`"]))

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: "" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"version": __version__, "palette": palette}
_templates.filters |= {
    "thousands": "{:,}".format,
    "twice": lambda value: (value, value),
    "score": lambda value: "" if value is None else f"{value:.4f}",
    "words": lambda text: (text or "").replace("_", " ").replace(",", ", "),
    "for_forms": lambda text: _OPTION_OR_COMMAND.sub(
        lambda found: _IN_FORMS.get(found[0], found[0]), text or ""
    ),
}


def render(
    request: Request,
    template: str,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **values: Any,
) -> HTMLResponse:
    base = request.app.state.service.settings.prefix
    page = _templates.get_template(template).render(base=base, **values)
    return HTMLResponse(page.encode(errors="replace"), status, headers)
