"""How long work reports its progress. The caller decides where that is shown."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the task's name, the amount done, and the total if known. It may raise to cancel."""


def silent(task: str, done: int, total: int | None) -> None:
    """Shows nothing."""
