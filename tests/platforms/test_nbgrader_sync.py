"""What is decided in nbgrader holds in heldout, and the other way round."""

import shutil

import pytest

from heldout.gradebook import deciding
from heldout.gradebook.changes import NewChange
from heldout.gradebook.opening import open_gradebook
from heldout.gradebook.term import Term
from tests.platforms.nbgrader_course import SMALL, NbgraderCourse, outcome, start_gradebook, work
from tests.support import small_assignment

pytest.importorskip("nbgrader")

WRONG = "def trimmed_mean(x, cut):\n    return -1e9"
HALF = """
from nbgrader.plugins import BasePlugin
class Half(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return score / 2
c.AssignLatePenalties.plugin_class = Half
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """ann is right and on time, and bob has one wrong function and is a day late."""
    home = tmp_path_factory.mktemp("sync")
    folder = small_assignment(home / "own", SMALL)
    course = NbgraderCourse(home, SMALL, "--course", folder.course.root)
    start_gradebook(course.root)
    course.configure(HALF)
    course.run("db", "assignment", "add", SMALL, "--duedate=2026-12-01 13:00:00 UTC")
    course.place("ann", work(folder, "2026-12-01 12:00:00.0 UTC"))
    course.place("bob", work(folder, "2026-12-02 12:00:00.0 UTC", trimmed_mean=WRONG))
    course.run("autograde", SMALL)
    return course


@pytest.fixture
def course(original, tmp_path):
    shutil.copytree(original.root, tmp_path / "course")
    return NbgraderCourse(tmp_path, SMALL)


def decide(course, command, *arguments):
    return course.heldout(command, course.results, *arguments, "--reason=Why not.")


def box(course, student, item="trade_off"):
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(item, SMALL, SMALL, student)
        return grade.manual_score, grade.extra_credit, grade.needs_manual_grade


def agreed(course):
    """The totals, which heldout's commands and nbgrader's must both give with no other step."""
    course.heldout("show", course.results)
    totals = course.totals()
    assert totals == {student: row["score"] for student, row in course.export().items()}
    return totals


def test_marks_and_extensions_from_either_side_count_once_and_an_undo_lasts(course):
    course.mark("ann", "trade_off", 1.5)
    decide(course, "adjust", "bob", "trade_off", "3", "--bonus")
    assert box(course, "bob") == (2, 1, False)
    assert agreed(course) == {"ann": "6.5", "bob": "2"}

    with course.gradebook() as gradebook:
        gradebook.grant_extension(SMALL, "bob", days=2)
    assert agreed(course) == {"ann": "6.5", "bob": "4"}
    for _ in ("the extension", "bob's mark", "ann's mark"):
        decide(course, "undo", "last")
    assert agreed(course) == {"ann": "", "bob": ""} and box(course, "ann") == (None, None, True)
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(SMALL, "bob").extension is None


def test_heldouts_own_penalty_replaces_the_plugins_and_dates_go_both_ways(course):
    course.mark("bob", "trade_off", 2)
    decide(course, "deadline", "2026-12-01 14:00 UTC", "--penalty=10")
    assert agreed(course)["bob"] == "2.3"
    with course.gradebook() as gradebook:
        assignment = gradebook.find_assignment(SMALL)
        assert assignment.duedate.hour == 14
        assert gradebook.find_submission(SMALL, "bob").late_submission_penalty == 0.7
        assignment.duedate = None
        gradebook.db.commit()
    assert agreed(course)["bob"] == "3"


def test_a_new_due_date_moves_only_nbgraders_extensions_and_is_undone_with_them(course):
    def dues():
        course.heldout("show", course.results)
        return [course.result(student)["lateness"]["due"][:10] for student in ("ann", "bob")]

    decide(course, "extend", "ann", "2026-12-05 13:00 UTC")
    with course.gradebook() as gradebook:
        gradebook.grant_extension(SMALL, "bob", days=2)
    assert dues() == ["2026-12-05", "2026-12-03"]
    course.run("db", "assignment", "add", SMALL, "--duedate=2026-11-30 13:00:00 UTC")
    assert "due 2026-11-30" in decide(course, "undo", "last", "--dry-run")
    assert dues() == ["2026-12-05", "2026-12-02"]
    decide(course, "undo", "last")
    assert dues() == ["2026-12-05", "2026-12-03"]


def test_a_mark_changed_on_both_sides_holds_the_total_until_a_person_chooses(course):
    with open_gradebook(course.results.parent) as book, book.transaction():  # as the app saves
        change = NewChange(Term(book), SMALL, "a TA", "In the app.")
        records = change.term.records(SMALL)
        change.decide_all([deciding.adjust(records, each, "trade_off", 2) for each in records])
        change.finish()
    for student in ("ann", "bob"):
        course.mark(student, "trade_off", 1)
    assert agreed(course) == {"ann": "", "bob": ""} and box(course, "ann") == (1, None, True)
    said = course.run("generate_feedback", SMALL, status=1)
    assert "formgrader has 1, and heldout has 2 (In the app.)" in said

    decide(course, "confirm", "ann")
    course.mark("bob", "trade_off", 1)  # as Resolve does
    assert agreed(course) == {"ann": "7", "bob": "1"} and box(course, "ann") == (2, None, False)


def test_a_comment_with_no_score_stands_beside_the_automatic_score(course):
    with course.gradebook() as gradebook:
        gradebook.find_comment("trimmed_mean-answer", SMALL, SMALL, "bob").manual_comment = "Sort."
        gradebook.db.commit()
    course.run("generate_feedback", SMALL)
    page = course.feedback("bob")
    assert "Sort." in page and "0 / 4" in page and "by staff" not in page


def test_an_upgrade_runs_nothing_again_and_an_import_can_be_undone(course, original):
    before = course.result("ann")
    course.configure("import heldout.gradebook.running as step; step.engine_version = lambda: '9'")
    files = {path.name: path.read_bytes() for path in course.folder("submitted", "ann").iterdir()}
    course.place("cy", files | {f"{SMALL}.ipynb": files[f"{SMALL}.ipynb"] + b"\n"})
    assert "graded again" not in course.run("autograde", SMALL) and course.result("ann") == before
    assert course.scores()["cy"] == course.scores()["ann"]

    assert "1 attempt came" in decide(course, "undo", "last")
    assert outcome(course.export()["cy"]) == ("", "7", "not graded") and not course.scores()["cy"]


def test_nbgraders_students_are_the_class_and_a_lost_database_takes_no_mark_away(course):
    course.mark("ann", "trade_off", 2)
    with course.gradebook() as gradebook:
        gradebook.update_or_create_student("ann", first_name="Ann", last_name="Ames")
        gradebook.remove_student("bob")
    assert "Ann Ames" in course.heldout("show", course.results, "ann")
    assert course.totals() == {"ann": "7"} and course.export()["bob"]["status"] == "dropped"
    course.run("generate_feedback", SMALL)

    (course.root / "gradebook.db").unlink()
    start_gradebook(course.root)
    course.run("autograde", SMALL)
    assert agreed(course) == {"ann": "7", "bob": ""} and box(course, "ann") == (2, None, False)
