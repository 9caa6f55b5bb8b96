"""Filing each attempt in the records of its owners, as imports and later decisions say."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Attempt, in_order
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.stored_decisions import Decision, actions
from heldout.gradebook.student_record import Duplicate, Listing, StudentRecord


class Filing:
    """The `owners` of each attempt of one assignment, and the class's `records`, sorted by id."""

    def __init__(
        self,
        students: Enrolment,
        attempts: Mapping[int, Attempt],
        decisions: Sequence[Decision],
        edition: int,
    ) -> None:
        self._students, self._attempts = students, attempts
        self.owners: dict[int, tuple[int, ...]] = {}
        self._assigned: dict[int, int] = {}  # the change that last said whose each attempt is
        self._teams: dict[int, tuple[int, ...]] = {}
        self._find_owners(decisions)
        exported = self._exported_outcomes(decisions)
        keys = {*students.listed, *exported}.union(*(self.owners[number] for number in attempts))
        self.records = self._new_records(keys, edition)
        for key, outcome in exported.items():
            self.records[key].exported = outcome
        for attempt in attempts.values():
            if attempt.submission or attempt.gradings:  # else it only says that nothing came
                self._add_attempt(attempt)
        for record in self.records.values():
            record.attempts = in_order(record.attempts)
        self._add_duplicates()
        self._add_doubts()

    def _find_owners(self, decisions: Sequence[Decision]) -> None:
        """Work out each attempt's owners from imports, then reassignments, then teams.

        An attempt whose import is undone keeps its owners, so that its marks are not lost.
        """
        imports = [each for each in decisions if isinstance(each.action, kinds.Import)]
        for decision in sorted(imports, key=lambda each: (each.in_force, -each.number)):
            assert isinstance(decision.action, kinds.Import)
            self.owners |= decision.action.owners
        for decision, assign in actions(decisions, kinds.Assign):
            for number in assign.attempts:
                self.owners[number], self._assigned[number] = assign.students, decision.change
        for _, team in actions(decisions, kinds.Team):
            members = self._with_teammates(team.students)
            self._teams |= dict.fromkeys(members, members)
        self.owners = {number: self._with_teammates(keys) for number, keys in self.owners.items()}

    def _with_teammates(self, keys: tuple[int, ...]) -> tuple[int, ...]:
        """Return these students' keys, after any merges, together with their teammates'."""
        keys = self._students.resolve(keys)
        if not self._teams:
            return keys
        return tuple(dict.fromkeys(mate for key in keys for mate in self._teams.get(key, [key])))

    def _exported_outcomes(self, decisions: Sequence[Decision]) -> dict[int, float | str]:
        """Return each student's last exported outcome. A platform's sheet outranks the term's."""
        exports = [export for _, export in actions(decisions, kinds.Export)]
        outcomes: dict[int, float | str] = {}
        for export in sorted(exports, key=lambda export: not export.is_terms_sheet):
            for key, outcome in export.outcomes.items():
                outcomes |= dict.fromkeys(self._students.resolve([key]), outcome)
        return outcomes

    def _new_records(self, keys: set[int], edition: int) -> dict[int, StudentRecord]:
        """Return an empty record for each key, under an id that no other has."""
        people, records = self._students.people, {}
        for key in sorted(keys, key=lambda key: (not people[key].is_listed, key)):
            person, listing = people[key], self._listing(key)
            label = person.label or "nameless"
            if label in records:
                first = listing if listing == "unmatched" else person.name
                endings = (first if number == 1 else number for number in count(1))
                labels = (f"{label} ({end})" for end in endings if end not in ("", label))
                label = next(each for each in labels if each not in records)
            records[label] = StudentRecord(key, label, person.name, person, listing, edition)
        return {record.key: record for record in sorted(records.values(), key=lambda r: r.id)}

    def _listing(self, key: int) -> Listing:
        """Return whether a person counts as a student, or as an unlisted or unmatched row."""
        students = self._students
        if students.people[key].is_listed:
            return "student"
        if students.listed:
            return "unmatched" if key in students.unmatched else "unlisted"
        return "unlisted" if students.people[key].values("unnamed") else "student"

    def _add_attempt(self, attempt: Attempt) -> None:
        """Add an attempt to each owner's record, and note their teammates or a suspected team."""
        team = [self.records[key] for key in self.owners[attempt.number]]
        claim = attempt.handin.claims[0]
        for record in team:
            record.attempts.append(attempt)
            if len(team) > 1:
                mates = (mate.id for mate in team if mate is not record)
                record.teammates = list(dict.fromkeys([*record.teammates, *mates]))
            elif attempt.number not in self._assigned:
                record.name = record.name or claim.name
                if record.person.is_listed and (platform := claim.platform):
                    record.team_unknown |= platform.is_teams_file(claim, record.person)

    def _add_duplicates(self) -> None:
        """Note each duplicate file in its owners' records, unless it has since been assigned."""
        for one, other in self._duplicate_pairs():
            change = max(one.changes[0], other.changes[0])
            theirs = self.owners[other.number]
            for key in self.owners[one.number]:
                if key not in theirs and theirs and self._assigned.get(one.number, 0) < change:
                    ids = [self.records[each].id for each in theirs]
                    self.records[key].duplicates.append(
                        Duplicate(one.number, other.number, ids, change)
                    )

    def _duplicate_pairs(self) -> Iterator[tuple[Attempt, Attempt]]:
        """Yield pairs of attempts whose file was one student's, and later only someone else's.

        Each pair is yielded in both orders. Blank work is left out, since many hand in the starter.
        """
        by_file = defaultdict(list)
        for attempt in self._attempts.values():
            grading = attempt.grading
            if grading and not grading.blank and (key := grading.sha256 or attempt.content):
                by_file[key].append(attempt)
        for copies in (copies for copies in by_file.values() if len(copies) > 1):
            start = min(copy.changes[0] for copy in copies)
            first = [copy for copy in copies if copy.changes[0] == start]
            if len({self.owners[copy.number] for copy in first}) == 1:
                for later in copies:
                    if not any(later.changes[0] in copy.changes for copy in first):
                        yield from ((copy, later) for copy in first)
                        yield from ((later, copy) for copy in first)

    def _add_doubts(self) -> None:
        """Suggest students for the rows on no roster, and note teammates with a later attempt."""
        by_id = {record.id: record for record in self.records.values()}
        for record in self.records.values():
            if record.listing != "student":
                for key in self._students.roster.suggest(record.person):
                    record.suggestions.append(self.records[key].id)
                    self.records[key].suggested_for.append(record.id)
            if record.teammates:
                last = record.attempts[-1]
                mates = (by_id[mate] for mate in record.teammates)
                sharing = (mate for mate in mates if mate.attempt(last.number))
                record.parted_from = [
                    m.id for m in sharing if last.number not in m.attempts[-1].numbers
                ]
