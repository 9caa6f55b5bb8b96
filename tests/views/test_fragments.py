import html
import re
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.values.diff import Diff, Grid
from heldout.views.fragments import check_html, diff_markup, task_html
from heldout.views.plots import parity_plot
from tests.views.samples import MARKED_NAME, failed

SECRET = Diff("SECRET", [("x", "SECRET")], "raised", "SECRET", "SECRET", code="SECRET", line=1)


def test_students_see_nothing_of_a_hidden_case(store):
    task = failed(store, "s02", "hoeffding_bound")
    task.groups = [msgspec.structs.replace(group, diff=SECRET) for group in task.groups]
    assert "SECRET" in task_html(task, staff=True)
    assert "SECRET" not in task_html(task, staff=False) + check_html(task)
    assert task.hint in task_html(task, staff=False)


def test_the_check_shows_only_public_fields(store):
    task = failed(store, "s02", "hoeffding_bound")
    task.reason = task.hint = "SECRET"
    assert "SECRET" not in check_html(task)
    assert task.check.diff.got in check_html(task)


def test_a_question_check_is_the_same_for_right_and_wrong(store):
    task = failed(store, "s01", "answer_vc_meaning")
    assert check_html(task) == check_html(msgspec.structs.replace(task, passed=False, score=0))


def test_fragments_are_plain_strings_that_do_not_escape_their_neighbours(store):
    result = failed(store, "s01", "answer_vc_meaning")
    for fragment in (check_html(result), task_html(result, staff=True)):
        assert ("<h3>" + fragment).startswith("<h3>")


def test_a_table_keeps_its_labels_and_marks_without_any_styling(store):
    markup = task_html(failed(store, "s03", "interval_labelings"), staff=True)
    text = html.unescape(re.sub("<[^>]+>", "", markup))
    assert "<svg" in markup
    assert "Sauer's bound" in text and "✗ 1 (expected 2)" in text
    assert "A plot of got, from 0" in text


def test_the_failing_line_is_marked(store):
    markup = task_html(failed(store, MARKED_NAME, "sauer_bound"), staff=True)
    assert re.search("--&gt; +raise ValueError", markup)


@given(st.text("<>&\"'$\\(b/ \x1b\ud800", min_size=1))
def test_student_text_makes_no_element_and_no_formula(text):
    def drawn(t):
        grid = Grid([t], [t], [["1"]], [["2"]], [[True]], note=t)
        markup = diff_markup(Diff(t, [(t, t)], "value", t, t, t, t, t, grid, code=t, line=1))
        return re.sub("<(code|pre)>.*?</\\1>", "", markup, flags=re.DOTALL)

    outside_code = drawn(text)
    assert not set("$\\\x1b") & set(outside_code)
    assert re.findall("<[^>]*>", outside_code) == re.findall("<[^>]*>", drawn("a"))


@given(st.lists(st.tuples(st.floats(), st.floats()), min_size=1, max_size=4))
def test_any_values_are_plotted_inside_the_frame(pairs):
    expected, got = ([[repr(value) for value in side]] for side in zip(*pairs))
    plot = parity_plot(Grid(["r"], ["c"] * len(pairs), expected, got, [[True] * len(pairs)]))
    crosses = ElementTree.fromstring(plot)[2].get("d") if plot else ""
    for x, y in re.findall(r"M(\S+) (\S+?)m", crosses):
        assert 60 < float(x) < 215 and 5 < float(y) < 160


@pytest.mark.parametrize(("largest", "log"), [("9", False), ("1e9", True)])
def test_widely_spread_values_get_log_axes(largest, log):
    grid = Grid(["r"], ["a", "b"], [["1", largest]], [["2", largest]], [[True, False]])
    assert ("log axes" in parity_plot(grid)) == log
