"""Model-written submissions, and running the real command."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec
import psutil
import pytest

from heldout.authoring.audit import leaks
from heldout.authoring.notebook import make_cell, make_notebook
from heldout.authoring.samples import reference_fill, variant_code
from heldout.course.folder import find_course
from heldout.course.modules import Modules
from heldout.files import file_stem
from heldout.gradebook.grade import Grade
from heldout.grading.assignment import FrozenAssignment

ROOT = Path(__file__).resolve().parent.parent
CAPSTONE = "project_honest_error"
ASSIGNMENTS = [name for name in find_course().names if name != CAPSTONE]  # numpy alone, 50 points
HELDOUT = [sys.executable, "-m", "heldout"]


@functools.cache
def frozen(assignment="hw3"):
    return FrozenAssignment(find_course().assignment(assignment))


@functools.cache
def right_answers(assignment="hw3", language="en"):
    return reference_fill(frozen(assignment).folder.in_language(language), frozen(assignment).suite)


@functools.cache
def variants(kind, assignment="hw3"):
    """{function name: (variant, its code as a cell)} for "mistakes" or "alternatives"."""
    folder, suite = frozen(assignment).folder, frozen(assignment).suite
    found = Modules(folder).variants(kind)
    return {v.function.__name__: (v, variant_code(folder, suite, v)) for v in found}


def notebook(assignment="hw3", *, before=(), after=(), language="en", **answers):
    """The solved notebook as a dict, with some answers replaced and code cells added."""
    fill = right_answers(assignment, language) | answers
    made = make_notebook(
        frozen(assignment).folder.in_language(language), frozen(assignment).suite, fill
    )
    first, last = ([make_cell("code", code, "code") for code in part] for part in (before, after))
    made["cells"] = first + made["cells"] + last
    for number, cell in enumerate(made["cells"]):
        cell.setdefault("id", f"own-{number}")
    return made


def saved(made):
    return json.dumps(made, ensure_ascii=False, indent=1).encode()


def submission(assignment="hw3", **changes):
    """The bytes of `notebook(...)`."""
    return saved(notebook(assignment, **changes))


def lost(result):
    """The names of the tasks that lost points."""
    assert result.status == "graded", result.reason
    return [task.name for task in result.tasks if task.score < task.max_score]


def task(result, name):
    return next(task for task in result.tasks if task.name == name)


class Written:
    """A results folder, read as a user's own program would read it."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.report = self.folder / "report/index.html"

    def find(self, student):
        data = (self.folder / "results" / f"{file_stem(student)}.json").read_bytes()
        return msgspec.json.decode(data, type=Grade)


def heldout(*arguments, prefix=(), **options):
    command = [*prefix, *HELDOUT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def json_lines(process):
    assert process.returncode == 0, process.stderr
    return {line["student"]: line for line in map(json.loads, process.stdout.splitlines())}


def processes_using(folder):
    """Processes whose command line names `folder`: the sandbox's name their temporary folder."""
    found = psutil.process_iter(["cmdline"])
    return [p for p in found if str(folder) in " ".join(p.info["cmdline"] or [])]


def other_python(name):
    """One of the interpreters that `make test` sets up where it can."""
    python = ROOT / ".venv" / name / "bin" / "python"
    if not python.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{python} is missing")
    return python


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def find_leaks(folder, suite, directory):
    """What the audit's search finds in `directory`."""
    return leaks._search(leaks._secrets(folder, suite), leaks._read(directory))
