"""One attempt at one task: its cases go to a process, and verdicts come back."""

from collections.abc import Sequence
from dataclasses import dataclass

from heldout.course.suite import FrozenTask
from heldout.runner.process import NOT_RUN, Calls, Process
from heldout.values.call import Outcome
from heldout.values.case import Case, Verdict
from heldout.values.signatures import Signature, signature


class Batch:
    """Cases that are sent together: a task's examples, or one group. Prepared once for a class."""

    def __init__(self, cases: list[Case]) -> None:
        self._right = [Verdict(case, Outcome("returned", case.expected), []) for case in cases]
        likely = [None if right.case.raises else right.outcome for right in self._right]
        self.calls = Calls([case.call for case in cases], likely)

    def judge(self, outcomes: list[Outcome]) -> list[Verdict]:
        return [
            right if outcome is right.outcome else right.case.judge(outcome)
            for right, outcome in zip(self._right, outcomes)
        ]

    def not_run(self) -> list[Verdict]:
        return self.judge([NOT_RUN] * len(self._right))


def batches(task: FrozenTask) -> list[Batch]:
    """The examples, and then each group."""
    return [Batch(task.examples), *(Batch(group.cases) for group in task.groups)]


def judged(process: Process, work: Sequence[Batch], seconds: float) -> list[list[Verdict]]:
    outcomes = process.call([batch.calls for batch in work], seconds)
    return [batch.judge(heard) for batch, heard in zip(work, outcomes)]


def timed_out(verdicts: list[Verdict]) -> bool:
    return any(verdict.outcome.kind == "out of time" for verdict in verdicts)


def all_passed(verdicts: list[Verdict]) -> bool:
    return all(verdict.passed for verdict in verdicts)


@dataclass
class Attempt:
    public: list[Verdict]
    groups: list[list[Verdict]]

    @property
    def hidden(self) -> list[Verdict]:
        return [verdict for group in self.groups for verdict in group]

    @property
    def verdicts(self) -> list[Verdict]:
        return self.public + self.hidden

    @property
    def signatures(self) -> list[Signature]:
        return [signature(verdict) for verdict in self.verdicts]
