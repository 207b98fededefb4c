"""What the shipped models are built with: a sample of tiles, imputed evidence, and a teacher."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.training import toy
from tolva import Predictor
from tolva.evidence.block import LANGUAGE_MODEL
from tolva.inputs.labels import read_labels
from tolva.inputs.proteins import read_proteins
from tolva.models.model import Model
from tolva.training.examples import gather_examples
from tolva.training.fit import fit_model
from tolva.training.network.teaching import lessons_from
from tolva.training.overrides import recipe_with
from tolva.training.recipe import Run
from tolva.training.sampling import draw_tiles, with_imputed


@pytest.fixture
def examples():
    labels = toy.WITH_FAMILIES.with_columns(fold=(pl.col("family") < "f").cast(pl.Int8))
    predictor = Predictor()
    return gather_examples(
        read_labels(labels), read_proteins(toy.PROTEINS), predictor.locator, predictor.gatherer
    )


def test_a_draw_keeps_to_its_budget_and_its_weights_stand_for_all(examples):
    owner = examples.substitutions.residues.owner
    assert set(draw_tiles(examples, 20 * 80)) == {1}
    half, more = draw_tiles(examples, 10 * 80), draw_tiles(examples, 15 * 80)
    assert 6 <= len(set(owner[half > 0])) <= 14
    assert half[half > 0] == pytest.approx(2, rel=0.25)
    assert set(owner[half > 0]) < set(owner[more > 0])


def test_imputed_evidence_follows_the_relation_in_the_sample(examples):
    quick = examples.substitutions.residues.stored[LANGUAGE_MODEL]
    slow, stands_for = quick[:, ::-1] + 3, np.where(np.arange(len(quick)) % 9, 1.1, 0)
    imputed = with_imputed(examples, stands_for, slow[stands_for > 0])
    errors = imputed.substitutions.residues.stored[LANGUAGE_MODEL].astype(int) - slow
    assert not errors[stands_for > 0].any()
    counted = imputed.as_computed([LANGUAGE_MODEL])
    assert counted.tolist() == stands_for[examples.substitutions.row].tolist()
    assert imputed.as_computed([]).all()
    assert np.abs(errors[stands_for == 0]).mean() < 0.1


def test_a_pupil_learns_the_rule_from_its_teacher_alone(examples, tmp_path):
    recipe = recipe_with("fast", toy.TINY_NETWORK)
    fit_model(recipe, examples, tmp_path / "teacher", Run(tmp_path))
    lessons = lessons_from(Model(tmp_path / "teacher").scorer, examples, seed=0)
    shuffled = examples.table.with_columns(pl.col("label").shuffle(seed=0))
    fit_model(
        recipe,
        replace(examples, table=shuffled, lessons=lessons),
        tmp_path / "pupil",
        Run(tmp_path),
    )
    logits = Model(tmp_path / "pupil").scorer.logits(examples.substitutions).mean(axis=0)
    assert ((logits > np.median(logits)) == examples.labels).mean() > 0.85
