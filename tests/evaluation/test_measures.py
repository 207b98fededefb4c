import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from tolva.evaluation.measures import auc, calibration_error, count_measures, within_protein_auc

# TP, TN, FP, FN; then PPV, NPV, sensitivity, specificity, accuracy, MCC and OPM as printed.
PUBLISHED = {
    "PON-P2, table 2, test": ((638, 909, 144, 113), (0.82, 0.89, 0.85, 0.86, 0.86, 0.71, 0.63), 2),
    "PON-P2, table 2, all": ((969, 1255, 350, 332), (0.74, 0.79, 0.75, 0.78, 0.77, 0.53, 0.45), 2),
    "PON-All, table 3, all": (
        (1945, 1855, 143, 217),
        (0.932, 0.895, 0.900, 0.928, 0.913, 0.827, 0.763),
        3,
    ),
    "PON-All, table 3, plants": (
        (603, 318, 4, 88),
        (0.993, 0.783, 0.873, 0.988, 0.909, 0.817, 0.751),
        3,
    ),
}


@pytest.mark.parametrize("table", PUBLISHED)
def test_measures_agree_with_the_papers(table):
    counts, printed, decimals = PUBLISHED[table]
    measured = [float(value) for value in count_measures(*counts).values()]
    assert measured == pytest.approx(printed, abs=0.6 * 10**-decimals)


def test_one_class_leaves_only_what_it_can_tell():
    defined = {name: value for name, value in count_measures(3, 0, 0, 1).items() if value >= 0}
    assert defined == {"sensitivity": 0.75, "accuracy": 0.75}
    assert np.isnan(auc([1, 1], [0.2, 0.9]))
    assert np.isnan(calibration_error([1, 1], [0.2, 0.9]))


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5), st.integers(0, 3))))
def test_auc_with_ties_and_weights_is_that_of_scikit_learn(rows):
    labels, scores, weights = zip((0, 2, 1), (1, 3, 1), *rows, strict=True)
    expected = roc_auc_score(labels, scores, sample_weight=weights)
    assert auc(labels, scores, weights) == pytest.approx(expected)


def test_within_protein_auc_needs_three_of_each_class():
    labels = [0, 0, 0, 1, 1, 1] * 2 + [0, 0, 0, 1, 1]
    scores = [1, 2, 3, 4, 5, 6] + [7] * 6 + [9, 9, 9, 0, 0]
    assert within_protein_auc(labels, scores, ["a"] * 6 + ["b"] * 6 + ["c"] * 5) == 0.75


def test_calibration_error_weights_the_classes_evenly():
    assert calibration_error([1] + [0] * 9, [0.5] * 10) == pytest.approx(0)
    assert calibration_error([1] + [0] * 9, [0.8] + [0.1] * 9) == pytest.approx((0.2 + 0.1) / 2)
    assert calibration_error([0, 1], [1.0, 0.0]) == 1
