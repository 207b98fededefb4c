"""Opens users' files: plain or compressed, or `-` for standard input. Text is UTF-8."""

import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from isal.isal_zlib import error as InflateError
from xopen import xopen

from tolva.errors import InputError

ENCODING = "utf-8-sig"
MAXIMUM_BYTES = 500_000_000
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, InflateError)


def name_of(path: Path | str) -> str:
    """How messages refer to a file."""
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def open_text(path: Path | str) -> Iterator[TextIO]:
    """Lines end in `\\n`, whatever the file has. Damage met while reading is an InputError."""
    with _open_bytes(path) as stream, _decoding(name_of(path)):
        text = io.TextIOWrapper(stream, ENCODING)
        try:
            yield text
        finally:
            text.detach()


def read_bytes(path: Path | str) -> bytes:
    """The whole of a file that has to fit in memory, decompressed."""
    with _open_bytes(path) as stream:
        content = stream.read(MAXIMUM_BYTES + 1)
    if len(content) > MAXIMUM_BYTES:
        raise InputError(
            f"{name_of(path)} holds more than {MAXIMUM_BYTES // 10**6} MB, the limit for a table. "
            "Split it."
        )
    return content


def decode(content: bytes, name: str) -> str:
    with _decoding(name):
        return content.decode(ENCODING)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it again with that encoding.") from error


@contextmanager
def _open_bytes(path: Path | str) -> Iterator[BinaryIO]:
    try:
        stream = xopen(path, "rb", threads=0)
    except OSError as error:
        raise InputError(f"{name_of(path)} cannot be read: {error.strerror or error}.") from error
    try:
        yield stream
    except _DAMAGE as error:
        if getattr(error, "errno", None):  # from the system, perhaps about the caller's output
            raise
        raise InputError(
            f"{name_of(path)} is cut short or damaged ({error}). Copy or download it again."
        ) from error
    finally:
        if str(path) != "-":
            stream.close()
