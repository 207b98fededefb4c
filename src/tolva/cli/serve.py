"""`tolva serve`."""

import os
from typing import Annotated, Any

from typer import Option

from tolva.cli import options
from tolva.cli.predict import Annotation, Genome
from tolva.extras import needs_extra
from tolva.home import Home


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return Option(name, metavar=metavar, help=text, **more)


Port = Annotated[int, _option("--port", "N", "0 takes any free port.", min=0, max=65_535)]
Host = Annotated[
    str, _option("--host", "ADDRESS", "Any but loopback needs TOLVA_TOKEN or --public.")
]
Url = Annotated[str | None, _option("--url", "URL", "Where users reach it, behind a proxy.")]
Proxy = Annotated[
    list[str] | None,
    _option("--proxy", "ADDRESS", "A proxy on another machine, to trust. Repeatable."),
]
Public = Annotated[bool, Option("--public", help="Let anyone who can reach it submit.")]
Scheduler = Annotated[
    str | None, _option("--scheduler", "ADDRESS", "A Dask cluster to compute jobs' evidence on.")
]
Workers = Annotated[int, _option("--workers", "N", "Jobs to run at once.", min=1)]
SmtpUrl = Annotated[
    str | None,
    _option("--smtp", "URL", "smtp://USER@HOST:587 or smtps://; password in TOLVA_SMTP_PASSWORD."),
]
MailFrom = Annotated[str, _option("--mail-from", "ADDRESS", "The sender of mail.")]
KeepDays = Annotated[float, _option("--keep-days", "N", "How long ended jobs stay.", min=0.001)]
JobHours = Annotated[float, _option("--job-hours", "N", "How long a job may run.", min=0.0001)]
UploadMb = Annotated[float, _option("--upload-mb", "N", "The largest input, unpacked.", min=0.001)]
QueueLength = Annotated[int, _option("--queue-length", "N", "The most unfinished jobs.", min=1)]
Requests = Annotated[
    int | None,
    _option("--requests-per-minute", "N", "From each client (default: 600 if shared).", min=1),
]
Mails = Annotated[int, _option("--mails-per-hour", "N", "For each client and recipient.", min=1)]


def serve(
    port: Port = 8000,
    host: Host = "127.0.0.1",
    url: Url = None,
    proxy: Proxy = None,
    public: Public = False,
    model: options.ModelOption = "standard",
    genome: Genome = None,
    annotation: Annotation = None,
    scheduler: Scheduler = None,
    workers: Workers = 2,
    threads: options.ThreadsOption = None,
    smtp: SmtpUrl = None,
    mail_from: MailFrom = "",
    keep_days: KeepDays = 7,
    job_hours: JobHours = 24,
    upload_mb: UploadMb = 200,
    queue_length: QueueLength = 100,
    requests_per_minute: Requests = None,
    mails_per_hour: Mails = 10,
    home: options.HomeOption = None,
    offline: options.OfflineOption = False,
) -> None:
    """Run the web application and its REST API."""
    from tolva.web.settings import MEGABYTE, Limits, Settings, Smtp

    # Secrets come from the environment, since other users can read a command line.
    password = os.environ.get("TOLVA_SMTP_PASSWORD", "")
    settings = Settings(
        Home.locate(home, offline=offline),
        host=host,
        port=port,
        url=url,
        token=os.environ.get("TOLVA_TOKEN"),
        public=public,
        model=model,
        genome=genome,
        annotation=annotation,
        scheduler=scheduler,
        workers=workers,
        threads=threads,
        smtp=Smtp(smtp, mail_from, password) if smtp else None,
        limits=Limits(
            upload_bytes=int(upload_mb * MEGABYTE),
            queued_jobs=queue_length,
            requests_a_minute=requests_per_minute,
            mails_an_hour=mails_per_hour,
            job_hours=job_hours,
            keep_days=keep_days,
        ),
    )
    if scheduler:
        with needs_extra("cluster"):
            import distributed  # noqa: F401
    with needs_extra("web"):
        from tolva.web import server
    server.serve(settings, proxy or ())
