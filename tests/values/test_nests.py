"""Any nest of plain values, and pandas' tables: through the wire, compared, and shown."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.values.call import Call, Outcome
from heldout.values.case import Case
from heldout.values.compare import Tolerance, compare
from heldout.values.diff import as_code, make_diff
from heldout.values.signatures import case_signature
from heldout.values.text import diff_text
from heldout.values.wire import NotPlain, dumps, loads, plain, plain_with_pandas

pd = pytest.importorskip("pandas")

KEYS = st.integers(0, 5) | st.text("ab", max_size=2) | st.tuples(st.integers(0, 1), st.none())
LEAVES = st.none() | st.integers() | st.floats(allow_nan=False) | st.text("ab", max_size=2)
NESTS = st.recursive(
    LEAVES | st.booleans() | st.sets(KEYS, max_size=2),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS, inner, max_size=3)
    ),
    max_leaves=6,
)


def messages(expected, got):
    return [m.message for m in compare(plain(expected), loads(dumps(plain(got))), Tolerance())]


def judge_and_show(expected, got):
    verdict = Case(Call("f", {"x": expected}), expected, Tolerance()).judge(
        Outcome("returned", got)
    )
    assert bool(case_signature(verdict)[0]) != verdict.passed
    return verdict.right_numbers, verdict.passed or diff_text(make_diff(verdict, [verdict]))


@settings(max_examples=150)
@given(NESTS, NESTS)
def test_a_nest_equals_itself_and_can_be_compared_with_any_other(expected, other):
    assert messages(expected, expected) == []
    assert eval(as_code(expected)) == expected
    assert judge_and_show(expected, other)[1]


@settings(max_examples=60)
@given(NESTS, st.lists(st.sampled_from(["a", 1]), min_size=1, max_size=4))
def test_the_path_leads_to_the_difference(beside, steps):
    def nest(value):
        for step in reversed(steps):
            value = {"b": beside, "a": value} if step == "a" else [beside, value]
        return value

    path = "".join(f"[{step!r}]" for step in steps)
    assert messages(nest("x"), nest("y")) == [f"at {path}: expected 'x', got 'y'"]


@pytest.mark.parametrize(
    ("expected", "got", "message"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "c": 1}, "wrong keys: missing ['a'], extra ['c']"),
        (["a", "b"], ["a"], "expected 2 items, got 1; the first missing is 'b'"),
        ([1, 2], [1, 2, 2], "expected 2 items, got 3; the first extra is 2"),
        ([1, 2], [1, None], "at [1]: expected 2, got None"),
        (["a", "b"], "ab", "expected a list of length 2, got a string"),
        ([2**70, 0.5], [2**70 + 1, 0.5], "at [0]: expected 1180591620717411303424, got 118"),
        ({"s": {1}}, {"s": {2}}, "at ['s']: wrong members"),
        (None, 0, "expected None, got a single number"),
        ([], {}, "expected a list of length 0, got a dict"),
        ({}, [], "expected a dict"),
    ],
)
def test_a_difference_is_named(expected, got, message):
    (found,) = messages(expected, got)
    assert found.startswith(message)


MIXED = pd.DataFrame(
    {
        "name": ["a", None, "c"],
        "size": [1.5, np.nan, 2.0],
        "count": pd.array([1, None, 3], "Int64"),
        "grade": pd.Categorical(["hi", "lo", None], ["lo", "hi"], ordered=True),
        "day": pd.to_datetime(["2020-01-01", None, "2020-03-01"]).tz_localize("Asia/Tokyo"),
        "wait": pd.to_timedelta([1, 2, None], "h"),
        "kept": [True, False, True],
    }
)
TABLES = [
    MIXED,
    MIXED.iloc[:0],
    MIXED.set_index(["kept", "name"]),
    MIXED.set_index("day")["size"],
    MIXED.groupby("kept").agg({"size": ["min", "max"]}),
    MIXED["name"].value_counts(),
]


@pytest.mark.parametrize("table", TABLES)
def test_a_table_survives_the_wire_and_can_be_pasted(table):
    same = pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal
    same(plain_with_pandas(loads(dumps(plain(table)))), table)
    assert messages(table, table) == messages(table, eval(as_code(plain(table)))) == []
    for other in (*TABLES, None, 1.0, "a", [1], {1: 2}, {1}, (1, 2), np.eye(2)):
        assert judge_and_show(plain(table), plain(other))[0] == (other is table)
        assert judge_and_show(plain(other), plain(table))[1]


@pytest.mark.parametrize(
    ("got", "message"),
    [
        (MIXED.drop(columns="day"), "wrong columns: missing ['day']"),
        (MIXED.iloc[:, ::-1], "the right columns, but in another order"),
        (MIXED.iloc[::-1], "the right row labels, but in another order"),
        (MIXED.iloc[:2], "expected 3 rows, got 2; wrong row labels: missing [2]"),
        (MIXED.fillna({"size": 0}), "at .loc[1, 'size']: expected None, got a single number"),
        (MIXED.assign(name=["a", None, "d"]), "at .loc[2, 'name']: expected 'c', got 'd'"),
        (MIXED["size"], "expected a DataFrame, got a Series of 3 rows"),
    ],
)
def test_a_difference_between_tables_is_named(got, message):
    (found,) = messages(MIXED, got)
    assert found.startswith(message)


def test_other_spellings_of_a_table_pass():
    retyped = MIXED.astype({"count": float, "grade": object}).rename_axis("row")
    assert messages(MIXED, retyped.assign(size=MIXED["size"] + 1e-12)) == []
    assert messages([1.0, 2.0], pd.Series([1, 2])) == messages(["a"], pd.Index(["a"])) == []


COLUMN = {"tuple": ["int64", [1]]}


@pytest.mark.parametrize(
    "data",
    [
        {"code": ["f", "f = 1"]},
        {"frame": [False, ["a"], [{"tuple": ["V1000000000", [1]]}], [None], [COLUMN]]},
        {"frame": [False, ["a"], [{"tuple": ["int64", [1, 2]]}], [None], [COLUMN]]},
        {"frame": [True, [], [], [None], [COLUMN]]},
        {"frame": [False, [], [], [], []]},
        {"frame": "abcde"},
    ],
)
def test_code_and_unsound_tables_are_refused_from_a_student(data):
    with pytest.raises(NotPlain):
        loads(json.dumps(data).encode())
