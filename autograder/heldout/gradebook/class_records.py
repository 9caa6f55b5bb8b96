"""Reading one assignment's class: every student's record, and the summaries of their grades."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from heldout.errors import UserError, unknown_name_error
from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import read_attempts
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Action
from heldout.gradebook.editions import read_edition
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.filing import Filing
from heldout.gradebook.grade import Grade
from heldout.gradebook.repairs import read_repair_searches
from heldout.gradebook.stored_decisions import (
    Decision,
    actions,
    deadline_in,
    latest,
    read_decisions,
)
from heldout.gradebook.student_record import Allowance, StudentRecord
from heldout.gradebook.summaries import Summary, fingerprint, read_summaries, summarise
from heldout.gradebook.totals import grade_of, slip_days_used
from heldout.progress import with_progress
from heldout.students.matching import StudentIndex


class ClassRecords:
    """Every student's record for one assignment. Get it from `Term`, which keeps it up to date."""

    def __init__(self, book: Gradebook, assignment: str, earlier: Sequence["ClassRecords"]) -> None:
        """Read the class. `earlier` has the assignments that spend slip days before this one."""
        self.book, self.assignment, self._earlier = book, assignment, earlier
        scope = "d.assignment = ? OR d.assignment IS NULL"
        self.decisions = read_decisions(book, scope, assignment)  # undone ones included
        self.numbered = {decision.number: decision for decision in self.decisions}
        # Most decisions are marks, which say nothing about the class as a whole.
        self._class_decisions = [
            each for each in self.decisions if each.action.scope() != "students"
        ]
        used = latest(self._class_decisions, kinds.UseEdition)
        assert used, "the Term has checked that the assignment is started"
        self.edition = read_edition(book, used.edition)
        self.deadline = deadline_in(self._class_decisions)
        self.time_zone = (latest(self._class_decisions, kinds.TimeZone) or kinds.TimeZone("")).zone
        self.release = latest(self._class_decisions, kinds.ReleaseRepairs)
        self.slip_days = (latest(self._class_decisions, kinds.SlipDays) or kinds.SlipDays(0)).days
        self.rubrics = {
            rubric.item: rubric for _, rubric in actions(self._class_decisions, kinds.Rubric)
        }
        self.explanations = read_repair_searches(book, assignment)
        self.students = Enrolment(book, assignment, self._class_decisions)
        self.attempts = read_attempts(book, assignment, self._class_decisions, used.edition)
        self._filing = Filing(self.students, self.attempts, self._class_decisions, used.edition)
        self.by_key = self._filing.records
        self._by_id = {record.id: record for record in self.by_key.values()}
        self._logs: dict[int, list[Decision]] = defaultdict(list)
        for decision in self.decisions:
            self._add_to_logs(decision)
        self._apply_decisions(self.by_key)
        self.known: dict[int, Summary] | None = None  # earlier summaries to reuse, by key
        self.revised: list[int] = []  # the keys of the records that `revise` has changed, in turn
        self.saved: int | None = None  # how many of `revised` are cached; None before any save
        self._summaries: dict[str, Summary] | None = None

    def __iter__(self) -> Iterator[StudentRecord]:
        """Yield the records in the order of their ids, without those who are dropped."""
        return (record for record in self.by_key.values() if not record.is_dropped)

    def __getitem__(self, student: str) -> StudentRecord:
        return self._by_id[student]

    def get(self, student: str) -> StudentRecord | None:
        """Return the record of the student with this id, or None."""
        return self._by_id.get(student)

    def grade(self, record: StudentRecord) -> Grade:
        """Work out a student's grade from their record."""
        return grade_of(self.book, record)

    @property
    def summaries(self) -> dict[str, Summary]:
        """Return each student's summary by id, working out only those whose record has changed."""
        if self._summaries is None:
            known = read_summaries(self.book, self.assignment) if self.known is None else self.known
            self._summaries = {}
            for record in with_progress(self, len(self.by_key), "Working out grades"):
                summary = known.get(record.key)
                if not summary or summary.fingerprint != fingerprint(record):
                    summary = summarise(self.grade(record), record)
                self._summaries[record.id] = summary
            self.known = {summary.key: summary for summary in self._summaries.values()}
        return self._summaries

    def find(self, typed: str) -> StudentRecord:
        """Return the one student with this id, identifier or whole name, or raise UserError."""
        found = self.matches(typed)
        if len(found) > 1:
            raise UserError(f"{typed!r} could be {', '.join(r.id for r in found)}; give the id")
        if not found:
            raise unknown_name_error("student", typed, self._by_id)
        return found[0]

    def matches(self, typed: str) -> list[StudentRecord]:
        """Return every student whom a typed id, other identifier or whole name could mean."""
        if typed in self._by_id:
            return [self._by_id[typed]]
        return [self.by_key[key] for key in self._directory.find(typed)]

    def owners(self, attempt: int) -> list[StudentRecord]:
        """Return the records of an attempt's owners, or none if its import is not in force."""
        keys = self._filing.owners[attempt] if attempt in self.attempts else ()
        return [self.by_key[key] for key in keys if key in self.by_key]

    def log(self, record: StudentRecord) -> list[Decision]:
        """Return the decisions that concern a student, oldest first, undone ones included."""
        return self._logs[record.key]

    def ids_concerned(self, action: Action) -> list[str]:
        """Return the ids of the students whom an action concerns, to pass to `Action.describe`."""
        keys = self._keys_concerned(action) if action.attempt_numbers() else action.named()
        people = self.students.people
        return [self.by_key[key].id if key in self.by_key else people[key].label for key in keys]

    def take_decision(self, decision: Decision) -> list[int]:
        """Add a new decision about particular students, or note that one is undone or restored.

        Returns the keys of those students, whose records stay out of date until `revise`.
        """
        if known := self.numbered.get(decision.number):
            known.is_undone = decision.is_undone
        else:
            self.decisions.append(decision)
            self.numbered[decision.number] = decision
            self._add_to_logs(decision)
        return list(self._keys_concerned(decision.action))

    def revise(self, keys: Iterable[int]) -> list[int]:
        """Bring some students and their teammates up to date, and return the keys of them all."""
        own = [self.by_key[key] for key in keys if key in self.by_key]
        mates = [self._by_id[mate] for record in own for mate in record.teammates]
        records = {record.key: record for record in (*own, *mates)}
        self._apply_decisions(records)
        self.revised += records
        for key, record in records.items():
            if self._summaries and self.known and record.id in self._summaries:
                self.known[key] = self._summaries[record.id] = summarise(self.grade(record), record)
        return list(records)

    @cached_property
    def _directory(self) -> StudentIndex:
        """Return an index for finding the class's students by identifier or name."""
        return StudentIndex({key: r.person for key, r in self.by_key.items()}, self.assignment)

    def _keys_concerned(self, action: Action) -> Sequence[int]:
        """Return the keys of the students whom an action names, or who own its attempts."""
        named, marked = action.named(), action.attempt_numbers()
        # Dropping a stray row must never hide the student whom it later turns out to be.
        if named and not isinstance(action, kinds.Drop):
            named = self.students.resolve(named)
        if not marked:
            return named
        owners = {key: None for number in marked for key in self._filing.owners.get(number, ())}
        return [key for key in owners if not named or key in named]

    def _add_to_logs(self, decision: Decision) -> None:
        """Add a decision to the log of each student whom it concerns."""
        for key in self._keys_concerned(decision.action):
            self._logs[key].append(decision)

    def _apply_decisions(self, records: dict[int, StudentRecord]) -> None:
        """Fill in these records' decisions, rubrics, repair searches and late allowances."""
        for key, record in records.items():
            record.decisions = [decision for decision in self._logs[key] if decision.in_force]
            items = (adjust.item for _, adjust in record.actions(kinds.Adjust) if adjust.ticks)
            record.rubrics = {item: self.rubrics[item].lines for item in items}
            if self.explanations:
                runs = (attempt.grading.run for attempt in record.attempts if attempt.grading)
                record.searches = {r: self.explanations[r] for r in runs if r in self.explanations}
                record.release = self.release if record.searches else None
        for record in records.values():
            numbers = [attempt.number for attempt in record.attempts]
            mates = (self._by_id[mate] for mate in record.teammates)
            team = [mate for mate in mates if [a.number for a in mate.attempts] == numbers]
            own = self._allowance(record)
            record.allowances = [own, *filter(None, map(self._allowance, team))] if own else []

    def _allowance(self, record: StudentRecord) -> Allowance | None:
        """Return a student's due time, late penalty and slip days, or None with no deadline.

        An extension never makes the due time earlier.
        """
        rule, extension = self.deadline, latest(record.decisions, kinds.Extend)
        dues = [each.due for each in (rule, extension) if each and each.due]
        if not dues:
            return None
        left, waits_for = self.slip_days, ""
        for earlier in self._earlier:
            theirs = earlier.by_key.get(record.key)
            used = slip_days_used(self.book, theirs) if theirs else 0
            waits_for = waits_for or (earlier.assignment if used is None else "")
            left -= used or 0
        grace, percent = (rule.grace, rule.percent) if rule else (0, 0.0)
        due = max(dues, key=lambda time: time.moment)
        return Allowance(due, grace, percent, self.slip_days, left, waits_for if left else "")
