"""Writes result frames as they arrive, in the format that the output's suffix names."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl
from xopen import xopen

from tolva.errors import UsageError
from tolva.files import replacing
from tolva.outputs.json_rows import to_json

FORMAT_VERSION = 1
TABLE_SUFFIXES = (".tsv", ".csv", ".json", ".parquet", ".xlsx")
METADATA_SUFFIX = ".meta.json"
_INDEXED_VCF_SUFFIXES = (".vcf.gz", ".vcf.bgz")

Writer = Callable[[Iterator[pl.DataFrame], BinaryIO, Callable[[], Mapping[str, object]]], None]
"""Takes the frames, an open file, and what returns the metadata."""


class Format(NamedTuple):
    writer: str
    """`module:function` of a `Writer`, imported when it is used."""
    holds_metadata: bool = True
    can_be_gzipped: bool = False

    def load(self) -> Writer:
        module, function = self.writer.split(":")
        return getattr(import_module(module), function)

    def most_rows(self) -> float:
        return getattr(import_module(self.writer.split(":")[0]), "MAXIMUM_ROWS", math.inf)


FORMATS = {
    ".tsv": Format("tolva.outputs.delimited:write_tsv", holds_metadata=False, can_be_gzipped=True),
    ".csv": Format("tolva.outputs.delimited:write_csv", holds_metadata=False, can_be_gzipped=True),
    ".json": Format("tolva.outputs.json_rows:write_json", can_be_gzipped=True),
    ".parquet": Format("tolva.outputs.parquet:write_parquet"),
    ".xlsx": Format("tolva.outputs.workbook:write_workbook"),
    ".vcf": Format("tolva.outputs.vcf:write_vcf"),
    ".html": Format("tolva.plots.html_report:write_html"),
}


def is_vcf(path: Path | None) -> bool:
    return path is not None and _format_of(path) == FORMATS[".vcf"]


def check_output(path: Path | None, *, allow_vcf: bool = False) -> None:
    """Refuse, before any work is done, an output that could not be written afterwards."""
    if path is None:
        return
    check_writable(path)
    if is_vcf(path) and not allow_vcf:
        raise UsageError(
            f"{path}: only the output of `tolva predict` on a VCF can be a VCF. End the name in "
            f"one of {', '.join(TABLE_SUFFIXES)}."
        )


def check_table_output(path: Path | None) -> None:
    """As `check_output`, for a table that does not hold predictions."""
    check_output(path, allow_vcf=True)
    if path is not None and _format_of(path) not in map(FORMATS.get, TABLE_SUFFIXES):
        raise UsageError(f"This output is a table; end its name in {', '.join(TABLE_SUFFIXES)}.")


def row_counter(path: Path | None) -> Callable[[int], None]:
    """Adds up the numbers that it is given, and refuses more rows than the output can hold."""
    room = most = math.inf if path is None else _format_of(path).most_rows()

    def add(rows: int) -> None:
        nonlocal room
        if (room := room - rows) < 0:
            raise UsageError(
                f"{path} can hold at most {most:,} rows. Write .tsv or .parquet, or shorten the "
                "result, as `predict --rank` and `--genes` do."
            )

    return add


def check_writable(path: Path) -> None:
    if _is_stream(path):
        return
    folder = path.resolve().parent
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file in it, such as {path / 'results.tsv'}.")
    if not folder.is_dir():
        raise UsageError(f"{path} cannot be written: there is no folder {path.parent}.")
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise UsageError(f"{path} cannot be written: it or its folder is read-only.")


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    # os.path, because inline text may be too long to be a path.
    taken = {Path(path).resolve() for path in inputs if path and os.path.isfile(path)}  # noqa: PTH113
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise UsageError(f"{output} is also an input or another output. Choose a new name.")
        taken.add(output.resolve())


def write_results(
    frames: Iterable[pl.DataFrame], path: Path | None, metadata: Mapping[str, object]
) -> None:
    """With no path, TSV goes to standard output. A file is replaced only once it is whole.

    `metadata` is read after the last frame, so whatever makes the frames may still add to it.
    """
    check_output(path, allow_vcf=True)
    chosen = FORMATS[".tsv"] if path is None else _format_of(path)

    def versioned() -> Mapping[str, object]:
        return {"format_version": FORMAT_VERSION, **metadata}

    def write_to(stream: BinaryIO) -> None:
        with ExitStack() as stack:
            if path is not None and path.suffix.lower() == ".gz":
                stream = stack.enter_context(xopen(stream, "wb", format="gz", threads=0))
            chosen.load()(_checked(frames, path), stream, versioned)

    if path is not None and path.name.lower().endswith(_INDEXED_VCF_SUFFIXES):
        from tolva.outputs.vcf_index import indexed_bgzf

        with indexed_bgzf(path, preset="vcf") as stream:
            chosen.load()(_checked(frames, path), stream, versioned)
    elif path is None or is_standard_output(path):
        _to_standard_output(write_to)
    elif _is_stream(path):
        with suppress(BrokenPipeError), path.open("ab") as stream:
            write_to(stream)
    else:
        # The metadata takes its name last, so that it never stands beside another run's table.
        with ExitStack() as last, replacing(path) as scratch:
            with scratch.open("wb") as stream:
                write_to(stream)
            if not chosen.holds_metadata:
                beside = path.with_name(path.name + METADATA_SUFFIX)
                last.enter_context(replacing(beside)).write_bytes(to_json(versioned()) + b"\n")
                beside.unlink(missing_ok=True)


def _to_standard_output(write_to: Callable[[BinaryIO], None]) -> None:
    try:
        sys.stdout.flush()
        write_to(sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _format_of(path: Path) -> Format:
    name = path.name.lower()
    if name.endswith(_INDEXED_VCF_SUFFIXES):
        return FORMATS[".vcf"]
    found = FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if found and (found.can_be_gzipped or not name.endswith(".gz")):
        return found
    if _is_stream(path):
        return FORMATS[".tsv"]
    raise UsageError(f"{path} has no known suffix. End its name in one of {', '.join(FORMATS)}.")


def is_standard_output(path: Path) -> bool:
    return str(path) in ("-", "/dev/stdout", "/dev/fd/1")


def _is_stream(path: Path) -> bool:
    """Pipes and devices are written in place: renaming a file over one would destroy it."""
    return (
        is_standard_output(path)
        or str(path).startswith(("/dev/stderr", "/dev/fd/"))
        or path.is_fifo()
        or path.is_char_device()
    )


def _checked(frames: Iterable[pl.DataFrame], path: Path | None) -> Iterator[pl.DataFrame]:
    columns, count = None, row_counter(path)
    for frame in frames:
        count(frame.height)
        columns = columns or frame.columns
        if frame.columns != columns:
            raise ValueError(f"frames differ in their columns: {columns} and {frame.columns}")
        yield frame
