"""A counting estimate of ω that needs neither codons nor a tree."""

import numpy as np

from tolva.alphabet import GAP, UNKNOWN
from tolva.codons.genetic_code import ONE_STEP, RESIDUE_OF, SYNONYMOUS, TRANSITION

_MUTATIONS = ONE_STEP * np.where(TRANSITION, 3.0, 1.0) / 5
_SYNONYMOUS_SITES = np.zeros(GAP + 1)
_SYNONYMOUS_SITES[:UNKNOWN] = np.bincount(
    RESIDUE_OF, (_MUTATIONS * SYNONYMOUS).sum(axis=1)
) / np.bincount(RESIDUE_OF)


def counting_omega(query: np.ndarray, residues: np.ndarray, synonymous: np.ndarray) -> np.ndarray:
    """ω of each residue, from orthologs' residues (species x L) and their synonymous counts."""
    length = len(query)
    cells = (np.arange(length) * (GAP + 1) + residues).ravel()
    counts = np.bincount(cells, minlength=length * (GAP + 1)).reshape(length, GAP + 1)
    counts[:, UNKNOWN:] = 0
    covered = counts.sum(axis=1)
    same = counts[np.arange(length), query]
    changes = np.count_nonzero(counts, axis=1) - (same > 0)
    sites = _SYNONYMOUS_SITES[query]
    divergence = (synonymous.sum() + 3) / (same @ sites + 10)
    expected = divergence * covered**0.7 * (3 - sites) * 0.6
    mean = (changes.sum() + 0.2) / (expected.sum() + 1)
    return ((changes + 0.5) / (expected + 0.5 / mean)).astype(np.float32)
