"""What people decide is kept, survives regrades, and can be undone."""

import re
from pathlib import Path

import pytest

from tests.support import mistaken, submission
from tests.term import Class, command, refusal, roster, work

ALWAYS_ZERO = "def hoeffding_bound(m, gamma):\n    return 0.0"


@pytest.fixture
def graded(hw3):
    files = {"s01.ipynb": work("One.", "one_sided_bound"), "s02.ipynb": work("Two.")}
    hw3.hand_in("class", files, *roster("s01", "s02", "s03"))
    return hw3


def test_the_total_waits_for_every_mark_and_survives_a_regrade(graded):
    graded.decide("adjust", "s01", "hoeffding_bound", 1.5)
    assert "2 marks awaited" in graded.decide("adjust", "Student s01", "tweak", 1)
    assert (graded.rows()["s01"]["total"], graded.rows()["s01"]["written"]) == (
        "",
        "awaiting marks",
    )
    graded.mark_all("s01")
    graded.grade("class")
    row = graded.rows()["s01"]
    assert [row[c] for c in ("score", "adjustment", "written", "total")] == [
        "48",
        "1.5",
        "6",
        "55.5",
    ]
    assert graded.column("total")["s02"] == ""


def test_a_decision_says_who_when_and_why_and_can_be_undone(graded):
    graded.mark_all("s01")
    command("adjust", "out", "s01", "tweak", 0, "--reason", "See \x1b[2J part b.", "--by", "TA 1")
    shown = command("show", "out", "s01")
    assert "tweak is 0 for s01" in shown and "TA 1" in shown and "\\x1b[2J part b." in shown
    assert graded.column("total")["s01"] == "52"
    graded.decide("undo", 5)
    assert graded.column("total")["s01"] == "54"
    assert "undone already" in refusal("undo", "out", 5, "--reason", "Again.")
    graded.decide("undo", 6)
    assert graded.column("total")["s01"] == "52"


def test_only_the_marks_whose_work_changed_get_a_second_look(graded):
    graded.mark_all("s01")
    graded.decide("adjust", "s01", "hoeffding_bound", 1)
    graded.hand_in_file("s01.ipynb", work("Other words.", "one_sided_bound", "rounded_down"))
    assert graded.column("reason")["s01"].startswith("tweak changed after")
    assert graded.column("total")["s01"] == ""
    graded.decide("confirm", "s01")
    assert (graded.column("total")["s01"], graded.flags("s01")) == ("52", [])
    graded.hand_in_file("s01.ipynb", mistaken(tweak="Other words.", hoeffding_bound=ALWAYS_ZERO))
    assert graded.column("reason")["s01"].startswith("hoeffding_bound changed after")
    graded.hand_in_file("s01.ipynb", work("Other words."))  # right code needs no second look
    assert (graded.column("total")["s01"], graded.flags("s01")) == ("56", [])


def test_going_back_to_an_attempt_brings_back_its_own_mark(graded):
    graded.mark_all("s02")
    graded.hand_in_file("s02.ipynb", work("Two, but worse."))
    graded.decide("adjust", "s02", "tweak", 0)
    graded.decide("choose", "s02", 2)
    assert (graded.column("total")["s02"], graded.flags("s02")) == ("56", [])


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("adjust", "s01", "tweek", 1), "choose from"),
        (("adjust", "s01", "tweak", 99), "out of"),
        (("adjust", "s01", "tweak", "nan"), "out of"),
        (("adjust", "s1", "tweak", 1), "s01"),
        (("adjust", "s03", "tweak", 1), "adjust the total"),
        (("choose", "s01", 2), "choose from: 1"),
        (("excuse", "s01", "nobody"), "no student"),
        (("team", "s01", "s01"), "two students"),
        (("rename", "s01", "--id", "S02"), "another student's"),
        (("confirm", "s03"), "excuse, adjust, drop"),
        (("assign", "s03", "s01"), "no attempt"),
        (("undo", 7), "no change 7"),
    ],
    ids=str,
)
def test_a_refused_decision_says_why_and_changes_nothing(graded, arguments, says):
    before = graded.files()
    assert says in refusal(arguments[0], "out", *arguments[1:], "--reason", "Why.")
    assert not re.search(r"(?m)^  2 ", command("show", "out")) and graded.files() == before


def test_a_missing_student_is_settled_by_a_total_until_work_comes(graded):
    graded.decide("adjust", "s03", "total", 0)
    assert graded.column("total")["s03"] == "0" and "Needs a person" not in command("show", "out")
    graded.hand_in_file("s03.ipynb", work("Three."))
    assert (graded.column("score")["s03"], graded.flags("s03")) == ("50", ["changed"])


def test_a_team_shares_its_work_and_marks(graded):
    team = graded.change("team", "s01", "s03")
    graded.mark_all("s03")
    graded.decide("adjust", "s03", "tweak", 0, "--alone")
    assert graded.column("total") == {"s01": "54", "s02": "", "s03": "52"}
    graded.hand_in_file("s03.ipynb", work("One."))
    assert graded.column("total") == {"s01": "56", "s02": "", "s03": "54"}
    graded.undo(team)
    assert graded.column("score") == {"s01": "48", "s02": "50", "s03": "50"}


def test_a_canvas_group_is_flagged_until_its_members_are_named(hw3):
    files = {"team1_1001_501_hw3.ipynb": work("Ours."), "student1003_1003_502_hw3.ipynb": work("3")}
    hw3.hand_in("canvas", files, *roster("1001", "1002", "1003"))
    assert (hw3.flags("1001"), hw3.flags("1003")) == (["team"], [])
    hw3.decide("team", "1001", "1002")
    assert (hw3.column("score")["1002"], hw3.flags("1001")) == ("50", [])


def test_a_dropped_students_work_is_kept_and_new_work_is_noticed(graded):
    command("feedback", "out")
    graded.decide("drop", "s02")
    graded.grade("class")
    assert list(graded.rows()) == ["s01", "s03"] and list(graded.feedback()) == ["s01"]
    assert "50 / 50" in command("show", "out", "s02")
    graded.hand_in_file("s02.ipynb", work("I am still here."))
    assert graded.flags("s02") == ["newer"]


def test_renaming_and_dropping_hold_for_the_term_and_run_no_code(ran):
    three, one = Class("heldout-results/hw3_learning_theory"), Class("heldout-results/one", "hw1")
    three.hand_in(
        "class", {"s01.ipynb": work("One."), "s02.ipynb": work("Two.")}, *roster("s01", "s02")
    )
    one.hand_in_file("s01.ipynb", submission("hw1"))
    three.mark_all("s01")
    ran.clear()
    three.decide("rename", "s01", "--id", "t01", "--name", "学生甲")
    one.decide("drop", "s02")
    three.grade("class")
    three.hand_in_file("t01.ipynb", work("One."))
    assert three.column("name") == one.column("name") == {"t01": "学生甲"}
    assert (three.column("total"), ran) == ({"t01": "56"}, [])
    assert list(Path().rglob("gradebook.sqlite")) == [Path("heldout-results/gradebook.sqlite")]
    assert "whole term" in refusal("show", "heldout-results", "t01")
