"""Model-written notebooks, run in real kernels and in the grader, give the same public results."""

import contextlib
import json
import math
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

from heldout.course.source import PRELUDE
from heldout.grading.code import StudentCode
from heldout.grading.submission import run_work
from heldout.grading.trials import Trials
from heldout.kit.imports import Portability, portability
from heldout.notebook.model import Cell, Module, Work
from tests.support import (
    ASSIGNMENTS,
    ROOT,
    frozen,
    other_python,
    right_answers,
    setup_code,
    variants,
    write_files,
)

SETUP = setup_code()
TASK = "hoeffding_bound"
OTHERS = ("sample_complexity", "erm_threshold", "sauer_bound", "binomial_tail")

# A package that students have installed, and the grader has not.
FANCY = b"from math import exp as e\nTWO = 2\ndef exp(x): return e(x)\ndef jit(f): return f"
HELPERS = "import math, fancy\ndef exp(x): return math.exp(x)\ndef far(x): return fancy.exp(x)"


@dataclass
class Style:
    """One way to come by `exp`, which the task's function calls."""

    cells: list[str]
    lacks: str = ""  # what the check must name, in a kernel that can run it
    everywhere: bool = True  # every kernel can run it
    head: str = "m, gamma"
    body: list[str] = field(default_factory=list)


def through(expression, *cells, **rest):
    return Style([*cells, f"def exp(x):\n    return {expression}"], **rest)


STYLES = [
    Style(["from math import exp"]),
    Style(["%pylab inline --no-import-all", "exp = pylab.exp"]),
    Style(["from numpy import *", "from builtins import sum, max, min, any, all"]),
    Style(["try:\n    import fancy\n    from math import exp\nexcept ImportError:\n    pass"]),
    Style(["from math import exp"], body=["import fancy as unused"]),
    Style([f"%%writefile made.py\n{HELPERS}", "from made import exp"]),
    through("helpers.exp(x)", "import helpers"),
    through("T[0](x)", "%%time\nT = [np.exp]", "!echo hello\nnp.seterr(all='warn')"),
    through("math.exp(x) + D", "for D in (1, 0): kit.check('erm_threshold')"),
    through("E().f(x)", "class E:\n    f = staticmethod(math.exp)"),
    through("math.exp(x)", "import lab", head="m, gamma, table=lab.Table"),
    through("scipy.linalg.expm([[x]])[0, 0]", "import scipy.linalg"),
    through("math.exp(math.sumprod([x], [1]))", everywhere=False),
    through("math.exp(x) * (1).is_integer()", everywhere=False),
    through("float(np.exp([[x]])) * np.in1d(1, 1)[0]", everywhere=False),
    through('math.exp(float(f"{ {"x": x}["x"] }"))', everywhere=False),
    Style(["from fancy import exp"], "fancy"),
    Style(["import fancy, functools", "exp = functools.partial(fancy.exp)"], "fancy"),
    Style(["import fancy"], "fancy", head="m, gamma, exp=fancy.exp"),
    Style([], "fancy", body=["from fancy import exp"]),
    Style(["import fancy", "@fancy.jit\ndef exp(x): return math.exp(x)"], "fancy"),
    through("math.exp(x) * ONE", "import fancy", "ONE = fancy.TWO / 2", lacks="fancy"),
    through("helpers.far(x)", "import helpers", lacks="fancy"),
    through(
        "math.exp(x) * scipy.constants.g / 9.80665",
        "import scipy.constants",
        lacks="scipy.constants",
    ),
    Style(
        ["from math import exp", "import multiprocessing"],
        "multiprocessing",
        body=["multiprocessing.Pool(1).close()"],
    ),
    through("min(math.exp(x), np.Inf)", lacks="numpy.Inf", everywhere=False),
    through(
        "product([math.exp(x)])", "from numpy import *", lacks="numpy.product", everywhere=False
    ),
    through("np.array([0, math.exp(x)]).ptp()", lacks="ndarray.ptp", everywhere=False),
    through("np.matvec([[1]], [math.exp(x)])[0]", lacks="numpy.matvec", everywhere=False),
    through(
        "np.unique([math.exp(x)], sorted=True)[0]", lacks="numpy.unique(sorted=)", everywhere=False
    ),
    through(
        "fmean([math.exp(x)], weights=[1])",
        "from statistics import fmean",
        lacks="fmean(weights=)",
        everywhere=False,
    ),
    through("np.exp([[x]])[*(0, 0)]", lacks="newer syntax", everywhere=False),
    Style(["def exp[T](x: T): return math.exp(x)"], "newer syntax", everywhere=False),
]

SCRATCH = [
    "print(undefined)",
    "x = np.arange(3)\nx",
    "import fancy\nfancy.exp(1)",
    "print（1）",
    "%time y = 1",
    "open('notes.txt', 'w').write('a')",
]


def write_notebook(number):
    """The cells of a notebook in this style, with drawn scratch work and one more drawn answer."""
    style, rng = STYLES[number], random.Random(number)
    lines = [*style.body, "return 2 * exp(-2 * gamma**2 * m)"]
    cells = [*style.cells, "\n    ".join([f"def {TASK}({style.head}):", *lines])]
    drawn = [code for kind in ("mistakes", "alternatives") for code in variants(kind).values()]
    if "from numpy import *" not in style.cells:  # which changes `sum` and `max`
        name = rng.choice(OTHERS)
        versions = [code for variant, code in drawn if variant.task == name]
        cells.append(rng.choice([right_answers()[name], *versions]))
    for cell in rng.sample(SCRATCH, 2):
        cells.insert(rng.randrange(len(cells) + 1), cell)
    return [SETUP, *cells]


@pytest.fixture(scope="module")
def graded(runner):
    """For each notebook: which public cases of each task pass, and what the grader says."""
    results = []
    for number in range(len(STYLES)):
        cells = tuple(Cell("code", source) for source in write_notebook(number))
        modules = (Module("helpers", "helpers.py", HELPERS),)
        code = StudentCode(cells, frozen().tasks, modules)
        with contextlib.closing(Trials(frozen(), runner, code, math.inf)) as trials:
            values = trials.load()
            trials.take_first_turns([name for name in (TASK, *OTHERS) if values[name] is True])
        results.append({n: [v.passed for v in a.public] for n, a in trials.first.items()})
    return results


REPORT = f"""
import json as _json
def _report(namespace, names={(TASK, *OTHERS)!r}):
    cases = {{n: kit.public_cases(n) for n in names if n in namespace}}
    passes = lambda case: case.judge(kit.perform(case.call, namespace, {{}})).passed
    passed = {{n: list(map(passes, cases[n])) for n in cases}}
    checks = {{n: kit.Checker(namespace).status(n) for n in [*cases, names[0]]}}
    with open("report.json", "w") as file:
        _json.dump([passed, {{n: [s.word, s.headline] for n, s in checks.items()}}], file)
_report(globals())
"""
RESTART = """
import os, sys, numpy
numpy.seterr(all="warn", under="ignore")
for name in ("made", "helpers"): sys.modules.pop(name, None)
get_ipython().reset(new_session=True)
"""

VENV = ROOT / ".venv"
KERNELS = {
    "Python 3.10, numpy 1.26": ("py310", ["numpy126", "kernel310"]),
    "Python 3.13, numpy 2.1, as Colab": ("py313", ["kernel313"]),
    "the newest numpy": ("newest", []),
}


@contextlib.contextmanager
def kernel(name, folder):
    """Gives a function that runs a cell."""
    python, extras = KERNELS[name]
    path = [folder / "site-packages", *(VENV / extra for extra in extras)]
    manager = KernelManager(transport="ipc", ip=str(folder / "k"))
    command = [str(other_python(python)), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager._kernel_spec = KernelSpec(argv=command)
    environment = {"PYTHONPATH": os.pathsep.join(map(str, path)), "IPYTHONDIR": str(folder / "ip")}
    manager.start_kernel(cwd=folder, env=os.environ | environment, stderr=subprocess.DEVNULL)
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=300)
        yield lambda code: client.execute(code, stop_on_error=False, reply=True, timeout=300)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("name", KERNELS)
def test_the_check_and_the_grader_agree_on_every_public_case(name, graded, tmp_path_factory):
    folder = shutil.copytree(frozen().folder.starter, tmp_path_factory.mktemp("k") / "w")
    write_files(folder, {"site-packages/fancy.py": FANCY, "helpers.py": HELPERS.encode()})
    special = 0
    with kernel(name, folder) as run:
        for number, style in enumerate(STYLES):
            for cell in (RESTART, *write_notebook(number)):
                run(cell)
            assert run(REPORT)["content"].get("evalue") is None, style
            passed, checks = json.loads((folder / "report.json").read_text())
            theirs, (word, headline) = graded[number], checks[TASK]
            for other in passed.keys() - {TASK}:
                assert passed[other] == theirs[other], (style, other)
                assert (checks[other][0] == "PASSED") == all(theirs[other]), checks[other]
            runs_here, runs_there = (all(side.get(TASK, [False])) for side in (passed, theirs))
            assert runs_here or not style.everywhere, (style, headline)
            assert runs_there == (not style.lacks), style
            assert (word == "PASSED") == (runs_here and runs_there), (style, headline)
            if runs_here and style.lacks:
                assert style.lacks in headline and "the grader lacks" in headline, style
            if word == "PASSED":
                assert (".py: hand that in" in headline) == (
                    "helpers" in str(style) or "made" in str(style)
                )
            special += runs_here and not style.everywhere
    assert special >= 2, "each kernel has features of its own"


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_check_finds_nothing_lacking_in_any_right_solution(assignment):
    right = right_answers(assignment)
    versions = [(name, "") for name in frozen(assignment).tasks]
    versions += [(v.task, code) for v, code in variants("alternatives", assignment).values()]
    whole = "\n".join([*PRELUDE, *(right[name] for name in frozen(assignment).tasks)])
    namespace = {"__name__": "__main__"}
    exec(whole, namespace)
    for name, code in versions:
        exec(code, namespace)
        namespace["_ih"] = [whole, code]
        assert portability(name, namespace) == Portability("", "")


@pytest.mark.parametrize(
    ("code", "lacking"),
    [
        ("f = lambda: np.sqr(2)", ""),
        (
            "import collections as c, os.path\nd = c.defaultdict(list)\nf = lambda: d[os.path]",
            "",
        ),
        ("import dataclasses\n@dataclasses.dataclass\nclass C: x: int\nf = lambda: C(1)", ""),
        (
            "import enum, typing\nE = enum.Enum('E', 'a'), typing.TypeVar('T')\nf = lambda: E",
            "",
        ),
        (
            "import fractions\nF = fractions.Fraction(1), np.random.default_rng()\nf = lambda: F",
            "",
        ),
        ("from scipy.special import comb, gammaln\nf = lambda: comb(gammaln(1), 1)", ""),
        ("def f():\n    import scipy.linalg as la, numpy.matlib\n    la.solve(numpy.matlib)", ""),
        ("import functools, yaml\nf = functools.cache(lambda: yaml.load)", "yaml"),
        ("import yaml\nf = np.vectorize(lambda: [yaml for _ in ()])", "yaml"),
        ("from yaml import load\nT = {1: [load]}\nf = lambda: T", "yaml"),
        ("import yaml\nclass A:\n    def g(self): yaml\nclass B(A): pass\nf = B().g", "yaml"),
        ("def f():\n    import scipy.sparse\n    return lambda: scipy.sparse.eye", "scipy.sparse"),
        ("from concurrent.futures import ProcessPoolExecutor as P\nf = lambda: P", "concurrent"),
    ],
)
def test_the_check_follows_objects_where_there_are_no_cells(code, lacking):
    namespace = {"__name__": "__main__", "np": np}
    exec(code, namespace)
    problem = portability("f", namespace).problem
    assert problem.startswith(f"f uses {lacking}") if lacking else problem == ""


GRADE_ALL = """
import json, sys
from heldout.course.folder import find_course
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.submission import run_work
from heldout.notebook.model import Cell, Work
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner

frozen = FrozenAssignment(find_course().assignment("hw3"))
with Sandbox() as sandbox, open_runner(sandbox) as runner:
    for cells in json.load(sys.stdin):
        run = run_work(frozen, runner, Work("", "", tuple(Cell("code", c) for c in cells)))
        assert run.status != "error", run.reason
        print(json.dumps([run.engine, [[t.passed, t.cause] for t in run.tasks]]))
"""


@pytest.mark.parametrize("python", ["py310", "py313"])
def test_graders_on_other_pythons_give_the_same_results(python, runner):
    uneven = [n for n, style in enumerate(STYLES) if not style.everywhere or "try" in str(style)]
    notebooks = [write_notebook(number) for number in uneven]
    process = subprocess.run(
        [other_python(python), "-c", GRADE_ALL],
        input=json.dumps(notebooks),
        cwd=ROOT / "autograder",
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    for cells, line in zip(notebooks, process.stdout.splitlines(), strict=True):
        run = run_work(frozen(), runner, Work("", "", tuple(Cell("code", c) for c in cells)))
        assert json.loads(line) == [run.engine, [[t.passed, t.cause] for t in run.tasks]], cells


def test_a_grader_with_another_numpy_refuses():
    command = [other_python("newest"), "-c", GRADE_ALL]
    process = subprocess.run(
        command, input='[["x = 1"]]', cwd=ROOT / "autograder", capture_output=True, text=True
    )
    assert "the grader failed: grading needs numpy 2.1" in process.stderr


def test_the_baseline_is_what_the_supported_pythons_share():
    other_python("py310"), other_python("py313")
    printed = subprocess.check_output([sys.executable, ROOT / ".ci/baseline"], text=True)
    assert printed == (ROOT / "autograder/heldout/supported/baseline.py").read_text()
