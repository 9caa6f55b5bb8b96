"""`init`, `tables`, `build` and `solutions`, on an instructor's own copy of the course."""

import json

import pytest

from tests.support import frozen, heldout, json_lines, submission

HW3 = "hw3_learning_theory"


@pytest.fixture
def course(tmp_path):
    assert heldout("init", tmp_path / "course").returncode == 0
    return tmp_path / "course"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_seed_changes_the_hidden_cases_and_nothing_that_students_get(course, tmp_path):
    assert heldout("tables", "hw3", "--seed", "spring", "--course", course).returncode == 0
    assert heldout("tables", "hw3", "--course", course).stdout.endswith("seed spring\n")
    assert heldout("build", "hw3", "--check", "--course", course).returncode == 0
    known = {tuple(c.call.arguments.values()): c.expected for c in frozen().suite.tasks[0].hidden}
    (tmp_path / "s.ipynb").write_bytes(
        submission(hoeffding_bound=f"hoeffding_bound = lambda *a: {known}[a]")
    )
    scores = [
        json_lines(heldout("grade", "hw3", "s.ipynb", "--json", *more, cwd=tmp_path))["s"]["score"]
        for more in ([], ["--course", course])
    ]
    assert scores == [50, 48]


def test_check_fails_on_a_stale_starter_and_on_drift(course):
    edit(course / "assignments" / HW3 / "notebook.md", "training set. But", "training set. Yet")
    stale = heldout("build", "hw3", "--check", "--course", course)
    assert stale.returncode == 1 and f"{HW3}.ipynb is stale" in stale.stdout
    edit(
        course / "assignments" / HW3 / "tables" / "suite.json",
        '"expected":18445',
        '"expected":18444',
    )
    drifted = heldout("tables", "hw3", "--check", "--course", course)
    assert drifted.returncode == 1 and "sample_complexity have drifted" in drifted.stdout


def test_grading_refuses_tables_that_the_code_has_left_behind(course, tmp_path):
    edit(course / "assignments" / HW3 / "tasks.py", "points=8", "points=8, void=True")
    (tmp_path / "s.ipynb").write_bytes(submission(halfplane_labelings=""))
    arguments = ("grade", "hw3", "s.ipynb", "--json", "--course", course)
    assert "run: heldout tables" in heldout(*arguments, cwd=tmp_path).stderr
    heldout("tables", "hw3", "--course", course)
    assert json_lines(heldout(*arguments, cwd=tmp_path))["s"]["score"] == 50


def test_an_authors_error_is_one_line_with_its_place(course):
    edit(course / "assignments" / HW3 / "tasks.py", "bound.example(", "bound.exmple(")
    process = heldout("tables", "hw3", "--course", course)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "tasks.py, line" in process.stderr and "exmple" in process.stderr


def test_solutions_are_written_executed_with_their_model_answers(tmp_path):
    process = heldout("solutions", "hw0", "--out", tmp_path)
    notebook, page, _, chinese = (tmp_path / line for line in process.stdout.splitlines())
    assert chinese.parent == tmp_path / "zh" / notebook.parent.name
    assert "答案：" in chinese.read_text() and '<html lang="zh">' in chinese.read_text()
    assert "Answer:" not in chinese.read_text() and "1 分：" not in chinese.read_text()
    cells = json.loads(notebook.read_text())["cells"]
    assert all(cell["execution_count"] for cell in cells if cell["cell_type"] == "code")
    assert "Answer:" in page.read_text() and "image/png" in page.read_text()
    assert "Rubric" not in page.read_text()


def test_the_audit_finds_a_cell_that_runs_no_experiment(course):
    edit(course / "assignments" / HW3 / "notebook.md", '"price_list"', '"prices"')
    process = heldout("audit", "hw3", "--quick", "--course", course)
    assert process.returncode == 1 and "runs prices" in process.stdout
