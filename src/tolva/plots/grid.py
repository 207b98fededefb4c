"""One protein's results as tables of new residue by position."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tolva.alphabet import AMINO_ACIDS
from tolva.plots.palette import CLASSES

# From the top: aliphatic, aromatic, special, polar, basic, acidic.
ROWS = "AVILMFYWCPGSTNQHKRDE"
_ROW_OF = {letter: ROWS.index(letter) for letter in AMINO_ACIDS}


class Grid(NamedTuple):
    sequence: str
    probability: np.ndarray
    """NaN where there is no score."""
    call: np.ndarray
    """An index into `palette.CLASSES`, or NaN."""
    description: np.ndarray
    evidence: str
    """What any of the scores rests on, in words."""

    @property
    def harmful(self) -> np.ndarray:
        """At each position, how many substitutions are called pathogenic; NaN if none is scored."""
        count = (self.call == list(CLASSES).index("pathogenic")).sum(axis=0)
        return np.where(np.isnan(self.call).all(axis=0), np.nan, count)

    @property
    def original(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the protein's own residues."""
        rows = np.array([ROWS.find(letter) for letter in self.sequence])
        return rows[rows >= 0], np.flatnonzero(rows >= 0)


def grid_of(results: pl.DataFrame, sequence: str) -> Grid:
    change = pl.col("substitution").cast(pl.String)
    call = pl.col("class").cast(pl.String)
    scored = results.drop_nulls("probability").select(
        "probability",
        row=change.str.tail(1).replace_strict(_ROW_OF, return_dtype=pl.Int64),
        column=change.str.extract("([0-9]+)").cast(pl.Int64) - 1,
        call=call.replace_strict(list(CLASSES), range(len(CLASSES)), return_dtype=pl.Int64),
        description=pl.format("{} {}, {}", change, call, pl.col("probability").round(2)),
    )
    evidence = results.get_column("evidence", default=pl.Series(dtype=pl.String)).cast(pl.String)
    used = evidence.unique(maintain_order=True).str.split(",").explode()
    cells = scored["row"].to_numpy(), scored["column"].to_numpy()

    def table(column: str, empty: object, dtype: type) -> np.ndarray:
        values: np.ndarray = np.full((len(ROWS), len(sequence)), empty, dtype)
        values[cells] = scored[column].to_numpy()
        return values

    return Grid(
        sequence,
        table("probability", np.nan, np.float32),
        table("call", np.nan, np.float32),
        table("description", "", object),
        ", ".join(used.drop_nulls().unique(maintain_order=True)).replace("_", " "),
    )
