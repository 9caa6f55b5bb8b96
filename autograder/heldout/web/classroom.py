"""What the marking pages need of a class besides its summaries: the answers, and the queue."""

from collections.abc import Iterable
from dataclasses import dataclass

from heldout.gradebook.decisions import Adjust
from heldout.gradebook.grade import Mark
from heldout.gradebook.records import Records
from heldout.views.overview import Overview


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
        """Return a value that changes whenever the answer or its mark does."""
        return self.digest, self.mark.decision if self.mark else 0


class Classroom:
    """A class's answers and queue, kept up with one `Records`. It is not thread-safe."""

    def __init__(self, records: Records) -> None:
        self.records, self.assignment = records, records.assignment
        self.summaries = records.summaries  # in the order of the students' ids
        self.answers: dict[str, dict[int, AnswerToMark]] = {}  # by written item, then by attempt
        self.queue = {student for student, each in self.summaries.items() if each.attention}
        self._followed = len(records.revised)
        self._list_answers()

    def follow(self) -> None:
        """Update the answers and the queue for the records revised since the last call."""
        keys, self._followed = self.records.revised[self._followed :], len(self.records.revised)
        ids = (self.records.by_key[key].id for key in dict.fromkeys(keys))
        changed = [self.summaries[student] for student in ids if student in self.summaries]
        for summary in changed:
            (self.queue.add if summary.attention else self.queue.discard)(summary.student)
        if any(self._listed[each.student] != (each.attempt, each.answers) for each in changed):
            self._list_answers()
        for summary in changed:
            for item in self._items(summary.answers):
                self._find_mark(item, self.answers[item][summary.attempt or 0])

    def overview(self) -> Overview:
        return Overview(self.records.edition.points, list(self.summaries.values()))

    def _items(self, names: Iterable[str]) -> list[str]:
        """Leave out the items that only an outdated result has."""
        return [name for name in names if name in self.answers]

    def _list_answers(self) -> None:
        """List the answers in order of digest, which hides their authors and groups copies."""
        self.answers = {item.name: {} for item in self.records.edition.points.written}
        self._listed = {id_: (each.attempt, each.answers) for id_, each in self.summaries.items()}
        for student, summary in self.summaries.items():
            attempt = summary.attempt or 0
            for item in self._items(summary.answers):
                answer = AnswerToMark(attempt, summary.answers[item], [])
                self.answers[item].setdefault(attempt, answer).students.append(student)
        for item, answers in self.answers.items():
            ordered = sorted(answers.values(), key=lambda a: (not a.digest, a.digest, a.attempt))
            self.answers[item] = {answer.attempt: answer for answer in ordered}
            for place, answer in enumerate(ordered):
                answer.place = place
                self._find_mark(item, answer)

    def _find_mark(self, item: str, answer: AnswerToMark) -> None:
        """Set an answer's mark. Teammates' marks may differ, so prefer that of one who waits."""
        team = [self.summaries[student] for student in answer.students]
        waiting = [summary for summary in team if item in summary.unmarked]
        answer.mark, answer.waiting = None, bool(waiting)
        if given := (waiting or team)[0].marks.get(item):
            made = self.records.numbered[given.decision]
            assert isinstance(made.action, Adjust)
            comment = made.reason if made.action.comment is None else made.action.comment
            answer.mark = Mark(given.points, comment, made.who, made.at, given.stale, made.number)
