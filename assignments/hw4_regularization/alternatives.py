"""Model-written right solutions for assignment 4 that differ from the reference."""

import itertools
import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy import ndarray as Array

from heldout.course import alternative
from solutions.hw4_regularization import (
    filtered_fit,
    lasso_coordinate_descent,
    ridge_as_data,
    soft_threshold,
)

Pair = tuple[Array, Array]


@alternative("ridge_filter")
def shares_in_a_list(s: Array, n: int, lam: float) -> list[float]:
    return [1 - lam / (value * value / n + lam) for value in s]


@alternative("ridge_filter")
def shares_by_angle(s: Array, n: int, lam: float) -> Array:
    return np.asarray(np.sin(np.arctan2(s, math.sqrt(n * lam))) ** 2)


@alternative("filtered_fit")
def fit_term_by_term(Phi: Array, y: Array, weights: Array) -> Array:
    U, s, Vt = np.linalg.svd(Phi)
    theta = np.zeros(Phi.shape[1])
    for i, value in enumerate(s):
        if value > 1e-10 * s[0]:
            theta += weights[i] * U[:, i].dot(y) / value * Vt[i]
    return theta


@alternative("filtered_fit")
def fit_then_filter(Phi: Array, y: Array, weights: Array) -> Array:
    V = np.linalg.svd(Phi.T, full_matrices=False)[0]
    return np.asarray(V @ np.diag(weights) @ V.T @ np.linalg.pinv(Phi, 1e-10) @ y)


@alternative("gaussian_posterior")
def belief_from_made_up_rows(X: Array, y: Array, sigma: float, tau: float) -> list[Array]:
    rows = np.vstack([np.insert(X, 0, 1, axis=1) / sigma, np.eye(X.shape[1] + 1)[1:] / tau])
    inverse = np.linalg.pinv(rows)
    return [inverse[:, : len(y)] @ y / sigma, inverse @ inverse.T]


@alternative("gaussian_posterior")
def belief_by_centring(X: Array, y: Array, sigma: float, tau: float) -> Pair:
    centre, identity = X.mean(axis=0), np.eye(X.shape[1])
    Z = X - centre
    block = np.linalg.solve(Z.T @ Z + (sigma / tau) ** 2 * identity, identity)
    slopes, lift = block @ Z.T @ y, np.vstack([-centre, identity])
    covariance = lift @ block @ lift.T
    covariance[0, 0] += 1 / len(y)
    return np.r_[y.mean() - centre @ slopes, slopes], sigma**2 * covariance


@alternative("predictive_std")
def spread_with_loops(X_new: Array, covariance: Array) -> list[float]:
    pairs = list(itertools.product(range(len(covariance)), repeat=2))
    rows = [[1, *x] for x in X_new]
    return [math.sqrt(sum(a[i] * covariance[i, j] * a[j] for i, j in pairs)) for a in rows]


@alternative("predictive_std")
def spread_by_cholesky(X_new: Array, covariance: Array) -> Array:
    root = np.linalg.cholesky(covariance)
    return np.asarray(np.linalg.norm(root[0] + X_new @ root[1:], axis=1))


@alternative("soft_threshold")
def soft_by_clipping(z: Array, lam: float) -> Array:
    return np.asarray(z - np.clip(z, -lam, lam))


@alternative("soft_threshold")
def soft_case_by_case(z: Array, lam: float) -> Any:
    def shrink(value: float) -> float:
        return 0 if abs(value) <= lam else value - math.copysign(lam, value)

    return np.vectorize(shrink, otypes=[float])(z) if np.ndim(z) else shrink(float(z))


@alternative("lasso_lambda_max")
def largest_in_fractions(X: Array, y: Array) -> Fraction:
    pulls = [sum(Fraction(a * b) for a, b in zip(x, y.tolist())) for x in X.T.tolist()]
    return Fraction(max(max(pulls), -min(pulls))) / len(y)


@alternative("lasso_lambda_max")
def largest_as_a_norm(X: Array, y: Array) -> Any:
    return np.linalg.norm((X * y[:, None]).mean(axis=0), np.inf)


@alternative("lasso_coordinate_descent")
def descent_with_loops(X: Array, y: Array, lam: float) -> list[float]:
    n, p = X.shape
    theta, moved = [0.0] * p, math.inf
    while moved >= 1e-8:
        moved = 0.0
        for j in range(p):
            others = [sum(row[k] * theta[k] for k in range(p) if k != j) for row in X]
            pull = sum(X[i, j] * (y[i] - others[i]) for i in range(n)) / n
            new = math.copysign(max(abs(pull) - lam, 0), pull) * n / sum(X[:, j] ** 2)
            moved, theta[j] = max(moved, abs(new - theta[j])), new
    return theta


@alternative("lasso_coordinate_descent")
def lasso_by_trying_signs(X: Array, y: Array, lam: float) -> Array:
    """The exact minimizer: the one pattern of signs that meets the optimality conditions."""
    gram, pull = X.T @ X / len(y), X.T @ y / len(y)
    for signs in map(np.array, itertools.product((0, -1, 1), repeat=X.shape[1])):
        kept, theta = signs != 0, np.zeros(len(signs))
        if kept.sum() <= len(y):
            theta[kept] = np.linalg.solve(gram[kept][:, kept], (pull - lam * signs)[kept])
            if all(np.sign(theta) == signs) and all(abs(pull - gram @ theta)[~kept] <= lam):
                return theta
    raise ValueError("the minimizer is not unique")


@alternative("relaxed_lasso")
def refit_by_normal_equations(X: Array, y: Array, lam: float) -> list[float]:
    kept = [j for j, value in enumerate(lasso_coordinate_descent(X, y, lam)) if abs(value) > 1e-6]
    fitted = dict(zip(kept, np.linalg.solve(X[:, kept].T @ X[:, kept], X[:, kept].T @ y)))
    return [fitted.get(j, 0) for j in range(X.shape[1])]


@alternative("relaxed_lasso")
def refit_on_blanked_columns(X: Array, y: Array, lam: float) -> Array:
    kept = np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-6
    return filtered_fit(X * kept, y, np.ones(min(X.shape)))


@alternative("early_stopping_filter")
def share_step_by_step(s: Array, n: int, step: float, steps: int) -> Array:
    share, rate = np.zeros(len(s)), step * s * s / n
    for _ in range(steps):
        share += rate * (1 - share)
    return share


@alternative("early_stopping_filter")
def share_in_a_list(s: Array, n: int, step: float, steps: int) -> list[float]:
    return [1 - math.pow((n - step * value**2) / n, steps) for value in s]


@alternative("ridge_as_data")
def rows_in_lists(X: Array, y: Array, lam: float) -> list[Any]:
    n, p = X.shape
    rows = [[math.sqrt(n * lam) if i == j else 0 for i in range(p)] for j in range(p)]
    return [X.tolist() + rows, y.tolist() + [0] * p]


@alternative("ridge_as_data")
def rows_by_padding(X: Array, y: Array, lam: float) -> Pair:
    n, p = X.shape
    padded = np.pad(X.astype(float), ((0, p), (0, 0)))
    np.fill_diagonal(padded[n:], n**0.5 * lam**0.5)
    return padded, np.pad(y, (0, p))


@alternative("noisy_copies")
def copies_row_by_row(X: Array, y: Array, noise: Array) -> tuple[list[Array], list[float]]:
    return [x + e for copy in noise for x, e in zip(X, copy)], list(y) * len(noise)


@alternative("noisy_copies")
def copies_by_index(X: Array, y: Array, noise: Array) -> Pair:
    rows = np.arange(len(noise) * len(y)) % len(y)
    return X[rows] + noise.reshape(len(rows), -1), y[rows]


@alternative("ridge_versus_lasso")
def duel_by_normal_equations(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array) -> Any:
    best = [math.inf, math.inf]
    for lam in sorted(lams):
        ridge = np.linalg.inv(X.T @ X / len(X) + lam * np.eye(X.shape[1])) @ X.T @ y / len(X)
        for i, theta in enumerate([ridge, lasso_coordinate_descent(X, y, lam)]):
            best[i] = min(best[i], sum((y_test - X_test @ theta) ** 2) / len(y_test))
    return best


@alternative("ridge_versus_lasso")
def duel_by_made_up_rows(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array) -> Any:
    ridge = [np.linalg.lstsq(*ridge_as_data(X, y, lam), rcond=None)[0] for lam in lams]
    lasso = [lasso_coordinate_descent(X, y, lam) for lam in lams]
    return np.square(np.array([ridge, lasso]) @ X_test.T - y_test).mean(axis=2).min(axis=1)


@alternative("shrinkage_errors")
def errors_draw_by_draw(z: Array, theta: Array, lam: float) -> list[float]:
    ridge = [math.dist(row / (1 + lam), theta) ** 2 for row in z]
    lasso = [math.dist([soft_threshold(value, lam) for value in row], theta) ** 2 for row in z]
    return [sum(ridge) / len(z), sum(lasso) / len(z)]


@alternative("shrinkage_errors")
def errors_as_bias_and_variance(z: Array, theta: Array, lam: float) -> Array:
    estimates = np.array([z / (1 + lam), z - z.clip(-lam, lam)])
    return np.asarray(((estimates.mean(axis=1) - theta) ** 2 + estimates.var(axis=1)).sum(axis=1))
