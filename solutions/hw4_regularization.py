"""Regularization: ridge as a filter and as a prior, the lasso, and penalties in disguise."""

import numpy as np


def ridge_filter(s: np.ndarray, n: int, lam: float) -> np.ndarray:
    """The share of each singular direction that ridge keeps, when fitted on n rows.

    s: (r,) singular values, each >= 0, in any order. n >= 1 need not equal r, and lam > 0.
    Return (r,), in the order of s.

    >>> ridge_filter(np.array([6.0, 2.0, 0.0]), 8, 0.5)
    array([0.9, 0.5, 0. ])
    """
    return np.asarray(s**2 / (s**2 + n * lam))


def filtered_fit(Phi: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The least-squares coefficients, with singular direction i multiplied by weights[i].

    Phi: (n, p), tall, square or wide, of any rank and in any units; no intercept is added.
    y: (n,). weights: (min(n, p),), any real numbers, the first for the largest singular value.
    A singular value of at most 1e-10 times the largest adds nothing, whatever its weight, so
    a Phi of zeros gives zeros. Among the others, equal singular values have equal weights.
    Return (p,).

    >>> filtered_fit(np.array([[1, 0], [0, 2]]), np.array([3, 8]), np.array([1.0, 0.5]))
    array([1.5, 4. ])
    """
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    kept = s > 1e-10 * s.max()
    return np.asarray((weights * (y @ U))[kept] / s[kept] @ Vt[kept])


def gaussian_posterior(
    X: np.ndarray, y: np.ndarray, sigma: float, tau: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior of theta in the model y = theta[0] + X @ theta[1:] + noise.

    X: (n, p), with no column of ones; it need not be centred, and may have any shape and rank.
    y: (n,). The noise is N(0, sigma^2), each slope's prior is N(0, tau^2), and the intercept's
    is flat. sigma > 0 and tau > 0 are standard deviations.

    Return (mean, covariance), of shapes (p + 1,) and (p + 1, p + 1), intercept first.

    >>> mean, covariance = gaussian_posterior(np.array([[-1], [1]]), np.array([1, 5]), 2.0, 2.0)
    >>> mean, np.diag(covariance)
    (array([3.        , 1.33333333]), array([2.        , 1.33333333]))
    """
    n, p = X.shape
    A = np.column_stack([np.ones(n), X])
    prior_precision = np.diag([0.0] + [1 / tau**2] * p)
    covariance = np.linalg.inv(A.T @ A / sigma**2 + prior_precision)
    return covariance @ A.T @ y / sigma**2, covariance


def predictive_std(X_new: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The posterior standard deviation of theta[0] + x @ theta[1:] for each row x of X_new.

    X_new: (m, p), with no column of ones. covariance: (p + 1, p + 1), that of theta, intercept
    first; it is symmetric and positive definite. The noise of a new observation is not
    included. Return (m,).

    >>> predictive_std(np.array([[0], [2]]), np.array([[9.0, 0.0], [0.0, 4.0]]))
    array([3., 5.])
    """
    A = np.column_stack([np.ones(len(X_new)), X_new])
    return np.asarray(np.sqrt(np.sum(A @ covariance * A, axis=1)))


def soft_threshold(z: float | np.ndarray, lam: float) -> float | np.ndarray:
    """Move each entry of z towards zero by lam, stopping at zero.

    z: a single number, or an array of any shape, which may hold integers. lam >= 0.
    Return a number for a number, and otherwise a new array of the same shape.

    >>> soft_threshold(np.array([-3.0, 0.5, 2.0]), 1.0)
    array([-2.,  0.,  1.])
    """
    shrunk: float | np.ndarray = np.maximum(z - lam, 0.0) + np.minimum(z + lam, 0.0)
    return shrunk


def lasso_lambda_max(X: np.ndarray, y: np.ndarray) -> float:
    """The least lam >= 0 at which theta = 0 minimizes |X theta - y|^2 / (2n) + lam |theta|_1.

    X: (n, p). y: (n,). Use them as given: no intercept, no centring and no scaling.

    >>> lasso_lambda_max(np.array([[1, 0], [0, 2]]), np.array([4, 3]))
    3.0
    """
    return float(np.max(np.abs(X.T @ y)) / len(y))


def lasso_coordinate_descent(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The theta that minimizes |X theta - y|^2 / (2n) + lam |theta|_1.

    X: (n, p); p may exceed n. No column is all zero, but the columns may differ in scale and be
    strongly correlated. y: (n,). Either may hold integers. Use them as given: no intercept, no
    centring and no scaling. lam > 0, and the minimizer is unique.

    Start from zero and sweep over the columns in order. Stop after a sweep in which no
    coordinate moved by 1e-8 or more. That can take hundreds of sweeps, though no graded input
    needs 1000. Return (p,).

    >>> lasso_coordinate_descent(np.array([[1, 0], [0, 2]]), np.array([4, 3]), 2.5)
    array([0.  , 0.25])
    """
    n, p = X.shape
    theta = np.zeros(p)
    residual = y.astype(float)
    curvature = np.mean(X**2, axis=0)
    while True:
        before = theta.copy()
        for j, column in enumerate(X.T):
            # The pull on coordinate j, with its own contribution taken out of the fit.
            pull = column @ residual / n + curvature[j] * theta[j]
            theta[j] = soft_threshold(pull, lam) / curvature[j]
            residual -= (theta[j] - before[j]) * column
        if np.max(np.abs(theta - before)) < 1e-8:
            return theta


def relaxed_lasso(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Least squares on the columns that the lasso keeps, and zero for the others.

    X, y and lam are as for lasso_coordinate_descent, and again there is no intercept. A column
    is kept if its lasso coefficient exceeds 1e-6 in absolute value; in graded cases, each one
    is either zero or far above that. The kept columns are linearly independent, and there may
    be none. Return (p,).

    >>> relaxed_lasso(np.array([[1, 0], [0, 2]]), np.array([4, 3]), 2.5)
    array([0. , 1.5])
    """
    support = np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-6
    theta = np.zeros(len(support))
    theta[support] = np.linalg.lstsq(X[:, support], y, rcond=None)[0]
    return theta


def early_stopping_filter(s: np.ndarray, n: int, step: float, steps: int) -> np.ndarray:
    """The share of each singular direction fitted by `steps` steps of gradient descent from 0.

    s: (r,) singular values, each >= 0, in any order. n >= 1 is the number of rows, step > 0 and
    steps >= 0. Don't loop over the steps: the experiment asks for a million. A long step
    overshoots, so a share may lie outside [0, 1]: leave it so. Return (r,), in the order of s.

    >>> early_stopping_filter(np.array([2.0, 1.0, 0.0]), 2, 0.25, 2)
    array([0.75    , 0.234375, 0.      ])
    """
    return np.asarray(1 - (1 - step * s**2 / n) ** steps)


def ridge_as_data(X: np.ndarray, y: np.ndarray, lam: float) -> tuple[np.ndarray, np.ndarray]:
    """A data set on which plain least squares gives the ridge fit of X and y, with no intercept.

    X: (n, p). y: (n,). Either may hold integers. lam >= 0. Return (X', y'), of shapes (n + p, p)
    and (n + p,): the real rows, then one made-up row for each column, in order. Made-up row j
    has sqrt(n lam) in column j, zeros elsewhere, and the label 0. Add the rows even if lam is 0.

    >>> X_more, y_more = ridge_as_data(np.array([[1.0], [2.0]]), np.array([5.0, 7.0]), 4.5)
    >>> X_more.tolist(), y_more.tolist()
    ([[1.0], [2.0], [3.0]], [5.0, 7.0, 0.0])
    """
    n, p = X.shape
    return np.vstack([X, np.sqrt(n * lam) * np.eye(p)]), np.concatenate([y, np.zeros(p)])


def noisy_copies(X: np.ndarray, y: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """K copies of a data set, each with its own noise added to the inputs.

    X: (n, p), which may hold integers. y: (n,). noise: (K, n, p), K >= 1. Return (X', y'), of
    shapes (K n, p) and (K n,): all the rows of X + noise[0], then all those of X + noise[1], and
    so on. Each row keeps its label. The clean rows are not included.

    >>> noise = np.array([[[0.5], [0.0]], [[-0.5], [0.25]]])
    >>> X_more, y_more = noisy_copies(np.array([[1.0], [2.0]]), np.array([5.0, 7.0]), noise)
    >>> X_more.tolist(), y_more.tolist()
    ([[1.5], [2.0], [0.5], [2.25]], [5.0, 7.0, 5.0, 7.0])
    """
    return np.concatenate(X + noise), np.tile(y, len(noise))


def ridge_versus_lasso(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray, lams: np.ndarray
) -> tuple[float, float]:
    """(least test MSE of ridge, least test MSE of the lasso), each over all of `lams`.

    X: (n, p) and y: (n,) are for fitting; p may exceed n. X_test: (m, p). y_test: (m,). Use them
    as given: no intercept, no centring and no scaling. lams: one or more positive values, in any
    order. Each method gets its own best lam. Ridge adds lam |theta|^2 / 2 to the loss
    |X theta - y|^2 / (2n), and the lasso adds lam |theta|_1. The MSE is not halved.

    >>> X, y = np.array([[1.0], [-1.0]]), np.array([4.0, -4.0])
    >>> np.round(ridge_versus_lasso(X, y, X, y / 4, np.array([1.0, 0.5])), 6)
    array([1., 4.])
    """
    s = np.linalg.svd(X, compute_uv=False)
    ridge = [filtered_fit(X, y, ridge_filter(s, len(y), lam)) for lam in lams]
    lasso = [lasso_coordinate_descent(X, y, lam) for lam in lams]
    ridge_error, lasso_error = (
        min(float(np.mean((X_test @ theta - y_test) ** 2)) for theta in fits)
        for fits in (ridge, lasso)
    )
    return ridge_error, lasso_error


def shrinkage_errors(z: np.ndarray, theta: np.ndarray, lam: float) -> tuple[float, float]:
    """(ridge's error, the lasso's error) as estimates of theta in an orthonormal design.

    z: (draws, p); each row is a noisy least-squares estimate of theta, (p,). lam >= 0. Ridge
    turns a row into z / (1 + lam), and the lasso soft-thresholds it by lam. An error is the
    squared distance to theta, summed over the p coordinates and averaged over the rows.

    >>> shrinkage_errors(np.array([[4.0, 1.0], [2.0, -1.0]]), np.array([3.0, 0.0]), 1.0)
    (2.75, 2.0)
    """
    ridge, lasso = (
        float(np.sum((estimate - theta) ** 2) / len(z))
        for estimate in (z / (1 + lam), soft_threshold(z, lam))
    )
    return ridge, lasso
