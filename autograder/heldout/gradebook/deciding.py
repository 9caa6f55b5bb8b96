"""Checking what staff ask for, such as a mark or an owner, and returning the actions to record."""

import math
from collections.abc import Sequence
from datetime import datetime, timezone

from msgspec.structs import replace

from heldout.errors import UserError, unknown_name_error
from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Action
from heldout.gradebook.flags import REMEDIES
from heldout.gradebook.grade import TOTAL, Mark
from heldout.gradebook.marks import basis_of
from heldout.gradebook.student_record import StudentRecord
from heldout.students.names import is_personal
from heldout.students.person import Person
from heldout.text import printable_line


def adjust(
    records: ClassRecords,
    record: StudentRecord,
    item: str,
    points: float | None,
    alone: bool = False,
    bonus: bool = False,
) -> kinds.Adjust:
    """Return the action that gives a student `points` for an item, or with None removes its marks.

    The mark is for the whole team unless `alone`, and may exceed the maximum only with `bonus`.
    """
    grade = records.grade(record)
    if grade.status in ("unmatched", "excused"):
        remedy = "assign the file" if grade.status == "unmatched" else "undo that"
        raise UserError(f"{record.id} is {grade.status}; {remedy} first")
    basis = basis_of(grade, record.attempt(grade.attempt), item)
    if basis is None:
        if item in records.edition.points.items and not grade.tasks:
            raise UserError(f"{record.id} has no graded work ({grade.status}); adjust the {TOTAL}")
        raise unknown_name_error("item", item, [*records.edition.points.items, TOTAL])
    if points is None:
        if item not in grade.marks():
            raise UserError(f"{record.id} has no mark for {item}")
    elif not math.isfinite(points) or points < 0 or (points > basis.out_of and not bonus):
        raise UserError(f"{item} is out of {basis.out_of:g}; give from 0 to that, or a bonus")
    if any(task.void for task in grade.tasks if task.name == item):
        raise UserError(f"{item} is voided, so everyone has its points")
    student = record.key if alone or grade.attempt is None else None
    return kinds.Adjust(item, points and round(points, 2), basis, grade.attempt, student)


def release_repairs(records: ClassRecords, asked: kinds.ReleaseRepairs) -> kinds.ReleaseRepairs:
    """Return `asked`, unless it would show repairs while someone's work is not yet due."""
    dues = [(each.due, record.id) for record in records for each in record.allowances[:1]]
    if asked.shown and dues:
        due, student = max(dues, key=lambda pair: pair[0].moment)
        if due.moment > datetime.now(timezone.utc):
            raise UserError(
                f"a repair gives away part of an answer, and {student} has until {due}; "
                "wait until then, or set an earlier time"
            )
    return asked


def choose(record: StudentRecord, number: int) -> kinds.Choose:
    """Return the action that makes one of a student's graded attempts count."""
    attempt = find_attempt(record, number)
    if attempt.status != "graded":
        raise UserError(f"attempt {number} has no score ({attempt.status}), so it can't count")
    return kinds.Choose(attempt.number)


def find_attempt(record: StudentRecord, number: int) -> Attempt:
    """Return the student's attempt with this number, or raise UserError."""
    if attempt := record.attempt(number):
        return attempt
    numbers = [str(attempt.number) for attempt in record.attempts]
    raise unknown_name_error(f"attempt of {record.id} numbered", str(number), numbers)


def student_key(records: ClassRecords, typed: str, may_be_new: bool = False) -> int:
    """Return the key of the student whom `typed` names, in any assignment of the term.

    With `may_be_new`, and no roster to check it against, an unknown id is stored as a new student.
    """
    students = records.students
    if records.matches(typed) or students.listed:
        record = records.find(typed)
        if record.listing == "unmatched" or record.person.values("unnamed"):
            raise UserError(f"{record.id} is a file's name, not a student; add them to a roster")
        return record.key
    if len(keys := students.resolve(students.unlisted.find(typed))) == 1:
        return keys[0]
    if not may_be_new:
        error = unknown_name_error("student", typed, [record.id for record in records])
        raise UserError(f"{error}. To add one who has handed nothing in, give a roster")
    return students.add(Person(id_ := _checked_id(typed), "", (("file", id_),)))


def assign(
    records: ClassRecords, record: StudentRecord, typed: Sequence[str], number: int | None = None
) -> kinds.Assign | kinds.Merge:
    """Return the action that gives an attempt of `record` to the students in `typed`.

    With no `number`, a row that is no student's and has a personal name is merged into them, so
    that they get all the work that comes under that name.
    """
    if not record.attempts:
        raise UserError(f"{record.id} has no attempt to assign")
    may_be_new = record.listing != "student" and len(typed) == 1
    students = tuple(dict.fromkeys(student_key(records, each, may_be_new) for each in typed))
    if number is not None:
        return kinds.Assign(tuple(find_attempt(record, number).numbers), students)
    # Anyone's file may be called "hw3" or "final", so such a name says nothing of the next one.
    is_a_name = is_personal(record.person.label, records.assignment)
    if record.listing != "student" and is_a_name and record.key not in students:
        is_an_account = len(students) == 1 and bool(record.person.lasting_ids)
        return kinds.Merge(record.key, students, for_term=is_an_account)
    if len(record.attempts) > 1:
        numbers = ", ".join(str(attempt.number) for attempt in record.attempts)
        raise UserError(f"{record.id} has the attempts {numbers}; name one with --attempt")
    return kinds.Assign(tuple(record.attempts[0].numbers), students)


def accept(records: ClassRecords, rows: Sequence[StudentRecord]) -> list[Action]:
    """Return actions that assign each row to the one student who is suggested for it.

    With no `rows`, take every row that has work and exactly one suggestion.
    """
    for row in rows:
        if len(row.suggestions) != 1:
            could_be = " or ".join(row.suggestions) or "anyone"
            raise UserError(f"{row.id} could be {could_be}; say whose it is with 'assign'")
    chosen = rows or [row for row in records if len(row.suggestions) == 1 and row.attempts]
    if not chosen:
        raise UserError("no row has just one student suggested for it")
    return [assign(records, row, row.suggestions) for row in chosen]


def merge(records: ClassRecords, row: StudentRecord, into: str) -> kinds.Merge:
    """Return the action that merges `row` for the term with `into`, whose id and name are kept."""
    key = student_key(records, into)
    if key == row.key:
        raise UserError(f"{row.id} and {into} are one row already")
    return kinds.Merge(row.key, (key,), for_term=True)


def team(records: ClassRecords, typed: Sequence[str]) -> kinds.Team:
    """Return the action that makes a team of the students and any teammates that they have."""
    keys = tuple(dict.fromkeys(student_key(records, student) for student in typed))
    if len(keys) < 2:
        raise UserError("a team needs two students or more")
    return kinds.Team(keys)


def rename(records: ClassRecords, record: StudentRecord, new_id: str, name: str) -> kinds.Rename:
    """Return the action that changes a student's id, name or both."""
    if not new_id and not name:
        raise UserError("give --id, --name or both")
    if record.listing == "unmatched":
        raise UserError(f"{record.id} is not on the roster; assign the file instead")
    new_id = _checked_id(new_id) if new_id and new_id != record.id else ""
    if any(other is not record for other in records.matches(new_id)):
        raise UserError(f"{new_id} is or was another student's id; if they are one, merge them")
    return kinds.Rename(record.key, new_id, printable_line(name.strip()))


def confirm(records: ClassRecords, record: StudentRecord) -> list[Action]:
    """Return actions that dismiss a grade's flags, and renew stale marks for the current work."""
    grade = records.grade(record)
    found: list[Action] = [
        _renewed_mark(records, record, item, mark)
        for item, mark in grade.marks().items()
        if mark.stale
    ]
    if codes := {flag.code: None for flag in grade.flags if "confirm" in REMEDIES[flag.code]}:
        return [*found, kinds.Confirm(record.key, tuple(codes))]
    remedies = [
        r for code in (grade.status, *(f.code for f in grade.flags)) for r in REMEDIES.get(code, ())
    ]
    advice = f"; use one of: {', '.join(remedies)}" if remedies else ""
    raise UserError(f"{record.id} is {grade.status}, with no flag to confirm{advice}")


def _renewed_mark(
    records: ClassRecords, record: StudentRecord, item: str, mark: Mark
) -> kinds.Adjust:
    """Return the same mark, with its rubric lines and its comment, for the work that counts now."""
    old = records.numbered[mark.decision].action
    new = adjust(records, record, item, mark.points, bonus=True, alone=bool(old.named()))
    was_bonus = isinstance(old, kinds.Adjust) and old.basis.out_of == new.basis.out_of
    if mark.points > new.basis.out_of and not was_bonus:
        raise UserError(
            f"{record.id} has {mark.points:g} for {item}, which is now out of "
            f"{new.basis.out_of:g}; adjust it"
        )
    if not old.attempt_numbers() and new.attempt:
        raise UserError(
            f"{record.id} was given {mark.points:g} before their work came; "
            f"adjust the {TOTAL} to 'none' to remove that, or set it again"
        )
    ticks = old.ticks if isinstance(old, kinds.Adjust) else None
    return replace(new, ticks=ticks, comment=mark.reason)


def _checked_id(given: str) -> str:
    """Return a typed student id, trimmed and made printable. Raises UserError if it is empty."""
    if not given.strip():
        raise UserError("a student's id can't be empty")
    return printable_line(given.strip())
