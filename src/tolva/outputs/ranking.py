"""The shortlist: what is or may be missense, with the most harmful first."""

from collections.abc import Iterable, Iterator

import polars as pl

from tolva.status import Status


def ranked(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Rows that could not be scored come last: any of them may be harmful."""
    if kept := [frame.filter(pl.col("status") != Status.NOT_MISSENSE.value) for frame in frames]:
        rows = pl.concat(kept)
        yield rows.sort("probability", descending=True, nulls_last=True, maintain_order=True)
