import gzip

import numpy as np
import pytest
from biotite.sequence.io.fasta import FastaFile
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.codons.simulation import CODE, evolve, protein_of
from tests.support import shared_data
from tolva.alphabet import GAP, encode
from tolva.codons.alignment import align_codons
from tolva.codons.genetic_code import MISSING, TRANSLATION, encode_codons
from tolva.codons.orthologs import analyse_cdna
from tolva.errors import InputError

RECORDS, _ = evolve([0.02, 0.05, 0.4] * 50, branch=0.15)
UNRELATED = evolve([0.1] * 150, seed=9)[0]["s0"]
UTR = "GCCTTCGGATAGCCCGCTTGACCGCCACC"


def as_lists(records):
    protein, rows = align_codons(records, "s0")
    return protein, {name: codons.tolist() for name, codons in rows.items()}


def test_the_genetic_code_is_the_standard_one():
    assert TRANSLATION == CODE


def test_arrays_follow_the_query_and_leave_it_out():
    found = analyse_cdna(RECORDS, "s3")
    others = [RECORDS[name] for name in found.species]
    assert found.protein == protein_of(RECORDS["s3"])
    assert found.species == ("s0", "s1", "s2", "s4", "s5", "s6", "s7")
    assert found.residues.tolist() == [encode(protein_of(bases)).tolist() for bases in others]
    for site in range(150):
        own, *codons = (bases[3 * site : 3 * site + 3] for bases in [RECORDS["s3"], *others])
        assert found.synonymous[site] == sum(c != own and CODE[c] == CODE[own] for c in codons)
    assert found.omega[2::3].mean() > found.omega[::3].mean()


@pytest.mark.parametrize(
    "rewrite",
    [
        str.lower,
        lambda bases: bases.replace("T", "U"),
        lambda bases: bases + "TAA",
        lambda bases: bases + "TG",
        lambda bases: f" {bases[:60]}\r\n{bases[60:]}\n",
        lambda bases: UTR + bases + "TGA" + UTR * 9 + "A" * 30,
        lambda bases: "GCCACC" + bases + "TAG" + "C",
        lambda bases: "CGCCACC" + bases + "TAG",
        lambda bases: bases[:30] + "---" + bases[30:] + "......",
        lambda bases: bases[:31] + "-" + bases[31:],
    ],
)
def test_other_ways_to_write_the_same_genes(rewrite):
    assert as_lists({name: rewrite(bases) for name, bases in RECORDS.items()}) == as_lists(RECORDS)


def test_a_bare_coding_sequence_needs_no_start_codon():
    protein, _ = align_codons(RECORDS | {"s0": "CTGACC" + RECORDS["s0"]}, "s0")
    assert protein == "LT" + protein_of(RECORDS["s0"])


@settings(max_examples=25)
@given(st.integers(0, 150), st.integers(0, 150))
def test_a_fragment_in_any_phase_lands_on_its_codons(start, cut):
    _, rows = align_codons(RECORDS | {"s1": RECORDS["s0"][start : 450 - cut]}, "s0")
    covered = np.flatnonzero(rows["s1"] != MISSING)
    assert covered.tolist() == list(range(-(-start // 3), (450 - cut) // 3))
    assert (rows["s1"] == rows["s0"])[covered].all()


def test_insertions_vanish_and_deletions_and_ambiguous_codons_are_gaps():
    own = RECORDS["s0"]
    changed = own[:90] + "TGGTGGTGG" + own[90:201] + "ANN" + own[204:300] + own[312:]
    found = analyse_cdna(RECORDS | {"s1": changed}, "s0")
    gaps = found.residues[0] == GAP
    assert gaps[67]
    assert gaps.sum() == 5
    assert (found.residues[0] == encode(found.protein))[~gaps].all()


def test_a_given_codon_alignment_is_kept():
    rows = {name: bases[:60] + "---" + bases[60:] for name, bases in RECORDS.items()}
    rows["s1"] = RECORDS["s1"][:90] + "---" + RECORDS["s1"][90:]
    expected = encode_codons(rows["s1"][:60] + rows["s1"][63:])
    assert align_codons(rows, "s0")[1]["s1"].tolist() == expected.tolist()


BREAKS = [
    (lambda bases: bases[:200] + bases[201:], "frameshift"),
    (lambda bases: bases[:100] + "AC" + bases[100:] + "TAA", "frameshift"),
    (lambda bases: bases[:150] + bases[151:260] + "A" + bases[260:], "frameshift"),
    (lambda bases: bases[:210] + "TAA" + bases[213:], "internal stop"),
    (lambda bases: UTR + bases[:330] + "TGA" + bases[333:] + "TAA" + UTR, "internal stop"),
]


@pytest.mark.parametrize(
    ("damage", "note"),
    [
        *BREAKS,
        (lambda _: UNRELATED, "too unlike"),
        (lambda _: "N" * 450, "too short"),
        (lambda _: "", "no open reading frame"),
    ],
)
def test_an_unusable_ortholog_is_left_out_with_a_note(damage, note, caplog):
    _, rows = align_codons(RECORDS | {"s2": damage(RECORDS["s2"])}, "s0")
    assert set(RECORDS) - set(rows) == {"s2"}
    (message,) = caplog.messages
    assert message.startswith("s2 ")
    assert note in message


@pytest.mark.parametrize(("damage", "cause"), BREAKS)
def test_a_broken_query_is_an_error(damage, cause):
    with pytest.raises(InputError, match=f"s0 has an? {cause}"):
        analyse_cdna(RECORDS | {"s0": damage(RECORDS["s0"])}, "s0")


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ({}, "No cDNA record is named s0"),
        ({"s0": RECORDS["s0"]}, "at least 3 orthologs"),
        (dict(list(RECORDS.items())[:3]) | {"other": UNRELATED}, "2 of the 3 given"),
        (dict.fromkeys(RECORDS, RECORDS["s0"]), "do not differ"),
        ({name: protein_of(bases) for name, bases in RECORDS.items()}, "not protein"),
        (RECORDS | {"s0": "ATGGCC"}, "under 20 readable codons"),
        (RECORDS | {"s1": "A" * 200_001}, "not genomic DNA"),
        ({f"s{number}": "ATG" for number in range(1001)}, "at most 1,000"),
    ],
)
def test_errors_name_their_cause(records, cause):
    with pytest.raises(InputError, match=cause):
        analyse_cdna(records, "s0")


@pytest.mark.parametrize(
    ("name", "start", "length", "species"),
    [("ACE2_32", "MSSSSWLLLSLVAVTAAQ", 805, 31), ("BDNF_64", "MTILFLTMVISYFGCMKA", 247, 63)],
)
def test_real_transcripts(name, start, length, species):
    with gzip.open(shared_data(f"orthologs/unaligned_{name}species.fasta.gz"), "rt") as file:
        records = dict(FastaFile.read_iter(file))
    found = analyse_cdna(records, next(iter(records)))
    assert found.protein.startswith(start)
    assert found.residues.shape == (species, length)
    invariant = (found.residues == encode(found.protein)).all(axis=0)
    assert found.omega[~invariant].mean() > 3 * found.omega[invariant].mean()
