import json
import os
import pty
import shutil
import signal
import subprocess

import msgspec

from heldout.gradebook.store import Store
from heldout.views.changes import Changes
from tests.support import HELDOUT, heldout, submission, task
from tests.views.samples import MARKED_NAME, SUBMISSIONS


def test_a_class_gets_a_table_counts_and_paths(graded):
    store, process = graded
    lines = [" ".join(line.split()) for line in process.stdout.splitlines()]
    assert f"{MARKED_NAME} 47 / 50 sauer_bound" in lines
    assert "4 graded, 1 unreadable. Median 47.5 / 50." in lines
    assert "2 students hoeffding_bound one sided bound" in lines
    assert lines[lines.index("Needs a person") + 1].startswith("s04 unreadable")
    assert "Awaiting marks: 12 written parts (0 blank)." in lines
    assert lines[-2:] == [
        f"Grades: {store.folder}/grades.csv",
        f"Report: {store.folder}/report/index.html",
    ]


def test_a_regrade_of_one_shows_diffs_changes_and_what_it_left(store, tmp_path):
    mine = Store(shutil.copytree(store.folder, tmp_path / "out"))
    mine.save(msgspec.structs.replace(mine.find("s03"), tests_version="earlier"))
    (tmp_path / "s02.ipynb").write_bytes(SUBMISSIONS[MARKED_NAME]())
    output = heldout("grade", "hw3", tmp_path / "s02.ipynb", "--out", mine.folder).stdout
    assert "[bold]$x$ \\(y\\)\\x1b[2J n=" in output and "\x1b" not in output
    assert "Since the last run: 0 gained, 1 lost" in output
    assert "  hoeffding_bound\n    gained 2: s02 (new file)" in output
    assert "  sauer_bound\n    lost 3: s02 (new file)" in output
    assert "also cover 4 results from earlier runs" in output
    assert "another version of the tests; grade again: s03." in output
    assert "other tests" in (mine.folder / "report/index.html").read_text()


def test_changes_name_a_voided_task_and_a_new_status(store):
    changes, voided = Changes(), store.find("s02")
    changes.add(store.find("s01"), store.find("s01"))
    assert changes.lines() == ["No score has changed since the last run."]
    task(voided, "hoeffding_bound").score, voided.score = 2, 50
    changes.add(store.find("s02"), voided)
    changes.add(store.find("s04"), store.find("s01"))
    assert changes.lines() == [
        "Since the last run: 1 gained, 0 lost",
        "  hoeffding_bound",
        "    gained 2: s02",
        "  unreadable -> graded: s01",
    ]


def test_json_has_standard_output_to_itself_while_a_terminal_shows_progress(store, tmp_path):
    out = shutil.copytree(store.folder, tmp_path / "out")
    screen, terminal = pty.openpty()
    command = [*HELDOUT, "grade", "hw3", store.folder.with_name("class"), "--out", out, "--json"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        shown = b""
        while b"Report:" not in shown and run.poll() is None:
            shown += os.read(screen, 4096)
        students = [json.loads(line)["student"] for line in run.stdout]
    os.close(screen)
    os.close(terminal)
    assert students == sorted(SUBMISSIONS)
    assert b"Grading" in shown and b"/5" in shown


def test_ctrl_c_gives_one_line_and_keeps_what_was_graded(tmp_path):
    (tmp_path / "a.ipynb").write_bytes(b"")
    (tmp_path / "b.ipynb").write_bytes(
        submission(sauer_bound="def sauer_bound(n, d):\n while 1: 0")
    )
    command = [*HELDOUT, "grade", "hw3", "a.ipynb", "b.ipynb", "--out", "out", "--json"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits SIGINT as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
        errors = [line for line in run.stderr if not line.startswith("Graded ")]
    assert run.returncode == 130
    assert errors == ["heldout: interrupted; the same command carries on from here\n"]
    assert Store(tmp_path / "out").find("a").status == "unreadable"
