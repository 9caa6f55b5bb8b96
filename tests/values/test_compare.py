import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from heldout.values.call import Call, Outcome
from heldout.values.case import Case
from heldout.values.compare import Tolerance, compare
from heldout.values.diff import make_diff
from heldout.values.signatures import case_signature, signatures_digest
from heldout.values.text import diff_text
from heldout.values.wire import plain
from tests.values.strategies import VALUES

FINITE = arrays.arrays(float, arrays.array_shapes(max_dims=2), elements=st.floats(-1e6, 1e6))


def passes(expected, got):
    return not compare(expected, plain(got), Tolerance())


@pytest.mark.parametrize(
    ("expected", "got"),
    [
        (0.5, np.float32(0.5)),
        (3, 3.0),
        (True, np.True_),
        (np.inf, float("inf")),
        (np.array([1.0, 0.0]), [True, False]),
        ((1.0, 2.0), np.array([1, 2])),
        ((np.zeros(2), np.eye(2)), [[0, 0], np.eye(2)]),
        ({(0, 1), (1, 1)}, [[True, True], np.array([0.0, 1.0])]),
        (2**80 + 1, 2**80 + 1),
        ("good", np.str_("good")),
    ],
)
def test_every_honest_spelling_passes(expected, got):
    assert passes(expected, got)


@pytest.mark.parametrize(
    ("expected", "got"),
    [
        (np.ones(3), np.ones((3, 1))),
        (np.zeros(3), 0),
        (1.0, [1.0]),
        (1.0, "1.0"),
        (1.0, np.nan),
        (np.inf, 1e308),
        (1e308, np.inf),
        (10**7, 10**7 + 1e-3),
        (2**80 + 1, float(2**80)),
        (np.array([10**7]), [10**7 + 1]),
        ((1.0, 2.0), (1.0, 2.0, 3.0)),
        ({(0,), (1,)}, [(0,), (1,), (1,)]),
        (False, None),
    ],
)
def test_near_misses_fail(expected, got):
    assert not passes(expected, got)


@given(FINITE, st.data())
def test_rounding_passes_and_one_wrong_entry_is_found(expected, data):
    assert passes(expected, (expected * (1 + 1e-8)).tolist())
    got = expected.copy()
    at = data.draw(st.integers(0, got.size - 1))
    got.flat[at] += 1e-5 * abs(got.flat[at]) + 1e-8
    (mismatch,) = compare(expected, got, Tolerance())
    assert np.flatnonzero(mismatch.wrong).tolist() == [at]


def verdict(expected, got, labels=None):
    case = Case(Call("f", {"x": 1}, labels is not None), expected, Tolerance(), labels)
    return case.judge(Outcome("returned", plain(got)))


EXPECTED = [
    1.5,
    3,
    2**70,
    True,
    "a",
    {(0,), (1,)},
    np.ones(2),
    np.eye(2, dtype=int),
    (1.0, np.ones(1)),
]


@settings(max_examples=400)
@given(VALUES)
def test_any_result_has_a_verdict_a_signature_and_a_diff(got):
    for expected in EXPECTED:
        judged = verdict(expected, got)
        assert bool(case_signature(judged)[0]) != judged.passed
        assert signatures_digest([case_signature(judged)])
        if not judged.passed:
            assert diff_text(make_diff(judged, [judged])).encode().startswith(b"f: ")


MATRIX = np.array([[1.0, 2.0], [3.0, 5.0]])


@pytest.mark.parametrize(
    ("got", "words"),
    [
        (2 * MATRIX, "constant factor: 2 "),
        (-MATRIX, "wrong sign"),
        (MATRIX.T, "transpose"),
        (MATRIX + 1, "constant: +1"),
        (MATRIX.ravel(), "their shape"),
    ],
)
def test_a_pattern_is_named(got, words):
    assert words in make_diff(verdict(MATRIX, got)).pattern


def test_one_number_shows_a_factor_only_together_with_others():
    first, second, unlike = verdict(2.0, 1.0), verdict(6.0, 3.0), verdict(6.0, 4.5)
    assert make_diff(first).pattern == make_diff(first, [unlike]).pattern == ""
    assert make_diff(first, [verdict(1e40, 3e40)]).pattern == ""
    assert "0.5 times" in make_diff(first, [second]).pattern


def test_a_table_keeps_its_labels_and_marks_what_differs():
    text = diff_text(make_diff(verdict(MATRIX, [[1, 2], [3, 9]], [["r1", "r2"], ["c1", "c2"]])))
    assert ["r2", "3", "*9", "(expected", "5)"] in [line.split() for line in text.splitlines()]


def test_a_large_array_shows_the_entries_that_differ():
    got = np.arange(500.0)
    got[400] = -1
    grid = make_diff(verdict(np.arange(500.0), got)).grid
    assert (grid.rows[-1], grid.wrong[-1], grid.got[-1]) == ("[400]", [True], ["-1"])


def test_sets_show_what_is_missing_and_what_is_extra():
    diff = make_diff(verdict({(0, 0), (0, 1)}, {(0, 0), (1, 1)}))
    assert (diff.missing, diff.extra) == (["(0, 1)"], ["(1, 1)"])


def test_terminal_codes_in_an_error_are_spelled_out():
    case = Case(Call("f", {}), 1.0, Tolerance())
    text = diff_text(make_diff(case.judge(Outcome("raised", message="\x1b[2J\r"))))
    assert text.startswith("f: \\x1b[2J\\r")
