"""Model-written wrong solutions for assignment 0, each with the hint that it earns."""

from collections.abc import Callable

import numpy as np

from heldout.course import mistake
from solutions.hw0_six_methods import (
    fit_l2,
    fit_least_squares,
    kernel_smooth,
    knn_predict,
    mean_squared_error,
    poly_features,
)

Array = np.ndarray
Losses = tuple[Array, Array, Array]

INTEGERS = "An array of integers drops the fraction of whatever is stored in it."
UNDERFLOW = "Far from the data every weight rounds to 0. A common factor would cancel: choose one."
TIES = "Several points can be equally near. Reread which of them count, and how many."


@mistake("mean_squared_error", "Some texts put a factor in front of the squared loss. Do we?")
def halved(y: Array, prediction: Array) -> float:
    return float(np.mean((y - prediction) ** 2) / 2)


@mistake("mean_squared_error", "Listing every point twice should leave the error as it was.")
def summed(y: Array, prediction: Array) -> float:
    return float(np.sum((y - prediction) ** 2))


@mistake("mean_squared_error", "Errors of opposite sign cancel in yours. What comes first?")
def squared_after_averaging(y: Array, prediction: Array) -> float:
    return float(np.mean(y - prediction) ** 2)


@mistake("mean_squared_error", "This is in the units of y. The MSE is in their square.")
def rooted(y: Array, prediction: Array) -> float:
    return float(np.sqrt(np.mean((y - prediction) ** 2)))


@mistake("margin_losses", "What does the docstring say about a point on the boundary?")
def zero_is_right(margin: Array) -> Losses:
    return margin < 0, np.maximum(0, 1 - margin), np.logaddexp(0, -margin)


@mistake("margin_losses", "exp(1000) is too big for a float, though the loss itself is ordinary.")
def exp_overflows(margin: Array) -> Losses:
    return margin <= 0, np.maximum(0, 1 - margin), np.log(1 + np.exp(-margin))


@mistake("margin_losses", "Clipping avoids the overflow but changes the loss, which keeps growing.")
def clipped_margin(margin: Array) -> Losses:
    return margin <= 0, np.maximum(0, 1 - margin), np.logaddexp(0, -np.clip(margin, -500, 500))


@mistake("margin_losses", "A large positive margin is a confident right answer. Is its loss small?")
def logistic_mirrored(margin: Array) -> Losses:
    return margin <= 0, np.maximum(0, 1 - margin), np.logaddexp(0, margin)


@mistake("poly_features", "Which power belongs in column 0?")
def highest_power_first(x: Array, degree: int, scale: float) -> Array:
    return np.vander(x / scale, degree + 1)


@mistake("poly_features", "Count the coefficients of a polynomial of degree 2.")
def top_power_missing(x: Array, degree: int, scale: float) -> Array:
    return np.vander(x / scale, degree, increasing=True)


@mistake("poly_features", "The scale divides x, not the finished columns.")
def scaled_afterwards(x: Array, degree: int, scale: float) -> Array:
    return np.asarray(np.vander(x.astype(float), degree + 1, increasing=True) / scale)


@mistake("poly_features", "numpy's integers overflow above 9e18, with no error. Divide earlier.")
def integer_powers(x: Array, degree: int, scale: float) -> Array:
    return np.column_stack([x**j / float(scale) ** j for j in range(degree + 1)])


@mistake("fit_least_squares", "A already holds every feature. There is one weight for each column.")
def ones_added(A: Array, y: Array) -> Array:
    return np.asarray(np.linalg.pinv(np.column_stack([np.ones(len(y)), A])) @ y)


@mistake("fit_least_squares", "With more rows than columns, A w = y has no exact solution.")
def solved_as_square(A: Array, y: Array) -> Array:
    return np.linalg.solve(A, y)


@mistake("fit_least_squares", "A small number on the diagonal is a penalty, and moves the answer.")
def jitter_added(A: Array, y: Array) -> Array:
    return np.linalg.solve(A.T @ A + 1e-6 * np.eye(A.shape[1]), A.T @ y)


@mistake("fit_least_squares", "Each weight can't be fitted alone: the columns overlap.")
def column_by_column(A: Array, y: Array) -> Array:
    return np.asarray(A.T @ y / (A**2).sum(axis=0))


@mistake("fit_l2", "This objective sums the squared errors. It does not average them.")
def penalty_times_n(A: Array, y: Array, lam: float) -> Array:
    return np.linalg.solve(A.T @ A + len(y) * lam * np.eye(A.shape[1]), A.T @ y)


@mistake("fit_l2", "In this assignment every weight is penalized, also the first.")
def first_weight_free(A: Array, y: Array, lam: float) -> Array:
    return np.linalg.solve(A.T @ A + lam * np.diag(np.arange(A.shape[1]) > 0), A.T @ y)


@mistake("fit_l2", "Adding a number to a matrix adds it to every entry.")
def lam_everywhere(A: Array, y: Array, lam: float) -> Array:
    return np.asarray(np.linalg.pinv(A.T @ A + lam) @ A.T @ y)


@mistake("fit_l2", INTEGERS)
def lam_truncated(A: Array, y: Array, lam: float) -> Array:
    gram = A.T @ A
    np.fill_diagonal(gram, gram.diagonal() + lam)
    return np.linalg.solve(gram, A.T @ y)


@mistake("knn_predict", "A point far to one side is not near. Can your distances be negative?")
def signed_distance(x_train: Array, y_train: Array, x_query: Array, k: int) -> Array:
    return np.array([y_train[np.argsort(x_train - q, kind="stable")[:k]].mean() for q in x_query])


@mistake("knn_predict", TIES)
def all_tied_points(x_train: Array, y_train: Array, x_query: Array, k: int) -> Array:
    distances = np.abs(x_query[:, None] - x_train)
    return np.array([y_train[d <= np.sort(d)[k - 1]].mean() for d in distances])


@mistake("knn_predict", "Sorting (distance, label) pairs lets the label decide ties.")
def ties_by_label(x_train: Array, y_train: Array, x_query: Array, k: int) -> Array:
    ranked = [sorted(zip(np.abs(x_train - q), y_train)) for q in x_query]
    return np.array([np.mean([y for _, y in pairs[:k]]) for pairs in ranked])


@mistake("knn_predict", INTEGERS)
def means_truncated(x_train: Array, y_train: Array, x_query: Array, k: int) -> Array:
    result = np.zeros_like(x_query)
    for i, q in enumerate(x_query):
        result[i] = y_train[np.argsort(np.abs(x_train - q), kind="stable")[:k]].mean()
    return result


def _log_kernel(x_train: Array, x_query: Array, denominator: float) -> Array:
    return np.asarray(-((x_query[:, None] - x_train) ** 2) / denominator)


def _soft_average(logs: Array, y: Array) -> Array:
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(weights @ y / weights.sum(axis=1))


@mistake("kernel_smooth", UNDERFLOW)
def zero_over_zero(x_train: Array, y_train: Array, x_query: Array, bandwidth: float) -> Array:
    weights = np.exp(_log_kernel(x_train, x_query, 2 * bandwidth**2))
    return np.asarray(weights @ y_train / weights.sum(axis=1))


@mistake("kernel_smooth", "A small number in the denominator hides 0/0 by answering 0.")
def padded_denominator(x_train: Array, y_train: Array, x_query: Array, bandwidth: float) -> Array:
    weights = np.exp(_log_kernel(x_train, x_query, 2 * bandwidth**2))
    return np.asarray(weights @ y_train / (weights.sum(axis=1) + 1e-12))


@mistake("kernel_smooth", "Far from the data, two points can still have comparable weights.")
def nearest_when_far(x_train: Array, y_train: Array, x_query: Array, bandwidth: float) -> Array:
    logs = _log_kernel(x_train, x_query, 2 * bandwidth**2)
    far = np.exp(logs).sum(axis=1) == 0
    return np.where(far, y_train[logs.argmax(axis=1)], _soft_average(logs, y_train))


@mistake("kernel_smooth", "At a distance of one bandwidth the weight is 0.61. Is yours?")
def two_missing(x_train: Array, y_train: Array, x_query: Array, bandwidth: float) -> Array:
    return _soft_average(_log_kernel(x_train, x_query, bandwidth**2), y_train)


@mistake("kernel_smooth", "The bandwidth is a distance, so the exponent should have no units.")
def width_not_squared(x_train: Array, y_train: Array, x_query: Array, bandwidth: float) -> Array:
    return _soft_average(_log_kernel(x_train, x_query, 2 * bandwidth), y_train)


def _scores(A: Array, y: Array, lams: Array, fitted: Array, scored: Array) -> Array:
    fits = [fit_l2(A[fitted], y[fitted], lam) for lam in lams]
    return np.array([mean_squared_error(y[scored], A[scored] @ w) for w in fits])


@mistake("holdout_select", "The fit has already seen the rows that score it.")
def fitted_on_everything(A: Array, y: Array, lams: Array, is_validation: Array) -> float:
    return float(lams[_scores(A, y, lams, np.ones(len(y), bool), is_validation).argmin()])


@mistake("holdout_select", "Which rows does True mark?")
def parts_swapped(A: Array, y: Array, lams: Array, is_validation: Array) -> float:
    return float(lams[_scores(A, y, lams, is_validation, ~is_validation).argmin()])


@mistake("holdout_select", "The answer is one of the values in `lams`, not its position.")
def index_for_value(A: Array, y: Array, lams: Array, is_validation: Array) -> int:
    return int(_scores(A, y, lams, ~is_validation, is_validation).argmin())


@mistake("holdout_select", "Several values can be equally good. Which does the docstring ask for?")
def smallest_of_ties(A: Array, y: Array, lams: Array, is_validation: Array) -> float:
    return float(min(zip(_scores(A, y, lams, ~is_validation, is_validation), lams))[1])


def _six(x: Array, y: Array, at: Array, scale: float, choose: Callable[..., Array]) -> list[Array]:
    """The six predictions, given how to choose the penalised weights from the two designs."""
    designs = [(poly_features(x, d, scale), poly_features(at, d, scale)) for d in (1, 5, 12)]
    plain = [B @ fit_least_squares(A, y) for A, B in designs]
    penalised = designs[-1][1] @ choose(*designs[-1])
    return [*plain, penalised, knn_predict(x, y, at, 5), kernel_smooth(x, y, at, 0.5)]


def _peek(y: Array, y_test: Array, lams: Array) -> Callable[[Array, Array], Array]:
    return lambda A, B: min(
        (fit_l2(A, y, lam) for lam in lams), key=lambda w: mean_squared_error(y_test, B @ w)
    )


@mistake("compare_methods", "Training error always prefers the smallest penalty. Who chooses?")
def chosen_in_training(x: Array, y: Array, x_test: Array, y_test: Array, lams: Array) -> Array:
    predictions = _six(x, y, x_test, 3, lambda A, _: fit_l2(A, y, lams.min()))
    return np.array([mean_squared_error(y_test, p) for p in predictions])


@mistake("compare_methods", "Least squares ignores the scale of x, but a penalty does not.")
def left_unscaled(x: Array, y: Array, x_test: Array, y_test: Array, lams: Array) -> Array:
    predictions = _six(x, y, x_test, 1, _peek(y, y_test, lams))
    return np.array([mean_squared_error(y_test, p) for p in predictions])


@mistake("compare_methods", "The fourth entry should come from the best lam, not the last tried.")
def last_lam_kept(x: Array, y: Array, x_test: Array, y_test: Array, lams: Array) -> Array:
    predictions = _six(x, y, x_test, 3, lambda A, _: fit_l2(A, y, lams[-1]))
    return np.array([mean_squared_error(y_test, p) for p in predictions])


@mistake("compare_methods", "Test error can rise and then fall again. Is every lam tried?")
def stops_at_first_rise(x: Array, y: Array, x_test: Array, y_test: Array, lams: Array) -> Array:
    def choose(A: Array, B: Array) -> Array:
        fits = [fit_l2(A, y, lam) for lam in lams]
        errors = [mean_squared_error(y_test, B @ w) for w in fits]
        return fits[int(np.argmax(np.diff(errors, append=np.inf) > 0))]

    return np.array([mean_squared_error(y_test, p) for p in _six(x, y, x_test, 3, choose)])


@mistake("compare_methods", "These errors are measured on the points that were fitted.")
def training_errors(x: Array, y: Array, x_test: Array, y_test: Array, lams: Array) -> Array:
    return np.array([mean_squared_error(y, p) for p in _six(x, y, x, 3, _peek(y, y, lams))])
