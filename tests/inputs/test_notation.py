import polars as pl
import pytest
from biotite.sequence import ProteinSequence
from hypothesis import given
from hypothesis import strategies as st

from tolva.alphabet import AMINO_ACIDS
from tolva.inputs.notation import parse_change, parse_changes, split_protein

THREE = {letter: ProteinSequence.convert_letter_1to3(letter).title() for letter in AMINO_ACIDS}
PIECES = [*"RCX*=pP.()[];:/ _>?0128\n٣", "Arg", "Ter", "fs", "del", "ins", "%3D", "9" * 9]


@given(
    st.permutations(AMINO_ACIDS),
    st.integers(1, 999_999_999),
    st.sampled_from(["{}{}{}", "p.{}{}{}", "p.({}{}{})", "{} {} {}", "{}{}>{}", "{}0{}{}"]),
    st.booleans(),
    st.sampled_from([str, str.lower, str.upper]),
    st.sampled_from(["Q06187", "C1R", "sp|Q06187|BTK_HUMAN", "HGNC:1133", "gene:g12.t1"]),
)
def test_every_spelling_gives_the_one_letter_form(letters, position, form, long, case, protein):
    old, new = letters[:2]
    names = (THREE[old], position, THREE[new]) if long else (old, position, new)
    text = case(form.format(*names))
    assert parse_change(text) == (f"{old}{position}{new}", None, None)
    assert split_protein(f"{protein}:{text}") == (protein, text)
    assert split_protein(f"{protein} {text}") == (protein, text)


@pytest.mark.parametrize(
    ("status", "cause", "texts"),
    [
        ("not_missense", "synonymous", ["R28R", "p.Arg28=", "p.Arg28%3D"]),
        ("not_missense", "gain of a stop", ["R28*", "R28X", "p.Arg28Ter"]),
        ("not_missense", "loss of a stop", ["*660Q"]),
        ("not_missense", "frameshift", ["R28fs", "p.Arg28CysfsTer12", "R28Cfs*12"]),
        ("not_missense", "deletion", ["R28del", "R28_L29insA", "R28dup", "p.Arg28delinsCysVal"]),
        ("not_missense", "not stated", ["p.Met1?"]),
        ("multiple_changes", "Several", ["p.[R28C;K30E]", "R28C:K30E", "R28C K30E", "R28C/H"]),
        ("nonstandard_residue", "standard", ["U28C", "p.Cys28Sec", "X28C"]),
        ("position_out_of_range", "position", ["R0C", "R1234567890C"]),
        ("unreadable", "nucleotides", ["c.82C>T", "X:101375203 G>A", "X-101375203-G-A", "rs123"]),
        ("unreadable", "R28C", ["R28", "28C", "R2 8C", "R-28C", "R2.8C", "Foo28Bar"]),
    ],
)
def test_other_changes_keep_their_text_and_get_a_reason(status, cause, texts):
    for text in texts:
        change = parse_change(text)
        assert change[:2] == (text, status)
        assert cause in change.message


@given(st.lists(st.none() | st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map("".join)))
def test_a_column_is_read_as_its_cells_are(texts):
    texts = [*texts, "r028c", "R1234567890C", "p.Arg28%3D", "R2(8)C"]
    parsed = parse_changes(pl.Series(texts, dtype=pl.String))
    assert parsed.rows() == [parse_change(text) for text in texts]
