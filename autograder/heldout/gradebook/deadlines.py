"""Making decisions about time. Each function checks what was asked, and returns the action."""

from datetime import datetime, timezone
from pathlib import Path

from heldout.errors import Unreadable, UserError
from heldout.gradebook.decisions import Deadline, Extend, Received, SlipDays
from heldout.gradebook.records import Records
from heldout.gradebook.settle import find_attempt, student_key
from heldout.gradebook.student_record import Record
from heldout.gradebook.times import read_time
from heldout.students.names import folded
from heldout.students.sheets import read_sheets

MAX_GRACE_MINUTES, MAX_SLIP_DAYS = 7 * 24 * 60, 365


def deadline(records: Records, time: str, grace: int | None, percent: float | None) -> Deadline:
    """Return a new deadline. A grace or a penalty that is not given stays as it was."""
    old = records.deadline
    grace = grace if grace is not None else old.grace if old else 0
    percent = percent if percent is not None else old.percent if old else 0.0
    if not 0 <= grace <= MAX_GRACE_MINUTES:
        raise UserError(f"the grace is from 0 to {MAX_GRACE_MINUTES:,} minutes")
    if not 0 <= percent <= 100:
        raise UserError("the penalty is a percentage, from 0 to 100")
    return Deadline(read_time(time), grace, percent)


def extend(records: Records, student: str, time: str) -> Extend:
    due, rule = read_time(time), records.deadline
    if rule and due.moment <= rule.due.moment:
        raise UserError(f"that is no later than the deadline, {rule.due}")
    return Extend(student_key(records, student, may_be_new=True), due)


def slip_days(days: int) -> SlipDays:
    if not 0 <= days <= MAX_SLIP_DAYS:
        raise UserError(f"give from 0 to {MAX_SLIP_DAYS} slip days")
    return SlipDays(days)


def received(record: Record, time: str, number: int | None = None) -> Received:
    """Give a time to attempt `number`, or else to the latest that can be graded.

    One that is flagged late and has no time comes before the others.
    """
    if not record.attempts:
        raise UserError(f"{record.id} has handed nothing in")
    when = read_time(time)
    if when.moment > datetime.now(timezone.utc):
        raise UserError(f"{when} has not come yet, so no work was handed in then")
    attempt = max(
        reversed(record.attempts),
        key=lambda a: (a.status == "graded", a.handin.late and not a.handin.submitted_at),
    )
    return Received(
        tuple((attempt if number is None else find_attempt(record, number)).numbers), when
    )


def received_from(records: Records, path: Path) -> list[Received]:
    """Return the times that a sheet gives. One that was given before stays with its attempt."""
    try:
        sheet = read_sheets(path)[0]
    except Unreadable as reason:
        raise UserError(str(reason)) from None
    headings = [folded(heading) for heading in sheet.rows[sheet.header]]
    times = [i for i, heading in enumerate(headings) if heading in ("time", "submittedat")]
    if not times:
        raise UserError(f"{path} needs a column headed 'time'")
    # An id tells namesakes apart, so a name serves only where the sheet has none.
    column = min((kind == "name", i) for i, kind in enumerate(sheet.kinds) if kind)[1]
    given: dict[tuple[int, ...], Received] = {}
    moments: dict[tuple[int, ...], datetime] = {}
    for line, row in sheet.body():
        student, time = (row[i].strip() if i < len(row) else "" for i in (column, times[0]))
        try:
            if time:
                action = received(record := records.find(student), time)
                moment = action.time.moment
                if moments.setdefault(action.attempts, moment) != moment:
                    raise UserError(f"an earlier line gives the work of {student} another time")
                if all(old.time.moment != moment for _, old in record.actions(Received)):
                    given[action.attempts] = action
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    return list(given.values())
