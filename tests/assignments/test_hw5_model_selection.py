"""Assignment 5's reference against the lecture's figures, scikit-learn and its own text."""

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, LeaveOneOut, PredefinedSplit, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import solutions.hw5_model_selection as reference
from assignments.hw5_model_selection import lab

MSE = "neg_mean_squared_error"
RNG = np.random.RandomState(0)
X, Y = RNG.normal(1, 2, size=(14, 3)), RNG.normal(size=14)
FOLDS = RNG.permutation([0] * 6 + [1] * 3 + [2] * 5)


def feature_search(folds):
    """best_single_feature as scikit-learn would do it."""
    lines = [
        Pipeline(
            [("pick", FunctionTransformer(lambda X, j=j: X[:, [j]])), ("fit", LinearRegression())]
        )
        for j in range(X.shape[1])
    ]
    candidates = {"model": [DummyRegressor(), *lines]}
    model = Pipeline([("model", DummyRegressor())])
    return GridSearchCV(model, candidates, scoring=MSE, cv=PredefinedSplit(folds))


def test_fold_errors_are_scikit_learns_at_alpha_rows_times_lambda():
    folds = np.arange(14) % 7
    outside = cross_val_score(Ridge(alpha=12 * 0.4), X, Y, cv=PredefinedSplit(folds), scoring=MSE)
    assert reference.kfold_errors(X, Y, 0.4, folds) == pytest.approx(-outside)


def test_hat_matrix_gives_ridges_predictions():
    outside = Ridge(alpha=14 * 0.4).fit(X, np.eye(14)).predict(X)
    assert reference.hat_matrix(X, 0.4) == pytest.approx(outside)
    assert np.trace(reference.hat_matrix(X, 0.0)) == pytest.approx(4)


def test_leverage_shortcut_equals_n_refits_at_a_fixed_total_penalty():
    refits = cross_val_score(Ridge(alpha=14 * 0.4), X, Y, cv=LeaveOneOut(), scoring=MSE)
    assert reference.ridge_loocv(X, Y, 0.4) == pytest.approx(-refits.mean())
    assert reference.ridge_loocv(X, Y, 0.4) == pytest.approx(
        -RidgeCV(alphas=[14 * 0.4]).fit(X, Y).best_score_
    )


def test_refits_at_the_same_lambda_are_a_different_model():
    shortcut, fair, _, percent = lab.shortcut_against_refits(vars(reference)).values.T
    assert shortcut == pytest.approx(fair, rel=1e-7)
    assert round(np.abs(percent).max()) == 6


def test_one_standard_error_is_scipys():
    errors = RNG.uniform(size=(30, 5)) + np.linspace(0, 1, 30)[:, None]
    means = errors.mean(axis=1)
    near = np.flatnonzero(means <= means.min() + stats.sem(errors[means.argmin()]))
    assert reference.one_standard_error_rule(np.arange(30.0), errors) == near.max()


@pytest.mark.parametrize("y", [Y, Y + X[:, 1]])
def test_feature_search_and_nested_cv_are_scikit_learns_grid_search(y):
    outside = feature_search(FOLDS).fit(X, y)
    found = reference.best_single_feature(X, y, FOLDS)
    assert found == pytest.approx((outside.best_index_ - 1, -outside.best_score_))
    scores = [
        feature_search(np.arange(len(rest)) % 2).fit(X[rest], y[rest]).score(X[held], y[held])
        for rest, held in PredefinedSplit(FOLDS).split()
    ]
    assert reference.nested_cv_error(X, y, FOLDS, 2) == pytest.approx(-np.mean(scores))


def test_criteria_charge_the_gaussian_log_likelihood():
    misfit = -2 * stats.norm.logpdf(Y, scale=np.sqrt(np.mean(Y**2))).sum()
    expected = misfit + 6, misfit + 3 * np.log(14)
    assert reference.information_criteria(Y @ Y, 14, 3) == pytest.approx(expected)


def test_loocv_is_blind_outside_the_range_of_the_inputs():
    table = lab.one_data_set(vars(reference), seed=83)
    best = table["LOOCV"].argmin()
    assert table.rows[best] == 3e-7
    assert (round(table["LOOCV"][best], 3), round(table["true error"][best])) == (0.084, 13)
    squares = (table.extra["fit"] - lab.WAVE) ** 2
    x, _ = table.extra["data"]
    outside = np.clip(lab.GRID, x.min(), x.max()) != lab.GRID
    assert squares[outside].sum() > 0.99 * squares.sum()


def test_each_slider_can_lower_the_true_error_and_raises_the_training_error():
    start = {"degree": 12, "lam": 1e-7, "n": 30}
    before = lab.one_model(vars(reference), **start)["MSE"]
    for change in ({"degree": 3}, {"lam": 1e-3}, {"n": 300}):
        training, five_fold, true = lab.one_model(vars(reference), **start | change)["MSE"]
        assert training > before[0] and five_fold < before[1] and true < 0.15 < before[2]


def test_the_plotted_error_bars_are_those_that_the_rule_uses():
    few, many = (lab.cv_curve(vars(reference), n=n) for n in (30, 300))
    for table in (few, many):
        means, bars, _ = table.values.T
        within = np.array(table.rows)[means <= means.min() + bars[means.argmin()]]
        assert len(within) >= 4 and within.max() == table.extra["choice"]
    assert np.all(many["standard error"] < few["standard error"] / 2)


def test_rules_agree_in_the_median_and_one_standard_error_has_the_best_mean():
    table = lab.selection_rules(vars(reference), seed=1)
    median, mean, _, log_lam = table.values.T
    assert median == pytest.approx([0.1365] * 4 + [0.146], abs=0.012)
    assert table.rows[median.argmax()] == table.rows[mean.argmin()] == "10-fold, one SE"
    assert table.rows[mean.argmax()] == "LOOCV"
    assert log_lam[4] > log_lam[0] > log_lam[1:4].max()


def test_one_standard_error_is_no_guarantee():
    table = lab.selection_rules(vars(reference), seed=0)
    assert table["worst error"][-1] > 10
    assert table.rows[table["mean error"].argmin()] == "2-fold"


def test_searching_noise_looks_better_and_does_worse():
    score, truth, nested, intercept_wins = lab.searching_noise(vars(reference), sets=60).values.T
    assert np.all(np.diff(score) < 0)
    assert np.all(np.diff(truth) > 0)
    assert score[-1] == pytest.approx(0.85, abs=0.06)
    assert truth[-1] == pytest.approx(1.245, abs=0.03)
    assert np.all((truth < nested) & (nested < truth + 0.06))
    assert list(intercept_wins[2:]) == [0, 0]


def test_twenty_data_sets_show_the_same_optimism():
    score, truth, nested, intercept_wins = lab.searching_noise(vars(reference)).values.T
    assert [round(score[-1], 2), round(truth[-1], 2)] == [0.85, 1.26]
    assert (truth - score)[1:].round(2).tolist() == [0.06, 0.26, 0.41]
    assert np.sort(nested - truth)[[0, -1]].round(2).tolist() == [0.05, 0.11]
    assert list(intercept_wins[2:]) == [0, 0]


def test_expected_maximum_lies_under_its_bound():
    table = lab.largest_of_many(vars(reference), counts=[2, 10, 100, 1000])
    assert list(table["exact"].round(3)) == [0.564, 1.539, 2.508, 3.241]
    assert list(table["bound"].round(3)) == [1.177, 2.146, 3.035, 3.717]
    outside, _ = integrate.quad(
        lambda z: 10 * z * stats.norm.pdf(z) * stats.norm.cdf(z) ** 9, -9, 9
    )
    assert lab.mean_of_maximum(10) == pytest.approx(outside, abs=1e-6)


def test_bic_prefers_lower_degrees_than_aic():
    few, many = (lab.criteria_by_degree(vars(reference), n=n) for n in (30, 300))
    assert [t.rows[t["median true error"].argmin()] for t in (few, many)] == [3, 5]
    assert few["AIC picks, %"].argmax() == few["BIC picks, %"].argmax() == 2
    assert few["AIC picks, %"][3:].sum() > 50
    assert few["BIC picks, %"][2] == pytest.approx(70, abs=5)
    assert many["BIC picks, %"][2] > 5 * many["AIC picks, %"][2]


def test_correlation_of_three_quarters_halves_the_optimism():
    apart, together = (lab.leaderboard(vars(reference), correlation=c).values for c in (0, 0.75))
    assert apart[-1, 1] == pytest.approx(0.3241, abs=0.003)
    assert together[:, 1] == pytest.approx(apart[:, 1] / 2, abs=1e-9)
    assert np.all(apart[:, 1:] <= apart[:, :1] + 1e-9)
    assert (round(apart[-1, 2], 2), round(together[-1, 2], 3)) == (0.23, 0.001)


def test_shuffled_folds_flatter_only_rows_that_depend_on_each_other():
    table = lab.folds_of_dependent_rows.run(reference.fit_ridge, reference.kfold_errors)
    independent, patients, days = table.values[:, :3] / table.values[:, 3:]
    assert independent == pytest.approx(1, abs=0.1)
    assert [patients[0], days[0]] == pytest.approx([0.2, 0.2], abs=0.02)
    assert 1 < patients[1] < 1.25 and days[1] < 0.85 and days[2] == pytest.approx(1, abs=0.1)
