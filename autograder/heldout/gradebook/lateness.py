"""What being late costs. It is derived, so moving a deadline changes every total at once."""

from datetime import datetime, timezone

import msgspec

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Extend
from heldout.gradebook.grade import Lateness
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.times import Time, days_late


class Allowance(msgspec.Struct, frozen=True):
    """How late one student may be with one assignment."""

    due: Time
    grace: int  # minutes
    percent: float  # of the assignment's points, for each day that no slip day covers
    slip_days: int  # for the whole term
    slip_left: int  # after the assignments that were due before this one
    after_late: tuple[int, ...] = ()  # attempts with no time that came after a late one


def allowance_of(records: Records, record: Record, slip_used: int) -> Allowance | None:
    """None if there is no deadline. An extension never brings one forward."""
    rule = records.deadline
    dues = [extension.due for _, extension in record.actions(Extend)[-1:]]
    dues += [rule.due] if rule else []
    if not dues:
        return None
    due = max(dues, key=lambda time: time.moment)
    grace, percent = (rule.grace, rule.percent) if rule else (0, 0.0)
    left = max(0, records.slip_days - slip_used)
    allowed = Allowance(due, grace, percent, records.slip_days, left)
    return msgspec.structs.replace(allowed, after_late=_after_late(record, allowed))


def _after_late(record: Record, allowed: Allowance) -> tuple[int, ...]:
    """To take these to be on time would let any second upload cancel the first one's penalty."""
    if len(record.attempts) < 2:
        return ()
    late = [min(a.numbers) for a in record.attempts if attempt_days(a, allowed) != 0]
    undated = (attempt for attempt in record.attempts if not attempt.is_dated)
    return tuple(a.number for a in undated if late and min(a.numbers) > min(late))


def attempt_days(attempt: Attempt, allowance: Allowance) -> int | None:
    """How many days late it is. None if it is known to be late, and nobody has said when."""
    handin = attempt.handin
    if handin.submitted_at:
        moment = datetime.fromisoformat(handin.submitted_at)
        if not moment.tzinfo and handin.claims[0].scheme == "nbgrader":
            moment = moment.replace(tzinfo=timezone.utc)  # as nbgrader itself reads it
        return days_late(moment, allowance.due, allowance.grace)
    is_late = handin.late or attempt.number in allowance.after_late
    # What was imported before it was due was handed in before it was due.
    return None if is_late and days_late(attempt.moment, allowance.due, allowance.grace) else 0


def lateness_of(attempt: Attempt | None, allowance: Allowance, max_total: float) -> Lateness:
    """Slip days are spent first, and only where they save points."""
    days = attempt_days(attempt, allowance) if attempt else 0
    if days is None and not allowance.percent:
        days = 1  # at least, and more would cost nothing
    used = min(days or 0, allowance.slip_left) if allowance.percent else 0
    penalty = min(100, ((days or 0) - used) * allowance.percent) * max_total / 100
    left = allowance.slip_left - used
    return Lateness(str(allowance.due), days, round(penalty, 2), used, left, allowance.slip_days)
