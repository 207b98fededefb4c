"""FASTA records of any alphabet, wrapped or not. Gaps and letter case are kept."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tolva.errors import InputError
from tolva.inputs.text import name_of, open_text


class Record(NamedTuple):
    header: str
    """The first line, without `>`."""
    sequence: str


def read_records(path: Path | str, *, longest: int | None = None) -> Iterator[Record]:
    """Reading stops with an InputError as soon as a sequence grows past `longest`."""
    with open_text(path) as text:
        # A file with no line break is met in pieces, not read whole.
        lines = iter(lambda: text.readline(4 * longest), "") if longest else text
        yield from parse_records(lines, name_of(path), longest=longest)


def parse_records(
    lines: Iterable[str], name: str, *, longest: int | None = None
) -> Iterator[Record]:
    header: str | None = None
    pieces: list[str] = []
    length = 0
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line or line[0] in ";#":
            continue
        if line[0] == ">":
            if header is not None:
                yield Record(header, "".join(pieces))
            header, pieces, length = line[1:].strip(), [], 0
        elif header is None:
            raise InputError(
                f"{name}, line {number}: this is not FASTA, where a line such as >BTK comes "
                "before each sequence."
            )
        else:
            pieces.append("".join(line.split()))
            length += len(pieces[-1].rstrip("*."))
            if longest is not None and length > longest:
                raise InputError(
                    f"{name}: {header[:40]} is longer than the limit of {longest:,} residues. "
                    "Is this a genome?"
                )
    if header is not None:
        yield Record(header, "".join(pieces))
