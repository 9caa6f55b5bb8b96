"""A course that heldout 0.1.0 made from its own hw2, which has changed since.

Three model-written submissions went through the exchange and were autograded: s01 is right, s02
has one wrong function and s03 is truncated. s01 is fully marked, and s02 partly.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.platforms.nbgrader_course import NbgraderCourse, outcome
from tests.support import frozen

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
    scores, given = course.scores(), marks(course)
    assert outcomes(course.export()) == THEN and len(given) == 6

    assert "left as it is" in course.heldout("nbgrader", course.root)
    assert "has changed since" in course.run("generate_assignment", NAME, "--force", status=1)
    assert "s01: unchanged" in course.run("autograde", NAME, "--force")
    course.run("generate_feedback", NAME)
    course.run("release_feedback", NAME)
    assert outcomes(course.export()) == THEN and (course.scores(), marks(course)) == (scores, given)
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
    assert (
        json.loads((course.folder("autograded", "s01") / "record.json").read_text())["format"] == 1
    )
