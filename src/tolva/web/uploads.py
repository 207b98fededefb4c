"""Uploaded files: kept as they came, under names of our own, once their true size is known."""

import io
import re
import shutil
import zipfile
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from tolva.errors import InputError
from tolva.files import replacing
from tolva.inputs.sheet import is_workbook
from tolva.inputs.text import open_text
from tolva.web.refusals import RefusalError
from tolva.web.settings import MEGABYTE

_BLOCK = 1 << 20


class Upload(NamedTuple):
    path: Path
    name: str
    """What the user called it; shown in messages, and never part of a path."""
    size: int
    """Unpacked."""
    is_workbook: bool


def receive(stream: BinaryIO, name: str, field: str, folder: Path, limit: int) -> Upload:
    name = "".join(filter(str.isprintable, PureWindowsPath(name).name))[-100:] or "the file"
    # Only its name tells that a file with no header is a VCF.
    path = folder / (f"{field}.vcf" if re.search(r"(?i)\.vcf(\.b?gz)?$", name) else field)
    with replacing(path) as scratch, scratch.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    try:
        size, workbook = _unpacked_size(path, limit)
    except InputError as error:
        raise RefusalError(str(error).replace(str(path), name), field) from error
    if size > limit:
        raise RefusalError(
            f"{name} holds more than {limit / MEGABYTE:g} MB when unpacked, this server's limit. "
            "Split it, or use `tolva predict`.",
            field,
            413,
        )
    return Upload(path, name, size, workbook)


def _unpacked_size(path: Path, limit: int) -> tuple[int, bool]:
    with open_text(path) as text:
        start = text.buffer.read(_BLOCK)
        if not is_workbook(start):
            return len(start) + _counted(text.buffer, limit), False
        content = start + text.buffer.read(limit)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as workbook:
            return max(len(content), sum(part.file_size for part in workbook.infolist())), True
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return len(content), True  # an .xls, or damaged, which its reader will say


def _counted(stream: BinaryIO, limit: int) -> int:
    size = 0
    while size <= limit and (block := stream.read(_BLOCK)):
        size += len(block)
    return size
