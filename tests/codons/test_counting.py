import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.codons.simulation import evolve
from tolva.alphabet import GAP, encode
from tolva.codons.counting import counting_omega
from tolva.codons.orthologs import analyse_cdna


def estimate(query, rows, synonymous):
    residues = np.array([encode(row) for row in rows])
    return counting_omega(encode(query), residues, np.array(synonymous, np.uint8))


@given(st.integers(1, 40), st.integers(0, 300), st.integers(0, 1000))
def test_is_finite_and_positive(length, species, seed):
    random = np.random.default_rng(seed)
    query = random.integers(GAP, size=length, dtype=np.uint8)
    residues = random.integers(GAP + 1, size=(species, length), dtype=np.uint8)
    omega = counting_omega(query, residues, random.integers(species + 1, size=length))
    assert omega.shape == (length,)
    assert np.isfinite(omega).all()
    assert (omega > 0).all()


def test_rises_with_the_changes_and_puts_no_data_in_between():
    conserved, uncovered, one, three = estimate("AAAA", ["A-AS", "AXAT", "A-SG", "A-AA"], [1] * 4)
    assert conserved < uncovered < three
    assert conserved < one < three


def test_a_change_in_the_query_alone_is_one_change():
    in_query, in_ortholog = estimate("AA", ["SS"] + ["SA"] * 30, [0, 5])
    assert in_query == in_ortholog


def test_falls_as_synonymous_divergence_rises():
    rows = ["AAS"] + ["AAA"] * 19
    assert (estimate("AAA", rows, [8] * 3) < estimate("AAA", rows, [1] * 3)).all()


def test_values_that_models_were_trained_on_do_not_move():
    omega = estimate("MALK", ["MSLK", "MTLR", "-AL-"], [0, 1, 2, 0])
    assert omega == pytest.approx([0.0774, 0.7455, 0.0961, 0.4871], rel=1e-3)


def test_follows_the_codon_model():
    truth = np.random.default_rng(3).gamma(0.5, 0.4, 250)
    found = analyse_cdna(evolve(truth, doublings=5, branch=0.12)[0], "s0")
    counted = counting_omega(encode(found.protein), found.residues, found.synonymous)
    assert np.corrcoef(counted, found.omega)[0, 1] > 0.85
    assert counted.mean() == pytest.approx(truth.mean(), rel=0.4)
