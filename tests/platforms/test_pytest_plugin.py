import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import frozen
from tests.views.samples import mistaken


@pytest.fixture
def run(tmp_path):
    """pytest in a folder of its own. Other installed plugins would only slow it down."""
    (tmp_path / "ta").mkdir()
    (tmp_path / "s01").mkdir()
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "heldout", *arguments]
        return subprocess.run(
            command, cwd=tmp_path / "ta", env=environment, capture_output=True, text=True
        )

    return run


def test_each_group_and_question_is_an_item_and_nothing_else_is(run, tmp_path):
    work = mistaken("one_sided_bound", cover_count="pass", answer_vc_meaning="a")
    (tmp_path / "ta/work.ipynb").write_bytes(work)
    for name in ("conftest.py", "test_other.py"):
        (tmp_path / "ta" / name).write_text("raise RuntimeError('must not be imported')")
    process = run("--heldout", "hw3", "--submission", "work.ipynb", "--junitxml=out.xml")
    assert process.returncode == 1, process.stdout + process.stderr
    cases = list(ElementTree.parse(tmp_path / "ta/out.xml").iter("testcase"))
    suite = frozen().suite
    assert len(cases) == sum(len(task.groups) for task in suite.tasks) + len(suite.questions)
    failures = {case.get("name").partition("[")[0] for case in cases if len(case)}
    assert failures == {"hoeffding_bound", "cover_count", "answer_vc_meaning"}
    assert "0.5 times the expected" in cases[0].find("failure").text


def test_k_and_x_work_and_the_students_folder_is_left_alone(run, tmp_path):
    (tmp_path / "s01/work.ipynb").write_bytes(mistaken("one_sided_bound", "rounded_down"))
    options = ["-x", "-k", "sample_complexity", "--heldout-trust"]
    process = run("--heldout", "hw3", "--submission", "../s01/work.ipynb", *options)
    assert "1 failed" in process.stdout and "rounded_down" in process.stdout
    assert "one_sided_bound" not in process.stdout
    assert os.listdir(tmp_path / "s01") == ["work.ipynb"]


def test_an_unreadable_file_is_an_error(run, tmp_path):
    (tmp_path / "s01/work.ipynb").write_bytes(b"")
    process = run("--heldout=hw3", "--submission=../s01/work.ipynb")
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert "unreadable" in process.stdout and "1 error" in process.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--heldout=hw3"], "go together"),
        (["--heldout=hw33", "--submission=."], "choose from"),
        (["--heldout=hw3", "--submission=typo"], "no file or folder typo"),
        (["--heldout=hw3", "--submission=.", "--heldout-course=."], "is not a course"),
    ],
)
def test_bad_options_are_usage_errors(run, arguments, message):
    process = run(*arguments)
    assert process.returncode == pytest.ExitCode.USAGE_ERROR and message in process.stderr


def test_without_the_option_it_imports_nothing_heavy(run, tmp_path):
    (tmp_path / "ta/test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'heldout.platforms.pytest_plugin' in sys.modules\n"
        "    assert not {'numpy', 'heldout.course', 'heldout.grading'} & set(sys.modules)\n"
    )
    assert "1 passed" in run().stdout


def test_settings_from_the_students_folder_are_refused(run, tmp_path):
    (tmp_path / "s01/work.ipynb").write_bytes(b"")
    (tmp_path / "s01/pytest.ini").write_text("[pytest]\naddopts = -k prediction\n")
    assert "write --submission=FILE" in run("--heldout=hw3", "--submission", "../s01").stderr
