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
    """The result of an item's public check, as the notebook would show it.

    It is public, since it is taken before any hidden input is sent.
    """

    passed: bool
    message: Translatable = ""  # why the function could not be run at all, or the form of an answer
    diff: Diff | None = None
    hint: str = ""


class GroupRun(msgspec.Struct):
    """The result of one group of cases, which earn their points together."""

    outcome: GroupOutcome
    diff: Diff | None = None  # staff: the smallest failing case
    by_parts: float = 0.0  # the share that its right results earn, if that is more than `outcome`'s

    @property
    def share(self) -> float:
        """Return the fraction of the group's points that was earned."""
        return self.by_parts or SHARES[self.outcome]


class TaskRun(msgspec.Struct):
    """The result of one task: its public check, its groups, and why it failed."""

    name: str
    check: Check
    groups: list[GroupRun] = []  # empty if the function was not there to be called
    cause: str = ""  # a code for how it failed, such as "out of time"
    # Public: what kept the function, or something that it needs, from being defined.
    detail: Translatable = ""
    mistake: str | None = None
    group: str | None = None  # equal for students whose task fails in the same way
    borrowed: list[str] = []  # the functions that the reference stood in for
    code: Translatable = ""  # public: all of the student's code that it reaches, if the task failed
    public_mistake: str = ""  # the mistake behind `check.hint`, since hints can be reworded
    public_failure: GroupRun | None = None  # the public cases, if they count and nothing else fails

    @property
    def passed(self) -> bool:
        """Return whether every group passed, and no public case that counts failed."""
        hidden = bool(self.groups) and all(group.outcome == "passed" for group in self.groups)
        return hidden and self.public_failure is None


class QuestionRun(msgspec.Struct):
    """The letter that a student chose for a multiple-choice question, if one could be read."""

    name: str
    check: Check
    letter: str | None = None


class Run(msgspec.Struct):
    """What one submission's code did on every task and question. It holds no points."""

    status: Literal["graded", "unreadable", "error"]  # "error" is the grader's own failure
    reason: Translatable | None = None  # public: for every status but "graded"
    tasks: list[TaskRun] = []
    questions: list[QuestionRun] = []
    notes: list[Translatable] = []  # public: such as a statement that failed during loading
    engine: str = ""
    environment: str = ""  # the versions of Python and numpy that ran it
