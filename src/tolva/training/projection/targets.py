"""What the projection learns to tell from an embedding: the alignments' view of a residue."""

from typing import NamedTuple

import numpy as np

from tolva.evidence.block import HOMOLOGS, ORTHOLOGS
from tolva.evidence.homologs.profile import LAYOUT as HOMOLOG_LAYOUT
from tolva.evidence.orthologs.profile import LAYOUT as ORTHOLOG_LAYOUT
from tolva.evidence.residues import Residues, Substitutions
from tolva.models.network import NetworkScorer
from tolva.threads import map_in_threads

_HOMOLOG_FIELDS = (
    "root_profile",
    "entropy",
    "close_entropy",
    "entropy_around",
    "farthest_conserving",
    "nearest_differing",
    "depth",
)
_ORTHOLOG_FIELDS = ("root_changes", "root_changes_around", "local_identity")
_RESIDUES_AT_ONCE = 256


class Targets(NamedTuple):
    values: np.ndarray
    """Standardised. The teacher's 20 log-odds, the homologs' 20 shares, then conservation."""
    weights: np.ndarray
    """0 where the residue has no such alignment."""


def targets_for(residues: Residues, teacher: NetworkScorer, threads: int) -> Targets:
    """`teacher` is a model that reads alignments and no language model."""

    def taught(start: int) -> np.ndarray:
        own = residues.take(slice(start, start + _RESIDUES_AT_ONCE))
        row, variant = np.divmod(np.arange(20 * len(own)), 20)
        logits = teacher.logits(Substitutions(own, row, variant))
        return logits.mean(axis=0).reshape(-1, 20).astype(np.float32)

    starts = range(0, len(residues), _RESIDUES_AT_ONCE)
    homologs, orthologs = (residues.has[block][:, None] for block in (HOMOLOGS, ORTHOLOGS))
    is_change = np.arange(20) != residues.reference[:, None]
    parts = [
        (
            np.concatenate(list(map_in_threads(taught, starts, threads))),
            (homologs | orthologs) & is_change,
        ),
        *(
            (HOMOLOG_LAYOUT.steps(residues.stored[HOMOLOGS], name), homologs * 0.4)
            for name in _HOMOLOG_FIELDS
        ),
        *(
            (ORTHOLOG_LAYOUT.steps(residues.stored[ORTHOLOGS], name), orthologs * 0.6)
            for name in _ORTHOLOG_FIELDS
        ),
    ]
    values = np.hstack([each for each, _ in parts])
    weights = np.hstack([np.broadcast_to(weight, each.shape) for each, weight in parts], dtype="f4")
    total = np.maximum(weights.sum(axis=0, dtype=float), 1)
    values -= (values * weights).sum(axis=0, dtype=float) / total
    values /= np.sqrt((values**2 * weights).sum(axis=0, dtype=float) / total) + 1e-6
    return Targets(values, weights)
