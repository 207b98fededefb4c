"""The shipped standard model, with no reference installed."""

import json
import shutil
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tolva as package
from tests.support import EXAMPLES, example_sequence
from tolva import InputError, Predictor, SetupError, UsageError
from tolva.evidence.esm.block import LanguageModelBlock
from tolva.models.model import SHIPPED

BTK = example_sequence()
FASTA = EXAMPLES / "btk.fasta"
PROTEINS = {"long": BTK, "short": BTK[:40], "single": "W"}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory, language_models):
    home = tmp_path_factory.mktemp("home")
    (home / "language-models").symlink_to(language_models)
    predictor = Predictor(home=home, offline=True, threads=2)
    return predictor, predictor.scan(PROTEINS)


def test_known_btk_variants(loaded):
    results = loaded[0].predict("Q06187:R525Q", "Q06187:A207T", fasta=FASTA)
    assert results["class"].to_list() == ["pathogenic", "neutral"]
    assert results["acmg"].str.head(3).to_list() == ["PP3", "BP4"]
    assert set(results["evidence"]) == {"sequence,language_model"}


def test_scan_lists_19_changes_of_each_residue_within_their_intervals(loaded):
    scan = loaded[1]
    assert scan.height == scan.n_unique(["protein", "substitution"]) == 19 * (659 + 40 + 1)
    assert scan["substitution"].gather([0, 18, 19]).to_list() == ["M1A", "M1Y", "A2C"]
    assert scan["probability"].is_between(scan["lower"], scan["upper"]).all()
    assert scan.filter(pl.col("class") == "pathogenic")["lower"].min() >= 0.5
    assert scan.filter(pl.col("class") == "neutral")["upper"].max() <= 0.5
    assert set(scan["class"]) == {"pathogenic", "neutral", "unknown"}
    assert scan["acmg"].null_count() == scan.height, "the species is not known"


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.lists(st.integers(0, 19 * 700 - 1), min_size=1, max_size=30))
def test_an_answer_does_not_depend_on_its_company(loaded, rows):
    predictor, scan = loaded
    expected = scan[rows]
    found = predictor.predict(expected.select("protein", "substitution"), fasta=PROTEINS)
    assert_frame_equal(found, expected, check_exact=True)


def test_fresh_alone_and_on_one_thread_equals_stored_in_a_batch(loaded):
    predictor, scan = loaded
    alone = Predictor(threads=1)
    assert_frame_equal(
        pl.concat(alone.scan({name: PROTEINS[name]}) for name in PROTEINS), scan, check_exact=True
    )
    assert_frame_equal(predictor.scan(PROTEINS), scan, check_exact=True)


def test_a_second_run_computes_nothing(monkeypatch):
    first = package.scan({"short": BTK[:40]})
    monkeypatch.delattr(LanguageModelBlock, "compute")
    assert package.scan({"renamed": BTK[:40]})["probability"].equals(first["probability"])


def test_every_row_comes_back_in_order_with_its_reason(loaded):
    asked = {
        "Q06187:K28C": "reference_mismatch",
        "Q06187:R28C": "scored",
        "Q06187:R660C": "position_out_of_range",
        "NOBODY:R28C": "unknown_protein",
        "Q06187:R28R": "not_missense",
        "Q06187:R28*": "not_missense",
        "Q06187:R28del": "not_missense",
        "Q06187:R28H": "scored",
    }
    results = loaded[0].predict(*asked, fasta=FASTA)
    assert results["status"].to_list() == list(asked.values())
    scored = results["status"] == "scored"
    assert results["probability"].is_not_null().equals(scored)
    assert results["message"].is_null().equals(scored)
    assert "which has R at 28" in results["message"][0]


def test_alanine_is_among_the_mildest_replacements_and_proline_the_worst(loaded):
    means = loaded[1].group_by(to=pl.col("substitution").str.tail(1)).agg(pl.mean("probability"))
    ranked = means.sort("probability")["to"].to_list()
    assert ranked.index("A") < 8
    assert ranked.index("P") > 16


def test_odd_residues_are_left_out_and_the_others_scored(loaded):
    odd = {"odd": BTK[:20] + "UXBZ" + BTK[24:60]}
    assert loaded[0].scan(odd)["probability"].count() == 19 * 56
    results = loaded[0].predict("odd:U21C", "odd:A22C", "odd:R28C", fasta=odd)
    assert results["status"].to_list() == ["nonstandard_residue", "reference_mismatch", "scored"]


def test_the_start_codon_is_scored_flagged_and_given_no_acmg_strength(loaded):
    row = loaded[0].predict("Q06187:M1R", fasta=FASTA).row(0, named=True)
    assert (row["class"], row["acmg"]) == ("pathogenic", None)
    assert "start_codon" in row["flags"]


def test_changes_with_no_protein_mean_the_only_one_supplied(loaded):
    changes = pl.DataFrame({"substitution": ["R28C"]})
    assert loaded[0].predict(changes, fasta=FASTA)["protein"].to_list() == ["Q06187"]
    with pytest.raises(InputError, match="names no protein"):
        loaded[0].predict(changes, fasta=PROTEINS)


def test_scan_keeps_an_unknown_identifier_in_its_place(loaded):
    results = loaded[0].scan("single", "NOBODY", "short", fasta=PROTEINS)
    assert results["protein"].unique(maintain_order=True).to_list() == ["single", "NOBODY", "short"]
    assert results["status"][19] == "unknown_protein"


@pytest.mark.parametrize("options", [{"model": "best"}, {"without": "luck"}, {"isoform": "any"}])
def test_a_wrong_option_names_the_choices(options):
    with pytest.raises(UsageError, match=r"standard|homologs|canonical"):
        Predictor(**options)


def test_fast_says_how_to_get_a_reference(tolva):
    finished = tolva("scan", FASTA, "--model", "fast")
    assert (finished.status, finished.out) == (1, "")
    assert "tolva reference install swissprot" in finished.err


@pytest.mark.parametrize("name", ["manifest.json", "network.onnx", "tables.safetensors"])
def test_a_truncated_model_is_an_error(tmp_path, name):
    folder = shutil.copytree(SHIPPED / "standard", tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:-100])
    with pytest.raises(SetupError, match="damaged"):
        Predictor(folder)


def test_a_model_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(SetupError, match="Upgrade tolva"):
        Predictor(tmp_path)


def test_scan_writes_results_and_versions(tolva, tmp_path):
    assert tolva("scan", FASTA, "-o", tmp_path / "btk.csv").status == 0
    assert pl.read_csv(tmp_path / "btk.csv").height == 19 * 659
    metadata = json.loads((tmp_path / "btk.csv.meta.json").read_text())
    assert (metadata["tolva"], metadata["model"]["name"]) == (package.__version__, "standard")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "polars"}),
        (
            ["predict", "R28C", "--fasta", str(FASTA)],
            {"torch", "sklearn", "lightgbm", "plotly", "fastapi", "dask"},
        ),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    code = f"import sys, tolva.cli; assert not tolva.cli.main({arguments}); print(*sys.modules)"
    finished = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not unwanted & set(finished.stdout.split())


def test_a_change_that_fits_among_many_that_do_not_is_flagged(loaded):
    def flags(*others):
        results = loaded[0].predict("Q06187:R28W", "twin:R28W", *others, fasta=proteins)
        return ["numbering_in_doubt" in (each or "") for each in results["flags"][:2]]

    proteins = {"Q06187": BTK, "twin": BTK}
    misfits = ["Q06187:W2C", "Q06187:W3C", "Q06187:W9999C"]
    assert flags(*misfits) == [True, False]
    assert flags(*misfits[:2] * 3) == [False, False]
    assert flags(*misfits, "Q06187:A2C", "Q06187:A3C") == [False, False]


def test_a_scan_too_long_for_its_format_is_refused_before_any_evidence(tolva, tmp_path, home):
    (tmp_path / "long.fasta").write_text(f">long\n{BTK * 84}\n")
    for suffix in ("html", "xlsx"):
        finished = tolva("scan", tmp_path / "long.fasta", "-o", tmp_path / f"out.{suffix}")
        assert finished.status == 2 and "can hold at most" in finished.err
    assert not (home.root / "store").exists()


def test_a_table_read_and_scored_in_pieces_gives_the_same(loaded, tmp_path, monkeypatch):
    lines = [f"Q06187\t{BTK[at]}{at + 1}P" + "\tnote" * (at == 9) for at in range(11)]
    (tmp_path / "changes.tsv").write_text("\n".join(["protein\tvariant\tremark", *lines]))
    whole = loaded[0].predict(tmp_path / "changes.tsv", fasta=FASTA, keep_columns=True)
    monkeypatch.setattr("tolva.inputs.sheet._CHARACTERS_AT_ONCE", 7)
    monkeypatch.setattr("tolva.prediction.predictor.ROWS_AT_ONCE", 4)
    parts = list(
        loaded[0].predict_batches(tmp_path / "changes.tsv", fasta=FASTA, keep_columns=True)
    )
    assert len(parts) == 3 and pl.concat(parts).equals(whole)
