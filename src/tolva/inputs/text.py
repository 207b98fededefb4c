"""Opens users' files: plain or compressed, or `-` for standard input. Text is UTF-8."""

import io
import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from xopen import xopen

from tolva.errors import InputError

ENCODING = "utf-8-sig"
MAXIMUM_BYTES = 500_000_000
_BGZF_START = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def name_of(path: Path | str) -> str:
    """How messages refer to a file."""
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def open_text(path: Path | str) -> Iterator[TextIO]:
    """Lines end in `\\n`, whatever the file has. Damage met while reading is an InputError."""
    with _open_bytes(path) as stream, _decoding(name_of(path)):
        yield io.TextIOWrapper(stream, ENCODING)


def read_bytes(path: Path | str) -> bytes:
    """The whole of a file that has to fit in memory, decompressed."""
    with _open_bytes(path) as stream:
        return read_rest(stream, name_of(path))


def read_rest(stream: BinaryIO, name: str, start: bytes = b"") -> bytes:
    """As `read_bytes`, where `start` was already read."""
    rest = stream.read(max(MAXIMUM_BYTES + 1 - len(start), 0))
    check_byte_count(len(start) + len(rest), name)
    return start + rest


def check_byte_count(count: int, name: str) -> None:
    if count > MAXIMUM_BYTES:
        raise InputError(
            f"{name} holds more than {MAXIMUM_BYTES // 10**6} MB, the limit for a table. Split it."
        )


def check_bgzf_end(path: Path | str) -> None:
    """A bgzipped file cut between two of its blocks decompresses without complaint."""
    if str(path) == "-" or not os.path.isfile(path):  # noqa: PTH113
        return
    with Path(path).open("rb") as file:
        if _BGZF_START.match(file.read(len(_BGZF_END))):
            file.seek(max(file.seek(0, os.SEEK_END) - len(_BGZF_END), 0))
            if file.read() != _BGZF_END:
                raise InputError(f"{path} is cut short. Copy or download it again.")


def decode(content: bytes, name: str) -> str:
    with _decoding(name):
        return content.decode(ENCODING)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not UTF-8 text. Save it again with that encoding; in Excel, choose "
            '"CSV UTF-8" or xlsx.'
        ) from error


@contextmanager
def _open_bytes(path: Path | str) -> Iterator[BinaryIO]:
    if str(path) == "-" and os.name == "posix":
        signal.siginterrupt(signal.SIGINT, True)  # Polars' handler would resume a waiting read
    try:
        check_bgzf_end(path)
        stream = xopen(os.fspath(path), "rb", threads=0)
    except OSError as error:
        raise InputError(f"{name_of(path)} cannot be read: {error.strerror or error}.") from error
    try:
        yield io.BufferedReader(_Checked(stream, name_of(path)), 1 << 16)
    finally:
        if str(path) != "-":
            stream.close()


class _Checked(io.RawIOBase):
    """Blames the file for failures to read it, and for nothing else that the caller does."""

    def __init__(self, stream: Any, name: str) -> None:
        self._stream, self._name = stream, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except Exception as error:  # each decompressor has error classes of its own
            raise InputError(
                f"{self._name} is cut short or damaged ({error}). Copy or download it again."
            ) from error
