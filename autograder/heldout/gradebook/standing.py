"""From a student's record to their grade: which work counts, and what people made of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from heldout.gradebook.attempts import Attempt, Grading
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Adjust, Choose, Credit, Decision, Excuse, Reply, Request
from heldout.gradebook.flags import flags
from heldout.gradebook.grade import BLOCKING, RESULT_FORMAT, TOTAL, Criterion, Grade, Mark
from heldout.gradebook.records import Record, Records
from heldout.gradebook.scoring import ungraded
from heldout.gradebook.stored import automatic_grade, stored_reading
from heldout.text import listed

_NOT_RUN = "it has not been run yet; give the 'heldout grade' command again"


def counted_attempt(record: Record) -> Attempt | None:
    """The one that a person chose, or else the latest that could be graded, or else the latest."""
    for decision in reversed(record.decided(Choose)):
        assert isinstance(decision.action, Choose)
        if attempt := record.attempt(decision.action.attempt):
            return attempt
    graded = [attempt for attempt in record.attempts if attempt.status == "graded"]
    return (graded or record.attempts)[-1] if record.attempts else None


def grade_of(records: Records, record: Record) -> Grade:
    """A pure function of the record and of what the gradebook never changes."""
    counted = counted_attempt(record)
    grade = _before_marks(records, record, counted)
    if grade.status not in ("unmatched", "excused"):
        _add_marks(records, _Work(records.book, record, counted, grade), grade)
    grade.replies = list(_replies(records, record))
    grade.flags = flags(record, counted, grade, records.edition.points)
    if not any(flag.code in BLOCKING for flag in grade.flags):
        grade.total = _total(grade)
    if counted and grade.status == "graded":
        grade.notes += _notes(records.book, record, counted)
    return grade


def earlier_gradings(record: Record) -> list[tuple[Attempt, Grading]]:
    """What the student's result has been, oldest first, without what it is now.

    Regrading an attempt that a newer one had already replaced changed nothing for the student.
    """
    counted = counted_attempt(record)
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
    grade.max_total = grade.max_score + written if grade.tasks else sum(points.items.values())
    return owned(grade, record, counted)


@dataclass(frozen=True)
class _Work:
    """Tells whether what a person marked is still what counts."""

    book: Gradebook
    record: Record
    counted: Attempt | None
    grade: Grade

    def is_unchanged(self, adjust: Adjust) -> bool:
        marked = self.record.attempt(adjust.attempt)
        task = next((task for task in self.grade.tasks if task.name == adjust.item), None)
        if task and task.score != adjust.automatic:
            return False
        if adjust.item == TOTAL or marked is self.counted:
            return marked is self.counted
        return self._part(marked, adjust.item) == self._part(self.counted, adjust.item)

    def _part(self, attempt: Attempt | None, item: str) -> object:
        """All that a marker of `item` would have seen."""
        grading = attempt.grading if attempt else None
        if grading is None:
            return None
        reading = stored_reading(self.book, grading.reading) if grading.reading else None
        for answer in reading.written if reading else ():
            if answer.name == item:
                return answer.digest
        grade = automatic_grade(self.book, grading)
        tasks = [(task.code, task.group) for task in grade.tasks if task.name == item]
        return tasks or [part.answer for part in grade.written if part.name == item]


def _add_marks(records: Records, work: _Work, grade: Grade) -> None:
    by_item: dict[str, list[tuple[Decision, Adjust]]] = {}
    # Credits come first, so that a student's own mark always counts over their group's.
    own = ((d, d.action) for d in work.record.decided(Adjust) if isinstance(d.action, Adjust))
    for decision, adjust in (*_credits(work), *own):
        by_item.setdefault(adjust.item, []).append((decision, adjust))
    grade.mark = _mark(work, by_item.get(TOTAL, []))
    for task in grade.tasks:
        # Voiding gives everyone the points, those with partial credit too.
        task.mark = None if task.void else _mark(work, by_item.get(task.name, []))
    for item in grade.written:
        item.mark = _mark(work, by_item.get(item.name, []))
        item.status = "marked" if item.mark else "awaiting marks"
        if item.mark:
            _apply_rubric(records, item.mark, item.max_score)


def _credits(work: _Work) -> Iterator[tuple[Decision, Adjust]]:
    """The student's share of each group's latest credit, as if it were given to them alone."""
    latest = {
        (d.action.task, d.action.group): (d, d.action)
        for d in work.record.decided(Credit)
        if isinstance(d.action, Credit)
    }
    for decision, credit in sorted(latest.values(), key=lambda pair: pair[0].number):
        if work.counted and not set(work.counted.numbers).isdisjoint(credit.without):
            continue
        score = next((task.score for task in work.grade.tasks if task.name == credit.task), 0)
        numbers = (number for attempt in work.record.attempts for number in attempt.numbers)
        for number in (number for number in numbers if number in credit.members):
            adjust = Adjust(credit.task, credit.points, number, automatic=credit.members[number])
            # Partial credit must not hold back a student who has since done better.
            if credit.points > score or work.is_unchanged(adjust):
                yield decision, adjust


def _mark(work: _Work, given: list[tuple[Decision, Adjust]]) -> Mark | None:
    """The latest that was given to this very work, or else the latest, for a second look."""
    marks = []
    for decision, adjust in reversed(given):
        stale = not work.is_unchanged(adjust)
        comment = decision.reason if adjust.comment is None else adjust.comment
        marks.append(
            Mark(adjust.points, comment, decision.who, decision.at, stale, decision.number)
        )
        if not stale:
            return marks[-1]
    return marks[0] if marks else None


def _apply_rubric(records: Records, mark: Mark, most: float) -> None:
    adjust = records.numbered[mark.decision].action
    if isinstance(adjust, Adjust) and adjust.ticks and (rubric := records.rubric(adjust.item)):
        mark.points = adjust.ticks.worth(rubric.lines, most)
        for line in rubric.lines:
            criterion = Criterion(line.text, line.points, line.number in adjust.ticks.lines)
            (mark.rubric if line.released else mark.unreleased).append(criterion)


def _replies(records: Records, record: Record) -> Iterator[tuple[str, str]]:
    for reply in (decision.action for decision in record.decided(Reply)):
        assert isinstance(reply, Reply)
        request = records.numbered[reply.request]
        if reply.text and not request.undone_by and isinstance(request.action, Request):
            yield request.action.item, reply.text


def _total(grade: Grade) -> float | None:
    if grade.mark:
        return grade.mark.points
    if grade.status != "graded" or not all(item.mark for item in grade.written):
        return None
    tasks = sum(task.mark.points if task.mark else task.score for task in grade.tasks)
    return round(tasks + sum(item.mark.points for item in grade.written if item.mark), 2)


def _notes(book: Gradebook, record: Record, counted: Attempt) -> list[str]:
    """For the student, who would otherwise wonder which upload this is."""
    notes = ["Matched to the roster by name"] * record.by_name
    last = record.attempts[-1]
    if last is not counted and last.status == "unreadable" and last.grading:
        reason = automatic_grade(book, last.grading).reason
        notes.append(f"A later upload can't be graded, so this earlier one counts: {reason}")
    return notes
