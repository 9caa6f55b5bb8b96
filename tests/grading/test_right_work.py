"""Right work keeps its points, whatever surrounds it."""

import time
from contextlib import closing

import psutil
import pytest

from heldout.grading.submission import read, run_work
from heldout.runner import limits
from heldout.runner.session import Runner, Session
from heldout.uploads.submission import Submission
from tests.notebook.samples import zipped
from tests.support import SPIN, frozen, lost, notebook, right_answers, saved, submission, task

RIGHT = right_answers()["hoeffding_bound"]
FORMULA = "2 * math.exp(-2 * gamma**2 * m)"
HELPER = "import math, pandas\n\ndef decay(x):\n    return math.exp(-x)\n"


def answer(*lines, head="m, gamma", before=(), after=()):
    """A notebook in which hoeffding_bound has this body."""
    code = f"def hoeffding_bound({head}):\n" + "\n".join(f"    {line}" for line in lines)
    return {"hoeffding_bound": code, "before": before, "after": after}


def burn(seconds):
    """A statement that uses this much CPU time."""
    spin = "while time.process_time() < end: pass"
    return f"import time\nfor end in [time.process_time() + {seconds}]:\n    {spin}"


RIGHT_WORK = {
    "an array of one entry as a number": answer(
        "out, r = np.zeros(1), np.ones((1, 1))",
        f"out[0] = np.array([{FORMULA}])",
        "return out[0] * float(r.T @ r) * np.in1d([1], [1])[0]",
    ),
    "Python 3.13's functions": answer(
        "from itertools import batched",
        "(pair,) = batched([gamma, gamma], 2)",
        "assert m.is_integer() and math.cbrt(8) == math.exp2(1) == math.fma(1, 1, 1)",
        "return 2 * math.exp(-m * math.sumprod(pair, pair))",
    ),
    "SciPy": answer(
        "x = scipy.linalg.solve([[1.0]], [2.0])[0] * fit([[1.0]], [1.0])[0][0]",
        "return x * (1 + f(-2 * gamma**2 * m)) if m < 10 else " + FORMULA,
        head="m, gamma, f=special.expm1",
        before=[
            "import scipy.linalg, scipy.stats\nfrom scipy import special, optimize",
            "from functools import partial\nfit = partial(scipy.linalg.lstsq)",
        ],
    ),
    "lab as a default argument": answer(
        f"return {FORMULA}", head="m, gamma, t=lab.Table", before=["import lab"]
    ),
    "an unused import in a try, above what is used": answer(
        "return TWO * exp(-2 * gamma**2 * m)",
        before=["try:\n    import pandas\n    from math import exp\n    TWO = 2\nexcept: pass"],
    ),
    "an unused import in the function": answer("import pandas as pd", f"return {FORMULA}"),
    "a way round a missing library": answer(
        f"return pd.nothing if HAVE else njit(lambda: {FORMULA})()",
        before=[
            "HAVE = False\ntry:\n    import pandas as pd\n    HAVE = True\nexcept: pass",
            "try:\n    from numba import njit\nexcept ImportError:\n    njit = lambda f: f",
        ],
    ),
    "%pylab": answer("return 2 * exp(-2 * gamma**2 * m) * eye(1)[0, 0]", before=["%pylab inline"]),
    "a module made by %%writefile": answer(
        "return helpers.TWO * helpers.decay(2 * gamma**2 * m)",
        before=[
            f"%%writefile helpers.py\n{HELPER}",
            "%%writefile -a helpers.py\nTWO = 2",
            "import helpers",
        ],
    ),
    "a module written in an exported script, and run": answer(
        "return 2 * decay(2 * gamma**2 * m)",
        before=[f"get_ipython().run_cell_magic('writefile', 'h.py', {HELPER!r})", "%run h.py"],
    ),
    "a loop over the kit's calls": answer(
        f"return DDOF + {FORMULA}", after=["for DDOF in (1, 0): kit.experiment('x', d=DDOF)"]
    ),
    "a slow set-up through globals()": answer(
        "return TWO * math.exp(-2 * gamma**2 * m)",
        before=[
            f"def set_up():\n    exec({burn(0.3)!r}, {{}})\n    globals()['TWO'] = 2\nset_up()"
        ],
    ),
    "warnings turned into errors": answer(
        "np.seterr(all='raise'); np.exp(-1e4); np.mean([])",
        f"return {FORMULA}",
        before=["import warnings\nwarnings.simplefilter('error')"],
    ),
    "a letter without quotes": {"after": ["answer_saturation = c"]},
    "star imports from the standard library": answer(
        "return float(2 * exp(np.full(2, -2 * gamma**2 * m)).mean())",
        before=["from numpy import exp\nfrom statistics import *\nfrom random import *"],
    ),
    "classes, pickles and dates": answer(
        "point = pickle.loads(pickle.dumps(copy.deepcopy(Point(Pair(2, Kind.A)))))",
        "assert isinstance(point.pair, collections.abc.Sequence) and time.strptime('1', '%d')",
        "return point.pair.x * math.exp(-2 * gamma**2 * m)",
        before=[
            "import collections.abc, copy, dataclasses, enum, pickle, time, typing",
            "class Kind(enum.Enum): A = 1\nclass Pair(typing.NamedTuple): x: int; kind: Kind",
            "@dataclasses.dataclass(frozen=True)\nclass Point: pair: Pair",
        ],
    ),
    "a plot": {"before": ["import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"]},
    "a long chain of assignments": answer(
        "return x8999 * math.exp(-2 * gamma**2 * m)",
        before=["x0 = 2\n" + "\n".join(f"x{n + 1} = x{n}" for n in range(8999))],
    ),
}


@pytest.mark.parametrize("changes", RIGHT_WORK.values(), ids=RIGHT_WORK)
def test_right_work_earns_full_marks_with_no_note(grade, changes):
    result = grade(submission(**changes))
    assert (lost(result), result.notes) == ([], [])


def test_numpy_errors_that_are_switched_on_do_not_reach_the_experiments(grade):
    assert lost(grade(submission("hw5", before=["np.seterr(all='raise')"]), "hw5")) == []


USES_HELPER = "return 2 * decay(2 * gamma**2 * m)"
MODULES = {
    "beside": ("from helpers import decay", {"helpers.py": HELPER}),
    "renamed by a platform": ("from helpers import *", {"s_1001_7_helpers-1.py": HELPER}),
    "on sys.path": ("import sys; sys.path += ['lib']; from h import decay", {"lib/h.py": HELPER}),
    "a package": (
        "from pkg.a import decay",
        {"pkg/__init__.py": "", "pkg/a.py": "from .b import *", "pkg/b.py": HELPER},
    ),
    "the nearer of two": ("from h import decay", {"h.py": HELPER, "old/h.py": "decay = abs"}),
}


@pytest.mark.parametrize(("line", "files"), MODULES.values(), ids=MODULES)
def test_a_module_that_is_handed_in_can_be_imported(grade, line, files):
    files = {name: text.encode() for name, text in files.items()}
    work = submission(**answer(USES_HELPER, before=[line]))
    assert lost(grade(zipped({"hw3.ipynb": work} | files))) == []


def test_all_the_functions_may_be_in_a_module(grade):
    functions = [right_answers()[name] for name in frozen().tasks]
    module = "\n".join(["import math\nimport numpy as np", *functions]).encode()
    work = submission(before=["from mine import *"], **dict.fromkeys(frozen().tasks, ""))
    assert lost(grade(zipped({"hw3.ipynb": work, "mine.py": module}))) == []


LACKING = {
    "pandas": answer("return pd.Series([m]).sum()", before=["import pandas as pd"]),
    "scipy.stats": answer(
        "return f(m)", head="m, g, f=st.norm.sf", before=["import scipy.stats as st"]
    ),
    "scipy.sparse": answer("import scipy.sparse", "return scipy.sparse.eye(1).sum()"),
    "sklearn": answer("return r2_score(m)", before=["from sklearn.metrics import *"]),
    "multiprocessing": answer("import multiprocessing", "multiprocessing.Pool(1)"),
    "numpy.Inf": answer("return m", head="m, g, top=np.Inf"),
    "tomllib": answer("import tomllib", "tomllib.loads('')"),
    "typing.reveal_type": answer("import typing", "typing.reveal_type(m)"),
    "helpers": answer(USES_HELPER, before=["from helpers import decay"]),
}


@pytest.mark.parametrize("library", LACKING)
def test_what_the_grader_lacks_is_a_named_failure(grade, library):
    result = grade(submission(**LACKING[library]))
    failed = task(result, "hoeffding_bound")
    assert (lost(result), failed.group) == (["hoeffding_bound"], f"uses {library}")
    assert f"uses {library}, which the grader lacks" in failed.check.message


@pytest.mark.parametrize(("kind", "word"), [("markdown", "Markdown"), ("raw", "raw")])
def test_an_answer_in_a_cell_that_is_not_code_is_pointed_out(grade, kind, word):
    made = notebook()
    number = next(n for n, cell in enumerate(made["cells"], 1) if RIGHT in cell["source"])
    made["cells"][number - 1]["cell_type"] = kind
    reason = task(grade(saved(made)), "hoeffding_bound").reason
    assert f"hoeffding_bound is in cell {number}, a {word} cell" in reason


def reading(files):
    return read(frozen(), Submission(tuple(files.items())))


def test_the_digest_of_the_code_covers_modules_and_misplaced_answers_but_not_prose():
    def digest(prose="Text.", helper=HELPER, unused=b"x = 1"):
        made = notebook(before=["import helpers", "-"])
        made["cells"][1].update(cell_type="markdown", source=prose)
        files = {"hw3.ipynb": saved(made), "helpers.py": helper.encode(), "other.py": unused}
        return reading(files)[0].code

    assert digest() == digest(prose="Other text.") == digest(unused=b"x = 2")
    assert len({digest(), digest(helper="x = 1"), digest(prose=RIGHT)}) == 3


def test_a_failed_task_keeps_all_the_code_that_it_reaches(grade):
    before = ["import helpers\nT = {}\nT['k'] = 3", "def unused(): pass", "def g(x): return 0"]
    after = ["def g(x): return helpers.decay(x)"]
    work = submission(**answer("return T['k'] * g(m)", before=before, after=after))
    code = task(
        grade(zipped({"a.ipynb": work, "helpers.py": HELPER.encode()})), "hoeffding_bound"
    ).code
    assert code.startswith("def hoeffding_bound")
    assert all(
        part in code for part in ("T['k'] = 3", after[0], "# work.ipynb/helpers.py\ndef decay")
    )
    assert "unused" not in code and "return 0" not in code


@pytest.mark.parametrize("slow", [0, 0.05])
@pytest.mark.parametrize("damage", ["math.comb = None", "TWO.clear()", "import os; os.close(3)"])
def test_a_task_that_damages_the_process_lowers_no_other(grade, damage, slow):
    fill = f"TWO = []\n{burn(slow)}\n    TWO.append(2)"
    caller = "def cover_count(n, d): return TWO[0] * sauer_bound(n - 1, d)"
    result = grade(submission(cover_count=caller, **answer(damage, before=[fill])))
    assert lost(result) == ["hoeffding_bound"]
    assert [t.name for t in result.tasks if not t.check.passed] == ["hoeffding_bound"]


def test_scratch_work_runs_once_however_many_tasks_fail(grade, runner):
    def cpu_of_children():
        return sum(keeper.cpu_times()[2:4])

    with closing(Session(runner)) as session:
        keeper = psutil.Process(session.pid).parent()
    wrong = {name: f"def {name}(*a): return -1" for name in frozen().tasks[:4]}
    before = cpu_of_children()
    result = grade(submission(after=[burn(0.05)] * 40, **wrong))
    assert lost(result) == list(wrong) and result.notes == []
    assert 2 <= cpu_of_children() - before < 4


def test_right_work_needs_one_process(grade, monkeypatch):
    started, start = [], Runner.start
    monkeypatch.setattr(Runner, "start", lambda *a: started.append(1) or start(*a))
    assert (lost(grade(submission())), len(started)) == ([], 1)


def test_many_endless_statements_get_less_time_and_cost_no_task(grade, monkeypatch):
    for name, seconds in {"STATEMENT": 0.4, "PATIENT": 0.3, "HURRIED_STATEMENT": 0.05}.items():
        monkeypatch.setattr(limits, f"{name}_SECONDS", seconds)
    monkeypatch.setattr(limits, "LOADING_SECONDS", 3)  # which ten at full length would pass
    result = grade(submission(before=[SPIN] * 10))
    assert (lost(result), len(result.notes)) == ([], 10)


def test_at_a_deadline_the_tasks_that_were_answered_count(runner, monkeypatch):
    sleeps = "def {}(*a): import time; time.sleep(999)"
    _, work = reading({"a.ipynb": submission(sauer_bound=sleeps.format("sauer_bound"))})
    # The clock jumps when the hanging function is first given its full time.
    allow = Session.allow

    def jump(session, seconds):
        if seconds == limits.TASK_SECONDS:
            session._deadline = 0
        allow(session, seconds)

    monkeypatch.setattr(Session, "allow", jump)
    monkeypatch.setattr(limits, "TASK_SECONDS", 9)
    monkeypatch.setattr("heldout.grading.trials.FIRST_TURN_SECONDS", 0.3)
    run = run_work(frozen(), runner, work, time.monotonic() + 1000)
    assert {t.name: t.cause for t in run.tasks if not t.passed} == {"sauer_bound": "not reached"}
    assert all(question.letter for question in run.questions)
    assert run.environment.startswith("Python 3.1") and "numpy 2.1" in run.environment
