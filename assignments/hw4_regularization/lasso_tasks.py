"""Points and cases for part 3 of assignment 4, the lasso."""

import numpy as np
from numpy import array
from numpy.random import RandomState

from assignments.hw4_regularization.draws import (
    TALL,
    TINY,
    fair_seed,
    lasso_problem,
    number,
    regression,
    whole_numbers,
)
from heldout.course import Cases, Settings, Task, Tolerance

LASSO = Tolerance(rtol=0, atol=1e-5)  # coordinate descent stops a little short of the minimum
LASSO_ERROR = Tolerance(rtol=1e-4, atol=1e-5)

soft = Task("soft_threshold", points=3)
soft.example(array([-3.0, 0.5, 2.0]), 1.0)
soft.example(-2.5, 0.5)
soft.example(array([[4, -1], [0, -2]]), 1.5, corner="integers")
soft.example(array([-2.0, 2.0, 2.5]), 2.0, corner="ties")


@soft.cases(weight=2.5)
def soft_in_general(rng: RandomState) -> Cases:
    """shrinks large entries of either sign, and zeroes the rest"""
    for lam in (number(rng), 2 + number(rng)):
        yield (lam * rng.permutation([-3, -0.9, -0.5, 0, 0.25, 0.9, 1.5])).round(4), lam
    yield array([-0.25, 3.0]), 0.0


@soft.cases()
def soft_numbers(rng: RandomState) -> Cases:
    """takes a single number"""
    for z in (3.5, -4.25, -0.125):
        yield z, number(rng)


@soft.cases(weight=0.5)
def soft_shapes(rng: RandomState) -> Cases:
    """keeps the shape of any array"""
    for shape in ((1,), (2, 1, 2)):
        yield rng.choice([-5.5, -3, 2, 4], size=shape), 0.25 + rng.randint(2)


@soft.cases(weight=0.25, corner="integers")
def soft_integers(rng: RandomState) -> Cases:
    """handles integers"""
    yield -3, number(rng)
    yield rng.choice([-5, -3, 2, 4], size=(2, 3)), 0.25 + rng.randint(2)


@soft.cases(weight=0.25, corner="ties")
def soft_on_the_threshold(rng: RandomState) -> Cases:
    """gives zero for an entry of size exactly lam"""
    lam = 0.5 + rng.randint(3, 9)
    yield array([lam, 2 * lam]), lam
    yield array([-3 * lam, -lam]), lam


largest = Task("lasso_lambda_max", points=2)
largest.example(*TINY)
largest.example(*TALL)


@largest.cases()
def largest_in_general(rng: RandomState) -> Cases:
    """finds the strongest pull, on the data as given"""
    for X, y in (regression(rng, 3, 1), regression(rng, 8, 3), regression(rng, 3, 6)):
        yield X, y * np.sign(max(X.T @ y, key=abs))


@largest.cases()
def largest_of_either_sign(rng: RandomState) -> Cases:
    """handles a strongest pull that is negative or zero"""
    for X, y in largest_in_general(rng):
        yield X, -y
    yield array([[1.0], [2.0]]), array([2.0, -1.0])


lasso = Task("lasso_coordinate_descent", points=7, tolerance=LASSO)
lasso.example(*TINY, 2.5, corner="integers")
lasso.example(array([[1.0, 1], [1, -1], [-1, -1], [1, 1]]), array([-3.0, -1, 4, -2]), 0.25)
lasso.example(array([[1.0, 1.1, 0], [1.0, 0.8, 0], [0, 0, 1]]), array([4.2, 3.6, 0]), 0.01)
lasso.example(array([[1.0, 1, 0], [0, 1, 0], [0, 0, 1]]), array([-4.0, -2, 0]), 0.1)
lasso.example(array([[1.0, 0, 0], [0, 1, 1], [0, 0, 1]]), array([9.0, 0, 2]), 0.1)
lasso.example(array([[4.0, 0, 2], [0, -3, 1]]), array([4.0, -3]), 0.5)


@lasso.cases(weight=2)
def lasso_on_unit_columns(rng: RandomState) -> Cases:
    """finds the minimizer when every column has mean square 1"""
    for n, p in ((4, 1), (7, 2), (15, 4)):
        yield lasso_problem(rng, n, p, scales=[1] * p)


@lasso.cases(weight=2)
def lasso_on_any_columns(rng: RandomState) -> Cases:
    """handles columns of different scales, and more columns than rows"""
    for n, scales in ((3, [2]), (9, [0.5, 3, 1.5]), (4, [2, 1, 0.7, 1.5, 3])):
        yield lasso_problem(rng, n, len(scales), scales=scales)


@lasso.cases()
def lasso_at_a_large_penalty(rng: RandomState) -> Cases:
    """gives all zeros above lambda_max, and one coefficient just below it"""
    for fraction in (1.3, 0.9):
        yield lasso_problem(rng, 6, 3, fraction=fraction)


@lasso.cases(weight=0.5, corner="integers")
def lasso_on_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p in ((3, 1), (7, 3)):
        yield lasso_problem(rng, n, p, draw=whole_numbers)


@lasso.cases(weight=1.5)
def lasso_converges(rng: RandomState) -> Cases:
    """sweeps until every coordinate has settled, on strongly correlated columns"""
    # In each, the largest coefficient has a row to itself and settles in the first sweep.
    # Hundreds of sweeps, the first of which leaves the first coordinate at zero.
    X, size = array([[1.0, 1.22, 0], [1.0, 0.78, 0], [0, 0, 1]]), 2 + number(rng)
    yield X, X @ [-size, size, 9], 0.01
    # The first sweep moves every coordinate down, and the later ones keep their sum.
    X = array([[1.0, 0, 0], [0, 1, 1], [0, 1, 0]])
    yield X, array([-9, -4, -1]) * (1 + number(rng)), 0.05


relaxed = Task("relaxed_lasso", points=4, tolerance=LASSO)
relaxed.example(*TINY, 2.5, corner="integers")
relaxed.example(array([[1.0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]), array([-5, -3, 0, -4]), 0.5)
relaxed.example(*TALL, 9.0)


@relaxed.cases(weight=3)
def relaxed_in_general(rng: RandomState) -> Cases:
    """refits on the kept columns alone, and puts each coefficient in its place"""
    yield lasso_problem(rng, 12, 4)
    yield lasso_problem(rng, 4, 5)


@relaxed.cases(weight=0.5, corner="integers")
def relaxed_on_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    yield array([[2], [0]]), array([2 * rng.randint(2, 9) + 1, 1]), 0.5
    yield lasso_problem(rng, 6, 3, draw=whole_numbers)


@relaxed.cases()
def relaxed_at_the_extremes(rng: RandomState) -> Cases:
    """handles no kept column, and kept coefficients that are small or negative"""
    yield lasso_problem(rng, 5, 2, fraction=1.5)
    yield array([[500.0, 0], [0, 1], [0, 1]]), array([0.2, -2, -1 - number(rng)]), 0.5


@relaxed.table("lasso_path", tolerance=LASSO_ERROR)
def relaxed_table(rng: RandomState) -> Settings:
    """reproduces the table of the lasso path"""
    fractions = [1.1, 0.5, 0.15]
    chosen = fair_seed(rng, 6, "sparse", lambda top: [f * top for f in fractions])
    return {"n": 30, "p": 6, "fractions": fractions, "tests": 20, "seed": chosen}
