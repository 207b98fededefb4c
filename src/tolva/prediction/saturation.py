"""Lists every substitution of a protein."""

import logging

import numpy as np

from tolva.alphabet import UNKNOWN
from tolva.evidence.residues import Residues, Substitutions
from tolva.prediction.fragments import has_false_start
from tolva.protein import Protein
from tolva.reference.library import References, Unresolved

_OTHERS = np.array([np.delete(np.arange(20, dtype=np.uint8), code) for code in range(20)])

log = logging.getLogger(__name__)


def scannable_positions(protein: Protein, references: References) -> np.ndarray:
    positions = np.flatnonzero(protein.codes < UNKNOWN)
    if skipped := len(protein) - len(positions):
        log.info(
            "%s: left out %d residues that are not standard amino acids.", protein.name, skipped
        )
    if has_false_start(protein, references):
        log.info("%s: left out the first residue, which is not its start codon.", protein.name)
        return positions[1:]
    return positions


def row_count(protein: Protein | Unresolved) -> int:
    """Known before any work is done; a fragment's first residue is counted too."""
    if isinstance(protein, Unresolved):
        return 1
    return _OTHERS.shape[1] * int(np.count_nonzero(protein.codes < UNKNOWN))


def all_substitutions(residues: Residues) -> Substitutions:
    rows = np.repeat(np.arange(len(residues)), _OTHERS.shape[1])
    return Substitutions(residues, rows, _OTHERS[residues.reference].ravel())
