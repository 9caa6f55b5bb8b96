"""Needs a person: everyone whose grade waits for a decision, or who has asked for a regrade."""

from heldout.errors import UserError
from heldout.gradebook import settle
from heldout.gradebook.decisions import Action, Drop, Excuse
from heldout.gradebook.grade import TOTAL
from heldout.gradebook.saves import Save
from heldout.views.overview import how_many
from heldout.web.classroom import Summary
from heldout.web.visit import Routes, Stale, Visit

routes = Routes("queue")


def _is_only_missing(summary: Summary) -> bool:
    row = summary.row
    return row.status == "missing" and bool(row.concern) and not (row.flags or summary.requests)


@routes.page("/queue")
def queue(visit: Visit) -> str:
    waiting = [visit.room.summaries[student] for student in sorted(visit.room.queue)]
    return visit.render(
        "queue.html",
        cases=[summary for summary in waiting if not _is_only_missing(summary)],
        missing=[summary.row for summary in waiting if _is_only_missing(summary)],
    )


@routes.action("/queue/missing")
def settle_missing(visit: Visit) -> Save:
    """One decision for many students who handed nothing in."""
    ids, summaries = visit.ids("student"), visit.room.summaries
    if not ids:
        raise UserError("Tick at least one")
    if not all(student in summaries and _is_only_missing(summaries[student]) for student in ids):
        raise Stale("Some of these have been settled, or have handed work in, since you looked")
    records, what = [visit.records[student] for student in ids], visit.text("what")
    actions: list[Action]
    if what == "zero":
        actions, done = [settle.adjust(visit.records, r, TOTAL, 0) for r in records], "given 0"
    elif what == "excuse":
        actions, done = [Excuse(record.owner.claim) for record in records], "excused"
    elif what == "drop":
        actions, done = [Drop(record.owner.claim) for record in records], "dropped"
    else:
        raise UserError("Choose what to do with them")
    visit.decide(actions, visit.text("reason"))
    return Save(f"{how_many(len(ids), 'student')} {done}", visit.url("queue.queue"))
