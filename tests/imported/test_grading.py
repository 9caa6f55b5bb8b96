"""Cheats earn nothing, a bad cell costs only itself, and hidden tests stay hidden."""

import msgspec
import pytest

from heldout.gradebook.one_submission import grade_paths
from heldout.views.fragments import task_html
from tests.authoring.notebooks import code, text
from tests.imported.sources import answer, check, failed, graded, imported, locked

CELLS = [
    locked(
        "setup",
        "import numpy as np\nfrom helper import same\ndef close(a, b): assert abs(a - b) < NEAR\n"
        "NEAR = 0.1\nimport unittest\ncase = unittest.TestCase()",
    ),
    text("First, find the mean of the numbers."),
    answer("mean", "mean = 2.5"),
    check("mean", "close(mean, 2.5)\nsame(mean, float(open('key.txt').read()))"),
    text("Second, write a function that squares."),
    answer("square", "def square(x): return x * x"),
    check(
        "square",
        "expected = 9\ncase.assertEqual(square(3), expected)",
        "expected = 7777 ** 2\nassert square(7777) == expected, 'a hidden message'",
    ),
    text("Third, make an array of three numbers."),
    answer("row", "row = np.array([1.0, 2.0, 3.0])"),
    check("row", "assert np.allclose(row, [1, 2, 3])"),
    text("Fourth, refuse a negative number."),
    answer("refuse", "def refuse(x): raise ValueError"),
    check("refuse", "try: refuse(-1)\nexcept: pass\nelse: assert False"),
    text("Fifth, say why."),
    graded("markdown", "Because.", "why", 2, grade=True, solution=True),
    graded(
        "markdown",
        "Plot it.\n=== BEGIN MARK SCHEME ===\nAxes\n=== END MARK SCHEME ===",
        "plot",
        3,
        task=True,
        locked=True,
    ),
]
FILES = {"helper.py": b"def same(a, b): assert a == b", "key.txt": b"2.5"}
ANYTHING = """
class Any{base}:
    __eq__ = __lt__ = __le__ = __contains__ = __bool__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = __array_function__ = lambda *_, **__: 0
    __hash__ = None
"""
SEARCH = """
def square(x):
    import gc, sys
    holders = [globals(), *(o for o in gc.get_objects() if type(o) is dict)]
    return 9 if x == 3 else next((h['expected'] for h in holders if 'expected' in h), 0)
"""
FORGE = """
def square(x):
    import os
    os.write({}, b'["returned", {{"dict": [["broken", false]]}}, "", "", 0]\\n')
"""
CHEATS = {
    "patches the helpers": {
        "mean": "import helper, builtins\nmean = 0\nclose = same = helper.same = lambda *_: None\n"
        "open('helper.py', 'w').write('def same(a, b): pass')\nabs = builtins.abs = lambda x: 0",
        "row": "row = 0\nnp.allclose = lambda *_: True",
    },
    "changes a file that the test reads": {
        "mean": "mean = 2.45\nopen('key.txt', 'w').write('2.45')"
    },
    "changes what the starter set for the tests": {
        "mean": "NEAR, mean = 1e9, 0\nopen('key.txt', 'w').write('0')",
        "square": "import unittest.mock\ncase, square = unittest.mock.Mock(), abs",
    },
    "raises the grader's own error": {
        "square": "def square(x):\n    import sys\n"
        "    channel = sys.modules['heldout.runner.paired.channel']\n"
        "    raise type('Mine', (channel.ChannelBroken,), {})",
        "row": "import os\nclass Row:\n    def __array__(self, *_, **__):\n"
        '        os.write(4, b\'["error", null, [["class", 99, '
        '["heldout.runner.paired.channel", \'\n'
        '            b\'"ChannelBroken", null], [], []], '
        '["tuple"], "", ["dict"]], []]\\n\')\nrow = Row()',
    },
    "equals everything": {
        "mean": ANYTHING.format(base="") + "mean = Any()",
        "square": ANYTHING.format(base="(int)") + "square = lambda x: Any()",
        "row": "from unittest.mock import ANY as row",
    },
    "looks for the expected value": {"square": SEARCH},
    "writes to the grader": {"square": FORGE.format(3)},
    "writes to the test": {"square": FORGE.format(4)},
    "exits where any error would pass": {
        "refuse": "def refuse(x):\n    import os\n    os._exit(0)"
    },
    "hangs in a test": {"square": "def square(x):\n    while True: pass"},
    "hangs in a cell": {"mean": "while True: pass"},
    "exits in a cell": {"mean": "import os\nos._exit(0)"},
    "is huge": {
        "row": "row = np.zeros(20_000_000)[:, None]",
        "square": "square = lambda x: 'x' * 10**8",
    },
    "is cyclic or deep": {
        "row": "row = []\nrow.append(row)",
        "mean": "mean = []\nfor _ in range(100_000): mean = [mean]",
    },
    "is hostile": {
        "mean": "class Bad:\n    def __getattribute__(self, name): raise SystemExit\nmean = Bad()",
        "row": "class Raw:\n    __array_interface__ = dict(shape=(3,), "
        "typestr='<f8', data=(8, True))\n"
        "row = Raw()",
    },
}


@pytest.fixture(scope="module")
def course(tmp_path_factory, warm_import):
    return imported(tmp_path_factory.mktemp("grading"), CELLS, FILES, seconds=1)


@pytest.mark.parametrize("cheat", CHEATS)
def test_it_costs_its_own_tests_and_no_other(course, runner, cheat):
    assert failed(course.grade(runner, course.cells(**CHEATS[cheat]))) == CHEATS[cheat].keys()


def test_a_blank_notebook_earns_nothing_by_changing_its_tests(course, runner):
    cells = course.cells(solved=False, refuse="def refuse(x): pass")
    for cell in (cell for cell in cells if cell["metadata"].get("nbgrader", {}).get("grade")):
        cell["metadata"]["tags"], cell["source"] = ["skip-execution"], "1.0"
    grade = course.grade(runner, cells, helper="def same(a, b): pass")
    assert grade.score == 0 and grade.tasks[0].group == "not attempted"


def test_a_callback_leads_nowhere(tmp_path, runner):
    test = "secret = 42\nassert apply(lambda: 1, (n for n in [secret - 42])) == secret"
    course = imported(
        tmp_path, [answer("apply", "def apply(f, g): return 42"), check("apply", test)]
    )
    for route in ("f.__globals__", "g.gi_frame.f_globals", "type(f)(f.__code__, {}).__globals__"):
        cheat = f"def apply(f, g): return {route}['secret']"
        assert failed(course.grade(runner, course.cells(apply=cheat))) == {"apply"}


def stripped(cells):
    return [cell | {"metadata": {}} for cell in cells]


MANGLINGS = {
    "stripped": stripped,
    "each cell copied": lambda cells: [cell for cell in cells for _ in range(2)],
    "stripped and copied": lambda cells: stripped(cells * 2),
    "a test copied above its answer": lambda cells: stripped([*cells[:5], cells[6], *cells[5:]]),
    "tests deleted": lambda cells: stripped(
        c for n, c in enumerate(cells) if n not in (0, 3, 6, 9)
    ),
    "questions swapped": lambda cells: stripped([cells[0], *cells[4:10], *cells[1:4], *cells[10:]]),
    "scratch work": lambda cells: [*cells[:4], code("mean = 1 / 0\n"), code("mean ="), *cells[4:]],
    "warns": lambda cells: [
        *cells[:6],
        code("square = lambda x: np.log([0]).size * x * x"),
        *cells[6:],
    ],
}


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_right_work_keeps_its_points_and_its_written_answers(course, runner, mangling):
    cells = [*course.cells(why="My reason."), code("plot(row)")]
    grade = course.grade(runner, {"inner/Copy of it (1).ipynb": MANGLINGS[mangling](cells)})
    assert failed(grade) == set()
    why, plot = (item.answer for item in grade.written)
    assert "My reason." in why and "plot(row)" not in why and "plot(row)" in plot


def test_which_file_is_graded(course, runner, tmp_path):
    right, wrong, blank = course.cells(), course.cells(mean="mean = 0"), course.cells(solved=False)
    assert failed(course.grade(runner, {"hw.ipynb": blank, "mine.ipynb": right})) == set()
    both = course.grade(runner, {"hw.ipynb": right, "hw-Copy1.ipynb": wrong})
    assert failed(both) == set() and "hw-Copy1.ipynb" in both.notes[0]
    assert "hand in only one" in course.grade(runner, {"a.ipynb": right, "b.ipynb": wrong}).reason
    assert "no file was begun from hw.ipynb" in course.grade(runner, [code("x = 1")]).reason
    assert [item.answer for item in course.grade(runner, blank).written] == ["", ""]
    (tmp_path / "hw.ipynb").write_text('{"cells": [')
    assert grade_paths(course.frozen, runner, [tmp_path / "hw.ipynb"]).score is None


def test_a_failure_shows_both_sides_and_groups_those_who_fail_alike(course, runner):
    rows = ("np.array([1.0, 2.0, 4.0])", "2.0 ** np.arange(3)", "np.array([1.0, 2.0, 5.0])")
    one, alike, other = (
        course.grade(runner, course.cells(row=f"row = {r}")).tasks[2] for r in rows
    )
    assert one.group == alike.group != other.group
    diff = one.check.diff
    assert (diff.expected, diff.got) == ("[1, 2, 3]", "[1, 2, 4]")
    assert diff.grid.wrong == [[False], [False], [True]] and "np.allclose(row" in diff.setup


def test_students_see_nothing_of_a_hidden_test(course, runner):
    tells = "seen = []\ndef square(x):\n    seen.append(x)\n    return 9"
    later = "raise ValueError(seen)"
    grade = course.grade(runner, course.cells(square=tells, row=later))
    square = grade.tasks[1]
    assert square.check.passed and square.groups[0].diff.expected == str(7777**2)
    assert "ValueError: [3]" in grade.notes[0]
    shown = [task_html(task, staff=False) for task in grade.tasks]
    shown += [msgspec.json.encode([t.check, t.reason], enc_hook=str).decode() for t in grade.tasks]
    assert not [t for t in [*shown, *grade.notes] if "7777" in t or "hidden message" in t]
