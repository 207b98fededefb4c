"""Summarises an alignment of orthologs by residue."""

import numpy as np

from tolva.evidence.columns import Columns, shares, smooth, surroundings
from tolva.evidence.layout import Field, Layout
from tolva.evidence.orthologs.tree import origins

# The tree costs the square of this.
MOST_SPECIES = 200
LOWEST_LOG_OMEGA = -6.0

LAYOUT = Layout(
    # PON-P2's proportions: of all sequences with a residue here, the protein's own included.
    root_proportions=Field(20, levels=127),
    # How close the nearest species with each amino acid is, as a rank from 0 (far) to 1.
    nearest=Field(20, levels=31),
    nearest_locally=Field(20, levels=21),
    origins=Field(20, highest=15, levels=15),
    species=Field(highest=255, levels=255),
    coverage=Field(),
    root_changes=Field(highest=6.0),
    root_changes_around=Field(6, highest=6.0),
    root_changes_of_protein=Field(highest=6.0),
    farthest_conserving=Field(levels=31),
    local_identity=Field(),
    # log(omega) - LOWEST_LOG_OMEGA; 0 where no codons are known.
    log_omega=Field(highest=10.0, levels=127),
)


def summarise(query: np.ndarray, orthologs: np.ndarray, omega: np.ndarray | None) -> np.ndarray:
    columns = Columns(query, orthologs[(orthologs < 20).any(axis=1)], MOST_SPECIES)
    species = len(columns.rows) - 1
    if not species:
        return np.zeros((len(query), LAYOUT.width), np.uint8)
    closeness = np.linspace(1, 0.05, species + 1, dtype=np.float32)[:, None]
    arisen = origins(columns.rows)
    changes = arisen.sum(axis=1)
    present = columns.aligned[1:].sum(axis=0)
    return LAYOUT.pack(
        root_proportions=np.sqrt(shares(columns.totals())),
        nearest=columns.highest(closeness),
        nearest_locally=columns.highest(columns.local_identity),
        origins=arisen,
        species=np.full(len(query), species),
        coverage=present / species,
        root_changes=np.sqrt(changes),
        root_changes_around=surroundings(np.sqrt(changes)),
        root_changes_of_protein=np.full(len(query), np.sqrt(changes.mean())),
        farthest_conserving=(columns.same * (1 - closeness)).max(axis=0),
        local_identity=smooth(columns.same[1:].sum(axis=0) / np.maximum(present, 1), 10),
        log_omega=np.zeros(len(query)) if omega is None else _log_omega(omega),
    )


def _log_omega(omega: np.ndarray) -> np.ndarray:
    """NaN, where no codon is aligned, becomes 0."""
    return np.nan_to_num(np.maximum(np.log(np.maximum(omega, 1e-9)) - LOWEST_LOG_OMEGA, 0.1))
