"""Hands tasks to a Dask cluster, and takes the finished entries back over the network."""

import logging
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import cast

from distributed import Client, Future, KilledWorker, as_completed

from tolva import __version__
from tolva.errors import SetupError, UsageError
from tolva.evidence.gather import Task
from tolva.precompute.work import Outcome, Outcomes, one_by_one
from tolva.precompute.worker import Job, perform_on_worker
from tolva.prediction.predictor import Predictor

TASKS_FOR_EACH_CORE = 3
WORKERS_DIED = "each worker that tried it died, perhaps for lack of memory"

log = logging.getLogger(__name__)


class ClusterWorkers:
    def __init__(self, client: Client, job: Job) -> None:
        self._client = client
        self._job = job
        self._checked: set[str] = set()

    def cores(self) -> int:
        """Waits for a first worker, which may be in a batch system's queue."""
        with self._noticing_loss():
            while not (threads := self._client.nthreads()):
                log.info("Waiting for a worker to join the cluster.")
                # An adaptive cluster starts no worker until there is a task.
                self._client.submit(int, pure=False).result()
            if threads.keys() - self._checked:
                self._check_releases()
                self._checked = set(threads)
        return sum(threads.values())

    def run(self, tasks: Sequence[Task], *, warm_up: bool = False) -> Outcomes:
        suspects = []
        with self._noticing_loss():
            for task, outcome in self._attempts(deque(tasks), warm_up):
                if outcome is None:
                    suspects += one_by_one(task)
                else:
                    yield task, outcome
            # Dask blames all that a dead worker held, so each suspect gets a try alone.
            for suspect in suspects:
                [(_, outcome)] = self._attempts(deque([suspect]), warm_up)
                yield suspect, outcome or Outcome(failures={suspect.keys[0]: WORKERS_DIED})

    def _attempts(
        self, waiting: deque[Task], warm_up: bool
    ) -> Iterator[tuple[Task, Outcome | None]]:
        """None for a task that Dask gave up after several workers died."""
        running: dict[Future, Task] = {}
        finished = as_completed(loop=self._client.loop)
        while waiting or running:
            # Asked afresh, because workers come and go.
            room = TASKS_FOR_EACH_CORE * self.cores() - len(running)
            for _ in range(min(room, len(waiting))):
                task = waiting.popleft()
                future = self._submit(task, warm_up)
                running[future] = task
                finished.add(future)
            for future in finished.next_batch():
                try:
                    outcome = future.result()
                except KilledWorker:
                    outcome = None
                yield running.pop(future), outcome

    def _submit(self, task: Task, warm_up: bool) -> Future:
        block = task.block
        return self._client.submit(
            perform_on_worker,
            *(self._job, block.name, block.shelf, task.keys, task.proteins, warm_up),
            key=f"{block.name}-{uuid.uuid4().hex}",
        )

    def _check_releases(self) -> None:
        """Dask compares only its own packages, and a task that cannot be loaded kills a worker."""
        found = cast(dict, self._client.get_versions(packages=["tolva"]))
        workers = {f"worker {address}": each for address, each in found["workers"].items()}
        for name, versions in ({"scheduler": found["scheduler"]} | workers).items():
            if (release := versions["packages"]["tolva"]) != __version__:
                raise SetupError(
                    f"The Dask {name} has {f'tolva {release}' if release else 'no tolva'}. "
                    f"Install tolva {__version__} there, and start it again."
                )

    @contextmanager
    def _noticing_loss(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # A client that has given up its scheduler fails in ways that Dask does not name.
            if self._client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise SetupError(
                "The Dask scheduler was lost. What was done is stored; run again to resume."
            ) from error


@contextmanager
def connected(address: str, predictor: Predictor) -> Iterator[ClusterWorkers]:
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    try:
        client = Client(address, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"--scheduler {address} is not like tcp://HOST:8786.") from error
    except TypeError as error:  # how Dask says that tls:// has no certificates
        raise SetupError(
            f"{address} needs TLS certificates. Set distributed.comm.tls in Dask's configuration."
        ) from error
    except OSError as error:
        raise SetupError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
        ) from error
    job = Job(uuid.uuid4().hex, predictor.model.manifest.language_model, predictor.home.offline)
    try:
        yield ClusterWorkers(client, job)
    finally:
        client.close()
