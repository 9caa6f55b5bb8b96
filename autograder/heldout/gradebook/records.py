"""A class as it stands: its students' records, with each decision in those that it concerns."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from heldout.errors import UserError, unknown
from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Repeated, read_attempts, set_times
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Decision, decisions_after, read_decisions
from heldout.gradebook.editions import Edition, current_edition
from heldout.gradebook.owners import Owners
from heldout.gradebook.placement import Placement
from heldout.gradebook.record import Record, file_attempts
from heldout.gradebook.repairs import read_explanations
from heldout.gradebook.rosters import class_list
from heldout.importers.model import Claim

# Decisions that move no attempt and change nobody's row, so that they can simply be appended.
_APPENDED = kinds.Marking | kinds.Choose | kinds.Excuse | kinds.Confirm
_Action = TypeVar("_Action")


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
            self.explanations = read_explanations(book, assignment)
            in_force = [decision for decision in self.decisions if not decision.undone_by]
            self._owners = Owners(assignment, self.roster, attempts, in_force)
            self._placement = Placement(self._owners, attempts, in_force, Repeated(book))
        set_times(attempts, in_force)
        self._all = file_attempts(book, attempts, self._owners, self._placement)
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

    def repairs_of(self, record: Record) -> list[object]:
        """Differs whenever the student's repairs may have, or how much of them is released."""
        runs = (attempt.grading.run for attempt in record.attempts if attempt.grading)
        searches = [self.explanations[run] for run in runs if run in self.explanations]
        return [*searches, self.release] if searches else []

    def concerned_by(self, decision: Decision) -> list[str]:
        """The ids of the students in whose records it is."""
        return self._concerned[decision.number]

    def __iter__(self) -> Iterator[Record]:
        """In the order of their ids, without those who were dropped or are no student."""
        records = (self._all[key] for key in sorted(self._all))
        return (record for record in records if not record.dropped and not record.is_section)

    def __getitem__(self, student: str) -> Record:
        return self._all[student]

    def get(self, student: str) -> Record | None:
        return self._all.get(student)

    @cached_property
    def deadline(self) -> kinds.Deadline | None:
        return _last(self.decisions, kinds.Deadline)

    @cached_property
    def release(self) -> kinds.ReleaseRepairs | None:
        return _last(self.decisions, kinds.ReleaseRepairs)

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
