"""Forests or boosted models, each grown on its own bootstrap sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tolva.models.published import leaf_masks
from tolva.models.published.trees import Trees, walk
from tolva.models.scores import sigmoid

# With fewer rows or more features, walking the trees costs less than setting up their masks.
LEAST_ROWS_FOR_MASKS = 24
MOST_FEATURES_FOR_MASKS = 64


@dataclass(frozen=True)
class Ensemble:
    features: Sequence[str]
    members: Sequence[Trees]
    boosted: bool
    """Whether leaves hold log-odds to add, or shares to average."""

    def probabilities(self, matrix: np.ndarray) -> np.ndarray:
        """(members, rows), from a `matrix` of (features, rows)."""
        small = all(member.sizes.max() <= leaf_masks.MOST_NODES for member in self.members)
        if (
            small
            and len(matrix) <= MOST_FEATURES_FOR_MASKS
            and matrix.shape[1] >= LEAST_ROWS_FOR_MASKS
        ):
            levels = leaf_masks.Levels(matrix)
            sums = [leaf_masks.summed_leaves(member, levels) for member in self.members]
        else:
            wide = matrix.astype(np.float32)
            sums = [walk(member, wide).sum(axis=0, dtype=float) for member in self.members]
        totals = np.stack(sums)
        return sigmoid(totals) if self.boosted else totals / len(self.members[0].sizes)
