"""Bias and variance: where the error of a fitted model comes from."""

import math

import numpy as np


def fit_ridge(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The theta that minimises |theta[0] + X theta[1:] - y|^2 / (2n) + (lam/2) |theta[1:]|^2.

    X: (n, p) with n >= 1 and p >= 1, and no column of ones. y: (n,). Either may hold integers.
    Return theta, (p + 1,), with the intercept first. The intercept is not penalised, and the
    columns are not rescaled.

    lam >= 0. With lam > 0, p may exceed n and columns may repeat. lam = 0 is least squares;
    then the columns of X and a column of ones are linearly independent.

    >>> fit_ridge(np.array([[0], [2]]), np.array([1, 5]), 1.0)
    array([2., 1.])
    """
    n, p = X.shape
    design = np.column_stack([np.ones(n), X])
    # The penalty as p more rows, which avoids squaring the condition number.
    penalty = math.sqrt(n * lam) * np.eye(p + 1)[1:]
    targets = np.concatenate([y, np.zeros(p)])
    return np.asarray(np.linalg.lstsq(np.vstack([design, penalty]), targets, rcond=None)[0])


def bias_variance(predictions: np.ndarray, f_true: np.ndarray) -> tuple[float, float]:
    """(squared bias, variance), each worked out at every test point and then averaged over them.

    predictions: (sets, points), both at least 1; row r comes from the model fitted to training
    set r. f_true: (points,), the noiseless values there. Either may hold integers. The variance
    divides by the number of sets (ddof 0), so it is 0 for a single set.

    >>> bias_variance(np.array([[1, 0], [3, 4]]), np.array([1, 5]))
    (5.0, 2.5)
    """
    average_model = predictions.mean(axis=0)
    squared_bias = np.mean((average_model - f_true) ** 2)
    variance = np.mean((predictions - average_model) ** 2)
    return float(squared_bias), float(variance)


def knn_bias_variance(
    x_train: np.ndarray, f_train: np.ndarray, x0: float, f0: float, k: int, sigma: float
) -> tuple[float, float]:
    """The exact (bias, variance) at x0 of the mean of the k nearest noisy labels.

    x_train: (n,) fixed inputs, in any order; they may repeat, or equal x0. f_train: (n,), the
    noiseless values there. Either may hold integers. Each label is its noiseless value plus
    independent noise of mean 0 and standard deviation sigma >= 0. f0 is the noiseless value at x0.

    1 <= k <= n. Use exactly k neighbours: of equally distant points, the lowest index is nearer.
    The bias is signed and not squared: the expected prediction minus f0. The variance is that of
    the prediction alone, without the noise of a new label.

    >>> knn_bias_variance(np.array([0, 1, 5]), np.array([2, 4, 9]), 0.75, 3.5, 2, 3.0)
    (-0.5, 4.5)
    """
    nearest = np.argsort(np.abs(x_train - x0), kind="stable")[:k]
    return float(f_train[nearest].mean() - f0), sigma**2 / k


def approximation_estimation(
    A: np.ndarray, f_true: np.ndarray, prediction: np.ndarray
) -> tuple[float, float]:
    """(approximation error, estimation error) of a prediction, for the class of models A w.

    A: (points, p), of full column rank, used as it is: add no column of ones. f_true and
    prediction: (points,). Any of them may hold integers.

    The best model in the class is the least-squares fit of f_true on A. The approximation error
    is the MSE between it and f_true; the estimation error is the MSE between it and prediction,
    which may lie outside the class. MSE is the mean squared difference, not halved.

    >>> approximation_estimation(np.array([[1], [0]]), np.array([1, 4]), np.array([3, 0]))
    (8.0, 2.0)
    """
    best = A @ np.linalg.lstsq(A, f_true, rcond=None)[0]
    return float(np.mean((best - f_true) ** 2)), float(np.mean((prediction - best) ** 2))


def error_by_degree(
    x_sets: np.ndarray,
    y_sets: np.ndarray,
    x_test: np.ndarray,
    f_test: np.ndarray,
    degrees: np.ndarray,
) -> np.ndarray:
    """The mean and the median, over training sets, of a polynomial fit's error, for each degree.

    x_sets, y_sets: (sets, n), a training set in each row, its inputs distinct and in [0, 1].
    x_test, f_test: (points,). Any of these may hold integers. degrees: at least one integer, each
    from 0 (a constant) to n - 1, in any order; they may repeat. In graded cases the powers of u
    have a condition number below 1e5, where the normal equations are accurate enough.

    For each degree and set, fit the least-squares polynomial in u = 2x - 1, constant term
    included. Its error is the MSE, not halved, between its values at x_test and f_test.
    Return (len(degrees), 2): a row [mean, median] for each degree, in the order given. The
    median of an even number of errors is the average of the middle two.

    >>> x_sets, y_sets = np.array([[0, 1]] * 3), np.array([[0, 2], [1, 3], [0, 8]])
    >>> error_by_degree(x_sets, y_sets, np.array([1]), np.array([2]), np.array([1, 0])).round(2)
    array([[12.33,  1.  ],
           [ 1.67,  1.  ]])
    """
    rows = []
    for degree in degrees:
        test_design = _centred_powers(x_test, degree)
        errors = []
        for x, y in zip(x_sets, y_sets):
            weights = np.linalg.lstsq(_centred_powers(x, degree), y, rcond=None)[0]
            errors.append(np.mean((test_design @ weights - f_test) ** 2))
        rows.append([np.mean(errors), np.median(errors)])
    return np.array(rows)


def _centred_powers(x: np.ndarray, degree: int) -> np.ndarray:
    # Any basis gives the same polynomial on paper; this one loses few digits on [0, 1].
    return np.vander(2 * x - 1, degree + 1)
