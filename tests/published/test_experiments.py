import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.published.toy import toy_examples
from tolva.experiments import running, sift4g
from tolva.experiments.__main__ import main
from tolva.experiments.data import Data
from tolva.experiments.figures import PEER_CUTOFFS, Figures
from tolva.experiments.sizes import Size
from tolva.experiments.study import Study
from tolva.models.model import Model
from tolva.models.scores import Call, Scores
from tolva.training.fit import fit_model
from tolva.training.published.pon_all import PonAllLearner
from tolva.training.published.pon_p2 import PonP2Learner
from tolva.training.recipe import Run
from tolva.training.recipes import RECIPES

FORESTS = PonP2Learner(forests=3, forests_per_fold=2, trees=3, step=0.95, most_per_fold=1)
BOOSTED = PonAllLearner(bootstraps=2, bootstraps_per_fold=2, trees=2, step=0.95)
TINY = Size(FORESTS, FORESTS, FORESTS, 200, 50, BOOSTED, BOOSTED, 2, 200, 2)


def labelled_set(split, seed):
    """AlphaMissense is always right here, and the other peers have no rows."""
    examples = toy_examples(20, seed)
    table = examples.table.with_columns(
        protein=examples.owners.astype(str),
        family=split + pl.col("family"),
        group=np.where(examples.owners < 12, "human", "plant"),
        ponp2_split=pl.lit(split),
        **dict.fromkeys([*PEER_CUTOFFS, "PON-P2_class"], None) | {"AlphaMissense": "label"},
    )
    return replace(examples, table=table)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    data, run = Data(labelled_set("train", 0), labelled_set("test", 1)), Run(folder / "work")
    learner = replace(BOOSTED, features=("sift", "go_log_ratio"))
    fit_model(replace(RECIPES["pon-all"], learner=learner), data.train, folder / "pon-all", run)
    study = Study(data, TINY, folder, run, Model(folder / "pon-all"), swissprot=None)
    running.run_experiments(study, running.EXPERIMENTS, references={})
    return study


def test_the_results_name_their_size_and_hold_each_comparison(study):
    content = json.loads((study.output / "results.json").read_text())
    assert content["size"]["pon_p2"]["forests"] == 3
    # There are no ClinVar rows here, and no database for SIFT4G.
    assert set(running.EXPERIMENTS) - set(content["experiments"]) == {
        "pon-p2-clinvar",
        "pon-all-sift4g",
    }
    results = pl.read_csv(study.output / "results.tsv", separator="\t", infer_schema_length=None)
    assert results.filter(experiment="pon-p2-subsets")["method"].n_unique() == 12
    assert results.filter(experiment="pon-all-learners").height == 3
    assert results.filter(variants="test, of a training family")["rows"].item() == 0
    assert set(results.filter(method="AlphaMissense")["auc"]) == {1.0}
    assert results.filter(site="active_site")["harmful"].to_list() == [20, 12]


def test_a_second_run_repeats_nothing_unless_the_references_changed(study, monkeypatch, tmp_path):
    first = (study.output / "results.json").read_text()
    again = replace(study, output=tmp_path)
    monkeypatch.setitem(running.EXPERIMENTS, "pon-all-peers", lambda *_: iter([{"rows": 1}]))
    running.run_experiments(again, ["pon-all-peers"], references={})
    assert (tmp_path / "results.json").read_text() == first
    running.run_experiments(again, ["pon-all-peers"], references={"go": "newer"})
    changed = json.loads((tmp_path / "results.json").read_text())
    assert changed["experiments"] == {"pon-all-peers": [{"rows": 1}]}


def test_figures_give_the_paper_s_measures_from_its_counts():
    counts = [638, 909, 144, 113, 1102]
    labels = np.repeat([1, 0, 0, 1, 0], counts)
    calls = np.repeat([Call.PATHOGENIC, Call.NEUTRAL] * 2 + [Call.UNKNOWN], counts)
    table = pl.DataFrame({"label": labels, "protein": "P", "family": "F"})
    rejecting, forced = Figures("test", table).of("method", Scores(*[calls * 1.0] * 3, calls))
    measures = [round(rejecting[name], 2) for name in ("accuracy", "mcc", "opm", "coverage")]
    assert measures == [0.86, 0.71, 0.63, 0.62]
    assert forced["coverage"] == 1


def test_sift4g_s_table_is_read_by_its_column_letters(tmp_path):
    letters = "A B C D E F G H I K L M N P Q R S T V W X Y Z * -"
    values = " ".join(f"{index / 100:.4f}" for index in range(25))
    (tmp_path / "table").write_text(f"ID   UNK_ID; MATRIX\n  {letters}\n {values}\n {values}\n//\n")
    matrix = sift4g.read_table(tmp_path / "table")
    assert matrix.shape == (2, 20)
    assert matrix[1, [0, 1, 19]].tolist() == [0, 0.02, 0.21]


def test_the_command_names_the_missing_reference(tmp_path):
    with pytest.raises(SystemExit, match="make reference"):
        main([str(tmp_path), "-o", str(tmp_path / "results")])
