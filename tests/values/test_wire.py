import json
from collections import deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.values.wire import NotPlain, dumps, loads, plain
from tests.values.strategies import VALUES


@given(VALUES)
def test_plain_data_survives_the_wire(value):
    message = dumps(plain(value))
    assert b"\n" not in message
    assert dumps(loads(message)) == message


TAGS = st.sampled_from(
    ["array", "tuple", "set", "dict", "float", "f", "i", "b", "AAAAAAAAAAA=", "<U2", "|O", "<M8[D]"]
)
JSON = st.recursive(
    st.none() | st.integers() | st.integers(-2, 3) | st.floats() | TAGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TAGS, inner, max_size=2),
)


@given(st.binary() | JSON.map(lambda data: json.dumps(data).encode()))
def test_any_bytes_are_plain_data_or_refused(message):
    try:
        value = loads(message)
    except NotPlain:
        return
    assert dumps(plain(value)) == dumps(value)


@pytest.mark.parametrize(
    "message",
    [
        b"[" * 10**6,
        b"[" * 30 + b"]" * 30,
        b"9" * 10**6,
        b'{"array": ["O", [1], "AAAAAAAAAAA="]}',
        b'{"array": ["f", [1000000000, 0], ""]}',
        b'{"array": ["<U1", [1], "////fw=="]}',
        json.dumps({"set": [i * (2**61 - 1) for i in range(10**5)]}).encode(),
        b"cos\nsystem\n(S'true'\ntR.",
    ],
    ids=[
        "open",
        "deep",
        "digits",
        "objects",
        "endless rows",
        "no character",
        "colliding set",
        "pickle",
    ],
)
def test_costly_or_dangerous_messages_are_refused(message):
    with pytest.raises(NotPlain):
        loads(message)


@pytest.mark.parametrize(
    ("value", "copy"),
    [
        (np.float32(0.5), 0.5),
        (np.array(3), 3),
        (np.True_, True),
        (Fraction(1, 4), 0.25),
        (Decimal("0.25"), 0.25),
        (2 + 0j, 2.0),
        (range(2), [0, 1]),
        (deque([1]), [1]),
        ({1: 2}.keys(), {1}),
        (frozenset([(np.int8(1),)]), {(1,)}),
        (np.array([Fraction(1, 2)]), [0.5]),
    ],
)
def test_honest_spellings_become_built_in_ones(value, copy):
    assert repr(plain(value)) == repr(copy)


@pytest.mark.parametrize("value", [object(), (x for x in [1]), 1j, {frozenset([1])}, len])
def test_other_objects_are_not_plain(value):
    with pytest.raises(NotPlain):
        plain(value)
