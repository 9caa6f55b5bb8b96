"""Assignment 2 as `heldout init` of version 0.1.0 gave it, with its tables and starter."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from heldout.authoring.samples import reference_fill, variant_code
from heldout.authoring.starter import starter_files
from heldout.course.current import read_suite
from heldout.course.folder import find_course
from heldout.course.modules import AuthorModules
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.kit.answers import PLACEHOLDER
from tests.authoring.notebooks import run
from tests.support import frozen, lost, saved, task, write_files


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("course_0.1.0.tar.xz")) as archive:
        files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    write_files(tmp_path / "course", files)
    return find_course(tmp_path / "course").assignment("hw2")


def filled(old, answers):
    """The old starter, as a student would have filled it in."""
    notebook = json.loads((old.starter / f"{old.name}.ipynb").read_bytes())
    for cell in notebook["cells"]:
        role, name = (cell["metadata"]["heldout"][key] for key in ("role", "name"))
        if role == "task":
            cell["source"] = answers[name]
        elif role == "question":
            cell["source"] = f"{name} = {answers[name]!r}"
        elif role == "written":
            cell["source"] = "".join(cell["source"]).replace(PLACEHOLDER, "My answer.")
    return saved(notebook)


def test_it_grades_unchanged_and_knows_its_mistakes(old, runner, tmp_path):
    assignment, right = FrozenAssignment(old), reference_fill(old, read_suite(old))

    def grade(**answers):
        (tmp_path / "work.ipynb").write_bytes(filled(old, right | answers))
        return grade_paths(assignment, runner, [tmp_path / "work.ipynb"])

    assert assignment.suite.format == 1 and grade().score == 50
    changed = next(v for v in AuthorModules(old).variants("mistakes") if v.name == "start_changed")
    result = grade(gradient_descent=variant_code(old, assignment.suite, changed))
    assert lost(result) == ["gradient_descent"]
    assert task(result, "gradient_descent").mistake == "start_changed"


def test_it_passes_the_audit_and_builds_with_no_new_tables(old):
    tables = old.tables.read_bytes()
    for command in ("audit --quick", "tables --check", "build", "build --check"):
        result = run(old.course.root, *command.split())
        assert result.exit_code == 0, result.output
    assert old.tables.read_bytes() == tables


def test_a_notebook_begun_from_its_starter_earns_full_marks_today(old, grade, tmp_path):
    handed_in = shutil.copytree(old.starter, tmp_path / "with the old kit")
    (handed_in / f"{old.name}.ipynb").write_bytes(filled(old, reference_fill(old, read_suite(old))))
    result = grade(handed_in, "hw2")
    assert (lost(result), result.notes) == ([], [])
    assert all(item.answer == "My answer." for item in result.written)


@pytest.mark.parametrize("replaced", ["kit.py", "checks.json"])
def test_the_kit_and_its_checks_may_be_of_different_ages(old, replaced):
    today = starter_files(frozen("hw2").folder, frozen("hw2").suite)
    (old.starter / replaced).write_bytes(today[replaced])
    script = f"import kit, math, numpy as np; kit.start({old.name!r})\n"
    script += reference_fill(old, read_suite(old))["relu_features"] + "\nkit.summary()"
    ran = subprocess.run([sys.executable, "-c", script], cwd=old.starter, capture_output=True)
    assert (ran.stderr, b"PASSED    relu_features" in ran.stdout) == (b"", True)
