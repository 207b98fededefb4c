"""The shipped accurate model, whose evidence is kept tile by tile."""

from zipfile import ZipFile

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.support import example_sequence, fasta_text
from tolva import Predictor
from tolva.evidence.esm.tiles import tiles_for
from tolva.precompute.store_contents import entries

BTK = example_sequence()
PROTEINS = {"long": BTK, "single": "W"}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory, language_models):
    home = tmp_path_factory.mktemp("home")
    (home / "language-models").symlink_to(language_models)
    predictor = Predictor("accurate", home=home, threads=2)
    return predictor, predictor.scan(PROTEINS)


def test_known_btk_variants(loaded):
    results = loaded[0].predict("long:R525Q", "long:R28C", "long:A207T", fasta=PROTEINS)
    assert results["class"].to_list() == ["pathogenic", "pathogenic", "neutral"]
    assert loaded[1]["probability"].is_between(loaded[1]["lower"], loaded[1]["upper"]).all()


def test_alanine_is_among_the_mildest_replacements_and_proline_the_worst(loaded):
    means = loaded[1].group_by(to=pl.col("substitution").str.tail(1)).agg(pl.mean("probability"))
    ranked = means.sort("probability")["to"].to_list()
    assert ranked.index("A") < 8
    assert ranked.index("P") > 16


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.lists(st.integers(0, 19 * 660 - 1), min_size=1, max_size=30))
def test_an_answer_does_not_depend_on_its_company(loaded, rows):
    predictor, scan = loaded
    found = predictor.predict(scan[rows].select("protein", "substitution"), fasta=PROTEINS)
    assert_frame_equal(found, scan[rows], check_exact=True)


def test_only_the_tile_asked_about_is_computed_and_it_gives_the_same_answer(loaded, home):
    first_of_last_tile = tiles_for(len(BTK))[-1].keep_start
    expected = loaded[1][19 * first_of_last_tile : 19 * len(BTK) : 500]
    asked = expected.select("protein", "substitution")
    found = Predictor("accurate", threads=1).predict(asked, fasta=PROTEINS)
    assert_frame_equal(found, expected, check_exact=True)
    assert len(list(entries(home.store))) == 1


def test_precompute_and_export_know_a_protein_by_its_tiles(loaded, tolva, tmp_path):
    (fasta := tmp_path / "btk.fasta").write_text(fasta_text({"btk": BTK}))
    home = "--home", loaded[0].home.root
    stored = set(entries(loaded[0].home.store))
    assert tolva("precompute", fasta, "--model", "accurate", *home).status == 0
    assert tolva("store", "prune", *home).status == 0
    assert set(entries(loaded[0].home.store)) == stored
    assert tolva("store", "export", tmp_path / "btk.zip", fasta, *home).status == 0
    with ZipFile(tmp_path / "btk.zip") as archive:
        assert len(archive.namelist()) == 1 + len(tiles_for(len(BTK)))
