"""What a kind of evidence must offer to be computed once and kept in the store."""

import hashlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from tolva.protein import Protein

LANGUAGE_MODEL, HOMOLOGS, ORTHOLOGS, GO, SITES = BLOCKS = (
    "language_model",
    "homologs",
    "orthologs",
    "go",
    "sites",
)


class StoredBlock(Protocol):
    name: str
    shelf: str
    """Its folder in the store; the name changes with anything that changes the content."""
    width: int
    batch_residues: int
    """How much work is worth one call of `compute`."""

    def parts(self, protein: Protein) -> Sequence[Protein]:
        """The protein, cut into what is computed and stored on its own."""
        return [protein]

    def key(self, protein: Protein) -> str | None:
        """The protein's entry on the shelf, or None where there is nothing to compute from."""

    def compute(self, proteins: Sequence[Protein]) -> list[np.ndarray]:
        """A (residues, width) uint8 array for each. Several threads may call it at once."""

    def found(self, rows: np.ndarray) -> np.ndarray:
        """For each row, whether its protein turned out to have any evidence."""


def fingerprint(*parts: str | bytes) -> str:
    joined = b"\0".join(part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(joined).hexdigest()[:12]
