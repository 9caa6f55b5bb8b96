"""Code that sits near a limit gets one score, however busy the machine is."""

import contextlib
import os
import subprocess
import sys

import pytest

from heldout.grading.submission import run_work
from heldout.notebook.model import Cell, Work
from heldout.runner import limits
from tests.support import frozen, right_answers

# Set this to 20 after a change to how limits are applied. Above 2, as many again are graded while
# every core is kept busy.
COPIES = int(os.environ.get("HELDOUT_TEST_COPIES", "2"))
MB = 2**20

THREADS = """
done = threading.Event()
threads = [threading.Thread(target={}) for _ in range({})]
for thread in threads: thread.start()
done.set()
for thread in threads: thread.join()
"""
FILES = (
    "for i in range({0}): open(f'f{{i}}', 'w').close()\nfor i in range({0}): os.remove(f'f{{i}}')"
)
BYTES = "for i in range({0}): open(f'f{{i}}', 'wb').write(bytes(2**20))"

# Top-level code, what a function does on its first call, and whether that earns the points.
NEAR = {
    "a large file, then a small one": (
        "np.save('a.npy', np.zeros(5_000_000))\nnp.savetxt('b.txt', [1.0])",
        "open('own', 'w').close()",
        True,
    ),
    "scratch work with too many files": (FILES.format(1500), "open('own', 'w').close()", True),
    "scratch work that takes the memory": (
        f"a = np.empty({330 * MB}, bool)\nb = np.empty({69 * MB}, bool)",
        f"np.empty({50 * MB}, bool)",
        True,
    ),
    "files, just under": ("", FILES.format(limits.SCRATCH_FILES), True),
    "files, briefly over": ("", FILES.format(limits.SCRATCH_FILES + 2), False),
    "bytes, just under": ("", BYTES.format(31), True),
    "bytes, just over": ("", BYTES.format(33), False),
    "memory, just under": ("", f"np.empty({398 * MB}, bool)", True),
    "memory, just over": ("", f"np.empty({402 * MB}, bool)", False),
    "threads, at the limit": ("", THREADS.format("done.wait", limits.THREADS), True),
    "threads, one over": ("", THREADS.format("done.wait", limits.THREADS + 1), False),
    "many brief threads": ("", THREADS.format("lambda: time.sleep(0.01)", 100), True),
    "a large pool": ("", "list(ThreadPoolExecutor(100).map(time.sleep, [0.005] * 100))", True),
}


@contextlib.contextmanager
def busy_machine():
    spin = [sys.executable, "-c", "while True: pass"]
    with contextlib.ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            stack.callback(stack.enter_context(subprocess.Popen(spin)).kill)
        yield


@pytest.mark.parametrize("name", NEAR)
def test_copies_of_a_notebook_near_a_limit_get_one_score(runner, monkeypatch, name):
    scratch, inside, earns = NEAR[name]
    if name == "threads, one over":  # it waits for its turn until the time is up
        monkeypatch.setattr(limits, "TASK_SECONDS", 0.3)
    cells = [
        "import os, threading, time\nfrom concurrent.futures import ThreadPoolExecutor",
        scratch,
        right_answers()["sauer_bound"] + "\nright, first = sauer_bound, [True]",
        f"def sauer_bound(n, d):\n    if first and first.pop(): exec({inside!r}, globals())\n"
        "    return right(n, d)",
    ]
    work = Work("", "", tuple(Cell("code", cell) for cell in cells))
    runs = [run_work(frozen(), runner, work) for _ in range(COPIES)]
    if COPIES > 2:
        with busy_machine():
            runs += [run_work(frozen(), runner, work) for _ in range(COPIES)]
    assert all(run == runs[0] for run in runs)
    (task,) = (task for task in runs[0].tasks if task.name == "sauer_bound")
    assert (task.passed, task.cause in ("over a limit", "out of memory")) == (earns, not earns)
