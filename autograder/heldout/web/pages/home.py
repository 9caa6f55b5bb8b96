"""An assignment's front page, its log of changes, and undo."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from heldout.course.spec import Written
from heldout.errors import UserError
from heldout.gradebook.changes import CHANGES_OF_ASSIGNMENT, MAX_REASON_LENGTH, read_changes
from heldout.gradebook.rubrics import author_has_changed, rubric_lines
from heldout.views.render import markdown_html
from heldout.web.pages.groups import class_view, failing_groups
from heldout.web.visit import Routes, Save, StaleForm, Visit

routes = Routes("home")

_LOG_LENGTH = 100


@dataclass
class Progress:
    """The progress of marking one question."""

    item: Written
    answers: int
    waiting: int  # without the blanks
    blanks: int  # blank answers that wait for a mark
    means: dict[str, tuple[int, float]]  # each marker's number of marks, and their mean
    released: tuple[int, int]  # how many of the rubric's lines are released, and out of how many
    author_has_changed: bool


def _progress(visit: Visit, item: Written) -> Progress:
    """Count a written question's answers, those that still wait, and each marker's marks."""
    answers, given = visit.classroom.answers[item.name].values(), defaultdict(list)
    for answer in answers:
        # Blanks would pull down the mean of whoever confirmed them.
        if answer.mark and answer.digest and not answer.waiting:
            given[answer.mark.by].append(answer.mark.points)
    lines = rubric_lines(visit.records, item.name)
    return Progress(
        item,
        answers=len(answers),
        waiting=sum(answer.waiting for answer in answers if answer.digest),
        blanks=sum(answer.waiting for answer in answers if not answer.digest),
        means={who: (len(marks), statistics.fmean(marks)) for who, marks in sorted(given.items())},
        released=(sum(line.released for line in lines), len(lines)),
        author_has_changed=author_has_changed(visit.records, item.name),
    )


@routes.page("/")
def overview(visit: Visit) -> str:
    """Show an assignment's front page: how far marking has come, and what the class got wrong."""
    questions = [_progress(visit, item) for item in visit.records.edition.points.written]
    rows = visit.classroom.summaries.values()
    return visit.render(
        "overview.html",
        questions=questions,
        markers=sorted({marker for question in questions for marker in question.means}),
        view=class_view(visit),
        groups=failing_groups(visit),
        students=len(rows),
        settled=sum(
            not row.concern and (row.total is not None or row.status == "excused") for row in rows
        ),
    )


@routes.page("/log")
def log(visit: Visit) -> str:
    """Show one page of the assignment's changes, newest first."""
    before = request.args.get("before", type=int)
    condition = f"{CHANGES_OF_ASSIGNMENT} AND id < coalesce(?, id + 1)"
    values = visit.classroom.assignment, before
    changes = read_changes(visit.site.book, condition, *values, limit=_LOG_LENGTH + 1)
    older = changes[_LOG_LENGTH - 1].number if len(changes) > _LOG_LENGTH else None
    lines = [(change, change.summary) for change in changes[:_LOG_LENGTH]]
    return visit.render("log.html", lines=lines, older=older)


@routes.action("/log/undo")
def undo_change(visit: Visit) -> Save:
    """Undo a change that anyone made, with a command or in the app."""
    number, book = visit.integer("change"), visit.site.book
    if not read_changes(
        book, f"{CHANGES_OF_ASSIGNMENT} AND id = ?", visit.classroom.assignment, number
    ):
        raise UserError(f"This assignment has no change {number}")
    visit.change.undo(number)
    is_gone = visit.classroom.assignment not in visit.site.assignments()
    return Save("", url_for("term") if is_gone else visit.came_from)


@routes.action("/undo")
def undo_save(visit: Visit) -> Save:
    """Undo the marker's own last form, and lead back to where that was filled in."""
    last = visit.to_undo()
    if last is None or last.number != visit.integer("save"):
        raise StaleForm("You have saved or undone something since, in another window")
    visit.change.undo(last.number)
    return Save(f"Undone: {last.summary}", request.script_root + last.page)


@routes.page("/names", "POST", allow_stale=True)
def names(visit: Visit) -> ResponseReturnValue:
    """Show or hide students' names while marking, until the browser is closed."""
    response = redirect(visit.came_from, 303)
    value = "shown" if visit.text("names") == "shown" else "hidden"
    response.set_cookie(f"{visit.site.cookie}-names", value, httponly=True, samesite="Lax")
    return response


@routes.page("/preview", "POST", allow_stale=True)
def preview(visit: Visit) -> str:
    """Render a comment as the student will see it."""
    return markdown_html(visit.text("text")[:MAX_REASON_LENGTH])
