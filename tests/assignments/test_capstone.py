"""The capstone rewards honest estimates, and the rest of the course does not need its packages."""

import pytest
from sklearn import config_context

from benchmarks import capstone
from heldout.authoring.audit import audit_assignment
from heldout.authoring.starter import stale_files, starter_files
from heldout.course.drift import drift
from heldout.course.freeze import freeze, try_function
from heldout.course.modules import AuthorModules
from heldout.values.signatures import case_signature, recognise_mistake
from tests.support import CAPSTONE, frozen, submission
from tests.term import command


@pytest.fixture(scope="module")
def modules():
    return AuthorModules(frozen(CAPSTONE).folder)


def test_it_is_current_and_passes_the_audit(modules):
    folder, suite = frozen(CAPSTONE).folder, frozen(CAPSTONE).suite
    assert not [*drift(suite, freeze(modules, suite.seed))]
    assert not stale_files(folder, starter_files(folder, suite))
    found = audit_assignment(folder, mutants=True, seeds=0, sandbox=True)
    assert (found.problems, found.advice, found.solved) == ([], [], "20 of 20 in the sandbox")


@pytest.mark.parametrize(
    ("method", "score", "mistake"),
    [
        (capstone.best_of_three, 10, "best_of_many"),
        (capstone.looked_up, 6, "always_the_same"),
        (capstone.selected_first_and_doubled, 6, "always_the_same"),
        (capstone.selected_first, 6, "columns_chosen_first"),
        (capstone.training_error, 6, "columns_chosen_first"),
        (capstone.all_zeros, 0, "learns_nothing"),
    ],
)
def test_methods_rank_as_a_teacher_would_and_the_check_names_their_mistakes(
    modules, method, score, mistake
):
    (task,) = frozen(CAPSTONE).suite.tasks
    with config_context(**capstone.UNCHECKED):
        public = [*try_function(modules, task.name, method, task.examples)]
        hidden = [*try_function(modules, task.name, method, task.hidden)]
    assert sum(g.weight for g, verdict in zip(task.groups, hidden) if verdict.passed) == score
    found = recognise_mistake([*map(case_signature, public)], task.public_mistakes)
    assert found.name == mistake


def test_chinese_feedback_has_the_hint_and_none_of_the_tests_code(tmp_path):
    code = """def predict_and_estimate(X, y, X_new):
    return [1] * len(X_new), 0.49"""
    work = tmp_path / "work.ipynb"
    work.write_bytes(submission(CAPSTONE, language="zh", predict_and_estimate=code))
    command("grade", CAPSTONE, work, "--out", tmp_path / "out")
    command("feedback", tmp_path / "out")
    (page,) = (path.read_text() for path in (tmp_path / "out/feedback").glob("*.html"))
    assert "大多数列都是噪声" in page and "有 50% 的预测是错的" in page
    assert "on_studies" not in page
