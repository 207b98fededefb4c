"""A counting estimate of ω that needs neither codons nor a tree.

Models are trained on its values, so a change here calls for retraining.
"""

import numpy as np

from tolva.alphabet import GAP, UNKNOWN
from tolva.codons.genetic_code import ONE_STEP, RESIDUE_OF, SYNONYMOUS, TRANSITION

# Fitted to the codon model's estimates for mammals; see docs/omega.md. Related species share
# changes and branches, so neither changes nor tree length grow in step with their number.
_CHANGES_EXPONENT = 0.44
_TREE_LENGTH_FACTOR = 0.88
_TREE_LENGTH_EXPONENT = 0.78
_PRIOR_SHAPE = 0.25

_TRANSITION_BIAS = 3
_SATURATED = 0.65


def _sites_by_residue(changes: np.ndarray) -> np.ndarray:
    """How many of a codon's three sites give such changes. Unknown residues get the mean."""
    mutations = ONE_STEP * np.where(TRANSITION, _TRANSITION_BIAS, 1) / (_TRANSITION_BIAS + 2)
    by_codon = (mutations * changes).sum(axis=1)
    sites = np.full(GAP + 1, by_codon.mean())
    sites[:UNKNOWN] = np.bincount(RESIDUE_OF, by_codon) / np.bincount(RESIDUE_OF)
    return sites


_SYNONYMOUS_SITES = _sites_by_residue(SYNONYMOUS)
_NONSYNONYMOUS_SITES = _sites_by_residue(~SYNONYMOUS)


def counting_omega(query: np.ndarray, residues: np.ndarray, synonymous: np.ndarray) -> np.ndarray:
    """ω of each residue: changes seen over changes expected, shrunk to the protein's mean.

    `residues` (species x L) leaves out the query. `synonymous` counts, for each residue, the
    species that have the same amino acid by another codon. A residue that no species covers
    gets the protein's mean.
    """
    positions = np.arange(len(query))
    cells = (positions * (GAP + 1) + residues).ravel()
    counts = np.bincount(cells, minlength=len(query) * (GAP + 1)).reshape(-1, GAP + 1)
    counts[:, UNKNOWN:] = 0
    covering = counts.sum(axis=1)
    divergence = _synonymous_divergence(
        synonymous.sum(), counts[positions, query] @ _SYNONYMOUS_SITES[query]
    )
    tree_length = _TREE_LENGTH_FACTOR * divergence * covering**_TREE_LENGTH_EXPONENT
    expected = tree_length * _NONSYNONYMOUS_SITES[query]

    counts[positions, query] += 1
    by_residue = (np.arange(len(residues) + 2) ** _CHANGES_EXPONENT)[counts[:, :UNKNOWN]]
    # The commonest residue is taken as the ancestor's, which needed no change.
    changes = by_residue.sum(axis=1) - by_residue.max(axis=1)

    mean = (changes.sum() + 0.2) / (expected.sum() + 1)
    return ((changes + _PRIOR_SHAPE) / (expected + _PRIOR_SHAPE / mean)).astype(np.float32)


def _synonymous_divergence(differences: float, sites: float) -> float:
    """The mean Jukes-Cantor distance to the query; pseudocounts pull it to that of mammals."""
    share = min((differences + 3) / (sites + 10), _SATURATED)
    return -0.75 * np.log1p(-share / 0.75)
