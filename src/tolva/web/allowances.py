"""What each client may ask for. Addresses are held in memory only."""

import ipaddress
import threading
from collections.abc import Sequence

from limits import RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.requests import HTTPConnection

from tolva.web.refusals import RefusalError
from tolva.web.settings import Settings, ip_address


def client_of(connection: HTTPConnection) -> str:
    host = connection.client.host if connection.client else ""
    address = ip_address(host) if ":" in host else None
    if isinstance(address, ipaddress.IPv6Address):  # one subscriber has a whole /64
        return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
    return host


class Allowances:
    def __init__(self, settings: Settings) -> None:
        self.lock = threading.Lock()
        """Held from the check of the queue until the job is in it."""
        self._settings = settings
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._requests = RateLimitItemPerMinute(settings.requests_a_minute)
        self._mails = RateLimitItemPerHour(settings.limits.mails_an_hour)
        self._owners: dict[str, str] = {}

    def spend_request(self, client: str) -> None:
        if not self._limiter.hit(self._requests, "requests", client):
            raise RefusalError(
                f"This server takes {self._requests.amount:,} requests a minute from each client. "
                "Wait a minute, or put many variants in one request.",
                status=429,
            )

    def spend_mail(self, client: str, recipient: str) -> None:
        for key in (("from", client), ("to", recipient.lower())):
            if not self._limiter.hit(self._mails, *key):
                raise RefusalError(
                    f"This server sends {self._mails.amount} mails an hour for each client and to "
                    "each address. Leave the address out, and keep the job's link.",
                    "email",
                    429,
                )

    def join_queue(self, client: str, job_id: str, open_jobs: Sequence[str]) -> None:
        self._owners = {job: self._owners[job] for job in open_jobs if job in self._owners}
        if len(open_jobs) >= self._settings.limits.queued_jobs:
            raise RefusalError("The queue is full. Try again later.", status=429)
        if (own := list(self._owners.values()).count(client)) >= (
            self._settings.queued_jobs_of_client
        ):
            message = f"You have {own} unfinished jobs, the limit. Wait for one, or cancel one."
            raise RefusalError(message, status=429)
        self._owners[job_id] = client
