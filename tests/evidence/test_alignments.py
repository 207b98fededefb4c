import numpy as np
import pytest

from tests.support import example_sequence, relatives
from tolva.alphabet import AMINO_ACIDS, encode
from tolva.evidence.columns import Columns
from tolva.evidence.homologs import profile as homologs
from tolva.evidence.homologs.sift import sift_scores
from tolva.evidence.orthologs import profile as orthologs
from tolva.evidence.orthologs.tree import origins

QUERY = example_sequence()[:120]
code = AMINO_ACIDS.index


def rows(sequences):
    return np.array([encode(each) for each in sequences]).reshape(-1, len(QUERY))


def changed(sequence, index, letter):
    return sequence[:index] + letter + sequence[index + 1 :]


def homolog_field(sequences, name):
    return homologs.LAYOUT.unpack(homologs.summarise(encode(QUERY), rows(sequences)), name)


def test_nearest_is_the_identity_of_the_closest_homolog_with_the_residue():
    near = changed(QUERY[:96] + "W" * 24, 27, "K")
    far = changed(QUERY[:60] + "W" * 60, 27, "H")
    nearest = homolog_field([far, near], "nearest")[27]
    assert nearest[[code(each) for each in "RKHD"]] == pytest.approx([1, 0.8, 0.5, 0], abs=0.03)


def test_near_duplicates_leave_the_profile_nearly_unchanged():
    family = relatives(QUERY, np.linspace(0.4, 0.9, 12))
    enlarged = family + relatives(family[3], [0.995] * 40)
    before, after = (homolog_field(each, "root_profile") ** 2 for each in (family, enlarged))
    unweighted = [
        Columns(encode(QUERY), rows(each), 300).totals() / (1 + len(each))
        for each in (family, enlarged)
    ]
    assert np.abs(before - after).sum() < 0.35 * np.abs(unweighted[0] - unweighted[1]).sum()


def test_the_protein_its_mutants_scraps_and_strangers_are_no_homologs():
    mutant = changed(changed(QUERY, 27, "C"), 40, "P")
    scrap = "WWWW" + QUERY[4:12] + "-" * 108
    rows = [QUERY, QUERY[:50] + "-" * 70, mutant, scrap, *relatives(QUERY, [0.0] * 5)]
    assert not homolog_field(rows, "log_hits").any()


def test_the_order_of_a_deep_alignment_does_not_matter():
    family = rows(relatives(QUERY, [0.6] * 500))
    forwards, backwards = (homologs.summarise(encode(QUERY), family[::step]) for step in (1, -1))
    assert np.array_equal(forwards, backwards)


def test_sift_tolerates_what_a_column_shows_and_what_resembles_it():
    family = relatives(QUERY, [0.6] * 12, fixed={27, 28})
    family = [changed(each, 28, "ILV"[index % 3]) for index, each in enumerate(family)]
    scores = sift_scores(Columns(encode(QUERY), rows(family), 300))
    assert 1 == scores[27, code("R")] > 0.05 > scores[27, code("K")] > scores[27, code("D")] > 0
    assert scores[28, code("V")] > 0.5 > scores[28, code("M")] > scores[28, code("D")]


def test_a_residue_shared_by_a_clade_arose_once_and_by_strangers_twice():
    ancestors = [QUERY, *relatives(QUERY, [0.7] * 3, fixed={5, 6})]
    clades = [
        relatives(each, [0.97] * 3, fixed={5, 6}, seed=n) for n, each in enumerate(ancestors, 1)
    ]
    clades[1] = [changed(each, 5, "W") for each in clades[1]]
    for clade in clades[2:]:
        clade[0] = changed(clade[0], 6, "W")
    arisen = origins(rows([QUERY, *(each for clade in clades for each in clade)]))
    assert arisen[5:7, code("W")].tolist() == [1, 2]
    assert arisen[5:7].sum() == 3


def test_ortholog_proportions_ignore_gaps_and_unknown_omega_stays_unknown():
    others = [changed(QUERY, 27, letter) for letter in "RRK-"]
    omega = np.full(len(QUERY), 0.1)
    omega[0] = np.nan
    summary = orthologs.summarise(encode(QUERY), rows(others), omega)
    proportions = orthologs.LAYOUT.unpack(summary, "root_proportions")[27] ** 2
    assert proportions[[code("R"), code("K")]] == pytest.approx([0.75, 0.25], abs=0.01)
    assert orthologs.LAYOUT.unpack(summary, "species")[0] == 4
    unknown, known = orthologs.LAYOUT.unpack(summary, "log_omega")[:2, 0]
    assert unknown == 0
    assert np.exp(known + orthologs.LOWEST_LOG_OMEGA) == pytest.approx(0.1, rel=0.05)
