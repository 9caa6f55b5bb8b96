"""Assignment 1 against the lecture's figures, its own text, and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import solutions.hw1_bias_variance as reference
from assignments.hw1_bias_variance import lab
from tests.assignments.keys import assert_key, cell
from tests.support import lost, right_answers, submission, task

MEAN, MEDIAN = "mean test MSE", "median test MSE"


def run(experiment, **settings):
    return experiment(vars(reference), **settings)


@pytest.fixture(scope="module")
def degrees():
    return run(lab.degree_sweep)


def test_error_is_bias_squared_plus_variance_plus_noise(degrees):
    assert_allclose(degrees["bias² + variance + σ²"], degrees[MEAN], rtol=0.002)


def test_degree_3_is_best(degrees):
    assert degrees[MEAN].argmin() == 3
    assert degrees[MEAN][3] == pytest.approx(0.112, abs=0.003)
    assert_allclose(degrees["bias²"][:3], [0.490, 0.199, 0.202], atol=0.015)


def test_even_powers_add_variance_and_remove_no_bias(degrees):
    steps = np.diff(degrees[MEAN])
    assert 0.02 < steps[1] < 0.035 and 0.01 < steps[3] < 0.02
    assert degrees["bias²"][1:3].round(4).tolist() == [0.1962, 0.1974]


def test_variance_at_degree_9_is_heavy_tailed(degrees):
    assert degrees[MEDIAN][9] == pytest.approx(0.193, abs=0.025)
    assert round(degrees[MEAN][9]) == 87
    shares = run(lab.unlucky_sets, degrees=[1, 9]).values
    assert shares[0, 1] < 2 and shares[1, :2].round().tolist() == [41, 95]
    assert round(cell(run(lab.many_fits), 9, "lowest at x = 1")) == -112


def test_measured_bias_holds_the_noise_of_the_average_fit(degrees):
    assert degrees["bias²"][7] < 1e-4
    assert 0.5 < degrees["bias²"][9] / (degrees["variance"][9] / 2000) < 2


def test_a_penalty_tames_interpolation():
    table = run(lab.ridge_sweep)
    assert 1.5e9 < cell(table, 0, MEDIAN) < 5.5e9
    assert cell(table, 1e-6, MEAN) == pytest.approx(23.6, abs=6)
    assert table.rows[table[MEAN].argmin()] == 0.01
    assert table[MEAN].min() == pytest.approx(0.212, abs=0.012)
    assert cell(table, 10, "bias²") == pytest.approx(0.486, abs=0.025)
    assert (np.diff(table["bias²"][2:]) > 0).all()


def test_the_ridge_sweep_survives_singular_normal_equations():
    def normal_equations(X, y, lam):
        A = np.column_stack([np.ones(len(y)), X])
        penalty = len(y) * lam * np.diag(np.arange(A.shape[1]) > 0)
        return np.linalg.solve(A.T @ A + penalty, A.T @ y)

    table = lab.ridge_sweep({**vars(reference), "fit_ridge": normal_equations}, lams=[0])
    assert 1e5 < table[MEDIAN][0] < 1.5e9


def test_neighbours_are_biased_by_curvature_and_not_by_slope():
    peak, slope = (run(lab.neighbour_sweep, x0=x0) for x0 in (0.25, 0.5))
    assert (np.diff(peak["bias"], prepend=0) < 0).all()
    for table, best in ((peak, 6), (slope, 30)):
        assert table.rows[table["bias² + variance"].argmin()] == best
        assert_allclose(table["simulated"], table["bias² + variance"], rtol=0.065)


@pytest.mark.parametrize(
    "pair, error",
    [((0,), 0.5), ((1, 2), 0.19604), ((3, 4), 4.3901e-3), ((5, 6), 1.8489e-5), ((7, 8), 2.4508e-8)],
)
def test_approximation_error_is_that_of_the_projection(pair, error):
    x = lab.grid(20_000)
    for degree in pair:
        A, f = np.polynomial.legendre.legvander(2 * x - 1, degree), lab.truth(x)
        assert f"{reference.approximation_estimation(A, f, f)[0]:.4e}" == f"{error:.4e}"


def test_the_two_errors_add_up_inside_the_class():
    x = lab.grid(50)
    A, f = np.vander(x, 4), lab.truth(x)
    prediction = A @ [1.0, -2.0, 0.5, 3.0]
    parts = reference.approximation_estimation(A, f, prediction)
    assert sum(parts) == pytest.approx(np.mean((prediction - f) ** 2))


def test_the_best_degree_grows_with_n_and_the_rule_needs_a_fitting_class():
    table = run(lab.error_sources)
    total, ratio = (table[column].reshape(4, 3) for column in ("total", "estimation / rule"))
    assert np.array([1, 3, 5, 7])[total.argmin(axis=0)].tolist() == [3, 5, 5]
    assert round(cell(table, "degree 1, n = 1000", "total"), 4) == 0.1966
    assert_allclose(ratio[0], 3.5, atol=0.4)
    assert [round(f(ratio[0]), 1) for f in (min, max)] == [3.2, 3.7]
    assert_allclose(ratio[1:, 2], 1, atol=0.1)
    assert (ratio[2:, 0] > 2).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_key_about_halving_the_data_holds_on_other_seeds(seed):
    table = run(lab.typical_and_expected, sizes=[30, 15], degrees=[1, 9], sets=300, seed=seed)
    line, ninth = table["mean, n = 15"] / table["mean, n = 30"]
    doubles, stays = 1.5 < line < 3, 1 < line < 1.2
    assert_key(
        "hw1",
        "answer_prediction",
        a=doubles and 1.5 < ninth < 3,
        b=stays and ninth > 100,
        c=stays and 1.5 < ninth < 3,
        d=doubles and ninth < 1,
    )


def test_the_key_about_even_degrees_is_the_cause():
    x = lab.grid(1000)

    def gain_from_degree_2(f):
        designs = (np.vander(2 * x - 1, columns) for columns in (2, 3))
        return -np.diff([reference.approximation_estimation(A, f, f)[0] for A in designs])[0]

    # With unlimited data, no noise and no penalty, only a truth that is not odd gains.
    assert gain_from_degree_2(lab.truth(x)) == pytest.approx(0, abs=1e-12)
    assert gain_from_degree_2(np.cos(2 * np.pi * x)) > 0.4
    assert right_answers("hw1")["answer_even_degrees"] == "c"


def nearest_option(value, options):
    return "abcd"[np.abs(np.array(options) - value).argmin()]


@pytest.mark.parametrize("seed", range(1, 21))
def test_the_key_about_measured_bias_holds_on_every_seed(seed):
    predictions = np.random.RandomState(seed).normal(0, 200**0.5, size=(100, 200))
    measured, _ = reference.bias_variance(predictions, np.zeros(200))
    assert nearest_option(measured, [2, 0, 20, 0.09]) == right_answers("hw1")["answer_rising_bias"]


def test_the_key_about_a_million_points_follows_from_the_two_errors():
    floor, slope = np.linalg.solve([[1, 1 / 50], [1, 1 / 100]], [0.5, 0.35])
    found = nearest_option(floor + slope / 1e6, [0.00004, 0.09, 0.11, 0.2])
    assert found == right_answers("hw1")["answer_more_data"]


def test_three_sliders_lower_the_variance_and_only_data_lowers_the_bias_too():
    start = run(lab.one_method).values[0, :2]
    moves = [{"degree": 1}, {"lam": 1}, {"n": 300}]
    lower = [(run(lab.one_method, **move).values[0, :2] < start).tolist() for move in moves]
    assert lower == [[False, True], [False, True], [True, True]]


def test_the_default_sort_fails_a_public_case_and_loses_only_a_corner(grade):
    code = """def knn_bias_variance(x, f, x0, f0, k, sigma):
    return f[np.argsort(abs(x - x0))[:k]].mean() - f0, sigma**2 / k"""
    result = grade(submission("hw1", knn_bias_variance=code), "hw1")
    assert lost(result) == ["knn_bias_variance"] and result.score == 49.75  # the variance is right
    assert not task(result, "knn_bias_variance").check.passed


@pytest.mark.parametrize("n, p, lam", [(20, 3, 0.1), (4, 7, 2.0), (20, 3, 0.0)])
def test_ridge_agrees_with_scikit_learn(n, p, lam):
    rng = np.random.RandomState(0)
    X, y = rng.normal(2, 1, size=(n, p)), rng.normal(5, 1, size=n)
    model = (Ridge(n * lam) if lam else LinearRegression()).fit(X, y)
    assert_allclose(reference.fit_ridge(X, y, lam), [model.intercept_, *model.coef_])


def test_exact_neighbour_formulas_agree_with_simulating_scikit_learn():
    rng = np.random.RandomState(0)
    x = rng.uniform(size=30)
    labels = lab.truth(x)[:, None] + 0.3 * rng.normal(size=(30, 20_000))
    predictions = KNeighborsRegressor(8).fit(x[:, None], labels).predict([[0.25]])
    bias, variance = reference.knn_bias_variance(x, lab.truth(x), 0.25, 1.0, 8, 0.3)
    assert_allclose(reference.bias_variance(predictions.T, np.ones(1)), [bias**2, variance], 0.05)


def test_error_by_degree_agrees_with_scikit_learn():
    (x_sets, y_sets), x = lab.training_sets(6, 20, 0), lab.grid(30)
    models = [LinearRegression().fit(lab.features(a, 4), b) for a, b in zip(x_sets, y_sets)]
    errors = [np.mean((m.predict(lab.features(x, 4)) - lab.truth(x)) ** 2) for m in models]
    table = reference.error_by_degree(x_sets, y_sets, x, lab.truth(x), np.array([4]))
    assert_allclose(table, [[np.mean(errors), np.median(errors)]])
