"""A call with its expected value, and the verdict on one attempt at it."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Literal

from heldout.messages import authored, pack_message, say, unpack_message
from heldout.values.call import MAX_ERROR_LENGTH, Call, Outcome
from heldout.values.compare import Mismatch, Tolerance, brief, compare
from heldout.values.forms import Form, learn_form, reshaped
from heldout.values.objects import Code
from heldout.values.wire import decode, encode, live, live_arguments

GroupOutcome = Literal["passed", "wrong form", "failed"]

# The share of its points that a group of cases earns.
SHARES: dict[GroupOutcome, float] = {"passed": 1.0, "wrong form": 0.5, "failed": 0.0}


@dataclass(frozen=True)
class Judge:
    """An author's test of a result, where many results are right. It is no part of a Call."""

    code: Code
    text: str  # what it asks for
    hidden: dict[str, Any]  # its keywords, such as the labels of the test rows

    def objection(self, result: Any, arguments: dict[str, Any]) -> tuple[str, str]:
        """Return the symptom's name and what is wrong with the plain `result`. Either may be ""."""
        test, given = self.code.load(), live_arguments(arguments).values()
        hidden = live_arguments(self.hidden)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                answer = test(live(result), *given, **hidden)
        except (ImportError, MemoryError):
            raise  # the machine's fault, which must not cost a student
        except Exception as error:
            why = str(error) if isinstance(error, AssertionError) else ""
            return "", _objection(why) or say(
                "the result, {result}, could not be judged: {error}",
                result=brief(result),
                error=repr(error)[:MAX_ERROR_LENGTH],
            )
        symptom = ""
        if isinstance(answer, tuple) and [isinstance(part, str) for part in answer] == [True, True]:
            symptom, answer = answer
        if isinstance(answer, str):
            return symptom, _objection(answer) or say("the result is not accepted")
        # Not any true value: an array of comparisons, or a score, is the judge's own slip.
        return "", "" if repr(answer) in ("True", "np.True_") else say("the result is not accepted")


def _objection(text: str) -> str:
    return authored(text) if len(text) <= MAX_ERROR_LENGTH else text[:MAX_ERROR_LENGTH]


class Case:
    """`labels` are the row and column labels when the call is an experiment.

    If it is `judged_by` an author's test, `expected` is only the reference's own result. If it
    `raises`, that names the error that the call must end in, and `expected` says so in words.
    """

    def __init__(
        self,
        call: Call,
        expected: Any,
        tolerance: Tolerance,
        labels: list[list[str]] | None = None,
        judged_by: Judge | None = None,
        raises: str = "",
    ) -> None:
        self.call = call
        self.expected = expected
        self.tolerance = tolerance
        self.labels = labels
        self.judged_by = judged_by
        self.raises = raises

    def pack(self) -> dict[str, Any]:
        judge = self.judged_by
        optional = {
            "using": encode(self.call.using),
            "in_place": self.call.in_place,
            "forbid": self.call.forbid,
            "judge": judge and encode([judge.code, judge.text, judge.hidden]),
            "raises": self.raises,
        }
        return {
            "call": self.call.name,
            "arguments": {name: encode(value) for name, value in self.call.arguments.items()},
            "expected": encode(self.expected),
            "tolerance": astuple(self.tolerance),
            "labels": self.labels and [list(map(pack_message, axis)) for axis in self.labels],
        } | {key: value for key, value in optional.items() if value}

    @classmethod
    def unpack(cls, data: dict[str, Any]) -> "Case":
        arguments = {name: decode(value) for name, value in data["arguments"].items()}
        call = Call(
            data["call"],
            arguments,
            experiment=data["labels"] is not None,
            using=decode(data.get("using")),
            in_place=data.get("in_place", ""),
            forbid=data.get("forbid", {}),
        )
        judge = Judge(*decode(data["judge"])) if "judge" in data else None
        expected, tolerance = decode(data["expected"]), Tolerance(*data["tolerance"])
        labels = data["labels"] and [list(map(unpack_message, axis)) for axis in data["labels"]]
        return cls(call, expected, tolerance, labels, judge, data.get("raises", ""))

    def judge(self, outcome: Outcome) -> "Verdict":
        if outcome.kind == "returned":
            return Verdict(self, outcome, self.mismatches(outcome.value))
        classes = outcome.value if outcome.kind == "raised" else None
        if self.raises and isinstance(classes, list) and repr(self.raises) in map(repr, classes):
            return Verdict(self, Outcome("returned", self.expected), [])
        return Verdict(self, outcome, [])

    def mismatches(self, result: Any) -> list[Mismatch]:
        """What is wrong with a plain value that the call returned."""
        symptom = ""
        if self.raises:
            problem: str = say(
                "should raise {error}, but returned {result}",
                error=self.raises,
                result=brief(result),
            )
        elif self.judged_by:
            symptom, problem = self.judged_by.objection(result, self.call.arguments)
        else:
            return compare(self.expected, result, self.tolerance)
        return (
            [Mismatch("judged", problem, self.expected, result, symptom=symptom)] if problem else []
        )


@dataclass(frozen=True, eq=False)
class Verdict:
    case: Case
    outcome: Outcome
    mismatches: list[Mismatch]

    @property
    def passed(self) -> bool:
        return self.outcome.kind == "returned" and not self.mismatches

    @cached_property
    def right_numbers(self) -> bool:
        """Whether it passed, or would have but for its form or a changed argument."""
        if self.passed:
            return True
        if self.outcome.kind not in ("returned", "changed arguments"):
            return False
        return not self.case.mismatches(reshaped(self.case.expected, self.outcome.value))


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
    own = [case for case in cases if not (case.call.experiment or case.call.using or case.raises)]
    return learn_form((case.call.arguments.values(), case.expected) for case in own)
