"""A starter folder by itself, with nothing of heldout in reach."""

import shutil
import subprocess
import sys

import pytest

from tests.support import frozen, notebook, right_answers, variants

WITHOUT_HELDOUT = "import sys; sys.modules['heldout'] = None\n"
SETUP = next(c["source"] for c in notebook()["cells"] if c["id"].startswith("setup"))


@pytest.fixture
def run(tmp_path):
    folder = shutil.copytree(frozen().folder.starter, tmp_path / "my work 作业三")

    def script(*parts, cwd=folder):
        command = [sys.executable, "-c", "\n".join([WITHOUT_HELDOUT, *parts])]
        process = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert "Traceback" not in process.stderr, process.stderr
        return process.stdout + process.stderr

    return script


def test_a_failed_check_shows_input_expected_got_and_the_hint(run):
    mistake, code = variants("mistakes")["one_sided_bound"]
    text = run(SETUP, code, "kit.check('hoeffding_bound')")
    for part in ("m = 100", "expected  0.27067", "got       0.13533", "0.5 times", mistake.hint):
        assert part in text


def test_an_unknown_mistake_gets_no_hint_and_a_pass_warns_of_hidden_cases(run):
    check = "kit.check('hoeffding_bound')"
    text = run(
        SETUP, "hoeffding_bound = lambda m, g: g", check, right_answers()["hoeffding_bound"], check
    )
    assert "FAILED" in text and "Hint" not in text and "Hidden cases remain" in text


def test_a_package_that_the_grader_lacks_is_caught_in_time(run):
    code = "import scipy.sparse\nsauer_bound = lambda n, d: scipy.sparse.eye(n)"
    assert "uses scipy.sparse, which the grader" in run(SETUP, code, "kit.check('sauer_bound')")


def test_misspellings_and_broken_functions_give_no_traceback(run):
    text = run(
        SETUP,
        "kit.check('hoefding'); kit.experiment('prices'); kit.experiment('price_list', gama=1)",
        "sample_complexity = lambda *_: None; kit.experiment('price_list', counts=3)",
    )
    for part in ('hoeffding_bound",', 'price_list",', "no setting 'gama'", "CAUTION", "STOPPED"):
        assert part in text


def test_support_files_of_another_assignment_are_named(run):
    assert "belong to hw3_learning_theory" in run("import kit; kit.start('hw4_regularization')")
