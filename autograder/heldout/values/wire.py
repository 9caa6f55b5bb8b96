"""Copying values as plain data and sending them as JSON.

Nothing else comes back from a student's process.
"""

import base64
import json
import math
import re
import sys
from collections.abc import Callable, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from heldout.messages import say
from heldout.values.objects import Code, Frame, from_pandas, is_pandas

MAX_MESSAGE_BYTES = 4_000_000
MAX_DEPTH = 12
MAX_ITEMS = 200_000
MAX_ARGUMENT_ITEMS = 2_000_000  # these come from the author
# Members can be chosen to collide, which makes building a set quadratic.
MAX_SET_SIZE = 4096
MAX_INT_BITS = 13_000  # Python refuses to print much more

_DTYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8"}
# Arguments keep any of these dtypes. In results they become one of the above, or a list.
_KEPT_DTYPE = re.compile(r"[<>|](?:[biuf][1248]|c8|c16|[US]\d{1,6}|[Mm]8(?:\[[A-Za-z]{1,2}\])?|O)")
# Random draws give np.float64, np.int64 and np.str_, which become Python's equal values.
_ARGUMENT_TYPES = (type(None), bool, int, float, list, tuple, set, dict, np.float64, np.int64)


class NotPlain(ValueError):
    """A value that is not plain data. `cause` is a code that `not_plain_text` puts into words."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail

    def __str__(self) -> str:
        return str(not_plain_text(self.cause, self.detail))


def not_plain_text(cause: str, detail: str) -> str:
    """Describe a value that is not plain data, in words that complete "returned ..."."""
    texts = {
        "items": say("more than {most} values", most=detail),
        "depth": say("containers nested more than {most} deep", most=MAX_DEPTH),
        "complex": say("complex numbers"),
        "members": say("a set or dict of more than {most:,} members", most=MAX_SET_SIZE),
        "object": say("a {kind} object, which is not plain data", kind=detail),
        "table": say("a table whose parts do not fit together"),
        "member": say("a set or dict with containers other than tuples as members"),
        "bits": say("a whole number of more than {most:,} bits", most=MAX_INT_BITS),
        "bytes": say("a result that is far too large"),
    }
    return texts.get(cause) or say("something that could not be read")


def plain(value: object) -> Any:
    """Copy `value` as built-in numbers, strings, containers and real numpy arrays."""
    return _Copier().copy(value, 0)


def plain_typed(value: object) -> Any:
    """Copy as `plain` does, but keep arrays' dtypes, for values that code will be called with."""
    return _Copier(keep_dtypes=True).copy(value, 0)


def plain_arguments(value: object, as_source: Callable[[Any], Code] | None = None) -> Any:
    """Copy an author's values so that `live_arguments` gives them back with their own types.

    `as_source` makes any value that is not plain data into code, or refuses it.
    """
    return _ArgumentCopier(MAX_ARGUMENT_ITEMS, as_source, keep_dtypes=True).copy(value, 0)


def plain_with_pandas(value: object) -> Any:
    """Copy a result for code to work on: as `plain` does, but with real pandas objects."""
    return _Copier(as_pandas=True).copy(value, 0)


def typed_with_pandas(value: object) -> Any:
    """Copy as `live` does, but keep arrays' dtypes."""
    return _Copier(as_pandas=True, keep_dtypes=True).copy(value, 0)


def live_arguments(value: object) -> Any:
    """Copy an author's values as `typed_with_pandas` does, and load any stored as Code."""
    return _Copier(MAX_ARGUMENT_ITEMS, Code.load, as_pandas=True, keep_dtypes=True).copy(value, 0)


class _Copier:
    """A deep copier into plain data, which raises NotPlain past the limits on size and depth.

    `max_items` limits the number of items, `convert_code` is applied to callables and to Code, and
    `as_pandas` gives pandas objects in place of Frames.
    """

    def __init__(
        self,
        max_items: int = MAX_ITEMS,
        convert_code: Callable[[Any], Any] | None = None,
        as_pandas: bool = False,
        keep_dtypes: bool = False,
    ) -> None:
        self.items, self.keep_dtypes = 0, keep_dtypes
        self.max_items, self.convert_code, self.as_pandas = max_items, convert_code, as_pandas

    def count(self, items: int) -> None:
        """Add to the number of items copied, and raise NotPlain if that passes the limit."""
        self.items += items
        if self.items > self.max_items:
            raise NotPlain("items", f"{self.max_items:,}")

    def copy(self, value: Any, depth: int) -> Any:
        """Return a plain copy of any value, which lies `depth` containers deep."""
        if value is None or type(value) in (float, bool):
            return value
        if isinstance(value, (float, np.floating)):
            return float(value)
        if isinstance(value, (int, np.integer)):
            return _checked_integer(int(value))
        if type(value) is list and depth <= MAX_DEPTH:  # common, and the tests below are slow
            self.count(len(value))
            return [self.copy(item, depth + 1) for item in value]
        if _is_bits(value):
            self.count(len(value))
            return value
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, str):
            self.count(len(value))
            return str(value).encode(errors="replace").decode()
        if depth > MAX_DEPTH:
            raise NotPlain("depth")
        if isinstance(value, np.ndarray):
            return self.copy_array(np.asarray(value), depth)
        if isinstance(value, (Real, Decimal)):
            return float(value)
        if isinstance(value, (complex, np.complexfloating)):
            return self.copy_array(np.asarray(value), depth)
        return self.copy_container(value, depth + 1)

    def copy_array(self, value: np.ndarray, depth: int) -> Any:
        """Copy an array. Unless dtypes are kept, it gets a standard one or becomes a list."""
        # An empty array may claim any number of rows, and walking them would take for ever.
        self.count(value.size or math.prod(max(n, 1) for n in value.shape))
        if self.keep_dtypes and value.dtype.kind == "O":
            return _object_array([self.copy(item, depth + 1) for item in value.flat], value.shape)
        if self.keep_dtypes and _KEPT_DTYPE.fullmatch(value.dtype.str):
            self.count(value.size * (value.itemsize // 32))  # for long strings
            return value.copy("K")
        if value.dtype.kind == "c":
            if value.imag.any():
                raise NotPlain("complex")
            value = value.real
        if value.ndim == 0 or value.dtype.kind not in _DTYPES:
            return self.copy(value.tolist(), depth + 1)
        return value.astype(_DTYPES[value.dtype.kind])

    def copy_container(self, value: Any, depth: int) -> Any:
        """Copy a collection as a dict, set, tuple or list. Other objects go to `copy_object`."""
        if not isinstance(value, (Sequence, Set, Mapping, ValuesView)):
            return self.copy_object(value, depth)
        self.count(len(value))
        if isinstance(value, (Set, Mapping)) and len(value) > MAX_SET_SIZE:
            raise NotPlain("members")
        if isinstance(value, Mapping):
            return {self.copy_member(k, depth): self.copy(v, depth) for k, v in value.items()}
        if isinstance(value, Set):
            return {self.copy_member(item, depth) for item in value}
        items = [self.copy(item, depth) for item in value]
        return tuple(items) if isinstance(value, tuple) else items

    def copy_object(self, value: Any, depth: int) -> Any:
        """Copy code or a pandas object, and raise NotPlain for any other object."""
        if self.convert_code and (callable(value) or isinstance(value, Code)):
            return self.convert_code(value)
        if isinstance(value, Frame) or is_pandas(value):
            return self.copy_frame(value if isinstance(value, Frame) else from_pandas(value), depth)
        if type(value).__module__.startswith("pandas") and hasattr(value, "tolist"):
            return self.copy(value.tolist(), depth)  # an Index, or what `unique` returns
        raise NotPlain("object", type(value).__name__)

    def copy_frame(self, value: Frame, depth: int) -> Any:
        """Copy a Frame, or raise NotPlain if its parts do not fit together."""
        parts = _Copier(self.max_items)  # a table notes its columns' types by itself
        frame = Frame(*(parts.copy(part, depth) for part in value.parts))
        self.count(parts.items)
        if not frame.is_sound():
            raise NotPlain("table")
        return frame.to_pandas() if self.as_pandas else frame

    def copy_member(self, value: Any, depth: int) -> Any:
        """Copy a set's member or a dict's key, which must still be hashable afterwards."""
        member = self.copy(value, depth)
        try:
            hash(member)
        except TypeError:
            raise NotPlain("member") from None
        return member


class _ArgumentCopier(_Copier):
    """A copier that keeps exact types, where `_Copier` would settle for an equal value.

    A value that would not come back as it was goes to `convert_code`, or is refused.
    """

    def copy(self, value: Any, depth: int) -> Any:
        """Copy a value if its type can be restored. Otherwise store it as code, or refuse it."""
        if is_pandas(value) and self.convert_code:
            frame = super().copy(value, depth)
            return frame if frame.restores(value) else self.convert_code(value)
        kind = type(value)
        is_text = kind in (str, np.str_) and not re.search("[\ud800-\udfff]", value)
        is_array = (
            kind is np.ndarray and value.dtype.isnative and _KEPT_DTYPE.fullmatch(value.dtype.str)
        )
        if kind in _ARGUMENT_TYPES or is_text or is_array or is_pandas(value):
            return super().copy(value, depth)
        if self.convert_code is None:
            raise NotPlain("object", kind.__name__)
        return self.convert_code(value)


def _object_array(items: list[Any], shape: Sequence[int]) -> np.ndarray:
    """Return an array of dtype object that holds `items`, without unpacking nested ones."""
    return np.fromiter(items, object, len(items)).reshape(shape)


def _is_bits(value: Any) -> bool:
    """Return whether a value is a tuple of 0s and 1s, which needs no copying item by item.

    Sets of such tuples are the largest common results.
    """
    return type(value) is tuple and set(map(type, value)) <= {int, bool} and set(value) <= {0, 1}


def _checked_integer(number: int) -> int:
    """Return an integer unchanged, or raise NotPlain if it has too many bits."""
    if number.bit_length() > MAX_INT_BITS:
        raise NotPlain("bits")
    return number


def encode(value: Any) -> Any:
    """Turn the result of `plain` into what `json` can write. Equal sets encode equally."""
    if isinstance(value, np.ndarray):
        kind, dtype, shape = value.dtype.kind, value.dtype.str, list(value.shape)
        if kind == "O":
            return {"array": [dtype, shape, encode(list(value.flat))]}
        data = base64.b64encode(value.tobytes()).decode()
        return {"array": [kind if dtype == _DTYPES.get(kind) else dtype, shape, data]}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": list(value if _is_bits(value) else map(encode, value))}
    if isinstance(value, set):
        return {"set": [encode(item) for item in sorted(value, key=repr)]}
    if isinstance(value, dict):
        return {"dict": [[encode(k), encode(v)] for k, v in value.items()]}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, Frame):
        return {"frame": encode(value.parts)}
    if isinstance(value, Code):
        return {"code": [value.name, value.source]}
    return value


def decode(data: Any, depth: int = 0) -> Any:
    """Undo `encode`, for trusted data only. Use `loads` for anything else."""
    if not isinstance(data, (list, dict)):
        return data
    if depth > 2 * MAX_DEPTH:
        raise NotPlain("depth")
    if isinstance(data, list):
        return [decode(item, depth + 1) for item in data]
    ((tag, body),) = data.items()
    if tag == "tuple":
        return tuple([decode(item, depth + 1) for item in body])
    if tag == "array":
        return _decode_array(depth, *body)
    if tag == "float":
        return float(body)
    if tag == "frame":
        return Frame(*decode(body, depth + 1))
    if tag == "code":
        return Code(*body)  # `loads` goes on to refuse it
    if tag not in ("set", "dict") or len(body) > MAX_SET_SIZE:
        raise NotPlain("garbled")
    members = [decode(item, depth + 1) for item in body]
    return set(members) if tag == "set" else dict(members)


def _decode_array(depth: int, kind: str, shape: list[int], data: Any) -> np.ndarray:
    """Rebuild an array from the parts that `encode` wrote. Raises NotPlain for a bad dtype."""
    if not _KEPT_DTYPE.fullmatch(dtype := _DTYPES.get(kind, kind)):
        raise NotPlain("garbled")
    if dtype.endswith("O"):
        return _object_array(decode(list(data), depth + 1), shape)
    raw = base64.b64decode(data)
    if dtype[1] == "U" and np.frombuffer(raw, f"{dtype[0]}u4").max(initial=0) > sys.maxunicode:
        raise NotPlain("garbled")
    return np.frombuffer(raw, dtype).reshape(shape).copy()


def dumps(value: Any) -> bytes:
    """Return the result of `plain` as one line of ASCII JSON."""
    return json.dumps(encode(value)).encode()


def loads(message: bytes, copy: Callable[[Any], Any] = plain) -> Any:
    """Parse untrusted bytes from `dumps` and pass them through `copy`, or raise NotPlain."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise NotPlain("bytes")
    try:
        return copy(decode(json.loads(message)))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise NotPlain("garbled") from error
