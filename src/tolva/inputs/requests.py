"""What every reader hands to the predictor."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

REQUEST_SCHEMA = pl.Schema(
    {
        "protein": pl.String(),
        "substitution": pl.String(),
        "flags": pl.String(),
        "status": pl.String(),
        "message": pl.String(),
    }
)


@dataclass(frozen=True)
class Requests:
    rows: pl.DataFrame
    """The columns of `REQUEST_SCHEMA`, then any others, which are carried into the result.

    A row to be scored has a null `status` and a `substitution` such as `R28C`: two different
    standard amino acids around a position of at most nine digits. `flags` is joined by commas, or
    null.
    """
    sequences: Mapping[str, str] = field(default_factory=dict)
    """Sequences that came with the input, by the exact text of the `protein` column."""
    taxon: int | None = None
    """The species, where the input itself states it."""
