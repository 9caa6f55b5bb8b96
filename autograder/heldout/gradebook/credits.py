"""Partial credit for a whole group of students whose task fails in the same way.

A credit names its members' attempts, so it stays with them when `heldout explain` regroups them.
"""

import math
from collections.abc import Collection, Sequence
from typing import Literal

from heldout.errors import UserError, unknown_name_error
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Credit, CreditSlips
from heldout.gradebook.grade import Grade, TaskGrade
from heldout.gradebook.marks import basis_of
from heldout.gradebook.stored_decisions import Decision, actions
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.summaries import Summary

# Nothing is decided about a member who is "open". "other credit" was given to another group, while
# the member was in it.
Membership = Literal["open", "credited", "other credit", "taken out", "own mark"]


def credits_in_force(records: ClassRecords) -> dict[tuple[str, str], Decision]:
    """Return the latest credit for each task and group."""
    return {(given.task, given.group): d for d, given in actions(records.decisions, Credit)}


def membership(records: ClassRecords, summary: Summary, task: str) -> Membership:
    """Return where a student stands in a failed task's group: credited, taken out, and so on."""
    record, group, mark = records[summary.student], summary.failures[task], summary.marks.get(task)
    given = records.numbered[mark.decision].action if mark and not mark.stale else None
    if given and not isinstance(given, CreditSlips):  # any other mark overrides slip credit
        if not isinstance(given, Credit):
            return "own mark"
        return "credited" if given.group == group else "other credit"
    counted = record.attempt(summary.attempt)
    for _, earlier in reversed(record.actions(Credit)):
        # Another group's credit has a say only if it was about this very work.
        attempts = record.attempts if earlier.group == group else filter(None, [counted])
        numbers = {number for each in attempts for number in each.numbers}
        if earlier.task == task and not numbers.isdisjoint(earlier.attempt_numbers()):
            return "open" if numbers.isdisjoint(earlier.without) else "taken out"
    return "open"


def joined_since_credit(records: ClassRecords) -> list[tuple[str, str]]:
    """Return each student, with the task, who has joined a group since it was given credit."""
    credited = credits_in_force(records)
    return [
        (summary.student, task)
        for summary in (records.summaries.values() if credited else ())
        for task, group in summary.failures.items()
        if (task, group) in credited and membership(records, summary, task) == "open"
    ]


def credit(
    records: ClassRecords,
    task: str,
    group: str,
    points: float,
    students: Sequence[StudentRecord],
    without: Collection[int] = (),
) -> Credit:
    """Return the action that gives `points` for `task` to the `students` of one failure group.

    `students` is the group as a person saw it, and `without` has the attempts that they took out.
    """
    members, left_out, title = {}, [], group
    for record in students:
        grade = records.grade(record)
        failed = _task_in_group(grade, task, group)
        basis = basis_of(grade, record.attempt(grade.attempt), task)
        if failed is None or basis is None or grade.attempt is None:
            raise UserError(f"{record.id} is not in that group")
        title = failed.group_title
        if failed.void:
            raise UserError(f"{task} is voided, so everyone has its points")
        if grade.attempt in without:
            if membership(records, records.summaries[record.id], task) != "other credit":
                left_out.append(grade.attempt)
        elif failed.score <= points <= failed.max_score:
            members[grade.attempt] = basis
        else:
            raise UserError(
                f"the grader gave {failed.score:g} of {failed.max_score:g}; "
                "give at least the first, and at most the second"
            )
    if not students or not math.isfinite(points):
        raise UserError("credit needs a group, and a number of points")
    if not members and not left_out:
        raise UserError("they all keep the credit that they have; tick those who get this instead")
    return Credit(
        task, group, str(title), round(points, 2), members, tuple(dict.fromkeys(left_out))
    )


def credit_same_failure(
    records: ClassRecords,
    example: StudentRecord,
    task: str,
    points: float,
    without: Sequence[StudentRecord] = (),
    everyone: bool = False,
) -> Credit:
    """Return the action that gives `points` to all who fail `task` in the same way as `example`.

    Unless it is for `everyone`, it leaves out those who were taken out before, or have another
    group's credit.
    """
    group = _group_of(records, example, task)
    students, left_out = {}, set()
    for student, summary in records.summaries.items():
        if summary.failures.get(task) == group and summary.attempt:
            students[student] = summary.attempt
            if membership(records, summary, task) in ("taken out", "other credit") and not everyone:
                left_out.add(summary.attempt)
    for record in (example, *without):
        if record.id not in students:
            raise UserError(f"{record.id} is not in that group")
    left_out = (left_out - {students[example.id]}) | {students[record.id] for record in without}
    return credit(records, task, group, points, [records[each] for each in students], left_out)


def _group_of(records: ClassRecords, record: StudentRecord, task: str) -> str:
    """Return a student's failure group for `task`. Raises UserError if they did not fail it."""
    if task not in records.edition.points.automatic:
        raise unknown_name_error("task", task, records.edition.points.automatic)
    grade = records.grade(record)
    group = next((each.listed_group for each in grade.tasks if each.name == task), None)
    if group is None:
        why = f"did not fail {task}" if grade.tasks else f"has no graded work ({grade.status})"
        raise UserError(f"{record.id} {why}; name a student of the group")
    return group


def _task_in_group(grade: Grade, task: str, group: str) -> TaskGrade | None:
    """Return the grade's `task` if it is in that failure group, or else None."""
    return next((t for t in grade.tasks if (t.name, t.listed_group) == (task, group)), None)
