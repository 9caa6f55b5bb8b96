"""Assignment 0 against the lecture's figures, its own text, and scikit-learn and SciPy."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import log_expit, softmax
from sklearn import metrics
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import PolynomialFeatures

import solutions.hw0_six_methods as reference
from assignments.hw0_six_methods import diagrams, lab
from tests.assignments.keys import assert_key, cell
from tests.support import lost, submission, variants

TWENTY = np.logspace(-8, 4, 20)
FLOOR = 0.35**2
DATA = lab.make_data()
OTHER_SEEDS = range(1, 21)


def run(experiment, **settings):
    return experiment(vars(reference), **settings)


def printed(values, digits=3):
    return np.round(values, digits).tolist()


def errors_on(seed, **settings):
    data = lab.make_data(seed, **settings)
    return reference.compare_methods(*data, np.array(lab.LAMS))


@pytest.mark.parametrize("seed", [None, *OTHER_SEEDS])
def test_the_keys_about_noise_and_the_ordered_split_hold_on_every_seed(seed):
    usual = errors_on(seed)
    helped = np.flatnonzero(usual / errors_on(seed, noise=0.05) > 10).tolist()
    assert_key(
        "hw0",
        "answer_low_noise",
        a=len(helped) == 6,
        b=helped == [4, 5],
        c=helped == [1, 2, 3, 4, 5],
        d=helped == [1, 2, 3],
    )

    ordered = errors_on(seed, split="ordered")
    worse = ordered > usual
    assert_key(
        "hw0",
        "answer_ordered_split",
        a=worse.all() and ordered[2] > 100 * np.delete(ordered, 2).max(),
        b=not worse.any(),
        c=not worse[:4].any(),
        d=np.allclose(ordered, usual, rtol=0.5),
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_key_about_more_candidates_holds_on_other_data_sets(seed):
    eight, twenty = (
        run(lab.peeking, lams=lams, sets=150, seed=seed) for lams in (lab.LAMS, TWENTY)
    )
    report, _, ratio = twenty.values[0] - eight.values[0]
    assert_key(
        "hw0",
        "answer_more_candidates",
        a=report > 0,
        b=report < 0 and ratio > -0.005,
        c=report < 0 and ratio <= -0.005,
        d=report == 0,
    )


def test_the_key_about_a_high_training_error_holds_on_other_seeds():
    def risk(x, y, degree, lam):
        w = reference.fit_l2(reference.poly_features(x, degree, 3), y, lam)
        fit = reference.poly_features(lab.grid(), degree, 3) @ w
        return reference.mean_squared_error(lab.truth(lab.grid()), fit) + FLOOR

    for seed in OTHER_SEEDS:
        x, y = np.hstack([data[:2] for data in lab.data_sets(20, seed)])
        few = x[:50], y[:50]
        half = risk(*few, 1, 0) / 2
        shrunk, raised, more = risk(*few, 1, 10), risk(*few, 5, 0), risk(x, y, 1, 0)
        assert_key("hw0", "answer_gap", a=shrunk < half, b=raised < half, c=more < half)


def test_two_seeds_share_no_data_set():
    firsts = {data.x_train[0] for seed in (0, 1) for data in lab.data_sets(30, seed)}
    assert len(firsts) == 60


def test_a_penalty_helps_degree_12_and_not_the_line():
    def risks(degree):
        return np.array([run(lab.one_fit, degree=degree, lam=lam).values[0, 2] for lam in lab.LAMS])

    assert np.array(lab.LAMS)[risks(12) < 0.15].tolist() == [0.001, 0.01]
    assert risks(1).min() > 0.55


def test_the_diagram_of_shares_shows_the_two_methods():
    figure = Figure()
    diagrams.who_counts.draw(figure)
    knn, kernel = (axes.containers[0].markerline.get_ydata() @ DATA.y_train for axes in figure.axes)
    assert knn == pytest.approx(reference.knn_predict(*DATA[:2], np.array([1.2]), 5)[0])
    assert kernel == pytest.approx(reference.kernel_smooth(*DATA[:2], np.array([1.2]), 0.5)[0])


def test_the_lectures_own_code_fails_a_public_case_and_loses_only_a_corner(grade):
    knn = """def knn_predict(x, y, at, k):
    return y[np.argsort((at[:, None] - x) ** 2, 1)[:, :k]].mean(1)"""
    kernel = variants("mistakes", "hw0")["zero_over_zero"][1]
    result = grade(submission("hw0", knn_predict=knn, kernel_smooth=kernel), "hw0")
    assert lost(result) == ["knn_predict", "kernel_smooth"] and result.score == 49.25
    assert [task.name for task in result.tasks if not task.check.passed] == lost(result)


def test_six_methods_match_the_lecture_to_every_printed_digit():
    table = run(lab.six_methods)
    assert printed(table["test MSE"]) == [0.546, 0.095, 0.242, 0.099, 0.257, 0.192]
    assert printed(table["training MSE"][:4]) == [0.572, 0.098, 0.046, 0.087]
    assert "λ = 0.001 " in table.title


def test_the_plotted_curves_are_those_that_the_table_scores():
    table = run(lab.six_methods)
    misses = table.extra["curves"](DATA.x_test) - DATA.y_test[:, None]
    assert_allclose((misses**2).mean(axis=0), table["test MSE"])


def test_degree_12_is_first_in_training_and_fourth_in_the_test():
    ranks = run(lab.six_methods).values.argsort(axis=0).argsort(axis=0)
    assert ranks[2].tolist() == [0, 3]


def test_training_error_falls_with_degree_and_a_test_error_can_be_below_the_floor():
    table = run(lab.polynomials)
    assert (np.diff(table["training MSE"]) < 0).all()
    assert table.rows[table["test MSE"].argmin()] == 5
    assert cell(table, 5, "test MSE") < FLOOR < table["true risk"].min()
    assert printed(cell(table, 5, "true risk")) == 0.134
    gaps = table["test MSE"] - table["training MSE"]
    assert printed(gaps[[0, 3]]) == [-0.025, -0.003]


def test_scale_changes_the_condition_number_and_not_the_fit():
    scaled, raw = run(lab.polynomials), run(lab.polynomials, scale=1)
    assert_allclose(raw.values[:, :3], scaled.values[:, :3], rtol=1e-7)
    assert [f"{t['condition number'][-1]:.1e}" for t in (scaled, raw)] == ["3.6e+04", "5.1e+06"]


def test_a_penalty_raises_training_error_and_shrinks_the_weights():
    table = run(lab.penalties)
    assert (np.diff(table["training MSE"]) > 0).all()
    assert 100 < cell(table, 1e-8, "largest |weight|") < 1000
    assert round(cell(table, 1e-3, "largest |weight|")) == 12
    assert table["test MSE"][0] < cell(table, 1e-6, "test MSE") > table["test MSE"][2]


def test_the_kernel_runs_from_one_neighbour_to_all_of_them():
    knn, kernel = run(lab.neighbours), run(lab.bandwidths)
    assert_allclose(kernel.values[[0, -1]], knn.values[[0, -1]], atol=2e-3)
    assert cell(knn, 1, "training MSE") == 0
    assert [knn.rows[knn[column].argmin()] for column in ("test MSE", "true risk")] == [1, 2]
    assert cell(kernel, 0.25, "true risk") < knn["true risk"].min()


def test_peeking_is_optimistic_and_more_so_with_more_candidates():
    eight, twenty = run(lab.peeking), run(lab.peeking, lams=TWENTY)
    assert printed(eight.values[:, 2], 2) == [0.86, 0.98]
    assert printed(twenty.values[:, 2], 2) == [0.84, 1.03]
    assert printed([eight.values[0, :2], twenty.values[0, :2]]) == [[0.172, 0.193], [0.165, 0.189]]
    assert eight["median true risk"].argmin() == 0


def test_the_winner_changes_between_data_sets_and_the_losers_do_not():
    table = run(lab.rematch)
    assert 40 < cell(table, "degree 5", "best (% of sets)") < 50
    assert (table["best (% of sets)"] > 0).sum() == 5
    assert np.flatnonzero(table["worst (% of sets)"]).tolist() == [0, 2]


def test_less_noise_helps_only_methods_that_can_follow_the_curve():
    quiet = run(lab.six_methods, noise=0.05)["test MSE"]
    assert_allclose(quiet, [0.415, 0.0036, 0.0049, 0.0026, 0.089, 0.061], rtol=0.015)
    gain = run(lab.six_methods)["test MSE"] / quiet
    assert gain[1:4].min() > 26 and gain[[0, 4, 5]].max() < 3.2


def test_extrapolation_hurts_every_method_and_degree_12_most():
    table = run(lab.six_methods, split="ordered")
    errors = table["test MSE"]
    assert_allclose(errors[[0, 1, 3, 4, 5]], [3.88, 3108, 0.534, 0.735, 0.764], rtol=1e-3)
    assert errors[2] > 1e9 and "λ = 100 " in table.title
    assert (errors > run(lab.six_methods)["test MSE"]).all()


def test_twenty_candidates_barely_move_the_lectures_figure():
    table = run(lab.six_methods, lams=TWENTY)
    assert printed(table["test MSE"][3], 4) == 0.099 and "λ = 0.00113 " in table.title
    assert not np.isclose(TWENTY, 1e-3).any()


def test_an_unknown_split_is_refused():
    with pytest.raises(ValueError, match="split must be"):
        lab.make_data(split="sorted")


def test_losses_agree_with_scikit_learn_and_scipy():
    margin = np.array([-1000, -2.5, -0.1, 0.3, 1, 40, 1000])
    zero_one, hinge, logistic = reference.margin_losses(margin)
    signs = np.resize([1, -1], len(margin))
    assert zero_one.mean() == pytest.approx(metrics.zero_one_loss(signs, np.sign(signs * margin)))
    assert hinge.mean() == pytest.approx(metrics.hinge_loss(signs, signs * margin))
    assert_allclose(logistic, -log_expit(margin))
    error = reference.mean_squared_error(DATA.y_train, DATA.y_test)
    assert error == pytest.approx(metrics.mean_squared_error(DATA.y_train, DATA.y_test))


def test_linear_fits_agree_with_scikit_learn():
    A, y = reference.poly_features(DATA.x_train, 7, 3), DATA.y_train
    assert_allclose(A, PolynomialFeatures(7).fit_transform(DATA.x_train[:, None] / 3))
    plain, ridge = LinearRegression(fit_intercept=False), Ridge(0.01, fit_intercept=False)
    assert_allclose(reference.fit_least_squares(A, y), plain.fit(A, y).coef_)
    assert_allclose(reference.fit_l2(A, y, 0.01), ridge.fit(A, y).coef_)


@pytest.mark.parametrize("k", [1, 5, 25])
def test_neighbours_agree_with_scikit_learn(k):
    model = KNeighborsRegressor(k).fit(DATA.x_train[:, None], DATA.y_train)
    assert_allclose(reference.knn_predict(*DATA[:3], k), model.predict(DATA.x_test[:, None]))


@pytest.mark.parametrize("h", [0.001, 0.5])
def test_the_kernel_smoother_is_a_softmax_average(h):
    weights = softmax(-(((DATA.x_test[:, None] - DATA.x_train) / h) ** 2) / 2, axis=1)
    assert_allclose(reference.kernel_smooth(*DATA[:3], h), weights @ DATA.y_train)


@pytest.mark.parametrize("seed", range(4))
def test_holdout_agrees_with_a_grid_search(seed):
    data, mask = lab.make_data(seed), np.arange(25) % 3 == 1
    A = reference.poly_features(data.x_train, 12, 3)
    search = GridSearchCV(
        Ridge(fit_intercept=False),
        {"alpha": lab.LAMS},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(mask - 1),
    ).fit(A, data.y_train)
    chosen = reference.holdout_select(A, data.y_train, np.array(lab.LAMS), mask)
    assert chosen == search.best_params_["alpha"]
