"""PON-All's two features of homologs, and PON-P2's four of orthologs."""

import numpy as np

from tolva.evidence.block import HOMOLOGS, ORTHOLOGS
from tolva.evidence.homologs import profile as homologs
from tolva.evidence.orthologs import profile as orthologs
from tolva.evidence.residues import Substitutions
from tolva.features.published.sequence import Column

_LAYOUTS = {HOMOLOGS: homologs.LAYOUT, ORTHOLOGS: orthologs.LAYOUT}
_CHANGE_LEVELS = orthologs.LAYOUT.fields["root_changes"].levels + 1


def _field(
    substitutions: Substitutions, block: str, name: str, letter: np.ndarray | int = 0
) -> np.ndarray:
    values = _LAYOUTS[block].unpack(substitutions.residues.stored[block], name)
    return values[substitutions.row, letter]


def _reference_proportion(substitutions: Substitutions) -> np.ndarray:
    reference = substitutions.residues.reference[substitutions.row]
    return _field(substitutions, ORTHOLOGS, "root_proportions", reference) ** 2


OF_HOMOLOGS: dict[str, Column] = {
    "homolog_count": lambda each: np.rint(np.expm1(_field(each, HOMOLOGS, "log_hits"))),
    "sift": lambda each: _field(each, HOMOLOGS, "root_sift", each.variant) ** 2,
}
SEQUENCE_PROFILE: dict[str, Column] = {
    "reference_proportion": _reference_proportion,
    "variant_proportion": lambda each: (
        _field(each, ORTHOLOGS, "root_proportions", each.variant) ** 2
    ),
    "sequence_count": lambda each: _field(each, ORTHOLOGS, "species") + 1,
}


def omega(substitutions: Substitutions, typical: np.ndarray) -> np.ndarray:
    """Where the orthologs came without codons, what is `typical` of a column that variable."""
    stored = _field(substitutions, ORTHOLOGS, "log_omega")
    filled = np.where(stored > 0, stored, typical[_change_level(substitutions)])
    return np.exp(filled + orthologs.LOWEST_LOG_OMEGA)


def typical_omega(substitutions: Substitutions) -> np.ndarray:
    """The mean stored omega for each number of amino acid changes in a column."""
    stored = _field(substitutions, ORTHOLOGS, "log_omega")
    known = substitutions.has(ORTHOLOGS) & (stored > 0)
    if not known.any():
        return np.zeros(_CHANGE_LEVELS)
    seen, level = np.unique(_change_level(substitutions)[known], return_inverse=True)
    means = np.bincount(level, stored[known]) / np.bincount(level)
    return np.interp(np.arange(_CHANGE_LEVELS), seen, means)


def _change_level(substitutions: Substitutions) -> np.ndarray:
    steps = orthologs.LAYOUT.steps(substitutions.residues.stored[ORTHOLOGS], "root_changes")
    return steps[substitutions.row, 0].astype(int)
