import os

import msgspec
import pytest

from heldout.gradebook.store import Store
from tests.support import heldout
from tests.views.samples import mistaken


@pytest.fixture
def out(grade, tmp_path):
    store = Store(tmp_path / "out")
    result = grade(mistaken("one_sided_bound", "rounded_down", tweak="My \x1b[2J words."))
    result.name = "学生甲"
    store.save(msgspec.structs.replace(result, score=1, tests_version="first"))
    store.save(result)
    return store.folder


def test_show_prints_the_diffs_and_earlier_results(out):
    everything = heldout("show", out, "学生甲", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert everything.returncode == 0, everything.stderr
    assert "0.5 times" in everything.stdout and "rounded_down" in everything.stdout
    assert "1 / 50  tests first" in everything.stdout
    one = heldout("show", out, "s01", "sample_complexity").stdout
    assert "rounded_down" in one and "hoeffding_bound" not in one
    assert "My \\x1b[2J words." in heldout("show", out, "s01", "tweak").stdout


def test_a_mistyped_task_lists_the_choices(out):
    process = heldout("show", out, "s01", "hoeffding")
    assert process.returncode == 2
    assert process.stderr.count("\n") == 1 and "choose from: hoeffding_bound" in process.stderr


def test_feedback_leaves_out_hidden_cases_unless_asked(out):
    for options in ([], ["--hidden"]):
        assert heldout("feedback", out, *options).stdout.endswith(f"{out}/feedback\n")
        assert ("Hidden case" in (out / "feedback/s01.html").read_text()) == bool(options)


def test_feedback_on_a_mistyped_folder_makes_nothing(tmp_path):
    process = heldout("feedback", tmp_path / "typo")
    assert process.returncode == 2 and "holds no results" in process.stderr
    assert not (tmp_path / "typo").exists()
