"""Points and cases for assignment 6. Those of parts 3 and 4 are in holdout_tasks.py."""

import itertools
from functools import partial

import numpy as np
from numpy.random import RandomState

from assignments.hw6_diagnostics.draws import (
    SPLIT,
    TEST,
    TRAIN,
    Case,
    as_column,
    as_labels,
    clear_of,
    fair_mail,
    fair_seed,
    labelled,
    optimum,
    regression,
    until,
    well_conditioned,
)
from assignments.hw6_diagnostics.holdout_tasks import accuracy, cutoff, removal, repair, tweak
from assignments.hw6_diagnostics.lab import (
    Data,
    descend,
    diagnoses,
    mail,
    what_to_fix,
)
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written
from solutions.hw6_diagnostics import (
    average_cost,
    diagnose_fit,
    fit_logistic_newton,
    learning_curve,
    log_loss_gradient,
    optimizer_or_objective,
    weighted_log_loss,
)

FITTED = Tolerance(atol=1e-7)  # a coefficient may be near zero


ridge = Task("fit_ridge", points=0, tolerance=FITTED)
ridge.example(as_column(0, 2), np.array([1, 5]), 1.0)
ridge.example(np.array([[1, 0], [2, 1], [4, 1], [5, 3]]), np.array([1, 2, 2, 6]), 0.0)


@ridge.cases()
def ridge_as_before(rng: RandomState) -> Cases:
    """is the ridge regression of assignment 1"""
    for n, p, lam, scale in ((9, 2, 0.0, 3), (12, 3, 0.3, None), (6, 2, 0.5, 3), (20, 5, 0, None)):
        yield *until(partial(regression, rng, n, p, scale), lambda d: well_conditioned(d[0])), lam
    yield *regression(rng, 2, 3), 0.001
    yield *regression(rng, 1, 1), 1.0


curve = Task("learning_curve", points=4)
_points = as_column(0, 1, 2, 4), np.array([0, 1, 5, 6]), as_column(3, 5, 6), np.array([6, 9, 9])
curve.example(*_points, np.array([3]), 0.0, corner="integers")
curve.example(*_points, np.array([4, 2, 3]), 0.5, corner="order")


def _curve_case(rng: RandomState, p: int, sizes: list[int], lam: float, scale: int = 0) -> Case:
    train = until(
        lambda: regression(rng, 14, p, scale),
        lambda data: lam or well_conditioned(data[0][: min(sizes)]),
    )
    return *train, *regression(rng, 9, p, scale), np.array(sizes), lam


@curve.cases(weight=2)
def curve_in_general(rng: RandomState) -> Cases:
    """fits the first m rows, and scores on those rows and on the validation set"""
    yield _curve_case(rng, 1, [4], 0.0)
    yield _curve_case(rng, 3, [5, 8, 14], 0.0)


@curve.cases()
def curve_with_a_penalty(rng: RandomState) -> Cases:
    """fits with the same lam at every size, and leaves the penalty out of the errors"""
    yield _curve_case(rng, 3, [1, 2, 6, 14], 0.4)
    yield _curve_case(rng, 2, [3, 10], 2.0)


@curve.cases(weight=0.25, corner="order")
def curve_of_any_sizes(rng: RandomState) -> Cases:
    """keeps the order of sizes"""
    yield _curve_case(rng, 2, [12, 5, 8], 0.0)
    yield _curve_case(rng, 1, [7, 3], 0.5)


@curve.cases(weight=0.25, corner="integers")
def curve_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    yield _curve_case(rng, 2, [8], 0.0, scale=3)
    yield _curve_case(rng, 1, [3, 7], 0.5, scale=3)


@curve.table("learning_curves", weight=0.5)
def curve_table(rng: RandomState) -> Settings:
    """reproduces the table of learning curves"""
    models = [[1, 0.0], [3, 0.0], [12, 0.001]]
    return {"models": models, "sizes": [30, 90], "sets": 3, "seed": fair_seed(rng, bool)}


diagnosis = Task("diagnose_fit", points=2)
for _errors in ((0.05, 0.4), (0.2, 0.9), (0.02, 0.11), (0.13, 0.1), (0.1, 0.15)):
    diagnosis.example(*_errors, 0.12)
diagnosis.example(0.12, 0.12, 0.12, corner="ties")


def _around(rng: RandomState, *ratios: tuple[float, float]) -> Cases:
    for train, validation in ratios:
        target = int(rng.randint(1, 40)) / 8
        yield train * target, validation * target, target


@diagnosis.cases(weight=2.5)
def diagnosis_in_general(rng: RandomState) -> Cases:
    """compares each error with the target, training error first"""
    ratios = (1.5, 1.625), (0.25, 2), (0.125, 0.875), (1.125, 9), (1.25, 0.75), (0.96875, 1.03125)
    return _around(rng, *ratios, (0.75, 0.5))


@diagnosis.cases(weight=0.5, corner="ties")
def diagnosis_on_the_target(rng: RandomState) -> Cases:
    """counts an error as too high only when it is above the target"""
    return _around(rng, (1, 2), (0.5, 1), (1, 1), (1 + 2**-20, 1))


@diagnosis.table("diagnoses")
def diagnosis_table(rng: RandomState) -> Settings:
    """reproduces the table of diagnoses"""
    settings = {"degree": 3, "lam": 0.001, "target": 0.11, "sizes": [8, 25, 60], "sets": 8}

    def varied(seed: int) -> bool:
        return bool(
            diagnoses.run(learning_curve, diagnose_fit, **settings, seed=seed)
            .values.any(axis=0)
            .all()
        )

    return {**settings, "seed": fair_seed(rng, varied)}


loss = Task("weighted_log_loss", points=4)
gradient = Task("log_loss_gradient", points=3)
for _task in (loss, gradient):
    _task.example(
        np.array([0, 0]), as_column(2, 4), as_labels("01"), np.array([3, 1]), corner="integers"
    )
    _rows = np.array([[1, 0], [0, 2], [3, 1]]), as_labels("101")
    _task.example(np.array([0.5, -1, 2]), *_rows, np.array([1, 0.5, 2]))
    _rows = as_column(1000, -1000, 900), as_labels("011")
    _task.example(np.array([0, 1]), *_rows, np.ones(3), corner="overflow")
    _task.example(
        np.array([0, 1]), as_column(40, -2), as_labels("01"), np.ones(2), corner="overflow"
    )
    _task.example(np.array([1.0]), np.empty((3, 0)), as_labels("011"), np.array([2, 1, 1]))


def _loss_case(rng: RandomState, n: int, p: int, weights: np.ndarray) -> Case:
    return rng.normal(size=p + 1).round(2), *labelled(rng, n, p), weights


def equal_weights(rng: RandomState) -> Cases:
    """follows the formula when all rows weigh the same"""
    for n, p in ((1, 1), (4, 3), (9, 2)):
        yield _loss_case(rng, n, p, np.ones(n))


def unequal_weights(rng: RandomState) -> Cases:
    """weights the rows, and divides by the sum of the weights"""
    for n, p in ((2, 1), (8, 3)):
        yield _loss_case(rng, n, p, rng.uniform(0.1, 5, size=n).round(2))


def no_columns(rng: RandomState) -> Cases:
    """handles X with no columns"""
    for n in (2, 5):
        yield _loss_case(rng, n, 0, np.ones(n))


def integer_arrays(rng: RandomState) -> Cases:
    """handles integer arrays"""
    yield np.array([-1, 2]), *labelled(rng, 3, 1, whole=True), np.ones(3, dtype=int)
    yield np.array([1, -1, 2]), *labelled(rng, 6, 2, whole=True), np.ones(6, dtype=int)


def huge_logits(rng: RandomState) -> Cases:
    """is right for logits as far out as 1000, on either side and for either label"""
    for size in (rng.randint(40, 60), rng.randint(800, 990)):
        X = as_column(size, -size - 3, size + 5, -size - 9, 0.5)
        yield np.array([0.5, 1]), X, as_labels("01101"), np.ones(5)


for _task in (loss, gradient):
    _task.cases(3.5)(equal_weights)
    _task.cases(2.5)(unequal_weights)
    _task.cases(0.5)(no_columns)
    _task.cases(0.5, corner="integers")(integer_arrays)
    _task.cases(1, corner="overflow")(huge_logits)

newton = Task("fit_logistic_newton", points=6, tolerance=FITTED)
newton.example(as_column(0, 0, 1, 1), as_labels("0101"), np.array([2, 1, 1, 2]), corner="integers")
newton.example(as_column(0.5, 1, 2, 2.5, 4, 6), as_labels("001011"), np.ones(6))
newton.example(as_column(-3, -2, -1, 1, 2, 3), as_labels("001011"), np.ones(6))
newton.example(np.empty((3, 0)), as_labels("011"), np.array([8, 0.5, 1.5]))
newton.example(as_column(*range(16)), as_labels("0010001011011111"), np.ones(16))
newton.example(as_column(0, 1, 2, 3), as_labels("1011"), np.array([5, 1, 8, 3]))


def _fit_case(rng: RandomState, p: int, weights: np.ndarray, whole: bool = False) -> Case:
    def fair(data: Data) -> bool:
        theta = optimum(*data, weights)
        return theta is not None and np.abs(theta).min() > 0.05

    return *until(lambda: labelled(rng, len(weights), p, whole), fair), weights


@newton.cases(weight=3)
def newton_in_general(rng: RandomState) -> Cases:
    """finds the minimizer when all rows weigh the same"""
    for n, p in ((6, 1), (20, 2), (40, 4)):
        yield _fit_case(rng, p, np.ones(n))


@newton.cases(weight=2)
def newton_with_weights(rng: RandomState) -> Cases:
    """finds the minimizer under unequal weights, whatever their sum"""
    yield _fit_case(rng, 1, rng.uniform(0.5, 3, size=8).round(1))
    yield _fit_case(rng, 2, rng.choice([1.0, 20.0], size=30))
    yield _fit_case(rng, 2, rng.uniform(1, 5, size=20).round(1) / 1000)


@newton.cases(weight=0.5)
def newton_on_no_columns(rng: RandomState) -> Cases:
    """handles X with no columns"""
    for n in (4, 7):
        yield _fit_case(rng, 0, np.ones(n))


@newton.cases(weight=0.5, corner="integers")
def newton_on_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p in ((8, 1), (20, 2)):
        yield _fit_case(rng, p, np.ones(n, dtype=int), whole=True)


def _mirrored(rng: RandomState, p: int) -> Case:
    """Data whose symmetry holds the intercept at zero from the first step."""
    X, y = labelled(rng, 10, p)
    return np.vstack([X, -X]), np.append(y, 1 - y), np.ones(20)


def _steep(case: Case) -> bool:
    theta = optimum(*case)
    return theta is not None and np.abs(theta).max() > 1


@newton.cases(weight=0.5)
def newton_to_the_end(rng: RandomState) -> Cases:
    """goes on until every coordinate has stopped moving"""
    for p in (1, 2):
        yield until(partial(_mirrored, rng, p), _steep)


@newton.table("slow_descent")
def newton_table(rng: RandomState) -> Settings:
    """reproduces the table of gradient descent against Newton's method"""
    return {"steps": [1, 4, 10], **SPLIT, "seed": fair_seed(rng, fair_mail)}


cost = Task("average_cost", points=3)
cost.example(as_labels("0111"), np.array([0.7, 0.2, 0.4, 0.9]), 0.5, 10, 1)
cost.example(as_labels("00110"), np.array([0.75, 0.5, 0.75, 0.6, 1]), 0.75, 2.5, 4, corner="ties")
cost.example(as_labels("000"), np.array([0.1, 0.6, 0.3]), 0.2, 3, 1)


@cost.cases(weight=4.5)
def cost_in_general(rng: RandomState) -> Cases:
    """charges each kind of error its own cost, and averages over all rows"""
    for threshold, costs in ((0.5, (7, 2)), (0.305, (0.5, 2.25)), (0.805, (12.5, 1))):
        extra = rng.randint(4, 9)
        y = np.append(as_labels("01101"), rng.randint(2, size=extra))
        chance = np.append([0.95, 0.1, 0.2, 0.4, 0.7], rng.randint(50, size=extra) / 50 + 0.01)
        yield y, chance.round(2), threshold, *costs


@cost.cases(weight=0.5, corner="ties")
def cost_on_the_threshold(rng: RandomState) -> Cases:
    """predicts 0 for a probability that equals the threshold"""
    for threshold in (0.0, 0.25, 1.0):
        chance = np.array([threshold, threshold, 0.5, 0.5, 0.125])
        yield as_labels("01100"), chance, threshold, rng.randint(4, 9), rng.randint(1, 4)


@cost.cases()
def cost_of_one_class(rng: RandomState) -> Cases:
    """works when all labels are the same"""
    for labels in ("0000", "1111"):
        yield as_labels(labels), np.array([0.1, 0.7, 0.8, 0.9]), 0.5, rng.randint(3, 9), 2


verdict = Task("optimizer_or_objective", points=3)
verdict.example(0.2, 0.3, 0.45, 0.22)
verdict.example(0.5, 0.3, 0.45, 0.22)
verdict.example(0.5, 0.3, 0.22, 0.45)
verdict.example(0.2, 0.3, 0.22, 0.45)
verdict.example(2.0, 5.0, 0.45, 0.22)
verdict.example(5.0, 2.0, 0.22, 0.45)
verdict.example(0.3, 0.3, 0.45, 0.22, corner="ties")
for _loss in (0.2, 0.3, 0.5):
    verdict.example(_loss, 0.3, 0.22, 0.22, corner="ties")


def _rivals(rng: RandomState, *changes: tuple[float, float]) -> Cases:
    """B's loss and cost differ from A's by each pair of changes."""
    for (dloss, dcost), (loss_a, cost_a) in itertools.product(changes, [(1, 4), (4, 1)]):
        shift = int(rng.randint(1, 16)) / 16
        yield loss_a + shift, loss_a + shift + dloss, cost_a + shift, cost_a + shift + dcost


@verdict.cases(weight=3.5)
def verdict_in_general(rng: RandomState) -> Cases:
    """compares the costs first, and then the losses"""
    yield from _rivals(rng, *itertools.product([-0.5, 0.5], [-0.25, 0.25]))
    for case in _rivals(rng, *itertools.product([-0.75, 0.75], [-0.5, 0.5])):
        yield tuple(64 * number for number in case)


@verdict.cases(weight=0.5, corner="ties")
def verdict_on_ties(rng: RandomState) -> Cases:
    """takes "lower" to mean strictly lower, by however little"""
    return _rivals(rng, (0, -0.5), (-0.5, 0), (0.5, 0), (0, 0), (-(2**-20), -(2**-20)))


@verdict.table("what_to_fix")
def verdict_table(rng: RandomState) -> Settings:
    """reproduces the table of diagnoses by step count"""
    steps, ratio = [1, 8], int(rng.randint(5, 10))
    settings = {"steps": steps, "fp_cost": ratio, **SPLIT}

    def fair(seed: int) -> bool:
        X, y = mail(TRAIN + TEST, seed)
        path = descend(log_loss_gradient, (X[:TRAIN], y[:TRAIN]), 0.1, steps)
        if not (fair_mail(seed, ratio) and all(clear_of(theta, X[TRAIN:]) for theta in path)):
            return False
        fitting = weighted_log_loss, log_loss_gradient, fit_logistic_newton
        judging = average_cost, optimizer_or_objective
        values = what_to_fix.run(*fitting, *judging, **settings, seed=seed).values
        apart = np.abs(values[:, [0, 2]] - values[:, [1, 3]]).min() > 1e-3
        return bool(apart and values[:, 4:].any(axis=0).all())

    return {**settings, "seed": fair_seed(rng, fair)}


ASSIGNMENT = Assignment(
    tasks=[
        *(ridge, curve, diagnosis, loss, gradient, newton, cost, verdict),
        *(accuracy, repair, removal, cutoff, tweak),
    ],
    questions=[
        Question("answer_next_step"),
        Question("answer_component"),
        Question("answer_ablation", choices="abcdef"),
        Question("answer_prediction", prediction=True),
    ],
    written=[
        Written("exercise_6a", "Exercise 6 (a)", 3),
        Written("exercise_6b", "Exercise 6 (b)", 3),
        Written("tweak", "Explain the tweak", 4),
    ],
)
