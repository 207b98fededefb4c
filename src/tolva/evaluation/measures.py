"""The measures themselves. Labels are 1 for harmful; a measure that is undefined is NaN."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

CALIBRATION_BINS = 10
FEWEST_OF_EACH_CLASS = 3


def ratio(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(part, whole)


def count_measures(
    tp: ArrayLike, tn: ArrayLike, fp: ArrayLike, fn: ArrayLike
) -> dict[str, np.ndarray]:
    """What follows from a confusion matrix, or from arrays of them."""
    tp, tn, fp, fn = (np.asarray(count, np.float64) for count in (tp, tn, fp, fn))
    ppv, npv = ratio(tp, tp + fp), ratio(tn, tn + fn)
    sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    # With one class, the predictive values would be 0 or 1 whatever the predictor did.
    ppv, npv = (np.where((tp + fn) * (tn + fp) > 0, value, np.nan) for value in (ppv, npv))
    accuracy = ratio(tp + tn, tp + tn + fp + fn)
    mcc = ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    return {
        "ppv": ppv,
        "npv": npv,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "accuracy": accuracy,
        "mcc": mcc,
        # The volume of the performance cuboid of Niroula et al. 2015, scaled to at most 1.
        "opm": (ppv + npv) * (sensitivity + specificity) * (accuracy + (1 + mcc) / 2) / 8,
    }


class Ranking:
    """Sorts the scores once, so that the AUC under any weights of the rows costs one pass."""

    def __init__(self, labels: ArrayLike, scores: ArrayLike) -> None:
        harmful, scores = np.asarray(labels) == 1, np.asarray(scores)
        order = np.argsort(scores, kind="stable")
        self.harmful, self.neutral = order[harmful[order]], order[~harmful[order]]
        self._below = np.searchsorted(scores[self.neutral], scores[self.harmful], "left")
        self._not_above = np.searchsorted(scores[self.neutral], scores[self.harmful], "right")

    def auc(self, harmful_weights: np.ndarray, neutral_weights: np.ndarray) -> float:
        """The weights follow `harmful` and `neutral`. A tie counts half."""
        running = np.concatenate([[0], np.cumsum(neutral_weights)])
        beaten = running.take(self._below) + running.take(self._not_above)
        return float(
            ratio((harmful_weights * beaten).sum(), 2 * harmful_weights.sum() * running[-1])
        )


def auc(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    ranking = Ranking(labels, scores)
    weights = np.ones(np.size(labels)) if weights is None else np.asarray(weights)
    return ranking.auc(weights[ranking.harmful], weights[ranking.neutral])


def auc_by_protein(labels: ArrayLike, scores: ArrayLike, proteins: ArrayLike) -> pl.DataFrame:
    """`auc` and the first `row` of each protein with enough variants of both classes."""
    harmful, neutral = pl.col("label").sum(), (~pl.col("label")).sum()
    rank_sum = pl.col("score").rank().filter("label").sum()
    return (
        pl.DataFrame({"label": np.asarray(labels) == 1, "score": scores, "protein": proteins})
        .with_row_index("row")
        .group_by("protein", maintain_order=True)
        .agg(
            pl.col("row").first(),
            auc=(rank_sum / harmful - (harmful + 1) / 2) / neutral,
            fewest=pl.min_horizontal(harmful, neutral),
        )
        .filter(pl.col("fewest") >= FEWEST_OF_EACH_CLASS)
        .drop("fewest")
    )


def within_protein_auc(labels: ArrayLike, scores: ArrayLike, proteins: ArrayLike) -> float:
    each = auc_by_protein(labels, scores, proteins)["auc"].to_numpy()
    return float(ratio(each.sum(), len(each)))


def calibration_terms(labels: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """For each row: its class, and its error in its bin. Sum rows for `calibration_from`."""
    labels, probabilities = np.asarray(labels, np.intp), np.asarray(probabilities, np.float64)
    bins = np.minimum((probabilities * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    terms = np.zeros((len(labels), 2, 1 + CALIBRATION_BINS))
    rows = np.arange(len(labels))
    terms[rows, labels, 0] = 1
    terms[rows, labels, 1 + bins] = labels - probabilities
    return terms


def calibration_from(sums: np.ndarray) -> np.ndarray:
    return np.abs(ratio(sums[..., 1:], sums[..., :1]).mean(axis=-2)).sum(axis=-1)


def calibration_error(labels: ArrayLike, probabilities: ArrayLike) -> float:
    """Expected calibration error in ten equal bins, with half the weight on each class."""
    return float(calibration_from(calibration_terms(labels, probabilities).sum(axis=0)))
