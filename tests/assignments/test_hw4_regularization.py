"""Assignment 4 against the lecture's figures, its own text, and outside implementations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.optimize import minimize_scalar
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge, lars_path

from assignments.hw4_regularization import lab, mistakes
from solutions import hw4_regularization as reference

FUNCTIONS = vars(reference)
SHAPES = pytest.mark.parametrize("shape", [(20, 4), (6, 6), (5, 9)])


def data(shape):
    rng = np.random.RandomState(0)
    return rng.normal(0.5, 1, shape) * rng.uniform(0.5, 3, shape[1]), rng.normal(1, 3, shape[0])


def ridge(X, y, lam):
    s = np.linalg.svd(X, compute_uv=False)
    return reference.filtered_fit(X, y, reference.ridge_filter(s, len(y), lam))


def outside_ridge(X, y, lam):
    return Ridge(len(y) * lam, fit_intercept=False).fit(X, y).coef_


def outside_lasso(X, y, lam):
    return Lasso(lam, fit_intercept=False, tol=1e-13, max_iter=10**6).fit(X, y).coef_


def outside_least_squares(X, y):
    return LinearRegression(fit_intercept=False).fit(X, y).coef_


@SHAPES
def test_the_filter_and_the_made_up_rows_both_give_ridge(shape):
    X, y = data(shape)
    assert_allclose(ridge(X, y, 0.3), outside_ridge(X, y, 0.3))
    assert_allclose(outside_least_squares(*reference.ridge_as_data(X, y, 0.3)), ridge(X, y, 0.3))


def test_unit_weights_give_the_least_squares_fit_of_least_norm():
    X, y = data((8, 3))
    X = X[:, [0, 1, 2, 0]]
    assert_allclose(reference.filtered_fit(X, y, np.ones(4)), np.linalg.pinv(X, 1e-10) @ y)


@SHAPES
def test_the_early_stopping_filter_is_gradient_descent(shape):
    X, y = data(shape)
    theta, s = np.zeros(shape[1]), np.linalg.svd(X, compute_uv=False)
    for _ in range(25):
        theta -= 0.02 * X.T @ (X @ theta - y) / len(y)
    weights = reference.early_stopping_filter(s, len(y), 0.02, 25)
    assert_allclose(reference.filtered_fit(X, y, weights), theta)


@SHAPES
def test_the_posterior_mean_is_ridge(shape):
    X, y = data(shape)
    model = Ridge(2.0**2 / 0.7**2).fit(X, y)
    mean, _ = reference.gaussian_posterior(X, y, 2.0, 0.7)
    assert_allclose(mean, [model.intercept_, *model.coef_])


def test_error_bars_are_those_of_a_gaussian_process_with_a_linear_kernel():
    X, y = data((12, 3))
    # A huge constant in the kernel stands for the intercept's flat prior.
    process = GaussianProcessRegressor(0.7**2 * DotProduct(3000), alpha=2.0**2, optimizer=None)
    _, expected = process.fit(X[:8], y[:8]).predict(X[8:], return_std=True)
    _, covariance = reference.gaussian_posterior(X[:8], y[:8], 2.0, 0.7)
    assert_allclose(reference.predictive_std(X[8:], covariance), expected, rtol=1e-5)


@pytest.mark.parametrize("z", [-3, -0.4, 0, 0.69, 2.5])
def test_soft_thresholding_solves_the_lasso_in_one_dimension(z):
    best = minimize_scalar(lambda theta: (theta - z) ** 2 / 2 + 0.7 * abs(theta))
    assert reference.soft_threshold(z, 0.7) == approx(best.x, abs=1e-6)


@SHAPES
@pytest.mark.parametrize("lam", [0.2, 1.0])
def test_coordinate_descent_finds_the_lasso_and_its_support(shape, lam):
    X, y = data(shape)
    expected = outside_lasso(X, y, lam)
    assert_allclose(reference.lasso_coordinate_descent(X, y, lam), expected, atol=1e-5)
    refit = outside_least_squares(X * (expected != 0), y)
    assert_allclose(reference.relaxed_lasso(X, y, lam), refit, atol=1e-9)


@SHAPES
def test_lambda_max_is_the_first_knot_of_the_path(shape):
    X, y = data(shape)
    assert reference.lasso_lambda_max(X, y) == approx(lars_path(X, y, method="lasso")[0][0])


def test_a_lasso_that_watches_its_largest_coefficient_stops_far_from_the_minimum():
    problem = np.array([[1.0, 1, 0], [0, 1, 0], [0, 0, 1]]), np.array([-4.0, -2, 0]), 0.1
    assert reference.lasso_coordinate_descent(*problem) == approx([-1.7, -2, 0])
    assert mistakes.watches_the_largest_value.function(*problem) == approx([-3.7, -1, 0])


def test_the_lasso_on_made_up_rows_is_the_elastic_net():
    problems = []

    def remember(X, y, lam):
        problems.append((X, y))
        return reference.ridge_as_data(X, y, lam)

    table = lab.twin_features(FUNCTIONS | {"ridge_as_data": remember}, ridge_lams=[0.1], sets=5)
    outside = ElasticNet(0.5, l1_ratio=0.8, fit_intercept=False, tol=1e-12, max_iter=10**5)
    expected = [outside.fit(*problem).coef_ for problem in problems]
    assert_allclose(table.extra["fits"][0], expected, atol=1e-6)


def test_the_elastic_net_keeps_both_twins_and_stays_sparse():
    _, twin_dropped, useless_dropped = lab.twin_features(FUNCTIONS).values.T
    assert twin_dropped[0] >= 30 and twin_dropped[-1] < 5
    assert np.all(useless_dropped > 70)


def test_more_rows_do_not_undo_the_shrinkage_of_a_fixed_penalty():
    table = lab.coefficients(FUNCTIONS, lam=0.4, n=1000)
    truth, (_, lasso) = table.extra["truth"], table.extra["fits"]
    assert table["zeros, of 30"].tolist() == [0, 25]
    assert (np.abs(truth) - np.abs(lasso))[truth != 0] == approx(0.4, abs=0.1)


def test_each_method_is_tuned_by_itself():
    *problem, _ = lab.regression_problem(0, 30, 10, 50, "sparse")
    X, y, X_test, y_test = problem
    lams = np.array([0.3, 0.01, 0.1])
    expected = [
        min(np.mean((X_test @ fit(X, y, lam) - y_test) ** 2) for lam in lams)
        for fit in (outside_ridge, outside_lasso)
    ]
    assert_allclose(reference.ridge_versus_lasso(*problem, lams), expected, rtol=1e-6)


def test_an_orthonormal_design_shrinks_each_coordinate_alone():
    X, y = data((16, 4))
    X, truth = 4 * np.linalg.qr(X)[0], np.array([1.0, 0, -1, 0])
    expected = [np.sum((fit(X, y, 0.5) - truth) ** 2) for fit in (outside_ridge, outside_lasso)]
    assert_allclose(reference.shrinkage_errors((y @ X / 16)[None], truth, 0.5), expected)


def test_ridge_seems_to_rescue_the_unlucky_sample():
    X, _ = lab.stored_houses(lab.UNLUCKY_SAMPLE)
    assert round(np.corrcoef(X.T)[0, 1], 2) == 0.88
    table = lab.one_housing_sample(FUNCTIONS, lams=[0, 0.09, 0.1])
    assert table.values[[0, 2], 2].round(2).tolist() == [-3.32, 14.92]
    assert table["bedrooms"][:2].round(2).tolist() == [-4.68, 19.62]


def test_the_standardized_truths():
    X, _ = lab.random_houses(np.random.RandomState(0), 10, n=200_000)
    assert X.std(axis=0)[[0, 1, 1]] * [0.12, 10, 80] == approx([111, 14.6, 117], rel=0.01)


def test_ridge_triples_the_error_when_the_truth_is_unequal():
    table = lab.many_housing_samples(FUNCTIONS)
    assert table["RMSE"][[0, 4]] == approx([3.95, 12.49], abs=0.15)
    assert table["standard deviation"][4] == approx(2.56, abs=0.1)
    assert table["mean"][4] == approx(22, abs=0.5)
    assert (table["RMSE"][1:] < table["RMSE"][0]).tolist() == [True, False, False, False, False]


def test_ridge_helps_a_little_when_the_truth_is_equal():
    table = lab.many_housing_samples(FUNCTIONS, bedroom=80, lams=[0, 0.03])
    assert table["RMSE"] == approx([3.95, 3.66], abs=0.12)


def test_ridge_is_least_biased_along_the_strong_direction():
    X = np.sqrt(2) * np.linalg.cholesky([[1, -0.9], [-0.9, 1]]).T
    truths = np.array([[100, 100], [100, -100], [141, 0]])
    losses = [np.linalg.norm(ridge(X, X @ t, 0.1) - t) / np.linalg.norm(t) for t in truths]
    assert losses[:2] == approx([0.5, 0.05])
    assert np.argmin(losses) == 1


def test_uncertainty_grows_across_the_data_and_a_wrong_prior_hides_it():
    X, _ = lab.stored_houses(lab.SECOND_SAMPLE)
    assert round(np.corrcoef(X.T)[0, 1], 2) == 0.89
    wide, narrow = lab.posterior(FUNCTIONS, tau=100), lab.posterior(FUNCTIONS, tau=10)
    typical, odd, mansion = wide["posterior std"]
    assert round(odd / typical) == 6 and mansion < odd
    assert np.all(narrow["posterior std"] < wide["posterior std"])
    assert round(narrow["posterior mean"][1], 1) == 452.6
    assert narrow["error in stds"][:2].round(1).tolist() == [0.3, -4.2]


def test_the_lasso_predicts_and_selects_best_at_different_penalties():
    table = lab.lasso_path(FUNCTIONS)
    least = {name: round(table[name].min(), 2) for name in table.columns[3:]}
    assert list(least.values()) == [1.16, 1.07, 1.98, 5.10, 1.07]
    assert table.values[0, 1:3].tolist() == [0, 0]
    assert table.values[3, 1:5].round(2).tolist() == [5, 0, 2.41, 1.07]
    assert table.values[6, 1:5].round(2).tolist() == [5, 12, 1.16, 1.84]


def test_early_stopping_and_ridge_do_best_at_like_settings():
    table = lab.stop_or_penalize(FUNCTIONS)
    errors = table.values[:, 1:]
    assert errors.argmin(axis=0).tolist() == [2, 3]
    assert np.all(errors[-1] > 50 * errors.min(axis=0))


def test_noisy_copies_approach_ridge():
    table = lab.augmentation(FUNCTIONS, copies=[1, 1000])
    assert table.values[0, 1:3].round(2).tolist() == [19.62, -4.68]
    assert table["noisy copies"][-1] == approx(19.62, abs=0.1)
    assert table["RMS distance"][[0, -1]] == approx([6.76, 0.22], rel=0.35)


def test_a_dense_truth_hurts_the_lasso_and_leaves_ridge_alone():
    sparse, dense = (lab.sparse_or_dense(FUNCTIONS, truth=truth) for truth in ("sparse", "dense"))
    assert sparse.values[-1].round(2).tolist() == [2.26, 1.35]
    assert dense.values[-1].round(2).tolist() == [2.24, 2.79]
    assert np.all(sparse["lasso"] < sparse["ridge"]) and np.all(dense["ridge"] < dense["lasso"])


def test_ridge_sees_only_the_length_of_the_truth():
    table = lab.orthonormal_design(FUNCTIONS)
    lams = np.array(table.rows)
    for column in ("ridge, sparse", "ridge, dense"):
        assert_allclose(table[column], 50 * (lams**2 + 1) / (1 + lams) ** 2, rtol=0.01)
    assert table.values.min(axis=0).round(1).tolist() == [25.1, 8.9, 24.9, 35.2]


def test_a_mistyped_truth_is_refused():
    with pytest.raises(ValueError, match='"sparse" or "dense"'):
        lab.sparse_or_dense(FUNCTIONS, truth="Dense")
