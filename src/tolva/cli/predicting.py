"""The predictor that a command's options ask for, and the notes of its run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from typer import Context

from tolva.cli.console import progress_on_stderr

if TYPE_CHECKING:
    from tolva.prediction.predictor import Predictor


@contextmanager
def predictor_of(context: Context) -> Iterator["Predictor"]:
    """Takes each of the command's options that `Predictor` has too, and shows progress."""
    from tolva.prediction.predictor import predictor_from

    given = {name: value for name, value in context.params.items() if value is not None}
    with progress_on_stderr() as progress:
        yield predictor_from(given | {"progress": progress})


@contextmanager
def notes_added_to(metadata: dict[str, Any]) -> Iterator[None]:
    """Warnings go under `notes` as they come."""

    class Recorder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            metadata.setdefault("notes", []).append(record.getMessage())

    logger, recorder = logging.getLogger("tolva"), Recorder(logging.WARNING)
    logger.addHandler(recorder)
    try:
        yield
    finally:
        logger.removeHandler(recorder)
