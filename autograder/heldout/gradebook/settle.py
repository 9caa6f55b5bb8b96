"""Making decisions: each function checks what was asked, and returns the action to record."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from heldout.errors import UserError, unknown
from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Action, decide
from heldout.gradebook.grade import TOTAL, Mark
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.standing import grade_of
from heldout.importers.model import Claim
from heldout.text import shown, storable

MAX_REASON_LENGTH = 20_000

# Each of these has its own remedy, without which the total would be a guess.
_NOT_CONFIRMABLE = ("changed", "error", "untimed")
_REMEDIES = {
    "missing": f"; excuse or drop them, or adjust the {TOTAL}",
    "unreadable": f"; grade another file of theirs, or adjust the {TOTAL}",
    "unmatched": "; assign or drop it",
    "error": "; grade again",
}


def record_decision(records: Records, action: Action, who: str, reason: str) -> int:
    """Returns its number."""
    if not reason.strip() or not who.strip():
        raise UserError("a decision needs a reason, and the name of who made it")
    if len(reason) > MAX_REASON_LENGTH:
        raise UserError(f"the reason is over the limit of {MAX_REASON_LENGTH:,} characters")
    scope = None if holds_for_term(records, action) else records.assignment
    return decide(records.book, scope, action, shown(who.strip()), storable(reason.strip()))


def holds_for_term(records: Records, action: Action) -> bool:
    if isinstance(action, kinds.Undo):
        return _decision(records, action.decision).assignment is None
    if isinstance(action, (kinds.Drop, kinds.Rename)):
        return records.lasts(action.student)
    return isinstance(action, kinds.SlipDays)


def adjust(
    records: Records,
    record: Record,
    item: str,
    points: float,
    alone: bool = False,
    bonus: bool = False,
) -> kinds.Adjust:
    grade = grade_of(records, record)
    if grade.status in ("unmatched", "excused"):
        remedy = "assign the file" if grade.status == "unmatched" else "undo that"
        raise UserError(f"{record.id} is {grade.status}; {remedy} first")
    most = {task.name: task.max_score for task in grade.tasks}
    most |= {part.name: part.max_score for part in grade.written} | {TOTAL: grade.max_total}
    if item not in most:
        if item in records.edition.points.items and not grade.tasks:
            raise UserError(f"{record.id} has no graded work ({grade.status}); adjust the {TOTAL}")
        raise unknown("item", item, most)
    if not math.isfinite(points) or points < 0 or (points > most[item] and not bonus):
        raise UserError(f"{item} is out of {most[item]:g}; give from 0 to that, or pass --bonus")
    task = next((task for task in grade.tasks if task.name == item), None)
    if task and task.void:
        raise UserError(f"{item} is voided, so everyone has its points")
    student = record.owner.claim if alone or grade.attempt is None else None
    automatic = task.score if task else grade.score if item == TOTAL else None
    out_of = None if task or item == TOTAL else most[item]
    return kinds.Adjust(item, round(points, 2), grade.attempt, student, automatic, out_of=out_of)


def choose(record: Record, number: int) -> kinds.Choose:
    attempt = find_attempt(record, number)
    if attempt.status != "graded":
        raise UserError(f"attempt {number} has no score ({attempt.status}), so it can't count")
    return kinds.Choose(record.owner.claim, attempt.number)


def find_attempt(record: Record, number: int) -> Attempt:
    if attempt := record.attempt(number):
        return attempt
    numbers = [str(attempt.number) for attempt in record.attempts]
    raise unknown(f"attempt of {record.id} numbered", str(number), numbers)


def assign(record: Record, students: Sequence[Claim], number: int | None = None) -> kinds.Assign:
    """Give `students` one attempt, or all that come under a name that is no student's."""
    owner = record.owner
    if number is not None:
        return kinds.Assign(tuple(find_attempt(record, number).numbers), tuple(students))
    is_a_name = owner.standing != "student" and not owner.is_anyones
    if not record.attempts:
        raise UserError(f"{record.id} has no attempt to assign")
    if len(record.attempts) > 1 and not is_a_name:
        numbers = ", ".join(str(attempt.number) for attempt in record.attempts)
        raise UserError(f"{record.id} has the attempts {numbers}; name one with --attempt")
    numbers_given = tuple(n for attempt in record.attempts for n in attempt.numbers)
    return kinds.Assign(numbers_given, tuple(students), owner.claim if is_a_name else None)


def student_claim(records: Records, given: str) -> Claim:
    """A student who is to get some work. With no roster, an unknown id is a new student."""
    if not records.roster and not records.matches(given):
        return Claim("file", _checked_id(given))
    owner = records.find(given).owner
    if owner.standing in ("unmatched", "unnamed"):
        raise UserError(f"{owner.id} is a file's name, not a student; add them to a roster")
    return owner.claim


def team(records: Records, given: Sequence[str]) -> kinds.Team:
    claims = tuple(dict.fromkeys(student_claim(records, student) for student in given))
    if len(claims) < 2:
        raise UserError("a team needs two students or more")
    return kinds.Team(claims)


def rename(records: Records, record: Record, new_id: str, name: str) -> kinds.Rename:
    if not new_id and not name:
        raise UserError("give --id, --name or both")
    if record.owner.standing == "unmatched":
        raise UserError(f"{record.id} is not on the roster; assign the file instead")
    new_id = _checked_id(new_id) if new_id and new_id != record.id else ""
    if new_id and records.is_taken(new_id, record):
        raise UserError(f"{new_id} is or was another student's id; to move work there, assign it")
    return kinds.Rename(record.owner.claim, new_id, shown(name.strip()))


def confirm(records: Records, record: Record) -> list[Action]:
    """Let the grade stand: its flags are put aside, and its marks hold for the present work."""
    grade = grade_of(records, record)
    actions: list[Action] = [
        _again(records, record, item, mark) for item, mark in grade.marks().items() if mark.stale
    ]
    if codes := tuple(flag.code for flag in grade.flags if flag.code not in _NOT_CONFIRMABLE):
        actions.append(kinds.Confirm(record.owner.claim, codes))
    if not actions:
        advice = _REMEDIES.get(grade.status, "")
        raise UserError(f"{record.id} is {grade.status}, with no flag to confirm{advice}")
    return actions


def _again(records: Records, record: Record, item: str, mark: Mark) -> kinds.Adjust:
    """The same mark, with its rubric lines and its comment, for the work that counts now."""
    new = adjust(records, record, item, mark.points, bonus=True, alone=bool(record.teammates))
    old = records.numbered[mark.decision].action
    return replace(
        new, ticks=old.ticks if isinstance(old, kinds.Adjust) else None, comment=mark.reason
    )


def undo(records: Records, number: int) -> kinds.Undo:
    if by := _decision(records, number).undone_by:
        raise UserError(f"decision {number} was undone already, by decision {by}")
    if is_first_rubric(records, number):
        raise UserError(f"decision {number} is the rubric that marking began with; edit it instead")
    return kinds.Undo(number)


def is_first_rubric(records: Records, number: int) -> bool:
    """Marks name its lines, so it has to stay."""
    return any(decisions[0].number == number for decisions in records.rubrics.values())


def _decision(records: Records, number: int) -> kinds.Decision:
    if decision := records.numbered.get(number):
        return decision
    raise UserError(f"{records.assignment} has no decision {number}; 'heldout show' lists them")


def _checked_id(given: str) -> str:
    if not given.strip():
        raise UserError("a student's id can't be empty")
    return shown(given.strip())
