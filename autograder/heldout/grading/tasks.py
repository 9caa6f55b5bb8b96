"""Grading each task of one student's code, so that a mistake costs once."""

import difflib

from heldout.course.spec import Question
from heldout.course.suite import FrozenTask
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.attempt import Attempt, attempt
from heldout.grading.code import Step, StudentCode
from heldout.grading.diagnosis import (
    diagnose,
    groups_passed,
    public_check,
    read_question,
    unrunnable,
)
from heldout.grading.loading import Loading
from heldout.grading.run import Check, QuestionRun, Run, TaskRun
from heldout.notebook.model import Work
from heldout.notebook.program import is_stub
from heldout.runner.session import Runner, request

MAX_NOTES = 20
HURRIED_SHARE = 0.1  # of a task's time


def grade_tasks(frozen: FrozenAssignment, runner: Runner, work: Work) -> Run:
    return _Grader(frozen, runner, work).run()


class _Grader:
    """One student's code, loaded and ready to have its tasks graded in order."""

    def __init__(self, frozen: FrozenAssignment, runner: Runner, work: Work) -> None:
        self.frozen, self.runner = frozen, runner
        self.code = StudentCode(work.cells, [*frozen.tasks, *frozen.keys])
        self.loaded = Loading(self.code, frozen.tasks, list(frozen.keys)).run(runner)

    def run(self) -> Run:
        tasks: list[TaskRun] = []
        for task in self.frozen.suite.tasks:
            tasks.append(self._function(task, [run for run in tasks if not run.passed]))
        questions = [self._question(question) for question in self.frozen.suite.questions]
        return Run("graded", None, tasks, questions, self.notes())

    def notes(self) -> list[str]:
        notes = [problem.message for problem in self.code.problems]
        notes += [self._failure(step) for step in self.loaded.noteworthy()]
        more = len(notes) - MAX_NOTES
        return notes[:MAX_NOTES] + ([f"... and {more} more like these."] if more > 0 else [])

    def _failure(self, step: Step) -> str:
        return f"The statement at {step.place} {self.loaded.failures[step].message.rstrip('.')}."

    def _trouble_with(self, names: set[str]) -> str:
        """What kept any of `names` from being defined, or ""."""
        problem = self.code.problem_for(names)
        failures = [self._failure(step) for step in self.loaded.failures if step.binds & names]
        return (
            problem.message
            if problem
            else " ".join(failures[:2]) or self.code.hidden_builtin(names)
        )

    def _question(self, question: Question) -> QuestionRun:
        name = question.name
        value = self.loaded.values[name]
        return read_question(question, value, self._trouble_with({name}))

    def _function(self, task: FrozenTask, failed: list[TaskRun]) -> TaskRun:
        step = self.code.definition(task.name)
        if self.loaded.values[task.name] is not True or (step and is_stub(step.node)):
            return self._absent(task, step)
        reached = self.code.reach([task.name, *(n for group in task.groups for n in group.uses)])
        statements = self.loaded.statements_for(reached)
        broken = [result for result in failed if result.name in reached]
        best, check, borrowed = self._best_attempt(task, statements, broken)
        result = diagnose(task, best, check, self.code)
        result.borrowed = borrowed
        if not result.passed:
            own = self.code.reach([task.name]) - set(borrowed)
            result.detail = self._trouble_with(own)
            result.code = self.code.excerpt(step)[0] if step else ""
        if not check.passed:
            check.message = self._trouble_with(self.code.reach([task.name]))
        return result

    def _best_attempt(
        self, task: FrozenTask, statements: list[bytes], broken: list[TaskRun]
    ) -> tuple[Attempt, Check, list[str]]:
        """The student's code alone; if that fails, also with the reference for `broken`."""

        def run(borrowed: list[str], share: float = 1.0) -> Attempt:
            arities = {name: self.frozen.arities[name] for name in borrowed}
            program = request("run", statements, self.frozen.tasks, arities, False)
            reference = self.frozen.lend(borrowed) if borrowed else b""
            return attempt(self.runner, program, self.frozen.batches[task.name], reference, share)

        # A loop around a wrong function may never end, and is not worth waiting out. Only public
        # failures count here, since the student sees how this attempt's check came out.
        own = self.code.reach([task.name])
        hurried = any(not result.check.passed for result in broken if result.name in own)
        alone = run([], HURRIED_SHARE if hurried else 1.0)
        check, names = public_check(task, alone, self.code), [result.name for result in broken]
        names += [name for name in self._table_partners(task, alone) if name not in names]
        if not names or groups_passed(alone) == len(task.groups):
            return alone, check, []
        aided = run(names)
        if (
            hurried
            and alone.timed_out
            and not aided.timed_out
            and groups_passed(aided) < len(task.groups)
        ):
            alone = run([])
        # At equal points it is still the truer picture of this task's own mistake.
        if groups_passed(aided) >= groups_passed(alone) and aided.signatures != alone.signatures:
            return aided, check, names
        return alone, check, []

    def _table_partners(self, task: FrozenTask, alone: Attempt) -> list[str]:
        """If only tables fail, the other functions in them: those may be wrong unnoticed."""
        pairs = zip(task.groups, alone.groups)
        failed = [group for group, verdicts in pairs if not all(v.passed for v in verdicts)]
        if not all(group.uses for group in failed):
            return []
        own = self.code.reach([task.name])
        return sorted({name for group in failed for name in group.uses} - own)

    def _absent(self, task: FrozenTask, step: Step | None) -> TaskRun:
        problem = self.code.problem_for([task.name])
        if problem:
            result = unrunnable(task, "syntax error", problem.message)
            result.code = problem.source[:4000]
            return result
        if step and is_stub(step.node):
            return unrunnable(task, "not attempted", "Not attempted: the stub is unchanged.")
        others = [name for name in self.code.functions() if name not in self.frozen.tasks]
        near = difflib.get_close_matches(task.name, [name[:100] for name in others[:500]], 1, 0.6)
        advice = f"If {near[0]} is meant, give it back its name." if near else ""
        reason = f"No function named {task.name}. {self._trouble_with({task.name}) or advice}"
        return unrunnable(task, "missing", reason.strip())
