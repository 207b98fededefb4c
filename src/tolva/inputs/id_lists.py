"""The lists of PON-P2: `>id`, then that protein's changes. Its sequence may come in between.

>Q06187
R28C
R525Q
"""

import re

import polars as pl

from tolva.errors import InputError
from tolva.inputs.fasta_headers import primary_name
from tolva.inputs.notation import looks_like_change
from tolva.inputs.proteins import parse_proteins
from tolva.inputs.sheet import check_size

_SEQUENCE_START = re.compile(r"[A-Za-z]{10,}\*?")
_SEQUENCE_LINE = re.compile(r"[A-Za-z]*\*?")


def is_id_list(text: str) -> bool:
    """Whether `>id` starts one of the first lines; a title may stand above it."""
    return bool(re.search(r"(?:^|[\r\n])[ \t]*>", text[:2000]))


def parse_id_list(text: str, name: str) -> tuple[pl.DataFrame, dict[str, str]]:
    """A frame of `protein` and `substitution` as written, and the sequences given."""
    check_size(text.count("\n"), 1, name)
    rows: list[tuple[str | None, str]] = []
    fasta: list[str] = []
    protein: str | None = None
    state = "title"
    for line in text.splitlines():
        line = line.strip().strip(",;")
        if not line or line.startswith(("#", "```")):
            continue
        if line.startswith(">"):
            protein, state = primary_name(line[1:].strip()) or None, "named"
        elif state == "named" and _SEQUENCE_START.fullmatch(line):
            fasta += [f">{protein or ''}", line]
            state = "sequence"
        elif state == "sequence" and _SEQUENCE_LINE.fullmatch(line):
            fasta.append(line)
        else:
            changes = _changes_on(line)
            if state != "title":
                state = "changes"
            elif not looks_like_change(changes[0]):
                continue
            rows += [(protein, change) for change in changes]
    if not rows:
        raise InputError(
            f"{name} has sequences or names but no changes. To score every substitution use "
            "`tolva scan`; to supply sequences use --fasta."
        )
    schema = {"protein": pl.String, "substitution": pl.String}
    sequences = parse_proteins("\n".join(fasta), name).sequences if fasta else {}
    return pl.DataFrame(rows, schema, orient="row"), sequences


def _changes_on(line: str) -> list[str]:
    words = line.replace(",", " ").split()
    return words if len(words) > 1 and all(map(looks_like_change, words)) else [line]
