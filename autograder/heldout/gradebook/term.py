"""A term's assignments, each read when it is first needed and then kept up to date."""

import time

from heldout.errors import UserError
from heldout.gradebook import decisions as kinds
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.database import Gradebook
from heldout.gradebook.stored_decisions import (
    deadline_in,
    decisions_of_kinds,
    latest,
    read_decisions,
    undone_changes,
)
from heldout.gradebook.summaries import Summary

# While `heldout grade` runs, reading a large class again after every mark would slow the markers.
# So new scores may be read late, by one second for every this many students. That is safe, since a
# mark on work that has been replaced meanwhile is flagged as stale.
_STUDENTS_PER_SECOND = 300


class Term:
    """A cache of each assignment's records in one gradebook. Use it from one thread at a time."""

    def __init__(self, book: Gradebook) -> None:
        self.book = book
        # The summaries of classes that must be read again, kept so that most can be reused.
        self._known: dict[str, dict[int, Summary] | None] = {}
        self._classes: dict[str, ClassRecords] = {}
        self.forget()

    def assignments(self) -> list[str]:
        """Return the names of the assignments that have an import in force."""
        undone = undone_changes(self.book)
        rows = self.book.rows("SELECT assignment, change FROM decisions WHERE kind = 'import'")
        return sorted({name for name, change in rows if change not in undone})

    def records(self, assignment: str, allow_stale: bool = False) -> ClassRecords:
        """Return an assignment's up-to-date records. With `allow_stale`, new scores may lag."""
        with self.book.snapshot():
            try:
                self._catch_up(allow_stale)
                return self._read(assignment)
            except BaseException:
                self.forget()
                raise

    def unsaved_summaries(
        self, assignment: str, allow_stale: bool
    ) -> tuple[list[int] | None, dict[int, Summary]]:
        """Return the keys of the summaries that need saving to the cache, and all summaries by key.

        The keys are None if any summary may need it. The caller must save those summaries, since
        they count as saved from now on.
        """
        if assignment not in self.assignments():
            return None, {}
        records = self.records(assignment, allow_stale)
        _ = records.summaries
        start, records.saved = records.saved, len(records.revised)
        keys = None if start is None else list(dict.fromkeys(records.revised[start:]))
        return keys, records.known or {}

    def slip_day_assignments(self) -> list[str]:
        """Return the assignments that have a deadline, soonest first, if there are slip days."""
        decisions = decisions_of_kinds(self.book, kinds.SlipDays, kinds.Deadline, kinds.NoDeadline)
        if not (latest(decisions, kinds.SlipDays) or kinds.SlipDays(0)).days:
            return []
        own = {name: [d for d in decisions if d.assignment == name] for name in self.assignments()}
        dues = {name: rule.due.moment for name in own if (rule := deadline_in(own[name]))}
        return sorted(dues, key=dues.__getitem__)

    def forget(self) -> None:
        """Clear the cached records, as is needed once a transaction is rolled back."""
        self._classes, self._known = {}, {}
        self._last_decision = 0
        self._undone: dict[int, int] = {}
        self._last_scores: object = None
        self._read_at = 0.0

    def release(self, assignment: str) -> None:
        """Free one assignment's records, unless others may need them to count slip days."""
        if assignment not in self.slip_day_assignments():
            self._classes.pop(assignment, None)

    def _read(self, assignment: str) -> ClassRecords:
        """Return an assignment's cached records, reading them from the gradebook if need be."""
        if assignment not in self._classes:
            if assignment not in self.assignments():
                raise UserError(
                    f"the gradebook in {self.book.folder} has nothing of {assignment}; "
                    "grade it first"
                )
            order = self.slip_day_assignments()
            before = order[: order.index(assignment)] if assignment in order else []
            records = ClassRecords(self.book, assignment, [self._read(name) for name in before])
            records.known = self._known.pop(assignment, None)
            self._classes[assignment], self._read_at = records, time.monotonic()
        return self._classes[assignment]

    def _catch_up(self, allow_stale: bool) -> None:
        """Update the cached records with what any process has written, rereading little."""
        book, undone = self.book, undone_changes(self.book)
        new = []
        if self._classes:
            for change in undone.keys() ^ self._undone.keys():
                new += read_decisions(book, "change = ?", change)
            new += read_decisions(book, "d.id > ?", self._last_decision)
        self._last_decision, self._undone = book.value("SELECT max(id) FROM decisions") or 0, undone
        scores = book.rows("SELECT (SELECT max(id) FROM gradings), max(id) FROM explanations")
        size = max((len(records.by_key) for records in self._classes.values()), default=0)
        may_wait = allow_stale and time.monotonic() - self._read_at < size // _STUDENTS_PER_SECOND
        to_reread = {each.assignment for each in new if each.action.scope() != "students"}
        has_new_scores = scores != self._last_scores and not may_wait
        if has_new_scores or None in to_reread or (to_reread and self.slip_day_assignments()):
            self._last_scores, to_reread = scores, {*self._classes}
        for name in [name for name in self._classes if name in to_reread]:
            self._known[name] = self._classes.pop(name).known
        # A class comes after those whose slip days it depends on, and so is revised after them.
        revised_keys: list[int] = []
        shares_slip_days = bool(new and self.slip_day_assignments())
        for name, records in self._classes.items():
            own = sorted((d for d in new if d.assignment == name), key=lambda each: each.number)
            keys = records.revise(
                [*revised_keys, *(key for each in own for key in records.take_decision(each))]
            )
            revised_keys = list(dict.fromkeys([*revised_keys, *keys])) if shares_slip_days else []
