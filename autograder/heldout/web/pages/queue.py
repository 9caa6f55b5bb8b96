"""The queue of grades that wait for a decision, were asked about, or moved after an export."""

from heldout.errors import UserError
from heldout.gradebook import deciding
from heldout.gradebook.decisions import Action, Drop, Excuse
from heldout.gradebook.grade import TOTAL
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.summaries import Summary
from heldout.text import how_many
from heldout.web.visit import Routes, Save, StaleForm, Visit, form_state

routes = Routes("queue")


def _is_only_missing(summary: Summary) -> bool:
    """Return whether a student needs a person only because they handed nothing in."""
    return summary.unsettled == ["missing"] and summary.attention == summary.concern


@routes.page("/queue")
def queue(visit: Visit) -> str:
    """Show the students who need a person."""
    waiting = [visit.classroom.summaries[student] for student in sorted(visit.classroom.queue)]
    return visit.render(
        "queue.html",
        cases=[summary for summary in waiting if not _is_only_missing(summary)],
        missing=[summary for summary in waiting if _is_only_missing(summary)],
        suggested=(suggested := _suggested(visit)),
        suggested_state=form_state([(row.id, row.suggestions) for row in suggested]),
    )


def _suggested(visit: Visit) -> list[StudentRecord]:
    """Return the unmatched rows in the queue that have work, and just one suggested student."""
    rows = (visit.records[student] for student in sorted(visit.classroom.queue))
    return [row for row in rows if len(row.suggestions) == 1 and row.attempts]


@routes.action("/queue/accept")
def accept(visit: Visit) -> Save:
    """Give each ticked row's work to the student who is suggested for it."""
    suggested, ids = _suggested(visit), visit.ids("row")
    state = form_state([(row.id, row.suggestions) for row in suggested])
    visit.require_unchanged(state, "The suggestions have changed since you looked")
    if not (rows := [row for row in suggested if row.id in ids]):
        raise UserError("Tick at least one")
    visit.decide(deciding.accept(visit.records, rows), "The suggestion is right.")
    return Save("", visit.url("queue.queue"), gives_work=True)


@routes.action("/queue/missing")
def settle_missing(visit: Visit) -> Save:
    """Give zero to, excuse or drop the ticked students, who handed nothing in."""
    ids, summaries = visit.ids("student"), visit.classroom.summaries
    if not ids:
        raise UserError("Tick at least one")
    if not all(student in summaries and _is_only_missing(summaries[student]) for student in ids):
        raise StaleForm("Some of these have been settled, or have handed work in, since you looked")
    records, what = [visit.records[student] for student in ids], visit.text("what")
    actions: list[Action]
    if what == "zero":
        actions, done = [deciding.adjust(visit.records, r, TOTAL, 0) for r in records], "given 0"
    elif what == "excuse":
        actions, done = [Excuse(record.key) for record in records], "excused"
    elif what == "drop":
        actions, done = [Drop(record.key) for record in records], "dropped"
    else:
        raise UserError("Choose what to do with them")
    visit.decide(actions, visit.text("reason"))
    return Save(f"{how_many(len(ids), 'student')} {done}", visit.url("queue.queue"))
