"""The capstone rewards honest estimates, and the rest of the course does not need its packages."""

import re
import shutil
import sys

import pytest

from heldout.authoring.audit import audit_assignment
from heldout.authoring.starter import stale_files, starter_files
from heldout.course.drift import drift
from heldout.course.freeze import freeze, try_function
from heldout.course.modules import Modules
from heldout.errors import UserError
from tests.authoring.notebooks import run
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


def test_without_its_packages_it_is_left_out_unless_named(tmp_path, monkeypatch):
    shutil.copytree(frozen(CAPSTONE).folder.path, tmp_path / "assignments" / CAPSTONE)
    monkeypatch.setattr("importlib.metadata.distributions", lambda **_: [])
    for command in (["tables", "--seed", "mine"], ["audit"]):
        done = run(tmp_path, *command)
        assert (
            done.exit_code == 0 and "left out, until you run: pip install pandas==" in done.output
        )


def test_named_without_its_packages_it_says_what_to_install(tmp_path, monkeypatch):
    shutil.copytree(frozen(CAPSTONE).folder.path, tmp_path / "assignments" / CAPSTONE)
    monkeypatch.setattr("importlib.metadata.distributions", lambda **_: [])
    monkeypatch.setitem(sys.modules, "pandas", None)
    advice = r"pip install pandas==\S+ scikit-learn=="
    assert re.search(advice, run(tmp_path, "audit", CAPSTONE).output)
    for command in (["tables"], ["solutions", "--out", str(tmp_path)]):
        with pytest.raises(UserError, match=advice):
            run(tmp_path, *command, CAPSTONE)
