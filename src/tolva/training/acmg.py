"""PP3 and BP4 thresholds by the local posterior method of Pejaver et al. 2022."""

import numpy as np

from tolva.models.acmg import LIKELIHOOD_RATIOS

LEAST_IN_WINDOW = 100
# The paper asks for 3% of gnomAD's rare variants in a window. In their place stand the
# labelled rows, mixed at the prior.
LEAST_POPULATION_SHARE = 0.03
PRIOR = 0.0441
LEAST_OF_EACH_CLASS = 500
BOOTSTRAPS = 2000
GRID = np.linspace(0, 1, 1001).round(3)


def acmg_thresholds(
    probability: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int
) -> dict[str, float]:
    """For each strength that is reached, the least extreme score from which it always holds."""
    probability, labels, weights = (each[weights > 0] for each in (probability, labels, weights))
    if min(labels.sum(), (~labels).sum()) < LEAST_OF_EACH_CLASS:
        return {}
    bins = np.rint(probability * (len(GRID) - 1)).astype(int)
    harmful, neutral = (_counts(bins[rows], weights[rows]) for rows in (labels, ~labels))
    starts, stops = _windows(harmful, neutral)
    random = np.random.default_rng(seed)

    def local_shares(counts: np.ndarray) -> np.ndarray:
        resampled = random.multinomial(round(counts.sum()), counts / counts.sum(), BOOTSTRAPS)
        sums = np.pad(resampled.cumsum(axis=1), ((0, 0), (1, 0)))
        return (sums[:, stops] - sums[:, starts] + 0.5) / counts.sum()

    lower, upper = np.quantile(local_shares(harmful) / local_shares(neutral), [0.05, 0.95], axis=0)
    seen = np.arange(bins.min(), bins.max() + 1)
    thresholds = {}
    for code, bound, inwards in (("PP3", lower, seen[::-1]), ("BP4", 1 / upper, seen)):
        for level, ratio in LIKELIHOOD_RATIOS.items():
            if holding := np.logical_and.accumulate(bound[inwards] >= ratio).sum():
                thresholds[f"{code}_{level}"] = float(GRID[inwards[holding - 1]])
    return thresholds


def _counts(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Scaled to Kish's effective sample size, so that unequal weights widen the bounds."""
    return np.bincount(bins, weights, len(GRID)) * (weights.sum() / (weights @ weights))


def _windows(harmful: np.ndarray, neutral: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Around each grid point, the narrowest range of bins with enough rows."""
    centres, reaches = np.arange(len(GRID))[:, None], np.arange(len(GRID))
    starts, stops = np.maximum(centres - reaches, 0), np.minimum(centres + reaches + 1, len(GRID))
    mixed = PRIOR * harmful / harmful.sum() + (1 - PRIOR) * neutral / neutral.sum()
    every, population = (np.pad(counts.cumsum(), (1, 0)) for counts in (harmful + neutral, mixed))
    # A window cut off by an end of the scale needs proportionally fewer rows.
    inside = (stops - starts) / (2 * reaches + 1)
    enough = (every[stops] - every[starts] >= LEAST_IN_WINDOW * inside) & (
        population[stops] - population[starts] >= LEAST_POPULATION_SHARE * inside
    )
    narrowest = enough.argmax(axis=1)
    return starts[centres[:, 0], narrowest], stops[centres[:, 0], narrowest]
