"""Parquet, with the metadata as JSON under the key `tolva`."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from queue import Full, Queue
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from tolva.outputs.json_rows import to_json

METADATA_KEY = "tolva"
_ROWS_IN_GROUP = 250_000


def write_parquet(
    frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: Callable[[], Mapping[str, object]]
) -> None:
    # Polars pulls frames from a thread of its own. They are made here and handed over, so that
    # the work stays in the caller's thread, with its interrupts and its own exceptions.
    first = next(frames, pl.DataFrame())
    schema = _as_text(first).schema
    waiting: Queue[pl.DataFrame | None] = Queue(maxsize=2)

    def handed_over(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            yield frame

    def sink() -> None:
        source = register_io_source(handed_over, schema=schema)
        source.sink_parquet(
            stream,
            compression_level=1,
            row_group_size=_ROWS_IN_GROUP,
            metadata=lambda context: {
                "ARROW:schema": context.arrow_schema,
                METADATA_KEY: to_json(metadata()).decode(),
            },
        )

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(sink)
        try:
            for frame in chain([first], frames):
                if not _hand_over(_as_text(frame).cast(schema), waiting, writing):
                    break
        finally:
            if not _hand_over(None, waiting, writing):
                with suppress(Full):  # releases a reader that outlived the failed writer
                    waiting.put_nowait(None)
        try:
            writing.result()
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(f"The Parquet output could not be written: {error}") from error


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Frames may differ in their categories; Parquet makes its own dictionaries."""
    return frame.with_columns(
        column.cast(pl.String)
        for column in frame
        if column.dtype in (pl.Categorical, pl.Enum, pl.Null)
    )


def _hand_over(
    frame: pl.DataFrame | None, waiting: Queue[pl.DataFrame | None], writing: Future[None]
) -> bool:
    """False once the writer has stopped, which before the end means that it failed."""
    while not writing.done():
        try:
            waiting.put(frame, timeout=0.1)
        except Full:
            continue
        return True
    return False
