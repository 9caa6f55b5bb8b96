"""Right numbers in the wrong form earn a share, and nothing else does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from heldout.values.call import Call, perform
from heldout.values.case import Case, group_outcome
from heldout.values.compare import Tolerance
from heldout.values.diff import as_code, make_diff
from heldout.values.forms import drop_extra_axes, learn_form
from heldout.values.wire import dumps
from tests.values.strategies import VALUES

VECTOR, MATRIX = np.array([1.0, 2.0]), np.array([[1.0, 2.0], [3.0, 4.0]])


def judged(expected, function, **arguments):
    case = Case(Call("f", arguments), expected, Tolerance())
    return case.judge(perform(case.call, {"f": function}, {}))


@pytest.mark.parametrize(
    ("expected", "got", "outcome"),
    [
        (VECTOR, [1, 2], "passed"),
        (MATRIX, MATRIX.view(np.matrix), "passed"),
        (VECTOR, VECTOR[:, None], "wrong form"),
        (VECTOR, VECTOR.view(np.matrix), "wrong form"),
        (VECTOR, [[1], [2]], "wrong form"),
        (VECTOR[None], VECTOR, "wrong form"),
        (1.5, np.array([[1.5]]), "wrong form"),
        (3, [3], "wrong form"),
        (VECTOR[:1], 1.0, "wrong form"),
        ((1.0, 2.0), VECTOR.view(np.matrix), "wrong form"),
        ((VECTOR, MATRIX), (VECTOR[:, None], MATRIX), "wrong form"),
        (VECTOR, VECTOR[::-1, None], "failed"),
        (VECTOR, np.tile(VECTOR, (2, 1)), "failed"),
        (np.zeros(2), 0, "failed"),
        (MATRIX, MATRIX.T, "failed"),
        (MATRIX, MATRIX.ravel(), "failed"),
        ((VECTOR, MATRIX), VECTOR, "failed"),
        (3, [3.001], "failed"),
        ("good", ["good"], "failed"),
    ],
)
def test_only_axes_of_length_one_are_a_matter_of_form(expected, got, outcome):
    assert group_outcome([judged(expected, lambda: got)]) == outcome


def test_a_changed_argument_earns_the_share_only_with_the_right_result():
    def in_place(result):
        return judged(2 * VECTOR, lambda x: result(np.multiply(x, 2, out=x)), x=VECTOR)

    right, wrong, nothing = in_place(lambda x: x), in_place(lambda x: -x), in_place(lambda x: None)
    assert [group_outcome([v]) for v in (right, wrong, nothing)] == ["wrong form", *["failed"] * 2]
    assert group_outcome([right, wrong]) == "failed"


def test_a_dict_of_arrays_is_an_argument_like_any_other():
    assert judged(3.0, lambda d: d["x"].sum(), d={"x": VECTOR}).passed
    assert not judged(2.0, lambda d: d.pop("x")[1], d={"x": VECTOR}).passed


@given(array_shapes(min_dims=0, min_side=2), st.data())
def test_a_table_gets_back_the_form_of_a_right_result(shape, data):
    right = np.arange(np.prod(shape), dtype=float).reshape(shape)
    padded = np.expand_dims(right, data.draw(st.integers(0, right.ndim)))
    form = learn_form([([VECTOR], right)])
    for result in (right, padded, padded.tolist()):
        assert np.array_equal(drop_extra_axes(form, [VECTOR], result), right)
    assert (
        drop_extra_axes(form, [MATRIX], padded) is padded
    )  # no case shows the form for this input


def test_a_set_that_comes_as_lists_keeps_its_axes():
    assert drop_extra_axes(learn_form([([VECTOR], {(0,)})]), [VECTOR], [[0]]) == [[0]]


@given(VALUES)
def test_an_input_is_shown_as_code_that_makes_it_again(value):
    again = eval(as_code(value), {"np": np})
    assert as_code(again) == as_code(value) and type(again) is type(value)
    assert dumps(again) == dumps(value) or "nan" in as_code(value)


def test_a_choice_gets_no_note_about_signs_or_offsets():
    lams = np.array([1.0, 2.0, 4.0, 6.0])
    picks = [judged(lam, lambda lams, lam=lam: lam - 2, lams=lams) for lam in (4.0, 6.0)]
    assert make_diff(picks[0], picks).pattern == ""
    assert make_diff(judged(1, lambda: -1)).pattern == ""
    assert "wrong sign" in make_diff(judged(1.5, lambda lams: -1.5, lams=lams)).pattern
