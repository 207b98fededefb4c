"""Writing files and folders so that nothing partial is ever seen under the final name."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_PREFIX = ".partial-"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path beside `path`; the file written there replaces `path` on success."""
    path = path.resolve()  # a symbolic link keeps pointing at the new content
    scratch = _scratch_beside(path)
    try:
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        _blame(path, scratch, error)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty scratch folder beside `path`, which takes its place on success."""
    scratch = _scratch_beside(path)
    # Not hidden: after a kill between the two renames, it is the only copy.
    previous = path.with_name(f"{path.name}.previous-{uuid.uuid4().hex[:12]}")
    try:
        scratch.mkdir(parents=True)
        yield scratch
        with suppress(FileNotFoundError):
            path.rename(previous)
        scratch.rename(path)
    except OSError as error:
        _blame(path, scratch, error)
        raise
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
        shutil.rmtree(previous, ignore_errors=True)
        shutil.rmtree(scratch, ignore_errors=True)


def _blame(path: Path, scratch: Path, error: OSError) -> None:
    """Name the place that the user knows. A failed write names none by itself."""
    if str(error.filename).startswith(str(scratch)) or (
        error.filename is None and error.errno in DISK_FULL
    ):
        error.filename = str(path)


def _scratch_beside(path: Path) -> Path:
    # The name keeps its suffixes, from which some writers choose their format, and fits 255 bytes.
    return path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}-{path.name[-56:]}")
