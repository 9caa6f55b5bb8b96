"""Assignment 3 against the lecture's figures, its own text, and SciPy."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.linalg import block_diag
from scipy.optimize import linprog
from scipy.stats import binom

from assignments.hw3_learning_theory import diagrams, lab
from solutions import hw3_learning_theory as hw3
from tests.assignments.keys import assert_key

REFERENCE = vars(hw3)


@pytest.mark.parametrize(("phi", "slack", "digits"), [(0.5, 22.88, 2), (0.3, 563, 0)])
def test_hoeffding_is_loose_by_the_quoted_factor(phi, slack, digits):
    assert round(lab.bound_against_tail(REFERENCE, phi=phi)["bound / exact"][-1], digits) == slack


def test_the_bound_is_vacuous_through_34_samples():
    assert hw3.hoeffding_bound(34, 0.1) > 1 > hw3.hoeffding_bound(35, 0.1)


def test_a_deviation_of_exactly_gamma_is_left_out():
    assert round(hw3.binomial_tail(100, 0.3, 0.1), 5) == 0.02139


@given(st.integers(1, 2000), st.integers(1, 19), st.integers(1, 25))
def test_the_tail_agrees_with_scipy_and_obeys_the_bound(m, twentieths, hundredths):
    phi, gamma = Fraction(twentieths, 20), Fraction(hundredths, 100)
    below, above = math.ceil(m * (phi - gamma)) - 1, math.floor(m * (phi + gamma))
    exact = binom.cdf(below, m, float(phi)) + binom.sf(above, m, float(phi))
    tail = hw3.binomial_tail(m, float(phi), float(gamma))
    assert tail == pytest.approx(exact, rel=1e-8, abs=1e-250)
    assert tail <= hw3.hoeffding_bound(m, float(gamma))


def test_quoted_sample_sizes():
    assert lab.price_list(REFERENCE).values[2, 0] == 18445
    assert lab.parameters_as_bits(REFERENCE).values[2, :2].tolist() == [887_967, 222_545]


def test_a_thousand_times_the_hypotheses_adds_six_point_nine():
    gaps = [hw3.uniform_deviation_bound(k, 50, 0.05) for k in (7, 7000)]
    assert round(100 * (gaps[1] ** 2 - gaps[0] ** 2), 4) == 6.9078


def test_the_measured_gap_saturates_while_the_bound_grows():
    table = lab.gap_by_class_size(REFERENCE)
    assert all(0.13 <= gap <= 0.14 for gap in table["measured"][2:])
    assert (np.diff(table["union bound"]) > 0.02).all()


def test_the_bound_scales_with_m_as_the_gap_does():
    assert all(1.6 <= r <= 1.8 for r in lab.gap_by_sample_size(REFERENCE)["bound / measured"])


def test_erm_is_optimistic_and_far_inside_its_guarantee():
    table = lab.erm_in_practice(REFERENCE)
    assert (table["training error"][:3] < 0.1).all()
    assert table["guarantee"][2] > 0.5 and table["true error"][2] < 0.112


def test_half_planes_meet_covers_count():
    table = lab.growth(REFERENCE)
    assert table["enumerated"][2:].tolist() == [8, 14, 22, 32, 58, 92]
    assert (table["enumerated"] == table["Cover's count"]).all()
    assert table["Sauer's bound"][[3, -1]].tolist() == [15, 176]
    assert lab.shattering(REFERENCE).values[:, 1:].tolist() == [[8, 1], [6, 0], [14, 0], [14, 0]]


def test_intervals_meet_sauers_bound():
    table = lab.growth_of_a_class(REFERENCE, family="intervals")
    assert (table["enumerated"] == table["Sauer's bound"]).all()
    assert table["VC dimension"].max() == 2
    assert lab.growth_of_a_class(REFERENCE)["VC dimension"].max() == 3


@pytest.mark.parametrize("seed", range(1, 21))
def test_the_key_about_saturation_holds_on_every_seed(seed):
    x, y = lab.noisy_sample(np.random.RandomState(seed), 100)
    behaviours = np.unique((x[:, None] < np.linspace(0, 1, 10001)).sum(axis=0))
    gaps = [lab.largest_gap(k, 100, 60, seed) for k in (1001, 10001)]
    assert_key(
        "hw3",
        "answer_saturation",
        a=lab.largest_gap(1001, 10, 60, seed) < 0.2,  # the same noise, on fewer examples
        b=gaps[1] > gaps[0] + 0.01,
        c=len(behaviours) <= len(y) + 1,
        d=gaps[1] > hw3.uniform_deviation_bound(10001, 100, 0.05),
    )


@pytest.mark.parametrize("seed", range(1, 21))
def test_the_key_about_erms_training_error_holds_on_every_seed(seed):
    rng, grid = np.random.RandomState(seed), np.linspace(0, 1, 101)
    errors = np.array([lab.training_errors(*lab.noisy_sample(rng, 10), grid) for _ in range(2000)])
    true = lab.true_error(grid)
    erm, best = errors.argmin(axis=1), true.argmin()
    averages = [errors.min(axis=1).mean(), errors[:, best].mean(), true[best], true[erm].mean()]
    steps = np.diff(averages)  # each has a standard error of about 0.002
    signs = "".join("=" if abs(step) < 0.01 else "<" if step > 0 else ">" for step in steps)
    assert_key(
        "hw3",
        "answer_training_error",
        a=signs == "<=<",
        b=signs == "<<<",
        c=signs == "<<=",
        d=signs == "=<<",
    )


@pytest.mark.parametrize("seed", range(1, 21))
def test_the_key_about_intervals_holds_on_every_seed(seed):
    table = lab.growth_of_a_class(REFERENCE, family="intervals", sizes=[3, 5], seed=seed)
    dimension, tight = table["VC dimension"].max(), table["enumerated"] == table["Sauer's bound"]
    assert_key(
        "hw3",
        "answer_prediction",
        a=dimension == 1,
        b=dimension == 2 and tight.all(),
        c=dimension == 2 and not tight.any(),
        d=dimension == 3,
    )


def test_the_key_about_vc_dimension_5_holds_for_a_class_that_refutes_the_others():
    # At most five ones on seven points, and an eighth point that is always labelled 0.
    rows = np.array([(*r, 0) for r in itertools.product((0, 1), repeat=7) if sum(r) <= 5])

    def shattered(size):
        subsets = itertools.combinations(range(8), size)
        return [len(np.unique(rows[:, s], axis=0)) == 2**size for s in subsets]

    assert hw3.vc_dimension(rows) == 5
    assert_key(
        "hw3", "answer_vc_meaning", a=all(shattered(5)), c=len(rows) <= 32, d=not any(shattered(6))
    )


def test_the_vc_bound_is_several_times_looser_and_still_falls():
    vc, union, measured = lab.vc_bound(REFERENCE).values.T
    assert (vc > 3 * union).all() and (union > measured).all() and (np.diff(vc) < 0).all()


def test_no_training_set_of_the_sliders_leaves_the_band():
    for m, seed in itertools.product((10, 100, 4000), range(20)):
        bound, gap = lab.one_training_set(REFERENCE, m=m, seed=seed).values[0]
        assert gap < bound


def test_the_slider_of_the_turning_line_reaches_all_six_orders():
    axes, orders = Figure().subplots(), set()
    for angle in range(5, 180, 10):
        diagrams.draw_direction(axes, angle)
        orders.add(axes.get_xlabel())
    assert len(orders) == 6 and not any("=" in order for order in orders)


def separable_labelings(points):
    """Those with a (w, b) such that sign * (w x + b) >= 1 at every point.

    One program holds a block for each labeling, and minimizes the shortfalls from 1. A block's
    shortfalls add up to 0 if it is separable, and to at least 1 if not.
    """
    every = np.array(list(itertools.product((0, 1), repeat=len(points))))
    design = np.column_stack([points, np.ones(len(points))])
    blocks = block_diag(*((1 - 2 * labels)[:, None] * design for labels in every))
    rows, free = blocks.shape
    costs = np.repeat([0, 1], [free, rows])
    bounds = [(None, None)] * free + [(0, None)] * rows
    best = linprog(costs, np.hstack([blocks, -np.eye(rows)]), -np.ones(rows), bounds=bounds)
    return set(map(tuple, every[best.x[free:].reshape(every.shape).sum(axis=1) < 0.5].tolist()))


def point_sets(reach):
    coordinate = st.integers(-reach, reach)
    return st.lists(st.tuples(coordinate, coordinate), min_size=1, max_size=6, unique=True)


@settings(max_examples=40)
@given(point_sets(1) | point_sets(100) | st.just([(-99, -98), (0, 0), (100, 99), (5, -3)]))
def test_the_enumerator_agrees_with_linear_programming(points):
    assert hw3.halfplane_labelings(np.array(points)) == separable_labelings(points)
