"""Working out late penalties from the deadline, so that moving it changes every total at once.

Only the penalties from a platform's own rule are stored, since the gradebook can't work those out.
"""

from datetime import datetime, timezone

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Penalty
from heldout.gradebook.grade import Lateness
from heldout.gradebook.student_record import Allowance, StudentRecord
from heldout.gradebook.times import days_late


def attempt_days_late(record: StudentRecord, attempt: Attempt, allowance: Allowance) -> int | None:
    """Return how many days late an attempt is, or None if that needs a time that nobody has given.

    Work with no time is on time if it was imported before it was due. So is work from a download
    that gives no times, unless it replaces work that has one.
    """
    handin = attempt.handin
    if handin.submitted_at:
        moment = datetime.fromisoformat(handin.submitted_at)
        if not moment.tzinfo and handin.claims[0].scheme == "nbgrader":
            moment = moment.replace(tzinfo=timezone.utc)  # as nbgrader itself reads it
        penalty = platform_penalty(record, attempt, allowance)  # which may count the seconds too
        is_charged = penalty is not None and penalty.due == allowance.due
        return max(days_late(moment, allowance.due, allowance.grace), int(is_charged))
    dated = (other for other in record.attempts if other.is_dated or other.handin.late)
    replaces_dated = not attempt.is_dated and any(a.arrival < attempt.arrival for a in dated)
    if (handin.late or replaces_dated) and days_late(
        attempt.moment, allowance.due, allowance.grace
    ):
        return None if allowance.percent else int(handin.late)  # then the days would cost nothing
    return 0


def platform_penalty(
    record: StudentRecord, attempt: Attempt, allowance: Allowance
) -> Penalty | None:
    """Return the late penalty that a platform recorded for an attempt, or None.

    It is ignored if the deadline has a penalty of its own.
    """
    own = [each for _, each in record.actions(Penalty) if each.attempt == attempt.number]
    return own[-1] if own and own[-1].points and not allowance.percent else None


def lateness_of(
    record: StudentRecord, attempt: Attempt, allowance: Allowance, max_total: float
) -> Lateness:
    """Return what an attempt's lateness costs. Slip days are spent only where they save points."""
    days = attempt_days_late(record, attempt, allowance)
    used = min(days or 0, allowance.slip_left) if allowance.percent else 0
    penalty = min(100, ((days or 0) - used) * allowance.percent) * max_total / 100
    if days and (charged := platform_penalty(record, attempt, allowance)):
        penalty = charged.points or 0
    left = allowance.slip_left - used
    return Lateness(str(allowance.due), days, round(penalty, 2), used, left, allowance.slip_days)
