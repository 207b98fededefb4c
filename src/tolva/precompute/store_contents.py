"""What lies in a store, which of it is still of use, and removing the rest."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tolva.errors import SetupError
from tolva.evidence.block import BLOCKS, fingerprint
from tolva.evidence.esm.summary import projection_path
from tolva.evidence.esm.weights import CHECKPOINTS
from tolva.evidence.orthologs.block import OrthologBlock
from tolva.evidence.setup import gatherer_for
from tolva.files import PARTIAL_PREFIX
from tolva.home import Home
from tolva.reference import catalog, tables
from tolva.reference.library import References

SHELF = re.compile(r"[a-z][a-z0-9_]{0,39}(-[a-z0-9]{1,40}){1,5}")
KEY = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{12})?")
# A scratch file this old belongs to no running writer.
ABANDONED_SECONDS = 3600


class Entry(NamedTuple):
    shelf: str
    key: str
    path: Path


class Holding(NamedTuple):
    shelf: str
    entries: int
    stale: int
    bytes: int


class InUse:
    """Tells whether any model, shipped or trained, would read an entry with today's references."""

    def __init__(self, home: Home) -> None:
        references = References(home)
        language_models = [name for name in CHECKPOINTS if projection_path(name).exists()]
        self._shelves = {
            block.shelf
            for name in (None, *language_models)
            for block in gatherer_for(BLOCKS, name, references, home, threads=1).blocks
        }
        installed = tables.Shelf(catalog.installed(home))
        rows = installed.rows("orthologs", "SELECT fingerprint FROM orthologs")
        self._alignments = {fingerprint(alignment) for (alignment,) in rows}

    def __call__(self, entry: Entry) -> bool:
        if entry.shelf == OrthologBlock.shelf:  # one shelf holds every release's alignments
            return entry.key.partition("-")[2] in self._alignments
        return entry.shelf in self._shelves


def entries(root: Path) -> Iterator[Entry]:
    """Files that tolva would not have written are passed over."""
    for shelf in _shelves(root):
        for path in shelf.glob("??/*"):
            if KEY.fullmatch(path.name):
                yield Entry(shelf.name, path.name, path)


def holdings(root: Path, in_use: InUse) -> list[Holding]:
    counts, stale, sizes = Counter[str](), Counter[str](), Counter[str]()
    for entry in entries(root):
        counts[entry.shelf] += 1
        stale[entry.shelf] += not in_use(entry)
        sizes[entry.shelf] += entry.path.stat().st_size
    return [Holding(shelf, counts[shelf], stale[shelf], sizes[shelf]) for shelf in counts]


def prune(home: Home, *, dry_run: bool = False) -> tuple[int, int]:
    """Removes stale entries and what killed writers left; returns their number and bytes."""
    for link in home.references, *home.references.glob("*"):
        if link.is_symlink() and not link.exists():
            raise SetupError(
                f"{link} links to a folder that is not there, so its evidence would look stale. "
                "Mount that folder, or remove the link."
            )
    in_use = InUse(home)
    # A linked shelf belongs to another home, whose references may differ.
    own = [shelf for shelf in _shelves(home.store) if not shelf.is_symlink()]
    stale = [e.path for e in entries(home.store) if e.path.parents[1] in own and not in_use(e)]
    scratch = [path for shelf in own for path in shelf.glob(f"??/{PARTIAL_PREFIX}*")]
    count = size = 0
    for path in stale + scratch:
        with suppress(FileNotFoundError):  # renamed by its writer, or taken by another prune
            status = path.stat()
            if KEY.fullmatch(path.name) or status.st_mtime < time.time() - ABANDONED_SECONDS:
                if not dry_run:
                    path.unlink()
                count, size = count + 1, size + status.st_size
    if not dry_run:
        _remove_emptied({path.parents[1] for path in stale} - {home.store / OrthologBlock.shelf})
    return count, size


def _shelves(root: Path) -> list[Path]:
    return sorted(path for path in root.glob("*/") if SHELF.fullmatch(path.name))


def _remove_emptied(shelves: set[Path]) -> None:
    for shelf in shelves:
        for folder in (*shelf.glob("??"), shelf):
            with suppress(OSError):
                folder.rmdir()
