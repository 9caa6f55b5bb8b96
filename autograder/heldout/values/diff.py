"""The one description of a failed case that every terminal, page and platform draws."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout.values.case import Verdict
from heldout.values.compare import Mismatch
from heldout.values.patterns import find_pattern

MAX_SHOWN_VALUES = 150
MAX_GRID_ROWS = 20
MAX_GRID_COLUMNS = 8

_BRACKETS: dict[type, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}")}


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
    """The failed case that is easiest to work through by hand. Wrong numbers come first."""
    return min((v for v in verdicts if not v.passed), key=_rank, default=None)


def _rank(verdict: Verdict) -> tuple[bool, bool, bool, int]:
    call = verdict.case.call
    size = sum(v.size if isinstance(v, np.ndarray) else 1 for v in call.arguments.values())
    return verdict.right_numbers, verdict.outcome.kind == "not run", call.experiment, size


def make_diff(verdict: Verdict, others: Sequence[Verdict] = ()) -> Diff:
    """Describe a failed case. `others`, from the same task, help to show a pattern."""
    case, outcome = verdict.case, verdict.outcome
    inputs = [(name, _shown_input(value)) for name, value in case.call.arguments.items()]
    diff = Diff(case.call.name, inputs, outcome.kind, outcome.message, show(case.expected))
    if not verdict.mismatches:
        return diff
    first = verdict.mismatches[0]
    peers = [v.mismatches[0] for v in others if v.mismatches and _is_comparable(v)]
    pattern = find_pattern(first, [] if case.call.experiment else peers)
    diff = replace(
        diff,
        kind=first.kind,
        message="; ".join(dict.fromkeys(mismatch.message for mismatch in verdict.mismatches)),
        got=show(outcome.value),
        pattern="" if _is_choice(verdict) else pattern,
    )
    if first.kind == "set":
        missing, extra = first.expected - first.got, first.got - first.expected
        return replace(diff, missing=_members(missing), extra=_members(extra))
    if first.kind != "value":
        return diff
    rounded = np.asarray(first.expected).dtype.kind == "f"
    tolerance = str(case.tolerance) if rounded else "exact"
    return replace(diff, tolerance=tolerance, grid=_grid(first, case.labels))


def _is_comparable(verdict: Verdict) -> bool:
    return not verdict.case.call.experiment and not _is_choice(verdict)


def _is_choice(verdict: Verdict) -> bool:
    """A whole number, or one picked from an argument, has no sign or offset to get wrong."""
    first = verdict.mismatches[0]
    if first.kind != "value" or np.ndim(first.expected):
        return False
    lists = [v for v in verdict.case.call.arguments.values() if isinstance(v, (np.ndarray, list))]
    offered = (np.ravel(v).tolist() if isinstance(v, np.ndarray) else v for v in lists)
    expected = np.asarray(first.expected).item()
    return not isinstance(expected, float) or any(
        isinstance(entry, (int, float)) and entry == expected for v in offered for entry in v
    )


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


def as_code(value: Any) -> str:
    """Python that makes a plain value again, exactly, where `np` is numpy."""
    if isinstance(value, np.ndarray):
        if not value.size:
            return f"np.zeros({value.shape}, dtype={type(value.dtype.type().item()).__name__})"
        return f"np.array({as_code(value.tolist())})"
    if isinstance(value, float):
        return re.sub("inf|nan", r"np.\g<0>", repr(value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(k)}: {as_code(v)}" for k, v in value.items()) + "}"
    if not isinstance(value, (list, tuple, set)) or not value:
        return repr(value)
    return _bracketed(value, ", ".join(map(as_code, _in_order(value))))


def _shown_input(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size > MAX_SHOWN_VALUES:
        return show(value)
    return _clipped(as_code(value))


def show(value: Any) -> str:
    """A plain value for reading: rounded, and whole unless it is very long."""
    if isinstance(value, float):
        return f"{value:.9g}"
    if isinstance(value, np.ndarray):
        if max(value.size, len(value)) > MAX_SHOWN_VALUES:
            start = show(value.ravel()[:6].tolist())[:-1]
            return f"array of shape {value.shape}, starting {start}, ...]"
        return show(value.tolist())
    if not isinstance(value, (list, tuple, set)):
        return _clipped(repr(value))
    items = _in_order(value)
    text = ", ".join(show(item) for item in items[:MAX_SHOWN_VALUES])
    if len(items) > MAX_SHOWN_VALUES:
        text += f", ... {len(items)} in all"
    return _clipped(_bracketed(value, text))


def _in_order(container: Any) -> Sequence[Any]:
    return sorted(container, key=repr) if isinstance(container, set) else container


def _bracketed(container: Any, text: str) -> str:
    comma = "," if isinstance(container, tuple) and len(container) == 1 else ""
    opening, closing = _BRACKETS[type(container)]
    return opening + text + comma + closing


def _clipped(text: str) -> str:
    limit = 20 * MAX_SHOWN_VALUES
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text):,} characters)"
