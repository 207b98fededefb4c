"""Notes and progress on stderr; stdout holds nothing but results."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tolva.progress import Progress

QUIET_SECONDS = 1.5
SECONDS_BETWEEN_LINES = 10.0


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a caller of main() may have replaced sys.stderr.
        print(record.getMessage(), file=sys.stderr)


def log_to_stderr() -> None:
    logger = logging.getLogger("tolva")
    logger.setLevel(logging.INFO)
    logger.handlers = [_StderrHandler()]


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    """A bar on a terminal and an occasional line in a log; nothing for work that ends quickly."""
    from tqdm import tqdm

    bars: dict[str, tqdm] = {}
    next_line = time.monotonic() + QUIET_SECONDS

    def as_bar(task: str, done: int, total: int | None) -> None:
        if task not in bars:
            bars[task] = tqdm(
                desc=task, initial=done, delay=QUIET_SECONDS, leave=False, unit="", unit_scale=True
            )
        bars[task].total = total
        bars[task].update(done - bars[task].n)
        if done == total:
            bars.pop(task).close()

    def as_line(task: str, done: int, total: int | None) -> None:
        nonlocal next_line
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + SECONDS_BETWEEN_LINES
            print(f"{task}: {done:,}" + (f" of {total:,}" if total else ""), file=sys.stderr)

    try:
        yield as_bar if sys.stderr.isatty() else as_line
    finally:
        for bar in bars.values():
            bar.close()
