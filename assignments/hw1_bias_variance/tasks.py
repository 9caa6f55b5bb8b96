"""Points and cases for assignment 1."""

import numpy as np
from numpy.random import RandomState

from assignments.hw1_bias_variance.lab import truth
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written


def _simulation(rng: RandomState, sets: int, **settings: object) -> Settings:
    return {**settings, "sets": sets, "seed": int(rng.randint(1, 10**6))}


def _values(rng: RandomState, *shape: int) -> np.ndarray:
    """Numbers whose mean is not 0, so that an intercept or a centring matters."""
    return rng.normal(1.5, 2, size=shape).round(2)


def _integers(rng: RandomState, *shape: int) -> np.ndarray:
    """Different whole numbers, in no order."""
    count = int(np.prod(shape))
    return rng.permutation(3 * count + 5)[:count].reshape(shape) - 3


def _design(rng: RandomState, n: int, p: int, whole: bool = False) -> np.ndarray:
    """Columns that are far from dependent, on each other and on a column of ones."""
    while True:
        X = _integers(rng, n, p) if whole else _values(rng, n, p)
        if np.linalg.cond(np.column_stack([np.ones(n), X])) < 100:
            return X


ridge = Task("fit_ridge", points=11, tolerance=Tolerance(scale=1e-7))
ridge.example(np.array([[0], [2]]), np.array([1, 5]), 1.0)
ridge.example(
    np.array([[1, 0], [2, 3], [4, 1], [0, 2]]), np.array([3, 1, 8, 2]), 0.3, corner="integers"
)
ridge.example(np.array([[1.0], [2.0], [4.0]]), np.array([1.0, 0.5, 3.0]), 0.0)
ridge.example(np.array([[1.0, 0.0, 2.0], [3.0, 1.0, -1.0]]), np.array([4.0, 6.0]), 2.0)


@ridge.cases(weight=5.5)
def ridge_in_general(rng: RandomState) -> Cases:
    """minimises the stated objective, with a free intercept first"""
    for n, p, low in ((3, 1, 0.2), (8, 3, 0.01), (25, 4, 3.0)):
        yield _design(rng, n, p), _values(rng, n) + 10, round(rng.uniform(low, 3 * low), 3)


@ridge.cases(weight=1.5)
def ridge_without_penalty(rng: RandomState) -> Cases:
    """is least squares at lam = 0"""
    for n, p in ((2, 1), (9, 3)):
        yield _design(rng, n, p), _values(rng, n), 0.0
    yield _design(rng, 6, 2) / 128, _values(rng, 6), 0.0


@ridge.cases(weight=1.5)
def ridge_without_full_rank(rng: RandomState) -> Cases:
    """handles one row, more columns than rows, and repeated columns"""
    yield _values(rng, 1, 2), _values(rng, 1), 0.5
    yield _values(rng, 3, 5), _values(rng, 3), 0.2
    yield _design(rng, 6, 2)[:, [0, 1, 0]], _values(rng, 6), 0.05


@ridge.cases(weight=0.5, corner="integers")
def ridge_on_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p, lam in ((3, 1, 0.45), (5, 2, 0.15)):
        yield _design(rng, n, p, whole=True), _integers(rng, n), lam


@ridge.table("many_fits", weight=1.25)
def ridge_table(rng: RandomState) -> Settings:
    """reproduces the table of many fits"""
    return _simulation(rng, 5, degrees=[1, 3, 5], lam=int(rng.randint(2, 20)) / 1000)


@ridge.table("unlucky_sets", weight=0.75)
def unlucky_table(rng: RandomState) -> Settings:
    """reproduces the table of unlucky training sets"""
    return _simulation(rng, 12, degrees=[1, 2, 4], n=40)


parts = Task("bias_variance", points=9)
parts.example(np.array([[1, 0], [3, 4]]), np.array([1, 5]), corner="integers")
parts.example(np.array([[0.5, 2.0, -1.0], [1.5, 0.0, -2.0]]), np.array([0.0, 3.0, -1.0]))
parts.example(np.array([[2, 7, 1]]), np.array([1, 9, 1]))


@parts.cases(weight=4.5)
def parts_in_general(rng: RandomState) -> Cases:
    """averages over training sets first, then over test points"""
    for sets, points in ((2, 3), (4, 4), (15, 6)):
        yield _values(rng, sets, points), _values(rng, points)


@parts.cases(weight=0.75)
def parts_at_the_extremes(rng: RandomState) -> Cases:
    """handles one training set, and one test point"""
    for sets, points in ((1, 4), (5, 1)):
        yield _values(rng, sets, points), _values(rng, points)


@parts.cases(weight=0.25, corner="integers")
def parts_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for sets, points in ((3, 2), (4, 5)):
        yield _integers(rng, sets, points), _integers(rng, points)


@parts.cases(weight=1.5)
def parts_apart(rng: RandomState) -> Cases:
    """finds no variance in identical models, and no bias where errors cancel over sets"""
    f, miss = _values(rng, 3), np.array([1.0, -3.0, 2.0]) * rng.randint(1, 9) / 4
    yield np.tile(f + miss, (4, 1)), f
    yield np.array([f + miss, f + miss, f - 2 * miss]), f


@parts.table("degree_sweep")
def degree_table(rng: RandomState) -> Settings:
    """reproduces the table of degrees"""
    return _simulation(rng, 12, degrees=[0, 1, 3, 4], n=40, points=20)


@parts.table("ridge_sweep")
def penalty_table(rng: RandomState) -> Settings:
    """reproduces the table of penalties"""
    return _simulation(rng, 12, lams=[1e-3, 0.03, 1.0], points=20)


knn = Task("knn_bias_variance", points=8)
knn.example(np.array([0, 1, 5]), np.array([2, 4, 9]), 0.75, 3.5, 2, 3.0, corner="integers")
knn.example(
    np.array([6.0, 2.0, 0.0, 4.0]), np.array([9.0, 7.0, 0.0, 1.0]), 3.0, 2.0, 1, 0.5, corner="ties"
)
# The default np.argsort keeps ties in order on short arrays, so only a long one shows that slip.
knn.example(np.arange(24) % 2, np.arange(24), 0.0, 10.0, 5, 2.0, corner="ties")


def _neighbourhood(rng: RandomState, n: int, k: int, side: int) -> tuple[object, ...]:
    """No ties in distance, and a bias with the sign of `side`."""
    x, f = _integers(rng, n) / 4, _values(rng, n)
    f0 = round(f.min() - 0.5 if side > 0 else f.max() + 0.5, 2)
    return x, f, float(np.sort(x)[n // 2] + 1 / 16), f0, k, round(rng.uniform(0.2, 0.8), 2)


@knn.cases(weight=5)
def knn_in_general(rng: RandomState) -> Cases:
    """gives the signed bias and the variance, on unsorted inputs"""
    for n, k, side in ((5, 2, -1), (9, 3, 1), (24, 7, -1)):
        yield _neighbourhood(rng, n, k, side)


@knn.cases()
def knn_at_the_extremes(rng: RandomState) -> Cases:
    """handles k = 1, k = n, no noise, and an input equal to x0"""
    yield _neighbourhood(rng, 5, 1, 1)
    yield _neighbourhood(rng, 4, 4, -1)
    x, f = rng.permutation([0.0, 2.0, 3.0, 9.0, 20.0]), _values(rng, 5)
    yield x, f, 3.0, float(f[x == 3][0]), 2, 3.0
    yield x, f, 8.5, 0.25, 3, 0.0


@knn.cases(weight=0.25, corner="integers")
def knn_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arguments are integers"""
    x, f = rng.permutation([0, 2, 3, 9, 20]), rng.permutation([0, 1, 4, 11, 26])
    yield x, f, 3, 5, 2, 3
    yield x, f, 8, 1, 3, 1


@knn.cases(weight=0.5, corner="ties")
def knn_ties(rng: RandomState) -> Cases:
    """takes exactly k neighbours, and breaks ties by the lowest index"""
    f = np.sort(_integers(rng, 3))
    yield np.array([9.0, 5.0, 1.0]), f[::-1], 3.0, 0.5, 1, 0.5
    yield np.array([1.0, 9.0, 5.0]), f, 3.0, 0.5, 1, 1.5
    for x0, k in ((1.5, 5), (3.0, 13)):
        yield rng.permutation(40) % 5, _values(rng, 40), x0, 1.0, k, 2.0


@knn.table("neighbour_sweep", weight=1.25)
def knn_table(rng: RandomState) -> Settings:
    """reproduces the table of neighbours"""
    return _simulation(rng, 6, x0=int(rng.randint(10, 40)) / 100, ks=[1, 4, 15])


sources = Task("approximation_estimation", points=8)
sources.example(np.array([[1], [0]]), np.array([1, 4]), np.array([3, 0]))
sources.example(
    np.array([[1, 0], [1, 1], [1, 2]]), np.array([0, 3, 3]), np.array([1, 2, 3]), corner="integers"
)
sources.example(np.array([[1.0], [2.0], [2.0]]), np.array([3.0, 1.0, 2.0]), np.array([0, 4, 1]))


@sources.cases(weight=4)
def sources_in_general(rng: RandomState) -> Cases:
    """measures both errors from the best model in the class"""
    for points, p in ((3, 1), (6, 2), (20, 4)):
        A = _design(rng, points, p)
        yield A, _values(rng, points), A @ _values(rng, p)


@sources.cases(weight=1.5)
def sources_outside_the_class(rng: RandomState) -> Cases:
    """handles a prediction that lies outside the class"""
    for points, p in ((3, 1), (9, 3)):
        yield _design(rng, points, p), _values(rng, points), _values(rng, points)


@sources.cases(weight=0.75)
def sources_at_the_extremes(rng: RandomState) -> Cases:
    """handles a class that contains the truth"""
    for A in (np.array([[2.0, 1.0], [-1.0, 3.0]]), _design(rng, 6, 2)):
        yield A, A @ _values(rng, 2), A @ _values(rng, 2)


@sources.cases(weight=0.25, corner="integers")
def sources_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for points in (4, 5):
        A = _design(rng, points, 2, whole=True)
        yield A, _integers(rng, points), A @ _integers(rng, 2)


@sources.table("error_sources", weight=1.5)
def sources_table(rng: RandomState) -> Settings:
    """reproduces the table of approximation and estimation error"""
    return _simulation(rng, 4, degrees=[1, 3], sizes=[30, 100], points=25)


sweep = Task("error_by_degree", points=10)
sweep.example(
    np.array([[0, 1]] * 3),
    np.array([[0, 2], [1, 3], [0, 8]]),
    np.array([1]),
    np.array([2]),
    np.array([1, 0]),
    corner="integers",
)
sweep.example(
    np.array([[0.0, 0.5, 1.0], [0.75, 0.25, 0.5], [1.0, 0.0, 0.25], [0.5, 1.0, 0.75]]),
    np.array([[1.0, 2.0, 0.0], [0.5, 1.0, 2.0], [0.0, 1.0, 1.0], [2.0, 1.0, 3.0]]),
    np.array([0.25, 1.0]),
    np.array([1.5, 0.0]),
    np.array([1, 2, 1]),
    corner="order",
)
sweep.example(
    np.array([[0.0, 1.0], [0.25, 0.75]]),
    np.array([[0.0, 1.0], [2.0, 4.0]]),
    np.array([0.5]),
    np.array([1.0]),
    np.array([1]),
    corner="even count",
)
sweep.example(
    np.array([[0.0, 1.0]]),
    np.array([[0.0, 4.0]]),
    np.array([0.0, 0.25, 1.0]),
    np.array([0.0, 0.0, 1.0]),
    np.array([1]),
)


def _study(rng: RandomState, sets: int, n: int, degrees: list[int]) -> tuple[np.ndarray, ...]:
    """Shuffled inputs, spread out enough that every solver and basis gives the same fit."""
    spread = (np.arange(n) + rng.uniform(0.2, 0.8, size=(sets, n))) / n
    x = np.array([rng.permutation(row) for row in spread]).round(3)
    y = (truth(x) + rng.normal(0.5, 0.4, size=x.shape)).round(2)
    x_test = rng.uniform(size=sets + 2).round(2)
    return x, y, x_test, (truth(x_test) + 0.5).round(2), np.array(degrees)


@sweep.cases(weight=5.5)
def sweep_in_general(rng: RandomState) -> Cases:
    """gives the mean and the median of the sets' errors"""
    yield _study(rng, 3, 4, [1])
    yield _study(rng, 5, 8, [1, 2])
    yield _study(rng, 7, 14, [1, 3, 5])


@sweep.cases(weight=0.5, corner="order")
def sweep_in_any_order(rng: RandomState) -> Cases:
    """keeps the degrees in the order given, repeats included"""
    yield _study(rng, 3, 6, [3, 1, 2])
    yield _study(rng, 3, 5, [2, 1, 2, 2])


@sweep.cases(weight=1.25)
def sweep_at_the_extremes(rng: RandomState) -> Cases:
    """handles degree 0, degree n - 1 and one training set"""
    yield _study(rng, 3, 1, [0])
    yield _study(rng, 3, 4, [0, 3])
    yield _study(rng, 1, 5, [1, 2])


@sweep.cases(weight=0.25, corner="integers")
def sweep_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    x = np.array([[0, 1], [1, 0], [1, 0]])
    for degrees in ([0, 1], [1]):
        yield x, _integers(rng, 3, 2), np.array([1, 0]), _integers(rng, 2), np.array(degrees)


@sweep.cases(weight=0.5, corner="even count")
def sweep_medians(rng: RandomState) -> Cases:
    """takes the median of an even number of errors"""
    for sets in (2, 4, 6):
        yield _study(rng, sets, 5, [1, 2])


@sweep.table("typical_and_expected", weight=2)
def sweep_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    return _simulation(rng, 9, sizes=[30, 15], degrees=[1, 2, 3], points=20)


ASSIGNMENT = Assignment(
    tasks=[ridge, parts, knn, sources, sweep],
    questions=[
        Question("answer_even_degrees"),
        Question("answer_rising_bias"),
        Question("answer_more_data"),
        Question("answer_prediction", prediction=True),
    ],
    written=[
        Written("exercise_1a", "Exercise 1 (a)", 4),
        Written("exercise_1b", "Exercise 1 (b)", 3),
        Written("tweak", "Explain the tweak", 3),
    ],
)
