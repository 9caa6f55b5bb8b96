"""Giving heldout's commands in this process, which is quick enough to give hundreds."""

import contextlib
import csv
import io
import json
import re
from pathlib import Path
from types import SimpleNamespace

from heldout.cli import app
from heldout.errors import UserError
from heldout.gradebook.changes import NewChange
from heldout.grading.submission import run_work
from tests.support import mistaken, write_files

NAME = "hw3_learning_theory"
WRITTEN = ("exercise_3a", "exercise_3c", "tweak")
_RUNS = {}


def work(words, *mistakes):
    """A notebook for hw3 that `words` tell from every other. It scores 50 less its mistakes."""
    return mistaken(*mistakes, tweak=words)


class InProcess:
    """In place of a Pool."""

    def __init__(self, setup):
        self.setup = setup

    def run(self, count, job):
        with self.setup() as do:
            yield from ((number, do(job(number))) for number in range(count))


def share_runner(monkeypatch, runner):
    """Have commands use the tests' own sandbox, and run the same code once for all tests.

    Returns the list to which each piece of work that a command asks to run is added.
    """
    asked = []

    def remembered(frozen, _, found):
        asked.append(found)
        key = (frozen.points.cases, *(c.source for c in found.cells if c.kind == "code"))
        if key not in _RUNS:
            _RUNS[key] = run_work(frozen, runner, found)
        return _RUNS[key]

    sandbox = SimpleNamespace(layers=[])
    monkeypatch.setattr("heldout.intake.Sandbox", lambda _: contextlib.nullcontext(sandbox))
    monkeypatch.setattr("heldout.gradebook.running.open_runner", contextlib.nullcontext)
    monkeypatch.setattr("heldout.gradebook.running.run_work", remembered)
    monkeypatch.setattr("heldout.gradebook.running.Pool", InProcess)
    return asked


def command(*arguments):
    """What it prints. A refusal is a UserError."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(io.StringIO()):
        status = app([str(argument) for argument in arguments], standalone_mode=False)
    assert not status, output.getvalue()
    return output.getvalue()


def refusal(*arguments):
    try:
        output = command(*arguments)
    except UserError as error:
        return str(error)
    raise AssertionError(f"it was not refused: {output}")


def decide(term, assignment, make):
    """Record the actions that `make` returns for the class, as one change and with no views."""
    with term.book.transaction():
        change = NewChange(term, assignment, "TA one", "A reason.")
        change.decide_all(make(term.records(assignment)))
        change.finish()


def number_of(output):
    """The number of the change that a command reports."""
    return int(re.search(r"(?m)^Change (\d+):", output)[1])


class Class:
    """One assignment's results in `out`, below the current folder."""

    def __init__(self, out="out", assignment="hw3"):
        self.out, self.assignment = Path(out), assignment

    def grade(self, *arguments):
        return command("grade", self.assignment, *arguments, "--out", self.out)

    def hand_in(self, folder, files, *options):
        write_files(Path(folder), files)
        return self.grade(folder, *options)

    def hand_in_file(self, path, data, *options):
        write_files(Path(), {path: data})
        return self.grade(path, *options)

    def decide(self, name, *arguments, reason="A reason."):
        return command(name, self.out, *arguments, "--reason", reason)

    def change(self, name, *arguments):
        """Decide, and return the number by which that can be undone."""
        return number_of(self.decide(name, *arguments))

    def undo(self, which="last"):
        return command("undo", self.out, which)

    def mark_all(self, student, points=2):
        for item in WRITTEN:
            self.decide("adjust", student, item, points)

    def rows(self):
        text = (self.out / "grades.csv").read_text(encoding="utf-8-sig")
        rows = list(csv.DictReader(io.StringIO(text)))
        assert len({row["student"] for row in rows}) == len(rows)
        return {row["student"]: row for row in rows}

    def column(self, name):
        return {student: row[name] for student, row in self.rows().items()}

    def result(self, student):
        results = (json.loads(path.read_bytes()) for path in self.out.glob("results/*.json"))
        return next(result for result in results if result["student"] == student)

    def flags(self, student):
        return [flag["code"] for flag in self.result(student)["flags"]]

    def feedback(self):
        return {path.stem: path.read_text() for path in self.out.glob("feedback/*.html")}

    def files(self):
        """The views, to compare before and after."""
        paths = (p for p in self.out.rglob("[!.]*.*") if not p.name.startswith("gradebook."))
        return {p.relative_to(self.out): p.read_bytes() for p in paths if p.is_file()}


def edit_tasks(course, old, new):
    tasks = course / "assignments" / NAME / "tasks.py"
    text, count = re.subn(old, new, tasks.read_text())
    assert count == 1
    tasks.write_text(text)
    command("tables", "--course", course)


def sheet(*lines):
    """Options that give a roster of those lines."""
    Path("roster.csv").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return "--roster", "roster.csv"


def roster(*students, name="roster.csv"):
    """Options that give a roster of those ids."""
    Path(name).write_text("id,name\n" + "".join(f"{s},Student {s}\n" for s in students))
    return "--roster", name
