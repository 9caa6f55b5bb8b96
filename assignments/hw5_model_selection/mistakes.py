"""Model-written wrong solutions for assignment 5, each with the hint that it earns."""

import math

import numpy as np
from numpy import ndarray

from heldout.course import mistake
from solutions.hw5_model_selection import (
    best_single_feature,
    fit_ridge,
    hat_matrix,
    kfold_errors,
    loo_residuals,
)

LEAK = "The rows that you score on must play no part in the fit."
PENALTY = "Go back to the objective of fit_ridge. What multiplies lam? What is penalized?"
INTEGERS = "An array made from integers stays integer, and cannot hold fractions."
EQUAL_FOLDS = "Each fold counts once, however many rows it has."
CHOSEN_ONCE = (
    "Yours chooses one column on all the rows, so each outer fold helps to choose the model that "
    "it then scores. Search again for each outer fold, without its rows."
)
NATURAL_LOG = "Every logarithm here is natural."


def _ridge_mse(X: ndarray, y: ndarray, lam: float, fitted: ndarray, scored: ndarray) -> float:
    theta = fit_ridge(X[fitted], y[fitted], lam)
    return float(np.mean((theta[0] + X[scored] @ theta[1:] - y[scored]) ** 2))


@mistake("kfold_errors", LEAK)
def fitted_on_all_rows(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> list[float]:
    return [_ridge_mse(X, y, lam, folds >= 0, folds == f) for f in np.unique(folds)]


@mistake("kfold_errors", "A fold is the part that is held out, not the part that is fitted.")
def roles_swapped(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> list[float]:
    return [_ridge_mse(X, y, lam, folds == f, folds != f) for f in np.unique(folds)]


@mistake("kfold_errors", "Do not cut the rows into blocks yourself: `folds` says where each goes.")
def folds_as_blocks(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> list[float]:
    blocks = np.sort(folds)
    return [_ridge_mse(X, y, lam, blocks != f, blocks == f) for f in np.unique(folds)]


@mistake("kfold_errors", "Folds are numbered from 0. How many are there if the largest is 2?")
def last_fold_missed(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> list[float]:
    return [_ridge_mse(X, y, lam, folds != f, folds == f) for f in range(folds.max())]


@mistake("kfold_errors", "The training objective is halved. The validation MSE is not.")
def fold_errors_halved(X: ndarray, y: ndarray, lam: float, folds: ndarray) -> list[float]:
    return [_ridge_mse(X, y, lam, folds != f, folds == f) / 2 for f in np.unique(folds)]


def _hat_with(X: ndarray, on_intercept: float, on_slopes: float) -> ndarray:
    A = np.column_stack([np.ones(len(X)), X])
    penalty = np.diag([on_intercept] + [on_slopes] * X.shape[1])
    return np.asarray(A @ np.linalg.solve(A.T @ A + penalty, A.T))


@mistake("hat_matrix", PENALTY)
def hat_without_n(X: ndarray, lam: float) -> ndarray:
    return _hat_with(X, 0, lam)


@mistake("hat_matrix", PENALTY)
def hat_penalises_intercept(X: ndarray, lam: float) -> ndarray:
    return _hat_with(X, len(X) * lam, len(X) * lam)


@mistake("hat_matrix", "X has no column of ones, but the model has an intercept.")
def hat_without_intercept(X: ndarray, lam: float) -> ndarray:
    return np.asarray(X @ np.linalg.solve(X.T @ X + len(X) * lam * np.eye(X.shape[1]), X.T))


@mistake("hat_matrix", "Constant labels should be predicted exactly. Do your rows add up to 1?")
def mean_not_restored(X: ndarray, lam: float) -> ndarray:
    return np.asarray(_hat_with(X, 0, len(X) * lam) - 1 / len(X))


@mistake("loo_residuals", "A residual is the label minus the prediction, in that order.")
def residual_reversed(y: ndarray, y_hat: ndarray, leverage: ndarray) -> ndarray:
    return np.asarray((y_hat - y) / (1 - leverage))


@mistake("loo_residuals", "Should leaving a row out make its residual larger, or smaller?")
def residual_shrunk(y: ndarray, y_hat: ndarray, leverage: ndarray) -> ndarray:
    return np.asarray((y - y_hat) * (1 - leverage))


@mistake("loo_residuals", "Return the residuals themselves. Squaring comes in the next task.")
def residual_squared(y: ndarray, y_hat: ndarray, leverage: ndarray) -> ndarray:
    return np.asarray(((y - y_hat) / (1 - leverage)) ** 2)


@mistake("loo_residuals", INTEGERS)
def residual_truncated(y: ndarray, y_hat: ndarray, leverage: ndarray) -> ndarray:
    result = np.zeros_like(y)
    result[:] = (y - y_hat) / (1 - leverage)
    return result


@mistake("ridge_loocv", "Refitting with the same lam changes the penalty. See the docstring.")
def refits_at_lam(X: ndarray, y: ndarray, lam: float) -> float:
    return float(np.mean(kfold_errors(X, y, lam, np.arange(len(y)))))


@mistake("ridge_loocv", "That is the training error. Where does the leverage come in?")
def training_error_returned(X: ndarray, y: ndarray, lam: float) -> float:
    return float(np.mean((y - hat_matrix(X, lam) @ y) ** 2))


@mistake("ridge_loocv", "Use each row's own leverage, not the average leverage.")
def average_leverage(X: ndarray, y: ndarray, lam: float) -> float:
    H = hat_matrix(X, lam)
    return float(np.mean((y - H @ y) ** 2) / (1 - np.trace(H) / len(y)) ** 2)


@mistake("ridge_loocv", "The score is a mean over the rows, not a sum.")
def loo_errors_summed(X: ndarray, y: ndarray, lam: float) -> float:
    H = hat_matrix(X, lam)
    return float(np.sum(loo_residuals(y, H @ y, np.diag(H)) ** 2))


def _excess(fold_errors: ndarray, ddof: int = 1) -> ndarray:
    """How many of the best row's standard errors each mean lies above the least."""
    means = fold_errors.mean(axis=1)
    error = fold_errors[means.argmin()].std(ddof=ddof) / math.sqrt(fold_errors.shape[1])
    return np.asarray((means - means.min()) / max(error, 1e-300))


@mistake("one_standard_error_rule", "By default np.std divides by k. Which ddof is asked for?")
def population_deviation(lams: ndarray, fold_errors: ndarray) -> float:
    return float(lams[_excess(fold_errors, ddof=0) <= 1].max())


@mistake("one_standard_error_rule", "How many errors is each mean taken over?")
def root_of_penalty_count(lams: ndarray, fold_errors: ndarray) -> float:
    return float(lams[_excess(fold_errors) <= math.sqrt(fold_errors.shape[1] / len(lams))].max())


@mistake("one_standard_error_rule", "A mean of k errors varies less than one error does.")
def deviation_for_error(lams: ndarray, fold_errors: ndarray) -> float:
    return float(lams[_excess(fold_errors) <= math.sqrt(fold_errors.shape[1])].max())


@mistake("one_standard_error_rule", "lams need not be sorted: the last is not always the largest.")
def last_for_largest(lams: ndarray, fold_errors: ndarray) -> float:
    return float(lams[_excess(fold_errors) <= 1][-1])


@mistake("one_standard_error_rule", "Which gives the simpler model, a small penalty or a large?")
def smallest_penalty(lams: ndarray, fold_errors: ndarray) -> float:
    return float(lams[_excess(fold_errors) <= 1].min())


@mistake("one_standard_error_rule", "What does the docstring say of a mean exactly on the limit?")
def limit_excluded(lams: ndarray, fold_errors: ndarray) -> float:
    return float(lams[_excess(fold_errors) < 1].max())


@mistake("one_standard_error_rule", "There is one limit for all rows. Whose spread sets it?")
def each_row_its_own_error(lams: ndarray, fold_errors: ndarray) -> float:
    means = fold_errors.mean(axis=1)
    errors = fold_errors.std(axis=1, ddof=1) / math.sqrt(fold_errors.shape[1])
    return float(lams[means <= means.min() + errors].max())


def _line_mse(X: ndarray, y: ndarray, column: int, fitted: ndarray, scored: ndarray) -> float:
    if column == -1:
        return float(np.mean((y[scored] - y[fitted].mean()) ** 2))
    return _ridge_mse(X[:, [column]], y, 0.0, fitted, scored)


def _candidate_errors(X: ndarray, y: ndarray, folds: ndarray) -> ndarray:
    """A row for each candidate, the intercept first, and a column for each fold."""
    masks = [folds == f for f in np.unique(folds)]
    return np.array([[_line_mse(X, y, j, ~m, m) for m in masks] for j in range(-1, X.shape[1])])


def _lowest(errors: ndarray, first: int = -1) -> tuple[int, float]:
    return int(errors.argmin()) + first, float(errors.min())


@mistake("best_single_feature", "One candidate uses no column at all.")
def intercept_never_tried(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    return _lowest(_candidate_errors(X, y, folds)[1:].mean(axis=1), first=0)


@mistake("best_single_feature", "A position in your list of candidates is not a column of X.")
def position_for_column(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    return _lowest(_candidate_errors(X, y, folds).mean(axis=1), first=0)


@mistake("best_single_feature", "The column that fits all rows best need not predict best.")
def chosen_by_correlation(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    errors = _candidate_errors(X, y, folds).mean(axis=1)
    column = int(np.abs(np.corrcoef(y, X.T)[0, 1:]).round(9).argmax())
    return (column, errors[column + 1]) if errors[column + 1] < errors[0] else (-1, errors[0])


@mistake("best_single_feature", EQUAL_FOLDS)
def folds_pooled(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    return _lowest(_candidate_errors(X, y, folds) @ np.bincount(folds) / len(y))


@mistake("best_single_feature", "A mean is a fit too: it must not see the held-out labels.")
def mean_of_all_labels(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    errors = _candidate_errors(X, y, folds)
    errors[0] = [_line_mse(X, y, -1, folds >= 0, folds == f) for f in np.unique(folds)]
    return _lowest(errors.mean(axis=1))


@mistake("best_single_feature", "Two columns can be equally good. Which one is asked for?")
def last_of_tied_columns(X: ndarray, y: ndarray, folds: ndarray) -> tuple[int, float]:
    errors = _candidate_errors(X, y, folds).mean(axis=1)
    return int(np.flatnonzero(errors == errors.min())[-1]) - 1, float(errors.min())


def _inner_search(X: ndarray, y: ndarray, rows: ndarray, k: int) -> tuple[int, float]:
    return best_single_feature(X[rows], y[rows], np.arange(rows.sum()) % k)


def _outer_errors(X: ndarray, y: ndarray, folds: ndarray, columns: list[int]) -> ndarray:
    return np.array([_line_mse(X, y, j, folds != f, folds == f) for f, j in enumerate(columns)])


@mistake("nested_cv_error", CHOSEN_ONCE)
def chosen_on_all_rows(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    column, _ = _inner_search(X, y, folds >= 0, inner_k)
    return float(_outer_errors(X, y, folds, [column] * (folds.max() + 1)).mean())


@mistake("nested_cv_error", CHOSEN_ONCE, "chosen_on_all_rows")
def chosen_by_the_outer_folds(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    return best_single_feature(X, y, folds)[1]


@mistake("nested_cv_error", CHOSEN_ONCE, "chosen_on_all_rows")
def one_search_reported(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    return _inner_search(X, y, folds >= 0, inner_k)[1]


@mistake("nested_cv_error", "The refit must not see the outer fold either.")
def refitted_on_all_rows(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    columns = {f: _inner_search(X, y, folds != f, inner_k)[0] for f in np.unique(folds)}
    return float(np.mean([_line_mse(X, y, j, folds >= 0, folds == f) for f, j in columns.items()]))


@mistake("nested_cv_error", "Number the rows that remain from 0, then make the inner folds.")
def inner_folds_by_old_numbers(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    kept = [np.flatnonzero(folds != f) for f in np.unique(folds)]
    columns = [best_single_feature(X[rows], y[rows], rows % inner_k)[0] for rows in kept]
    return float(_outer_errors(X, y, folds, columns).mean())


@mistake("nested_cv_error", "The inner score chose the winner, so it cannot also judge it.")
def inner_scores_reported(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    return float(np.mean([_inner_search(X, y, folds != f, inner_k)[1] for f in np.unique(folds)]))


@mistake("nested_cv_error", "To numpy, column -1 is the last column. What does it mean here?")
def minus_one_as_a_column(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    columns = [_inner_search(X, y, folds != f, inner_k)[0] % X.shape[1] for f in np.unique(folds)]
    return float(_outer_errors(X, y, folds, columns).mean())


@mistake("nested_cv_error", EQUAL_FOLDS)
def outer_folds_pooled(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    columns = [_inner_search(X, y, folds != f, inner_k)[0] for f in np.unique(folds)]
    return float(_outer_errors(X, y, folds, columns) @ np.bincount(folds) / len(y))


@mistake("nested_cv_error", "The inner folds go 0, 1, 2, ..., 0, 1, 2, ... Yours are blocks.")
def inner_folds_as_blocks(X: ndarray, y: ndarray, folds: ndarray, inner_k: int) -> float:
    columns = [
        best_single_feature(X[rows], y[rows], np.sort(np.arange(rows.sum()) % inner_k))[0]
        for rows in (folds != f for f in np.unique(folds))
    ]
    return float(_outer_errors(X, y, folds, columns).mean())


@mistake("expected_max_bound", "Doubling std should double the maximum. Does it in yours?")
def std_under_the_root(count: int, std: float) -> float:
    return math.sqrt(2 * std * math.log(count))


@mistake("expected_max_bound", NATURAL_LOG)
def binary_logarithm(count: int, std: float) -> float:
    return std * math.sqrt(2 * math.log2(count))


@mistake("expected_max_bound", "This maximum is one-sided. What must it be for one variable?")
def two_sided_maximum(count: int, std: float) -> float:
    return std * math.sqrt(2 * math.log(2 * count))


@mistake("information_criteria", "Many books drop the terms that all models share. Keep them.")
def constants_dropped(rss: float, n: int, p: int) -> tuple[float, float]:
    return n * math.log(rss / n) + 2 * p, n * math.log(rss / n) + p * math.log(n)


@mistake("information_criteria", "p already counts every parameter. Add nothing to it.")
def extra_parameter(rss: float, n: int, p: int) -> tuple[float, float]:
    fit = n * (math.log(2 * math.pi * rss / n) + 1)
    return fit + 2 * (p + 1), fit + (p + 1) * math.log(n)


@mistake("information_criteria", "rss is a sum. The likelihood needs a variance.")
def rss_as_variance(rss: float, n: int, p: int) -> tuple[float, float]:
    fit = n * (math.log(2 * math.pi * rss) + 1)
    return fit + 2 * p, fit + p * math.log(n)


@mistake("winner_optimism", "The winner need not be the candidate that is truly best.")
def best_truth_used(scores: ndarray, truth: ndarray) -> float:
    return float(truth.min() - scores.min(axis=1).mean())


@mistake("winner_optimism", "Scores are errors here. Which end wins?")
def highest_score_wins(scores: ndarray, truth: ndarray) -> float:
    return float(np.mean(truth[scores.argmax(axis=1)] - scores.max(axis=1)))


@mistake("winner_optimism", "A winner can also be unlucky, and that counts against the optimism.")
def gaps_made_absolute(scores: ndarray, truth: ndarray) -> float:
    return float(np.mean(np.abs(truth[scores.argmin(axis=1)] - scores.min(axis=1))))


@mistake("winner_optimism", "Each trial has one winner, even if two scores are equal.")
def tied_winners_all_counted(scores: ndarray, truth: ndarray) -> float:
    return float(np.mean((truth - scores)[scores == scores.min(axis=1, keepdims=True)]))
