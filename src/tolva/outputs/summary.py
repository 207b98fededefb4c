"""Counts the rows that were not scored, for the last lines on stderr and the exit status."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from tolva.errors import InputError
from tolva.status import Status

logger = logging.getLogger(__name__)


class Tally:
    """Pass frames through `count`, and call `report` once they are written."""

    def __init__(self) -> None:
        self.rows: Counter[str] = Counter()
        self._first_message: dict[str, str | None] = {}
        self._cut_short = False

    def count(self, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        self._cut_short = True
        for frame in frames:
            for status, rows in frame["status"].value_counts().iter_rows():
                self.rows[status] += rows
                if status != Status.SCORED and status not in self._first_message:
                    first = frame.filter(pl.col("status") == status)["message"][0]
                    self._first_message[status] = first
            yield frame
        self._cut_short = False

    def report(self) -> None:
        """Logs the unscored rows by reason; an InputError if no row was scored."""
        if self._cut_short:  # the reader closed the pipe, so the counts are of no whole
            return
        unscored = [pair for pair in self.rows.most_common() if pair[0] != Status.SCORED]
        reasons = ", ".join(f"{rows:,} {status}" for status, rows in unscored)
        if not self.rows:
            raise InputError("No substitution could be scored: the input holds none.")
        if not self.rows[Status.SCORED]:
            example = self._first_message[unscored[0][0]] or ""
            raise InputError(f"No substitution could be scored ({reasons}). {example}".strip())
        if unscored:
            scored, total = self.rows[Status.SCORED], self.rows.total()
            logger.warning(
                "Scored %s of %s rows. Not scored: %s.", f"{scored:,}", f"{total:,}", reasons
            )
