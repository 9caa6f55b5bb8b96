"""Working out which marks hold for an attempt, and which are stale and need a second look.

A mark belongs to the work and the maximum that it was given for: its `Basis`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import (
    Adjust,
    Basis,
    Comment,
    Credit,
    CreditSlips,
    RubricLine,
    Ticks,
)
from heldout.gradebook.grade import TOTAL, Criterion, Grade, Mark, TaskGrade, WrittenGrade
from heldout.gradebook.stored_decisions import Decision
from heldout.gradebook.student_record import StudentRecord


def basis_of(grade: Grade, attempt: Attempt | None, item: str) -> Basis | None:
    """Return what a mark for `item` would be given for, or None if the grade has no such item."""
    if item == TOTAL:
        answers = [answer_digest(part) for part in grade.written]
        work = _digest(grade.sha256 or attempt.content, *answers) if attempt else ""
        return Basis(work, grade.score, grade.max_total)
    for part in grade.written:
        if part.name == item:
            return Basis(answer_digest(part), None, part.max_score)
    for task in grade.tasks:
        if task.name == item and attempt and attempt.grading:
            # A function's own code is kept only if it fails.
            code = task.code or attempt.grading.code if task.kind == "function" else ""
            return Basis(_digest(code, task.group or ""), task.score, task.max_score)
    return None


def answer_digest(part: WrittenGrade) -> str:
    """Return a digest that differs whenever a marker would see another answer."""
    return part.digest or _digest(part.answer)


def _digest(*texts: str) -> str:
    """Return a short hash of the texts together."""
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def attach_marks(
    record: StudentRecord, attempt: Attempt | None, grade: Grade, shared_only: bool
) -> None:
    """Put the student's marks into `grade`, which is that of `attempt`.

    With `shared_only`, marks that are for one member of a team are left out.
    """
    given: dict[str, list[tuple[Decision, Adjust]]] = defaultdict(list)
    # Credits come first, so that a student's own mark always counts over their group's.
    credits = (*_slip_credits(record), *_credits(record, attempt))
    for decision, adjust in (*credits, *record.actions(Adjust)):
        if adjust.points is None:
            given[adjust.item] = [
                each for each in given[adjust.item] if each[0].number > decision.number
            ]
        elif not (shared_only and adjust.student):
            given[adjust.item].append((decision, adjust))

    def mark(item: str, task: TaskGrade | None = None) -> Mark | None:
        """Return the current or stale mark for `item`, or None."""
        basis = basis_of(grade, attempt, item) if item in given else None
        return _latest_mark(record, attempt, basis, task, given[item]) if basis else None

    grade.mark = mark(TOTAL)
    for task in grade.tasks:
        # Voiding gives everyone the points, those with partial credit too.
        task.mark = None if task.void else mark(task.name, task)
    for part in grade.written:
        part.mark = mark(part.name)
    parts: list[TaskGrade | WrittenGrade] = [*grade.tasks, *grade.written]
    numbers = attempt.numbers if attempt else []
    comments = {c.item: c.text for _, c in record.actions(Comment) if c.attempt in numbers}
    for each in parts:
        each.comment = comments.get(each.name, "")
        if each.mark and each.mark.stale and grade.final_mark:  # the total does not rest on it
            each.mark = None
    for part in grade.written:
        part.status = "marked" if part.mark and not part.mark.stale else "awaiting marks"


def _slip_credits(record: StudentRecord) -> Iterator[tuple[Decision, Adjust]]:
    """Yield each credit for one of the student's slips, as a mark of their own."""
    numbers = [number for attempt in record.attempts for number in attempt.numbers]
    for decision, credit in record.actions(CreditSlips):
        for task, members in credit.members.items():
            for number in filter(members.__contains__, numbers):
                basis = members[number]
                yield decision, Adjust(task, credit.points(basis), basis, number)


def _credits(record: StudentRecord, attempt: Attempt | None) -> Iterator[tuple[Decision, Adjust]]:
    """Yield the student's share of each group's latest credit, as a mark of their own."""
    latest = {credit.subject(): (decision, credit) for decision, credit in record.actions(Credit)}
    for decision, credit in sorted(latest.values(), key=lambda pair: pair[0].number):
        if not attempt or set(attempt.numbers).isdisjoint(credit.without):
            for number in (number for each in record.attempts for number in each.numbers):
                if basis := credit.members.get(number):
                    yield decision, Adjust(credit.task, credit.points, basis, number)


def _latest_mark(
    record: StudentRecord,
    attempt: Attempt | None,
    basis: Basis,
    task: TaskGrade | None,
    given: list[tuple[Decision, Adjust]],
) -> Mark | None:
    """Return the latest of the `given` marks that was for this very work.

    Failing that, return the latest that needs a second look, set as stale, or else None.
    """
    stale = None
    for decision, adjust in reversed(given):
        old_basis = adjust.basis
        # A newer heldout may quote or group the same function otherwise.
        is_same_code = task and attempt and adjust.attempt in attempt.numbers
        is_current = (old_basis.automatic, old_basis.out_of) == (
            basis.automatic,
            basis.out_of,
        ) and (old_basis.work == basis.work or is_same_code)
        comment = decision.reason if adjust.comment is None else adjust.comment
        points = adjust.points or 0
        mark = Mark(points, comment, decision.who, decision.at, not is_current, decision.number)
        if adjust.ticks:
            _apply_rubric(mark, adjust.ticks, record.rubrics[adjust.item], old_basis.out_of)
        if is_current:
            return mark
        if not stale and not _has_lapsed(record, attempt, task, decision, adjust):
            stale = mark
    return stale


def _has_lapsed(
    record: StudentRecord,
    attempt: Attempt | None,
    task: TaskGrade | None,
    decision: Decision,
    old: Adjust,
) -> bool:
    """Return whether a mark that was given to other work can be dropped without a second look."""
    marked, points = record.attempt(old.attempt), old.points or 0
    was_withdrawn = old.attempt and not marked  # its import was undone
    may_be_a_classmates = marked and any(d.attempt in marked.numbers for d in record.duplicates)
    if was_withdrawn or (may_be_a_classmates and marked is not attempt):
        return True
    if task and isinstance(decision.action, (Credit, CreditSlips)) and task.score >= points:
        return True
    was_partial_credit = (old.basis.automatic or 0) < old.basis.out_of >= points
    return bool(task and task.passed and was_partial_credit)


def _apply_rubric(mark: Mark, ticks: Ticks, rubric: tuple[RubricLine, ...], most: float) -> None:
    """Set a mark's points and criteria from its ticks and the rubric as it is now."""
    mark.points = ticks.worth(rubric, most)
    for line in rubric:
        criterion = Criterion(line.text, line.points, line.number in ticks.lines)
        (mark.rubric if line.released else mark.unreleased).append(criterion)
