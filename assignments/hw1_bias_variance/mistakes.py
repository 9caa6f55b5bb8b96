"""Model-written wrong solutions for assignment 1, each with the hint that it earns."""

import numpy as np

from heldout.course import mistake

Array = np.ndarray
Pair = tuple[float, float]

BEST_IN_CLASS = "Both errors are measured from the best model in the class. Which model is that?"


def _penalised(X: Array, y: Array, on_intercept: float, on_slopes: float) -> Array:
    A = np.column_stack([np.ones(len(y)), X])
    return np.linalg.solve(A.T @ A + np.diag([on_intercept] + [on_slopes] * X.shape[1]), A.T @ y)


@mistake("fit_ridge", "Adding 100 to every label should move the intercept by 100. Does it?")
def intercept_penalised(X: Array, y: Array, lam: float) -> Array:
    return _penalised(X, y, len(y) * lam, len(y) * lam)


@mistake("fit_ridge", "Listing every row twice should leave the fit as it was. Where did n go?")
def n_forgotten(X: Array, y: Array, lam: float) -> Array:
    return _penalised(X, y, 0, lam)


@mistake("fit_ridge", "That is assignment 0's convention. This objective differs in two ways.")
def as_in_fit_l2(X: Array, y: Array, lam: float) -> Array:
    return _penalised(X, y, lam, lam)


@mistake("fit_ridge", "Both terms of the objective are halved. Differentiate each again.")
def penalty_halved(X: Array, y: Array, lam: float) -> Array:
    return _penalised(X, y, 0, len(y) * lam / 2)


@mistake("fit_ridge", "Your intercept belongs to the centred columns, not to X as it was given.")
def centring_not_undone(X: Array, y: Array, lam: float) -> Array:
    return _penalised(X - X.mean(axis=0), y, 0, len(y) * lam)


@mistake("fit_ridge", "Which end of theta holds the intercept?")
def intercept_last(X: Array, y: Array, lam: float) -> Array:
    return np.roll(_penalised(X, y, 0, len(y) * lam), -1)


@mistake("bias_variance", "Read what the docstring says the variance is divided by.")
def sample_variance(predictions: Array, f_true: Array) -> Pair:
    return np.mean((predictions.mean(0) - f_true) ** 2), predictions.var(0, ddof=1).mean()


@mistake("bias_variance", "Too high at one point and too low at another is not unbiased.")
def biases_cancel(predictions: Array, f_true: Array) -> Pair:
    return np.mean(predictions.mean(0) - f_true) ** 2, predictions.var(0).mean()


@mistake("bias_variance", "Bias is the error of the average model, not the average error.")
def whole_error_as_bias(predictions: Array, f_true: Array) -> Pair:
    return np.mean((predictions - f_true) ** 2), predictions.var(0).mean()


@mistake("bias_variance", "Identical models have no variance, however much their curve bends.")
def variance_of_everything(predictions: Array, f_true: Array) -> Pair:
    return np.mean((predictions.mean(0) - f_true) ** 2), predictions.var()


@mistake("bias_variance", "Variance is the spread between training sets. Which axis is that?")
def variance_along_points(predictions: Array, f_true: Array) -> Pair:
    return np.mean((predictions.mean(0) - f_true) ** 2), predictions.var(1).mean()


def _near(x: Array, f: Array, x0: float, k: int) -> Array:
    return f[np.argsort(np.abs(x - x0), kind="stable")[:k]]


@mistake(
    "knn_bias_variance",
    "This bias keeps its sign: it says whether the prediction is too high or too low.",
)
def bias_squared(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> Pair:
    return (_near(x, f, x0, k).mean() - f0) ** 2, sigma**2 / k


@mistake("knn_bias_variance", "A prediction that is too high has a positive bias.")
def bias_reversed(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> Pair:
    return f0 - _near(x, f, x0, k).mean(), sigma**2 / k


@mistake("knn_bias_variance", "sigma is a standard deviation.")
def sigma_not_squared(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> Pair:
    return _near(x, f, x0, k).mean() - f0, sigma / k


@mistake("knn_bias_variance", "The inputs are fixed. What changes between training sets?")
def spread_of_neighbours(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> Pair:
    return _near(x, f, x0, k).mean() - f0, _near(x, f, x0, k).var()


@mistake("knn_bias_variance", "Several points can be equally near. Reread which of them count.")
def ties_by_value(x: Array, f: Array, x0: float, f0: float, k: int, sigma: float) -> Pair:
    return f[np.lexsort((f, np.abs(x - x0)))[:k]].mean() - f0, sigma**2 / k


def _projected(A: Array, values: Array) -> Array:
    return np.asarray(A @ np.linalg.pinv(A) @ values)


def _apart(a: Array, b: Array) -> float:
    return float(np.mean((a - b) ** 2))


@mistake("approximation_estimation", "Your second number is the whole error, not one part of it.")
def measured_from_truth(A: Array, f_true: Array, prediction: Array) -> Pair:
    return _apart(_projected(A, f_true), f_true), _apart(prediction, f_true)


@mistake("approximation_estimation", "The parts add up only for a prediction inside the class.")
def found_by_subtraction(A: Array, f_true: Array, prediction: Array) -> Pair:
    approximation = _apart(_projected(A, f_true), f_true)
    return approximation, _apart(prediction, f_true) - approximation


@mistake("approximation_estimation", BEST_IN_CLASS)
def prediction_projected(A: Array, f_true: Array, prediction: Array) -> Pair:
    best = _projected(A, prediction)
    return _apart(best, f_true), _apart(prediction, best)


@mistake("approximation_estimation", "The class is A w and nothing more: it gets no intercept.")
def class_enlarged(A: Array, f_true: Array, prediction: Array) -> Pair:
    best = _projected(np.column_stack([np.ones(len(A)), A]), f_true)
    return _apart(best, f_true), _apart(prediction, best)


def _misses(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    """Prediction minus truth: (degrees, sets, points)."""
    fits = [[np.polyfit(x, y, degree) for x, y in zip(xs, ys)] for degree in degrees]
    return np.array([[np.polyval(fit, x_test) - f_test for fit in row] for row in fits])


def _summary(errors: Array) -> Array:
    return np.column_stack([errors.mean(axis=1), np.median(errors, axis=1)])


@mistake("error_by_degree", "Each training set has one error. The median is taken over those.")
def median_over_points(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    return _summary((_misses(xs, ys, x_test, f_test, degrees) ** 2).mean(axis=1))


@mistake("error_by_degree", "Row i belongs to degrees[i], whatever their order.")
def degrees_sorted(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    return _summary((_misses(xs, ys, x_test, f_test, np.sort(degrees)) ** 2).mean(axis=2))


@mistake("error_by_degree", "The fit is a polynomial in u. Are the test inputs in u as well?")
def test_left_in_x(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    return _summary((_misses(2 * xs - 1, ys, x_test, f_test, degrees) ** 2).mean(axis=2))


@mistake("error_by_degree", "An even number of errors has two in the middle.")
def upper_median(xs: Array, ys: Array, x_test: Array, f_test: Array, degrees: Array) -> Array:
    errors = np.sort((_misses(xs, ys, x_test, f_test, degrees) ** 2).mean(axis=2))
    return np.column_stack([errors.mean(axis=1), errors[:, len(xs) // 2]])
