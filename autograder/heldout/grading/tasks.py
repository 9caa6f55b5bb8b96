"""Grading each task of one student's code, so that a mistake costs once."""

import difflib

from heldout.course.spec import Question
from heldout.course.suite import FrozenTask
from heldout.grading.attempt import Attempt, attempt
from heldout.grading.code import Step, StudentCode
from heldout.grading.exam import Exam
from heldout.grading.loading import load
from heldout.grading.result import TaskResult
from heldout.grading.scoring import earned, public_check, score_question, score_task, unrunnable
from heldout.intake.model import Work
from heldout.sandbox.session import Keeper, request

MAX_NOTES = 20


class Marking:
    """One student's code, loaded and ready to have its tasks graded in order."""

    def __init__(self, exam: Exam, keeper: Keeper, work: Work) -> None:
        self.exam, self.keeper = exam, keeper
        self.code = StudentCode(work.cells, [*exam.tasks, *exam.keys])
        self.loaded = load(keeper, self.code, exam.tasks, list(exam.keys))

    def results(self) -> list[TaskResult]:
        results: list[TaskResult] = []
        for task in self.exam.suite.tasks:
            failed = [result.name for result in results if not result.passed]
            results.append(_voided(self._function(task, failed), task.void))
        return results + [_voided(self._question(q), q.void) for q in self.exam.suite.questions]

    def notes(self) -> list[str]:
        notes = [problem.message for problem in self.code.problems]
        notes += [self._failure(step) for step in self.loaded.failures]
        more = len(notes) - MAX_NOTES
        return notes[:MAX_NOTES] + ([f"... and {more} more like these."] if more > 0 else [])

    def _failure(self, step: Step) -> str:
        outcome = self.loaded.failures[step]
        what = "was slow, and was left out" if outcome.kind == "out of time" else outcome.message
        return f"The statement at {step.place} {what.rstrip('.')}."

    def _trouble_with(self, names: set[str]) -> str:
        """What kept any of `names` from being defined, or ""."""
        problem = self.code.problem_for(names)
        failures = [self._failure(step) for step in self.loaded.failures if step.binds & names]
        return problem.message if problem else " ".join(failures[:2])

    def _question(self, question: Question) -> TaskResult:
        name = question.name
        value = self.loaded.values[name]
        return score_question(question, self.exam.keys[name], value, self._trouble_with({name}))

    def _function(self, task: FrozenTask, failed: list[str]) -> TaskResult:
        step = self.code.definition(task.name)
        if self.loaded.values[task.name] is not True or (step and step.is_stub):
            return self._absent(task, step)
        best = self._attempt(task, [])
        check = public_check(task, best, self.code)
        reached = self.code.reach([task.name, *(n for group in task.groups for n in group.uses)])
        borrowed = [name for name in failed if name in reached] if earned(task, best) < 1 else []
        if borrowed:
            second = self._attempt(task, borrowed)
            better = earned(task, second) >= earned(task, best)
            best, borrowed = (second, borrowed) if better else (best, [])
        result = score_task(task, best, check, self.code)
        result.borrowed = borrowed
        if not result.passed:
            own = self.code.reach([task.name]) - set(borrowed)
            result.reason = f"{result.reason} {self._trouble_with(own)}".strip()
            result.code = self.code.excerpt(step)[0] if step else ""
        if not check.passed:
            check.message = self._trouble_with(self.code.reach([task.name]))
        return result

    def _attempt(self, task: FrozenTask, borrowed: list[str]) -> Attempt:
        statements = [step.code for step in self.loaded.steps]
        program = request("run", statements, self.exam.tasks, borrowed, False)
        reference = self.exam.lend(borrowed) if borrowed else b""
        return attempt(self.keeper, program, self.exam.batches[task.name], reference)

    def _absent(self, task: FrozenTask, step: Step | None) -> TaskResult:
        problem = self.code.problem_for([task.name])
        if problem:
            result = unrunnable(task, "syntax error", problem.message)
            result.code = problem.source[:4000]
            return result
        if step and step.is_stub:
            return unrunnable(task, "not attempted", "Not attempted: the stub is unchanged.")
        others = [name for name in self.code.functions() if name not in self.exam.tasks]
        near = difflib.get_close_matches(task.name, [name[:100] for name in others[:500]], 1, 0.6)
        advice = f"If {near[0]} is meant, give it back its name." if near else ""
        reason = f"No function named {task.name}. {self._trouble_with({task.name}) or advice}"
        return unrunnable(task, "missing", reason.strip())


def _voided(result: TaskResult, void: bool) -> TaskResult:
    if void:
        result.score, result.void = result.max_score, True
    return result
