"""GO terms and sites as log ratios, from tables frozen at training."""

from typing import NamedTuple

import numpy as np

from tolva.evidence.block import GO, SITES
from tolva.evidence.residues import Residues
from tolva.reference.sites import SITE_KINDS

# Draws the mean of a protein with few terms towards 0.
PRIOR_TERMS = 20


class GoTable(NamedTuple):
    terms: np.ndarray
    """Sorted GO numbers."""
    log_ratios: np.ndarray


def known_terms(known: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The indices in `known` of those of a protein's terms that it lists."""
    places = known.searchsorted(terms)
    inside = places < len(known)
    return places[inside][known[places[inside]] == terms[inside]]


def go_score(residues: Residues, table: GoTable) -> np.ndarray:
    """The mean log ratio of a protein's terms. A sum would grow with each release of GO."""
    owners, owner = np.unique(residues.owner, return_inverse=True)
    scores = np.zeros(len(owners))
    for index, protein in enumerate(owners.tolist()):
        ratios = table.log_ratios[known_terms(table.terms, residues.go_terms[protein])]
        scores[index] = ratios.sum(dtype=float) / (len(ratios) + PRIOR_TERMS)
    return scores[owner] * residues.has[GO]


def site_matrix(residues: Residues) -> np.ndarray:
    """(residues, 1 + kinds): whether the protein has site annotation, then each kind here."""
    kinds = residues.sites[:, None] >> np.arange(len(SITE_KINDS), dtype=np.uint32) & 1
    return np.column_stack([np.ones(len(residues)), kinds]) * residues.has[SITES][:, None]


def site_score(residues: Residues, log_ratios: np.ndarray) -> np.ndarray:
    if not residues.has[SITES].any():
        return np.zeros(len(residues))
    return (site_matrix(residues) * log_ratios).sum(axis=1)
