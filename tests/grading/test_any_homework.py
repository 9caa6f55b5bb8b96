"""Homework beyond arrays: nests, tables, classes, callbacks, judges, packages and data files."""

import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from heldout.authoring.samples import reference_fill
from heldout.authoring.starter import starter_files
from heldout.course import Limits
from heldout.course.drift import drift
from heldout.course.freeze import freeze
from heldout.course.modules import AuthorModules
from heldout.course.source import stub
from heldout.errors import UserError
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.gradescope.bundle import autograder_zip
from heldout.platforms.nbgrader.release import trial_release
from heldout.runner import doctor
from heldout.runner.client import Sandbox
from heldout.runner.process import Calls, Process, Program
from heldout.values.call import Call
from tests.grading.homework import PLAIN, PLAIN_TASKS, TABLES, TABLES_TASKS, TREES, authored
from tests.support import lost, task


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return authored(tmp_path_factory.mktemp("plain"), PLAIN, PLAIN_TASKS)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return authored(tmp_path_factory.mktemp("tables"), TABLES, TABLES_TASKS)


def program(frozen, **changes):
    answers = reference_fill(frozen.folder, frozen.suite) | changes
    return "\n".join(["import numpy as np", *answers.values()]) + "\n"


@pytest.fixture
def graded(runner, tmp_path):
    def grade(frozen, **changes):
        (tmp_path / "work.py").write_text(program(frozen, **changes))
        return grade_paths(frozen, runner, [tmp_path / "work.py"])

    return grade


def checked(frozen, first="", **changes):
    """What the starter's own kit says of each task."""
    checks = "".join(f"kit.check({name!r})\n" for name in frozen.tasks)
    code = f"{first}\nimport kit\nkit.start('hw')\n{program(frozen, **changes)}{checks}"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=frozen.folder.starter, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_reference_earns_everything_and_does_not_drift(plain, tables, graded):
    for frozen in (plain, tables):
        assert lost(graded(frozen)) == []
        assert not list(drift(frozen.suite, freeze(AuthorModules(frozen.folder), "0")))


def test_the_check_agrees_and_needs_no_pandas(plain):
    banned = "def order(items):\n    items[:] = sorted(items)"
    said = checked(plain, "import sys; sys.modules['pandas'] = None", order=banned)
    assert said.count("PASSED") == len(plain.tasks) - 1
    assert "order uses sorted, which this task does not allow" in said


CONSTANT = "class Nearest:\n def fit(s, x, y): return s\n def predict(s, new): return new * 0"


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("group", "def group(ws): return {w[0]: [w] for w in ws}", "at ['a']: expected 2 items"),
        ("order", "def order(items): return items[::-1]", "2 of 2 entries differ"),
        ("order", "def order(items): items.sort()", "uses sort,"),
        ("order", "s = sorted\ndef h(x): return s(x)\ndef order(x): x[:] = h(x)", "uses sorted"),
        ("order", "from heapq import heapify as h\ndef order(x): h(x)", "uses heapq"),
        ("mean", "def mean(xs): return sum(xs) / len(xs)", "raised ZeroDivisionError"),
        ("mean", "def mean(xs): return np.mean(xs) if xs else 'raises ValueError'", "should raise"),
        ("slope", "def slope(f, x): return f(x)", "wrong value"),
        ("Nearest", CONSTANT, "0% are right"),
        ("Nearest", "class Nearest: pass", "no attribute 'fit'"),
    ],
)
def test_a_mistake_is_explained_and_costs_once(plain, graded, name, code, words):
    result = graded(plain, **{name: code})
    assert lost(result) == [name]
    assert words in task(result, name).check.diff.message


def test_a_students_own_name_is_not_a_forbidden_one(plain, graded):
    code = """
def order(items): items.sort()
def sort(items):
    sorted = []
    while items: sorted.append(items.pop(items.index(min(items))))
    return sorted
def order(items): items[:] = sort(items)
"""
    assert lost(graded(plain, order=code)) == []


def test_a_class_has_a_stub_that_counts_as_not_attempted(plain, graded):
    text = stub(plain.folder.course, plain.folder.reference, "Nearest")
    assert text.count("NotImplementedError") == 2 and "A label for each" in text
    assert "remember" not in text and "_nearest" not in text
    assert task(graded(plain, Nearest=text), "Nearest").group == "not attempted"


def test_hidden_labels_and_the_judge_are_never_sent(plain):
    (case,) = plain.suite.tasks[5].hidden
    sent = plain.batches["Nearest"][1].calls.request
    assert case.call.arguments["new"].tobytes() in sent
    assert case.judged_by.hidden["labels"].tobytes() not in sent and b"accurate" not in sent


def test_a_wrong_table_is_explained_and_costs_once(tables, graded):
    result = graded(tables, means="def means(t): return -t.groupby('kind')[['size']].sum()")
    assert lost(result) == ["means"]
    assert (
        "at .loc['elm', 'size']: expected 3.5, got -3.5" in task(result, "means").check.diff.message
    )


def test_changing_a_table_is_noticed(tables, graded):
    code = "def means(t):\n t['x'] = 1\n return t.groupby('kind')[['size']].mean()"
    assert "changed one of its arguments" in task(graded(tables, means=code), "means").reason


def test_declarations_reach_the_starter_the_check_and_the_platforms(tables, tmp_path):
    assert (trial_release(tables.folder, tmp_path) / "data/trees.csv").read_bytes() == TREES
    assert (tables.folder.starter / "data/trees.csv").read_bytes() == TREES
    assert not (tables.folder.starter / "unlisted.csv").exists()
    assert "numpy, pandas, scikit-learn and" in (tables.folder.starter / "hw.ipynb").read_text()
    assert json.loads((tables.folder.starter / "checks.json").read_bytes())["time_scale"] == 2
    assert checked(tables).count("PASSED") == 3
    archive = zipfile.ZipFile(io.BytesIO(autograder_zip(tables.folder)))
    pins = archive.read("requirements.txt").decode().split()
    assert f"pandas=={tables.needs.packages['pandas']}" in pins
    assert sum(pin.startswith(("joblib==", "numpy==")) for pin in pins) == 2
    assert archive.read("course/assignments/hw/data/trees.csv") == TREES


EVERYDAY = """
import numpy as np, pandas as pd, scipy.stats
from sklearn import cluster, ensemble, model_selection, neighbors, neural_network, svm
def models():
    X = np.random.RandomState(0).normal(size=(30, 3))
    cluster.KMeans(2).fit(X)
    for model in (
        ensemble.RandomForestClassifier(3, n_jobs=-1),
        ensemble.HistGradientBoostingClassifier(max_iter=2),
        neighbors.KNeighborsClassifier(n_jobs=2), svm.SVC(),
        neural_network.MLPClassifier(max_iter=2),
    ):
        model_selection.cross_val_score(model, X, X[:, 0] > 0, cv=2, n_jobs=-1, error_score="raise")
    str(pd.DataFrame(X).describe()), scipy.stats.norm.cdf(0)
    return str(pd.Timestamp("2020-01-01", tz="Asia/Tokyo").tz_convert("UTC"))
def memory():
    return np.empty(550 * 2**20, "u1").size
def undeclared():
    import flask
    return flask.Flask("x")
"""


def test_the_sandbox_has_what_is_declared_and_no_more(tables, runner):
    calls = [Calls([Call(name, {})]) for name in ("models", "memory", "undeclared")]
    with Process(runner.suited_to(tables.needs), Program([EVERYDAY])) as process:
        (models,), (memory,), (undeclared,) = process.call(calls, 20)
    assert (models.value, models.message) == ("2019-12-31 15:00:00+00:00", "")
    assert memory.kind == "returned" and "No module named 'flask'" in undeclared.message


def test_another_release_of_a_package_is_the_graders_failure(tables, graded, monkeypatch):
    packages = {"pandas": "0.1.0", "absent": "2.0"}
    needs = replace(tables.needs, packages=packages)
    monkeypatch.setattr("heldout.environment.statement.frozen_needs", lambda _: needs)
    result = graded(FrozenAssignment(tables.folder))
    assert (result.status, result.score) == ("error", None)
    assert "grading needs pandas 0.1.0" in result.reason


def test_containment_holds_with_the_packages_loaded(tables):
    usual = replace(tables.needs, limits=Limits())
    with Sandbox(needs=usual) as sandbox:
        findings = dict(
            doctor.check_protections(sandbox, [tables.folder.tables, tables.folder.reference])
        )
    assert len(findings) > 10 and [what for what, holds in findings.items() if not holds] == []


SMALL = '''
f = Task("f", 1{options})
f.example({example})
@f.cases()
def some(rng):
    """Some."""
    yield from [(1,), (2,)]
ASSIGNMENT = Assignment([f]{declared})
'''


USES_STATS = "def u(f, x):\n from scipy import stats\n return f(x)"


def small(root, options="", example="1", declared="", before=""):
    tasks = before + SMALL.format(options=options, example=example, declared=declared)
    return authored(root, 'def f(x):\n    """F."""\n    return [abs(x)]\n', tasks)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"declared": ", packages=['sklearn']"}, "sklearn is not installed"),
        ({"declared": ", packages='pandas'"}, "must be a list"),
        ({"declared": ", packages=['heldout']"}, "holds answers"),
        ({"declared": ", data=['../../solutions/hw.md']"}, "not a file inside"),
        ({"declared": ", data=['tasks.py']"}, "can't be a data file"),
        ({"declared": ", limits=Limits(task_seconds=0)"}, "from 0.1 to 300"),
        ({"options": ", forbid='abs'"}, "list of plain names"),
        ({"options": ", forbid=['abs']"}, "reference's f uses abs"),
        ({"options": ", judge=lambda r, x: True"}, "needs a docstring"),
        ({"options": ", judge=j", "before": "def j(r, x):\n 'J.'\n r == x"}, "must return True"),
        ({"example": "1, Hidden(a=1)"}, "no judge"),
        ({"example": "pd.Series([1])", "before": "import pandas as pd"}, "f needs pandas. Declare"),
        ({"options": ", using=u", "before": USES_STATS}, "f needs scipy.stats"),
        ({"example": "object()"}, "holds a object object"),
        ({"example": "lambda: g(1)", "before": "from solutions.hw import f as g"}, "reference's g"),
    ],
)
def test_a_bad_declaration_is_refused_in_words(tmp_path, parts, words):
    with pytest.raises(UserError, match=words):
        small(tmp_path, **parts)


def test_a_class_needs_code_that_tries_it(tmp_path):
    with pytest.raises(UserError, match="f is a class"):
        authored(tmp_path, "class f: pass", SMALL.format(options="", example="", declared=""))


def test_a_starter_may_not_read_a_file_that_students_lack(tmp_path):
    frozen = small(tmp_path)
    with (frozen.folder.path / "notebook.md").open("a") as notebook:
        notebook.write('\n```python\nopen("unlisted.csv")\n```\n')
    with pytest.raises(UserError, match="reads unlisted.csv"):
        starter_files(frozen.folder, frozen.suite)


def test_all_that_can_change_a_run_changes_the_digest_of_the_cases(tmp_path):
    variants = [
        {},
        {"options": ", in_place=True"},
        {"options": ", forbid=['max']"},
        {"options": ", using=lambda f, x: f(x)"},
        {"options": ", judge=j", "before": "def j(r, x):\n 'J.'\n return r[0] > 0"},
        {"options": ", judge=j", "before": "def j(r, x):\n 'J.'\n return r[0] > -1"},
        {"declared": ", data=['unlisted.csv']"},
        {"declared": ", limits=Limits(task_seconds=3)"},
        {"declared": ", packages=['nh3']"},
    ]
    made = [small(tmp_path / str(n), **parts) for n, parts in enumerate(variants)]
    assert len({frozen.points.cases for frozen in made}) == len(variants)
    (made[6].folder.path / "unlisted.csv").write_text("2")
    with pytest.raises(UserError, match="unlisted.csv has changed"):
        FrozenAssignment(made[6].folder)
