"""Finding the flags of a grade, which say why a person should look, and what settles each."""

from collections.abc import Iterator, Sequence

from heldout.course.points import Points
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import (
    Adjust,
    Choose,
    Collected,
    Confirm,
    Dispute,
    Drop,
    Excuse,
    Hold,
)
from heldout.gradebook.grade import NO_WORK, Flag, Grade
from heldout.gradebook.lateness import attempt_days_late
from heldout.gradebook.stored_decisions import latest
from heldout.gradebook.student_record import StudentRecord
from heldout.text import join_first_few

# The commands that settle each status and flag, the likeliest first.
REMEDIES = {
    "unmatched": ("accept", "assign", "drop"),
    "missing": ("excuse", "adjust", "drop"),
    "unreadable": ("adjust", "excuse", "assign"),
    "error": ("grade",),
    "outdated": ("grade", "confirm"),
    "changed": ("adjust", "confirm"),
    "disputed": ("adjust", "confirm"),
    "waiting": (),
    "untimed": ("received", "extend"),
    "duplicate_file": ("assign", "confirm"),
    "tie": ("choose", "team", "confirm"),
    "newer": ("confirm", "undo"),
    "unlisted": ("assign", "merge", "confirm", "drop"),
    "team": ("team", "confirm"),
    "damaged": ("confirm",),
    "blank": ("confirm",),
}

# A flag's code and text, and the change that gave rise to it. A later Confirm dismisses it.
_Raised = tuple[str, str, int]


def flags(
    record: StudentRecord,
    counted: Attempt | None,
    rivals: Sequence[Attempt],
    grade: Grade,
    points: Points,
) -> list[Flag]:
    """Return the flags of a grade that nobody has settled.

    `rivals` are the attempts that might count, and each is flagged if its lateness is unknown.
    """
    raised = list(_newer_than_decisions(record))
    raised += [("changed", hold.why, decision.change) for decision, hold in record.actions(Hold)]
    if counted and grade.status not in ("unmatched", "excused"):
        raised += [*_owner_flags(record, counted), *_choice_flags(record, counted)]
        raised += [("disputed", each.why, change) for change, each in disputes(record).values()]
    if counted and grade.status == "graded":
        raised += _grading_flags(counted, grade, points)
    confirmed = record.actions(Confirm) if raised else []
    found = [
        Flag(code, text)
        for code, text, since in raised
        if not any(code in each.flags and decision.change >= since for decision, each in confirmed)
    ]
    if changed := [item for item, mark in grade.marks().items() if mark.stale]:
        found.append(Flag("changed", f"{join_first_few(changed)} changed after it was marked"))
    if grade.status != "excused" and counted and _is_unfinished(record, counted):
        found.append(Flag("error", "the grader has not finished an attempt"))
    if grade.status == "graded" and not grade.final_mark:
        found += _unknown_times(record, rivals)
    collected = latest(record.decisions, Collected)
    if collected and collected.advice and grade.status != "excused":
        found.append(Flag("waiting", collected.advice))
    return found


def disputes(record: StudentRecord) -> dict[str, tuple[int, Dispute]]:
    """Return the disputes that nobody has settled, by item, each with its change's number."""
    found: dict[str, tuple[int, Dispute]] = {}
    for decision in record.decisions:
        action = decision.action
        if isinstance(action, Dispute):
            found[action.item] = decision.change, action
        elif isinstance(action, Adjust):
            found.pop(action.item, None)
        elif isinstance(action, Confirm) and "disputed" in action.flags:
            found.clear()
    return found


def _later_attempts(record: StudentRecord, counted: Attempt) -> list[Attempt]:
    """Return the attempts after the counted one, or none if a person chose which counts."""
    return [] if record.actions(Choose) else record.attempts[record.attempts.index(counted) + 1 :]


def _is_unfinished(record: StudentRecord, counted: Attempt) -> bool:
    """Return whether the grader failed to regrade the counted attempt, or to grade a later one."""
    if counted.status == "error":  # which its status says already
        return False
    later = (attempt.status for attempt in _later_attempts(record, counted))
    return "error" in (counted.gradings[-1].status, *later)


def _newer_than_decisions(record: StudentRecord) -> Iterator[_Raised]:
    """Yield a flag if work came after the student was excused or dropped, or an attempt chosen."""
    for kind, code, what in (
        (Choose, "tie", "an attempt was chosen"),
        (Excuse, "newer", "being excused"),
        (Drop, "newer", "being dropped"),
    ):
        changes = [each.change for each in record.decisions if isinstance(each.action, kind)]
        if changes and changes[-1] < record.newest:
            yield code, f"work has come since {what}", record.newest


def _owner_flags(record: StudentRecord, counted: Attempt) -> Iterator[_Raised]:
    """Yield flags for doubt about the owner: a duplicate file, no roster entry, an unknown team."""
    if duplicates := [each for each in record.duplicates if each.attempt in counted.numbers]:
        others = join_first_few(
            dict.fromkeys(student for each in duplicates for student in each.students)
        )
        text = f"the file of attempt {counted.number} also came as the work of {others}"
        yield "duplicate_file", text, max(each.change for each in duplicates)
    if record.listing == "unlisted":
        unnamed = record.person.values("unnamed")
        text = "the file's name does not say whose it is" if unnamed else "not on the roster"
        could_be = join_first_few(record.suggestions)
        yield "unlisted", text + (could_be and f", but could be {could_be}"), 0
    if record.team_unknown:
        yield "team", "this looks like a team's work, whose other members are not known", 0


def _choice_flags(record: StudentRecord, counted: Attempt) -> Iterator[_Raised]:
    """Yield the flags that doubt whether the right attempt counts, unless a person chose it."""
    if record.actions(Choose):
        return
    for last in _later_attempts(record, counted)[-1:]:
        if last.status == "unreadable":
            text = f"attempt {last.number} is unreadable, so attempt {counted.number} counts"
            yield "damaged", text, last.arrival[0]
    if rivals := [a for a in record.attempts if a is not counted and _is_tie(record, counted, a)]:
        numbers = join_first_few(str(attempt.number) for attempt in rivals)
        text = f"attempt {counted.number} has no time, and may be older than {numbers}"
        yield "tie", text, max(attempt.arrival[0] for attempt in rivals)
    if record.parted_from:
        names = join_first_few(record.parted_from)
        text = f"{names} shared attempt {counted.number}, but has a later one"
        yield "tie", text, counted.arrival[0]


def _is_tie(record: StudentRecord, counted: Attempt, other: Attempt) -> bool:
    """Return whether it is unclear if the counted attempt, having no time, came after `other`."""
    if counted.handin.submitted_at or not counted.status == other.status == "graded":
        return False
    if other.handin.submitted_at:
        is_late = any(attempt_days_late(record, other, each) for each in record.allowances)
        is_ordered = other.handin.order and counted.handin.order
        return other.arrival > counted.arrival and not is_late and not is_ordered
    came_together = other.changes[0] == counted.changes[0] and bool(other.submission)
    return came_together and not any(a.is_dated or a.copies for a in (counted, other))


def _grading_flags(counted: Attempt, grade: Grade, points: Points) -> Iterator[_Raised]:
    """Yield flags for work that was graded with other tests, or in which nothing is attempted."""
    if grade.tests_version != points.version:
        yield "outdated", "graded with another version of the tests", counted.arrival[0]
    if all(task.group in NO_WORK for task in grade.tasks):
        text = "nothing is attempted; it may be the wrong copy of the notebook"
        yield "blank", text, counted.arrival[0]


def _unknown_times(record: StudentRecord, rivals: Sequence[Attempt]) -> Iterator[Flag]:
    """Yield a flag wherever the late penalty depends on a hand-in time that is not known."""
    days = [
        (a, each, attempt_days_late(record, a, each)) for a in rivals for each in record.allowances
    ]
    if untimed := dict.fromkeys(str(attempt.number) for attempt, _, late in days if late is None):
        yield Flag(
            "untimed", f"attempt {join_first_few(untimed)} may be late, and its time is not known"
        )
    for earlier in {each.waits_for for _, each, late in days if late and each.percent} - {""}:
        yield Flag("untimed", f"slip days may be left or not: a time in {earlier} is not known")
