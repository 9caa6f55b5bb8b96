"""From a student's record to their grade: which work counts, and what people made of it."""

from heldout.gradebook.attempts import Attempt, Grading
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Choose, Excuse
from heldout.gradebook.flags import flags, late_flags, order_flags
from heldout.gradebook.grade import BLOCKING, RESULT_FORMAT, Grade
from heldout.gradebook.lateness import Allowance, allowance_of, attempt_days, lateness_of
from heldout.gradebook.marks import add_marks, replies
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.repairs import add_repairs
from heldout.gradebook.scoring import ungraded
from heldout.gradebook.stored import automatic_grade
from heldout.messages import say
from heldout.text import listed

_NOT_RUN = "it has not been run yet; give the 'heldout grade' command again"


def allowance(records: Records, record: Record) -> Allowance | None:
    """How late the student may be, given the slip days that earlier assignments took."""
    used = 0
    for earlier in records.earlier if records.slip_days else ():
        theirs = earlier.get(record.id)
        if theirs and records.lasts(record.owner.claim) and not theirs.decided(Excuse):
            then = allowance_of(earlier, theirs, used)
            counted = _counted(earlier, theirs, then)
            if then and counted and counted.status == "graded":
                used += lateness_of(counted, then, 0).slip_used
    return allowance_of(records, record, used)


def counted_attempt(records: Records, record: Record) -> Attempt | None:
    return _counted(records, record, allowance(records, record))


def _counted(records: Records, record: Record, allowed: Allowance | None) -> Attempt | None:
    """The one that a person chose, or else the latest that could be graded, or else the latest.

    A late one that earns less than an earlier one does not replace it.
    """
    for _, choice in reversed(record.actions(Choose)):
        if attempt := record.attempt(choice.attempt):
            return attempt
    best, *later = _contenders(record, allowed) or record.attempts[-1:] or [None]
    for attempt in later:
        ours, theirs = (_graded(records, record, each, allowed) for each in (best, attempt))
        gain = round(_worth(theirs) - _worth(ours), 2)
        # The same answers again are not worth a slip day.
        is_new = [part.answer for part in theirs.written] != [part.answer for part in ours.written]
        if gain > 0 or (gain == 0 and is_new):
            best = attempt
    return best


def _contenders(record: Record, allowed: Allowance | None) -> list[Attempt | None]:
    """Of those that were graded: the last that was on time, and then the late ones."""
    on_time = _on_time(record, allowed)
    late = [a for a in record.attempts if a.status == "graded" and a not in on_time]
    return [*on_time[-1:], *late]


def _on_time(record: Record, allowed: Allowance | None) -> list[Attempt]:
    graded = (attempt for attempt in record.attempts if attempt.status == "graded")
    return [attempt for attempt in graded if not allowed or attempt_days(attempt, allowed) == 0]


def _worth(grade: Grade, hopeful: bool = False) -> float:
    """To compare attempts by. A written answer with no mark is taken to be right.

    So is one whose mark was given to other words, if we are `hopeful`.
    """
    points = sum(task.mark.points if task.mark else task.score for task in grade.tasks)
    for part in grade.written:
        if part.mark and not part.mark.stale:
            points += part.mark.points
        elif part.answer:
            points += part.mark.points if part.mark and not hopeful else part.max_score
    return points - (grade.lateness.penalty if grade.lateness else 0)


def grade_of(records: Records, record: Record) -> Grade:
    """A pure function of the record, the allowance and what the gradebook never changes."""
    allowed = allowance(records, record)
    counted = _counted(records, record, allowed)
    grade = _graded(records, record, counted, allowed)
    grade.replies = list(replies(records, record))
    grade.flags = flags(record, counted, grade, records.edition.points)
    if counted and grade.status == "graded":
        others = [] if record.decided(Choose) or grade.mark else _contenders(record, allowed)
        rivals = [_graded(records, record, a, allowed) for a in others if a is not counted]
        hopes = [r for r in rivals if round(_worth(r, hopeful=True) - _worth(grade), 2) > 0]
        grade.flags += late_flags(record, grade, rivals, hopes)
        grade.flags += order_flags(record, counted, _on_time(record, allowed))
        grade.notes += _notes(records.book, record, counted, grade)
        if counted.grading and (searches := records.explanations.get(counted.grading.run or 0)):
            add_repairs(records.book, searches, records.release, grade)
    if not any(flag.code in BLOCKING for flag in grade.flags):
        grade.total = total_of(grade)
    return grade


def _graded(
    records: Records, record: Record, attempt: Attempt | None, allowed: Allowance | None
) -> Grade:
    """What the student has if `attempt` counts."""
    grade = _before_marks(records, record, attempt)
    if grade.status in ("unmatched", "excused"):
        return grade
    add_marks(records, record, attempt, grade)
    if allowed and grade.status == "graded":
        grade.lateness = lateness_of(attempt, allowed, grade.max_total)
        grade.late = grade.lateness.days != 0
        # A total that a person set is final.
        grade.lateness.penalty *= not grade.mark
    return grade


def earlier_gradings(records: Records, record: Record) -> list[tuple[Attempt, Grading]]:
    """What the student's result has been, oldest first, without what it is now.

    Regrading an attempt that a newer one had already replaced changed nothing for the student.
    """
    counted = counted_attempt(records, record)
    found = [(a, g) for top in record.attempts for a in (top, *top.copies) for g in a.gradings]
    earlier, newest = [], 0
    for attempt, grading in sorted(found, key=lambda pair: pair[1].number):
        matters = grading.old_result or grading is attempt.gradings[0] or attempt.number >= newest
        newest = max(newest, attempt.number if grading.status == "graded" else 0)
        if counted and grading == counted.grading:
            continue
        if matters or attempt is counted:
            earlier.append((attempt, grading))
    return earlier


def owned(grade: Grade, record: Record, attempt: Attempt | None) -> Grade:
    """`grade` with whose it is, and when it came."""
    grade.format, grade.student, grade.name = RESULT_FORMAT, record.id, record.owner.name
    if attempt:
        grade.attempt, grade.late = attempt.number, attempt.handin.late
        grade.submitted_at = attempt.handin.submitted_at
        grade.notes = [*attempt.handin.notes, *grade.notes]
    return grade


def _before_marks(records: Records, record: Record, counted: Attempt | None) -> Grade:
    points, owner = records.edition.points, record.owner
    if excuses := record.decided(Excuse):
        grade = ungraded(points, "excused", excuses[-1].reason)
    elif owner.standing == "unmatched":
        who = f"{owner.id} ({owner.name})" if owner.name else owner.id
        fits = listed(owner.candidates)
        why = f"could belong to {fits}" if fits else "is not on the roster"
        grade = ungraded(points, "unmatched", f"{who} {why}")
    elif counted is None:
        maybe = f"no sure match; see the unmatched {listed(record.maybe)}"
        grade = ungraded(points, "missing", maybe if record.maybe else "nothing handed in")
    elif counted.grading is None:
        grade = ungraded(points, "error", _NOT_RUN)
    else:
        grade = automatic_grade(records.book, counted.grading)
    # An old result has only its own parts, and no such field.
    written = sum(item.max_score for item in grade.written)
    grade.max_total = grade.max_score + written if grade.tasks else points.max_total
    return owned(grade, record, counted)


def total_of(grade: Grade) -> float | None:
    if grade.mark:
        return grade.mark.points
    if grade.status != "graded" or not all(item.mark for item in grade.written):
        return None
    tasks = sum(task.mark.points if task.mark else task.score for task in grade.tasks)
    earned = tasks + sum(item.mark.points for item in grade.written if item.mark)
    return round(max(0, earned - (grade.lateness.penalty if grade.lateness else 0)), 2)


def _notes(book: Gradebook, record: Record, counted: Attempt, grade: Grade) -> list[str]:
    """For the student, who would otherwise wonder which upload this is."""
    notes: list[str] = [say("Matched to the roster by name")] if record.by_name else []
    last = record.attempts[-1]
    if last is not counted and last.status == "unreadable" and last.grading:
        reason = automatic_grade(book, last.grading).reason
        notes.append(
            say(
                "A later upload can't be graded, so this earlier one counts: {reason}",
                reason=reason,
            )
        )
    elif last is not counted and last.status == "graded" and not record.decided(Choose):
        notes.append(say("A late upload would not earn more, so this one counts."))
    if grade.lateness and grade.lateness.days:
        late = grade.lateness
        slips = say(", slip days used: {n}", n=late.slip_used) if late.slip_used else ""
        notes.append(
            say(
                "Days late: {days}{slips}. Points taken off: {points:g}.",
                days=late.days,
                slips=slips,
                points=late.penalty,
            )
        )
    return notes
