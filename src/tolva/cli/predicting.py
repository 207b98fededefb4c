"""The predictor that a command's options ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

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
