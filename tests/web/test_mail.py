import pytest

from tests.web.servers import SMALL, Mailbox, eventually, in_process, submit
from tolva.web.jobs import mail, queue
from tolva.web.settings import Limits, Smtp

ADDRESSED = SMALL | {"email": "someone@example.org"}


def settings_for(mailbox):
    return Smtp(mailbox.url, "tolva <tolva@example.org>", "password", first_retry_seconds=0.01)


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_the_link_and_report_arrive_after_refusals(home, tmp_path, monkeypatch, scheme):
    with Mailbox(tmp_path, scheme, refusals=1) as mailbox:
        monkeypatch.setenv("SSL_CERT_FILE", mailbox.certificate)
        with in_process(home, smtp=settings_for(mailbox)) as client:
            assert 'name="email"' in client.get("/").text
            sent = client.post("/api/predict", json=ADDRESSED, headers={"host": "localhost:1"})
            job = sent.headers["location"]
            eventually(lambda: client.get(job).json()["mail"] == "sent")
    [message] = mailbox.messages
    assert mailbox.logins == [(b"lab", b"password")] * 2
    assert f"http://127.0.0.1:8000{job[4:]}" in message.get_body(("plain",)).get_content()
    [report] = message.iter_attachments()
    assert report.get_content_type() == "text/html" and "T33P" in report.get_content()
    assert b"someone" not in (home.jobs / "jobs.sqlite").read_bytes()


@pytest.mark.parametrize("tls", [True, False])
def test_nothing_is_sent_without_trusted_tls(home, tmp_path, monkeypatch, tls):
    monkeypatch.setattr(queue, "MAIL_RETRIES", 1)
    monkeypatch.setattr(mail, "LARGEST_ATTACHMENT", 0)
    with (
        Mailbox(tmp_path, tls=tls) as mailbox,
        in_process(home, smtp=settings_for(mailbox)) as client,
    ):
        job = submit(client, ADDRESSED)
        eventually(lambda: client.get(job).json()["mail"] == "failed")
        assert "could not be sent" in client.get(job[4:]).text
    assert not mailbox.messages and not mailbox.logins


def test_addresses_are_checked_and_mails_are_limited(home, tmp_path, monkeypatch):
    monkeypatch.setattr(mail, "LARGEST_ATTACHMENT", 0)
    with Mailbox(tmp_path) as mailbox:
        monkeypatch.setenv("SSL_CERT_FILE", mailbox.certificate)
        with in_process(home, smtp=settings_for(mailbox), limits=Limits(mails_an_hour=1)) as client:
            for address in ("a@example.org\r\nBcc: b@example.org", "a@example.org, b@example.org"):
                refused = client.post("/api/predict", json=SMALL | {"email": address})
                assert (refused.status_code, refused.json()["field"]) == (422, "email")
            submit(client, ADDRESSED)
            refused = client.post("/api/predict", json=SMALL | {"email": "other@example.org"})
            assert (refused.status_code, refused.json()["field"]) == (429, "email")
            [message] = eventually(lambda: mailbox.messages)
    assert "too large to attach" in message.get_content()


def test_there_is_no_field_without_smtp(client):
    assert 'name="email"' not in client.get("/").text
