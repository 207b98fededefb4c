"""Orthologs as FASTA, one file for each protein: aligned proteins, or cDNA aligned or not.

The protein is the record named like the file, else the first of the reference's species,
else the first that is one of that species' proteins, else the first.
"""

import hashlib
import logging
import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from tolva.alphabet import GAP, encode
from tolva.errors import InputError
from tolva.inputs.fasta import read_records
from tolva.inputs.fasta_headers import primary_name
from tolva.inputs.proteins import MAXIMUM_LENGTH
from tolva.inputs.text import open_text
from tolva.reference.identifiers import key_of
from tolva.reference.orthologs import Orthologs
from tolva.reference.species import COMMON_SPECIES, common_taxon, private_taxon, species_key
from tolva.reference.tables import COUNT_TYPE
from tolva.reference.writer import Writer

logger = logging.getLogger(__name__)

FASTA_SUFFIX = re.compile(r"(?i)\.(fa|fas|fasta|faa|fna|afa|aln|mfa|ali)(\.(gz|xz|bz2|zst))?$")
SYNONYMOUS_HEADER = "protein\tsynonymous"
_NOT_A_RESIDUE = re.compile(r"[^A-Z*?!.-]")


def alignment_files(folder: Path) -> list[Path]:
    paths = [path for path in folder.iterdir() if FASTA_SUFFIX.search(path.name)]
    # macOS leaves a hidden companion of each file in archives.
    if paths := sorted(path for path in paths if not path.name.startswith(".")):
        return paths
    raise InputError(f"{folder} holds no FASTA file (.fa, .fasta, .fna, .aln and the like).")


def is_nucleic(sequence: str) -> bool:
    letters = re.sub(r"[^A-Z]", "", sequence[:20_000].upper())
    return bool(letters) and sum(map(letters.count, "ACGTUN")) >= 0.9 * len(letters)


def add_alignment(path: Path, writer: Writer) -> None:
    records: dict[str, str] = {}
    headers: dict[str, str] = {}
    for header, sequence in read_records(path, longest=10 * MAXIMUM_LENGTH):
        name = primary_name(header)
        if name in records:  # paralogs of one species
            name = f"{name} {len(records) + 1}"
        records[name], headers[name] = sequence.upper(), header
    if not records:
        raise InputError(f"{path} is empty: it holds no alignment.")
    stem = FASTA_SUFFIX.sub("", path.name)
    query = _query_among(headers, records, stem, writer)
    coding = is_nucleic(records[query])
    try:
        sequence, orthologs = (cdna_orthologs if coding else protein_orthologs)(records, query)
    except InputError as error:
        if not coding:
            raise InputError(f"{path}: {error}") from error
        # Among many genes, some always have too few intact orthologs.
        logger.warning("%s is left out. %s", path, error)
        return
    if orthologs.species:
        writer.orthologs([query, stem], sequence, orthologs)


def protein_orthologs(records: Mapping[str, str], query: str) -> tuple[str, Orthologs]:
    own = records[query]
    for name, row in records.items():
        if len(row) != len(own):
            raise InputError(
                f"{name} has {len(row):,} columns and {query} has {len(own):,}. Align the "
                "sequences first."
            )
    species = [name for name in records if name != query]
    others = "".join(records[name] for name in species)
    if not others.isascii() or _NOT_A_RESIDUE.search(own):
        raise InputError("the alignment holds something that is neither a residue nor a gap.")
    sequence = re.sub(r"[*?!]", "X", re.sub(r"[.-]", "", own).rstrip("*"))
    if not sequence:
        raise InputError(f"{query} has no sequence.")
    columns = np.flatnonzero(encode(own) != GAP)[: len(sequence)]
    residues = encode(others).reshape(len(species), len(own))
    if len(columns) < len(own):
        residues = residues[:, columns]
    return sequence, Orthologs(tuple(species), residues)


def cdna_orthologs(records: Mapping[str, str], query: str) -> tuple[str, Orthologs]:
    from tolva.codons.orthologs import analyse_cdna

    found = analyse_cdna(records, query)
    return found.protein, Orthologs(found.species, found.residues, found.synonymous, found.omega)


def add_synonymous(path: Path, writer: Writer) -> None:
    """Counts for the alignments of the same reference: a protein, a tab, a number per residue."""
    query = (
        "SELECT alignment, fingerprint, length(sequence) FROM orthologs JOIN alignments "
        "ON alignments.rowid = alignment WHERE key = ?"
    )
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if number == 1 or not line.strip():
                continue
            name, _, listed = line.strip().partition("\t")
            if not (stored := writer.rows(query, key_of(name)).fetchone()):
                continue  # a protein with no other species is not stored
            alignment, fingerprint, length = stored
            if (
                not re.fullmatch(r"[0-9]{1,4}(,[0-9]{1,4})*", listed)
                or listed.count(",") + 1 != length
            ):
                raise InputError(
                    f"{path}, line {number}: {name} needs a count for each of {length} residues."
                )
            counts = np.fromstring(listed, COUNT_TYPE, sep=",").tobytes()
            changed = hashlib.sha256(fingerprint.encode() + counts).hexdigest()[:32]
            writer.rows("UPDATE alignments SET synonymous = ? WHERE rowid = ?", counts, alignment)
            writer.rows(
                "UPDATE orthologs SET fingerprint = ? WHERE alignment = ?", changed, alignment
            )


def _query_among(
    headers: Mapping[str, str], records: Mapping[str, str], stem: str, writer: Writer
) -> str:
    key, taxon = key_of(stem), writer.taxon(None)
    named = (name for name in headers if key_of(name) == key)
    of_species = (name for name, header in headers.items() if taxon and _is_of(header, taxon))
    known = (
        name for name, row in records.items() if writer.has_protein(name, re.sub("[^A-Z]", "", row))
    )
    return next(chain(named, of_species, known, headers))


def _is_of(header: str, taxon: int) -> bool:
    """Whether a record is named after the species, or describes itself as being of it."""
    name = primary_name(header)
    if taxon in (common_taxon(name), private_taxon(name)):
        return True
    return taxon in COMMON_SPECIES and species_key(COMMON_SPECIES[taxon][0]) in species_key(header)
