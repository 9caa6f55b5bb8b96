import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import heldout, small_assignment
from tests.term import command, refusal, work


@pytest.fixture
def out(hw3):
    Path("roster.csv").write_text("id,name\ns01,学生甲\n", encoding="utf-8")
    hw3.hand_in_file("s01.ipynb", work("Draft."), "--roster", "roster.csv")
    with zipfile.ZipFile("s01.zip", "w") as archive:
        archive.writestr(
            "a/hw3.ipynb", work("My \x1b[2J words.", "one_sided_bound", "rounded_down")
        )
    hw3.grade("s01.zip")
    return hw3.out


def test_show_prints_the_diffs_attempts_and_earlier_results(out):
    everything = heldout("show", out, "学生甲", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert everything.returncode == 0, everything.stderr
    assert "0.5 times" in everything.stdout and "rounded_down" in everything.stdout
    assert "50 / 50  tests " in everything.stdout
    assert "45 / 50  s01.zip/a/hw3.ipynb  counts" in everything.stdout
    one = command("show", out, "s01", "sample_complexity")
    assert "rounded_down" in one and "hoeffding_bound" not in one
    assert "My \\x1b[2J words." in command("show", out, "s01", "tweak")
    assert "Draft." in command("show", out, "s01", "tweak", "--attempt", 1)


def test_show_writes_out_the_exact_file_and_overwrites_nothing(out):
    command("show", out, "s01", "--save", "graded.ipynb")
    assert Path("graded.ipynb").read_bytes() == zipfile.ZipFile("s01.zip").read("a/hw3.ipynb")
    assert "exists already" in refusal("show", out, "s01", "--attempt", 1, "--save", "graded.ipynb")
    Path("all").mkdir()
    command("show", out, "s01", "--save", "all")
    assert Path("all/s01.zip").read_bytes() == Path("s01.zip").read_bytes()


def test_a_mistyped_task_lists_the_choices(out):
    process = heldout("show", out, "s01", "hoeffding")
    assert process.returncode == 2
    assert process.stderr.count("\n") == 1 and "choose from: hoeffding_bound" in process.stderr


def test_feedback_on_a_mistyped_folder_makes_nothing(tmp_path):
    assert "holds no results" in refusal("feedback", tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


# Libraries choose their ways by the platform's name, so they are loaded before it is taken away.
WITHOUT_UNIX = """
import os, sys
import filelock, multiprocessing.connection, nbgrader.apps, psutil, subprocess, typer
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios", "pyseccomp"]))
del os.fork, os.sched_getaffinity, os.geteuid
from heldout.cli import app
for line in sys.argv[1:]:
    assert not app(line.split(), standalone_mode=False), line
"""


def test_all_but_running_code_works_without_what_only_unix_has(out):
    Path("copy").mkdir()
    Path("copy/s01.ipynb").write_bytes(work("Other words, the same code."))
    lines = ["show out s01", "feedback out", "adjust out s01 tweak 1 --reason Why"]
    lines += ["grade hw3 copy/s01.ipynb --out out", "confirm out s01 --reason Why"]
    lines += ["audit --quick --course own"]
    small_assignment(Path("own"))
    process = subprocess.run([sys.executable, "-c", WITHOUT_UNIX, *lines], capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
    assert b"Other words" in (out / "feedback/s01.html").read_bytes()
