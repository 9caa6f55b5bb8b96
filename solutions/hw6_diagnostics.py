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
    """The training and validation errors of fit_ridge on the first m rows, for each m in sizes.

    Args:
        X, y: (n, p) and (n,), the rows to train on.
        X_val, y_val: (n_val, p) and (n_val,), the validation set.
        sizes: (k,) whole numbers from 1 to n, in any order.
        lam: the penalty of every fit, at least 0.

    Returns:
        (training MSEs, validation MSEs): two (k,) arrays, in the order of sizes.
        The training MSE is on the m fitted rows. The validation MSE is on all of X_val.

    Example:
        >>> X, y = np.array([[0], [1], [2]]), np.array([0, 1, 5])
        >>> learning_curve(X, y, np.array([[3]]), np.array([6]), np.array([3]), 0.0)
        (array([0.5]), array([1.]))

    Details:
        - An MSE is not halved, and has no penalty term.
        - If lam is 0, every fit is unique.
        - The arrays may hold integers.
    """
    training, validation = [], []
    for m in sizes:
        theta = fit_ridge(X[:m], y[:m], lam)
        training.append(np.mean((_linear_score(theta, X[:m]) - y[:m]) ** 2))
        validation.append(np.mean((_linear_score(theta, X_val) - y_val) ** 2))
    return np.array(training), np.array(validation)


def diagnose_fit(train_error: float, validation_error: float, target: float) -> str:
    """Name the fault of a model from its two errors.

    Args:
        train_error: its error on the rows that it was fitted to.
        validation_error: its error on other rows.
        target: the error that you need.

    Returns:
        "high bias" if the training error exceeds the target, whatever the validation error.
        Otherwise "high variance" if the validation error exceeds the target, or else "good".

    Example:
        >>> diagnose_fit(0.05, 0.4, 0.12)
        'high variance'

    Details:
        - An error equal to the target does not exceed it.
    """
    if train_error > target:
        return "high bias"
    return "high variance" if validation_error > target else "good"


def weighted_log_loss(
    theta: np.ndarray, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> float:
    """The weighted mean of the rows' log losses.

    Args:
        theta: (p + 1,) parameters, intercept first.
        X: (n, p) inputs, with no column of ones.
        y: (n,) labels, each 0 or 1.
        weights: (n,) positive weights, with any sum.

    Returns:
        sum(w_i loss_i) / sum(w_i).

    Example:
        >>> X, y = np.array([[0], [-1000]]), np.array([0, 1])
        >>> weighted_log_loss(np.array([0, 1]), X, y, np.array([3, 1]))  # (3 log 2 + 1000) / 4
        250.519...

    Details:
        - The result must be right, and not only finite, for logits from -1000 to 1000.
          Right means to six digits, or to within 1e-9. So a loss of 1e-20 may come out as 0.
        - X may have no columns: only the intercept is left.
        - The arrays may hold integers.
    """
    logits = _linear_score(theta, X)
    losses = np.logaddexp(0, logits) - y * logits
    return float(weights @ losses / weights.sum())


def log_loss_gradient(
    theta: np.ndarray, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The gradient of weighted_log_loss with respect to theta.

    Args:
        theta, X, y, weights: as for weighted_log_loss.

    Returns:
        (p + 1,) the gradient, intercept first.

    Example:
        >>> X, y = np.array([[2], [4]]), np.array([0, 1])
        >>> log_loss_gradient(np.array([0, 0]), X, y, np.array([3, 1]))
        array([0.25, 0.25])

    Details:
        - Here too, logits reach -1000 and 1000, X may have no columns, and the arrays may hold
          integers.
    """
    residuals = _probability_of_one(theta, X) - y
    return np.asarray(_ones_then_columns(X).T @ (weights * residuals) / weights.sum())


def fit_logistic_newton(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit logistic regression by Newton's method, with no penalty.

    Args:
        X, y, weights: as for weighted_log_loss.

    Returns:
        (p + 1,) the theta that minimizes weighted_log_loss, intercept first.

    Example:
        >>> X, y = np.array([[0], [0], [1], [1]]), np.array([0, 1, 0, 1])
        >>> fit_logistic_newton(X, y, np.array([2, 1, 1, 2]))  # odds of 1:2 at 0, and 2:1 at 1
        array([-0.693...,  1.386...])

    Details:
        - Start from zero, and take full Newton steps.
        - Stop after a step in which no coordinate moved by 1e-10 or more, or after 100 steps.
        - The minimizer is finite and unique.
        - X may have no columns: only the intercept is left. The arrays may hold integers.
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
    """The mean cost of predicting 1 where probability > threshold, and 0 elsewhere.

    Args:
        y: (n,) labels, each 0 or 1.
        probability: (n,) each row's probability of label 1.
        threshold: a number from 0 to 1.
        fp_cost: the cost of predicting 1 when the label is 0.
        fn_cost: the cost of predicting 0 when the label is 1.

    Returns:
        The mean cost over all n rows. A right prediction costs nothing.

    Example:
        >>> average_cost(np.array([0, 1, 1, 1]), np.array([0.7, 0.2, 0.4, 0.9]), 0.5, 10, 1)
        3.0

    Details:
        - A probability equal to the threshold predicts 0.
        - The labels may all be the same.
    """
    costs = np.where(probability > threshold, fp_cost * (1 - y), fn_cost * y)
    return float(costs.mean())


def optimizer_or_objective(loss_a: float, loss_b: float, cost_a: float, cost_b: float) -> str:
    """What system B shows to be wrong with system A.

    Args:
        loss_a, loss_b: A's objective, at A's parameters and at B's. Lower is better.
        cost_a, cost_b: the average costs of the two systems. Lower is better.

    Returns:
        "neither" unless B's cost is lower than A's. If it is lower: "optimizer" when B's
        loss is also lower than A's, and "objective" when it is not.

    Example:
        >>> optimizer_or_objective(0.2, 0.3, 0.45, 0.22)
        'objective'

    Details:
        - "Lower" means strictly lower, by any amount. Equal is not lower.
    """
    if cost_b >= cost_a:
        return "neither"
    return "optimizer" if loss_b < loss_a else "objective"


def holdout_accuracy(X: np.ndarray, y: np.ndarray, n_train: int) -> float:
    """The accuracy of logistic regression on rows that it was not fitted to.

    Args:
        X: (n, p) inputs, with no column of ones.
        y: (n,) labels, each 0 or 1.
        n_train: fit to the first n_train rows, and score on the others. 0 < n_train < n.

    Returns:
        The fraction of the other rows that are predicted correctly, from 0 to 1.

    Example:
        >>> X = np.array([[0], [0], [0], [1], [1], [1], [0], [1], [1], [1]])
        >>> holdout_accuracy(X, np.array([0, 0, 1, 1, 1, 0, 0, 1, 1, 0]), 6)
        0.75

    Details:
        - Predict 1 where the logit is above 0. In graded cases, no logit is within 1e-6 of
          its threshold.
        - All rows have the same weight. The fit is finite and unique.
        - X may have no columns: only the intercept is left. X may hold integers.
    """
    theta = fit_logistic_newton(X[:n_train], y[:n_train], np.ones(n_train))
    return float(np.mean((_linear_score(theta, X[n_train:]) > 0) == y[n_train:]))


def error_analysis(
    estimated: np.ndarray, truth: np.ndarray, y: np.ndarray, n_train: int
) -> np.ndarray:
    """The holdout_accuracy gained by replacing one column with the truth, for each column.

    Args:
        estimated: (n, p) the outputs of p components, with p >= 1.
        truth: (n, p) what perfect components would have put out.
        y, n_train: as for holdout_accuracy.

    Returns:
        (p,) gains. Entry j is the accuracy with column j alone replaced, minus the accuracy
        with no column replaced.

    Example:
        >>> estimated = np.array([[0], [0], [0], [1], [1], [1], [1], [1]])
        >>> truth = np.array([[0], [0], [0], [1], [1], [1], [0], [1]])
        >>> error_analysis(estimated, truth, np.array([0, 0, 1, 1, 1, 0, 0, 1]), 6)
        array([0.5])

    Details:
        - Replace the column in every row, training rows included, and refit.
        - A gain is a fraction, not a percentage. It can be negative.
        - One of the two arrays may hold integers while the other holds fractions.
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
    """The holdout_accuracy lost by removing each group of columns: alone, and in order.

    Args:
        X, y, n_train: as for holdout_accuracy.
        groups: one or more lists of column numbers of X, such as [[2, 0], [1]].

    Returns:
        (alone, in_order): two arrays with an entry for each group.
        alone[i] is the accuracy with all columns, minus the accuracy without groups[i].
        in_order[i] is the accuracy without groups[:i], minus that without groups[:i + 1].

    Example:
        >>> X = np.array([[0], [0], [0], [1], [1], [1], [1], [0], [1]])
        >>> ablation(X, np.array([0, 0, 1, 1, 1, 1, 0, 0, 1]), [[0]], 7)
        (array([0.5]), array([0.5]))

    Details:
        - Refit after every removal. Lost accuracy is a fraction, and it can be negative.
        - No group is empty, and no column is in two groups. Columns may come in any order.
        - A column in no group is never removed. If every column is in a group, the last
          model has no columns.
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

    Args:
        fp_cost: the cost of predicting 1 when the label is 0. It is positive.
        fn_cost: the cost of predicting 0 when the label is 1. It is positive.

    Returns:
        A probability.

    Example:
        >>> cost_threshold(6, 2)
        0.75

    Details:
        - A right prediction costs nothing.
    """
    return fp_cost / (fp_cost + fn_cost)


def threshold_versus_weights(
    X: np.ndarray, y: np.ndarray, n_train: int, fp_cost: float, fn_cost: float
) -> np.ndarray:
    """The average_cost of three logistic classifiers, on rows that they were not fitted to.

    Args:
        X, y, n_train: as for holdout_accuracy.
        fp_cost, fn_cost: as for cost_threshold.

    Returns:
        (3,) the costs of
        [0] the unweighted fit, with threshold 1/2;
        [1] the same fit, with threshold cost_threshold(fp_cost, fn_cost);
        [2] the fit that weights label 0 by fp_cost and label 1 by fn_cost, with threshold 1/2.

    Example:
        >>> X = np.array([[0], [0], [0], [1], [1], [1], [0], [1], [1], [1]])
        >>> threshold_versus_weights(X, np.array([0, 0, 1, 1, 1, 0, 0, 1, 1, 0]), 6, 3, 1)
        array([0.75, 0.5 , 0.5 ])

    Details:
        - The costs need not be whole numbers, even when X and y hold integers.
    """
    X_train, y_train = X[:n_train], y[:n_train]
    plain = fit_logistic_newton(X_train, y_train, np.ones(n_train))
    weighted = fit_logistic_newton(X_train, y_train, np.where(y_train, fn_cost, fp_cost))

    def cost(theta: np.ndarray, threshold: float) -> float:
        probability = _probability_of_one(theta, X[n_train:])
        return average_cost(y[n_train:], probability, threshold, fp_cost, fn_cost)

    moved = cost_threshold(fp_cost, fn_cost)
    return np.array([cost(plain, 0.5), cost(plain, moved), cost(weighted, 0.5)])
