"""Describing a failed case as a Diff, which every terminal, page and platform then draws."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout.messages import Message, Translatable, authored, clauses, joined, say
from heldout.values.call import Call
from heldout.values.case import Case, Verdict
from heldout.values.compare import Mismatch, describe_type
from heldout.values.objects import Code, Frame, entries_of
from heldout.values.patterns import find_pattern

MAX_SHOWN_VALUES = 150
MAX_GRID_ROWS = 20
MAX_GRID_COLUMNS = 8

_BRACKETS: dict[type, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}")}


@dataclass(frozen=True)
class Grid:
    """The expected and actual entries of an array, side by side.

    A large array is cut down, and the rows and columns that differ are the first to be kept.
    """

    rows: list[Translatable]
    columns: list[Translatable]
    expected: list[list[str]]  # as text that float() reads
    got: list[list[str]]
    wrong: list[list[bool]]
    is_table: bool = False
    note: Translatable = ""  # says so when rows or columns are left out


@dataclass(frozen=True)
class Diff:
    """A description of a failed case: its input, the expected result, and what went wrong.

    All of its text is unescaped and may come from the student, so escape it before showing it.
    """

    call: str  # the function's or experiment's name
    inputs: list[tuple[str, Translatable]]
    kind: str  # of the Mismatch, or of the Outcome if nothing was returned
    message: Translatable
    expected: Translatable
    got: Translatable = ""
    tolerance: Translatable = ""
    pattern: Translatable = ""
    grid: Grid | None = None
    missing: list[Translatable] = field(default_factory=list)
    extra: list[Translatable] = field(default_factory=list)
    # If the call raised, `code` is the code around that place, and `line` counts from 1 within it.
    code: str = ""
    line: int = 0
    setup: str = ""  # the author's code in the call: functions among its inputs, and its `using`


def smallest_failure(verdicts: Sequence[Verdict]) -> Verdict | None:
    """Return the failed case that is easiest to work through by hand, or None if all passed.

    A case with wrong numbers is preferred to one that only has the wrong form.
    """
    return min((v for v in verdicts if not v.passed), key=_failure_rank, default=None)


def _failure_rank(verdict: Verdict) -> tuple[bool, bool, bool, int]:
    """Return a sort key that puts first the failure that is most useful to show, and smallest."""
    call = verdict.case.call
    size = sum(v.size if isinstance(v, np.ndarray) else 1 for v in call.arguments.values())
    return verdict.right_numbers, verdict.outcome.kind == "not run", call.experiment, size


def make_diff(verdict: Verdict, others: Sequence[Verdict] = ()) -> Diff:
    """Describe a failed case. `others`, from the same task, help to show a pattern."""
    case, outcome, arguments = verdict.case, verdict.outcome, verdict.case.call.arguments
    inputs = [(name, _shown_input(value)) for name, value in arguments.items()]
    # A judge says in words what is wanted, so leave out code that cut-short inputs could not run.
    is_cut = case.judged_by and [text for _, text in inputs] != [*map(as_code, arguments.values())]
    wanted, setup = _expected_text(case), "" if is_cut else setup_code(case.call)
    diff = Diff(case.call.name, inputs, outcome.kind, outcome.message, wanted, setup=setup)
    if not verdict.mismatches:
        return diff
    first = verdict.mismatches[0]
    peers = [v.mismatches[0] for v in others if v.mismatches and _can_show_pattern(v)]
    pattern = find_pattern(first, [] if case.call.experiment else peers)
    diff = replace(
        diff,
        kind=first.kind,
        message=clauses(dict.fromkeys(mismatch.message for mismatch in verdict.mismatches)),
        got=show(outcome.value),
        pattern="" if first.path or _expects_discrete_value(verdict) else pattern,
    )
    if first.kind == "set":
        missing, extra = first.expected - first.got, first.got - first.expected
        return replace(diff, missing=_shown_members(missing), extra=_shown_members(extra))
    if first.kind != "value":
        return diff
    rounded = np.asarray(first.expected).dtype.kind == "f"
    tolerance = case.tolerance.in_words() if rounded else say("exact match")
    return replace(diff, tolerance=tolerance, grid=_mismatch_grid(first, case.labels))


def _expected_text(case: Case) -> str:
    """Return what a case expects, as text: an error, a judge's requirement, or a value."""
    if case.raises:
        return say("raises {error}", error=case.raises)
    if case.judged_by:
        return authored(case.judged_by.text)
    if case.call.in_place == "judged":
        return show(case.expected) + say(" (its arguments, after the call)")
    return show(case.expected)


def setup_code(call: Call) -> str:
    """Return the author's code that a student needs in order to make the call themselves."""
    sources = [code.source for code in code_in([call.arguments, call.using]) if code.source]
    if any(re.search(r"\bsay\(", source) for source in sources):
        sources.insert(0, "from kit import say")  # so that it runs when pasted into a cell
    if call.using:
        sources.append(f"{call.using.name}({', '.join([call.name, *call.arguments])})")
    return _clipped("\n".join(dict.fromkeys(sources)))


def code_in(value: Any) -> list[Code]:
    """Return the parts of a plain value that are stored as code."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = [*value.flat]
    if isinstance(value, (list, tuple, set, dict)):
        items = value.items() if isinstance(value, dict) else _in_order(value)
        return [code for item in items for code in code_in(item)]
    return [value] if isinstance(value, Code) else []


def _can_show_pattern(verdict: Verdict) -> bool:
    """Return whether a failed case's numbers can help to show a pattern, such as an offset."""
    nested = verdict.mismatches[0].path
    return not verdict.case.call.experiment and not nested and not _expects_discrete_value(verdict)


def _expects_discrete_value(verdict: Verdict) -> bool:
    """Return whether the wrong value should be one integer, string or entry of an argument.

    Such a value is chosen and not computed, so it has no sign or offset to get wrong.
    """
    first = verdict.mismatches[0]
    if first.kind != "value" or np.ndim(first.expected):
        return False
    lists = [v for v in verdict.case.call.arguments.values() if isinstance(v, (np.ndarray, list))]
    offered = (np.ravel(v).tolist() if isinstance(v, np.ndarray) else v for v in lists)
    expected = np.asarray(first.expected).item()
    return not isinstance(expected, float) or any(
        isinstance(entry, (int, float)) and entry == expected for v in offered for entry in v
    )


def _shown_members(members: set[Any]) -> list[str]:
    """Return the first few members of a set as sorted text, and a count of any others."""
    shown = sorted(show(member) for member in members)
    rest = len(shown) - MAX_GRID_ROWS
    return shown[:MAX_GRID_ROWS] + ([say("and {n} more", n=rest)] if rest > 0 else [])


def _mismatch_grid(mismatch: Mismatch, labels: list[list[str]] | None) -> Grid | None:
    """Return the Grid for a vector or matrix with wrong entries, or None for other mismatches."""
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
    sizes = {"rows": len(rows), "height": height, "columns": len(columns), "width": width}
    part = say("{rows} of {height} rows, {columns} of {width} columns", **sizes)
    return Grid(
        [row_names[i] for i in rows],
        [column_names[j] for j in columns],
        [[show(x) for x in row] for row in expected[window].astype(float).tolist()],
        [[show(x) for x in row] for row in got[window].astype(float).tolist()],
        wrong[window].tolist(),
        is_table=labels is not None,
        note="" if (len(rows), len(columns)) == wrong.shape else part,
    )


def as_code(value: Any) -> str:
    """Return Python that rebuilds a plain value exactly, where `np` is numpy and `pd` pandas."""
    if isinstance(value, Code):
        return value.name
    if isinstance(value, Frame):
        return _frame_code(value)
    if isinstance(value, np.ndarray):
        return _array_code(value)
    if isinstance(value, complex):
        return f"complex({as_code(value.real)}, {as_code(value.imag)})"
    if isinstance(value, float):
        return re.sub("inf|nan", r"np.\g<0>", repr(value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(k)}: {as_code(v)}" for k, v in value.items()) + "}"
    if not isinstance(value, (list, tuple, set)) or not value:
        return repr(value)
    return _bracketed(value, ", ".join(map(as_code, _in_order(value))))


def _array_code(array: np.ndarray) -> str:
    """Return a Python expression that rebuilds an array."""
    usual = {"float64": "float", "int64": "int", "bool": "bool"}.get(str(array.dtype))
    dtype = usual or repr(str(array.dtype))
    if not array.size:
        return f"np.zeros({array.shape}, dtype={dtype})"
    if array.dtype == object and not all(map(np.isscalar, array.flat)):  # np.array would unpack
        return f"np.fromiter({as_code([*array.flat])}, object).reshape({array.shape})"
    times = {"M": "str", "m": "int64"}.get(array.dtype.kind)
    entries = as_code((array.astype(times) if times else array).tolist())
    return f"np.array({entries})" if usual else f"np.array({entries}, dtype={dtype})"


def _frame_code(frame: Frame) -> str:
    """Return a Python expression that rebuilds a Frame as a pandas DataFrame or Series."""

    def series(column: tuple[Any, Any]) -> str:
        kind = column[0]
        dtype = repr(kind) if isinstance(kind, str) else f"pd.CategoricalDtype{as_code(kind)}"
        return f"pd.Series({as_code(entries_of(column))}, dtype={dtype})"

    if frame.is_series:
        text = f"{series(frame.columns[0])}.rename({as_code(frame.labels[0])})"
    else:
        pairs = (f"{as_code(k)}: {series(v)}" for k, v in zip(frame.labels, frame.columns))
        text = "pd.DataFrame({" + ", ".join(pairs) + "})"
    names = as_code(frame.index_names)
    if frame.index_names == [None] and as_code(frame.rows) == str([*range(len(frame.rows))]):
        return text
    levels = ", ".join(map(series, frame.index))
    if len(frame.index) > 1:
        return f"{text}.set_axis(pd.MultiIndex.from_arrays([{levels}], names={names}))"
    return f"{text}.set_axis(pd.Index({levels}, name={names[1:-1]}))"


def _frame_text(frame: Frame) -> str:
    """Return a Frame's size, and then its first rows and columns as aligned lines of text."""
    height, width = len(frame.rows), len(frame.columns)
    columns = [["", *map(show, frame.rows[:MAX_GRID_ROWS])]]
    for label, column in zip(frame.labels[:MAX_GRID_COLUMNS], frame.columns):
        entries = entries_of(column)[:MAX_GRID_ROWS]
        columns.append(["" if frame.is_series else show(label), *map(show, entries)])
    columns = [[text[:30] for text in column] for column in columns]
    widths = [max(map(len, column)) for column in columns]
    lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in zip(*columns)]
    size = say("a {kind} of {n} rows and {width} columns", kind=frame.kind, n=height, width=width)
    return joined([describe_type(frame) if frame.is_series else size, *lines], "{a}\n{b}")


def _shown_input(value: Any) -> str:
    """Return an argument as code to paste, or as a summary if it is a large array or Frame."""
    if isinstance(value, Frame) and len(value.rows) * len(value.columns) > MAX_SHOWN_VALUES:
        return show(value)
    if isinstance(value, np.ndarray) and value.size > MAX_SHOWN_VALUES:
        return show(value)
    return _clipped(as_code(value))


def show(value: Any) -> str:
    """Return a plain value as text to read: rounded, and complete unless it is very long."""
    if isinstance(value, float):
        return f"{value:.9g}"
    if isinstance(value, np.ndarray):
        if max(value.size, len(value)) > MAX_SHOWN_VALUES:
            start = show(value.ravel()[:6].tolist())[:-1] + ", ...]"
            return say("array of shape {shape}, starting {start}", shape=value.shape, start=start)
        return show(value.tolist())
    if isinstance(value, Frame):
        return _frame_text(value)
    if isinstance(value, dict):
        pairs = [show(k) + ": " + show(v) for k, v in list(value.items())[:MAX_SHOWN_VALUES]]
        return _clipped("{" + _with_commas(pairs, len(value)) + "}")
    if isinstance(value, set) and not value:
        return "set()"
    if not isinstance(value, (list, tuple, set)):
        return _clipped(repr(value))
    items = _in_order(value)
    text = _with_commas([show(item) for item in items[:MAX_SHOWN_VALUES]], len(items))
    return _clipped(_bracketed(value, text))


def _with_commas(texts: list[str], count: int) -> str:
    """Join the first few of `count` items with commas, and say so if there are more.

    The commas are Python's, in every language.
    """
    if count > len(texts):
        texts.append(say("... {n} in all", n=count))
    if not any(isinstance(text, Message) for text in texts):
        return ", ".join(texts)
    return joined([part for text in texts for part in (", ", text)][1:], "{a}{b}")


def _in_order(container: Any) -> Sequence[Any]:
    """Return a set's members in a repeatable order, and any other container unchanged."""
    return sorted(container, key=repr) if isinstance(container, set) else container


def _bracketed(container: Any, text: str) -> str:
    """Put `text` in the brackets that Python writes around this list, tuple or set."""
    comma = "," if isinstance(container, tuple) and len(container) == 1 else ""
    opening, closing = _BRACKETS[type(container)]
    return opening + text + comma + closing


def _clipped(text: str) -> str:
    """Return `text`, cut short and followed by its full length if it is very long."""
    limit = 20 * MAX_SHOWN_VALUES
    return text if len(text) <= limit else text[:limit] + say("... ({n:,} characters)", n=len(text))
