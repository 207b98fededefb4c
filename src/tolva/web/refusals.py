"""Why the service turns a request down, in a form that pages and the API both show."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tolva.errors import InputError, TolvaError, UsageError
from tolva.web.settings import MEGABYTE, Limits


class RefusalError(TolvaError):
    def __init__(self, message: str, field: str | None = None, status: int = 422) -> None:
        super().__init__(message)
        self.message, self.field, self.status = message, field, status


def not_found(what: str) -> RefusalError:
    return RefusalError(f"There is no such {what}.", status=404)


def too_large(limits: Limits) -> RefusalError:
    return RefusalError(
        f"The request is too large: this server takes files of {limits.upload_bytes / MEGABYTE:g} "
        f"MB and text of {limits.text_bytes / MEGABYTE:g} MB.",
        status=413,
    )


def invalid(error: Mapping[str, Any]) -> RefusalError:
    """From one of pydantic's errors, without the value that it would repeat."""
    names = (part for part in error["loc"] if part not in ("body", "query", "path"))
    field = next((name for name in names if isinstance(name, str)), None)
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    return RefusalError(f"{message[:1].upper()}{message[1:]}.", field)


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Puts the readers' errors down to a field of the request."""
    try:
        yield
    except (InputError, UsageError) as error:
        raise RefusalError(str(error), field) from error
