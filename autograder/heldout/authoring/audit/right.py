"""Check that right code passes, well inside the tolerances and the time limit."""

import ast
import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.bounded import bounded_map
from heldout.authoring.audit.findings import Findings, Margin
from heldout.course.suite import FrozenTask
from heldout.values.case import Case, Verdict
from heldout.values.compare import Tolerance, as_numbers
from heldout.values.table import Function
from heldout.values.wire import plain_with_pandas

CHECK = "right code"
MIN_ALTERNATIVES = 2
MIN_MARGIN = 10


@dataclass(frozen=True)
class _Measured:
    """One right solution's first failure, if any, its tightest tolerance margin and CPU time."""

    failure: str
    rounding: Margin
    seconds: float


def check_right_code(audited: Audited, findings: Findings) -> None:
    """Report a reference or alternative that fails, or comes near a tolerance or time limit."""
    for task in audited.graded:
        codes = {v.name: audited.variant_code(v) for v in audited.variants("alternatives", task)}
        findings.counts["alternatives"] += len(codes)
        reference = audited.reference_code(task)
        different = {_normalised_code(code) for code in codes.values()} - {
            _normalised_code(reference)
        }
        if len(different) < MIN_ALTERNATIVES:
            findings.advice.append(
                f"{task.name}: {MIN_ALTERNATIVES} alternatives that differ from the reference and "
                f"each other would show that its cases are fair; it has {len(different)}"
            )
        function = audited.modules.reference[task.name]
        functions = {
            "the reference": audited.define(task, reference),
            "the reference returning lists": _returning_as(function, list),
            "the reference returning tuples": _returning_as(function, tuple),
            **{name: audited.define(task, code) for name, code in codes.items()},
        }
        _check_task(audited, task, functions, findings)


def _check_task(
    audited: Audited, task: FrozenTask, functions: dict[str, Function], findings: Findings
) -> None:
    """Run a task's right solutions, record their margins, and report failures and thin margins."""
    runs = bounded_map(
        lambda f: _measure(audited, task, f), list(functions.values()), audited.seconds
    )
    for name, run in zip(functions, runs):
        who = f"{task.name}: {name}"
        if run is None:
            findings.fail(CHECK, f"{who} crashed or took over {audited.seconds:g} s of CPU")
            continue
        if run.failure:
            findings.fail(CHECK, f"{who} fails {run.failure}")
            continue
        cpu = audited.seconds / max(run.seconds, 1e-6)
        findings.cpu = min(findings.cpu, Margin(cpu, name))
        findings.rounding = min(findings.rounding, Margin(run.rounding.times, name))
        for times, limit in (
            (cpu, "the CPU limit"),
            (run.rounding.times, f"the tolerance of {run.rounding.who}"),
        ):
            if times < MIN_MARGIN:
                findings.fail(
                    CHECK, f"{who} is only {times:.1f} times inside {limit}, not {MIN_MARGIN}"
                )


def _measure(audited: Audited, task: FrozenTask, function: Function) -> _Measured:
    """Try a right solution, and measure its first failure, its rounding and its CPU time."""
    own = {"the examples": task.examples} | {
        f"group {i} ({group.behaviour})": group.cases for i, group in enumerate(task.groups, 1)
    }
    start = time.process_time()
    verdicts = _verdicts(audited, task, function, own)
    seconds = time.process_time() - start
    verdicts += _verdicts(audited, task, function, _later_tables(audited, task))
    for where, verdict in verdicts:
        if not verdict.passed:
            why = verdict.outcome.message or verdict.mismatches[0].message
            return _Measured(f"{where}: {why}", Margin(), seconds)
    rounding = min(
        Margin(
            math.inf
            if v.case.judged_by
            else _tolerance_margin(v.case.expected, v.outcome.value, v.case.tolerance),
            where,
        )
        for where, v in verdicts
    )
    return _Measured("", rounding, seconds)


def _verdicts(
    audited: Audited, task: FrozenTask, function: Function, groups: dict[str, list[Case]]
) -> list[tuple[str, Verdict]]:
    """Try `function` on named groups of cases, and return each verdict after its case's name."""
    return [
        (f"case {i} of {where}", verdict)
        for where, cases in groups.items()
        for i, verdict in enumerate(audited.attempt(task, function, cases), 1)
    ]


def _later_tables(audited: Audited, task: FrozenTask) -> dict[str, list[Case]]:
    """Return the cases of other tasks' experiment tables that also call this task."""
    return {
        f"{other.name}'s group {i} ({group.behaviour})": group.cases
        for other in audited.graded
        for i, group in enumerate(other.groups, 1)
        if other is not task and task.name in group.uses
    }


def _tolerance_margin(expected: Any, got: Any, tolerance: Tolerance) -> float:
    """Return how many times the error of a passing result fits into its tolerance."""
    if isinstance(expected, tuple):
        return min(
            (_tolerance_margin(*pair, tolerance) for pair in zip(expected, got)), default=math.inf
        )
    if isinstance(expected, dict):
        return min(
            (_tolerance_margin(v, got[k], tolerance) for k, v in expected.items()), default=math.inf
        )
    want, have = as_numbers(expected), as_numbers(got)
    if isinstance(expected, int) or want is None or have is None or want.dtype.kind != "f":
        return math.inf
    off = (want != have) & ~np.isnan(want)  # a table may have missing entries
    errors = np.abs(want[off] - have[off])
    with np.errstate(over="ignore"):
        return float((tolerance.allowed(want)[off] / errors).min(initial=math.inf))


def _returning_as(function: Function, container: type) -> Function:
    """Wrap `function` so that its arrays, lists, tuples and sets come back as `container`."""
    if isinstance(function, type):
        return function

    def respell(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if isinstance(value, (list, tuple, set)):
            return container(map(respell, value))
        return value

    def respelled(*arguments: Any) -> Any:
        value = function(*arguments)
        # An experiment may pass around arrays that are too large to be a result.
        return respell(value if isinstance(value, np.ndarray) else plain_with_pandas(value))

    return respelled


def _normalised_code(code: str) -> str:
    """Return a dump of the code without its layout, comments, docstrings and annotations."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body, node.returns = node.body[bool(ast.get_docstring(node)) :], None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.dump(tree)
