"""Assignment 2's reference against the lecture's figures, scikit-learn and its own text."""

import math

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.linear_model import LinearRegression, Ridge

import solutions.hw2_double_descent as reference
from assignments.hw2_double_descent import lab

SHAPES = [(12, 4, 4), (6, 6, 6), (5, 11, 5), (9, 7, 3), (4, 10, 2)]  # rows, columns, rank


def problem(n, p, rank):
    rng = np.random.RandomState(n)
    Phi = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p))
    return Phi, rng.normal(size=n), rng.normal(size=p)


def by_row(table, column):
    return dict(zip(table.rows, table[column]))


@pytest.fixture(scope="module")
def curve():
    return lab.error_by_width(vars(reference))


@pytest.fixture(scope="module")
def starts():
    return lab.starting_points(vars(reference))


@pytest.mark.parametrize("shape", SHAPES)
def test_minimum_norm_fit_is_the_pseudoinverse_solution(shape):
    Phi, y, _ = problem(*shape)
    theta = reference.min_norm_fit(Phi, y)
    assert theta == pytest.approx(linalg.pinv(Phi, rtol=1e-10) @ y)
    outside = LinearRegression(fit_intercept=False).fit(Phi, y)
    assert Phi @ theta == pytest.approx(outside.predict(Phi))


@pytest.mark.parametrize("shape", SHAPES)
def test_dual_ridge_is_scikit_learns_at_alpha_n_lambda(shape):
    Phi, y, _ = problem(*shape)
    outside = Ridge(alpha=len(y) * 0.3, fit_intercept=False, solver="svd").fit(Phi, y)
    assert reference.ridge_dual(Phi, y, 0.3) == pytest.approx(outside.coef_)


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape[0] != shape[1]])
def test_gradient_descent_converges_to_the_closed_form(shape):
    Phi, y, start = problem(*shape)
    step = len(y) / np.linalg.norm(Phi, 2) ** 2
    limit = reference.gradient_descent_limit(Phi, y, start)
    assert reference.gradient_descent(Phi, y, start, step, 8000) == pytest.approx(limit, abs=1e-6)
    assert linalg.null_space(Phi, 1e-10).T @ (limit - start) == pytest.approx(0, abs=1e-9)


def test_noise_amplification_is_the_mean_of_a_scaled_f_distribution():
    for n, p in [(100, 50), (100, 98), (100, 102), (100, 200), (3, 1)]:
        small, freedom = min(n, p), abs(n - p) + 1
        mean = small / freedom * stats.f.mean(small, freedom)
        assert reference.noise_amplification(n, p) == pytest.approx(mean)
    quoted = [round(reference.noise_amplification(100, p), 4) for p in (50, 98, 102, 200)]
    assert quoted == [1.0204, 98, 100, 1.0101]
    assert {reference.noise_amplification(100, p) for p in (99, 100, 101)} == {math.inf}


def test_predicting_zero_costs_1_59():
    rng = np.random.RandomState(0)
    y = lab.labels(rng, rng.normal(size=(400_000, 2)))[0]
    assert np.mean(y**2) == pytest.approx(1.59, abs=0.02)


def test_error_descends_spikes_at_the_threshold_and_descends_further(curve):
    test = by_row(curve, "test MSE")
    classical = min((p for p in test if p < 100), key=test.get)
    assert 40 <= classical <= 60
    assert round(test[classical], 2) == 0.87
    assert max(test, key=test.get) == 100
    assert test[100] > 200 * 1.59
    assert np.all(np.diff([test[p] for p in test if p >= 100]) < 0)
    assert min(test.values()) == test[3000] == pytest.approx(0.448, abs=0.06)
    assert all(error < 1e-18 for p, error in by_row(curve, "training MSE").items() if p >= 100)


def test_norm_peaks_where_the_smallest_singular_value_collapses(curve):
    assert curve.rows[curve["s_min"].argmin()] == curve.rows[curve["‖θ‖"].argmax()] == 100
    assert np.all(np.diff(curve["‖θ‖"]) * np.diff(curve["s_min"]) < 0)


def test_fixed_ridge_has_no_spike_but_loses_when_wide(curve):
    assert np.all(np.diff(curve["ridge test MSE"]) < 0)
    assert curve["test MSE"][-1] < curve["ridge test MSE"][-1] == pytest.approx(0.702, abs=0.08)


def test_pure_noise_follows_the_formula_and_is_heavy_tailed_near_the_threshold():
    table = lab.pure_noise(vars(reference))
    distance = np.abs(np.array(table.rows) - 100)
    assert table["mean"][distance > 2] == pytest.approx(table["formula"][distance > 2], rel=0.1)
    assert np.all(table["median"][distance == 2] < table["formula"][distance == 2] / 2)
    assert table["mean s_min"] == pytest.approx(table["|√n − √p|"], abs=0.4)


def test_interpolation_wins_clearly_wins_narrowly_and_loses():
    table = lab.three_targets(vars(reference), widths=[30, 40, 50, 3000], lams=[0.003])
    _, narrow, wide, ridge = table.values.T
    assert np.all((wide - narrow > [-0.45, -0.06, 0.03]) & (wide - narrow < [-0.3, -0.01, 0.1]))
    assert np.all(ridge < np.minimum(narrow, wide))


def test_more_noise_turns_the_narrow_win_into_a_loss(monkeypatch):
    monkeypatch.setattr(lab, "NOISE", 1.0)
    table = lab.three_targets(vars(reference), widths=[20, 3000], lams=[0.03], runs=2)
    _, narrow, wide, ridge = table.values[1]
    assert wide > narrow + 0.2 and wide > ridge + 0.5


def test_repeated_rows_and_a_start_fitted_to_other_labels_change_no_fit():
    Phi, y, _ = problem(5, 11, 5)
    theta = reference.min_norm_fit(Phi, y)
    assert reference.min_norm_fit(np.vstack([Phi, Phi]), np.tile(y, 2)) == pytest.approx(theta)
    old = reference.gradient_descent_limit(Phi, y[::-1], np.zeros(11))
    assert reference.gradient_descent_limit(Phi, y, old) == pytest.approx(theta)


def test_every_start_interpolates_and_keeps_its_null_space_part(starts):
    assert starts["limit: training MSE"].max() < 1e-18
    assert starts["null-space drift"].max() < 1e-11
    assert 86 <= int(starts.title.split()[-1]) <= 191


def test_far_starts_hurt_and_unfinished_descent_beats_its_limit(starts):
    zero, near, far, farthest = starts["limit: test MSE"]
    assert zero - 0.01 < near < zero < far < farthest
    assert round(farthest / zero) == 3
    assert np.all(starts["GD: test MSE"] < starts["limit: test MSE"])


def test_more_data_hurts_until_n_reaches_p():
    assert np.all(np.diff(lab.more_data(vars(reference), p=20)["median"]) < 0)
    table = lab.more_data(vars(reference), p=100)
    for column in table.columns:
        assert list(np.diff(table[column]) > 0) == [n <= 100 for n in table.rows[1:]]
