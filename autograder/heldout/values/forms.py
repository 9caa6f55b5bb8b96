"""Handling right numbers in the wrong form: a column for a vector, or an array for a number.

Two arrays differ only in form if they are equal once their axes of length 1 are dropped.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from heldout.values.compare import as_numbers
from heldout.values.wire import plain

# For one function: from the number of axes of each argument to that of its result, or of each of
# its results. It holds no expected value, so the student's process may have it.
Form = dict[tuple[int, ...], int | tuple[int, ...]]


def reshaped(expected: Any, got: Any) -> Any:
    """Return plain `got` in the shape of `expected` if it differs only in form, else unchanged."""
    if isinstance(expected, tuple):
        parts = split_results(got, len(expected))
        return tuple(map(reshaped, expected, parts)) if parts else got
    want, have = as_numbers(expected), as_numbers(got)
    if want is None or have is None or want.shape == have.shape:
        return got
    return plain(have.reshape(want.shape)) if want.squeeze().shape == have.squeeze().shape else got


def split_results(value: Any, count: int) -> list[Any]:
    """Return the `count` results in a tuple, list or array, or [] if it has another number."""
    if isinstance(value, np.ndarray):
        value = list(value if len(value) == count else np.atleast_1d(value.squeeze()))
    return list(value) if isinstance(value, (tuple, list)) and len(value) == count else []


def learn_form(calls: Iterable[tuple[Iterable[Any], Any]]) -> Form:
    """Return a function's Form, given pairs of its arguments and its right result.

    Where the pairs disagree about the result's axes, the Form has no entry.
    """
    seen: dict[tuple[int, ...], set[int | tuple[int, ...]]] = {}
    for arguments, result in calls:
        parts = result if isinstance(result, tuple) else [result]
        if any(isinstance(part, (set, str)) for part in parts):
            return {}  # a set may come as a list of lists, whose axes mean nothing
        axes = tuple(map(_axis_count, parts)) if isinstance(result, tuple) else _axis_count(result)
        seen.setdefault(tuple(map(_axis_count, arguments)), set()).add(axes)
    return {key: found.pop() for key, found in seen.items() if len(found) == 1}


def drop_extra_axes(form: Form, arguments: Sequence[Any], result: Any) -> Any:
    """Return `result` without the axes of length 1 that a right one would not have."""
    axes = form.get(tuple(map(_axis_count, arguments)))
    if not isinstance(axes, tuple):
        return result if axes is None else _with_axes(result, axes)
    parts = split_results(result, len(axes))
    return tuple(map(_with_axes, parts, axes)) if parts else result


def _axis_count(value: Any) -> int:
    """Return the number of axes of an array or a nested list. Anything else has 0."""
    if isinstance(value, (list, tuple)):
        return 1 + (_axis_count(value[0]) if value else 0)
    return value.ndim if isinstance(value, np.ndarray) else 0


def _with_axes(value: Any, axes: int) -> Any:
    """Return `value` with only `axes` axes, if dropping some of length 1 can achieve that."""
    array = as_numbers(value) if _axis_count(value) > axes else None
    if array is None:
        return value
    units = [axis for axis, length in enumerate(array.shape) if length == 1]
    if len(units) < array.ndim - axes:
        return value
    array = array.squeeze(tuple(units[axes - array.ndim :]))
    return array if array.ndim else array.item()
