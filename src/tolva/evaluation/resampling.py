"""Measures on the data and on its resamples, in which whole families are drawn with replacement.

Variants of related proteins are right or wrong together, so resampling rows would give intervals
that are too narrow. Every method returns an array: the data's own value, then each resample's.
"""

import numpy as np
import polars as pl

from tolva.evaluation import measures
from tolva.evaluation.measures import ratio

RESAMPLES = 1000
FEWEST_FAMILIES = 5
_SEED = 0


class Resamples:
    def __init__(self, rows: pl.DataFrame, resamples: int = RESAMPLES) -> None:
        """`rows` has `protein`, `family` and `label`."""
        self.labels = rows["label"].to_numpy()
        self._proteins = rows["protein"].rank("dense").to_numpy()
        self._families = rows["family"].rank("dense").to_numpy().astype(np.intp) - 1
        self.families = int(self._families.max()) + 1
        if self.families < FEWEST_FAMILIES:
            resamples = 0
        random = np.random.default_rng(_SEED)
        self._weights = np.ones((1 + resamples, self.families))
        for weights in self._weights[1:]:
            drawn = random.integers(self.families, size=self.families)
            weights[:] = np.bincount(drawn, minlength=self.families)

    def total(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The sum of `values`, which has one entry for each of `rows`."""
        by_family = np.zeros((self.families, *values.shape[1:]))
        np.add.at(by_family, self._families[rows], values.astype(np.float64))
        # Not a matrix product: BLAS would start threads that cost more than these small sums.
        return np.einsum("rf,f...->r...", self._weights, by_family)

    def auc(self, scores: np.ndarray) -> np.ndarray:
        ranking = measures.Ranking(self.labels, scores)
        harmful, neutral = self._families[ranking.harmful], self._families[ranking.neutral]
        whole = self._weights.astype(np.int64)  # running sums of integers are much faster
        return np.array([ranking.auc(each.take(harmful), each.take(neutral)) for each in whole])

    def within_protein_auc(self, scores: np.ndarray) -> np.ndarray:
        each = measures.auc_by_protein(self.labels, scores, self._proteins)
        rows = each["row"].to_numpy()
        return ratio(self.total(each["auc"].to_numpy(), rows), self.total(np.ones(len(rows)), rows))

    def calibration_error(self, probabilities: np.ndarray) -> np.ndarray:
        terms = measures.calibration_terms(self.labels, probabilities)
        return measures.calibration_from(self.total(terms))

    def confusion(self, harmful: np.ndarray, neutral: np.ndarray) -> dict[str, np.ndarray]:
        """From the rows called harmful and those called neutral; the rest were rejected."""
        truth = self.labels == 1
        counts = {
            "tp": self.total(harmful & truth),
            "tn": self.total(neutral & ~truth),
            "fp": self.total(harmful & ~truth),
            "fn": self.total(neutral & truth),
        }
        return {
            **{name: count[:1] for name, count in counts.items()},
            **measures.count_measures(**counts),
            "coverage": self.total(harmful | neutral) / self.total(np.ones(len(truth))),
        }

    def likelihood_ratio(self, chosen: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Of the rows `among`, how much more often harmful ones are `chosen` than neutral ones."""
        sides = (among & (self.labels == label) for label in (1, 0))
        shares = [ratio(self.total(chosen & side), self.total(side)) for side in sides]
        return ratio(*shares)


def interval(values: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the resamples; NaN unless the measure is defined in most of them."""
    resampled = values[1:][~np.isnan(values[1:])]
    if np.isnan(values[0]) or 2 * len(resampled) < len(values):
        return np.nan, np.nan
    lower, upper = np.quantile(resampled, [0.025, 0.975], method="inverted_cdf")
    return lower, upper
