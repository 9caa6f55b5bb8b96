"""Partial credit for slips, which are failing functions that one small edit makes right.

A credit names the attempts that a person was shown, so a later search moves no grade.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from heldout.errors import UserError
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Basis, CreditSlips
from heldout.gradebook.marks import basis_of
from heldout.gradebook.stored_decisions import actions
from heldout.progress import with_progress


class Slip(msgspec.Struct, frozen=True):
    """A student's failing function that one small edit makes right."""

    student: str
    task: str
    attempt: int
    basis: Basis
    edit: str  # the title of its repair
    credit: float | None  # what an earlier credit for slips gives it


def find_slips(records: ClassRecords) -> list[Slip]:
    """Return the slips in the counted attempts, except in tasks with another mark or credit."""
    failing = [r.id for r in records if r.searches and records.summaries[r.id].failures]
    students = with_progress(failing, len(failing), "Looking for slips")
    return [slip for student in students for slip in _slips_of(records, student)]


def _slips_of(records: ClassRecords, student: str) -> Iterator[Slip]:
    """Yield one student's slips, except in tasks that have another mark or credit."""
    record = records[student]
    grade = records.grade(record)
    for task in grade.failed_functions:
        mark, basis = task.mark, basis_of(grade, record.attempt(grade.attempt), task.name)
        if mark and not isinstance(records.numbered[mark.decision].action, CreditSlips):
            continue
        if task.repair and task.repair.is_one_small_edit and basis and grade.attempt:
            credit = mark.points if mark and not mark.stale else None
            yield Slip(student, task.name, grade.attempt, basis, task.repair.title, credit)


def slips_without_credit(records: ClassRecords) -> list[Slip]:
    """Return the slips that lack credit, or none if slips have never been given credit."""
    slips = find_slips(records) if actions(records.decisions, CreditSlips) else []
    return [slip for slip in slips if slip.credit is None]


def credit_for(slips: Sequence[Slip], percent: float) -> CreditSlips:
    """Return the action that gives each of `slips` this percentage of the points that it lost."""
    if not 1 <= percent <= 100:
        raise UserError("give the share as a percentage from 1 to 100, such as 50")
    if not slips:
        raise UserError("no unmarked function has a repair of one small edit; run: heldout explain")
    members: dict[str, dict[int, Basis]] = defaultdict(dict)
    for slip in slips:
        members[slip.task][slip.attempt] = slip.basis
    return CreditSlips(percent, dict(members))
