"""A copy has the type and the contents of its original, and no message makes anything else."""

import collections
import datetime
import decimal
import fractions
import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.runner.paired.copies import TooLarge, pack, unpack

MEMBERS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.dates()),
    *(st.complex_numbers(), st.fractions(), st.timedeltas(), st.floats(width=32).map(np.float32)),
)
NESTS = st.recursive(
    MEMBERS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
FRAME = pd.DataFrame(
    {
        "text": ["a", None],
        "objects": [[1], datetime.date(2020, 1, 2)],
        "nullable": pd.array([1, None], "Int64"),
        "bins": pd.cut([1, 5], 2),
        "when": pd.date_range("2020", periods=2, tz="Asia/Tokyo"),
        "month": pd.period_range("2020-01", periods=2, freq="M"),
    }
)


def copied(value):
    return unpack(json.loads(json.dumps(pack(value, pytest.fail))), pytest.fail)


@settings(max_examples=30)
@given(NESTS)
def test_nests_of_built_in_values(value):
    assert repr(copied(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        *(
            range(3),
            {1: 2}.keys(),
            frozenset([1]),
            decimal.Decimal("1.10"),
            fractions.Fraction(1, 3),
        ),
        *(
            collections.Counter("aab"),
            collections.defaultdict(list, a=[1]),
            np.True_,
            np.dtype("f4"),
        ),
        *(
            np.array(["a"]),
            np.array([None, 1]),
            np.ma.array([1, 2], mask=[0, 1]),
            np.eye(2, dtype="u1"),
        ),
        *(scipy.sparse.csr_matrix(np.eye(2)), pd.Timestamp("2020-01-02 03:04"), FRAME.dtypes),
    ],
    ids=lambda value: type(value).__name__,
)
def test_library_values(value):
    assert repr(copied(value)) == repr(value)


@pytest.mark.parametrize("index", ["text", "when", ["text", "nullable"], "bins", "month"])
def test_tables(index):
    for table in (FRAME, FRAME.set_index(index), FRAME.iloc[:0], FRAME[["text"]].T):
        pd.testing.assert_frame_equal(copied(table), table, check_freq=False)


def test_limits():
    assert copied(10**5000) == 10**5000
    doubling = [0]
    for _ in range(40):
        doubling = [doubling, doubling]
    with pytest.raises(TooLarge):
        pack([0] * 1_999_000 + [doubling], pytest.fail)


@pytest.mark.parametrize(
    "data",
    [["type", "builtins.eval"], ["array", ["|O", [1], [{"code": ["x", "x = 1"]}]]], ["os.system"]],
)
def test_a_message_names_no_code(data):
    with pytest.raises(LookupError):
        unpack(data, lambda _: {}["refused"])
