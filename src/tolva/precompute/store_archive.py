"""A store as one ZIP file with the store's own layout, to hand to another machine."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from tolva.errors import InputError
from tolva.files import replacing
from tolva.precompute.store_contents import KEY, SHELF, Entry
from tolva.progress import Progress, silent
from tolva.store import (
    FORMAT,
    FORMAT_FILE,
    LARGEST_ENTRY,
    Store,
    check_store_format,
    entry_name,
    unpack,
)

# zipfile raises RuntimeError for a member that claims encryption or an unknown compression.
_UNREADABLE = (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error)

log = logging.getLogger(__name__)


class Imported(NamedTuple):
    added: list[Entry]
    already_stored: int
    damaged: int


def export_entries(entries: Sequence[Entry], path: Path, progress: Progress = silent) -> int:
    """Returns how many were whole, and so were written."""
    count = 0
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        archive.writestr(FORMAT_FILE, f"{FORMAT}\n")
        for done, entry in enumerate(entries, 1):
            if unpack(frame := entry.path.read_bytes()):
                archive.writestr(entry_name(entry.shelf, entry.key), frame)
                count += 1
            else:
                log.warning("%s is damaged and was left out.", entry.path)
            progress("Exporting", done, len(entries))
    return count


def import_archive(path: Path, store: Store, progress: Progress = silent) -> Imported:
    """Adds the whole entries. One that the store holds intact is never replaced."""
    try:
        archive = ZipFile(path)
    except _UNREADABLE as error:
        raise _not_an_export(path, "it is cut short, or is not a ZIP file") from error
    added, already_stored, damaged = [], 0, 0
    with archive:
        members = _checked_members(archive, path, store)
        for done, (entry, member) in enumerate(members, 1):
            if entry.path.exists() and unpack(entry.path.read_bytes()):
                already_stored += 1
            elif unpack(frame := _content(archive, member)):
                store.write_frame(entry.shelf, entry.key, frame)
                added.append(entry)
            else:
                damaged += 1
            progress("Importing", done, len(members))
    return Imported(added, already_stored, damaged)


def _checked_members(archive: ZipFile, path: Path, store: Store) -> list[tuple[Entry, ZipInfo]]:
    """Every name is checked before anything is written."""
    if FORMAT_FILE not in archive.namelist():
        raise _not_an_export(path, f"it has no file named {FORMAT_FILE}")
    if not (version := _content(archive, archive.getinfo(FORMAT_FILE))):
        raise _not_an_export(path, f"its file {FORMAT_FILE} is damaged")
    check_store_format(version, path, "export it with this release")
    members = []
    for member in archive.infolist():
        if member.filename == FORMAT_FILE or member.is_dir():
            continue
        shelf, key = member.filename.partition("/")[0], member.filename.rpartition("/")[2]
        valid = SHELF.fullmatch(shelf) and KEY.fullmatch(key)
        if not valid or member.filename != entry_name(shelf, key):
            raise _not_an_export(path, f"it holds {member.filename[:100]!r}, which is no entry")
        members.append((Entry(shelf, key, Path(store.path(shelf, key))), member))
    return members


def _content(archive: ZipFile, member: ZipInfo) -> bytes:
    """Empty where the archive's own checksum disagrees."""
    try:
        with archive.open(member) as stream:
            return stream.read(LARGEST_ENTRY)
    except _UNREADABLE:
        return b""


def _not_an_export(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is not what `tolva store export` writes: {cause}. Copy it again.")
