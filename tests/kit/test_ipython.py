"""Model-written code that leans on IPython earns full marks, or its check fails and says why."""

import json
import re
import shutil

import pytest

from tests.notebook.samples import zipped
from tests.support import frozen, lost, setup_code, submission, task, write_files

TASK = "hoeffding_bound"
ANSWER = f"def {TASK}(m, gamma):\n    return 2 * exp(-2 * gamma**2 * m)"
EXP = "import math\ndef exp(x):\n    return math.exp(x)\n"
ENDLESS = "def step(x):\n    return x\ndef exp(x):\n    while step(x) == x:\n        step(x)\n"


def notebook_of(*sources):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": source, "id": f"c{n}"} for n, source in enumerate(sources)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def exp_with(line):
    return f"def exp(x):\n    {line}\n    return math.exp(x)"


@pytest.fixture
def check(kernel, tmp_path):
    """Return a function that runs cells beside some files, and returns what the check says."""

    def run(cells, files):
        folder = shutil.copytree(frozen().folder.starter, tmp_path / "work")
        kernel.restart_in(write_files(folder, files))
        kernel.run("sys = __import__('sys'); sys.modules.pop('helpers', None)")
        return kernel.run(setup_code(), *cells, ANSWER, f"kit.check({TASK!r})")

    return run


@pytest.fixture
def graded(grade):
    def run(cells, files):
        work = {"hw3.ipynb": submission(before=cells, **{TASK: ANSWER})}
        return grade(zipped(work | {name: text.encode() for name, text in files.items()}))

    return run


GETSOURCE = """import inspect
def again(function):
    names = {}
    exec(inspect.getsource(function).partition("\\n")[2], globals(), names)
    return names[function.__name__]"""
OWN_NAMES = "import math\nK = 1\nif __name__ == '__main__':\n    def exp(x): return K * math.exp(x)"
WORKS = {
    "run a name with a dash": (["%run my-helpers.py"], {"my-helpers.py": EXP}),
    "run a path with spaces": (['%run -t "./my lib/工具 1.py" 3'], {"my lib/工具 1.py": EXP}),
    "run without its percent sign": (["run helpers.py"], {"helpers.py": EXP}),
    "run a private name": (["%run h.py", "exp = _exp"], {"h.py": EXP.replace("f exp", "f _exp")}),
    "run with names of its own": (["%run h.py", "K = 2"], {"h.py": OWN_NAMES}),
    "run with shared names": (["%run -i h.py", "K = 1"], {"h.py": OWN_NAMES + "\nK = 2"}),
    "run a notebook that runs a file": (
        ["if True:\n    %run helpers.ipynb"],
        {"helpers.ipynb": notebook_of("%run h.py", "%%time\nexp = exp"), "h.py": EXP},
    ),
    "getsource": ([GETSOURCE, f"@again\n{exp_with('pass')}"], {}),
    "display": (["from IPython.display import display, Math", exp_with("display(Math('x'))")], {}),
    "display's module": (["import IPython.display", exp_with("IPython.display.HTML('x')")], {}),
    "the built-in display": ([exp_with("display(x, display_id=True).update(x)")], {}),
    "a variable named In": (["In = np.eye(1)", exp_with("x *= In[0, 0]")], {}),
    "an underscore of its own": ([exp_with("for _ in range(2): x + _")], {}),
    "a file that a cell writes": (
        ["np.savetxt('one.txt', [1])", exp_with("x *= np.loadtxt('one.txt')")],
        {},
    ),
}


@pytest.mark.parametrize(("cells", "files"), WORKS.values(), ids=WORKS)
def test_what_passes_its_check_earns_full_marks(check, graded, cells, files):
    text = check(cells, files)
    assert text.startswith("PASSED") and ("hand that in too" in text) == bool(files), text
    assert lost(graded(cells, files)) == []


SCALED = exp_with("x *= K")
FAILS = {
    "record of earlier cells (_)": ["0 + 1", "K = _", SCALED],
    "record of earlier cells (Out)": ["0 + 1", exp_with("x *= [*Out.values()][-1]")],
    "a shell command for K": ["K = !echo 1", exp_with("x *= len(K)")],
    "the file one.txt": ["with open('one.txt') as file:\n    K = int(file.read())", SCALED],
    "'await' outside function": ["async def one(): return 1", "K = await one()", SCALED],
    "annotations": ["def f(x: float): pass", exp_with("x = f.__annotations__['x'](x)")],
    "called input(), which nobody answers": [exp_with("input('Go on?')")],
}


@pytest.mark.parametrize("cause", FAILS)
def test_what_the_grader_cannot_run_fails_its_check_with_the_cause(check, graded, cause):
    cells, files = FAILS[cause], {"one.txt": "1"}
    text = check(cells, files)
    assert text.startswith("FAILED") and cause in text and "endless" not in text, text
    result = graded(cells, files)
    assert lost(result) == [TASK]
    assert ("nobody answers" in repr(task(result, TASK))) == ("input" in cause)


def test_a_value_that_was_typed_in_fails_the_check(check, kernel):
    check([SCALED], {})
    kernel.outputs("K = int(input())", stdin_hook=lambda _: kernel.client.input("1"))
    assert "an answer to input() for K" in kernel.run(f"kit.check({TASK!r})")


def test_a_value_that_was_stored_in_another_session_fails_the_check(check):
    cells = ["get_ipython().db['autorestore/K'] = 1", "%store -r K", "%store -d K", SCALED]
    assert "the value that %store keeps for K" in check(cells, {})


def test_a_debugger_that_was_left_in_costs_nothing(graded):
    assert lost(graded([exp_with("breakpoint(); import pdb; pdb.set_trace()")], {})) == []


def test_a_slow_statement_in_a_file_that_is_run_is_left_out_alone(graded, short_limit):
    files = {"h.ipynb": notebook_of("while True: pass", EXP)}
    assert lost(graded(["%run h.ipynb"], files)) == []


def test_a_notebook_that_only_runs_the_work_is_not_graded_in_its_place(grade):
    scratch = notebook_of(setup_code(), "%run hw3.ipynb").encode()
    assert grade(zipped({"try.ipynb": scratch, "hw3.ipynb": submission()})).file.endswith(
        "hw3.ipynb"
    )


def test_the_grader_names_a_file_that_was_run_and_not_handed_in(graded):
    assert "my-helpers" in repr(task(graded(["%run my-helpers.py"], {}), TASK))


@pytest.mark.parametrize(
    ("cell", "place"),
    [(ENDLESS, "its cell"), ("from helpers import exp", "helpers.py"), ("%run h.py", "h.py")],
    ids=["in a cell", "imported", "run"],
)
def test_an_experiment_names_the_helper_that_holds_an_endless_loop(check, kernel, cell, place):
    check(["kit.CHECK_SECONDS = 0.3", cell], {"helpers.py": ENDLESS, "h.py": ENDLESS})
    tail = "def binomial_tail(m, phi, gamma):\n    return 0"
    text = kernel.run(tail, "kit.experiment('bound_against_tail')")
    assert "needs exp, which hangs" in text and "In step" not in text, text
    assert re.search(f"In exp, at line [45] of {place}", text), text


def test_an_experiment_blames_an_endless_task_and_not_the_task_that_calls_it(check, kernel):
    check(["kit.CHECK_SECONDS = 0.3"], {})
    endless = f"def {TASK}(m, gamma):\n    while True: pass"
    caller = f"def sample_complexity(k, gamma, delta):\n    return {TASK}(k, gamma)"
    text = kernel.run(endless, caller, "kit.experiment('price_list')")
    assert f"needs {TASK}, which hangs" in text, text


def test_a_debugger_can_still_ask_its_user_during_a_check(check, kernel):
    check([EXP], {})
    kernel.run(exp_with("import pdb; pdb.set_trace()"))
    asked = []
    answer = {"stdin_hook": lambda prompt: (asked.append(prompt), kernel.client.input("c"))}
    assert "PASSED" in str(kernel.outputs(f"kit.check({TASK!r})", **answer)) and asked
