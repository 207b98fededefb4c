"""`tolva evaluate` with the shipped model. The labels are made up; only agreement is tested."""

import json

import polars as pl
import pytest

from tolva import predict
from tolva.evaluation.measures import auc
from tolva.models.model import Model

# The start of human BTK (UniProt Q06187).
SEQUENCE = "MAAVILESIFLKRSQQKKKTSPLNFKKRLFLLTVHKLSYYEYDFERGRRGSKKGSIDVEKITCVETVVPEK"
CHANGES = ["M1V", "A2S", "A3T", "I5V", "L11P", "K12R", "R28C", "R28P", "T33P", "Y40D"]


@pytest.fixture
def scored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.fasta").write_text(f">p\n{SEQUENCE}\n")
    return predict(*CHANGES, fasta="p.fasta").select("protein", "substitution", "probability")


def test_labels_are_measured_on_what_predict_gives(scored, tolva, tmp_path):
    labels = [1, 0, 0, 0, 1, 0, 1, 0, 1, 1]
    table = scored.drop("probability").with_columns(label=pl.Series(labels), split=pl.lit("test"))
    (tmp_path / "labels.csv").write_text(table.write_csv() + "p,A2W,1,train\np,W2A,1,test\n")
    scored.select("protein", "substitution", Opposite=-pl.col("probability")).write_csv("peers.csv")

    run = tolva("evaluate", "labels.csv", "--fasta", "p.fasta", "--peers=peers.csv", "-o", "a.json")

    expected = auc(labels, scored["probability"])
    saved = json.loads((tmp_path / "a.json").read_text())
    aucs = pl.DataFrame(saved["results"]).filter(measure="auc", start_codons="included")["value"]
    assert aucs.to_list()[:3] == pytest.approx([expected, expected, 1 - expected])
    assert saved["metadata"]["rows_by_status"] == {"reference_mismatch": 1, "scored": 10}
    assert run.status == 0
    assert f"{expected:.3f}" in run.out
    assert "without start codons" in run.out
    assert "1 reference_mismatch" in run.err


def test_scans(scored, tolva, tmp_path):
    scored.select("substitution", DMS_id="protein", score=-pl.col("probability")).write_csv("s.csv")
    (tmp_path / "assays.csv").write_text(f"DMS_id,sequence,spearman_X\np,{SEQUENCE},0.25\n")
    run = tolva("evaluate", "s.csv", "--scans", "assays.csv")
    assert run.out.split()[-4:] == ["tolva", "1.000", "X", "0.250"]


def test_the_labels_are_never_overwritten(tolva, tmp_path):
    (tmp_path / "a.csv").write_text("p,A2S,1\n")
    assert tolva("evaluate", tmp_path / "a.csv", "-o", tmp_path / "a.csv").status == 2
    assert (tmp_path / "a.csv").read_text() == "p,A2S,1\n"


def test_only_tables_can_hold_an_evaluation(tolva, tmp_path):
    run = tolva("evaluate", tmp_path / "a.csv", "-o", tmp_path / "a.vcf")
    assert (run.status, "is a table" in run.err) == (2, True)


def test_rows_unlike_training_are_measured_apart_and_come_first(scored, tolva, tmp_path):
    family = pl.Series([min(Model("standard").training_families)] * 4 + ["new"] * 6)
    labels = [1, 0, 0, 0, 1, 0, 0, 0, 1, 1]
    table = scored.drop("probability").with_columns(label=pl.Series(labels), family=family)
    table.write_csv("labels.csv")
    run = tolva("evaluate", "labels.csv", "--fasta=p.fasta", "-o", "a.csv", "--predictions=p.csv")
    unseen = pl.read_csv("a.csv").filter(subset="unlike_training", measure="auc")["value"][0]
    assert unseen == pytest.approx(auc(labels[4:], scored["probability"][4:]))
    assert run.out.split("== ")[1].startswith("all, unlike training: 3 harmful, 3 neutral")
    assert pl.read_csv("p.csv")["like_training"].to_list() == [True] * 4 + [False] * 6
    assert tolva("plot", "roc", "p.csv", "-o", "roc.html").status == 0
