import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

from tests.reference.samples import fasta, protein
from tests.web.servers import (
    LARGE,
    MANY,
    SMALL,
    Mailbox,
    Process,
    ended,
    eventually,
    in_process,
    submit,
)
from tolva.errors import SetupError
from tolva.evidence.block import LANGUAGE_MODEL
from tolva.files import PARTIAL_PREFIX
from tolva.web import effort
from tolva.web.jobs import worker
from tolva.web.jobs.queue import MOST_STARTS, JobQueue
from tolva.web.jobs.table import FORMAT
from tolva.web.settings import Limits, Settings

ANNOTATED = (files("tolva.web") / "samples" / "btk.vcf").read_text()
SAMPLE = Path(__file__).parent / "format-1"


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def change_table(home, statement):
    with closing(sqlite3.connect(home.jobs / "jobs.sqlite", isolation_level=None)) as connection:
        connection.execute(statement)


def test_after_kill_9_every_job_ends_once_and_the_log_holds_nothing_private(home, tmp_path):
    slow = {"mode": "scan", "sequences": fasta({f"secret{n}": protein(n, 400) for n in range(4)})}
    with Mailbox(tmp_path, refusals=1000) as mailbox:
        options = ("--smtp", mailbox.url, "--mail-from", "tolva@example.org")
        with Process(home, *options, SSL_CERT_FILE=mailbox.certificate) as first:
            noted = {"variants": ANNOTATED, "genes": "BTK, secret"}
            assert "secret" in first.client.post("/api/predict", json=noted).json()["notes"][0]
            requests = (slow, LARGE, SMALL)
            jobs = [
                submit(first.client, request | {"email": f"secret{number}@example.org"})
                for number, request in enumerate(requests)
            ]
            eventually(lambda: "A mail was not sent: SMTPDataError 451" in first.log)
            eventually(lambda: len(list(home.store.glob("*/??/*"))) > 1)  # the first is under way
            first.process.kill()
            eventually(lambda: has_ended(first.workers[0]))
        mailbox.refusals = 0
        (orphan := home.jobs / ("0" * 32)).mkdir()
        (partial := home.jobs / jobs[0][-32:] / f"{PARTIAL_PREFIX}results.parquet").touch()
        with Process(home, *options, SSL_CERT_FILE=mailbox.certificate) as second:
            rows = [ended(second.client, job)["summary"]["rows"] for job in jobs]
            assert rows == [4 * 400 * 19, MANY, 2] and not orphan.exists()
            assert not partial.exists()
            eventually(lambda: all(second.client.get(j).json()["mail"] == "sent" for j in jobs))
        assert has_ended(second.workers[0])
    recipients = sorted(message["To"] for message in mailbox.messages)
    assert recipients == [f"secret{number}@example.org" for number in range(3)]
    log = first.log + second.log
    assert log.count("A job ended") == 2
    assert not [text for text in ("secret", "R28C", *(job[-32:] for job in jobs)) if text in log]


def test_a_crash_or_a_cancellation_stops_only_its_own_job(home):
    with Process(home) as server:
        client = server.client
        crashed, cancelled, last = (submit(client, LARGE) for _ in range(3))
        os.kill(eventually(lambda: server.workers)[0], signal.SIGKILL)
        os.kill(stuck := eventually(lambda: server.workers[1:])[0], signal.SIGSTOP)
        assert "crashed" in ended(client, crashed)["error"]["message"]
        assert "crashed" in client.get(crashed[4:]).text
        assert client.post("/api/predict", json=SMALL).status_code == 200
        assert client.post(f"{cancelled}/cancel").json()["state"] == "cancelled"
        assert ended(client, last)["state"] == "done" and has_ended(stuck)
        assert client.post(f"{last}/cancel").json()["state"] == "done"
        assert client.get(cancelled).json()["state"] == "cancelled"


def test_a_job_has_a_time_limit(home):
    with in_process(home, limits=Limits(job_hours=1e-6)) as client:
        assert "limit of 1e-06 hours" in ended(client, submit(client, LARGE))["error"]["message"]


def test_a_job_that_the_server_keeps_dying_of_is_given_up(home):
    with in_process(home, workers=0) as client:
        job = submit(client, LARGE)
    change_table(home, f"UPDATE jobs SET state = 'running', starts = {MOST_STARTS}")
    with in_process(home) as client:
        assert "The server died" in client.get(job).json()["error"]["message"]


def test_jobs_compute_their_evidence_on_a_cluster(home):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with (
        dask.config.set({"temporary-directory": str(home.root)}),
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster,
        in_process(home, scheduler=cluster.scheduler_address) as client,
    ):
        assert ended(client, submit(client, LARGE))["summary"]["statuses"] == {"scored": MANY}
        assert cluster.workers[0].state.executed_count > 0


def test_the_first_format_still_opens_and_a_newer_one_is_refused(home):
    shutil.copytree(SAMPLE, home.jobs)
    with in_process(home) as client:
        jobs = [f"/api/jobs/{name}" for name in client.app.state.service.queue.table.all()]
        assert [ended(client, job)["summary"]["rows"] for job in jobs] == [2, 2]
        for job in jobs:
            assert "mine\tT33P" in client.get(f"{job}/download/tsv").text
            assert client.get(f"{job}/rows/1").json()["effects"]
    change_table(home, f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(SetupError, match=f"has format {FORMAT + 1}.*Upgrade tolva"):
        JobQueue(Settings(home))


def test_a_truncated_database_is_an_error_and_no_job_is_removed(home):
    shutil.copytree(SAMPLE, home.jobs)
    for size in (5000, 0):
        os.truncate(home.jobs / "jobs.sqlite", size)
        with pytest.raises(SetupError, match="job database"):
            JobQueue(Settings(home))
    assert len(list(home.jobs.glob("*/input.json"))) == 2


def test_one_home_has_one_server(home, client):
    with pytest.raises(SetupError, match="Another tolva server"):
        JobQueue(Settings(home))


def test_by_default_a_stuck_job_does_not_hold_up_the_next(home):
    with in_process(home, workers=Settings.workers) as client:
        others = set(multiprocessing.active_children())
        stuck = submit(client, LARGE)
        [process] = eventually(lambda: set(multiprocessing.active_children()) - others)
        os.kill(process.pid, signal.SIGSTOP)
        assert ended(client, submit(client, LARGE))["state"] == "done"
        assert client.get(stuck).json()["state"] == "running"


def test_a_large_language_model_runs_only_in_a_worker_that_ends_when_idle(home, monkeypatch):
    monkeypatch.setattr(effort, "QUICK_LANGUAGE_MODELS", (None,))
    with in_process(home) as client:
        job = client.post("/api/predict", json=SMALL).headers["location"]
        assert ended(client, job)["state"] == "done"
        assert client.post("/api/predict", json=SMALL).status_code == 200
        assert client.get(f"{job}/rows/1").json()["effects"]
        shutil.rmtree(home.store)
        assert "takes a job" in client.get(f"{job}/rows/1/protein").json()["message"]
        blocks = client.app.state.service.engine.default.gatherer.blocks
        assert [block._loaded for block in blocks if block.name == LANGUAGE_MODEL] == [None]
        [process] = multiprocessing.active_children()
        monkeypatch.setattr(worker, "LONGEST_IDLE_SECONDS", 0)
        eventually(lambda: has_ended(process.pid))
