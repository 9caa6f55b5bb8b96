"""Points and cases for assignment 5. Those of part 2 are in search_tasks.py."""

import numpy as np
from numpy.random import RandomState

from assignments.hw5_model_selection.draws import (
    HEIGHTS,
    LINE,
    PLANE,
    UNEVEN,
    Data,
    regression,
    seeded,
    shuffled_folds,
)
from assignments.hw5_model_selection.search_tasks import maximum, nested, single
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written

ENTRIES = Tolerance(scale=1e-6)  # a small entry carries the rounding of the large ones


ridge = Task("fit_ridge", points=0, tolerance=ENTRIES)
ridge.example(np.array([[0], [2]]), np.array([1, 5]), 1.0)
ridge.example(PLANE, HEIGHTS, 0.3)
ridge.example(PLANE, HEIGHTS, 0.0)
ridge.example(np.array([[1, 2, 0], [3, 1, 1]]), np.array([1, 4]), 0.2)


@ridge.cases()
def ridge_as_before(rng: RandomState) -> Cases:
    """is the ridge regression of assignment 1"""
    for n, p, lam in ((1, 2, 0.5), (2, 1, 0.0), (12, 3, 0.0), (9, 4, 1e-3), (3, 6, 30.0)):
        yield *regression(rng, n, p), lam
    yield *regression(rng, 5, 2, whole=True), 0.35


kfold = Task("kfold_errors", points=6)
kfold.example(LINE, np.array([0, 1, 2, 7]), 0.0, np.array([0, 1, 0, 1]))
kfold.example(LINE, np.array([0, 1, 2, 7]), 0.5, np.array([0, 0, 1, 1]), corner="integers")
kfold.example(PLANE, HEIGHTS, 0.5, UNEVEN)
kfold.example(PLANE, HEIGHTS, 0.1, np.array([0, 0, 1, 1, 2]))


@kfold.cases(weight=3.5)
def kfold_in_blocks(rng: RandomState) -> Cases:
    """fits on the other folds and scores on the one held out"""
    for k, size, p, lam in ((2, 2, 1, 0.5), (3, 5, 2, 0.0), (5, 3, 4, 0.02), (2, 3, 5, 2.0)):
        yield *regression(rng, k * size, p), lam, np.repeat(np.arange(k), size)


@kfold.cases(weight=2)
def kfold_in_any_order(rng: RandomState) -> Cases:
    """follows `folds` when they are shuffled, unequal or single rows"""
    yield *regression(rng, 5, 1), 0.3, np.array([2, 0, 1, 0, 2])
    yield *regression(rng, 12, 3), 0.1, shuffled_folds(rng, 2, 6, 1, 3)
    yield *regression(rng, 6, 2), 1.0, rng.permutation(6)


@kfold.cases(weight=0.5, corner="integers")
def kfold_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when X and y hold integers"""
    for p in (1, 2):
        yield *regression(rng, 6, p, whole=True), 0.35, np.arange(6) // 2


hat = Task("hat_matrix", points=5, tolerance=ENTRIES)
hat.example(np.array([[0], [2]]), 1.0)
hat.example(LINE, 0.0)
hat.example(np.array([[1, 0], [2, 2], [5, 1]]), 0.25, corner="integers")


@hat.cases()
def hat_of_least_squares(rng: RandomState) -> Cases:
    """includes the intercept, at lam = 0"""
    for n, p in ((3, 1), (9, 3)):
        yield regression(rng, n, p)[0], 0.0


@hat.cases(weight=3)
def hat_of_ridge(rng: RandomState) -> Cases:
    """penalises the slopes as fit_ridge does, and not the intercept"""
    for n, p, lam in ((2, 1, 0.5), (6, 2, 0.01), (8, 4, 20.0)):
        yield regression(rng, n, p)[0], lam


@hat.cases(weight=0.75)
def hat_of_awkward_columns(rng: RandomState) -> Cases:
    """handles p > n, and repeated columns"""
    yield regression(rng, 3, 5)[0], 0.4
    yield regression(rng, 5, 2)[0][:, [0, 1, 0]], 0.1


@hat.cases(weight=0.25, corner="integers")
def hat_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when X holds integers"""
    for n, p in ((3, 1), (4, 2)):
        yield regression(rng, n, p, whole=True)[0], 0.35


residuals = Task("loo_residuals", points=3)
residuals.example(np.array([3, 1]), np.array([2, 2]), np.array([0.5, 0.75]))
residuals.example(np.array([0.5, 2.0, -1.0]), np.array([1.0, 1.25, -1.0]), np.array([0, 0.9, 0.3]))
residuals.example(np.array([4]), np.array([3]), np.array([0.2]), corner="integers")


@residuals.cases(weight=2.75)
def residuals_in_general(rng: RandomState) -> Cases:
    """enlarges each residual by its own leverage, and keeps its sign"""
    yield np.array([1.0, -2.0, 0.5]), np.array([1.5, -2.25, 0.0]), np.array([0.0, 0.5, 0.96])
    for n in (1, 8):
        y, y_hat = rng.normal(size=(2, n)).round(2)
        yield y, y_hat, rng.uniform(0.05, 0.9, size=n).round(2)


@residuals.cases(weight=0.25, corner="integers")
def residuals_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when y and y_hat hold integers"""
    for n in (3, 5):
        y = rng.randint(-9, 10, size=n)
        yield y, y + rng.choice([-2, -1, 1, 2], size=n), rng.uniform(0.1, 0.3, size=n).round(2)


loocv = Task("ridge_loocv", points=5)
loocv.example(np.array([[0], [1], [2]]), np.array([0, 3, 0]), 0.0)
loocv.example(PLANE, HEIGHTS, 0.5)
loocv.example(
    np.array([[1, 2, 0], [3, 1, 1], [0, 0, 4]]), np.array([1, 4, 0]), 1.0, corner="integers"
)


@loocv.cases()
def loocv_of_least_squares(rng: RandomState) -> Cases:
    """is the leave-one-out MSE of least squares, at lam = 0"""
    for n, p in ((4, 1), (14, 3)):
        yield *regression(rng, n, p), 0.0


@loocv.cases(weight=1.75)
def loocv_of_ridge(rng: RandomState) -> Cases:
    """keeps the penalty at n * lam, for any shape"""
    for n, p, lam in ((3, 1, 0.5), (12, 4, 0.01), (4, 6, 2.0)):
        yield *regression(rng, n, p), lam


@loocv.cases(weight=0.25, corner="integers")
def loocv_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when X and y hold integers"""
    for n, p in ((4, 1), (6, 2)):
        yield *regression(rng, n, p, whole=True), 3.35


@loocv.table("shortcut_against_refits", tolerance=Tolerance(atol=1e-6))
def shortcut_table(rng: RandomState) -> Settings:
    """reproduces the table of the shortcut against n refits"""
    return seeded(rng, n=10, degree=3, lams=[0.003, 0.05, 1.0])


@loocv.table("one_data_set")
def one_set_table(rng: RandomState) -> Settings:
    """reproduces the table of errors on one data set"""
    return seeded(rng, n=20, degree=5, lams=[0.001, 0.03, 1.0])


def _rows(rng: RandomState, lams: list[float], rows: list[list[float]]) -> Data:
    """The same decision, with other penalties, a shifted error and shuffled folds."""
    errors = rng.permutation(np.array(rows).T).T + rng.randint(20)
    return np.array(lams) * rng.choice([2, 3, 5, 7]), errors


def _spread(mean: float, error: float) -> list[float]:
    """Four fold errors with exactly this mean and standard error."""
    return [mean + 3 * error, mean - error, mean - error, mean - error]


def _curve(best: int, means: list[float]) -> list[list[float]]:
    """Only the best row has standard error 1."""
    return [_spread(mean, 1 if row == best else 0.25) for row, mean in enumerate(means)]


rule = Task("one_standard_error_rule", points=6, tolerance=Tolerance(atol=0))
rule.example(np.array([0.1, 1.0, 10.0]), np.array([[1, 5], [4, 4], [6, 7]]))
rule.example(
    np.array([1.0, 8.0, 2.0, 4.0]), np.array(_curve(2, [5.5, 6.5, 5, 5.9375])), corner="order"
)
rule.example(np.array([1.0, 2.0, 3.0, 4.0]), np.array(_curve(0, [5, 8, 6, 9])), corner="ties")
rule.example(
    np.array([3.0, 1.0, 5.0]), np.array([[2, 2, 2, 2], [5, 1, 1, 1], [3, 3, 2, 2]]), corner="ties"
)
rule.example(np.array([9.0, 1.0, 3.0]), np.array(_curve(1, [5.5, 5, 5.25])))
rule.example(np.array([0.1, 1.0, 10.0, 100.0]), np.array([[3, 3], [1, 4], [3.75, 4], [4, 4.5]]))


@rule.cases(weight=4)
def rule_in_general(rng: RandomState) -> Cases:
    """allows one standard error of the best row, with ddof 1"""
    lams = [1e-7, 1e-5, 0.001, 0.1, 10.0]
    yield _rows(rng, lams, _curve(1, [7, 5, 5.5, 5.9375, 6.0625]))
    yield _rows(rng, lams, _curve(0, [5, 5.75, 6.25, 6.75, 9]))
    yield _rows(rng, lams, _curve(2, [5.5, 5.25, 5, 7, 8]))
    yield _rows(rng, lams[:3], _curve(2, [9, 7, 5]))
    yield _rows(rng, lams[2:], [[1.0, 9, 5, 3, 7], [6, 6, 7, 6, 7], [7, 6, 7, 6, 7]])
    yield _rows(rng, lams[2:], [[5, 5, 5.5, 5.5], [0.5, 11, 0.5, 11], [6, 6, 6, 6]])
    yield _rows(rng, lams[1:], _curve(0, [5, 8, 5.5, 9]))


@rule.cases(weight=0.5, corner="order")
def rule_in_any_order(rng: RandomState) -> Cases:
    """takes the largest value that qualifies, wherever it is listed"""
    yield _rows(rng, [10.0, 1.0, 0.1, 0.01], _curve(2, [8, 5.5, 5, 5.25]))
    yield _rows(rng, [0.1, 100.0, 1.0, 1000.0, 10.0], _curve(2, [5.5, 5.75, 5, 7, 5.25]))


@rule.cases(weight=0.5, corner="ties")
def rule_on_ties(rng: RandomState) -> Cases:
    """lets a mean on the limit qualify, and takes the first of equally good rows"""
    lams = [0.01, 0.1, 1.0, 10.0]
    yield _rows(rng, lams, _curve(0, [5, 5.5, 6, 7]))
    yield _rows(rng, lams, [_spread(5, 0), _spread(5, 2), _spread(6, 1), _spread(9, 1)])
    yield _rows(rng, [0.1, 0.01, 10.0], [_spread(5, 2), _spread(5, 0), _spread(6, 1)])
    yield _rows(rng, [100.0], [[2, 4]])


@rule.table("selection_rules")
def rules_table(rng: RandomState) -> Settings:
    """reproduces the table of selection rules"""
    return seeded(rng, n=20, degree=5, lams=[0.001, 0.004, 0.02, 0.1, 0.5], sets=4)


criteria = Task("information_criteria", points=3)
criteria.example(5.0, 10, 3)
criteria.example(0.2, 100, 1)
criteria.example(40.0, 4, 0)


@criteria.cases(weight=2)
def criteria_in_general(rng: RandomState) -> Cases:
    """gives AIC and then BIC, with their constant terms"""
    for n, p in ((1, 1), (6, 0), (30, 4), (5000, 12)):
        yield round(rng.uniform(0.5, 80), 2), n, p


@criteria.table("criteria_by_degree")
def criteria_table(rng: RandomState) -> Settings:
    """reproduces the table of criteria by degree"""
    return seeded(rng, n=30, degrees=[1, 3, 4], sets=4)


optimism = Task("winner_optimism", points=3)
optimism.example(np.array([[1, 4], [5, 2]]), np.array([3, 5]))
optimism.example(np.array([[0.5, 0.25, 0.75], [1.5, 2.0, 3.0]]), np.array([0.5, 1.0, 0.25]))
optimism.example(np.array([[2, 1, 1], [0, 3, 0], [4, 2, 3]]), np.array([1, 2, 9]), corner="ties")


@optimism.cases(weight=3.5)
def optimism_in_general(rng: RandomState) -> Cases:
    """sets each trial's winner against that winner's own true error"""
    yield np.array([[0.5, 2.0], [3.0, 1.5], [0.25, 1.0]]), np.array([1.0, 0.25])
    for trials, count, shift in ((1, 4, 0), (5, 1, 0), (4, 4, 2), (9, 6, -2)):
        scores = rng.permutation(trials * count).reshape(trials, count) / 16 + 2
        yield scores, (rng.uniform(2, 3, size=count) + shift).round(3)


@optimism.cases(weight=0.5, corner="ties")
def optimism_on_ties(rng: RandomState) -> Cases:
    """gives a tie to the lowest index"""
    truth = np.array([4, 7, 12]) + rng.randint(6)
    for scores in ([[1, 1, 2], [3, 0, 0]], [[2, 2, 2], [1, 4, 1], [5, 3, 4]]):
        yield np.array(scores), truth


@optimism.table("leaderboard")
def leaderboard_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    return seeded(rng, correlation=0.5, lead=0.1, counts=[2, 8, 30], trials=20)


ASSIGNMENT = Assignment(
    tasks=[ridge, kfold, hat, residuals, loocv, rule, single, nested, maximum, criteria, optimism],
    questions=[
        Question("answer_blind_spot"),
        Question("answer_nested"),
        Question("answer_prediction", prediction=True),
    ],
    written=[Written("exercise_5", "Exercise 5", 6), Written("tweak", "Explain the tweak", 4)],
)
