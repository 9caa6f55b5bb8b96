"""`heldout new` gives a working assignment, and never overwrites one."""

import subprocess
import sys

import pytest

from heldout.authoring.scaffold import scaffold
from heldout.course.folder import Course
from heldout.errors import UserError


def heldout(root, *arguments):
    command = [sys.executable, "-m", "heldout", *arguments, "--course", str(root)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_new_assignment_is_built_and_passes_the_whole_audit(tmp_path):
    (tmp_path / "assignments").mkdir()
    assert "tasks.py" in heldout(tmp_path, "new", "hw7_kernels")
    assert heldout(tmp_path, "build", "--check") == "Up to date.\n"
    before = snapshot(tmp_path)
    report = " ".join(heldout(tmp_path, "audit", "hw7").split())
    assert report.startswith("hw7_kernels: passed alternatives 2 mistakes 3 mutants 2: 2 killed")
    assert "other seeds 5" in report
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "name", ["", "../up", "My HW", "7up", "class", "x" * 61, "hw7_kernels", "hw7_other", "notes"]
)
def test_a_bad_or_taken_name_changes_nothing(tmp_path, name):
    scaffold(Course(tmp_path), "hw7_kernels")
    (tmp_path / "solutions" / "notes.md").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(UserError):
        scaffold(Course(tmp_path), name)
    assert snapshot(tmp_path) == before
