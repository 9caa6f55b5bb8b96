"""One assignment's class, kept in memory so that a save need not read it all again."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass

from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Decision, Rubric, Undo
from heldout.gradebook.grade import TOTAL, Grade, Mark
from heldout.gradebook.lateness import Allowance
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.regrades import regrades
from heldout.gradebook.standing import allowance, grade_of
from heldout.gradebook.stored import stored_reading
from heldout.views.overview import Overview, Row, summarise

# While `heldout grade` runs, reading a large class again between every two marks would slow them
# all. So the marking pages may lag, by a second for each this many students. That is safe, since a
# mark on work that has been replaced meanwhile is flagged for a second look.
_STUDENTS_PER_SECOND = 300

_NEWEST_ROWS = "SELECT " + ", ".join(
    f"(SELECT max(id) FROM {table})"
    for table in ("attempts", "gradings", "editions", "rosters", "explanations")
)


@dataclass
class Summary:
    """As much of a student's grade as the lists need."""

    row: Row
    attempt: int | None
    marks: dict[str, Mark]
    answers: dict[str, str]  # a digest of each written answer, which is empty for a blank
    requests: int  # for a regrade, that are open
    allowance: Allowance | None  # which other assignments have a say in

    @property
    def needs_a_person(self) -> bool:
        return bool(self.row.concern or self.requests)


@dataclass
class AnswerToMark:
    """One written answer, which a team has in common."""

    attempt: int
    digest: str  # empty for a blank
    students: list[str]
    place: int = 0  # among the answers to its question, from 0
    mark: Mark | None = None
    waiting: bool = True  # for a mark, or for a second look

    @property
    def state(self) -> tuple[str, int]:
        """Differs once the answer or its mark has changed."""
        return self.digest, self.mark.decision if self.mark else 0


class Classroom:
    """It holds only what the gradebook has committed. Use it from one thread at a time."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self.book, self.assignment = book, assignment
        self.summaries: dict[str, Summary] = {}  # in the order of the students' ids
        self.answers: dict[str, dict[int, AnswerToMark]] = {}  # by written item, then by attempt
        self.queue: set[str] = set()  # the students who need a person
        self.is_sound = True  # if not, catching up failed halfway, and it must be made afresh
        self._read()
        self._take_summaries({record.id: self._summarise(record) for record in self.records})

    def catch_up(self, hurried: bool = False) -> None:
        """Take in what this or any other process has added. If `hurried`, new work may wait."""
        patience = len(self.summaries) // _STUDENTS_PER_SECOND
        may_wait = hurried and time.monotonic() - self._read_at < patience
        is_current = may_wait or not self._has_new_work()
        new = self.records.catch_up() if is_current else None
        try:
            if new is None:
                self._read_again()
            elif new:
                self._update(student for each in new for student in self._affected(each))
        except BaseException:
            self.is_sound = False
            raise

    def overview(self) -> Overview:
        return Overview(self.records.edition.points, [s.row for s in self.summaries.values()])

    def _has_new_work(self) -> bool:
        if self.book.rows(_NEWEST_ROWS) != self._newest_rows:
            return True
        # What is decided in another assignment may spend a slip day.
        query = "SELECT 1 FROM decisions WHERE id > ? AND assignment != ?"
        values = self._newest_decision, self.assignment
        return bool(self.records.slip_days and self.book.value(query, *values))

    def _read(self) -> None:
        with self.book.snapshot():
            self._newest_rows = self.book.rows(_NEWEST_ROWS)
            self._newest_decision = self.book.value("SELECT max(id) FROM decisions") or 0
            self.records = Records(self.book, self.assignment)
        self._read_at = time.monotonic()

    def _read_again(self) -> None:
        """Only those students are graded again whose grade could have changed."""
        old, kept = self.records, self.summaries
        self._read()
        new = self.records.decisions[len(old.decisions) :]
        affected = {student for decision in new for student in self._affected(decision)}
        if old.edition.number != self.records.edition.number:
            kept = {}
        summaries = {}
        for record in self.records:
            summary = None if record.id in affected else kept.get(record.id)
            inputs = record, allowance(self.records, record), self.records.repairs_of(record)
            if not summary or inputs != (old[record.id], summary.allowance, old.repairs_of(record)):
                summary = self._summarise(record)
            summaries[record.id] = summary
        self._take_summaries(summaries)

    def _take_summaries(self, summaries: dict[str, Summary]) -> None:
        self.summaries = summaries
        self.queue = {student for student, each in summaries.items() if each.needs_a_person}
        self._list_answers()

    def _affected(self, decision: Decision) -> Iterable[str]:
        action = decision.action
        while isinstance(action, Undo):
            action = self.records.numbered[action.decision].action
        if isinstance(action, Rubric):
            return [student for student, s in self.summaries.items() if action.item in s.marks]
        # One that names no student is about the whole class.
        return self.records.concerned_by(decision) or self.summaries

    def _update(self, students: Iterable[str]) -> None:
        moved = False
        changed = [student for student in dict.fromkeys(students) if student in self.summaries]
        for student in changed:
            old, new = self.summaries[student], self._summarise(self.records[student])
            self.summaries[student] = new
            (self.queue.add if new.needs_a_person else self.queue.discard)(student)
            moved |= (old.attempt, old.answers) != (new.attempt, new.answers)
        if moved:
            self._list_answers()
        for summary in (self.summaries[student] for student in changed):
            for item in summary.answers:
                self._find_mark(item, self.answers[item][summary.attempt or 0])

    def _summarise(self, record: Record) -> Summary:
        grade = grade_of(self.records, record)
        requests = sum(regrade.is_open for regrade in regrades(record))
        answers, allowed = self._digests(record, grade), allowance(self.records, record)
        return Summary(summarise(grade), grade.attempt, grade.marks(), answers, requests, allowed)

    def _digests(self, record: Record, grade: Grade) -> dict[str, str]:
        counted = record.attempt(grade.attempt)
        reading = counted.grading.reading if counted and counted.grading else None
        found = stored_reading(self.book, reading).written if reading else []
        digests = {answer.name: answer.digest for answer in found}
        current = self.records.edition.points.items
        return {
            # An old result has only the text.
            item.name: item.answer
            and (digests.get(item.name) or hashlib.sha256(item.answer.encode()).hexdigest())
            for item in grade.written
            if item.name in current
        }

    def _list_answers(self) -> None:
        """In the order of their digests, which hides who wrote them and keeps copies together."""
        found: dict[str, dict[int, AnswerToMark]] = {
            n: {} for n in self.records.edition.points.items
        }
        for student, summary in self.summaries.items():
            attempt = summary.attempt or 0
            for item, digest in summary.answers.items():
                answer = found[item].setdefault(attempt, AnswerToMark(attempt, digest, []))
                answer.students.append(student)
        self.answers = {}
        for item, answers in found.items():
            ordered = sorted(answers.values(), key=lambda a: (not a.digest, a.digest, a.attempt))
            self.answers[item] = {answer.attempt: answer for answer in ordered}
            for place, answer in enumerate(ordered):
                answer.place = place
                self._find_mark(item, answer)

    def _find_mark(self, item: str, answer: AnswerToMark) -> None:
        """Teammates' marks may differ. The answer shows that of one who waits, if any does."""
        marks = [self.summaries[student].marks for student in answer.students]
        waiting = [m for m in marks if TOTAL not in m and (item not in m or m[item].stale)]
        answer.mark, answer.waiting = (waiting or marks)[0].get(item), bool(waiting)
