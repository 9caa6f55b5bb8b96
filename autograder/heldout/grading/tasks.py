"""Grading each task of one student's code, so that a mistake costs once."""

import contextlib
import math

from heldout.course.suite import FIRST_RULES, FrozenTask
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.batches import Trial, all_passed
from heldout.grading.code import StudentCode
from heldout.grading.diagnosis import diagnose, public_check, read_question, trial_rank
from heldout.grading.reasons import FailureExplainer
from heldout.grading.run import NOT_REACHED, Check, GroupRun, Run, TaskRun
from heldout.grading.trials import Trials, first_turn_seconds
from heldout.notebook.model import Work
from heldout.runner.session import DeadlinePassed, Runner

# A function that fails in one of these ways is not safe to call again.
_FATAL = ("out of time", "out of memory", "over a limit", "crashed", "garbled")


def grade_tasks(
    frozen: FrozenAssignment, runner: Runner, work: Work, deadline: float = math.inf
) -> Run:
    """Run one student's code on every task, read the answers to questions, and return the Run."""
    choices = {question.name: question.choices for question in frozen.suite.questions}
    code = StudentCode(
        work.cells, [*frozen.tasks, *frozen.keys], work.modules, choices, frozen.needs
    )
    with contextlib.closing(Trials(frozen, runner, code, deadline)) as trials:
        values = trials.load()
        reasons = FailureExplainer(code, trials.failures, frozen.tasks, list(frozen.keys))
        present = [t for t in frozen.tasks if values[t] is True and not code.is_stub(t)]
        tasks = _Grader(frozen, code, trials, reasons).run(present, deadline < math.inf)
    questions = [
        read_question(question, values[question.name], reasons.unanswered(question.name, values))
        for question in frozen.suite.questions
    ]
    return Run("graded", None, tasks, questions, reasons.notes())


class _Grader:
    """A grader of one student's tasks, in order, which picks the trial that counts for each."""

    def __init__(
        self, frozen: FrozenAssignment, code: StudentCode, trials: Trials, reasons: FailureExplainer
    ) -> None:
        self.tasks, self.seconds = frozen.suite.tasks, frozen.task_seconds
        self.rules = frozen.suite.rules
        self.code, self.trials, self.reasons = code, trials, reasons
        self.runs: dict[str, TaskRun] = {}

    def run(self, present: list[str], has_deadline: bool) -> list[TaskRun]:
        """Return the run of every task. `present` names those that the student has written.

        With a deadline, every retry first gets a short turn, so that no task is starved of time.
        """
        self.runs = {t.name: self.reasons.absent(t) for t in self.tasks if t.name not in present}
        settled = set(self.runs)
        with contextlib.suppress(DeadlinePassed):
            self.trials.take_first_turns(present)
            for seconds in [first_turn_seconds(self.seconds)] * has_deadline + [self.seconds]:
                self.trials.seconds = seconds
                for number, task in enumerate(self.tasks):
                    if task.name in present:
                        earlier = [self.runs[other.name] for other in self.tasks[:number]]
                        run = self.runs[task.name] = self._grade_task(task, earlier)
                        if run.passed or seconds == self.seconds:
                            settled.add(task.name)
        return [
            self.runs[t.name] if t.name in settled else self._unfinished_run(t) for t in self.tasks
        ]

    def _grade_task(self, task: FrozenTask, earlier: list[TaskRun]) -> TaskRun:
        """Grade one task and explain any failure. `earlier` are the runs of the tasks before it."""
        check = self._check(task, earlier)
        best, stand_ins = self._best_trial(task, earlier)
        if self.rules > FIRST_RULES and not best.passes(self.rules):
            best, stand_ins = self._with_every_callee(task, earlier, best, stand_ins)
        run = diagnose(task, best, check, self.code, self.rules)
        run.borrowed = stand_ins
        if not run.passed:
            self.reasons.explain(run, best)
        return run

    def _check(self, task: FrozenTask, earlier: list[TaskRun]) -> Check:
        """Return the result of a task's public cases.

        Students see it at once, so nothing about a hidden case may decide how it is found.
        """
        trial = self.trials.first[task.name]
        if all_passed(trial.public):
            return Check(True)
        own = self.code.reach([task.name])
        # With a broken helper it fails in the notebook too, and is not worth waiting for.
        if all(run.check.passed for run in earlier if run.name in own):
            trial = self.trials.alone(task.name, lambda trial: trial.public)
        check = public_check(task, trial, self.code)
        if not check.passed:
            check.message = self.reasons.trouble(task.name, trial.public)
        return check

    def _best_trial(self, task: FrozenTask, earlier: list[TaskRun]) -> tuple[Trial, list[str]]:
        """Return the trial that counts, and the functions that the reference stood in for in it."""
        first = self.trials.first[task.name]
        if first.passes(self.rules):
            return first, []
        broken = [run for run in self._callees(task, earlier) if not run.passed]
        hanging = [run.name for run in broken if run.cause in _FATAL]
        names = [run.name for run in broken]
        # This comes first, since a loop around a wrong function may never end.
        stood_in = self.trials.with_stand_ins(task.name, names, hanging) if names else None
        if stood_in and stood_in.passes(self.rules):
            return stood_in, names
        alone = self.trials.alone(task.name, lambda trial: trial.verdicts)
        if alone.passes(self.rules):
            return alone, []
        if partners := self._table_partners(task, stood_in or alone) - set(names):
            names += sorted(partners)
            stood_in = self.trials.with_stand_ins(task.name, names, hanging)
        if stood_in is None or trial_rank(stood_in, self.rules) < trial_rank(alone, self.rules):
            return alone, []
        # At equal points, the stand-in trial is still the truer picture of the task's mistake.
        return (alone, []) if stood_in.signatures == alone.signatures else (stood_in, names)

    def _callees(self, task: FrozenTask, earlier: list[TaskRun]) -> list[TaskRun]:
        """Return the earlier tasks that this task's code or experiment tables reach."""
        reached = self.code.reach([task.name, *(n for group in task.groups for n in group.uses)])
        return [run for run in earlier if run.name in reached]

    def _with_every_callee(
        self, task: FrozenTask, earlier: list[TaskRun], best: Trial, stand_ins: list[str]
    ) -> tuple[Trial, list[str]]:
        """Try the reference for callees that passed too, and return the better trial.

        A function can pass all of its own cases and still be wrong for what this task gives it.
        """
        own, callees = self.code.reach([task.name]), self._callees(task, earlier)
        if not any(run.passed and run.name in own for run in callees):
            return best, stand_ins
        names = [run.name for run in callees]
        hanging = [run.name for run in callees if run.cause in _FATAL]
        trial = self.trials.with_stand_ins(task.name, names, hanging)
        is_better = trial_rank(trial, self.rules) > trial_rank(best, self.rules)
        return (trial, names) if is_better else (best, stand_ins)

    def _table_partners(self, task: FrozenTask, trial: Trial) -> set[str]:
        """Return the other functions that the failed experiment tables call, if only tables fail.

        Those functions may be wrong in a way that their own cases missed.
        """
        failed = [group for group, ran in zip(task.groups, trial.groups) if not all_passed(ran)]
        if not all(group.uses for group in failed):
            return set()
        return {name for group in failed for name in group.uses} - self.code.reach([task.name])

    def _unfinished_run(self, task: FrozenTask) -> TaskRun:
        """Return the run of a task that the deadline cut short. It keeps the groups it passed."""
        first, run = self.trials.first.get(task.name), self.runs.get(task.name)
        if run is None and first and first.groups:
            check = public_check(task, first, self.code)
            run = diagnose(task, first, check, self.code, self.rules)
        elif run is None:
            check = public_check(task, first, self.code) if first else Check(False)
            run = TaskRun(task.name, check, [GroupRun("failed") for _ in task.groups])
        if not run.passed:
            run.cause, run.group, run.mistake = NOT_REACHED, NOT_REACHED, None
        return run
