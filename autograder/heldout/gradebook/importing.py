"""Storing what the importers found as attempts. Importing the same bytes again changes nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from heldout.encoding import from_json, packed_json
from heldout.errors import Unreadable
from heldout.gradebook import decisions as kinds
from heldout.gradebook.changes import NewChange
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.database import Gradebook, now
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.gradescope_uploads import UploadedWork
from heldout.gradebook.stored_decisions import actions, read_decisions
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.submissions import add_submission, file_digests
from heldout.importers.model import AttemptInfo, FoundSubmission
from heldout.progress import with_progress
from heldout.students.matching import StudentIndex
from heldout.students.names import unpadded
from heldout.students.person import Person, is_platform_id_kind
from heldout.uploads.submission import Submission, read_submission


@dataclass(frozen=True)
class StoredSubmission:
    """A hand-in whose files are stored in the gradebook, but which is not yet an attempt."""

    handin: AttemptInfo
    submission: str | None


def store_files(book: Gradebook, found: Collection[FoundSubmission]) -> list[StoredSubmission]:
    """Store each hand-in's files in a transaction of its own, so that markers can go on saving."""
    counted = with_progress(found, len(found), "Storing")
    return [StoredSubmission(each.handin, _store(book, each)) for each in counted]


def _store(book: Gradebook, found: FoundSubmission) -> str | None:
    """Store one hand-in's files, and return the submission's id, or None if nothing came."""
    if not found.paths and not found.problem:
        return None
    try:
        if found.problem:
            raise Unreadable(found.problem)
        submission = read_submission(found.paths)
    except Unreadable as reason:
        submission = Submission((("", reason),))
    return add_submission(book, submission)


def add_attempts(
    book: Gradebook, assignment: str, stored: Sequence[StoredSubmission], who: str
) -> dict[int, AttemptInfo]:
    """Store an attempt for each hand-in that is new, and return them all by attempt number."""
    query = "SELECT submission, handin, id FROM attempts WHERE assignment = ?"
    numbers = {
        (key, from_json(text, AttemptInfo)): n for key, text, n in book.rows(query, assignment)
    }
    uploaded = UploadedWork(book, assignment)
    keys = [uploaded.original(each.submission, each.handin) for each in stored]
    if new := [key for key in dict.fromkeys(keys) if key not in numbers]:
        batch = book.add("imports", who=who, at=now(), with_roster=False, repeated="[]")
        for submission, handin in new:
            numbers[submission, handin] = book.add(
                "attempts",
                assignment=assignment,
                submission=submission,
                handin=packed_json(handin).decode(),
                imported=batch,
            )
    return {numbers[key]: key[1] for key in keys}


def record_import(
    change: NewChange,
    attempts: dict[int, AttemptInfo],
    source: str,
    known: Mapping[AttemptInfo, int] = {},
) -> None:
    """Record an import with each attempt's owners. `known` may give each hand-in's owner.

    Nothing is recorded if the assignment has been started and no attempt is new.
    """
    placed: dict[int, tuple[int, ...]] = {}
    earlier = read_decisions(
        change.book, "d.kind = 'import' AND d.assignment = ?", change.assignment
    )
    for _, imported in reversed(imports := actions(earlier, kinds.Import)):
        placed |= imported.owners
    new = {number: handin for number, handin in attempts.items() if number not in placed}
    if known:
        placed |= {number: (known[handin],) for number, handin in new.items()}
    elif new:
        owners = match_people(
            change, [claim.person for each in new.values() for claim in each.claims]
        )
        for number, handin in new.items():
            placed[number] = tuple(key for claim in handin.claims for key in owners[claim.person])
    if new or not imports:
        change.decide(kinds.Import({number: placed[number] for number in attempts}, source))


def match_people(
    change: NewChange, claimed: Sequence[Person], had_roster: bool = False
) -> dict[Person, tuple[int, ...]]:
    """Match each person whom a download names, and return the keys of their student or team.

    The roster is tried first, and then the known people on no roster. Anyone left is stored as a
    new student. New identifiers of known students are recorded too.
    """
    students = Enrolment(change.book, change.assignment)
    owners: dict[Person, tuple[int, ...]] = {}
    learned: dict[int, Person] = {}
    remaining = list(dict.fromkeys(claimed))
    for is_roster in (True, False):
        directory = (students.roster if is_roster else students.unlisted) if remaining else None
        for person, match in zip(remaining, directory.match_all(remaining) if directory else ()):
            if match.students:
                owners[person] = match.students
            if match.students and match.by != "team":
                (key,) = match.students
                if new_ids := _new_identifiers(students.people[key], person):
                    learned[key] = learned.get(key, Person()).updated(new_ids)
        remaining = [person for person in remaining if person not in owners]
    new_rows = StudentIndex({}, change.assignment)
    for person in remaining:
        match = new_rows.match(person)
        if match.by == "identifier":
            owners[person] = match.students
        else:
            owners[person] = (key := students.add(person, had_roster or bool(students.listed)),)
            new_rows.add(key, person)
    if learned:
        change.decide(kinds.Enrol(change.assignment, learned))
    return owners


def _new_identifiers(student: Person, claimed: Person) -> Person | None:
    """Return the identifiers that a download adds to a known student, as a Person, or None."""
    ids = [
        (kind, id_)
        for kind, id_ in claimed.identifiers
        if is_platform_id_kind(kind) or kind == "participant"
    ]
    new = tuple((kind, id_) for kind, id_ in ids if not student.values(kind))
    has_zeros = claimed.id != student.id == unpadded(claimed.id)  # which a spreadsheet dropped
    return Person(claimed.id * has_zeros, "", new) if new or has_zeros else None


def reassign_placeholder_files(records: ClassRecords) -> list[kinds.Action]:
    """Return actions that reassign a placeholder row's files, once they come as a student's.

    That happens when a file is renamed, when anonymous marking ends, and when a section that was
    taken for one student is imported again.
    """
    found: list[kinds.Action] = []
    graded = {
        a.grading.sha256: n
        for n, a in records.attempts.items()
        if a.grading and a.status == "graded"
    }
    for record in records:
        for attempt in record.attempts:
            later = [
                d.other
                for d in record.duplicates
                if d.attempt in attempt.numbers and d.other > d.attempt
            ]
            later_owners = {
                tuple(owner.key for owner in records.owners(number)) for number in later
            }
            if len(later_owners) == 1 and _is_placeholder_for(
                record, records.by_key[min(later_owners)[0]]
            ):
                found.append(kinds.Assign(tuple(attempt.numbers), min(later_owners)))
            elif (
                attempt.status == "unreadable"
                and attempt.submission
                and record.person.values("file")
            ):
                numbers = (
                    graded.get(each, 0) for each in file_digests(records.book, attempt.submission)
                )
                owners = {
                    r.key for n in numbers if n > attempt.number for r in records.owners(n)[:1]
                }
                if len(owners - {record.key}) > 1 and not record.person.is_listed:
                    found.append(kinds.Assign(tuple(attempt.numbers), ()))
    return found


def _is_placeholder_for(row: StudentRecord, student: StudentRecord) -> bool:
    """Return whether `row` was a placeholder, which held a file until `student` was known."""

    def is_somebody(record: StudentRecord) -> bool:
        """Return whether a row is a student whose identity is known."""
        return record.listing == "student" and not record.person.values("anonymous")

    number = row.person.values("participant")  # the same whether or not marking is blind
    is_revealed = bool(number) and number == student.person.values("participant")
    return is_somebody(student) and (is_revealed or not is_somebody(row))
