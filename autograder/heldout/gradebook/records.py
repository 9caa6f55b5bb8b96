"""A class as it stands: for each student, the attempts and decisions that are theirs."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import msgspec

from heldout.errors import UserError, unknown
from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Attempt, in_order, read_attempts
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Decision, decisions_after, read_decisions
from heldout.gradebook.editions import Edition, current_edition
from heldout.gradebook.owners import Owner, Owners, Placement
from heldout.gradebook.rosters import class_list
from heldout.importers.model import Claim

# Decisions that move no attempt and change nobody's row, so that they can simply be appended.
_APPENDED = kinds.Marking | kinds.Choose | kinds.Excuse | kinds.Confirm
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

    def attempt(self, number: int | None) -> Attempt | None:
        return next((attempt for attempt in self.attempts if number in attempt.numbers), None)

    @property
    def dropped(self) -> bool:
        """Work that comes after the decision brings the student back, flagged."""
        return any(drop.last_attempt >= self.newest for drop in self.decided(kinds.Drop))


class Records:
    """One assignment's class, as it was when this was made."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self.book, self.assignment = book, assignment
        with book.snapshot():
            self._version = book.value("PRAGMA data_version")
            self.edition: Edition = current_edition(book, assignment)
            self.roster = class_list(book, assignment)
            self.decisions = read_decisions(book, assignment)
            attempts = read_attempts(book, assignment)
            repeated = _Repeated(book)
            in_force = [decision for decision in self.decisions if not decision.undone_by]
            self._owners = Owners(assignment, self.roster, attempts, in_force)
            self._placement = Placement(self._owners, attempts, in_force, repeated)
        _set_times(attempts, in_force)
        self._all: dict[str, Record] = {}
        for owner in self._owners.listed.values():
            self._record(self._owners.now(owner))
        for attempt in attempts:
            self._add_attempt(attempt)
        for record in self._all.values():
            record.attempts = in_order(record.attempts)
            for candidate in record.owner.candidates:
                self._all[self._owners.now(self._owners.listed[candidate]).id].maybe.append(
                    record.id
                )
        self.numbered: dict[int, Decision] = {}
        self.rubrics: dict[str, list[Decision]] = {}  # each item's, those undone included
        self._concerned: dict[int, list[str]] = {}
        for decision in self.decisions:
            self._add_decision(decision)

    def catch_up(self) -> list[Decision] | None:
        """Take in the decisions made since, and return them: far quicker than reading a class.

        Returns None, and changes nothing, if one of them means that the class must be read again.
        """
        last = self.decisions[-1].number if self.decisions else 0
        new = decisions_after(self.book, self.assignment, last)
        known = ChainMap({decision.number: decision for decision in new}, self.numbered)
        undone = {
            d.number: known[d.action.decision] for d in new if isinstance(d.action, kinds.Undo)
        }
        if not all(self._can_append(undone.get(d.number, d).action) for d in new):
            return None
        for decision in new:
            if target := undone.get(decision.number):
                target.undone_by = target.undone_by or decision.number
            self.decisions.append(decision)
            self._add_decision(decision)
        return new

    def after_own_decisions(self) -> "Records":
        """The class as it is now, given that this connection has added only decisions since."""
        with self.book.snapshot():
            alone = self.book.value("PRAGMA data_version") == self._version
            return (
                self
                if alone and self.catch_up() is not None
                else Records(self.book, self.assignment)
            )

    def _can_append(self, action: kinds.Action) -> bool:
        known = self._placement.owners
        return isinstance(action, _APPENDED) and all(n in known for n in _attempts_marked(action))

    def rubric(self, item: str) -> kinds.Rubric | None:
        """The one in force. There is none until the item is first marked or its rubric edited."""
        for decision in reversed(self.rubrics.get(item, ())):
            if not decision.undone_by and isinstance(decision.action, kinds.Rubric):
                return decision.action
        return None

    def rubrics_of(self, record: Record) -> list[kinds.Rubric | None]:
        """Those that the student's marks are worked out from."""
        actions = (decision.action for decision in record.decisions)
        return [self.rubric(a.item) for a in actions if isinstance(a, kinds.Adjust) and a.ticks]

    def concerned_by(self, decision: Decision) -> list[str]:
        """The ids of the students in whose records it is."""
        return self._concerned[decision.number]

    def __iter__(self) -> Iterator[Record]:
        """In the order of their ids, without those who were dropped."""
        return (self._all[key] for key in sorted(self._all) if not self._all[key].dropped)

    def __getitem__(self, student: str) -> Record:
        return self._all[student]

    def get(self, student: str) -> Record | None:
        return self._all.get(student)

    @cached_property
    def deadline(self) -> kinds.Deadline | None:
        return _last(self.decisions, kinds.Deadline)

    @cached_property
    def slip_days(self) -> int:
        action = _last(self.decisions, kinds.SlipDays)
        return action.days if action else 0

    @cached_property
    def earlier(self) -> list["Records"]:
        """The term's assignments that were due before this one, in that order."""
        dues = {
            name: rule.due.moment
            for name in self.book.assignments()
            if (rule := _last(read_decisions(self.book, name), kinds.Deadline))
        }
        names = sorted(dues, key=lambda name: (dues[name], name))
        before = names[: names.index(self.assignment)] if self.assignment in dues else []
        return [Records(self.book, name) for name in before]

    def lasts(self, claim: Claim) -> bool:
        """Whether it names the same person in other assignments, as Moodle's numbers do not."""
        if claim.scheme == "roster":
            return claim.id not in self._only_participants
        return claim.scheme not in ("moodle", "canvas anonymous", "unnamed")

    @cached_property
    def _only_participants(self) -> set[str]:
        return {s.id for s in self.roster if {kind for kind, _ in s.keys} == {"participant"}}

    def owners(self, attempt: int) -> list[Record]:
        return [self._all[owner.id] for owner in self._placement.owners.get(attempt, ())]

    def find(self, given: str) -> Record:
        matches = self.matches(given)
        if len(matches) == 1:
            return self._all[matches[0]]
        if matches:
            raise UserError(f"{given!r} could be {', '.join(matches)}; give the id")
        raise unknown("student", given, sorted(self._all))

    def matches(self, given: str) -> list[str]:
        """The id itself, or else all who have that name, email address or other id."""
        return (
            [given]
            if given in self._all
            else sorted(self._aliases.get(given.strip().casefold(), ()))
        )

    def is_taken(self, new_id: str, record: Record) -> bool:
        """Whether files under that id belong to someone other than `record`'s student."""
        return self._owners.was_used(new_id) and self.ids([Claim("file", new_id)]) != [record.id]

    @cached_property
    def _aliases(self) -> dict[str, set[str]]:
        aliases = defaultdict(set)
        for record in self._all.values():
            for alias in filter(None, (record.id, record.owner.name)):
                aliases[alias.casefold()].add(record.id)
        for student in self.roster:
            for _, key in student.keys:
                aliases[key.casefold()].add(self._owners.now(self._owners.listed[student.id]).id)
        return aliases

    def _record(self, owner: Owner) -> Record:
        if owner.id not in self._all:
            self._all[owner.id] = Record(owner)
        return self._all[owner.id]

    def _add_attempt(self, attempt: Attempt) -> None:
        placement, number = self._placement, attempt.number
        owners = placement.owners[number]
        settled = placement.assigned.get(number, 0)
        fits = [] if settled else [self._owners.fits[claim] for claim in attempt.handin.claims]
        for owner in owners:
            record = self._record(owner)
            if not attempt.submission and not attempt.gradings:
                continue  # a download lists the student, with nothing
            record.attempts.append(attempt)
            record.teammates += [
                o.id for o in owners if o != owner and o.id not in record.teammates
            ]
            record.team_unknown |= any(f.team for f in fits) and owner.id not in placement.teamed
            record.by_name |= any(fit.by_name for fit in fits)
            if not record.owner.name and len(attempt.handin.claims) == 1 and not settled:
                record.owner = msgspec.structs.replace(owner, name=_name(attempt, owners))
            for twin in placement.passed.get(number, ()):
                others = placement.owners[twin.number]
                if twin.number > settled and owner not in others:
                    record.passed.append(Passed(number, twin.number, [o.id for o in others]))

    def _add_decision(self, decision: Decision) -> None:
        action = decision.action
        if isinstance(action, kinds.Undo):
            ids = self._concerned[action.decision]
        else:
            ids = self.concerned(action)
        ids = [student for student in dict.fromkeys(ids) if student in self._all]
        self.numbered[decision.number], self._concerned[decision.number] = decision, ids
        for student in ids:
            self._all[student].decisions.append(decision)
        if isinstance(action, kinds.Rubric):
            self.rubrics.setdefault(action.item, []).append(decision)

    def concerned(self, action: kinds.Action) -> list[str]:
        """The ids of the students whom a decision concerns."""
        if isinstance(action, kinds.Adjust) and action.attempt:
            ids = [owner.id for owner in self._placement.owners[action.attempt]]
            alone = self.ids([action.student]) if action.student else ids
            return [student for student in ids if student in alone]
        if isinstance(action, kinds.Credit):
            return [record.id for n in _attempts_marked(action) for record in self.owners(n)]
        if isinstance(action, kinds.Received):
            return [owner.id for owner in self._placement.owners[action.attempts[0]]]
        claims = getattr(action, "students", None) or [getattr(action, "student", None)]
        return self.ids([claim for claim in claims if claim])

    def ids(self, claims: Iterable[Claim]) -> list[str]:
        return [owner.id for claim in claims for owner in self._owners.of(claim)]


def _attempts_marked(action: kinds.Action) -> list[int]:
    if isinstance(action, kinds.Credit):
        return [*action.members, *action.without]
    return [action.attempt] if isinstance(action, kinds.Adjust) and action.attempt else []


def _last(decisions: list[Decision], kind: type[_Action]) -> _Action | None:
    actions = (decision.action for decision in reversed(decisions) if not decision.undone_by)
    return next((action for action in actions if isinstance(action, kind)), None)


def _set_times(attempts: list[Attempt], decisions: list[Decision]) -> None:
    """A time that a person gave replaces the download's."""
    actions = [d.action for d in decisions if isinstance(d.action, kinds.Received)]
    times = {number: action.time.iso for action in actions for number in action.attempts}
    for attempt in attempts:
        if attempt.number in times:
            handin = attempt.handin
            attempt.handin = msgspec.structs.replace(handin, submitted_at=times[attempt.number])


def _name(attempt: Attempt, owners: tuple[Owner, ...]) -> str:
    """For a student whom neither the roster nor their first file names."""
    return attempt.handin.claims[0].name if len(owners) == 1 else ""


class _Repeated(dict[int, set[int]]):
    """Each import's known attempts, read only when asked for: few imports are."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book

    def __missing__(self, number: int) -> set[int]:
        text = self._book.value("SELECT repeated FROM imports WHERE id = ?", number)
        return self.setdefault(number, msgspec.json.decode(text, type=set[int]))
