"""A starter folder by itself, with nothing of heldout in reach."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, frozen, other_python, right_answers, setup_code, variants

WITHOUT_HELDOUT = "import sys; sys.modules['heldout'] = None\n"
SETUP = setup_code()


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


@pytest.mark.parametrize("python", ["py310", "py313", "newest"])
def test_the_kit_works_on_other_pythons_and_numpys_without_jupyter_or_an_alarm(python):
    script = f"""{WITHOUT_HELDOUT}
sys.modules["IPython"] = None
import math, signal, numpy as np, kit
del signal.setitimer
kit.start("hw3_learning_theory")
kit.CHECK_SECONDS = 0.3
def hoeffding_bound(m, gamma):
    while True:
        try: print(np.linalg.svd(np.eye(40))[1][0])
        except: pass
{right_answers()["sample_complexity"]}
kit.check(hoeffding_bound); kit.hint(hoeffding_bound); kit.summary()
"""
    oldest_numpy = str(ROOT / ".venv" / "numpy126") if python == "py310" else ""
    env = os.environ | {"PYTHONPATH": oldest_numpy, "PYTHONIOENCODING": "cp1252"}
    command = [other_python(python), "-B", "-c", script]
    ran = subprocess.run(command, cwd=frozen().folder.starter, env=env, capture_output=True)
    assert ran.stderr == b""
    for part in ("did not finish", "In hoeffding_bound", "HINT", "PASSED    sample_c", "BLANK"):
        assert part.encode() in ran.stdout
