"""Points and cases for assignment 4. Those of part 3 are in lasso_tasks.py."""

import numpy as np
from numpy import array
from numpy.random import RandomState

from assignments.hw4_regularization.draws import (
    TALL,
    TINY,
    fair_seed,
    features,
    lasso_problem,
    number,
    regression,
    seed,
    whole_numbers,
    with_spectrum,
)
from assignments.hw4_regularization.lasso_tasks import LASSO_ERROR, largest, lasso, relaxed, soft
from heldout.course import Assignment, Cases, Question, Settings, Task, Written

shares = Task("ridge_filter", points=2)
shares.example(array([6.0, 2.0, 0.0]), 8, 0.5)
shares.example(array([1, 3]), 5, 2.0, corner="integers")


@shares.cases(weight=9)
def shares_in_general(rng: RandomState) -> Cases:
    """follows the formula, in the order given"""
    yield array([3.0]), 4, number(rng)
    yield array([7.5, 0.03, 40, 0]), 200, number(rng) / 100


@shares.cases(corner="integers")
def shares_of_integers(rng: RandomState) -> Cases:
    """handles an integer array"""
    for s in ([3], [5, 2, 1]):
        yield array(s), rng.randint(5, 30), number(rng)


fit = Task("filtered_fit", points=5)
fit.example(array([[1, 0], [0, 2]]), array([3, 8]), array([1.0, 0.5]), corner="integers")
fit.example(array([[1.0, 2, 0], [0, 1, 3], [2, 0, 2], [1, 1, 1]]), np.arange(4), array([1, 2, 0.5]))
fit.example(array([[3.0, 0.0, 4.0]]), array([10.0]), array([0.5]))
fit.example(array([[2.0, 0.0], [0.0, 0.0]]), array([1.0, 3.0]), array([1.0, 1.0]))
fit.example(array([[3e-12], [4e-12]]), array([6e-12, 8e-12]), array([1.0]), corner="units")


@fit.cases(weight=3.25)
def fit_in_general(rng: RandomState) -> Cases:
    """weights each singular direction of a tall or square matrix"""
    for n, s in ((3, [2]), (3, [4, 2, 1]), (7, [5, 3, 1, 0.5])):
        yield with_spectrum(rng, n, len(s), s)


@fit.cases()
def fit_wide(rng: RandomState) -> Cases:
    """handles more columns than rows"""
    for s, p in (([3], 2), ([4, 2, 1], 6)):
        yield with_spectrum(rng, len(s), p, s)


@fit.cases()
def fit_low_rank(rng: RandomState) -> Cases:
    """skips singular values that are zero up to rounding"""
    yield np.zeros((3, 2)), array([1.0, 2.0, 4.0]), np.ones(2)
    for n in (3, 6):
        Phi, y, _ = with_spectrum(rng, n, 2, [3, 1])
        yield Phi[:, [0, 1, 0, 1]], y, rng.uniform(0.3, 1, min(n, 4)).round(2)


@fit.cases(weight=0.25, corner="integers")
def fit_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    yield array([[2]]), array([2 * rng.randint(1, 9) + 1]), array([3])
    yield array([[0, 3], [2, 0], [0, 4]]), rng.randint(1, 9, size=3), array([2, -1])


@fit.cases(weight=0.5, corner="units")
def fit_in_any_units(rng: RandomState) -> Cases:
    """sets the cut-off at 1e-10 times the largest singular value"""
    for unit in (1e-13, 1e9):
        Phi, y, _ = with_spectrum(rng, 5, 2, [3, 1])
        yield unit * Phi[:, [0, 1, 1]], unit * y, array([0.9, 0.6, 0.3])
    yield np.diag([2e-5, 1]), array([2e-5, 1]) * number(rng), array([0.5, 1.0])


@fit.table("one_housing_sample", weight=0.5)
def fit_one_sample(rng: RandomState) -> Settings:
    """reproduces the table of one housing sample"""
    return {"lams": [0, number(rng) / 10, number(rng)]}


@fit.table("many_housing_samples", weight=0.5)
def fit_many_samples(rng: RandomState) -> Settings:
    """reproduces the table of many housing samples"""
    return {"bedroom": rng.randint(20, 70), "lams": [0, 0.05], "sets": 4, "seed": seed(rng)}


belief = Task("gaussian_posterior", points=5)
belief.example(array([[-1], [1]]), array([1, 5]), 2.0, 2.0)
belief.example(*TALL, 0.5, 3.0)
belief.example(array([[1, 2, 4], [3, 0, 1]]), array([2, 7]), 1.5, 2.0, corner="integers")
belief.example(array([[0.5], [1.0], [3.0]]), array([1.0, 0.0, 4.0]), 1.5, 0.25)


@belief.cases(weight=3.5)
def belief_in_general(rng: RandomState) -> Cases:
    """gives the mean and covariance, with a flat prior on the intercept"""
    for n, p in ((3, 1), (6, 2), (12, 4)):
        yield *regression(rng, n, p), 1.2 + number(rng), 0.2 + number(rng) / 3


@belief.cases()
def belief_from_little_data(rng: RandomState) -> Cases:
    """handles few rows and repeated columns"""
    for n, p in ((1, 1), (3, 5)):
        yield *regression(rng, n, p), number(rng), 3.0
    X, y = regression(rng, 5, 2)
    yield X[:, [0, 1, 0]], y, 2.0, number(rng)


@belief.cases(weight=0.5, corner="integers")
def belief_from_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p in ((4, 1), (5, 3)):
        yield *whole_numbers(rng, n, p), 2.0, 3.0


spread = Task("predictive_std", points=3)
spread.example(array([[0], [2]]), array([[9.0, 0.0], [0.0, 4.0]]))
spread.example(array([[1.0, -1.0], [1.0, 1.0]]), array([[1.0, 0, 0], [0, 5, -4], [0, -4, 5]]))


@spread.cases()
def spread_of_independent_parameters(rng: RandomState) -> Cases:
    """gives a standard deviation for each row, the intercept's share included"""
    for m, p in ((1, 1), (4, 2)):
        yield rng.randint(4, 12, size=(m, p)) / 2, np.diag(rng.permutation(p + 1) + number(rng))


@spread.cases(weight=2)
def spread_of_correlated_parameters(rng: RandomState) -> Cases:
    """uses the covariances between parameters"""
    for m, p in ((2, 1), (3, 2), (3, 3), (1, 4)):
        root = rng.randint(-3, 4, size=(p + 1, p + 1))
        yield features(rng, m, p), root @ root.T + 0.5 + np.eye(p + 1)


@spread.table("posterior")
def spread_table(rng: RandomState) -> Settings:
    """reproduces the table of house prices"""
    houses = {name: [rng.randint(900, 6000), rng.randint(1, 8)] for name in "ABC"}
    return {"tau": rng.randint(15, 80), "houses": houses, "resolution": 2}


stopping = Task("early_stopping_filter", points=3)
stopping.example(array([2.0, 1.0, 0.0]), 2, 0.25, 2)
stopping.example(array([1, 3]), 6, 1.0, 3)


@stopping.cases(weight=2)
def stopping_in_general(rng: RandomState) -> Cases:
    """follows the formula, from no steps to very many"""
    for steps in (0, 1, rng.randint(3, 20), 20_000):
        yield array([1.5, 0.02, 3, 0]), rng.randint(10, 20), number(rng) / 2, steps


@stopping.cases()
def stopping_overshoots(rng: RandomState) -> Cases:
    """leaves [0, 1] when the step overshoots"""
    for step, steps in ((0.75, 3), (0.75, 4), (1.25, 2), (0.5, 0)):
        yield array([4.0, 1, rng.randint(2, 4)]), 8, step, steps


@stopping.table("stop_or_penalize")
def stopping_table(rng: RandomState) -> Settings:
    """reproduces the table of early stopping against ridge"""
    return {"degree": 3, "n": 25, "times": [2, 30, 400], "sets": 2, "seed": seed(rng)}


as_data = Task("ridge_as_data", points=2)
as_data.example(array([[1.0], [2.0]]), array([5.0, 7.0]), 4.5)
as_data.example(array([[1, 2], [3, 4], [5, 6]]), array([1, 0, 2]), 0.75, corner="integers")


@as_data.cases(weight=7)
def made_up_rows(rng: RandomState) -> Cases:
    """appends one row for each column, with the label 0, even at lam = 0"""
    for n, p, lam in ((3, 1, 0.0), (5, 3, number(rng)), (2, 4, number(rng))):
        yield *regression(rng, n, p), lam


@as_data.cases(corner="integers")
def made_up_rows_below_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p in ((2, 1), (3, 2)):
        yield *whole_numbers(rng, n, p), 0.1


copies = Task("noisy_copies", points=3)
copies.example(array([[1.0], [2.0]]), array([5.0, 7.0]), array([[[0.5], [0.0]], [[-0.5], [0.25]]]))
copies.example(*TINY, np.arange(12).reshape(3, 2, 2) / 8, corner="integers")


@copies.cases(weight=2.5)
def copies_in_general(rng: RandomState) -> Cases:
    """stacks whole copies in order, each row with its label"""
    for K, n, p in ((1, 2, 1), (2, 3, 2), (4, 2, 3), (3, 1, 2)):
        yield *regression(rng, n, p), rng.normal(size=(K, n, p)).round(2)


@copies.cases(weight=0.5, corner="integers")
def copies_of_integers(rng: RandomState) -> Cases:
    """keeps the noise when X holds integers"""
    for n, p in ((2, 1), (3, 2)):
        yield *whole_numbers(rng, n, p), rng.uniform(0.1, 0.9, (1, n, p)).round(2)


@copies.table("augmentation")
def copies_table(rng: RandomState) -> Settings:
    """reproduces the table of augmentation"""
    return {"spread": number(rng) / 2, "copies": [1, 3], "repeats": 2, "seed": seed(rng)}


duel = Task("ridge_versus_lasso", points=4, tolerance=LASSO_ERROR)
duel.example(array([[1.0], [-1]]), array([4.0, -4]), array([[1.0]]), array([1.0]), array([1, 0.5]))
duel.example(*TINY, array([[1, 1], [2, 0], [0, 1]]), array([3, 4, 1]), array([0.1, 1.0, 0.4, 5.0]))
duel.example(*TINY, array([[1.0, 2], [3, -1]]), array([2.5, 6]), array([0.3, 1.2]))


@duel.cases()
def duel_at_one_penalty(rng: RandomState) -> Cases:
    """fits both methods on the data as given, and scores them on the test rows"""
    for n, p in ((3, 1), (8, 3), (3, 4)):
        X, y, lam = lasso_problem(rng, n, p)
        yield X, y, *regression(rng, n + 2, p), array([lam])


@duel.cases(weight=2)
def duel_over_penalties(rng: RandomState) -> Cases:
    """gives each method its own best lam"""
    # The test rows want a quarter of the slope: ridge's best is 3, and the lasso's 6.
    for lams in ([1, 3.25, 6.5, 20], [6.25, 0.5, 2.5], [2.75, 20, 5.5]):
        X_test = features(rng, 3, 1) + 4
        yield array([[1.0], [-1]]), array([9.0, -7]), X_test, 2 * X_test[:, 0], array(lams)


@duel.table("sparse_or_dense")
def duel_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    lams = [0.1, 0.4]
    chosen = fair_seed(rng, 5, "dense", lambda _: lams)
    return {"truth": "dense", "n": 30, "p": 5, "lams": lams, "sets": 1, "tests": 20, "seed": chosen}


errors = Task("shrinkage_errors", points=3)
errors.example(array([[4.0, 1.0], [2.0, -1.0]]), array([3.0, 0.0]), 1.0)
errors.example(array([[3, -2, 0], [1, -4, 1]]), array([2, -2, 0]), 0.5, corner="integers")


@errors.cases(weight=3)
def errors_in_general(rng: RandomState) -> Cases:
    """sums over coordinates and averages over draws, ridge first"""
    for draws, p, lam in ((1, 3, 0.0), (4, 1, 0.5), (3, 3, number(rng)), (6, 4, number(rng))):
        yield features(rng, draws, p), rng.normal(size=p).round(1), lam


@errors.cases(weight=0.25, corner="integers")
def errors_of_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    yield rng.randint(2, 6, size=(1, 1)), array([0]), 0.25
    yield rng.randint(2, 6, size=(2, 3)) * [1, -1, 1], array([3, -2, 0]), 1.25


@errors.table("orthonormal_design")
def errors_table(rng: RandomState) -> Settings:
    """reproduces the table of Exercise 4"""
    return {"lams": [number(rng), 2 + number(rng)], "draws": 4, "seed": seed(rng)}


ASSIGNMENT = Assignment(
    tasks=[shares, fit, belief, spread, soft, largest, lasso, relaxed]
    + [stopping, as_data, copies, duel, errors],
    questions=[
        Question("answer_collinearity"),
        Question("answer_posterior"),
        Question("answer_refit"),
        Question("answer_prediction", prediction=True),
    ],
    written=[
        Written("exercise_2", "Exercise 2", 4),
        Written("exercise_4", "Exercise 4", 4),
        Written("tweak", "Explain the tweak", 3),
    ],
)
