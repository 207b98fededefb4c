"""The few array operations that let a whole block of variants be mapped at once."""

from collections.abc import Iterator
from typing import TextIO

import numpy as np
import polars as pl

from tolva.errors import InputError

POSITION_BITS = 40
BLOCK_CHARACTERS = 6_000_000
LONGEST_LINE = 100_000_000


def keyed(owner: np.ndarray, position: np.ndarray) -> np.ndarray:
    """One sortable number for a position on a contig, or within a transcript."""
    return (owner.astype(np.int64) << POSITION_BITS) + position


def expand(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every member of the ranges that begin at `starts`: the number of its range, and itself."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(counts) + counts)[owner]


def letters_of(texts: pl.Series) -> np.ndarray:
    """The bytes of ASCII texts, end to end."""
    return np.frombuffer(texts.str.join().cast(pl.Binary).item(), np.uint8)


def texts_of(letters: np.ndarray) -> pl.Series:
    """Each byte as a text of one letter."""
    return pl.Series(list(map(chr, range(128)))).gather(letters)


def line_blocks(
    text: TextIO, name: str, start: str = "", longest: int | None = LONGEST_LINE
) -> Iterator[pl.Series]:
    """Whole lines, a few megabytes at a time. `start` is what was already read from `text`."""
    while block := start + text.read(BLOCK_CHARACTERS):
        start, block = "", block + text.readline(longest + 1 if longest else -1)
        if longest and len(block) > longest and max(map(len, block.split("\n"))) > longest:
            raise InputError(f"{name} has a line past the limit of {longest:,} characters.")
        yield pl.read_lines(block.encode()).to_series()
