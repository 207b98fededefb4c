"""UniProt's index of human variants, `humsavar.txt`, in its old and current wording."""

import re
from collections.abc import Iterable

import polars as pl

HUMSAVAR_ROW = re.compile(
    r"^(\S+) +([A-Z][A-Z0-9]{5,9}) +VAR_[0-9]+ +(p\.\S+) +(\S+)(?: +\S+ *(.*))?$", re.MULTILINE
)


def read_humsavar(lines: Iterable[str]) -> pl.DataFrame:
    """`gene`, `protein`, `substitution`, `label` (as UniProt words it) and `disease`."""
    found = (HUMSAVAR_ROW.match(line.expandtabs().strip()) for line in lines)
    columns = dict.fromkeys(("gene", "protein", "substitution", "label", "disease"), pl.String)
    return pl.DataFrame([row.groups() for row in found if row], columns, orient="row")
