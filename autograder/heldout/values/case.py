"""A call with its expected value, and the verdict on one attempt at it."""

from dataclasses import astuple, dataclass
from typing import Any

from heldout.values.call import Call, Outcome
from heldout.values.compare import Mismatch, Tolerance, compare
from heldout.values.wire import decode, encode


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
