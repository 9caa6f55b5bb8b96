"""What being late costs. It is never stored, so moving a deadline changes every total at once."""

from datetime import datetime, timezone

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.grade import Lateness
from heldout.gradebook.student_record import Allowance, Record
from heldout.gradebook.times import days_late


def attempt_days(record: Record, attempt: Attempt, allowance: Allowance) -> int | None:
    """Return how many days late an attempt is, or None if that needs a time that nobody has given.

    Work with no time is on time if it was imported before it was due. So is work from a download
    that gives no times, unless it replaces work that has one.
    """
    handin = attempt.handin
    if handin.submitted_at:
        moment = datetime.fromisoformat(handin.submitted_at)
        if not moment.tzinfo and handin.claims[0].scheme == "nbgrader":
            moment = moment.replace(tzinfo=timezone.utc)  # as nbgrader itself reads it
        return days_late(moment, allowance.due, allowance.grace)
    dated = (other for other in record.attempts if other.is_dated or other.handin.late)
    replaces_dated = not attempt.is_dated and any(a.arrival < attempt.arrival for a in dated)
    if (handin.late or replaces_dated) and days_late(
        attempt.moment, allowance.due, allowance.grace
    ):
        return None if allowance.percent else int(handin.late)  # then the days would cost nothing
    return 0


def lateness_of(
    record: Record, attempt: Attempt, allowance: Allowance, max_total: float
) -> Lateness:
    """Return what an attempt's lateness costs. Slip days are spent only where they save points."""
    days = attempt_days(record, attempt, allowance)
    used = min(days or 0, allowance.slip_left) if allowance.percent else 0
    penalty = min(100, ((days or 0) - used) * allowance.percent) * max_total / 100
    left = allowance.slip_left - used
    return Lateness(str(allowance.due), days, round(penalty, 2), used, left, allowance.slip_days)
