"""Sequences that are not quite the reference's: isoforms, fragments and mutants."""

import numpy as np
import polars as pl
import pytest

from tests.support import example_sequence, fasta_text
from tolva import Predictor
from tolva.alphabet import encode
from tolva.evidence.residues import Substitutions
from tolva.models.model import Model, substitution_keys
from tolva.protein import Protein, digest_of
from tolva.reference import building

BTK = example_sequence()
WITHOUT_EXON = BTK[:100] + BTK[130:]
INNER = BTK.index("M", 430)
PIECE = BTK[INNER : INNER + 60]


@pytest.fixture
def predictor(home, tmp_path):
    proteins = {"Q06187 GN=BTK": BTK, "Q06187-2 GN=BTK": WITHOUT_EXON}
    (tmp_path / "own.fasta").write_text(fasta_text(proteins))
    building.add(home, "own", [tmp_path / "own.fasta"], species="human", homologs=False)
    return Predictor("fast", without="homologs")


def trained(results):
    flagged = results.filter(pl.col("flags").str.contains("in_training_set"))
    return flagged["protein", "substitution"].rows()


def test_training_variants_are_flagged_on_another_isoform(predictor, monkeypatch):
    # As if trained on three changes to tryptophan, of which one is in the skipped exon.
    positions = np.array([27, 110, 524])
    residues = predictor.gatherer.gather([Protein("BTK", BTK)], [positions])
    keys = substitution_keys(Substitutions(residues, np.arange(3), encode("WWW")))
    monkeypatch.setattr(Model, "training_digests", {digest_of(BTK)})
    monkeypatch.setattr(Model, "was_trained_on", lambda _, s: np.isin(substitution_keys(s), keys))
    both = predictor.scan("Q06187", "Q06187-2")
    assert trained(both) == [
        *(("Q06187", f"{BTK[at]}{at + 1}W") for at in positions),
        ("Q06187-2", "R28W"),
        ("Q06187-2", "R495W"),
    ]
    assert predictor.predict(both[:, :2])["flags"].equals(both["flags"])


@pytest.mark.parametrize("name", ["Q06187", f"kinase/{INNER + 1}-{INNER + 60}"])
def test_the_first_methionine_of_a_fragment_is_not_scored(predictor, name):
    results = predictor.predict("W5C", "M1V", f"{PIECE[1]}2P", "W6C", fasta={name: PIECE})
    statuses = ["reference_mismatch", "fragment_start", "scored", "reference_mismatch"]
    assert results["status"].to_list() == statuses
    assert predictor.scan({name: PIECE})["substitution"][0].startswith(f"{PIECE[1]}2")


@pytest.mark.parametrize(
    ("name", "sequence"),
    [
        ("Q06187", BTK[:60]),
        ("Q06187", BTK[INNER:]),
        ("mine/1-60", PIECE),
        ("contig:337-519", PIECE),
    ],
)
def test_what_may_be_a_true_start_is_scored(predictor, name, sequence):
    assert predictor.predict("M1V", fasta={name: sequence})["flags"][0].startswith("start_codon")


def test_a_sequence_that_carries_the_change_is_named_as_the_cause(predictor):
    results = predictor.predict("R28C", "R28H", fasta={"Q06187": BTK[:27] + "C" + BTK[28:]})
    assert results["status"].to_list() == ["reference_mismatch"] * 2
    assert "already carries the change" in results["message"][0]
    assert "which your sequence replaces" in results["message"][1]
