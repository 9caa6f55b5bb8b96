"""Is this the right value? Type first, then shape, then finiteness, then numbers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.values.wire import MAX_SET_SIZE


@dataclass(frozen=True)
class Tolerance:
    """An entry passes within atol + rtol·|expected| + scale·(largest |expected| entry).

    Expected values of a whole-number or boolean type are always compared exactly.
    """

    rtol: float = 1e-6
    atol: float = 1e-9
    scale: float = 0.0

    def allowed(self, expected: np.ndarray) -> np.ndarray:
        if expected.dtype.kind != "f":
            return np.zeros(expected.shape)
        size = np.where(np.isfinite(expected), np.abs(expected), 0.0)
        return np.asarray(self.atol + self.rtol * size + self.scale * size.max(initial=0.0))

    def __str__(self) -> str:
        terms = [
            (self.atol, ""),
            (self.rtol, " of the expected value"),
            (self.scale, " of the largest expected entry"),
        ]
        return " + ".join(f"{size:g}{of}" for size, of in terms if size) or "exact"


@dataclass(frozen=True)
class Mismatch:
    """One way in which a result, or one part of a tuple of results, is wrong."""

    kind: str  # "type", "shape", "value" or "set"
    message: str
    expected: Any
    got: Any
    wrong: np.ndarray | None = None  # for numbers of the right shape: which entries


def compare(expected: Any, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    """What is wrong with plain `got`; nothing if it is any honest spelling of `expected`."""
    if isinstance(expected, tuple):
        return _compare_parts(expected, got, tolerance)
    if isinstance(expected, set):
        return _compare_sets(expected, got)
    if isinstance(expected, str):
        if not isinstance(got, str):
            return [_wrong_type("a string", expected, got)]
        return [] if got == expected else [Mismatch("value", "wrong value", expected, got)]
    if isinstance(expected, int) and isinstance(got, (int, float)):
        # Python compares whole numbers of any size exactly; numpy would round them.
        return [] if got == expected else [Mismatch("value", "wrong value", expected, got)]
    return _compare_numbers(expected, got, tolerance)


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as an array, if it is a number or a rectangular nest of numbers."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and all(isinstance(x, (int, float)) for x in array.flat):
            return array.astype(float)
    except (ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "bif" else None


def kind_of(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, (int, float, np.ndarray)):
        return "a single number"
    if isinstance(value, str):
        return "a string"
    return f"a {type(value).__name__} of length {len(value)}"


def _wrong_type(wanted: str, expected: Any, got: Any) -> Mismatch:
    advice = " (printing a value does not return it)" if got is None else ""
    return Mismatch("type", f"expected {wanted}, got {kind_of(got)}{advice}", expected, got)


def _compare_parts(expected: tuple[Any, ...], got: Any, tolerance: Tolerance) -> list[Mismatch]:
    if not isinstance(got, (tuple, list, np.ndarray)) or len(got) != len(expected):
        return [_wrong_count(expected, got)]
    parts = got.tolist() if isinstance(got, np.ndarray) and got.ndim == 1 else got
    mismatches = [
        replace(mismatch, message=f"result {i} of {len(expected)}: {mismatch.message}")
        for i, (want, have) in enumerate(zip(expected, parts), 1)
        for mismatch in compare(want, have, tolerance)
    ]
    if isinstance(got, np.ndarray) and any(mismatch.kind == "shape" for mismatch in mismatches):
        # Most likely one of the results, whose length only happens to be their number.
        message = _wrong_count(expected, got).message
        return [replace(mismatch, message=message) for mismatch in mismatches]
    return mismatches


def _wrong_count(expected: tuple[Any, ...], got: Any) -> Mismatch:
    wanted = f"{len(expected)} results"
    if got is None or isinstance(got, (tuple, list)):
        return _wrong_type(wanted, expected, got)
    return Mismatch("type", f"expected {wanted}, got only one: {kind_of(got)}", expected, got)


def _compare_sets(expected: set[Any], got: Any) -> list[Mismatch]:
    if not isinstance(got, (set, list, tuple, np.ndarray)):
        return [_wrong_type("a set", expected, got)]
    if len(got) > max(MAX_SET_SIZE, len(expected)):
        return [_wrong_type(f"{len(expected)} members", expected, got)]
    try:
        members = {_as_member(item) for item in got}
    except TypeError:
        return [_wrong_type("a set of numbers or tuples", expected, got)]
    if members != expected:
        counts = f"{len(expected - members)} missing, {len(members - expected)} extra"
        return [Mismatch("set", f"wrong members: {counts}", expected, members)]
    if len(got) != len(members):
        return [Mismatch("type", "the right members, but some are repeated", expected, got)]
    return []


def _as_member(item: Any) -> Any:
    if isinstance(item, (np.ndarray, np.generic)):
        item = item.tolist()
    if isinstance(item, (list, tuple)):
        return tuple(_as_member(part) for part in item)
    # True and 1.0 equal 1 already; this makes them print and sort alike too.
    whole = isinstance(item, bool) or (isinstance(item, float) and item.is_integer())
    return int(item) if whole else item


def _compare_numbers(expected: Any, got: Any, tolerance: Tolerance) -> list[Mismatch]:
    want, have = np.asarray(expected), as_numbers(got)
    wanted = f"an array of shape {want.shape}" if want.ndim else "a single number"
    if have is None:
        return [_wrong_type(wanted, expected, got)]
    if have.shape != want.shape:
        return [Mismatch("shape", f"expected {wanted}, got {kind_of(have)}", want, have)]
    with np.errstate(all="ignore"):
        # Equality lets an expected infinity pass; NaN fails both tests.
        right = have == want
        if want.dtype.kind == "f":
            right = right | (np.abs(have - want) <= tolerance.allowed(want))
    if right.all():
        return []
    wrong = np.asarray(~right)
    message = f"{wrong.sum()} of {wrong.size} entries differ" if want.ndim else "wrong value"
    if not np.isfinite(have[wrong]).all():
        message += ": got NaN or infinity"
    return [Mismatch("value", message, want, have, wrong)]
