"""Whatever a student's process sends, the grader goes on."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from heldout.encoding import packed_json
from heldout.grading.submission import run_work
from heldout.notebook.model import Cell, Work
from heldout.runner.process import Calls, Process, Program
from heldout.runner.protocol import ChildEnded, read_outcome
from heldout.values.call import OUTCOME_KINDS, Call
from heldout.values.wire import dumps, plain
from tests.support import frozen
from tests.values.strategies import VALUES

REPLIES = st.builds(
    lambda *fields: dumps(plain(list(fields))),
    st.sampled_from(OUTCOME_KINDS),
    VALUES,
    st.text(max_size=4),
    st.just("<cell 1>"),
    st.integers(),
)
LINES = st.lists(st.binary(max_size=20) | REPLIES, max_size=6).map(b"\n".join)


@given(st.binary() | REPLIES | VALUES.map(lambda value: dumps(plain(value))))
@example(dumps(plain([np.zeros(2)])))
def test_a_reply_is_an_outcome_or_ends_the_process(line):
    try:
        assert read_outcome(line).kind in OUTCOME_KINDS
    except ChildEnded as ended:
        assert ended.outcome.kind in ("garbled", "out of memory", "over a limit")


@settings(max_examples=60)
@given(LINES, LINES, st.sampled_from(["pass", "os._exit(0)", "os.close(3)"]))
def test_no_bytes_from_the_process_crash_or_hang_the_grader(runner, loading, running, then):
    source = f"""
import os
os.write(3, {loading!r})
def hoeffding_bound(m, gamma):
    os.write(3, {running!r})
    {then}
"""
    run = run_work(frozen(), runner, Work("", "", (Cell("code", source),)))
    assert run.status != "error" and len(packed_json(run)) < 10**5
    assert not any(task.passed for task in run.tasks)


def test_equal_replies_share_an_outcome_until_their_room_is_used_up(runner):
    calls = Calls([Call("text", {"length": length}) for length in (60_000, 60_000)])
    heard = []
    for letter in "aab":
        with Process(runner, Program([f"def text(length): return {letter!r} * length"])) as process:
            heard += process.call([calls], 5)
    first, again, other = heard
    assert again == first and again[0] is first[0]
    assert [calls.keeps(outcome) for outcome in again + other] == [True, False, False, False]
    assert other[0].value == "b" * 60_000
