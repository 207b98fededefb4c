"""How references lie in the home.

    references/NAME/manifest.json     says which content folder is current
    references/NAME/CONTENT/          tables.sqlite, homologs/, genome files

Replacing the manifest is the one step that makes a reference, or a new version of it, visible.
"""

import json
import os
import re
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tolva.errors import SetupError, UsageError
from tolva.files import replacing
from tolva.format_version import check_format
from tolva.home import Home
from tolva.mmseqs import checked_index

FORMAT = 1
MANIFEST = "manifest.json"
TABLES = "tables.sqlite"
HOMOLOGS = "homologs"
_DESCRIPTIONS = {
    "ontology": "terms",
    "go": "GO sets",
    "sites": "site sets",
    "structures": "chains",
    "orthologs": "ortholog alignments",
    "mane": "MANE transcripts",
    "genome": "contigs",
}


@dataclass
class Manifest:
    name: str
    version: str = ""
    released: str = ""
    """An ISO date or time. Where references disagree, the newest wins."""
    holds: dict[str, int] = field(default_factory=dict)
    """How many records there are of each kind."""
    taxon: int | None = None
    content: str = ""
    sizes: dict[str, int] = field(default_factory=dict)
    """Of each file, so that a truncated one is noticed."""
    by_accession: list[str] = field(default_factory=list)
    """The kinds of annotation that are filed under UniProt accessions and nothing else."""
    format: int = FORMAT

    def summary(self) -> str:
        shown = (kind for kind in self.holds if kind != "species")
        return ", ".join(f"{self.holds[kind]:,} {_DESCRIPTIONS.get(kind, kind)}" for kind in shown)


@dataclass(frozen=True)
class Reference:
    manifest: Manifest
    folder: Path
    """The content folder."""

    def checked(self, part: str) -> Path:
        """The file or folder `part`, once every file of it is known to be whole."""
        if not self.folder.exists() and not self._is_current():
            raise SetupError(
                f"The reference {self.manifest.name} was replaced or removed while tolva was "
                "running. Start tolva again."
            )
        for name, size in self.manifest.sizes.items():
            path = self.folder / name
            if name.startswith(part) and not (path.is_file() and path.stat().st_size == size):
                raise damaged(self.manifest.name, f"{name} is missing or has the wrong size")
        if "homologs" in self.manifest.holds and HOMOLOGS.startswith(part):
            try:
                checked_index(self.folder / HOMOLOGS)
            except SetupError as error:
                raise damaged(self.manifest.name, "its search index is not whole") from error
        return self.folder / part

    def size(self) -> int:
        return size_of(self.folder)

    def _is_current(self) -> bool:
        path = self.folder.parent / MANIFEST
        return path.exists() and self.manifest.content.encode() in path.read_bytes()


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def readable_size(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 0.1):.1f} MB"


class DamagedError(SetupError):
    """A reference that is no longer as it was written."""


def damaged(name: str, cause: object) -> DamagedError:
    return DamagedError(
        f"The reference {name} is damaged ({cause}). Install or add it again with --replace, or "
        f"run `tolva reference remove {name}`."
    )


def installed_names(home: Home) -> list[str]:
    """With those out of reach, such as a link to a disk that is not mounted."""
    return sorted(
        path.name
        for path in home.references.glob("[!.]*")
        if path.is_symlink()
        or (path.is_dir() and (not os.access(path, os.X_OK) or (path / MANIFEST).exists()))
    )


def installed(home: Home) -> list[Reference]:
    """Newest first."""
    references = [open_reference(home, name) for name in installed_names(home)]
    return sorted(references, key=lambda reference: reference.manifest.released, reverse=True)


def open_reference(home: Home, name: str) -> Reference:
    folder = home.references / name
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        removal = f"run `tolva reference remove {name}`"
        check_format(f"The reference {name}", fields["format"], FORMAT, removal)
        manifest = Manifest(**fields | {"name": name})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(name, f"{MANIFEST} cannot be read") from error
    return Reference(manifest, folder / manifest.content)


def checked_name(name: str) -> str:
    """In lower case, because some file systems do not tell cases apart."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise UsageError(
            f"{name!r} cannot name a reference. Use up to 100 letters, digits, '-', '_' and '.'."
        )
    return name.lower()


@contextmanager
def writing(home: Home, name: str) -> Iterator[None]:
    """Keep other writers of this reference out. The lock dies with its process."""
    from filelock import FileLock, Timeout

    locks = home.references / ".locks"
    locks.mkdir(parents=True, exist_ok=True)
    lock = FileLock(locks / checked_name(name))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise SetupError(
            f"Another process is changing the reference {name}. Try again when it has finished."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def publishing(home: Home, manifest: Manifest) -> Iterator[Path]:
    """Yield an empty content folder, which becomes the reference on success. Needs `writing`."""
    folder = home.references / manifest.name
    if folder.is_symlink():
        raise UsageError(
            f"The reference {manifest.name} is a link to another home. Change it there, or remove "
            "the link with `tolva reference remove`."
        )
    manifest.content = uuid.uuid4().hex[:12]
    _clear_leftovers(home, manifest.name)
    (folder / manifest.content).mkdir(parents=True)
    try:
        yield folder / manifest.content
        _seal(Reference(manifest, folder / manifest.content))
    except (OSError, sqlite3.OperationalError) as error:
        raise SetupError(
            f"The reference could not be written in {home.references} ({error}). Free some disk "
            "space, or choose another --home."
        ) from error
    finally:
        _clear_leftovers(home, manifest.name)


def _seal(reference: Reference) -> None:
    """Flush the content to disk, record its sizes and write the manifest."""
    reference.manifest.sizes = {}
    for path in sorted(reference.folder.rglob("*")):
        if path.is_file():
            with path.open("rb") as written:
                os.fsync(written.fileno())
            name = path.relative_to(reference.folder).as_posix()
            reference.manifest.sizes[name] = path.stat().st_size
    with replacing(reference.folder.parent / MANIFEST) as scratch:
        scratch.write_text(json.dumps(asdict(reference.manifest), indent=1) + "\n")


def remove(home: Home, name: str) -> None:
    name = checked_name(name)
    folder, downloads = home.references / name, downloads_of(home, name)
    if not (folder.exists() or folder.is_symlink() or downloads.exists()):
        known = ", ".join(installed_names(home)) or "none"
        raise UsageError(f"There is no reference {name}. Installed: {known}.")
    with writing(home, name):
        shutil.rmtree(downloads, ignore_errors=True)
        if folder.is_symlink():
            folder.unlink()
        elif folder.exists():
            (folder / MANIFEST).unlink(missing_ok=True)
            shutil.rmtree(folder)


def tidy(home: Home, name: str) -> None:
    """Delete what a process that was killed after publishing left, unless another is at work."""
    with suppress(SetupError, OSError), writing(home, name):
        shutil.rmtree(downloads_of(home, name), ignore_errors=True)
        if not (home.references / name).is_symlink():
            _clear_leftovers(home, name)


def downloads_of(home: Home, name: str) -> Path:
    """Where an installation's files wait, so that it can resume."""
    return home.references / ".downloads" / name


def _clear_leftovers(home: Home, name: str) -> None:
    """Delete what the manifest does not name: an old version, or the work of a killed process."""
    folder = home.references / name
    if not (folder / MANIFEST).exists():
        shutil.rmtree(folder, ignore_errors=True)
        return
    try:
        current = open_reference(home, name).folder
    except SetupError:
        return
    for path in folder.iterdir():
        if path.is_dir() and path != current:
            shutil.rmtree(path, ignore_errors=True)
