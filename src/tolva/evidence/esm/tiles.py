"""Cuts a sequence into overlapping tiles. The cuts depend on its length alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tolva.protein import Protein, digest_of

TILE_LENGTH = 384
OVERLAP = 48


class Tile(NamedTuple):
    """The model reads residues `start:stop` and answers for `keep_start:keep_stop`."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int


@dataclass(frozen=True)
class Stretch(Protein):
    """The residues that one tile answers for, and those that it reads around them."""

    before: str = ""
    after: str = ""
    """Both are empty at the protein's own ends."""

    @cached_property
    def digest(self) -> str:
        return digest_of(self.before.lower() + self.sequence + self.after.lower())


def stretches_of(protein: Protein) -> list[Stretch]:
    if isinstance(protein, Stretch):
        return [protein]
    return [
        Stretch(
            protein.name,
            protein.sequence[tile.keep_start : tile.keep_stop],
            before=protein.sequence[tile.start : tile.keep_start],
            after=protein.sequence[tile.keep_stop : tile.stop],
        )
        for tile in tiles_for(len(protein))
    ]


def tiles_for(length: int) -> list[Tile]:
    """The fewest tiles of equal size; each residue is kept from the one it is deepest in."""
    inner = max(length - OVERLAP, 1)
    count = -(-inner // (TILE_LENGTH - OVERLAP))
    starts = [index * inner // count for index in range(count)]
    stops = [start + OVERLAP for start in starts[1:]] + [length]
    cuts = [0, *(start + OVERLAP // 2 for start in starts[1:]), length]
    return [Tile(*bounds) for bounds in zip(starts, stops, cuts, cuts[1:], strict=False)]
