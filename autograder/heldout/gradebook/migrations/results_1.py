"""Taking in a results folder of format 1, which had no gradebook and kept no submitted file."""

from datetime import datetime, timezone
from pathlib import Path

import msgspec

from heldout.course.points import Points, TaskPoints
from heldout.course.spec import Question, Written
from heldout.course.texts import Texts
from heldout.errors import UserError, too_new_error
from heldout.gradebook.changes import NewChange
from heldout.gradebook.database import FILE_NAME, Gradebook, this_user, to_json
from heldout.gradebook.decisions import Import, UseEdition
from heldout.gradebook.editions import add_edition
from heldout.gradebook.grade import RESULT_FORMAT, Grade
from heldout.gradebook.importing import match_people
from heldout.gradebook.term import Term
from heldout.importers.model import AttemptInfo, Claim
from heldout.students.person import Person
from heldout.uploads.wanted import WantedWork


class _Versioned(msgspec.Struct):
    """The format number of a result, which is checked before the rest is parsed."""

    format: int


def any_result(folder: Path) -> Grade | None:
    """Return any one result in `folder`, which tells their assignment and format, or None."""
    path = next(folder.glob("results/*.json"), None)
    return _read_result(path) if path else None


def _read_result(path: Path) -> Grade:
    """Read a result file. Raises UserError if it is damaged, or from a newer heldout."""
    data = path.read_bytes()
    try:
        if msgspec.json.decode(data, type=_Versioned).format > RESULT_FORMAT:
            raise too_new_error(path)
        return msgspec.json.decode(data, type=Grade)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is not a result ({error}); move it away and try again") from None


def lost_gradebook(folder: Path) -> UserError:
    """Return the error for a results folder whose gradebook is missing."""
    return UserError(
        f"{folder} has lost its {FILE_NAME}, which was in it or in the folder above it; "
        "put them together again"
    )


def add_old_results(term: Term, folder: Path, assignment: str) -> None:
    """Import a results folder of format 1 into the term, as attempts that have no files.

    Doing it twice adds nothing.
    """
    book = term.book
    with book.transaction():
        change = NewChange(term, assignment, this_user(), kind="upgrade")
        # Each person's attempts, split by whether the person was unmatched.
        attempts: dict[bool, dict[Person, list[int]]] = {False: {}, True: {}}
        latest = None
        for path in sorted(folder.glob("results/*.json")):
            grade = _read_result(path)
            if grade.format > 1:
                raise lost_gradebook(folder)
            latest = grade if grade.tasks or latest is None else latest
            if not book.value("SELECT 1 FROM old_results WHERE body = ?", path.read_bytes()):
                # A name came from a roster, which gave the id too.
                ids = (("file", grade.student), ("id", grade.student))[: 1 + bool(grade.name)]
                history = sorted(folder.glob(f"history/{path.stem}/*.json"))
                person = Person(grade.student, grade.name, ids)
                attempts[grade.status == "unmatched"][person] = _add_student(book, path, history)
        if latest and assignment not in term.assignments():
            edition = add_edition(book, points_in(latest), Texts(), WantedWork(assignment, {}))
            change.decide(UseEdition(edition, None, is_first=True))
        owners: dict[int, tuple[int, ...]] = {}
        for had_roster, numbers in attempts.items():
            for person, keys in match_people(change, list(numbers), had_roster).items():
                owners |= dict.fromkeys(numbers[person], keys)
        if owners:
            change.decide(Import(owners, "the results of heldout 0.1"))
            change.finish()


def _add_student(book: Gradebook, current: Path, history: list[Path]) -> list[int]:
    """Store one student's results, and return the numbers of their attempts."""
    results = [(path, _read_result(path)) for path in (*history, current)]
    last = results[-1][1]
    claims = (Claim("file", last.student, last.name),)
    # In the order in which each file was last graded. Results with no file go by their status.
    newest = {grade.sha256 or grade.status: grade for _, grade in results}
    kinds = sorted(newest, key=lambda kind: [g for _, g in results].index(newest[kind]))
    attempts = {}
    for kind in kinds:
        grade = newest[kind]
        # Only the current result's time of grading is known, and the others came before it.
        seconds = current.stat().st_mtime if grade is last and grade.status != "missing" else 0
        at = datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="seconds")
        batch = book.add("imports", who=this_user(), at=at, with_roster=False, repeated="[]")
        handin = to_json(AttemptInfo(claims, grade.submitted_at, grade.late))
        attempts[kind] = book.add(
            "attempts", assignment=last.assignment, handin=handin, imported=batch
        )
    for path, grade in results:
        book.add(
            "gradings",
            attempt=attempts[grade.sha256 or grade.status],
            old_result=book.add("old_results", body=path.read_bytes()),
            status=grade.status,
            sha256=grade.sha256,
            code="",
            blank=False,
        )
    return list(attempts.values())


def points_in(grade: Grade) -> Points:
    """Rebuild an assignment's points from one result, for use until the class is graded again."""
    functions = [task for task in grade.tasks if task.kind == "function"]
    tasks = [TaskPoints(task.name, task.max_score, task.void, [], {}) for task in functions]
    others = [task for task in grade.tasks if task.kind == "question"]
    questions = [Question(task.name, task.max_score, void=task.void) for task in others]
    written = [Written(item.name, item.title, item.max_score) for item in grade.written]
    return Points(grade.assignment, grade.tests_version, "", tasks, questions, {}, written)
