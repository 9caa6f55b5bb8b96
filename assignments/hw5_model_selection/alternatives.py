"""Model-written right solutions for assignment 5 that differ from the reference."""

import math
import statistics
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy import ndarray

from heldout.course import alternative
from solutions.hw5_model_selection import best_single_feature, fit_ridge, kfold_errors


@alternative("kfold_errors")
def kfold_with_loops(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> list[float]:
    errors = []
    for fold in sorted(set(folds.tolist())):
        rest = [i for i in range(len(y)) if folds[i] != fold]
        intercept, *slopes = fit_ridge(X[rest], y[rest], lam)
        held = [(row, label) for row, label, f in zip(X, y, folds) if f == fold]
        errors.append(sum((intercept + row @ slopes - v) ** 2 for row, v in held) / len(held))
    return errors


@alternative("kfold_errors")
def kfold_by_downdating(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> ndarray:
    A, misses = np.column_stack([np.ones(len(y)), X]), np.zeros(len(y))
    for fold, size in enumerate(np.bincount(folds)):
        B, z = A[folds == fold], y[folds == fold]
        penalty = np.diag([0] + [(len(y) - size) * lam] * X.shape[1])
        misses[folds == fold] = B @ np.linalg.solve(A.T @ A - B.T @ B + penalty, y @ A - z @ B) - z
    return np.asarray(np.bincount(folds, misses**2) / np.bincount(folds))


@alternative("hat_matrix")
def hat_by_inverse(X: ndarray, lam: float) -> ndarray:
    A = np.hstack([np.ones((len(X), 1)), X])
    penalty = len(X) * lam * np.diag(np.arange(A.shape[1]) > 0)
    return np.asarray(A @ np.linalg.inv(A.T @ A + penalty) @ A.T)


@alternative("hat_matrix")
def hat_column_by_column(X: ndarray, lam: float) -> list[tuple[float, ...]]:
    fits = [fit_ridge(X, unit, lam) for unit in np.eye(len(X))]
    return list(zip(*(theta[0] + X @ theta[1:] for theta in fits)))


@alternative("loo_residuals")
def residuals_in_fractions(y: ndarray, y_hat: ndarray, leverage: ndarray) -> list[float]:
    rows = zip(y.tolist(), y_hat.tolist(), leverage.tolist())
    return [float((Fraction(a) - Fraction(b)) / (1 - Fraction(h))) for a, b, h in rows]


@alternative("loo_residuals")
def residuals_from_predictions(y: ndarray, y_hat: ndarray, leverage: ndarray) -> ndarray:
    return np.asarray(y - (y_hat - leverage * y) / (1 - leverage))


@alternative("ridge_loocv")
def loocv_by_refitting(X: ndarray, y: ndarray, lam: float) -> float:
    n = len(y)
    return float(np.mean(kfold_errors(X, y, lam * n / (n - 1), np.arange(n))))


@alternative("ridge_loocv")
def loocv_by_qr(X: ndarray, y: ndarray, lam: float) -> np.float64:
    n, p = X.shape
    stacked = np.block([[np.ones((n, 1)), X], [np.zeros((p, 1)), np.sqrt(n * lam) * np.eye(p)]])
    Q = np.linalg.qr(stacked)[0][:n]
    return np.float64(np.mean(((y - Q @ (y @ Q)) / (1 - np.sum(Q * Q, axis=1))) ** 2))


@alternative("one_standard_error_rule")
def rule_with_statistics(lams: ndarray, fold_errors: ndarray) -> float:
    rows = fold_errors.tolist()
    best = min(rows, key=statistics.mean)
    limit = statistics.mean(best) + math.sqrt(statistics.variance(best) / len(best))
    return float(max(lam for lam, row in zip(lams, rows) if statistics.mean(row) <= limit))


@alternative("one_standard_error_rule")
def rule_from_the_top(lams: ndarray, fold_errors: ndarray) -> np.float64:
    k, totals = fold_errors.shape[1], fold_errors.sum(axis=1)
    variance = np.var(fold_errors[totals.argmin()], ddof=1)
    near = (i for i in np.argsort(-lams) if (totals[i] - totals.min()) ** 2 <= k * variance)
    return np.float64(lams[next(near)])


@alternative("best_single_feature")
def search_by_kfold(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    alone = [np.mean((y[folds == f] - y[folds != f].mean()) ** 2) for f in set(folds)]
    scores = {-1: float(np.mean(alone))}
    for j in range(X.shape[1]):
        scores[j] = float(np.mean(kfold_errors(X[:, [j]], y, 0.0, folds)))
    return min(scores.items(), key=lambda item: item[1])


@alternative("best_single_feature")
def search_by_polyfit(X: ndarray, y: ndarray, folds: ndarray) -> ndarray:
    masks = [folds != f for f in range(folds.max() + 1)]
    best = [math.nan, math.inf]
    for j in range(-1, X.shape[1]):
        x = X[:, j]
        lines = [np.polyfit(x[m], y[m], int(j >= 0)) for m in masks]
        score = np.mean([np.mean((np.polyval(c, x) - y)[~m] ** 2) for c, m in zip(lines, masks)])
        if score < best[1]:
            best = [j, float(score)]
    return np.array(best)


@alternative("nested_cv_error")
def nested_by_kfold(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    total = 0.0
    for fold in set(folds.tolist()):
        rest = np.flatnonzero(folds != fold)
        j, _ = best_single_feature(X[rest], y[rest], np.resize(np.arange(inner_k), len(rest)))
        # A column of zeros, penalised, leaves the intercept alone.
        total += kfold_errors(X[:, [j]] * (j >= 0), y, float(j < 0), folds)[fold]
    return total / len(set(folds.tolist()))


@alternative("nested_cv_error")
def nested_by_polyfit(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    def error(j: int, fitted: list[int], scored: list[int]) -> float:
        line = np.polyfit(X[fitted, j], y[fitted], int(j >= 0))
        return statistics.fmean((np.polyval(line, X[scored, j]) - y[scored]) ** 2)

    errors = []
    for fold in range(max(folds) + 1):
        rest = [i for i, f in enumerate(folds) if f != fold]
        parts = [rest[start::inner_k] for start in range(inner_k)]
        scores = [
            sum(error(j, [i for i in rest if i not in part], part) for part in parts)
            for j in range(-1, X.shape[1])
        ]
        held = [i for i in range(len(y)) if i not in rest]
        errors.append(error(scores.index(min(scores)) - 1, rest, held))
    return statistics.fmean(errors)


@alternative("expected_max_bound")
def maximum_in_decimals(count: int, std: float) -> float:
    return float(Decimal(std) * (Decimal(count) ** 2).ln().sqrt())


@alternative("expected_max_bound")
def maximum_with_numpy(count: int, std: float) -> ndarray:
    return np.asarray(np.sqrt(2 * std**2 * np.log(count)))


@alternative("information_criteria")
def criteria_from_the_density(rss: float, n: int, p: int) -> list[float]:
    """The likelihood is the same as if every residual had the typical size."""
    sigma = math.sqrt(rss / n)
    log_likelihood = n * math.log(statistics.NormalDist(0, sigma).pdf(sigma))
    return [price * p - 2 * log_likelihood for price in (2, math.log(n))]


@alternative("information_criteria")
def criteria_as_an_array(rss: float, n: int, p: int) -> ndarray:
    return np.asarray(n * np.log(2 * np.pi * np.e * rss / n) + p * np.array([2, np.log(n)]))


@alternative("winner_optimism")
def optimism_with_loops(scores: ndarray, truth: ndarray) -> float:
    return statistics.fmean(truth[row.index(min(row))] - min(row) for row in scores.tolist())


@alternative("winner_optimism")
def optimism_by_sorting(scores: ndarray, truth: ndarray) -> np.float64:
    first = np.argsort(scores, axis=1, kind="stable")[:, :1]
    return np.float64(np.take_along_axis(truth - scores, first, axis=1).mean())
