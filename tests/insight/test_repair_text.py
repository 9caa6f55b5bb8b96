"""The parts of the search for repairs that run no code: lines, differences, layout and inputs."""

import ast
import inspect
import itertools
import random

import pytest

from heldout.insight.repair.changes import changes_of, label_of
from heldout.insight.repair.differences import Differences, common_subsequence_length
from heldout.insight.repair.donors import Solution, with_student_names
from heldout.insight.repair.inputs import derived_inputs
from heldout.insight.repair.layout import write_into_source
from heldout.insight.repair.lines import lines_of, normalised_lines, text_of
from heldout.insight.repair.price import is_small, price
from heldout.insight.repair.syntax import parsable_versions
from solutions import hw3_learning_theory, hw6_diagnostics

FUNCTIONS = [
    inspect.getsource(function)
    for module in (hw3_learning_theory, hw6_diagnostics)
    for _, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__
]

UNTIDY = '''def total( 数据 ,n ):  # 求和
\t"""Adds up."""

\t# start
\ts=0; t = 'é'
\tfor x in 数据 :
\t\tif (x>n): s+=( x*2 +
\t\t               1e-9 )   # twice
\t\treturn s
'''


def edited(source, old, new):
    text = text_of(lines_of(source))
    assert old in text
    return lines_of(text.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "typed", "retyped"),
    [
        ("x > n", "x >= n", "(x>n)", "(x>=n)"),
        ("x * 2", "x * 3", "x*2", "x*3"),
        ("x * 2", "(x - n) * 2", "x*2", "(x - n)*2"),
        ("  return s", " return s", "\t\treturn s", "\treturn s"),
        (" s = 0", " n = abs(n)\n s = 0", "\t# start", "\t# start\n\tn = abs(n)"),
    ],
)
def test_a_repair_leaves_the_rest_of_the_text_as_it_was_typed(old, new, typed, retyped):
    assert write_into_source(UNTIDY, edited(UNTIDY, old, new)) == UNTIDY.replace(typed, retyped)


def test_any_function_can_be_turned_into_any_other():
    rng = random.Random(0)
    for source, other in (rng.sample(FUNCTIONS, 2) for _ in range(40)):
        old = lines_of(source)
        new = (old[0], *lines_of(other)[1:])
        differences = Differences(old, new)
        assert differences.apply([]) == old
        assert normalised_lines(differences.apply(differences.steps)) == new
        text = write_into_source(source, new)
        assert lines_of(text) == new
        before, after = (ast.get_docstring(ast.parse(t).body[0]) for t in (source, text))
        assert before == after


def test_shared_is_the_longest_common_subsequence():
    rng = random.Random(0)
    for _ in range(100):
        a, b = (rng.choices("abc", k=rng.randint(0, 6)) for _ in range(2))
        parts = [{p for n in range(7) for p in itertools.combinations(of, n)} for of in (a, b)]
        assert common_subsequence_length(a, b) == max(map(len, parts[0] & parts[1]))


def label(source, old, new):
    lines = lines_of(source)
    return label_of(changes_of(lines, edited(source, old, new), list(range(len(lines)))))


def test_equal_repairs_read_alike_in_any_names():
    first = "def f(k, m):\n    return math.sqrt(math.log(k) / 2 * m)"
    second = "def f(size, n):\n  c = np.log(size)\n  return np.sqrt(c/2*n)"
    assert label(first, "2 * m", "(2 * m)") == label(second, "2 * n", "(2 * n)")
    assert label(first, "2 * m", "(2 * m)") == "a / 2 * b → a / (2 * b)"
    assert label("def f(m):\n return range(1, m + 1)", "1, ", "") == "range(1, a) → range(a)"
    assert label(UNTIDY, "x > n", "x >= n") == "a > b → a >= b"
    assert label(UNTIDY, "  return s", " return s") == "⇤ return …"


def test_a_pasted_solution_is_not_small():
    own = lines_of("def f(items):\n    items.sort()\n    return items")
    pasted = lines_of(FUNCTIONS[0])
    assert not is_small(own, (own[0], *pasted[1:]))
    assert is_small(own, lines_of("def f(items):\n    items.sort(reverse=True)\n    return items"))


def test_deleting_a_term_costs_less_than_cancelling_it():
    source = "def f(a):\n    return a[0] + 1"
    old = lines_of(source)
    assert price(old, edited(source, " + 1", "")) < price(old, edited(source, "+ 1", "+ 0"))


def test_a_donor_takes_the_students_names():
    student = "def f(xs):\n best = xs[0]\n for x in xs:\n  if x < best:\n   best = x\n return x"
    donor = "def f(a):\n x = a[0]\n for item in a:\n  if item > x:\n   x = item\n return x"
    found = with_student_names(Solution("f", lines_of(student)), Solution("f", lines_of(donor)))
    assert text_of(found.lines) == student.replace("<", ">").replace("return x", "return best")


@pytest.mark.parametrize(
    "slip",
    [
        "def f(a)\n    if a == 1:\n        return (a + 1) * 2\n    return 0\n",
        "def f(a):\n    if a = 1\n        return (a + 1) * 2\n    return 0\n",
        "def f(a):\n    if a == 1:\n        return (a + 1 * 2\n    return 0\n",
        "def f（a）：\n    if a == 1:\n        return (a + 1) * 2\n    return 0\n",
        "def f(a):\n    if a == 1:\n        return (a + 1) * 2\n   return 0\n",
    ],
)
def test_slips_of_syntax_are_read_as_they_were_meant(slip):
    meant = "def f(a):\n    if a == 1:\n        return (a + 1) * 2\n    return 0\n"
    assert meant in [text for text, _ in parsable_versions(slip)]


def test_prose_has_no_version_that_parses():
    assert (
        parsable_versions("def f(a):\n    I do not know how to do this one, so here is an essay.")
        == []
    )


def test_new_inputs_keep_the_order_and_lengths_of_the_given_ones():
    given = [
        {"x": 3, "grid": [1, 4, 9], "names": ["a", "c", "b"]},
        {"x": 7, "grid": [2, 5, 6, 8], "names": ["d", "a", "b", "c"]},
    ]
    found = derived_inputs(given, 100, "seed")
    assert found == derived_inputs(given, 100, "seed")
    assert len(found) > 50
    for arguments, oddities in found:
        grid = arguments["grid"]
        assert grid == sorted(grid) and len(grid) == len(arguments["names"])
        assert ("grid has repeats" in oddities) == (len(set(grid)) < len(grid))
