"""Six ways to fit one curve: models, losses, and the gap between training and test error."""

import math

import numpy as np


def mean_squared_error(y: np.ndarray, prediction: np.ndarray) -> float:
    """The mean of the squared differences between labels and predictions.

    Args:
        y: shape (n,), the labels.
        prediction: shape (n,), one prediction for each label.

    Returns:
        One number. It is not divided by 2.

    Example:
        >>> mean_squared_error(np.array([1, 2]), np.array([2, 4]))
        2.5

    Details:
        - n >= 1.
        - In every task of this assignment, an array may hold integers, and its entries
          are below 1e7 in size.
    """
    return float(np.mean((y - prediction) ** 2))


def margin_losses(margin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The 0/1 loss, the hinge loss and the logistic loss of each margin.

    Args:
        margin: an array of any shape, with at least one axis.

    Returns:
        Three arrays (zero_one, hinge, logistic), each with the shape of margin.

    Example:
        >>> margin_losses(np.array([0.0, 0.5]))
        (array([1., 0.]), array([1. , 0.5]), array([0.69314718, 0.47407698]))

    Details:
        - A margin of exactly 0 counts as a mistake.
        - The logarithm is the natural one.
        - Margins run from -1000 to 1000, and may be integers. The logistic loss must be
          right over this whole range, to six digits or to within 1e-9.
    """
    return (margin <= 0).astype(float), np.maximum(0.0, 1 - margin), np.logaddexp(0.0, -margin)


def poly_features(x: np.ndarray, degree: int, scale: float) -> np.ndarray:
    """The design matrix of a polynomial in x / scale.

    Args:
        x: shape (n,), the inputs.
        degree: the highest power, 0 or more.
        scale: a positive number that divides x.

    Returns:
        Shape (n, degree + 1). Column j holds (x / scale)^j, for j from 0 to degree.

    Example:
        >>> poly_features(np.array([1, 4]), 2, 2)
        array([[1.  , 0.5 , 0.25],
               [1.  , 2.  , 4.  ]])

    Details:
        - Column 0 is all ones, even where x is 0.
        - n >= 1. x is not sorted, and may hold large integers.
    """
    return np.vander(x / scale, degree + 1, increasing=True)


def fit_least_squares(A: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The weights w that minimize ||A w - y||^2.

    Args:
        A: shape (n, p), the design matrix. Use it as it is: add no column of ones.
        y: shape (n,), the labels.

    Returns:
        w, of shape (p,).

    Example:
        >>> fit_least_squares(np.array([[1, 0], [1, 1], [1, 2]]), np.array([0, 3, 3]))
        array([0.5, 1.5])

    Details:
        - n >= p >= 1, and the columns of A are linearly independent.
        - The entries of A may be integers, or very small numbers.
        - In graded cases the condition number of A is below 1e5, so the normal
          equations are accurate enough.
    """
    return np.asarray(np.linalg.lstsq(A, y, rcond=None)[0])


def fit_l2(A: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The weights w that minimize ||A w - y||^2 + lam ||w||^2.

    Args:
        A: shape (n, p), the design matrix. Use it as it is.
        y: shape (n,), the labels.
        lam: the penalty, 0 or more.

    Returns:
        w, of shape (p,).

    Example:
        >>> fit_l2(np.array([[1, 0], [1, 0], [0, 1]]), np.array([1, 3, 6]), 2.0)
        array([1., 2.])

    Details:
        - Every weight is penalized, also the first. Nothing is divided by n.
        - If lam > 0, p may be larger than n, and columns may repeat. If lam = 0, the
          columns are linearly independent.
        - A and y may hold integers even when lam is a fraction.
    """
    p = A.shape[1]
    # The penalty as p more rows, which avoids squaring the condition number.
    design = np.vstack([A, math.sqrt(lam) * np.eye(p)])
    return fit_least_squares(design, np.concatenate([y, np.zeros(p)]))


def knn_predict(
    x_train: np.ndarray, y_train: np.ndarray, x_query: np.ndarray, k: int
) -> np.ndarray:
    """For each query, the mean label of its k nearest training points.

    Args:
        x_train: shape (n,), the training inputs.
        y_train: shape (n,), their labels.
        x_query: shape (m,), the inputs at which to predict.
        k: the number of neighbours, from 1 to n.

    Returns:
        Shape (m,), one prediction for each query.

    Example:
        >>> knn_predict(np.array([0, 1, 5]), np.array([2, 3, 9]), np.array([0.25, 4.0]), 2)
        array([2.5, 6. ])

    Details:
        - Use exactly k neighbours. If two points are equally far from the query, the
          one with the lower index counts as nearer.
        - A training point that equals the query is a neighbour too.
        - m >= 1. Inputs are not sorted, and may repeat. The arrays may hold integers.
    """
    distances = np.abs(x_query[:, None] - x_train)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.asarray(y_train[nearest].mean(axis=1))


def kernel_smooth(
    x_train: np.ndarray, y_train: np.ndarray, x_query: np.ndarray, bandwidth: float
) -> np.ndarray:
    """For each query, the average of all labels, weighted by a Gaussian kernel.

    Args:
        x_train: shape (n,), the training inputs.
        y_train: shape (n,), their labels.
        x_query: shape (m,), the inputs at which to predict.
        bandwidth: h > 0. A point at distance d has the weight exp(-d^2 / (2 h^2)).

    Returns:
        Shape (m,), one prediction for each query.

    Example:
        >>> kernel_smooth(np.array([0, 2]), np.array([0, 10]), np.array([1, 2]), 1.0)
        array([5.        , 8.80797078])

    Details:
        - A query may be 1000 bandwidths from every training point, where each weight
          rounds to 0. The result must still be the true weighted average.
        - n >= 1 and m >= 1. Inputs are not sorted. The arrays may hold integers.
    """
    log_weights = -((x_query[:, None] - x_train) ** 2) / (2 * bandwidth**2)
    # A common factor cancels in the average, so make each query's largest weight 1.
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return np.asarray(weights @ y_train / weights.sum(axis=1))


def holdout_select(
    A: np.ndarray, y: np.ndarray, lams: np.ndarray, is_validation: np.ndarray
) -> float:
    """The penalty whose fit_l2 has the lowest MSE on the validation rows.

    Args:
        A: shape (n, p), the design matrix of all rows.
        y: shape (n,), the labels of all rows.
        lams: the candidate penalties, an array of positive numbers.
        is_validation: shape (n,), booleans. Fit on the rows where it is False, and
            measure the MSE on the rows where it is True.

    Returns:
        One of the values in lams (the value, not its index).

    Example:
        >>> A, y = np.array([[1], [1]]), np.array([4, 1])
        >>> holdout_select(A, y, np.array([0.1, 3.0, 50.0]), np.array([False, True]))
        3.0

    Details:
        - If several values are equally good, return the first of them in lams.
        - lams has at least one value, and is not sorted.
        - There is at least one row of each kind, and they may be in any order.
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
    """The test MSEs of six methods, all fitted to the same training data.

    Args:
        x_train: shape (n,), the training inputs.
        y_train: shape (n,), their labels.
        x_test: shape (m,), the test inputs.
        y_test: shape (m,), their labels.
        lams: the candidate penalties, an array of positive numbers.

    Returns:
        Shape (6,), the test MSE of each method in this order:
        [0], [1], [2]: least-squares polynomials of degree 1, 5 and 12;
        [3]: degree 12 by fit_l2, with the value in lams that is best on the test data;
        [4]: 5 nearest neighbours;
        [5]: the kernel smoother with bandwidth 0.5.

    Example:
        >>> x, x_test = np.linspace(-3, 3, 25), np.array([-2.2, 0.3, 2.9])
        >>> compare_methods(x, np.abs(x), x_test, np.abs(x_test), np.array([0.1, 1.0])).round(3)
        array([1.264, 0.006, 0.002, 0.027, 0.055, 0.033])

    Details:
        - Every polynomial uses poly_features with scale 3, whatever the range of x. The
          last two methods use x as it is.
        - Try every value in lams. There is at least one.
        - x_train has at least 13 different values, and m >= 1. No array is sorted.
    """
    predictions = []
    for degree in (1, 5, 12):
        A, A_test = poly_features(x_train, degree, 3), poly_features(x_test, degree, 3)
        predictions.append(A_test @ fit_least_squares(A, y_train))
    # The test labels choose lam, as in the lecture. The notebook measures what that costs.
    penalised = [A_test @ fit_l2(A, y_train, lam) for lam in lams]
    predictions.append(min(penalised, key=lambda p: mean_squared_error(y_test, p)))
    predictions.append(knn_predict(x_train, y_train, x_test, 5))
    predictions.append(kernel_smooth(x_train, y_train, x_test, 0.5))
    return np.array([mean_squared_error(y_test, p) for p in predictions])
