"""Learns what GO terms and sites add to the networks' held-out log-odds.

Both tables come from labels, so each row is also scored by a table that never saw its fold.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from tolva.evidence.block import GO, SITES
from tolva.features.annotations import (
    PRIOR_TERMS,
    GoTable,
    go_score,
    known_terms,
    site_matrix,
    site_score,
)
from tolva.training.examples import Examples
from tolva.training.logistic import fit_logistic

LEAST_PROTEINS_FOR_TERM = 5
GO_PENALTY = 0.15
SITE_PENALTY = 60.0


def fit_go(
    examples: Examples, logits: np.ndarray, held_out: Sequence[np.ndarray]
) -> tuple[GoTable, np.ndarray]:
    """The table from all rows, and each row's held-out score."""
    residues = examples.substitutions.residues
    terms, counts = np.unique(np.concatenate(residues.go_terms), return_counts=True)
    terms = terms[counts >= LEAST_PROTEINS_FOR_TERM]
    columns = [known_terms(terms, each) for each in residues.go_terms]
    sizes = np.array([len(each) for each in columns])
    design = csr_array(
        (
            np.repeat(1 / (sizes + PRIOR_TERMS), sizes),
            np.concatenate(columns),
            [0, *sizes.cumsum()],
        ),
        shape=(len(sizes), len(terms)),
    )
    annotated = examples.having([GO])

    def table(among: np.ndarray) -> GoTable:
        if not len(terms):
            return GoTable(terms, np.zeros(0, np.float32))
        # Balanced over all proteins: having terms must not itself count for or against.
        weights = examples.weights(among) * annotated
        ratios = fit_logistic(
            design, examples.labels, weights, offset=logits, penalty=GO_PENALTY, row=examples.owners
        )
        return GoTable(terms, ratios.astype(np.float32))

    scores = np.zeros(len(examples))
    for rows in held_out:
        scores[rows] = go_score(residues, table(~rows))[examples.substitutions.row[rows]]
    return table(np.ones(len(examples), bool)), scores


def fit_sites(
    examples: Examples, logits: np.ndarray, held_out: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Log ratios for the columns of `site_matrix`, and each row's held-out score."""
    residues, row = examples.substitutions.residues, examples.substitutions.row
    design = csr_array(site_matrix(residues))

    def table(among: np.ndarray) -> np.ndarray:
        # Genes with site annotation were chosen for their harmful variants. So the effects are
        # learned within them, and shifted to a mean of 0: gaining annotation moves no protein.
        weights = examples.weights(among & examples.having([SITES]))
        ratios = fit_logistic(
            design, examples.labels, weights, offset=logits, penalty=SITE_PENALTY, row=row
        )
        ratios[0] -= (weights * (design @ ratios)[row]).sum() / max(weights.sum(), 1)
        return ratios

    scores = np.zeros(len(examples))
    for rows in held_out:
        scores[rows] = site_score(residues, table(~rows))[row[rows]]
    return table(np.ones(len(examples), bool)), scores
