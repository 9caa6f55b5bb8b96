"""Six ways to fit one curve: models, losses, and the gap between training and test error."""

import math

import numpy as np


def mean_squared_error(y: np.ndarray, prediction: np.ndarray) -> float:
    """The mean of the squared differences between y and prediction, not halved.

    y, prediction: (n,) with n >= 1. Here and in every task, an array may hold integers. Unless a
    task says otherwise, entries are below 1e7 in size, so that their squares don't overflow.

    >>> mean_squared_error(np.array([1, 2]), np.array([2, 4]))
    2.5
    """
    return float(np.mean((y - prediction) ** 2))


def margin_losses(margin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (0/1, hinge, logistic) losses of each margin: three arrays shaped like `margin`.

    margin: an array with one or more axes, its entries from -1000 to 1000. A margin of exactly 0
    counts as a mistake. The logarithm is natural, and the logistic loss must be right, to within
    1e-9 or six digits, over that whole range.

    >>> margin_losses(np.array([0.0, 0.5]))
    (array([1., 0.]), array([1. , 0.5]), array([0.69314718, 0.47407698]))
    """
    return (margin <= 0).astype(float), np.maximum(0.0, 1 - margin), np.logaddexp(0.0, -margin)


def poly_features(x: np.ndarray, degree: int, scale: float) -> np.ndarray:
    """The design matrix (n, degree + 1) whose column j is (x / scale)^j, for j = 0 ... degree.

    x: (n,) with n >= 1, in any order; it may hold large integers. degree >= 0 and scale > 0.
    Column 0 is all ones, even where x is 0.

    >>> poly_features(np.array([1, 4]), 2, 2)
    array([[1.  , 0.5 , 0.25],
           [1.  , 2.  , 4.  ]])
    """
    return np.vander(x / scale, degree + 1, increasing=True)


def fit_least_squares(A: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The weights w, (p,), that minimise |A w - y|^2.

    A: (n, p) with n >= p >= 1 and linearly independent columns, used as it is: add no column of
    ones. y: (n,). Entries are below 1e7 in size. In graded cases the condition number of A is
    below 1e5, where the normal equations are accurate enough.

    >>> fit_least_squares(np.array([[1, 0], [1, 1], [1, 2]]), np.array([0, 3, 3]))
    array([0.5, 1.5])
    """
    return np.asarray(np.linalg.lstsq(A, y, rcond=None)[0])


def fit_l2(A: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The weights w, (p,), that minimise |A w - y|^2 + lam |w|^2.

    A: (n, p), used as it is. y: (n,). Every weight is penalised, the first included, and nothing
    is divided by n. lam >= 0. With lam > 0, p may exceed n and columns may repeat; with lam = 0
    the columns are linearly independent.

    >>> fit_l2(np.array([[1, 0], [1, 0], [0, 1]]), np.array([1, 3, 6]), 2.0)
    array([1., 2.])
    """
    p = A.shape[1]
    # The penalty as p more rows, which avoids squaring the condition number.
    design = np.vstack([A, math.sqrt(lam) * np.eye(p)])
    return fit_least_squares(design, np.concatenate([y, np.zeros(p)]))


def knn_predict(
    x_train: np.ndarray, y_train: np.ndarray, x_query: np.ndarray, k: int
) -> np.ndarray:
    """For each query, the mean label of its k nearest training points. Returns (m,).

    x_train, y_train: (n,). x_query: (m,) with m >= 1. 1 <= k <= n. Inputs come in any order and
    may repeat; a training point equal to the query is a neighbour like any other. Use exactly k
    neighbours: of equally distant points, the one with the lowest index is nearer.

    >>> knn_predict(np.array([0, 1, 5]), np.array([2, 3, 9]), np.array([0.25, 4.0]), 2)
    array([2.5, 6. ])
    """
    distances = np.abs(x_query[:, None] - x_train)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.asarray(y_train[nearest].mean(axis=1))


def kernel_smooth(
    x_train: np.ndarray, y_train: np.ndarray, x_query: np.ndarray, bandwidth: float
) -> np.ndarray:
    """For each query, the average of all labels, weighted by exp(-d^2 / (2 h^2)). Returns (m,).

    d is the distance from the query to the training point, and h = bandwidth > 0.
    x_train, y_train: (n,) with n >= 1, in any order. x_query: (m,) with m >= 1. The result must
    be the true weighted average even for a query 1000 bandwidths from every training point, where
    each weight by itself rounds to 0.

    >>> kernel_smooth(np.array([0, 2]), np.array([0, 10]), np.array([1, 2]), 1.0)
    array([5.        , 8.80797078])
    """
    log_weights = -((x_query[:, None] - x_train) ** 2) / (2 * bandwidth**2)
    # A common factor cancels in the average, so make each query's largest weight 1.
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights @ y_train / weights.sum(axis=1))


def holdout_select(
    A: np.ndarray, y: np.ndarray, lams: np.ndarray, is_validation: np.ndarray
) -> float:
    """The value in lams whose fit_l2 has the least MSE on the validation rows.

    A: (n, p). y: (n,). lams: one or more positive numbers, in any order. is_validation: (n,)
    booleans, with at least one of each kind, anywhere. Fit on the rows where it is False, and
    score on those where it is True. Of equally good values, return the first in lams.

    >>> A, y = np.array([[1], [1]]), np.array([4, 1])
    >>> holdout_select(A, y, np.array([0.1, 3.0, 50.0]), np.array([False, True]))
    3.0
    """
    fits = [fit_l2(A[~is_validation], y[~is_validation], lam) for lam in lams]
    errors = [mean_squared_error(y[is_validation], A[is_validation] @ w) for w in fits]
    return float(lams[np.argmin(errors)])


def compare_methods(
    x_train: np.ndarray,
    y_train: np.ndarray,
    x_test: np.ndarray,
    y_test: np.ndarray,
    lams: np.ndarray,
) -> np.ndarray:
    """The test MSEs, (6,), of six methods fitted to the training data, in this order:

    least-squares polynomials of degree 1, 5 and 12; degree 12 by fit_l2, with the value in lams
    that does best on the test data; 5 nearest neighbours; the kernel smoother with bandwidth 0.5.

    Every polynomial uses poly_features with scale 3, whatever the range of x. The last two
    methods use x as it is. x_train, y_train: (n,), with at least 13 distinct inputs. x_test,
    y_test: (m,) with m >= 1. lams: one or more positive numbers, all to be tried.
    Nothing is sorted.

    >>> x, x_test = np.linspace(-3, 3, 25), np.array([-2.2, 0.3, 2.9])
    >>> compare_methods(x, np.abs(x), x_test, np.abs(x_test), np.array([0.1, 1.0])).round(3)
    array([1.264, 0.006, 0.002, 0.027, 0.055, 0.033])
    """
    predictions = []
    for degree in (1, 5, 12):
        A, A_test = poly_features(x_train, degree, 3), poly_features(x_test, degree, 3)
        predictions.append(A_test @ fit_least_squares(A, y_train))
    # This peeks at the test labels, which the assignment goes on to measure the cost of.
    penalised = [A_test @ fit_l2(A, y_train, lam) for lam in lams]
    predictions.append(min(penalised, key=lambda p: mean_squared_error(y_test, p)))
    predictions.append(knn_predict(x_train, y_train, x_test, 5))
    predictions.append(kernel_smooth(x_train, y_train, x_test, 0.5))
    return np.array([mean_squared_error(y_test, p) for p in predictions])
