"""Taking what the importers found into the gradebook. The same bytes again change nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from heldout.encoding import from_json, packed_json
from heldout.errors import Unreadable, UserError
from heldout.gradebook.database import Gradebook, now, to_json
from heldout.gradebook.records import Records
from heldout.gradebook.rosters import class_list
from heldout.gradebook.settle import student_claim
from heldout.gradebook.submissions import add_submission
from heldout.importers.model import Found, Handin
from heldout.uploads.submission import Submission, read_submission


@dataclass(frozen=True)
class Stored:
    """Something found, whose bytes are in the gradebook. It is nobody's attempt yet."""

    handin: Handin
    submission: str | None


def store_files(book: Gradebook, found: Iterable[Found]) -> list[Stored]:
    """The slow part, in small transactions, so that markers can go on saving meanwhile."""
    return [Stored(each.handin, _store(book, each)) for each in found]


def _store(book: Gradebook, found: Found) -> str | None:
    if not found.paths and not found.problem:
        return None
    try:
        if found.problem:
            raise Unreadable(found.problem)
        submission = read_submission(found.paths)
    except Unreadable as reason:
        submission = Submission((("", reason),))
    return add_submission(book, submission)


def import_attempts(
    book: Gradebook, assignment: str, stored: Sequence[Stored], who: str, student: str | None
) -> list[int]:
    """The number of each one's attempt. `student` says whose they are, whatever they are called."""
    with book.transaction():
        if student is not None:
            claims = (student_claim(Records(book, assignment), student),)
            stored = [
                Stored(msgspec.structs.replace(each.handin, claims=claims), each.submission)
                for each in stored
            ]
        with_roster = bool(class_list(book, assignment))
        numbers = _add_attempts(book, assignment, stored, who, with_roster)
        if any(claim.scheme == "unnamed" for each in stored for claim in each.handin.claims):
            _refuse_to_guess(Records(book, assignment), numbers)
        return numbers


def _refuse_to_guess(records: Records, numbers: Sequence[int]) -> None:
    """Two files from different places, both named after the assignment, may be two students'."""
    for record in (record for number in numbers for record in records.owners(number)):
        places = {attempt.handin.claims for attempt in record.attempts}
        if record.owner.claim.scheme == "unnamed" and len(places) > 1:
            raise UserError(
                f"another file was called {record.id} too, which does not say whose it is; "
                "grade each with --student ID"
            )


def _add_attempts(
    book: Gradebook, assignment: str, stored: Sequence[Stored], who: str, with_roster: bool
) -> list[int]:
    """The number of each one's attempt, new or known."""
    query = "SELECT submission, handin, id FROM attempts WHERE assignment = ?"
    rows = book.rows(query, assignment)
    numbers = {(key, from_json(handin, Handin)): number for key, handin, number in rows}
    keys = [(each.submission, each.handin) for each in stored]
    if new := [key for key in dict.fromkeys(keys) if key not in numbers]:
        repeated = to_json([numbers[key] for key in keys if key in numbers])
        batch = book.add("imports", who=who, at=now(), with_roster=with_roster, repeated=repeated)
        for submission, handin in new:
            numbers[submission, handin] = book.add(
                "attempts",
                assignment=assignment,
                submission=submission,
                handin=packed_json(handin).decode(),
                imported=batch,
            )
    return [numbers[key] for key in keys]
