"""The one description of a failed case that every terminal, page and platform draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout.values.case import Case, Verdict
from heldout.values.compare import Mismatch
from heldout.values.patterns import find_pattern

MAX_SHOWN_VALUES = 150
MAX_GRID_ROWS = 20
MAX_GRID_COLUMNS = 8


@dataclass(frozen=True)
class Grid:
    """Expected beside got, entry by entry. Of a large array, the lines that differ come first."""

    rows: list[str]
    columns: list[str]
    expected: list[list[str]]  # as text that float() reads
    got: list[list[str]]
    wrong: list[list[bool]]
    is_table: bool = False
    note: str = ""  # says so when rows or columns are left out


@dataclass(frozen=True)
class Diff:
    """All text here is plain, and may come from the student: escape it."""

    call: str  # the function's or experiment's name
    inputs: list[tuple[str, str]]
    kind: str  # of the Mismatch, or of the Outcome if nothing was returned
    message: str
    expected: str
    got: str = ""
    tolerance: str = ""
    pattern: str = ""
    grid: Grid | None = None
    missing: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    # Where it raised: the code around that line, which is line `line` of `code`, from 1.
    code: str = ""
    line: int = 0


def smallest_failure(verdicts: Sequence[Verdict]) -> Verdict | None:
    """The failed case that is easiest to work through by hand."""
    failed = [verdict for verdict in verdicts if not verdict.passed]
    return min(failed, key=lambda v: (v.outcome.kind == "not run", _size(v.case)), default=None)


def _size(case: Case) -> tuple[bool, int]:
    sizes = (v.size if isinstance(v, np.ndarray) else 1 for v in case.call.arguments.values())
    return case.call.experiment, sum(sizes)


def make_diff(verdict: Verdict, others: Sequence[Verdict] = ()) -> Diff:
    """Describe a failed case. `others`, from the same task, help to show a pattern."""
    case, outcome = verdict.case, verdict.outcome
    inputs = [(name, show(value)) for name, value in case.call.arguments.items()]
    diff = Diff(case.call.name, inputs, outcome.kind, outcome.message, show(case.expected))
    if not verdict.mismatches:
        return diff
    first = verdict.mismatches[0]
    peers = [v.mismatches[0] for v in others if v.mismatches and not v.case.call.experiment]
    diff = replace(
        diff,
        kind=first.kind,
        message="; ".join(mismatch.message for mismatch in verdict.mismatches),
        got=show(outcome.value),
        pattern=find_pattern(first, [] if case.call.experiment else peers),
    )
    if first.kind == "set":
        missing, extra = first.expected - first.got, first.got - first.expected
        return replace(diff, missing=_members(missing), extra=_members(extra))
    if first.kind != "value":
        return diff
    rounded = np.asarray(first.expected).dtype.kind == "f"
    tolerance = str(case.tolerance) if rounded else "exact"
    return replace(diff, tolerance=tolerance, grid=_grid(first, case.labels))


def _members(members: set[Any]) -> list[str]:
    shown = sorted(show(member) for member in members)
    rest = len(shown) - MAX_GRID_ROWS
    return shown[:MAX_GRID_ROWS] + ([f"and {rest} more"] if rest > 0 else [])


def _grid(mismatch: Mismatch, labels: list[list[str]] | None) -> Grid | None:
    if mismatch.wrong is None or mismatch.wrong.ndim not in (1, 2):
        return None
    expected, got, wrong = (
        array.reshape(len(array), -1) for array in (mismatch.expected, mismatch.got, mismatch.wrong)
    )
    height, width = wrong.shape
    row_names, column_names = labels or (
        [f"[{i}]" for i in range(height)],
        [f"[:, {j}]" for j in range(width)] if mismatch.wrong.ndim == 2 else [""],
    )
    rows = np.sort(np.argsort(~wrong.any(axis=1), kind="stable")[:MAX_GRID_ROWS])
    columns = np.sort(np.argsort(~wrong[rows].any(axis=0), kind="stable")[:MAX_GRID_COLUMNS])
    window = np.ix_(rows, columns)
    whole = (len(rows), len(columns)) == wrong.shape
    return Grid(
        [row_names[i] for i in rows],
        [column_names[j] for j in columns],
        [[show(x) for x in row] for row in expected[window].astype(float).tolist()],
        [[show(x) for x in row] for row in got[window].astype(float).tolist()],
        wrong[window].tolist(),
        is_table=labels is not None,
        note="" if whole else f"{len(rows)} of {height} rows, {len(columns)} of {width} columns",
    )


def show(value: Any) -> str:
    """A plain value as Python would read it, whole unless it is very long."""
    if isinstance(value, float):
        return f"{value:.9g}"
    if isinstance(value, np.ndarray):
        if max(value.size, len(value)) > MAX_SHOWN_VALUES:
            start = show(value.ravel()[:6].tolist())[:-1]
            return f"array of shape {value.shape}, starting {start}, ...]"
        return show(value.tolist())
    if not isinstance(value, (list, tuple, set)):
        return _clipped(repr(value))
    items = sorted(value, key=repr) if isinstance(value, set) else value
    text = ", ".join(show(item) for item in items[:MAX_SHOWN_VALUES])
    if len(items) > MAX_SHOWN_VALUES:
        text += f", ... {len(items)} in all"
    if isinstance(value, tuple) and len(value) == 1:
        text += ","
    brackets = {list: "[]", tuple: "()", set: "{}"}[type(value)]
    return _clipped(brackets[0] + text + brackets[1])


def _clipped(text: str) -> str:
    limit = 20 * MAX_SHOWN_VALUES
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text):,} characters)"
