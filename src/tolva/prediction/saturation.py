"""Lists every substitution of a protein."""

import logging

import numpy as np

from tolva.alphabet import UNKNOWN
from tolva.evidence.residues import Residues, Substitutions
from tolva.protein import Protein

_OTHERS = np.array([np.delete(np.arange(20, dtype=np.uint8), code) for code in range(20)])

log = logging.getLogger(__name__)


def scannable_positions(protein: Protein) -> np.ndarray:
    positions = np.flatnonzero(protein.codes < UNKNOWN)
    if skipped := len(protein) - len(positions):
        log.info(
            "%s: left out %d residues that are not standard amino acids.", protein.name, skipped
        )
    return positions


def all_substitutions(residues: Residues) -> Substitutions:
    rows = np.repeat(np.arange(len(residues)), _OTHERS.shape[1])
    return Substitutions(residues, rows, _OTHERS[residues.reference].ravel())
