"""Diagnostics: learning curves, optimizer or objective, error analysis and ablation."""

import numpy as np

from solutions.hw1_bias_variance import fit_ridge

__all__ = [
    "ablation",
    "average_cost",
    "cost_threshold",
    "diagnose_fit",
    "error_analysis",
    "fit_logistic_newton",
    "fit_ridge",
    "holdout_accuracy",
    "learning_curve",
    "log_loss_gradient",
    "optimizer_or_objective",
    "threshold_versus_weights",
    "weighted_log_loss",
]


def _linear_score(theta: np.ndarray, X: np.ndarray) -> np.ndarray:
    return np.asarray(theta[0] + X @ theta[1:])


def _probability_of_one(theta: np.ndarray, X: np.ndarray) -> np.ndarray:
    # This is 1 / (1 + exp(-z)), written so that no z overflows.
    return np.asarray(np.exp(-np.logaddexp(0, -_linear_score(theta, X))))


def _ones_then_columns(X: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), X])


def learning_curve(
    X: np.ndarray,
    y: np.ndarray,
    X_val: np.ndarray,
    y_val: np.ndarray,
    sizes: np.ndarray,
    lam: float,
) -> tuple[np.ndarray, np.ndarray]:
    """(training MSEs, validation MSEs) of fit_ridge on the first m rows, for each m in sizes.

    X: (n, p). y: (n,). X_val: (n_val, p). y_val: (n_val,). sizes: (k,) whole numbers from 1 to
    n, in any order. Every fit uses the same lam >= 0; if it is 0, every fit is unique.

    Return two (k,) arrays in the order of sizes. Training error is measured on the m rows that
    were fitted, and validation error on all of X_val. MSE is not halved and has no penalty term.

    >>> X, y = np.array([[0], [1], [2]]), np.array([0, 1, 5])
    >>> learning_curve(X, y, np.array([[3]]), np.array([6]), np.array([3]), 0.0)
    (array([0.5]), array([1.]))
    """
    training, validation = [], []
    for m in sizes:
        theta = fit_ridge(X[:m], y[:m], lam)
        training.append(np.mean((_linear_score(theta, X[:m]) - y[:m]) ** 2))
        validation.append(np.mean((_linear_score(theta, X_val) - y_val) ** 2))
    return np.array(training), np.array(validation)


def diagnose_fit(train_error: float, validation_error: float, target: float) -> str:
    """One of "high bias", "high variance" and "good".

    It is "high bias" if the training error exceeds the target, whatever the validation error.
    Otherwise it is "high variance" if the validation error exceeds the target, and "good" if
    not. An error equal to the target does not exceed it.

    >>> diagnose_fit(0.05, 0.4, 0.12)
    'high variance'
    """
    if train_error > target:
        return "high bias"
    return "high variance" if validation_error > target else "good"


def weighted_log_loss(
    theta: np.ndarray, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> float:
    """The weighted mean of the rows' log losses: sum(w_i loss_i) / sum(w_i).

    theta: (p + 1,), intercept first. X: (n, p), with no column of ones; p may be 0. y: (n,)
    labels, each 0 or 1. weights: (n,), positive, with any sum. The result must be right, not
    merely finite, for logits from -1000 to 1000: to six digits or to within 1e-9, whichever is
    looser. So a loss of 1e-20 may come out as 0.

    >>> X, y = np.array([[0], [-1000]]), np.array([0, 1])
    >>> weighted_log_loss(np.array([0, 1]), X, y, np.array([3, 1]))  # (3 log 2 + 1000) / 4
    250.519...
    """
    logits = _linear_score(theta, X)
    losses = np.logaddexp(0, logits) - y * logits
    return float(weights @ losses / weights.sum())


def log_loss_gradient(
    theta: np.ndarray, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The gradient of weighted_log_loss with respect to theta: (p + 1,), intercept first.

    The arguments are as for weighted_log_loss: p may be 0, and logits reach -1000 and 1000.

    >>> X, y = np.array([[2], [4]]), np.array([0, 1])
    >>> log_loss_gradient(np.array([0, 0]), X, y, np.array([3, 1]))
    array([0.25, 0.25])
    """
    residuals = _probability_of_one(theta, X) - y
    return np.asarray(_ones_then_columns(X).T @ (weights * residuals) / weights.sum())


def fit_logistic_newton(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The theta that minimizes weighted_log_loss: (p + 1,), intercept first, with no penalty.

    X: (n, p), with no column of ones; p may be 0, which leaves the intercept alone. y: (n,)
    labels, each 0 or 1. weights: (n,), positive, with any sum. The minimizer is finite and unique.

    Start from zero and take full Newton steps. Stop after a step in which no coordinate moved
    by 1e-10 or more, or after 100 steps.

    >>> X, y = np.array([[0], [0], [1], [1]]), np.array([0, 1, 0, 1])
    >>> fit_logistic_newton(X, y, np.array([2, 1, 1, 2]))  # odds of 1:2 at 0, and 2:1 at 1
    array([-0.693...,  1.386...])
    """
    design = _ones_then_columns(X)
    theta = np.zeros(design.shape[1])
    for _ in range(100):
        probability = _probability_of_one(theta, X)
        curvature = weights * probability * (1 - probability) / weights.sum()
        hessian = (design.T * curvature) @ design
        step = np.linalg.solve(hessian, log_loss_gradient(theta, X, y, weights))
        theta = theta - step
        if np.abs(step).max() < 1e-10:
            break
    return theta


def average_cost(
    y: np.ndarray, probability: np.ndarray, threshold: float, fp_cost: float, fn_cost: float
) -> float:
    """The mean cost, over all n rows, of predicting 1 where probability > threshold.

    y: (n,) labels, each 0 or 1; they may all be the same. probability: (n,). A probability equal
    to the threshold predicts 0. Predicting 1 for a label 0 costs fp_cost, predicting 0 for a
    label 1 costs fn_cost, and a right prediction costs nothing.

    >>> average_cost(np.array([0, 1, 1, 1]), np.array([0.7, 0.2, 0.4, 0.9]), 0.5, 10, 1)
    3.0
    """
    costs = np.where(probability > threshold, fp_cost * (1 - y), fn_cost * y)
    return float(costs.mean())


def optimizer_or_objective(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    """What system B shows to be wrong with system A: "optimizer", "objective" or "neither".

    Both losses are A's objective, at A's parameters and at B's. Lower is better for losses and
    for costs. The answer is "neither" unless B's cost is strictly lower than A's. If it is, the
    answer is "optimizer" when B's loss is strictly lower than A's, and "objective" otherwise.

    >>> optimizer_or_objective(0.2, 0.3, 0.45, 0.22)
    'objective'
    """
    if cost_b >= cost_a:
        return "neither"
    return "optimizer" if loss_b < loss_a else "objective"


def holdout_accuracy(X: np.ndarray, y: np.ndarray, n_train: int) -> float:
    """The accuracy, on the other rows, of logistic regression fitted to the first n_train.

    X: (n, p); p may be 0, which leaves the intercept alone. y: (n,) labels, each 0 or 1.
    0 < n_train < n. All rows weigh the same, and the fit is finite and unique. Predict 1 where
    the logit is above 0; in graded cases no logit is within 1e-6 of its threshold. Accuracy is a
    fraction from 0 to 1.

    >>> X = np.array([[0], [0], [0], [1], [1], [1], [0], [1], [1], [1]])
    >>> holdout_accuracy(X, np.array([0, 0, 1, 1, 1, 0, 0, 1, 1, 0]), 6)
    0.75
    """
    theta = fit_logistic_newton(X[:n_train], y[:n_train], np.ones(n_train))
    return float(np.mean((_linear_score(theta, X[n_train:]) > 0) == y[n_train:]))


def error_analysis(
    estimated: np.ndarray, truth: np.ndarray, y: np.ndarray, n_train: int
) -> np.ndarray:
    """For each column, the holdout_accuracy gained by replacing that column alone with the truth.

    estimated, truth: (n, p), p >= 1. Either may be an integer array while the other holds
    fractions. y and n_train are as for holdout_accuracy. Replace the column in every row, training
    rows included, and refit. Return (p,): each accuracy minus that of estimated as it is. A gain
    is a fraction, not a percentage, and can be negative.

    >>> estimated = np.array([[0], [0], [0], [1], [1], [1], [1], [1]])
    >>> truth = np.array([[0], [0], [0], [1], [1], [1], [0], [1]])
    >>> error_analysis(estimated, truth, np.array([0, 0, 1, 1, 1, 0, 0, 1]), 6)
    array([0.5])
    """
    columns = np.arange(estimated.shape[1])
    repaired = [
        holdout_accuracy(np.where(columns == j, truth, estimated), y, n_train) for j in columns
    ]
    before = holdout_accuracy(estimated, y, n_train)
    return np.array([after - before for after in repaired])


def ablation(
    X: np.ndarray, y: np.ndarray, groups: list[list[int]], n_train: int
) -> tuple[np.ndarray, np.ndarray]:
    """The holdout_accuracy lost by removing each group of columns: (alone, in order).

    X, y and n_train are as for holdout_accuracy. groups is a list of one or more disjoint,
    non-empty lists of column numbers of X, in any order. A column in no group is never removed;
    if there is none, the last model has no columns. Refit after every removal.

    Return two (len(groups),) arrays of fractions, which can be negative.
    alone[i]: the accuracy with all columns, minus that without groups[i].
    in_order[i]: with groups[:i] already gone, the accuracy before minus after removing groups[i].

    >>> X = np.array([[0], [0], [0], [1], [1], [1], [1], [0], [1]])
    >>> ablation(X, np.array([0, 0, 1, 1, 1, 1, 0, 0, 1]), [[0]], 7)
    (array([0.5]), array([0.5]))
    """

    def without(columns: list[int]) -> float:
        return holdout_accuracy(np.delete(X, columns, axis=1), y, n_train)

    full = holdout_accuracy(X, y, n_train)
    alone = np.array([full - without(group) for group in groups])
    removed: list[int] = []
    accuracies = [full]
    for group in groups:
        removed += group
        accuracies.append(without(removed))
    return alone, -np.diff(accuracies)


def cost_threshold(fp_cost: float, fn_cost: float) -> float:
    """The probability of label 1 above which predicting 1 has the lower expected cost.

    fp_cost > 0 is paid for predicting 1 when the label is 0, and fn_cost > 0 for predicting 0
    when it is 1. A right prediction costs nothing.

    >>> cost_threshold(6, 2)
    0.75
    """
    return fp_cost / (fp_cost + fn_cost)


def threshold_versus_weights(
    X: np.ndarray, y: np.ndarray, n_train: int, fp_cost: float, fn_cost: float
) -> np.ndarray:
    """The average_cost of three logistic classifiers, fitted to the first n_train rows.

    X, y and n_train are as for holdout_accuracy, and both costs are positive. Return (3,), each
    cost measured on the other rows:
    [0] the unweighted fit, with threshold 1/2;
    [1] the same fit, with threshold cost_threshold(fp_cost, fn_cost);
    [2] the fit that weights label 0 by fp_cost and label 1 by fn_cost, with threshold 1/2.

    >>> X = np.array([[0], [0], [0], [1], [1], [1], [0], [1], [1], [1]])
    >>> threshold_versus_weights(X, np.array([0, 0, 1, 1, 1, 0, 0, 1, 1, 0]), 6, 3, 1)
    array([0.75, 0.5 , 0.5 ])
    """
    X_train, y_train = X[:n_train], y[:n_train]
    plain = fit_logistic_newton(X_train, y_train, np.ones(n_train))
    weighted = fit_logistic_newton(X_train, y_train, np.where(y_train, fn_cost, fp_cost))

    def cost(theta: np.ndarray, threshold: float) -> float:
        probability = _probability_of_one(theta, X[n_train:])
        return average_cost(y[n_train:], probability, threshold, fp_cost, fn_cost)

    moved = cost_threshold(fp_cost, fn_cost)
    return np.array([cost(plain, 0.5), cost(plain, moved), cost(weighted, 0.5)])
