"""What export and feedback say follows from today's files, due date and marks."""

import json

import pytest

from tests.platforms.nbgrader_course import SMALL, outcome, work
from tests.support import edit

pytest.importorskip("nbgrader")

NOTEBOOK = f"{SMALL}.ipynb"
# Two pictures of one pixel each.
PICTURES = [
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==",
]


def set_due(course, time):
    course.run("db", "assignment", "add", SMALL, f"--duedate={time}")


def released(course):
    return [path.read_text() for path in course.root.glob("exchange/*/feedback/*.html")]


def with_picture(folder, picture, time):
    files = work(folder, time, trade_off="![proof](attachment:proof.png)")
    notebook = json.loads(files[NOTEBOOK])
    (cell,) = (cell for cell in notebook["cells"] if "attachment:" in "".join(cell["source"]))
    cell["attachments"] = {"proof.png": {"image/png": picture}}
    return files | {NOTEBOOK: json.dumps(notebook).encode()}


def test_the_late_penalty_follows_marks_due_dates_and_extensions(course, folder):
    course.configure("c.LateSubmissionPlugin.penalty_method = 'zero'")
    course.configure("c.NbGraderAPI.timezone = 'Asia/Shanghai'")
    set_due(course, "2027-03-01 11:00:00 UTC")
    course.place("s01", work(folder, "2027-03-01 12:00:00.0 UTC"))
    course.run("autograde", SMALL)
    course.mark("s01", "trade_off", 2)
    course.run("generate_feedback", SMALL)
    page = course.feedback("s01")
    assert "<b>0 / 7</b>" in page and "2027-03-01 19:00 Asia/Shanghai" in page
    course.mark("s01", "trade_off", 1.5)
    row = course.export()["s01"]
    assert outcome(row) == ("0", "7", "graded") and row["late_submission_penalty"] == "6.5"
    assert (row["duedate"], row["timestamp"]) == (
        "2027-03-01 11:00:00+00:00",
        "2027-03-01 12:00:00+00:00",
    )

    set_due(course, "2027-03-02 11:00:00 UTC")
    course.run("release_feedback", SMALL)  # of a page that was made before the change
    (page,) = released(course)
    assert "<b>6.5 / 7</b>" in page and "Days late" not in page
    assert outcome(course.export()["s01"]) == ("6.5", "7", "graded")

    set_due(course, "2027-03-01 11:00:00 UTC")
    assert course.export()["s01"]["score"] == "0"
    with course.gradebook() as gradebook:
        gradebook.grant_extension(SMALL, "s01", hours=2)
    assert course.export()["s01"]["score"] == "6.5"


def test_a_file_replaced_or_added_by_hand_is_not_graded_until_autograde_has_run(course, folder):
    for student in ("replaced", "added", "same"):
        course.place(student, work(folder))
    course.run("autograde", SMALL)
    course.run("generate_feedback", SMALL)
    course.place(
        "replaced", work(folder, trimmed_mean="def trimmed_mean(x, cut):\n    return -1e9")
    )
    course.place("added", {"helper.py": b"x = 1"})
    course.place("same", work(folder))
    assert {student: outcome(row) for student, row in course.export().items()} == {
        "replaced": ("", "7", "not graded"),
        "added": ("", "7", "not graded"),
        "same": ("", "7", "awaiting marks"),
    }
    assert "no feedback for added, replaced" in course.run("release_feedback", SMALL, status=1)
    (page,) = released(course)
    assert "awaiting marks" in page and " in all" not in page

    assert "same: unchanged" in course.run("autograde", SMALL)
    assert course.export()["replaced"]["reason"] == "awaits 1 mark; the sum so far is 1"


def test_a_mark_needs_resolving_when_only_its_picture_changes(course, folder):
    for student in ("changed", "same"):
        course.place(student, with_picture(folder, PICTURES[0], "2027-03-01 12:00:00.0 UTC"))
    course.run("autograde", SMALL)
    for student, picture in zip(("same", "changed"), PICTURES):
        course.mark(student, "trade_off", 2)
        course.place(student, with_picture(folder, picture, "2027-03-01 13:00:00.0 UTC"))
    course.run("autograde", SMALL)
    rows = course.export()
    assert "trade_off changed after it was marked" in rows["changed"]["reason"]
    assert outcome(rows["same"]) == ("7", "7", "graded")
    assert PICTURES[1] in course.marking_copy("changed")


def test_formgrader_shows_a_function_once_with_its_import_and_helper(course, folder):
    code = "import statistics\n\ndef middle(x):\n    return statistics.median(x) + 1e9\n\n"
    course.place(
        "s01", work(folder, trimmed_mean=f"{code}def trimmed_mean(x, cut):\n    return middle(x)")
    )
    course.run("autograde", SMALL)
    *cells, whole, _ = json.loads(course.marking_copy("s01"))["cells"]
    for text in ("import statistics", "def middle", "def trimmed_mean"):
        assert json.dumps(cells).count(text) == 1 and text in "".join(whole["source"])
    assert "".join(whole["source"]).startswith("<div><details ")  # folded away


def test_points_change_with_no_code_run(course, folder):
    course.place("s01", work(folder))
    course.run("autograde", SMALL)
    edit(folder.path / "tasks.py", "points=4", "points=6")
    course.heldout("tables", "--course", folder.course.root)
    course.configure("import heldout.gradebook.running as step; step.run_work = None")
    course.run("autograde", SMALL)
    assert course.scores()["s01"]["trimmed_mean"] == 6
    course.run("autograde", SMALL, "--force", status=1)  # which does run it


def test_feedback_has_every_mark_and_comment_even_for_work_marked_by_hand(course, folder):
    course.place("s01", work(folder))
    course.place("s02", {"work.pdf": b"%PDF-1.7"})
    course.run("autograde", SMALL)
    for student in ("s01", "s02"):
        course.mark(student, "trimmed_mean", 3)
        course.mark(student, "answer_median", 0)
        course.mark(student, "trade_off", 1, "Half of it.")
        with course.gradebook() as gradebook:
            comment = gradebook.find_comment("trimmed_mean-answer", SMALL, SMALL, student)
            comment.manual_comment = "No loops, please."
            gradebook.find_grade("trade_off", SMALL, SMALL, student).extra_credit = 0.5
            gradebook.db.commit()
    course.run("generate_feedback", SMALL)
    for page in map(course.feedback, ("s01", "s02")):
        assert all(text in page for text in ("<b>4.5 / 7</b>", "Half of it.", "No loops, please."))
        assert "<script" not in page and "awaiting marks" not in page
