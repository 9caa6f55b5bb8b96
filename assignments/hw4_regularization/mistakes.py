"""Model-written wrong solutions for assignment 4, each with the hint that it earns."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array

from heldout.course import mistake
from solutions.hw4_regularization import lasso_coordinate_descent, soft_threshold

Pair = tuple[Array, Array]

MEAN_LOSS = "The loss is an average over the n rows. Where does that n appear in your formula?"
ROWS = "n is the number of training rows, which the length of s does not tell you."
SQUARED = "Doubling the data makes the loss four times as curved. Does s enter yours that way?"
SIGNS = "A negative value can be just as far from zero as a positive one."
AS_GIVEN = "Use X and y as given: no intercept, no centering and no scaling."
WHOLE = "An array made from an integer array holds integers, and drops the fractions put in it."
NOT_YOURS = "This writes into an array that belongs to the caller. Work on a copy."
TOO_SOON = "Yours stops too soon. It must go on until no coordinate at all moves by 1e-8."
LARGEST = "Yours tests the change of the largest coefficient. Test the largest change instead."
ON_LAM = "What does yours do with an entry whose size is exactly lam?"


@mistake("ridge_filter", MEAN_LOSS)
def penalty_without_n(s: Array, n: int, lam: float) -> Array:
    return np.asarray(s**2 / (s**2 + lam))


@mistake("ridge_filter", ROWS)
def n_from_the_spectrum(s: Array, n: int, lam: float) -> Array:
    return np.asarray(s**2 / (s**2 + len(s) * lam))


@mistake("ridge_filter", "A share tends to 1 for a large s. Dividing by s is the next task's job.")
def share_over_s(s: Array, n: int, lam: float) -> Array:
    return np.asarray(s / (s**2 + n * lam))


def _filtered(Phi: Array, y: Array, weights: Array, keep: Callable[[Array], Array]) -> Array:
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    return np.asarray(Vt.T @ np.where(keep(s), weights * (U.T @ y) / s, 0))


@mistake("filtered_fit", "A singular value can be zero, or rounding noise. What should it add?")
def no_cut_off(Phi: Array, y: Array, weights: Array) -> Array:
    return _filtered(Phi, y, weights, lambda s: s >= 0)


@mistake("filtered_fit", "Whether a singular value is negligible cannot depend on Phi's units.")
def absolute_cut_off(Phi: Array, y: Array, weights: Array) -> Array:
    return _filtered(Phi, y, weights, lambda s: s > 1e-10)


@mistake("filtered_fit", "A weight belongs to a singular direction, the largest one first.")
def weights_reversed(Phi: Array, y: Array, weights: Array) -> Array:
    return _filtered(Phi, y, weights[::-1], lambda s: s > 1e-10 * s[0])


@mistake("filtered_fit", "Are the vectors v the rows or the columns of what numpy's svd returns?")
def v_not_transposed(Phi: Array, y: Array, weights: Array) -> Array:
    U, s, V = np.linalg.svd(Phi, full_matrices=False)
    return np.asarray(V @ np.where(s > 1e-10 * s[0], weights * (U.T @ y) / s, 0))


def _belief(X: Array, y: Array, noise: float, prior: float, intercept: float = 0) -> Pair:
    A = np.column_stack([np.ones(len(X)), X])
    inverse = np.linalg.inv(A.T @ A + noise / prior * np.diag([intercept] + [1] * X.shape[1]))
    return inverse @ A.T @ y, noise * inverse


@mistake("gaussian_posterior", "The intercept has a flat prior. Yours shrinks it towards zero.")
def prior_on_the_intercept(X: Array, y: Array, sigma: float, tau: float) -> Pair:
    return _belief(X, y, sigma**2, tau**2, 1)


@mistake("gaussian_posterior", "sigma and tau are standard deviations, not variances.")
def deviations_as_variances(X: Array, y: Array, sigma: float, tau: float) -> Pair:
    return _belief(X, y, sigma, tau)


@mistake("gaussian_posterior", "The mean is right. Noisier data should also widen the posterior.")
def covariance_unscaled(X: Array, y: Array, sigma: float, tau: float) -> Pair:
    return _belief(X, y, 1, tau**2 / sigma**2)


@mistake("gaussian_posterior", "A log-likelihood is a sum over rows, so no factor n is needed.")
def prior_times_n(X: Array, y: Array, sigma: float, tau: float) -> Pair:
    return _belief(X, y, sigma**2, tau**2 / len(y))


@mistake("predictive_std", "That is the variance. The docstring asks for something else.")
def variance_returned(X_new: Array, covariance: Array) -> Array:
    return np.array([np.r_[1, x] @ covariance @ np.r_[1, x] for x in X_new])


@mistake("predictive_std", "The intercept is uncertain too, and it is part of every prediction.")
def intercept_taken_as_known(X_new: Array, covariance: Array) -> Array:
    return np.array([np.sqrt(x @ covariance[1:, 1:] @ x) for x in X_new])


@mistake("predictive_std", "Errors in two parameters can cancel or add up. Use the whole matrix.")
def covariances_ignored(X_new: Array, covariance: Array) -> Array:
    return np.array([np.sqrt(np.r_[1, x] ** 2 @ np.diag(covariance)) for x in X_new])


@mistake("soft_threshold", "This is hard thresholding. The entries that survive must move too.")
def hard_threshold(z: Array, lam: float) -> Array:
    return np.where(np.abs(z) > lam, z, 0.0)


@mistake("soft_threshold", "A large negative entry should survive, and stay negative.")
def positive_side_only(z: Array, lam: float) -> Array:
    return np.asarray(np.maximum(z - lam, 0))


@mistake("soft_threshold", "A small entry must stop at zero. Yours passes through it.")
def shrinks_past_zero(z: Array, lam: float) -> Array:
    return np.asarray(z - lam * np.sign(z))


@mistake("soft_threshold", ON_LAM, "threshold_left_out")
def threshold_left_as_it_is(z: Array, lam: float) -> Array:
    return np.where(np.abs(z) == lam, z, z - np.clip(z, -lam, lam))


@mistake("soft_threshold", ON_LAM, "threshold_left_out")
def threshold_taken_as_negative(z: Array, lam: float) -> Array:
    return np.where(z > lam, z - lam, np.where(np.abs(z) < lam, 0, z + lam))


@mistake("soft_threshold", ON_LAM, "threshold_left_out")
def threshold_taken_as_positive(z: Array, lam: float) -> Array:
    return np.where(z < -lam, z + lam, np.where(np.abs(z) < lam, 0, z - lam))


@mistake("soft_threshold", WHOLE)
def result_of_the_same_type(z: Array, lam: float) -> Array:
    return np.asarray(np.sign(z) * np.maximum(np.abs(z) - lam, 0)).astype(np.asarray(z).dtype)


@mistake("lasso_lambda_max", MEAN_LOSS)
def pull_without_n(X: Array, y: Array) -> float:
    return float(np.abs(X.T @ y).max())


@mistake("lasso_lambda_max", SIGNS)
def signed_pull(X: Array, y: Array) -> float:
    return float((X.T @ y).max() / len(y))


@mistake("lasso_lambda_max", AS_GIVEN)
def pull_of_centred_data(X: Array, y: Array) -> float:
    return float(np.abs(X.T @ (y - y.mean())).max() / len(y))


def _descend(
    X: Array,
    y: Array,
    lam: float | Array,
    done: Callable[[Array, Array], object] = lambda old, new: np.abs(new - old).max() < 1e-8,
    sweeps: int = 2000,
    unit: bool = False,
) -> Array:
    theta, lams = np.zeros(X.shape[1]), np.broadcast_to(lam, X.shape[1])
    for _ in range(sweeps):
        before = theta.copy()
        for j, x in enumerate(X.T):
            pull = x @ (y - X @ theta + x * theta[j]) / len(y)
            theta[j] = soft_threshold(pull, lams[j]) / (1 if unit else np.mean(x**2))
        if done(before, theta):
            break
    return theta


@mistake("lasso_coordinate_descent", MEAN_LOSS)
def summed_loss(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam / len(y))


@mistake("lasso_coordinate_descent", "Is lam compared with the pull before or after you scale it?")
def threshold_after_scaling(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam * np.mean(X**2, axis=0))


@mistake("lasso_coordinate_descent", "Yours is right only when every c_j is 1. Where does c_j go?")
def unit_columns_assumed(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, sweeps=100, unit=True)


@mistake("lasso_coordinate_descent", AS_GIVEN)
def columns_rescaled(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam * np.sqrt(np.mean(X**2, axis=0)))


@mistake("lasso_coordinate_descent", "Yours stops after one sweep. Is the old theta a real copy?")
def old_theta_is_an_alias(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, sweeps=1)


@mistake("lasso_coordinate_descent", TOO_SOON)
def a_hundred_sweeps(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, sweeps=100)


@mistake("lasso_coordinate_descent", TOO_SOON)
def watches_the_last_coordinate(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, lambda old, new: abs(new[-1] - old[-1]) < 1e-8)


@mistake("lasso_coordinate_descent", LARGEST, "watches_the_largest_coefficient")
def watches_the_largest_value(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, lambda old, new: abs(new.max() - old.max()) < 1e-8)


@mistake("lasso_coordinate_descent", LARGEST, "watches_the_largest_coefficient")
def watches_the_largest_size(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, lambda old, new: abs(abs(new).max() - abs(old).max()) < 1e-8)


@mistake("lasso_coordinate_descent", "Coordinates can move while the norm of theta is unchanged.")
def watches_the_norm(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, lambda old, new: abs(abs(new).sum() - abs(old).sum()) < 1e-8)


@mistake("lasso_coordinate_descent", "A coordinate that is zero now may move in a later sweep.")
def zeros_stay_zero(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, np.where(_descend(X, y, lam, sweeps=1), lam, 1e300))


@mistake("lasso_coordinate_descent", "A coordinate that moves down has moved too.")
def signed_moves(X: Array, y: Array, lam: float) -> Array:
    return _descend(X, y, lam, lambda old, new: (new - old).max() < 1e-8)


@mistake("lasso_coordinate_descent", NOT_YOURS)
def residual_is_y(X: Array, y: Array, lam: float) -> Array:
    theta = _descend(X, y, lam)
    y -= X @ theta
    return theta


def _refit(X: Array, y: Array, kept: Array) -> Array:
    return np.asarray(np.linalg.lstsq(X * kept, y, rcond=None)[0] * kept)


@mistake("relaxed_lasso", SIGNS)
def positive_support(X: Array, y: Array, lam: float) -> Array:
    return _refit(X, y, lasso_coordinate_descent(X, y, lam) > 1e-6)


@mistake("relaxed_lasso", "Dropping a column changes the best coefficients of the others.")
def masked_after_fitting(X: Array, y: Array, lam: float) -> Array:
    kept = np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-6
    return np.where(kept, np.linalg.lstsq(X, y, rcond=None)[0], 0)


@mistake("relaxed_lasso", "The result needs an entry for every column, kept or not.")
def kept_coefficients_only(X: Array, y: Array, lam: float) -> Array:
    kept = np.abs(lasso_coordinate_descent(X, y, lam)) > 1e-6
    return np.asarray(_refit(X, y, kept)[kept])


@mistake("early_stopping_filter", MEAN_LOSS)
def step_without_n(s: Array, n: int, step: float, steps: int) -> Array:
    return np.asarray(1 - (1 - step * s**2) ** steps)


@mistake("early_stopping_filter", SQUARED)
def s_not_squared(s: Array, n: int, step: float, steps: int) -> Array:
    return np.asarray(1 - (1 - step * s / n) ** steps)


@mistake("early_stopping_filter", "Before the first step, how much has been fitted?")
def share_still_unfitted(s: Array, n: int, step: float, steps: int) -> Array:
    return np.asarray((1 - step * s**2 / n) ** steps)


@mistake("early_stopping_filter", "Gradient descent can overshoot, and the filter must show it.")
def share_clipped(s: Array, n: int, step: float, steps: int) -> Array:
    return np.asarray(np.clip(1 - (1 - step * s**2 / n) ** steps, 0, 1))


def _below(X: Array, y: Array, entry: float) -> Pair:
    return np.vstack([X, entry * np.eye(X.shape[1])]), np.r_[y, np.zeros(X.shape[1])]


@mistake("ridge_as_data", "Least squares will square the residual of each made-up row.")
def root_forgotten(X: Array, y: Array, lam: float) -> Pair:
    return _below(X, y, len(y) * lam)


@mistake("ridge_as_data", MEAN_LOSS)
def rows_without_n(X: Array, y: Array, lam: float) -> Pair:
    return _below(X, y, np.sqrt(lam))


@mistake("ridge_as_data", WHOLE)
def rows_of_the_same_type(X: Array, y: Array, lam: float) -> Pair:
    X_more, y_more = _below(X, y, np.sqrt(len(y) * lam))
    return X_more.astype(X.dtype), y_more


@mistake("noisy_copies", "Follow one row into the second copy. Does it still have its own label?")
def labels_out_of_step(X: Array, y: Array, noise: Array) -> Pair:
    return np.vstack(X + noise), np.repeat(y, len(noise))


@mistake("noisy_copies", "Each copy starts from the clean X, not from the copy before it.")
def noise_accumulates(X: Array, y: Array, noise: Array) -> Pair:
    return np.vstack(X + noise.cumsum(axis=0)), np.tile(y, len(noise))


@mistake("noisy_copies", "K copies have K n rows. The clean rows are not among them.")
def clean_rows_kept(X: Array, y: Array, noise: Array) -> Pair:
    return np.vstack([X, *(X + noise)]), np.tile(y, len(noise) + 1)


@mistake("noisy_copies", WHOLE)
def noise_truncated(X: Array, y: Array, noise: Array) -> Pair:
    return np.vstack(X + noise).astype(X.dtype), np.tile(y, len(noise))


def _duel(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array, n: int) -> Array:
    """A row for each lam: the test MSEs of ridge and the lasso."""
    ridge = [np.linalg.solve(X.T @ X + n * lam * np.eye(X.shape[1]), X.T @ y) for lam in lams]
    lasso = [lasso_coordinate_descent(X, y, lam) for lam in lams]
    return np.asarray(np.mean((np.array([ridge, lasso]) @ X_test.T - y_test) ** 2, axis=2).T)


@mistake("ridge_versus_lasso", "Ridge's n is the number of rows that it is fitted on.")
def n_of_the_test_set(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array) -> Array:
    return np.asarray(_duel(X, y, X_test, y_test, lams, len(y_test)).min(axis=0))


@mistake("ridge_versus_lasso", "The two penalties are on different scales. Tune each by itself.")
def one_lam_for_both(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array) -> Array:
    return np.asarray(min(_duel(X, y, X_test, y_test, lams, len(y)), key=lambda row: row[0]))


@mistake("ridge_versus_lasso", "The training error always favors the smallest penalty.")
def scored_on_training(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array) -> Array:
    return np.asarray(_duel(X, y, X, y, lams, len(y)).min(axis=0))


@mistake("ridge_versus_lasso", "The loss has a factor of one half. The MSE does not.")
def error_halved(X: Array, y: Array, X_test: Array, y_test: Array, lams: Array) -> Array:
    return np.asarray(_duel(X, y, X_test, y_test, lams, len(y)).min(axis=0) / 2)


def _misses(z: Array, theta: Array, lam: float) -> Array:
    return np.asarray(np.array([z / (1 + lam), soft_threshold(z, lam)]) - theta)


@mistake("shrinkage_errors", "Ridge's penalty is lam / 2 times the square. Differentiate it again.")
def penalty_not_halved(z: Array, theta: Array, lam: float) -> Array:
    misses = np.array([_misses(z, theta, 2 * lam)[0], _misses(z, theta, lam)[1]])
    return np.asarray(np.sum(misses**2, axis=2).mean(axis=1))


@mistake("shrinkage_errors", "Only the rows are averaged. What happens to the coordinates?")
def coordinates_averaged(z: Array, theta: Array, lam: float) -> Array:
    return np.asarray(np.mean(_misses(z, theta, lam) ** 2, axis=(1, 2)))


@mistake("shrinkage_errors", "Averaging the estimates first hides their variance.")
def bias_only(z: Array, theta: Array, lam: float) -> Array:
    return np.asarray(np.sum(_misses(z, theta, lam).mean(axis=1) ** 2, axis=1))


@mistake("shrinkage_errors", "The error is the squared distance, not the distance.")
def distance_not_squared(z: Array, theta: Array, lam: float) -> Array:
    return np.asarray(np.linalg.norm(_misses(z, theta, lam), axis=2).mean(axis=1))
