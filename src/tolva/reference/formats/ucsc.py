"""UCSC's exon alignments, of amino acids (exonAA) or of nucleotides (exonNuc); mammals only.

A record is one exon of one species: `>{transcript}_{assembly}_{exon}_{exons} length frame ...`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from tolva.alphabet import AMINO_ACIDS, GAP, UNKNOWN, encode
from tolva.errors import InputError
from tolva.inputs.fasta import read_records
from tolva.protein import HUMAN_TAXON
from tolva.reference.orthologs import Orthologs
from tolva.reference.writer import Writer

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
_LETTERS = np.frombuffer(f"{AMINO_ACIDS}XX".encode(), np.uint8)


def add_ucsc(path: Path, writer: Writer) -> None:
    nucleic = None
    for transcript, exons in groupby(_exons(path), key=lambda exon: exon[0]):
        pieces: dict[str, list[str]] = defaultdict(list)
        count = 0
        for _, assembly, count, sequence in exons:  # noqa: B007
            pieces[assembly].append(sequence)
        rows = {assembly: "".join(parts).upper() for assembly, parts in pieces.items()}
        own, *species = rows
        shapes = {
            (len(pieces[assembly]), len(row), row.isascii()) for assembly, row in rows.items()
        }
        if shapes != {(count, len(rows[own]), True)}:
            raise InputError(f"{path}: {transcript} lacks an exon. Is the file cut short?")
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


def _exons(path: Path) -> Iterator[tuple[str, str, int, str]]:
    for header, sequence in read_records(path):
        if not (parts := HEADER.match(header)):
            raise InputError(f"{path}: {header[:60]!r} is not the header of a UCSC exon alignment.")
        if parts[2] in MAMMALS:
            yield parts[1], parts[2] + parts[3], int(parts[5]), sequence


def _from_residues(rows: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    residues = encode("".join(rows)).reshape(len(rows), -1)
    # Z is a stop here, and X an incomplete codon: no data, as in the codon alignments.
    return np.where(residues == UNKNOWN, GAP, residues).astype(np.uint8), None


def _from_codons(rows: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    from tolva.codons.genetic_code import encode_codons, residues_of

    codons = np.array([encode_codons(row) for row in rows])
    residues = residues_of(codons)
    synonymous = (residues == residues[0]) & (residues < UNKNOWN) & (codons != codons[0])
    return residues, synonymous.sum(axis=0)
