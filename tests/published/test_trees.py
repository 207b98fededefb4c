import lightgbm
import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from tolva.models.published.ensemble import Ensemble
from tolva.models.published.leaf_masks import Levels, summed_leaves
from tolva.models.published.rules import with_rejection, with_site_rule
from tolva.models.published.trees import Trees, walk
from tolva.models.scores import Call
from tolva.training.published.growers import KINDS, Grower


def sample(seed, rows=600):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(4, rows)) * [[1], [1e-3], [500], [1]]
    matrix[3] = matrix[3].round()  # ties, and zeros of both signs
    labels = matrix[0] * matrix[3] + matrix[1] * 1e3 + random.normal(size=rows) > 0
    return matrix.astype(np.float16), labels


def by_library(kind, values, labels, seed, unseen):
    if kind == "random_forest":
        forest = RandomForestClassifier(8, random_state=seed).fit(values, labels)
        return forest.predict_proba(unseen)[:, 1]
    if kind == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=8, base_score=0.5, n_jobs=1)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbosity=-1)
    return model.fit(values, labels).predict_proba(unseen)[:, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_exported_trees_answer_as_their_library_does(kind):
    (matrix, labels), (unseen, _) = sample(0), sample(1)
    grower = Grower(kind, 8)
    trees, _ = grower.grow(matrix, labels, np.ones(len(labels), int), np.random.default_rng(0))
    seed = np.random.default_rng(0).integers(2**31)
    expected = by_library(
        kind, matrix.T.astype(np.float32), labels, seed, unseen.T.astype(np.float32)
    )
    (found,) = Ensemble("abcd", [trees], grower.boosted).probabilities(unseen)
    assert found == pytest.approx(expected, abs=5e-4)


def random_tree(random, thresholds, leaves):
    if leaves == 1:
        return [(0, 0, random.normal())]
    count = random.integers(1, leaves)
    left, right = (random_tree(random, thresholds, each) for each in (count, leaves - count))
    feature = random.integers(len(thresholds))
    return [(feature, len(left) + 1, random.choice(thresholds[feature])), *left, *right]


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 31, 32, 33, 64]), st.integers(1, 700))
def test_masks_and_walking_agree_to_the_last_bit(seed, leaves, rows):
    random, (matrix, _) = np.random.default_rng(seed), sample(seed, 700)
    grown = [random_tree(random, matrix, each) for each in (leaves, 3, leaves)]
    feature, jump, value = np.concatenate(grown).T
    sizes = np.array([len(each) for each in grown])
    trees = Trees.compact(sizes, feature.astype(int), jump.astype(int), value)
    walked = walk(trees, matrix[:, :rows].astype(np.float32)).sum(axis=0, dtype=float)
    assert (summed_leaves(trees, Levels(matrix[:, :rows])) == walked).all()


def test_a_call_needs_root_20_deviations_from_one_half():
    spread = np.array([[-1], [0], [1]]) * 0.05  # so the interval reaches 0.2236
    probabilities = np.array([0.73, 0.72, 0.28, 0.27]) + spread
    scores = with_rejection(probabilities, 0.95)
    assert scores.call.tolist() == [Call.PATHOGENIC, Call.UNKNOWN, Call.UNKNOWN, Call.NEUTRAL]
    assert scores.upper - scores.probability == pytest.approx(0.05 * 20**0.5)
    assert Call.UNKNOWN not in with_rejection(probabilities, 0.9).call


def test_the_site_rule_moves_a_probability_towards_the_site_s_class():
    ruled = with_site_rule(np.full((1, 3), 0.4), np.array([0.9, 0.5, 0.1]))
    assert ruled[0] == pytest.approx([0.9 + 0.4 - 0.9 * 0.4, 0.4, 0.04])
