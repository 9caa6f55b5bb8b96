"""Comparing a result with the expected value: by type, then shape, finiteness and numbers."""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.messages import clauses, joined, say
from heldout.values.objects import Frame, entries_of
from heldout.values.wire import MAX_SET_SIZE


@dataclass(frozen=True)
class Tolerance:
    """How far a number may be from the expected one.

    An entry passes within atol + rtol·|expected| + scale·(largest |expected| entry). Expected
    values of a whole-number or boolean type are always compared exactly.
    """

    rtol: float = 1e-6
    atol: float = 1e-9
    scale: float = 0.0

    def allowed(self, expected: np.ndarray) -> np.ndarray:
        """Return the largest error that is allowed in each entry of `expected`."""
        if expected.dtype.kind != "f":
            return np.zeros(expected.shape)
        size = np.where(np.isfinite(expected), np.abs(expected), 0.0)
        return np.asarray(self.atol + self.rtol * size + self.scale * size.max(initial=0.0))

    def in_words(self) -> str:
        """Return the tolerance as a message, such as "1e-09 + 1e-06 of the expected value"."""
        terms = [
            (self.atol, f"{self.atol:g}"),
            (self.rtol, say("{share:g} of the expected value", share=self.rtol)),
            (self.scale, say("{share:g} of the largest expected entry", share=self.scale)),
        ]
        return joined((text for size, text in terms if size), "{a} + {b}") or say("exact match")


@dataclass(frozen=True)
class Mismatch:
    """One way in which a result, or one part of a tuple of results, is wrong."""

    kind: str  # "type", "shape", "value", "set", "content" (keys, labels, length) or "judged"
    message: str
    expected: Any
    got: Any
    wrong: np.ndarray | None = None  # for numbers of the right shape: which entries
    path: str = ""  # to the first difference inside a nest; `expected` and `got` are what is there
    symptom: str = ""  # a judge's name for this way of failing


def compare(expected: Any, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Return the ways in which the plain value `got` differs from `expected`, or [].

    Equivalent types, such as a list for an array, are no difference. An expected tuple stands for
    several results, which are compared one by one.
    """
    if isinstance(expected, tuple):
        return _compare_results(expected, got, tolerance)
    found = _compare_value(expected, got, tolerance)
    return [replace(m, message=_message_with_path(m)) if m.path else m for m in found]


def _message_with_path(mismatch: Mismatch) -> str:
    """Return a mismatch's message, prefixed with where in a nested value the difference is."""
    return say("at {path}: {message}", path=mismatch.path, message=mismatch.message)


def _expected_but_got(expected: str, got: str) -> str:
    """Return the message "expected ..., got ..."."""
    return say("expected {expected}, got {got}", expected=expected, got=got)


def _compare_value(expected: Any, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Compare two values by the expected one's type, and return at most the first mismatch."""
    if expected is None:
        return [] if got is None else [_wrong_type("None", expected, got)]
    if isinstance(expected, set):
        return _compare_sets(expected, got)
    if isinstance(expected, dict):
        return _compare_dicts(expected, got, tolerance)
    if isinstance(expected, Frame):
        return _compare_frames(expected, got, tolerance)
    if isinstance(expected, tuple) or (
        isinstance(expected, list) and not _fits_numeric_array(expected)
    ):
        return _compare_items(expected, got, tolerance)
    if isinstance(expected, str):
        if not isinstance(got, str):
            return [_wrong_type(say("a string"), expected, got)]
        return [] if got == expected else [Mismatch("value", say("wrong value"), expected, got)]
    if isinstance(expected, int) and isinstance(got, (int, float)):
        # Python compares whole numbers of any size exactly; numpy would round them.
        return [] if got == expected else [Mismatch("value", say("wrong value"), expected, got)]
    return _compare_numbers(expected, got, tolerance)


def as_numbers(value: Any) -> np.ndarray | None:
    """Return a number, or a rectangular nest or Frame of numbers, as an array, or else None."""
    if isinstance(value, Frame):
        columns = as_numbers([entries for _, entries in value.columns])
        return None if columns is None else columns[0] if value.is_series else columns.T
    if _holds_text(value):  # numpy would pad every entry to the length of the longest
        return None
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and all(isinstance(x, (int, float)) for x in array.flat):
            return array.astype(float)
    except (ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "bif" else None


def _holds_text(value: Any) -> bool:
    """Return whether a value is a string, or has one anywhere in its nested lists and tuples."""
    return isinstance(value, str) or (type(value) in (list, tuple) and any(map(_holds_text, value)))


def _fits_numeric_array(items: list[Any]) -> bool:
    """Return whether numpy can hold these items as numbers without rounding a huge integer."""
    numbers = as_numbers(items)
    return numbers is not None and (numbers.dtype.kind != "f" or not _holds_huge_integer(items))


def _holds_huge_integer(value: Any) -> bool:
    """Return whether a value is or holds an integer too large for a float to keep exactly."""
    if isinstance(value, (list, tuple)):
        return any(map(_holds_huge_integer, value))
    return isinstance(value, int) and abs(value) > 2**53


def brief_text(value: Any) -> str:
    """Return a plain value as short text for a message, abbreviated if it is long."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, Frame):
        return describe_type(value)
    return f"{value:.9g}" if isinstance(value, float) else reprlib.repr(value)


def describe_type(value: Any) -> str:
    """Describe a plain value's type and size in words, such as "a list of length 3"."""
    if value is None:
        return "None"
    if isinstance(value, np.ndarray) and value.ndim:
        return say("an array of shape {shape}", shape=value.shape)
    if isinstance(value, (int, float, np.ndarray)):
        return say("a single number")
    if isinstance(value, str):
        return say("a string")
    if isinstance(value, Frame):
        return say("a {kind} of {n} rows", kind=value.kind, n=len(value.rows))
    return say("a {kind} of length {n}", kind=type(value).__name__, n=len(value))


def _wrong_type(wanted: str, expected: Any, got: Any) -> Mismatch:
    """Return the mismatch for a result of the wrong type. `wanted` describes the right type."""
    advice = say(" (printing a value does not return it)") if got is None else ""
    return Mismatch("type", _expected_but_got(wanted, describe_type(got)) + advice, expected, got)


def _compare_results(expected: tuple[Any, ...], got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Compare each of a function's several results, and return the mismatches of them all."""
    if not isinstance(got, (tuple, list, np.ndarray)) or len(got) != len(expected):
        return [_wrong_count(expected, got)]
    parts = got.tolist() if isinstance(got, np.ndarray) and got.ndim == 1 else got
    mismatches = [
        replace(
            mismatch,
            message=say(
                "result {i} of {n}: {message}", i=i, n=len(expected), message=mismatch.message
            ),
        )
        for i, (want, have) in enumerate(zip(expected, parts), 1)
        for mismatch in compare(want, have, tolerance)
    ]
    if isinstance(got, np.ndarray) and any(mismatch.kind == "shape" for mismatch in mismatches):
        # The array is probably a single result, whose length happens to equal the count.
        message = _wrong_count(expected, got).message
        return [replace(mismatch, message=message) for mismatch in mismatches]
    return mismatches


def _wrong_count(expected: tuple[Any, ...], got: Any) -> Mismatch:
    """Return the mismatch for a function that did not return the expected number of results."""
    wanted = say("{n} results", n=len(expected))
    if got is None or isinstance(got, (tuple, list)):
        return _wrong_type(wanted, expected, got)
    message = say(
        "expected {expected}, got only one: {got}", expected=wanted, got=describe_type(got)
    )
    return Mismatch("type", message, expected, got)


def _first_difference(
    parts: Iterable[tuple[str, Any, Any]], tolerance: Tolerance
) -> list[Mismatch]:
    """Return the first mismatch among a container's parts, with its path, or [].

    Each of `parts` is a step of the path, such as "[2]", with the expected and actual values there.
    """
    for step, expected, got in parts:
        for found in _compare_value(expected, got, tolerance):
            message = found.message
            if found.kind == "value" and not np.ndim(found.expected):
                message = _expected_but_got(brief_text(found.expected), brief_text(found.got))
            elif found.kind == "type" and found.got is None:  # nothing to do with printing
                message = _expected_but_got(brief_text(found.expected), "None")
            return [replace(found, message=message, path=step + found.path)]
    return []


def _compare_items(expected: Any, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Compare two sequences item by item, and return the first difference or a wrong length."""
    if isinstance(got, Frame) and got.is_series:
        got = entries_of(got.columns[0])
    if not isinstance(got, (list, tuple, np.ndarray)):
        return [_wrong_type(describe_type(expected), expected, got)]
    items = got.tolist() if isinstance(got, np.ndarray) else got
    steps = (f"[{place}]" for place in range(len(expected)))
    found = _first_difference(zip(steps, expected, items), tolerance)
    if len(items) == len(expected):
        return found
    count = say("expected {expected} items, got {got}", expected=len(expected), got=len(items))
    if found:
        first = _message_with_path(found[0])
    elif len(items) < len(expected):
        first = say("the first missing is {item}", item=brief_text(expected[len(items)]))
    else:
        first = say("the first extra is {item}", item=brief_text(items[len(expected)]))
    return [Mismatch("content", clauses([count, first]), expected, got)]


def _compare_dicts(expected: dict[Any, Any], got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Compare two dicts' keys and then their values, and return at most the first mismatch."""
    if not isinstance(got, dict):
        return [_wrong_type(say("a dict"), expected, got)]
    if expected.keys() != got.keys():
        return [
            Mismatch("content", _label_difference(say("keys"), [*expected], [*got]), expected, got)
        ]
    parts = ((f"[{brief_text(key)}]", value, got[key]) for key, value in expected.items())
    return _first_difference(parts, tolerance)


def _label_difference(what: str, expected: list[Any], got: list[Any]) -> str:
    """Return a message on how two lists of keys or labels differ, given that they do."""
    wanted, given = ({repr(_as_member(x)): x for x in labels} for labels in (expected, got))
    missing = [label for text, label in wanted.items() if text not in given]
    extra = [label for text, label in given.items() if text not in wanted]
    lists = [
        say("missing {labels}", labels=brief_text(missing)) if missing else "",
        say("extra {labels}", labels=brief_text(extra)) if extra else "",
    ]
    if missing or extra:
        return say("wrong {what}: {lists}", what=what, lists=joined(lists))
    how = say("in another order") if len(expected) == len(got) else say("not as many times each")
    both = _expected_but_got(brief_text(expected), brief_text(got))
    return say("the right {what}, but {how}: {both}", what=what, how=how, both=both)


def _compare_frames(expected: Frame, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Compare two DataFrames or Series, and return at most the first mismatch.

    Labels, order and entries count. The types of columns, and the names of axes, do not.
    """
    if not isinstance(got, Frame) or got.is_series != expected.is_series:
        return [_wrong_type(say("a {kind}", kind=expected.kind), expected, got)]
    rows, problem = expected.rows, ""
    if not expected.is_series and _compare_items(expected.labels, got.labels, tolerance):
        problem = _label_difference(say("columns"), expected.labels, got.labels)
    elif _compare_items(rows, got.rows, tolerance):
        count = say("expected {expected} rows, got {got}", expected=len(rows), got=len(got.rows))
        labels = _label_difference(say("row labels"), rows, got.rows)
        problem = labels if len(rows) == len(got.rows) else clauses([count, labels])
    if problem:
        return [Mismatch("content", problem, expected, got)]
    for label, want, have in zip(expected.labels, expected.columns, got.columns):
        if _is_close_column(want[1], have[1], tolerance):
            continue
        column = "" if expected.is_series else f", {brief_text(label)}"
        steps = (f".loc[{brief_text(row)}{column}]" for row in rows)
        if found := _first_difference(zip(steps, entries_of(want), entries_of(have)), tolerance):
            return found
    return []


def _is_close_column(want: Any, have: Any, tolerance: Tolerance) -> bool:
    """Return whether two columns are both arrays, and agree within the tolerance.

    This is quicker than comparing entries, and lets the tolerance's `scale` see the whole column.
    """
    if not isinstance(want, np.ndarray) or not isinstance(have, np.ndarray):
        return False
    kept = ~(np.isnan(want) & np.isnan(have))
    return not _compare_numbers(want[kept], have[kept], tolerance)


def _compare_sets(expected: set[Any], got: Any) -> list[Mismatch]:
    """Compare a set with any collection, which must have the same members and no repeats."""
    if not isinstance(got, (set, list, tuple, np.ndarray)):
        return [_wrong_type(say("a set"), expected, got)]
    if len(got) > max(MAX_SET_SIZE, len(expected)):
        return [_wrong_type(say("{n} members", n=len(expected)), expected, got)]
    try:
        members = {_as_member(item) for item in got}
    except TypeError:
        return [_wrong_type(say("a set of numbers, strings or tuples"), expected, got)]
    if members != expected:
        counts = {"missing": len(expected - members), "extra": len(members - expected)}
        message = say("wrong members: {missing} missing, {extra} extra", **counts)
        return [Mismatch("set", message, expected, members)]
    if len(got) != len(members):
        return [Mismatch("type", say("the right members, but some are repeated"), expected, got)]
    return []


def _as_member(item: Any) -> Any:
    """Return an item in the form that a set holds: sequences as tuples, whole numbers as ints."""
    if isinstance(item, (np.ndarray, np.generic)):
        item = item.tolist()
    if isinstance(item, (list, tuple)):
        return tuple(_as_member(part) for part in item)
    # True and 1.0 equal 1 already; this makes them print and sort alike too.
    whole = isinstance(item, bool) or (isinstance(item, float) and item.is_integer())
    return int(item) if whole else item


def _compare_numbers(expected: Any, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """Compare a number or array by type, shape and entries, and return at most one mismatch."""
    want, have = np.asarray(expected), as_numbers(got)
    wanted = (
        say("an array of shape {shape}", shape=want.shape) if want.ndim else say("a single number")
    )
    if have is None and isinstance(expected, list):
        return _compare_items(expected, got, tolerance)
    if have is None:
        return [_wrong_type(wanted, expected, got)]
    if have.shape != want.shape:
        message = _expected_but_got(wanted, describe_type(have))
        if isinstance(expected, list) and want.ndim == have.ndim == 1:
            message = _compare_items(expected, have, tolerance)[0].message
        return [Mismatch("shape", message, want, have)]
    with np.errstate(all="ignore"):
        # Equality lets an expected infinity pass; NaN fails both tests.
        right = have == want
        if want.dtype.kind == "f":
            right = right | (np.abs(have - want) <= tolerance.allowed(want))
    if right.all():
        return []
    wrong = np.asarray(~right)
    if want.ndim:
        message = say("{wrong} of {n} entries differ", wrong=wrong.sum(), n=wrong.size)
    else:
        message = say("wrong value")
    if not np.isfinite(have[wrong]).all():
        message += say(": got NaN or infinity")
    return [Mismatch("value", message, want, have, wrong)]
