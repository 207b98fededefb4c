"""Keeps the way labels were gathered from being learned as biology.

Outside human genetics, harmful rows often come from the bench, where functional residues are
changed to alanine or by several bases, while neutral rows are natural polymorphisms. Unweighted,
a network learns that alanine is as harmful as proline.
"""

import numpy as np

from tolva.alphabet import AMINO_ACIDS
from tolva.codons.genetic_code import ONE_STEP, RESIDUE_OF
from tolva.training.examples import Examples

_KINDS = 4
_PRIOR_ROWS = 20
_ONE_BASE_APART = np.zeros((20, 20), bool)
_ONE_BASE_APART[tuple(RESIDUE_OF[codons] for codons in np.nonzero(ONE_STEP))] = True


def unbiased_weights(examples: Examples, among: np.ndarray) -> np.ndarray:
    """`Examples.weights`, with each kind of change as harmful in any group as in the largest."""
    weights, substitutions = examples.weights(among), examples.substitutions
    reference, variant = substitutions.residues.reference[substitutions.row], substitutions.variant
    kind = 2 * _ONE_BASE_APART[reference, variant] + (variant == AMINO_ACIDS.index("A"))
    cells = (examples.groups * _KINDS + kind) * 2 + examples.labels
    size = (examples.groups.max() + 1) * _KINDS * 2
    totals = np.bincount(cells, weights, size).reshape(-1, _KINDS, 2)

    largest = totals[totals.sum(axis=(1, 2)).argmax()] + _PRIOR_ROWS
    balance = largest / largest.sum(axis=1, keepdims=True)
    # The class in excess is thinned; the few rows of the other are not inflated.
    wanted = (totals / balance).min(axis=2, keepdims=True) * balance
    group_weight, kept = (each.sum(axis=(1, 2), keepdims=True) for each in (totals, wanted))
    wanted *= group_weight / np.maximum(kept, 1e-12)
    return weights * (wanted / np.maximum(totals, 1e-12)).ravel()[cells]
