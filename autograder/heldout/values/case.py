"""Cases, each a call with its expected value, and the verdicts on what the calls returned."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Literal

from heldout.messages import authored, pack_message, say, unpack_message
from heldout.values.call import MAX_ERROR_LENGTH, Call, Outcome
from heldout.values.compare import Mismatch, Tolerance, brief_text, compare
from heldout.values.forms import Form, learn_form, reshaped
from heldout.values.objects import Code
from heldout.values.wire import decode, encode, live_arguments, plain_with_pandas

GroupOutcome = Literal["passed", "wrong form", "failed"]

# The share of its points that a group of cases earns.
SHARES: dict[GroupOutcome, float] = {"passed": 1.0, "wrong form": 0.5, "failed": 0.0}


@dataclass(frozen=True)
class Judge:
    """An author's test of a result, for a task that has many right results.

    It is kept out of the Call, so that it is not sent to the student's process.
    """

    code: Code
    text: str  # what it asks for
    hidden: dict[str, Any]  # its keywords, such as the labels of the test rows

    def objection(self, result: Any, arguments: dict[str, Any]) -> tuple[str, str]:
        """Run the test on the plain `result`, and return a symptom's name and what is wrong.

        Both are "" if the result is accepted, and the name is also "" if the test gives none.
        """
        test, given = self.code.load(), live_arguments(arguments).values()
        hidden = live_arguments(self.hidden)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                answer = test(plain_with_pandas(result), *given, **hidden)
        except (ImportError, MemoryError):
            raise  # the machine's fault, which must not cost a student
        except Exception as error:
            why = str(error) if isinstance(error, AssertionError) else ""
            return "", _judge_message(why) or say(
                "the result, {result}, could not be judged: {error}",
                result=brief_text(result),
                error=repr(error)[:MAX_ERROR_LENGTH],
            )
        symptom = ""
        if isinstance(answer, tuple) and [isinstance(part, str) for part in answer] == [True, True]:
            symptom, answer = answer
        if isinstance(answer, str):
            return symptom, _judge_message(answer) or say("the result is not accepted")
        # Only True accepts. An array of comparisons, or a score, is a mistake in the judge.
        return "", "" if repr(answer) in ("True", "np.True_") else say("the result is not accepted")


def _judge_message(text: str) -> str:
    """Return a judge's text as a translatable message, or cut short if it is too long."""
    return authored(text) if len(text) <= MAX_ERROR_LENGTH else text[:MAX_ERROR_LENGTH]


class Case:
    """One input to a task, with its expected result and how to compare with that.

    `labels` are the row and column labels when the call is an experiment. If the case is
    `judged_by` an author's test, `expected` is only the reference's own result. If `raises` is set,
    it names the error that the call must end in, and `expected` says so in words.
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
        """Return the case as data for JSON, which `unpack` reads."""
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
        """Return the case that `pack` made this data from."""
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
        """Return the verdict on a call's outcome. An error passes only if the case asks for it."""
        if outcome.kind == "returned":
            return Verdict(self, outcome, self.mismatches(outcome.value))
        classes = outcome.value if outcome.kind == "raised" else None
        if self.raises and isinstance(classes, list) and repr(self.raises) in map(repr, classes):
            return Verdict(self, Outcome("returned", self.expected), [])
        return Verdict(self, outcome, [])

    def mismatches(self, result: Any) -> list[Mismatch]:
        """Return what is wrong with a plain value that the call returned, or [] if it is right."""
        symptom = ""
        if self.raises:
            problem: str = say(
                "should raise {error}, but returned {result}",
                error=self.raises,
                result=brief_text(result),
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
    """A case, the outcome of its call, and the ways in which any returned value is wrong."""

    case: Case
    outcome: Outcome
    mismatches: list[Mismatch]

    @property
    def passed(self) -> bool:
        return self.outcome.kind == "returned" and not self.mismatches

    @cached_property
    def right_numbers(self) -> bool:
        """Whether the case passed, or failed only by its result's form or a changed argument."""
        if self.passed:
            return True
        if self.outcome.kind not in ("returned", "changed arguments"):
            return False
        return not self.case.mismatches(reshaped(self.case.expected, self.outcome.value))


def group_outcome(verdicts: Iterable[Verdict]) -> GroupOutcome:
    """Return whether a group of cases passed, failed, or only has the wrong form.

    It stops reading `verdicts` at the first one with wrong numbers.
    """
    outcome: GroupOutcome = "passed"
    for verdict in verdicts:
        if not verdict.right_numbers:
            return "failed"
        if not verdict.passed:
            outcome = "wrong form"
    return outcome


def form_of(cases: Sequence[Case]) -> Form:
    """Return how many axes a function's results should have, as learned from its cases."""
    direct = [
        case for case in cases if not (case.call.experiment or case.call.using or case.raises)
    ]
    return learn_form((case.call.arguments.values(), case.expected) for case in direct)
