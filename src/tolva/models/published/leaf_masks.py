"""Scores many rows with small trees at once, after QuickScorer (Lucchese et al. 2015).

A tree's leaves are the bits of one word. Each split that a row exceeds rules out the leaves on
its left, and the row's leaf is the first one that remains. What a feature's value rules out is
worked out once, for all the rows that have it.
"""

import numpy as np

from tolva.models.published.trees import Trees

MOST_NODES = 2 * 64 - 1
_ROWS_AT_ONCE = 512


class Levels:
    """The distinct values of each feature of a batch, numbered through all the features."""

    def __init__(self, matrix: np.ndarray) -> None:
        keys = _sort_keys(np.arange(len(matrix))[:, None], matrix)
        # Each feature ends with a level that no row has, for thresholds above all its values.
        ends = _sort_keys(np.arange(len(matrix)), np.float16(np.inf))
        present = np.zeros(len(matrix) << 16, bool)
        present[keys] = present[ends] = True
        self._up_to = np.cumsum(present, dtype=np.int32)
        self.of_rows = self._up_to[keys] - 1
        self.stops = self._up_to[ends].tolist()

    def first_above(self, feature: np.ndarray, threshold: np.ndarray) -> np.ndarray:
        return self._up_to[_sort_keys(feature, threshold)]


def _sort_keys(feature: np.ndarray, values: np.ndarray | np.float16) -> np.ndarray:
    """Whole numbers in the order of (feature, half-precision value)."""
    bits = np.asarray(values, np.float16).view(np.int16).astype(np.intp)
    return (feature.astype(np.intp) << 16) + 0x8000 + np.where(bits < 0, -(bits & 0x7FFF), bits)


def summed_leaves(trees: Trees, levels: Levels) -> np.ndarray:
    """For each row, the sum of its leaves."""
    count, is_leaf = len(trees.sizes), trees.jump == 0
    word = np.uint32 if trees.sizes.max() < 2 * 32 else np.uint64
    leaves_before = np.cumsum(is_leaf) - is_leaf
    first_leaf = leaves_before[trees.roots]
    splits = np.flatnonzero(~is_leaf)
    tree = np.repeat(np.arange(count), trees.sizes)[splits]
    start = (leaves_before[splits] - first_leaf[tree]).astype(word)
    stop = (leaves_before[splits + trees.jump[splits]] - first_leaf[tree]).astype(word)

    ruled_out = np.zeros((levels.stops[-1], count), word)
    level = levels.first_above(trees.feature[splits], trees.value[splits])
    np.bitwise_or.at(
        ruled_out.ravel(), level * count + tree, (word(1) << stop) - (word(1) << start)
    )
    for own in np.split(ruled_out, levels.stops[:-1]):
        np.bitwise_or.accumulate(own, out=own)

    outputs, sums = trees.value[is_leaf].astype(float), []
    for first in range(0, levels.of_rows.shape[1], _ROWS_AT_ONCE):
        rows = levels.of_rows[:, first : first + _ROWS_AT_ONCE]
        gone = ruled_out.take(rows[0], axis=0)
        for own in rows[1:]:
            gone |= ruled_out.take(own, axis=0)
        leaf = np.bitwise_count(gone & ~(gone + word(1)))
        sums.append(outputs.take(first_leaf + leaf).sum(axis=1))
    return np.concatenate(sums)
