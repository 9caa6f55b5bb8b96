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

from heldout.gradebook.classroom import grade_class
from heldout.gradebook.store import Store
from heldout.grading.pool import cores
from heldout.importers.model import Entry
from heldout.runner.client import Sandbox
from tests.support import HELDOUT, frozen, heldout, json_lines, lost, processes_using, submission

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
    make_class(tmp_path / "class", 200, codes | {0: "while True: pass"})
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
    store = Store(tmp_path / "out")
    done = {path: path.stat().st_mtime_ns for path in store.paths()}
    assert 0 < len(list(store.results())) < 8 * cores()

    with start(tmp_path) as process:
        process.communicate()
    assert [lost(result) for result in store.results()] == [[]] * 8 * cores()
    assert {path: path.stat().st_mtime_ns for path in done} == done


def run_class(tmp_path, count):
    entries = [Entry(f"s{n:03}", (tmp_path / "class" / f"s{n:03}.ipynb",)) for n in range(count)]
    with Sandbox() as sandbox:
        graded = grade_class(frozen(), sandbox, entries, Store(tmp_path / "out"))
        return [each.result for each in sorted(graded, key=lambda each: each.position)]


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
    from heldout.gradebook import classroom

    real = classroom.grade_entry
    monkeypatch.setattr(
        classroom,
        "grade_entry",
        lambda e, k, entry, r: os._exit(1) if entry.student == "s001" else real(e, k, entry, r),
    )
    make_class(tmp_path / "class", 4)
    scores = [(result.status, result.score) for result in run_class(tmp_path, 4)]
    assert scores == [("graded", 50), ("error", None), ("graded", 50), ("graded", 50)]


def test_only_a_changed_submission_case_or_engine_is_graded_afresh(tmp_path, monkeypatch):
    make_class(tmp_path / "class", 2)
    first = run_class(tmp_path, 2)
    # From here on, whatever is really graded comes out as an error.
    monkeypatch.setattr("heldout.grading.submission.grade_tasks", None)
    assert run_class(tmp_path, 2) == first
    (tmp_path / "class" / "s000.ipynb").write_bytes(submission(after=["# edited"]))
    assert [result.status for result in run_class(tmp_path, 2)] == ["error", "graded"]
    assert len(Store(tmp_path / "out").history("s000")) == 1
    for target, name, value in [
        (frozen().points, "version", "other"),
        (sys.modules["heldout.gradebook.classroom"], "engine_version", lambda: "other"),
    ]:
        Store(tmp_path / "out").save(first[1])
        with monkeypatch.context() as patch:
            patch.setattr(target, name, value)
            assert run_class(tmp_path, 2)[1].status == "error"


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
    (tmp_path / "1003.ipynb").write_bytes(submission())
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
