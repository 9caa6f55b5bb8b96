"""`init`, `tables`, `build` and `solutions`, on an instructor's own copy of the course."""

import json
from pathlib import Path

import pytest

from heldout.authoring import publish
from tests.authoring.notebooks import run
from tests.support import edit, frozen, heldout, submission
from tests.term import Class, command, refusal

HW3 = "hw3_learning_theory"


@pytest.fixture
def course(ran, tmp_path):
    command("init", tmp_path / "course")
    return tmp_path / "course"


def test_a_seed_changes_the_hidden_cases_and_nothing_that_students_get(course):
    command("tables", "hw3", "--seed", "spring", "--course", course)
    assert command("tables", "hw3", "--course", course).endswith("seed spring\n")
    assert command("build", "hw3", "--check", "--course", course) == "Up to date.\n"

    task = frozen().suite.tasks[0]
    known = {tuple(c.call.arguments.values()): c.expected for c in task.examples + task.hidden}
    work = submission(hoeffding_bound=f"hoeffding_bound = lambda *a: {known}[a]")
    usual, reseeded = Class("usual"), Class("reseeded")
    usual.hand_in_file("s.ipynb", work)
    reseeded.hand_in_file("s.ipynb", work, "--course", course)
    assert (usual.result("s")["score"], reseeded.result("s")["score"]) == (50, 48)


def test_check_fails_on_a_stale_starter_and_on_drift(course):
    edit(course / "assignments" / HW3 / "notebook.md", "training set. But", "training set. Yet")
    stale = run(course, "build", "hw3", "--check")
    assert stale.exit_code == 1 and f"{HW3}.ipynb is stale" in stale.stdout
    edit(
        course / "assignments" / HW3 / "tables" / "suite.json",
        '"expected":18445',
        '"expected":18444',
    )
    drifted = run(course, "tables", "hw3", "--check")
    assert drifted.exit_code == 1 and "sample_complexity have drifted" in drifted.stdout


def test_grading_refuses_tables_that_the_code_has_left_behind(course, hw3):
    edit(course / "assignments" / HW3 / "tasks.py", "points=8", "points=8, void=True")
    Path("s.ipynb").write_bytes(submission(halfplane_labelings=""))
    assert "run: heldout tables" in refusal("grade", "hw3", "s.ipynb", "--course", course)
    command("tables", "hw3", "--course", course)
    hw3.grade("s.ipynb", "--course", course)
    assert hw3.result("s")["score"] == 50


def test_an_authors_error_is_one_line_with_its_place(course):
    edit(course / "assignments" / HW3 / "tasks.py", "bound.example(", "bound.exmple(")
    process = heldout("tables", "hw3", "--course", course)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "tasks.py, line" in process.stderr and "exmple" in process.stderr


def test_solutions_are_written_executed_with_their_model_answers(tmp_path, monkeypatch):
    def with_one_experiment(*arguments, whole=publish.solved_notebook):
        """test_course.py runs all the others."""
        made = whole(*arguments)
        _, *others = (cell for cell in made["cells"] if "kit.experiment(" in cell["source"])
        return made | {"cells": [cell for cell in made["cells"] if cell not in others]}

    monkeypatch.setattr(publish, "solved_notebook", with_one_experiment)
    printed = command("solutions", "hw3", "--out", tmp_path)
    notebook, page, _, chinese = (tmp_path / line for line in printed.splitlines())
    assert chinese.parent == tmp_path / "zh" / notebook.parent.name
    assert "答案：" in chinese.read_text() and '<html lang="zh">' in chinese.read_text()
    assert "Answer:" not in chinese.read_text() and "1 分：" not in chinese.read_text()
    cells = json.loads(notebook.read_text())["cells"]
    assert all(cell["execution_count"] for cell in cells if cell["cell_type"] == "code")
    assert "Answer:" in page.read_text() and "image/png" in page.read_text()
    assert "Rubric" not in page.read_text()
