"""Checks that every request passes first, and headers that every response gets."""

import hmac
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tolva.web.allowances import Allowances, client_of
from tolva.web.refusals import RefusalError, too_large
from tolva.web.settings import Settings, ip_address, is_loopback

COOKIE = "tolva_access"
_OPEN_PATHS = ("/health", "/login", "/assets/style.css", "/assets/icon.svg")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_POLICY = (
    # Plotly sets styles inline, and draws heat maps as images.
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
    "img-src 'self' data: blob:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"x-robots-tag": b"noindex",
    b"cache-control": b"no-store",
}


def own_path(request: Request) -> str:
    """The path without a proxy's prefix."""
    path, prefix = request.scope["path"], request.scope.get("root_path", "")
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


def cookie_for(token: str) -> str:
    return hmac.new(token.encode(), b"cookie", "sha256").hexdigest()


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        allowances: Allowances,
        refuse: Callable[[Request, RefusalError], Awaitable[Response]],
    ) -> None:
        self.app, self.settings, self.allowances, self.refuse = app, settings, allowances, refuse
        self.address = urlsplit(settings.address)
        self.listens_widely = not is_loopback(settings.host)
        self.names = {self.address.hostname}
        if self.listens_widely:
            self.names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                named = {name for name, _ in own}
                message["headers"] = own + [h for h in _HEADERS.items() if h[0] not in named]
            await send(message)

        scope["root_path"] = self.settings.prefix
        request, answer = Request(scope), self.app
        try:
            self._check_host(request.headers.get("host", ""))
            self._check_origin(request)
            self._check_proxy(request)
            if own_path(request) != "/health":
                self.allowances.spend_request(client_of(request))
            self._check_token(request)
            self._check_length(request)
        except RefusalError as refusal:
            answer = await self.refuse(request, refusal)
        return await answer(scope, receive, send_with_headers)

    def _check_host(self, header: str) -> None:
        """A name of someone else's that leads here would let their pages read ours."""
        with suppress(ValueError):
            name = urlsplit(f"//{header}").hostname or ""
            if (
                name in self.names
                or is_loopback(name)
                or (self.listens_widely and ip_address(name))
            ):
                return
        raise RefusalError(
            "This server does not answer to that host name. Its operator can name it with --url.",
            status=400,
        )

    def _check_origin(self, request: Request) -> None:
        headers = request.headers
        ours = (
            f"{request.scope['scheme']}://{headers['host']}".lower(),
            f"{self.address.scheme}://{self.address.netloc}".lower(),
        )
        foreign = headers.get("origin", ours[0]).lower() not in ours
        # Another site may link to a page, and nothing more.
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        if foreign or (from_elsewhere and not is_link):
            raise RefusalError("Requests from other sites are refused.", status=403)

    def _check_proxy(self, request: Request) -> None:
        """A proxy makes a server on loopback a shared one, which has to be a choice."""
        proxied = any(name in request.headers for name in _PROXY_HEADERS)
        if proxied and not (self.settings.token or self.settings.public):
            raise RefusalError(
                "This request came through a proxy. For that the server needs --url, and an "
                "access token or --public.",
                status=403,
            )

    def _check_length(self, request: Request) -> None:
        """Starlette counts the bytes as they come; this says the limit before any is read."""
        stated, limits = request.headers.get("content-length", ""), self.settings.limits
        is_json = "json" in request.headers.get("content-type", "")
        limit = limits.text_bytes if is_json else limits.request_bytes
        if stated.isdecimal() and float(stated) > limit:
            raise too_large(limits)

    def _check_token(self, request: Request) -> None:
        token = self.settings.token
        if not token or own_path(request) in _OPEN_PATHS:
            return
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if not (
            (scheme.lower() == "bearer" and is_same(bearer.strip(), token))
            or is_same(request.cookies.get(COOKIE, ""), cookie_for(token))
        ):
            raise RefusalError(
                "This server needs its access token, as `Authorization: Bearer TOKEN`.", status=401
            )
