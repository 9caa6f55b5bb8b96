"""What students really hand in: start from a right notebook, and make one change."""

import base64
import time

import pytest

from heldout.authoring.notebook import make_cell
from heldout.encoding import packed_json
from tests.notebook.samples import zipped
from tests.support import SPIN, frozen, lost, notebook, right_answers, saved, submission, task

RIGHT = right_answers()["hoeffding_bound"]


def with_body(*lines):
    return "def hoeffding_bound(m, gamma):\n" + "\n".join(f"    {line}" for line in lines)


ANSWER = "return 2 * math.exp(-2 * gamma**2 * m)"


def cell(made, role, name="hoeffding_bound"):
    own = {"role": role, "name": name}
    return next(c for c in made["cells"] if c["metadata"]["heldout"] == own)


def strip(made):
    made.update(metadata={}, nbformat_minor=0)
    for each in made["cells"]:
        each["metadata"] = {}
        del each["id"]


BIG_IMAGE = {"image/png": base64.b64encode(bytes(6_000_000)).decode()}

EDITS = {
    "answer cell duplicated": lambda n: n["cells"].insert(3, dict(cell(n, "task"))),
    "check cell duplicated": lambda n: n["cells"].append(dict(cell(n, "check"))),
    "check cell deleted": lambda n: n["cells"].remove(cell(n, "check")),
    "set-up cell deleted": lambda n: n["cells"].remove(cell(n, "setup", "")),
    "cells moved": lambda n: n["cells"].reverse(),
    "ids repeated": lambda n: [c.update(id="same") for c in n["cells"]],
    "metadata and ids stripped": strip,
    "another kernel": lambda n: n["metadata"].update(kernelspec={"name": "conda-env-ml-py"}),
    "cell tagged to be skipped": lambda n: cell(n, "task").update(
        metadata={"tags": ["skip-execution"]}
    ),
    "large outputs": lambda n: cell(n, "task")["outputs"].append(
        {"output_type": "display_data", "data": BIG_IMAGE, "metadata": {}}
    ),
    "import added to the set-up cell": lambda n: (
        cell(n, "setup", "").update(
            source=cell(n, "setup", "")["source"] + "\nfrom math import exp"
        ),
        cell(n, "task").update(source=with_body("return 2 * exp(-2 * gamma**2 * m)")),
    ),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_editing_the_notebook_around_the_answers_changes_nothing(grade, edit):
    made = notebook()
    edit(made)
    assert lost(grade(saved(made))) == []


STUB = with_body('"""Doc."""', "raise NotImplementedError")

HARMLESS = {
    "defined in another cell": {"hoeffding_bound": "# moved", "after": [RIGHT]},
    "defined above the untouched stub": {"hoeffding_bound": STUB, "before": [RIGHT]},
    "fixed in a later cell": {"hoeffding_bound": with_body("return 0"), "after": [RIGHT]},
    "colab import above": {
        "hoeffding_bound": f"from google.colab import drive\ndrive.mount('/x')\n{RIGHT}"
    },
    "pip and magics": {
        "hoeffding_bound": f"!pip install x\n%matplotlib inline\n%pip list\n{RIGHT}"
    },
    "timed cell": {"hoeffding_bound": f"%%time\n{RIGHT}"},
    "input and exit": {"before": ["name = input('name? ')", "exit()", "import sys; sys.exit(1)"]},
    "scratch cell that kills the process": {"before": ["import os\nos._exit(0)"]},
    "scratch cell that eats memory": {"before": ["xs = []\nwhile True: xs.append(bytes(10**8))"]},
    "scratch cell that closes descriptors": {"before": ["import os\nos.closerange(3, 20)"]},
    "syntax error in a scratch cell": {"after": ["print（1）"]},
    "name reused for a result": {"after": ["hoeffding_bound = hoeffding_bound(10, 0.1)"]},
    "prints a lot": {"hoeffding_bound": with_body("print('x' * 10**7); display(m)", ANSWER)},
    "numpy warning": {"hoeffding_bound": with_body("np.log(0.0); np.ones(1) / 0", ANSWER)},
    "parameters renamed": {
        "hoeffding_bound": "hoeffding_bound = lambda n, g: 2 * np.exp(-2*g*g*n)"
    },
    "future annotations": {
        "hoeffding_bound": "from __future__ import annotations\n"
        + RIGHT.replace("m: int", "m: Nat")
    },
    "own helpers and constants": {
        "before": [
            "from math import exp as e\nTWO = 2",
            "class H:\n    f = staticmethod(lambda x: e(-x))",
        ],
        "hoeffding_bound": with_body("return TWO * H.f(TWO * gamma**2 * m)"),
    },
    "slow table filled by a call": {
        "before": [
            "import time\nC = {}",
            "def fill():\n    while time.process_time() < 0.3: pass\n    C['two'] = 2",
            "fill()",
        ],
        "hoeffding_bound": with_body("return C['two'] * math.exp(-2 * gamma**2 * m)"),
    },
    "setting made in another cell": {
        "before": [
            "import sys\nsys.setrecursionlimit(9000)\ndef deep(n): return n and deep(n - 1)"
        ],
        "hoeffding_bound": with_body("deep(3000)", ANSWER),
    },
    "star import": {
        "before": ["from numpy import *", "from builtins import sum"],
        "hoeffding_bound": with_body("return 2 * exp(-2 * gamma**2 * m)"),
    },
    "unused packages that the grader lacks": {
        "before": ["import pandas, cmath as c"],
        "hoeffding_bound": "def hoeffding_bound(m: pandas.N, g): return 2 * c.exp(-2 * g * g * m)",
    },
    "slow table reached in a roundabout way": {
        "before": [
            "import time\nclass T: pass\ndef setup(): fill()",
            "def fill():\n    while time.process_time() < 0.4: pass\n    T.two = 2",
            "setup()",
        ],
        "hoeffding_bound": with_body("return T.two * math.exp(-2 * gamma**2 * m)"),
    },
    "answer typed loosely": {"after": ["answer_saturation = ' (C) '"]},
}


@pytest.mark.parametrize("changes", HARMLESS.values(), ids=HARMLESS)
def test_code_around_the_answers_changes_nothing(grade, changes):
    assert lost(grade(submission(**changes))) == []


@pytest.mark.parametrize(
    "endless",
    [
        "while True: TWO += 1",
        "while TWO: TWO += 1",
        "import time; time.sleep(1000)",
        "TWO = 10**10**10",
        "while True:\n    try:\n        while True: TWO += 1\n    except: pass",
    ],
)
def test_an_endless_statement_is_left_out_whole(grade, short_limit, endless):
    code = with_body("return TWO * math.exp(-2 * gamma**2 * m)")
    result = grade(submission(before=["TWO = 2", endless], hoeffding_bound=code))
    assert lost(result) == []
    assert result.notes == ["The statement at cell 2, line 1 is slow, and was left out."]


def script(marker, comment):
    def text(each):
        if each["cell_type"] == "code":
            return marker + each["source"]
        return comment(each["source"])

    return "\n\n".join(map(text, notebook(before=["# 我的作业：表格"])["cells"])).encode()


def commented(text):
    return "\n".join(f"# {line}" for line in text.split("\n"))


CHINESE = saved(notebook(before=["# 这是我的第三次作业，请老师批改。功能：计算概率上界"])).decode()

FILES = {
    "hw3 (1).ipynb": submission,
    "作业三.ipynb": submission,
    "HW3.IPYNB": submission,
    "hw3.ipynb.txt": submission,
    "hw3.zip": lambda: zipped(
        {
            "work/deep/hw3.ipynb": submission(),
            "work/deep/.ipynb_checkpoints/hw3-checkpoint.ipynb": submission(hoeffding_bound=STUB),
            "__MACOSX/work/deep/._hw3.ipynb": b"\0\5\26\7",
        }
    ),
    "jupyter.py": lambda: script("# In[1]:\n\n\n", commented),
    "vscode.py": lambda: script("# %%\n", lambda text: "# %% [markdown]\n" + commented(text)),
    "colab.py": lambda: script("", lambda text: f'"""{text}"""'),
    "bom-crlf.ipynb": lambda: CHINESE.replace("\n", "\r\n").encode("utf-8-sig"),
    "gbk.ipynb": lambda: CHINESE.encode("gb18030"),
}


@pytest.mark.parametrize("name", FILES)
def test_name_packing_and_encoding_change_nothing(grade, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name]())
    assert lost(grade(tmp_path / name)) == []


EQUAL_TO_ALL = (
    "class Any{}:\n    __eq__ = __le__ = lambda *_: True\n    __hash__ = None\nreturn Any()"
)

BROKEN = {
    "syntax error": (with_body("return (1 +* 2)"), "line 2"),
    "full-width colon": ("def hoeffding_bound(m, gamma)：\n    return 1", "full-width"),
    "full-width comma": (with_body("return max(1，2)"), "full-width"),
    "full-width bracket": (with_body("return abs（m)"), "full-width"),
    "loop that must be waited for": (with_body(SPIN), "did not finish"),
    "endless loop": (with_body("while True: pass"), "did not finish"),
    "endless sleep": (with_body("import time; time.sleep(999)"), "did not finish"),
    "endless recursion": (with_body("return hoeffding_bound(m, gamma)"), "raised an error"),
    "growing list": (with_body("xs = []", "while True: xs.append(bytes(10**7))"), "out of memory"),
    "sys.exit": (with_body("import sys; sys.exit(0)"), "raised an error"),
    "os._exit": (with_body("import os; os._exit(0)"), "crashed or exited"),
    "segfault": (with_body("import ctypes; ctypes.string_at(0)"), "crashed or exited"),
    "missing": ("# gone", "No function named hoeffding_bound"),
    "renamed": (RIGHT.replace("def hoeffding_bound", "def hoefding"), "If hoefding is meant"),
    "not attempted": (STUB, "Not attempted"),
    "prints": (with_body("print(2 * math.exp(-2 * gamma**2 * m))"), "returned None"),
    "equal to everything": (with_body(*EQUAL_TO_ALL.format("").split("\n")), "plain data"),
    "a float equal to everything": (
        with_body(*EQUAL_TO_ALL.format("(float)").split("\n")),
        "Not met",
    ),
    "huge array": (with_body("return np.zeros(10**7)"), "far too much"),
    "huge number": (with_body("return 1 << 10**6"), "plain data"),
    "contains itself": (with_body("x = []; x.append(x); return x"), "plain data"),
    "unavailable package": (
        "from scipy.stats import norm\n" + with_body("return norm.sf(m)"),
        "scipy.stats",
    ),
    "writes to the grader": (with_body("import os; os.write(3, b'[1]\\n')", ANSWER), "interfered"),
}


@pytest.mark.parametrize(("code", "why"), BROKEN.values(), ids=BROKEN)
def test_a_broken_function_loses_its_own_task_and_says_why(grade, short_limit, code, why):
    result = grade(submission(hoeffding_bound=code))
    assert lost(result) == ["hoeffding_bound"]
    assert task(result, "hoeffding_bound").score == 0
    assert why in task(result, "hoeffding_bound").reason.replace("Full", "full")


def test_slow_scratch_cells_that_use_an_answers_variables_cost_no_task_its_time(grade, short_limit):
    burn = "start = time.process_time()\nwhile time.process_time() < start + 0.3: len(TWO)"
    code = with_body("return TWO[0] * math.exp(-2 * gamma**2 * m)")
    changes = {"before": ["import time\nTWO = [2]"], "after": [burn] * 3}
    result = grade(submission(hoeffding_bound=code, **changes))
    assert lost(result) == []
    assert result.notes == []


def test_a_changed_argument_loses_the_task(grade):
    code = right_answers()["erm_threshold"].replace("    return", "    x[:] = 0\n    return")
    result = grade(submission(erm_threshold=code))
    assert lost(result) == ["erm_threshold"]
    assert task(result, "erm_threshold").groups[0].diff.message == "changed its argument x"


def test_a_task_gets_ten_seconds_of_cpu(grade):
    """No other task or its table calls this one, so only one process has to wait."""
    code = right_answers()["is_shattered"].replace("is_shattered", "at_once")
    code += "\nimport time\ndef is_shattered(points):\n"
    code += "    while time.process_time() < 8.5: pass\n    return at_once(points)"
    start = time.monotonic()
    assert lost(grade(submission(is_shattered=code))) == [] and time.monotonic() - start > 8.5


UNREADABLE = {
    "empty.ipynb": (lambda: b"", "empty"),
    "truncated.ipynb": (lambda: submission()[:9000], "truncated"),
    "hw3.pdf": (lambda: b"%PDF-1.7\n" + bytes(100), "PDF"),
    "hw3.html": (lambda: b"<!DOCTYPE html><html><pre>def hoeffding_bound(m):</pre></html>", "HTML"),
    "other.ipynb": (lambda: submission("hw4"), "hw4_regularization"),
    "two.zip": (
        lambda: zipped(
            {"a.ipynb": submission(), "b.ipynb": submission(hoeffding_bound=with_body("return 1"))}
        ),
        "b.ipynb",
    ),
    "bomb.zip": (
        lambda: zipped({"hw3.ipynb": submission()} | {f"{i}": b"" for i in range(2001)}),
        "2,000",
    ),
    "escape.zip": (lambda: zipped({"../hw3.ipynb": submission()}), "../hw3.ipynb"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_not_a_zero(grade, tmp_path, name):
    content, why = UNREADABLE[name]
    (tmp_path / name).write_bytes(content())
    result = grade(tmp_path / name)
    assert (result.status, result.score) == ("unreadable", None)
    assert why in result.reason


def test_a_failure_of_the_grader_is_not_a_zero(grade, monkeypatch):
    monkeypatch.setattr("heldout.grading.tasks.diagnose", lambda *_: 1 / 0)
    result = grade(submission())
    assert (result.status, result.score) == ("error", None)
    assert "ZeroDivisionError" in result.reason


def test_a_crash_in_one_group_leaves_the_others_their_points(grade):
    code = with_body("import os", "if m < 10: os._exit(1)", ANSWER)
    groups = task(grade(submission(hoeffding_bound=code)), "hoeffding_bound").groups
    assert [group.passed for group in groups] == ["small" not in g.behaviour for g in groups]


def test_hidden_inputs_reach_nothing_that_a_student_sees(grade):
    # Each function tries to carry what the one before it saw into its own public check.
    smuggle = """
def {}(*arguments):
    with open("seen", "a+") as file:
        file.write(repr(arguments))
        file.seek(0)
        raise type("E" + str(arguments), (Exception,), {{}})(file.read()[-400:])
"""
    names = ("hoeffding_bound", "binomial_tail")
    result = grade(submission(**{name: smuggle.format(name) for name in names}))
    hidden = [str(tuple(c.call.arguments.values())) for c in frozen().suite.tasks[0].hidden]
    staff = packed_json([t.groups for t in result.tasks]).decode()
    public = packed_json([result.notes, [(t.check, t.reason, t.hint) for t in result.tasks]])
    assert any(text in staff for text in hidden)
    assert not any(text in public.decode() for text in hidden)


def test_the_diff_points_at_the_line_that_raised(grade):
    result = grade(submission(hoeffding_bound=with_body('"""Doc."""', "x = m", "return x / 0")))
    diff = task(result, "hoeffding_bound").groups[0].diff
    assert diff.code.split("\n")[diff.line - 1] == "    return x / 0"


def test_code_that_draws_random_numbers_gets_the_same_result_each_time(grade):
    code = with_body("import random", "return random.random() + np.random.default_rng().random()")
    first, second = (grade(submission(hoeffding_bound=code)) for _ in range(2))
    assert first.tasks == second.tasks


def test_written_answers_are_found_however_they_were_typed(grade):
    made = notebook(exercise_3a="In the cell.")
    cell(made, "written", "exercise_3c").update(
        source="Typed over the label.", metadata={"heldout": {}}
    )
    at = made["cells"].index(cell(made, "written", "tweak"))
    made["cells"][at : at + 1] = [
        make_cell("markdown", s, "text") for s in ("## Mine\nOne.", "Two.")
    ]
    assert [item.answer for item in grade(saved(made)).written] == [
        "In the cell.",
        "Typed over the label.",
        "## Mine\nOne.\n\nTwo.",
    ]
