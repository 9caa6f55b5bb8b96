"""What a student's code did with each case. It names no student and holds no points.

Fields marked "staff" depend on what the code did with hidden inputs, or show those inputs. Those
marked "public" are safe at once, and the rest once grades are published. Any text may come from
the student: escape it.
"""

from typing import Literal

import msgspec

from heldout.messages import Translatable
from heldout.values.case import SHARES, GroupOutcome
from heldout.values.diff import Diff

# The cause of a task that the caller's deadline cut off. Such a Run must not be reused.
NOT_REACHED = "not reached"


class Check(msgspec.Struct):
    """Public: what the notebook's own check says, taken before any hidden input was sent."""

    passed: bool
    message: Translatable = ""  # why the function could not be run at all, or the form of an answer
    diff: Diff | None = None
    hint: str = ""


class GroupRun(msgspec.Struct):
    outcome: GroupOutcome
    diff: Diff | None = None  # staff: the smallest failing case
    by_parts: float = 0.0  # the share that its right results earn, if that is more than `outcome`'s

    @property
    def share(self) -> float:
        return self.by_parts or SHARES[self.outcome]


class TaskRun(msgspec.Struct):
    name: str
    check: Check
    groups: list[GroupRun] = []  # empty if the function was not there to be called
    cause: str = ""  # a code for how it failed, such as "out of time"
    detail: Translatable = (
        ""  # public: what kept it, or something that it needs, from being defined
    )
    mistake: str | None = None
    group: str | None = None  # equal for students whose task fails in the same way
    borrowed: list[str] = []  # the functions that the reference stood in for
    code: Translatable = ""  # public: all of the student's code that it reaches, if the task failed
    public_mistake: str = ""  # the one whose hint `check` has, which may since have been reworded
    public_failure: GroupRun | None = None  # the public cases, if they count and nothing else fails

    @property
    def passed(self) -> bool:
        hidden = bool(self.groups) and all(group.outcome == "passed" for group in self.groups)
        return hidden and self.public_failure is None


class QuestionRun(msgspec.Struct):
    name: str
    check: Check
    letter: str | None = None


class Run(msgspec.Struct):
    status: Literal["graded", "unreadable", "error"]  # "error" is the grader's own failure
    reason: Translatable | None = None  # public: for every status but "graded"
    tasks: list[TaskRun] = []
    questions: list[QuestionRun] = []
    notes: list[
        Translatable
    ] = []  # public: such as a statement that failed while the code was loaded
    engine: str = ""
    environment: str = ""  # the versions of Python and numpy that ran it
