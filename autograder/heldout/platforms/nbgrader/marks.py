"""Merging one student's marks and comments in formgrader with those in heldout.

Each side is compared with what it had at the last synchronisation. Whichever has changed wins. If
both have, both are left as they are, and there is no total until a person chooses. In the names
here, "theirs" is formgrader's and "ours" is heldout's.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

import msgspec
from msgspec.structs import replace

from heldout.errors import UserError
from heldout.gradebook import deciding
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Action, Adjust, Comment, Dispute
from heldout.gradebook.flags import disputes
from heldout.gradebook.grade import TOTAL, Grade, Mark, TaskGrade, WrittenGrade
from heldout.gradebook.student_record import StudentRecord
from heldout.platforms.nbgrader.database import StudentRows
from heldout.text import printable_line, storable_text


class Box(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The mark and comment that one item has, in formgrader or in heldout."""

    points: float | None = None  # with any extra credit
    comment: str = ""
    is_doubted: bool = False  # the points need a second look

    def __str__(self) -> str:
        points = "no mark" if self.points is None else f"{self.points:g}"
        return f"{points} ({printable_line(self.comment, 200)})" if self.comment else points


_EMPTY = Box()


class SyncedStudent(msgspec.Struct, omit_defaults=True):
    """What each side had for one student at the last synchronisation, without empty boxes."""

    notebook: str = ""  # the id of nbgrader's row, which differs if that has been made anew
    grading: int = 0  # the number of the grading that formgrader showed
    theirs: dict[str, Box] = {}
    ours: dict[str, Box] = {}
    written: dict[str, float] = {}  # when heldout last changed each of formgrader's boxes
    extension: float = 0  # in seconds
    their_due: datetime | None = None  # the student's own due date, as last taken from nbgrader
    fingerprint: str = ""  # of their record
    signature: str = ""  # of their submitted folder
    submission: str = ""  # the gradebook's id for the files in it


def formgrader_boxes(rows: StudentRows) -> dict[str, Box]:
    """Return the marks and comments that formgrader has, by item."""
    boxes = {}
    for item, row in rows.grades.items():
        points, extra = row["manual_score"], row["extra_credit"]
        points = row["auto_score"] if points is None and extra else points
        comment = storable_text(rows.comments[item]["manual_comment"] or "").strip()
        if points is not None:
            boxes[item] = Box(round(points + (extra or 0), 2), comment, row["needs_manual_grade"])
        elif comment:
            boxes[item] = Box(None, comment)
    return boxes


def boxes_with_total(rows: StudentRows, after_penalty: Callable[[float], float]) -> dict[str, Box]:
    """Return formgrader's boxes, and their sum as the total if every item is marked.

    This is for work that can't be read, which has only a total in heldout.
    """
    boxes = formgrader_boxes(rows)
    points = [box.points for box in boxes.values() if box.points is not None]
    if len(points) == len(rows.grades):
        comment = "\n\n".join(f"`{i}`: {box.points:g}. {box.comment}" for i, box in boxes.items())
        boxes[TOTAL] = Box(round(after_penalty(sum(points)), 2), comment.strip())
    return boxes


def heldout_boxes(grade: Grade) -> dict[str, Box]:
    """Return the marks and comments that heldout has, by item."""

    def box(mark: Mark | None, comment: str) -> Box:
        words = "\n\n".join(filter(None, [mark.reason.strip() if mark else "", comment]))
        return Box(mark.points, words, mark.stale) if mark else Box(None, words)

    boxes = {name: box(part.mark, part.comment) for name, part in _graded_items(grade).items()}
    boxes = boxes or {TOTAL: box(grade.mark, "")}
    return {item: each for item, each in boxes.items() if each != _EMPTY}


def _graded_items(grade: Grade) -> dict[str, TaskGrade | WrittenGrade]:
    """Return a grade's tasks and written answers, by name."""
    return {task.name: task for task in grade.tasks} | {w.name: w for w in grade.written}


def grading_of(record: StudentRecord, grade: Grade) -> int:
    """Return the number of the counted attempt's grading, or 0 if it has none.

    The number changes whenever a marker would be shown different work.
    """
    attempt = record.attempt(grade.attempt)
    return attempt.grading.number if attempt and attempt.grading else 0


def read_marks(
    records: ClassRecords,
    record: StudentRecord,
    theirs: dict[str, Box],
    agreed: SyncedStudent,
    loaded_at: Mapping[str, float],
) -> Iterator[Action]:
    """Yield decisions for what has changed in formgrader, and a Dispute where the sides clash.

    `loaded_at` has the time at which the marker loaded each item that they have just saved.
    """
    grade = records.grade(record)
    if not grade.attempt or grade.status not in ("graded", "unreadable"):
        return
    ours, disputed = heldout_boxes(grade), disputes(record)
    is_other_work = agreed.grading not in (0, grading_of(record, grade))
    for item in _graded_items(grade) or [TOTAL]:
        new, old, own, own_before = (
            side.get(item, _EMPTY) for side in (theirs, agreed.theirs, ours, agreed.ours)
        )
        is_marked = new.points != old.points or (old.is_doubted and not new.is_doubted)
        if not is_marked and new.comment == old.comment:
            continue
        is_unseen = loaded_at.get(item, time.time()) < agreed.written.get(item, 0)
        clashes = (
            is_marked and (is_other_work or own.points not in (own_before.points, new.points)),
            new.comment != old.comment and own.comment not in (own_before.comment, new.comment),
            is_unseen and (new.points, new.comment) != (own.points, own.comment),
            item in disputed and not is_marked,
        )
        if any(clashes):
            why = f"{item} was changed on both sides: formgrader has {new}, and heldout has {own}"
            yield Dispute(item, grade.attempt, why)
            continue
        comment = new.comment if new.comment != old.comment or item in disputed else own.comment
        try:
            yield from _decisions_for_box(
                records, record, grade, item, replace(new, comment=comment), is_marked
            )
        except UserError as error:
            yield Dispute(item, grade.attempt, f"formgrader has {new}, but {error}")
        if is_marked and new.is_doubted:
            yield Dispute(item, grade.attempt, f"{item} changed after it was marked in formgrader")


def _decisions_for_box(
    records: ClassRecords, record: StudentRecord, grade: Grade, item: str, box: Box, is_marked: bool
) -> Iterator[Action]:
    """Yield the decisions that give an item a box's comment and, if `is_marked`, its points."""
    mark, part = grade.marks().get(item), _graded_items(grade).get(item)
    points = box.points if is_marked else mark.points if mark else None
    old = records.numbered[mark.decision].action if mark else None
    if isinstance(old, Adjust) and not is_marked:  # keep its ticks and its staleness
        yield replace(old, comment=box.comment)
    elif mark or points is not None:
        new = deciding.adjust(records, record, item, points, bool(old and old.named()), bonus=True)
        ticks = old.ticks if isinstance(old, Adjust) and mark and mark.points == points else None
        yield replace(new, comment=box.comment, ticks=ticks)
    alone = box.comment if points is None else ""
    if part and part.comment != alone:
        yield Comment(item, grade.attempt or 0, alone)


def write_marks(
    record: StudentRecord, grade: Grade, rows: StudentRows, agreed: SyncedStudent
) -> None:
    """Give formgrader heldout's scores, marks and comments, except where the two are in dispute."""
    ours, disputed, parts = heldout_boxes(grade), disputes(record), _graded_items(grade)
    scores = {task.name: task.score for task in grade.tasks}
    before = formgrader_boxes(rows)
    for item, row in rows.grades.items():
        box, row["auto_score"] = ours.get(item, _EMPTY), scores.get(item)
        if item in parts and item not in disputed:
            theirs = before.get(item, _EMPTY)
            is_extra_only = row["manual_score"] is None and box.is_doubted
            if box.points != theirs.points or is_extra_only:
                most = parts[item].max_score
                row["manual_score"] = box.points and min(box.points, most)
                row["extra_credit"] = round(max(0, (box.points or 0) - most), 2) or None
            if box.comment != theirs.comment:
                rows.comments[item]["manual_comment"] = box.comment or None
            if box != theirs:
                agreed.written[item] = time.time()
        is_empty = row["manual_score"] is None and row["auto_score"] is None
        row["needs_manual_grade"] = is_empty or box.is_doubted or item in disputed
    agreed.ours, agreed.grading = ours, grading_of(record, grade)
