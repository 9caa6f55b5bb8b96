"""Inputs for the cases of assignment 4, on which right solutions agree."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import RandomState

from assignments.hw4_regularization.lab import Data, regression_problem
from solutions.hw4_regularization import lasso_coordinate_descent, lasso_lambda_max

TINY = np.array([[1, 0], [0, 2]]), np.array([4, 3])
TALL = np.array([[1.0, 2.0], [-1.0, 0.5], [2.0, 1.0]]), np.array([-3.0, 1.5, -2.0])


def seed(rng: RandomState) -> int:
    return int(rng.randint(1, 10**6))


def number(rng: RandomState) -> float:
    """A short positive number that is not 1, where a number equals its square and inverse."""
    return round(rng.uniform(0.3, 0.9) + 0.8 * rng.randint(2), 2)


def features(rng: RandomState, n: int, p: int) -> np.ndarray:
    """Columns that are correlated, and neither centred nor scaled."""
    return np.asarray((rng.normal(0.5, 1.5, (n, p)) + rng.normal(0, 0.7, (n, 1))).round(2))


def regression(rng: RandomState, n: int, p: int) -> Data:
    X = features(rng, n, p)
    return X, (X @ rng.normal(0, 1.5, p) + rng.normal(2, 1, n)).round(2)


def whole_numbers(rng: RandomState, n: int, p: int) -> Data:
    while True:
        X, y = rng.choice([-3, -2, -1, 1, 2, 3, 4], size=(n, p)), rng.randint(-5, 10, size=n)
        if (X.T @ y).all():
            return X, y


def with_spectrum(rng: RandomState, n: int, p: int, s: Sequence[float]) -> tuple[np.ndarray, ...]:
    """Phi, y and weights. The singular values are near s, so that no two are close."""
    U, V = (np.linalg.qr(rng.normal(size=(size, len(s))))[0] for size in (n, p))
    weights = rng.permutation(np.linspace(0.2, 1.4, len(s))).round(2)
    return (U * s @ V.T).round(2), rng.normal(3, 2, n).round(2), weights


def clear_of_knots(X: np.ndarray, y: np.ndarray, lam: float) -> bool:
    """Whether the lasso's support is beyond doubt, and its columns are far from collinear."""
    theta = lasso_coordinate_descent(X, y, lam)
    kept = theta != 0
    pull = np.abs(X.T @ (y - X @ theta)) / len(y)
    columns = X[:, kept] / np.linalg.norm(X[:, kept], axis=0)
    return bool(
        np.all(np.abs(theta[kept]) > 0.02)
        and np.all(pull[~kept] < 0.95 * lam)
        and np.all(np.linalg.eigvalsh(columns.T @ columns) > 0.25)
    )


def fair_seed(rng: RandomState, p: int, truth: str, lams: Callable[[float], list[float]]) -> int:
    """A seed for an experiment with 30 rows and 20 tests, clear of knots at lams(lambda_max)."""
    while True:
        chosen = seed(rng)
        X, y, *_ = regression_problem(chosen, 30, p, 20, truth)
        if all(clear_of_knots(X, y, lam) for lam in lams(lasso_lambda_max(X, y))):
            return chosen


def lasso_problem(
    rng: RandomState,
    n: int,
    p: int,
    *,
    fraction: float = 0.2,
    scales: Sequence[float] = (),
    draw: Callable[[RandomState, int, int], Data] = regression,
) -> tuple[np.ndarray, np.ndarray, float]:
    """X, y and lam, a fraction of lambda_max. `scales` are the columns' root mean squares."""
    while True:
        X, y = draw(rng, n, p)
        if scales:
            X = X * scales / np.sqrt(np.mean(X**2, axis=0))
        lam = round(fraction * lasso_lambda_max(X, y), 2)
        cosines = X.T @ X / np.outer(*[np.linalg.norm(X, axis=0)] * 2) - np.eye(p)
        if lam < 0.1 or np.abs(cosines).max() > 0.85 or not clear_of_knots(X, y, lam):
            continue
        theta = lasso_coordinate_descent(X, y, lam)
        if fraction > 0.5 and np.count_nonzero(theta) == (fraction < 1):
            return X, y, lam
        # Both signs, and a dropped column that is not last, where there is room for them.
        if fraction <= 0.5 and set(np.sign(theta)) == {-1, 1, 0} and theta[-1]:
            return X, y, lam
        if p < 3 and fraction <= 0.5 and theta.all():
            return X, y, lam
