"""The store: one small file for each protein and kind of evidence.

    store/format                          the format version
    store/<shelf>/<ab>/<key>              a zstd frame with a checksum: a uint8 row for each residue

A shelf is named for an evidence block and all that its content depends on. A key is the hash of
the sequence. Files appear by rename and never change, so readers and writers need no lock, on a
network disk too.
"""

import errno
import logging
import os
import threading
from functools import cached_property
from pathlib import Path

import numpy as np
import zstandard

from tolva.errors import SetupError
from tolva.files import DISK_FULL, replacing
from tolva.format_version import check_format

FORMAT = 1
FORMAT_FILE = "format"
SHARED_SETTING = "TOLVA_SHARED_STORE"
# Far above the longest protein's entry; a damaged header must not claim all the memory.
LARGEST_ENTRY = 1 << 27
_UNWRITABLE = {
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "is read-only"),
    **dict.fromkeys(DISK_FULL, "has run out of disk space"),
}

log = logging.getLogger(__name__)


class UnwritableError(SetupError):
    def __init__(self, root: Path, cause: str) -> None:
        self.situation = f"The store in {root} {cause}"
        super().__init__(f"{self.situation}. Put that right and run again, or use another --home.")


class _Codec(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codec = _Codec()


def pack(rows: np.ndarray) -> bytes:
    return _codec.compressor.compress(rows.tobytes())


def unpack(frame: bytes) -> bytes | None:
    """The content, or None unless the frame is whole and its checksum agrees."""
    try:
        header = zstandard.get_frame_parameters(frame)
        if header.has_checksum and 0 < header.content_size <= LARGEST_ENTRY:
            return _codec.decompressor.decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError:
        pass
    return None


def entry_name(shelf: str, key: str) -> str:
    return f"{shelf}/{key[:2]}/{key}"


def check_store_format(found: bytes, place: Path, advice: str) -> None:
    if not found.strip().isdigit():
        raise SetupError(
            f"The file `{FORMAT_FILE}` of the store in {place} is damaged. It should hold the "
            f"number {FORMAT}; put that right, or {advice}."
        )
    check_format(f"The store in {place}", found.decode().strip(), FORMAT, advice)


class Store:
    """Reads its own folder and then those in `TOLVA_SHARED_STORE`; writes only to its own."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._keeps_new_entries = True
        if (root / FORMAT_FILE).exists():
            check_store_format((root / FORMAT_FILE).read_bytes(), root, "use another --home")

    @cached_property
    def shared(self) -> list[Path]:
        named = filter(None, os.environ.get(SHARED_SETTING, "").split(os.pathsep))
        folders = [Path(name).expanduser() for name in named]
        for folder in folders:
            if not (folder / FORMAT_FILE).is_file():
                raise SetupError(
                    f"{SHARED_SETTING} names {folder}, which is not a store. Set it to the folder "
                    "`store` in the home where the evidence was computed."
                )
            check_store_format(
                (folder / FORMAT_FILE).read_bytes(), folder, f"unset {SHARED_SETTING}"
            )
        return folders

    def path(self, shelf: str, key: str) -> str:
        return f"{self.root}/{entry_name(shelf, key)}"

    def read(self, shelf: str, key: str, shape: tuple[int, int]) -> np.ndarray | None:
        """The entry, or None where it is absent or damaged and so has to be computed."""
        if (rows := _read(self.path(shelf, key), shape)) is not None:
            return rows
        for folder in self.shared:
            if (rows := _read(f"{folder}/{entry_name(shelf, key)}", shape)) is not None:
                return rows
        return None

    def write(self, shelf: str, key: str, rows: np.ndarray) -> None:
        """Keeps the entry where it can: a prediction does not depend on that."""
        if not self._keeps_new_entries:
            return
        try:
            self.write_frame(shelf, key, pack(rows))
        except UnwritableError as error:
            self._keeps_new_entries = False
            log.warning("%s, so new evidence is not kept.", error.situation)

    def write_frame(self, shelf: str, key: str, frame: bytes) -> None:
        path = Path(self.path(shelf, key))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not (self.root / FORMAT_FILE).exists():
                with replacing(self.root / FORMAT_FILE) as scratch:
                    scratch.write_text(f"{FORMAT}\n")
            # The checksum catches what a power cut leaves, so no wait for the disk is needed.
            with replacing(path, durable=False) as scratch:
                scratch.write_bytes(frame)
        except OSError as error:
            if error.errno not in _UNWRITABLE:
                raise
            raise UnwritableError(self.root, _UNWRITABLE[error.errno]) from error


def _read(path: str, shape: tuple[int, int]) -> np.ndarray | None:
    try:
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
            content = unpack(stream.read())
    except FileNotFoundError:
        return None
    if content is None or len(content) != shape[0] * shape[1]:
        log.warning("%s is damaged; computing it again.", path)
        return None
    return np.frombuffer(content, np.uint8).reshape(shape)
