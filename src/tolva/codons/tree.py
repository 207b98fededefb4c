"""A neighbour-joining tree from a codon alignment."""

from typing import NamedTuple

import numpy as np
from biotite.sequence.phylo import neighbor_joining

from tolva.codons.genetic_code import BASES_OF, MISSING

_SHORTEST_BRANCH = 1e-3
_FEWEST_SHARED_BASES = 30
_SATURATED = 0.7


class Branch(NamedTuple):
    """Leaves are numbered as the alignment's rows, and inner nodes after them."""

    child: int
    parent: int
    length: float


def build_tree(codons: np.ndarray) -> list[Branch]:
    """Each branch follows those below it. Lengths are substitutions per codon.

    The alignment has four rows or more, and the first overlaps all the others.
    """
    root = neighbor_joining(_distances(codons)).root
    branches: list[Branch] = []
    next_number = len(codons) + 1
    pending = [(node, len(codons)) for node in root.children]
    while pending:
        node, parent = pending.pop()
        number = node.index if node.is_leaf() else next_number
        branches.append(Branch(number, parent, max(node.distance, _SHORTEST_BRANCH)))
        if not node.is_leaf():
            pending += [(child, number) for child in node.children]
            next_number += 1
    return branches[::-1]


def _distances(codons: np.ndarray) -> np.ndarray:
    """Jukes-Cantor distances of the three codon positions, added up."""
    present = (codons != MISSING).astype(np.float32)
    shared = present @ present.T
    distances = np.zeros(shared.shape)
    for bases in BASES_OF.T:
        column = np.append(bases, -1).astype(np.int8)[codons]
        is_base = ((column == base).astype(np.float32) for base in range(4))
        different = 1 - sum(each @ each.T for each in is_base) / np.maximum(shared, 1)
        distances -= 0.75 * np.log1p(-np.minimum(different, _SATURATED) / 0.75)
    # Two fragments that hardly overlap are placed by their distances to the first row.
    by_first_row = np.maximum.outer(distances[0], distances[0])
    distances = np.where(3 * shared < _FEWEST_SHARED_BASES, by_first_row, distances)
    np.fill_diagonal(distances, 0)
    return distances
