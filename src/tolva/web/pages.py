"""The pages. They are rendered here, and work without scripts except for the map."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from starlette.datastructures import FormData

from tolva.genomics.carried import GENOMIC_COLUMNS
from tolva.prediction.explain import EXPLANATION_SCHEMA
from tolva.prediction.results import RESULT_SCHEMA
from tolva.reference.species import COMMON_SPECIES
from tolva.web import guards
from tolva.web.allowances import client_of
from tolva.web.answers import Problem
from tolva.web.api import service_of
from tolva.web.browsing import View
from tolva.web.examples import example
from tolva.web.forms import form_of, read_form, typed_in
from tolva.web.jobs.table import State
from tolva.web.refusals import RefusalError, not_found
from tolva.web.rendering import render
from tolva.web.submission import Mode

_ASSETS = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_ASSETS["plotly.min.js"] = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
_OWN_COLUMNS = {*RESULT_SCHEMA, *EXPLANATION_SCHEMA, *GENOMIC_COLUMNS}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def form(request: Request, mode: Mode = "identifier") -> Response:
    assemblies = service_of(request).options().assemblies
    return _form(request, {"mode": mode, "assembly": next(iter(assemblies), "")})


@router.post("/")
async def submit(request: Request) -> Response:
    service = service_of(request)
    async with form_of(request) as sent:
        if sent.get("example"):
            kept = {name: sent[name] for name in ("mode", "model") if name in sent}
            sent = FormData(kept | example(str(sent.get("mode")), service.engine))
        try:
            job = await service.submit(*read_form(sent), client_of(request), must_score=True)
        except RefusalError as refusal:
            problem = Problem(message=refusal.message, field=refusal.field)
            return _form(request, typed_in(sent), problem, refusal.status)
    return RedirectResponse(job.url, 303)


@router.get("/jobs/{job}")
async def job_page(job: str, view: Annotated[View, Query()], request: Request) -> Response:
    service = service_of(request)
    status = await service.status(job)
    if status.error and status.error.field:
        return await _form_of_job(request, job, status.error, job=status)
    if status.state != State.DONE:
        return render(request, "job.html", job=status, keep_days=service.options().keep_days)

    def link(**changes: Any) -> str:
        query = view.model_copy(update={"page": 1, **changes}).model_dump(exclude_defaults=True)
        return f"{status.url}?{urlencode(query)}"

    page = await service.results(job, view)
    columns = list(page.results[0]) if page.results else []
    return render(
        request,
        "results.html",
        job=status,
        view=view,
        page=page,
        link=link,
        genomic=set(GENOMIC_COLUMNS) <= set(columns),
        carried=[name for name in columns if name not in _OWN_COLUMNS],
    )


@router.get("/jobs/{job}/edit")
async def edit(job: str, request: Request) -> Response:
    return await _form_of_job(request, job, None)


@router.post("/jobs/{job}/cancel")
async def cancel(job: str, request: Request) -> Response:
    return RedirectResponse((await service_of(request).cancel(job)).url, 303)


@router.post("/jobs/{job}/delete")
async def delete(job: str, request: Request) -> Response:
    await service_of(request).delete(job)
    message = "The job was deleted, with its input and its results."
    return render(request, "message.html", title="Deleted", message=message)


@router.get("/jobs/{job}/rows/{row}")
async def variant(job: str, row: int, request: Request) -> Response:
    found = await service_of(request).variant(job, row)
    carried = [name for name in found.result if name not in {*RESULT_SCHEMA, *EXPLANATION_SCHEMA}]
    return render(request, "variant.html", job_id=job, row=row, variant=found, carried=carried)


@router.get("/jobs/{job}/rows/{row}/protein")
async def protein(job: str, row: int, request: Request) -> Response:
    found = await service_of(request).protein(job, row)
    return render(request, "protein.html", job_id=job, protein=found)


@router.post("/login", max_body_size=10_000)
async def login(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    settings = service_of(request).settings
    if not (settings.token and guards.is_same(token.strip(), settings.token)):
        return render(request, "login.html", 401, then=then, wrong=True)
    # Only a page of ours: anything else could lead to another site.
    ours = then.startswith("/jobs/") and then.replace("/", "").isalnum() and then.isascii()
    response = RedirectResponse(settings.prefix + (then if ours else "/"), 303)
    response.set_cookie(
        guards.COOKIE,
        guards.cookie_for(settings.token),
        path=settings.prefix or "/",
        secure=settings.address.startswith("https:"),
        httponly=True,
    )
    return response


@router.get("/assets/{name}")
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise not_found("file")
    return FileResponse(_ASSETS[name], headers={"Cache-Control": "max-age=3600"})


async def _form_of_job(
    request: Request, job_id: str, problem: Problem | None, **values: Any
) -> Response:
    submission, uploads = await service_of(request).submitted(job_id)
    fields = submission.model_dump() | {"variants": submission.text}
    files = {field: upload.name for field, upload in uploads.items()}
    return _form(request, fields, problem, files=files, **values)


def _form(
    request: Request,
    fields: dict[str, Any],
    problem: Problem | None = None,
    status: int = 200,
    **values: Any,
) -> Response:
    return render(
        request,
        "form.html",
        status,
        mode=fields["mode"] if fields.get("mode") in get_args(Mode) else "identifier",
        fields=fields,
        problem=problem,
        options=service_of(request).options(),
        species=sorted(names[0] for names in COMMON_SPECIES.values()),
        **{"job": None, "files": {}} | values,
    )
