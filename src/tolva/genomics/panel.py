"""Gene panels: `BTK,ATM`, or a file that lists genes."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from tolva.errors import InputError
from tolva.home import StrPath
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
_FILE_NAME = re.compile(r"/|\.(txt|[ct]sv|xlsx?|list)$")

logger = logging.getLogger(__name__)


def read_panel(panels: Iterable[StrPath]) -> list[str]:
    genes: list[str] = []
    for panel in panels:
        if isinstance(panel, str) and not (os.path.lexists(panel) or _FILE_NAME.search(panel)):
            genes += split_genes(panel)
        else:
            cells = _genes_in(read_sheet(os.fspath(panel)))
            genes += [gene for cell in cells for gene in split_genes(cell)]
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


class Panel:
    """Genes by symbol or identifier, in any letter case, with or without a version."""

    def __init__(self, synonyms: Mapping[str, Sequence[str]]) -> None:
        """Each gene, with its other symbols in upper case."""
        self.genes = list(synonyms)
        self._synonyms = synonyms
        self._own = {gene.upper() for gene in synonyms}
        self._names = pl.Series(list(self._own.union(*synonyms.values())), dtype=pl.String)

    def named_in(self, *columns: str) -> pl.Expr:
        forms = (form for column in columns for form in _forms(column))
        return pl.any_horizontal(f.is_in(self._names.implode()).fill_null(False) for f in forms)

    def report(self, found: pl.DataFrame, where: str) -> bool:
        """Warns of genes that `found` names otherwise or not at all. True if it names none."""
        known = {
            name
            for column in found.columns
            for form in _forms(column)
            for name in found.select(form).to_series()
        }
        renamed = [
            f"{gene} as {other}"
            for gene, others in self._synonyms.items()
            for other in others
            if other in known and other not in self._own
        ]
        if renamed:
            logger.warning("Of the panel, found under another symbol: %s.", ", ".join(renamed))
        absent = [
            gene
            for gene, others in self._synonyms.items()
            if known.isdisjoint([gene.upper(), *others])
        ]
        if 0 < len(absent) < len(self.genes):
            logger.warning("Of the panel, %s: %s.", where, ", ".join(absent))
        return len(absent) == len(self.genes)


def _forms(column: str) -> tuple[pl.Expr, pl.Expr]:
    name = pl.col(column).str.to_uppercase()
    return name, name.str.replace(r"\.[0-9]+$", "")
