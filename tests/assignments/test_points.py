"""Points follow understanding, in every assignment."""

import numpy as np
import pytest

from heldout.course.freeze import try_function
from heldout.course.modules import Modules
from heldout.values.case import group_outcome
from tests.support import ASSIGNMENTS, frozen, lost, right_answers, submission, task

each = pytest.mark.parametrize("name", ASSIGNMENTS)


def as_column(value):
    if isinstance(value, tuple):
        return tuple(map(as_column, value))
    return np.asarray(value)[..., None] if np.asarray(value).dtype.kind in "bif" else value


def as_matrix(value):
    if isinstance(value, tuple):
        return tuple(map(as_matrix, value))
    return np.asarray(value).view(np.matrix) if isinstance(value, np.ndarray) else value


def wrong_forms(function):
    def spoiling_its_arguments(*arguments):
        result = np.copy(r) if isinstance(r := function(*arguments), np.ndarray) else r
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                argument[...] = 0
        return result

    yield lambda *arguments: as_column(function(*arguments))
    yield lambda *arguments: as_matrix(function(*arguments))
    yield spoiling_its_arguments


@each
def test_a_wrong_form_fails_no_group_and_costs_no_table(name):
    modules = Modules(frozen(name).folder)
    for graded in (graded for graded in frozen(name).suite.tasks if graded.points):
        for function in wrong_forms(modules.reference[graded.name]):
            for group in graded.groups:
                outcome = group_outcome(try_function(modules, graded.name, function, group.cases))
                allowed = ["passed"] if group.uses else ["passed", "wrong form"]
                assert outcome in allowed, (graded.name, group.behaviour)


def test_a_column_earns_half_with_the_reason_and_costs_once(grade):
    code = right_answers("hw4")["predictive_std"].replace("def predictive_std", "def flat")
    code += "\ndef predictive_std(X_new, covariance): return flat(X_new, covariance)[:, None]"
    result = grade(submission("hw4", predictive_std=code), "hw4")
    graded = task(result, "predictive_std")
    assert lost(result) == ["predictive_std"] and graded.score >= graded.max_score / 2
    assert graded.reason.startswith(
        "It returned an array of the wrong shape. Right numbers in the wrong form earn 50% of: "
    )
    assert "Not met" not in graded.reason and "raised" not in graded.reason
    wrong = grade(submission("hw4", predictive_std=code + " + 1"), "hw4")
    assert task(wrong, "predictive_std").score == 0
    assert "wrong shape" in task(wrong, "predictive_std").reason


@pytest.mark.parametrize(("answer", "earned"), [("a", True), ("b", True), ("z", False)])
def test_any_recorded_prediction_earns_its_point(grade, answer, earned):
    result = grade(submission("hw1", answer_prediction=answer), "hw1")
    assert lost(result) == ([] if earned else ["answer_prediction"])


@each
def test_predictions_are_declared(name):
    assert all(q.prediction for q in frozen(name).suite.questions if "predict" in q.name)


def test_the_grader_reads_a_letter_without_quotes_as_the_check_does(grade):
    name, key = next(iter(frozen("hw1").keys.items()))
    work = submission("hw1", after=[f"{name} = {key}"], **{name: "z"})
    assert lost(grade(work, "hw1")) == []
