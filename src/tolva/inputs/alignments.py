"""A user's alignment of one protein with its homologs: A3M, A2M or aligned FASTA."""

import re
import string
from pathlib import Path

import numpy as np

from tolva.alphabet import encode
from tolva.errors import InputError
from tolva.inputs.fasta import Record, read_records
from tolva.inputs.proteins import MAXIMUM_LENGTH, clean_sequence
from tolva.inputs.text import MAXIMUM_BYTES, name_of

_WITHOUT_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".")
# HH-suite writes these above the query; they are not sequences.
_ANNOTATIONS = ("ss_dssp", "ss_pred", "ss_conf", "sa_dssp")


def read_alignment(path: Path | str) -> tuple[str, np.ndarray]:
    """The first sequence, and the codes of the others at its positions (rows x length)."""
    name = name_of(path)
    records = _read_rows(path)
    if len({len(record.sequence) for record in records}) > 1:
        records = _without_insertions(records, name)
    first = records[0].sequence
    kept = np.array([letter not in "-." for letter in first], bool)
    query = clean_sequence(first.replace(".", ""), f"{name}: the first sequence")
    rows = encode("".join(record.sequence for record in records[1:]).upper())
    # Cleaning may have taken a final stop from the query.
    columns = np.flatnonzero(kept)[: len(query)]
    return query, np.ascontiguousarray(rows.reshape(-1, len(first))[:, columns])


def _read_rows(path: Path | str) -> list[Record]:
    name, records, size = name_of(path), [], 0
    for header, sequence in read_records(path, longest=10 * MAXIMUM_LENGTH):
        if header.startswith(_ANNOTATIONS):
            continue
        sequence = sequence.strip("\0")  # MMseqs2 ends an alignment with one
        if stray := re.search(r"[^A-Za-z*.-]", sequence):
            raise InputError(f"{name}: {header[:40]} holds {stray[0]!r}, not a residue or a gap.")
        size += len(sequence)
        if size > MAXIMUM_BYTES:
            raise InputError(f"{name} is over the limit of {MAXIMUM_BYTES:,} residues. Filter it.")
        records.append(Record(header, sequence))
    if not records:
        raise InputError(f"{name} is empty: it holds no alignment.")
    return records


def _without_insertions(records: list[Record], name: str) -> list[Record]:
    query = records[0].sequence
    if query != query.upper():
        raise InputError(
            f"{name}: the rows differ in length, so this must be A3M, but its first sequence has "
            "lower-case insertions. Put the query first, in upper case."
        )
    matches = [Record(header, row.translate(_WITHOUT_INSERTIONS)) for header, row in records]
    for header, row in matches:
        if len(row) != len(matches[0].sequence):
            raise InputError(
                f"{name}: {header[:40]} has {len(row):,} columns and the first sequence "
                f"{len(matches[0].sequence):,}. Align the sequences first."
            )
    return matches
