"""A trial run of a student's top-level statements, to learn which ones each task should repeat.

Every statement runs, in order. One that hangs or kills its process is noted, and the run starts
again without it. No case is sent here, so all that is learned may be shown to the student.
"""

from collections.abc import Collection
from typing import Any

from heldout.course.names import DEFINITIONS, IMPORTS
from heldout.errors import Unreadable
from heldout.grading.code import Step, StudentCode
from heldout.runner.limits import TASK_SECONDS
from heldout.runner.session import Ended, Runner, Session, request
from heldout.values.call import Outcome

NEEDED_SECONDS = 5.0  # for a statement that an answer may depend on, and for all that are kept
SCRATCH_SECONDS = 0.2  # for any other
TOTAL_SECONDS = 30.0  # of all trials; after that, only imports get more than a moment
MAX_RESTARTS = 100

_TOO_SLOW = Outcome("out of time", message="is slow, and was skipped")


class Loading:
    """After `run`: the value of each answer, the statements that failed, and those to repeat."""

    def __init__(self, code: StudentCode, tasks: list[str], questions: list[str]) -> None:
        self.values: dict[str, Any] = {}
        self.failures: dict[Step, Outcome] = {}
        self._code, self._tasks, self._names = code, tasks, tasks + questions
        self._needed = code.needed(self._names)
        self._steps = list(code.steps)
        self._seconds: dict[Step, float] = {}
        self._spent = 0.0

    def run(self, runner: Runner) -> "Loading":
        for _ in range(MAX_RESTARTS):
            with runner.session(TASK_SECONDS) as session:
                if self._try(session):
                    return self
                self._spent += session.meter.used
        raise Unreadable(
            f"more than {MAX_RESTARTS} top-level statements hang or crash; remove them and resubmit"
        )

    def statements_for(self, names: Collection[str]) -> list[bytes]:
        """What to run before calling the functions `names`."""
        slow = {step for step, seconds in self._seconds.items() if seconds > SCRATCH_SECONDS}
        unneeded = slow - self._code.needed(names) if slow else ()
        return [step.code for step in self._steps if step not in unneeded]

    def noteworthy(self) -> list[Step]:
        """The failures, less scratch work that only misses `kit` or what was skipped."""
        return [
            step
            for step, outcome in self.failures.items()
            if step in self._needed or not outcome.message.startswith("raised NameError")
        ]

    def _try(self, session: Session) -> bool:
        """Whether all statements were got through. If not, the culprit is left out next time."""
        waiting, self._steps, self._seconds = self._steps[::-1], [], {}
        total = 0.0
        try:
            session.send(request("run", [s.code for s in waiting[::-1]], self._tasks, {}, True))
            while waiting:
                session.meter.allow(self._allowance(waiting[-1], session))
                self._note(waiting[-1], session.receive())
                total += self._seconds[waiting.pop()]
                if total > NEEDED_SECONDS:
                    self._steps += waiting[::-1]
                    self._shed_slowest()
                    return False
            session.meter.allow(NEEDED_SECONDS)
            session.send(request("read", self._names))
            self.values = {name: session.receive().value for name in self._names}
            return True
        except Ended as ended:
            if waiting:
                slow = ended.outcome.kind == _TOO_SLOW.kind
                self.failures[waiting.pop()] = _TOO_SLOW if slow else ended.outcome
                self._steps += waiting[::-1]
            else:
                self._shed_suspects()
            return False

    def _allowance(self, step: Step, session: Session) -> float:
        tired = self._spent + session.meter.used > TOTAL_SECONDS
        if step in self._needed and (not tired or isinstance(step.node, IMPORTS)):
            return NEEDED_SECONDS
        return SCRATCH_SECONDS

    def _note(self, step: Step, outcome: Outcome) -> None:
        if outcome.kind != "returned":
            self.failures[step] = outcome
        self._seconds[step] = outcome.value if isinstance(outcome.value, float) else 0.0
        self._steps.append(step)

    def _shed_slowest(self) -> None:
        """Repeating all of these would use up a task's time. Those that define nothing go first."""
        reached = self._code.reach(self._names)
        longest = max(self._seconds.values())
        slow = [step for step, seconds in self._seconds.items() if not seconds < longest / 10]
        step = max(
            slow, key=lambda s: (s not in self._needed, not s.binds & reached, self._seconds[s])
        )
        self._steps.remove(step)
        self.failures[step] = _TOO_SLOW

    def _shed_suspects(self) -> None:
        """Some statement that seemed to succeed broke the process: drop the likeliest ones."""
        needed = [step for step in self._steps if step in self._needed]
        definitions = [step for step in needed if isinstance(step.node, DEFINITIONS + IMPORTS)]
        fewer = [steps for steps in (needed, definitions) if len(steps) < len(self._steps)]
        if not fewer:
            raise Unreadable("the code breaks the process that it runs in, before any test")
        self._steps = fewer[0]
