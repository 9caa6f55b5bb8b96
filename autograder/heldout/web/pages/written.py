"""Marking written answers, one question at a time."""

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from heldout.course.spec import Written
from heldout.errors import UserError
from heldout.gradebook import rubrics
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.changes import read_changes
from heldout.gradebook.decisions import Adjust, Ticks
from heldout.gradebook.grade import Mark
from heldout.gradebook.stored_gradings import automatic_grade, stored_work
from heldout.text import how_many
from heldout.views.render import answer_html, markdown_html
from heldout.views.wording import points
from heldout.web.classroom import AnswerToMark
from heldout.web.handouts import Handouts
from heldout.web.pages.files import beside_answer
from heldout.web.visit import Routes, Save, StaleForm, Visit, form_state

routes = Routes("written")

REUSE_KEYS = "qwert"
_MAX_REUSABLE, _LIST_LENGTH = 40, 250
_BY_RUBRIC = "Marked by the rubric."


def written_item(visit: Visit, name: str) -> Written:
    """Return the written question with that name, or abort with a 404."""
    found = (item for item in visit.records.edition.points.written if item.name == name)
    return next(found, None) or abort(404, "There is no such written question.")


def given_ticks(visit: Visit, answer: AnswerToMark) -> Ticks | None:
    """Return the rubric lines and extra points of an answer's mark, or None if it has no mark.

    A mark from `heldout adjust` ticks no line.
    """
    if answer.mark is None:
        return None
    action = visit.records.numbered[answer.mark.decision].action
    if not isinstance(action, Adjust) or action.ticks is None:
        return Ticks((), answer.mark.points)
    present = {line.number for line in rubrics.rubric_lines(visit.records, action.item)}
    return Ticks(tuple(sorted(present.intersection(action.ticks.lines))), action.ticks.extra)


def _handouts(visit: Visit, item: str) -> Handouts:
    """Return the record of which marker has which answer to `item` open."""
    return visit.site.handouts[visit.classroom.assignment, item]


def _next_url(visit: Visit, item: str, after: AnswerToMark | None) -> str:
    """Hand the marker their next answer, and return its address, or the list's if none waits."""
    answers = list(visit.classroom.answers[item].values())
    attempt = _handouts(visit, item).hand_out(visit.marker, answers, after)
    if attempt is None:
        return visit.url("written.answers", item=item)
    return visit.url("written.answer", item=item, attempt=attempt)


@routes.page("/written/<item>/next", allow_stale=True)
def next_answer(visit: Visit, item: str) -> ResponseReturnValue:
    """Redirect to the next answer that waits for a mark and that no other marker has open."""
    written_item(visit, item)
    after = visit.classroom.answers[item].get(request.args.get("after", 0, type=int))
    return redirect(_next_url(visit, item, after), 303)


@routes.page("/written/<item>/<int:attempt>", allow_stale=True)
def answer(visit: Visit, item: str, attempt: int) -> ResponseReturnValue:
    """Show one answer with its marking form, and hold it for this marker."""
    written, records = written_item(visit, item), visit.records
    shown = visit.classroom.answers[item].get(attempt)
    if shown is None:
        return _redirect_to_replacement(visit, item, attempt)
    record, everyone = records[shown.students[0]], list(visit.classroom.answers[item].values())
    marks = {each.attempt: each.mark for each in everyone if each.mark and each.digest}
    stale = (
        records.numbered[shown.mark.decision].action if shown.mark and shown.mark.stale else None
    )
    earlier = record.attempt(stale.attempt) if isinstance(stale, Adjust) else None
    earlier = None if earlier is record.attempt(attempt) else earlier
    return visit.render(
        "answer.html",
        item=written,
        answer=shown,
        text=_answer_html(visit, record.attempt(attempt), item),
        files=beside_answer(visit, record.attempt(attempt), item),
        earlier=_answer_html(visit, earlier, item),
        holder=_handouts(visit, item).open(visit.marker, attempt),
        lines=rubrics.rubric_lines(records, item),
        ticks=given_ticks(visit, shown),
        undone_comment=_undone_comment(visit, item, attempt),
        comments=_reusable_comments(visit, item),
        reuse_keys=REUSE_KEYS,
        everyone=everyone,
        done=len([each for each in everyone if not each.waiting]),
        back=_marked_before(visit.marker, marks, attempt),
        state=form_state(shown.state),
        draft=form_state(records.assignment, item, record.id),  # it outlives a resubmission
        rubric_state=_rubric_state(visit, item),
    )


def _redirect_to_replacement(visit: Visit, item: str, attempt: int) -> ResponseReturnValue:
    """Redirect from an attempt that no longer counts to the answer that replaced it."""
    for record in visit.records.owners(attempt):
        summary = visit.classroom.summaries.get(record.id)
        if summary and item in summary.answers:
            return redirect(visit.url("written.answer", item=item, attempt=summary.attempt), 303)
    return abort(
        404, "That answer is not one to mark: its student may have been excused or dropped."
    )


def _answer_html(visit: Visit, attempt: Attempt | None, item: str) -> Markup:
    """Render an attempt's answer to `item`. It is empty if there is no graded attempt."""
    if attempt is None or attempt.grading is None:
        return Markup()
    work = stored_work(visit.site.book, attempt)
    if work and (markup := answer_html(work, visit.records.edition.texts, item)):
        return markup
    parts = automatic_grade(visit.site.book, attempt.grading).written  # an old result's own copy
    return markdown_html("".join(part.answer for part in parts if part.name == item))


def _rubric_state(visit: Visit, item: str) -> str:
    """Return a fingerprint of the points and texts of a question's rubric."""
    lines = rubrics.rubric_lines(visit.records, item)
    return form_state([(line.number, line.points, line.text) for line in lines])


def _reusable_comments(visit: Visit, item: str) -> list[str]:
    """Return the comments already used on `item`, for the marker to use again.

    The earliest few come first, so that they keep their shortcut keys. The latest follow.
    """
    used: dict[str, None] = {}
    for decision in visit.records.decisions:
        action = decision.action
        if isinstance(action, Adjust) and action.item == item and action.comment:
            used[action.comment] = None
    first, rest = list(used)[: len(REUSE_KEYS)], list(used)[len(REUSE_KEYS) :]
    return first + rest[::-1][:_MAX_REUSABLE]


def _undone_comment(visit: Visit, item: str, attempt: int) -> str:
    """Return the comment of this answer's mark, if undoing that was the marker's last change."""
    last = read_changes(visit.site.book, "who = ?", visit.marker, limit=1)
    for decision in visit.records.log(visit.records.owners(attempt)[0]) if last else ():
        action = decision.action
        is_just_undone = decision.is_undone and decision.change == last[0].undoes
        if is_just_undone and isinstance(action, Adjust) and action.item == item:
            return action.comment or ""
    return ""


def _marked_before(marker: str, marks: dict[int, Mark], shown: int) -> int | None:
    """Return the attempt that the marker marked just before the one that is shown."""
    own = {attempt: mark.decision for attempt, mark in marks.items() if mark.by == marker}
    earlier = [attempt for attempt in own if shown not in own or own[attempt] < own[shown]]
    return max(earlier, key=own.__getitem__, default=None)


@routes.action("/written/<item>/<int:attempt>/mark", allow_stale=True)
def mark(visit: Visit, item: str, attempt: int) -> Save:
    """Save an answer's mark, and lead to the next answer."""
    written, records = written_item(visit, item), visit.records
    marked = visit.classroom.answers[item].get(attempt)
    if marked is None:
        raise StaleForm("This attempt no longer counts")
    visit.require_unchanged(form_state(marked.state), _what_changed(marked, written))
    why = "The rubric has changed since you opened this answer"
    visit.require_unchanged(_rubric_state(visit, item), why, "rubric")
    ticks = Ticks(tuple(sorted(visit.integers("line"))), round(visit.number("extra", 0), 2))
    # Refuse an empty form, so that a key pressed twice does not give the next student zero.
    if not (ticks.lines or visit.text("extra") or visit.text("none")):
        raise UserError("Tick an item, or press 0 for none of them")
    comment = visit.text("comment")
    given = rubrics.mark(records, records[marked.students[0]], item, ticks, comment)
    # Saving another marker's mark unchanged records nothing, so it stays theirs.
    if marked.waiting or (ticks, given.comment) != (
        given_ticks(visit, marked),
        _mark_comment(marked),
    ):
        visit.decide([*rubrics.first_rubric(records, item), given], comment or _BY_RUBRIC)
    summary = f"{points(given.points or 0, written.points)} for answer {marked.place + 1} of {item}"
    return Save(summary, _next_url(visit, item, marked))


def _mark_comment(answer: AnswerToMark) -> str:
    return answer.mark.reason if answer.mark else ""


def _what_changed(answer: AnswerToMark, item: Written) -> str:
    """Return the message for a form whose answer or mark has changed since it was opened."""
    if answer.mark and not answer.mark.stale:
        given = points(answer.mark.points, item.points)
        return (
            f"This answer has changed since you opened it: it now has {given} from {answer.mark.by}"
        )
    return "This answer or its mark has changed since you opened it"


@routes.page("/written/<item>")
def answers(visit: Visit, item: str) -> str:
    """List a question's answers with their marks, perhaps only one marker's or rubric line's."""
    written, everyone = written_item(visit, item), visit.classroom.answers[item].values()
    marker, line = request.args.get("marker", ""), request.args.get("line", 0, type=int)
    rows = [(each, given_ticks(visit, each)) for each in everyone]
    if marker:
        rows = [(each, ticks) for each, ticks in rows if each.mark and each.mark.by == marker]
    if line:
        rows = [(each, ticks) for each, ticks in rows if ticks and line in ticks.lines]
    start = max(request.args.get("start", 0, type=int), 0)
    later = start + _LIST_LENGTH
    filters = {"marker": marker or None, "line": line or None}
    return visit.render(
        "answers.html",
        item=written,
        rows=rows[start:later],
        more=len(rows) > later and visit.url("written.answers", item=item, start=later, **filters),
        marker=marker,
        line=line,
        lines=rubrics.rubric_lines(visit.records, item),
        held=_handouts(visit, item).held(),
        waiting=[each for each in everyone if each.waiting and each.digest],
        blanks=len(_unmarked_blanks(visit, item)),
    )


def _unmarked_blanks(visit: Visit, item: str) -> list[AnswerToMark]:
    return [
        each for each in visit.classroom.answers[item].values() if each.waiting and not each.digest
    ]


@routes.page("/written/<item>/blanks")
def blanks(visit: Visit, item: str) -> str:
    """List the blank answers that wait for a mark."""
    written, found = written_item(visit, item), _unmarked_blanks(visit, item)
    return visit.render("blanks.html", item=written, blanks=found)


@routes.action("/written/<item>/blanks/confirm")
def confirm_blanks(visit: Visit, item: str) -> Save:
    """Give zero to the ticked blank answers."""
    written_item(visit, item)
    records, waiting = visit.records, {each.attempt: each for each in _unmarked_blanks(visit, item)}
    chosen, comment = visit.integers("attempt"), visit.text("comment")
    if not chosen:
        raise UserError("Tick at least one")
    if not waiting.keys() >= set(chosen):
        raise StaleForm("Some of these have been marked or replaced since you opened the list")
    students = (records[waiting[attempt].students[0]] for attempt in chosen)
    marks = [rubrics.mark(records, record, item, Ticks(()), comment) for record in students]
    visit.decide([*rubrics.first_rubric(records, item), *marks], comment or "Blank.")
    return Save(f"0 for {how_many(len(marks), 'blank')} of {item}", visit.url("home.overview"))
