"""A case's arguments reach every function with their own types, or freezing refuses them."""

import collections
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from heldout.course.portable import portable_source, portable_value
from heldout.errors import UserError
from heldout.gradebook.one_submission import grade_paths
from heldout.values.call import Call, perform
from heldout.values.case import Case
from heldout.values.compare import Tolerance
from heldout.values.diff import as_code, code_in
from tests.grading.homework import authored
from tests.grading.test_any_homework import checked, program
from tests.support import lost

DTYPES = arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.byte_string_dtypes()
ARRAYS = arrays.arrays(
    DTYPES.map(lambda dtype: dtype.newbyteorder("=")),
    arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=2),
)
KEYS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.text(max_size=3), st.binary(max_size=3)),
    *(st.fractions(), st.dates(), st.timedeltas(), st.frozensets(st.integers())),
)
SCALARS = st.one_of(
    st.datetimes().filter(lambda moment: not moment.fold),
    *(KEYS, st.floats(), st.complex_numbers(), st.decimals(allow_nan=False), st.just(range(2, 9))),
    st.sampled_from([np.True_, np.float32(0.1), np.uint8(200), np.datetime64("2027-03-01")]),
)
VALUES = st.recursive(
    SCALARS | ARRAYS | st.sets(KEYS, max_size=2),
    lambda inner: st.one_of(
        st.tuples(
            st.sampled_from([list, tuple, collections.deque, lambda x: np.fromiter(x, object)]),
            st.lists(inner, max_size=2),
        ),
        st.tuples(
            st.sampled_from(
                [
                    *(dict, collections.OrderedDict, collections.Counter),
                    lambda table: collections.defaultdict(list, table),
                ]
            ),
            st.dictionaries(KEYS, inner, max_size=2),
        ),
    ).map(lambda pair: pair[0](pair[1])),
    max_leaves=4,
)


def described(value):
    """Return all that a function could see of a value: its type and contents, all the way down."""
    if isinstance(value, np.ndarray):
        entries = [described(x) if value.dtype == object else repr(x) for x in value.flat]
        return type(value), value.dtype, value.shape, entries
    if isinstance(value, dict):
        return type(value), described(list(value.items()))
    if isinstance(value, (set, frozenset)):
        return type(value), sorted(map(repr, map(described, value)))
    if isinstance(value, (list, tuple, collections.deque)):
        return type(value), list(map(described, value))
    return type(value), repr(value)


def received(value):
    """Return what a function is called with, once `value` is stored and sent to its process."""
    case = Case(Call("f", {"x": portable_value(value, "x", [])}), None, Tolerance())
    call, seen = Case.unpack(json.loads(json.dumps(case.pack()))).call, []
    assert perform(pickle.loads(pickle.dumps(call)), {"f": seen.append}, {}).kind == "returned"
    return seen[0]


@given(VALUES)
def test_an_argument_arrives_as_the_author_made_it(value):
    assert described(received(value)) == described(value)


@given(VALUES)
def test_the_input_that_a_student_is_shown_makes_the_same_argument(value):
    stored, namespace = portable_value(value, "x", []), {"np": np}
    exec("\n".join(code.source for code in code_in(stored)), namespace)
    assert described(eval(as_code(stored), namespace)) == described(value)


@given(VALUES)
def test_a_value_that_an_authors_function_uses_keeps_its_type_too(value):
    assert described(portable_source(lambda: value, "f", []).load()()) == described(value)


def test_the_scalars_that_draws_give_become_pythons():
    assert repr(received([np.int64(3), np.float64(0.5), np.str_("a")])) == "[3, 0.5, 'a']"


@pytest.mark.parametrize(
    "value", [collections.Counter("aa"), collections.deque([1]), np.array([[], [1]], object)]
)
def test_a_change_to_any_kind_of_argument_is_noticed(value):
    def change(x):
        (x[1] if isinstance(x, np.ndarray) else x).clear()

    call = Call("f", {"x": portable_value(value, "x", [])})
    assert perform(call, {"f": change}, {}).kind == "changed arguments"


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(
            {"a": np.float32([1, np.nan]), "b": ["x", None], "c": pd.Categorical([*"ab"])}
        ),
        pd.Series([1, 2], pd.date_range("2027-03-01", periods=2), "uint8"),
        pd.DataFrame({"k": ["a", "b"], "j": [1, 2], "v": [1.5, 2]}).pivot(index="k", columns="j"),
        pd.DataFrame(),
    ],
)
def test_a_table_arrives_with_its_column_types(table):
    assert received(table).equals(table)


REFUSED = [
    "np.ma.masked_array([1, 2], [0, 1])",
    "np.zeros(2, '>f8')",
    "np.matrix([[1, 2]])",
    "np.zeros(2, [('age', int)])",
    "__import__('collections').namedtuple('Point', 'x y')(1, 2)",
    "[__import__('enum').IntEnum('Kind', 'oak').oak]",
    "{1: 2}.keys()",
    "__import__('datetime').datetime(2027, 3, 1).astimezone()",
    "__import__('pandas').Index(['a'])",
    "__import__('pandas').Series([__import__('datetime').date(2027, 3, 1)])",
    "__import__('pandas').Series(__import__('pandas').period_range('2027', periods=2, freq='M'))",
]


@pytest.mark.parametrize("value", REFUSED)
def test_freezing_refuses_what_it_would_change(value, tmp_path):
    tasks = f"""
task = Task("size", 1)
task.example({value})
task.cases()(lambda rng: [])
ASSIGNMENT = Assignment([task])
"""
    with pytest.raises(UserError, match="a case of size holds .* would not be stored as it is"):
        authored(tmp_path, "def size(x):\n    return 1", tasks)


REFERENCE = '''
import numpy as np

def count(names, who):
    """How often who is among the names."""
    return int(np.sum(names == who))

def share(names, who):
    """The share of the names that are who."""
    return count(names, who) / len(names)
'''
TASKS = '''
def people(rng):
    """People."""
    yield np.array(["ann", "bob", "ann"]), "ann"
    yield np.array(["甲", "乙"], object), "乙"

count, share = Task("count", 1), Task("share", 1)
for each in (count, share):
    each.example(np.array(["ann", "bob"]), "bob")
    each.cases()(people)
ASSIGNMENT = Assignment([count, share])
'''


def test_a_string_array_reaches_the_reference_the_student_and_the_stand_in(runner, tmp_path):
    frozen = authored(tmp_path, REFERENCE, TASKS)
    assert [case.expected for case in frozen.suite.tasks[0].hidden] == [2, 1]
    assert checked(frozen).count("PASSED") == 2
    wrong = {"count": "def count(names, who):\n    return 0"}
    assert "np.array(['ann', 'bob'], dtype='<U3')" in checked(frozen, **wrong)
    for changes, losses in (({}, []), (wrong, ["count"])):
        (tmp_path / "work.py").write_text(program(frozen, **changes))
        assert lost(grade_paths(frozen, runner, [tmp_path / "work.py"])) == losses
