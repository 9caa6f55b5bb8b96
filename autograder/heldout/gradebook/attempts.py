"""Attempts as the gradebook lists them, and the order of one student's."""

from collections.abc import Sequence
from datetime import datetime, timezone

import msgspec

from heldout.encoding import from_json
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Decision, Received
from heldout.importers.model import Handin


class Grading(msgspec.Struct, frozen=True):
    """What an attempt's score is made from, as numbers of rows in the gradebook."""

    number: int
    reading: int | None
    run: int | None
    edition: int | None
    old_result: int | None
    status: str
    sha256: str  # of the file that is graded
    code: str
    blank: bool  # nothing was attempted


class Attempt(msgspec.Struct):
    number: int
    handin: Handin
    submission: str | None  # None for an old result, whose file was not kept
    content: str
    imported: int  # the number of the import that brought it
    imported_at: str
    with_roster: bool  # there was a roster at the time
    gradings: list[Grading]  # oldest first
    copies: list["Attempt"] = []  # the same work handed in again, which this one stands for

    @property
    def grading(self) -> Grading | None:
        """The one in force. A failure of the grader never displaces an earlier one."""
        sound = [grading for grading in self.gradings if grading.status != "error"]
        return (sound or self.gradings)[-1] if self.gradings else None

    @property
    def status(self) -> str:
        """An attempt that has yet to be run is the grader's to finish, as an error is."""
        return grading.status if (grading := self.grading) else "error"

    @property
    def numbers(self) -> list[int]:
        return [self.number, *(copy.number for copy in self.copies)]

    @property
    def is_dated(self) -> bool:
        """Whether it has a time, or a place in a platform's order."""
        return bool(self.handin.submitted_at or self.handin.order)

    @property
    def moment(self) -> datetime:
        """When it was handed in, or else first imported."""
        first = min(attempt.imported_at for attempt in (self, *self.copies))
        moment = datetime.fromisoformat(self.handin.submitted_at or first)
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)

    def same_work(self, other: "Attempt") -> bool:
        """Whether the graded file is the same, whatever it is called or packed in."""
        if self.content and self.content == other.content:
            return True
        ours, theirs = self.grading, other.grading
        if not ours or not theirs or not ours.sha256 or ours.sha256 != theirs.sha256:
            return False
        # The code differs if a module beside the notebook does. An old result doesn't record it.
        return ours.code == theirs.code or not (ours.code and theirs.code)


def read_attempts(book: Gradebook, assignment: str) -> list[Attempt]:
    """In the order of their import."""
    rows = book.rows(
        "SELECT attempts.id, handin, submission, coalesce(content, ''), imported, at, with_roster "
        "FROM attempts JOIN imports ON imports.id = imported "
        "LEFT JOIN submissions ON submissions.id = submission WHERE assignment = ? ORDER BY 1",
        assignment,
    )
    attempts = {
        number: Attempt(number, from_json(handin, Handin), key, content, batch, at, roster, [])
        for number, handin, key, content, batch, at, roster in rows
    }
    for attempt, *columns in book.rows(
        "SELECT attempt, gradings.id, reading, run, edition, old_result, status, sha256, code, "
        "blank FROM gradings JOIN attempts ON attempts.id = attempt WHERE assignment = ? "
        "ORDER BY 2",
        assignment,
    ):
        attempts[attempt].gradings.append(Grading(*columns))
    return list(attempts.values())


class Repeated(dict[int, set[int]]):
    """The known attempts that came again with each import. Read only when asked for: few are."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book

    def __missing__(self, number: int) -> set[int]:
        text = self._book.value("SELECT repeated FROM imports WHERE id = ?", number)
        return self.setdefault(number, msgspec.json.decode(text, type=set[int]))


def set_times(attempts: Sequence[Attempt], decisions: Sequence[Decision]) -> None:
    """A time that a person gave replaces the download's."""
    actions = [d.action for d in decisions if isinstance(d.action, Received)]
    times = {number: action.time.iso for action in actions for number in action.attempts}
    for attempt in attempts:
        if attempt.number in times:
            handin = attempt.handin
            attempt.handin = msgspec.structs.replace(handin, submitted_at=times[attempt.number])


def in_order(attempts: Sequence[Attempt]) -> list[Attempt]:
    """One student's attempts, oldest first, with the same work handed in again folded into one.

    Going back to earlier work is a new attempt only if a platform says when that was done.
    """
    if len(attempts) < 2:
        return list(attempts)
    groups: list[list[Attempt]] = []
    for attempt in _sorted([a for a in attempts if a.is_dated]):
        if groups and groups[-1][0].same_work(attempt):
            groups[-1].append(attempt)
        else:
            groups.append([attempt])
    for attempt in (a for a in attempts if not a.is_dated):
        group = next((group for group in groups if group[0].same_work(attempt)), None)
        if group:
            group.append(attempt)
        else:
            groups.append([attempt])
    return _sorted([_folded(group) for group in groups])


def _sorted(attempts: Sequence[Attempt]) -> list[Attempt]:
    """By time. Those that a platform numbered take their places in its order."""

    def when(attempt: Attempt) -> tuple[datetime, int]:
        # A time with no zone is read as UTC, and so may seem later than an import that followed it.
        first = min(attempt.numbers)
        before = [] if attempt.is_dated else [a for a in attempts if min(a.numbers) < first]
        return max(a.moment for a in (attempt, *before)), first

    found = sorted(attempts, key=when)
    places = [i for i, a in enumerate(found) if a.handin.order]
    numbered = sorted((found[i] for i in places), key=lambda attempt: attempt.handin.order)
    for place, attempt in zip(places, numbered):
        found[place] = attempt
    return found


def _folded(group: list[Attempt]) -> Attempt:
    """The first one's time, and the files of the newest, whose names are the mended ones."""
    if len(group) == 1:
        return group[0]
    first = group[0].handin
    kept = max(group, key=lambda a: (a.status != "error", a.submission is not None, a.number))
    handin = msgspec.structs.replace(
        kept.handin, submitted_at=first.submitted_at, late=first.late, order=first.order
    )
    return msgspec.structs.replace(kept, handin=handin, copies=[a for a in group if a is not kept])
