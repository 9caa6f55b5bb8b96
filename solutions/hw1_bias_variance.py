"""Bias and variance: where the error of a fitted model comes from."""

import math

import numpy as np


def fit_ridge(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The theta that minimises |theta[0] + X theta[1:] - y|^2 / (2n) + (lam/2) |theta[1:]|^2.

    X: (n, p) with n >= 1 and p >= 1, and no column of ones. y: (n,). Either may hold integers.
    Return theta, (p + 1,), with the intercept first. The intercept is not penalised, and the
    columns are not rescaled.

    lam >= 0. With lam > 0, p may exceed n and columns may repeat. lam = 0 is least squares;
    then the columns of X and a column of ones are linearly independent.

    >>> fit_ridge(np.array([[0], [2]]), np.array([1, 5]), 1.0)
    array([2., 1.])
    """
    n, p = X.shape
    design = np.column_stack([np.ones(n), X])
    # The penalty as p more rows, which avoids squaring the condition number.
    penalty = math.sqrt(n * lam) * np.eye(p + 1)[1:]
    targets = np.concatenate([y, np.zeros(p)])
    return np.asarray(np.linalg.lstsq(np.vstack([design, penalty]), targets, rcond=None)[0])
