"""Servers for tests, on loopback: tolva in this process or in its own, and SMTP."""

import email
import email.policy
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from starlette.testclient import TestClient

from tolva.web.app import create_app
from tolva.web.effort import DIRECT
from tolva.web.settings import Settings

PROTEIN = "MAAVILESIFLKRSQQKKKTSPLNFKKRLFLLTVHKLSYYEYDFERGRRG"
SMALL = {"variants": "R28C\nT33P", "sequences": f">mine\n{PROTEIN}"}
MANY = DIRECT.input_bytes // 5 + 1
LARGE = SMALL | {"variants": "R28C\n" * MANY}


@contextmanager
def in_process(home, **settings):
    app = create_app(Settings(home, **{"threads": 1, "workers": 1} | settings))
    with TestClient(app, base_url="http://127.0.0.1:8000", follow_redirects=False) as client:
        yield client


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def submit(client, fields, **files):
    """Returns the job's path in the API."""
    response = client.post("/api/jobs", data=fields, files=files or None)
    assert response.status_code == 202, response.text
    return response.headers["location"]


def ended(client, job):
    eventually(lambda: client.get(job).json()["state"] not in ("queued", "running"))
    return client.get(job).json()


class Process:
    def __init__(self, home, *options, **environment):
        self.log_path = home.root / f"{time.monotonic_ns()}.log"
        command = [sys.executable, "-c", "from tolva.cli import run; run()", "serve", "--port=0"]
        command += ["--threads=1", "--workers=1", "--offline", "--home", home.root, *options]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, env=os.environ | environment
            )

    def __enter__(self):
        listening = re.compile(r"on port (\d+)\. Stop")
        eventually(lambda: listening.search(self.log) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = f"http://127.0.0.1:{listening.search(self.log)[1]}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.wait()

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def workers(self):
        return list(map(int, re.findall(r"Started worker (\d+)", self.log)))


class Mailbox:
    """Turns away the first `refusals` mails, and never says a proper goodbye."""

    def __init__(self, folder, scheme="smtp", refusals=0, tls=True):
        self.refusals, self.messages, self.logins = refusals, [], []
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self.certificate = str(folder / "authority.pem")
        authority.cert_pem.write_to_path(self.certificate)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"{scheme}://lab@127.0.0.1:{port}"
        security = {"ssl_context" if scheme == "smtps" else "tls_context": context} if tls else {}
        self.controller = Controller(
            self,
            hostname="127.0.0.1",
            port=port,
            ready_timeout=60,
            authenticator=self.log_in,
            auth_require_tls=False,
            **security,
        )

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    def log_in(self, server, session, envelope, mechanism, login):
        self.logins.append(tuple(login))
        return AuthResult(success=True)

    async def handle_QUIT(self, server, session, envelope):
        return "421 Closing"

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            self.refusals -= 1
            return f"451 Not now, {envelope.rcpt_tos[0]}"
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        return "250 OK"
