"""Cuts a sequence into overlapping tiles. The cuts depend on its length alone."""

from typing import NamedTuple

TILE_LENGTH = 384
OVERLAP = 48


class Tile(NamedTuple):
    """The model reads residues `start:stop` and answers for `keep_start:keep_stop`."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int


def tiles_for(length: int) -> list[Tile]:
    """The fewest tiles of equal size; each residue is kept from the one it is deepest in."""
    inner = max(length - OVERLAP, 1)
    count = -(-inner // (TILE_LENGTH - OVERLAP))
    starts = [index * inner // count for index in range(count)]
    stops = [start + OVERLAP for start in starts[1:]] + [length]
    cuts = [0, *(start + OVERLAP // 2 for start in starts[1:]), length]
    return [Tile(*bounds) for bounds in zip(starts, stops, cuts, cuts[1:], strict=False)]
