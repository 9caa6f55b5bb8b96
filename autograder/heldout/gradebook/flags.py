"""Why a person should look at a student's grade, and what they can do about it."""

from collections.abc import Iterator

from heldout.course.points import Points
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Choose, Confirm, Drop, Excuse
from heldout.gradebook.grade import NO_WORK, Flag, Grade
from heldout.gradebook.record import Record
from heldout.text import listed

# A flag, and the newest attempt that gives rise to it. Confirming holds until there is a newer.
_Raised = tuple[Flag, int]


def flags(record: Record, counted: Attempt | None, grade: Grade, points: Points) -> list[Flag]:
    """Those that nobody has confirmed."""
    raised = list(_after_decisions(record))
    if counted and grade.status not in ("unmatched", "excused"):
        raised += [*_whose(record, counted), *_which(record, counted)]
    if counted and grade.status == "graded":
        raised += _grading(counted, grade, points)
    found = [flag for flag, since in raised if not _is_confirmed(record, flag, since)]
    if changed := [item for item, mark in grade.marks().items() if mark.stale]:
        found.append(Flag("changed", f"{listed(changed)} changed after it was marked; look again"))
    if grade.status != "excused" and counted and counted.grading and _failed(record, counted):
        found.append(Flag("error", "the grader has not finished an attempt; grade again"))
    return found


def late_flags(record: Record, grade: Grade, rivals: list[Grade], hopes: list[Grade]) -> list[Flag]:
    """`rivals` are the other attempts that might count. With full marks, the `hopes` would."""
    untimed = [g for g in (grade, *rivals) if g.lateness and g.lateness.days is None]
    if untimed and not grade.mark:
        numbers = listed(str(each.attempt) for each in untimed)
        return [
            Flag("untimed", f"attempt {numbers} is late; give its time with 'heldout received'")
        ]
    numbers = listed(str(each.attempt) for each in hopes)
    flag = Flag("rival", f"the written answers of attempt {numbers} might earn more; look at them")
    return [flag] if hopes and not _is_confirmed(record, flag, record.newest) else []


def order_flags(record: Record, counted: Attempt, on_time: list[Attempt]) -> list[Flag]:
    """Work with no time goes by its import, which may have been long after it was handed in."""
    if counted.handin.submitted_at or record.decided(Choose):
        return []
    newer = [
        attempt.number
        for attempt in on_time
        if attempt.handin.submitted_at
        and min(attempt.numbers) > max(counted.numbers)
        and not (attempt.handin.order and counted.handin.order)
    ]
    text = f"attempt {counted.number} has no time, and may be older than {listed(map(str, newer))}"
    flag = Flag("tie", f"{text}; choose one")
    return [flag] if newer and not _is_confirmed(record, flag, max(newer)) else []


def _is_confirmed(record: Record, flag: Flag, since: int) -> bool:
    return any(
        flag.code in confirm.flags and decision.last_attempt >= since
        for decision, confirm in record.actions(Confirm)
    )


def _later(record: Record, counted: Attempt) -> list[Attempt]:
    """The attempts that would have counted, had they been graded."""
    return [] if record.decided(Choose) else record.attempts[record.attempts.index(counted) + 1 :]


def _failed(record: Record, counted: Attempt) -> bool:
    unfinished = any(attempt.status == "error" for attempt in _later(record, counted))
    return counted.status != "error" and (unfinished or counted.gradings[-1].status == "error")


def _after_decisions(record: Record) -> Iterator[_Raised]:
    for kind, code, text in (
        (Choose, "newer", "an attempt has come since one was chosen; choose again"),
        (Excuse, "excused", "excused, but has handed in work since; undo that, or confirm it"),
        (Drop, "dropped", "dropped, but has handed in work since; undo that, or drop again"),
    ):
        decisions = record.decided(kind)
        if decisions and decisions[-1].last_attempt < record.newest:
            yield Flag(code, text), record.newest
        elif kind is Drop and decisions and record.is_listed_since(decisions[-1]):
            text = "dropped, but a roster has listed them since; undo that, or drop again"
            yield Flag(code, text), 0


def _whose(record: Record, counted: Attempt) -> Iterator[_Raised]:
    passed = [each for each in record.passed if each.attempt in counted.numbers]
    if passed:
        others = listed(dict.fromkeys(student for each in passed for student in each.students))
        text = f"attempt {counted.number} came again as the work of {others}; assign it to one"
        yield Flag("passed", text), max(each.again for each in passed)
    if record.owner.standing == "unlisted":
        fits = listed(record.owner.candidates)
        yield Flag("unlisted", "not on the roster" + (f", but could be {fits}" if fits else "")), 0
    if record.owner.standing == "unnamed":
        yield Flag("unnamed", "the file's name does not say whose it is; assign it"), 0
    if record.team_unknown:
        yield Flag("team", "this looks like a team's work; name the team"), 0


def _which(record: Record, counted: Attempt) -> Iterator[_Raised]:
    for attempt in _later(record, counted)[-1:]:
        if attempt.status == "unreadable":
            text = (
                f"attempt {attempt.number} is unreadable, so the score of {counted.number} stands"
            )
            yield Flag("damaged", text), attempt.number
    rivals = [a for a in record.attempts if a is not counted and _is_tie(a, counted)]
    if rivals and not record.decided(Choose):
        numbers = listed(str(attempt.number) for attempt in rivals)
        text = (
            f"attempts {numbers} and {counted.number} came together with no times; the last counts"
        )
        yield Flag("tie", text), counted.number


def _is_tie(one: Attempt, other: Attempt) -> bool:
    undated = not any(a.is_dated or a.copies for a in (one, other))
    together = one.imported == other.imported and bool(one.submission)
    return undated and together and one.status == other.status == "graded"


def _grading(counted: Attempt, grade: Grade, points: Points) -> Iterator[_Raised]:
    if grade.tests_version != points.version:
        remedy = "grade again" if counted.submission else "its file was not kept, so grade that"
        yield (
            Flag("outdated", f"graded with another version of the tests; {remedy}"),
            counted.number,
        )
    if all(task.group in NO_WORK for task in grade.tasks):
        text = "nothing is attempted; it may be the wrong copy of the notebook"
        yield Flag("blank", text), counted.number
