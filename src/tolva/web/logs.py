"""Keeps users' data out of the log. The library's notes go to the user they are about."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MOST_NOTES = 20
_FOR_THE_OPERATOR = ("tolva.web", "tolva.store", "uvicorn")

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class _NoteTaker(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notes = _notes.get()
        if notes is None or len(notes) >= MOST_NOTES or record.name.startswith(_FOR_THE_OPERATOR):
            return
        if (note := record.getMessage()) not in notes:
            notes.append(note)


class _DiscreetFormatter(logging.Formatter):
    def formatException(self, details: tuple) -> str:
        return where_raised(details[1])


_note_taker = _NoteTaker()


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    logging.getLogger("tolva").addHandler(_note_taker)
    notes: list[str] = []
    previous = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(previous)


def where_raised(error: BaseException) -> str:
    """A traceback without the error's text, which may quote a variant or an address."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


def log_discreetly() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_DiscreetFormatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    handler.addFilter(lambda record: record.name.startswith(_FOR_THE_OPERATOR))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    library = logging.getLogger("tolva")
    library.setLevel(logging.INFO)
    library.handlers = []
