"""Working out a student's grade from their record: which attempt counts, and its total."""

from heldout.gradebook.attempts import Attempt, Grading
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Choose, Excuse
from heldout.gradebook.editions import read_edition
from heldout.gradebook.flags import flags
from heldout.gradebook.grade import RESULT_FORMAT, Flag, Grade
from heldout.gradebook.lateness import attempt_days_late, lateness_of, platform_penalty
from heldout.gradebook.marks import attach_marks
from heldout.gradebook.regrades import regrade_requests
from heldout.gradebook.repairs import attach_repairs
from heldout.gradebook.scoring import ungraded
from heldout.gradebook.stored_gradings import automatic_grade
from heldout.gradebook.student_record import StudentRecord
from heldout.messages import say
from heldout.text import join_first_few

_NOT_RUN = "it has not been run yet; give the 'heldout grade' command again"


def grade_of(book: Gradebook, record: StudentRecord) -> Grade:
    """Work out a student's whole grade from their record. Every view's total comes from here."""
    counted, points = counted_attempt(book, record), read_edition(book, record.edition).points
    grade = _marked_grade(book, record, counted)
    grade.replies = [
        (regrade.item, text)
        for regrade in regrade_requests(record)
        for _, text in regrade.replies
        if text
    ]
    grade.flags = flags(record, counted, contenders(record), grade, points)
    if counted and counted.grading and grade.status == "graded":
        if record.allowances:
            grade.lateness = lateness_of(record, counted, record.allowances[0], grade.max_total)
            grade.late = grade.lateness.days != 0
            grade.lateness.penalty *= not grade.final_mark
            grade.flags += _outdated_penalty(record, counted, grade)
        grade.notes += _notes(book, record, counted, grade)
        attach_repairs(
            book, record.searches.get(counted.grading.run or 0, {}), record.release, grade
        )
    is_marked = grade.status == "graded" and all(part.mark for part in grade.written)
    if not grade.holding_flag and (is_marked or grade.final_mark):
        penalty = grade.lateness.penalty if grade.lateness else 0
        grade.total = round(max(0, points_before_penalty(grade) - penalty), 2)
    return grade


def _outdated_penalty(record: StudentRecord, counted: Attempt, grade: Grade) -> list[Flag]:
    """Return a flag if nbgrader's late penalty was for other points or another due date."""
    own = record.allowances[0]
    penalty = platform_penalty(record, counted, own) if grade.late else None
    now = round(points_before_penalty(grade), 2), own.due
    if penalty and not grade.final_mark and (penalty.earned, penalty.due) != now:
        return [Flag("waiting", "nbgrader has yet to say what being late costs now")]
    return []


def points_before_penalty(grade: Grade) -> float:
    """Return a grade's points before any late penalty, with full points where a mark is awaited."""
    if grade.final_mark:
        return grade.final_mark.points
    marks = grade.marks()
    parts = [(task.name, task.score, task.max_score) for task in grade.tasks]
    parts += [(w.name, w.max_score if w.answer else 0, w.max_score) for w in grade.written]
    return sum(
        unmarked if name not in marks else most if marks[name].stale else marks[name].points
        for name, unmarked, most in parts
    )


def contenders(record: StudentRecord) -> list[Attempt]:
    """Return the attempts that might count, oldest first.

    That is the one that a person chose, or else the last one on time and all the late ones.
    """
    for _, choice in reversed(record.actions(Choose)):
        if attempt := record.attempt(choice.attempt):
            return [attempt]
    on_time: list[Attempt] = []
    late: list[Attempt] = []
    for attempt in record.attempts:
        if attempt.status == "graded":
            is_late = any(
                attempt_days_late(record, attempt, each) != 0 for each in record.allowances
            )
            (late if is_late else on_time).append(attempt)
    return [*on_time[-1:], *late]


def counted_attempt(book: Gradebook, record: StudentRecord) -> Attempt | None:
    """Return the contender that can earn the most, or else the latest attempt, if there is one.

    It may still await marks. If those bring it below another contender, that one takes its place
    and is marked in turn. So there is a total only once no other attempt could beat it.
    """
    candidates = contenders(record) or record.attempts[-1:]
    if len(candidates) < 2:
        return next(iter(candidates), None)

    def prospect(attempt: Attempt) -> tuple[float, int]:
        """Return a sort key: the most that an attempt can earn after penalties, and a tie-break."""
        # A team has one counted attempt, so each member's record must give the same answer.
        grade = _marked_grade(book, record, attempt, shared_only=len(record.allowances) > 1)
        lates = [lateness_of(record, attempt, each, grade.max_total) for each in record.allowances]
        penalty = 0 if grade.final_mark else sum(late.penalty for late in lates) / len(lates)
        awaits_marks = any(part.answer and part.status != "marked" for part in grade.written)
        place = candidates.index(attempt)
        # In a tie the earlier counts, which saves slip days, unless new answers await a marker.
        is_new = awaits_marks and answers(attempt) != answers(candidates[0])
        return round(points_before_penalty(grade) - penalty, 2), place if is_new else -place

    def answers(attempt: Attempt) -> list[str]:
        return [part.answer for part in _unmarked_grade(book, record, attempt).written]

    return max(candidates, key=prospect)


def points_earned(book: Gradebook, record: StudentRecord, attempt: Attempt) -> float:
    """Return `points_before_penalty` as it would be if `attempt` counted."""
    return round(points_before_penalty(_marked_grade(book, record, attempt)), 2)


def slip_days_used(book: Gradebook, record: StudentRecord) -> int | None:
    """Return how many slip days the student's work takes, or None if its time is not known."""
    if not record.allowances or record.actions(Excuse):
        return 0
    if all(attempt_days_late(record, a, record.allowances[0]) == 0 for a in contenders(record)):
        return 0
    grade = grade_of(book, record)
    if any(flag.code == "untimed" for flag in grade.flags):
        return None
    return grade.lateness.slip_used if grade.lateness else 0


def _marked_grade(
    book: Gradebook, record: StudentRecord, attempt: Attempt | None, shared_only: bool = False
) -> Grade:
    """Return the grade that `attempt` would give, with marks but before flags and lateness."""
    grade = _unmarked_grade(book, record, attempt)
    if grade.status not in ("unmatched", "excused"):
        attach_marks(record, attempt, grade, shared_only)
    return grade


def _unmarked_grade(book: Gradebook, record: StudentRecord, attempt: Attempt | None) -> Grade:
    """Return the grade that `attempt` would give before marks, or one that says why it has none."""
    points = read_edition(book, record.edition).points
    if excuses := record.actions(Excuse):
        grade = ungraded(points, "excused", excuses[-1][0].reason)
    elif record.listing == "unmatched":
        who = f"{record.id} ({record.name})" if record.name else record.id
        could_be = join_first_few(record.suggestions)
        why = f"could belong to {could_be}" if could_be else "is not on the roster"
        grade = ungraded(points, "unmatched", f"{who} {why}")
    elif attempt is None:
        maybe = f"no sure match; see the unmatched {join_first_few(record.suggested_for)}"
        grade = ungraded(points, "missing", maybe if record.suggested_for else "nothing handed in")
    elif attempt.grading is None:
        grade = ungraded(points, "error", _NOT_RUN)
    else:
        grade = automatic_grade(book, attempt.grading)
    return fill_in_owner(grade, record, attempt)


def fill_in_owner(grade: Grade, record: StudentRecord, attempt: Attempt | None) -> Grade:
    """Fill in whose `grade` is and when it came, and return it."""
    grade.format, grade.student, grade.name = RESULT_FORMAT, record.id, record.name
    if attempt:
        grade.attempt, grade.late = attempt.number, attempt.handin.late
        grade.submitted_at = attempt.handin.submitted_at
        grade.notes = [*attempt.handin.notes, *grade.notes]
    return grade


def earlier_gradings(
    record: StudentRecord, counted: Attempt | None
) -> list[tuple[Attempt, Grading]]:
    """Return the student's past gradings, oldest first, without the one that counts now.

    A regrading of an attempt that a newer one had already replaced is left out, since it changed
    nothing for the student.
    """
    found = [(a, g) for top in record.attempts for a in (top, *top.copies) for g in a.gradings]
    earlier, newest = [], 0
    for attempt, grading in sorted(found, key=lambda pair: pair[1].number):
        is_first = grading is attempt.gradings[0] or not attempt.submission
        matters = is_first or attempt.number >= newest or attempt is counted
        newest = max(newest, attempt.number if grading.status == "graded" else 0)
        if matters and not (counted and grading == counted.grading):
            earlier.append((attempt, grading))
    return earlier


def _notes(book: Gradebook, record: StudentRecord, counted: Attempt, grade: Grade) -> list[str]:
    """Return notes that tell the student why this attempt counts, and what lateness cost."""
    notes: list[str] = []
    last = record.attempts[-1]
    if last is not counted and last.status == "unreadable" and last.grading:
        reason = automatic_grade(book, last.grading).reason
        notes.append(
            say(
                "A later upload can't be graded, so this earlier one counts: {reason}",
                reason=reason,
            )
        )
    elif last is not counted and last.status == "graded" and not record.actions(Choose):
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
