"""`tolva train` from end to end, on made-up proteins."""

import json
import shutil

import polars as pl
import pytest

from tests.support import program
from tests.training import toy
from tests.training.toy import LABELS, PROTEINS, SAMPLE_MODEL, WITH_FAMILIES, train_tiny
from tolva import InputError, SetupError, UsageError, predict
from tolva.models.model import Model
from tolva.plots.sources import read_importances, read_predictions
from tolva.training import code_version
from tolva.training.network import ensemble

label, family = pl.col("label"), pl.col("family")


def test_the_command_keeps_relatives_together_and_learns_the_rule(tolva, tmp_path):
    program("mmseqs")
    words = label.replace_strict({1: "Pathogenic", 0: "benign"})
    LABELS.with_columns(words).write_csv(tmp_path / "labels.csv")
    fasta, folder = toy.write_fasta(tmp_path / "p.fasta", PROTEINS), tmp_path / "model"
    settings = [f"--set={name}={value}" for name, value in toy.TINY_NETWORK.items()]

    run = tolva(
        "train", tmp_path / "labels.csv", "--fasta", fasta, "-o", folder, "--recipe=fast", *settings
    )

    assert (run.status, run.out.split(".")[0]) == (0, "Test")
    rows = pl.read_csv(folder / "report" / "predictions.tsv", separator="\t")
    assert rows.height == LABELS.height
    assert rows["family"].to_list() == [name[0] + "1" for name in rows["protein"]]
    assert rows.n_unique(["family", "split", "fold"]) == 10
    test = rows.filter(split="test")
    assert test["family"].n_unique() == 2
    assert ((test["probability"] > 0.5) == test["label"]).mean() > 0.9
    again = predict(test.select("protein", "substitution"), fasta=fasta, model=folder)
    assert again["probability"].to_list() == test["probability"].to_list()
    assert again["flags"].is_null().all()
    assert read_predictions(folder).height == test.height
    for figure in ("calibration", "coverage", "cuboids", "importances"):
        assert tolva("plot", figure, folder, "-o", tmp_path / f"{figure}.html").status == 0
    assert "model, OPM" in (tmp_path / "cuboids.html").read_text()
    assert "Calibration at even prior odds" in (folder / "report" / "report.html").read_text()


def test_only_training_rows_and_the_seed_decide_the_model(tmp_path):
    split = family.replace_strict({"a": "test", "b": "unused", "c": None}, default="TRAIN")
    table = WITH_FAMILIES.with_columns(split=split)
    spoiled = table.with_columns(
        pl.when(family < "d").then(1 - label).otherwise(label).alias("label")
    )

    def version(rows, home, seed=0):
        trained = train_tiny(rows, tmp_path / "model", home=tmp_path / home, seed=seed)
        assert set(trained.predictions["family"]) == set("adefghij")
        assert Model(trained.folder).training_families == set("defghij")
        return Model(trained.folder).manifest.version

    assert version(table, "1") == version(spoiled.reverse(), "2") != version(table, "1", seed=1)


def test_an_interrupted_run_keeps_the_old_model_and_resumes(tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLE_MODEL, tmp_path / "model")
    fitted, fit_member = [], ensemble.fit_member
    monkeypatch.setattr(ensemble, "fit_member", lambda *a: fitted.append(a[-1]) or fit_member(*a))

    def interrupt(task, done, total):
        if (task, done) == ("Training networks", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_tiny(WITH_FAMILIES, folder, seed=3, progress=interrupt)
    assert Model(folder).manifest == Model(SAMPLE_MODEL).manifest
    train_tiny(WITH_FAMILIES, folder, seed=3)
    assert len(fitted) == len(set(fitted)) == 2
    assert Model(folder).manifest != Model(SAMPLE_MODEL).manifest
    assert {path.name for path in tmp_path.iterdir()} == {"home", "model"}


def test_trees_beside_the_networks_score_as_they_did_in_training(tmp_path):
    settings = toy.TINY_NETWORK | {"network.trees": 40, "network.learning_rate": 1e-9}
    trained = train_tiny(WITH_FAMILIES, tmp_path / "model", settings=settings)
    # The networks learn nothing at this rate, so the trees alone must know the rule.
    for _, rows in trained.predictions.group_by("split"):
        assert ((rows["probability"] > 0.5) == rows["label"]).mean() > 0.85


def test_a_tree_recipe_takes_the_same_path(tmp_path):
    small = {"bootstraps": 2, "bootstraps_per_fold": 2, "trees": 10, "feature_count": 3}
    trained = train_tiny(
        WITH_FAMILIES.with_columns(fold=family < "f").cast({"fold": pl.Int8}),
        tmp_path / "model",
        recipe="pon-all",
        settings=small | {"features": "length,position,KOSJ950114"},
        test_share=0,
    )
    assert list(trained.measures) == ["cross-validation"]
    assert set(trained.predictions["fold"]) == {0, 1}
    assert next(iter(read_importances(trained.folder))) == "KOSJ950114"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (WITH_FAMILIES.head(40), "Too few rows"),
        (WITH_FAMILIES.filter(label=1), "are harmful: there is one class only"),
        (pl.concat([LABELS, LABELS.with_columns(label=1 - label)]), "labels conflict"),
        (LABELS.with_columns(family=pl.lit("x")), "Too few families: the proteins make 1"),
        (LABELS.with_columns(protein=pl.lit("other")), "Too few rows that fit their protein: 0"),
        (WITH_FAMILIES.with_columns(group=label), "Rename that column"),
        (WITH_FAMILIES.with_columns(split=pl.lit("learn")), "No row has `train`.*learn"),
        (WITH_FAMILIES.with_columns(fold=pl.lit(1)), "in one family or fold"),
        (WITH_FAMILIES.with_columns(fold=pl.when(family < "f").then(1)), "have no `fold`"),
    ],
)
def test_labels_that_cannot_teach_are_refused_with_the_cause(table, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train_tiny(table, tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("model_first", "own_file"),
    [(False, "notes.txt"), (False, "manifest.json"), (True, "notes.txt"), (True, "report/a.png")],
)
def test_a_folder_with_anything_but_a_model_is_left_alone(model_first, own_file, tmp_path):
    folder = tmp_path / "mine"
    if model_first:
        shutil.copytree(SAMPLE_MODEL, folder)
    (folder / own_file).parent.mkdir(exist_ok=True)
    (folder / own_file).write_text('{"format": 1}')
    with pytest.raises(UsageError, match=f"holds {own_file}"):
        train_tiny(WITH_FAMILIES, folder)
    assert (folder / own_file).read_text() == '{"format": 1}'


def test_a_model_of_format_1_still_predicts():
    sequence = toy.protein("new")
    changes = toy.labels_for({"new": sequence})
    results = predict(changes, fasta={"new": sequence}, model=SAMPLE_MODEL)
    assert ((results["probability"] > 0.5) == changes["label"]).mean() > 0.9


def test_a_model_of_a_newer_format_is_refused(tmp_path):
    manifest = shutil.copytree(SAMPLE_MODEL, tmp_path / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(SetupError, match="Upgrade tolva"):
        Model(tmp_path / "model")


def test_evaluate_finds_relatives_of_training_proteins_under_any_name(tolva, tmp_path):
    program("mmseqs")
    seen = min(Model(SAMPLE_MODEL).training_families)
    proteins = {"cousin": toy.relative(PROTEINS[seen + "1"], 5), "stranger": toy.protein("z")}
    labels = toy.labels_for(proteins)
    labels.with_columns(family="cluster of " + pl.col("protein")).write_csv(tmp_path / "l.csv")
    fasta = toy.write_fasta(tmp_path / "p.fasta", proteins)
    run = tolva("evaluate", tmp_path / "l.csv", "--fasta", fasta, "--model", SAMPLE_MODEL)
    assert f"{labels.filter(protein='cousin').height} evaluated rows share a family" in run.err


def test_networks_kept_by_other_code_are_not_reused(tmp_path, monkeypatch):
    source = tmp_path / "package" / "features" / "sequence.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(code_version, "_PACKAGE", source.parents[1])
    fitted, fit_member = [], ensemble.fit_member
    monkeypatch.setattr(ensemble, "fit_member", lambda *a: fitted.append(a[-1]) or fit_member(*a))
    for text, total in ("before", 2), ("before", 2), ("after", 4):
        source.write_text(text)
        code_version.code_version.cache_clear()
        train_tiny(WITH_FAMILIES, tmp_path / "model")
        assert len(fitted) == total
