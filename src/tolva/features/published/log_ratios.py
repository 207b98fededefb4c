"""The papers' LR and FS: sums of log ratios over a protein's GO terms or a residue's site kinds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tolva.evidence.block import GO, SITES
from tolva.evidence.residues import Substitutions
from tolva.features.annotations import known_terms
from tolva.reference.sites import SITE_KINDS


class TermSets(NamedTuple):
    distinct: list[np.ndarray]
    of_rows: np.ndarray
    """The index of each substitution's set."""


def go_terms(substitutions: Substitutions) -> TermSets:
    residues = substitutions.residues
    owners, index = np.unique(residues.owner, return_inverse=True)
    return TermSets([residues.go_terms[owner] for owner in owners], index[substitutions.row])


def site_kinds(substitutions: Substitutions) -> TermSets:
    patterns, index = np.unique(substitutions.residues.sites, return_inverse=True)
    bits = np.arange(len(SITE_KINDS))
    return TermSets(
        [np.flatnonzero(each >> bits & 1) for each in patterns], index[substitutions.row]
    )


class Annotation(NamedTuple):
    block: str
    terms: Callable[[Substitutions], TermSets]


ANNOTATIONS = {
    "go_log_ratio": Annotation(GO, go_terms),
    "site_log_ratio": Annotation(SITES, site_kinds),
}


def summed(sets: TermSets, terms: np.ndarray, log_ratios: np.ndarray) -> np.ndarray:
    """A term that training never met has a ratio of 1, and adds nothing."""
    sums = [log_ratios[known_terms(terms, each)].sum(dtype=float) for each in sets.distinct]
    return np.array(sums)[sets.of_rows]
