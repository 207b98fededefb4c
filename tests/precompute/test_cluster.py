import os
import socket
import subprocess
import sys

import dask
import pytest
from distributed import LocalCluster

from tests.precompute.lab import PROTEINS, QUICK, add_orthologs, files_of
from tolva import Predictor, SetupError
from tolva.evidence.esm import block as language_model
from tolva.evidence.esm.block import LanguageModelBlock
from tolva.evidence.orthologs.block import OrthologBlock
from tolva.home import Home
from tolva.precompute import fill_store
from tolva.precompute.cluster import connected
from tolva.protein import Protein
from tolva.reference import building

LOOPBACK = "127.0.0.1"
FATAL_PROTEIN = """
import os
from tolva.evidence.orthologs.block import OrthologBlock
OrthologBlock.compute = lambda block, proteins, compute=OrthologBlock.compute: (
    os._exit(1) if any(each.name == "P00003" for each in proteins) else compute(block, proteins)
)
"""


NO_TOLVA = """
from distributed import versions
versions._version_cached = lambda name, of=versions._version_cached: (
    None if name == "tolva" else of(name)
)
"""


class Cluster:
    def __init__(self, local, scratch):
        self.local, self.address, self.scratch = local, local.scheduler_address, scratch
        self.workers = []

    def add_workers(self, count, home, *options):
        command = [
            *(sys.executable, "-m", "distributed.cli.dask_worker", self.address, *options),
            *("--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
            *("--no-nanny", "--nthreads", "1", "--local-directory", self.scratch),
        ]
        settings = os.environ | {"TOLVA_HOME": str(home.root)}
        self.workers += [subprocess.Popen(command, env=settings) for _ in range(count)]
        self.local.wait_for_workers(count, timeout=120)


@pytest.fixture
def cluster(tmp_path):
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
        ) as local,
    ):
        started = Cluster(local, tmp_path / "dask")
        try:
            yield started
        finally:
            for worker in started.workers:
                worker.kill()
                worker.wait()


def threaded_cluster(workers):
    loopback = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0", "protocol": "tcp"}
    return LocalCluster(n_workers=workers, threads_per_worker=1, processes=False, **loopback)


def fill(predictor, **options):
    return fill_store(predictor, list(predictor.references.proteome("human")), **options)


def test_results_equal_local_ones_though_a_worker_is_killed(
    home, other_home, homologs, cluster, monkeypatch
):
    for block in LanguageModelBlock, OrthologBlock:
        monkeypatch.setattr(block, "batch_residues", 1)
    cluster.add_workers(2, other_home)

    def kill_one(task, done, total):
        if task == "Computing evidence" and done > total / 2:
            cluster.workers[0].kill()

    report = fill(Predictor(), scheduler=cluster.address, progress=kill_one)
    assert cluster.workers[0].wait() == -9
    assert (report.computed, report.failures) == (len(PROTEINS), {})
    assert not other_home.store.exists()
    fill(Predictor(home=other_home.root))
    assert files_of(home.store) == files_of(other_home.store)


def test_a_worker_with_other_references_is_an_error(
    home, proteome, homologs, cluster, tmp_path, tolva
):
    theirs = Home(tmp_path / "theirs")
    building.add(theirs, "proteins", [proteome], homologs=False)
    add_orthologs(theirs, tmp_path / "others", position=8)
    cluster.add_workers(1, theirs)
    for differing, left_out in ("orthologs", "homologs"), ("homologs", "orthologs"):
        options = "--model", "fast", "--without", left_out, "--scheduler", cluster.address
        finished = tolva("precompute", proteome, *options)
        assert finished.status == 1
        assert f"home {theirs.root}: Its {differing} would differ" in finished.err
    assert not files_of(home.store)

    def stop_scheduler(task, done, total):
        if task == "Computing evidence":
            cluster.local.close()

    predictor = Predictor("fast", home=theirs.root, without="homologs")
    predictor.gatherer.blocks[-1].batch_residues = 1
    with pytest.raises(SetupError, match="was lost"):
        fill(predictor, scheduler=cluster.address, progress=stop_scheduler)


def test_a_protein_that_kills_workers_is_reported(other_home, cluster):
    cluster.local.scheduler.allowed_failures = 0
    cluster.add_workers(3, other_home, "--preload", FATAL_PROTEIN)
    predictor = Predictor("fast", without="homologs")
    proteins = list(predictor.references.proteome("human"))[1:4]
    report = fill_store(predictor, proteins, scheduler=cluster.address)
    assert "died" in report.failures["P00003"]
    assert report.computed == 2


def test_a_wrong_address_is_one_line(proteome, tolva):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{deaf.getsockname()[1]}"
        finished = tolva("precompute", proteome, *QUICK, "--scheduler", address)
    assert finished.status == 1
    assert "No Dask scheduler answers" in finished.err
    secure = tolva("precompute", proteome, *QUICK, "--scheduler", address.replace("tcp", "tls"))
    assert (secure.status, "certificates" in secure.err) == (1, True)
    for address in "", f"nonsense://{LOOPBACK}":
        assert tolva("precompute", proteome, *QUICK, "--scheduler", address).status == 2


def test_an_adaptive_cluster_starts_workers_that_load_the_weights_once(home, monkeypatch):
    loaded, encoder = [], language_model.Encoder
    monkeypatch.setattr(language_model, "Encoder", lambda path: loaded.append(1) or encoder(path))
    predictor = Predictor()
    with threaded_cluster(0) as local:
        local.adapt(minimum=0, maximum=1, interval="50ms")
        for name, sequence in list(PROTEINS.items())[:2]:
            proteins = [Protein(name, sequence)]
            assert fill_store(predictor, proteins, scheduler=local.scheduler_address).computed == 1
    assert len(loaded) == 1


def test_a_worker_without_tolva_gets_no_task(home, proteome, cluster, tolva):
    cluster.add_workers(1, home, "--preload", NO_TOLVA)
    finished = tolva("precompute", proteome, *QUICK, "--scheduler", cluster.address)
    assert (finished.status, "has no tolva" in finished.err) == (1, True)
    assert not files_of(home.store)


def test_a_client_that_has_closed_is_a_lost_scheduler(home):
    with threaded_cluster(0) as local, connected(local.scheduler_address, Predictor()) as workers:
        workers._client.close()
        with pytest.raises(SetupError, match="was lost"):
            workers.cores()
