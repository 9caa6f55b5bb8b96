"""Courses that earlier releases made.

heldout 0.1.0 made one from its own hw2, which has changed since.
Three model-written submissions went through the exchange and were autograded: s01 is right, s02
has one wrong function and s03 is truncated. s01 is fully marked, and s02 partly.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.platforms.nbgrader_course import SMALL, NbgraderCourse, outcome, start_gradebook
from tests.support import ROOT, edit, frozen, submission

pytest.importorskip("nbgrader")

NAME = "hw2_double_descent"
THEN = {
    "s01": ("56.5", "58", "graded"),
    "s02": ("49.5", "58", "awaiting marks"),
    "s03": ("", "58", "not graded"),
}


@pytest.fixture
def course(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "stored/nbgrader-course-0.1.0.tar.xz", tmp_path)
    return NbgraderCourse(tmp_path, NAME)


def outcomes(rows):
    return {student: outcome(row) for student, row in rows.items()}


def marks(course):
    with course.gradebook() as gradebook:
        works = gradebook.notebook_submissions(NAME, NAME)
        scores = {(w.student.id, g.name, g.manual_score) for w in works for g in w.grades}
        comments = {(w.student.id, c.name, c.manual_comment) for w in works for c in w.comments}
    return {mark for mark in scores | comments if mark[2] is not None}


def test_its_scores_marks_and_feedback_stand_through_every_command(course):
    with open(course.root / "grades.csv", encoding="utf-8-sig", newline="") as file:
        assert outcomes({row["student_id"]: row for row in csv.DictReader(file)}) == THEN
    now = THEN | {"s02": ("", "58", "awaiting marks")}  # a sum so far is no longer a score
    scores, given = course.scores(), marks(course)
    assert outcomes(course.export()) == now and len(given) == 6

    assert "left as it is" in course.heldout("nbgrader", course.root)
    assert "has changed since" in course.run("generate_assignment", NAME, "--force", status=1)
    assert "s01: unchanged" in course.run("autograde", NAME, "--force")
    course.run("generate_feedback", NAME)
    course.run("release_feedback", NAME)
    assert outcomes(course.export()) == now and (course.scores(), marks(course)) == (scores, given)
    page = course.feedback("s01")
    assert "relu_features(" not in page  # the answers are not mistaken for the whole notebook
    assert all(text in page for text in ("56.5 / 58", "Say why, too.", "A model-written answer"))

    # New work is not measured by other tests than its classmates' were.
    notebook = course.folder("submitted", "s02") / f"{NAME}.ipynb"
    notebook.write_bytes(notebook.read_bytes() + b"\n")
    assert f"heldout nbgrader {course.root} {NAME}" in course.run("autograde", NAME, status=1)
    assert outcomes(course.export()) == THEN | {"s02": ("", "58", "not graded")}
    assert course.scores() == scores


def test_naming_the_assignment_regrades_it_on_the_new_tests_and_keeps_the_marks(course, grade):
    given = marks(course)
    course.update()
    course.run("autograde", NAME)
    assert marks(course) == given
    for student in ("s01", "s02"):
        now = grade(course.folder("submitted", student), NAME)
        assert course.scores()[student] == {task.name: task.score for task in now.tasks}
    assert float(course.export()["s01"]["max_score"]) == sum(frozen(NAME).points.items.values())


def test_a_course_of_the_last_release_has_the_same_totals_with_no_code_run(tmp_path):
    """Its ids say what each model-written submission has. Being late costs a quarter."""
    shutil.unpack_archive(Path(__file__).parent / "stored/nbgrader-course-0.3.0.tar.xz", tmp_path)
    course = NbgraderCourse(tmp_path, SMALL)
    with open(course.root / "grades.csv", encoding="utf-8-sig", newline="") as file:
        then = {row["student_id"]: row for row in csv.DictReader(file)}
    course.configure("import heldout.gradebook.running as step; step.Backlog.run = None")
    now = course.export()
    assert now.keys() == then.keys() and len(then) == 9
    for student, row in then.items():
        if row["status"] in ("graded", "missing"):
            same = row.keys() - (
                {"raw_score", "late_submission_penalty"} if student == "by_hand" else set()
            )
            assert {key: now[student][key] for key in same} == {key: row[key] for key in same}
        else:
            assert outcome(now[student]) == ("", "7", row["status"])
    assert course.totals() == {s: r["score"] * (s != "absent") for s, r in now.items()}
    assert "late: unchanged" in course.run("autograde", SMALL, "--student=late")
    course.run("generate_feedback", SMALL, "--student=late")
    assert all(text in course.feedback("late") for text in ("5.25 / 7", "Neat.", "Say why, too."))


def test_what_the_last_release_handed_out_is_graded_as_it_was_then(tmp_path):
    then = json.loads((ROOT / "assignments/.released/0.3.0.json").read_bytes())[NAME]
    course = NbgraderCourse(tmp_path, NAME)
    start_gradebook(course.root)
    edit(course.root / "heldout.json", frozen(NAME).version, then)
    for student in ("s01", "s02"):
        course.place(student, {f"{NAME}.ipynb": submission(NAME) + student.count("2") * b"\n"})
        assert "has changed since" in course.run("autograde", NAME)
        result = course.result(student)
        assert (result["score"], result["tests_version"]) == (50, then)
