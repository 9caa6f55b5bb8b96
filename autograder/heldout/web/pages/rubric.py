"""Editing a question's rubric, and releasing it to students."""

from collections import Counter

from flask import request

from heldout.gradebook import rubrics
from heldout.gradebook.decisions import RubricLine
from heldout.web.pages.written import given_ticks, written_item
from heldout.web.visit import Routes, Save, Visit, form_state

routes = Routes("rubric")

_NEW_ROWS = ("new1", "new2")


@routes.page("/written/<item>/rubric")
def rubric(visit: Visit, item: str) -> str:
    """Show the form that edits a question's rubric."""
    written, records = written_item(visit, item), visit.records
    lines = rubrics.rubric_lines(records, item)
    marks = (given_ticks(visit, answer) for answer in visit.classroom.answers[item].values())
    return visit.render(
        "rubric.html",
        item=written,
        lines=lines,
        new_rows=_NEW_ROWS,
        uses=Counter(number for ticks in marks if ticks for number in ticks.lines),
        author_has_changed=rubrics.author_has_changed(records, item),
        authors=rubrics.authors_lines(records, item),
        state=form_state(lines),
        attempt=request.args.get("attempt", type=int),
    )


@routes.action("/written/<item>/rubric/save")
def save(visit: Visit, item: str) -> Save:
    """Save the edited rubric, and return to the answer that the marker came from, if any."""
    written_item(visit, item)
    records = visit.records
    old = rubrics.rubric_lines(records, item)
    visit.require_unchanged(form_state(old), "The rubric has changed since you opened it")
    kept = [line.number for line in old if not visit.text(f"remove-{line.number}")]
    added = [row for row in _NEW_ROWS if visit.text(f"text-{row}") or visit.text(f"points-{row}")]
    lines = [_typed_line(visit, str(n), n) for n in kept] + [
        _typed_line(visit, row, 0) for row in added
    ]
    edited = rubrics.edit_rubric(records, item, lines)
    if edited.lines != old or rubrics.author_has_changed(records, item):
        visit.decide([*rubrics.first_rubric(records, item), edited], "Edited in the app.")
    attempt = request.args.get("attempt", 0, type=int)
    if attempt in visit.classroom.answers[item]:
        following = visit.url("written.answer", item=item, attempt=attempt)
    else:
        following = visit.url("home.overview")
    return Save("", following)


def _typed_line(visit: Visit, row: str, number: int) -> RubricLine:
    """Return the rubric's line that was typed in one row of the form."""
    released = bool(visit.text(f"released-{row}") or visit.text("release"))
    return RubricLine(number, visit.number(f"points-{row}"), visit.text(f"text-{row}"), released)
