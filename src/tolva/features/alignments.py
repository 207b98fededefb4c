"""Features from the columns of homologs and of orthologs."""

import numpy as np

from tolva import chemistry
from tolva.evidence.block import HOMOLOGS, ORTHOLOGS
from tolva.evidence.homologs import profile as homologs
from tolva.evidence.layout import Layout
from tolva.evidence.orthologs import profile as orthologs
from tolva.evidence.residues import Residues
from tolva.features.columns import Features, at_reference

# Left out because they grow with the database, or because most users have no codons.
_UNSTABLE = ("log_hits", "log_omega")


def homolog_features(residues: Residues) -> Features:
    rows, layout = residues.stored[HOMOLOGS], homologs.LAYOUT
    profile, close = layout.steps(rows, "root_profile"), layout.steps(rows, "root_close_profile")
    return Features(
        by_residue=[
            profile,
            at_reference(profile, residues),
            at_reference(close, residues),
            np.count_nonzero(profile, axis=1)[:, None],
            *_column_fields(layout, rows),
        ],
        by_variant=[
            profile,
            close,
            profile > 0,
            layout.steps(rows, "nearest"),
            layout.steps(rows, "nearest_locally"),
            np.sqrt(layout.steps(rows, "root_sift")),
            _mean_likeness(profile),
            _best_likeness(profile > 0),
            _best_likeness(close > 0),
            _outside_range(profile > 0, chemistry.VOLUME),
            _outside_range(profile > 0, chemistry.HYDROPATHY),
        ],
    )


def ortholog_features(residues: Residues) -> Features:
    rows, layout = residues.stored[ORTHOLOGS], orthologs.LAYOUT
    profile = layout.steps(rows, "root_proportions")
    nearest = layout.steps(rows, "nearest")
    is_reference = np.arange(20) == residues.reference[:, None]
    return Features(
        by_residue=[
            at_reference(profile, residues),
            np.count_nonzero(profile, axis=1)[:, None],
            np.where(is_reference, 0, nearest).max(axis=1, keepdims=True),
            *_column_fields(layout, rows),
        ],
        by_variant=[
            profile,
            profile > 0,
            nearest,
            layout.steps(rows, "nearest_locally"),
            np.sqrt(layout.steps(rows, "origins")),
            _mean_likeness(profile),
            _best_likeness(profile > 0),
        ],
    )


def _column_fields(layout: Layout, rows: np.ndarray) -> list[np.ndarray]:
    return [
        layout.steps(rows, name)
        for name, field in layout.fields.items()
        if field.width != 20 and name not in _UNSTABLE
    ]


def _mean_likeness(profile: np.ndarray) -> np.ndarray:
    """Each amino acid's mean BLOSUM62 score against the column."""
    scores = np.einsum("pa,ab->pb", profile, chemistry.BLOSUM62)
    return scores / np.maximum(profile.sum(axis=1, keepdims=True), 1)


def _over_seen(seen: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each column, the highest of `values` (20, width) among the amino acids in it."""
    lowest = values.min()
    lifted = (values - lowest).astype(np.uint8)
    return (seen.T[:, None, :].copy() * lifted[:, :, None]).max(axis=0).T + lowest


def _best_likeness(seen: np.ndarray) -> np.ndarray:
    """Each amino acid's BLOSUM62 score against the column's residue most like it."""
    return np.minimum(_over_seen(seen, chemistry.BLOSUM62), 4)


def _outside_range(seen: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """How far each amino acid lies above (+) or below (-) all of the column's residues."""
    highest, lowest = _over_seen(seen, scale[:, None]), -_over_seen(seen, -scale[:, None])
    return np.maximum(scale - highest, 0) - np.maximum(lowest - scale, 0)
