"""The store: one small file for each protein and kind of evidence.

    store/format                          the format version
    store/<shelf>/<ab>/<key>              a zstd frame with a checksum: a uint8 row for each residue

A shelf is named for an evidence block and all that its content depends on. A key is the hash of
the sequence. Files appear by rename and never change, so readers and writers need no lock, on a
network disk too.
"""

import errno
import logging
import threading
from pathlib import Path

import numpy as np
import zstandard

from tolva.errors import SetupError
from tolva.files import replacing

FORMAT = 1
FORMAT_FILE = "format"
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)

log = logging.getLogger(__name__)


class _Codec(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codec = _Codec()


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.read_only = False
        marker = root / FORMAT_FILE
        if marker.exists() and (found := marker.read_text().strip()) != str(FORMAT):
            raise SetupError(
                f"The store in {root} has format {found!r}, and this tolva reads format {FORMAT}. "
                "Upgrade tolva, or use another --home."
            )

    def path(self, shelf: str, key: str) -> str:
        return f"{self.root}/{shelf}/{key[:2]}/{key}"

    def read(self, shelf: str, key: str, shape: tuple[int, int]) -> np.ndarray | None:
        """The entry, or None where it is absent or damaged and so has to be computed."""
        try:
            with open(self.path(shelf, key), "rb", buffering=0) as stream:  # noqa: PTH123
                content = _codec.decompressor.decompress(stream.read())
            return np.frombuffer(content, np.uint8).reshape(shape)
        except FileNotFoundError:
            return None
        except (zstandard.ZstdError, ValueError, MemoryError):
            log.warning("%s is damaged; computing it again.", self.path(shelf, key))
            return None

    def write(self, shelf: str, key: str, rows: np.ndarray) -> None:
        if self.read_only:
            return
        try:
            self.write_frame(shelf, key, _codec.compressor.compress(rows.tobytes()))
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
            self.read_only = True
            log.info("The store in %s is read-only, so new evidence is not kept.", self.root)

    def write_frame(self, shelf: str, key: str, frame: bytes) -> None:
        path = Path(self.path(shelf, key))
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (self.root / FORMAT_FILE).exists():
            with replacing(self.root / FORMAT_FILE) as scratch:
                scratch.write_text(f"{FORMAT}\n")
        # The checksum catches what a power cut leaves, so no wait for the disk is needed.
        with replacing(path, durable=False) as scratch:
            scratch.write_bytes(frame)
