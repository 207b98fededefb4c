"""The shape in which every block hands its features to a network."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tolva.evidence.residues import Residues


class Features(NamedTuple):
    """Split so that the work on a residue is shared by all of its substitutions."""

    by_residue: list[np.ndarray]
    """Each (residues, width)."""
    by_variant: list[np.ndarray]
    """Each (residues, 20): a value for every amino acid that could replace the residue."""


FeatureMaker = Callable[[Residues], Features]


def at_reference(values: np.ndarray, residues: Residues) -> np.ndarray:
    """(residues, 1): of a value for each amino acid, that of the residue itself."""
    return values[np.arange(len(values)), residues.reference][:, None]
