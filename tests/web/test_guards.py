import gzip
import io
import re
import time
import zipfile

import pytest
from starlette.requests import Request
from starlette.testclient import TestClient

from tests.web.servers import LARGE, SMALL, eventually, in_process, submit
from tolva.errors import UsageError
from tolva.web.allowances import client_of
from tolva.web.jobs import queue
from tolva.web.settings import Limits, Settings, Smtp

TOKEN = "0123456789abcdef"


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"host": ""},
        {"url": "https://lab.example.org"},
        {"url": "lab.example.org", "public": True},
        {"token": ""},
        {"token": TOKEN, "public": True},
        {"host": "::", "public": True, "smtp": Smtp("smtp://127.0.0.1", "a@example.org")},
    ],
)
def test_unsafe_settings_are_refused(home, settings):
    with pytest.raises(UsageError):
        Settings(home, **settings)


def test_host_and_origin_are_checked(client):
    def status(method="POST", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return client.request(method, "/", headers=headers).status_code

    for host in ("localhost:8000", "[::1]:9000", "127.0.0.1"):
        assert status("GET", host=host) == 200
    for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
        assert status("GET", host=host) == 400
    assert status(origin="http://127.0.0.1:8000") == 422
    for origin in ("https://other.example", "null", "http://127.0.0.1:8001"):
        assert status(origin=origin) == 403
    assert status("GET", x_forwarded_for="192.0.2.1") == 403
    assert status(sec_fetch_site="cross-site", sec_fetch_mode="navigate") == 403
    assert status("GET", sec_fetch_site="cross-site", sec_fetch_mode="no-cors") == 403
    assert status("GET", sec_fetch_site="cross-site", sec_fetch_mode="navigate") == 200


def test_a_token_guards_all_but_health_and_works_behind_a_proxy(home):
    with in_process(home, token=TOKEN, url="https://lab.example.org/tolva/") as client:
        client.base_url = "https://lab.example.org/tolva"
        assert client.get("/health").json() == {"status": "ok"}
        for path in ("/", "/api/options", "/openapi.json", "/jobs/a1", "/health/../api/options"):
            assert client.get(path, headers={"authorization": "Bearer no"}).status_code == 401
        bearer = {"authorization": f"Bearer {TOKEN}"}
        # A proxy may pass the prefix on, or take it off.
        assert client.get("https://lab.example.org/api/options", headers=bearer).is_success
        assert client.post("/login", data={"token": "é"}).status_code == 401
        for then, place in (("/jobs/a1", "/tolva/jobs/a1"), ("//other.example", "/tolva/")):
            signed_in = client.post("/login", data={"token": TOKEN, "then": then})
            assert signed_in.headers["location"] == place
        cookie = signed_in.headers["set-cookie"]
        assert TOKEN not in cookie and "HttpOnly" in cookie and "Secure" in cookie
        sent = client.post("/", data=SMALL, headers={"origin": "https://lab.example.org"})
        page = client.get("https://lab.example.org" + sent.headers["location"]).text
        links = re.findall(r'(?:href|src|action)="([^"#]+)"', page)
        assert len(links) > 10 and all(link.startswith("/tolva/") for link in links)


def test_uploads_are_limited_by_their_unpacked_size_and_leave_nothing(home):
    text = b"R28C\n" * 30_000
    with zipfile.ZipFile(workbook := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", text)
    packed = gzip.compress(text)
    with in_process(home, limits=Limits(upload_bytes=100_000)) as client:
        for content, status, words in [
            (text, 413, "0.1 MB when unpacked"),
            (packed, 413, "0.1 MB when unpacked"),
            (workbook.getvalue(), 413, "0.1 MB when unpacked"),
            (gzip.compress(workbook.getvalue()), 413, "0.1 MB when unpacked"),
            (text * 10, 413, "files of 0.1 MB"),
            (gzip.compress(packed), 422, "my.txt is not UTF-8"),
            (packed[:60], 422, "my.txt is cut short"),
        ]:
            refused = client.post("/api/jobs", files={"variants_file": ("my.txt", content)})
            assert refused.status_code == status and words in refused.json()["message"]
        assert client.post("/api/predict", json={"variants": text.decode()}).status_code == 413
        endless, kind = iter([b"variants=", *[text] * 10]), "application/x-www-form-urlencoded"
        unstated = client.post("/api/jobs", content=endless, headers={"content-type": kind})
        assert unstated.status_code == 413 and "too large" in unstated.json()["message"]
        assert not [path for path in home.jobs.iterdir() if path.is_dir()]


def test_results_are_limited_before_any_evidence_is_computed(home):
    with in_process(home, limits=Limits(result_rows=900)) as client:
        refused = client.post("/api/scan", json={"sequences": SMALL["sequences"]})
    assert "more than 900 rows" in refused.json()["message"] and not home.store.exists()


def test_requests_are_limited_for_each_client(home):
    with in_process(home, public=True, limits=Limits(requests_a_minute=2)) as client:
        answers = [client.get("/api/options") for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert answers[2].headers["retry-after"] and client.get("/health").is_success
        posing = client.get("/api/options", headers={"x-forwarded-for": "192.0.2.9"})
        assert posing.status_code == 429
        other = TestClient(client.app, str(client.base_url), client=("192.0.2.1", 1))
        assert other.get("/api/options").is_success


def test_the_addresses_of_one_subscriber_are_one_client():
    def named(host):
        return client_of(Request({"type": "http", "client": (host, 1)}))

    assert named("2001:db8::1") == named("2001:db8::2") != named("2001:db8:1::1")
    assert named("::ffff:192.0.2.1") == named("192.0.2.1") != named("::ffff:192.0.2.2")


def test_the_queue_is_limited_in_all_and_for_each_client(home):
    with in_process(home, public=True, host="::", workers=0, limits=Limits(queued_jobs=2)) as first:
        second, third = (
            TestClient(first.app, str(first.base_url), client=(f"192.0.2.{n}", 1)) for n in (2, 3)
        )
        job = submit(first, LARGE)
        assert "You have 1 unfinished" in first.post("/api/predict", json=LARGE).json()["message"]
        assert second.get(submit(second, LARGE)).json()["jobs_ahead"] == 1
        assert "queue is full" in third.post("/api/predict", json=LARGE).json()["message"]
        assert third.post("/api/predict", json=SMALL).status_code == 200
        assert first.post(f"{job}/cancel").json()["state"] == "cancelled"
        submit(third, LARGE)


def test_jobs_are_private_and_deleting_one_leaves_no_trace(home):
    smtp = Smtp("smtp://127.0.0.1", "tolva@example.org")  # never used: no job here ends
    with in_process(home, workers=0, smtp=smtp) as client:
        job = submit(client, LARGE | {"email": "patient@example.org"})
        assert re.fullmatch("/api/jobs/[0-9a-f]{32}", job)
        assert client.get("/api/jobs").status_code == 405 and home.jobs.stat().st_mode & 0o77 == 0
        assert client.get(job).headers["cache-control"] == "no-store"
        assert "patient" not in client.get(job).text + client.get(f"{job[4:]}/edit").text
        assert client.delete(job).status_code == 204 and client.get(job).status_code == 404
        left = b"".join(path.read_bytes() for path in home.jobs.rglob("*") if path.is_file())
        assert b"R28C" not in left and b"patient" not in left


def test_a_job_expires_when_its_page_says(home, monkeypatch):
    monkeypatch.setattr(queue, "SECONDS_BETWEEN_SWEEPS", 0.05)
    with in_process(home) as client:
        job = submit(client, SMALL)
        table, name = client.app.state.service.queue.table, job[-32:]
        expires = table.get(name).expires
        assert expires - time.time() == pytest.approx(7 * 86_400, abs=600)
        assert (
            time.strftime("%Y-%m-%d at %H:%M UTC", time.gmtime(expires)) in client.get(job[4:]).text
        )
        monkeypatch.setattr(time, "time", lambda: expires + 1)
        assert client.get(job).status_code == 404
        eventually(lambda: not (home.jobs / name).exists())
