"""Showing both sides of a failed assertion, and recognising failures that are alike."""

import ast
import copy
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from heldout.messages import say
from heldout.runner.paired.tester import NOTE_SIDE
from heldout.values.call import Call, Outcome, failed_call
from heldout.values.case import Case
from heldout.values.compare import Tolerance
from heldout.values.diff import Diff, make_diff
from heldout.values.signatures import Signature, case_signature
from heldout.values.wire import loads

_EQUALITY = re.compile(r"(?i)(?<!not)(?<!not_)(equals?|close|^eq_)$")
# The tolerances that these have unless the test gives its own.
_TOLERANCES = {"allclose": (1e-5, 1e-8), "isclose": (1e-5, 1e-8), "assert_allclose": (1e-7, 0.0)}


@dataclass(frozen=True)
class Comparison:
    """A place where a test compares two values."""

    left: str
    right: str
    lines: range  # of the statement that it is in
    tolerance: Tolerance | None  # None unless it asks whether they are equal
    is_reversed: bool  # the expected value is on the left


class CaseReport(msgspec.Struct):
    """What the tests' process says of one case."""

    error: tuple[str, str] | None = None  # the class and the text; None if it passed
    line: int = 0
    # The number of a Comparison, or -1 for a doctest's output. Then each side's text and JSON.
    sides: tuple[int, list[str], list[str]] | None = None
    place: tuple[str, int] = ("", 0)  # where the student's code raised the error
    printed: str = ""
    score: float | None = None
    used: list[str] = []


def note_sides(statement: ast.stmt, comparisons: list[Comparison]) -> ast.stmt:
    """Return a copy of a test's statement that records both sides of each comparison as it runs.

    Each such comparison is added to `comparisons`.
    """
    statement = copy.deepcopy(statement)
    for inner in [node for node in ast.walk(statement) if isinstance(node, (ast.Assert, ast.Expr))]:
        lines = range(inner.lineno, (inner.end_lineno or inner.lineno) + 1)
        for node in list(ast.walk(inner.test if isinstance(inner, ast.Assert) else inner)):
            noted = _SideRecorder(comparisons, lines)
            match node:
                case ast.Compare(left, [operator], [right]):
                    exact = Tolerance(0, 0) if isinstance(operator, ast.Eq) else None
                    node.left, node.comparators[0] = noted(left, right, exact)
                case ast.Call(ast.Attribute(left, "equals") as method, [right]):
                    method.value, node.args[0] = noted(left, right, Tolerance(0, 0))
                case ast.Call(ast.Name(name) | ast.Attribute(_, name), [left, right, *_]) if (
                    _EQUALITY.search(name) and ast.Starred not in (type(left), type(right))
                ):
                    node.args[:2] = noted(left, right, _tolerance(name, node))
    return ast.fix_missing_locations(statement)


@dataclass
class _SideRecorder:
    """A wrapper of the comparisons in one statement, which spans `lines`."""

    comparisons: list[Comparison]
    lines: range

    def __call__(
        self, left: ast.expr, right: ast.expr, tolerance: Tolerance | None
    ) -> list[ast.expr]:
        """Add a Comparison to the list, and return both sides wrapped in calls that record them."""
        texts = ast.unparse(left), ast.unparse(right)
        is_literal = not any(isinstance(node, ast.Name) for node in ast.walk(left))
        is_reversed = is_literal or texts[0].startswith("expected")
        number = ast.Constant(len(self.comparisons))
        self.comparisons.append(Comparison(*texts, self.lines, tolerance, is_reversed))
        note = ast.Name(NOTE_SIDE, ast.Load())
        return [
            ast.copy_location(ast.Call(note, [number, ast.Constant(side), value], []), value)
            for side, value in enumerate((left, right))
        ]


def _tolerance(name: str, call: ast.Call) -> Tolerance:
    """Return the tolerance of a call such as `np.allclose`, from its keywords or its defaults."""
    given = {k.arg: k.value.value for k in call.keywords if isinstance(k.value, ast.Constant)}
    numbers = {key: float(v) for key, v in given.items() if isinstance(v, (int, float))}
    rtol, atol = _TOLERANCES.get(name, (0.0, 1e-7 if "almost" in name.lower() else 0.0))
    rtol, atol = numbers.get("rel_tol", rtol), numbers.get("abs_tol", atol)
    return Tolerance(numbers.get("rtol", rtol), numbers.get("atol", atol))


def describe_failure(
    name: str, report: CaseReport, statement: str, comparisons: list[Comparison]
) -> tuple[Diff, Signature]:
    """Return the diff of a case that failed at `statement`, and the failure's signature."""
    kind, text = report.error or ("", "")
    if kind != "AssertionError":
        message = failed_call("raised", kind, text).message
        return Diff(name, [], "raised", message, "", setup=statement), (f"raised {kind}", 0.0)
    said = " ".join(f"{text} {report.printed}".split())[:300]
    message = say("the assertion fails: {text}", text=said) if said else say("the assertion fails")
    diff = Diff(name, [], "value", message, "", setup=statement)
    number, left, right = report.sides or (len(comparisons), [], [])
    comparison = comparisons[number] if 0 <= number < len(comparisons) else None
    if not (left and right and (number == -1 or (comparison and report.line in comparison.lines))):
        return diff, ("failed", 0.0)
    got, expected = (right, left) if comparison and comparison.is_reversed else (left, right)
    failure_signature = re.sub(r"\d+\.\d+", lambda digits: f"{float(digits[0]):.4g}", got[0]), 0.0
    if comparison and comparison.tolerance is None:
        sides = [(comparison.left, left[0]), (comparison.right, right[0])]
        return replace(
            diff, inputs=[side for side in sides if side[0] != side[1]]
        ), failure_signature
    if not comparison:
        diff = replace(diff, message=say("it prints something else"))
    diff = replace(diff, expected=expected[0], got=got[0])
    with suppress(Exception):  # either side may be anything, and its text is enough
        if comparison and comparison.tolerance:
            return _detailed_diff(
                diff, loads(expected[1].encode()), loads(got[1].encode()), comparison.tolerance
            ) or (diff, failure_signature)
    return diff, failure_signature


def _detailed_diff(
    diff: Diff, expected: Any, got: Any, tolerance: Tolerance
) -> tuple[Diff, Signature] | None:
    """Return a diff and signature from heldout's own comparison, or None if it finds no fault.

    That comparison says more than the test does, such as which entries of an array differ.
    """
    verdict = Case(Call(diff.call, {}), expected, tolerance).judge(Outcome("returned", got))
    if verdict.passed:
        return None
    found = make_diff(verdict)
    # The test's own words come first, unless they are a library's long account of the same.
    is_own = len(say("the assertion fails")) < len(diff.message) < 120
    message = diff.message if is_own or found.message == say("wrong value") else found.message
    return replace(found, message=message, setup=diff.setup, tolerance=""), case_signature(verdict)
