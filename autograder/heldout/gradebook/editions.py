"""Storing an assignment's points and texts in the gradebook, so that views need no course."""

from dataclasses import dataclass
from functools import lru_cache

import msgspec

from heldout.course.points import Points
from heldout.course.texts import Texts
from heldout.gradebook.database import Gradebook, to_json
from heldout.uploads.wanted import WantedWork


@dataclass(frozen=True)
class Edition:
    """An assignment's points, answer keys and texts, as a term keeps them."""

    number: int
    points: Points
    texts: Texts
    wanted: WantedWork  # the function names by which the assignment's notebook is recognised


def add_edition(book: Gradebook, points: Points, texts: Texts, wanted: WantedWork) -> int:
    """Store an edition, unless an equal one is stored already, and return its number."""
    functions = {name: sorted(own) for name, own in wanted.functions.items()}
    columns = {"points": to_json(points), "texts": to_json(texts), "functions": to_json(functions)}
    query = "SELECT max(id) FROM editions WHERE points = ? AND texts = ? AND functions = ?"
    number: int | None = book.value(query, *columns.values())
    return number or book.add("editions", assignment=points.assignment, **columns)


@lru_cache(maxsize=16)
def read_edition(book: Gradebook, number: int) -> Edition:
    query = "SELECT assignment, points, texts, functions FROM editions WHERE id = ?"
    ((name, points, texts, functions),) = book.rows(query, number)
    decode = msgspec.json.decode
    wanted = WantedWork(name, decode(functions, type=dict[str, frozenset[str]]))
    return Edition(number, decode(points, type=Points), decode(texts, type=Texts), wanted)
