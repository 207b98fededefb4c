"""Choosing rows, families, splits and settings."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import program
from tests.training import toy
from tolva import InputError, UsageError
from tolva.inputs.pfam import read_main_domains
from tolva.training.choosing import distinct_rows, rows_where
from tolva.training.families import with_families
from tolva.training.overrides import parse_settings, recipe_with
from tolva.training.recipe import Run
from tolva.training.recipes import RECIPES
from tolva.training.splitting import with_splits

ROWS = pl.DataFrame(
    {"Disease": ["XLA", "xla; other", "CF", None], "stars": [0, 1, 2, None], "n": [1, 2, 3, 4]}
)


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["disease=xla"], [1]),
        (["disease=xla", "disease = CF"], [1, 3]),
        (["disease~XLA", "stars>=1"], [2]),
        (["disease!=xla", "disease!=cf"], [2, 4]),
        (["stars<=1"], [1, 2]),
    ],
)
def test_where(conditions, kept):
    assert rows_where(ROWS, conditions)["n"].to_list() == kept


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("stars", "is COLUMN=VALUE"),
        ("gene=BTK", "no column 'gene'; they have Disease"),
        ("disease=ALS", "include: CF, XLA"),
        ("stars>=many", "needs a number"),
    ],
)
def test_where_that_cannot_hold(condition, message):
    with pytest.raises(UsageError, match=message):
        rows_where(ROWS, [condition])


def test_conflicts_are_found_by_sequence_and_repeats_count_once(caplog):
    rows = [("a", "1", "A2C", 1, 0), ("twin", "1", "A2C", 0, 0), ("b", "2", "A2C", 1, 0)]
    rows += [("a", "1", "A2D", 1, None), ("a", "1", "A2D", 1, 2)]
    table = pl.DataFrame(
        rows, ["protein", "digest", "substitution", "label", "stars"], orient="row"
    )
    assert distinct_rows(table).rows() == [rows[4], rows[2]]
    assert (
        "1 substitutions that are labelled both harmful and neutral, such as a A2C" in caplog.text
    )


def test_pfam_families_follow_the_domain_that_covers_most(tmp_path, home):
    (tmp_path / "pfam.tsv").write_text(
        "#Pfam-A regions\n"
        "A\t1\t100\t1\t100\tPF00001\tone\nB\t1\t90\t1\t90\tPF00001\tone\n"
        "B\t91\t150\t91\t150\tPF00002\ttwo\nB\t151\t210\t151\t210\tPF00002\ttwo\n"
        "C\t5\t50\t5\t50\tPF00002\ttwo\n"
    )
    program("mmseqs")
    first = toy.protein("a")
    sequences = {"a": first, "b": toy.protein("b"), "c": toy.protein("c"), "part of a": first[:35]}
    rows = pl.DataFrame({name: list(sequences) for name in ("protein", "sequence_id", "digest")})
    domains = read_main_domains(tmp_path / "pfam.tsv")
    found = with_families(rows, sequences, domains, home, Run(tmp_path))
    assert found["family"].to_list() == ["PF00001", "PF00002", "PF00002", "PF00001"]
    with pytest.raises(InputError, match="names none of the proteins"):
        with_families(rows, sequences, {"X": "PF00001"}, home, Run(tmp_path))


@settings(max_examples=15)
@given(st.lists(st.integers(1, 60), min_size=5, max_size=30), st.integers(0, 2**32 - 1))
def test_no_family_is_ever_divided(sizes, seed):
    pairs = [(str(name), label) for name, size in enumerate(sizes) for label in (0, 1) * size]
    dealt = with_splits(pl.DataFrame(pairs, ["family", "label"], orient="row"), 0.2, seed)
    assert sorted(dealt.select("family", "label").rows()) == sorted(pairs)
    assert dealt.n_unique(["family", "split", "fold"]) == len(sizes)
    assert (dealt["split"] == "test").mean() < 0.4


def test_a_split_that_divides_families_is_kept_with_a_warning(caplog):
    rows = pl.DataFrame({"family": list("aabbccddeee"), "label": [0, 1] * 5 + [1]})
    dealt = with_splits(rows.with_columns(split=pl.Series(["train"] * 10 + ["test"])), 0.2, 0)
    assert dealt.filter(split="test").height == 1
    assert "divides 1 families, such as e" in caplog.text


def test_settings_reach_nested_values_and_leave_the_recipe_alone():
    texts = ["network.epochs=3", "network.dropout = 0", "network.block_dropout.homologs=0.5"]
    network = recipe_with("fast", parse_settings(texts)).learner.network
    assert (network.epochs, network.dropout, network.block_dropout["homologs"]) == (3, 0.0, 0.5)
    assert RECIPES["fast"].learner.network.block_dropout["homologs"] != 0.5
    trees = recipe_with("pon-all", parse_settings(["kind=xgboost", 'features=["sift"]'])).learner
    assert (trees.kind, trees.features) == ("xgboost", ("sift",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epochs", "is NAME=VALUE"),
        ("epochs=3", "no setting 'epochs'; it has .*network.epochs"),
        ("network.epochs=2.5", "is a whole number"),
        ("network.epochs=true", "is a whole number"),
        ("network.members=0", "1 or more"),
        ("network.dropout=nan", "0 or more"),
    ],
)
def test_settings_that_cannot_work(text, message):
    with pytest.raises(UsageError, match=message):
        recipe_with("fast", parse_settings([text]))
