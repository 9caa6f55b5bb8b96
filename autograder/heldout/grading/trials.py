"""Choosing the processes that a student's code runs in, so no task lowers another's score.

The program is loaded once. In that process every task gets a short turn at its public cases, and
then every task a short turn at its hidden ones. Only a task that fails there is tried again, in a
fresh process and with all of its time.
"""

from collections.abc import Callable
from typing import Any

from heldout.course.suite import FrozenTask
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.batches import Trial, all_passed, run_batches, signatures, timed_out
from heldout.grading.code import Step, StudentCode
from heldout.runner.process import Process, Program, StandIns
from heldout.runner.session import Runner
from heldout.values.call import Outcome
from heldout.values.case import Verdict

FIRST_TURN_SECONDS = 1.0


def first_turn_seconds(task_seconds: float) -> float:
    """Return the seconds of a task's short turn in the shared process, given its full limit."""
    return min(max(FIRST_TURN_SECONDS, task_seconds / 10), task_seconds)


class Trials:
    """The trials of one student's tasks. No trial is repeated, except with more time."""

    def __init__(
        self, frozen: FrozenAssignment, runner: Runner, code: StudentCode, deadline: float
    ) -> None:
        self.first: dict[str, Trial] = {}
        self.failures: dict[Step, Outcome] = {}  # of top-level statements
        self.seconds = frozen.task_seconds  # for a trial in a fresh process
        self._frozen, self._runner, self._deadline = frozen, runner, deadline
        self._code, self._rules = code, frozen.suite.rules
        modules = {name: [step.code for step in steps] for name, steps in code.modules.items()}
        statements = [step.code for step in code.steps]
        seconds = frozen.needs.limits.statement_seconds
        self._program = Program(
            statements,
            frozen.tasks,
            modules,
            frozen.lab,
            frozen.data,
            seconds,
            code.sources,
            code.loops(),
        )
        self._shared = self._last = Process(runner, self._program, deadline=deadline)
        self._last_setting: object = None
        self._fresh: dict[object, tuple[Trial, float]] = {}

    def load(self) -> dict[str, Any]:
        """Load the program. Return each question's value, and True for each task's function."""
        values = self._shared.load([*self._frozen.tasks, *self._frozen.keys])
        failures = sorted(self._shared.failures.items())
        self.failures = {self._code.steps[n]: why for n, why in failures}
        return values

    def close(self) -> None:
        self._last.close()

    def take_first_turns(self, tasks: list[str]) -> None:
        """Give every task a short turn at its public cases, and then at its hidden ones.

        No hidden input is sent until every public case has been answered.
        """
        seconds = first_turn_seconds(self._frozen.task_seconds)
        for name in tasks:
            (public,) = run_batches(self._shared, self._frozen.batches[name][:1], seconds)
            self.first[name] = Trial(public, [])
        failed: set[str] = set()
        for task in (task for task in self._frozen.suite.tasks if task.name in tasks):
            self._take_hidden_turn(task, failed)
            failed |= set() if all_passed(self.first[task.name].verdicts) else {task.name}

    def _take_hidden_turn(self, task: FrozenTask, failed: set[str]) -> None:
        """Run a task's hidden cases in the shared process.

        The turn ends at the first failure, or at an experiment table that calls one of the `failed`
        tasks. The task will be tried again, so the rest would be run twice. But if there is slow
        scratch work, the rest is run here as well: see `alone`.
        """
        trial, (_, *batches) = self.first[task.name], self._frozen.batches[task.name]
        whole = self._frozen.task_seconds
        seconds = min(first_turn_seconds(whole), whole / (1 + len(batches)))
        groups, last = [], trial.public
        for group, batch in zip(task.groups, batches):
            hopeless = not all_passed(last) or not failed.isdisjoint(group.uses)
            if timed_out(last) or (hopeless and not self._shared.slow):
                break
            (last,) = run_batches(self._shared, [batch], seconds)
            groups.append(last)
        trial.groups = groups + [batch.not_run() for batch in batches[len(groups) :]]

    def alone(self, task: str, part: Callable[[Trial], list[Verdict]]) -> Trial:
        """Return a trial of the student's own code, with no other task to disturb it.

        `part` picks the verdicts that matter to the caller. If they are the same without the slow
        scratch work, the first trial is returned and that work is not repeated.
        """
        first, scratch = self.first[task], self._slow_scratch(task)
        if scratch and not timed_out(part(first)):
            quick = self._fresh_trial(task, scratch | self._shared.left_out)
            if signatures(part(quick)) == signatures(part(first)):
                return first
        return self._fresh_trial(task, self._shared.left_out)

    def with_stand_ins(self, task: str, broken: list[str], hanging: list[str]) -> Trial:
        """Return a trial in which the reference stands in for the functions `broken`.

        `hanging` names those for which the student's version is not safe to call.
        """
        examples = {name: self._frozen.examples[name] for name in broken}
        stand_ins = StandIns(self._frozen.reference, examples, hanging)
        left_out = self._shared.left_out
        quick = self._fresh_trial(task, self._slow_scratch(task) | left_out, stand_ins)
        if quick.passes(self._rules) or timed_out(quick.verdicts):
            return quick
        # The task may need slow scratch work, or a statement that hung in a broken function.
        raised = any(verdict.outcome.kind == "raised" for verdict in quick.verdicts)
        if raised or left_out or self._needs_scratch(task):
            return self._fresh_trial(task, set(), stand_ins)
        return quick

    def _needs_scratch(self, task: str) -> bool:
        """Return whether the task may behave differently without the slow scratch work."""
        first = self.first[task]
        return (
            bool(self._slow_scratch(task)) and self.alone(task, lambda a: a.verdicts) is not first
        )

    def _slow_scratch(self, task: str) -> set[int]:
        """Return the slow statements that, to judge by their names, the task does not use."""
        related = set(self._code.steps_for([task])) if self._shared.slow else set()
        return {n for n in self._shared.slow if self._code.steps[n] not in related}

    def _fresh_trial(
        self, task: str, without: set[int], stand_ins: StandIns | None = None
    ) -> Trial:
        """Return a trial outside the shared process, with the statements `without` left out."""
        key = task, frozenset(without), tuple(stand_ins.examples) if stand_ins else ()
        if key in self._fresh:
            earlier, seconds = self._fresh[key]
            if seconds == self.seconds or not timed_out(earlier.verdicts):
                return earlier
        # Callers of the same broken functions share a process too, until one of them fails.
        shares = bool(stand_ins) and self._last_setting == key[1:]
        trial = self._run(task) if shares else None
        if trial is None or not trial.passes(self._rules):
            self._last.close()
            self._last = Process(self._runner, self._program, without, stand_ins, self._deadline)
            trial = self._run(task)
        self._last_setting = key[1:] if trial.passes(self._rules) else None
        self._fresh[key] = trial, self.seconds
        return trial

    def _run(self, task: str) -> Trial:
        """Run all of a task's cases in the latest process."""
        public, *groups = run_batches(self._last, self._frozen.batches[task], self.seconds)
        return Trial(public, groups)
