"""Writing small nbgrader and Otter sources, importing them, and handing in work on them."""

import json
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from heldout.course.folder import Course
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from tests.authoring.notebooks import cell, run, save
from tests.support import write_files


def graded(kind, source, label, points=None, **flags):
    declared = dict.fromkeys(("grade", "solution", "locked", "task"), False) | flags
    declared |= {"schema_version": 3, "grade_id": label}
    declared |= {} if points is None else {"points": points}
    return cell(kind, textwrap.dedent(source).strip("\n"), nbgrader=declared)


def answer(label, source):
    return graded("code", source, f"{label}-code", solution=True)


def locked(label, source):
    return graded("code", source, label, locked=True)


def check(label, public, hidden="", points=1):
    region = f"\n### BEGIN HIDDEN TESTS\n{textwrap.dedent(hidden).strip()}\n### END HIDDEN TESTS"
    source = textwrap.dedent(public).strip() + (region if hidden else "")
    return graded("code", source, label, points, grade=True, locked=True)


def block(name, *cells, settings=""):
    return [cell("raw", f"# BEGIN {name}\n{settings}"), *cells, cell("raw", f"# END {name}")]


def printing(source, output=""):
    """A code cell that was saved with `output` as its result."""
    result = {"output_type": "execute_result", "execution_count": 1, "metadata": {}}
    outputs = [result | {"data": {"text/plain": output}}] if output else []
    return cell("code", source) | {"outputs": outputs}


@dataclass
class Imported:
    root: Path
    name: str
    said: str

    @cached_property
    def frozen(self):
        return FrozenAssignment(Course(self.root / "course").assignment(self.name))

    def cells(self, solved=True, file=0, **answers):
        """The starter's cells, solved but for `answers`, which are by label or by a cell's text."""
        notebook = self.frozen.suite.notebooks[file]
        cells = json.loads((self.frozen.folder.starter / notebook.file).read_bytes())["cells"]
        for own, given in zip(cells, (each for each in notebook.cells if each.kind), strict=True):
            own["source"] = given.solved_source if solved else given.source
            for key, source in answers.items():
                named = f"{key}-code" == given.label or key == given.label
                if named or (not given.label and given.role == "answer" and key in given.source):
                    own["source"] = textwrap.dedent(source).strip("\n")
        return cells

    def grade(self, runner, cells, **files):
        """Grade one notebook, or a dict of them by name."""
        folder = self.root / f"work{len(list(self.root.glob('work*')))}"
        for name, each in (cells if isinstance(cells, dict) else {"mine.ipynb": cells}).items():
            save(folder / name, each)
        write_files(folder, {f"{name}.py": text.encode() for name, text in files.items()})
        return grade_paths(self.frozen, runner, [folder])


def imported(root, cells, files=(), seconds=None):
    """Import a source notebook that has `files` beside it."""
    write_files(root / "source", dict(files))
    source = save(root / "source" / "hw.ipynb", cells)
    said = run(root / "course", "import", source, "hw").output
    if seconds:
        path = root / "course/assignments/hw/imported.json"
        path.write_text(path.read_text().replace('_seconds": 30', f'_seconds": {seconds}'))
        run(root / "course", "tables")
    return Imported(root, "hw", said)


def failed(grade):
    assert grade.status == "graded", grade.reason
    return {task.name for task in grade.tasks if not task.passed}
