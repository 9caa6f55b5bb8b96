"""The list of students, and each one's page: attempts, decisions, total and regrade requests."""

import io
from collections.abc import Iterable

from flask import abort, request, send_file
from flask.typing import ResponseReturnValue

from heldout.errors import UserError
from heldout.gradebook import deciding, regrades
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Action, Drop, Excuse
from heldout.gradebook.flags import REMEDIES
from heldout.gradebook.stored_gradings import stored_work
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.submissions import stored_submission
from heldout.gradebook.summaries import fingerprint
from heldout.gradebook.totals import counted_attempt
from heldout.grading.answers import SplitNotebook
from heldout.students.matching import fits_search
from heldout.views.logbook import attempt_rows, log_lines
from heldout.views.student import Audience, grade_context, notebook_html
from heldout.web.pages.files import beside_answer, download_name
from heldout.web.visit import Routes, Save, Visit

routes = Routes("students")

_LIST_LENGTH = 500


@routes.page("/students")
def students(visit: Visit) -> str:
    """List the students who fit the search, a page at a time."""
    query = request.args.get("q", "").strip()
    everyone = visit.classroom.summaries.values()
    found = [
        row for row in everyone if fits_search(query, f"{row.student.casefold()} {row.search}")
    ]
    start = max(request.args.get("start", 0, type=int), 0)
    later = start + _LIST_LENGTH
    more = len(found) > later and visit.url("students.students", q=query or None, start=later)
    return visit.render("students.html", found=found[start:later], query=query, more=more)


@routes.page("/student")
def student(visit: Visit) -> str:
    """Show one student's grade, attempts and log, with the forms that decide about them."""
    records, record = visit.records, visit.student()
    grade, summary = records.grade(record), visit.classroom.summaries.get(record.id)
    remedies = [each for code in (summary.unsettled if summary else ()) for each in REMEDIES[code]]
    # A total that was given for other work, or for none, is more likely to go than to stay.
    remedies = ["remove"] * bool(grade.mark and grade.mark.stale) + remedies
    rows = visit.classroom.summaries.values()
    return visit.render(
        "student.html",
        record=record,
        grade=grade,
        summary=summary,
        # The form that assigns a file offers the suggestions too.
        remedies=[each for each in dict.fromkeys(remedies) if each != "accept"],
        attempts=attempt_rows(records, record),
        lines=log_lines(records.book, records.log(record)),
        regrades=regrades.regrade_requests(record),
        classmates=[row for row in rows if row.status != "unmatched" and row.student != record.id],
        is_from_queue=bool(request.args.get("queue")),
        state=fingerprint(record),
        group_link=lambda task: visit.url("groups.group", task=task.name, group=task.listed_group),
        **grade_context(Audience(hidden=True, staff=True), records.edition.texts),
    )


def unchanged_student(visit: Visit) -> StudentRecord:
    """Return the student's record, or raise Stale if it changed since the form was shown."""
    record = visit.student()
    why = f"The attempts or decisions of {record.id} have changed since you opened their page"
    visit.require_unchanged(fingerprint(record), why)
    return record


def decide_and_return(
    visit: Visit, actions: Iterable[Action], reason: str = "", keeps_row: bool = True
) -> Save:
    """Record the actions, and lead back to the student's page or the queue.

    Pass `keeps_row=False` if the student's row may be gone afterwards.
    """
    visit.decide(actions, reason or visit.text("reason"))
    if request.args.get("queue") or not keeps_row:
        return Save("", visit.url("queue.queue"), gives_work=not keeps_row)
    return Save("", visit.url("students.student", student=visit.student().id))


def _typed_students(visit: Visit) -> list[str]:
    """Return the students who were typed, one to a field."""
    if names := [name.strip() for name in request.form.getlist("who") if name.strip()]:
        return names
    raise UserError("Name a student")


@routes.action("/student/adjust")
def adjust(visit: Visit) -> Save:
    """Set a student's points for one item, or their total."""
    record, item, given = unchanged_student(visit), visit.text("item"), visit.number("points")
    most, bonus = visit.records.edition.points.items, bool(visit.text("bonus"))
    if not bonus and given > (limit := most.get(item, sum(most.values()))):
        raise UserError(f"{item} is out of {limit:g}; to give more, tick the box")
    alone = bool(visit.text("alone"))
    return decide_and_return(
        visit, [deciding.adjust(visit.records, record, item, given, alone, bonus)]
    )


@routes.action("/student/choose")
def choose(visit: Visit) -> Save:
    """Choose which of a student's attempts counts."""
    return decide_and_return(
        visit, [deciding.choose(unchanged_student(visit), visit.integer("attempt"))]
    )


@routes.action("/student/remove")
def remove(visit: Visit) -> Save:
    """Remove the points that a person gave a student for one item, or for their total."""
    record = unchanged_student(visit)
    return decide_and_return(
        visit, [deciding.adjust(visit.records, record, visit.text("item"), None)]
    )


@routes.action("/student/assign")
def assign(visit: Visit) -> Save:
    """Give a row's work to the students who are named in the form."""
    record, number = unchanged_student(visit), next(iter(visit.integers("attempt")), None)
    return decide_and_return(
        visit,
        [deciding.assign(visit.records, record, _typed_students(visit), number)],
        keeps_row=False,
    )


@routes.action("/student/merge")
def merge(visit: Visit) -> Save:
    """Merge a student's row with that of the student who is named in the form."""
    action = deciding.merge(visit.records, unchanged_student(visit), _typed_students(visit)[0])
    return decide_and_return(visit, [action], keeps_row=False)


@routes.action("/student/team")
def team(visit: Visit) -> Save:
    """Make a team of a student and those who are named in the form."""
    record = unchanged_student(visit)
    return decide_and_return(
        visit, [deciding.team(visit.records, [record.id, *_typed_students(visit)])]
    )


@routes.action("/student/excuse")
def excuse(visit: Visit) -> Save:
    """Excuse a student from the assignment."""
    return decide_and_return(visit, [Excuse(unchanged_student(visit).key)])


@routes.action("/student/drop")
def drop(visit: Visit) -> Save:
    """Take a student out of the whole term. Their work is kept."""
    return decide_and_return(visit, [Drop(unchanged_student(visit).key)], keeps_row=False)


@routes.action("/student/confirm")
def confirm(visit: Visit) -> Save:
    """Dismiss a grade's flags, and renew its stale marks for the present work."""
    return decide_and_return(visit, deciding.confirm(visit.records, unchanged_student(visit)))


@routes.action("/student/request")
def note_request(visit: Visit) -> Save:
    """Record a student's regrade request."""
    asked = regrades.request(
        visit.records.edition.points, unchanged_student(visit), visit.text("item")
    )
    return decide_and_return(visit, [asked])


@routes.action("/student/reply/<int:number>")
def reply(visit: Visit, number: int) -> Save:
    """Reply to a regrade request, with new points if the form gives any."""
    text, closes = visit.text("text"), not visit.text("keep")
    record = unchanged_student(visit)
    actions: list[Action] = [regrades.reply(record, number, text, closes)]
    if visit.text("points"):
        item = next(
            each.item for each in regrades.regrade_requests(record) if each.asked.number == number
        )
        actions.append(deciding.adjust(visit.records, record, item, visit.number("points")))
    return decide_and_return(visit, actions, reason=text or "Closed.")


def _find_attempt(visit: Visit, number: int) -> tuple[StudentRecord, Attempt]:
    """Return the attempt with that number and one of its owners, or abort with a 404."""
    for record in visit.records.owners(number):
        if attempt := record.attempt(number):
            return record, attempt
    return abort(404, "This assignment has no such attempt.")


def _submitted_files(visit: Visit, attempt: Attempt) -> list[tuple[str, bytes]]:
    """Return the name and the bytes of each readable file of an attempt."""
    if attempt.submission is None:
        return []
    files = stored_submission(visit.site.book, attempt.submission).files
    return [(name, data) for name, data in files if isinstance(data, bytes)]


@routes.page("/attempts/<int:attempt>")
def notebook(visit: Visit, attempt: int) -> str:
    """Show all that was handed in. As with an answer, the student's name is hidden by default."""
    record, found = _find_attempt(visit, attempt)
    work, starter = stored_work(visit.site.book, found), visit.records.edition.texts.starter
    return visit.render(
        "notebook.html",
        record=record,
        attempt=found,
        counts=found is counted_attempt(visit.site.book, record),
        notebook=notebook_html(SplitNotebook(work.cells, starter)) if work else "",
        files=[(name, len(data)) for name, data in _submitted_files(visit, found)],
        beside=beside_answer(visit, found, ""),
    )


@routes.page("/attempts/<int:attempt>/files/<int:position>")
def download(visit: Visit, attempt: int, position: int) -> ResponseReturnValue:
    """Send one file of an attempt as it was handed in."""
    files = _submitted_files(visit, _find_attempt(visit, attempt)[1])
    name, data = files[position] if position < len(files) else abort(404, "There is no such file.")
    # Always as a download and never as a page, since a student wrote it.
    saved_as = download_name(visit, attempt, name)
    return send_file(io.BytesIO(data), "application/octet-stream", True, saved_as)
