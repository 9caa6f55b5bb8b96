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
    """The validation error of ridge in each fold of a cross-validation.

    Args:
        X: (n, p) inputs, with no column of ones.
        y: (n,) labels.
        lam: the penalty for fit_ridge, at least 0.
        folds: (n,) the fold of each row, from 0 to k - 1, with k >= 2.

    Returns:
        (k,) errors. Entry f is the MSE on fold f of fit_ridge, fitted to all other rows.

    Example:
        >>> X, y = np.array([[0], [1], [2], [3]]), np.array([0, 1, 2, 7])
        >>> kfold_errors(X, y, 0.0, np.array([0, 1, 0, 1]))
        array([4., 8.])

    Details:
        - The MSE is not halved. Every fit is unique.
        - No fold is empty. Folds may differ in size, and their rows need not be adjacent.
        - X and y may hold integers.
    """
    errors = []
    for fold in range(folds.max() + 1):
        held = folds == fold
        theta = fit_ridge(X[~held], y[~held], lam)
        errors.append(np.mean((theta[0] + X[held] @ theta[1:] - y[held]) ** 2))
    return np.array(errors)


def hat_matrix(X: np.ndarray, lam: float) -> np.ndarray:
    """The matrix that turns labels into ridge's predictions on the training inputs.

    Args:
        X: (n, p) inputs, with no column of ones.
        lam: the penalty for fit_ridge, at least 0.

    Returns:
        (n, n) the H for which H @ y is fit_ridge's prediction on X, for every y.

    Example:
        >>> hat_matrix(np.array([[0], [2]]), 1.0)
        array([[0.75, 0.25],
               [0.25, 0.75]])

    Details:
        - As in fit_ridge, there is an intercept, and it is not penalized.
        - With lam > 0, p may exceed n and columns may repeat. With lam = 0, the columns of X
          and a column of ones are linearly independent.
        - X may hold integers.
    """
    n = len(X)
    # The intercept fits the mean; the slopes fit what centring leaves, each direction shrunk.
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return np.asarray(1 / n + (U * s**2 / (s**2 + n * lam)) @ U.T)


def loo_residuals(y: np.ndarray, y_hat: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """The leave-one-out residuals, computed from the fit to all rows.

    Args:
        y: (n,) labels.
        y_hat: (n,) predictions of the fit to all rows.
        leverage: (n,) the diagonal of that fit's hat matrix.

    Returns:
        (n,) each label, minus what a fit without its row would have predicted for it.

    Example:
        >>> loo_residuals(np.array([3, 1]), np.array([2, 2]), np.array([0.5, 0.75]))
        array([ 2., -4.])

    Details:
        - Keep the signs.
        - Each leverage is at least 0 and below 1. In graded cases it is at most 0.9999.
        - y and y_hat may hold integers.
    """
    return np.asarray((y - y_hat) / (1 - leverage))


def ridge_loocv(X: np.ndarray, y: np.ndarray, lam: float) -> float:
    """The leave-one-out error of ridge, from one fit to all n rows.

    Args:
        X: (n, p) inputs, as for hat_matrix, with n >= 2.
        y: (n,) labels.
        lam: the penalty, as for hat_matrix.

    Returns:
        The mean of the squared leave-one-out residuals.

    Example:
        >>> round(ridge_loocv(np.array([[0], [1], [2]]), np.array([0, 3, 0]), 0.0), 6)
        27.0

    Details:
        - The shortcut keeps the penalty at n * lam when a row is left out. So it equals
          n refits by fit_ridge with lam * n / (n - 1), and not with lam.
        - Every leverage is below 1.
        - X and y may hold integers.
    """
    H = hat_matrix(X, lam)
    return float(np.mean(loo_residuals(y, H @ y, np.diag(H)) ** 2))


def one_standard_error_rule(lams: np.ndarray, fold_errors: np.ndarray) -> float:
    """The largest penalty whose mean error is within one standard error of the least.

    Args:
        lams: (m,) distinct penalties, in any order.
        fold_errors: (m, k), with k >= 2. Row i holds the k fold errors of lams[i].

    Returns:
        The chosen value of lam, not its index.

    Example:
        >>> one_standard_error_rule(np.array([0.1, 1.0, 10.0]), np.array([[1, 5], [4, 4], [6, 7]]))
        1.0

    Details:
        - The standard error is that of the row with the least mean: the standard deviation
          of that row (ddof 1), divided by sqrt(k).
        - If several rows have the least mean, use the first. A mean exactly on the limit
          qualifies. Ties in graded cases are exact, so you need no tolerance.
        - fold_errors may hold integers.
    """
    means = fold_errors.mean(axis=1)
    best = fold_errors[np.argmin(means)]
    limit = means.min() + best.std(ddof=1) / math.sqrt(len(best))
    return float(lams[means <= limit].max())


def best_single_feature(X: np.ndarray, y: np.ndarray, folds: np.ndarray) -> tuple[int, float]:
    """Choose, by cross-validation, the one column that predicts y best.

    Args:
        X: (n, p) inputs, with p >= 1.
        y: (n,) labels.
        folds: (n,) as for kfold_errors.

    Returns:
        (column, CV error) of the candidate with the lowest CV error. Candidate j is an
        intercept plus column j. Candidate -1 is the intercept alone.

    Example:
        >>> X, y = np.array([[3, 0], [0, 1], [1, 2], [2, 3]]), np.array([0, 2, 4, 8])
        >>> best_single_feature(X, y, np.array([0, 1, 0, 1]))
        (1, 1.5)

    Details:
        - Fit every candidate by least squares, again for each fold.
        - The CV error is the plain mean of the k fold MSEs, even if folds differ in size.
        - In a tie, the lowest column number wins, and -1 is the lowest. Ties in graded cases
          are exact, so you need no tolerance.
        - No column is constant on the training rows of any fold. X and y may hold integers.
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
    """The cross-validation error of the procedure "choose by best_single_feature, then refit".

    Args:
        X, y: as for best_single_feature.
        folds: (n,) the outer fold of each row, as for kfold_errors.
        inner_k: the number of inner folds, at least 2.

    Returns:
        The mean of the outer folds' MSEs. For each outer fold, the candidate is chosen on
        the other rows, refitted to all of those rows, and scored on the fold.

    Example:
        >>> X, y = np.arange(8).reshape(8, 1), np.array([0, 1, 2, 3, 6, 7, 8, 9])
        >>> round(nested_cv_error(X, y, np.array([0, 0, 0, 0, 1, 1, 1, 1]), 2), 6)
        4.0

    Details:
        - Keep the other rows in their order in X. The i-th of them, counting from 0, is in
          inner fold i % inner_k. There are at least inner_k of them.
        - Take the plain mean, even if the outer folds differ in size.
        - The conditions of best_single_feature hold in every inner search too.
        - X and y may hold integers.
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
    """An upper bound on the expected largest of several normal variables with mean 0.

    Args:
        count: the number of variables, at least 1.
        std: the standard deviation of each, at least 0.

    Returns:
        The bound in the text above.

    Example:
        >>> expected_max_bound(10, 0.5)
        1.07298...

    Details:
        - The logarithm is natural.
    """
    return std * math.sqrt(2 * math.log(count))


def information_criteria(rss: float, n: int, p: int) -> tuple[float, float]:
    """The AIC and the BIC of a least-squares fit with Gaussian noise.

    Args:
        rss: the sum of the squared training residuals, above 0.
        n: the number of training rows, at least 1.
        p: the number of parameters, at least 0.

    Returns:
        (AIC, BIC), with every constant term included.

    Example:
        >>> information_criteria(5.0, 10, 3)
        (27.4472..., 28.3550...)

    Details:
        - Use p as given: add nothing for the intercept or the noise level.
        - The noise variance is estimated by rss / n. Logarithms are natural.
    """
    misfit = n * math.log(2 * math.pi * rss / n) + n
    return misfit + 2 * p, misfit + p * math.log(n)


def winner_optimism(scores: np.ndarray, truth: np.ndarray) -> float:
    """How much better the winner's score is than its true error, on average.

    Args:
        scores: (trials, M) the measured error of each candidate in each trial.
        truth: (M,) the true errors of the candidates.

    Returns:
        The mean, over the trials, of the winner's true error minus the winner's score.
        The winner of a trial has the lowest score in its row.

    Example:
        >>> winner_optimism(np.array([[1, 4], [5, 2]]), np.array([3, 5]))
        2.5

    Details:
        - Keep the signs: the result can be negative.
        - In a tie, the lowest index wins.
        - trials and M are at least 1. The arrays may hold integers.
    """
    winners = np.argmin(scores, axis=1)
    return float(np.mean(truth[winners] - scores.min(axis=1)))
