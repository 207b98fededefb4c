"""The Muse-Gaut codon model with a transition bias, and its likelihood on a tree."""

from collections.abc import Sequence

import numpy as np

from tolva.codons.genetic_code import BASES_OF, MISSING, ONE_STEP, SYNONYMOUS, TRANSITION
from tolva.codons.tree import Branch

# Keeps rounding errors positive, and products of three probabilities within float32.
_LEAST_PROBABILITY = 1e-12
_SITES_AT_ONCE = 512


def base_frequencies(codons: np.ndarray) -> np.ndarray:
    """The share of each base at each codon position (3 x 4), with one pseudocount."""
    usage = np.bincount(codons.ravel(), minlength=MISSING + 1)[:MISSING]
    counts = np.array([np.bincount(bases, usage) for bases in BASES_OF.T]) + 1
    return counts / counts.sum(axis=1, keepdims=True)


class CodonModel:
    """One rate matrix for each ω. Time is in substitutions per codon at ω = 1."""

    def __init__(self, frequencies: np.ndarray, kappa: float, omegas: np.ndarray) -> None:
        of_bases = frequencies[np.arange(3), BASES_OF]
        self.equilibrium = of_bases.prod(axis=1) / of_bases.prod(axis=1).sum()
        of_new_base = ((BASES_OF[:, None] != BASES_OF[None, :]) * of_bases).sum(axis=2)
        neutral = ONE_STEP * of_new_base * np.where(TRANSITION, kappa, 1)
        neutral /= self.equilibrium @ neutral.sum(axis=1)
        rates = neutral * np.where(SYNONYMOUS, 1, omegas[:, None, None])
        leaving = rates.sum(axis=2)
        self.substitution_rates = leaving @ self.equilibrium
        rates -= leaving[:, :, None] * np.eye(MISSING)
        # The process is reversible, so this scaling makes each matrix symmetric.
        root = np.sqrt(self.equilibrium)[:, None]
        self._eigenvalues, vectors = np.linalg.eigh(rates * root / root.T)
        self._to_end = vectors * root
        self._from_start = np.ascontiguousarray((vectors / root).swapaxes(1, 2))

    def transitions(self, time: float) -> np.ndarray:
        """Probabilities indexed by ω, final codon and first codon."""
        decay = np.exp(self._eigenvalues * time)[:, None, :]
        return np.maximum((self._to_end * decay) @ self._from_start, _LEAST_PROBABILITY)

    def log_likelihoods(
        self, codons: np.ndarray, tree: Sequence[Branch], scale: float
    ) -> np.ndarray:
        """Of each site under each ω (ω x sites), with branch lengths multiplied by `scale`."""
        parts = np.array_split(codons, -(-codons.shape[1] // _SITES_AT_ONCE), axis=1)
        return np.hstack([self._prune(part, tree, scale) for part in parts])

    def _prune(self, codons: np.ndarray, tree: Sequence[Branch], scale: float) -> np.ndarray:
        omega_count = len(self._eigenvalues)
        logs = np.zeros((omega_count, codons.shape[1]))
        partials: dict[int, np.ndarray] = {}
        # The last row, which MISSING selects, stays one.
        table = np.ones((omega_count, MISSING + 1, MISSING), np.float32)
        for child, parent, length in tree:
            table[:, :MISSING] = self.transitions(length * scale)
            if child < len(codons):
                message = table.take(codons[child], axis=1)
            else:
                below = partials.pop(child)
                totals = below @ table[0, MISSING]
                below /= totals[:, :, None]
                logs += np.log(totals)
                message = below @ table[:, :MISSING]
            if parent in partials:
                message *= partials[parent]
            partials[parent] = message
        (at_root,) = partials.values()
        return logs + np.log(at_root @ self.equilibrium)
