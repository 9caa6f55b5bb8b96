"""Changing a course that is already under way, and what is exported from it."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.platforms.nbgrader_course import SMALL, NbgraderCourse, outcome, work
from tests.support import edit

pytest.importorskip("nbgrader")

NAME = SMALL
NOTEBOOK = f"{NAME}.ipynb"
WRONG = "def trimmed_mean(x, cut):\n    return -1e9"


def test_marks_and_settings_survive_changes_to_the_assignment(course, folder):
    course.place("s01", work(folder, trimmed_mean=WRONG))
    course.run("autograde", NAME)
    course.mark("s01", "trade_off", 1.5, "Half of it.")
    course.configure("c.StudentFeedback.show_hidden = True")
    config = (course.root / "nbgrader_config.py").read_text()

    # A task is voided and worth more, a question is replaced, and the seed is new.
    edit(folder.path / "tasks.py", "points=4", "points=6, void=True")
    for path in (folder.path / "tasks.py", folder.path / "notebook.md", folder.answers):
        edit(path, "answer_median", "answer_middle")
    course.heldout("tables", "--seed", "other", "--course", folder.course.root)
    assert outcome(course.export()["s01"]) == ("2.5", "7", "graded")  # until it is regraded
    assert "heldout nbgrader" in course.run("generate_assignment", NAME, status=1)

    assert f"nbgrader autograde {NAME}" in course.update()
    course.run("generate_assignment", NAME)
    course.run("autograde", NAME)
    assert course.scores() == {"s01": {"trimmed_mean": 6, "answer_middle": 0}}
    assert outcome(course.export()["s01"]) == ("7.5", "9", "graded")
    course.run("generate_feedback", NAME)
    course.run("release_feedback", NAME)
    assert "Half of it." in course.feedback("s01") and "Hidden case:" in course.feedback("s01")
    assert (course.root / "nbgrader_config.py").read_text() == config

    for path in (folder.path / "tasks.py", folder.path / "notebook.md", folder.answers):
        edit(path, "trade_off", "renamed")
    course.heldout("tables", "--course", folder.course.root)
    assert "s01 has a manual mark" in course.update(status=2)
    assert "s01 has a manual mark" in course.run("autograde", NAME, status=1)


def test_the_starter_is_not_passed_off_as_a_solution(course):
    assert f"heldout solutions {NAME}" in course.run("generate_solution", NAME, status=1)
    assert not (course.root / "solution").exists()


def test_export_is_safe_and_shows_lateness_and_doubt(course, folder):
    course.configure("c.LateSubmissionPlugin.penalty_method = 'zero'")
    course.run("db", "assignment", "add", NAME, "--duedate=2027-03-01 21:00:00 Asia/Shanghai")
    with course.gradebook() as gradebook:
        gradebook.add_student("absent", last_name='王, "甲"', first_name="=1+1")
    for student in ("again", "学生[乙]"):
        course.place(student, work(folder))
    course.place("late", work(folder, "2027-03-01 13:00:01.0 UTC"))
    course.place("by_hand", {"work.pdf": b"%PDF-1.7"})
    course.place("bad_time", work(folder, "soon"))
    course.place("odd_time", work(folder, "\ufeff2027-03-01 14:00:00.0 UTC"))
    assert course.run("autograde", NAME, status=1).count("holds no time") == 2
    for student in ("again", "学生[乙]", "late", "by_hand"):
        course.mark(student, "trade_off", 2)
    course.mark("by_hand", "trimmed_mean", 3)
    course.mark("by_hand", "answer_median", 0)
    course.place("again", work(folder, "2027-03-01 12:30:00.0 UTC", trade_off="New text."))
    assert "files have changed" in course.export()["again"]["reason"]

    course.run("autograde", NAME, status=1)
    rows = course.export()
    assert {student: outcome(row) for student, row in rows.items()} == {
        "absent": ("0", "7", "missing"),
        "again": ("", "7", "awaiting marks"),
        "bad_time": ("", "7", "not graded"),
        "odd_time": ("", "7", "not graded"),
        "by_hand": ("5", "7", "graded"),
        "late": ("0", "7", "graded"),
        "学生[乙]": ("7", "7", "graded"),
    }
    assert (rows["absent"]["last_name"], rows["absent"]["first_name"]) == ('王, "甲"', "'=1+1")


def test_a_graders_failure_is_no_zero_and_is_tried_again(course, folder):
    course.place("s01", work(folder))
    config = course.root / "nbgrader_config.py"
    fault = "import heldout.grading.submission as broken; broken.grade_tasks = None"
    course.configure(fault)
    assert "the grader failed" in course.run("autograde", NAME, status=1)
    row = course.export()["s01"]
    assert row["score"] == "" and "the grader failed" in row["reason"]
    assert "no feedback" in course.run("generate_feedback", NAME, status=1)

    edit(config, fault, "")
    course.run("autograde", NAME)
    assert "unchanged" in course.run("autograde", NAME)
    with course.gradebook() as gradebook:
        graded = gradebook.find_submission_notebook(NAME, NAME, "s01")
        assert (graded.score, graded.flagged) == (5, False)


def test_an_answer_typed_into_source_is_neither_released_nor_lost(course, folder):
    source = course.folder("source") / NOTEBOOK
    edit(source, "answer_median = None", "answer_median = 'b'")
    assert "was edited" in course.run("generate_assignment", NAME, status=1)
    assert not course.folder("release").exists()
    course.update()
    (kept,) = course.root.glob(f"replaced/{NAME}/*/{NOTEBOOK}")
    assert "= 'b'" in kept.read_text() and "= 'b'" not in source.read_text()


def test_an_existing_course_keeps_its_config_and_its_own_assignments(course, tmp_path):
    from nbformat import v4, writes

    shutil.rmtree(course.root / "exchange")
    options = json.loads((course.root / "heldout.json").read_text())
    (course.root / "heldout.json").unlink()
    mine = f"c.CourseDirectory.course_id = 'mine'\nc.Exchange.root = '{tmp_path}/shared'\n"
    (course.root / "nbgrader_config.py").write_text(mine)
    said = course.update("--course", options["course"])
    assert "Course mine" in said and f"{tmp_path}/shared" in said
    assert (course.root / "nbgrader_config.py").read_text().endswith(mine)

    marks = {"schema_version": 3, "grade_id": "a", "grade": False, "locked": False}
    cell = v4.new_code_cell("secret = 1", metadata={"nbgrader": {**marks, "solution": True}})
    (course.root / "source/ps1").mkdir()
    (course.root / "source/ps1/one.ipynb").write_text(writes(v4.new_notebook(cells=[cell])))
    course.run("generate_assignment", "ps1")
    assert "YOUR CODE HERE" in (course.root / "release/ps1/one.ipynb").read_text()


def test_audit_searches_the_nbgrader_release(course, folder):
    edit(folder.path / "notebook.md", "One wild reading", "**Answer: b.** One wild reading")
    said = course.heldout("audit", "--quick", "--course", folder.course.root, status=1)
    assert f"release/{NAME}/{NOTEBOOK} holds an answer key" in said


@pytest.mark.parametrize(
    "option, message", [("--timezone=Beijing", "time zone"), ("--course-id=a/b", "letters")]
)
def test_a_bad_option_changes_nothing(course, option, message):
    before = (course.root / "heldout.json").read_text()
    assert message in course.update(option, status=2)
    assert (course.root / "heldout.json").read_text() == before


def test_with_no_names_a_course_keeps_the_assignments_that_it_has(tmp_path, folder):
    course = NbgraderCourse(tmp_path, "hw1", "hw2")
    said = course.run("nbgrader", course.root, program="heldout", cwd=folder.course.root)
    names = sorted(path.name for path in (course.root / "source").iterdir())
    assert names == ["hw1_bias_variance", "hw2_double_descent"]
    assert all(f"{name}: 0 of" in said for name in names)


PIECES = ["<script>", "<img src=x>", "</div>", "\n", "\n\n", "$", "$$", "```", "`", "\\", "    "]
PIECES += ["[a](files/b)", "![a](attachment:b)", "\\begin{a}", "\\end{a}", "# ", '"', "\r", "*"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nbgraders_own_filters_leave_a_rendered_answer_as_it_is(answer):
    from nbconvert.filters import markdown2html, strip_files_prefix

    from heldout.platforms.nbgrader.marking import html_block
    from heldout.views.render import markdown_html

    cell = html_block(markdown_html(answer))
    assert strip_files_prefix(markdown2html(cell)).strip() == cell
