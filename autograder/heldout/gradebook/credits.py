"""Partial credit for a whole group of students whose task fails in the same way."""

import math
from collections.abc import Collection, Sequence

from heldout.errors import UserError
from heldout.gradebook.decisions import Credit, Decision
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.standing import grade_of


def credits_in_force(records: Records) -> dict[tuple[str, str], Decision]:
    """The latest for each task and group."""
    return {
        (decision.action.task, decision.action.group): decision
        for decision in records.decisions
        if isinstance(decision.action, Credit) and not decision.undone_by
    }


def is_taken_out(record: Record, credit: Credit) -> bool:
    return any(n in credit.without for attempt in record.attempts for n in attempt.numbers)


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
        failed = next((t for t in grade.tasks if (t.name, t.group) == (task, group)), None)
        if failed is None or grade.attempt is None:
            raise UserError(f"{record.id} is not in that group")
        if failed.void:
            raise UserError(f"{task} is voided, so everyone has its points")
        if grade.attempt in without:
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
    return Credit(task, group, round(points, 2), members, tuple(dict.fromkeys(left_out)))
