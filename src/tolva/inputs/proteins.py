"""The protein sequences that a user supplies, checked, and found again by any of their names."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.fasta import Record, parse_records, read_records
from tolva.inputs.fasta_headers import aliases_in, primary_name, taxon_in
from tolva.inputs.text import name_of

MAXIMUM_LENGTH = 100_000
_SHORTEST_RECOGNISED_DNA = 15
_BIOMART_PLACEHOLDER = "SEQUENCEUNAVAILABLE"
_VERSIONED = re.compile(r"(ENS[A-Z]*[0-9]+|[A-Z]{2}_[0-9]+)\.[0-9]+")

logger = logging.getLogger(__name__)


class ProteinSet:
    def __init__(self) -> None:
        self.sequences: dict[str, str] = {}
        """By primary name, in the order read."""
        self.taxa: dict[str, int] = {}
        self._headers: list[tuple[str, str]] = []

    def __len__(self) -> int:
        return len(self.sequences)

    def find(self, name: str) -> str | None:
        """The primary name, or None where `name` fits no protein or several different ones."""
        found = self.candidates(name)
        distinct = {(self.sequences[primary], self.taxa.get(primary)) for primary in found}
        return found[0] if len(distinct) == 1 else None

    def candidates(self, name: str) -> list[str]:
        """The primary names of all the proteins that `name` could mean."""
        if name in self.sequences:
            return [name]
        key = name.strip().upper()
        primaries, aliases = self._index
        for form in (key, primary_name(key) if "|" in key else key):
            if found := primaries.get(form) or aliases.get(form):
                return found
        # A version is ignored only where the file states none: another may be another sequence.
        versioned = _VERSIONED.fullmatch(key)
        return primaries.get(versioned[1], []) if versioned else []

    @cached_property
    def _index(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        primaries, aliases = defaultdict(list), defaultdict(list)
        for name in self.sequences:
            primaries[name.upper()].append(name)
        for name, header in dict.fromkeys(self._headers):
            for alias in aliases_in(header):
                aliases[alias].append(name)
        return primaries, aliases

    def _add(self, name: str, record: Record, source: str) -> None:
        sequence = clean_sequence(record.sequence, f"{source}: {name}")
        if self.sequences.setdefault(name, sequence) != sequence:
            raise InputError(
                f"{source}: {name} names two different sequences. Give each a name of its own; "
                "the name is the first word of the header."
            )
        self._headers.append((name, record.header))
        if taxon := taxon_in(record.header):
            self.taxa[name] = taxon

    def _add_file(self, records: Iterable[Record], source: str) -> None:
        before, empty = len(self._headers), []
        for record in records:
            name = primary_name(record.header)
            if not name:
                raise InputError(f"{source}: a sequence has no name. Write one after its >.")
            if record.sequence.upper().strip("*.-") in ("", _BIOMART_PLACEHOLDER):
                empty.append(name)
            else:
                self._add(name, record, source)
        if len(self._headers) == before:
            raise InputError(f"{source} is empty: it holds no protein sequence.")
        if empty:
            logger.warning(
                "%s: left out %d with no sequence, such as %s.", source, len(empty), empty[0]
            )


def read_proteins(sources: Iterable[Path | str] | Path | str | Mapping[str, str]) -> ProteinSet:
    """From FASTA files, or from a mapping of names to sequences."""
    proteins = ProteinSet()
    if isinstance(sources, Mapping):
        for name, sequence in sources.items():
            proteins._add(name, Record(name, "".join(str(sequence).split())), "sequences")
        return proteins
    for path in [sources] if isinstance(sources, str | os.PathLike) else sources:
        proteins._add_file(read_records(path, longest=MAXIMUM_LENGTH), name_of(path))
    return proteins


def parse_proteins(text: str, source: str = "the pasted sequences") -> ProteinSet:
    """From FASTA text. A sequence with no header is named `protein`."""
    lines = text.removeprefix("\ufeff").splitlines()
    proteins = ProteinSet()
    named = lines if ">" in text else [">protein", *lines]
    proteins._add_file(parse_records(named, source, longest=MAXIMUM_LENGTH), source)
    return proteins


def clean_sequence(text: str, name: str) -> str:
    """Upper-case residues, without gaps, line numbers or a final stop. An inner stop becomes X."""
    sequence = text.upper()
    if not (text.isascii() and text.isalpha()):
        if stray := re.search(r"[^A-Za-z0-9*.-]", text):
            raise InputError(f"{name} holds {stray[0]!r}, which is not an amino acid.")
        sequence, numbers = re.subn(r"[0-9]+", "", sequence.replace("-", ""))
        if 10 * numbers > len(sequence):  # GenBank numbers each line; a list of changes has more
            raise InputError(f"{name} holds numbers. Is this a list of changes, not a sequence?")
        sequence = re.sub(r"[*.]", "X", sequence.rstrip("*."))
    if not sequence:
        raise InputError(f"{name} has no sequence.")
    if _is_nucleic(sequence):
        raise InputError(f"{name} is DNA or RNA, not protein. Give its translation.")
    if len(sequence) > MAXIMUM_LENGTH:
        raise InputError(f"{name} is longer than the limit of {MAXIMUM_LENGTH:,} residues.")
    return sequence


def _is_nucleic(sequence: str) -> bool:
    # Repeats of alanine and glycine exist, but they start with methionine or use fewer letters.
    if len(sequence) < _SHORTEST_RECOGNISED_DNA or sequence[0] == "M":
        return False
    counts = [sequence.count(base) for base in "ACGTUN"]
    return sum(counts) >= 0.95 * len(sequence) and sum(map(bool, counts)) >= 4
