"""Model-written right solutions for assignment 2 that differ from the reference."""

import math
from fractions import Fraction

import numpy as np
from numpy import ndarray

from heldout.course import alternative
from solutions.hw2_double_descent import min_norm_fit


@alternative("relu_features")
def features_with_loops(X: ndarray, W: ndarray) -> list[list[float]]:
    columns = W.T.tolist()
    return [
        [max(0, sum(a * b for a, b in zip(x, w))) / len(columns) ** 0.5 for w in columns]
        for x in X.tolist()
    ]


@alternative("relu_features")
def features_by_absolute_value(X: ndarray, W: ndarray) -> ndarray:
    products = np.einsum("nd,dp->np", X, W / np.sqrt(W.shape[1]))
    return np.asarray((products + np.abs(products)) / 2)


@alternative("min_norm_fit")
def fit_by_lstsq(Phi: ndarray, y: ndarray) -> ndarray:
    return np.asarray(np.linalg.lstsq(Phi, y, rcond=None)[0])


@alternative("min_norm_fit")
def fit_by_pseudoinverse(Phi: ndarray, y: ndarray) -> ndarray:
    return np.asarray(np.linalg.pinv(Phi) @ y)


@alternative("min_norm_fit")
def fit_by_eigenvectors(Phi: ndarray, y: ndarray) -> list[float]:
    values, vectors = np.linalg.eigh(Phi.T @ Phi)
    theta = np.zeros(Phi.shape[1])
    for value, vector in zip(values, vectors.T):
        if value > 1e-13 * values[-1]:
            theta += (Phi @ vector) @ y / value * vector
    return list(theta)


@alternative("ridge_dual")
def ridge_in_the_primal(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    n, p = Phi.shape
    return np.asarray(np.linalg.inv(Phi.T @ Phi / n + lam * np.eye(p)) @ Phi.T @ y / n)


@alternative("ridge_dual")
def ridge_by_svd(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    return np.asarray(Vt.T @ (s / (s**2 + len(y) * lam) * (U.T @ y)))


@alternative("noise_amplification")
def amplification_by_cases(n: int, p: int) -> float:
    if p <= n - 2:
        return float(Fraction(p, n - p - 1))
    if p >= n + 2:
        return float(Fraction(n, p - n - 1))
    return float("inf")


@alternative("noise_amplification")
def amplification_by_gamma_functions(n: int, p: int) -> np.float64:
    """Each direction adds the mean of an inverse chi-square."""
    half = (abs(n - p) + 1) / 2
    if half <= 1:
        return np.float64(np.inf)
    return np.float64(min(n, p) * math.exp(math.lgamma(half - 1) - math.lgamma(half)) / 2)


@alternative("gradient_descent")
def descent_with_loops(
    Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int
) -> list[float]:
    rows, theta = Phi.tolist(), list(theta0.tolist())
    for _ in range(steps):
        misses = [sum(a * t for a, t in zip(row, theta)) - label for row, label in zip(rows, y)]
        for j in range(len(theta)):
            theta[j] -= step * sum(row[j] * miss for row, miss in zip(rows, misses)) / len(rows)
    return theta


@alternative("gradient_descent")
def descent_by_matrix_power(
    Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int
) -> ndarray:
    n, p = Phi.shape
    update = np.eye(p + 1)
    update[:p] -= step / n * Phi.T @ np.column_stack([Phi, -y])
    return np.asarray(np.linalg.matrix_power(update, steps) @ np.append(theta0, 1))[:p]


@alternative("gradient_descent_limit")
def limit_by_projector(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    inverse = np.linalg.pinv(Phi)
    return np.asarray(inverse @ y + (np.eye(len(theta0)) - inverse @ Phi) @ theta0)


@alternative("gradient_descent_limit")
def limit_by_null_basis(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    null = np.linalg.svd(Phi)[2][np.linalg.matrix_rank(Phi) :]
    return np.asarray(min_norm_fit(Phi, y) + null.T @ (null @ theta0))


@alternative("error_by_sample_size")
def errors_with_loops(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> list[float]:
    errors = []
    for m in sizes:
        theta = np.linalg.lstsq(Phi[:m], y[:m], rcond=1e-10)[0]
        errors.append(sum((row @ theta - v) ** 2 for row, v in zip(Phi_test, y_test)) / len(y_test))
    return errors


@alternative("error_by_sample_size")
def errors_all_at_once(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> ndarray:
    """A row of zeros changes no fit."""
    masked = Phi * (np.arange(len(y)) < sizes[:, None])[:, :, None]
    misses = np.linalg.pinv(masked, 1e-10) @ y @ Phi_test.T - y_test
    return np.asarray(np.linalg.norm(misses, axis=1) ** 2 / len(y_test))
