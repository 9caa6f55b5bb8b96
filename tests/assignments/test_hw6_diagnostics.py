"""The reference of assignment 6, held to the lecture, its notebook and outside implementations."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import approx_fprime
from scipy.special import log_expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix, log_loss, mean_squared_error

import solutions.hw6_diagnostics as reference
from assignments.hw6_diagnostics import lab

FUNCTIONS = vars(reference)


def outside_fit(X, y, weights=None):
    model = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12)
    return model.fit(X, y, sample_weight=weights)


def outside_accuracy(X, y, n):
    return outside_fit(X[:n], y[:n]).score(X[n:], y[n:])


def outside_cost(y, flagged, fp_cost, fn_cost):
    _, false_positives, false_negatives, _ = confusion_matrix(y, flagged).ravel()
    return (fp_cost * false_positives + fn_cost * false_negatives) / len(y)


@pytest.fixture
def weighted():
    return *lab.mail(300, seed=1), np.random.RandomState(2).uniform(0.2, 5, size=300)


def test_learning_curve_is_that_of_scikit_learns_ridge():
    rng = np.random.RandomState(0)
    (X, y), (X_val, y_val) = lab.sine_wave(rng, 50, 5), lab.sine_wave(rng, 30, 5)
    sizes = np.array([50, 4, 20])
    for m, *errors in zip(sizes, *reference.learning_curve(X, y, X_val, y_val, sizes, 0.01)):
        model = Ridge(alpha=m * 0.01).fit(X[:m], y[:m])
        sets = (X[:m], y[:m]), (X_val, y_val)
        assert errors == approx([mean_squared_error(t, model.predict(Z)) for Z, t in sets])


def test_log_loss_is_scikit_learns(weighted):
    X, y, weights = weighted
    theta = np.array([-1, 0.7, 0.1])
    expected = log_loss(y, lab.chance_of_spam(theta, X), sample_weight=weights)
    assert reference.weighted_log_loss(theta, X, y, weights) == approx(expected)


@pytest.mark.parametrize("logit", [-1000, -40, 40, 1000])
@pytest.mark.parametrize("label", [0, 1])
def test_log_loss_is_right_at_huge_logits(logit, label):
    got = reference.weighted_log_loss(
        np.array([logit]), np.empty((1, 0)), np.array([label]), np.ones(1)
    )
    assert got == approx(-log_expit(logit if label else -logit))


def test_gradient_is_the_slope_of_the_loss(weighted):
    theta = np.array([-1, 0.7, 0.1])
    slope = approx_fprime(theta, reference.weighted_log_loss, 1e-8, *weighted)
    assert reference.log_loss_gradient(theta, *weighted) == approx(slope, abs=1e-6)


def test_newton_finds_scikit_learns_fit(weighted):
    model = outside_fit(*weighted)
    assert reference.fit_logistic_newton(*weighted) == approx([*model.intercept_, *model.coef_[0]])


def test_the_intercept_alone_is_the_weighted_log_odds(weighted):
    X, y, weights = weighted
    odds = weights[y == 1].sum() / weights[y == 0].sum()
    assert reference.fit_logistic_newton(X[:, :0], y, weights) == approx([np.log(odds)])


def test_error_analysis_and_ablation_match_scikit_learns_refits():
    estimated, truth, y = lab.pipeline(900, (1, 0.6), seed=3)
    full = outside_accuracy(estimated, y, 301)
    repaired = np.c_[truth[:, 0], estimated[:, 1]], np.c_[estimated[:, 0], truth[:, 1]]
    gains = [outside_accuracy(X, y, 301) - full for X in repaired]
    assert reference.error_analysis(estimated, truth, y, 301) == approx(gains)

    first, second = (outside_accuracy(estimated[:, [j]], y, 301) for j in range(2))
    majority = np.mean(y[301:] == round(y[:301].mean()))
    alone, in_order = reference.ablation(estimated, y, [[1], [0]], 301)
    assert alone == approx([full - first, full - second])
    assert in_order == approx([full - first, first - majority])


def test_the_three_costs_match_scikit_learns():
    X, y = lab.mail(1500, seed=4, newsletters=0.05)
    plain = outside_fit(X[:500], y[:500]).predict_proba(X[500:])[:, 1]
    refitted = outside_fit(X[:500], y[:500], np.where(y[:500] == 0, 7, 3)).predict(X[500:])
    expected = [outside_cost(y[500:], rule, 7, 3) for rule in (plain > 0.5, plain > 0.7, refitted)]
    assert reference.threshold_versus_weights(X, y, 500, 7, 3) == approx(expected)


def test_ridge_is_worth_much_data_at_first_and_is_slightly_worse_at_last():
    table = lab.learning_curves(FUNCTIONS)
    line_train, line, train, plain, _, ridge = table.values.T
    assert [line_train[-1], line[-1]] == approx([0.29, 0.29], abs=0.007)
    assert (train[0], plain[0]) == (table.values.min(), table.values.max())
    assert plain[1] > lab.TARGET > plain[2]
    assert 30 < plain[0] < 500
    assert ridge[0] == approx(0.139, abs=0.004)
    assert [plain[-1], ridge[-1]] == approx([0.0918, 0.0946], abs=0.001)
    assert [round(plain[-1], 3), round(ridge[-1], 3)] == [0.091, 0.095]


def test_a_low_degree_and_a_small_penalty_both_meet_the_target_on_forty_rows():
    for degree, lam, meets in ((12, 0, False), (3, 0, True), (9, 0.001, True)):
        table = lab.your_learning_curve(FUNCTIONS, degree=degree, lam=lam, n=40)
        assert (table["validation"][-1] < lab.TARGET) == meets
    assert lab.your_learning_curve(FUNCTIONS, degree=12, lam=1, n=320)["training"][-1] > 0.25


def test_variance_gives_way_to_a_good_fit_but_hides_bias_on_few_rows():
    flexible = lab.diagnoses(FUNCTIONS, degree=12, sizes=[20, 40, 80, 160, 320])
    assert flexible["high variance"][0] > 0.95 and flexible["good"][-1] > 0.95
    line = lab.diagnoses(FUNCTIONS)
    assert line["high variance"][1] == approx(0.5, abs=0.05)
    assert line["high bias"][-1] == 1 and not line["good"].any()


def test_twenty_standardized_steps_beat_a_thousand_raw_ones():
    table = lab.slow_descent(FUNCTIONS)
    assert table["Newton"][0] < table["standardized"][2] < table["raw features"][-1]
    assert table["Newton"][0] == approx(0.1991, abs=0.025)
    assert table["raw features"][3] == approx(0.3547, abs=0.025)


def test_the_objective_is_blamed_long_before_the_optimizer_converges():
    table = lab.what_to_fix(FUNCTIONS)
    assert table["optimizer"].tolist() == [1, 1, 1, 0, 0, 0, 0]
    assert table["objective"].tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert table.values[3, :3] == approx([0.338, 0.367, 1.394], abs=5e-4)
    assert table.values[-1, :4] == approx([0.197, 0.367, 0.442, 0.209], abs=5e-4)


def test_the_component_to_fix_need_not_be_the_noisiest():
    a, b = lab.what_to_improve(FUNCTIONS)["points gained"]
    assert 10.5 < a < 11 and 0.15 < b < 1
    a, b = lab.what_to_improve(FUNCTIONS, noise=[0.5, 0.8])["points gained"]
    assert a / b == approx(2, abs=0.2)


def test_redundant_groups_cover_for_each_other():
    assert reference.holdout_accuracy(*lab.sensors(22000, 0), 2000) == approx(0.795, abs=0.008)
    alone, in_order = lab.what_to_keep(FUNCTIONS).values.T
    assert alone.argmax() == 2 and alone[[1, 3]].round(1).tolist() == [2.6, 2.6]
    assert in_order[[1, 3]] == approx([2.8, 22.4], abs=0.8)
    assert 8.5 < in_order[3] / in_order[1] < 9
    swapped = lab.what_to_keep(FUNCTIONS, order=["junk", "U1", "V", "U2"])
    assert swapped.values[:, 1] == approx(in_order, abs=0.8)
    pair = lab.what_to_keep(FUNCTIONS, order=["junk", "U1+U2", "V"]).values[1, 0]
    assert pair == approx(17.5, abs=0.8) and round(pair) == 17


def test_an_unknown_group_is_refused_by_name():
    with pytest.raises(ValueError, match="U1, U2, V, junk, not 'U3'"):
        lab.columns_of("U3")


def test_the_cheapest_threshold_is_ten_elevenths():
    table = lab.cost_by_threshold(FUNCTIONS)
    assert table.extra["thresholds"][-1] == approx(10 / 11)
    assert table["average cost"][-1] - table["average cost"].min() < 0.001


def test_the_repairs_agree_only_when_the_model_is_right():
    right = lab.two_repairs(FUNCTIONS)
    assert right["threshold moved"] == approx(right["loss weighted"], rel=0.03)
    assert right.values[3] == approx([0.442, 0.204, 0.209], abs=5e-4)
    wrong = lab.two_repairs(FUNCTIONS, newsletters=0.03)
    assert wrong.values[-1, 1:] == approx([0.57, 0.42], abs=5e-3)


def test_weights_turn_the_line_away_from_the_newsletters():
    plain, moved, turned = lab.boundaries(FUNCTIONS, newsletters=0.03).values
    assert plain - moved == approx([np.log(50), 0, 0])
    assert turned[1] / turned[2] < plain[1] / plain[2] / 2
