import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.reference.samples import changed, protein
from tolva.pairwise import UNMAPPED, map_positions, shared_words


def test_substitutions_are_mapped_even_at_the_ends():
    sequence = protein(1)
    assert map_positions(sequence, changed(sequence, 1, 60, 61, 120)).tolist() == list(range(120))


def test_alternative_exons_are_not_mapped_onto_each_other():
    start, end = protein(1, 60), protein(2, 60)
    positions = map_positions(start + "ACDEFGHIKL" * 3 + end, start + "WPWPNPWPNP" * 3 + end)
    assert positions.tolist() == [*range(60), *[UNMAPPED] * 30, *range(90, 150)]


def test_unrelated_sequences_share_nothing():
    assert (map_positions(protein(1, 300), protein(2, 300)) == UNMAPPED).all()
    assert shared_words(protein(1), protein(2)) == 0


def test_a_giant_protein_with_changes_at_both_ends():
    titin = protein(1, 35_000)
    other = changed(titin[:100] + titin[400:20_000] + protein(2, 50) + titin[20_000:], 20, 34_700)
    positions = map_positions(titin, other)
    assert positions[[50, 200, 10_000, 30_000]].tolist() == [50, UNMAPPED, 9_700, 29_750]


@given(st.text("ACDEXU", max_size=40), st.text("ACDEXU", max_size=40), st.integers(0, 60))
def test_positions_never_cross(first, second, shared):
    source, target = first + protein(1)[:shared], protein(1)[:shared] + second
    positions = map_positions(source, target)
    mapped = positions[positions != UNMAPPED]
    assert len(positions) == len(source)
    assert (np.diff(mapped) > 0).all() and (mapped < len(target)).all()
