"""Double descent: random features, the minimum-norm fit, and where gradient descent ends."""

import math

import numpy as np


def relu_features(X: np.ndarray, W: np.ndarray) -> np.ndarray:
    """The random ReLU features max(0, XW) / sqrt(p).

    Args:
        X: shape (n, d), one input in each row.
        W: shape (d, p), one column of weights for each feature.

    Returns:
        Phi, of shape (n, p).

    Example:
        >>> relu_features(np.array([[1, 2]]), np.array([[1, 0, -1, 2], [0, 1, 0, 2]]))
        array([[0.5, 1. , 0. , 3. ]])

    Details:
        - The maximum is taken entry by entry.
        - The arrays may hold integers.
    """
    p = W.shape[1]
    return np.asarray(np.maximum(0, X @ W) / math.sqrt(p))


def min_norm_fit(Phi: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of all theta that minimize ||Phi theta - y||, the one with the smallest norm.

    Args:
        Phi: shape (n, p), the features, one example in each row. Add no intercept.
        y: shape (n,), the labels.

    Returns:
        theta, of shape (p,).

    Example:
        >>> min_norm_fit(np.array([[1, 2]]), np.array([5]))  # [5, 0] fits too, but is longer
        array([1., 2.])

    Details:
        - Phi may have any shape and any rank, and very large or very small entries. The
          arrays may hold integers.
        - A singular value counts as zero if it is at most 1e-10 times the largest. So a
          Phi of all zeros gives a theta of all zeros.
        - In graded cases each singular value is either rounding error or above 1e-6
          times the largest, so any cut-off between those two works.
    """
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    kept = s > 1e-10 * s.max()
    return np.asarray((y @ U[:, kept] / s[kept]) @ Vt[kept])


def ridge_dual(Phi: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The theta that minimizes ||Phi theta - y||^2 / (2n) + (lam / 2) ||theta||^2.

    Args:
        Phi: shape (n, p), the features, one example in each row.
        y: shape (n,), the labels.
        lam: the penalty, above 0.

    Returns:
        theta, of shape (p,).

    Example:
        >>> ridge_dual(np.array([[1, 0, 1], [0, 1, 0]]), np.array([6, 4]), 0.5)
        array([2., 2., 2.])

    Details:
        - There is no intercept: every entry of theta is penalized.
        - Phi may have any shape and any rank. The arrays may hold integers.
    """
    n = len(y)
    row_weights = np.linalg.solve(Phi @ Phi.T + n * lam * np.eye(n), y)
    return np.asarray(Phi.T @ row_weights)


def noise_amplification(n: int, p: int) -> float:
    """The expected ||theta||^2 of the minimum-norm fit to pure noise.

    Args:
        n: the number of examples, 1 or more.
        p: the number of features, 1 or more.

    Returns:
        One number. If n and p differ by 1 or less, it is math.inf.

    Example:
        >>> noise_amplification(10, 4)
        0.8

    Details:
        - All features and labels are independent N(0, 1).
    """
    slack = abs(n - p) - 1
    return min(n, p) / slack if slack > 0 else math.inf


def gradient_descent(
    Phi: np.ndarray, y: np.ndarray, theta0: np.ndarray, step: float, steps: int
) -> np.ndarray:
    """Gradient descent on the loss ||Phi theta - y||^2 / (2n).

    Args:
        Phi: shape (n, p), the features, one example in each row.
        y: shape (n,), the labels.
        theta0: shape (p,), the starting point. Do not change this array.
        step: the step size, above 0.
        steps: the number of steps, 0 or more.

    Returns:
        theta after exactly that many steps, of shape (p,).

    Example:
        >>> gradient_descent(np.array([[1, 0], [0, 2]]), np.array([4, 4]), np.array([0, 1]), 0.5, 1)
        array([1., 2.])

    Details:
        - Each step uses all n rows.
        - Never stop early, even if the steps become tiny or grow.
        - Phi, y and theta0 may hold integers.
    """
    theta = theta0.astype(float)
    for _ in range(steps):
        theta -= step / len(y) * (Phi.T @ (Phi @ theta - y))
    return theta


def gradient_descent_limit(Phi: np.ndarray, y: np.ndarray, theta0: np.ndarray) -> np.ndarray:
    """Where gradient_descent ends, for any step size small enough to converge.

    Args:
        Phi: shape (n, p), the features, one example in each row.
        y: shape (n,), the labels.
        theta0: shape (p,), the starting point. Do not change this array.

    Returns:
        The limit of theta, of shape (p,).

    Example:
        >>> gradient_descent_limit(np.array([[1, 1]]), np.array([5]), np.array([3, 0]))
        array([4., 1.])

    Details:
        - Use a formula, not a loop: convergence can take billions of steps.
        - Phi may have any shape and any rank, so an exact fit may not exist.
        - As in min_norm_fit, each singular value is either rounding error, which counts
          as zero, or above 1e-6 times the largest.
        - The arrays may hold integers.
    """
    # All steps lie in the row space, so their sum is the shortest fit to the first residual.
    return np.asarray(theta0 + min_norm_fit(Phi, y - Phi @ theta0))


def error_by_sample_size(
    Phi: np.ndarray, y: np.ndarray, Phi_test: np.ndarray, y_test: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The test MSE of the minimum-norm fit to the first m examples, for each m.

    Args:
        Phi: shape (n, p), the features, one example in each row.
        y: shape (n,), the labels.
        Phi_test: shape (t, p), the test features.
        y_test: shape (t,), the test labels.
        sizes: the values of m, an array of integers from 1 to n.

    Returns:
        Shape (len(sizes),). Entry i is the test MSE for m = sizes[i].

    Example:
        >>> Phi, y = np.array([[1, 0], [0, 1]]), np.array([1, 2])
        >>> error_by_sample_size(Phi, y, np.array([[1, 1]]), np.array([4]), np.array([1, 2]))
        array([9., 1.])

    Details:
        - The MSE is the mean over all t test rows. It is not divided by 2.
        - sizes is not sorted, and may repeat.
        - Phi may have any rank. The arrays may hold integers.
    """
    fits = [min_norm_fit(Phi[:m], y[:m]) for m in sizes]
    return np.array([np.mean((Phi_test @ theta - y_test) ** 2) for theta in fits])
