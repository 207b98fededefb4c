"""The SIFT score (Ng and Henikoff 2001), written from the published method.

One part differs: a column's prior comes from BLOSUM62, where the paper has a Dirichlet mixture.
"""

import numpy as np

from tolva.chemistry import BACKGROUND, BLOSUM62
from tolva.evidence.columns import Columns, entropy, shares

MEDIAN_CONSERVATION_BITS = 2.75
PRIOR_SEQUENCES = 5

_JOINT = BACKGROUND * 2.0 ** (BLOSUM62.astype(float) / 2)
REPLACEMENT = _JOINT / _JOINT.sum(axis=1, keepdims=True)
_RANKS = (BLOSUM62[:, None, :] > BLOSUM62[:, :, None]).sum(axis=2) + 1.0


def sift_scores(columns: Columns) -> np.ndarray:
    """(length, 20): each amino acid's probability over that of the likeliest; low is harmful."""
    rows = _rows_until_diverse(columns)
    profile = shares(columns.totals(columns.position_weights(rows)))
    sequences = columns.aligned[:rows].sum(axis=0)[:, None]
    # A column of dissimilar residues gets many pseudocounts. An invariant one gets a few too, or
    # every change in a shallow alignment would tie at 0.
    diversity = (profile * _RANKS[profile.argmax(axis=1)]).sum(axis=1, keepdims=True)
    counts = sequences * profile
    prior = PRIOR_SEQUENCES * np.einsum("pa,ab->pb", profile, REPLACEMENT)
    estimate = counts + np.exp(diversity) * (counts + prior) / (sequences + PRIOR_SEQUENCES)
    return estimate / np.maximum(estimate.max(axis=1, keepdims=True), 1e-12)


def _rows_until_diverse(columns: Columns) -> int:
    """SIFT takes the closest sequences until the median column falls to 2.75 bits."""
    rows = 4
    while rows < len(columns.rows):
        information = np.log2(20) - entropy(shares(columns.totals(np.ones(rows)))) / np.log(2)
        if np.median(information) <= MEDIAN_CONSERVATION_BITS:
            return rows
        rows *= 2
    return len(columns.rows)
