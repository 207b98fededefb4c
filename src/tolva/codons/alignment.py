"""Turns orthologs' transcripts into a codon alignment with one column per codon of the query."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from biotite.sequence import ProteinSequence
from biotite.sequence.align import SubstitutionMatrix, align_banded

from tolva.alphabet import encode
from tolva.codons.genetic_code import MISSING, encode_codons, residues_of
from tolva.codons.reading_frame import BrokenFrame, Coding, Guide, unguided_coding_part
from tolva.errors import InputError

log = logging.getLogger(__name__)

FEWEST_CODONS = 20
_LEAST_IDENTITY = 0.35
_BLOSUM62 = SubstitutionMatrix.std_protein_matrix()
_GAP_PENALTY = (-11, -1)
_BAND_MARGIN = 100
_PEERS_CONSULTED = 7


def align_codons(records: Mapping[str, str], query: str) -> tuple[str, dict[str, np.ndarray]]:
    """The query's protein, and the codons of each usable record, the query's first."""
    rows = {name: _normalised(name, records[name]) for name in (query, *records)}
    bases = {name: row.replace("-", "") for name, row in rows.items()}
    own = _query_coding(bases, query)
    guide = Guide(own.protein)
    codings = {query: own}
    for name in list(rows)[1:]:
        try:
            codings[name] = guide.coding_part(bases[name])
        except BrokenFrame as fault:
            log.warning("%s %s, so it is left out of the orthologs of %s.", name, fault, query)

    columns = _given_columns(rows, codings)
    aligned = {}
    for name, coding in codings.items():
        if columns:
            _, at, source = np.intersect1d(columns[query], columns[name], return_indices=True)
        else:
            at, source = _aligned_positions(own, coding)
        codons = np.full(len(own.protein), MISSING, np.uint8)
        codons[at] = encode_codons(bases[name][coding.start : coding.end])[source]
        if name == query or _resembles(codons, own.protein):
            aligned[name] = codons
        else:
            log.warning("%s is too short or too unlike %s, so it is left out.", name, query)
    return own.protein, aligned


def _normalised(name: str, text: str) -> str:
    row = "".join(text.split()).upper().translate(str.maketrans("U.!?X", "T--NN"))
    if stray := re.search(r"[^-ACGTNRYSWKMBDHV]", row):
        raise InputError(
            f"{name} holds {stray.group()!r}, which is not a base; ω needs cDNA, not protein."
        )
    return row


def _query_coding(bases: Mapping[str, str], query: str) -> Coding:
    peers = [bases[name] for name in bases if name != query][:_PEERS_CONSULTED]
    try:
        _check_frame(bases[query], peers)
        own = unguided_coding_part(bases[query])
    except BrokenFrame as fault:
        raise InputError(
            f"{query} {fault}; give an intact coding sequence in the standard genetic code."
        ) from None
    if len(own.protein) - own.protein.count("X") < FEWEST_CODONS:
        raise InputError(f"{query} has under {FEWEST_CODONS} readable codons, too few for ω.")
    return own


def _check_frame(bases: str, peers: list[str]) -> None:
    """Read alone, a broken transcript looks like that of a shorter protein, so peers vote."""
    guides, faults = [], []
    for peer in peers:
        with suppress(BrokenFrame):
            guides.append(Guide(unguided_coding_part(peer).protein))
    for guide in guides:
        try:
            guide.coding_part(bases)
        except BrokenFrame as fault:
            faults.append(fault)
    if 2 * len(faults) > len(guides):
        raise faults[0]


def _given_columns(rows: Mapping[str, str], codings: Mapping[str, Coding]) -> dict[str, np.ndarray]:
    """The column of each codon; empty unless the records are aligned codon by codon."""
    if len({len(row) for row in rows.values()}) > 1:
        return {}
    # Rows of one length may be unaligned by chance, or merely padded at the end.
    if not any("-" in rows[name].rstrip("-") for name in codings):
        return {}
    columns = {}
    for name, coding in codings.items():
        filled = np.flatnonzero(np.frombuffer(rows[name].encode(), np.uint8) != ord("-"))
        codons = filled[coding.start : coding.end].reshape(-1, 3)
        if (codons[:, 2] - codons[:, 0] != 2).any():
            return {}
        columns[name] = codons[:, 0]
    in_phase = np.ptp(np.concatenate(list(columns.values())) % 3) == 0
    return columns if in_phase else {}


def _aligned_positions(query: Coding, ortholog: Coding) -> np.ndarray:
    """Positions in the query, and those that they align to in the ortholog."""
    diagonals = ortholog.diagonals or (0, len(ortholog.protein) - len(query.protein))
    (alignment,) = align_banded(
        ProteinSequence(query.protein),
        ProteinSequence(ortholog.protein),
        _BLOSUM62,
        band=(min(diagonals) - _BAND_MARGIN, max(diagonals) + _BAND_MARGIN),
        gap_penalty=_GAP_PENALTY,
        max_number=1,
    )
    return alignment.trace[(alignment.trace >= 0).all(axis=1)].T


def _resembles(codons: np.ndarray, protein: str) -> bool:
    covered = np.count_nonzero(codons != MISSING)
    identical = np.count_nonzero(residues_of(codons) == encode(protein))
    return bool(covered >= FEWEST_CODONS and identical >= _LEAST_IDENTITY * covered)
