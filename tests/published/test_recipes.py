from dataclasses import replace

import numpy as np
import pytest

from tests.published.toy import ACTIVE_SITE, toy_examples
from tolva.errors import InputError, UsageError
from tolva.evaluation.measures import auc
from tolva.models.model import Model
from tolva.models.scores import Call, combination_of
from tolva.training.examples import Examples
from tolva.training.fit import fit_model
from tolva.training.published.growers import Grower
from tolva.training.published.selection import TwoStepSelection
from tolva.training.recipe import Run
from tolva.training.recipes import RECIPES

EXAMPLES, UNSEEN = toy_examples(), toy_examples(20, seed=1)
FEW = ("sift", "go_log_ratio", "site_log_ratio", "length", "A_in_23", "A_to_C", "KYTJ820101")
SMALL = {
    "pon-p2": {"forests": 4, "forests_per_fold": 2, "trees": 10},
    "pon-all": {
        "bootstraps": 4,
        "bootstraps_per_fold": 2,
        "trees": 15,
        "features": FEW,
        "feature_count": 4,
    },
}


def train(name, folder, examples=EXAMPLES, threads=1, **settings):
    recipe = RECIPES[name]
    recipe = replace(recipe, learner=replace(recipe.learner, **SMALL[name] | settings))
    fitted = fit_model(recipe, examples, folder / "model", Run(folder / "work", threads=threads))
    return Model(folder / "model"), fitted


@pytest.fixture(scope="module", params=SMALL)
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return request.param, folder, *train(request.param, folder)


def test_it_learns_and_its_calls_are_more_often_right(trained):
    *_, model, fitted = trained
    scores = model.score(UNSEEN.substitutions)
    right = (scores.probability > 0.5) == UNSEEN.labels
    assert auc(UNSEEN.labels, scores.probability) > 0.8
    assert right[scores.call != Call.UNKNOWN].mean() > right.mean()
    held_out = fitted.held_out[combination_of(model.manifest.blocks)]
    assert auc(EXAMPLES.labels, held_out.probability) > 0.8
    assert sum(fitted.importances.values()) == pytest.approx(1)


def test_harmful_variants_are_still_found_without_go(trained):
    scores = trained[2].score(UNSEEN.substitutions.without(["go"]))
    assert "go_log_ratio" not in trained[2].manifest.settings["features"]["general"]
    assert (scores.probability[UNSEEN.labels] > 0.5).mean() > 0.6


def test_an_answer_does_not_depend_on_its_company(trained):
    model = trained[2]
    together = np.array(model.score(UNSEEN.substitutions))
    for rows in (slice(0, 1), slice(33, 34), slice(70, 71), slice(50, 130)):
        assert (np.array(model.score(UNSEEN.substitutions.take(rows))) == together[:, rows]).all()


def test_threads_do_not_change_the_model(trained, tmp_path):
    name, _, model, _ = trained
    assert train(name, tmp_path, threads=2)[0].manifest == model.manifest


def test_another_confidence_grows_no_tree(trained, monkeypatch):
    name, folder, model, _ = trained
    monkeypatch.delattr(Grower, "grow")
    strict = model.score(UNSEEN.substitutions)
    lenient = train(name, folder, confidence=0.5)[0].score(UNSEEN.substitutions)
    assert (lenient.probability == strict.probability).all()
    assert (lenient.call == Call.UNKNOWN).sum() < (strict.call == Call.UNKNOWN).sum()


@pytest.mark.parametrize("name", SMALL)
def test_held_out_scores_know_nothing_of_their_labels(name, tmp_path):
    shuffled = EXAMPLES.table["label"].shuffle(0)
    examples = Examples(EXAMPLES.substitutions, EXAMPLES.table.with_columns(shuffled))
    for scores in train(name, tmp_path, examples)[1].held_out.values():
        assert auc(examples.labels, scores.probability) == pytest.approx(0.5, abs=0.06)


def test_pon_p2_declines_without_orthologs_and_applies_the_site_rule(tmp_path):
    model, _ = train("pon-p2", tmp_path)
    substitutions, has = UNSEEN.substitutions, UNSEEN.substitutions.has("orthologs")
    scores, plain = model.score(substitutions), model.score(substitutions.without(["sites"]))
    assert (scores.call[~has] == Call.UNKNOWN).all()
    active = (substitutions.residues.sites == ACTIVE_SITE) & has
    assert (scores.call[active] == Call.PATHOGENIC).all()
    assert (plain.call[active] != Call.PATHOGENIC).any()
    assert (scores.probability[~active] == plain.probability[~active]).all()


def test_pon_p2_cannot_be_trained_without_orthologs(tmp_path):
    examples = Examples(EXAMPLES.substitutions.without(["orthologs"]), EXAMPLES.table)
    with pytest.raises(InputError, match="needs orthologs"):
        train("pon-p2", tmp_path, examples)


@pytest.mark.parametrize("kind", ["random_forest", "xgboost", "lightgbm"])
def test_pon_all_keeps_what_matters_and_chooses_its_model_by_protein(kind, tmp_path):
    model, _ = train("pon-all", tmp_path, kind=kind)
    features = model.manifest.settings["features"]
    assert [len(each) for each in features.values()] == [4, 4]
    assert "sift" in features["general"] and "go_log_ratio" not in features["general"]
    has = UNSEEN.substitutions.has("go")
    same = np.equal(
        model.score(UNSEEN.substitutions).probability,
        model.score(UNSEEN.substitutions.without(["go"])).probability,
    )
    assert same[~has].all() and not same[has].all()


def test_pon_all_trains_on_sequences_alone(tmp_path):
    bare = Examples(EXAMPLES.substitutions.without(["go", "sites", "homologs"]), EXAMPLES.table)
    model, _ = train("pon-all", tmp_path, bare, features=(), step=0.9)
    assert list(model.manifest.settings["features"]) == ["general"]
    assert np.isfinite(model.score(UNSEEN.substitutions).probability).all()


def test_two_step_selection_finds_the_feature_that_matters(tmp_path):
    selection = TwoStepSelection(Grower("random_forest", 5), step=1, most_per_fold=0)
    candidates = ["KYTJ820101", "sequence_count", "omega", "RACS820113"]
    usable = EXAMPLES.take(EXAMPLES.having(["orthologs"]))
    chosen = selection.select(usable, candidates, Run(tmp_path))
    assert chosen[0] == "omega" and len(chosen) < len(candidates)


def test_pon_p2_trains_on_the_features_that_it_selects(tmp_path):
    few = EXAMPLES.take(EXAMPLES.owners < 12)
    _, fitted = train("pon-p2", tmp_path, few, selection=True, step=0.9, most_per_fold=2, trees=4)
    assert len(fitted.importances) <= 6


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("pon-p2", {"confidence": 95.0}, "below 1"),
        ("pon-p2", {"forests": 1}, "2 or more"),
        ("pon-p2", {"step": 1.5}, "whole number of features"),
        ("pon-p2", {"features": ("omga",)}, "Did you mean omega"),
        ("pon-p2", {"features": ()}, "names nothing"),
        ("pon-all", {"kind": "svm"}, "random_forest, xgboost, lightgbm"),
        ("pon-all", {"features": ("go_log_ratio",)}, "apart from GO"),
    ],
)
def test_settings_that_cannot_work_are_refused(name, settings, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        train(name, tmp_path, **settings)
