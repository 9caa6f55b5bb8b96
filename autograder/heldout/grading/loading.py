"""A trial run of a student's top-level statements, to learn which ones each task should repeat.

Every statement runs, in order. One that hangs or kills its process is noted, and the run starts
again without it. No case is sent here, so all that is learned may be shown to the student.
"""

from dataclasses import dataclass, field
from typing import Any

from heldout.course.names import DEFINITIONS, IMPORTS
from heldout.grading.code import Step, StudentCode
from heldout.intake.model import Unreadable
from heldout.sandbox.limits import TASK_SECONDS
from heldout.sandbox.session import Ended, Keeper, Session, request
from heldout.values.call import Outcome

NEEDED_SECONDS = 5.0  # for each statement that an answer may depend on
SCRATCH_SECONDS = 0.2  # for each other statement
REPEATED_SECONDS = 0.005  # a scratch statement slower than this is not repeated for each task
TOTAL_SECONDS = 40.0  # of all trials; after that, only imports get more than a moment
MAX_RESTARTS = 200


@dataclass
class Loaded:
    steps: list[Step] = field(default_factory=list)  # to repeat before each task
    values: dict[str, Any] = field(default_factory=dict)
    failures: dict[Step, Outcome] = field(default_factory=dict)


def load(keeper: Keeper, code: StudentCode, tasks: list[str], questions: list[str]) -> Loaded:
    return _Trial(code, tasks, questions).run(keeper)


class _Trial:
    def __init__(self, code: StudentCode, tasks: list[str], questions: list[str]) -> None:
        self.tasks, self.names = tasks, tasks + questions
        self.needed = code.needed(self.names)
        self.steps = list(code.steps)
        self.loaded = Loaded()
        self.spent = 0.0

    def run(self, keeper: Keeper) -> Loaded:
        for _ in range(MAX_RESTARTS):
            with keeper.session(TASK_SECONDS) as session:
                if self._try(session):
                    return self.loaded
                self.spent += session.meter.used
        raise Unreadable(
            f"more than {MAX_RESTARTS} top-level statements hang or crash; remove them and resubmit"
        )

    def _try(self, session: Session) -> bool:
        """Whether all statements were got through. If not, the culprit is left out next time."""
        kept: list[Step] = []
        steps, done = self.steps, 0
        try:
            session.send(request("run", [step.code for step in steps], self.tasks, [], True))
            for step in steps:
                session.meter.allow(self._allowance(step, session))
                kept += self._keep(step, session.receive())
                done += 1
            session.meter.allow(NEEDED_SECONDS)
            session.send(request("read", self.names))
            self.loaded.values = {name: session.receive().value for name in self.names}
        except Ended as ended:
            if done == len(steps):
                return self._blame_unknown(kept)
            self.loaded.failures[steps[done]] = ended.outcome
            self.steps = kept + steps[done + 1 :]
            return False
        self.loaded.steps = kept
        return True

    def _blame_unknown(self, kept: list[Step]) -> bool:
        """Some statement that seemed to succeed broke the process: shed the likeliest ones."""
        needed = [step for step in kept if step in self.needed]
        definitions = [step for step in kept if isinstance(step.node, DEFINITIONS + IMPORTS)]
        fewer = [steps for steps in (needed, definitions) if len(steps) < len(self.steps)]
        if not fewer:
            raise Unreadable("the code breaks the process that it runs in, before any test")
        self.steps = fewer[0]
        return False

    def _allowance(self, step: Step, session: Session) -> float:
        tired = self.spent + session.meter.used > TOTAL_SECONDS
        if step in self.needed and (not tired or isinstance(step.node, IMPORTS)):
            return NEEDED_SECONDS
        return SCRATCH_SECONDS

    def _keep(self, step: Step, outcome: Outcome) -> list[Step]:
        if outcome.kind != "returned":
            self.loaded.failures[step] = outcome
        quick = isinstance(outcome.value, float) and outcome.value < REPEATED_SECONDS
        return [step] if quick or step in self.needed else []
