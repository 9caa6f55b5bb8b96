"""Model selection: cross-validation, its shortcut, and the optimism of whatever wins."""

import math

import numpy as np

from solutions.hw1_bias_variance import fit_ridge

__all__ = [
    "best_single_feature",
    "expected_max_bound",
    "fit_ridge",
    "hat_matrix",
    "information_criteria",
    "kfold_errors",
    "loo_residuals",
    "nested_cv_error",
    "one_standard_error_rule",
    "ridge_loocv",
    "winner_optimism",
]


def kfold_errors(X: np.ndarray, y: np.ndarray, lam: float, folds: np.ndarray) -> np.ndarray:
    """(k,) errors: entry f is the MSE on fold f of fit_ridge, with this lam, on all other rows.

    X: (n, p), with no column of ones. y: (n,). Either may hold integers. lam >= 0, and every fit
    is unique. folds: (n,), each row's fold, from 0 to k - 1, with k >= 2. No fold is empty, but
    folds may differ in size and their rows need not be adjacent. The MSE is not halved.

    >>> X, y = np.array([[0], [1], [2], [3]]), np.array([0, 1, 2, 7])
    >>> kfold_errors(X, y, 0.0, np.array([0, 1, 0, 1]))
    array([4., 8.])
    """
    errors = []
    for fold in range(folds.max() + 1):
        held = folds == fold
        theta = fit_ridge(X[~held], y[~held], lam)
        errors.append(np.mean((theta[0] + X[held] @ theta[1:] - y[held]) ** 2))
    return np.array(errors)


def hat_matrix(X: np.ndarray, lam: float) -> np.ndarray:
    """The (n, n) matrix H for which H @ y is fit_ridge's prediction on X, whatever y is.

    X: (n, p), with no column of ones; it may hold integers. As in fit_ridge, there is an
    unpenalised intercept. lam >= 0. With lam > 0, p may exceed n and columns may repeat. With
    lam = 0, the columns of X and a column of ones are linearly independent.

    >>> hat_matrix(np.array([[0], [2]]), 1.0)
    array([[0.75, 0.25],
           [0.25, 0.75]])
    """
    n = len(X)
    # The intercept fits the mean; the slopes fit what centring leaves, each direction shrunk.
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return np.asarray(1 / n + (U * s**2 / (s**2 + n * lam)) @ U.T)


def loo_residuals(y: np.ndarray, y_hat: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """(n,) residuals: each label minus what a fit without its row would have predicted for it.

    y: (n,) labels. y_hat: (n,) predictions of the fit to all rows. leverage: (n,), the diagonal
    of its hat matrix, each at least 0 and below 1, and in graded cases at most 0.9999. y and
    y_hat may hold integers. Keep the signs.

    >>> loo_residuals(np.array([3, 1]), np.array([2, 2]), np.array([0.5, 0.75]))
    array([ 2., -4.])
    """
    return np.asarray((y - y_hat) / (1 - leverage))


def ridge_loocv(X: np.ndarray, y: np.ndarray, lam: float) -> float:
    """The mean of the squared leave-one-out residuals of ridge, from one fit to all n rows.

    X: (n, p) with n >= 2, and lam, as for hat_matrix; every leverage is below 1. y: (n,). Either
    may hold integers. The shortcut keeps the penalty at n * lam when a row is left out, so it
    equals n refits by fit_ridge with lam * n / (n - 1), and not with lam.

    >>> round(ridge_loocv(np.array([[0], [1], [2]]), np.array([0, 3, 0]), 0.0), 6)
    27.0
    """
    H = hat_matrix(X, lam)
    return float(np.mean(loo_residuals(y, H @ y, np.diag(H)) ** 2))


def one_standard_error_rule(lams: np.ndarray, fold_errors: np.ndarray) -> float:
    """The largest lam whose mean error is at most the least mean error plus one standard error.

    lams: (m,) distinct values, in any order. fold_errors: (m, k) with k >= 2; row i holds the
    fold errors of lams[i], and may hold integers. The standard error is that of the row with the
    least mean, the first such row if several tie: its standard deviation (ddof 1) over sqrt(k).
    A mean exactly on the limit qualifies. Ties in graded cases are exact in floating point, so
    no tolerance is needed. Return the value of lam, not its index.

    >>> one_standard_error_rule(np.array([0.1, 1.0, 10.0]), np.array([[1, 5], [4, 4], [6, 7]]))
    1.0
    """
    means = fold_errors.mean(axis=1)
    best = fold_errors[np.argmin(means)]
    limit = means.min() + best.std(ddof=1) / math.sqrt(len(best))
    return float(lams[means <= limit].max())


def best_single_feature(X: np.ndarray, y: np.ndarray, folds: np.ndarray) -> tuple[int, float]:
    """(column, CV error) of the candidate with the lowest cross-validation error.

    The candidates are the intercept alone, called column -1, and for each column j = 0 ... p - 1
    an intercept plus that column. All are fitted by least squares, afresh for each fold. The CV
    error is the plain mean of the k fold MSEs, even if the folds differ in size. Ties go to the
    lowest column number. Ties in graded cases are exact, so no tolerance is needed.

    X: (n, p), p >= 1; no column is constant on the training rows of any fold. y: (n,). Either
    may hold integers. folds: as for kfold_errors.

    >>> X, y = np.array([[3, 0], [0, 1], [1, 2], [2, 3]]), np.array([0, 2, 4, 8])
    >>> best_single_feature(X, y, np.array([0, 1, 0, 1]))
    (1, 1.5)
    """
    fold_errors = []
    for fold in np.unique(folds):
        held = folds == fold
        # Every column's line at once. The intercept alone is the line with slope zero.
        x, target = X - X[~held].mean(axis=0), y - y[~held].mean()
        slopes = target[~held] @ x[~held] / np.sum(x[~held] ** 2, axis=0)
        misses = np.column_stack([target[held], target[held, None] - slopes * x[held]])
        fold_errors.append(np.mean(misses**2, axis=0))
    errors = np.mean(fold_errors, axis=0)
    return int(np.argmin(errors)) - 1, float(errors.min())


def nested_cv_error(X: np.ndarray, y: np.ndarray, folds: np.ndarray, inner_k: int) -> float:
    """The cross-validation error of the whole procedure "choose by best_single_feature, refit".

    For each outer fold in `folds`, take the other rows, in their order in X. The i-th of them,
    counting from 0, is in inner fold i % inner_k. Choose a candidate on those rows with those
    inner folds, refit it on all of them, and take its MSE on the outer fold. Return the plain
    mean of these MSEs, even if the outer folds differ in size.

    X, y, folds: as for best_single_feature, whose conditions hold in every inner search too.
    inner_k is at least 2, and at most the number of those other rows.

    >>> X, y = np.arange(8).reshape(8, 1), np.array([0, 1, 2, 3, 6, 7, 8, 9])
    >>> round(nested_cv_error(X, y, np.array([0, 0, 0, 0, 1, 1, 1, 1]), 2), 6)
    4.0
    """
    errors = []
    for fold in np.unique(folds):
        held = folds == fold
        X_train, y_train = X[~held], y[~held]
        column, _ = best_single_feature(X_train, y_train, np.arange(len(y_train)) % inner_k)
        if column == -1:
            prediction = y_train.mean()
        else:
            intercept, slope = fit_ridge(X_train[:, [column]], y_train, 0.0)
            prediction = intercept + slope * X[held, column]
        errors.append(np.mean((prediction - y[held]) ** 2))
    return float(np.mean(errors))


def expected_max_bound(count: int, std: float) -> float:
    """The bound on the expected largest of `count` normal variables with mean 0.

    count >= 1. std >= 0 is the standard deviation of each. The logarithm is natural.

    >>> expected_max_bound(10, 0.5)
    1.07298...
    """
    return std * math.sqrt(2 * math.log(count))


def information_criteria(rss: float, n: int, p: int) -> tuple[float, float]:
    """(AIC, BIC) of a least-squares fit with Gaussian noise, every constant term included.

    rss > 0 is the sum of the n squared training residuals, n >= 1. p >= 0 is the number of
    parameters to charge for, used as given: add nothing for the intercept or the noise level.
    The noise variance is estimated by rss / n. Logarithms are natural.

    >>> information_criteria(5.0, 10, 3)
    (27.4472..., 28.3550...)
    """
    misfit = n * math.log(2 * math.pi * rss / n) + n
    return misfit + 2 * p, misfit + p * math.log(n)


def winner_optimism(scores: np.ndarray, truth: np.ndarray) -> float:
    """The mean, over trials, of the winner's true error minus the winner's score.

    scores: (trials, M), both at least 1: the measured error of each candidate in each trial.
    truth: (M,), their true errors. Either may hold integers. A trial's winner has the lowest
    score in its row; ties go to the lowest index. Keep the signs: the result can be negative.

    >>> winner_optimism(np.array([[1, 4], [5, 2]]), np.array([3, 5]))
    2.5
    """
    winners = np.argmin(scores, axis=1)
    return float(np.mean(truth[winners] - scores.min(axis=1)))
