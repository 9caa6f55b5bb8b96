"""Model-written right solutions for assignment 0 that differ from the reference."""

import math

import numpy as np

from heldout.course import alternative
from solutions.hw0_six_methods import (
    fit_l2,
    holdout_select,
    kernel_smooth,
    knn_predict,
    mean_squared_error,
    poly_features,
)

Array = np.ndarray


@alternative("mean_squared_error")
def mse_with_a_loop(y: Array, prediction: Array) -> float:
    return float(sum((a - b) ** 2 for a, b in zip(y, prediction)) / len(y))


@alternative("mean_squared_error")
def mse_from_a_norm(y: Array, prediction: Array) -> np.float64:
    return np.float64(np.linalg.norm(prediction - y) ** 2 / y.size)


@alternative("margin_losses")
def losses_stacked(margin: Array) -> Array:
    logistic = np.maximum(-margin, 0) + np.log(1 + np.exp(-np.abs(margin)))
    return np.stack([np.where(margin > 0, 0, 1), np.clip(1 - margin, 0, None), logistic])


@alternative("margin_losses")
def losses_one_at_a_time(margin: Array) -> list[Array]:
    logistic = [-m if m < -35 else math.log1p(math.exp(-m)) for m in margin.flat]
    return [~(margin > 0), (margin < 1) * (1 - margin), np.reshape(logistic, margin.shape)]


@alternative("poly_features")
def powers_in_lists(x: Array, degree: int, scale: float) -> list[list[float]]:
    return [[value**j / scale**j for j in range(degree + 1)] for value in x.tolist()]


@alternative("poly_features")
def powers_by_broadcasting(x: Array, degree: int, scale: float) -> Array:
    return np.asarray((x[:, None] / scale) ** np.arange(degree + 1))


@alternative("fit_least_squares")
def squares_by_inverse(A: Array, y: Array) -> Array:
    return np.asarray(np.linalg.inv(A.T @ A) @ A.T @ y)


@alternative("fit_least_squares")
def squares_by_qr(A: Array, y: Array) -> list[float]:
    Q, R = np.linalg.qr(A)
    return list(np.linalg.solve(R, Q.T @ y))


@alternative("fit_l2")
def l2_by_inverse(A: Array, y: Array, lam: float) -> Array:
    return np.asarray(np.linalg.inv(A.T @ A + lam * np.identity(A.shape[1])) @ A.T @ y)


@alternative("fit_l2")
def l2_by_svd(A: Array, y: Array, lam: float) -> Array:
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    return np.asarray(Vt.T @ (s / (s**2 + lam) * (U.T @ y)))


@alternative("knn_predict")
def knn_with_sorted(x_train: Array, y_train: Array, x_query: Array, k: int) -> list[float]:
    ranked = [sorted((abs(x - q), i) for i, x in enumerate(x_train)) for q in x_query]
    return [sum(y_train[i] for _, i in pairs[:k]) / k for pairs in ranked]


@alternative("knn_predict")
def knn_by_removal(x_train: Array, y_train: Array, x_query: Array, k: int) -> Array:
    squared = np.subtract.outer(x_query, x_train).astype(float) ** 2
    total = np.zeros(len(x_query))
    for _ in range(k):
        nearest = squared.argmin(axis=1)
        total += y_train[nearest]
        squared[np.arange(len(x_query)), nearest] = np.inf
    return total / k


@alternative("kernel_smooth")
def kernel_with_loops(
    x_train: Array, y_train: Array, x_query: Array, bandwidth: float
) -> list[float]:
    result = []
    for q in x_query:
        z = [((x - q) / bandwidth) ** 2 for x in x_train]
        least = min(z)
        weights = [math.exp((least - value) / 2) for value in z]
        result.append(sum(w * y for w, y in zip(weights, y_train)) / sum(weights))
    return result


@alternative("kernel_smooth")
def kernel_in_logs(x_train: Array, y_train: Array, x_query: Array, bandwidth: float) -> Array:
    logs = -0.5 * (np.subtract.outer(x_train, x_query) / bandwidth) ** 2
    return np.asarray(y_train @ np.exp(logs - np.logaddexp.reduce(logs, axis=0)))


@alternative("holdout_select")
def holdout_keeping_the_best(A: Array, y: Array, lams: Array, is_validation: Array) -> float:
    train, held = np.flatnonzero(~is_validation), np.flatnonzero(is_validation)
    best, least = math.nan, math.inf
    for lam in lams:
        error = mean_squared_error(y[held], A[held] @ fit_l2(A[train], y[train], lam))
        if error < least:
            best, least = lam, error
    return best


@alternative("holdout_select")
def holdout_all_at_once(A: Array, y: Array, lams: Array, is_validation: Array) -> Array:
    U, s, Vt = np.linalg.svd(A[~is_validation], full_matrices=False)
    weights = (s / (s**2 + lams[:, None]) * (y[~is_validation] @ U)) @ Vt
    misses = weights @ A[is_validation].T - y[is_validation]
    return np.asarray(lams[np.linalg.norm(misses, axis=1).argmin()])


@alternative("compare_methods")
def compare_by_normal_equations(
    x: Array, y: Array, x_test: Array, y_test: Array, lams: Array
) -> list[float]:
    def score(degree: int, lam: float) -> float:
        A = poly_features(x, degree, 3)
        w = np.linalg.inv(A.T @ A + lam * np.eye(degree + 1)) @ A.T @ y
        return mean_squared_error(y_test, poly_features(x_test, degree, 3) @ w)

    polynomials = [score(1, 0), score(5, 0), score(12, 0), min(score(12, lam) for lam in lams)]
    local = knn_predict(x, y, x_test, 5), kernel_smooth(x, y, x_test, 0.5)
    return polynomials + [mean_squared_error(y_test, p) for p in local]


@alternative("compare_methods")
def compare_with_a_mask(x: Array, y: Array, x_test: Array, y_test: Array, lams: Array) -> Array:
    A = poly_features(np.r_[x, x_test], 12, 3)
    test = np.arange(len(A)) >= len(x)
    lam = holdout_select(A, np.r_[y, y_test], lams, test)
    predictions = [np.polyval(np.polyfit(x, y, degree), x_test) for degree in (1, 5, 12)]
    predictions += [A[test] @ fit_l2(A[~test], y, lam)]
    predictions += [knn_predict(x, y, x_test, 5), kernel_smooth(x, y, x_test, 0.5)]
    return np.asarray(np.mean((np.array(predictions) - y_test) ** 2, axis=1))
