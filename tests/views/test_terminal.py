import json
import os
import pty
import signal
import subprocess

from tests.support import HELDOUT, Written, submission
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


def test_a_regrade_of_one_shows_diffs_changes_and_what_it_left(hw3):
    hw3.hand_in("class", {f"{s}.ipynb": SUBMISSIONS[s]() for s in ("s01", "s02", "s04")})
    output = hw3.hand_in_file("s02.ipynb", SUBMISSIONS[MARKED_NAME]())
    assert "[bold]$x$ \\(y\\)\\x1b[2J n=" in output and "\x1b" not in output
    assert "Since the last run: 0 gained, 1 lost" in output
    assert "  hoeffding_bound\n    gained 2: s02 (new file)" in output
    assert "  sauer_bound\n    lost 3: s02 (new file)" in output
    assert "also cover 2 results from earlier runs" in output
    assert "unreadable -> graded: s04" in hw3.hand_in_file("s04.ipynb", submission(tweak="Four."))


def test_json_has_standard_output_to_itself_while_a_terminal_shows_progress(store, tmp_path):
    out = tmp_path / "out"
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
    assert b"Grading" in shown and b"/4" in shown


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
    assert Written(tmp_path / "out").find("a").status == "unreadable"
