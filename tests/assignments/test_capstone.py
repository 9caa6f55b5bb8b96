"""The capstone rewards honest estimates, and the rest of the course does not need its packages."""

from heldout.authoring.audit import audit_assignment
from heldout.authoring.starter import stale_files, starter_files
from heldout.course.drift import drift
from heldout.course.freeze import freeze, try_function
from heldout.course.modules import Modules
from tests.support import CAPSTONE, frozen


def test_it_is_current_and_passes_the_audit():
    folder, suite = frozen(CAPSTONE).folder, frozen(CAPSTONE).suite
    assert not [*drift(suite, freeze(Modules(folder), suite.seed))]
    assert not stale_files(folder, starter_files(folder, suite))
    found = audit_assignment(folder, mutants=True, seeds=0, sandbox=True)
    assert (found.problems, found.advice, found.solved) == ([], [], "20 of 20 in the sandbox")


def test_with_another_seed_only_flattering_estimates_are_fooled_by_chance():
    modules = Modules(frozen(CAPSTONE).folder)
    (task,) = freeze(modules, "another").tasks
    passed = {
        variant.name: all(
            verdict.passed
            for verdict in try_function(modules, task.name, variant.function, task.groups[-1].cases)
        )
        for variant in modules.variants("mistakes") + modules.variants("alternatives")
    }
    assert passed == {
        "columns_chosen_first": False,
        "best_of_many": False,
        "always_the_same": False,
        "nothing_to_tune": True,
        "ridge_on_chosen_columns": True,
    }
