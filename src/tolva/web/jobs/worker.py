"""A process that runs jobs one after another, so that no job can take the server down."""

import logging
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from tolva.errors import TolvaError
from tolva.progress import Progress
from tolva.web.effort import UNBOUNDED
from tolva.web.engine import Engine
from tolva.web.jobs.folder import JobFolder
from tolva.web.logs import log_discreetly, where_raised
from tolva.web.refusals import RefusalError
from tolva.web.run import Run
from tolva.web.settings import Settings

# Direct answers come first when cores are few.
NICENESS = 10
SECONDS_BETWEEN_CHECKS = 0.1
LONGEST_IDLE_SECONDS = 600.0

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    error: str | None = None
    field: str | None = None
    trace: str | None = None


class Worker:
    """The server's side. The process starts with the first job and keeps what it has loaded."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._running: tuple[BaseProcess, Connection] | None = None
        self._last_used = 0.0

    def run(
        self, folder: JobFolder, progress: Progress, is_wanted: Callable[[], bool]
    ) -> Outcome | None:
        """None if the job stopped being wanted."""
        hours = self._settings.limits.job_hours
        deadline = time.monotonic() + hours * 3600
        outcome = None
        try:
            pipe = self._pipe()
            pipe.send(folder)
            while is_wanted():
                if time.monotonic() > deadline:
                    outcome = Outcome(f"The job passed this server's limit of {hours:g} hours.")
                    break
                if pipe.poll(SECONDS_BETWEEN_CHECKS):
                    if isinstance(message := pipe.recv(), Outcome):
                        self._last_used = time.monotonic()
                        return message
                    progress(*message)
        except (EOFError, OSError):
            log.error("A worker died; the next job gets a new one.")
            outcome = Outcome(
                "The process that ran this job crashed, perhaps for lack of memory. Try it again, "
                "or in smaller parts."
            )
        self.stop()
        shutil.rmtree(folder.scratch, ignore_errors=True)
        return outcome

    def stop_if_idle(self) -> None:
        """Gives back the memory of a large model or a large job."""
        if time.monotonic() - self._last_used > LONGEST_IDLE_SECONDS:
            self.stop()

    def stop(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            if process.pid:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)  # with any search that it started
            process.kill()
            process.join()
            pipe.close()

    def _pipe(self) -> Connection:
        if self._running and not self._running[0].is_alive():
            self.stop()
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(self._settings, theirs), daemon=True)
            with theirs:
                process.start()
            self._running = process, ours
            log.info("Started worker %d.", process.pid)
        return self._running[1]


def _work(settings: Settings, pipe: Connection) -> None:
    os.setpgid(0, 0)
    # On Linux each thread has a priority of its own, and importing has started some.
    threads = os.listdir("/proc/self/task") if os.path.isdir("/proc/self/task") else ["0"]  # noqa: PTH112, PTH208
    for thread in threads:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, int(thread), NICENESS)
    threading.Thread(target=_die_with_server, daemon=True).start()
    log_discreetly()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # libraries print there, and may quote data
    sending = threading.Lock()

    def progress(task: str, done: int, total: int | None) -> None:
        with sending:
            pipe.send((task, done, total))

    engine = None
    with suppress(EOFError):
        while folder := pipe.recv():
            outcome = Outcome()
            try:
                engine = engine or Engine(settings)
                _run(engine, folder, progress)
            except RefusalError as error:
                outcome = Outcome(error.message, error.field)
            except TolvaError as error:
                outcome = Outcome("The server is not set up for this job.", trace=str(error))
            except Exception as error:
                cause = error.strerror if isinstance(error, OSError) else None
                message = f"The job failed on the server ({cause or type(error).__name__})."
                outcome = Outcome(message, trace=where_raised(error))
            pipe.send(outcome)


def _run(engine: Engine, folder: JobFolder, progress: Progress) -> None:
    # Temporary files hold users' sequences, so they go when the job does.
    folder.scratch.mkdir(exist_ok=True)
    tempfile.tempdir = str(folder.scratch)
    try:
        submission, uploads = folder.load_input()
        progress("Reading the input", 0, None)
        folder.produce(Run(engine, submission, UNBOUNDED, uploads, progress))
    finally:
        shutil.rmtree(folder.scratch, ignore_errors=True)


def _die_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os.killpg(0, signal.SIGKILL)
