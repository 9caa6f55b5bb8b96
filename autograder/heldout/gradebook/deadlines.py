"""Making decisions about deadlines and times. Each is checked, and returned as an action."""

from collections.abc import Collection, Iterator
from datetime import datetime, timezone
from pathlib import Path

from msgspec.structs import replace

from heldout.errors import UserError
from heldout.gradebook.changes import NewChange
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.deciding import find_attempt, student_key
from heldout.gradebook.decisions import Deadline, Enrol, Extend, Received, SlipDays
from heldout.gradebook.sheet_rows import match_rows, open_sheets, read_sheet_file
from heldout.gradebook.stored_decisions import actions, decisions_of_kinds
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.times import Time, in_zone, read_platform_time, read_time
from heldout.students.roster import listed_students
from heldout.students.sheets import Sheet

MAX_GRACE_MINUTES, MAX_SLIP_DAYS = 7 * 24 * 60, 365
_EARLIEST_ZONE = "+14:00"


def usual_zone(records: ClassRecords) -> str:
    """Return the term's time zone, or else the one named zone that all deadlines share, or ""."""
    if records.time_zone:
        return records.time_zone
    rules = actions(decisions_of_kinds(records.book, Deadline), Deadline)
    zones = set({decision.assignment: rule.due.zone for decision, rule in rules}.values())
    return zones.pop() if len(zones) == 1 and "/" in min(zones) else ""


def deadline(
    records: ClassRecords, time: str, grace: int | None, percent: float | None
) -> Deadline:
    """Return a new deadline. A grace period or a penalty that is not given stays as it was."""
    old = records.deadline
    grace = grace if grace is not None else old.grace if old else 0
    percent = percent if percent is not None else old.percent if old else 0.0
    if not 0 <= grace <= MAX_GRACE_MINUTES:
        raise UserError(f"the grace is from 0 to {MAX_GRACE_MINUTES:,} minutes")
    if not 0 <= percent <= 100:
        raise UserError("the penalty is a percentage, from 0 to 100")
    return Deadline(read_time(time, usual_zone(records)), grace, percent)


def extend(records: ClassRecords, student: str, time: str) -> Extend:
    """Return an extension for a student. Raises UserError unless it is after the deadline."""
    due, rule = read_time(time, usual_zone(records)), records.deadline
    if rule and due.moment <= rule.due.moment:
        raise UserError(f"that is no later than the deadline, {rule.due}")
    return Extend(student_key(records, student, may_be_new=True), due)


def slip_days(days: int) -> SlipDays:
    """Return the action that gives each student this many slip days for the term."""
    if not 0 <= days <= MAX_SLIP_DAYS:
        raise UserError(f"give from 0 to {MAX_SLIP_DAYS} slip days")
    return SlipDays(days)


def received(
    record: StudentRecord, time: str, number: int | None = None, zone: str = ""
) -> Received:
    """Return the action that says when attempt `number` was handed in.

    With no number it is for the latest graded attempt, preferring one that is marked late and has
    no time.
    """
    return _received_at(record, read_time(time, zone), number)


def _received_at(record: StudentRecord, when: Time, number: int | None = None) -> Received:
    """Return the action that sets an attempt's hand-in time, as `received` does for typed text.

    Raises UserError if the student has no attempt, or if the time is in the future.
    """
    if not record.attempts:
        raise UserError(f"{record.id} has handed nothing in")
    if datetime.fromisoformat(in_zone(when.iso, _EARLIEST_ZONE)) > datetime.now(timezone.utc):
        raise UserError(f"{when} has not come yet, so no work was handed in then")
    attempt = max(
        reversed(record.attempts),
        key=lambda a: (a.status == "graded", a.handin.late and not a.handin.submitted_at),
    )
    return Received(
        tuple((attempt if number is None else find_attempt(record, number)).numbers), when
    )


def received_from(records: ClassRecords, path: Path) -> list[Received]:
    """Return an action for each hand-in time that a sheet lists.

    A time that the student was given before is skipped, so that it stays with its attempt.
    """
    sheets = [s for s in open_sheets(read_sheet_file(path), str(path)) if "time" in s.kinds]
    if not sheets:
        raise UserError(f"{path} needs a column headed 'time' or 'Submission Time'")
    given: dict[tuple[int, ...], Received] = {}
    moments: dict[tuple[int, ...], datetime] = {}
    zone = usual_zone(records)
    for sheet in sheets:
        for line, student, time in _times_in(records, sheet, str(path)):
            try:
                record = records.find(student)
                if _is_worksheet(sheet):
                    action = _received_at(record, read_platform_time(time))
                else:
                    action = received(record, time, zone=zone)
                moment = action.time.moment
                if moments.setdefault(action.attempts, moment) != moment:
                    raise UserError(f"an earlier line gives the work of {student} another time")
                if not _was_given(record, action.time):
                    given[action.attempts] = action
            except UserError as error:
                raise UserError(f"{path}, line {line}: {error}") from None
    return list(given.values())


def times_from_worksheet(
    change: NewChange, roster: Path | None, imported: Collection[int]
) -> list[Received]:
    """Return actions that give untimed attempts their hand-in times from a grading worksheet.

    The worksheet is the file `roster`. Without one, the last stored worksheet is used, and only for
    the `imported` attempts.
    """
    rosters = [
        (each.roster, each.sha256)
        for _, each in actions(decisions_of_kinds(change.book, Enrol), Enrol)
        if each.sha256 and each.assignment == change.assignment
        if any(person.values("participant") for person in each.people.values())
    ]
    if not rosters or not (roster or imported):
        return []
    name = str(roster or rosters[-1][0])
    data = read_sheet_file(roster) if roster else change.book.file(rosters[-1][1])
    records, given = change.term.records(change.assignment), {}
    for sheet in filter(_is_worksheet, open_sheets(data, name)):
        for line, student, time in _times_in(records, sheet, name):
            record = records[student]
            attempt = record.attempts[-1]
            earlier = [r for _, r in record.actions(Received) if attempt.number in r.attempts]
            needs_time = not attempt.handin.submitted_at or any(
                r.from_older_sheet for r in earlier[-1:]
            )
            is_covered = roster or not (earlier or set(attempt.numbers).isdisjoint(imported))
            if needs_time and is_covered and attempt.handin.claims[0].platform is sheet.dialect:
                try:
                    action = _received_at(record, read_platform_time(time), attempt.number)
                except UserError as error:
                    raise UserError(
                        f"{name}, line {line}: {error}; mend or clear that cell, and give the "
                        "sheet with --roster"
                    ) from None
                if not _was_given(record, action.time):
                    given[action.attempts] = replace(action, from_older_sheet=not roster)
    return list(given.values())


def _is_worksheet(sheet: Sheet) -> bool:
    """Return whether a sheet is a platform's grading worksheet, which numbers its participants."""
    return "participant" in sheet.kinds


def _was_given(record: StudentRecord, time: Time) -> bool:
    """Return whether a decision has already given this time to one of the student's attempts."""
    return any(old.time.moment == time.moment for _, old in record.actions(Received))


def _times_in(records: ClassRecords, sheet: Sheet, name: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the student and the time of each row that has a time.

    A worksheet lists the whole class, so its rows for students with no attempt are skipped.
    """
    people = listed_students(sheet)
    students = {row: person.label for row, person in people.items()}
    if _is_worksheet(sheet):
        matches = match_rows(records, people, name)
        students = {
            r: id_ for id_ in matches if records[id_].attempts for r in matches[id_].students
        }
    columns = [index for index, kind in enumerate(sheet.kinds) if kind == "time"]
    for row, student in sorted(students.items()):
        # The date and the time of day may each have a column.
        if time := " ".join(sheet.cell(row, index) for index in columns).strip(" -"):
            yield sheet.lines[row], student, time
