"""Model-written submissions, and running the real command."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import psutil
import pytest

from heldout.authoring.audit import leaks
from heldout.authoring.notebook import make_cell, make_notebook
from heldout.authoring.samples import reference_fill, variant_code
from heldout.authoring.scaffold import scaffold
from heldout.course.folder import Course, find_course
from heldout.course.modules import AuthorModules
from heldout.files import file_stem
from heldout.gradebook.grade import Grade
from heldout.grading.assignment import FrozenAssignment

ROOT = Path(__file__).resolve().parent.parent
CAPSTONE = "project_honest_error"
ASSIGNMENTS = [name for name in find_course().names if name != CAPSTONE]  # numpy alone, 50 points
# A loop that the grader can't prove to be endless, and so must wait for.
SPIN = "while id(0): pass"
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
    found = AuthorModules(folder).variants(kind)
    return {v.function.__name__: (v, variant_code(folder, suite, v)) for v in found}


def answers_from(kind, *names):
    """{task: code} for hw3's "mistakes" or "alternatives" of those names."""
    return {variant.task: code for variant, code in (variants(kind)[name] for name in names)}


@functools.cache
def _form(assignment, language, names):
    """A notebook's JSON with «name» for each of those answers. Making one is slow."""
    folder, suite = frozen(assignment).folder.in_language(language), frozen(assignment).suite
    return json.dumps(make_notebook(folder, suite, {name: f"«{name}»" for name in names}))


def notebook(assignment="hw3", *, before=(), after=(), language="en", **answers):
    """The solved notebook as a dict, with some answers replaced and code cells added."""
    fill = right_answers(assignment, language) | answers
    # A task that is given no code keeps its stub.
    names = tuple(name for name in fill if fill[name] or name not in frozen(assignment).tasks)
    made = json.loads(_form(assignment, language, names))
    for cell in made["cells"]:
        if (name := cell["metadata"]["heldout"]["name"]) in names:
            cell["source"] = cell["source"].replace(f"«{name}»", fill[name])
    first, last = ([make_cell("code", code, "code") for code in part] for part in (before, after))
    made["cells"] = first + made["cells"] + last
    for number, cell in enumerate(made["cells"]):
        cell.setdefault("id", f"own-{number}")
    return made


def setup_code(assignment="hw3"):
    return next(c["source"] for c in notebook(assignment)["cells"] if c["id"].startswith("setup"))


def saved(made):
    return json.dumps(made, ensure_ascii=False, indent=1).encode()


def submission(assignment="hw3", **changes):
    """The bytes of `notebook(...)`."""
    return saved(notebook(assignment, **changes))


def mistaken(*names, **changes):
    """A submission for hw3 that makes those mistakes."""
    return submission(**answers_from("mistakes", *names), **changes)


def untouched_starter():
    """The bytes of hw3's notebook, as students get it."""
    return (frozen().folder.starter / f"{frozen().folder.name}.ipynb").read_bytes()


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
    """`files` has bytes or text by name. Returns `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@functools.cache
def _scaffolded(name):
    with tempfile.TemporaryDirectory() as root:
        scaffold(Course(Path(root)), name)
        return {path.relative_to(root): data for path, data in contents(Path(root)).items()}


def small_assignment(root, name="demo"):
    """What `heldout new --files` writes, in the course at `root`."""
    return Course(write_files(root, _scaffolded(name))).assignment(name)


def find_leaks(folder, suite, directory):
    """What the audit's search finds in `directory`."""
    return leaks._find_leaks(leaks._secrets(folder, suite), leaks._read_files(directory))
