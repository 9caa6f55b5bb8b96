"""What each part of an assignment is worth. Changing it needs no student code to run again."""

import msgspec

from heldout.course.spec import Question, Written
from heldout.supported.needs import Limits


class GroupPoints(msgspec.Struct, omit_defaults=True):
    """One behaviour's name, and its weight within its task."""

    behaviour: str
    weight: float
    is_corner: bool = False


class TaskPoints(msgspec.Struct):
    """What a task and each of its behaviours is worth, with its known mistakes' hints."""

    name: str
    points: float
    void: bool
    groups: list[GroupPoints]
    hints: dict[str, str]  # of each known mistake


class Points(msgspec.Struct):
    """What each item of an assignment is worth, with the answer keys."""

    assignment: str
    version: str  # a digest of the tables and the keys, which users see
    cases: str  # a digest of the cases alone: it fits every Run of the same cases
    tasks: list[TaskPoints]
    questions: list[Question]
    keys: dict[str, str]
    written: list[Written]
    limits: Limits = Limits()  # for the sentences that name them

    @property
    def automatic(self) -> dict[str, float]:
        """Return the points of each task and question."""
        return {t.name: t.points for t in self.tasks} | {q.name: q.points for q in self.questions}

    @property
    def items(self) -> dict[str, float]:
        """Return the points of every item, written answers included."""
        return self.automatic | {item.name: item.points for item in self.written}

    @property
    def max_total(self) -> float:
        return sum(self.items.values())

    @property
    def void(self) -> list[str]:
        """Return the names of the tasks and questions for which everyone gets the points."""
        return [t.name for t in self.tasks if t.void] + [q.name for q in self.questions if q.void]
