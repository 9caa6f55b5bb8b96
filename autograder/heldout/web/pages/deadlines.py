"""The pages and forms for the deadline, slip days, extensions, and when work was handed in."""

from heldout.errors import UserError
from heldout.gradebook import deadlines
from heldout.gradebook.decisions import Extend, Received
from heldout.views.logbook import log_lines
from heldout.web.pages.students import decide_and_return, unchanged_student
from heldout.web.visit import Routes, Save, Visit, form_state

routes = Routes("deadlines")


def _typed_time(visit: Visit) -> str:
    """Return the form's time and zone as one text."""
    return f"{visit.text('time')} {visit.text('zone')}".replace("T", " ", 1)


def _whole_number(visit: Visit, name: str) -> int:
    """Return a form's field as an integer, or 0 if it is empty. Raises UserError for a fraction."""
    number = visit.number(name, 0)
    if number != int(number):
        raise UserError(f"{number:g} is not a whole number")
    return int(number)


@routes.page("/deadline")
def deadline(visit: Visit) -> str:
    """Show the deadline, the slip days, the late students and the extensions."""
    records, rows = visit.records, visit.classroom.summaries.values()
    timed = [d for d in records.decisions if isinstance(d.action, (Extend, Received))]
    return visit.render(
        "deadline.html",
        rule=records.deadline,
        rule_state=form_state(records.deadline),
        slip_state=form_state(records.slip_days),
        late=[row for row in rows if row.lateness and row.lateness.days != 0],
        untimed=sum(row.taken_as_on_time for row in rows),
        lines=log_lines(records.book, [decision for decision in timed if decision.in_force]),
    )


@routes.action("/deadline/set")
def set_deadline(visit: Visit) -> Save:
    """Set the assignment's deadline, with its grace period and late penalty."""
    records = visit.records
    visit.require_unchanged(form_state(records.deadline), "The deadline has changed meanwhile")
    grace, percent = _whole_number(visit, "grace"), visit.number("penalty", 0)
    action = deadlines.deadline(records, _typed_time(visit), grace, percent)
    visit.decide([action], "The assignment's deadline.")
    return Save("", visit.url("deadlines.deadline"))


@routes.action("/deadline/slip-days")
def set_slip_days(visit: Visit) -> Save:
    """Set how many slip days each student has for the term."""
    records = visit.records
    visit.require_unchanged(form_state(records.slip_days), "The slip days have changed meanwhile")
    action = deadlines.slip_days(_whole_number(visit, "days"))
    visit.decide([action], "The term's slip days.")
    return Save("", visit.url("deadlines.deadline"))


@routes.action("/student/extend")
def extend(visit: Visit) -> Save:
    """Give a student an extension."""
    record = unchanged_student(visit)
    return decide_and_return(
        visit, [deadlines.extend(visit.records, record.id, _typed_time(visit))]
    )


@routes.action("/student/received")
def received(visit: Visit) -> Save:
    """Record when a student's work was handed in."""
    record, number = unchanged_student(visit), next(iter(visit.integers("attempt")), None)
    return decide_and_return(visit, [deadlines.received(record, _typed_time(visit), number)])
