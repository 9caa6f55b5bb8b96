"""Regularization: ridge as a filter and as a prior, the lasso, and penalties in disguise."""

import numpy as np


def ridge_filter(s: np.ndarray, n: int, lam: float) -> np.ndarray:
    """The share of each singular direction that ridge keeps.

    Args:
        s: (r,) singular values, each >= 0, in any order.
        n: the number of training rows, at least 1.
        lam: the penalty, above 0.

    Returns:
        (r,) shares, in the order of s.

    Example:
        >>> ridge_filter(np.array([6.0, 2.0, 0.0]), 8, 0.5)
        array([0.9, 0.5, 0. ])

    Details:
        - n need not equal r.
        - s may hold integers.
    """
    return np.asarray(s**2 / (s**2 + n * lam))


def filtered_fit(Phi: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The least-squares coefficients, with singular direction i multiplied by weights[i].

    Args:
        Phi: (n, p) design matrix: tall, square or wide, and of any rank.
        y: (n,) labels.
        weights: (min(n, p),) any real numbers. The first is for the largest singular value.

    Returns:
        (p,) coefficients. No intercept is added.

    Example:
        >>> filtered_fit(np.array([[1, 0], [0, 2]]), np.array([3, 8]), np.array([1.0, 0.5]))
        array([1.5, 4. ])

    Details:
        - Skip a singular value that is at most 1e-10 times the largest, whatever its weight.
          So a Phi of zeros gives zeros.
        - Phi may be in any units: all of its entries may be tiny, or huge.
        - Equal singular values have equal weights, unless they are skipped.
        - The arrays may hold integers.
    """
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    kept = s > 1e-10 * s.max()
    return np.asarray((weights * (y @ U))[kept] / s[kept] @ Vt[kept])


def gaussian_posterior(
    X: np.ndarray, y: np.ndarray, sigma: float, tau: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior of theta in the model y = theta[0] + X @ theta[1:] + noise.

    Args:
        X: (n, p) inputs, with no column of ones.
        y: (n,) labels.
        sigma: the standard deviation of the Gaussian noise, above 0.
        tau: the standard deviation of each slope's prior N(0, tau^2), above 0.

    Returns:
        (mean, covariance), of shapes (p + 1,) and (p + 1, p + 1), intercept first.

    Example:
        >>> mean, covariance = gaussian_posterior(np.array([[-1], [1]]), np.array([1, 5]), 2.0, 2.0)
        >>> mean, np.diag(covariance)
        (array([3.        , 1.33333333]), array([2.        , 1.33333333]))

    Details:
        - The prior of the intercept is flat.
        - X need not be centered. p may exceed n, and columns may repeat.
        - X and y may hold integers.
    """
    n, p = X.shape
    A = np.column_stack([np.ones(n), X])
    prior_precision = np.diag([0.0] + [1 / tau**2] * p)
    covariance = np.linalg.inv(A.T @ A / sigma**2 + prior_precision)
    return covariance @ A.T @ y / sigma**2, covariance


def predictive_std(X_new: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The posterior standard deviation of theta[0] + x @ theta[1:], for each row x of X_new.

    Args:
        X_new: (m, p) inputs, with no column of ones.
        covariance: (p + 1, p + 1) covariance of theta, intercept first.

    Returns:
        (m,) standard deviations.

    Example:
        >>> predictive_std(np.array([[0], [2]]), np.array([[9.0, 0.0], [0.0, 4.0]]))
        array([3., 5.])

    Details:
        - Do not add the noise of a new observation.
        - covariance is symmetric and positive definite. X_new may hold integers.
    """
    A = np.column_stack([np.ones(len(X_new)), X_new])
    return np.asarray(np.sqrt(np.sum(A @ covariance * A, axis=1)))


def soft_threshold(z: float | np.ndarray, lam: float) -> float | np.ndarray:
    """Move each entry of z towards zero by lam, stopping at zero.

    Args:
        z: a single number, or an array of any shape.
        lam: the threshold, at least 0.

    Returns:
        A number for a number. For an array, a new array of the same shape.

    Example:
        >>> soft_threshold(np.array([-3.0, 0.5, 2.0]), 1.0)
        array([-2.,  0.,  1.])

    Details:
        - An entry of size exactly lam becomes 0.
        - z may hold integers.
    """
    shrunk: float | np.ndarray = np.maximum(z - lam, 0.0) + np.minimum(z + lam, 0.0)
    return shrunk


def lasso_lambda_max(X: np.ndarray, y: np.ndarray) -> float:
    """The least lam at which all of the lasso's coefficients are zero.

    Args:
        X: (n, p) inputs.
        y: (n,) labels.

    Returns:
        The least lam >= 0 at which theta = 0 minimizes |X theta - y|^2 / (2n) + lam |theta|_1.

    Example:
        >>> lasso_lambda_max(np.array([[1, 0], [0, 2]]), np.array([4, 3]))
        3.0

    Details:
        - Use X and y as given: no intercept, no centering and no scaling.
        - X and y may hold integers.
    """
    return float(np.max(np.abs(X.T @ y)) / len(y))


def lasso_coordinate_descent(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Fit the lasso by coordinate descent.

    Args:
        X: (n, p) inputs. p may exceed n.
        y: (n,) labels.
        lam: the penalty, above 0.

    Returns:
        (p,) the theta that minimizes |X theta - y|^2 / (2n) + lam |theta|_1.

    Example:
        >>> lasso_coordinate_descent(np.array([[1, 0], [0, 2]]), np.array([4, 3]), 2.5)
        array([0.  , 0.25])

    Details:
        - Start from zero. One sweep updates every coordinate once, in order.
        - Stop after a sweep in which no coordinate moved by 1e-8 or more. That can take
          hundreds of sweeps, but no graded input needs 1000.
        - Use X and y as given: no intercept, no centering and no scaling.
        - Columns may differ in scale and be strongly correlated. No column is all zero,
          and the minimizer is unique.
        - X and y may hold integers.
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
    """Least squares on the columns that the lasso keeps.

    Args:
        X, y, lam: as for lasso_coordinate_descent. Again there is no intercept.

    Returns:
        (p,) the refitted coefficient of each kept column, and 0 for every other column.

    Example:
        >>> relaxed_lasso(np.array([[1, 0], [0, 2]]), np.array([4, 3]), 2.5)
        array([0. , 1.5])

    Details:
        - Keep a column if its lasso coefficient is above 1e-6 in absolute value. In graded
          cases, each coefficient is either zero or far above that.
        - The kept columns are linearly independent. There may be none.
        - X and y may hold integers.
    """
    support = np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-6
    theta = np.zeros(len(support))
    theta[support] = np.linalg.lstsq(X[:, support], y, rcond=None)[0]
    return theta


def early_stopping_filter(s: np.ndarray, n: int, step: float, steps: int) -> np.ndarray:
    """The share of each singular direction that gradient descent from zero has fitted.

    Args:
        s: (r,) singular values, each >= 0, in any order.
        n: the number of training rows, at least 1.
        step: the step size, above 0.
        steps: the number of steps taken, at least 0.

    Returns:
        (r,) shares, in the order of s.

    Example:
        >>> early_stopping_filter(np.array([2.0, 1.0, 0.0]), 2, 0.25, 2)
        array([0.75    , 0.234375, 0.      ])

    Details:
        - Do not loop over the steps: the experiment asks for a million.
        - With a long step, a share can be below 0 or above 1. Return it as it is.
        - s may hold integers.
    """
    return np.asarray(1 - (1 - step * s**2 / n) ** steps)


def ridge_as_data(X: np.ndarray, y: np.ndarray, lam: float) -> tuple[np.ndarray, np.ndarray]:
    """A data set on which plain least squares gives the ridge fit of X and y.

    Args:
        X: (n, p) inputs. There is no intercept.
        y: (n,) labels.
        lam: the penalty, at least 0.

    Returns:
        (X', y'), of shapes (n + p, p) and (n + p,): the real rows, then p made-up rows.
        Made-up row j has sqrt(n lam) in column j, zeros elsewhere, and the label 0.

    Example:
        >>> X_more, y_more = ridge_as_data(np.array([[1.0], [2.0]]), np.array([5.0, 7.0]), 4.5)
        >>> X_more.tolist(), y_more.tolist()
        ([[1.0], [2.0], [3.0]], [5.0, 7.0, 0.0])

    Details:
        - Add the rows even if lam is 0.
        - X and y may hold integers.
    """
    n, p = X.shape
    return np.vstack([X, np.sqrt(n * lam) * np.eye(p)]), np.concatenate([y, np.zeros(p)])


def noisy_copies(X: np.ndarray, y: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """K copies of a data set, each with its own noise added to the inputs.

    Args:
        X: (n, p) inputs.
        y: (n,) labels.
        noise: (K, n, p) the noise for each copy, with K >= 1.

    Returns:
        (X', y'), of shapes (K n, p) and (K n,): all the rows of X + noise[0], then all
        those of X + noise[1], and so on. Each row keeps its label.

    Example:
        >>> noise = np.array([[[0.5], [0.0]], [[-0.5], [0.25]]])
        >>> X_more, y_more = noisy_copies(np.array([[1.0], [2.0]]), np.array([5.0, 7.0]), noise)
        >>> X_more.tolist(), y_more.tolist()
        ([[1.5], [2.0], [0.5], [2.25]], [5.0, 7.0, 5.0, 7.0])

    Details:
        - Do not include the clean rows.
        - X and y may hold integers.
    """
    return np.concatenate(X + noise), np.tile(y, len(noise))


def ridge_versus_lasso(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray, lams: np.ndarray
) -> tuple[float, float]:
    """The least test error that ridge reaches, and the least that the lasso reaches.

    Args:
        X, y: (n, p) and (n,), the rows to fit. p may exceed n.
        X_test, y_test: (m, p) and (m,), the rows to score.
        lams: the penalties to try: one or more, all positive, in any order.

    Returns:
        (least test MSE of ridge, least test MSE of the lasso). Each has its own best lam.

    Example:
        >>> X, y = np.array([[1.0], [-1.0]]), np.array([4.0, -4.0])
        >>> np.round(ridge_versus_lasso(X, y, X, y / 4, np.array([1.0, 0.5])), 6)
        array([1., 4.])

    Details:
        - The loss is |X theta - y|^2 / (2n). Ridge adds lam |theta|^2 / 2 to it, and the
          lasso adds lam |theta|_1. The test MSE is not halved.
        - Use the data as given: no intercept, no centering and no scaling.
        - The arrays may hold integers.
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
    """How far the two estimates of Exercise 4 are from the true coefficients.

    Args:
        z: (draws, p). Each row is the least-squares estimate from one noisy data set.
        theta: (p,) the true coefficients.
        lam: the penalty of both methods, at least 0.

    Returns:
        (ridge's error, the lasso's error). An error is the squared distance from the
        estimate to theta: summed over the p coordinates, and averaged over the rows.

    Example:
        >>> shrinkage_errors(np.array([[4.0, 1.0], [2.0, -1.0]]), np.array([3.0, 0.0]), 1.0)
        (2.75, 2.0)

    Details:
        - The estimates minimize the objectives of ridge_versus_lasso when X'X = n I.
          Then they depend on the data only through z = X'y / n.
        - z and theta may hold integers.
    """
    ridge, lasso = (
        float(np.sum((estimate - theta) ** 2) / len(z))
        for estimate in (z / (1 + lam), soft_threshold(z, lam))
    )
    return ridge, lasso
