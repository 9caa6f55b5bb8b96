"""The course is remembered, and what it is worth can change without running any code."""

import shutil

from tests.support import frozen
from tests.term import NAME, Class, command, edit_tasks, work


def test_the_course_is_remembered_until_another_is_named(hw3, course, monkeypatch):
    hw3.hand_in_file("s01.ipynb", work("One."), "--course", course)
    hw3.hand_in_file("s02.ipynb", work("Two."))
    assert hw3.column("score") == {"s01": "60", "s02": "60"}
    monkeypatch.setenv("HELDOUT_COURSE", str(frozen().folder.course.root))
    assert "To switch, pass --course" in hw3.grade()
    assert hw3.column("score") == {"s01": "60", "s02": "60"}
    hw3.grade("--course", frozen().folder.course.root)
    assert hw3.column("score") == {"s01": "50", "s02": "50"}


def test_standing_inside_a_course_selects_it(hw3, course, monkeypatch):
    monkeypatch.chdir(course / "assignments")
    hw3.hand_in_file("s01.ipynb", work("One."))
    assert hw3.column("score") == {"s01": "60"}
    assert command("tables", NAME).startswith(f"{NAME}: froze")


def test_changing_points_or_voiding_runs_no_code(hw3, course, ran):
    hw3.hand_in_file(
        "s01.ipynb", work("One.", "one_sided_bound", "rounded_down"), "--course", course
    )
    hw3.decide("adjust", "s01", "hoeffding_bound", 1)
    hw3.mark_all("s01")
    ran.clear()
    edit_tasks(course, "points=12", "points=4, void=True")
    assert "gained 4: s01" in hw3.grade()
    row = hw3.rows()["s01"]
    assert (row["score"], row["max_score"], row["total"], ran) == ("49", "52", "55", [])


def test_a_mark_or_a_total_gets_a_second_look_when_the_points_under_it_change(hw3, course):
    hw3.hand_in("class", {"s01.ipynb": work("One."), "s02.ipynb": work("Two.")})
    hw3.decide("adjust", "s01", "tweak", 3)
    hw3.decide("adjust", "s02", "total", 55)
    edit_tasks(course, '"Explain the tweak", 3', '"Explain the tweak", 5')
    hw3.grade("--course", course)
    assert hw3.flags("s01") == hw3.flags("s02") == ["changed"]
    hw3.decide("confirm", "s01", "s02")
    assert hw3.flags("s01") == hw3.flags("s02") == []


def test_a_term_is_whole_on_a_machine_without_its_course(hw3, course, tmp_path):
    hw3.hand_in_file("s01.ipynb", work("One."), "--course", course)
    hw3.mark_all("s01")
    moved = Class(shutil.copytree("out", tmp_path / "elsewhere/copy", copy_function=shutil.copy))
    for path in ("out", course):
        shutil.rmtree(path)
    assert "own copy" in moved.hand_in_file("s02.ipynb", work("Two.", "rounded_down"))
    assert moved.column("score") == {"s01": "60", "s02": "57"}
    assert moved.column("total")["s01"] == "66" and not (moved.out / "set-aside").exists()
