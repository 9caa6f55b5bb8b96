"""Which of the marks that people gave hold for an attempt, and which need a second look."""

from collections.abc import Iterator
from dataclasses import dataclass

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Adjust, Credit, Decision, Reply, Request
from heldout.gradebook.grade import TOTAL, Criterion, Grade, Mark
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.stored import automatic_grade, stored_reading


@dataclass(frozen=True)
class _Marked:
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
        if adjust.item == TOTAL:
            return marked is self.counted and self.grade.score == adjust.automatic
        parts = (part for part in self.grade.written if part.name == adjust.item)
        if any(adjust.out_of not in (None, part.max_score) for part in parts):
            return False
        return marked is self.counted or (
            self._part(marked, adjust.item) == self._part(self.counted, adjust.item)
        )

    def may_be_anothers(self, adjust: Adjust) -> bool:
        """Whether it was given to an earlier file that has since come as someone else's."""
        marked = self.record.attempt(adjust.attempt)
        if marked is None or marked is self.counted:
            return False
        return any(passed.attempt in marked.numbers for passed in self.record.passed)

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


def add_marks(records: Records, record: Record, attempt: Attempt | None, grade: Grade) -> None:
    """Put the marks that hold into `grade`, which is that of `attempt`."""
    work = _Marked(records.book, record, attempt, grade)
    by_item: dict[str, list[tuple[Decision, Adjust]]] = {}
    # Credits come first, so that a student's own mark always counts over their group's.
    for decision, adjust in (*_credits(work), *record.actions(Adjust)):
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


def _credits(work: _Marked) -> Iterator[tuple[Decision, Adjust]]:
    """The student's share of each group's latest credit, as if it were given to them alone."""
    latest = {(c.task, c.group): (d, c) for d, c in work.record.actions(Credit)}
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


def _mark(work: _Marked, given: list[tuple[Decision, Adjust]]) -> Mark | None:
    """The latest that was given to this very work, or else the latest, for a second look."""
    marks = []
    for decision, adjust in reversed(given):
        stale = not work.is_unchanged(adjust)
        if stale and work.may_be_anothers(adjust):
            continue  # its points and its comment are about a classmate's answer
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


def replies(records: Records, record: Record) -> Iterator[tuple[str, str]]:
    for _, reply in record.actions(Reply):
        request = records.numbered[reply.request]
        if reply.text and not request.undone_by and isinstance(request.action, Request):
            yield request.action.item, reply.text
