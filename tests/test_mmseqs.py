import shutil

import numpy as np
import pytest

from tests.support import example_sequence, program, relatives
from tolva import mmseqs
from tolva.alphabet import GAP
from tolva.errors import SetupError
from tolva.evidence.homologs.search import search

QUERY = example_sequence()[:200]
FAMILY = relatives(QUERY, np.linspace(0.6, 0.9, 8))


@pytest.fixture
def built(tmp_path, home):
    """Builds an index and then moves it, as a home may be moved."""
    program("mmseqs")
    moved = tmp_path / "a home, moved"

    def build():
        assert mmseqs.build_index(FAMILY, tmp_path / "first place", home) == len(FAMILY)
        return (tmp_path / "first place").rename(moved)

    yield build
    shutil.rmtree(moved, ignore_errors=True)


def as_set(rows):
    return {row.tobytes() for row in rows}


def test_a_small_database_is_small_and_takes_any_query(built, home):
    folder = built()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 10_000
    padding = 100_000 - len(QUERY)
    plain, single, unknown, long = search(
        [QUERY, "M", "X" * 80, "X" * padding + QUERY], [folder], home
    )
    assert (len(plain), single.shape, unknown.shape) == (len(FAMILY), (0, 1), (0, 80))
    assert as_set(long[:, padding:]) == as_set(plain) and (long[:, :padding] == GAP).all()


@pytest.mark.parametrize("ending", ["", ".index"])
def test_a_small_database_that_lost_its_last_line_is_damaged(built, home, ending):
    folder = built()
    path = folder / (mmseqs.INDEX_NAME + ending)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(SetupError, match="damaged"):
        search([QUERY], [folder], home)


def test_a_table_of_words_finds_the_same_whole_or_in_pieces(built, home, monkeypatch):
    folder = built()
    [expected] = search([QUERY], [folder], home)
    shutil.rmtree(folder)
    monkeypatch.setattr(mmseqs, "MOST_RESIDUES_WITHOUT_TABLE", 0)
    index = mmseqs.checked_index(built())
    assert mmseqs.has_word_table(index)
    assert as_set(search([QUERY], [folder], home)[0]) == as_set(expected)

    # With little memory, MMseqs2 writes numbered files that it reads as one.
    starts = np.loadtxt(f"{index}.index", int, usecols=1)
    first, second = (folder / f"{index.name}.{number}" for number in (0, 1))
    with index.rename(first).open("r+b") as whole:
        whole.seek(max(starts))
        second.write_bytes(whole.read())
        whole.truncate(max(starts))
    assert as_set(search([QUERY], [folder], home)[0]) == as_set(expected)
    second.unlink()
    with pytest.raises(SetupError, match="damaged"):
        mmseqs.checked_index(folder)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("kill -9 $$", "lack of memory"),
        ("exit 137", "lack of memory"),
        ("echo Cannot close data file /tmp/x; exit 1", "/tmp/x. That disk is probably full"),
        ("echo $MMSEQS_NUM_THREADS threads; exit 1", "status 1. 7 threads$"),
    ],
)
def test_a_failure_names_its_cause_and_threads_follow_the_grant(home, monkeypatch, script, said):
    stand_in = home.root / "mmseqs"
    stand_in.write_text(f"#!/bin/sh\n{script}\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(home.root))
    monkeypatch.delenv("MMSEQS_NUM_THREADS", raising=False)
    monkeypatch.setattr(mmseqs, "available_cores", lambda: 7)
    with pytest.raises(SetupError, match=said):
        mmseqs.run_mmseqs(home, "indexdb")
