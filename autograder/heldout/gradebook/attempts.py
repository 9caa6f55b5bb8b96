"""Reading an assignment's attempts from the gradebook, and putting one student's in order."""

from collections.abc import Sequence
from datetime import datetime, timezone

import msgspec
from msgspec.structs import replace

from heldout.encoding import from_json
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Import, Received, TimeZone
from heldout.gradebook.stored_decisions import Decision, actions, latest, undone_changes
from heldout.gradebook.times import in_zone
from heldout.importers.model import AttemptInfo


class Grading(msgspec.Struct, frozen=True, array_like=True):
    """One grading of an attempt: the ids of the reading, run and edition that give its score."""

    number: int
    reading: int | None
    run: int | None
    edition: int | None
    old_result: int | None  # in place of those three, for a result that predates the gradebook
    status: str
    sha256: str  # of the file that is graded
    code: str  # a digest of the code that was run
    answers: str  # a digest of the written answers
    blank: bool  # nothing was attempted


class Attempt(msgspec.Struct, array_like=True):
    """A submission, with whose it is said to be, when it came, and each grading of it."""

    number: int
    handin: AttemptInfo
    submission: str | None  # None if its files were not kept, or there were none
    content: str  # a digest of its files' bytes
    imported_at: str  # when the gradebook first had it
    changes: list[int]  # the changes in force that imported it, oldest first
    gradings: list[Grading]  # oldest first
    grading: Grading | None = None  # the one that gives its score
    copies: list["Attempt"] = []  # the same work handed in again, which this one stands for

    @property
    def status(self) -> str:
        """Return the status of its grading, or "error" if the grader has yet to run it."""
        return self.grading.status if self.grading else "error"

    @property
    def numbers(self) -> list[int]:
        """Return this attempt's number, and then those of its copies."""
        return [self.number, *(copy.number for copy in self.copies)]

    @property
    def arrival(self) -> tuple[int, int]:
        """Return a sort key: the change that first imported this work, then the attempt number."""
        return min((attempt.changes[0], attempt.number) for attempt in (self, *self.copies))

    @property
    def is_dated(self) -> bool:
        """Return whether the attempt has a hand-in time, or a sequence number from its platform."""
        return bool(self.handin.submitted_at or self.handin.order)

    @property
    def moment(self) -> datetime:
        """Return when the attempt was handed in, or else when it was first imported."""
        first = min(attempt.imported_at for attempt in (self, *self.copies))
        moment = datetime.fromisoformat(self.handin.submitted_at or first)
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)

    def same_work(self, other: "Attempt") -> bool:
        """Return whether both have the same graded content, however it is named or packed."""
        if self.content and self.content == other.content:
            return True
        ours, theirs = self.grading, other.grading
        if not ours or not theirs or not ours.sha256 or ours.sha256 != theirs.sha256:
            return False
        # These differ if a file beside the notebook does. Older gradings don't record them.
        pairs = (ours.code, theirs.code), (ours.answers, theirs.answers)
        return all(one == another or not (one and another) for one, another in pairs)


def read_attempts(
    book: Gradebook, assignment: str, decisions: Sequence[Decision], edition: int
) -> dict[int, Attempt]:
    """Return the attempts whose import is in force, by number, with any times that staff gave."""
    changes: dict[int, list[int]] = {}
    for decision, imported in actions(decisions, Import):
        for number in imported.owners:
            changes.setdefault(number, []).append(decision.change)
    rows = book.rows(
        "SELECT attempts.id, handin, submission, coalesce(content, ''), at "
        "FROM attempts JOIN imports ON imports.id = imported "
        "LEFT JOIN submissions ON submissions.id = submission WHERE assignment = ? ORDER BY 1",
        assignment,
    )
    attempts = {
        number: Attempt(
            number, from_json(handin, AttemptInfo), key, content, at, changes[number], []
        )
        for number, handin, key, content, at in rows
        if number in changes
    }
    undone = undone_changes(book)
    for number, change, *columns in book.rows(
        "SELECT attempt, change, gradings.id, reading, run, edition, old_result, status, sha256, "
        "code, answers, blank FROM gradings JOIN attempts ON attempts.id = attempt "
        "WHERE assignment = ? ORDER BY 3",
        assignment,
    ):
        if number in attempts and change not in undone:
            attempts[number].gradings.append(Grading(*columns))
    for attempt in attempts.values():
        # A failure of the grader never displaces a score.
        attempt.grading = max(
            attempt.gradings,
            key=lambda each: (each.status != "error", each.edition == edition, each.number),
            default=None,
        )
    for _, received in actions(decisions, Received):
        for attempt in filter(None, map(attempts.get, received.attempts)):
            attempt.handin = replace(attempt.handin, submitted_at=received.time.iso)
    if term := latest(decisions, TimeZone):
        for attempt in attempts.values():
            handin = attempt.handin
            if handin.submitted_at and handin.claims[0].scheme != "nbgrader":  # which means UTC
                attempt.handin = replace(
                    handin, submitted_at=in_zone(handin.submitted_at, term.zone)
                )
    return attempts


def in_order(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Return one student's attempts, oldest first, with repeats of the same work folded into one.

    Going back to earlier work is a new attempt only if a platform says when that was done.
    """
    if len(attempts) < 2:
        return list(attempts)
    groups: list[list[Attempt]] = []
    for attempt in _sorted_by_time([a for a in attempts if a.is_dated]):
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
    return _sorted_by_time([_merge_copies(group) for group in groups])


def _sorted_by_time(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Sort attempts by time, but keep those that a platform numbered in the platform's order."""

    def when(attempt: Attempt) -> tuple[datetime, tuple[int, int]]:
        """Return a sort key: the attempt's time, and then its order of import."""
        # Work with no time is taken to be later than all that was imported before it.
        before = [] if attempt.is_dated else [a for a in attempts if a.arrival < attempt.arrival]
        return max(a.moment for a in (attempt, *before)), attempt.arrival

    found = sorted(attempts, key=when)
    places = [i for i, a in enumerate(found) if a.handin.order]
    numbered = sorted((found[i] for i in places), key=lambda attempt: attempt.handin.order)
    for place, attempt in zip(places, numbered):
        found[place] = attempt
    return found


def _merge_copies(group: list[Attempt]) -> Attempt:
    """Return one attempt for a group of copies, with the first's time and the newest's files.

    The newest is preferred because its file names may have been corrected.
    """
    if len(group) == 1:
        return group[0]
    first = group[0].handin
    kept = max(group, key=lambda a: (a.status != "error", a.submission is not None, a.number))
    handin = replace(
        kept.handin, submitted_at=first.submitted_at, late=first.late, order=first.order
    )
    return replace(kept, handin=handin, copies=[a for a in group if a is not kept])
