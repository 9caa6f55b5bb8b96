"""One student's record, and filing each attempt in the records of its owners."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec

from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Attempt, in_order
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Decision
from heldout.gradebook.owners import Owner, Owners
from heldout.gradebook.placement import Placement
from heldout.gradebook.submissions import file_digests

_Action = TypeVar("_Action")


class Passed(msgspec.Struct):
    """One of a student's files came again later, as someone else's."""

    attempt: int
    again: int  # the other attempt
    students: list[str]


class Record(msgspec.Struct):
    """With the edition and the rubrics in force, it is all that a grade is made from."""

    owner: Owner
    attempts: list[Attempt] = []  # oldest first
    decisions: list[Decision] = []  # oldest first, those that were undone included
    passed: list[Passed] = []
    teammates: list[str] = []
    team_unknown: bool = False  # the work looks like a team's, whose members nobody has named
    by_name: bool = False  # placed on the roster by a name alone
    maybe: list[str] = []  # unmatched rows that could be this student's
    is_section: bool = False  # a folder of several students, who now have rows of their own

    @property
    def id(self) -> str:
        return self.owner.id

    @property
    def newest(self) -> int:
        """The highest number among the attempts, to tell what came after a decision."""
        return max((min(attempt.numbers) for attempt in self.attempts), default=0)

    def decided(self, *actions: type) -> list[Decision]:
        """The decisions of those kinds that are in force, oldest first."""
        return [d for d in self.decisions if isinstance(d.action, actions) and not d.undone_by]

    def actions(self, kind: type[_Action]) -> list[tuple[Decision, _Action]]:
        """The same for one kind, each with its action."""
        return [(d, d.action) for d in self.decided(kind) if isinstance(d.action, kind)]

    def attempt(self, number: int | None) -> Attempt | None:
        return next((attempt for attempt in self.attempts if number in attempt.numbers), None)

    @property
    def dropped(self) -> bool:
        """Work that comes after the decision brings the student back, flagged."""
        return any(
            drop.last_attempt >= self.newest and not self.is_listed_since(drop)
            for drop in self.decided(kinds.Drop)
        )

    def is_listed_since(self, drop: Decision) -> bool:
        """What was dropped may have been a stray row, which a roster has since made theirs."""
        assert isinstance(drop.action, kinds.Drop)
        return self.owner.claim.scheme == "roster" and drop.action.student.scheme != "roster"


def file_attempts(
    book: Gradebook, attempts: Sequence[Attempt], owners: Owners, placement: Placement
) -> dict[str, Record]:
    """A record, by its id, for everyone who is on the roster or owns an attempt."""
    records = {owner.id: Record(owner) for owner in map(owners.now, owners.listed.values())}
    for attempt in attempts:
        for owner in placement.owners[attempt.number]:
            if owner.id not in records:
                records[owner.id] = Record(owner)
            if attempt.submission or attempt.gradings:  # or else a download only lists them
                _add_attempt(records[owner.id], attempt, owners, placement)
    for record in records.values():
        record.attempts = in_order(record.attempts)
        for candidate in record.owner.candidates:
            records[owners.now(owners.listed[candidate]).id].maybe.append(record.id)
    graded = {a.grading.sha256: a.number for a in attempts if a.grading and a.status == "graded"}
    for record in records.values():
        record.is_section = _is_section(book, record, graded, placement)
    return records


def _add_attempt(record: Record, attempt: Attempt, owners: Owners, placement: Placement) -> None:
    number, claims = attempt.number, attempt.handin.claims
    team = [owner.id for owner in placement.owners[number]]
    settled = placement.assigned.get(number, 0)
    fits = [] if settled else [owners.fits[claim] for claim in claims]
    record.attempts.append(attempt)
    record.teammates += [id_ for id_ in team if id_ != record.id and id_ not in record.teammates]
    record.team_unknown |= any(fit.team for fit in fits) and record.id not in placement.teamed
    record.by_name |= any(fit.by_name for fit in fits)
    # For a student whom neither the roster nor their first file names.
    if not record.owner.name and len(claims) == len(team) == 1 and not settled:
        record.owner = msgspec.structs.replace(record.owner, name=claims[0].name)
    for twin in placement.passed.get(number, ()):
        others = [owner.id for owner in placement.owners[twin.number]]
        if twin.number > settled and record.id not in others:
            record.passed.append(Passed(number, twin.number, others))


def _is_section(
    book: Gradebook, record: Record, graded: Mapping[str, int], placement: Placement
) -> bool:
    """Whether it is a folder with no score, whose files were since graded as several students'.

    `graded` has the newest attempt that was graded on each file, by the file's digest.
    """
    if record.owner.claim.scheme != "file":
        return False

    def is_taken_apart(attempt: Attempt) -> bool:
        if attempt.status != "unreadable" or not attempt.submission:
            return False
        numbers = (graded.get(digest, 0) for digest in file_digests(book, attempt.submission))
        return len({placement.owners[n] for n in numbers if n > attempt.number}) > 1

    return bool(record.attempts) and all(map(is_taken_apart, record.attempts))
