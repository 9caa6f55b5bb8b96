"""Bias and variance: where the error of a fitted model comes from."""

import math

import numpy as np


def fit_ridge(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Ridge regression with an intercept that is not penalized.

    Args:
        X: shape (n, p), one example in each row, with no column of ones.
        y: shape (n,), the labels.
        lam: the penalty, 0 or more.

    Returns:
        theta, of shape (p + 1,), with the intercept first. It minimizes
        ||theta[0] + X theta[1:] - y||^2 / (2n) + (lam / 2) ||theta[1:]||^2.

    Example:
        >>> fit_ridge(np.array([[0], [2]]), np.array([1, 5]), 1.0)
        array([2., 1.])

    Details:
        - Do not rescale the columns of X.
        - If lam > 0, p may be larger than n, and columns may repeat.
        - lam = 0 is least squares. Then the columns of X, together with a column of
          ones, are linearly independent.
        - n >= 1 and p >= 1. The arrays may hold integers.
    """
    n, p = X.shape
    design = np.column_stack([np.ones(n), X])
    # The penalty as p more rows, which avoids squaring the condition number.
    penalty = math.sqrt(n * lam) * np.eye(p + 1)[1:]
    targets = np.concatenate([y, np.zeros(p)])
    return np.asarray(np.linalg.lstsq(np.vstack([design, penalty]), targets, rcond=None)[0])


def bias_variance(predictions: np.ndarray, f_true: np.ndarray) -> tuple[float, float]:
    """The squared bias and the variance of a method, measured on many training sets.

    Args:
        predictions: shape (sets, points). Row r holds the predictions, at the test
            points, of the model fitted to training set r.
        f_true: shape (points,), the true values at the test points, without noise.

    Returns:
        Two numbers (squared_bias, variance). Compute each at every test point, and then
        average it over the test points.

    Example:
        >>> bias_variance(np.array([[1, 0], [3, 4]]), np.array([1, 5]))
        (5.0, 2.5)

    Details:
        - The variance divides by the number of sets (ddof 0), so it is 0 for one set.
        - There is at least one set and one point. The arrays may hold integers.
    """
    average_model = predictions.mean(axis=0)
    squared_bias = np.mean((average_model - f_true) ** 2)
    variance = np.mean((predictions - average_model) ** 2)
    return float(squared_bias), float(variance)


def knn_bias_variance(
    x_train: np.ndarray, f_train: np.ndarray, x0: float, f0: float, k: int, sigma: float
) -> tuple[float, float]:
    """The exact bias and variance of the k-nearest-neighbour prediction at x0.

    Args:
        x_train: shape (n,), the fixed training inputs.
        f_train: shape (n,), the true values at those inputs, without noise.
        x0: the input at which we predict.
        f0: the true value at x0.
        k: the number of neighbours, from 1 to n.
        sigma: the standard deviation of each label's noise, 0 or more.

    Returns:
        Two numbers (bias, variance). The bias is the expected prediction minus f0: it
        has a sign, and is not squared.

    Example:
        >>> knn_bias_variance(np.array([0, 1, 5]), np.array([2, 4, 9]), 0.75, 3.5, 2, 3.0)
        (-0.5, 4.5)

    Details:
        - Each label is its true value plus independent noise of mean 0.
        - The variance is that of the prediction alone, without a new label's noise.
        - Use exactly k neighbours. If two points are equally far from x0, the one with
          the lower index counts as nearer.
        - Inputs are not sorted, and may repeat or equal x0. Any argument may hold
          integers.
    """
    nearest = np.argsort(np.abs(x_train - x0), kind="stable")[:k]
    return float(f_train[nearest].mean() - f0), sigma**2 / k


def approximation_estimation(
    A: np.ndarray, f_true: np.ndarray, prediction: np.ndarray
) -> tuple[float, float]:
    """The approximation error of a class, and the estimation error of one prediction.

    Args:
        A: shape (points, p), the features at the test points. The class is all vectors
            A w. Use A as it is: add no column of ones.
        f_true: shape (points,), the true values at the test points.
        prediction: shape (points,), one model's predictions there.

    Returns:
        Two numbers (approximation, estimation). The best model in the class is the
        least-squares fit of f_true on A. The first number is its MSE to f_true, and the
        second is its MSE to prediction.

    Example:
        >>> approximation_estimation(np.array([[1], [0]]), np.array([1, 4]), np.array([3, 0]))
        (8.0, 2.0)

    Details:
        - The MSE is the mean squared difference. It is not divided by 2.
        - prediction may lie outside the class.
        - The columns of A are linearly independent. The arrays may hold integers.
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
    """For each degree, the mean and the median error of polynomial fits to many sets.

    Args:
        x_sets: shape (sets, n). Each row holds the inputs of one training set.
        y_sets: shape (sets, n), their labels.
        x_test: shape (points,), the test inputs.
        f_test: shape (points,), the true values there.
        degrees: an array of integers, each from 0 (a constant) to n - 1.

    Returns:
        Shape (len(degrees), 2). Row i is [mean, median] of the sets' errors at
        degrees[i]. To get one set's error, fit the least-squares polynomial in u = 2x -
        1, with a constant term, and take its MSE to f_test at x_test.

    Example:
        >>> x_sets, y_sets = np.array([[0, 1]] * 3), np.array([[0, 2], [1, 3], [0, 8]])
        >>> error_by_degree(x_sets, y_sets, np.array([1]), np.array([2]), np.array([1, 0])).round(2)
        array([[12.33,  1.  ],
               [ 1.67,  1.  ]])

    Details:
        - degrees has at least one entry. It is not sorted, and may repeat.
        - The median of an even number of errors is the average of the middle two.
        - The MSE is not divided by 2. The arrays may hold integers.
        - The inputs of a set are all different, and lie in [0, 1]. In graded cases the
          powers of u have a condition number below 1e5, so the normal equations are
          accurate enough.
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
