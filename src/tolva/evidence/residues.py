"""All the evidence at chosen residues of many proteins, as arrays with a row for each residue."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tolva.protein import Protein

WINDOW_REACH = 11


@dataclass(frozen=True)
class Residues:
    proteins: Sequence[Protein]
    go_terms: Sequence[np.ndarray]
    """For each protein, its GO numbers with all their ancestors."""
    owner: np.ndarray
    """The row's index in `proteins`."""
    position: np.ndarray
    """Counted from 0."""
    length: np.ndarray
    window: np.ndarray
    """The codes from 11 residues before to 11 after, with GAP past the ends."""
    sites: np.ndarray
    """Bit `i` is set where a site of `SITE_KINDS[i]` covers the residue."""
    stored: dict[str, np.ndarray]
    """By block, rows in that block's layout."""
    has: dict[str, np.ndarray]
    """By block, whether the row's protein has that evidence. Other rows must not be read."""

    def __len__(self) -> int:
        return len(self.owner)

    @property
    def reference(self) -> np.ndarray:
        return self.window[:, WINDOW_REACH]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            self,
            owner=self.owner[rows],
            position=self.position[rows],
            length=self.length[rows],
            window=self.window[rows],
            sites=self.sites[rows],
            stored={block: values[rows] for block, values in self.stored.items()},
            has={block: values[rows] for block, values in self.has.items()},
        )

    def without(self, blocks: Collection[str]) -> Self:
        """As if the blocks were not installed."""
        has = {block: values & (block not in blocks) for block, values in self.has.items()}
        return replace(self, has=has)


@dataclass(frozen=True)
class Substitutions:
    """What a model scores. Substitutions of one residue share its row of evidence."""

    residues: Residues
    row: np.ndarray
    variant: np.ndarray
    """The code of the new amino acid."""

    def __len__(self) -> int:
        return len(self.row)

    def has(self, block: str) -> np.ndarray:
        return self.residues.has[block][self.row]

    def take(self, chosen: np.ndarray | slice) -> Self:
        rows, row = np.unique(self.row[chosen], return_inverse=True)
        return type(self)(self.residues.take(rows), row, self.variant[chosen])

    def without(self, blocks: Collection[str]) -> Self:
        return replace(self, residues=self.residues.without(blocks))

    def chunks(self, size: int) -> Iterator[Self]:
        if len(self) <= size:
            yield self
            return
        for start in range(0, len(self), size):
            yield self.take(slice(start, start + size))
