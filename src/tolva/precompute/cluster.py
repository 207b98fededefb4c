"""Hands tasks to a Dask cluster, and takes the finished entries back over the network."""

import logging
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager

from distributed import Client, Future, KilledWorker, as_completed
from distributed.comm import CommClosedError

from tolva.errors import SetupError, UsageError
from tolva.evidence.gather import Task
from tolva.precompute.work import Outcome, Outcomes, one_by_one
from tolva.precompute.worker import Job, perform_on_worker
from tolva.predictor import Predictor

TASKS_FOR_EACH_CORE = 3

log = logging.getLogger(__name__)


class ClusterWorkers:
    def __init__(self, client: Client, job: Job) -> None:
        self._client = client
        self._job = job

    def cores(self) -> int:
        """Waits for a first worker, which may be in a batch system's queue."""
        while not (cores := sum(self._client.nthreads().values())):
            log.info("Waiting for a worker to join the cluster.")
            self._client.wait_for_workers(1)
        return cores

    def run(self, tasks: Sequence[Task], *, warm_up: bool = False) -> Outcomes:
        waiting = deque(tasks)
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
                task = running.pop(future)
                try:
                    yield task, future.result()
                except KilledWorker:
                    if len(task.keys) > 1:
                        waiting.extend(one_by_one(task))
                    else:
                        cause = "each worker that tried it died, perhaps for lack of memory"
                        yield task, Outcome(failures={task.keys[0]: cause})

    def _submit(self, task: Task, warm_up: bool) -> Future:
        block = task.block
        return self._client.submit(
            perform_on_worker,
            *(self._job, block.name, block.shelf, task.keys, task.proteins, warm_up),
            key=f"{block.name}-{uuid.uuid4().hex}",
        )


@contextmanager
def connected(address: str, predictor: Predictor) -> Iterator[ClusterWorkers]:
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    try:
        client = Client(address, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"--scheduler {address} is not like tcp://HOST:8786.") from error
    except OSError as error:
        raise SetupError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
        ) from error
    job = Job(uuid.uuid4().hex, predictor.model.manifest.language_model, predictor.home.offline)
    try:
        yield ClusterWorkers(client, job)
    except (CancelledError, CommClosedError, ConnectionError) as error:
        raise SetupError(
            f"The scheduler at {address} was lost. What was done is stored; run again to resume."
        ) from error
    finally:
        client.close()
