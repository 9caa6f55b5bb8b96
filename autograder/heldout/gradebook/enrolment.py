"""The term's stored students, updated by the rosters, merges and renamings that are in force."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from heldout.gradebook import decisions as kinds
from heldout.gradebook.database import Gradebook, to_json
from heldout.gradebook.stored_decisions import Decision, decisions_of_kinds
from heldout.students.matching import StudentIndex
from heldout.students.person import FOR_ONE_ASSIGNMENT, Person

_DECODER = msgspec.json.Decoder(Person)


class Enrolment:
    """Everyone whom the gradebook has known, by key, with their identifiers for one assignment."""

    def __init__(
        self, book: Gradebook, assignment: str, decisions: Sequence[Decision] | None = None
    ) -> None:
        """Pass the assignment's `decisions` if they have been read already."""
        self.book, self.assignment = book, assignment
        self.people: dict[int, Person] = {}
        self.unmatched: set[int] = set()  # rows that matched nobody on the roster when imported
        self._merged: dict[int, tuple[int, ...]] = {}
        query = "SELECT id, assignment, unmatched, person FROM students"
        for key, first_seen_in, is_unmatched, person in book.rows(query):
            self.people[key] = self._as_seen_here(_DECODER.decode(person), first_seen_in)
            if is_unmatched:
                self.unmatched.add(key)
        if decisions is None:
            found = decisions_of_kinds(book, kinds.Enrol, kinds.Merge, kinds.Rename)
            decisions = [each for each in found if each.assignment in (None, assignment)]
        renamings = []
        for decision in decisions:
            action = decision.action
            if isinstance(action, kinds.Enrol) and decision.in_force:
                self._enrol(action)
            elif isinstance(action, kinds.Merge) and decision.in_force:
                self._merge(action)
            elif isinstance(action, kinds.Rename) and decision.in_force:
                renamings.append(action)
        for renaming in renamings:  # last, so that no roster overrides a renaming
            self._rename(renaming)

    def resolve(self, keys: Iterable[int]) -> tuple[int, ...]:
        """Return the keys of the students whom these keys stand for, following any merges."""
        found: list[int] = []
        for key in keys:
            found += self.resolve(self._merged[key]) if key in self._merged else [key]
        return tuple(dict.fromkeys(found))

    @cached_property
    def listed(self) -> dict[int, Person]:
        """Return the students on a roster. An anonymous row counts only in its own assignment."""
        return {
            key: person
            for key, person in self.people.items()
            if person.is_listed and key not in self._merged and person.label
        }

    @cached_property
    def roster(self) -> StudentIndex:
        """Return a directory for matching people against the students who are on a roster."""
        return StudentIndex(self.listed, self.assignment)

    @cached_property
    def unlisted(self) -> StudentIndex:
        """Return a directory of those on no roster who have work or a decision, even if merged."""
        naming = (kinds.Import, kinds.Assign, kinds.Merge, kinds.Team, kinds.Extend)
        keys: set[int] = set()
        for decision in decisions_of_kinds(self.book, *naming):
            keys.update(decision.action.named())
            if isinstance(decision.action, kinds.Import):
                keys.update(*decision.action.owners.values())
        people = {key: self.people[key] for key in sorted(keys) if not self.people[key].is_listed}
        return StudentIndex(people, self.assignment)

    def add(self, person: Person, is_unmatched: bool = False) -> int:
        """Store a new student, and return their key. They have no row until a decision names it."""
        person = replace(person, is_listed=False)
        key = self.book.add(
            "students", assignment=self.assignment, unmatched=is_unmatched, person=to_json(person)
        )
        self.people[key] = person
        return key

    def _as_seen_here(self, person: Person, assignment: str) -> Person:
        """Return the person without the identifiers that hold only in another `assignment`."""
        if assignment != self.assignment:
            for kind, _ in person.identifiers:
                if kind in FOR_ONE_ASSIGNMENT:
                    return person.without(*FOR_ONE_ASSIGNMENT)
        return person

    def _enrol(self, enrol: kinds.Enrol) -> None:
        """Apply a roster: update its students, and remove the ids that it gave to others."""
        for key, newer in enrol.people.items():
            key = self.resolve([key])[0] if key in self._merged else key
            self.people[key] = self.people[key].updated(self._as_seen_here(newer, enrol.assignment))
        for key, taken in enrol.taken.items():
            kept = tuple(each for each in self.people[key].identifiers if each not in taken)
            self.people[key] = replace(self.people[key], identifiers=kept)

    def _merge(self, merge: kinds.Merge) -> None:
        """Point a merged row at its students. If there is just one, they gain its identifiers."""
        into = self.resolve(merge.into)
        if merge.row not in into:  # as it would be if two rows were merged into each other
            self._merged[merge.row] = into
            if len(into) == 1:
                self.people[into[0]] = self.people[into[0]].merged_with(self.people[merge.row])

    def _rename(self, renaming: kinds.Rename) -> None:
        """Give a student a new id or name, keeping the old ones so that they still match."""
        old = self.people[renaming.student]
        kind = "sid" if old.id in old.values("sid") else "id"
        gained = [(kind, renaming.id)] * bool(renaming.id)
        gained += [("former name", old.name)] * bool(renaming.name and old.name)
        self.people[renaming.student] = Person(
            renaming.id or old.id,
            renaming.name or old.name,
            (*old.identifiers, *gained),
            old.is_listed,
        )
