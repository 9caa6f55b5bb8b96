"""Points follow understanding, in every assignment."""

import numpy as np
import pytest

from heldout.course.freeze import try_function
from heldout.course.modules import AuthorModules
from heldout.course.suite import LATEST_RULES
from heldout.values.case import group_outcome
from tests.support import ASSIGNMENTS, frozen, lost, right_answers, submission, task, variants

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
    modules = AuthorModules(frozen(name).folder)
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


def slipped(grade, name, function, old, new):
    """Return the grade of right work with one change in `function`, and that task's own."""
    code = right_answers(name)[function]
    assert old in code
    result = grade(submission(name, **{function: code.replace(old, new)}), name)
    return result, task(result, function)


@each
def test_the_course_has_the_latest_rules(name):
    assert frozen(name).suite.rules == LATEST_RULES


def test_choosing_by_correlation_costs_that_function_and_not_its_caller(grade):
    code = variants("mistakes", "hw5")["chosen_by_correlation"][1]
    result = grade(submission("hw5", best_single_feature=code), "hw5")
    assert lost(result) == ["best_single_feature"]
    assert task(result, "best_single_feature").score <= 4


@pytest.mark.parametrize(
    ("name", "function", "old", "new"),
    [
        ("hw1", "bias_variance", "(average_model - f_true) ** 2", "abs(average_model - f_true)"),
        (
            "hw1",
            "bias_variance",
            "(predictions - average_model) ** 2",
            "abs(predictions - average_model)",
        ),
        ("hw5", "one_standard_error_rule", "len(best)", "len(lams)"),
        ("hw5", "one_standard_error_rule", "len(best)", "len(best) - 1"),
        (
            "hw6",
            "optimizer_or_objective",
            "if cost_b >= cost_a:",
            'if loss_b < loss_a - (cost_b >= cost_a):\n        return "optimizer"\n'
            "    if cost_b >= cost_a:",
        ),
    ],
)
def test_a_slip_fails_both_the_check_and_hidden_cases(grade, name, function, old, new):
    result, graded = slipped(grade, name, function, old, new)
    assert lost(result) == [function] and not graded.check.passed
    assert "public case" not in graded.reason


def test_a_right_covariance_beside_a_wrong_mean_earns_a_share(grade):
    result, graded = slipped(grade, "hw4", "gaussian_posterior", "@ y / sigma**2", "@ y / sigma")
    assert lost(result) == ["gaussian_posterior"] and 2 <= graded.score <= 2.51
    assert graded.reason.startswith("Only some of its results are right")


def test_a_corner_is_named_only_if_it_alone_fails(grade):
    _, sign = slipped(grade, "hw5", "loo_residuals", "(y - y_hat)", "(y_hat - y)")
    assert sign.score == 0 and "keeps its sign" in sign.reason and "integers" not in sign.reason
    _, cast = slipped(grade, "hw5", "loo_residuals", "leverage))", "leverage), y.dtype)")
    assert cast.reason == "Not met: keeps the fractions when y and y_hat hold integers."


def test_a_descent_that_stops_short_is_told_that_it_is_close(grade):
    code = right_answers("hw1")["fit_ridge"].replace("def fit_ridge", "def exact")
    code += """
def fit_ridge(X, y, lam):
    goal = exact(X, y, lam)
    rate, theta = np.linspace(0.1, 0.2, len(goal)), 0 * goal
    for _ in range(60):
        theta -= rate * (theta - goal)
    return theta
"""
    graded = task(grade(submission("hw1", fit_ridge=code), "hw1"), "fit_ridge")
    for text in (graded.reason, graded.check.diff.pattern):
        assert "close, but not within the tolerance" in text and "converged" in text
    far = grade(submission("hw1", fit_ridge=code.replace("(60)", "(6)")), "hw1")
    assert "close" not in task(far, "fit_ridge").reason
