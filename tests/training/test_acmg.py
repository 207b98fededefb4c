import numpy as np
import pytest

from tolva.models.acmg import LIKELIHOOD_RATIOS, STRENGTHS, strengths
from tolva.models.scores import combination_of
from tolva.training.acmg import acmg_thresholds


def calibrated_scores(count):
    """At even odds, a calibrated probability's odds are its likelihood ratio."""
    random = np.random.default_rng(0)
    probability = random.beta(0.5, 0.5, count)
    return probability, random.random(count) < probability, np.ones(count)


def test_thresholds_lie_just_beyond_the_true_likelihood_ratios():
    thresholds = acmg_thresholds(*calibrated_scores(100_000), seed=0)
    for level, ratio in LIKELIHOOD_RATIOS.items():
        true = ratio / (1 + ratio)
        assert thresholds[f"PP3_{level}"] == pytest.approx(true + 0.02, abs=0.025)
        assert thresholds[f"BP4_{level}"] == pytest.approx(1 - true - 0.02, abs=0.025)


def test_a_weighted_sample_gives_the_thresholds_of_the_whole():
    probability, labels, weights = calibrated_scores(100_000)
    thinned = np.where(~labels & (probability < 0.5), 10.0 * (np.arange(100_000) % 10 == 0), 1)
    whole = acmg_thresholds(probability, labels, weights, seed=0)
    assert acmg_thresholds(probability, labels, thinned, seed=0) == pytest.approx(whole, abs=0.04)


def test_a_score_that_says_nothing_or_too_few_rows_give_no_strength():
    probability, labels, weights = calibrated_scores(20_000)
    assert acmg_thresholds(probability, labels[::-1], weights, seed=0) == {}
    assert acmg_thresholds(probability[:600], labels[:600], weights[:600], seed=0) == {}


def test_the_strongest_threshold_reached_applies_for_the_rows_own_evidence():
    thresholds = {
        "sequence,homologs": {"PP3_Supporting": 0.7, "PP3_Moderate": 0.9, "BP4_Supporting": 0.3}
    }
    evidence = np.array([combination_of(["homologs", "sites"])] * 4 + [0])
    found = strengths(np.array([0.95, 0.7, 0.5, 0.1, 0.99]), evidence, thresholds)
    assert [STRENGTHS[each] for each in found] == [
        "PP3_Moderate",
        "PP3_Supporting",
        None,
        "BP4_Supporting",
        None,
    ]
