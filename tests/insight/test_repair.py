"""The search for repairs, in the real sandbox. Every wrong function here is model-written."""

import difflib
import re
import struct
from functools import partial

import msgspec
import pytest

from benchmarks.real_students import as_assignment
from benchmarks.repairs import graded
from heldout.course.freeze import redraw
from heldout.course.modules import AuthorModules
from heldout.insight.repair import search
from heldout.insight.repair.bench import probe_statement
from heldout.insight.repair.edits import Edit, Editor
from heldout.insight.repair.lines import lines_of
from heldout.insight.repair.model import Problem, Repair
from heldout.insight.repair.repairer import Repairer
from tests.support import frozen, right_answers, write_files


@pytest.fixture(scope="module")
def course(runner):
    return Repairer(frozen(), runner, {}, partial(redraw, AuthorModules(frozen().folder)))


def changed(repair):
    lines = difflib.ndiff(repair.before.splitlines(), repair.after.splitlines())
    return [line.removeprefix("+ ").strip() for line in lines if line.startswith("+ ")]


@pytest.mark.parametrize(
    ("body", "mended"),
    [
        ("return np.exp(-2*g**2*n)", "return 2 * np.exp(-2*g**2*n)"),
        ("return 2*np.exp(-2*g^2*n)", "return 2*np.exp(-2 * g ** 2 * n)"),
        ("return np.exp(-2*g*n)  # two slips", "return 2 * np.exp(-2*g ** 2*n)  # two slips"),
        ("print(2*np.exp(-2*g**2*n))", "return 2*np.exp(-2*g**2*n)"),
        ("return 2*np.exp(-2*g**2*n", "return 2*np.exp(-2*g**2*n)"),
    ],
)
def test_a_slip_is_mended_in_the_students_own_text(course, body, mended):
    repair = course.repair(Problem("hoeffding_bound", f"def hoeffding_bound(n, g):\n  {body}\n"))
    assert [line.replace(" ", "") for line in changed(repair)] == [mended.replace(" ", "")]
    assert msgspec.json.decode(msgspec.json.encode(repair), type=Repair) == repair


def test_a_bracket_is_moved_rather_than_a_sign_changed(course):
    source = "def uniform_deviation_bound(k, m, d):\n    return np.sqrt(np.log(2*k/d)/2*m)\n"
    repair = course.repair(Problem("uniform_deviation_bound", source))
    assert repair.label == "a / 2 * b → a / (2 * b)"


def with_only_this_edit(monkeypatch, source, old, new, origin="none"):
    """Return the problem of `source`, and leave the search nothing to try but `old` to `new`."""
    edited = lines_of(source.replace(old, new))
    edit = Edit(0, 1, 0, len(lines_of(source)), edited, origin)
    monkeypatch.setattr(Editor, "edits", lambda *_: iter([edit]))
    monkeypatch.setattr(search.Search, "_follow", lambda *_: None)
    problem = Problem(source[4 : source.index("(")], source)
    return problem, source.replace(old, new)


@pytest.mark.parametrize(
    ("slip", "old", "cancelled"),
    [
        ("return bound« + 1e-3 * np.ones(1).sum()»", "np.ones", "np.zeros"),
        ("return bound« + (m < 50)»", "50", "m"),
        ("return bound« / (m / g)»", "m / g", "g / g"),
        ("«if m > 9:\n        bound /= 2\n    »return bound", "m > 9", "not m"),
        ("«scale = m\n    »return bound« / scale»", "scale = m", "scale = 1"),
    ],
)
def test_a_wrong_term_is_deleted_and_not_cancelled(course, monkeypatch, slip, old, cancelled):
    """What is between « and » is the mistake."""
    text = f"def hoeffding_bound(m, g):\n    bound = float(2 * np.exp(-2 * g**2 * m))\n    {slip}\n"
    source, deleted = re.sub("[«»]", "", text), re.sub("«[^»]*»", "", text)
    problem, nonsense = with_only_this_edit(monkeypatch, source, old, cancelled)
    assert course.passes(problem, nonsense, [])
    assert course.repair(problem).after == deleted


@pytest.mark.parametrize(
    "old", ["found.add(tuple(int(a <= v <= b) for v in sorted(x)))", "return found"]
)
def test_the_references_return_is_not_pasted_over_the_students_loops(course, monkeypatch, old):
    source = """\
def interval_labelings(x):
    found = set()
    for a in x:
        for b in x:
            if a <= b:
                found.add(tuple(int(a <= v <= b) for v in sorted(x)))
    return found
"""
    pasted = "return {tuple(int(a <= v <= b) for v in x) for a in x for b in [*x, -math.inf]}"
    problem, nonsense = with_only_this_edit(monkeypatch, source, old, pasted, "reference")
    assert course.passes(problem, nonsense, [])
    assert course.repair(problem).after is None


@pytest.fixture(scope="module")
def regularization(runner):
    assignment = frozen("hw4_regularization")
    return Repairer(assignment, runner, {}, partial(redraw, AuthorModules(assignment.folder)))


POSTERIOR = """\
def gaussian_posterior(X, y, sigma, tau):
    n, p = X.shape
    A = np.zeros((n, p + 1))
    A[:, 0], A[:, 1:] = 1, X
    prior = np.eye(p + 1) / tau**2
    prior[0, 0] = 0
    covariance = np.linalg.inv(A.T @ A / sigma**2 + prior)
    return covariance @ A.T @ y / sigma**2, covariance
"""


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("A / sigma**2 + prior", "A / sigma**2 - prior", 7),
        ("eye(p + 1)", "eye(q + 1)", 5),  # it raises an error
        ("y / sigma**2", "y", None),  # no variable holds the wrong value
    ],
)
def test_with_no_repair_only_a_faulty_line_is_marked(regularization, monkeypatch, old, new, line):
    """The reference has neither the array of zeros nor the prior before its first entry is set."""
    monkeypatch.setattr(search.Search, "run", lambda self: [])
    repair = regularization.repair(Problem("gaussian_posterior", POSTERIOR.replace(old, new)))
    assert (repair.after, repair.astray) == (None, line)


def test_two_slips_with_arrays_are_mended_where_they_are(regularization):
    source = POSTERIOR.replace("tau**2", "tau").replace("+ prior", "- prior")
    assert (
        regularization.repair(Problem("gaussian_posterior", source)).after.replace(
            "tau ** 2", "tau**2"
        )
        == POSTERIOR
    )


def test_the_slip_may_be_in_a_helper_and_an_earlier_task_may_be_broken(course, runner):
    cells = [
        "def sauer_bound(n, d):\n    return 0",
        "def fewer(n):\n    return n + 1\n\nprint(fewer(3))",
        "def cover_count(n, d):\n    return 2 * sauer_bound(fewer(n), d)",
    ]
    excerpts = graded(frozen(), runner, cells)[1]
    problem = excerpts.problem("cover_count")
    assert "def sauer_bound" not in problem.source + problem.setup
    assert changed(course.repair(problem)) == ["return n - 1"]
    assert excerpts.problem("hoeffding_bound") is None  # not attempted


def test_a_task_that_passed_is_used_but_never_changed(course, runner):
    wrong = "def cover_count(n, d):\n    return 2 * sauer_bound(n, d)"
    excerpts = graded(frozen(), runner, [right_answers()["sauer_bound"], wrong])[1]
    problem = excerpts.problem("cover_count")
    assert problem.source == wrong + "\n" and "def sauer_bound" in problem.setup
    assert changed(course.repair(problem)) == ["return 2 * sauer_bound(n - 1, d)"]
    assert excerpts.right_code("sauer_bound") and not excerpts.right_code("cover_count")


def test_a_repair_keeps_another_task_that_shares_the_helper_right(course, runner):
    cells = [
        "def half(x, k):\n    return x / 2",
        "def hoeffding_bound(m, g):\n    return half(4, 2) * math.exp(-2 * g * g * m)",
        "def uniform_deviation_bound(k, m, d):\n"
        "    return math.sqrt(half(math.log(2 * k / d), 2 * m))",
    ]
    problem = graded(frozen(), runner, cells)[1].problem("uniform_deviation_bound")
    assert course.passes(problem, problem.source.replace("x / 2", "x / k"), [])
    other = problem.source.replace("x / 2", "x / k / 2").replace("2 * m", "m")
    assert not course.passes(problem, other, [])


def test_the_probe_holds_no_expected_value():
    task = frozen().suite.tasks[0]
    held = b"".join(
        constant
        for code in probe_statement(task.name, task.hidden).co_consts
        for constant in getattr(code, "co_consts", ())
        if isinstance(constant, bytes)
    )
    assert struct.pack(">d", task.hidden[0].call.arguments["gamma"]) in held
    assert not any(struct.pack(">d", case.expected) in held for case in task.hidden)


# A question whose cases are a short fixed list, with no negative number and no tie.
REFERENCE = """\
def peak(values):
    best = 0
    for i in range(len(values)):
        if values[i] > values[best]:
            best = i
    return best
"""
ANSWERS = {"[3, 9, 4]": 1, "[8, 2, 5, 1]": 0, "[1, 2, 7]": 2, "[6]": 0}
BY_INDEX = "def peak(a):\n    top = max(a)\n    return a.index(top)\n"
BY_LOOP = """\
def peak(a):
    at = 0
    for place, value in enumerate(a):
        if value > a[at]:
            at = place
    return at
"""
LUCKY = "def peak(a):\n    return len(a) - 1 - a[::-1].index(max(a))\n"
CLASSMATES = [BY_INDEX, BY_LOOP, "def peak(v):\n    return v.index(sorted(v)[-1])\n", LUCKY]


@pytest.fixture(scope="module")
def listed(runner, tmp_path_factory):
    question = tmp_path_factory.mktemp("listed") / "question"
    files = {"code/reference/reference.py": REFERENCE}
    for number, (values, answer) in enumerate(ANSWERS.items()):
        files |= {f"ans/input_{number}": f"peak({values})", f"ans/output_{number}": str(answer)}
    write_files(question, {name: text.encode() for name, text in files.items()})
    assignment = as_assignment(runner, question, question.parent / "course")
    return lambda classmates: Repairer(assignment, runner, {"peak": classmates}, lambda *_: [])


@pytest.fixture(scope="module")
def peaks(listed):
    return listed(CLASSMATES)


def test_a_repair_is_right_beyond_the_listed_cases(peaks):
    """Mending the range alone passes the list, but takes the last of a tie."""
    source = REFERENCE.replace("len(values)", "len(values) - 1").replace(">", ">=")
    repair = peaks.repair(Problem("peak", source))
    assert (repair.after, repair.origin) == (REFERENCE, "none")
    assert [change.line for change in repair.changes] == [3, 4]


def test_a_loop_that_never_ends_is_mended(peaks):
    source = (
        "def peak(v):\n    i = at = 0\n    while i < len(v):\n        if v[i] > v[at]:\n"
        "            at = i\n            i += 1\n    return at\n"
    )
    repair = peaks.repair(Problem("peak", source))
    assert repair.after == source.replace("    i += 1", "i += 1")


def test_code_from_a_classmate_is_said_to_be(peaks):
    repair = peaks.repair(Problem("peak", "def peak(xs):\n    m = max(xs)\n    return xs.at(m)\n"))
    assert (changed(repair), repair.origin) == (["return xs.index(m)"], "classmate")


def test_the_repair_depends_on_neither_order_nor_history(listed, peaks):
    problem = Problem("peak", BY_LOOP.replace("a[at]", "at").replace("= place", "= value"))
    peaks.repair(Problem("peak", "def peak(a):\n    return a.index(min(a))\n"))
    repair = peaks.repair(problem)
    assert repair.after == BY_LOOP
    assert listed(CLASSMATES[::-1]).repair(problem) == repair


@pytest.mark.parametrize("body", ["pass", "return 1", '"""To do."""'])
def test_an_empty_function_is_not_filled_in(peaks, body):
    assert peaks.repair(Problem("peak", f"def peak(values):\n    {body}\n")).after is None


@pytest.mark.parametrize("line", ["import os; os._exit(3)", "a += enumerate(a)", "9 ** 9 ** 9"])
def test_code_that_breaks_its_process_ends_no_search(peaks, monkeypatch, line):
    monkeypatch.setattr(search, "MOST_WORK", 400_000)
    source = BY_INDEX.replace("    top", f"    {line}\n    top")
    repair = peaks.repair(Problem("peak", source))
    assert repair.before == source and line not in (repair.after or "")
    assert peaks.repair(Problem("peak", BY_INDEX.replace("max", "min"))).after == BY_INDEX
