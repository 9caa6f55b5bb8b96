"""Every command is one change: it reports what it moves, can be tried first, and can be undone."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from heldout.course.folder import PACKAGE
from heldout.gradebook import running
from heldout.grading.assignment import _ENGINE
from heldout.grading.run import Run
from tests.support import contents, frozen, heldout, submission, write_files
from tests.term import NAME, Class, command, edit_tasks, number_of, refusal, roster, work

FULL, LESS = work("Same words."), work("Same words.", "one_sided_bound")


@pytest.fixture
def marked(hw3):
    hw3.hand_in("class", {"s01.ipynb": FULL, "s02.ipynb": work("Two.")}, *roster("s01", "s02"))
    hw3.mark_all("s01")
    command("feedback", "out")
    return hw3


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("grade", "hw3", "late/s01.ipynb", "--out", "out"), "total 56 -> 54"),
        (("grade", "hw3", "--roster", "more.csv", "--out", "out"), "lists 1 student"),
        (("adjust", "out", "s01", "tweak", 0, "--reason=So."), "total 56 -> 54"),
        (("drop", "out", "s01", "--reason=So."), "total 56 -> none"),
        (("team", "out", "s01", "s02", "--reason=So."), "total 56 -> none"),
        (("deadline", "out", "2020-03-01 23:59 UTC"), "No grade has moved"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_dry_run_shows_the_same_and_undo_restores_every_view(marked, arguments, says):
    write_files(Path(), {"late/s01.ipynb": LESS, "more.csv": "id\ns03\n"})
    before, everything = marked.files(), contents(marked.out)
    tried = command(*arguments, "--dry-run")
    assert says in tried and "nothing was kept" in tried and contents(marked.out) == everything
    assert says in command(*arguments)
    after = marked.files()
    assert "nothing was kept" in command("undo", "out", "last", "--dry-run")
    assert marked.files() == after
    undoing = number_of(marked.undo())
    assert marked.files() == before
    marked.undo(undoing)
    assert marked.files() == after


def test_a_first_dry_run_makes_nothing(ran):
    write_files(Path(), {"s01.ipynb": FULL})
    assert "s01: 50 / 50" in command("grade", "hw3", "s01.ipynb", "--dry-run")
    assert os.listdir() == ["s01.ipynb"]


def test_an_assignment_that_was_started_by_mistake_can_be_taken_back(ran):
    three = Class(f"heldout-results/{NAME}")
    three.hand_in_file("s01.ipynb", FULL, *roster("s01"))
    three.decide("adjust", "s01", "total", 60)
    command("grade", "hw4", "--roster", "roster.csv")
    assert "49.59" in command("term", "--zero-missing")
    command("term", "--zero-missing", "--out", "term.csv")
    assert "was made in hw4" in refusal("undo", three.out, "last")
    command("undo", "heldout-results", "last")
    assert "100" in command("term", "--zero-missing") and "hw4" not in command("term")
    assert not list(Path("heldout-results").glob("hw4*/grades.csv"))
    assert "s01" in command("show", "heldout-results")


def test_an_older_moodle_download_is_named_and_can_be_undone(hw3):
    place = "Ann Ames_11_assignsubmission_file/hw3.ipynb"
    hw3.hand_in("saturday", {place: FULL})
    mistake = number_of(hw3.hand_in("friday", {place: LESS}))
    hw3.mark_all(11)
    assert f"attempt 2, hw3.ipynb, from change {mistake}" in hw3.grade("saturday")
    assert "total 54 -> 56" in hw3.undo(mistake)  # the same answers keep their marks
    assert "Other work counts" not in hw3.grade("saturday")


def test_undoing_the_first_download_keeps_the_second(hw3):
    hw3.hand_in("wrong", {"a_1001_501_hw1.ipynb": submission("hw1"), "z_9_502_a.ipynb": FULL})
    hw3.hand_in("right", {"a_1001_401_hw3.ipynb": LESS})
    hw3.undo(1)
    hw3.hand_in("again", {"a_1001_402_hw3.ipynb": FULL})
    assert (hw3.column("score"), hw3.flags("1001")) == ({"1001": "50"}, [])


def test_undo_refuses_what_is_no_change(marked):
    assert "is no change" in refusal("undo", "out", "latest")
    assert "holds no results" in refusal("undo", "nowhere", "last")
    for _ in range(4):
        marked.undo()
    assert "no change left" in refusal("undo", "out", "last")


@pytest.fixture
def upgrade(ran, monkeypatch):
    """Gives heldout a bundled course of its own. Call it for a release that changes the scores."""
    root, bundled = frozen().folder.course.root, Path("bundled").resolve()
    shutil.copytree(root / "assignments" / NAME, bundled / "assignments" / NAME)
    shutil.copytree(root / "solutions", bundled / "solutions")
    monkeypatch.setattr("heldout.course.folder.BUNDLED", bundled)

    def install():
        with monkeypatch.context() as patch:
            patch.setattr("heldout.course.folder.BUNDLED", Path("nowhere"))
            edit_tasks(bundled, '_bound", points=2, tol', '_bound", points=1, tol')
        monkeypatch.setattr(running, "engine_version", lambda: "next")

    return install


def test_an_upgrade_rescores_nothing_until_someone_asks(hw3, upgrade, ran):
    hw3.hand_in("class", {"s01.ipynb": FULL, "s02.ipynb": work("Two.", "rounded_down")})
    hw3.mark_all("s01")
    upgrade()
    ran.clear()
    assert "with no path" in hw3.hand_in_file("s03.ipynb", work("Three."))
    hw3.grade("class", *roster("s01", "s02", "s03"))
    assert (hw3.column("score"), len(ran)) == ({"s01": "50", "s02": "47", "s03": "50"}, 1)
    before = hw3.files()
    assert "total 56 -> 55" in hw3.grade()
    hw3.undo()
    assert hw3.files() == before


def test_work_that_came_under_an_undone_update_waits_to_be_graded_again(hw3, upgrade):
    hw3.hand_in_file("s01.ipynb", FULL)
    upgrade()
    update = number_of(hw3.grade())
    hw3.hand_in_file("s02.ipynb", work("Two."))
    hw3.mark_all("s02")
    hw3.undo(update)
    assert (hw3.column("total")["s02"], hw3.flags("s02")) == ("", ["outdated"])
    hw3.grade("s02.ipynb")
    assert hw3.column("total")["s02"] == "56"


def test_a_time_out_can_be_run_again(hw3, ran, monkeypatch):
    real = running.run_work
    with monkeypatch.context() as patch:
        patch.setattr(running, "run_work", lambda *_: Run("unreadable", "It ran out of time."))
        hw3.hand_in("class", {"s01.ipynb": FULL, "s02.ipynb": LESS})
    assert running.run_work is real and "Nothing new" in hw3.grade("class")
    hw3.grade("class/s01.ipynb", "--rerun")
    assert hw3.column("score") == {"s01": "50", "s02": ""}
    hw3.grade("--rerun")
    assert hw3.column("score") == {"s01": "50", "s02": "48"}


def test_the_engines_version_covers_all_that_reads_or_runs_a_submission():
    code = "import sys, heldout.grading.submission, heldout.runner.zygote\n"
    code += "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('heldout')))"
    used = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    covered = {str(path) for pattern in _ENGINE for path in PACKAGE.glob(pattern)}
    assert {str(PACKAGE / "text.py"), str(PACKAGE / "kit/answers.py")} <= set(used.stdout.split())
    assert set(used.stdout.split()) <= covered


def is_open_to_others(path):
    """Whether another user could read a file, which they can only if they can reach it."""
    folders = (folder for folder in path.parents if folder != Path())
    return all(each.stat().st_mode & 0o055 for each in (path, *folders))


def test_answers_and_grades_are_closed_to_other_users(hw3):
    old = os.umask(0o022)
    try:
        command("init", "course")
        command("new", "hw9", "--course", "own")
        hw3.hand_in_file("s01.ipynb", FULL, *roster("s01"))
        hw3.decide("adjust", "s01", "total", 50)
        command("export", "out", "roster.csv", "--out", "filled.csv")
        command("term", "out", "--out", "term.xlsx")
        command("gradescope", "hw3", "--out", "grader.zip")
        given = [path for path in Path().rglob("*") if "student_starter" not in path.parts]
        readable = {str(path) for path in given if path.is_file() and is_open_to_others(path)}
        assert readable == {"s01.ipynb", "roster.csv"}
        for folder in ("out", "course/solutions"):  # as an earlier release left them
            Path(folder).chmod(0o755)
        hw3.decide("adjust", "s01", "total", 51)
        command("tables", "hw3", "--course", "course")
        assert not any(is_open_to_others(Path(folder)) for folder in ("out", "course/solutions"))
    finally:
        os.umask(old)


def test_a_folder_for_everyone_stays_so_and_its_grades_are_closed(ran):
    Path("tmp").mkdir()
    Path("tmp").chmod(0o1777)
    Class("tmp").hand_in_file("s01.ipynb", FULL)
    assert stat.S_IMODE(Path("tmp").stat().st_mode) == 0o1777
    assert not any(map(is_open_to_others, [Path("tmp/gradebook.sqlite"), Path("tmp/grades.csv")]))


@pytest.mark.parametrize("stored", [None, "version2.tar.xz"])
def test_a_finished_term_that_is_read_only_can_be_read(hw3, stored, open_folder):
    if stored:
        shutil.unpack_archive(Path(__file__).with_name(stored))
    else:
        hw3.hand_in_file("s1.ipynb", FULL)
    write_files(open_folder, {"sheet.csv": "id\ns1\n"})
    shutil.copytree("out", term := open_folder / "term")
    subprocess.run(["chmod", "-R", "a-w", term], check=True)
    before = contents(term)
    # Root may write anything, until it gives up that capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    export = ("export", term, "sheet.csv", "--out", "up.csv", "--leave-out")
    for arguments in (("show", term, "s1"), ("term", term), export):
        done = heldout(*arguments, prefix=prefix, cwd=open_folder)
        assert (done.returncode, "s1" in done.stdout) == (0, True), done.stderr
    refused = heldout("excuse", term, "s1", "--reason=So.", prefix=prefix)
    assert "readonly" in refused.stderr and contents(term) == before
    subprocess.run(["chmod", "-R", "u+w", term], check=True)


def test_a_roster_that_comes_after_the_marks_moves_no_total(hw3):
    hw3.hand_in("week", {"s1.ipynb": work("One."), "s2.ipynb": work("Two.")})
    hw3.mark_all("s1")
    printed = hw3.grade(*roster("s1", "s2"))
    assert "lists 2 students." in printed and "moved" not in printed
    assert "moved" not in hw3.undo()
