"""The one HTTP client for references: it retries, waits when told to, resumes and verifies."""

import hashlib
import logging
import shutil
import subprocess
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import urljoin, urlsplit

import httpx

from tolva import __version__
from tolva.errors import SetupError
from tolva.home import Home
from tolva.progress import Progress, silent
from tolva.reference.addresses import mirrored

logger = logging.getLogger(__name__)

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 600.0
MOST_REDIRECTS = 10
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class RemoteFile:
    address: str
    size: int | None = None
    md5: str | None = None
    bsd_sum: int | None = None
    """What Ensembl publishes."""

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Downloader:
    def __init__(self, home: Home, *, attempts: int = 6) -> None:
        if home.offline:
            raise SetupError(
                "This needs the network, but tolva is offline (--offline or TOLVA_OFFLINE). "
                "`tolva reference add` takes files that were downloaded elsewhere."
            )
        self._attempts = attempts
        self._client = httpx.Client(
            # The Gene Ontology's host refuses Python's default agent.
            headers={"User-Agent": f"tolva/{__version__}"},
            timeout=httpx.Timeout(60, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def get(self, address: str, *, allow: Container[int] = ()) -> httpx.Response:
        """A small answer. A failing status is an error unless it is in `allow`."""

        def attempt() -> httpx.Response:
            with self._opened("GET", address, {}, allow) as response:
                response.read()
                return response

        return self._retrying(address, attempt)

    def described(
        self, address: str, *, md5: str | None = None, bsd_sum: int | None = None
    ) -> RemoteFile:
        """With its size, where the server tells it."""

        def attempt() -> RemoteFile:
            headers = {"Accept-Encoding": "identity"}
            with self._opened("HEAD", address, headers, (403, 405, 501)) as response:
                size = _length(response) if response.is_success else None
                return RemoteFile(address, size, md5, bsd_sum)

        return self._retrying(address, attempt)

    def exists(self, address: str) -> bool:
        def attempt() -> bool:
            with self._opened("GET", address, {}, (404,)) as response:
                return response.is_success

        return self._retrying(address, attempt)

    def fetch(self, remote: RemoteFile, folder: Path, progress: Progress = silent) -> Path:
        """Download into `folder`, going on from where an earlier call or process stopped."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / remote.name
        resumed = path.exists()
        for fresh in (False, True) if resumed else (True,):
            self._retrying(remote.address, lambda: self._transfer(remote, path, progress), path)
            if _verified(remote, path):
                return path
            path.unlink()
            if not fresh:
                logger.info("What was kept of %s is not valid; starting again.", remote.name)
        raise SetupError(
            f"{remote.name} does not match its published size or checksum, and was deleted. A new "
            "release may be going up; try again later."
        )

    def _transfer(self, remote: RemoteFile, path: Path, progress: Progress) -> None:
        stamp = path.with_name(f"{path.name}.validator")
        validator = stamp.read_text() if stamp.exists() else ""
        done = path.stat().st_size if path.exists() else 0
        headers = {"Accept-Encoding": "identity"}
        # Pieces of two releases must never be joined unless a checksum would show it.
        if done and (validator or remote.md5):
            headers["Range"] = f"bytes={done}-"
            if validator:
                headers["If-Range"] = validator
        with self._opened("GET", remote.address, headers, (416,) if done else ()) as response:
            stated = response.headers.get("Content-Range", "")
            if response.status_code == 416 and (stated == f"bytes */{done}" or remote.size == done):
                return
            if response.status_code == 200:
                done = 0
            elif not stated.startswith(f"bytes {done}-"):
                path.unlink(missing_ok=True)
                raise _PassingError("it could not go on from where it stopped")
            length = _length(response)
            total = remote.size if length is None else done + length
            with path.open("ab" if done else "wb") as output:
                if not done:
                    stamp.write_text(_validator(response))
                for chunk in response.iter_raw():
                    done += output.write(chunk)
                    progress(remote.name, done, total)

    @contextmanager
    def _opened(
        self, method: str, address: str, headers: Mapping[str, str], allow: Container[int]
    ) -> Iterator[httpx.Response]:
        for _ in range(MOST_REDIRECTS):
            request = self._client.build_request(method, mirrored(address), headers=headers)
            with closing(self._client.send(request, stream=True)) as response:
                status = f"status {response.status_code}"
                if response.has_redirect_location:
                    # Followed here, so that a mirror stands in for the other host too.
                    address = urljoin(str(request.url), response.headers["Location"])
                elif response.status_code in _PASSING_STATUSES:
                    raise _PassingError(status, _retry_after(response))
                elif response.is_success or response.status_code in allow:
                    yield response
                    return
                else:
                    raise SetupError(
                        f"{request.url} answered with {status}. If the file has moved, download it "
                        "yourself and use `tolva reference add`."
                    )
        raise SetupError(f"{address} redirects without end. Check TOLVA_MIRROR and any proxy.")

    def _retrying(
        self, address: str, attempt: Callable[[], _Result], growing: Path | None = None
    ) -> _Result:
        host, failures, largest = urlsplit(mirrored(address)).netloc, 0, 0
        while True:
            try:
                return attempt()
            except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
                raise SetupError(
                    f"{mirrored(address)} is no http or https address. Check TOLVA_MIRROR."
                ) from error
            except (_PassingError, httpx.RequestError) as error:
                # A connection that often drops is no failure while the file still grows.
                size = growing.stat().st_size if growing and growing.exists() else 0
                failures, largest = 1 if size > largest else failures + 1, max(size, largest)
                cause = str(error) or type(error).__name__
                asked = getattr(error, "retry_after", None)
                pause = FIRST_PAUSE * 2 ** (failures - 1) if asked is None else asked
                if failures >= self._attempts or pause > LONGEST_PAUSE:
                    when = f"in {pause / 60:.0f} minutes" if pause > LONGEST_PAUSE else "later"
                    raise SetupError(
                        f"No usable answer from {host}: {cause}. Run the same command {when}; "
                        "what has arrived is kept."
                    ) from error
                logger.info("%s: %s; trying again in %.0f s.", host, cause, pause)
                time.sleep(pause)


def _length(response: httpx.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else None


def _validator(response: httpx.Response) -> str:
    tag = response.headers.get("ETag", "")
    # If-Range does not take a weak tag.
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _retry_after(response: httpx.Response) -> float | None:
    """The header holds seconds or a date."""
    stated = response.headers.get("Retry-After", "")
    try:
        if stated[:1].isdecimal():
            return float(stated)
        return max(parsedate_to_datetime(stated).timestamp() - time.time(), 0)
    except ValueError:
        return None


def _verified(remote: RemoteFile, path: Path) -> bool:
    if remote.size not in (None, path.stat().st_size):
        return False
    with path.open("rb") as content:
        if remote.md5:
            digest = hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False))
            return digest.hexdigest() == remote.md5.lower()
        # Python would take minutes over a genome. With no `sum`, gzip's own check remains.
        if remote.bsd_sum is not None and (program := shutil.which("sum")):
            said = subprocess.run([program], stdin=content, capture_output=True, check=True)
            return int(said.stdout.split()[0]) == remote.bsd_sum
    return True
