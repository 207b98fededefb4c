"""Gene panels: `BTK,ATM`, or a file that lists genes."""

import logging
import os
import re
from collections.abc import Iterable, Sequence

import polars as pl

from tolva.errors import InputError
from tolva.inputs.column_names import named
from tolva.inputs.options import split_genes
from tolva.inputs.sheet import IS_COMMENT, read_sheet

_GENE_COLUMNS = [
    "genesymbol",
    "hgncsymbol",
    "hugosymbol",
    "symbol",
    "gene",
    "genes",
    "genename",
    "entityname",
    "geneid",
    "locus",
    "locustag",
]
_SEARCHED_ROWS = 50

logger = logging.getLogger(__name__)


def read_panel(panels: Iterable[str]) -> list[str]:
    genes: list[str] = []
    for panel in panels:
        if os.path.lexists(panel) or re.search(r"/|\.(txt|[ct]sv|xlsx?|list)$", panel):
            genes += _genes_in(read_sheet(panel))
        else:
            genes += split_genes(panel)
    if not genes:
        raise InputError("--genes names no gene.")
    return genes


def _genes_in(cells: pl.DataFrame) -> list[str]:
    """The column under a header such as `gene`; with no header, every cell."""
    for number, row in enumerate(cells.head(_SEARCHED_ROWS).rows()):
        titles = [cell or "" for cell in row]
        if found := named(titles, _GENE_COLUMNS):
            rows = cells[number + 1 :].filter(~IS_COMMENT)
            return rows[:, titles.index(found[0])].drop_nulls().to_list()
    return [cell for row in cells.filter(~IS_COMMENT).rows() for cell in row if cell]


def in_panel(genes: Sequence[str], *columns: str) -> pl.Expr:
    """Whether one of the columns names a gene of the panel, with or without a version."""
    panel = [gene.upper() for gene in genes]
    return pl.any_horizontal(
        form.is_in(panel).fill_null(False) for name in columns for form in _forms(name)
    )


def report_absent(genes: Sequence[str], found: pl.DataFrame, where: str) -> bool:
    """Warns of the genes that no cell of `found` names. True if that is all of them."""
    known = {
        name
        for column in found.columns
        for form in _forms(column)
        for name in found.select(form).to_series()
    }
    absent = [gene for gene in dict.fromkeys(genes) if gene.upper() not in known]
    if absent and len(absent) < len(set(genes)):
        logger.warning("Of the panel, %s: %s.", where, ", ".join(absent))
    return len(absent) == len(set(genes))


def _forms(column: str) -> tuple[pl.Expr, pl.Expr]:
    name = pl.col(column).str.to_uppercase()
    return name, name.str.replace(r"\.[0-9]+$", "")
