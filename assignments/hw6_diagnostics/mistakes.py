"""Model-written wrong solutions for assignment 6, each with the hint that it earns."""

import itertools

import numpy as np
from numpy import ndarray as Array

from heldout.course import mistake
from solutions.hw6_diagnostics import (
    average_cost,
    cost_threshold,
    fit_logistic_newton,
    fit_ridge,
    holdout_accuracy,
    log_loss_gradient,
)

Pair = tuple[Array, Array]
Groups = list[list[int]]

WEIGHT_SUM = "Doubling every weight should change nothing. What do you divide by?"
NO_WEIGHTS = "Would your result change if one row weighed ten times as much?"
LEAK = "The rows that you score on must play no part in the fit."
WHICH_ERROR = "A false positive predicts 1 for a row labelled 0. Which cost goes with which label?"


def _out(theta: Array, X: Array) -> Array:
    return np.asarray(theta[0] + X @ theta[1:])


def _sigma(theta: Array, X: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-_out(theta, X))))


def _mse(theta: Array, X: Array, y: Array) -> float:
    return float(np.mean((_out(theta, X) - y) ** 2))


@mistake(
    "learning_curve", "Training error is measured on the rows that were fitted, and no others."
)
def trained_error_on_all_rows(
    X: Array, y: Array, V: Array, v: Array, sizes: Array, lam: float
) -> Array:
    fits = [fit_ridge(X[:m], y[:m], lam) for m in sizes]
    return np.array([[_mse(t, X, y) for t in fits], [_mse(t, V, v) for t in fits]])


@mistake(
    "learning_curve", "Only the training set grows. The validation set is the same for every m."
)
def validation_cut_too(X: Array, y: Array, V: Array, v: Array, sizes: Array, lam: float) -> Array:
    fits = [(fit_ridge(X[:m], y[:m], lam), m) for m in sizes]
    return np.array([[_mse(t, X[:m], y[:m]), _mse(t, V[:m], v[:m])] for t, m in fits]).T


@mistake("learning_curve", "Report the plain MSE, not the objective that ridge minimizes.")
def errors_halved(X: Array, y: Array, V: Array, v: Array, sizes: Array, lam: float) -> Array:
    fits = [(fit_ridge(X[:m], y[:m], lam), m) for m in sizes]
    return np.array([[_mse(t, X[:m], y[:m]) / 2, _mse(t, V, v) / 2] for t, m in fits]).T


@mistake("learning_curve", "Each point of the curve is a model that has seen only m rows.")
def fitted_once(X: Array, y: Array, V: Array, v: Array, sizes: Array, lam: float) -> Array:
    theta = fit_ridge(X, y, lam)
    return np.array([[_mse(theta, X[:m], y[:m]), _mse(theta, V, v)] for m in sizes]).T


@mistake("diagnose_fit", "An error that equals the target has met it.")
def target_inclusive(train: float, validation: float, target: float) -> str:
    return "high bias" if train >= target else "high variance" if validation >= target else "good"


@mistake(
    "diagnose_fit", "When both errors miss the target, which one does the docstring put first?"
)
def variance_checked_first(train: float, validation: float, target: float) -> str:
    return "high variance" if validation > target else "high bias" if train > target else "good"


@mistake("diagnose_fit", "The target is a limit on the validation error itself, not on the gap.")
def gap_against_target(train: float, validation: float, target: float) -> str:
    if train > target:
        return "high bias"
    return "high variance" if validation - train > target else "good"


@mistake("diagnose_fit", "If the training error is too high, the validation error does not matter.")
def good_checked_first(train: float, validation: float, target: float) -> str:
    return "good" if validation <= target else "high bias" if train > target else "high variance"


def _row_losses(theta: Array, X: Array, y: Array) -> Array:
    return np.asarray(np.logaddexp(0, (1 - 2 * y) * _out(theta, X)))


@mistake("weighted_log_loss", WEIGHT_SUM)
def loss_over_n(theta: Array, X: Array, y: Array, w: Array) -> float:
    return float(np.mean(w * _row_losses(theta, X, y)))


@mistake("weighted_log_loss", NO_WEIGHTS)
def loss_unweighted(theta: Array, X: Array, y: Array, w: Array) -> float:
    return float(np.mean(_row_losses(theta, X, y)))


@mistake("weighted_log_loss", "At a huge logit, p rounds to 0 or 1. Work from the logit.")
def log_of_probability(theta: Array, X: Array, y: Array, w: Array) -> float:
    p = _sigma(theta, X)
    return float(-w @ (y * np.log(p) + (1 - y) * np.log(1 - p)) / w.sum())


@mistake("weighted_log_loss", "Clipping keeps the loss finite but wrong: it should keep growing.")
def probability_clipped(theta: Array, X: Array, y: Array, w: Array) -> float:
    p = np.clip(_sigma(theta, X), 1e-15, 1 - 1e-15)
    return float(-w @ (y * np.log(p) + (1 - y) * np.log(1 - p)) / w.sum())


@mistake("weighted_log_loss", "exp(1000) is too big for a float, though its logarithm is not.")
def exponential_overflows(theta: Array, X: Array, y: Array, w: Array) -> float:
    z = _out(theta, X)
    return float(w @ (np.log(1 + np.exp(z)) - y * z) / w.sum())


def _pull(X: Array, residuals: Array) -> Array:
    return np.append(residuals.sum(), residuals @ X)


@mistake("log_loss_gradient", WEIGHT_SUM)
def gradient_over_n(theta: Array, X: Array, y: Array, w: Array) -> Array:
    return _pull(X, w * (_sigma(theta, X) - y) / len(y))


@mistake("log_loss_gradient", "The sign is reversed. A gradient points to where the loss rises.")
def gradient_of_likelihood(theta: Array, X: Array, y: Array, w: Array) -> Array:
    return _pull(X, w * (y - _sigma(theta, X)) / w.sum())


@mistake("log_loss_gradient", NO_WEIGHTS)
def gradient_unweighted(theta: Array, X: Array, y: Array, w: Array) -> Array:
    return _pull(X, (_sigma(theta, X) - y) / len(y))


@mistake("log_loss_gradient", "At a logit of 1000, your sigmoid divides infinity by infinity.")
def sigmoid_overflows(theta: Array, X: Array, y: Array, w: Array) -> Array:
    odds = np.exp(_out(theta, X))
    return _pull(X, w * (odds / (1 + odds) - y) / w.sum())


def _newton(X: Array, y: Array, w: Array, steps: int = 100, shrink: float = 1) -> Array:
    A, theta = np.c_[np.ones(len(y)), X], np.zeros(X.shape[1] + 1)
    for _ in range(steps):
        p = _sigma(theta, X)
        hessian = (A.T * w * p * (1 - p)) @ A / w.sum()
        theta -= shrink * np.linalg.solve(hessian, log_loss_gradient(theta, X, y, w))
    return theta


@mistake("fit_logistic_newton", NO_WEIGHTS)
def fit_unweighted(X: Array, y: Array, w: Array) -> Array:
    return _newton(X, y, np.ones(len(y)))


@mistake(
    "fit_logistic_newton", "One Newton step is exact only for a quadratic. Does your loop go on?"
)
def one_step_only(X: Array, y: Array, w: Array) -> Array:
    return _newton(X, y, w, steps=1)


@mistake("fit_logistic_newton", "Your steps are too short. Are gradient and Hessian scaled alike?")
def hessian_not_averaged(X: Array, y: Array, w: Array) -> Array:
    return _newton(X, y, w, shrink=1 / w.sum())


@mistake("fit_logistic_newton", "One coordinate can settle before the others. When do you stop?")
def stops_with_the_first_coordinate(X: Array, y: Array, w: Array) -> Array:
    path = [_newton(X, y, w, steps) for steps in range(15)]
    return next(new for old, new in itertools.pairwise(path) if np.any(np.abs(new - old) < 1e-10))


@mistake("fit_logistic_newton", "Where in theta does the docstring put the intercept?")
def intercept_last(X: Array, y: Array, w: Array) -> Array:
    return np.roll(_newton(X, y, w), -1)


def _bill(y: Array, flagged: Array, fp_cost: float, fn_cost: float) -> float:
    return float(fp_cost * np.sum(flagged & (y == 0)) + fn_cost * np.sum(~flagged & (y == 1)))


@mistake("average_cost", WHICH_ERROR)
def costs_swapped(y: Array, p: Array, threshold: float, fp: float, fn: float) -> float:
    return _bill(y, p > threshold, fn, fp) / len(y)


@mistake("average_cost", "What is predicted for a probability exactly on the threshold?")
def threshold_inclusive(y: Array, p: Array, threshold: float, fp: float, fn: float) -> float:
    return _bill(y, p >= threshold, fp, fn) / len(y)


@mistake("average_cost", "That is the cost of the whole set. The docstring asks for a mean.")
def total_cost(y: Array, p: Array, threshold: float, fp: float, fn: float) -> float:
    return _bill(y, p > threshold, fp, fn)


@mistake("average_cost", "Average over all the rows, not within each class.")
def cost_of_error_rates(y: Array, p: Array, threshold: float, fp: float, fn: float) -> float:
    return float(fp * np.mean(p[y == 0] > threshold) + fn * np.mean(p[y == 1] <= threshold))


@mistake("optimizer_or_objective", "J is a loss. If B's is lower, what did A fail to do?")
def loss_maximized(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    return "neither" if cost_b >= cost_a else "optimizer" if loss_b > loss_a else "objective"


@mistake("optimizer_or_objective", "A rival with the same cost as A is no better than A.")
def equal_cost_counts(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    return "neither" if cost_b > cost_a else "optimizer" if loss_b < loss_a else "objective"


@mistake(
    "optimizer_or_objective", "An equal loss does not show that A's optimizer missed anything."
)
def equal_loss_counts(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    return "neither" if cost_b >= cost_a else "optimizer" if loss_b <= loss_a else "objective"


@mistake("optimizer_or_objective", "The test has a precondition. Which comparison comes first?")
def losses_checked_first(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    return "optimizer" if loss_b < loss_a else "objective" if cost_b < cost_a else "neither"


def _fit_first(X: Array, y: Array, n: int) -> Array:
    return fit_logistic_newton(X[:n], y[:n], np.ones(n))


def _score_from(theta: Array, X: Array, y: Array, n: int, cut: float = 0) -> float:
    return float(np.mean((_out(theta, X[n:]) > cut) == y[n:]))


@mistake("holdout_accuracy", LEAK)
def fitted_on_everything(X: Array, y: Array, n: int) -> float:
    return _score_from(_fit_first(X, y, len(y)), X, y, n)


@mistake("holdout_accuracy", "Your score includes rows that the model was fitted to.")
def scored_on_everything(X: Array, y: Array, n: int) -> float:
    return _score_from(_fit_first(X, y, n), X, y, 0)


@mistake(
    "holdout_accuracy", "A logit is not a probability. Which logit means a probability of 1/2?"
)
def logit_above_half(X: Array, y: Array, n: int) -> float:
    return _score_from(_fit_first(X, y, n), X, y, n, 0.5)


@mistake("holdout_accuracy", "That is the share of wrong predictions.")
def error_rate(X: Array, y: Array, n: int) -> float:
    return 1 - _score_from(_fit_first(X, y, n), X, y, n)


def _mended(estimated: Array, truth: Array) -> list[Array]:
    return [np.where(mask, truth, estimated) for mask in np.eye(truth.shape[1], dtype=bool)]


@mistake("error_analysis", "Each column is replaced alone. Is the previous one still replaced?")
def repairs_pile_up(estimated: Array, truth: Array, y: Array, n: int) -> Array:
    scores = [
        holdout_accuracy(np.c_[truth[:, :j], estimated[:, j:]], y, n)
        for j in range(truth.shape[1] + 1)
    ]
    return np.asarray(np.array(scores[1:]) - scores[0])


@mistake("error_analysis", "A better input changes the best coefficients too. Do you refit?")
def repaired_without_refit(estimated: Array, truth: Array, y: Array, n: int) -> Array:
    theta = _fit_first(estimated, y, n)
    scores = [_score_from(theta, X, y, n) for X in _mended(estimated, truth)]
    return np.asarray(np.array(scores) - _score_from(theta, estimated, y, n))


@mistake(
    "error_analysis", "A copy of an integer array is an integer array. What happens to 0.7 in it?"
)
def truth_truncated(estimated: Array, truth: Array, y: Array, n: int) -> Array:
    scores = [holdout_accuracy(X.astype(estimated.dtype), y, n) for X in _mended(estimated, truth)]
    return np.asarray(np.array(scores) - holdout_accuracy(estimated, y, n))


@mistake("error_analysis", "Those are accuracies. A gain is measured from where you started.")
def accuracy_for_gain(estimated: Array, truth: Array, y: Array, n: int) -> list[float]:
    return [holdout_accuracy(X, y, n) for X in _mended(estimated, truth)]


@mistake("error_analysis", "Assigning an array to a new name does not copy it.")
def repaired_in_place(estimated: Array, truth: Array, y: Array, n: int) -> list[float]:
    before, gains = holdout_accuracy(estimated, y, n), []
    for j in range(truth.shape[1]):
        estimated[:, j] = truth[:, j]
        gains.append(holdout_accuracy(estimated, y, n) - before)
    return gains


def _left(X: Array, y: Array, groups: Groups, n: int) -> Pair:
    """The accuracy with everything, then after each removal: alone, and in order."""
    nothing: Groups = [[]]
    alone, in_order = (
        np.array(
            [holdout_accuracy(np.delete(X, gone, axis=1), y, n) for gone in nothing + removals]
        )
        for removals in (groups, list(itertools.accumulate(groups)))
    )
    return alone, in_order


@mistake("ablation", "In order, each step is compared with the step before it, not with the start.")
def running_total(X: Array, y: Array, groups: Groups, n: int) -> Pair:
    alone, in_order = _left(X, y, groups, n)
    return alone[0] - alone[1:], in_order[0] - in_order[1:]


@mistake("ablation", "These are losses: removing a useful group should give a positive number.")
def change_for_loss(X: Array, y: Array, groups: Groups, n: int) -> Pair:
    alone, in_order = _left(X, y, groups, n)
    return alone[1:] - alone[0], np.diff(in_order)


@mistake("ablation", "Removing a group can help. Report that as it is.")
def losses_never_negative(X: Array, y: Array, groups: Groups, n: int) -> Pair:
    alone, in_order = _left(X, y, groups, n)
    return np.abs(alone[0] - alone[1:]), np.abs(np.diff(in_order))


@mistake("ablation", "Deleting columns renumbers the rest. The groups refer to the original X.")
def columns_renumbered(X: Array, y: Array, groups: Groups, n: int) -> Pair:
    alone, _ = _left(X, y, groups, n)
    scores = [alone[0]]
    for group in groups:
        X = np.delete(X, group, axis=1)
        scores.append(holdout_accuracy(X, y, n))
    return alone[0] - alone[1:], -np.diff(scores)


@mistake("cost_threshold", "If false positives cost more, should you predict 1 more often or less?")
def threshold_mirrored(fp_cost: float, fn_cost: float) -> float:
    return fn_cost / (fp_cost + fn_cost)


@mistake("cost_threshold", "That is a threshold on the odds, not on the probability.")
def odds_for_probability(fp_cost: float, fn_cost: float) -> float:
    return fp_cost / fn_cost


@mistake("cost_threshold", "Pricing both errors in cents instead of dollars should change nothing.")
def miss_costs_one(fp_cost: float, fn_cost: float) -> float:
    return fp_cost / (fp_cost + 1)


def _three_costs(
    X: Array, y: Array, n: int, fp: float, fn: float, w: Array, cut: float = 0.5
) -> list[float]:
    """The fits see as many rows as there are weights."""
    plain, weighted = _fit_first(X, y, len(w)), fit_logistic_newton(X[: len(w)], y[: len(w)], w)
    rules = (plain, 0.5), (plain, cost_threshold(fp, fn)), (weighted, cut)
    return [average_cost(y[n:], _sigma(theta, X[n:]), t, fp, fn) for theta, t in rules]


@mistake("threshold_versus_weights", WHICH_ERROR)
def weights_swapped(X: Array, y: Array, n: int, fp: float, fn: float) -> list[float]:
    return _three_costs(X, y, n, fp, fn, np.where(y[:n], fp, fn))


@mistake("threshold_versus_weights", "The weighted fit already includes the costs. Use 1/2.")
def repaired_twice(X: Array, y: Array, n: int, fp: float, fn: float) -> list[float]:
    return _three_costs(X, y, n, fp, fn, np.where(y[:n], fn, fp), cost_threshold(fp, fn))


@mistake("threshold_versus_weights", LEAK)
def repairs_see_the_test_rows(X: Array, y: Array, n: int, fp: float, fn: float) -> list[float]:
    return _three_costs(X, y, n, fp, fn, np.where(y, fn, fp))
