"""Copying a value between two processes as JSON, with its exact type.

`values.wire` turns every honest spelling of a result into one plain form. An instructor's test may
ask for the type itself, so here a value is taken apart into plain parts, and made again by one of
a fixed list of constructors. The sender chooses only the parts.
"""

import base64
import collections
import datetime
import decimal
import fractions
import importlib
import pathlib
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from heldout.values import wire

MAX_COPIED_ITEMS = 2_000_000  # 32 bytes of an array or a string count as one
MAX_COPIED_DEPTH = 60

_SCALARS = {type(None), bool, float}
_CONTAINERS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


class TooLarge(Exception):
    """The value is over the limit on a copy."""


class _Recipe(NamedTuple):
    """How to copy one type: a function that takes a value apart, and one that builds it again."""

    parts: Callable[[Any], list[Any]]
    build: Callable[..., Any]


def _lazy_constructor(module: str, name: str) -> Callable[..., Any]:
    """Return a library's constructor, which is imported when it is first called."""
    return lambda *parts: getattr(importlib.import_module(module), name)(*parts)


def _entries(column: Any) -> Any:
    """Return the values of a pandas Series or Index, as a numpy or an extension array."""
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _series(entries: Any, index: Any, name: Any) -> Any:
    """Build a pandas Series that keeps the dtype of its entries."""
    return _lazy_constructor("pandas", "Series")(entries, index, entries.dtype, name)


def _frame(columns: list[Any], index: Any, labels: Any) -> Any:
    """Build a pandas DataFrame from its columns' entries, its index and its column labels."""
    series = {number: _series(entries, None, None) for number, entries in enumerate(columns)}
    table = _lazy_constructor("pandas", "DataFrame")(series, range(len(index)))
    return table.set_axis(index).set_axis(labels, axis=1)


def _index(entries: Any, name: Any, frequency: str | None) -> Any:
    """Build a pandas Index, with its frequency if it holds dates or durations."""
    index = importlib.import_module("pandas").Index(entries, dtype=entries.dtype, name=name)
    return type(index)(index, freq=frequency) if frequency and index.dtype.kind in "Mm" else index


def _multi_index(levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    return importlib.import_module("pandas").MultiIndex(levels, codes, names=names)


def _table(labels: list[str], columns: list[Any], formats: dict[str, Any]) -> Any:
    """Build a `datascience.Table` from its labels, columns and formats."""
    table = _lazy_constructor("datascience", "Table")()
    table._columns.update(zip(labels, columns))
    table._num_rows, table._formats = len(columns[0]) if columns else 0, formats
    return table


def _with_state(generator: Any, state: Any) -> Any:
    """Set the state of a Python or numpy random generator, and return the generator."""
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)
    return generator


def _expression(kind: str, *operands: Any) -> Any:
    """Build a SymPy expression of the named `kind`, or return the constant of that name.

    SymPy would evaluate a string as code, so every operand must be an expression already.
    """
    sympy = importlib.import_module("sympy")
    known = {
        "Tuple": sympy.Tuple,
        "ExprCondPair": sympy.functions.elementary.piecewise.ExprCondPair,
    }
    build = known.get(kind) or vars(sympy).get(kind) or getattr(sympy.S, kind)
    if not all(issubclass(type(operand), sympy.Basic) for operand in operands):
        raise TypeError("an operand is not an expression")
    if not isinstance(build, sympy.Basic) and not issubclass(build, sympy.Basic):
        raise TypeError("this is not a kind of expression")
    return build if isinstance(build, sympy.Basic) else build(*operands)


def _symbol(name: str, assumptions: dict[str, bool]) -> Any:
    """Build a SymPy symbol with its assumptions.

    `lambdify` writes a symbol's name into code, so a name that could be a call is refused.
    """
    if type(name) is not str or "(" in name:
        raise TypeError("this is not a symbol's name")
    return importlib.import_module("sympy").Symbol(name, **assumptions)


def _matrix(rows: int, columns: int, entries: list[Any]) -> Any:
    """Build a SymPy matrix from a flat list of entries, which must all be expressions."""
    return _lazy_constructor("sympy", "Matrix")(
        int(rows), int(columns), [*_expression("Tuple", *entries)]
    )


def _text_recipe(kind: Any) -> _Recipe:
    """Return a recipe that sends a value as its `str`, and builds it again by calling `kind`."""
    return _Recipe(lambda value: [str(value)], kind)


# By a type's package and name, or by the name that `_recipe_name` gives to a family of types.
_RECIPES = {
    "builtins.complex": _Recipe(lambda v: [v.real, v.imag], complex),
    "builtins.bytes": _Recipe(lambda v: [base64.b64encode(v).decode()], base64.b64decode),
    "builtins.bytearray": _Recipe(lambda v: [bytes(v)], bytearray),
    "builtins.range": _Recipe(lambda v: [v.start, v.stop, v.step], range),
    "builtins.slice": _Recipe(lambda v: [v.start, v.stop, v.step], slice),
    "builtins.ellipsis": _Recipe(lambda v: [], lambda: ...),
    "builtins.NotImplementedType": _Recipe(lambda v: [], lambda: NotImplemented),
    "builtins.dict_keys": _Recipe(lambda v: [[*v]], lambda keys: dict.fromkeys(keys).keys()),
    "builtins.dict_values": _Recipe(lambda v: [[*v]], lambda all: dict(enumerate(all)).values()),
    "builtins.dict_items": _Recipe(lambda v: [dict(v)], dict.items),
    "collections.Counter": _Recipe(lambda v: [dict(v)], collections.Counter),
    "collections.OrderedDict": _Recipe(lambda v: [dict(v)], collections.OrderedDict),
    "collections.defaultdict": _Recipe(
        lambda v: [v.default_factory, dict(v)], collections.defaultdict
    ),
    "collections.deque": _Recipe(lambda v: [[*v], v.maxlen], collections.deque),
    "datetime.date": _text_recipe(datetime.date.fromisoformat),
    "datetime.datetime": _text_recipe(datetime.datetime.fromisoformat),
    "datetime.time": _text_recipe(datetime.time.fromisoformat),
    "datetime.timedelta": _Recipe(
        lambda v: [v.days, v.seconds, v.microseconds], datetime.timedelta
    ),
    "decimal.Decimal": _text_recipe(decimal.Decimal),
    "fractions.Fraction": _Recipe(lambda v: [v.numerator, v.denominator], fractions.Fraction),
    "pathlib.PosixPath": _text_recipe(pathlib.Path),
    "random.Random": _Recipe(lambda v: [v.getstate()], lambda s: _with_state(random.Random(), s)),
    "numpy scalar": _Recipe(lambda v: [np.asarray(v)], lambda array: array[()]),
    "numpy dtype": _Recipe(lambda v: [v.str], np.dtype),
    "numpy objects": _Recipe(
        lambda v: [[*v.flat], v.shape],
        lambda items, shape: np.fromiter(items, object, len(items)).reshape(shape),
    ),
    "numpy.matrix": _Recipe(lambda v: [np.asarray(v)], np.matrix),
    "numpy.MaskedArray": _Recipe(lambda v: [v.data, v.mask], np.ma.MaskedArray),
    "numpy.Polynomial": _Recipe(lambda v: [v.coef, v.domain, v.window], np.polynomial.Polynomial),
    "numpy.RandomState": _Recipe(
        lambda v: [v.get_state()], lambda state: _with_state(np.random.RandomState(), state)
    ),
    "numpy.Generator": _Recipe(
        lambda v: [v.bit_generator.state], lambda state: _with_state(np.random.default_rng(), state)
    ),
    "pandas.Series": _Recipe(lambda v: [_entries(v), v.index, v.name], _series),
    "pandas.DataFrame": _Recipe(
        lambda v: [[_entries(column) for _, column in v.items()], v.index, v.columns], _frame
    ),
    "pandas.RangeIndex": _Recipe(
        lambda v: [v.start, v.stop, v.step, None, False, v.name],
        _lazy_constructor("pandas", "RangeIndex"),
    ),
    "pandas.MultiIndex": _Recipe(lambda v: [[*v.levels], [*v.codes], [*v.names]], _multi_index),
    "pandas index": _Recipe(lambda v: [_entries(v), v.name, getattr(v, "freqstr", None)], _index),
    "pandas.Categorical": _Recipe(
        lambda v: [v.codes, v.categories, v.ordered],
        lambda *parts: importlib.import_module("pandas").Categorical.from_codes(*parts),
    ),
    "pandas array": _Recipe(
        lambda v: [v.astype(object), v.dtype], _lazy_constructor("pandas", "array")
    ),
    "pandas dtype": _text_recipe(_lazy_constructor("pandas.api.types", "pandas_dtype")),
    "pandas.Timestamp": _Recipe(
        lambda v: [v.to_datetime64(), v.tz and str(v.tz)],
        lambda utc, zone: (
            _lazy_constructor("pandas", "Timestamp")(utc)
            .tz_localize(zone and "UTC")
            .tz_convert(zone)
            if zone
            else _lazy_constructor("pandas", "Timestamp")(utc)
        ),
    ),
    "pandas.Timedelta": _Recipe(
        lambda v: [v.to_timedelta64()], _lazy_constructor("pandas", "Timedelta")
    ),
    "pandas.Period": _Recipe(lambda v: [str(v), v.freqstr], _lazy_constructor("pandas", "Period")),
    "pandas.Interval": _Recipe(
        lambda v: [v.left, v.right, v.closed], _lazy_constructor("pandas", "Interval")
    ),
    "pandas.NAType": _Recipe(lambda v: [], lambda: importlib.import_module("pandas").NA),
    "pandas.NaTType": _Recipe(lambda v: [], lambda: importlib.import_module("pandas").NaT),
    "datascience.Table": _Recipe(lambda v: [[*v.labels], [*v.columns], dict(v._formats)], _table),
    "scipy sparse": _Recipe(
        lambda v: [
            v.format,
            "array" in type(v).__name__,
            (v.tocoo().data, v.tocoo().coords),
            v.shape,
        ],
        lambda form, is_array, entries, shape: _lazy_constructor(
            "scipy.sparse", "coo_array" if is_array else "coo_matrix"
        )(entries, shape).asformat(form),
    ),
    "sympy.Symbol": _Recipe(
        lambda v: [v.name, v.assumptions0],
        _symbol,
    ),
    "sympy.Float": _Recipe(
        lambda v: [float(v)], lambda x: _lazy_constructor("sympy", "Float")(float(x))
    ),
    "sympy rational": _Recipe(
        lambda v: [v.p, v.q], lambda p, q: _lazy_constructor("sympy", "Rational")(int(p), int(q))
    ),
    "sympy.MutableDenseMatrix": _Recipe(lambda v: [v.rows, v.cols, [*v]], _matrix),
    "sympy expression": _Recipe(lambda v: [type(v).__name__, *v.args], _expression),
}
_FAMILIES = {
    "numpy.generic": "numpy scalar",
    "numpy.dtype": "numpy dtype",
    "pandas.Index": "pandas index",
    "pandas.ExtensionArray": "pandas array",
    "pandas.ExtensionDtype": "pandas dtype",
    "scipy._spbase": "scipy sparse",
    "sympy.Rational": "sympy rational",
    "sympy.Basic": "sympy expression",
}
# The classes that may themselves be copied: calling one runs nothing that its sender chose.
_TYPES: dict[str, type] = {
    f"{kind.__module__}.{kind.__name__}": kind
    for kind in (*_SCALARS, *_CONTAINERS.values(), int, str, dict, complex, *np.sctypeDict.values())
}


def _full_name(kind: type) -> str:
    """Return a type's top-level package and name, such as "pandas.Series"."""
    return f"{str(kind.__module__).partition('.')[0]}.{kind.__name__}"


def _recipe_name(value: Any) -> str:
    """Return the key of the recipe that copies `value`, or "" if there is none."""
    name = _full_name(type(value))
    if name == "numpy.ndarray":
        return "numpy objects" if value.dtype == object else ""
    if name in _RECIPES or name.startswith("__main__."):
        return name if name in _RECIPES else ""
    families = (_FAMILIES.get(_full_name(base)) for base in type(value).__mro__)
    return next(filter(None, families), "") if name != "numpy.void" else ""


def pack(value: Any, refer: Callable[[Any], list[Any]]) -> Any:
    """Return `value` as what `json` can write. Raises TooLarge past the limit.

    `refer` gives the form of a part that can't be copied, is nested too deep, or holds itself.
    """
    room, ancestors = MAX_COPIED_ITEMS, set[int]()

    def count(items: int) -> None:
        nonlocal room
        room -= items
        if room < 0:
            raise TooLarge

    def packed(value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind is int:
            return value if value.bit_length() < wire.MAX_INT_BITS else ["int", hex(value)]
        if kind is str:
            count(len(value) // 32)
            return value
        if kind is np.ndarray and value.dtype.kind in "biufcUSMm" and value.dtype.char not in "gG":
            count(value.nbytes // 32)
            return ["array", wire.encode(value)["array"]]
        if kind is type and _TYPES.get(name := f"{value.__module__}.{value.__name__}") is value:
            return ["type", name]
        if id(value) in ancestors or len(ancestors) > MAX_COPIED_DEPTH:
            return refer(value)
        if kind is dict:
            tag, parts = "dict", [part for pair in value.items() for part in pair]
        elif kind in (list, tuple, set, frozenset):
            tag, parts = kind.__name__, value
        elif tag := _recipe_name(value):
            parts = _RECIPES[tag].parts(value)
        else:
            count(20)
            return refer(value)
        count(len(parts))
        ancestors.add(id(value))
        result = [tag, *map(packed, parts)]
        ancestors.remove(id(value))
        return result

    return packed(value)


def unpack(data: Any, resolve: Callable[[list[Any]], Any]) -> Any:
    """Rebuild a value from what `pack` made, which need not be trusted.

    `resolve` turns each reference that `refer` made into an object.
    """
    if type(data) is not list:
        return data
    tag, *body = data
    if tag == "int":
        return int(body[0], 16)
    if tag == "type":
        return _TYPES[body[0]]
    if tag == "array" and not body[0][0].endswith("O"):
        return wire.decode({"array": body[0]})
    if tag != "dict" and tag not in _CONTAINERS and tag not in _RECIPES:
        return resolve(data)
    parts = [unpack(part, resolve) if type(part) is list else part for part in body]
    if tag == "dict":
        return dict(zip(parts[::2], parts[1::2]))
    return _CONTAINERS[tag](parts) if tag in _CONTAINERS else _RECIPES[tag].build(*parts)


def is_number(value: Any) -> bool:
    """Return whether `value` is a Python or numpy integer or float, and not a bool."""
    return type(value) in (int, float) or issubclass(type(value), (np.integer, np.floating))


def is_mutable(value: Any) -> bool:
    """Return whether `value` is copied, and can be changed in place by `overwrite`."""
    return _full_name(type(value)) in _MUTABLE


_MUTABLE = {
    *("builtins.list", "builtins.dict", "builtins.set", "builtins.bytearray", "numpy.ndarray"),
    *("numpy.matrix", "numpy.RandomState", "numpy.Generator", "random.Random", "pandas.Series"),
    *("pandas.DataFrame", "datascience.Table"),
    *(name for name in _RECIPES if name.startswith("collections.")),
}


def overwrite(old: Any, new: Any) -> None:
    """Give `old` the contents of `new`, which is a later copy of it."""
    if type(old) is not type(new):
        raise TypeError("a value can't change its type")
    if isinstance(old, np.ndarray):
        if old.shape != new.shape:
            old.resize(new.shape, refcheck=False)
        old[...] = new
    elif isinstance(old, (dict, set, list, bytearray, collections.deque)):
        old.clear()
        (old.update if isinstance(old, (dict, set)) else old.extend)(new)
    elif isinstance(old, (random.Random, np.random.RandomState, np.random.Generator)):
        _with_state(old, *_RECIPES[_recipe_name(new)].parts(new))
    else:
        vars(old).update(vars(new))
