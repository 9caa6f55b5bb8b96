"""One student's record for one assignment, which is all that their grade is made from."""

from typing import Literal, TypeVar

import msgspec

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Action, Drop, ReleaseRepairs, RubricLine
from heldout.gradebook.stored_decisions import Decision, actions
from heldout.gradebook.times import Time
from heldout.students.person import Person

# A "student" is on the roster, or there is no roster. An "unlisted" row came before the roster, or
# is named only after the assignment. An "unmatched" row came after the roster, and matched nobody.
Listing = Literal["student", "unlisted", "unmatched"]

_Kind = TypeVar("_Kind", bound=Action)


class Allowance(msgspec.Struct, frozen=True, array_like=True):
    """How late one student may be with one assignment."""

    due: Time
    grace: int  # minutes
    percent: float  # of the assignment's points, for each day that no slip day covers
    slip_days: int  # for the whole term
    slip_left: int  # after the assignments that were due before this one
    waits_for: str = ""  # an earlier assignment whose time is unknown, and may use slip days


class Duplicate(msgspec.Struct, frozen=True, array_like=True):
    """A file of one student's that also came, in another import, as someone else's."""

    attempt: int
    other: int  # the other attempt
    students: list[str]  # its owners
    change: int  # the import of whichever came later


class StudentRecord(msgspec.Struct, array_like=True):
    """One student's attempts and decisions for one assignment.

    A grade depends only on this and on rows that never change, so equal records have equal grades.
    """

    key: int
    id: str
    name: str  # the person's, or else the one that their download gives
    person: Person
    listing: Listing
    edition: int
    attempts: list[Attempt] = []  # oldest first
    decisions: list[Decision] = []  # those in force that concern the student, oldest first
    teammates: list[str] = []  # all with whom they share an attempt
    parted_from: list[str] = []  # those who share their last attempt, but have a later one
    team_unknown: bool = False  # the work looks like a team's, whose members nobody has named
    duplicates: list[Duplicate] = []
    suggestions: list[str] = []  # the students whom a row that is on no roster might be
    suggested_for: list[str] = []  # the rows that might be this student
    allowances: list[Allowance] = []  # their own, then their team's; none without a deadline
    rubrics: dict[
        str, tuple[RubricLine, ...]
    ] = {}  # by item, for the items that they have marks in
    searches: dict[int, dict[str, int]] = {}  # repair searches, by run and then by task
    release: ReleaseRepairs | None = None  # how much of their repairs they see
    exported: float | str | None = None  # what was last exported: see `Summary.outcome`

    @property
    def newest(self) -> int:
        """Return the number of the change that imported the student's latest work, or 0."""
        return max((attempt.arrival[0] for attempt in self.attempts), default=0)

    @property
    def is_dropped(self) -> bool:
        """Return whether the student is dropped. Later work brings them back, with a flag."""
        return any(decision.change > self.newest for decision, _ in self.actions(Drop))

    def actions(self, kind: type[_Kind]) -> list[tuple[Decision, _Kind]]:
        """Return the student's decisions of one kind, oldest first, each with its action."""
        return actions(self.decisions, kind)

    def attempt(self, number: int | None) -> Attempt | None:
        """Return the student's attempt that has this number, or a copy with it, or else None."""
        return next((attempt for attempt in self.attempts if number in attempt.numbers), None)
