from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.published.toy import ACTIVE_SITE, DISEASE_TERM, toy_examples
from tolva.alphabet import AMINO_ACIDS
from tolva.evidence.orthologs.profile import LAYOUT
from tolva.features.published.aaindex import complete_entries
from tolva.features.published.log_ratios import ANNOTATIONS
from tolva.features.published.matrix import feature_matrix
from tolva.features.published.sequence import NEIGHBOURHOOD, TYPES
from tolva.training.examples import Examples
from tolva.training.published.annotations import SiteCriterion, fit_log_ratios
from tolva.training.published.balance import balanced_weights
from tolva.training.published.training_set import TrainingSet

EXAMPLES = toy_examples()
GO = ANNOTATIONS["go_log_ratio"]


def labelled(labels):
    table = EXAMPLES.table.with_columns(label=pl.Series(labels.astype(np.int8)))
    return Examples(EXAMPLES.substitutions, table)


def test_aaindex_gives_differences_of_indices_and_values_of_matrices():
    entries, (isoleucine, arginine) = complete_entries(), map(AMINO_ACIDS.index, "IR")
    assert entries["KYTJ820101"][isoleucine, arginine] == pytest.approx(9.0)
    assert entries["GRAR740104"][isoleucine, arginine] == 97
    assert "AVBF000101" not in entries  # it has no value for proline
    assert len(entries) >= 617


def test_a_substitution_has_one_type_of_each_kind():
    matrix = feature_matrix(list(TYPES), EXAMPLES.substitutions, {})
    assert len(matrix) == 436
    assert (matrix[:400].sum(axis=0) == 1).all() and (matrix[400:].sum(axis=0) == 1).all()
    old = EXAMPLES.substitutions.residues.proteins[0].sequence[0]
    new = AMINO_ACIDS[EXAMPLES.substitutions.variant[0]]
    assert list(TYPES)[matrix[:, 0].argmax()] == f"{old}_to_{new}"


@pytest.mark.parametrize("position", [0, 14, 29])
def test_the_neighbourhood_counts_23_residues_and_stops_at_the_ends(position):
    window = EXAMPLES.substitutions.residues.proteins[0].sequence[
        max(position - 11, 0) : position + 12
    ]
    counts = feature_matrix(list(NEIGHBOURHOOD), EXAMPLES.substitutions, {})[:, position]
    assert len(counts) == 25
    assert counts[:20].tolist() == [window.count(letter) for letter in AMINO_ACIDS]
    assert counts[20:23].sum() == len(window)


def test_the_go_log_ratio_is_the_published_formula_on_balanced_rows():
    residues = EXAMPLES.substitutions.residues
    diseased = residues.owner % 2 == 1
    # Of the proteins with GO terms, 20 have the disease term and 16 do not.
    examples = labelled(residues.position < np.where(diseased, 23, 5))
    fitted = fit_log_ratios(examples, GO)
    ratio = np.log((20 * 23 + 1) / (20 * 7 + 1))
    assert dict(zip(fitted.terms, fitted.log_ratios, strict=True)) == pytest.approx(
        {1: 0, 5: np.log((16 * 5 + 1) / (16 * 25 + 1)), DISEASE_TERM: ratio}
    )
    tables = TrainingSet(examples, ["go_log_ratio"], 0).tables
    (values,) = feature_matrix(["go_log_ratio"], examples.substitutions, tables)
    assert values[diseased] == pytest.approx(ratio, rel=1e-3)
    assert not values[~residues.has["go"]].any()


@pytest.mark.parametrize("feature", ANNOTATIONS)
def test_a_training_row_s_log_ratio_ignores_its_family_s_labels(feature):
    own = EXAMPLES.families == EXAMPLES.families[100]
    labels = EXAMPLES.labels.copy()
    labels[own] = np.sort(labels[own])
    before, after = (
        TrainingSet(each, [feature], 0).matrix[0] for each in (EXAMPLES, labelled(labels))
    )
    assert (before[own] == after[own]).all()
    assert (before[~own] != after[~own]).any()


def test_orthologs_without_codons_get_the_omega_of_like_columns():
    tables, substitutions = TrainingSet(EXAMPLES, ["omega"], 0).tables, EXAMPLES.substitutions
    stored = substitutions.residues.stored["orthologs"].copy()
    stored[:, LAYOUT.columns["log_omega"]] = 0
    bare = replace(
        substitutions, residues=replace(substitutions.residues, stored={"orthologs": stored})
    )
    true, filled = (feature_matrix(["omega"], each, tables)[0] for each in (substitutions, bare))
    assert np.isclose(filled, true, rtol=0.2).mean() > 0.98


def test_weights_level_the_classes_in_each_stratum_and_drop_one_sided_strata():
    labels = np.array([1, 0, 0, 0, 0, 1, 0, 1, 1], bool)
    weights = balanced_weights(labels, np.array([0, 0, 0, 0, 0, 1, 1, 2, 2]))
    assert weights / weights[5] == pytest.approx([2, 0.5, 0.5, 0.5, 0.5, 1, 1, 0, 0])


def test_a_kind_of_site_needs_enough_rows_and_a_lead_over_its_genes():
    assert np.flatnonzero(SiteCriterion(0.85, 30).shares(EXAMPLES) != 0.5).tolist() == [0]
    assert (SiteCriterion(0.85, 41).shares(EXAMPLES) == 0.5).all()
    # Nine rows in ten are harmful, in domains as anywhere else; active sites always are.
    position = EXAMPLES.substitutions.residues.position
    mostly_harmful = labelled(~np.isin(position, [5, 15, 25]))
    chosen = np.flatnonzero(SiteCriterion(0.85, 30).shares(mostly_harmful) != 0.5)
    assert (1 << chosen).tolist() == [ACTIVE_SITE]
