"""Assignment 2's reference against the lecture's figures, scikit-learn and its own text."""

import math

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.linear_model import LinearRegression, Ridge

import solutions.hw2_double_descent as reference
from assignments.hw2_double_descent import lab
from tests.assignments.keys import assert_key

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


@pytest.mark.parametrize("seed", range(1, 6))
def test_the_key_about_more_noise_holds_on_other_seeds(seed):
    settings = {"widths": [20, 40, 3000], "lams": [0.003, 0.03], "runs": 2, "seed": seed}
    quiet, loud = (lab.three_targets(vars(reference), noise=s, **settings) for s in (0.3, 1))
    (_, _, quiet_wide, quiet_ridge), (_, narrow, wide, ridge) = quiet.values[1], loud.values[1]
    stays = abs(wide - narrow) < 0.1
    assert_key(
        "hw2",
        "answer_targets",
        a=wide < narrow - 0.1,
        b=stays and ridge < wide,
        c=stays and ridge >= wide,
        d=wide > narrow + 0.1 and wide - ridge > quiet_wide - quiet_ridge,
    )


@pytest.mark.parametrize("seed", range(1, 21))
def test_the_keys_about_repeated_rows_and_corrected_labels_hold_on_every_seed(seed):
    square = lab.draw_problem(reference.relu_features, 100, 100, 50, [seed, 0])
    Phi, y = square.Phi, square.Y[0]
    once = square.errors(reference.min_norm_fit(Phi, y))[1]
    twice = square.errors(reference.min_norm_fit(np.vstack([Phi, Phi]), np.tile(y, 2)))[1]
    ratio = round(twice / once, 4)
    assert_key("hw2", "answer_spike", a=ratio < 0.4, b=ratio == 1, c=0.4 <= ratio < 1, d=ratio > 1)

    Phi, y = Phi[:30], y[:30]
    old = reference.gradient_descent_limit(Phi, y[::-1], np.zeros(100))
    end, shortest = reference.gradient_descent_limit(Phi, y, old), reference.min_norm_fit(Phi, y)
    assert_key(
        "hw2",
        "answer_initialization",
        a=np.allclose(end, shortest),
        b=np.allclose(end, shortest + old),
        c=np.linalg.norm(end) > 1.000001 * np.linalg.norm(shortest),
    )


@pytest.mark.parametrize("seed", range(1, 21))
def test_the_key_about_more_data_holds_on_every_seed(seed):
    table = lab.more_data(vars(reference), p=100, sizes=[40, 100, 1000], runs=3, seed=seed)
    first, second = table["median"][1:] / table["median"][:-1]
    assert_key(
        "hw2",
        "answer_prediction",
        a=first < 0.8 and second < 1,
        b=0.8 <= first <= 1.25 and second < 1,
        c=first > 1.25 and second < 1,
        d=first < 0.8 and second > 1,
    )


@pytest.mark.parametrize("n", [20, 160])
def test_the_sliders_move_the_spike_and_remove_it(n):
    weak, strong = (lab.quick_curve(vars(reference), n=n, lam=lam) for lam in (1e-7, 0.1))
    curve = weak.extra["curve"]
    assert {curve.rows[curve[column].argmax()] for column in ("test MSE", "ridge test MSE")} == {n}
    assert strong["ridge test MSE"][0] < 1.59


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


def test_the_model_memorizes_shuffled_labels_and_generalizes_on_true_ones():
    table = lab.shuffled_labels.run(reference.relu_features, reference.min_norm_fit, runs=5)
    training, test, norm = table.values.T
    assert training.max() < 1e-20 and norm[-1] > 2.5 * norm[0]
    assert 2 * test[0] < table.extra["zero"] < test[-1] / 2
