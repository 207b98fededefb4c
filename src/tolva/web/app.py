"""Puts the application together, and turns every failure into a page or into JSON."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from tolva import __version__
from tolva.web import api, pages
from tolva.web.guards import Guard, own_path
from tolva.web.refusals import RefusalError, invalid, too_large
from tolva.web.rendering import render
from tolva.web.service import Service
from tolva.web.settings import Settings

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}}


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.queue.start()
        yield
        await to_thread.run_sync(service.queue.stop)

    app = FastAPI(
        title="tolva",
        summary="Predicts whether an amino acid substitution is harmful, in any organism.",
        version=__version__,
        lifespan=lifespan,
        redirect_slashes=False,
        # FastAPI's own pages load scripts from a third party, and its traces would hold job links.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.include_router(api.router)
    app.include_router(pages.router)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.limits.request_bytes)
    app.add_middleware(Guard, settings=settings, allowances=service.allowances, refuse=_refuse)
    for kind in (RefusalError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    refusal, path = _as_refusal(error, request), own_path(request)
    status = refusal.status
    headers = _HEADERS.get(status) or getattr(error, "headers", None)
    if path.startswith("/api/") or path in ("/health", "/openapi.json"):
        content = json.dumps({"message": refusal.message, "field": refusal.field})
        return Response(content, status, headers, "application/json")
    if status == HTTPStatus.UNAUTHORIZED:
        return render(request, "login.html", status, headers, then=path, wrong=False)
    title = HTTPStatus(status).phrase.capitalize()
    return render(request, "message.html", status, headers, title=title, message=refusal.message)


def _as_refusal(error: Exception, request: Request) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, RequestValidationError):
        return invalid(error.errors()[0])
    if not isinstance(error, HTTPException):
        cause = error.strerror if isinstance(error, OSError) else None
        return RefusalError(f"The server failed ({cause or type(error).__name__}).", status=500)
    if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return too_large(api.service_of(request).settings.limits)
    return RefusalError(f"{str(error.detail).rstrip('.')}.", status=error.status_code)
