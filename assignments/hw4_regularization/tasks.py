"""Points and cases for assignment 4."""

import numpy as np
from numpy import array
from numpy.random import RandomState

from assignments.hw4_regularization.draws import (
    fair_seed,
    features,
    lasso_problem,
    number,
    regression,
    seed,
    whole_numbers,
    with_spectrum,
)
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written

LASSO = Tolerance(rtol=0, atol=1e-5)  # coordinate descent stops a little short of the minimum
LASSO_ERROR = Tolerance(rtol=1e-4, atol=1e-5)
TINY = array([[1, 0], [0, 2]]), array([4, 3])
TALL = array([[1.0, 2.0], [-1.0, 0.5], [2.0, 1.0]]), array([-3.0, 1.5, -2.0])

shares = Task("ridge_filter", points=2)
shares.example(array([6.0, 2.0, 0.0]), 8, 0.5)
shares.example(array([1, 3]), 5, 2.0)


@shares.cases()
def shares_in_general(rng: RandomState) -> Cases:
    """follows the formula, in the order given"""
    yield array([3.0]), 4, number(rng)
    yield array([2, 0, 5, 1]), rng.randint(5, 30), number(rng)
    yield rng.permutation([40.0, 0.03, 7.5]), 200, number(rng) / 100


fit = Task("filtered_fit", points=5)
fit.example(array([[1, 0], [0, 2]]), array([3, 8]), array([1.0, 0.5]))
fit.example(array([[1.0, 2, 0], [0, 1, 3], [2, 0, 2], [1, 1, 1]]), np.arange(4), array([1, 2, 0.5]))
fit.example(array([[3.0, 0.0, 4.0]]), array([10.0]), array([0.5]))
fit.example(array([[2.0, 0.0], [0.0, 0.0]]), array([1.0, 3.0]), array([1.0, 1.0]))
fit.example(array([[3e-12], [4e-12]]), array([6e-12, 8e-12]), array([1.0]))


@fit.cases(weight=3)
def fit_in_general(rng: RandomState) -> Cases:
    """weights each singular direction of a tall or square matrix"""
    yield array([[0, 3], [2, 0], [0, 4]]), rng.randint(1, 9, size=3), array([2, -1])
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


@fit.cases()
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
belief.example(array([[1, 2, 4], [3, 0, 1]]), array([2, 7]), 1.5, 2.0)


@belief.cases(weight=3)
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


@belief.cases()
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
        yield rng.randint(2, 6, size=(m, p)), np.diag(rng.permutation(p + 1) + number(rng))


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


soft = Task("soft_threshold", points=3)
soft.example(array([-3.0, 0.5, 2.0]), 1.0)
soft.example(-2.5, 0.5)
soft.example(array([[4, -1], [0, -2]]), 1.5)


@soft.cases(weight=2)
def soft_in_general(rng: RandomState) -> Cases:
    """shrinks large entries of either sign, and zeroes the rest"""
    for lam in (number(rng), 2 + number(rng)):
        yield (lam * rng.permutation([-3, -1, -0.5, 0, 0.25, 1, 1.5])).round(4), lam
    yield array([-0.25, 3.0]), 0.0


@soft.cases()
def soft_numbers(rng: RandomState) -> Cases:
    """takes a single number"""
    for z in (3.5, -4.25, 0.125, -0.125, -3):
        yield z, number(rng)


@soft.cases()
def soft_shapes(rng: RandomState) -> Cases:
    """keeps the shape of any array, and handles integers"""
    for shape in ((1,), (2, 3), (2, 1, 2)):
        yield rng.choice([-5, -3, 2, 4], size=shape), 0.25 + rng.randint(2)


largest = Task("lasso_lambda_max", points=2)
largest.example(*TINY)
largest.example(*TALL)


@largest.cases()
def largest_in_general(rng: RandomState) -> Cases:
    """finds the strongest pull, on the data as given"""
    for X, y in (whole_numbers(rng, 3, 1), regression(rng, 8, 3), regression(rng, 3, 6)):
        yield X, y * np.sign(max(X.T @ y, key=abs))


@largest.cases()
def largest_of_either_sign(rng: RandomState) -> Cases:
    """handles a strongest pull that is negative or zero"""
    for X, y in largest_in_general(rng):
        yield X, -y
    yield array([[1.0], [2.0]]), array([2.0, -1.0])


lasso = Task("lasso_coordinate_descent", points=7, tolerance=LASSO)
lasso.example(*TINY, 2.5)
lasso.example(array([[1.0, 1], [1, -1], [-1, -1], [1, 1]]), array([-3.0, -1, 4, -2]), 0.25)
lasso.example(array([[1.0, 1.1, 0], [1.0, 0.8, 0], [0, 0, 1]]), array([4.2, 3.6, 0]), 0.01)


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


@lasso.cases()
def lasso_on_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    for n, p in ((3, 1), (7, 3)):
        yield lasso_problem(rng, n, p, draw=whole_numbers)


@lasso.cases()
def lasso_converges(rng: RandomState) -> Cases:
    """sweeps until every coordinate has settled, on strongly correlated columns"""
    # Hundreds of sweeps, in which the last coordinate never moves.
    X = array([[1.0, 1.2, 0], [1.0, 0.8, 0], [0, 0, 1]])
    yield X, X @ [1 + number(rng), 2, 0], 0.01
    # Here the first sweep moves every coordinate down.
    yield array([[1.0, 1.0], [1.0, 0.0]]), array([-4, -1]) * (1 + number(rng)), 0.05


relaxed = Task("relaxed_lasso", points=4, tolerance=LASSO)
relaxed.example(*TINY, 2.5)
relaxed.example(array([[1.0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]), array([-5, -3, 0, -4]), 0.5)
relaxed.example(*TALL, 9.0)


@relaxed.cases(weight=3)
def relaxed_in_general(rng: RandomState) -> Cases:
    """refits on the kept columns alone, and puts each coefficient in its place"""
    yield lasso_problem(rng, 6, 3, draw=whole_numbers)
    yield lasso_problem(rng, 12, 4)
    yield lasso_problem(rng, 4, 5)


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
        yield array([4, 1, rng.randint(2, 4)]), 8, step, steps


@stopping.table("stop_or_penalize")
def stopping_table(rng: RandomState) -> Settings:
    """reproduces the table of early stopping against ridge"""
    return {"degree": 3, "n": 25, "times": [2, 30, 400], "sets": 2, "seed": seed(rng)}


as_data = Task("ridge_as_data", points=2)
as_data.example(array([[1.0], [2.0]]), array([5.0, 7.0]), 4.5)
as_data.example(array([[1, 2], [3, 4], [5, 6]]), array([1, 0, 2]), 0.75)


@as_data.cases(weight=2)
def made_up_rows(rng: RandomState) -> Cases:
    """appends one row for each column, with the label 0"""
    for n, p in ((3, 1), (5, 3), (2, 4)):
        yield *regression(rng, n, p), number(rng)


@as_data.cases()
def made_up_rows_at_the_edges(rng: RandomState) -> Cases:
    """handles integer arrays and lam = 0"""
    for lam in (0.1, 0.0):
        yield *whole_numbers(rng, 3, 2), lam


copies = Task("noisy_copies", points=3)
copies.example(array([[1.0], [2.0]]), array([5.0, 7.0]), array([[[0.5], [0.0]], [[-0.5], [0.25]]]))
copies.example(*TINY, np.arange(12).reshape(3, 2, 2) / 8)


@copies.cases(weight=2)
def copies_in_general(rng: RandomState) -> Cases:
    """stacks whole copies in order, each row with its label"""
    for K, n, p in ((1, 2, 1), (2, 3, 2), (4, 2, 3), (3, 1, 2)):
        yield *regression(rng, n, p), rng.normal(size=(K, n, p)).round(2)


@copies.cases()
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
        yield array([[1], [-1]]), array([9, -7]), X_test, 2 * X_test[:, 0], array(lams)


@duel.table("sparse_or_dense")
def duel_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    lams = [0.1, 0.4]
    chosen = fair_seed(rng, 5, "dense", lambda _: lams)
    return {"truth": "dense", "n": 30, "p": 5, "lams": lams, "sets": 1, "tests": 20, "seed": chosen}


errors = Task("shrinkage_errors", points=3)
errors.example(array([[4.0, 1.0], [2.0, -1.0]]), array([3.0, 0.0]), 1.0)
errors.example(array([[3, -2, 0], [1, -4, 1]]), array([2, -2, 0]), 0.5)


@errors.cases(weight=3)
def errors_in_general(rng: RandomState) -> Cases:
    """sums over coordinates and averages over draws, ridge first"""
    for draws, p, lam in ((1, 3, 0.0), (4, 1, 0.5), (3, 3, number(rng)), (6, 4, number(rng))):
        yield features(rng, draws, p), rng.normal(size=p).round(1), lam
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
        Question("answer_prediction"),
    ],
    written=[
        Written("exercise_2", "Exercise 2", 4),
        Written("exercise_4", "Exercise 4", 4),
        Written("tweak", "Explain the tweak", 3),
    ],
)
