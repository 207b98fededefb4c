"""UCSC's exon alignments, of amino acids (exonAA) or of nucleotides (exonNuc); mammals only.

A record is one exon of one species: `>{transcript}_{assembly}_{exon}_{exons} length frame ...`.
"""

import logging
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from tolva.alphabet import AMINO_ACIDS, GAP, UNKNOWN, encode
from tolva.codons.genetic_code import encode_codons, residues_of
from tolva.errors import InputError
from tolva.inputs.fasta import read_records
from tolva.protein import HUMAN_TAXON
from tolva.reference.orthologs import Orthologs
from tolva.reference.writer import Writer

logger = logging.getLogger(__name__)

HEADER = re.compile(r"(\S+)_([A-Za-z]+)(\d+)_(\d+)_(\d+) \d+ \d \d")
# Assembly names without their version number.
_MAMMAL_NAMES = """
    hg panTro panPan gorGor ponAbe nomLeu rheMac macFas papAnu papHam chlSab nasLar rhiRox
    calJac saiBol tarSyr micMur otoGar tupChi tupBel speTri jacJac micOch criGri mesAur mm rn
    dipOrd hetGla cavPor chiLan octDeg oryCun ochPri susScr vicPac camFer turTru orcOrc panHod
    bosTau oviAri capHir equCab cerSim felCat canFam musFur ailMel odoRosDiv lepWed pteAle
    pteVam myoDav myoLuc eptFus eriEur sorAra conCri loxAfr proCap eleEdw triMan chrAsi echTel
    oryAfe dasNov choHof monDom sarHar macEug ornAna
"""
MAMMALS = frozenset(_MAMMAL_NAMES.split())
_BASE_NUMBERS = bytes("ACGT".find(chr(byte)) % 5 for byte in range(256))
_CODON_OF = encode_codons("".join(map("".join, product("ACGTN", repeat=3))))
_LETTERS = np.frombuffer(f"{AMINO_ACIDS}XX".encode(), np.uint8)


def add_ucsc(path: Path, writer: Writer) -> None:
    nucleic, uneven, whole = None, 0, True
    for transcript, count, exons in _transcripts(path):
        rows = {assembly: "".join(parts).upper() for assembly, parts in exons.items()}
        own, *species = rows
        shapes = {(len(exons[assembly]), len(row), row.isascii()) for assembly, row in rows.items()}
        whole = shapes == {(count, len(rows[own]), True)}
        if not whole:
            uneven += 1
            continue
        if nucleic is None:
            nucleic = not rows[own].strip("ACGTN-")
        residues, synonymous = (_from_codons if nucleic else _from_residues)(list(rows.values()))
        # The stop codon is no residue.
        length = residues.shape[1] - int(residues[0, -1:].max(initial=0) >= UNKNOWN)
        present = [row for row in range(1, len(rows)) if (residues[row, :length] != GAP).any()]
        if present:
            orthologs = Orthologs(
                tuple(species[row - 1] for row in present),
                residues[present, :length],
                None if synonymous is None else synonymous[:length],
            )
            sequence = _LETTERS[residues[0, :length]].tobytes().decode()
            taxon = HUMAN_TAXON if own.startswith("hg") else None
            writer.orthologs([transcript], sequence, orthologs, taxon)
    if not whole:
        raise InputError(f"{path} ends in the middle of a transcript. Download it again.")
    if uneven:
        logger.warning("%s: left out %d transcripts that lack an exon.", path, uneven)


def _transcripts(path: Path) -> Iterator[tuple[str, int, dict[str, list[str]]]]:
    """Each one's name, number of exons, and exons by assembly."""
    name, count, mitochondrial = "", 0, False
    exons: dict[str, list[str]] = {}
    for header, sequence in read_records(path):
        if not (parts := HEADER.match(header)):
            raise InputError(f"{path}: {header[:60]!r} is not the header of a UCSC exon alignment.")
        # Mitochondria have another genetic code, by which UCSC's isoleucine is often methionine.
        if parts[2] == "hg":
            mitochondrial = " chrM:" in header
        if mitochondrial or parts[2] not in MAMMALS:
            continue
        assembly = parts[2] + parts[3]
        # A transcript of both X and Y comes twice.
        if parts[1] != name or (parts[4] == "1" and assembly in exons):
            if exons:
                yield name, count, exons
            name, count, exons = parts[1], int(parts[5]), {}
        exons.setdefault(assembly, []).append(sequence)
    if exons:
        yield name, count, exons


def _from_residues(rows: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    residues = encode("".join(rows)).reshape(len(rows), -1)
    # Z is a stop here, and X an incomplete codon: no data, as in the codon alignments.
    return np.where(residues == UNKNOWN, GAP, residues).astype(np.uint8), None


def _from_codons(rows: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    length = len(rows[0]) // 3
    letters = "".join(row[: 3 * length] for row in rows).encode().translate(_BASE_NUMBERS)
    bases = np.frombuffer(letters, np.uint8).reshape(len(rows), length, 3)
    codons = _CODON_OF[bases[..., 0] * 25 + bases[..., 1] * 5 + bases[..., 2]]
    residues = residues_of(codons)
    synonymous = (residues == residues[0]) & (residues < UNKNOWN) & (codons != codons[0])
    return residues, synonymous.sum(axis=0)
