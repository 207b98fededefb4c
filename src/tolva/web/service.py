"""All that the pages and the API can do. Slow work never delays an answer from the store."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import UploadFile

from tolva.errors import UsageError
from tolva.status import Status
from tolva.web import details
from tolva.web.allowances import Allowances
from tolva.web.answers import (
    JobStatus,
    Options,
    Problem,
    Progress,
    ProteinMap,
    ResultPage,
    Summary,
    Variant,
)
from tolva.web.browsing import View, browse
from tolva.web.direct import StoredAnswers, answer_alone
from tolva.web.effort import DIRECT, TooLargeError
from tolva.web.engine import Engine
from tolva.web.jobs.folder import JobFolder
from tolva.web.jobs.queue import JobQueue
from tolva.web.jobs.table import Job, State
from tolva.web.refusals import RefusalError, not_found
from tolva.web.run import Run
from tolva.web.settings import Settings
from tolva.web.submission import Submission
from tolva.web.uploads import Upload, receive

Result = TypeVar("Result")

MOST_WAITING = 50
"""Past this many small requests that wait for their evidence, the next becomes a job."""
SPARE_DISK_BYTES = 1_000_000_000


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = Engine(settings)
        self.engine.check_genome()
        self.queue = JobQueue(settings)
        self.allowances = Allowances(settings)
        self._stored = StoredAnswers(self.engine)
        # Threads share one interpreter, so more of them would only make each answer slower.
        self._computing = CapacityLimiter(2)
        self._reading, self._exporting = CapacityLimiter(2), CapacityLimiter(1)

    def options(self) -> Options:
        limits = self.settings.limits
        return Options(
            models=list(self.engine.predictors),
            assemblies=list(self.engine.assemblies),
            email=self.settings.smtp is not None,
            upload_bytes=limits.upload_bytes,
            text_bytes=limits.text_bytes,
            result_rows=limits.result_rows,
            keep_days=limits.keep_days,
        )

    async def answer(self, submission: Submission, client: str) -> bytes | JobStatus:
        """The JSON of an `Answer`, or the job that the request became."""
        if not submission.email:
            with suppress(TooLargeError):
                return await self._stored.answer(submission)
            if submission.size <= DIRECT.input_bytes and self._can_compute():
                with suppress(TooLargeError):
                    return await _within(
                        self._computing, answer_alone, self.engine, submission, DIRECT
                    )
        return await self.submit(submission, {}, client, at_once=bool(submission.email))

    async def submit(
        self,
        submission: Submission,
        files: Mapping[str, UploadFile],
        client: str,
        *,
        at_once: bool = True,
        must_score: bool = False,
    ) -> JobStatus:
        """A small job is done at once. `must_score` refuses one whose every row is a mistake."""
        self._check_room(submission)
        folder = self.queue.new_folder()
        try:
            run = await to_thread.run_sync(self._receive, submission, files, folder)
            state = State.QUEUED
            if at_once and run.input_fits and self._can_compute():
                with suppress(TooLargeError):
                    await _within(self._computing, _produce, folder, run, must_score)
                    state = State.DONE
            await to_thread.run_sync(self._accept, folder.path.name, state, submission, client)
        except BaseException:
            folder.remove()
            raise
        return await self.status(folder.path.name)

    async def status(self, job_id: str) -> JobStatus:
        return await to_thread.run_sync(self._status, job_id)

    async def cancel(self, job_id: str) -> JobStatus:
        await to_thread.run_sync(self.queue.cancel, job_id)
        return await self.status(job_id)

    async def delete(self, job_id: str) -> None:
        await to_thread.run_sync(lambda: self.queue.delete(self._job(job_id).id))

    async def submitted(self, job_id: str) -> tuple[Submission, dict[str, Upload]]:
        return await to_thread.run_sync(
            lambda: self.queue.folder(self._job(job_id).id).load_input()
        )

    async def results(self, job_id: str, view: View) -> ResultPage:
        return await self._of_done(job_id, self._reading, lambda own: browse(own.results(), view))

    async def variant(self, job_id: str, row: int) -> Variant:
        return await self._of_done(
            job_id, self._computing, lambda folder: details.variant(self.engine, folder, row)
        )

    async def protein(self, job_id: str, row: int) -> ProteinMap:
        return await self._of_done(
            job_id, self._computing, lambda folder: details.protein_map(self.engine, folder, row)
        )

    async def download(self, job_id: str, suffix: str) -> Path:
        def export(folder: JobFolder) -> Path:
            if suffix not in folder.formats():
                raise not_found(f"format; this job has {', '.join(folder.formats())}")
            return folder.export(suffix)

        return await self._of_done(job_id, self._exporting, export)

    def _can_compute(self) -> bool:
        return self._computing.statistics().tasks_waiting < MOST_WAITING

    def _check_room(self, submission: Submission) -> None:
        if submission.email and not self.settings.smtp:
            raise RefusalError("This server sends no mail.", "email")
        if shutil.disk_usage(self.queue.root).free < SPARE_DISK_BYTES:
            raise RefusalError("The server's disk is nearly full. Try again later.", status=503)

    def _receive(
        self, submission: Submission, files: Mapping[str, UploadFile], folder: JobFolder
    ) -> Run:
        limit = self.settings.limits.upload_bytes
        uploads = {
            field: receive(file.file, file.filename or "", field, folder.path, limit)
            for field, file in files.items()
        }
        run = Run(self.engine, submission, DIRECT, uploads)
        folder.save_input(submission, uploads)
        return run

    def _accept(self, job_id: str, state: State, submission: Submission, client: str) -> None:
        with self.allowances.lock:
            if state == State.QUEUED:
                self.allowances.join_queue(client, job_id, self.queue.table.open())
            if submission.email:
                self.allowances.spend_mail(client, submission.email)
            self.queue.accept(job_id, state, submission.email)

    def _job(self, job_id: str) -> Job:
        if job := self.queue.table.get(job_id):
            return job
        raise not_found("job: it has expired or was deleted, or the link is incomplete")

    def _status(self, job_id: str) -> JobStatus:
        job = self._job(job_id)
        status = JobStatus(
            id=job.id,
            url=f"{self.settings.prefix}/jobs/{job.id}",
            state=State(job.state),
            created=datetime.fromtimestamp(int(job.created), UTC),
            expires=None if job.is_open else datetime.fromtimestamp(int(job.expires), UTC),
            mail=job.mail,
        )
        if job.state == State.QUEUED:
            status.jobs_ahead = [*self.queue.table.open(), job.id].index(job.id)
        elif job.state == State.RUNNING:
            task, done, total = self.queue.progress.get(job.id, ("Starting", 0, None))
            status.progress = Progress(task=task, done=done, total=total)
        elif job.state == State.DONE:
            folder = self.queue.folder(job.id)
            with _while_it_lasts():
                status.summary = Summary(**folder.summary(), formats=folder.formats())
        elif job.error:
            status.error = Problem(message=job.error, field=job.error_field)
        return status

    async def _of_done(
        self, job_id: str, lane: CapacityLimiter, read: Callable[[JobFolder], Result]
    ) -> Result:
        def checked() -> Result:
            job = self._job(job_id)
            if job.state != State.DONE:
                raise RefusalError(f"The job has no results: it is {job.state}.", status=409)
            with _while_it_lasts(), self.engine.explaining_errors():
                return read(self.queue.folder(job.id))

        return await _within(lane, checked)


async def _within(lane: CapacityLimiter, work: Callable[..., Result], *arguments: object) -> Result:
    return await to_thread.run_sync(work, *arguments, limiter=lane)


@contextmanager
def _while_it_lasts() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, UsageError) as error:  # the latter from a writer with no folder
        raise not_found("job: its files are gone") from error


def _produce(folder: JobFolder, run: Run, must_score: bool) -> None:
    folder.produce(run)
    if must_score and not {Status.SCORED, Status.NOT_MISSENSE} & set(folder.summary()["statuses"]):
        reason = folder.results().select("message").head(1).collect().item()
        raise RefusalError(f"Nothing could be scored. {reason}", "variants")
