"""Runs accepted jobs, and sends their mail, through Huey's queues.

Huey's SQLite storage forgets a task once a worker takes it. So the job table is the record, and
each start fills the queues from it.
"""

import logging
import secrets
import threading
from collections.abc import Callable
from functools import partial

from filelock import FileLock, Timeout
from huey import SqliteHuey
from huey.exceptions import RetryTask
from huey.serializer import JSONSerializer

from tolva.errors import SetupError
from tolva.web.jobs import mail
from tolva.web.jobs.folder import JobFolder
from tolva.web.jobs.table import JobTable, State
from tolva.web.jobs.worker import Worker
from tolva.web.settings import Settings

MOST_STARTS = 5
MAIL_RETRIES = 14
"""With waits that double from two seconds, they span nine hours."""
IDLE_SECONDS = 0.2
SECONDS_BETWEEN_SWEEPS = 10.0
_FOLDERS = "[0-9a-f]" * 32

log = logging.getLogger(__name__)


class JobQueue:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.root = settings, settings.home.jobs
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._sole_use = FileLock(self.root / "server.lock", timeout=0, thread_local=False)
        try:
            self._sole_use.acquire()
        except Timeout as error:
            raise SetupError(
                f"Another tolva server uses {self.root}. Stop it, or give another --home."
            ) from error
        try:
            self.table = self._open_table()
        except BaseException:
            self._sole_use.release()
            raise
        self.progress: dict[str, tuple[str, int, int | None]] = {}
        """Of the running jobs."""
        for stale in self.root.glob("queue.sqlite*"):
            stale.unlink()
        self._jobs, self._mails = self._queue("jobs"), self._queue("mails")
        self._run_later = self._jobs.task(name="run")(self._run)
        self._mail_later = self._mails.task(name="mail")(self._mail)
        self._own = threading.local()
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        self._recover()
        loops = [self._work] * self.settings.workers + [
            partial(self._repeat, partial(self._take, self._mails), IDLE_SECONDS),
            partial(self._repeat, self._sweep, SECONDS_BETWEEN_SWEEPS),
        ]
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self.table.close()
        for queue in (self._jobs, self._mails):
            queue.storage.close()
        self._sole_use.release()

    @property
    def is_working(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def folder(self, job_id: str) -> JobFolder:
        return JobFolder(self.root / job_id)

    def new_folder(self) -> JobFolder:
        folder = self.folder(secrets.token_hex(16))
        folder.path.mkdir()
        return folder

    def accept(self, job_id: str, state: State, email: str | None) -> None:
        self.table.add(job_id, state, email)
        (self._run_later if state == State.QUEUED else self._mail_later)(job_id)

    def cancel(self, job_id: str) -> None:
        self.table.end(job_id, State.CANCELLED)

    def delete(self, job_id: str) -> None:
        self.table.delete(job_id)
        self.folder(job_id).remove()

    def _open_table(self) -> JobTable:
        path = self.root / "jobs.sqlite"
        # With a new table, every job's folder would be removed as a leftover.
        if not (path.exists() and path.stat().st_size) and any(self.root.glob(_FOLDERS)):
            raise SetupError(
                f"The job database {path} is missing or empty, but jobs are beside it. Restore it, "
                "or move its folder away to start with no jobs."
            )
        return JobTable(path, self.settings.limits.keep_days * 86_400)

    def _queue(self, name: str) -> SqliteHuey:
        filename = str(self.root / "queue.sqlite")
        return SqliteHuey(
            name, results=False, serializer=JSONSerializer(), filename=filename, fsync=False
        )

    def _recover(self) -> None:
        known = set(self.table.all())
        for path in self.root.glob(_FOLDERS):
            if path.name not in known:  # its upload or its deletion was cut short
                JobFolder(path).remove()
        for job_id in self.table.open():
            job = self.table.get(job_id)
            if job and job.starts >= MOST_STARTS:
                reason = f"The server died {MOST_STARTS} times while it ran this job."
                self.table.end(job_id, State.FAILED, reason)
            else:
                self.table.put_back(job_id, orderly=False)
                self._run_later(job_id)
        for job_id in self.table.awaiting_mail():
            self._mail_later(job_id)

    def _repeat(self, step: Callable[[], bool | None], idle_seconds: float) -> None:
        while not self._stopping.is_set():
            busy = None
            try:
                busy = step()
            except Exception:
                log.exception("The job queue met an error, and carries on.")
            if not busy:
                self._stopping.wait(idle_seconds)

    def _work(self) -> None:
        worker = self._own.worker = Worker(self.settings)

        def step() -> bool:
            worker.stop_if_idle()
            return self._take(self._jobs)

        self._repeat(step, IDLE_SECONDS)
        worker.stop()

    def _take(self, queue: SqliteHuey) -> bool:
        if queue.scheduled_count():
            queue.enqueue_scheduled()
        if task := queue.dequeue():
            queue.execute(task)
        return task is not None

    def _run(self, job_id: str) -> None:
        try:
            self.table.put_back(job_id, orderly=False)
            if self.table.start(job_id):
                self._see_through(job_id)
        except Exception as error:  # such as a full disk, which also keeps us from saying so
            log.exception("A job's state could not be recorded; it will be run again.")
            raise RetryTask(delay=SECONDS_BETWEEN_SWEEPS) from error
        finally:
            self.progress.pop(job_id, None)

    def _see_through(self, job_id: str) -> None:
        def progress(task: str, done: int, total: int | None) -> None:
            self.progress[job_id] = task, done, total

        def is_wanted() -> bool:
            job = self.table.get(job_id)
            return bool(job and job.is_open) and not self._stopping.is_set()

        outcome = self._own.worker.run(self.folder(job_id), progress, is_wanted)
        if outcome is None:
            self.table.put_back(job_id, orderly=True)
        else:
            state = State.FAILED if outcome.error else State.DONE
            if outcome.trace:
                log.error("A job failed:\n%s", outcome.trace)
            if self.table.end(job_id, state, outcome.error, outcome.field):
                log.info("A job ended: %s.", state)
                self._mail_later(job_id)
        if not self.table.get(job_id):  # deleted while its worker still wrote
            self.folder(job_id).remove()

    def _mail(self, job_id: str, attempt: int = 0) -> None:
        job, smtp = self.table.get(job_id), self.settings.smtp
        if not (job and job.email and smtp):
            return
        link = f"{self.settings.address}/jobs/{job_id}"
        try:
            message = mail.compose(job, self.folder(job_id), link, smtp.sender)
            mail.send(message, smtp, partial(self.table.end_mail, job_id, "sent"))
        except Exception as error:
            code = getattr(error, "smtp_code", "")
            log.warning("A mail was not sent: %s %s", type(error).__name__, code)
            if attempt < MAIL_RETRIES:
                delay = smtp.first_retry_seconds * 2**attempt
                self._mail_later.schedule((job_id, attempt + 1), delay=delay)
            else:
                self.table.end_mail(job_id, "failed")

    def _sweep(self) -> None:
        for job_id in self.table.expired():
            self.delete(job_id)
