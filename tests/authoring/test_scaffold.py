"""`heldout new` gives a working assignment, and never overwrites one."""

import json
import re

import pytest

from heldout.authoring.scaffold import scaffold
from heldout.authoring.starter import starter_files
from heldout.course.current import read_suite
from heldout.course.folder import Course
from heldout.errors import UserError
from tests.support import contents, small_assignment
from tests.term import command


def test_a_new_assignment_is_built_and_passes_the_whole_audit(tmp_path):
    (tmp_path / "assignments").mkdir()
    assert "tasks.py" in command("new", "hw7_kernels", "--files", "--course", tmp_path)
    assert command("build", "--check", "--course", tmp_path) == "Up to date.\n"
    before = contents(tmp_path)
    report = " ".join(command("audit", "hw7", "--course", tmp_path).split())
    assert report.startswith("hw7_kernels: passed alternatives 2 mistakes 3 mutants 2: 2 killed")
    assert "other seeds 5" in report
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "name", ["", "../up", "My HW", "7up", "class", "x" * 61, "hw7_kernels", "hw7_other", "notes"]
)
def test_a_bad_or_taken_name_changes_nothing(tmp_path, name):
    small_assignment(tmp_path, "hw7_kernels")
    (tmp_path / "solutions" / "notes.md").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(UserError):
        scaffold(Course(tmp_path), name)
    assert contents(tmp_path) == before


def test_a_fold_is_a_cell_of_its_own_and_hints_need_no_new_tables(tmp_path):
    folder = small_assignment(tmp_path)
    hints = "## trimmed_mean\n1. 排序\n   first.\n## by_hand\n**Answer: -4e1 ± 2.** Why."
    (folder.path / "hints.md").write_text(hints, "utf-8-sig", newline="\r\n")
    files = starter_files(folder, read_suite(folder))
    checks = json.loads(files["checks.json"])
    assert checks["tasks"]["trimmed_mean"]["hints"] == ["排序\nfirst."]
    assert [checks["selfchecks"]["by_hand"][key] for key in ("key", "within")] == [-40, 2]
    sources = ["".join(cell["source"]) for cell in json.loads(files["demo.ipynb"])["cells"]]
    (fold,) = [source for source in sources if "The error is least" in source]
    assert fold.startswith("<details>\n<summary>") and fold.endswith("\n\n</details>")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("notebook.md", "{{end}}", "", "must pair up"),
        ("notebook.md", "{{fold}}", "", "must pair up"),
        ("notebook.md", "{{fold}}", "{{fold}}\n## Heading", "holds a heading"),
        ("notebook.md", "{{selfcheck by_hand}}", "", "needs {{selfcheck by_hand}}"),
        ("notebook.md", "selfcheck by_hand", "selfcheck other", "no self-check '## other'"),
        ("hints.md", "3. Order", "3. More.\n4. Order", "1 to 3 hints"),
        ("hints.md", "## trimmed_mean", "## trimed_mean", "is no task"),
        ("hints.md", "Answer: 4.", "Answer: b.", "not among its options"),
        ("hints.md", "(22.6)", "(a)", "must be to numbers"),
        ("hints.md", "## by_hand", "## trimmed_mean", "is there twice"),
        ("diagrams.py", "kept_readings", "plot_errors", "both define plot_errors"),
    ],
)
def test_a_slip_in_the_sources_is_refused_with_its_cause(tmp_path, file, old, new, message):
    folder = small_assignment(tmp_path)
    (folder.path / file).write_text((folder.path / file).read_text().replace(old, new))
    with pytest.raises(UserError, match=re.escape(message)):
        starter_files(folder, read_suite(folder))
