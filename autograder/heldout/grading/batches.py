"""Sending a task's cases to a process in batches, and judging the outcomes that come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from heldout.course.suite import FIRST_RULES, FrozenTask
from heldout.runner.process import NOT_RUN, Calls, Process
from heldout.values.call import Outcome
from heldout.values.case import Case, Verdict
from heldout.values.signatures import Signature, case_signature

_SIGNATURES: WeakKeyDictionary[Verdict, Signature] = WeakKeyDictionary()


class Batch:
    """Cases that are sent together: a task's public cases, or one behaviour's hidden ones.

    A batch is prepared once for a whole class.
    """

    def __init__(self, cases: list[Case]) -> None:
        self._cases = cases
        likely = [None if case.raises else Outcome("returned", case.expected) for case in cases]
        self.calls = Calls([case.call for case in cases], likely)
        # The key is a case's position, and the id of an outcome that `calls` may return again.
        self._verdicts = {
            (position, id(right)): Verdict(cases[position], right, [])
            for position, right in enumerate(likely)
            if right
        }

    def judge(self, outcomes: list[Outcome]) -> list[Verdict]:
        """Return the verdict on each case's outcome, reusing verdicts on outcomes seen before."""
        return [self._verdict(position, outcome) for position, outcome in enumerate(outcomes)]

    def _verdict(self, position: int, outcome: Outcome) -> Verdict:
        verdict = self._verdicts.get((position, id(outcome)))
        if verdict is None:
            verdict = self._cases[position].judge(outcome)
            if self.calls.keeps(outcome):
                self._verdicts[position, id(outcome)] = verdict
        return verdict

    def not_run(self) -> list[Verdict]:
        """Return a "not run" verdict for every case."""
        return self.judge([NOT_RUN] * len(self._cases))


def batches(task: FrozenTask) -> list[Batch]:
    """Return a batch of the task's public cases, and then one for each group of hidden cases."""
    return [Batch(task.examples), *(Batch(group.cases) for group in task.groups)]


def run_batches(process: Process, work: Sequence[Batch], seconds: float) -> list[list[Verdict]]:
    """Run the batches in `process` within `seconds`, and return each batch's verdicts."""
    outcomes = process.call([batch.calls for batch in work], seconds)
    return [batch.judge(heard) for batch, heard in zip(work, outcomes)]


def timed_out(verdicts: list[Verdict]) -> bool:
    return any(verdict.outcome.kind == "out of time" for verdict in verdicts)


def all_passed(verdicts: list[Verdict]) -> bool:
    return all(verdict.passed for verdict in verdicts)


def signatures(verdicts: list[Verdict]) -> list[Signature]:
    """Return each verdict's signature, which is cached for as long as the verdict exists."""
    for verdict in verdicts:
        if verdict not in _SIGNATURES:
            _SIGNATURES[verdict] = case_signature(verdict)
    return [_SIGNATURES[verdict] for verdict in verdicts]


@dataclass
class Trial:
    """The verdicts on one task's cases, from one process."""

    public: list[Verdict]
    groups: list[list[Verdict]]

    @property
    def hidden(self) -> list[Verdict]:
        return [verdict for group in self.groups for verdict in group]

    @property
    def verdicts(self) -> list[Verdict]:
        return self.public + self.hidden

    def passes(self, rules: int) -> bool:
        """Return whether every case that counts under that version of the scoring rules passed."""
        return all_passed(self.verdicts if rules > FIRST_RULES else self.hidden)

    @property
    def signatures(self) -> list[Signature]:
        """Return the signature of each verdict, with the public cases first."""
        return signatures(self.verdicts)
