"""Points and cases for assignment 2."""

from typing import Any

import numpy as np
from numpy.random import RandomState

from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written

WEIGHTS = Tolerance(scale=1e-6)  # a small entry carries the rounding of the large ones
TABLE = Tolerance(atol=1e-7)  # training errors and drifts that are zero on paper

TALL = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]])
WIDE = np.array([[1.0, 2.0, 0.0], [0.0, 1.0, -1.0]])
RANK_ONE = np.array([[1, 1, 0], [2, 2, 0]])


def _reals(rng: RandomState, *shape: int) -> np.ndarray:
    return rng.normal(size=shape).round(2)


def _whole(rng: RandomState, *shape: int) -> np.ndarray:
    """Small whole numbers, none of them zero."""
    return np.asarray(rng.choice([-4, -3, -2, -1, 1, 2, 3, 4], size=shape))


def _design(rng: RandomState, n: int, p: int, whole: bool = False) -> np.ndarray:
    """A matrix of full rank, far from singular."""
    while True:
        Phi = _whole(rng, n, p) if whole else _reals(rng, n, p)
        if np.linalg.cond(Phi) < 20:
            return Phi


def _deficient(rng: RandomState, n: int, p: int, rank: int) -> np.ndarray:
    """Exact copies of rows and columns, so that every usual cut-off finds the same rank."""
    core = _design(rng, rank, rank)
    return np.asarray(core[rng.permutation(n) % rank][:, rng.permutation(p) % rank])


def _weak(rng: RandomState, n: int, p: int) -> np.ndarray:
    """Singular values from 1 down to 2e-4: small, but nowhere near the cut-off."""
    U, s, Vt = np.linalg.svd(_design(rng, n, p), full_matrices=False)
    return np.asarray(U * np.geomspace(1, 2e-4, len(s)) @ Vt).round(7)


def _small_run(rng: RandomState, **settings: Any) -> Settings:
    return {"tests": 20, "seed": int(rng.randint(1, 10**6)), **settings}


relu = Task("relu_features", points=4)
relu.example(np.array([[1, 2]]), np.array([[1, 0, -1, 2], [0, 1, 0, 2]]), corner="integers")
relu.example(np.array([[1.0, -2.0], [-0.5, 3.0], [0.0, 1.0]]), np.array([[2.0, -1.0], [0.5, 1.0]]))
relu.example(np.array([[-1.5], [2.0]]), np.array([[-2.0, 0.25, 1.0]]))


@relu.cases(weight=3.75)
def features_in_general(rng: RandomState) -> Cases:
    """cuts off negative products and divides by the root of the number of features"""
    yield np.array([[2.0, -1.0]]), np.array([[1.5, -1.0, 0.25], [1.0, 3.0, 0.0]])
    for n, d, p in ((3, 3, 3), (6, 2, 5), (4, 7, 2), (5, 3, 1)):
        yield _reals(rng, n, d), _reals(rng, d, p)


@relu.cases(weight=0.25, corner="integers")
def features_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when X and W hold integers"""
    for n, d, p in ((4, 2, 3), (3, 3, 7)):
        X = _design(rng, n, d, whole=True)
        yield np.vstack([X, -X[0]]), _design(rng, d, p, whole=True)


fit = Task("min_norm_fit", points=9, tolerance=WEIGHTS)
fit.example(np.array([[1, 2]]), np.array([5]))
fit.example(TALL, np.array([1.0, 0.0, 4.0]))
fit.example(RANK_ONE, np.array([1, 5]), corner="integers")
fit.example(np.array([[2e-12, 0.0], [0.0, 1e-12]]), np.array([4e-12, 3e-12]), corner="scale")
fit.example(np.array([[0.0, 1.0], [1e-4, 0.0]]), np.array([1.0, 1.0]))


@fit.cases(weight=2.5)
def fit_tall(rng: RandomState) -> Cases:
    """is least squares when there are at least as many rows as columns"""
    for n, p in ((3, 2), (4, 1), (4, 4), (12, 5)):
        yield _design(rng, n, p), _reals(rng, n)


@fit.cases(weight=4)
def fit_wide(rng: RandomState) -> Cases:
    """picks the shortest exact fit when there are more columns than rows"""
    for n, p in ((2, 3), (1, 4), (4, 5), (6, 20)):
        yield _design(rng, n, p), _reals(rng, n)


@fit.cases(weight=1.5)
def fit_deficient(rng: RandomState) -> Cases:
    """handles a Phi without full rank"""
    for n, p, rank in ((3, 3, 2), (7, 4, 2), (4, 8, 3)):
        yield _deficient(rng, n, p, rank), _reals(rng, n)


@fit.cases(weight=0.5)
def fit_weak(rng: RandomState) -> Cases:
    """keeps small singular values that are above the cut-off"""
    for n, p in ((3, 3), (3, 6), (6, 3)):
        yield _weak(rng, n, p), _reals(rng, n)


@fit.cases(weight=0.25, corner="scale")
def fit_at_any_scale(rng: RandomState) -> Cases:
    """measures the cut-off against the largest singular value, even if that is zero"""
    yield _design(rng, 3, 3) * 2.0**-45, _reals(rng, 3) * 2.0**-45
    yield _deficient(rng, 5, 4, 2) * 2.0**40, _reals(rng, 5) * 2.0**40
    yield np.zeros((2, 3)), _reals(rng, 2)


@fit.cases(weight=0.25, corner="integers")
def fit_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for n, p in ((3, 2), (2, 3)):
        yield _design(rng, n, p, whole=True), _whole(rng, n)


ridge = Task("ridge_dual", points=7, tolerance=WEIGHTS)
ridge.example(np.array([[1, 0, 1], [0, 1, 0]]), np.array([6, 4]), 0.5)
ridge.example(TALL, np.array([1.0, 0.0, 4.0]), 0.1)
ridge.example(RANK_ONE, np.array([1, 5]), 0.3, corner="integers")


@ridge.cases(weight=3.75)
def ridge_wide(rng: RandomState) -> Cases:
    """minimises the stated objective when there are more columns than rows"""
    for n, p, lam in ((2, 3, 0.5), (1, 4, 2.0), (5, 9, 1e-3), (6, 20, 30.0)):
        yield _design(rng, n, p), _reals(rng, n), lam


@ridge.cases()
def ridge_other_shapes(rng: RandomState) -> Cases:
    """handles a tall or square Phi, and one without full rank"""
    yield _design(rng, 7, 2), _reals(rng, 7), 0.2
    yield _design(rng, 3, 3), _reals(rng, 3), 1.5
    yield _deficient(rng, 4, 6, 2), _reals(rng, 4), 0.01


@ridge.cases(weight=0.25, corner="integers")
def ridge_of_integers(rng: RandomState) -> Cases:
    """keeps the whole penalty when Phi holds integers"""
    for n, p, lam in ((2, 4, 0.35), (3, 5, 0.9)):
        yield _design(rng, n, p, whole=True), _whole(rng, n), lam


@ridge.table("error_by_width", tolerance=TABLE)
def width_table(rng: RandomState) -> Settings:
    """reproduces the double descent table"""
    return _small_run(rng, n=30, widths=[3, 8, 90, 200], lam=0.05, runs=2)


@ridge.table("three_targets", tolerance=TABLE)
def targets_table(rng: RandomState) -> Settings:
    """reproduces the table of three targets"""
    return _small_run(rng, n=30, widths=[4, 8, 120], lams=[0.003, 0.03], runs=2)


noise = Task("noise_amplification", points=4)
noise.example(10, 4)
noise.example(10, 31)
noise.example(10, 10)
noise.example(10, 11)
noise.example(10, 8)


@noise.cases(weight=1.25)
def noise_below(rng: RandomState) -> Cases:
    """follows the formula for p < n"""
    for p in (1, 7, 45):
        yield p + 50 + rng.randint(40), p


@noise.cases(weight=1.25)
def noise_above(rng: RandomState) -> Cases:
    """follows the formula for p > n"""
    for n in (1, 7, 45):
        yield n, n + 50 + rng.randint(400)


@noise.cases(weight=0.5)
def noise_at_the_threshold(rng: RandomState) -> Cases:
    """is infinite where n and p differ by 1 or less, and only there"""
    n = rng.randint(12, 90)
    for offset in (-2, -1, 0, 1, 2):
        yield n, n + offset


@noise.table("pure_noise")
def noise_table(rng: RandomState) -> Settings:
    """reproduces the table of fits to pure noise"""
    n = int(rng.randint(18, 25))
    return {"n": n, "widths": [3, 9, 40], "runs": 4, "seed": int(rng.randint(1, 10**6))}


descent = Task("gradient_descent", points=7, tolerance=WEIGHTS)
descent.example(
    np.array([[1, 0], [0, 2]]), np.array([4, 4]), np.array([0, 1]), 0.5, 1, corner="integers"
)
descent.example(TALL, np.array([1.0, 0.0, 4.0]), np.array([1.0, -1.0]), 0.1, 3)
descent.example(WIDE, np.array([3.0, 1.0]), np.array([0.5, 0.0, 2.0]), 0.2, 0)
descent.example(WIDE, np.array([3.0, 1.0]), np.zeros(3), 0.01, 50)
descent.example(TALL, np.array([1.0, 0.0, 4.0]), np.zeros(2), 1e-9, 500)


@descent.cases(weight=3.75)
def descent_from_zero(rng: RandomState) -> Cases:
    """takes the stated number of steps down the gradient"""
    for n, p, step, steps in ((2, 1, 0.25, 1), (3, 3, 0.1, 2), (8, 3, 0.05, 15), (4, 9, 0.01, 120)):
        yield _design(rng, n, p), _reals(rng, n), np.zeros(p), step, steps


@descent.cases(weight=2.5)
def descent_from_elsewhere(rng: RandomState) -> Cases:
    """starts from theta0, and is still there after no steps"""
    for n, p, steps in ((2, 3, 0), (2, 3, 1), (5, 2, 6), (3, 7, 40)):
        yield _design(rng, n, p), _reals(rng, n), _reals(rng, p), 0.05, steps


@descent.cases(weight=0.25, corner="integers")
def descent_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for n, p in ((3, 2), (2, 4)):
        yield _design(rng, n, p, whole=True), _whole(rng, n), _whole(rng, p), 0.013, 4


@descent.cases(weight=0.5)
def descent_never_stops_early(rng: RandomState) -> Cases:
    """goes on when the steps are tiny, and when they grow"""
    yield _design(rng, 3, 2), _reals(rng, 3), np.zeros(2), 1e-9, 1000
    yield _design(rng, 2, 3, whole=True) / 2, _reals(rng, 2), _reals(rng, 3), 6.0, 5


limit = Task("gradient_descent_limit", points=8, tolerance=WEIGHTS)
limit.example(np.array([[1, 1]]), np.array([5]), np.array([3, 0]))
limit.example(WIDE, np.array([3.0, 1.0]), np.array([0.5, 0.0, 2.0]))
limit.example(TALL, np.array([1.0, 0.0, 4.0]), np.array([7.0, -1.0]))
limit.example(RANK_ONE, np.array([1, 5]), np.array([2, -1, 4]), corner="integers")
limit.example(np.array([[0.0, 1.0, 0.0], [1e-4, 0.0, 0.0]]), np.ones(2), np.ones(3))


@limit.cases(weight=4)
def limit_wide(rng: RandomState) -> Cases:
    """fits the data and keeps the part of theta0 that the data can't see"""
    for n, p in ((1, 2), (2, 3), (5, 12)):
        yield _design(rng, n, p), _reals(rng, n), _reals(rng, p)
    yield _design(rng, 3, 5), _reals(rng, 3), np.zeros(5)


@limit.cases(weight=1.25)
def limit_of_any_rank(rng: RandomState) -> Cases:
    """handles a tall or square Phi, and one without full rank"""
    for Phi in (_design(rng, 6, 2), _design(rng, 3, 3), _deficient(rng, 6, 4, 2)):
        yield Phi, _reals(rng, len(Phi)), _reals(rng, Phi.shape[1])
    yield _deficient(rng, 3, 6, 2), _reals(rng, 3), _reals(rng, 6)


@limit.cases(weight=0.25, corner="integers")
def limit_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for n, p in ((1, 3), (3, 5)):
        yield _design(rng, n, p, whole=True), _whole(rng, n), _whole(rng, p)


@limit.cases(weight=0.5)
def limit_far_away(rng: RandomState) -> Cases:
    """is exact where the steps themselves would converge very slowly"""
    for n, p in ((2, 3), (4, 7)):
        yield _weak(rng, n, p), _reals(rng, n), _reals(rng, p)


@limit.table("starting_points", weight=2, tolerance=TABLE)
def starts_table(rng: RandomState) -> Settings:
    """reproduces the table of starting points"""
    return _small_run(rng, n=10, p=40, spreads=[0, 0.5, 2], steps=40)


by_size = Task("error_by_sample_size", points=7)
by_size.example(
    np.eye(2, dtype=int), np.array([1, 2]), np.array([[1, 1]]), np.array([4]), np.array([1, 2])
)
by_size.example(
    TALL, np.array([1.0, 0.0, 4.0]), WIDE.T, np.arange(3.0), np.array([3, 1, 2, 3]), corner="order"
)
by_size.example(
    RANK_ONE, np.array([1, 5]), np.eye(3, dtype=int), np.arange(3), np.array([2]), corner="integers"
)


def _sized(rng: RandomState, p: int, sizes: list[int], whole: bool = False) -> tuple[Any, ...]:
    """Data whose first m rows are far from singular, for each m."""
    draw, n = _whole if whole else _reals, max(sizes) + len(sizes) % 2
    while True:
        Phi = draw(rng, n, p)
        if all(np.linalg.cond(Phi[:m]) < 50 for m in sizes):
            return Phi, draw(rng, n), draw(rng, 5, p), draw(rng, 5), np.array(sizes)


@by_size.cases(weight=2.5)
def sizes_above_p(rng: RandomState) -> Cases:
    """fits the first m rows and scores on the test set"""
    yield _sized(rng, 1, [2])
    yield _sized(rng, 3, [4, 6, 9, 12])


@by_size.cases(weight=2.5)
def sizes_through_p(rng: RandomState) -> Cases:
    """uses the minimum-norm fit when the rows don't determine theta"""
    yield _sized(rng, 2, [1, 2])
    yield _sized(rng, 6, [1, 3, 5, 6, 8])
    yield _deficient(rng, 6, 4, 2), _reals(rng, 6), _reals(rng, 3, 4), _reals(rng, 3), np.array([6])


@by_size.cases(weight=0.25, corner="order")
def sizes_in_any_order(rng: RandomState) -> Cases:
    """answers in the order of sizes, repeats included"""
    yield _sized(rng, 2, [6, 3, 4])
    yield _sized(rng, 3, [5, 9, 5, 4])


@by_size.cases(weight=0.25, corner="integers")
def sizes_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for p in (2, 3):
        yield _sized(rng, p, [4, 7], whole=True)


@by_size.table("more_data", weight=1.5)
def sizes_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    return _small_run(rng, p=20, sizes=[3, 6, 60, 100], runs=3)


ASSIGNMENT = Assignment(
    tasks=[relu, fit, ridge, noise, descent, limit, by_size],
    questions=[
        Question("answer_spike"),
        Question("answer_targets"),
        Question("answer_initialization"),
        Question("answer_prediction", prediction=True),
    ],
    written=[
        Written("nearest_fit", "Exercise: the nearest exact fit", 4),
        Written("tweak", "Explain the tweak", 4),
    ],
)
