import shutil
import subprocess
import sys

import pytest

from tests.precompute.lab import PROTEINS, QUICK, files_of, largest_file, run_until_killed
from tolva import Predictor, SetupError
from tolva.errors import TolvaError
from tolva.evidence.gather import Task
from tolva.evidence.homologs.block import HomologBlock
from tolva.evidence.orthologs.block import OrthologBlock
from tolva.precompute import fill_store
from tolva.precompute.estimate import extrapolate, split_off_trial
from tolva.precompute.work import Outcome


def fill(progress=lambda *_: None):
    predictor = Predictor("fast", without="homologs", threads=1)
    return fill_store(predictor, list(predictor.references.proteome("human")), progress=progress)


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(OrthologBlock, "batch_residues", 1)


def test_it_stores_just_what_a_scan_would(home, other_home, proteome, homologs, tolva):
    assert "Computed: 8 " in tolva("precompute", proteome).err
    stored = files_of(home.store)
    fresh = tolva("scan", proteome, "--home", other_home.root)
    assert len(stored) == 3 * len(PROTEINS)
    assert stored == files_of(other_home.store)
    assert tolva("scan", proteome).out == fresh.out


def test_it_skips_what_is_there_and_mends_what_is_damaged(home, filled, tolva):
    name = min(filled)
    (home.store / name).write_bytes(filled[name][:-3])
    finished = tolva("precompute", "--proteome", "human", *QUICK)
    assert "Computed: 1 " in finished.err
    assert "Stored already: 7." in finished.err
    assert files_of(home.store) == filled


def test_the_estimate_comes_after_a_trial_alone(home, proteome, small_tasks, tolva):
    finished = tolva("precompute", proteome, *QUICK, "--estimate", "--threads", 2)
    assert "seconds on 2 cores and 0.1 MB of disk" in finished.err
    assert len(files_of(home.store)) == 2


def test_the_estimate_scales_with_residues_and_cores():
    tasks = [Task(OrthologBlock, ["key"], ["A" * length]) for length in (100, 300, 100, 500)]
    trial, rest = split_off_trial(tasks, cores=2)
    outcomes = [(task, Outcome({"key": bytes(5000)}, seconds=3.0)) for task in trial]
    assert extrapolate(outcomes, rest, cores=2) == (12.0, 8 * 8192)


def test_too_little_disk_is_refused_after_the_trial(home, proteome, small_tasks, monkeypatch):
    usage = shutil.disk_usage(home.root)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SetupError, match="needs about"):
        fill()
    assert len(files_of(home.store)) == 1


def test_a_failed_protein_is_named_and_the_rest_kept(home, proteome, tolva, monkeypatch):
    compute = OrthologBlock.compute

    def crashing(block, proteins):
        if any(protein.name == "P00003" for protein in proteins):
            raise SetupError("it crashed")
        return compute(block, proteins)

    monkeypatch.setattr(OrthologBlock, "compute", crashing)
    finished = tolva("precompute", proteome, "NOSUCH", *QUICK)
    assert finished.status == 1
    assert "P00003: orthologs: it crashed" in finished.err
    assert "NOSUCH is in no installed reference" in finished.err
    assert len(files_of(home.store)) == len(PROTEINS) - 1


def test_a_missing_program_stops_it_at_once(proteome, homologs, tolva, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(HomologBlock, "batch_residues", 1)
    finished = tolva("precompute", proteome, "--model", "fast")
    assert finished.status == 1
    assert finished.err.count("MMseqs2 is needed") == 1
    assert "P0000" not in finished.err


def test_a_damaged_index_stops_it_at_once(home, proteome, search_database, tolva):
    copy = home.references / "relatives"
    shutil.copytree(search_database, copy, ignore=shutil.ignore_patterns("*.idx"))
    finished = tolva("precompute", proteome, "--model", "fast")
    assert finished.status == 1
    assert finished.err.count("is damaged") == 1


def test_a_full_disk_is_an_error_and_leaves_nothing_partial(home, proteome):
    with largest_file(20), pytest.raises(SetupError, match="run out of disk space"):
        fill()
    assert [path.name for path in home.store.rglob("*") if path.is_file()] == ["format"]
    assert fill().computed == len(PROTEINS)


def test_cancelling_keeps_what_was_done(proteome, small_tasks):
    def cancel(task, done, total):
        if task == "Computing evidence" and done == 3:
            raise TolvaError

    with pytest.raises(TolvaError):
        fill(cancel)
    report = fill()
    assert (report.already_stored, report.computed) == (3, 5)


@pytest.mark.parametrize(
    ("event", "fragment", "count", "kept"),
    [("os.rename", "-format", 1, 0), ("os.rename", "orthologs-", 4, 3)],
)
def test_it_resumes_after_a_kill(other_home, proteome, filled, tolva, event, fragment, count, kept):
    command = ("precompute", proteome, *QUICK, "--home", other_home.root)
    run_until_killed(event, fragment, count, *command)
    assert f"Stored already: {kept}." in tolva(*command).err
    assert files_of(other_home.store) == filled


def test_two_at_once_fill_one_store(other_home, proteome, filled):
    program = "from tolva.cli import run; run()"
    command = [sys.executable, "-c", program, "precompute", proteome, *QUICK]
    both = [subprocess.Popen([*command, "--home", other_home.root]) for _ in range(2)]
    assert [each.wait() for each in both] == [0, 0]
    assert files_of(other_home.store) == filled


def test_it_needs_one_kind_of_input(proteome, tolva):
    assert tolva("precompute", *QUICK).status == 2
    assert tolva("precompute", proteome, "--proteome", "human", *QUICK).status == 2
