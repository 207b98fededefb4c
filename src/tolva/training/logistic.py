"""Weighted logistic regression with an offset and a ridge penalty."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import sparray
from scipy.special import expit


def fit_logistic(
    design: np.ndarray | sparray,
    labels: np.ndarray,
    weights: np.ndarray,
    *,
    offset: np.ndarray,
    penalty: float,
    row: np.ndarray | None = None,
) -> np.ndarray:
    """Coefficients for the columns of `design`. `row` gives each label's row of it."""
    used = weights > 0
    rows = np.flatnonzero(used) if row is None else row[used]
    labels, weights, offset = labels[used], weights[used], offset[used]

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + (design @ coefficients)[rows]
        loss = (weights * (np.logaddexp(0, logits) - labels * logits)).sum()
        errors = np.bincount(rows, weights * (expit(logits) - labels), design.shape[0])
        ridge = penalty * coefficients
        return loss + (ridge * coefficients).sum() / 2, design.T @ errors + ridge

    start = np.zeros(design.shape[1])
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-7).x
