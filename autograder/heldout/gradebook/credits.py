"""Partial credit for a whole group of students whose task fails in the same way.

A credit names its members' attempts, so it stays with them when `heldout explain` regroups them.
"""

import math
from collections.abc import Collection, Sequence
from typing import Literal

from heldout.errors import UserError, unknown
from heldout.gradebook.decisions import Credit, Decision
from heldout.gradebook.grade import Grade, Mark, TaskGrade
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.standing import grade_of

# Nothing is decided about a member who is "open". "other credit" was given to another group, while
# the member was in it.
Standing = Literal["open", "credited", "other credit", "taken out", "own mark"]


def credits_in_force(records: Records) -> dict[tuple[str, str], Decision]:
    """The latest for each task and group."""
    return {
        (decision.action.task, decision.action.group): decision
        for decision in records.decisions
        if isinstance(decision.action, Credit) and not decision.undone_by
    }


def standing(
    records: Records, record: Record, task: str, group: str, attempt: int, mark: Mark | None
) -> Standing:
    """Of a member of `group`, whose `attempt` counts and has `mark` for the task."""
    if mark and not mark.stale:
        given = records.numbered[mark.decision].action
        if not isinstance(given, Credit):
            return "own mark"
        return "credited" if given.group == group else "other credit"
    counted = record.attempt(attempt)
    for _, earlier in reversed(record.actions(Credit)):
        # Another group's credit has a say only if it was about this very work.
        attempts = record.attempts if earlier.group == group else filter(None, [counted])
        numbers = {number for each in attempts for number in each.numbers}
        if earlier.task == task and numbers & {*earlier.members, *earlier.without}:
            return "open" if numbers.isdisjoint(earlier.without) else "taken out"
    return "open"


def credit(
    records: Records,
    task: str,
    group: str,
    points: float,
    students: Sequence[Record],
    without: Collection[int] = (),
) -> Credit:
    """`students` are all of the group that a person saw, and `without` the attempts left out."""
    members, left_out = {}, []
    for record in students:
        grade = grade_of(records, record)
        failed = _in_group(grade, task, group)
        if failed is None or grade.attempt is None:
            raise UserError(f"{record.id} is not in that group")
        if failed.void:
            raise UserError(f"{task} is voided, so everyone has its points")
        if grade.attempt in without:
            if standing(records, record, task, group, grade.attempt, failed.mark) != "other credit":
                left_out.append(grade.attempt)
        elif failed.score <= points <= failed.max_score:
            members[grade.attempt] = failed.score
        else:
            raise UserError(
                f"the grader gave {failed.score:g} of {failed.max_score:g}; "
                "give at least the first, and at most the second"
            )
    if not students or not math.isfinite(points):
        raise UserError("credit needs a group, and a number of points")
    if not members and not left_out:
        raise UserError("they all keep the credit that they have; tick those who get this instead")
    return Credit(task, group, round(points, 2), members, tuple(dict.fromkeys(left_out)))


def credit_alike(
    records: Records,
    example: Record,
    task: str,
    points: float,
    without: Sequence[Record] = (),
    everyone: bool = False,
) -> Credit:
    """For `example` and their group. Unless for `everyone`, it leaves out those who were taken out
    before, or have another group's credit."""
    group = _group_of(records, example, task)
    students, left_out = {}, set()
    for record in records:
        grade = grade_of(records, record)
        if (failed := _in_group(grade, task, group)) and grade.attempt:
            students[record.id] = grade.attempt
            was = standing(records, record, task, group, grade.attempt, failed.mark)
            if was in ("taken out", "other credit") and not everyone:
                left_out.add(grade.attempt)
    for record in (example, *without):
        if record.id not in students:
            raise UserError(f"{record.id} is not in that group")
    left_out = (left_out - {students[example.id]}) | {students[record.id] for record in without}
    return credit(records, task, group, points, [records[each] for each in students], left_out)


def _group_of(records: Records, record: Record, task: str) -> str:
    if task not in records.edition.points.automatic:
        raise unknown("task", task, records.edition.points.automatic)
    grade = grade_of(records, record)
    group = next((each.listed_group for each in grade.tasks if each.name == task), None)
    if group is None:
        why = f"did not fail {task}" if grade.tasks else f"has no graded work ({grade.status})"
        raise UserError(f"{record.id} {why}; name a student of the group")
    return group


def _in_group(grade: Grade, task: str, group: str) -> TaskGrade | None:
    return next((t for t in grade.tasks if (t.name, t.listed_group) == (task, group)), None)
