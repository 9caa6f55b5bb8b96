"""heldout installed on the newest Python and numpy, which must grade in another environment."""

import json
import os
import shutil
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

from builders.gradescope import build_zip
from tests.platforms.gradescope_image import scores
from tests.platforms.nbgrader_course import NbgraderCourse, start_gradebook
from tests.platforms.test_adapters_agree import submissions
from tests.settings import USER
from tests.support import (
    SPIN,
    contents,
    frozen,
    heldout,
    json_lines,
    other_python,
    submission,
    write_files,
)

pytestmark = pytest.mark.usefixtures("shared_cache")

# Colab's numpy takes an array of one number for a float, and the newest refuses it.
ONLY_ON_COLAB = "def hoeffding_bound(m, gamma):\n    return float(2 * np.exp([-2 * m * gamma**2]))"
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def program(name="heldout"):
    return other_python("py315").with_name(name)


def newest(*arguments, name="heldout", prefix=(), status=0, **options):
    process = subprocess.run([*prefix, program(name), *arguments], **PIPES, **options)
    assert process.returncode == status, process.stdout + process.stderr
    return process


def points(lines):
    return {s: {t["name"]: t["score"] for t in line["tasks"]} or None for s, line in lines.items()}


def test_a_killed_build_and_two_at_once_do_no_harm_and_then_no_index_is_needed(tmp_path):
    write_files(tmp_path, {"s01.ipynb": submission(hoeffding_bound=ONLY_ON_COLAB)})
    cache, variables = tmp_path / "cache", os.environ | {"HELDOUT_CACHE": str(tmp_path / "cache")}

    def start(out, **more):
        command = [program(), "grade", "hw3", "s01.ipynb", "--json", "--out", out]
        return subprocess.Popen(command, cwd=tmp_path, env=variables | more, **PIPES)

    with start("killed") as killed:
        while not any(cache.glob("*/build-*/bin/python")):
            with pytest.raises(subprocess.TimeoutExpired):
                killed.wait(0.5)
        killed.kill()
    finished = [process.communicate() for process in [start("one"), start("two")]]
    finished.append(start("offline", PIP_NO_INDEX="1").communicate())
    assert [json.loads(out)["score"] for out, _ in finished] == [50, 50, 50]
    assert sum("Building" in err for _, err in finished) == 1 and not (tmp_path / "killed").exists()
    (built,) = cache.glob("*/build-*")
    assert not [*built.rglob("bundled"), *built.rglob("hw3_learning_theory*")]
    shutil.rmtree(cache)


def test_every_adapter_gives_the_scores_that_it_gives_here(tmp_path):
    files = {student: files for student, (files, _) in submissions(tmp_path / "sprung").items()}
    files["colab"] = {"hw3.ipynb": submission(hoeffding_bound=ONLY_ON_COLAB, cover_count="pass")}
    for student in files:
        write_files(tmp_path / "class" / student, files[student])
    grade = ("grade", "hw3", "class", "--json", "--out")
    expected = points(json_lines(heldout(*grade, "here", cwd=tmp_path)))
    assert sum(expected["colab"].values()) == 47
    assert points(json_lines(newest(*grade, "there", cwd=tmp_path))) == expected

    newest("nbgrader", "course", "hw3", cwd=tmp_path)
    course = NbgraderCourse(tmp_path, frozen().folder.name)
    start_gradebook(course.root)
    for student in files:
        course.place(student, files[student])
    newest("autograde", course.name, name="nbgrader", cwd=course.root)
    assert course.scores() == expected

    newest("gradescope", "hw3", "--out", "made.zip", cwd=tmp_path)
    there, here = map(zipfile.ZipFile, (tmp_path / "made.zip", build_zip("hw3", tmp_path)))
    assert {i.filename: i.CRC for i in there.filelist} == {i.filename: i.CRC for i in here.filelist}
    newest("run", "-a", "made.zip", "class/colab/hw3.ipynb", name="otter", cwd=tmp_path)
    assert scores(json.loads((tmp_path / "results.json").read_bytes())) == expected["colab"]

    printed = newest("pytest", "hw3", "class/colab", "-rf", cwd=tmp_path, status=1).stdout
    failed = [line for line in printed.splitlines() if line.startswith("FAILED")]
    assert failed and all("::cover_count" in line for line in failed)


def test_commands_that_only_read_build_nothing_and_give_the_same_views(tmp_path):
    heldout("demo", "--out", tmp_path / "here").check_returncode()
    shutil.copytree(tmp_path / "here", tmp_path / "there" / "here")
    variables = os.environ | {"HELDOUT_CACHE": str(tmp_path / "unused")}
    for command in (
        ["show", "here"],
        ["show", "here", "s04"],
        ["similar", "here"],
        ["feedback", "here"],
    ):
        printed = newest(*command, cwd=tmp_path / "there", env=variables).stdout
        assert printed == heldout(*command, cwd=tmp_path).stdout
    pages = (contents(tmp_path / top / "feedback") for top in ("here", "there/here"))
    here, there = ({path.name: data for path, data in each.items()} for each in pages)
    assert here and here == there and not (tmp_path / "unused").exists()


def test_the_gradebooks_copy_of_a_course_grades_and_is_cleaned_up(tmp_path):
    heldout("init", tmp_path / "own").check_returncode()
    write_files(tmp_path, {"s01.ipynb": submission(hoeffding_bound=ONLY_ON_COLAB)})
    heldout("grade", "hw3", "--course", "own", cwd=tmp_path).check_returncode()
    shutil.rmtree(tmp_path / "own")
    (tmp_path / "tmp").mkdir()
    # The current folder may be a student's, so nothing may be imported from it.
    write_files(tmp_path, dict.fromkeys(["scipy.py", "psutil.py"], "raise SystemExit(9)"))
    variables = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    graded = newest("grade", "hw3", "s01.ipynb", "--json", cwd=tmp_path, env=variables)
    assert json_lines(graded)["s01"]["score"] == 50 and "own copy" in graded.stderr
    assert not any((tmp_path / "tmp").iterdir())


def test_code_is_contained_there_as_this_user_and_as_an_ordinary_one():
    for prefix in ([], USER):
        assert "All hold" in newest("doctor", prefix=prefix).stdout


def test_ctrl_c_reaches_the_command_there(tmp_path):
    endless = submission(hoeffding_bound=f"def hoeffding_bound(*_):\n    {SPIN}")
    write_files(tmp_path / "class", {"a.ipynb": submission(), "b.ipynb": endless})
    command = [program(), "grade", "hw3", "class", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, **PIPES) as process:
        assert json.loads(process.stdout.readline())["student"] == "a"
        assert "heldout-launcher" in Path(f"/proc/{process.pid}/cmdline").read_text()
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[1] and process.returncode == 130


def test_a_course_may_state_the_newest_python_numpy_and_scipy_themselves(tmp_path):
    newest("init", tmp_path)
    assert "Python 3.15" in newest("environment", "--from", program("python"), cwd=tmp_path).stdout
    doctor = newest("doctor", cwd=tmp_path)
    assert "All hold" in doctor.stdout and "Building" not in doctor.stderr
    write_files(tmp_path, {"s01.ipynb": submission(hoeffding_bound=ONLY_ON_COLAB)})
    graded = newest("grade", "hw3", "s01.ipynb", "--json", cwd=tmp_path)
    assert json_lines(graded)["s01"]["score"] == 48
