"""An assignment's front page, its log of decisions, and undo."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

from flask import redirect, request
from flask.typing import ResponseReturnValue

from heldout.course.spec import Written
from heldout.gradebook import settle
from heldout.gradebook.decisions import Decision
from heldout.gradebook.rubrics import author_has_changed, rubric_lines
from heldout.gradebook.saves import Save, save_to_undo
from heldout.views.logbook import describe
from heldout.views.render import markdown_html
from heldout.web.pages.groups import failing_groups
from heldout.web.visit import Routes, Stale, Visit

routes = Routes("home")

_LOG_LENGTH = 100


@dataclass
class Progress:
    """How far the marking of one question has come."""

    item: Written
    answers: int
    waiting: int  # without the blanks
    blanks: int  # that wait
    means: dict[str, tuple[int, float]]  # each marker's number of marks, and their mean
    released: tuple[int, int]  # how many of the rubric's lines, and out of how many
    author_has_changed: bool


def _progress(visit: Visit, item: Written) -> Progress:
    answers, given = visit.room.answers[item.name].values(), defaultdict(list)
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
    questions = [_progress(visit, item) for item in visit.records.edition.points.written]
    rows = [summary.row for summary in visit.room.summaries.values()]
    return visit.render(
        "overview.html",
        questions=questions,
        markers=sorted({marker for question in questions for marker in question.means}),
        groups=failing_groups(visit),
        students=len(rows),
        settled=sum(
            not row.concern and (row.total is not None or row.status == "excused") for row in rows
        ),
    )


def log_lines(visit: Visit, decisions: list[Decision]) -> list[tuple[Decision, str, bool]]:
    """Newest first: each decision, what it says, and whether it can be undone."""
    records = visit.records
    return [
        (
            d,
            describe(records, d.action),
            not (d.undone_by or settle.is_first_rubric(records, d.number)),
        )
        for d in reversed(decisions)
    ]


@routes.page("/log")
def log(visit: Visit) -> str:
    before = request.args.get("before", type=int)
    earlier = [d for d in visit.records.decisions if before is None or d.number < before]
    older = earlier[-_LOG_LENGTH].number if len(earlier) > _LOG_LENGTH else None
    return visit.render("log.html", lines=log_lines(visit, earlier[-_LOG_LENGTH:]), older=older)


@routes.action("/log/undo")
def undo_decision(visit: Visit) -> Save:
    """Anyone's."""
    number = visit.integer("decision")
    visit.decide([settle.undo(visit.records, number)], "Undone in the app.")
    return Save(f"Undid decision {number}", visit.came_from)


@routes.action("/undo")
def undo_save(visit: Visit) -> Save:
    """All that the marker's own last form did. It leads back to where that was filled in."""
    records = visit.records
    save = save_to_undo(records.book, visit.marker, records.assignment)
    if save is None or save.number != visit.integer("save"):
        raise Stale("You have saved or undone something since, in another window")
    standing = (n for n in reversed(save.decisions) if not records.numbered[n].undone_by)
    numbers = [number for number in standing if not settle.is_first_rubric(records, number)]
    visit.decide([settle.undo(records, number) for number in numbers], "Undone in the app.")
    return Save(f"Undone: {save.summary}", save.page, undoes=save.number)


@routes.page("/names", "POST", hurried=True)
def names(visit: Visit) -> ResponseReturnValue:
    """Show or hide students' names while marking, until the browser is closed."""
    response = redirect(visit.came_from, 303)
    value = "shown" if visit.text("names") == "shown" else "hidden"
    response.set_cookie(f"{visit.site.cookie}-names", value, httponly=True, samesite="Lax")
    return response


@routes.page("/preview", "POST", hurried=True)
def preview(visit: Visit) -> str:
    """A comment as the student will see it."""
    return markdown_html(visit.text("text")[: settle.MAX_REASON_LENGTH])
