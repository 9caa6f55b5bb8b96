"""One attempt at one task: its cases go to fresh processes, and verdicts come back."""

from dataclasses import dataclass

from heldout.course.suite import FrozenTask
from heldout.runner.child import reply_line
from heldout.runner.limits import TASK_SECONDS
from heldout.runner.session import Ended, Runner, Session, read_outcome, request
from heldout.values.call import Outcome
from heldout.values.case import Case, Verdict
from heldout.values.signatures import Signature, signature

_NOT_RUN = Outcome("not run", message="was not run, because an earlier case ended the attempt")


class Batch:
    """Cases that are sent together: a task's examples, or one group. Prepared once for a class."""

    def __init__(self, cases: list[Case], lab: bytes) -> None:
        self.cases = cases
        self.request = lab * any(case.call.experiment for case in cases)
        self.request += request("call", [case.call for case in cases])
        # A reply with the very bytes of the expected one needs no decoding or comparing.
        right = [Verdict(case, Outcome("returned", case.expected), []) for case in cases]
        self._right = [(reply_line(verdict.outcome), verdict) for verdict in right]

    def hear(self, session: Session, verdicts: list[Verdict]) -> None:
        """Append a verdict for each case, as far as the child gets."""
        for right_line, right in self._right:
            line = session.receive_line()
            verdicts.append(right if line == right_line else right.case.judge(read_outcome(line)))


def batches(task: FrozenTask, lab: bytes) -> list[Batch]:
    return [Batch(task.examples, lab), *(Batch(group.cases, lab) for group in task.groups)]


@dataclass
class Attempt:
    public: list[Verdict]
    groups: list[list[Verdict]]

    @property
    def hidden(self) -> list[Verdict]:
        return [verdict for group in self.groups for verdict in group]

    @property
    def timed_out(self) -> bool:
        return any(v.outcome.kind == "out of time" for v in self.public + self.hidden)

    @property
    def signatures(self) -> list[Signature]:
        return [signature(verdict) for verdict in self.public + self.hidden]


def attempt(
    runner: Runner, program: bytes, work: list[Batch], reference: bytes, share: float
) -> Attempt:
    """A crash costs the group that it happens in; the others go on with the time that is left."""
    heard: list[list[Verdict]] = []
    seconds = share * TASK_SECONDS
    while len(heard) < len(work):
        with runner.session(seconds, reference) as session:
            outcome = _hear_all(session, program, work, heard)
            seconds -= session.meter.used
        if outcome:
            _abandon(heard[-1], work[len(heard) - 1], outcome)
        if outcome and (outcome.kind == "out of time" or seconds <= 0):
            for batch in work[len(heard) :]:
                heard.append([case.judge(_NOT_RUN) for case in batch.cases])
    return Attempt(heard[0], heard[1:])


def _hear_all(
    session: Session, program: bytes, work: list[Batch], heard: list[list[Verdict]]
) -> Outcome | None:
    try:
        for batch in work[len(heard) :]:
            heard.append([])
            # One batch at a time, so that the examples are over before a hidden input is sent.
            session.send(program + batch.request)
            program = b""
            batch.hear(session, heard[-1])
    except Ended as ended:
        return ended.outcome
    return None


def _abandon(verdicts: list[Verdict], batch: Batch, outcome: Outcome) -> None:
    first, *rest = batch.cases[len(verdicts) :]
    verdicts += [first.judge(outcome), *(case.judge(_NOT_RUN) for case in rest)]
