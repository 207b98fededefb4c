"""What the person who runs the server chose. Unsafe combinations are refused here."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from tolva.errors import UsageError
from tolva.home import Home
from tolva.inputs.options import InputOptions

SHORTEST_TOKEN = 16
MEGABYTE = 1_000_000
TEXT_BYTES = 16 * MEGABYTE


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 200 * MEGABYTE
    result_rows: int = 10_000_000
    queued_jobs: int = 100
    requests_a_minute: int | None = None
    """By default it depends on whether the server is shared."""
    mails_an_hour: int = 10
    job_hours: float = 24
    keep_days: float = 7

    @property
    def text_bytes(self) -> int:
        return min(TEXT_BYTES, self.upload_bytes)

    @property
    def request_bytes(self) -> int:
        """With room for the form around a file."""
        return self.upload_bytes + MEGABYTE


@dataclass(frozen=True)
class Smtp:
    url: str
    sender: str
    password: str = field(default="", repr=False)
    first_retry_seconds: float = 2

    def __post_init__(self) -> None:
        _check_url(self.url, "--smtp", ("smtp", "smtps"), "smtp://user@mail.example.org:587")
        if self.server.password:
            raise UsageError("Give the SMTP password in TOLVA_SMTP_PASSWORD, not in --smtp.")
        if "@" not in self.sender or not self.sender.isprintable():
            raise UsageError("--smtp needs --mail-from, the address that mail is sent from.")

    @property
    def server(self) -> SplitResult:
        return urlsplit(self.url)


@dataclass(frozen=True)
class Settings:
    home: Home
    host: str = "127.0.0.1"
    port: int = 8000
    url: str | None = None
    """Where users reach the server, if that is not where it listens."""
    token: str | None = field(default=None, repr=False)
    public: bool = False
    model: str = "standard"
    genome: Path | None = None
    annotation: Path | None = None
    scheduler: str | None = None
    workers: int = 2
    """With one, a long job would hold up every other user's."""
    threads: int | None = None
    smtp: Smtp | None = None
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        InputOptions(genome=self.genome, annotation=self.annotation)
        if self.url:
            _check_url(self.url, "--url", ("http", "https"), "https://lab.example.org/tolva")
        if self.token is not None and len(self.token) < SHORTEST_TOKEN:
            raise UsageError(
                f"The access token needs {SHORTEST_TOKEN} characters or more. "
                "`openssl rand -hex 16` makes one."
            )
        if self.token and self.public:
            raise UsageError("--public and an access token contradict each other. Choose one.")
        if self.is_shared and not (self.token or self.public):
            raise UsageError(
                "Other machines could reach this server. Set an access token in TOLVA_TOKEN, or "
                "give --public to let anyone submit."
            )
        if self.smtp and not self.url and not is_loopback(self.host):
            raise UsageError("--smtp needs --url here: the address that links in mail lead to.")

    @property
    def is_shared(self) -> bool:
        hosts = (self.host, urlsplit(self.address).hostname or "")
        return self.public or not all(map(is_loopback, hosts))

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.url or f"http://{host}:{self.port}").rstrip("/")

    @property
    def prefix(self) -> str:
        """What every path starts with, behind a proxy that serves tolva from a folder."""
        return urlsplit(self.address).path

    @property
    def requests_a_minute(self) -> int:
        return self.limits.requests_a_minute or (600 if self.is_shared else 100_000)

    @property
    def queued_jobs_of_client(self) -> int:
        return max(1, self.limits.queued_jobs // 10) if self.is_shared else self.limits.queued_jobs


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _check_url(url: str, option: str, schemes: tuple[str, ...], example: str) -> None:
    try:
        parts = urlsplit(url)
        fits = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        fits = False
    if not fits or parts.query or parts.fragment:
        raise UsageError(f"{option} is an address such as {example}.")
