"""A call with its expected value, and the verdict on one attempt at it."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal

from heldout.values.call import Call, Outcome
from heldout.values.compare import Mismatch, Tolerance, compare
from heldout.values.forms import Form, learn_form, reshaped
from heldout.values.wire import decode, encode

GroupOutcome = Literal["passed", "wrong form", "failed"]

# The share of its points that a group of cases earns.
SHARES: dict[GroupOutcome, float] = {"passed": 1.0, "wrong form": 0.5, "failed": 0.0}


class Case:
    """`labels` are the row and column labels when the call is an experiment."""

    def __init__(
        self, call: Call, expected: Any, tolerance: Tolerance, labels: list[list[str]] | None = None
    ) -> None:
        self.call = call
        self.expected = expected
        self.tolerance = tolerance
        self.labels = labels

    def pack(self) -> dict[str, Any]:
        return {
            "call": self.call.name,
            "arguments": {name: encode(value) for name, value in self.call.arguments.items()},
            "expected": encode(self.expected),
            "tolerance": astuple(self.tolerance),
            "labels": self.labels,
        }

    @classmethod
    def unpack(cls, data: dict[str, Any]) -> "Case":
        arguments = {name: decode(value) for name, value in data["arguments"].items()}
        call = Call(data["call"], arguments, experiment=data["labels"] is not None)
        return cls(call, decode(data["expected"]), Tolerance(*data["tolerance"]), data["labels"])

    def judge(self, outcome: Outcome) -> "Verdict":
        if outcome.kind != "returned":
            return Verdict(self, outcome, [])
        return Verdict(self, outcome, compare(self.expected, outcome.value, self.tolerance))


@dataclass(frozen=True)
class Verdict:
    case: Case
    outcome: Outcome
    mismatches: list[Mismatch]

    @property
    def passed(self) -> bool:
        return self.outcome.kind == "returned" and not self.mismatches

    @property
    def right_numbers(self) -> bool:
        """Whether it passed, or would have but for its form or a changed argument."""
        if self.passed:
            return True
        if self.outcome.kind not in ("returned", "changed arguments"):
            return False
        expected = self.case.expected
        return not compare(expected, reshaped(expected, self.outcome.value), self.case.tolerance)


def group_outcome(verdicts: Iterable[Verdict]) -> GroupOutcome:
    """What cases earn together. Takes no more verdicts once one has wrong numbers."""
    outcome: GroupOutcome = "passed"
    for verdict in verdicts:
        if not verdict.right_numbers:
            return "failed"
        if not verdict.passed:
            outcome = "wrong form"
    return outcome


def form_of(cases: Sequence[Case]) -> Form:
    """The form of a function's results, as its cases show it."""
    own = [case for case in cases if not case.call.experiment]
    return learn_form((case.call.arguments.values(), case.expected) for case in own)
