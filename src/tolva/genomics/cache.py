"""Indexes of users' files. They live in the home, since the files' own folder may be read-only."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock

from tolva.files import replacing_folder
from tolva.home import Home

FORMAT_VERSION = 2


def index_of(source: Path, home: Home, build: Callable[[Path], None]) -> Path:
    """The folder that `build` filled for this state of `source`.

    The format version is part of its name, so no release reads another's index.
    """
    place = hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]
    state = source.stat()
    family = f"v{FORMAT_VERSION}-{place}"
    name = f"{family}-{state.st_size}-{state.st_mtime_ns}"
    root = home.root / "genome-indexes"
    if (root / name).is_dir():
        return root / name
    if not os.access(next(path for path in (root, *root.parents) if path.exists()), os.W_OK):
        root = _temporary_root()
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / f"{family}.lock"):
        if not (root / name).is_dir():
            for stale in root.glob(f"*{family}-*"):
                shutil.rmtree(stale, ignore_errors=True)
            with replacing_folder(root / name) as scratch:
                build(scratch)
    return root / name


@cache
def _temporary_root() -> Path:
    root = tempfile.mkdtemp(prefix="tolva-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return Path(root)
