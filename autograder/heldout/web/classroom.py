"""Keeping track of a class's written answers to mark, and of the students who need a person."""

from collections.abc import Iterable
from dataclasses import dataclass

from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Adjust
from heldout.gradebook.grade import Mark
from heldout.views.overview import Overview


@dataclass
class AnswerToMark:
    """One attempt's answer to a written question, with its mark. A team shares one."""

    attempt: int
    digest: str  # empty for a blank
    students: list[str]
    place: int = 0  # among the answers to its question, from 0
    mark: Mark | None = None
    waiting: bool = True  # for a mark, or for a second look

    @property
    def state(self) -> tuple[str, int]:
        """Return a value that changes whenever the answer or its mark does."""
        return self.digest, self.mark.decision if self.mark else 0


class Classroom:
    """A class's answers and queue, kept up with one `ClassRecords`. It is not thread-safe."""

    def __init__(self, records: ClassRecords) -> None:
        self.records, self.assignment = records, records.assignment
        self.summaries = records.summaries  # in the order of the students' ids
        self.answers: dict[str, dict[int, AnswerToMark]] = {}  # by written item, then by attempt
        self.queue = {student for student, each in self.summaries.items() if each.attention}
        self._revisions_seen = len(records.revised)
        self._list_answers()

    def catch_up(self) -> None:
        """Update the answers and the queue for the records revised since the last call."""
        keys = self.records.revised[self._revisions_seen :]
        self._revisions_seen = len(self.records.revised)
        ids = (self.records.by_key[key].id for key in dict.fromkeys(keys))
        changed = [self.summaries[student] for student in ids if student in self.summaries]
        for summary in changed:
            (self.queue.add if summary.attention else self.queue.discard)(summary.student)
        if any(self._listed[each.student] != (each.attempt, each.answers) for each in changed):
            self._list_answers()
        for summary in changed:
            for item in self._current_items(summary.answers):
                self._update_mark(item, self.answers[item][summary.attempt or 0])

    def overview(self) -> Overview:
        return Overview(self.records.edition.points, list(self.summaries.values()))

    def _current_items(self, names: Iterable[str]) -> list[str]:
        """Return the names that are written items now, without those that only old results have."""
        return [name for name in names if name in self.answers]

    def _list_answers(self) -> None:
        """Rebuild `answers` in order of digest, which hides their authors and groups copies."""
        self.answers = {item.name: {} for item in self.records.edition.points.written}
        self._listed = {id_: (each.attempt, each.answers) for id_, each in self.summaries.items()}
        for student, summary in self.summaries.items():
            attempt = summary.attempt or 0
            for item in self._current_items(summary.answers):
                answer = AnswerToMark(attempt, summary.answers[item], [])
                self.answers[item].setdefault(attempt, answer).students.append(student)
        for item, answers in self.answers.items():
            ordered = sorted(answers.values(), key=lambda a: (not a.digest, a.digest, a.attempt))
            self.answers[item] = {answer.attempt: answer for answer in ordered}
            for place, answer in enumerate(ordered):
                answer.place = place
                self._update_mark(item, answer)

    def _update_mark(self, item: str, answer: AnswerToMark) -> None:
        """Set an answer's `mark` and `waiting` from its students' summaries.

        Teammates' marks may differ, so that of one who still waits for a mark is preferred.
        """
        team = [self.summaries[student] for student in answer.students]
        waiting = [summary for summary in team if item in summary.unmarked]
        answer.mark, answer.waiting = None, bool(waiting)
        if given := (waiting or team)[0].marks.get(item):
            made = self.records.numbered[given.decision]
            assert isinstance(made.action, Adjust)
            comment = made.reason if made.action.comment is None else made.action.comment
            answer.mark = Mark(given.points, comment, made.who, made.at, given.stale, made.number)
