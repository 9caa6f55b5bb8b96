"""The grader's interface to a notebook's process and its tests' process.

Cells and tests run once, in order. One that crashes or goes past a limit is left out: both
processes start again without it, so it costs nothing else.
"""

import marshal
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from types import CodeType

from heldout.errors import Unreadable
from heldout.messages import say
from heldout.runner import limits
from heldout.runner.paired.tester import Script
from heldout.runner.protocol import GARBLED, OUT_OF_TIME, ChildEnded, request
from heldout.runner.session import DeadlinePassed, Runner, Session
from heldout.values.call import Outcome

# The statements of a cell, or a test.
Turn = Sequence[CodeType] | Script

_SECONDS_TO_EXIT = 0.2


@dataclass(frozen=True)
class PairSettings:
    """What a notebook and its tests run with."""

    student_files: Mapping[str, bytes]
    test_files: Mapping[str, bytes]
    given_files: Sequence[str]  # those of `student_files` that the instructor gave
    sources: Mapping[str, str]  # the text of each cell, by the file name in its code
    cell_seconds: float
    test_seconds: float
    is_jupyter: bool  # a cell stops at its first error, and no module is imported for it


def run_turns(
    runner: Runner, setting: PairSettings, turns: Sequence[Turn], deadline: float
) -> dict[int, Outcome]:
    """Run the cells and tests in order, and return each one's outcome by its index.

    A test's outcome has its report as the value. Turns that were not reached by `deadline` have no
    outcome. Raises Unreadable if too many hang or crash, or they take too long together.
    """
    left_out: dict[int, Outcome] = {}
    finished: dict[int, Outcome] = {}
    used = 0.0
    while len(left_out) <= limits.RESTARTS:
        with closing(_Pair(runner, setting, deadline)) as pair:
            try:
                for index, turn in enumerate(turns):
                    if used + pair.used > limits.NOTEBOOK_SECONDS:
                        raise _too_slow()
                    if index not in left_out:
                        hangs = sum(outcome is OUT_OF_TIME for outcome in left_out.values())
                        # A turn that finished before a restart may have needed nearly all of its
                        # limit, so it gets double. After many hangs, a new turn gets a tenth.
                        scale = (
                            2 if index in finished else 1 if hangs < limits.PATIENT_HANGS else 0.1
                        )
                        finished[index] = pair.run_turn(turn, scale)
                return finished | left_out
            except ChildEnded as ended:
                left_out[index] = ended.outcome
                used += pair.used
            except DeadlinePassed:
                return finished | left_out
    raise _too_slow()


def _too_slow() -> Unreadable:
    """Return the error for a notebook that hangs or crashes too often, or takes too long."""
    what = say("too many cells hang or crash, or they take too long")
    return Unreadable(say("{what}; remove the scratch work and resubmit", what=what))


class _Pair:
    """A student's process and a tests' process, started together and joined by a socket."""

    def __init__(self, runner: Runner, setting: PairSettings, deadline: float) -> None:
        self._setting = setting
        ours, theirs = socket.socketpair()
        with ours, theirs, ExitStack() as opened:
            self._student = opened.enter_context(closing(Session(runner, deadline, [ours])))
            # A second runner has another scratch folder, so the student can't reach the tests'.
            self._tester = Session(runner.neighbour, deadline, [theirs], self._student)
            opened.callback(self._tester.close)
            self._student.send(
                request("place", dict(setting.student_files))
                + request(
                    "be_notebook", setting.given_files, dict(setting.sources), setting.is_jupyter
                )
            )
            self._tester.send(
                request("place", dict(setting.test_files))
                + request("be_tester", list(setting.test_files), dict(setting.sources))
            )
            opened.pop_all()

    @property
    def used(self) -> float:
        """Return the seconds used so far by whichever of the two processes has used more."""
        return max(self._student.meter.used, self._tester.meter.used)

    def close(self) -> None:
        self._tester.close()

    def run_turn(self, turn: Turn, scale: float) -> Outcome:
        """Run a cell or a test, with `scale` times its usual time limit, and return its outcome.

        Raises ChildEnded if a process crashes or goes past a limit.
        """
        if not isinstance(turn, Script):
            self._student.allow(scale * self._setting.cell_seconds)
            self._student.send(request("run_cell", list(map(marshal.dumps, turn))))
            return self._student.receive()
        self._tester.allow(scale * self._setting.test_seconds)
        self._student.send(request("serve_test"))
        self._tester.send(request("run_test", turn))
        outcome = self._tester.receive()
        if not isinstance(outcome.value, dict) or outcome.value.get("broken") is not False:
            self._student.allow(_SECONDS_TO_EXIT)
            try:
                self._student.receive()
            except ChildEnded as ended:  # which says how it crashed, if it did
                raise ChildEnded(
                    GARBLED if ended.outcome is OUT_OF_TIME else ended.outcome
                ) from None
            raise ChildEnded(GARBLED)
        return outcome
