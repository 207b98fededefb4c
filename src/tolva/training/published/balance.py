"""Both papers trained on as many harmful as neutral variants. Weights make any set like that."""

import numpy as np


def balanced_weights(labels: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Weights that sum to the number of rows, with the classes level in each stratum.

    Each class weighs the geometric mean of the two counts. So balanced rows keep a weight of 1,
    a few rows never stand against thousands, and a stratum with one class is left out.
    """
    cells = strata * 2 + labels
    counts = np.bincount(cells, minlength=2 * (strata.max(initial=0) + 1)).reshape(-1, 2)
    weights = (np.sqrt(counts.prod(axis=1, keepdims=True)) / np.maximum(counts, 1)).ravel()[cells]
    return weights * len(labels) / max(weights.sum(), 1e-12)
