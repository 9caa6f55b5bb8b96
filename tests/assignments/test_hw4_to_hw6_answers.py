"""The keys and self-checks of assignments 4 to 6, worked out again.

Each question's function turns its options into measurements on new data, and returns the
letter that they pick.
"""

import json

import numpy as np
import pytest

import solutions.hw4_regularization as hw4
import solutions.hw5_model_selection as hw5
import solutions.hw6_diagnostics as hw6
from assignments.hw4_regularization import lab as lab4
from assignments.hw5_model_selection import lab as lab5
from assignments.hw6_diagnostics import lab as lab6
from heldout.values.table import Experiment
from tests.support import frozen

SEEDS = range(100, 2001, 100)


def only(**options):
    """The letters of the options that are true."""
    return "".join(letter for letter, true in options.items() if true)


def collinearity(seed):
    X = np.random.RandomState(seed).normal(size=(200, 2))
    X = X @ np.linalg.cholesky([[1, -0.9], [-0.9, 1]]).T
    shares = hw4.ridge_filter(np.linalg.svd(X, compute_uv=False), 200, 0.1)
    truths = np.array([[100, 100], [100, -100], [141, 0]])
    biases = [np.linalg.norm(hw4.filtered_fit(X, X @ t, shares) - t) for t in truths]
    return "abc"[np.argmin(biases)] if max(biases) > 2 * min(biases) else "d"


def shuffled_prices(seed):
    X, y = lab4.stored_houses(lab4.SECOND_SAMPLE)
    houses = lab4.standardized(np.array(list(lab4.HOUSES.values())), X)
    before, after = (
        hw4.predictive_std(houses, hw4.gaussian_posterior(lab4.standardized(X, X), v, 40, 100)[1])
        for v in (y, np.random.RandomState(seed).permutation(y))
    )
    grow = (after > before).tolist()
    return only(a=all(grow), b=all(after < before), c=grow == [0, 1, 1], d=all(after == before))


def refit(seed):
    X, y, X_test, y_test, theta = lab4.regression_problem(seed, 50, 30, 1000, "sparse")
    lams = hw4.lasso_lambda_max(X, y) * np.array([0.12, 0.07, 0.04, 0.02, 0.01])
    fits = {lam: hw4.lasso_coordinate_descent(X, y, lam) for lam in lams}
    lam = min(fits, key=lambda lam: lab4.score(fits[lam], X_test, y_test))
    lasso, relaxed, false = fits[lam], hw4.relaxed_lasso(X, y, lam), theta == 0
    hurts = lab4.score(relaxed, X_test, y_test) > lab4.score(lasso, X_test, y_test)
    return only(
        a=hurts and np.linalg.norm(relaxed[false]) > np.linalg.norm(lasso[false]),
        b=not lasso[~false].all(),
        c=lab4.score(relaxed, X, y) > lab4.score(lasso, X, y),
        d=np.linalg.matrix_rank(X[:, lasso != 0]) < np.count_nonzero(lasso),
    )


def dense_truth(seed):
    settings = {"seed": seed, "sets": 3, "lams": [0.04, 0.1], "tests": 500}
    sparse, dense = (
        lab4.sparse_or_dense(vars(hw4), truth=truth, **settings).values[-1]
        for truth in ("sparse", "dense")
    )
    ridge, lasso = dense - sparse
    return only(c=lasso > 2 * abs(ridge) and dense[0] < dense[1])


def blind_spot(seed):
    """The hidden loads on which the error is largest, over five sets of measurements."""
    rng, loads = np.random.RandomState(seed), np.linspace(1, 10, 37)
    X, bending = lab5.powers((loads - 1) / 9, 8), loads**1.5 + rng.normal(size=(5, 37))
    spans = (1.25, 9.75, 0.5), (4.25, 6.75, 0.25), (1, 2.5, 0.25), (7.5, 9, 0.25)
    hidden = [np.isin(loads, np.arange(low, high + 0.1, step)) for low, high, step in spans]
    assert np.sum(hidden, axis=1).tolist() == [18, 11, 7, 7]
    errors = [[hw5.kfold_errors(X, y, 1e-12, 1 * rows)[1] for rows in hidden] for y in bending]
    return "abcd"[np.argmax(np.mean(errors, axis=0))]


def genes_chosen_outside(seed):
    rng = np.random.RandomState(seed)
    X, y = rng.normal(size=(60, 5000)), rng.normal(size=60)
    X = X[:, np.argsort(-np.abs((y - y.mean()) @ lab4.standardized(X, X)))[:20]]
    folds, errors = np.arange(60) % 5, []
    for fold in range(5):
        rest = folds != fold
        lam = min((0.01, 0.1, 1), key=lambda lam: hw5.ridge_loocv(X[rest], y[rest], lam))
        errors.append(hw5.kfold_errors(X, y, lam, folds)[fold])
    # The labels are pure noise, so no error on new patients is below 1.
    return only(b=np.mean(errors) < 0.6)


def correlated_scores(seed):
    apart, together = (
        lab5.leaderboard(vars(hw5), correlation=rho, counts=[1000], trials=100, seed=seed)
        for rho in (0, 0.75)
    )
    ratio = together["all equally good"][0] / apart["all equally good"][0]
    return "abcd"[np.argmin(np.abs(ratio - np.array([0.5, 0.25, 1, 1.5])))]


def next_step(seed):
    """Four linear models whose errors on 40 rows are, on average, those of the question."""
    rng, reached = np.random.RandomState(seed), set()
    for model, (columns, floor) in enumerate([(0, 0.145), (19, 0.1), (19, 0.3), (31, 0.1)], 1):
        X, y = rng.normal(size=(6000, columns)), np.sqrt(floor) * rng.normal(size=6000)
        _, (error,) = hw6.learning_curve(X, y, X[4000:], y[4000:], np.array([4000]), 0.0)
        reached |= {model} if error <= lab6.TARGET else set()
    return only(a=reached == {1, 2}, b=reached == {2, 4}, c=reached == {3, 4}, d=reached == {1, 3})


def same_sign(seed):
    truth, noise = np.random.RandomState(seed).normal(size=(2, 3000, 2))
    y = (truth.prod(axis=1) > 0).astype(int)

    def accuracy(X):
        """Of the commonest label in each quadrant, which is flexible enough."""
        quadrant = (X > 0) @ [1, 2]
        votes = np.bincount(quadrant[:1000], 2 * y[:1000] - 1)
        return np.mean((votes[quadrant] > 0)[1000:] == y[1000:])

    assert accuracy(truth) == 1
    gains = [accuracy(np.where(j, truth, noise)) - accuracy(noise) for j in ([1, 0], [0, 1])]
    options = np.array([[0.25, 0.25], [0.5, 0.5], [0.5, 0], [0, 0]])
    return "abcd"[np.abs(options - gains).sum(axis=1).argmin()]


def third_measurement(seed):
    estimated, truth, y = lab6.pipeline(22000, (0.7, 0.3), seed)
    more = truth[:, :1] + 0.7 * np.random.RandomState(seed + 1).normal(size=(22000, 2))
    X = np.c_[estimated[:, ::-1], more]
    v, one, two, three = (hw6.holdout_accuracy(X[:, :p], y, 2000) for p in (1, 2, 3, 4))
    return only(a=three - two < two - one and three - v > two - v)


def moved_threshold(seed):
    _, moved, _ = hw6.threshold_versus_weights(*lab6.mail(22000, seed), 2000, 10, 1)
    return "abcd"[np.argmin(np.abs(moved - np.array([0.44, 0.33, 0.21, 0.10])))]


KEYS = {
    ("hw4", "answer_collinearity"): collinearity,
    ("hw4", "answer_posterior"): shuffled_prices,
    ("hw4", "answer_refit"): refit,
    ("hw4", "answer_prediction"): dense_truth,
    ("hw5", "answer_blind_spot"): blind_spot,
    ("hw5", "answer_nested"): genes_chosen_outside,
    ("hw5", "answer_prediction"): correlated_scores,
    ("hw6", "answer_next_step"): next_step,
    ("hw6", "answer_component"): same_sign,
    ("hw6", "answer_ablation"): third_measurement,
    ("hw6", "answer_prediction"): moved_threshold,
}
LABS = {"hw4": (lab4, hw4), "hw5": (lab5, hw5), "hw6": (lab6, hw6)}


def test_every_question_is_measured():
    assert set(KEYS) == {(name, q.name) for name in LABS for q in frozen(name).suite.questions}


@pytest.mark.parametrize(("name", "question"), KEYS)
def test_the_key_holds_on_nineteen_of_twenty_other_seeds(name, question):
    picked = [KEYS[name, question](seed) for seed in SEEDS]
    assert picked.count(frozen(name).texts.answers[question].letter) >= 19, picked


def test_the_self_checks_agree_with_the_references():
    key = {
        name: check["key"]
        for path in (frozen(name).folder.starter / "checks.json" for name in LABS)
        for name, check in json.loads(path.read_bytes())["selfchecks"].items()
    }
    assert hw4.ridge_filter(np.array([key["half_kept"]]), 200, 0.02) == pytest.approx(0.5)
    # One row with x = 2 and y = 1.5 has c = 4 and z = 3.
    fit = hw4.lasso_coordinate_descent(np.array([[2]]), np.array([1.5]), 1)
    assert fit == pytest.approx(key["one_coordinate"])
    s = np.array([0.1, 0.3])
    shares = hw4.early_stopping_filter(s, 15, 0.1, key["smaller_step"])
    assert shares == pytest.approx(hw4.early_stopping_filter(s, 15, 0.5, 400), rel=0.01)
    assert hw5.loo_residuals(0.1, 0, key["leverage"]) == pytest.approx(2)
    extra = np.subtract(*(hw5.information_criteria(1.0, 100, p) for p in (4, 3)))
    aic, bic = extra < 3
    assert key["one_more_parameter"] == only(a=aic and bic, b=bic > aic, d=aic > bic)
    slope = hw6.log_loss_gradient(np.zeros(1), np.empty((4, 0)), np.r_[1, 1, 1, 0], np.ones(4))
    assert -slope / 0.25 == pytest.approx(key["newton_step"])
    verdict = hw6.optimizer_or_objective(120, 95, 1, 0)
    assert key["higher_is_better"] == {"objective": "a", "optimizer": "b"}[verdict]
    cost = hw6.average_cost(np.r_[1, 1, 1, 1, 0], np.full(5, 0.8), 0, 3, 1)
    assert cost == pytest.approx(key["one_message"])


@pytest.mark.parametrize("name", LABS)
def test_no_experiment_depends_on_what_numpy_does_about_underflow(name):
    """A student may call np.seterr(all="raise"). Only their own functions should then raise."""
    lab, reference = LABS[name]
    tolerant = np.errstate(all="ignore")
    functions = {task: tolerant(getattr(reference, task)) for task in frozen(name).tasks}
    small = {"sets": 1, "repeats": 1, "trials": 10}
    for experiment in (value for value in vars(lab).values() if isinstance(value, Experiment)):
        settings = {key: small[key] for key in small.keys() & experiment.settings.keys()}
        with np.errstate(all="raise"):
            table = experiment(functions, **settings)
        assert np.isfinite(table.values).all()
