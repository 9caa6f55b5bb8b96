"""Describing a student's attempts, and the changes that concern them."""

from collections import defaultdict
from collections.abc import Sequence

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.changes import Change, read_changes
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.database import Gradebook
from heldout.gradebook.stored_decisions import Decision
from heldout.gradebook.stored_gradings import automatic_grade
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.totals import counted_attempt
from heldout.views.wording import score_or_status


def attempt_rows(records: ClassRecords, record: StudentRecord) -> list[list[str]]:
    """Return a row for each attempt: its number, time, score and file, and whether it counts."""
    counts = counted_attempt(records.book, record)
    return [
        [
            str(attempt.number),
            _arrival_text(attempt),
            *_outcome(records, attempt),
            "counts" * (attempt is counts),
        ]
        for attempt in record.attempts
    ]


def _arrival_text(attempt: Attempt) -> str:
    """Say when an attempt was handed in or imported, whether it was late, and in which change."""
    handin = attempt.handin
    when = (
        f"handed in {handin.submitted_at}"
        if handin.submitted_at
        else f"imported {attempt.imported_at}"
    )
    return f"{when}{', late' * handin.late} (change {attempt.changes[0]})"


def _outcome(records: ClassRecords, attempt: Attempt) -> tuple[str, str]:
    """Return an attempt's automatic score or status, and its file or why it has none."""
    if attempt.grading is None:
        return "not run yet", ""
    grade = automatic_grade(records.book, attempt.grading)
    return score_or_status(grade), grade.file or grade.reason or ""


def log_lines(book: Gradebook, decisions: Sequence[Decision]) -> list[tuple[Change, str]]:
    """Return the changes that made `decisions`, newest first, each with those decisions' text."""
    texts: dict[int, list[str]] = defaultdict(list)
    for decision in decisions:
        texts[decision.change].append(
            book.value("SELECT text FROM decisions WHERE id = ?", decision.number)
        )
    changes = (
        change for number in reversed(texts) for change in read_changes(book, "id = ?", number)
    )
    return [
        (change, "; ".join(filter(None, texts[change.number])) or change.summary)
        for change in changes
    ]


def change_rows(lines: Sequence[tuple[Change, str]]) -> list[list[str]]:
    """Return a row for each change, oldest first: its number, what it did, who, when and why."""
    return [
        [
            str(change.number),
            text + " (undone)" * bool(change.undone_by),
            change.who,
            change.at,
            change.reason,
        ]
        for change, text in reversed(lines)
    ]
