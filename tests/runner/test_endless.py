"""A loop is stopped early only if it could never have ended."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.runner.endless import while_loops
from heldout.runner.process import Calls, Process, Program
from heldout.values.call import Call
from tests.support import lost, submission, task

# With this allowance, only a proof can end an endless loop before the test run is given up.
AN_HOUR = 3600
HELPERS = """
import itertools, random, signal, threading, time
from math import sqrt
calls = 0
def halve(x): return x / 2
def count():
    global calls
    calls += 1
    return calls > 3_000_000
def remember(seen=[0]):
    seen[0] += 1
    return seen[0] > 3_000_000
def now():
    import time
    return time.process_time()
def ring(*_): raise ValueError
class Box: n = 0
"""


def outcome_of(runner, body):
    source = f"{HELPERS}\ndef f():\n " + body.replace("\n", "\n ")
    loops = list(while_loops(ast.parse(source), "<program>"))
    with Process(runner, Program([source], loops=loops)) as process:
        [[outcome]] = process.call([Calls([Call("f", {})])], AN_HOUR)
    return outcome


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "n = 0\nwhile True:\n n += 1",
        "i, total, xs = 0, 0.0, [1.0, 2.0]\nwhile i < len(xs):\n total = total + xs[i]",
        "x = 1.0\nwhile x >= 0:\n x = halve(x)",
        "x = float('nan')\nwhile not abs(x) < 1:\n x = sqrt(x)",
        "w = np.ones(3)\nwhile np.linalg.norm(w) > 1e-8:\n for j in range(3):\n  w[j] = -w[j]",
        "for k in range(3):\n while k < 1:\n  j = 0\n  while j < 5:\n   j += 1\n  print(j)",
    ],
)
def test_a_loop_that_repeats_its_state_is_stopped_at_once(runner, body):
    assert outcome_of(runner, body).kind == "out of time"


@pytest.mark.parametrize(
    "body",
    [
        "end = time.process_time() + 0.2\nwhile time.process_time() < end: pass",
        "end = now() + 0.2\nwhile now() < end: pass",
        "while not count(): pass",
        "while not remember(): pass",
        "n = 0\nwhile n < 6_000_000: n += 1",
        "n = 0\nis_done = lambda: n > 3_000_000\nwhile not is_done(): n += 1",
        "a = np.zeros(1)\nb = a[:]\nwhile b[0] < 200_000: a += 1",
        "while Box.n < 2_000_000: Box.n += 1",
        "ones = itertools.repeat(1, 5_000_000)\nwhile next(ones, 0): pass",
        "draw = itertools.repeat(1, 5_000_000).__next__\ntry:\n while draw(): pass\nexcept: pass",
        "random.seed(1)\nwhile random.random() > 1e-6: pass",
        "np.random.seed(0)\nwhile np.random.rand() > 1e-6: pass",
        "for _ in [0] * 2_000_000:\n go = True\n while go:\n  go = False",
        "go = True\nwhile go:\n for _ in [0] * 9_000_000: pass\n go = False",
        "while sum([0 for _ in [0] * 9_000_000]): pass",
        "def ones():\n while True: yield 1\nsum(itertools.islice(ones(), 6_000_000))",
        "done = []\nthreading.Timer(0.3, done.append, [1]).start()\nwhile not done: pass",
        "signal.signal(signal.SIGALRM, ring)\nsignal.setitimer(signal.ITIMER_REAL, 0.3)\n"
        "try:\n while True:\n  pass\nexcept ValueError: pass",
    ],
)
def test_a_slow_loop_that_only_seems_to_repeat_runs_to_its_end(runner, body):
    outcome = outcome_of(runner, f"{body}\nreturn 'ended'")
    assert outcome.value == "ended", outcome


STEPS = ["a = -a", "b = b - a", "xs.reverse()", "a, b = b, a", "w *= -1", "d['k'] = a", "pass"]
# Each makes progress towards 300,000 passes, and has the expression that counts them.
COUNTERS = {"n += 1": "n", "d['n'] += 1": "d['n']", "v += 1": "view[0]", "count()": "calls"}


@settings(max_examples=12)
@given(st.lists(st.sampled_from(STEPS), max_size=3), st.sampled_from(sorted(COUNTERS)))
def test_progress_is_seen_wherever_it_is_kept(runner, steps, counter):
    start = (
        "a, b, n, xs, d = 0, 0, 0, [1, 2], {'n': 0}\nw, v = np.ones(2), np.zeros(2)\nview = v[:1]"
    )
    loop = "\n ".join([f"while {COUNTERS[counter]} < 300_000:", *steps, counter])
    assert outcome_of(runner, f"{start}\n{loop}\nreturn 'ended'").value == "ended"


def test_the_grade_is_the_one_that_the_time_limit_gives(grade, monkeypatch):
    work = submission(
        hoeffding_bound="def hoeffding_bound(m, gamma):\n    while m > 0:\n        gamma += 1",
        before=["while True: pass"],
    )
    results = []
    for seconds in (AN_HOUR, 0.5):
        monkeypatch.setattr("heldout.runner.limits.TASK_SECONDS", seconds)
        monkeypatch.setattr("heldout.runner.limits.STATEMENT_SECONDS", seconds)
        results.append(grade(work))
        monkeypatch.setattr("heldout.grading.code.while_loops", lambda *_: [])
    proved, waited = results
    assert lost(proved) == lost(waited) == ["hoeffding_bound"] and proved.score == waited.score
    assert task(proved, "hoeffding_bound").group == task(waited, "hoeffding_bound").group
