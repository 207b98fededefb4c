import numpy as np
import polars as pl
import pytest

from tests.support import program, shared_data
from tolva.alphabet import AMINO_ACIDS
from tolva.errors import InputError, UsageError
from tolva.evaluation.report import evaluate
from tolva.evaluation.scans import correlate, near_training
from tolva.evaluation.selection import choose_split, rows_like_training
from tolva.evaluation.text import report_as_text, scans_as_text
from tolva.inputs.labels import read_labels
from tolva.inputs.scores import read_peers

RESULTS = pl.DataFrame(
    [
        ("a", "M1V", 1, 0.9, "pathogenic", "human", "start_codon", None),
        ("a", "A2V", 1, 0.8, "pathogenic", "human", None, "PP3"),
        ("a", "A3V", 1, 0.4, "unknown", "human", None, None),
        ("a", "A4V", 0, 0.7, "pathogenic", "human", None, "PP3"),
        ("a", "A5V", 0, 0.1, "neutral", "human", None, None),
        ("a", "A6V", 0, None, None, "human", None, None),
        ("b", "A2V", 1, 0.6, "unknown", "animal", None, None),
    ],
    ["protein", "substitution", "label", "probability", "class", "group", "flags", "acmg"],
    orient="row",
)


def figures(report, group="human", start_codons="included", subset="all", predictor="tolva"):
    rows = report.filter(group=group, start_codons=start_codons, subset=subset, predictor=predictor)
    return dict(rows.select("measure", "value").rows())


def test_figures_worked_out_on_paper():
    report = evaluate(RESULTS)
    human = figures(report)
    assert [human[name] for name in ("rows", "tp", "tn", "fp", "fn")] == [5, 2, 1, 1, 1]
    assert (human["fn_with_rejection"], human["coverage_with_rejection"]) == (0, 0.8)
    assert human["auc"] == pytest.approx(5 / 6)
    assert figures(report, start_codons="excluded")["auc"] == 0.75
    assert figures(report, subset="acmg:PP3")["likelihood_ratio"] == pytest.approx(2 / 3)
    assert figures(report, "all")["rows"] == 6
    assert (figures(report, "animal")["auc"], figures(report, "animal")["sensitivity"]) == (None, 1)
    assert report["lower"].is_null().all()  # too few families
    assert "== human, without start codons: 2 harmful, 2 neutral" in report_as_text(report)


def test_peers_are_compared_on_shared_rows():
    peers = pl.DataFrame(
        {"protein": "A", "substitution": ["A3V", "A4V", "A5V", "A6V"], "X": [9.0, 1.0, None, 99.0]}
    )
    report = evaluate(RESULTS, peers=peers)
    assert figures(report, subset="peer:X")["rows"] == 2
    aucs = [figures(report, subset="peer:X", predictor=who)["auc"] for who in ("X", "difference")]
    assert aucs == [1, -1]
    assert "X: AUC" in report_as_text(report)
    with pytest.raises(InputError, match="shares no"):
        evaluate(RESULTS, peers=peers.with_columns(protein=pl.lit("other")))


def test_intervals_come_from_families_not_rows():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    rows = pl.DataFrame(
        {
            "protein": np.arange(200).astype(str),
            "family": np.arange(200).astype(str),
            "label": labels,
            "probability": (random.random(200) + 0.4 * labels) / 1.4,
        }
    )

    def bounds(results):
        return evaluate(results).filter(measure="accuracy").select("lower", "value", "upper").row(0)

    lower, value, upper = bounds(rows)
    assert upper - lower == pytest.approx(2 * 1.96 * (value * (1 - value) / 200) ** 0.5, rel=0.15)
    copies = [rows.with_columns(pl.col("protein") + f"-{copy}") for copy in range(9)]
    assert bounds(pl.concat(copies).reverse()) == pytest.approx((lower, value, upper))
    narrow = bounds(pl.concat(copies).drop("family"))
    assert narrow[2] - narrow[0] < (upper - lower) / 2


def test_peer_figures_of_the_development_data():
    labels, _ = choose_split(read_labels(shared_data("variants.tsv.gz")), None)
    peers = read_peers(shared_data("peers.tsv.gz"))
    report = evaluate(labels.with_columns(probability=0.5), peers=peers, resamples=0)
    theirs = figures(report, subset="peer:AlphaMissense", predictor="AlphaMissense")
    assert theirs == pytest.approx({"auc": 0.964, "within_protein_auc": 0.940}, abs=5e-4)
    calls = figures(report, subset="peer:PON-P2", predictor="PON-P2")
    assert calls["mcc_with_rejection"] == pytest.approx(0.722, abs=5e-4)


def test_training_rows_are_evaluated_only_when_asked_for():
    labels = pl.DataFrame({"split": ["train", "test", "unused"]})
    assert choose_split(labels, None)[0]["split"].to_list() == ["test"]
    assert choose_split(labels, "all")[0].height == 3
    with pytest.raises(UsageError, match="train, all"):
        choose_split(labels[:1], None)


def test_overlap_with_training_is_by_family_or_sequence(caplog):
    results = RESULTS.with_columns(family="group")
    assert rows_like_training(results, [], set()).sum() == 0
    assert not caplog.text
    assert rows_like_training(results, [], {"animal"}).sum() == 1
    assert rows_like_training(results, ["a"], set()).sum() == 5
    assert "overstate" in caplog.text


def test_scans_are_positive_where_harmful_means_unfit():
    results = pl.DataFrame(
        {
            "protein": list("aaaabbb"),
            "probability": [0.9, 0.5, 0.1, None, 0.1, 0.5, 0.9],
            "fitness": [1.0, 2, 30, 0, 2, 1, 3],
        }
    )
    assays = pl.DataFrame(
        {"assay": list("abc"), "spearman_X": [0.2, 0.4, 0.9], "near_training": [True, False, False]}
    )
    table = correlate(results, assays)
    assert table["spearman_tolva"].to_list() == pytest.approx([1, -0.5])
    assert [line.split() for line in scans_as_text(table).splitlines()[2:]] == [
        ["tolva", "0.250", "-0.500", "1.000"],
        ["X", "0.300", "0.400", "0.200"],
    ]


def test_assays_near_a_training_protein(home):
    program("mmseqs")
    trained = "".join(np.random.default_rng(0).choice(list(AMINO_ACIDS), 300))

    def mutated(step):
        return "".join("W" if at % step == 2 else old for at, old in enumerate(trained))

    assays = {"95%": mutated(20), "80%": mutated(5), "domain": trained[50:130], "no": trained[::-1]}
    assert near_training(assays, [trained], home, threads=1) == {"95%", "domain"}


def test_other_species_do_not_enter_a_likelihood_ratio():
    human = RESULTS.filter(group="human").with_columns(human=True)
    plants = human.filter(label=1).with_columns(human=False, acmg=pl.lit(None, pl.String))
    report = evaluate(pl.concat([human, plants]).drop("group"))
    assert figures(report, "all", subset="acmg:PP3")["likelihood_ratio"] == pytest.approx(2 / 3)
