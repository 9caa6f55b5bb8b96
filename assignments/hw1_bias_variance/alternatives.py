"""Model-written right solutions for assignment 1 that differ from the reference."""

import heapq
import statistics

import numpy as np

from heldout.course import alternative
from solutions.hw1_bias_variance import fit_ridge

Array = np.ndarray


@alternative("fit_ridge")
def ridge_by_inverse(X: Array, y: Array, lam: float) -> Array:
    A = np.insert(X.astype(float), 0, 1, axis=1)
    penalty = lam * np.eye(A.shape[1])
    penalty[0, 0] = 0
    return np.asarray(np.linalg.inv(A.T @ A / len(y) + penalty) @ A.T @ y / len(y))


@alternative("fit_ridge")
def ridge_by_centred_svd(X: Array, y: Array, lam: float) -> list[float]:
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    slopes = Vt.T @ (s / (s**2 + len(y) * lam) * (U.T @ (y - y.mean())))
    return [y.mean() - X.mean(axis=0) @ slopes, *slopes]


@alternative("bias_variance")
def parts_point_by_point(predictions: Array, f_true: Array) -> list[float]:
    columns = predictions.T.tolist()
    squared = [(statistics.fmean(column) - f) ** 2 for column, f in zip(columns, f_true)]
    return [statistics.fmean(squared), statistics.fmean(map(statistics.pvariance, columns))]


@alternative("bias_variance")
def parts_by_the_identity(predictions: Array, f_true: Array) -> Array:
    variance = np.mean(np.mean(predictions**2, axis=0) - np.mean(predictions, axis=0) ** 2)
    return np.array([np.mean((predictions - f_true) ** 2) - variance, variance])


@alternative("knn_bias_variance")
def knn_with_a_heap(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> list[float]:
    nearest = heapq.nsmallest(k, range(len(x)), key=lambda i: (abs(x[i] - x0), i))
    return [sum(f[i] - f0 for i in nearest) / k, sigma * sigma / k]


@alternative("knn_bias_variance")
def knn_as_weights(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> Array:
    weights = np.zeros(len(x))
    weights[np.lexsort((np.arange(len(x)), (x - x0) ** 2))[:k]] = 1 / k
    return np.array([weights @ f - f0, sigma**2 * weights @ weights])


@alternative("approximation_estimation")
def sources_by_hat_matrix(A: Array, f_true: Array, prediction: Array) -> list[float]:
    best = A @ np.linalg.inv(A.T @ A) @ A.T @ f_true
    return [sum((a - b) ** 2 for a, b in zip(best, v)) / len(A) for v in (f_true, prediction)]


@alternative("approximation_estimation")
def sources_by_qr(A: Array, f_true: Array, prediction: Array) -> Array:
    Q, _ = np.linalg.qr(A)
    differences = np.array([f_true, prediction]) - Q @ (Q.T @ f_true)
    return np.asarray(np.linalg.norm(differences, axis=1) ** 2 / len(A))


@alternative("error_by_degree")
def sweep_with_ridge(
    xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array
) -> list[tuple[float, float]]:
    rows = []
    for degree in degrees:
        errors, powers = [], np.arange(1, degree + 1)
        for x, y in zip(xs, ys):
            theta = fit_ridge((2 * x[:, None] - 1) ** powers, y, 0.0) if degree else [y.mean()]
            prediction = np.polynomial.polynomial.polyval(2 * x_test - 1, theta)
            errors.append(statistics.fmean((prediction - f_test) ** 2))
        rows.append((statistics.fmean(errors), statistics.median(errors)))
    return rows


@alternative("error_by_degree")
def sweep_in_batches(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    errors = []
    for degree in degrees:
        A, B = ((2.0 * x[..., None] - 1) ** np.arange(degree + 1) for x in (xs, x_test))
        weights = np.linalg.solve(A.swapaxes(1, 2) @ A, A.swapaxes(1, 2) @ ys[..., None])
        errors.append(np.mean((weights[..., 0] @ B.T - f_test) ** 2, axis=1))
    return np.transpose([np.mean(errors, axis=1), np.quantile(errors, 0.5, axis=1)])


@alternative("error_by_degree")
def sweep_in_raw_x(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    result = np.zeros((len(degrees), 2))
    for i, degree in enumerate(degrees):
        fits = np.array([np.polyval(np.polyfit(x, y, degree), x_test) for x, y in zip(xs, ys)])
        errors = np.square(fits - f_test).mean(axis=1)
        result[i] = errors.mean(), np.median(errors)
    return result
