"""A mistake costs once: the reference stands in for a broken function, and hides no wrong call."""

import re

import pytest

from heldout.runner import limits
from tests.support import SPIN, frozen, lost, right_answers, submission, task, variants


@pytest.mark.parametrize(
    "body", ["return {(0,)}", "while True: pass", SPIN, "import os; os._exit(0)"]
)
def test_callers_of_a_broken_function_are_graded_with_the_reference(grade, short_limit, body):
    result = grade(submission(halfplane_labelings=f"def halfplane_labelings(p):\n    {body}"))
    assert lost(result) == ["halfplane_labelings"]
    assert task(result, "is_shattered").borrowed == ["halfplane_labelings"]


def test_a_table_is_not_lost_to_another_function_that_passed_its_own_cases(grade):
    own = frozen().suite.tasks[0]
    known = {tuple(c.call.arguments.values()): c.expected for c in own.examples + own.hidden}
    result = grade(submission(hoeffding_bound=f"hoeffding_bound = lambda *a: {known}[a]"))
    assert (lost(result), task(result, "binomial_tail").borrowed) == ([], ["hoeffding_bound"])


def test_slow_code_that_works_only_with_its_own_wrong_helper_keeps_its_points(grade, short_limit):
    helper = "def sauer_bound(n, d): return sum(math.comb(n, i) for i in range(d))"
    groups = next(t.groups for t in frozen().suite.tasks if t.name == "cover_count")
    code = "def cover_count(n, d):\n    import time\n    while time.process_time() < 0.2: pass\n"
    result = grade(
        submission(
            sauer_bound=helper, cover_count=code + "    return 2 * sauer_bound(n - 1, d + 1)"
        )
    )
    # Its table calls the wrong helper directly; the other groups need the student's own.
    assert [g.passed for g in task(result, "cover_count").groups] == [not g.uses for g in groups]


def test_a_stand_in_takes_the_students_own_parameters(grade):
    wrong = "def sauer_bound(n, vc, verbose=False): return 0"
    code = "def cover_count(n, d): return 2 * sauer_bound(n - 1, verbose=True, vc=d)"
    assert lost(grade(submission(sauer_bound=wrong, cover_count=code))) == ["sauer_bound"]


def test_a_variable_that_hides_a_built_in_is_named(grade):
    result = grade(submission(after=["sum = 0"]))
    assert "hides Python's own sum" in task(result, "sauer_bound").reason


def test_a_stand_in_reaches_aliases_and_helpers(grade):
    code = "S = sauer_bound\ndef half(n, d, s=S): return s(n - 1, d=d)\n"
    code += "cover_count = lambda n, d: 2 * half(n, d)"
    assert lost(grade(submission(sauer_bound="def sauer_bound(n, d): ...", cover_count=code))) == [
        "sauer_bound"
    ]


def test_two_functions_that_only_call_each_other_earn_nothing(grade):
    result = grade(
        submission(
            sauer_bound="def sauer_bound(n, d): return cover_count(n + 1, d) // 2",
            cover_count="def cover_count(n, d): return sauer_bound(n, d)",
        )
    )
    assert [task(result, name).score for name in ("sauer_bound", "cover_count")] == [0, 0]


def test_the_reference_answers_only_for_what_it_stands_in_for(grade):
    code = """
def cover_count(n, d):
    return type(sauer_bound)("cover_count", {"n": 1, "d": 1}, False)(n, d)
"""
    result = grade(submission(sauer_bound="def sauer_bound(n, d): ...", cover_count=code))
    assert task(result, "cover_count").score == 0
    assert "the reference's cover_count" in task(result, "cover_count").groups[0].diff.message


def test_a_second_mistake_is_still_diagnosed_behind_the_first(grade):
    mistakes = variants("mistakes")
    result = grade(
        submission(
            sauer_bound=mistakes["last_term_missing"][1], cover_count=mistakes["no_intercept"][1]
        )
    )
    found = [task(result, name).mistake for name in ("sauer_bound", "cover_count")]
    assert found == ["last_term_missing", "no_intercept"]


SAUER = "def sauer_bound({}): return 0"
CALLERS = {  # the wrong function's parameters, how it is called, and whether that call is right
    "as the stub says": ("n, d", "n - 1, d", True),
    "as the stub says, though a parameter is lost": ("n", "n - 1, d", True),
    "with a parameter of the student's own": ("n, d, loud=False", "n - 1, d, True", True),
    "with a keyword-only parameter": ("n, *, d", "n - 1, d=d", True),
    "with whole floats": ("n, d", "n - 1.0, d", True),
    "with one argument too many": ("n, d", "n - 1, d, 0", False),
    "with an unknown keyword": ("n, d", "n - 1, d, loud=True", False),
}


@pytest.mark.parametrize(("head", "call", "right"), CALLERS.values(), ids=CALLERS)
def test_the_reference_takes_a_right_call_and_no_other(grade, head, call, right):
    caller = f"def cover_count(n, d): return 2 * sauer_bound({call})"
    result = grade(submission(sauer_bound=SAUER.format(head), cover_count=caller))
    assert lost(result) == ["sauer_bound"] + ["cover_count"] * (not right)


def test_a_stub_does_not_hide_a_wrong_call(grade):
    stub = "def fit_ridge(X, y, lam): raise NotImplementedError"
    caller = right_answers("hw5")["kfold_errors"]
    wrong = re.sub(r"(= fit_ridge\(.*)\)", r"\1, True)", caller)
    results = [
        grade(submission("hw5", fit_ridge=stub, kfold_errors=code), "hw5")
        for code in (caller, wrong)
    ]
    assert [task(result, "kfold_errors").passed for result in results] == [True, False]


def test_the_reference_takes_arrays_if_the_students_version_does(grade):
    caller = "def cover_count(n, d): return 2 * sauer_bound(np.array([n - 1] * 2), d).tolist()[0]"
    wrong = "def sauer_bound(n, d): return {}"
    takes = grade(submission(sauer_bound=wrong.format("0 * n"), cover_count=caller))
    refuses = grade(submission(sauer_bound=wrong.format("math.comb(n, d)"), cover_count=caller))
    assert (lost(takes), lost(refuses)) == (["sauer_bound"], ["sauer_bound", "cover_count"])


NEWTON = """
def fit_logistic_newton(X, y, weights=None):
    weights = np.ones(len(y)) if weights is None else {}
    return np.full(X.shape[1] + 1, weights.mean())
"""


@pytest.mark.parametrize(
    ("own", "passed", "right"),
    [
        ("np.asarray(weights)", "", True),
        ("np.asarray(weights)", ", [1] * len(y)", True),
        ("weights", ", [1] * len(y)", False),
    ],
)
def test_the_reference_takes_what_the_students_own_version_takes(grade, own, passed, right):
    answers = right_answers("hw6")
    callers = [n for n in frozen("hw6").tasks if " = fit_logistic_newton(" in answers[n]]
    changed = {n: answers[n].replace(" = fit_logistic_newton(", " = fit(") for n in callers}
    fit = f"""
def fit(X, y, w):
    return fit_logistic_newton(X, y{passed}) if (w == 1).all() else fit_logistic_newton(X, y, w)
"""
    result = grade(
        submission("hw6", fit_logistic_newton=NEWTON.format(own) + fit, **changed), "hw6"
    )
    assert callers and lost(result) == ["fit_logistic_newton"] + callers * (not right)


def test_scratch_work_with_a_wrong_function_costs_nothing_more(grade, monkeypatch):
    monkeypatch.setattr(limits, "TASK_SECONDS", 2)
    loop = "for _ in range(300_000): hoeffding_bound(10, 0.1)"
    assert lost(
        grade(submission(hoeffding_bound="def hoeffding_bound(m, g): return 1.0", after=[loop]))
    ) == ["hoeffding_bound"]


def test_a_table_that_was_filled_by_a_wrong_function_costs_nothing_more(grade):
    caller = (
        "ONE = sauer_bound(0, 0)\ndef cover_count(n, d): return 2 * ONE * sauer_bound(n - 1, d)"
    )
    result = grade(submission(sauer_bound=SAUER.format("n, d"), cover_count=caller))
    assert lost(result) == ["sauer_bound"]
