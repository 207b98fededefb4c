"""JSON: an object with `results`, one object a row, and `metadata`."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO

import polars as pl

from tolva.outputs.delimited import ROWS_AT_ONCE


def to_json(metadata: Mapping[str, object]) -> bytes:
    return json.dumps(dict(metadata), indent=2, default=str).encode()


def write_json(
    frames: Iterator[pl.DataFrame], stream: BinaryIO, metadata: Callable[[], Mapping[str, object]]
) -> None:
    stream.write(b'{"results": [')
    separator = b"\n"
    for frame in frames:
        for rows in frame.iter_slices(ROWS_AT_ONCE):
            stream.write(separator + rows.write_ndjson().encode()[:-1].replace(b"\n", b",\n"))
            separator = b",\n"
    stream.write(b'\n],\n"metadata": ' + to_json(metadata()) + b"}\n")
