"""Tells a user that their job has ended. No header holds anything of theirs but the address."""

import hashlib
import smtplib
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.message import EmailMessage
from email.utils import formatdate, parseaddr
from urllib.parse import unquote

from tolva.web.jobs.folder import JobFolder
from tolva.web.jobs.table import Job, State
from tolva.web.settings import MEGABYTE, Smtp

LARGEST_ATTACHMENT = 15 * MEGABYTE
TIMEOUT_SECONDS = 30


def compose(job: Job, folder: JobFolder, link: str, sender: str) -> EmailMessage:
    message = EmailMessage()
    done = job.state == State.DONE
    message["Subject"] = f"Your tolva job {'is done' if done else 'failed'}"
    message["From"], message["To"] = sender, job.email
    message["Date"] = formatdate(usegmt=True)
    # The same on every attempt, so that a mailbox can drop a second copy.
    name = hashlib.sha256(job.id.encode()).hexdigest()[:32]
    message["Message-ID"] = f"<{name}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    report, outcome = None, "Your job failed. Its page says why:"
    if done:
        summary = folder.summary()
        report = folder.export("html") if "html" in folder.formats() else None
        fits = report and report.stat().st_size <= LARGEST_ATTACHMENT
        report = report if fits else None
        outcome = (
            f"Your job is done: {summary['statuses'].get('scored', 0):,} of {summary['rows']:,} "
            f"rows were scored.\nThe report is {'attached' if fits else 'too large to attach'}. "
            "All results are at:"
        )
    message.set_content(
        f"{outcome}\n\n{link}\n\nAnyone with the link can see the job. It will be deleted on "
        f"{datetime.fromtimestamp(job.expires, UTC):%Y-%m-%d at %H:%M} UTC.\n"
    )
    if report:
        message.add_attachment(report.read_bytes(), "text", "html", filename="tolva-report.html")
    return message


def send(message: EmailMessage, smtp: Smtp, on_accepted: Callable[[], None]) -> None:
    """Only over TLS, to a server whose certificate is valid.

    `on_accepted` is called before the goodbye, whose failure must not cause a second mail.
    """
    server, context = smtp.server, ssl.create_default_context()
    host = server.hostname or ""
    connection = (
        smtplib.SMTP_SSL(host, server.port or 465, timeout=TIMEOUT_SECONDS, context=context)
        if server.scheme == "smtps"
        else smtplib.SMTP(host, server.port or 587, timeout=TIMEOUT_SECONDS)
    )
    with closing(connection):
        if server.scheme == "smtp":
            connection.starttls(context=context)
        if server.username:
            connection.login(unquote(server.username), smtp.password)
        connection.send_message(message)
        on_accepted()
        with suppress(OSError):
            connection.quit()
