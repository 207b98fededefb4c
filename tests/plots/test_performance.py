"""Curves and cuboids show the numbers that `tolva evaluate` measures."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import program
from tolva import InputError
from tolva.evaluation.measures import auc
from tolva.evaluation.report import evaluate
from tolva.plots.cuboids import MEASURES, cuboids_figure
from tolva.plots.curves import calibration_figure, coverage_figure, roc_figure
from tolva.plots.sources import named_paths, read_measures

ROWS = pl.DataFrame(
    {
        "protein": "p",
        "substitution": [f"A{position}C" for position in range(1, 7)],
        "label": [1, 1, 0, 0, 0, 0],
        "probability": [0.95, 0.45, 0.92, 0.42, 0.05, 0.05],
        "class": ["pathogenic", "unknown", "pathogenic", "unknown", "neutral", "neutral"],
    }
)


def measures_in(path, **options):
    return read_measures("m", path, **{"group": None, "peer": None, "rejection": True} | options)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0]))))
def test_the_area_under_the_drawn_curve_is_the_auc(pairs):
    rows = pl.DataFrame([(0, 0.5), (1, 0.5), *pairs], ["label", "probability"], orient="row")
    (curve,) = roc_figure({"m": rows}).data
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(auc(rows["label"], rows["probability"]))


def test_calibration_and_coverage_weigh_both_classes_alike():
    (bins,) = calibration_figure({"m": ROWS}).data
    assert bins.y == pytest.approx([0, 2 / 3, 2 / 3])
    curve, rule = coverage_figure({"m": ROWS}).data
    assert curve.x == pytest.approx([4 / 8, 5 / 8, 6 / 8, 1])
    assert curve.y == pytest.approx([1, 4 / 5, 5 / 6, 5 / 8])
    assert (rule.x[0], rule.y[0]) == pytest.approx((5 / 8, 4 / 5))


@pytest.mark.parametrize(("rejection", "suffix"), [(True, "_with_rejection"), (False, "")])
def test_every_source_gives_the_same_cuboid(rejection, suffix, tmp_path):
    report = evaluate(ROWS)
    values = dict(report.select("measure", "value").rows())
    expected = {name: values[name + suffix] for name in MEASURES}
    for table in (ROWS, report, pl.DataFrame({"Method": "m", **expected})):
        table.write_csv(tmp_path / "t.csv")
        found = measures_in(tmp_path / "t.csv", rejection=rejection)["m"]
        assert {name: found[name] for name in MEASURES} == pytest.approx(expected)
    outline, faces, *_ = cuboids_figure({"m": expected}).data
    volume = np.ptp(faces.x) * np.ptp(faces.y) * np.ptp(faces.z)
    assert volume / 8 == pytest.approx(values["opm" + suffix])
    assert (faces.y.max(), -faces.y.min()) == (expected["sensitivity"], expected["specificity"])
    assert outline.name == f"m, OPM {values['opm' + suffix]:.2f}"


def test_a_peer_is_drawn_on_its_own_rows(tmp_path):
    calls = pl.Series(["pathogenic", "pathogenic", "neutral", None, "neutral", None])
    peers = ROWS.select("protein", "substitution", Other_class=calls)
    evaluate(ROWS, peers=peers).write_csv(tmp_path / "t.csv")
    found = measures_in(tmp_path / "t.csv", peer="Other")
    assert {name: each["specificity"] for name, each in found.items()} == {"m": 0.5, "Other": 1}


def test_numbers_that_would_mislead_are_refused(tmp_path):
    with pytest.raises(InputError, match="both classes"):
        roc_figure({"m": ROWS.filter(label=1)})
    with pytest.raises(InputError, match="needs probabilities"):
        calibration_figure({"m": ROWS.with_columns(pl.col("probability") * 100)})
    pl.DataFrame({"method": "m", **dict.fromkeys(MEASURES, 85)}).write_csv(tmp_path / "t.csv")
    with pytest.raises(InputError, match="percentages"):
        measures_in(tmp_path / "t.csv")


def test_sources_are_named_by_their_files_or_by_the_user():
    assert list(named_paths(["a/ours.tsv.gz", "PON-P2=b/ours.tsv"])) == ["ours", "PON-P2"]


def test_from_evaluate_to_an_image(tolva, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", program("chromium"))
    monkeypatch.chdir(tmp_path)
    ROWS.select("protein", "substitution", "label").write_csv("labels.csv")
    (tmp_path / "p.fasta").write_text(">p\nAAAAAAKLMW\n")
    tolva("evaluate", "labels.csv", "--fasta", "p.fasta", "--predictions", "ours.csv")
    saved = pl.read_csv("ours.csv")
    assert tolva("plot", "roc", "<i>ours=ours.csv", "-o", "roc.svg").status == 0
    area = auc(saved["label"], saved["probability"])
    assert f"<i>ours, AUC {area:.3f}" in ElementTree.parse("roc.svg").getroot().itertext()

    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "absent"))
    run = tolva("plot", "roc", "ours.csv", "-o", "roc.png")
    assert (run.status, "needs Chrome or Chromium" in run.err) == (1, True)


def test_a_missing_extra_is_one_line(tmp_path):
    script = (
        "import sys; sys.modules['plotly'] = None; from tolva.cli import main; "
        "main(['plot', 'roc', 'a.tsv', '-o', 'a.html'])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stderr.count("\n") == 1
    assert "package plotly, which is not installed. Run: pip install 'tolva[plots]'" in run.stderr
