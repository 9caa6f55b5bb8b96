"""Model-written wrong solutions for assignment 2, each with the hint that it earns."""

import math

import numpy as np
from numpy import ndarray

from heldout.course import mistake
from solutions.hw2_double_descent import gradient_descent, min_norm_fit

SCALE = "Check the divisor: which size does it use, and to what power?"
ANY_RANK = "The matrix that you invert can be singular. Phi may have any shape and any rank."
PENALTY = "Set the gradient of the stated objective to zero. What multiplies lam?"
GRADIENT = "Differentiate the stated objective again, and watch the 2 and the n."
INTEGERS = "An array made from integers stays integer, and can't hold fractions."
FIRST_ROWS = "Each fit uses exactly the first m rows: those numbered 0 to m - 1."
MSE = "The MSE is the plain mean of the squared errors: no half, no root and no sum."


@mistake("relu_features", SCALE)
def features_unscaled(X: ndarray, W: ndarray) -> ndarray:
    return np.asarray(np.maximum(0, X @ W))


@mistake("relu_features", SCALE)
def scaled_by_inputs(X: ndarray, W: ndarray) -> ndarray:
    return np.asarray(np.maximum(0, X @ W) / math.sqrt(len(W)))


@mistake("relu_features", SCALE)
def scaled_without_root(X: ndarray, W: ndarray) -> ndarray:
    return np.asarray(np.maximum(0, X @ W) / W.shape[1])


@mistake("relu_features", "np.max reduces an axis. You need a maximum for each entry.")
def maximum_over_rows(X: ndarray, W: ndarray) -> ndarray:
    return np.asarray(np.max(X @ W, 0) / math.sqrt(W.shape[1]))


@mistake("relu_features", "The ReLU acts on the products, not on the inputs.")
def relu_before_weights(X: ndarray, W: ndarray) -> ndarray:
    return np.asarray(np.maximum(0, X) @ W / math.sqrt(W.shape[1]))


@mistake("min_norm_fit", ANY_RANK)
def normal_equations_only(Phi: ndarray, y: ndarray) -> ndarray:
    return np.linalg.solve(Phi.T @ Phi, Phi.T @ y)


@mistake("min_norm_fit", ANY_RANK)
def full_rank_assumed(Phi: ndarray, y: ndarray) -> ndarray:
    if Phi.shape[0] < Phi.shape[1]:
        return np.asarray(Phi.T @ np.linalg.solve(Phi @ Phi.T, y))
    return np.linalg.solve(Phi.T @ Phi, Phi.T @ y)


def _fit_above(Phi: ndarray, y: ndarray, floor: float) -> ndarray:
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    return np.asarray(Vt[s >= floor].T @ (U.T @ y / s)[s >= floor])


@mistake("min_norm_fit", "A zero singular value comes out as about 1e-16. Don't divide by it.")
def no_cutoff(Phi: ndarray, y: ndarray) -> ndarray:
    return _fit_above(Phi, y, 0)


@mistake("min_norm_fit", "Small compared with what? Rescaling Phi must not change its rank.")
def absolute_cutoff(Phi: ndarray, y: ndarray) -> ndarray:
    return _fit_above(Phi, y, 1e-10)


@mistake("min_norm_fit", "A tiny penalty is not no penalty: it weakens the small singular values.")
def tiny_ridge(Phi: ndarray, y: ndarray) -> ndarray:
    return np.linalg.solve(Phi.T @ Phi + 1e-8 * np.eye(Phi.shape[1]), Phi.T @ y)


def _dual_with(Phi: ndarray, y: ndarray, diagonal: float) -> ndarray:
    return np.asarray(Phi.T @ np.linalg.solve(Phi @ Phi.T + diagonal * np.eye(len(y)), y))


@mistake("ridge_dual", PENALTY)
def penalty_without_n(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    return _dual_with(Phi, y, lam)


@mistake("ridge_dual", PENALTY)
def penalty_times_p(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    return _dual_with(Phi, y, Phi.shape[1] * lam)


@mistake("ridge_dual", "The solve gives a weight for each row. theta has one for each column.")
def row_weights_returned(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    return np.linalg.solve(Phi @ Phi.T + len(y) * lam * np.eye(len(y)), y)


@mistake("ridge_dual", "There is no intercept here, so every entry of theta is penalized.")
def first_weight_exempt(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    penalty = np.diag([0.0] + [len(y) * lam] * (Phi.shape[1] - 1))
    return np.linalg.solve(Phi.T @ Phi + penalty, Phi.T @ y)


@mistake("ridge_dual", INTEGERS)
def penalty_truncated(Phi: ndarray, y: ndarray, lam: float) -> ndarray:
    gram = Phi @ Phi.T
    np.fill_diagonal(gram, gram.diagonal() + len(y) * lam)
    return np.asarray(Phi.T @ np.linalg.solve(gram, y))


@mistake("noise_amplification", "The two sides of p = n have different numerators.")
def one_numerator(n: int, p: int) -> float:
    return p / (abs(n - p) - 1) if abs(n - p) > 1 else math.inf


@mistake("noise_amplification", "An expected square cannot be negative. Where is it infinite?")
def never_infinite(n: int, p: int) -> float:
    return min(n, p) / (abs(n - p) - 1)


@mistake("noise_amplification", "The expectation is infinite beside p = n too, not only at it.")
def infinite_only_at_n(n: int, p: int) -> float:
    return min(n, p) / (abs(n - p) - 1) if n != p else math.inf


@mistake("noise_amplification", "Look again at the denominators: each is less than |n - p|.")
def minus_one_dropped(n: int, p: int) -> float:
    return min(n, p) / abs(n - p) if abs(n - p) > 1 else math.inf


def _descend(Phi: ndarray, y: ndarray, theta: ndarray, rate: float, steps: int) -> ndarray:
    for _ in range(steps):
        theta = theta - rate * Phi.T @ (Phi @ theta - y)
    return theta


@mistake("gradient_descent", GRADIENT)
def gradient_summed(Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int) -> ndarray:
    return _descend(Phi, y, theta0, step, steps)


@mistake("gradient_descent", GRADIENT)
def gradient_doubled(Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int) -> ndarray:
    return _descend(Phi, y, theta0, 2 * step / len(y), steps)


@mistake("gradient_descent", "The first step starts at theta0, wherever that is.")
def starts_at_zero(Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int) -> ndarray:
    return _descend(Phi, y, np.zeros(len(theta0)), step / len(y), steps)


@mistake("gradient_descent", "Count your updates. How many are made when steps is 1?")
def one_step_short(Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int) -> ndarray:
    return _descend(Phi, y, theta0, step / len(y), steps - 1)


@mistake("gradient_descent", "A second name for an array is not a copy, and -= changes it.")
def start_changed(Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int) -> ndarray:
    theta = theta0
    for _ in range(steps):
        theta -= step * Phi.T @ (Phi @ theta - y) / len(y)
    return theta


@mistake("gradient_descent", INTEGERS)
def integer_copy(Phi: ndarray, y: ndarray, theta0: ndarray, step: float, steps: int) -> ndarray:
    theta = theta0.copy()
    for _ in range(steps):
        theta -= step * Phi.T @ (Phi @ theta - y) / len(y)
    return theta


@mistake("gradient_descent_limit", "That is the limit from zero. What can no step remove?")
def start_forgotten(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    return min_norm_fit(Phi, y)


@mistake("gradient_descent_limit", "Only part of theta0 remains. Does your answer still fit y?")
def whole_start_kept(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    return np.asarray(theta0 + min_norm_fit(Phi, y))


@mistake("gradient_descent_limit", "That is how far theta travels, not where it ends.")
def journey_returned(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    return min_norm_fit(Phi, y - Phi @ theta0)


@mistake("gradient_descent_limit", ANY_RANK)
def independent_rows_assumed(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    return np.asarray(theta0 + Phi.T @ np.linalg.solve(Phi @ Phi.T, y - Phi @ theta0))


@mistake("gradient_descent_limit", "No fixed number of steps is enough. Find a closed form.")
def limit_by_stepping(Phi: ndarray, y: ndarray, theta0: ndarray) -> ndarray:
    return gradient_descent(Phi, y, theta0, len(y) / float(np.linalg.norm(Phi, 2)) ** 2, 1000)


def _miss(Phi: ndarray, y: ndarray, rows: slice, Phi_test: ndarray, y_test: ndarray) -> float:
    return float(np.mean((Phi_test @ min_norm_fit(Phi[rows], y[rows]) - y_test) ** 2))


@mistake("error_by_sample_size", "Score each fit on the test set, not on the rows that it saw.")
def scored_on_training_rows(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> list[float]:
    return [_miss(Phi, y, slice(m), Phi[:m], y[:m]) for m in sizes]


@mistake("error_by_sample_size", FIRST_ROWS)
def one_row_too_many(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> list[float]:
    return [_miss(Phi, y, slice(m + 1), Phi_test, y_test) for m in sizes]


@mistake("error_by_sample_size", "Entry i of the result belongs to sizes[i], sorted or not.")
def sizes_sorted(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> list[float]:
    return [_miss(Phi, y, slice(m), Phi_test, y_test) for m in sorted(sizes)]


@mistake("error_by_sample_size", MSE)
def error_halved(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> list[float]:
    return [_miss(Phi, y, slice(m), Phi_test, y_test) / 2 for m in sizes]


@mistake("error_by_sample_size", INTEGERS)
def errors_truncated(
    Phi: ndarray, y: ndarray, Phi_test: ndarray, y_test: ndarray, sizes: ndarray
) -> ndarray:
    errors = np.zeros_like(sizes)
    errors[:] = [_miss(Phi, y, slice(m), Phi_test, y_test) for m in sizes]
    return errors
