"""Plain data that stands for other objects: pandas' DataFrames and Series, and authors' code."""

import datetime
import functools
import importlib
import re
import sys
from dataclasses import dataclass
from types import CodeType
from typing import Any

import numpy as np

from heldout.messages import say

# A column's type and its entries: a list or a vector. The type of a categorical column is a pair
# of its categories and whether they are ordered.
Column = tuple[Any, Any]

# A student's process may name any type, and some would make pandas claim gigabytes.
_COLUMN_TYPE = re.compile(
    r"(?i:u?int|float)(8|16|32|64)|bool|boolean|str|string|object"
    r"|(datetime|timedelta)64\[[mun]?s(, [\w/+-]{1,40})?\]"
)


@dataclass
class Frame:
    """A DataFrame or a Series. It can be stored, compared and shown without pandas."""

    is_series: bool
    labels: list[Any]  # of the columns; for a Series, its name
    columns: list[Column]
    index_names: list[Any]
    index: list[Column]  # one for each level

    @property
    def parts(self) -> list[Any]:
        """The fields, in the order that the constructor takes them."""
        return [self.is_series, self.labels, self.columns, self.index_names, self.index]

    @property
    def kind(self) -> str:
        return "Series" if self.is_series else "DataFrame"

    @property
    def rows(self) -> list[Any]:
        """The label of each row."""
        levels = [entries_of(level) for level in self.index]
        return levels[0] if len(levels) == 1 else list(zip(*levels))

    def is_sound(self) -> bool:
        """Return whether the fields, which may be from a student, fit together as a table."""
        if not all(type(part) is list for part in self.parts[1:]):
            return False
        every = self.columns + self.index
        return (
            type(self.is_series) is bool
            and all(map(_is_column, every))
            and len({len(entries) for _, entries in every}) == 1
            and len(self.index_names) == len(self.index) > 0
            and len(self.labels) == len(self.columns)
            and (len(self.columns) == 1 or not self.is_series)
        )

    def to_pandas(self) -> Any:
        pd = importlib.import_module("pandas")
        levels = [_as_series(pd, level) for level in self.index]
        if len(levels) > 1:
            index = pd.MultiIndex.from_arrays(levels, names=self.index_names)
        else:
            index = pd.Index(levels[0], name=self.index_names[0])
        columns = [_as_series(pd, column) for column in self.columns]
        if self.is_series:
            return columns[0].set_axis(index).rename(self.labels[0])
        table = pd.DataFrame(dict(enumerate(columns)), index=range(len(index)))
        return table.set_axis(index).set_axis(pd.Index(self.labels), axis=1)

    def restores(self, table: Any) -> bool:
        """Return whether `to_pandas` gives the labels, entries and column types of `table`."""
        testing = importlib.import_module("pandas.testing")
        check_frame = functools.partial(testing.assert_frame_equal, check_column_type=False)
        check = testing.assert_series_equal if self.is_series else check_frame
        try:
            check(self.to_pandas(), table, check_exact=True, check_names=False, check_freq=False)
        except (AssertionError, TypeError, ValueError):
            return False
        return True


def entries_of(column: Column) -> list[Any]:
    """Return a column's entries as a list, with None for each missing one."""
    entries = column[1].tolist() if isinstance(column[1], np.ndarray) else column[1]
    return [None if isinstance(x, float) and x != x else x for x in entries]


def _is_column(column: Any) -> bool:
    """Return whether untrusted data is a well-formed Column, with a type that is allowed."""
    match column:
        case (str(kind), entries) if _COLUMN_TYPE.fullmatch(kind):
            pass
        case ((list(), bool()), entries):
            pass
        case _:
            return False
    return type(entries) is list or (isinstance(entries, np.ndarray) and entries.ndim == 1)


def _as_series(pd: Any, column: Column) -> Any:
    """Return a Column as a pandas Series of its own type. `pd` is the pandas module."""
    kind, entries = column
    return pd.Series(entries, dtype=kind if isinstance(kind, str) else pd.CategoricalDtype(*kind))


def is_pandas(value: object) -> bool:
    """Return whether a value is a DataFrame or a Series, without importing pandas."""
    pd = sys.modules.get("pandas")
    return pd is not None and isinstance(value, (pd.DataFrame, pd.Series))


def from_pandas(table: Any) -> Frame:
    """Return a DataFrame or Series as a Frame, whose parts still have to be made plain."""
    if table.ndim == 1:
        labels, columns = [table.name], [table]
    else:
        labels, columns = list(table.columns), [column for _, column in table.items()]
    levels = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    return Frame(
        table.ndim == 1,
        list(map(_plain_entry, labels)),
        list(map(_column_from_pandas, columns)),
        list(table.index.names),
        list(map(_column_from_pandas, levels)),
    )


def _column_from_pandas(values: Any) -> Column:
    """Return a pandas Series or Index as a Column: its type and its entries."""
    kind = str(values.dtype)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        return kind, values.to_numpy()
    entries = [None if missing else _plain_entry(x) for x, missing in zip(values, values.isna())]
    if kind == "category":
        return (
            list(map(_plain_entry, values.dtype.categories)),
            bool(values.dtype.ordered),
        ), entries
    return kind if _COLUMN_TYPE.fullmatch(kind) else "object", entries


def _plain_entry(value: Any) -> Any:
    """Return a date, time, duration, period or interval as text, and other entries unchanged."""
    pd = sys.modules["pandas"]
    if isinstance(value, tuple):
        return tuple(map(_plain_entry, value))
    kinds = (datetime.date, datetime.time, datetime.timedelta, pd.Period, pd.Interval)
    return str(value) if isinstance(value, kinds) else value


@dataclass(frozen=True)
class Code:
    """An author's function or other object, stored as `source` and an expression `name` for it.

    It never comes from a student.
    """

    name: str
    source: str

    def load(self) -> Any:
        """Run the source and return a new object, so that no call sees an earlier one's state."""
        namespace: dict[str, Any] = {"__name__": "__main__", "say": say}
        exec(_compiled_source(self.source), namespace)
        return eval(self.name, namespace)


@functools.lru_cache(maxsize=256)
def _compiled_source(source: str) -> CodeType:
    return compile(source, "<the assignment's code>", "exec", dont_inherit=True)
