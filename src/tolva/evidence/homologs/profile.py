"""Summarises an alignment of homologs by residue.

Databases grow, mostly by near-duplicates. So all but `log_hits` is a weighted share or an
identity, which a duplicate leaves unchanged.
"""

import numpy as np

from tolva.alphabet import UNKNOWN
from tolva.evidence.columns import Columns, entropy, shares, smooth, surroundings
from tolva.evidence.homologs.sift import sift_scores
from tolva.evidence.layout import Field, Layout

# Models learned from alignments no deeper than this; a deeper one shows more residues by chance.
MOST_HOMOLOGS = 300
LEAST_DIFFERENCES = 3
LEAST_DISTANCE = 0.005
LEAST_ALIGNED = 25
LEAST_IDENTITY = 0.15
CLOSE_IDENTITY = 0.45
IDENTITY_BANDS = 25
ENTROPY = Field(highest=3.0)

LAYOUT = Layout(
    root_profile=Field(20, levels=31),
    root_close_profile=Field(20, levels=15),
    nearest=Field(20, levels=40),
    nearest_locally=Field(20, levels=21),
    root_sift=Field(20, levels=31),
    entropy=ENTROPY,
    close_entropy=ENTROPY,
    entropy_around=Field(6, highest=3.0, levels=31),
    entropy_of_protein=ENTROPY,
    coverage=Field(levels=31),
    depth=Field(highest=IDENTITY_BANDS, levels=IDENTITY_BANDS),
    farthest=Field(levels=40),
    farthest_conserving=Field(levels=40),
    nearest_differing=Field(levels=40),
    nearest_differing_around=Field(levels=40),
    log_hits=Field(highest=10.0, levels=255),
)


def summarise(query: np.ndarray, homologs: np.ndarray) -> np.ndarray:
    homologs = homologs[_informative(query, homologs)]
    # Sorted and distinct, so that neither the order of the hits nor a repeated one matters.
    distinct = np.frombuffer(b"".join(sorted(set(map(bytes, homologs)))), np.uint8)
    columns = Columns(query, distinct.reshape(-1, len(query)), MOST_HOMOLOGS)
    identity = columns.identity[:, None]
    weights = columns.position_weights(len(columns.rows))
    totals = columns.totals(weights)
    profile = shares(totals)
    close_rows = int((columns.identity >= CLOSE_IDENTITY).sum())
    close_profile = shares(columns.totals(columns.position_weights(close_rows)))
    variability = entropy(profile)
    nearest = columns.highest(identity)
    nearest_differing = np.where(query[:, None] == np.arange(20), 0, nearest).max(axis=1)
    distance = (1 - identity).astype(np.float32)
    return LAYOUT.pack(
        root_profile=np.sqrt(profile),
        root_close_profile=np.sqrt(close_profile),
        nearest=nearest,
        nearest_locally=columns.highest(columns.local_identity),
        root_sift=np.sqrt(sift_scores(columns)),
        entropy=variability,
        close_entropy=entropy(close_profile),
        entropy_around=surroundings(variability),
        entropy_of_protein=np.full(len(query), variability.mean()),
        coverage=totals.sum(axis=1) / max(weights.sum(), 1e-12),
        depth=_bands_present(columns),
        farthest=(columns.aligned * distance).max(axis=0),
        farthest_conserving=(columns.same * distance).max(axis=0),
        nearest_differing=nearest_differing,
        nearest_differing_around=smooth(nearest_differing, 5),
        log_hits=np.full(len(query), np.log1p(len(homologs))),
    )


def _informative(query: np.ndarray, homologs: np.ndarray) -> np.ndarray:
    aligned = (homologs < UNKNOWN).sum(axis=1)
    same = ((homologs == query) & (query < UNKNOWN)).sum(axis=1)
    # A row nearly the same as the query may be a mutant allele, and would clear its own change.
    is_relative = aligned - same >= np.maximum(LEAST_DIFFERENCES, LEAST_DISTANCE * aligned)
    long_enough = aligned >= min(LEAST_ALIGNED, len(query) / 2)
    return is_relative & long_enough & (same >= LEAST_IDENTITY * aligned)


def _bands_present(columns: Columns) -> np.ndarray:
    """Depth as the number of identity bands that hold a homolog at each residue."""
    bands = (columns.identity[1:] * IDENTITY_BANDS).astype(int)
    if not len(bands):
        return np.zeros(columns.length)
    starts = np.flatnonzero(np.diff(bands, prepend=-1))
    return np.logical_or.reduceat(columns.aligned[1:], starts).sum(axis=0)
