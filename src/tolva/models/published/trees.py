"""Decision trees as flat arrays, whichever library grew them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

# Walks that are under way at once; more would fall out of the processor's cache.
_WALKS = 32_768
_STEPS_BETWEEN_SWEEPS = 4


class Trees(NamedTuple):
    """Nodes are in preorder, so a node's left child is the next node."""

    sizes: np.ndarray
    """Each tree's number of nodes."""
    feature: np.ndarray
    jump: np.ndarray
    """How far on the right child is, which takes values above the threshold; 0 at a leaf."""
    value: np.ndarray
    """The threshold, or the leaf's output. Half precision makes their sums exact in any order."""

    @classmethod
    def compact(
        cls, sizes: np.ndarray, feature: np.ndarray, jump: np.ndarray, value: np.ndarray
    ) -> Self:
        halves = value.astype(np.float16)
        # A threshold rounded down still parts half-precision features as it did.
        raised = (jump > 0) & (halves > value)
        halves[raised] = np.nextafter(halves[raised], np.float16(-np.inf))
        return cls(
            sizes.astype(np.uint32), _narrowed(feature * (jump > 0)), _narrowed(jump), halves
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def roots(self) -> np.ndarray:
        return np.cumsum(self.sizes, dtype=np.intp) - self.sizes

    def split(self, count: int) -> list[Self]:
        """Views of `count` trees each."""
        bounds = [*self.roots[::count].tolist(), len(self.jump)]
        return [
            type(self)(
                self.sizes[index * count : (index + 1) * count],
                *(nodes[bounds[index] : bounds[index + 1]] for nodes in self[1:]),
            )
            for index in range(len(bounds) - 1)
        ]


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(numbers.max()))


def walk(trees: Trees, matrix: np.ndarray) -> np.ndarray:
    """(trees, rows): the output of each row's leaf, for a float32 `matrix` of (features, rows)."""
    count, roots = matrix.shape[1], trees.roots
    cells = np.ascontiguousarray(matrix.T).ravel()
    offsets = np.arange(count) * len(matrix)
    together = max(_WALKS // count, 1)
    outputs = []
    for first in range(0, len(roots), together):
        own = roots[first : first + together]
        node, offset = np.repeat(own, count), np.tile(offsets, len(own))
        leaves, walking = node.copy(), np.arange(len(node))
        while len(node):
            for _ in range(_STEPS_BETWEEN_SWEEPS):
                jump = trees.jump.take(node)
                right = cells.take(offset + trees.feature.take(node)) > trees.value.take(node)
                node += np.maximum(jump * right, jump > 0)
            leaves[walking] = node
            going = np.flatnonzero(jump > 0)
            node, offset, walking = node.take(going), offset.take(going), walking.take(going)
        outputs.append(trees.value.take(leaves))
    return np.concatenate(outputs).reshape(len(roots), count)
