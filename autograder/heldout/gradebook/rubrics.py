"""Marking by rubric. A mark names rubric lines, and is worth what the current rubric gives them.

A rubric starts as the author's. The first mark or edit copies it into the gradebook, where each
line has a permanent number. So rewording or reordering solutions/ can never move a mark.
"""

import math
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from heldout.errors import UserError, unknown_name_error
from heldout.gradebook.changes import MAX_REASON_LENGTH
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.deciding import adjust
from heldout.gradebook.decisions import Action, Adjust, Rubric, RubricLine, Ticks
from heldout.gradebook.student_record import StudentRecord
from heldout.text import storable_text

MAX_LINES, MAX_LINE_LENGTH = 50, 2_000


def authors_lines(records: ClassRecords, item: str) -> tuple[RubricLine, ...]:
    """Return an item's rubric as solutions/ had it when the class was last graded."""
    answer = records.edition.texts.answers.get(item)
    found = answer.items if answer else []
    return tuple(RubricLine(number, line.points, line.text) for number, line in enumerate(found, 1))


def rubric_lines(records: ClassRecords, item: str) -> tuple[RubricLine, ...]:
    """Return an item's current rubric: the gradebook's, or else the author's."""
    rubric = records.rubrics.get(item)
    return rubric.lines if rubric else authors_lines(records, item)


def author_has_changed(records: ClassRecords, item: str) -> bool:
    """Return whether the rubric in solutions/ has changed since anyone last saved the item's."""
    rubric = records.rubrics.get(item)
    return rubric is not None and rubric.authors != authors_lines(records, item)


def first_rubric(records: ClassRecords, item: str) -> list[Action]:
    """Return the action that copies in the author's rubric, if needed before a mark or an edit."""
    lines = authors_lines(records, item)
    return [] if records.rubrics.get(item) else [Rubric(item, lines, lines, is_first=True)]


def mark(
    records: ClassRecords, record: StudentRecord, item: str, ticks: Ticks, comment: str
) -> Adjust:
    """Return the action that marks a student's written answer with the ticked rubric lines."""
    lines, most = rubric_lines(records, item), _max_points(records, item)
    if not set(ticks.lines) <= {line.number for line in lines}:
        raise UserError("that mark names an item which the rubric no longer has")
    if not math.isfinite(ticks.extra) or abs(ticks.extra) > most:
        raise UserError(f"{item} is out of {most:g}, so add or take off at most that")
    if len(comment) > MAX_REASON_LENGTH:
        raise UserError(f"the comment is over the limit of {MAX_REASON_LENGTH:,} characters")
    given = adjust(records, record, item, ticks.worth(lines, most))
    return replace(given, ticks=ticks, comment=storable_text(comment.strip()))


def edit_rubric(records: ClassRecords, item: str, lines: Sequence[RubricLine]) -> Rubric:
    """Return the action that replaces an item's whole rubric with `lines`.

    A new line comes with the number 0, and gets a number that was never used before.
    """
    most = _max_points(records, item)
    if len(lines) > MAX_LINES:
        raise UserError(f"a rubric may have at most {MAX_LINES} items")
    kept = [line.number for line in lines if line.number]
    present = {line.number for line in rubric_lines(records, item)}
    if len(set(kept)) < len(kept) or not present.issuperset(kept):
        raise UserError("that names an item which the rubric does not have")
    every = (each.action for each in records.decisions)
    earlier = [action for action in every if isinstance(action, Rubric) and action.item == item]
    used = present | {line.number for rubric in earlier for line in rubric.lines}
    fresh = count(max(used, default=0) + 1)
    checked = (
        replace(_checked_line(line, most), number=line.number or next(fresh)) for line in lines
    )
    return Rubric(item, tuple(checked), authors_lines(records, item))


def _checked_line(line: RubricLine, most: float) -> RubricLine:
    """Return a rubric line tidied. Raises UserError if it is empty, too long or beyond ±`most`."""
    text = storable_text(line.text.strip())
    if not text:
        raise UserError("each item needs words as well as points")
    if len(text) > MAX_LINE_LENGTH:
        raise UserError(f"an item is over the limit of {MAX_LINE_LENGTH:,} characters")
    if not math.isfinite(line.points) or abs(line.points) > most:
        raise UserError(f"an item may be worth from -{most:g} to {most:g}")
    return replace(line, text=text, points=round(line.points, 2))


def _max_points(records: ClassRecords, item: str) -> float:
    """Return a written item's maximum points. Raises UserError if there is no such item."""
    most = {written.name: written.points for written in records.edition.points.written}
    if item not in most:
        raise unknown_name_error("written item", item, most)
    return most[item]
