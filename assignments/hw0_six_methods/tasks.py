"""Points and cases for assignment 0. Those of Tasks 6 and 7 are in neighbour_tasks.py."""

import itertools

import numpy as np
from numpy.random import RandomState

from assignments.hw0_six_methods.draws import (
    distinct,
    reals,
    steady,
    steady_seed,
    system,
    table_seed,
)
from assignments.hw0_six_methods.lab import LAMS, make_data, truth
from assignments.hw0_six_methods.neighbour_tasks import kernel, knn
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written
from solutions.hw0_six_methods import fit_l2, poly_features

WEIGHTS = Tolerance(scale=1e-7)  # a small weight inherits the rounding of the large ones
DEGREE_12 = Tolerance(rtol=1e-4)  # normal equations keep about seven digits there


mse = Task("mean_squared_error", points=3)
mse.example(np.array([1, 2]), np.array([2, 4]), corner="integers")
mse.example(np.array([0.5, -1.0, 2.0]), np.array([1.5, -3.0, 2.0]))


@mse.cases(weight=2.75)
def mse_in_general(rng: RandomState) -> Cases:
    """averages the squared differences"""
    for n in (1, 3, 20):
        yield reals(rng, n), reals(rng, n) + 0.005


@mse.cases(weight=0.25, corner="integers")
def mse_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    y = distinct(rng, 4)
    yield y, y + [1, -2, 0, rng.randint(3, 9)]
    yield y, y
    yield distinct(rng, 5), reals(rng, 5)


losses = Task("margin_losses", points=5)
losses.example(np.array([0.0, 0.5]), corner="ties")
losses.example(np.array([[-2, 1], [3, -1]]), corner="integers")
losses.example(np.array([-1000.0, 1000.0]), corner="overflow")


@losses.cases(weight=3)
def losses_in_general(rng: RandomState) -> Cases:
    """follows the three formulas"""
    yield (np.array([-1.5, 0.4, 1, 2.5]) * rng.uniform(0.8, 1.2, size=4).round(2),)
    yield (reals(rng, 12) + 0.005,)


@losses.cases(weight=0.25, corner="ties")
def losses_at_zero(rng: RandomState) -> Cases:
    """counts a margin of exactly 0 as a mistake, and a tiny positive one as right"""
    yield (np.array([0.0]),)
    yield (rng.permutation([0.0, -0.0, 1e-12, -1e-12, 1.0]),)


@losses.cases(weight=0.5)
def losses_keep_shape(rng: RandomState) -> Cases:
    """keeps the shape of its argument"""
    yield (reals(rng, 2, 3) + 0.005,)
    yield (reals(rng, 2, 1, 2) + 0.005,)


@losses.cases(weight=0.25, corner="integers")
def losses_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n in (3, 4):
        yield (2 * distinct(rng, n) + 1,)


@losses.cases(weight=0.5, corner="overflow")
def losses_far_out(rng: RandomState) -> Cases:
    """is right for very large margins of either sign"""
    yield (np.array([-rng.uniform(750, 990), 12.5, -40.0]).round(1),)
    yield (rng.permutation([1000, -1000, 800, -11]),)


@losses.table("three_losses", weight=0.5)
def losses_table(rng: RandomState) -> Settings:
    """reproduces the table of losses"""
    return {"margins": np.sort(reals(rng, 5) + 0.005).tolist()}


powers = Task("poly_features", points=4)
powers.example(np.array([1, 4]), 2, 2)
powers.example(np.array([0.0, -1.5, 3.0]), 0, 3.0)
powers.example(np.array([500, -1000]), 8, 1000, corner="integers")


@powers.cases(weight=3)
def powers_in_general(rng: RandomState) -> Cases:
    """gives the powers of x / scale, lowest first"""
    for n, degree, scale in ((2, 1, 4.0), (4, 3, 0.5), (6, 12, 2.5)):
        yield reals(rng, n), degree, scale


@powers.cases(weight=0.75)
def powers_at_the_extremes(rng: RandomState) -> Cases:
    """handles degree 0, a single input and x = 0"""
    yield reals(rng, 4), 0, 2.0
    yield np.array([rng.randint(3, 9) + 0.5]), 3, 2.0
    yield np.array([1.5, 0.0, -2.0]), 2, 1.0


@powers.cases(weight=0.25, corner="integers")
def powers_of_integers(rng: RandomState) -> Cases:
    """handles integer inputs, large ones included"""
    yield 2 * distinct(rng, 3) + 1, 2, 4
    yield rng.randint(1500, 2030, size=3), 9, 2000


squares = Task("fit_least_squares", points=5, tolerance=WEIGHTS)
squares.example(np.array([[1, 0], [1, 1], [1, 2]]), np.array([0, 3, 3]), corner="integers")
squares.example(np.array([[2.0], [1.0], [-1.0]]), np.array([3.0, 2.0, 0.5]))
squares.example(np.array([[1.0, 0.01], [1.0, 0.02]]), np.array([1.0, 3.0]), corner="small numbers")


@squares.cases(weight=3)
def squares_in_general(rng: RandomState) -> Cases:
    """minimises the squared error, with A as it is"""
    for n, p in ((3, 2), (7, 3), (20, 5)):
        yield system(rng, n, p)


@squares.cases(weight=0.5)
def squares_of_any_shape(rng: RandomState) -> Cases:
    """handles one column, and a square A"""
    for n, p in ((3, 1), (3, 3)):
        yield system(rng, n, p)


@squares.cases(weight=0.25, corner="integers")
def squares_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p in ((4, 2), (5, 3)):
        yield system(rng, n, p, whole=True)


@squares.cases(weight=0.25, corner="small numbers")
def squares_without_penalty(rng: RandomState) -> Cases:
    """adds no penalty, however small the entries of A are"""
    for size in (2.0**-7, 2.0**-20):
        A, y = system(rng, 5, 2)
        yield A * size, y


@squares.table("polynomials")
def squares_table(rng: RandomState) -> Settings:
    """reproduces the table of polynomials"""
    return {"degrees": [1, 3, 6], "seed": table_seed(rng)}


l2 = Task("fit_l2", points=6, tolerance=WEIGHTS)
l2.example(np.array([[1, 0], [1, 0], [0, 1]]), np.array([1, 3, 6]), 2.0)
l2.example(np.array([[1, 2, 0], [1, -1, 2]]), np.array([4, 1]), 0.5, corner="integers")
l2.example(np.array([[1.0, 0.5], [1.0, 2.0], [1.0, 3.0]]), np.array([2.0, 1.0, 4.0]), 0.0)


@l2.cases(weight=3.5)
def l2_in_general(rng: RandomState) -> Cases:
    """penalises every weight by lam, with no factor n"""
    for n, p, lam in ((2, 1, 3.0), (6, 3, 0.4), (15, 4, 25.0)):
        yield *system(rng, n, p), lam
    A, y = system(rng, 5, 1)
    yield np.column_stack([np.ones(5), A]), y + 4, 1.5


@l2.cases(weight=0.75)
def l2_without_full_rank(rng: RandomState) -> Cases:
    """handles more columns than rows, and repeated columns"""
    yield *system(rng, 2, 4), 0.3
    yield reals(rng, 5, 2)[:, [0, 1, 0]], reals(rng, 5), 0.05


@l2.cases(weight=0.5)
def l2_without_penalty(rng: RandomState) -> Cases:
    """is least squares at lam = 0"""
    for n, p in ((5, 2), (6, 3)):
        yield *system(rng, n, p), 0.0


@l2.cases(weight=0.25, corner="integers")
def l2_of_integers(rng: RandomState) -> Cases:
    """keeps the whole penalty when A holds integers"""
    for n, p, lam in ((4, 2, 0.75), (3, 3, 1.4)):
        yield *system(rng, n, p, whole=True), lam


@l2.table("penalties")
def l2_table(rng: RandomState) -> Settings:
    """reproduces the table of penalties"""
    return {"lams": [1e-3, 0.1, 10.0], "seed": table_seed(rng)}


holdout = Task("holdout_select", points=6, tolerance=Tolerance(atol=0))
_LAST, _ENDS = np.array([False, True]), np.array([True, False, False, True])
_LINE = np.array([[1, 0], [1, 1], [1, 2], [1, 3]])
holdout.example(np.array([[1], [1]]), np.array([4, 1]), np.array([0.1, 3.0, 50.0]), _LAST)
holdout.example(_LINE, np.array([5, 0, 3, 3]), np.array([9.0, 0.1, 3.0, 1.0]), _ENDS)
holdout.example(
    np.array([[2], [0]]), np.array([3, 1]), np.array([2.0, 0.5, 7.0]), _LAST, corner="ties"
)
holdout.example(
    np.array([[1, 0], [1, 1], [1, 2], [1, 3], [1, 4]]),
    np.array([1, 2, 2, 5, 4]),
    np.array([5.0, 0.01, 0.5]),
    np.array([False, True, True, False, True]),
)


def _selection(rng: RandomState, n: int, p: int, mask: np.ndarray) -> tuple[np.ndarray, ...]:
    """A clear winner inside the range of lams, which each wrong way of scoring misses."""
    while True:
        A, y = system(rng, n, p)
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


@holdout.cases(weight=3.75)
def holdout_in_general(rng: RandomState) -> Cases:
    """fits on the unmasked rows and scores on the masked ones, wherever they are"""
    yield _selection(rng, 5, 2, np.array([True, False, True, True, False]))
    yield _selection(rng, 9, 3, np.arange(9) % 3 == 1)
    yield _selection(rng, 14, 4, rng.permutation(14) < 5)


@holdout.cases(weight=0.75)
def holdout_at_the_extremes(rng: RandomState) -> Cases:
    """handles one candidate, one validation row, large errors and a winner at either end"""
    A, mask = np.array([[1.0], [2.0], [3.0]]), np.array([False, True, False])
    lams = np.array([0.3, 2.0, 40.0]) * rng.randint(5, 15) / 8
    yield A, np.array([2.0, 9.0, 5.0]), lams, mask
    yield A, np.array([2e6, -9e6, 5e6]), lams, mask
    yield A, np.array([2.0, 9.0, 5.0]), lams[1:2], mask


@holdout.cases(weight=0.25, corner="ties")
def holdout_ties(rng: RandomState) -> Cases:
    """returns the first of equally good values"""
    # With zeros in the validation row every lam predicts 0 there, whatever the solver.
    A, mask = np.array([[1.0, 2.0], [0.0, 0.0], [3.0, 1.0]]), np.array([False, True, False])
    for lams in ([3.0, 0.5, 9.0, 1.0], [0.25, 8.0, 0.125]):
        yield A, reals(rng, 3), np.array(lams) * rng.randint(1, 9), mask
    # Nearly a tie is no tie.
    yield np.ones((3, 1)), np.array([1.0, 9.0, 2.0]), np.array([1.0001, 1.0, 4.0]), mask


@holdout.table("peeking", weight=1.25)
def holdout_table(rng: RandomState) -> Settings:
    """reproduces the table of peeking against holding out"""
    return {"lams": [1e-3, 0.01, 0.1, 1.0, 10.0], "sets": 9, "seed": table_seed(rng)}


compare = Task("compare_methods", points=5, tolerance=DEGREE_12)
_X, _X_TEST = np.linspace(-3, 3, 25), np.array([-2.2, 0.3, 2.9])
compare.example(_X, np.abs(_X), _X_TEST, np.abs(_X_TEST), np.array([0.1, 1.0]))
compare.example(*(part.round(3) for part in make_data()), np.array(LAMS))
compare.example(_X, np.abs(_X), _X_TEST, np.abs(_X_TEST), np.array([1.0, 10.0, 0.001, 3.0]))


def _contest(rng: RandomState, n: int, m: int, reach: float) -> tuple[np.ndarray, ...]:
    """Shuffled data, with no test input halfway between two training inputs."""
    while True:
        x = rng.permutation(np.linspace(-reach, reach, n) + rng.uniform(-0.08, 0.08, n)).round(3)
        if steady(x):
            x_test = rng.uniform(-reach, reach, m).round(3) + 2e-4
            y, y_test = (truth(at) + reals(rng, len(at)) / 5 for at in (x, x_test))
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


@compare.table("six_methods", weight=0.75)
def compare_table(rng: RandomState) -> Settings:
    """reproduces the table of six methods, with other noise and other candidates"""
    lams = [3e-4, 3e-3, 0.03, 0.3, 3.0]
    return {"noise": rng.randint(10, 30) / 100, "lams": lams, "seed": steady_seed(rng, 1)}


@compare.table("rematch", weight=0.75)
def rematch_table(rng: RandomState) -> Settings:
    """reproduces the table of the contest on new data sets"""
    return {"sets": 3, "seed": steady_seed(rng, 3)}


ASSIGNMENT = Assignment(
    tasks=[mse, losses, powers, squares, l2, knn, kernel, holdout, compare],
    questions=[
        Question("answer_gap"),
        Question("answer_low_noise", prediction=True),
        Question("answer_ordered_split", prediction=True),
        Question("answer_more_candidates", prediction=True),
    ],
    written=[
        Written("complexity", "What is complexity?", 4),
        Written("tweak", "Explain the tweak", 6),
    ],
)
