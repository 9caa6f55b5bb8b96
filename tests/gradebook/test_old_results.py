"""`format1.tar.xz` is a model-written class as release 0.1.0 graded it. Never regenerate it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.term import Class, command, refusal, work


@pytest.fixture
def old(hw3):
    shutil.unpack_archive(Path(__file__).with_name("format1.tar.xz"))
    return hw3


def holds(new, old):
    """Whether every field of `old` is in `new`, at any depth."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_show_reads_it_and_writes_nothing(old):
    before = old.files()
    shown = command("show", "out", "Student B")
    assert "s02 (Student B): 48 / 50" in shown and "0.5 times" in shown and "45 / 50" in shown
    assert "not kept" in refusal("show", "out", "s02", "--save", "file.ipynb")
    assert old.files() == before and not list(Path().rglob("*.sqlite"))


def test_it_opens_whole_and_takes_marks(old):
    before, rows = old.files(), old.rows()
    command("feedback", "out")
    after = old.files()
    for path in (path for path in before if path.parts[0] == "results"):
        assert holds(json.loads(after[path]), json.loads(before[path]) | {"format": 2}), path
    assert after[Path("history/s02/0001.json")] == before[Path("history/s02/0001.json")]
    assert holds(old.rows(), rows)
    old.mark_all("s01")
    assert old.column("total")["s01"] == "56"
    assert sorted(old.feedback()) == ["s01", "s02", "s03"]
    assert [path for path in after if path.parts[0] == "set-aside"] == [
        Path("set-aside/grades-1.csv")
    ]


def test_grading_its_files_again_keeps_the_newer_work_and_the_marks(old):
    old.mark_all("s01")
    old.grade("class", "--roster", "roster.csv")
    assert old.column("score") == {"s01": "50", "s02": "48", "s03": "", "s04": "", "stranger": ""}
    assert (old.column("total")["s01"], old.flags("s01")) == ("56", [])
    old.grade("later/s02.ipynb")
    command("show", "out", "s02", "--save", "file.ipynb")
    assert Path("file.ipynb").read_bytes() == Path("later/s02.ipynb").read_bytes()
    old.hand_in_file("s02.ipynb", work("Third try."))
    assert old.column("score")["s02"] == "50"
    assert json.loads(Path("out/history/s02/0001.json").read_bytes())["score"] == 45


def test_newer_formats_are_refused_and_left_alone(old):
    result = Path("out/results/s01.json")
    original = result.read_bytes()
    result.write_text('{"format": 3}')
    assert "newer heldout" in refusal("feedback", "out")
    assert result.read_text() == '{"format": 3}'
    result.write_bytes(original)
    command("feedback", "out")
    with closing(sqlite3.connect("out/gradebook.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer heldout" in refusal("show", "out")


def test_another_assignment_does_not_overwrite_it(old):
    assert "holds hw3" in refusal("grade", "hw4", "class", "--out", "out")


@pytest.mark.parametrize("give", [("feedback",), ("grade", "hw3", "--out")])
def test_a_second_old_folder_of_an_assignment_is_kept_apart(old, give):
    shutil.copytree("out", "heldout-results/backup")
    shutil.copytree("out", "heldout-results/hw3")
    hw3, backup = Class("heldout-results/hw3"), Class("heldout-results/backup")
    hw3.mark_all("s01")
    command(*give, backup.out)
    assert (hw3.column("total")["s01"], backup.column("total")["s01"]) == ("56", "")
