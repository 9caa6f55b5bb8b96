"""What real nbgrader tests do works unchanged: the solution passes, and a wrong answer fails."""

import json

import pytest

from tests.authoring.notebooks import code, text
from tests.imported.sources import answer, check, failed, imported, locked

# The name of each test: the solution, the test, and a wrong answer.
KINDS = {
    "variable": ("total = 6", "assert total == 6 and type(total) is int", "total = 6.0"),
    "reused_name": ("total = 'six'", "assert 'total' in dir() and total == 'six'", "total = 6"),
    "tolerance": (
        "estimate = np.array([1.004, 2], 'f4')",
        "np.testing.assert_allclose(estimate, [1, 2], atol=0.01)\nassert estimate.dtype == 'f4'",
        "estimate = np.array([1.02, 2], 'f4')",
    ),
    "either_order": (
        "def roots(b, c): return (-b + (b*b - 4*c)**.5) / 2, (-b - (b*b - 4*c)**.5) / 2",
        "d = {'b': 0, 'c': -4}\nassert roots(**d) in [(-2, 2), (2, -2)]\n"
        "assert np.isclose(roots(0, 1)[0], 1j)",
        "def roots(b, c): return 2, 2",
    ),
    "frame": (
        "table = pd.read_csv('data/ages.csv', parse_dates=['day']).set_index('name')",
        "assert table.equals(pd.read_csv('data/ages.csv', parse_dates=['day'], index_col=0))",
        "table = pd.read_csv('data/ages.csv').set_index('name')",
    ),
    "large": (
        "many = list(range(300_000))",
        "assert many == list(range(300_000))",
        "many = list(range(1, 300_001))",
    ),
    "only_prints": (
        "def greet(): print('Hello', input())",
        """
        import contextlib, io
        from unittest.mock import patch
        out = io.StringIO()
        with patch('builtins.input', return_value='Ada'), contextlib.redirect_stdout(out):
            greet()
        assert out.getvalue() == 'Hello Ada\\n'""",
        "def greet(): return 'Hello ' + input()",
    ),
    "classes": (
        """
        class Empty(LookupError): pass
        class Stack:
            def __init__(self, *items): self.items = list(items)
            def __len__(self): return len(self.items)
            def __add__(self, other): return Stack(*self.items, *other.items)
            def __eq__(self, other): return self.items == other.items
            def pop(self):
                if not self.items: raise Empty('none')
                return self.items.pop()""",
        """
        stack = Stack(1) + Stack(2)
        stack.items.append(3)
        assert isinstance(stack, Stack) and type(stack).__name__ == 'Stack' and not callable(stack)
        assert stack.pop() == 3 and len(stack) == 2 and stack == Stack(1, 2)
        try: Stack().pop()
        except Empty as error: assert str(error) == 'none' and isinstance(error, LookupError)
        else: assert False""",
        "class Stack(list):\n    def __init__(self, *items): self.items = list(items)",
    ),
    "generator": (
        "def count():\n    n = 0\n    while True: yield (n := n + 1)",
        "numbers = count()\nassert [next(numbers), next(numbers)] == [1, 2]",
        "def count(): return [1, 2]",
    ),
    "calls_another": (
        "def square(x): return x * x\ndef fourth(x): return square(square(x))",
        """
        kept = square
        del square
        try: fourth(2)
        except NameError: pass
        else: raise AssertionError('it does not use square')
        finally: square = kept
        with patch('__main__.square', return_value=7) as mock:
            assert fourth(2) == 7
        assert mock.call_count == 2 and fourth(2) == 16""",
        "def square(x): return x * x\ndef fourth(x): return x ** 4",
    ),
    "forbids": (
        "def biggest(items): return sorted(items)[-1]",
        "max = None\nassert biggest([1, 3, 2]) == 3\ndel max",
        "def biggest(items): return max(items)",
    ),
    "callback": (
        "def twice(f, x): return f(f(x))",
        "assert twice(lambda x: x + 1, 0) == 2 and twice(np.sqrt, 16) == 2",
        "def twice(f, x): return f(x)",
    ),
    "in_place": (
        "def order(items):\n    items.sort()\n    return items",
        "items = [2, 1]\nassert order(items) is items and items == [1, 2]",
        "def order(items): return sorted(items)",
    ),
    "leaves_argument": (
        "def doubled(a): return a * 2",
        "a = np.ones(9000)\nassert doubled(a).sum() == 18000 and a.sum() == 9000",
        "def doubled(a):\n    a *= 2\n    return a",
    ),
    "global_state": (
        "log, calls = [], 0\ndef note():\n    global calls\n    calls += 1\n    log.append(calls)",
        "note(); note()\nassert log == [1, 2] and calls == 2",
        "log, calls = [], 0\ndef note(): log.append(1)",
    ),
    "seeded": (
        "def draw(): return np.random.rand()",
        "np.random.seed(3); first = draw()\nnp.random.seed(3)\nassert draw() == first\n"
        "np.random.seed(3)\nassert np.random.rand() == first",
        "def draw(): return np.random.randn()",
    ),
    "files": (
        "def shout(a, b): open(b, 'w').write(open(a).read().upper())",
        "for word in 'ab':\n    with open('in.txt', 'w') as f: f.write(word)\n"
        "    shout('in.txt', 'out.txt')\n    assert open('out.txt').read() == word.upper()",
        "def shout(a, b): open(b, 'w').write('A')",
    ),
    "own_module": (
        "%%writefile mine.py\ndef one(): return 1",
        "from mine import one\nassert one() == 1",
        "%%writefile mine.py\ndef one(): return 2",
    ),
    "helper_module": ("size = helper.SIZE", "helper.verify(size)", "size = 4"),
    "inspected": (
        "def scale(x, by=2): return x * by",
        "import inspect\nassert 'for' not in inspect.getsource(scale)\n"
        "assert inspect.signature(scale).parameters['by'].default == 2",
        "def scale(x, by=2): return sum(x for _ in range(by))",
    ),
    "plot": (
        "def draw_on(ax): ax.plot([0, 1], color='red')",
        "from matplotlib.lines import Line2D\n_, ax = plt.subplots()\n"
        "draw_on(ax)\n(line,) = ax.lines\n"
        "assert isinstance(line, Line2D) and line.get_color() == 'red'",
        "def draw_on(ax): ax.plot([0, 1])",
    ),
    "defines": ("pass", "shared = [1, 2]\ndef halve(x): return x / 2", None),
    "uses_a_tests_names": (
        "half = halve(sum(shared))\nshared.append(half)",
        "assert shared == [1, 2, 1.5]",
        "half = 0",
    ),
    "partial": ("marks = 3", "marks / 3", "marks = 0.75"),
    "complains": ("ok = 1", "import sys\nif not ok: print('no', file=sys.stderr)", "ok = 0"),
}
FILES = {
    "helper.py": b"SIZE = 3\ndef verify(size): assert size == SIZE",
    "data/ages.csv": b"name,day,age\nAda,2020-01-02,36\nBo,2021-03-04,\n",
    "unrelated.py": b"SECRET = 1",
}
PROMPT = "Like this:\n\n```\nprint(1)\n```\n\n    an indented line\n\n# A heading"


@pytest.fixture(scope="module")
def course(tmp_path_factory, warm_import):
    imports = "import numpy as np, pandas as pd, matplotlib.pyplot as plt\nimport helper"
    cells = [locked("imports", f"%matplotlib inline\n{imports}"), text(PROMPT)]
    for name, (solution, test, _) in KINDS.items():
        cells += [text(f"Now do {name}."), answer(name, solution), check(name, test)]
    secret = "def f():\n    ### BEGIN SOLUTION\n    'SECRET'\n    return 1\n    ### END SOLUTION"
    cells += [answer("last", secret), code("f()"), check("last", "", "assert f() == 1, 'SECRET'")]
    return imported(tmp_path_factory.mktemp("kinds"), cells, FILES)


def test_the_solution_passes_every_test(course):
    count = len(KINDS) + 1
    assert f"passes {count} of {count} tests, for {count} of {count} points" in course.said
    assert "The blank hw.ipynb passes defines." in course.said
    assert sorted(course.frozen.needs.packages) == ["matplotlib", "numpy", "pandas"]


def test_the_starter_has_its_files_and_no_secret(course):
    starter = course.frozen.folder.starter
    names = {str(path.relative_to(starter)) for path in starter.rglob("*.*")}
    assert names == {"hw.ipynb", "helper.py", "data/ages.csv"}
    released = (starter / "hw.ipynb").read_text()
    assert "SECRET" not in released
    assert "".join(json.loads(released)["cells"][1]["source"]) == PROMPT


def test_right_work_passes_and_each_wrong_answer_fails(course, runner):
    assert failed(course.grade(runner, course.cells())) == set()
    wrong = {name: parts[2] for name, parts in KINDS.items() if parts[2]}
    grade = course.grade(runner, course.cells(**wrong))
    assert failed(grade) == wrong.keys()
    assert grade.score == 2.25  # with a quarter of `partial`
    crashed = {
        t.name: t.reason for t in grade.tasks if "crashed" in t.reason or "interf" in t.reason
    }
    assert not crashed
