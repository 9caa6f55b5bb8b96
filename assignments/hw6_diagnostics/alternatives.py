"""Model-written right solutions for assignment 6 that differ from the reference."""

import math
from fractions import Fraction

import numpy as np
from numpy import ndarray as Array

from heldout.course import alternative
from solutions.hw6_diagnostics import (
    average_cost,
    fit_logistic_newton,
    fit_ridge,
    holdout_accuracy,
)


def _dot_row(theta: Array, row: Array) -> float:
    return float(theta[0] + sum(t * x for t, x in zip(theta[1:], row)))


def _squash(z: float) -> float:
    return 1 / (1 + math.exp(-z)) if z >= 0 else math.exp(z) / (1 + math.exp(z))


def _padded(X: Array) -> Array:
    return np.insert(X.astype(float), 0, 1, axis=1)


@alternative("learning_curve")
def curve_with_loops(
    X: Array, y: Array, V: Array, v: Array, sizes: Array, lam: float
) -> list[list[float]]:
    curves: list[list[float]] = [[], []]
    for m in sizes:
        theta = fit_ridge(X[:m], y[:m], lam)
        for errors, rows, labels in zip(curves, (X[:m], V), (y[:m], v)):
            errors.append(
                sum((_dot_row(theta, r) - t) ** 2 for r, t in zip(rows, labels)) / len(rows)
            )
    return curves


@alternative("learning_curve")
def curve_by_normal_equations(
    X: Array, y: Array, V: Array, v: Array, sizes: Array, lam: float
) -> Array:
    A, penalty = _padded(X), np.diag([0] + [lam] * X.shape[1])
    fits = np.array(
        [np.linalg.inv(A[:m].T @ A[:m] / m + penalty) @ A[:m].T @ y[:m] / m for m in sizes]
    )
    running = np.cumsum((fits @ A.T - y) ** 2, axis=1)
    training = running[np.arange(len(sizes)), sizes - 1] / sizes
    return np.array([training, ((fits @ _padded(V).T - v) ** 2).mean(axis=1)])


@alternative("diagnose_fit")
def diagnosis_from_the_good_end(train: float, validation: float, target: float) -> str:
    if max(train, validation) <= target:
        return "good"
    return "high variance" if train <= target else "high bias"


@alternative("diagnose_fit")
def diagnosis_by_first_miss(train: float, validation: float, target: float) -> np.str_:
    names = np.array(["high bias", "high variance", "good"])
    return np.str_(names[np.argmax(np.array([train, validation, np.inf]) > target)])


@alternative("weighted_log_loss")
def loss_with_loops(theta: Array, X: Array, y: Array, w: Array) -> float:
    total = 0.0
    for row, label, weight in zip(X, y, w):
        margin = _dot_row(theta, row) * (1 if label else -1)
        total += weight * (max(-margin, 0) + math.log1p(math.exp(-abs(margin))))
    return total / float(sum(w))


@alternative("weighted_log_loss")
def loss_as_a_softmax(theta: Array, X: Array, y: Array, w: Array) -> np.float64:
    scores = np.outer(_padded(X) @ theta, [0, 1])
    scores -= scores.max(axis=1, keepdims=True)
    losses = np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(len(y)), y]
    return np.float64(np.average(losses, weights=w))


@alternative("log_loss_gradient")
def gradient_with_loops(theta: Array, X: Array, y: Array, w: Array) -> list[float]:
    total, mass = [0.0] * len(theta), sum(w)
    for row, label, weight in zip(X, y, w):
        share = weight * (_squash(_dot_row(theta, row)) - label) / mass
        total = [old + share * x for old, x in zip(total, [1, *row])]
    return total


@alternative("log_loss_gradient")
def gradient_with_a_clipped_logit(theta: Array, X: Array, y: Array, w: Array) -> Array:
    A = _padded(X)
    p = 1 / (1 + np.exp(-np.clip(A @ theta, -30, 30)))
    return np.asarray(np.average((p - y)[:, None] * A, axis=0, weights=w))


@alternative("fit_logistic_newton")
def reweighted_least_squares(X: Array, y: Array, w: Array) -> Array:
    A, theta = _padded(X), np.zeros(X.shape[1] + 1)
    for _ in range(100):
        z = A @ theta
        p, q = 1 / (1 + np.exp(-z)), 1 / (1 + np.exp(z))
        root, working = np.sqrt(w * p * q), z + np.where(y, 1 / p, -1 / q)
        theta, before = np.linalg.lstsq(A * root[:, None], working * root, rcond=None)[0], theta
        if np.linalg.norm(theta - before) < 1e-10:
            break
    return theta


@alternative("fit_logistic_newton")
def newton_row_by_row(X: Array, y: Array, w: Array) -> list[float]:
    theta = np.zeros(X.shape[1] + 1)
    for _ in range(100):
        slope, hessian = np.zeros_like(theta), np.zeros((len(theta), len(theta)))
        for row, label, weight in zip(_padded(X), y, w):
            p = _squash(row @ theta)
            slope += weight * (label - p) * row
            hessian += weight * p * (1 - p) * np.outer(row, row)
        move = np.linalg.inv(hessian) @ slope
        theta += move
        if all(abs(change) < 1e-10 for change in move):
            break
    return list(theta)


@alternative("average_cost")
def cost_in_fractions(y: Array, p: Array, threshold: float, fp: float, fn: float) -> float:
    prices = {(0, True): Fraction(fp), (1, False): Fraction(fn)}
    return float(sum(prices.get((t, q > threshold), 0) for t, q in zip(y, p)) / len(y))


@alternative("average_cost")
def cost_by_confusion_matrix(
    y: Array, p: Array, threshold: float, fp: float, fn: float
) -> np.float64:
    counts = np.bincount(2 * y + (p > threshold), minlength=4)
    return np.float64(counts @ [0, fp, fn, 0] / counts.sum())


@alternative("optimizer_or_objective")
def verdict_by_look_up(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    verdicts = {(True, True): "optimizer", (True, False): "objective"}
    return verdicts.get((cost_b < cost_a, loss_b < loss_a), "neither")


@alternative("optimizer_or_objective")
def verdict_by_margins(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    if min(loss_a - loss_b, cost_a - cost_b) > 0:
        return "optimizer"
    return "objective" if cost_a - cost_b > 0 else "neither"


@alternative("holdout_accuracy")
def accuracy_with_loops(X: Array, y: Array, n: int) -> float:
    theta = fit_logistic_newton(X[:n], y[:n], np.ones(n, dtype=int))
    right = sum(int(_dot_row(theta, X[i]) > 0) == y[i] for i in range(n, len(y)))
    return float(right / (len(y) - n))


@alternative("holdout_accuracy")
def accuracy_from_unit_costs(X: Array, y: Array, n: int) -> float:
    theta = fit_logistic_newton(X[:n], y[:n], np.full(n, 1 / n))
    return 1 - average_cost(y[n:], 1 / (1 + np.exp(-_padded(X[n:]) @ theta)), 0.5, 1, 1)


@alternative("error_analysis")
def gains_on_copies(estimated: Array, truth: Array, y: Array, n: int) -> list[float]:
    gains = []
    for j in range(estimated.shape[1]):
        X = estimated.astype(float)
        X[:, j] = truth[:, j]
        gains.append(holdout_accuracy(X, y, n) - holdout_accuracy(estimated, y, n))
    return gains


@alternative("error_analysis")
def gains_with_the_truth_last(
    estimated: Array, truth: Array, y: Array, n: int
) -> tuple[float, ...]:
    before = holdout_accuracy(estimated, y, n)
    inputs = (np.c_[np.delete(estimated, j, axis=1), column] for j, column in enumerate(truth.T))
    return tuple(holdout_accuracy(X, y, n) - before for X in inputs)


@alternative("ablation")
def ablation_with_sets(X: Array, y: Array, groups: list[list[int]], n: int) -> list[list[float]]:
    def drop(kept: set[int], group: list[int]) -> float:
        before, after = X[:, sorted(kept)], X[:, sorted(kept - set(group))]
        return holdout_accuracy(before, y, n) - holdout_accuracy(after, y, n)

    every = set(range(X.shape[1]))
    in_order = [drop(every.difference(*groups[:i]), group) for i, group in enumerate(groups)]
    return [[drop(every, group) for group in groups], in_order]


@alternative("ablation")
def ablation_with_masks(X: Array, y: Array, groups: list[list[int]], n: int) -> Array:
    gone = np.array([np.isin(np.arange(X.shape[1]), group) for group in groups])
    masks = (~gone, gone.cumsum(axis=0) == 0)
    left = np.array([[holdout_accuracy(X[:, kept], y, n) for kept in mask] for mask in masks])
    full = holdout_accuracy(X, y, n)
    return np.array([full - left[0], -np.diff(left[1], prepend=full)])


@alternative("cost_threshold")
def threshold_from_log_odds(fp_cost: float, fn_cost: float) -> float:
    return _squash(math.log(fp_cost) - math.log(fn_cost))


@alternative("cost_threshold")
def threshold_where_lines_cross(fp_cost: float, fn_cost: float) -> np.float64:
    return np.float64(np.linalg.solve([[fp_cost, 1], [-fn_cost, 1]], [fp_cost, 0])[0])


@alternative("threshold_versus_weights")
def repairs_on_logits(X: Array, y: Array, n: int, fp: float, fn: float) -> Array:
    weights = np.ones(n), np.where(y[:n] == 0, fp / fn, 1)
    plain, weighted = (_padded(X[n:]) @ fit_logistic_newton(X[:n], y[:n], w) for w in weights)
    flagged = np.array([plain, plain - math.log(fp / fn), weighted]) > 0
    return np.asarray((flagged != y[n:]) @ np.where(y[n:], fn, fp) / (len(y) - n))


@alternative("threshold_versus_weights")
def repairs_by_expected_cost(X: Array, y: Array, n: int, fp: float, fn: float) -> list[float]:
    plain = fit_logistic_newton(X[:n], y[:n], np.ones(n))
    weighted = fit_logistic_newton(X[:n], y[:n], np.array([(fp, fn)[label] for label in y[:n]]))
    totals = [0.0, 0.0, 0.0]
    for row, label in zip(X[n:], y[n:]):
        p, q = _squash(_dot_row(plain, row)), _squash(_dot_row(weighted, row))
        for i, flagged in enumerate([p > 0.5, (1 - p) * fp < p * fn, q > 0.5]):
            totals[i] += (fp, fn)[label] * (flagged != label)
    return [total / (len(y) - n) for total in totals]
