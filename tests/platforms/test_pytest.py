import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from heldout.cli import app
from heldout.errors import UserError
from tests.support import frozen, mistaken, write_files


def run(*arguments, cwd):
    command = [Path(sys.executable).with_name("heldout"), "pytest", "hw3", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def students_folder(tmp_path, work):
    """With the files that pytest would load, each of which leaves a trace."""
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
    files = dict.fromkeys(["conftest.py", "test_other.py", "mine.py"], trap)
    files["pytest.ini"] = b"[pytest]\npythonpath = .\naddopts = -p mine\n"
    write_files(tmp_path / "s01", files | {"work.ipynb": work})
    return tmp_path / "s01"


def test_each_group_and_question_is_an_item_and_nothing_else_is(tmp_path):
    work = mistaken("one_sided_bound", cover_count="pass", answer_vc_meaning="z")
    students_folder(tmp_path, work)
    process = run("s01/work.ipynb", "--junitxml", "out.xml", cwd=tmp_path)
    assert process.returncode == 1, process.stdout + process.stderr
    cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
    suite = frozen().suite
    assert len(cases) == sum(len(task.groups) for task in suite.tasks) + len(suite.questions)
    failures = {case.get("name").partition("[")[0] for case in cases if len(case)}
    assert failures == {"hoeffding_bound", "cover_count", "answer_vc_meaning"}
    assert "0.5 times the expected" in cases[0].find("failure").text
    assert not (tmp_path / "ran").exists()


def test_k_and_x_work_inside_a_students_folder_which_is_left_alone(tmp_path):
    folder = students_folder(tmp_path, mistaken("one_sided_bound", "rounded_down"))
    before = sorted(os.listdir(folder))
    process = run("work.ipynb", "-x", "--trust", "-k", "sample_complexity", cwd=folder)
    assert "1 failed" in process.stdout and "rounded_down" in process.stdout
    assert "one_sided_bound" not in process.stdout
    assert sorted(os.listdir(folder)) == before and not (tmp_path / "ran").exists()


def test_an_unreadable_file_is_an_error_and_a_second_file_is_refused(tmp_path):
    folder = students_folder(tmp_path, b"")
    process = run("work.ipynb", cwd=folder)
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert "unreadable" in process.stdout and "1 error" in process.stdout
    process = run("work.ipynb", "-x", "test_other.py", cwd=folder)
    assert process.returncode == pytest.ExitCode.USAGE_ERROR and "name one" in process.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hw33", "a.ipynb"], "choose from"),
        (["hw3", "typo"], "no file or folder typo"),
        (["hw3", "a.ipynb", "--course", "."], "is not a course"),
        (["hw3", "a.ipynb", "b.ipynb"], "b.ipynb is not an option"),
        (["hw3", "a.ipynb", "-pmine"], "-pmine is not an option"),
        (["hw3", "a.ipynb", "-x", "@more"], "@more is not an option"),
    ],
)
def test_a_mistake_is_refused_before_pytest_starts(arguments, message, tmp_path, monkeypatch):
    write_files(tmp_path, dict.fromkeys(["a.ipynb", "b.ipynb", "-pmine", "@more"], b""))
    monkeypatch.chdir(tmp_path)
    error = CliRunner().invoke(app, ["pytest", *arguments]).exception
    assert isinstance(error, UserError) and message in str(error)
