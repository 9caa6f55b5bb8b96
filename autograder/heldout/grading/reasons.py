"""Saying what kept a function, or something that it needs, from being defined.

All of it comes from the student's source and from loading it, before any case was sent.
"""

import difflib
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from heldout.course.suite import FrozenTask
from heldout.grading.batches import Trial
from heldout.grading.code import Step, StudentCode, defined_outside_code_cells
from heldout.grading.run import Check, TaskRun
from heldout.messages import say, sentences
from heldout.runner.protocol import error_name
from heldout.supported.rules import allowed_libraries
from heldout.text import join_first_few, printable_line
from heldout.values.call import Outcome, message_without_stop
from heldout.values.case import Verdict

MAX_NOTES = 20

_UNDEFINED = ("NameError", "ImportError", "ModuleNotFoundError")
# What using a missing library, a missing name, or another process can raise.
_LACKING = (*_UNDEFINED, "AttributeError", "OSError", "PermissionError", "FileNotFoundError")


class FailureExplainer:
    """An explainer of one student's failures. `failures` are those of top-level statements."""

    def __init__(
        self,
        code: StudentCode,
        failures: Mapping[Step, Outcome],
        tasks: list[str],
        questions: list[str],
    ) -> None:
        self._code, self._failures = code, failures
        self._tasks, self._graded = tasks, tasks + questions

    def notes(self) -> list[str]:
        """Return a note for each syntax error and failed statement, up to MAX_NOTES.

        Scratch work gets no note if it only lacks a library or a name that was left undefined.
        """
        needed = self._code.reach(self._graded) if self._failures else set()
        notes = [problem.message for problem in self._code.problems]
        notes += [
            self._failure_message(step)
            for step, outcome in self._failures.items()
            if step.binds & needed or error_name(outcome) not in _UNDEFINED
        ]
        more = len(notes) - MAX_NOTES
        rest: list[str] = [say("... and {n} more like these.", n=more)] if more > 0 else []
        return notes[:MAX_NOTES] + rest

    def explain(self, run: TaskRun, trial: Trial) -> None:
        """Add the student's code and the likely reason to the run of a task that failed."""
        run.code = self._code.shown(run.name)
        run.detail = self._why_undefined(self._code.reach([run.name]) - set(run.borrowed))
        self._blame_library(run, [verdict.outcome for verdict in trial.verdicts])

    def trouble(self, name: str, verdicts: list[Verdict]) -> str:
        """Return a message on a missing library or definition behind these failures, or ""."""
        lacking = self._missing_libraries(name, [verdict.outcome for verdict in verdicts])
        return (
            self._library_message(lacking)
            if lacking
            else self._why_undefined(self._code.reach([name]))
        )

    def unanswered(self, question: str, values: Mapping[str, Any]) -> str:
        """Return what went wrong with the statement that should have set an answer, or ""."""
        misplaced = self._misplaced(question) if values[question] is None else ""
        return self._why_undefined({question}) or misplaced

    def absent(self, task: FrozenTask) -> TaskRun:
        """Return the run of a task whose function is missing or still a stub, with the reason."""
        cause, reason = self._why_absent(task.name)
        run = TaskRun(task.name, Check(False, reason), cause=cause, detail=reason, group=cause)
        if problem := self._code.problem_for([task.name]):
            run.code = problem.source[:4000]
        elif cause == "missing":
            run.code = self._code.shown(task.name)
            self._blame_library(run, self._failures.values())
            run.check.message = run.detail
        return run

    def _why_absent(self, name: str) -> tuple[str, str]:
        """Return the cause of a function's absence, and a message for the student."""
        if problem := self._code.problem_for([name]):
            return "syntax error", problem.message
        if misplaced := self._misplaced(name):
            return "not a code cell", misplaced
        if self._code.is_stub(name):
            return "not attempted", say("Not attempted: the stub is unchanged.")
        others = [other[:100] for other in self._code.functions() if other not in self._tasks]
        near = difflib.get_close_matches(name, others[:500], 1, 0.6)
        advice = say("If {name} is meant, give it back its name.", name=near[0]) if near else ""
        missing = say("No function named {name}.", name=name)
        return "missing", sentences([missing, self._why_undefined({name}) or advice])

    @cached_property
    def _outside_code(self) -> dict[str, int]:
        """Return the cell number of each graded name that a Markdown or raw cell defines."""
        return defined_outside_code_cells(self._code.cells, self._graded)

    def _misplaced(self, name: str) -> str:
        """Return a message if `name` is defined in a Markdown or raw cell, or ""."""
        if name not in self._outside_code:
            return ""
        number = self._outside_code[name]
        is_raw = self._code.cells[number - 1].kind == "raw"
        return say(
            "{name} is in cell {number}, {kind}, which is not run. Make it a code cell.",
            name=name,
            number=number,
            kind=say("a raw cell") if is_raw else say("a Markdown cell"),
        )

    def _blame_library(self, run: TaskRun, outcomes: Collection[Outcome]) -> None:
        """Make a missing library the run's cause, if the task uses one and an error suggests so."""
        if lacking := self._missing_libraries(run.name, outcomes):
            run.cause, run.detail, run.mistake = "library", self._library_message(lacking), None
            run.group = f"uses {printable_line(lacking[0], 60)}"

    def _missing_libraries(self, name: str, outcomes: Collection[Outcome]) -> list[str]:
        """Return the missing libraries that task `name` uses, if its errors point to one."""
        raised = any(error_name(outcome) in _LACKING for outcome in outcomes)
        return self._code.lacking(name) if raised else []

    def _why_undefined(self, names: set[str]) -> str:
        """Return what kept any of `names` from being defined, or ""."""
        if problem := self._code.problem_for(names):
            return problem.message
        failures = [self._failure_message(step) for step in self._failures if step.binds & names]
        return sentences(failures[:2]) or self._code.hidden_builtin(names)

    def _failure_message(self, step: Step) -> str:
        """Return a sentence that says where a top-level statement is and how it failed."""
        outcome = self._failures[step]
        what = say("is slow") if outcome.kind == "out of time" else message_without_stop(outcome)
        place = self._code.place(step)
        if outcome.kind == "raised":
            return say("The statement at {place} {what}.", place=place, what=what)
        return say("The statement at {place} {what}, and was left out.", place=place, what=what)

    def _library_message(self, lacking: list[str]) -> str:
        """Return a message that names the missing libraries, and those that are allowed."""
        allowed = allowed_libraries(self._code.needs.packages)
        return say(
            "It uses {names}, which the grader lacks. It has {allowed}, "
            "and any module of your own that you hand in.",
            names=join_first_few(printable_line(name, 60) for name in lacking),
            allowed=allowed,
        )
