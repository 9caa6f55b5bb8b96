"""An assignment's points and words as the gradebook keeps them, so that views need no course."""

from dataclasses import dataclass

import msgspec

from heldout.course.points import Points
from heldout.course.texts import Texts
from heldout.errors import UserError
from heldout.gradebook.database import Gradebook, to_json
from heldout.uploads.wanted import Wanted


@dataclass(frozen=True)
class Edition:
    number: int
    points: Points
    texts: Texts
    wanted: Wanted


def add_edition(book: Gradebook, points: Points, texts: Texts, wanted: Wanted) -> int:
    """The number of the edition in force, which is a new one only if something has changed."""
    functions = {name: sorted(own) for name, own in wanted.functions.items()}
    columns = {"points": to_json(points), "texts": to_json(texts), "functions": to_json(functions)}
    query = (
        "SELECT id, points, texts, functions FROM editions WHERE assignment = ? "
        "ORDER BY id DESC LIMIT 1"
    )
    for number, *stored in book.rows(query, points.assignment):
        if stored == list(columns.values()):
            return int(number)
    return book.add("editions", assignment=points.assignment, **columns)


def read_edition(book: Gradebook, number: int) -> Edition:
    query = "SELECT assignment, points, texts, functions FROM editions WHERE id = ?"
    ((name, points, texts, functions),) = book.rows(query, number)
    decode = msgspec.json.decode
    wanted = Wanted(name, decode(functions, type=dict[str, frozenset[str]]))
    return Edition(number, decode(points, type=Points), decode(texts, type=Texts), wanted)


def graded_assignments(book: Gradebook) -> list[str]:
    return [name for (name,) in book.rows("SELECT DISTINCT assignment FROM editions ORDER BY 1")]


def current_edition(book: Gradebook, assignment: str) -> Edition:
    number = book.value("SELECT max(id) FROM editions WHERE assignment = ?", assignment)
    if number is None:
        raise UserError(
            f"the gradebook in {book.folder} has nothing of {assignment}; grade it first"
        )
    return read_edition(book, number)
