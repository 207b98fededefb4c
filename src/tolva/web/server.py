"""Listens, and serves until it is stopped."""

import logging
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import uvicorn

from tolva.errors import SetupError
from tolva.web.app import create_app
from tolva.web.logs import log_discreetly
from tolva.web.settings import Settings

SECONDS_TO_FINISH = 10

log = logging.getLogger(__name__)


def serve(settings: Settings, proxies: Sequence[str] = ()) -> None:
    """Only `proxies` are believed about a client's address; with a `url`, loopback by default."""
    log_discreetly()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    with listener:
        # Inherited by each connection. Without it a response's body waits 40 ms for its header.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        settings = replace(settings, port=listener.getsockname()[1])
        trusted = list(proxies) or (["127.0.0.1", "::1"] if settings.url else [])
        config = uvicorn.Config(
            create_app(settings),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            proxy_headers=bool(trusted),
            forwarded_allow_ips=trusted,
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
        log.info("Serving %s on port %d. Stop with Ctrl-C.", settings.address, settings.port)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
