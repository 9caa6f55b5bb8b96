"""The term's class list: every roster that was ever given, joined."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from heldout.gradebook.database import Gradebook, to_json
from heldout.importers.model import Student
from heldout.importers.roster import for_other_assignments, merged
from heldout.text import shown


def class_list(book: Gradebook, assignment: str, adding: Sequence[Student] = ()) -> list[Student]:
    """Empty if no roster has been given. `adding` is a roster that is about to be."""
    newest = book.value("SELECT max(id) FROM rosters")
    query = "SELECT students FROM class_lists WHERE assignment = ? AND roster = ?"
    if not adding and (joined := book.value(query, assignment, newest)):
        return _students(joined)
    rosters: list[Sequence[Student]] = [
        _students(students)
        if given_for == assignment
        else for_other_assignments(_students(students))
        for given_for, students in book.rows("SELECT assignment, students FROM rosters ORDER BY id")
    ]
    return merged([*rosters, adding])


def add_roster(book: Gradebook, assignment: str, path: Path, students: Sequence[Student]) -> bool:
    """Whether it told us anything new."""
    if class_list(book, assignment, students) == class_list(book, assignment):
        return False
    book.add(
        "rosters",
        assignment=assignment,
        name=shown(path.name),
        sha256=book.add_file(path.read_bytes()),
        students=to_json(students),
    )
    return True


def join_rosters(book: Gradebook) -> None:
    """Store each assignment's list, so that a quick command need not join the rosters again."""
    newest = book.value("SELECT max(id) FROM rosters")
    done = book.rows("SELECT assignment FROM class_lists WHERE roster = ?", newest)
    for assignment in book.assignments():
        if newest and (assignment,) not in done:
            students = to_json(class_list(book, assignment))
            book.add("class_lists", assignment=assignment, roster=newest, students=students)


def _students(text: str) -> list[Student]:
    return msgspec.json.decode(text, type=list[Student])
