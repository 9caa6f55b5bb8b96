"""Points and cases for assignment 0."""

import itertools

import numpy as np
from numpy.random import RandomState

from assignments.hw0_six_methods.lab import LAMS, make_data, truth
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written
from solutions.hw0_six_methods import fit_l2, poly_features

WEIGHTS = Tolerance(scale=1e-7)  # a small weight inherits the rounding of the large ones
DEGREE_12 = Tolerance(rtol=1e-4)  # normal equations keep about seven digits there


def _seed(rng: RandomState, steady_sets: int = 0) -> int:
    while True:
        seed = int(rng.randint(1, 10**6))
        if all(_steady(make_data(seed + i).x_train) for i in range(steady_sets)):
            return seed


def _reals(rng: RandomState, *shape: int) -> np.ndarray:
    return rng.normal(scale=2, size=shape).round(2)


def _distinct(rng: RandomState, n: int) -> np.ndarray:
    """Different whole numbers of both signs, in no order."""
    return rng.permutation(4 * n + 9)[:n] - 2 * n - 4


def _system(rng: RandomState, n: int, p: int, whole: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A well-conditioned design matrix, and labels."""
    while True:
        A = rng.randint(-4, 7, size=(n, p)) if whole else _reals(rng, n, p)
        if A.all() and np.linalg.cond(A) < 30:
            return A, _distinct(rng, n) if whole else _reals(rng, n) + 1


def _steady(x: np.ndarray) -> bool:
    """Whether every solver agrees on the least-squares fit of degree 12 to these inputs."""
    return bool(np.linalg.cond(poly_features(x, 12, 3)) < 5e4)


mse = Task("mean_squared_error", points=3)
mse.example(np.array([1, 2]), np.array([2, 4]))
mse.example(np.array([0.5, -1.0, 2.0]), np.array([1.5, -3.0, 2.0]))


@mse.cases(weight=2)
def mse_in_general(rng: RandomState) -> Cases:
    """averages the squared differences"""
    for n in (1, 3, 20):
        yield _reals(rng, n), _reals(rng, n) + 0.005


@mse.cases()
def mse_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    y = _distinct(rng, 4)
    yield y, y + [1, -2, 0, rng.randint(3, 9)]
    yield y, y
    yield _distinct(rng, 5), _reals(rng, 5)


losses = Task("margin_losses", points=5)
losses.example(np.array([0.0, 0.5]))
losses.example(np.array([[-2, 1], [3, -1]]))
losses.example(np.array([-1000.0, 1000.0]))


@losses.cases(weight=2)
def losses_in_general(rng: RandomState) -> Cases:
    """follows the three formulas"""
    yield (np.array([-1.5, 0.4, 1, 2.5]) * rng.uniform(0.8, 1.2, size=4).round(2),)
    yield (_reals(rng, 12) + 0.005,)


@losses.cases()
def losses_at_zero(rng: RandomState) -> Cases:
    """counts a margin of exactly 0 as a mistake, and a tiny positive one as right"""
    yield (np.array([0.0]),)
    yield (rng.permutation([0.0, -0.0, 1e-12, -1e-12, 1.0]),)


@losses.cases()
def losses_keep_shape(rng: RandomState) -> Cases:
    """keeps the shape of its argument, and handles integers"""
    yield (2 * _distinct(rng, 3) + 1,)
    yield (_reals(rng, 2, 3) + 0.005,)
    yield (_reals(rng, 2, 1, 2) + 0.005,)


@losses.cases()
def losses_far_out(rng: RandomState) -> Cases:
    """is right for very large margins of either sign"""
    yield (np.array([-rng.uniform(750, 990), 12.5, -40.0]).round(1),)
    yield (rng.permutation([1000, -1000, 800, -11]),)


@losses.table("three_losses", weight=0.5)
def losses_table(rng: RandomState) -> Settings:
    """reproduces the table of losses"""
    return {"margins": np.sort(_reals(rng, 5) + 0.005).tolist()}


powers = Task("poly_features", points=4)
powers.example(np.array([1, 4]), 2, 2)
powers.example(np.array([0.0, -1.5, 3.0]), 0, 3.0)
powers.example(np.array([500, -1000]), 8, 1000)


@powers.cases(weight=2)
def powers_in_general(rng: RandomState) -> Cases:
    """gives the powers of x / scale, lowest first"""
    for n, degree, scale in ((2, 1, 4.0), (4, 3, 0.5), (6, 12, 2.5)):
        yield _reals(rng, n), degree, scale


@powers.cases()
def powers_at_the_extremes(rng: RandomState) -> Cases:
    """handles degree 0, a single input and x = 0"""
    yield _reals(rng, 4), 0, 2.0
    yield np.array([rng.randint(3, 9) + 0.5]), 3, 2.0
    yield np.array([1.5, 0.0, -2.0]), 2, 1.0


@powers.cases()
def powers_of_integers(rng: RandomState) -> Cases:
    """handles integer inputs, large ones included"""
    yield 2 * _distinct(rng, 3) + 1, 2, 4
    yield rng.randint(1500, 2030, size=3), 9, 2000


squares = Task("fit_least_squares", points=5, tolerance=WEIGHTS)
squares.example(np.array([[1, 0], [1, 1], [1, 2]]), np.array([0, 3, 3]))
squares.example(np.array([[2.0], [1.0], [-1.0]]), np.array([3.0, 2.0, 0.5]))
squares.example(np.array([[1.0, 0.01], [1.0, 0.02]]), np.array([1.0, 3.0]))


@squares.cases(weight=3)
def squares_in_general(rng: RandomState) -> Cases:
    """minimises the squared error, with A as it is"""
    for n, p in ((3, 2), (7, 3), (20, 5)):
        yield _system(rng, n, p)


@squares.cases()
def squares_of_any_shape(rng: RandomState) -> Cases:
    """handles one column, a square A and integers"""
    for n, p in ((3, 1), (3, 3), (5, 2)):
        yield _system(rng, n, p, whole=True)


@squares.cases()
def squares_without_penalty(rng: RandomState) -> Cases:
    """adds no penalty, however small the entries of A are"""
    for size in (2.0**-7, 2.0**-20):
        A, y = _system(rng, 5, 2)
        yield A * size, y


@squares.table("polynomials")
def squares_table(rng: RandomState) -> Settings:
    """reproduces the table of polynomials"""
    return {"degrees": [1, 3, 6], "seed": _seed(rng)}


l2 = Task("fit_l2", points=6, tolerance=WEIGHTS)
l2.example(np.array([[1, 0], [1, 0], [0, 1]]), np.array([1, 3, 6]), 2.0)
l2.example(np.array([[1, 2, 0], [1, -1, 3]]), np.array([4, 1]), 0.5)
l2.example(np.array([[1.0, 0.5], [1.0, 2.0], [1.0, 3.0]]), np.array([2.0, 1.0, 4.0]), 0.0)


@l2.cases(weight=3)
def l2_in_general(rng: RandomState) -> Cases:
    """penalises every weight by lam, with no factor n"""
    for n, p, lam in ((2, 1, 3.0), (6, 3, 0.4), (15, 4, 25.0)):
        yield *_system(rng, n, p), lam
    A, y = _system(rng, 5, 1)
    yield np.column_stack([np.ones(5), A]), y + 4, 1.5


@l2.cases()
def l2_without_full_rank(rng: RandomState) -> Cases:
    """handles more columns than rows, and repeated columns"""
    yield *_system(rng, 2, 4), 0.3
    yield _reals(rng, 5, 2)[:, [0, 1, 0]], _reals(rng, 5), 0.05


@l2.cases()
def l2_at_the_extremes(rng: RandomState) -> Cases:
    """handles lam = 0, and integer arrays with a fractional lam"""
    yield *_system(rng, 5, 2), 0.0
    yield *_system(rng, 4, 2, whole=True), 0.75


@l2.table("penalties")
def l2_table(rng: RandomState) -> Settings:
    """reproduces the table of penalties"""
    return {"lams": [1e-3, 0.1, 10.0], "seed": _seed(rng)}


knn = Task("knn_predict", points=6)
knn.example(np.array([0, 1, 5]), np.array([2, 3, 9]), np.array([0.25, 4.0]), 2)
knn.example(np.array([4, 0, 2, 7]), np.array([1, 8, 3, 20]), np.array([2, 1, 3]), 1)
knn.example(np.array([2.0, 9.0, 0.0, 5.0]), np.array([1, 7, 2, 40]), np.array([1.5]), 3)
knn.example(np.arange(20) % 3, np.arange(20) ** 2, np.array([1, 2]), 4)


def _scattered(rng: RandomState, n: int, m: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, labels and queries, with no query halfway between two inputs."""
    return _distinct(rng, n) / 4, _reals(rng, n), _distinct(rng, m) / 4 + 1 / 16


@knn.cases(weight=3)
def knn_in_general(rng: RandomState) -> Cases:
    """averages the k nearest labels, on unsorted inputs"""
    for n, m, k in ((4, 2, 2), (7, 7, 3), (20, 9, 5)):
        yield *_scattered(rng, n, m), k


@knn.cases()
def knn_at_the_extremes(rng: RandomState) -> Cases:
    """handles k = 1, k = n, one query, integers and queries that are training points"""
    yield *_scattered(rng, 5, 1), 1
    yield *_scattered(rng, 4, 3), 4
    x = rng.permutation([0, 1, 3, 7, 15]) + rng.randint(9)
    yield x, rng.permutation([0, 1, 4, 11, 26]), x[:4], 2


@knn.cases()
def knn_ties(rng: RandomState) -> Cases:
    """takes exactly k neighbours, and breaks ties by the lowest index"""
    yield np.array([6, 2, 0, 8]), _distinct(rng, 4), np.array([4, 1, 7]), 1
    yield rng.permutation(40) % 5, _reals(rng, 40), np.array([0.0, 1.5, 2.0, 3.0, 9.0]), 11


@knn.table("neighbours")
def knn_table(rng: RandomState) -> Settings:
    """reproduces the table of neighbours"""
    return {"ks": [1, 3, 8], "seed": _seed(rng)}


kernel = Task("kernel_smooth", points=6)
kernel.example(np.array([0, 2]), np.array([0, 10]), np.array([1, 2]), 1.0)
kernel.example(np.array([1.0, 0.0, 0.5]), np.array([4.0, 1.0, -2.0]), np.array([0.4]), 0.5)
kernel.example(np.array([0.0, 0.01]), np.array([2.0, 6.0]), np.array([0.0, 100.0]), 1.0)


@kernel.cases(weight=3)
def kernel_in_general(rng: RandomState) -> Cases:
    """weights every label by the Gaussian kernel"""
    for n, m, low in ((3, 2, 1.2), (6, 6, 0.6), (15, 8, 2.0)):
        x, y, queries = _scattered(rng, n, m)
        yield x / 2, y, queries / 2, round(rng.uniform(low, 1.3 * low), 2)


@kernel.cases()
def kernel_at_the_extremes(rng: RandomState) -> Cases:
    """handles one training point, one query and integers"""
    yield np.array([0.5]), _reals(rng, 1), np.array([0.0, 1.0]), 0.7
    yield rng.permutation(4), _distinct(rng, 4), np.array([1]), 2
    yield rng.permutation(5), _distinct(rng, 5), np.array([4, 0, 2]), 1.5


@kernel.cases(weight=1.5)
def kernel_far_away(rng: RandomState) -> Cases:
    """gives the true weighted average where every weight underflows"""
    yield np.array([8.0, -4.0, 30.0]), _distinct(rng, 3), np.array([2.0, 8.0, 27.0]), 0.125
    queries = np.array([0.0, 38.5, rng.randint(45, 90), -1000.0])
    yield rng.permutation(4) / 512, _distinct(rng, 4), queries, 1.0


@kernel.table("bandwidths")
def kernel_table(rng: RandomState) -> Settings:
    """reproduces the table of bandwidths"""
    return {"widths": [0.3, 0.8, 2.0], "seed": _seed(rng)}


holdout = Task("holdout_select", points=6, tolerance=Tolerance(atol=0))
_LAST, _ENDS = np.array([False, True]), np.array([True, False, False, True])
_LINE = np.array([[1, 0], [1, 1], [1, 2], [1, 3]])
holdout.example(np.array([[1], [1]]), np.array([4, 1]), np.array([0.1, 3.0, 50.0]), _LAST)
holdout.example(_LINE, np.array([5, 0, 3, 3]), np.array([9.0, 0.1, 3.0, 1.0]), _ENDS)
holdout.example(np.array([[2], [0]]), np.array([3, 1]), np.array([2.0, 0.5, 7.0]), _LAST)


def _selection(rng: RandomState, n: int, p: int, mask: np.ndarray) -> tuple[np.ndarray, ...]:
    """A clear winner inside the range of lams, which each wrong way of scoring misses."""
    while True:
        A, y = _system(rng, n, p)
        lams = rng.permutation(rng.uniform(0.1, 0.2) * 3.0 ** np.arange(8)).round(3)
        misses = [
            np.array([A @ fit_l2(A[rows], y[rows], lam) - y for lam in lams])
            for rows in (~mask, mask, mask | ~mask)
        ]
        errors = (misses[0][:, mask] ** 2).sum(axis=1)
        best, second = np.argsort(errors)[:2]
        wrong = [
            misses[1][:, ~mask] ** 2,  # the two parts swapped
            misses[2][:, mask] ** 2,  # fitted on every row
            misses[0] ** 2,  # scored on every row
            np.abs(misses[0][:, mask]),
        ]
        clear = errors[second] > 1.001 * errors[best] and lams.min() < lams[best] < lams.max()
        if clear and 0 < best < 7 and all(e.sum(axis=1).argmin() != best for e in wrong):
            return A, y, lams, mask


@holdout.cases(weight=3)
def holdout_in_general(rng: RandomState) -> Cases:
    """fits on the unmasked rows and scores on the masked ones, wherever they are"""
    yield _selection(rng, 5, 2, np.array([True, False, True, True, False]))
    yield _selection(rng, 9, 3, np.arange(9) % 3 == 1)
    yield _selection(rng, 14, 4, rng.permutation(14) < 5)


@holdout.cases()
def holdout_at_the_extremes(rng: RandomState) -> Cases:
    """handles one candidate, one validation row, large errors and a winner at either end"""
    A, mask = np.array([[1], [2], [3]]), np.array([False, True, False])
    lams = np.array([0.3, 2.0, 40.0]) * rng.randint(5, 15) / 8
    yield A, np.array([2, 9, 5]), lams, mask
    yield A, np.array([2, -9, 5]) * 10**6, lams, mask
    yield A, np.array([2, 9, 5]), lams[1:2], mask


@holdout.cases()
def holdout_ties(rng: RandomState) -> Cases:
    """returns the first of equally good values"""
    # With zeros in the validation row every lam predicts 0 there, whatever the solver.
    A, mask = np.array([[1.0, 2.0], [0.0, 0.0], [3.0, 1.0]]), np.array([False, True, False])
    for lams in ([3.0, 0.5, 9.0, 1.0], [0.25, 8.0, 0.125]):
        yield A, _reals(rng, 3), np.array(lams) * rng.randint(1, 9), mask
    # Nearly a tie is no tie.
    yield np.ones((3, 1)), np.array([1.0, 9.0, 2.0]), np.array([1.0001, 1.0, 4.0]), mask


@holdout.table("peeking")
def holdout_table(rng: RandomState) -> Settings:
    """reproduces the table of peeking against holding out"""
    return {"lams": [1e-3, 0.01, 0.1, 1.0, 10.0], "sets": 9, "seed": _seed(rng)}


compare = Task("compare_methods", points=5, tolerance=DEGREE_12)
_X, _X_TEST = np.linspace(-3, 3, 25), np.array([-2.2, 0.3, 2.9])
compare.example(_X, np.abs(_X), _X_TEST, np.abs(_X_TEST), np.array([0.1, 1.0]))
compare.example(*(part.round(3) for part in make_data()), np.array(LAMS))
compare.example(_X, np.abs(_X), _X_TEST, np.abs(_X_TEST), np.array([1.0, 10.0, 0.001, 3.0]))


def _contest(rng: RandomState, n: int, m: int, reach: float) -> tuple[np.ndarray, ...]:
    """Shuffled data, with no test input halfway between two training inputs."""
    while True:
        x = rng.permutation(np.linspace(-reach, reach, n) + rng.uniform(-0.08, 0.08, n)).round(3)
        if _steady(x):
            x_test = rng.uniform(-reach, reach, m).round(3) + 2e-4
            y, y_test = (truth(at) + _reals(rng, len(at)) / 5 for at in (x, x_test))
            return x, y.round(2), x_test, y_test.round(2)


@compare.cases(weight=2)
def compare_in_general(rng: RandomState) -> Cases:
    """scores the six methods in order, with scale 3 whatever the range of x"""
    for n, m, reach in ((25, 1, 3.0), (30, 8, 3.4)):
        yield *_contest(rng, n, m, reach), np.array([round(rng.uniform(0.02, 0.5), 2)])


@compare.cases()
def compare_peeks(rng: RandomState) -> Cases:
    """takes the lam that does best on the test data"""
    for lams in ([1e-3, 300.0, 0.2], [5.0, 0.01, 80.0]):
        x, y, x_test, y_test = _contest(rng, 26, 12, 3.0)
        # Test labels against the trend reward the penalty that the training labels like least.
        yield x, y, x_test, -y_test if lams[0] < 1 else y_test, np.array(lams)


def _two_valleys(rng: RandomState, lams: np.ndarray) -> tuple[np.ndarray, ...]:
    """Three of lams, in their order, whose test error clearly rises and then falls to its least."""
    while True:
        x, y, x_test, y_test = _contest(rng, 26, 2, 3.0)
        A, A_test = poly_features(x, 12, 3), poly_features(x_test, 12, 3)
        errors = [np.sum((A_test @ fit_l2(A, y, lam) - y_test) ** 2) for lam in lams]
        for first, hill, best in itertools.combinations(range(len(lams)), 3):
            if errors[hill] > 1.1 * errors[first] > 1.2 * errors[best]:
                return x, y, x_test, y_test, lams[[first, hill, best]]


@compare.cases(weight=0.5)
def compare_tries_every_lam(rng: RandomState) -> Cases:
    """finds the best lam even where the test error rises before it falls"""
    lams = np.array(LAMS[2:])
    yield _two_valleys(rng, lams)
    yield _two_valleys(rng, lams[::-1])


@compare.table("six_methods")
def compare_table(rng: RandomState) -> Settings:
    """reproduces the table of six methods, with other noise and other candidates"""
    lams = [3e-4, 3e-3, 0.03, 0.3, 3.0]
    return {"noise": rng.randint(10, 30) / 100, "lams": lams, "seed": _seed(rng, 1)}


@compare.table("rematch")
def rematch_table(rng: RandomState) -> Settings:
    """reproduces the table of the contest on new data sets"""
    return {"sets": 3, "seed": _seed(rng, 3)}


ASSIGNMENT = Assignment(
    tasks=[mse, losses, powers, squares, l2, knn, kernel, holdout, compare],
    questions=[
        *(Question("answer_gap"), Question("answer_low_noise")),
        *(Question("answer_ordered_split"), Question("answer_more_candidates")),
    ],
    written=[
        Written("complexity", "What is complexity?", 4),
        Written("tweak", "Explain the tweak", 6),
    ],
)
