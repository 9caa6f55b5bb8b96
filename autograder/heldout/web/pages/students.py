"""The list of students, and each one's page: attempts, decisions, total and regrade requests."""

import io
import re
from collections.abc import Iterable

from flask import abort, request, send_file
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from heldout.errors import UserError
from heldout.gradebook import regrades, settle
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Action, Drop, Excuse
from heldout.gradebook.record import Record
from heldout.gradebook.saves import Save
from heldout.gradebook.standing import counted_attempt, grade_of
from heldout.gradebook.stored import stored_work
from heldout.gradebook.submissions import stored_submission
from heldout.grading.answers import SplitNotebook
from heldout.text import shown
from heldout.views.fragments import task_html
from heldout.views.logbook import attempt_rows, describe
from heldout.views.overview import group_title
from heldout.views.repairs import repair_html
from heldout.views.student import notebook_html
from heldout.web.pages.home import log_lines
from heldout.web.visit import Routes, Visit, fingerprint

routes = Routes("students")

_LIST_LENGTH = 500

# What may be done about each status or flag. The student's page opens the first of them.
_REMEDIES = {
    "unmatched": ("assign", "drop"),
    "missing": ("excuse", "adjust", "drop"),
    "unreadable": ("adjust", "excuse", "assign"),
    "unnamed": ("assign", "confirm"),
    "unlisted": ("assign", "confirm", "drop"),
    "passed": ("assign", "confirm"),
    "team": ("team", "confirm"),
    "tie": ("choose", "confirm"),
    "newer": ("choose", "confirm"),
    "rival": ("choose", "confirm"),
    "untimed": ("received", "extend"),
    "changed": ("confirm", "adjust"),
    "dropped": ("drop", "confirm"),
    "error": (),  # only grading again mends it
}


@routes.page("/students")
def students(visit: Visit) -> str:
    query = request.args.get("q", "").strip()
    found = [
        summary
        for student, summary in visit.room.summaries.items()
        if query.casefold() in f"{student} {summary.row.name}".casefold()
    ]
    start = max(request.args.get("start", 0, type=int), 0)
    later = start + _LIST_LENGTH
    more = len(found) > later and visit.url("students.students", q=query or None, start=later)
    return visit.render("students.html", found=found[start:later], query=query, more=more)


@routes.page("/student")
def student(visit: Visit) -> str:
    records, record = visit.records, visit.student()
    grade, summary = grade_of(records, record), visit.room.summaries.get(record.id)
    concern = summary.row.concern if summary else ""
    unsettled = [grade.status] * (grade.status not in ("graded", "excused") and not grade.mark)
    codes = [*unsettled, *(flag.code for flag in grade.flags)] if concern else []
    rows = (each.row for each in visit.room.summaries.values())
    return visit.render(
        "student.html",
        record=record,
        grade=grade,
        concern=concern,
        remedies=list(dict.fromkeys(r for c in codes for r in _REMEDIES.get(c, ("confirm",)))),
        attempts=attempt_rows(records, record),
        lines=log_lines(visit, record.decisions),
        regrades=regrades.regrades(record),
        classmates=[row for row in rows if row.status != "unmatched" and row.student != record.id],
        is_from_queue=bool(request.args.get("queue")),
        state=fingerprint(record),
        group_title=group_title,
        diff=lambda task: repair_html(task, staff=True) + Markup(task_html(task, staff=True)),
    )


def unchanged_student(visit: Visit) -> Record:
    record = visit.student()
    why = f"The attempts or decisions of {record.id} have changed since you opened their page"
    visit.require_unchanged(fingerprint(record), why)
    return record


def settled(visit: Visit, actions: Iterable[Action], reason: str = "", stays: bool = True) -> Save:
    """Unless the student's row `stays`, it may be gone afterwards."""
    actions = list(actions)
    visit.decide(actions, reason or visit.text("reason"))
    if request.args.get("queue") or not stays:
        following = visit.url("queue.queue")
    else:
        following = visit.url("students.student", student=visit.student().id)
    return Save(shown("; ".join(describe(visit.records, a) for a in actions)), following)


def _named(visit: Visit) -> list[str]:
    """The students who were typed, one to a field."""
    return [name.strip() for name in request.form.getlist("who") if name.strip()]


@routes.action("/student/adjust")
def adjust(visit: Visit) -> Save:
    record, item, given = unchanged_student(visit), visit.text("item"), visit.number("points")
    most, bonus = visit.records.edition.points.items, bool(visit.text("bonus"))
    if not bonus and given > (limit := most.get(item, sum(most.values()))):
        raise UserError(f"{item} is out of {limit:g}; to give more, tick the box")
    alone = bool(visit.text("alone"))
    return settled(visit, [settle.adjust(visit.records, record, item, given, alone, bonus)])


@routes.action("/student/choose")
def choose(visit: Visit) -> Save:
    return settled(visit, [settle.choose(unchanged_student(visit), visit.integer("attempt"))])


@routes.action("/student/assign")
def assign(visit: Visit) -> Save:
    record = unchanged_student(visit)
    claims = [settle.student_claim(visit.records, name) for name in _named(visit)]
    if not claims:
        raise UserError("Name the student whose work it is")
    number = next(iter(visit.integers("attempt")), None)
    return settled(visit, [settle.assign(record, claims, number)], stays=False)


@routes.action("/student/team")
def team(visit: Visit) -> Save:
    record = unchanged_student(visit)
    return settled(visit, [settle.team(visit.records, [record.id, *_named(visit)])])


@routes.action("/student/excuse")
def excuse(visit: Visit) -> Save:
    return settled(visit, [Excuse(unchanged_student(visit).owner.claim)])


@routes.action("/student/drop")
def drop(visit: Visit) -> Save:
    return settled(visit, [Drop(unchanged_student(visit).owner.claim)], stays=False)


@routes.action("/student/confirm")
def confirm(visit: Visit) -> Save:
    return settled(visit, settle.confirm(visit.records, unchanged_student(visit)))


@routes.action("/student/request")
def note_request(visit: Visit) -> Save:
    asked = regrades.request(visit.records, unchanged_student(visit), visit.text("item"))
    return settled(visit, [asked])


@routes.action("/student/reply/<int:number>")
def reply(visit: Visit, number: int) -> Save:
    text, closes = visit.text("text"), not visit.text("keep")
    answer = regrades.reply(unchanged_student(visit), number, text, closes)
    return settled(visit, [answer], reason=text or "Closed.")


def _attempt(visit: Visit, number: int) -> tuple[Record, Attempt]:
    for record in visit.records.owners(number):
        if attempt := record.attempt(number):
            return record, attempt
    return abort(404, "This assignment has no such attempt.")


def _files(visit: Visit, attempt: Attempt) -> list[tuple[str, bytes]]:
    if attempt.submission is None:
        return []
    files = stored_submission(visit.site.book, attempt.submission).files
    return [(name, data) for name, data in files if isinstance(data, bytes)]


@routes.page("/attempts/<int:attempt>")
def notebook(visit: Visit, attempt: int) -> str:
    """The whole of what was handed in. Like an answer, it is nameless unless names are shown."""
    record, found = _attempt(visit, attempt)
    work, starter = stored_work(visit.site.book, found), visit.records.edition.texts.starter
    return visit.render(
        "notebook.html",
        record=record,
        attempt=found,
        counts=found is counted_attempt(visit.records, record),
        notebook=notebook_html(SplitNotebook(work.cells, starter)) if work else "",
        files=[(name, len(data)) for name, data in _files(visit, found)],
    )


@routes.page("/attempts/<int:attempt>/files/<int:position>")
def download(visit: Visit, attempt: int, position: int) -> ResponseReturnValue:
    files = _files(visit, _attempt(visit, attempt)[1])
    name, data = files[position] if position < len(files) else abort(404, "There is no such file.")
    # Never as a page: the student wrote it.
    plain_name = re.sub(r"[^\w. -]", "_", name.rpartition("/")[2]) or "file"
    return send_file(io.BytesIO(data), "application/octet-stream", True, plain_name)
