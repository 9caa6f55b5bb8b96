"""Double descent: random features, the minimum-norm fit, and where gradient descent ends."""

import math

import numpy as np


def relu_features(X: np.ndarray, W: np.ndarray) -> np.ndarray:
    """The (n, p) matrix of random ReLU features, max(0, XW) / sqrt(p).

    X: (n, d) inputs, one in each row. W: (d, p) weights, one column for each feature. Either
    may hold integers. The maximum is taken entry by entry.

    >>> relu_features(np.array([[1, 2]]), np.array([[1, 0, -1, 2], [0, 1, 0, 2]]))
    array([[0.5, 1. , 0. , 3. ]])
    """
    p = W.shape[1]
    return np.asarray(np.maximum(0, X @ W) / math.sqrt(p))


def min_norm_fit(Phi: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of all theta that minimise ||Phi theta - y||, the one of least norm. Shape (p,).

    Phi: (n, p), of any shape, rank and scale, used as it is: no intercept is added. y: (n,).
    Either may hold integers. Singular values up to and including 1e-10 times the largest count
    as zero, so a Phi of all zeros gives a theta of all zeros. Each singular value is either
    rounding noise or above 1e-6 times the largest, so any cut-off in that gap will do.

    >>> min_norm_fit(np.array([[1, 2]]), np.array([5]))  # [5, 0] fits too, but is longer
    array([1., 2.])
    """
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    kept = s > 1e-10 * s.max()
    return np.asarray((y @ U[:, kept] / s[kept]) @ Vt[kept])


def ridge_dual(Phi: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """The theta that minimises ||Phi theta - y||^2 / (2n) + (lam / 2) ||theta||^2. Shape (p,).

    Phi: (n, p), of any shape and rank, used as it is: there is no intercept, and every entry of
    theta is penalised. y: (n,). Either may hold integers. lam > 0.

    >>> ridge_dual(np.array([[1, 0, 1], [0, 1, 0]]), np.array([6, 4]), 0.5)
    array([2., 2., 2.])
    """
    n = len(y)
    row_weights = np.linalg.solve(Phi @ Phi.T + n * lam * np.eye(n), y)
    return np.asarray(Phi.T @ row_weights)


def noise_amplification(n: int, p: int) -> float:
    """The expected ||theta||^2 of the minimum-norm fit of p Gaussian features to n noise labels.

    n >= 1 and p >= 1. Features and labels are all independent N(0, 1). Where n and p differ by
    1 or less the expectation is infinite: return math.inf.

    >>> noise_amplification(10, 4)
    0.8
    """
    slack = abs(n - p) - 1
    return min(n, p) / slack if slack > 0 else math.inf


def gradient_descent(
    Phi: np.ndarray, y: np.ndarray, theta0: np.ndarray, step: float, steps: int
) -> np.ndarray:
    """theta after exactly `steps` steps of gradient descent on ||Phi theta - y||^2 / (2n).

    Phi: (n, p). y: (n,). theta0: (p,), the start, which must not be changed. Any of them may
    hold integers. Each step uses all n rows and has step size `step` > 0. steps >= 0. Do not
    stop early, whether the steps become tiny or grow. Return shape (p,).

    >>> gradient_descent(np.array([[1, 0], [0, 2]]), np.array([4, 4]), np.array([0, 1]), 0.5, 1)
    array([1., 2.])
    """
    theta = theta0.astype(float)
    for _ in range(steps):
        theta -= step / len(y) * (Phi.T @ (Phi @ theta - y))
    return theta


def gradient_descent_limit(Phi: np.ndarray, y: np.ndarray, theta0: np.ndarray) -> np.ndarray:
    """Where gradient_descent from theta0 ends, for any step small enough to converge. Shape (p,).

    Phi: (n, p), of any shape and rank, so an exact fit need not exist. y: (n,). theta0: (p,),
    which must not be changed. Any of them may hold integers. As in min_norm_fit, each singular
    value is either rounding noise, which counts as zero, or above 1e-6 times the largest. Use a
    closed form: the steps themselves could take billions of rounds.

    >>> gradient_descent_limit(np.array([[1, 1]]), np.array([5]), np.array([3, 0]))
    array([4., 1.])
    """
    # The whole journey lies in the row space, so it is the shortest fit to the first residual.
    return np.asarray(theta0 + min_norm_fit(Phi, y - Phi @ theta0))


def error_by_sample_size(
    Phi: np.ndarray, y: np.ndarray, Phi_test: np.ndarray, y_test: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each m in sizes, the test MSE of the minimum-norm fit to the first m rows of Phi and y.

    Phi: (n, p), of any rank. y: (n,). Phi_test: (t, p). y_test: (t,). Any of them may hold
    integers. sizes: whole numbers from 1 to n, in any order, possibly repeated. Return one MSE
    for each, in the order given. The MSE is the mean squared error over all t rows, not halved.

    >>> Phi, y = np.array([[1, 0], [0, 1]]), np.array([1, 2])
    >>> error_by_sample_size(Phi, y, np.array([[1, 1]]), np.array([4]), np.array([1, 2]))
    array([9., 1.])
    """
    fits = [min_norm_fit(Phi[:m], y[:m]) for m in sizes]
    return np.array([np.mean((Phi_test @ theta - y_test) ** 2) for theta in fits])
