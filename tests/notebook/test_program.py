import ast
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.errors import Unreadable
from heldout.notebook.model import Cell
from heldout.notebook.program import parse_program

pytestmark = pytest.mark.filterwarnings("error")


def parse(source):
    return parse_program([Cell("markdown", "not code"), Cell("code", source)])


def run(source):
    program = parse(source)
    assert program.problems == []
    names = {}
    for statement in program.statements:
        exec(compile(ast.Module([statement.node], []), "cell", "exec"), names)
    return names.get("x")


@pytest.mark.parametrize(
    "source",
    [
        "!pip install numpy\nx = 1",
        "!echo it's ( \\\n  more\n%matplotlib inline\nx = 1",
        "pip install numpy\nx = 1",
        "def f():\n    !ls\n    if 1:\n        %cd ..\n    files = !ls\n    return 1\nx = f()",
        "def f():\n    get_ipython().system('ls')\nf()\nx = 1",
        "len?\n??len\nx = 1",
        "!ls\nx = (7\n% 3)",
        "!ls\nx = len('''\n!a\n''') - 3",
        "%time x = 1",
        "x = %time 1",
        "%timeit x = 2\nx = 1",
        "\n%%capture out\n%%time\n!ls\nx = 1",
        "get_ipython().run_line_magic('time', 'x = 1')",
        "x = get_ipython().run_line_magic('time', '1')",
        "get_ipython().run_cell_magic('capture', '', '!ls\\nx = 1\\n')",
        "    def f():\n        return 1\n    x = f()",
        " y = 0\nx = 1",
        ">>> def f():\n...     return 1\n>>> x = f()",
        "y = 0\n>>> x = 1",
        "In [1]: x = 1",
        "x = 1\r\ny = '\\d'\r\n",
    ],
)
def test_cells_mean_what_they_do_in_jupyter(source):
    assert run(source) == 1


@pytest.mark.parametrize("magic", ["bash", "timeit", "html"])
def test_bodies_of_other_cell_magics_are_not_code(magic):
    assert run(f"%%{magic}\nx = 1\necho $(") is None


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        ('f"{d["a"]:.{d["a"]}f} {{b}}"', "1.0 {b}"),
        ("f'{'\\n'.join('ab')!r}' 'c'", "'a\\nb'c"),
        ('f"{f"{d["a"] != 2}"}"', "True"),
        ('f"{d["a"]=}"', 'd["a"]=1'),
        ('f"{1 +\n 2}"', "3"),
    ],
)
def test_fstrings_of_python_3_12_work_on_every_version(literal, value):
    assert run(f"d = dict(a=1)\nx = {literal}") == value


@pytest.mark.parametrize(
    ("broken", "line", "defines"),
    [
        ("def g(a)\n    return a", 1, {"g"}),
        ("def g(a):\n    y = (a +\n    return y", 2, {"g"}),
        ("def g(a):\n    y = 'a\n    return y", 2, {"g"}),
        ('def g(a):\n    """Doc.\n    return a', 2, {"g"}),
        ("@cache\ndef g(a):\n    y = 1\n      return y", 4, {"g"}),
        ("def g(a):\n    nonlocal y", 2, {"g"}),
        ("  def g(a):\n    return a", 1, {"g"}),
        ("a, b = [1,\n  2", 1, {"a", "b"}),
        ("if a:\n    def g(): pass\nelse\n    pass", 3, {"g"}),
        ("import numpy as np,", 1, {"np"}),
        ("return 1", 1, set()),
        ("await g()", 1, set()),
        ("get_ipython().run_cell_magic('time', '', 'def g(a):\\n  1 +')", 1, {"g"}),
    ],
)
def test_a_syntax_error_costs_only_its_statement(broken, line, defines):
    program = parse(f'!ls\ndef f():\n    pass\n{broken}\nk = 2\ndef h():\n    """Doc."""\n')
    after = 5 + broken.count("\n")
    assert [(s.cell, s.node.lineno) for s in program.statements] == [
        (2, 2),
        (2, after),
        (2, after + 1),
    ]
    (problem,) = program.problems
    assert (problem.cell, problem.line, problem.defines) == (2, line + 3, defines)
    assert f"cell 2, line {line + 3}:" in problem.message


@pytest.mark.parametrize(("wide", "plain"), list(zip("：，（）", ":,()")))
def test_full_width_punctuation_is_named(wide, plain):
    line = "    if max(1,2):".replace(plain, wide)
    (problem,) = parse(f"%%time\ndef g():  # 注意：\n{line}\n        return '，'").problems
    assert f"line 3: the full-width character {wide} must be a plain {plain!r}" in problem.message
    assert problem.defines == {"g"}


@pytest.mark.parametrize(
    "source",
    [
        "x = " + "1+" * 19_000 + "1",
        "x = a" + ".b" * 200_000,
        "x = " + "-" * 9_000 + "1",
        "x = " + "(" * 5_000,
        "".join(" " * n + "try: a\n" + " " * n + "finally:\n" for n in range(19)) + " " * 19 + "a",
    ],
    ids=range(5),
)
def test_very_deep_code_is_a_problem_not_a_crash(source):
    program = parse(source + "\ndef f(): pass")
    assert (len(program.statements), len(program.problems)) == (1, 1)


@pytest.mark.parametrize("source", ["x = 1\n" * 100_000, "x\n" * 10_001], ids=["long", "many"])
def test_too_much_code_is_refused(source):
    with pytest.raises(Unreadable, match="over the limit"):
        parse(source)


def test_an_open_docstring_does_not_swallow_the_functions_below():
    below = "".join(f'def {name}():\n    """Doc.\n\n    It\'s long.\n    """\n' for name in "gh")
    program = parse(f'def f():\n    """Doc.\n    return 1\n{below}')
    assert [statement.node.name for statement in program.statements] == ["g", "h"]
    assert [(problem.line, problem.defines) for problem in program.problems] == [(2, {"f"})]


def test_pasted_output_costs_no_function():
    program = parse("epoch 1 (loss 0.5\n" * 300 + "def f(): pass\ndef g(:")
    assert [statement.node.name for statement in program.statements] == ["f"]
    assert (len(program.problems), program.problems[-1].defines) == (101, {"g"})


def test_common_input_needs_no_slow_import():
    script = (
        "import sys, heldout.importers.finding\n"
        "from heldout.notebook.program import Cell, parse_program\n"
        "parse_program([Cell('code', '%%time\\n!ls\\n%pip install a\\nx = (')])\n"
        "print({'IPython', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


PIECES = [*"\n\n\n ()[]{}'\"\\#!%?:,=@x1：\0\ud800\f\t", "    ", '"""', 'f"', "def f():", "%%time"]
PIECES += [">>> ", "%time ", "return", "else:", "get_ipython()", "# coding: x"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_statements_that_compile_and_storable_problems(source):
    program = parse(source)
    for statement in program.statements:
        assert statement.node.lineno <= source.count("\n") + 1
        compile(ast.Module([statement.node], []), "cell", "exec")
    for problem in program.problems:
        assert problem.message.isprintable()
        assert b"\0" not in problem.source.encode()
