"""The REST API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from tolva.web.allowances import client_of
from tolva.web.answers import (
    Answer,
    Health,
    JobStatus,
    Options,
    Problem,
    ProteinMap,
    ResultPage,
    Variant,
)
from tolva.web.browsing import View
from tolva.web.forms import form_of, form_schema, read_form
from tolva.web.refusals import RefusalError
from tolva.web.service import Service
from tolva.web.settings import TEXT_BYTES
from tolva.web.submission import PredictRequest, ScanRequest, Submission

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is refused."},
    503: {"model": Problem, "description": "The server lacks something that this needs."},
}
_DIRECT_OR_JOB: dict[str, Any] = {
    "response_model": Answer,
    "responses": {202: {"model": JobStatus, "description": "The request became a job."}},
    "max_body_size": TEXT_BYTES,
}

router = APIRouter(responses=_PROBLEMS)


def service_of(request: Request) -> Service:
    return request.app.state.service


@router.post("/api/predict", **_DIRECT_OR_JOB)
async def predict(asked: PredictRequest, request: Request) -> Response:
    """Score changes. A small request is answered directly; a large one becomes a job."""
    return await _answer(Submission.model_construct(**dict(asked)), request)


@router.post("/api/scan", **_DIRECT_OR_JOB)
async def scan(asked: ScanRequest, request: Request) -> Response:
    """Score all substitutions of `proteins`, or else of `sequences`."""
    choices = asked.model_dump(exclude={"proteins"})
    return await _answer(Submission(mode="scan", variants=asked.proteins, **choices), request)


@router.post(
    "/api/jobs",
    status_code=202,
    response_model=JobStatus,
    openapi_extra={"requestBody": form_schema()},
)
async def submit(request: Request) -> Response:
    """Make a job from text or files. A small one is done on return."""
    async with form_of(request) as form:
        job = await service_of(request).submit(*read_form(form), client_of(request))
    return _accepted(job, request)


@router.get("/api/jobs/{job}")
async def status(job: str, request: Request) -> JobStatus:
    return await service_of(request).status(job)


@router.post("/api/jobs/{job}/cancel")
async def cancel(job: str, request: Request) -> JobStatus:
    """A job that has ended stays as it is."""
    return await service_of(request).cancel(job)


@router.delete("/api/jobs/{job}", status_code=204)
async def delete(job: str, request: Request) -> None:
    """Stop the job, and remove its input and results."""
    await service_of(request).delete(job)


@router.get("/api/jobs/{job}/results")
async def results(job: str, view: Annotated[View, Query()], request: Request) -> ResultPage:
    return await service_of(request).results(job, view)


@router.get("/api/jobs/{job}/rows/{row}")
async def variant(job: str, row: int, request: Request) -> Variant:
    """One row, counted from 1, with the evidence behind it."""
    return await service_of(request).variant(job, row)


@router.get("/api/jobs/{job}/rows/{row}/protein")
async def protein(job: str, row: int, request: Request) -> ProteinMap:
    """The saturation map of a row's protein."""
    return await service_of(request).protein(job, row)


@router.get("/api/jobs/{job}/download/{format}", response_class=FileResponse)
async def download(job: str, format: str, request: Request) -> FileResponse:
    """All results, in one of the job's `formats`."""
    path = await service_of(request).download(job, format)
    name = f"tolva-results.{format}"
    return FileResponse(path, filename=name, media_type="application/octet-stream")


@router.get("/api/options")
async def options(request: Request) -> Options:
    """What this server offers, and its limits."""
    return service_of(request).options()


@router.get("/health")
@router.head("/health", include_in_schema=False)
def health(request: Request) -> Health:
    """Needs no token."""
    queue = service_of(request).queue
    queue.table.open()
    if not queue.is_working:
        raise RefusalError("The job queue has stopped.", status=503)
    return Health()


async def _answer(submission: Submission, request: Request) -> Response:
    answer = await service_of(request).answer(submission, client_of(request))
    if isinstance(answer, JobStatus):
        return _accepted(answer, request)
    return Response(answer, media_type="application/json")


def _accepted(job: JobStatus, request: Request) -> Response:
    place = {"Location": f"{service_of(request).settings.prefix}/api/jobs/{job.id}"}
    return Response(job.model_dump_json(), 202, place, "application/json")
