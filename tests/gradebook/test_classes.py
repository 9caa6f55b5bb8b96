"""Whole classes: misbehaviour, interruption, load and regrading."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

from heldout.grade_request import GradeOptions
from heldout.gradebook import running
from heldout.gradebook.opening import open_gradebook
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.pool import cores
from heldout.intake import grade_into
from tests.support import HELDOUT, SPIN, heldout, json_lines, lost, processes_using, submission
from tests.term import work

MISBEHAVIOURS = [
    "import os; os._exit(0)",
    "import ctypes; ctypes.string_at(0)",
    "xs = [bytearray(10**7) for _ in range(10**6)]",
    "import os; os.kill(os.getppid(), 9)",
    "import os; [os.fork() for _ in range(5)]",
    "import os; [os.write(3, bytes(10**6)) for _ in range(100)]",
    "[open(str(i), 'wb').write(bytes(10**6)) for i in range(200)]",
    "return hoeffding_bound(m, gamma)",
    "return [[0.5] * 10**4] * 10**4",
    "print('x' * 10**8)",
]


def breaking(body):
    return f"def hoeffding_bound(m, gamma):\n    {body}"


def make_class(folder, count, codes=()):
    folder.mkdir()
    for number in range(count):
        changes = {"hoeffding_bound": breaking(codes[number])} if number in codes else {}
        (folder / f"s{number:03}.ipynb").write_bytes(submission(after=[f"# {number}"], **changes))


def start(tmp_path):
    (tmp_path / "tmp").mkdir(exist_ok=True)
    return subprocess.Popen(
        [*HELDOUT, "grade", "hw3", tmp_path / "class", "--out", tmp_path / "out", "--json"],
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def assert_nothing_is_left(tmp_path):
    assert psutil.wait_procs(processes_using(tmp_path), timeout=20)[1] == []
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_fifth_of_a_class_misbehaving_changes_no_other_score(tmp_path):
    codes = {n: MISBEHAVIOURS[n // 5 % len(MISBEHAVIOURS)] for n in range(0, 200, 5)}
    make_class(tmp_path / "class", 200, codes | {0: SPIN})
    with start(tmp_path) as process:
        lines = [json.loads(process.stdout.readline()) for _ in range(170)]
        graders = [p for p in processes_using(tmp_path) if "grade" in p.info["cmdline"]]
        peaks = [psutil.Process(p.pid).memory_info().rss for p in graders if p.is_running()]
        lines += map(json.loads, process.stdout)
    assert [line["max_score"] - line["score"] for line in lines] == [2, 0, 0, 0, 0] * 40
    assert max(peaks) < 200 * 2**20
    assert_nothing_is_left(tmp_path)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_whole_results_and_the_rerun_carries_on(tmp_path, stop):
    make_class(tmp_path / "class", 8 * cores())
    with start(tmp_path) as process:
        process.stdout.readline()
        # Ctrl-C reaches the whole group; a kill may reach the first process alone.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        assert "Traceback" not in process.communicate()[1]
    assert_nothing_is_left(tmp_path)
    done = stored_runs(tmp_path / "out")
    assert 0 < len(done) < 8 * cores()

    with start(tmp_path) as process:
        lines = process.communicate()[0].splitlines()
    assert [json.loads(line)["score"] for line in lines] == [50] * 8 * cores()
    runs = stored_runs(tmp_path / "out")
    assert runs[: len(done)] == done and len(runs) == 8 * cores()


def stored_runs(folder):
    with open_gradebook(folder) as book:
        return book.rows("SELECT id, code FROM runs ORDER BY id")


def test_a_busy_machine_changes_no_grade(tmp_path, grade, short_limit):
    slow = "import time\n    while time.process_time() < 0.35: pass\n    "
    code = breaking(slow + "return 2 * math.exp(-2 * gamma**2 * m)")
    with ExitStack() as stack:
        for _ in range(4 * cores()):
            hog = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(hog.kill)
        time.sleep(0.2)
        result = grade(submission(hoeffding_bound=code))
    assert lost(result) == []


def test_a_worker_that_dies_costs_one_error_and_no_zero(tmp_path, monkeypatch):
    real = running.run_work
    monkeypatch.setattr(
        running,
        "run_work",
        lambda f, r, w: os._exit(1) if w.file == "s001.ipynb" else real(f, r, w),
    )
    make_class(tmp_path / "class", 4)
    graded = grade_into(GradeOptions("hw3", [tmp_path / "class"], tmp_path / "out"))
    scores = [(row.status, row.score) for row in graded.overview.rows]
    assert scores == [("graded", 50), ("error", None), ("graded", 50), ("graded", 50)]
    assert graded.exit_status == 1


def test_only_changed_code_cases_or_engine_are_run_afresh(hw3, ran, monkeypatch):
    hw3.hand_in("class", {"s01.ipynb": work("One."), "s02.ipynb": work("Two.", "rounded_down")})
    hw3.grade("class")
    assert len(ran) == 2
    hw3.hand_in("class", {"s01.ipynb": work("One.", "one_sided_bound")})
    assert len(ran) == 3
    monkeypatch.setattr(running, "engine_version", lambda: "other")
    hw3.grade()
    assert len(ran) == 6
    monkeypatch.setattr(FrozenAssignment, "_cases_digest", lambda _: "other")
    hw3.grade()
    assert len(ran) == 9


def test_with_a_roster_everyone_and_every_file_is_accounted_for(tmp_path):
    folder = tmp_path / "class"
    folder.mkdir()
    for name, data in {"1001": submission(), "1002": b"", "stranger": submission()}.items():
        (folder / f"{name}.ipynb").write_bytes(data)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    roster = 'id,name\r\n1001,"学生, 甲"\r\n1002,=1+1\r\n1003,Student C\r\n'
    (tmp_path / "roster.csv").write_text(roster, encoding="utf-8-sig")
    options = ("--out", tmp_path / "out", "--roster", tmp_path / "roster.csv", "--json")
    lines = json_lines(heldout("grade", "hw3", folder, *options))
    assert {student: (line["status"], line["score"]) for student, line in lines.items()} == {
        "1001": ("graded", 50),
        "1002": ("unreadable", None),
        "1003": ("missing", None),
        "stranger": ("unmatched", None),
    }
    assert {path: path.read_bytes() for path in folder.iterdir()} == before

    # A late file graded by itself joins the others, and turns nobody into a missing student.
    (tmp_path / "1003.ipynb").write_bytes(work("Three."))
    json_lines(heldout("grade", "hw3", tmp_path / "1003.ipynb", *options))
    table = (tmp_path / "out" / "grades.csv").read_bytes()
    assert table.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(table.decode("utf-8-sig").splitlines())
    assert [(row["name"], row["score"]) for row in rows][:3] == [
        ("学生, 甲", "50"),
        ("'=1+1", ""),
        ("Student C", "50"),
    ]


def test_mistyped_names_get_one_line_that_lists_the_choices(tmp_path):
    make_class(tmp_path / "class", 1)
    for arguments, choice in [
        (("hw33", tmp_path / "class"), "hw3_learning_theory"),
        (("hw3", tmp_path / "class" / "s1.ipynb"), "s000.ipynb"),
    ]:
        process = heldout("grade", *arguments, cwd=tmp_path)
        assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
        assert choice in process.stderr
