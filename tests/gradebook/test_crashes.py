"""After a kill or a full disk at any point, the gradebook opens and the same command finishes."""

import errno
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import pytest

from heldout.errors import UserError
from heldout.gradebook.database import Gradebook
from heldout.gradebook.opening import open_gradebook
from tests.support import write_files
from tests.term import Class, command, roster, work


@pytest.fixture(params=["new", "old"])
def job(request, ran):
    """A command to interrupt, and the views that it should come to. Its code has been run."""
    if request.param == "old":
        shutil.unpack_archive(Path(__file__).with_name("format1.tar.xz"), "format1")
    write_files(Path("class"), {"s01.ipynb": work("One.", "rounded_down"), "s02.ipynb": b""})
    options = roster("s01", "s02")

    def start(name):
        if request.param == "old":
            shutil.copytree("format1/out", name)
        return Class(name)

    whole = start("whole")
    whole.grade("class", *options)
    return start, options, views(whole)


def views(folder):
    return {path: data for path, data in folder.files().items() if path.parts[0] != "set-aside"}


def in_a_child(prepare, folder, options):
    """How a forked copy of this process ends: 0 if it finishes, and 2 if it refuses plainly."""
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            prepare()
            folder.grade("class", *options)
            status = 0
        except (UserError, OSError):
            status = 2
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def assert_it_can_be_finished(folder, options, expected):
    if (folder.out / "gradebook.sqlite").exists():
        with open_gradebook(folder.out) as book:
            assert book.value("PRAGMA integrity_check") == "ok"
    folder.grade("class", *options)
    assert views(folder) == expected


def die_at(step):
    """Before that one of all the rows that are added and the files that are put in place."""
    steps = iter(range(step, -1, -1))

    def counting(real):
        def wrapper(*arguments, **keywords):
            if not next(steps):
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*arguments, **keywords)

        return wrapper

    Gradebook.add, os.replace = counting(Gradebook.add), counting(os.replace)


def test_a_kill_at_any_write_leaves_a_job_that_the_same_command_finishes(job):
    start, options, expected = job
    # EXAMPLES=1 tries every step, which takes a minute.
    for step in range(0, sys.maxsize, 1 if os.environ.get("EXAMPLES") else 5):
        folder = start(f"killed-{step}")
        status = in_a_child(lambda step=step: die_at(step), folder, options)
        assert_it_can_be_finished(folder, options, expected)
        if status != -signal.SIGKILL:
            break
    assert status == 0 and step > 20


@pytest.mark.parametrize("room", [100, 30_000, 150_000])
def test_so_does_a_disk_that_fills(job, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    start, options, expected = job
    folder = start("full")
    assert in_a_child(limit_files, folder, options) == 2
    assert_it_can_be_finished(folder, options, expected)


def test_a_decision_whose_views_could_not_be_written_is_kept(hw3, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    hw3.hand_in_file("s01.ipynb", work("One."))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "replace", full)
        hw3.decide("adjust", "s01", "total", 55)
    assert "total 55 / 60" in command("show", "out", "s01")
    hw3.grade()
    assert hw3.column("total") == {"s01": "55"} and not list(hw3.out.rglob("*.partial"))
