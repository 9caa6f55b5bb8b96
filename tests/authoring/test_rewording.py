"""Editing an assignment's words changes no case, and runs no student's code again."""

import ast
import json
import subprocess

import pytest

from heldout.authoring.notebook import make_notebook
from heldout.authoring.samples import reference_fill
from heldout.course.current import read_suite
from heldout.course.suite import stored_suite
from heldout.course.wordless import wordless_digest
from heldout.errors import UserError
from heldout.grading.assignment import FrozenAssignment
from tests.authoring.notebooks import run
from tests.support import ASSIGNMENTS, edit, frozen, other_python, saved, small_assignment
from tests.term import Class

REWORDINGS = [
    ("tasks.py", "drops entries from both ends", "trims both ends"),
    ("tasks.py", "Public cases earn nothing.", "A new comment."),
    ("tasks.py", "Explain the curve", "Why the curve bends"),
    ("notebook.md", "Explain the curve", "Why the curve bends"),
    ("mistakes.py", "The smallest entries need not be the first ones.", "Is x in order?"),
    ("lab.py", "mean error", "average error"),
    ("lab.py", 'say("distance from the true value")', 'f"distance ({len(table.rows)} cuts)"'),
    ("../../solutions/demo.py", "The mean of x without", "The average of x without"),
]


@pytest.fixture(params=["today's tables", "tables with no digests of code"])
def folder(tmp_path, request):
    folder = small_assignment(tmp_path / "course")
    if request.param != "today's tables":
        stored = json.loads(folder.tables.read_bytes())
        del stored["code"]
        folder.tables.write_text(json.dumps(stored))
    return folder


def test_new_words_show_with_the_same_tables_runs_and_marks(folder, ran):
    suite, tables = read_suite(folder), folder.tables.read_bytes()
    unsorted = "def trimmed_mean(x, cut):\n    return np.mean(x[cut : len(x) - cut])"
    fill = reference_fill(folder, suite) | {"trimmed_mean": unsorted}
    demo, course = Class(assignment="demo"), ("--course", folder.course.root)
    demo.hand_in("in", {"s01.ipynb": saved(make_notebook(folder, suite, fill))}, *course)
    demo.decide("adjust", "s01", "trade_off", 2)
    before = demo.result("s01")

    for file, old, new in REWORDINGS:
        edit(folder.path / file, old, new)
    for command in ("tables --check", "build", "audit --quick"):
        assert run(folder.course.root, *command.split()).exit_code == 0
    assert folder.tables.read_bytes() == tables
    assert "The average of x without" in (folder.starter / "demo.ipynb").read_text()
    assert "Is x in order?" in (folder.starter / "checks.json").read_text()
    assert read_suite(folder).tasks[0].groups[2].cases[0].labels[1] == ["average error"]

    for refreeze in (False, True):
        if refreeze:
            run(folder.course.root, "tables")
            assert stored_suite(folder).sources == folder.sources_digest()
        demo.grade()
        after, (task, _) = demo.result("s01"), demo.result("s01")["tasks"]
        assert task["hint"] == task["check"]["hint"] == "Is x in order?"
        assert "trims both ends" in task["reason"]
        assert after["written"][0]["answer"] == before["written"][0]["answer"] != ""
        for same in ("tests_version", "score", "total", "flags"):
            assert after[same] == before[same]
    assert len(ran) == 1


@pytest.mark.parametrize(
    "file, old, new",
    [
        ("tasks.py", 'choices="abc"', 'choices="abcd"'),
        ("tasks.py", '"runs": 10, "seed"', '"seed": 10, "runs"'),
        ("tasks.py", "(25, 4)", "(25, 5)"),
        ("lab.py", "*= 10", "*= 11"),
    ],
)
def test_anything_that_changes_a_case_is_refused_even_if_it_is_a_string(folder, file, old, new):
    version = FrozenAssignment(folder).version
    edit(folder.path / "tasks.py", "int(rng.randint(1, 10**6))", "7")
    run(folder.course.root, "tables")
    assert FrozenAssignment(folder).version != version
    edit(folder.path / file, old, new)
    with pytest.raises(UserError, match="run: heldout tables demo"):
        read_suite(folder)


def test_old_tables_are_refused_once_their_cases_have_changed(folder):
    edit(folder.path / "tasks.py", "(25, 4)", "(25, 5)")
    with pytest.raises(UserError, match="run: heldout tables demo"):
        read_suite(folder)


def test_a_kept_version_changes_with_a_key(folder):
    edit(folder.path / "tasks.py", "drops entries", "trims entries")
    run(folder.course.root, "tables")
    version, tables = FrozenAssignment(folder).version, folder.tables.read_bytes()
    run(folder.course.root, "tables")
    assert folder.tables.read_bytes() == tables
    edit(folder.answers, "Answer: b", "Answer: a")
    assert FrozenAssignment(folder).version != version


def test_the_digest_ignores_layout_and_saying_but_not_code():
    source = frozen().folder.reference.read_text(encoding="utf-8")
    assert wordless_digest(source) == wordless_digest(ast.unparse(ast.parse(source)))
    said = "from heldout.kit import Table, say\nx = say('{n} rows', n=n)"
    assert wordless_digest(said) == wordless_digest("from heldout.kit import Table\nx = f'{n}'")
    values = ("None", "0", "0.0", "False", "[]", "()", "'a'", "b'a'", "...")
    assert len({wordless_digest(f"x = {value}") for value in values}) == len(values)


@pytest.mark.parametrize("python", ["py310", "py313", "py315"])
def test_every_python_gives_the_same_digest(python):
    """Only the functions themselves are sent, since those Pythons have no heldout."""
    import heldout.course.wordless as module

    with open(module.__file__, encoding="utf-8") as file:
        lines = [line for line in file if not line.startswith("from heldout")]
    paths = [str(frozen(name).folder.path / "lab.py") for name in ASSIGNMENTS]
    script = "from __future__ import annotations\n" + "".join(lines)
    script += f"print(*(wordless_digest(open(p, encoding='utf-8').read()) for p in {paths}))"
    printed = subprocess.check_output([other_python(python), "-c", script], text=True)
    assert printed.split() == [frozen(n).suite.code[f"assignments/{n}/lab.py"] for n in ASSIGNMENTS]
