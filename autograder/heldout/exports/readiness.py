"""Deciding which totals are ready to export, and what a person must settle first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from heldout.errors import UserError
from heldout.gradebook.changes import NewChange
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.credits import joined_since_credit
from heldout.gradebook.decisions import Export
from heldout.gradebook.slips import slips_without_credit
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.summaries import Summary
from heldout.gradebook.term import Term
from heldout.text import how_many

EXCUSED = "EX"

_Topic = Literal["column", "scale", "late"]
# Something that the instructor should know, and the students whom it concerns.
Notice = tuple[str, list[str]]


class Undecided(UserError):
    """A question that an export needs answered. The command and the app each add how to answer."""

    def __init__(self, topic: _Topic, text: str, options: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.topic, self.options = topic, options


@dataclass(frozen=True)
class ExportTotal:
    """A student's points for an export, or what they are waiting for."""

    record: StudentRecord
    summary: Summary
    points: float | None  # None if the student is excused, or if something is `waiting`
    waiting: str  # what a person has still to do


def export_totals(records: ClassRecords, zero_missing: bool) -> list[ExportTotal]:
    """Return each student's points for an export, or what they are waiting for.

    With `zero_missing`, missing work gets 0, but only once every file's owner is known.
    """
    zero_missing = zero_missing and not unplaced_work(records)
    return [_total(records[id_], each, zero_missing) for id_, each in records.summaries.items()]


def unplaced_work(records: ClassRecords) -> list[str]:
    """Return the ids of the rows whose work may belong to a student who seems to be missing."""
    return [
        row.student
        for row in records.summaries.values()
        if row.status == "unmatched" or row.flags.keys() & {"unlisted", "team"}
    ]


def pending_notices(records: ClassRecords, zero_missing: bool) -> Iterator[Notice]:
    """Yield notices of what blocks no export but may still move a total. Some list nobody."""
    rows = records.summaries.values()
    if zero_missing and any(row.outcome == "missing" for row in rows):
        yield "Nobody is given 0 until it is known whose these files are", unplaced_work(records)
    joined = [f"{student} ({task})" for student, task in joined_since_credit(records)]
    yield "Joined a group since it was given credit, and has none", joined
    slips = [f"{slip.student} ({slip.task})" for slip in slips_without_credit(records)]
    yield "With a slip that was found since slips were given credit", slips
    yield "With a regrade request that is still open", [row.student for row in rows if row.requests]


def record_export(term: Term, assignment: str, export: Export, who: str) -> None:
    """Record an export as a change of its own, unless it is empty or the gradebook is read-only."""
    if term.book.is_kept and export.outcomes:
        with term.book.transaction():
            change = NewChange(term, assignment, who, kind="export")
            change.decide(export)
            change.finish()


def _total(record: StudentRecord, summary: Summary, zero_missing: bool) -> ExportTotal:
    """Return one student's points for an export, or the concern or marks that they wait for."""
    if zero_missing and summary.outcome == "missing":
        return ExportTotal(record, summary, 0, "")
    marks = f"awaits {how_many(len(summary.unmarked), 'mark')}" if summary.unmarked else ""
    waiting = ". ".join(filter(None, [summary.concern, marks]))
    return ExportTotal(record, summary, None if waiting else summary.total, waiting)


def plain_number(points: float) -> str:
    """Format points to two decimals, without trailing zeros."""
    return f"{points:.2f}".rstrip("0").rstrip(".")
