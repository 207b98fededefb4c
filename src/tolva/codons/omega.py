"""Empirical Bayes estimates of ω at each site of a codon alignment."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammainc, logsumexp, softmax
from threadpoolctl import threadpool_limits

from tolva.codons.likelihood import CodonModel, base_frequencies
from tolva.codons.tree import Branch, build_tree

_GRID = np.geomspace(0.004, 8, 16)
# Two numbers for the whole gene do not need every site.
_SITES_FOR_FITTING = 400
_SHAPE_BOUNDS = (0.05, 20.0)


def site_omega(codons: np.ndarray) -> np.ndarray:
    """The posterior mean of ω in each column of `codons` (sequences x sites)."""
    # On matrices this small, threads spend their time waiting for each other.
    with threadpool_limits(1, "blas"):
        tree = build_tree(codons)
        frequencies = base_frequencies(codons)
        scale, kappa = _fit_scale_and_kappa(codons, tree, frequencies)
        logs = CodonModel(frequencies, kappa, _GRID).log_likelihoods(codons, tree, scale)
        return (_GRID @ softmax(_joint_logs(logs), axis=0)).astype(np.float32)


def _fit_scale_and_kappa(
    codons: np.ndarray, tree: list[Branch], frequencies: np.ndarray
) -> np.ndarray:
    sample = codons[:, :: -(-codons.shape[1] // _SITES_FOR_FITTING)]

    def cost(parameters: np.ndarray) -> float:
        scale, kappa = np.exp(parameters)
        logs = CodonModel(frequencies, kappa, _GRID).log_likelihoods(sample, tree, scale)
        return -logsumexp(_joint_logs(logs), axis=0).sum()

    simplex = np.log([[2.3, 3.5], [3.2, 3.5], [2.7, 4.8]])
    fit = minimize(
        cost,
        simplex[0],
        method="Nelder-Mead",
        bounds=np.log([[0.2, 30], [0.5, 20]]),
        options={"initial_simplex": simplex, "xatol": 0.08, "fatol": np.inf},
    )
    return np.exp(fit.x)


def _joint_logs(logs: np.ndarray) -> np.ndarray:
    """Adds the log prior of each ω, from the gamma distribution that best explains the sites."""
    likelihoods = np.exp(logs - logs.max(axis=0))
    edges = np.concatenate([[0], np.sqrt(_GRID[1:] * _GRID[:-1]), [np.inf]])

    def masses(parameters: np.ndarray) -> np.ndarray:
        mean, shape = np.exp(parameters)
        return np.diff(gammainc(shape, edges * shape / mean)) + 1e-9

    start = np.log([0.2, 0.6])

    def cost(parameters: np.ndarray) -> float:
        # The weak pull to a typical gene decides only where the sequences hardly differ.
        pull = np.square(parameters - start).sum() / 8
        return pull - np.log(masses(parameters) @ likelihoods).sum()

    bounds = np.log([(_GRID[0], _GRID[-1]), _SHAPE_BOUNDS])
    fit = minimize(cost, start, method="L-BFGS-B", bounds=bounds)
    return logs + np.log(masses(fit.x))[:, None]
