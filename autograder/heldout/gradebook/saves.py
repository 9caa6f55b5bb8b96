"""The forms that markers have saved in the app: what makes a repeat harmless, and undo possible."""

import msgspec

from heldout.gradebook.database import Gradebook, to_json


class Save(msgspec.Struct):
    summary: str  # what it did, in a few words
    next: str  # the page that it leads to
    page: str = ""  # the page that it was made on
    decisions: list[int] = []
    undoes: int | None = None  # the number of the save that it takes back
    number: int = 0


def add_save(book: Gradebook, form: str, marker: str, assignment: str, save: Save) -> None:
    """`form` is a digest of all that was sent."""
    book.add(
        "saves",
        form=form,
        marker=marker,
        assignment=assignment,
        decisions=to_json(save.decisions),
        summary=save.summary,
        page=save.page,
        next=save.next,
        undoes=save.undoes,
    )


def save_of_form(book: Gradebook, form: str) -> Save | None:
    return _newest(book, "form = ?", form)


def last_save(book: Gradebook, marker: str, assignment: str) -> Save | None:
    return _newest(book, "marker = ? AND assignment = ?", marker, assignment)


def save_to_undo(book: Gradebook, marker: str, assignment: str) -> Save | None:
    """The marker's latest that still stands, so that undoing again goes further back."""
    undone = "EXISTS (SELECT 1 FROM saves AS later WHERE later.undoes = saves.id)"
    condition = f"marker = ? AND assignment = ? AND undoes IS NULL AND NOT {undone}"
    return _newest(book, condition, marker, assignment)


def _newest(book: Gradebook, condition: str, *values: object) -> Save | None:
    columns = "summary, next, page, decisions, undoes, id"
    query = f"SELECT {columns} FROM saves WHERE {condition} ORDER BY id DESC LIMIT 1"
    for summary, following, page, decisions, undoes, number in book.rows(query, *values):
        return Save(summary, following, page, msgspec.json.decode(decisions), undoes, number)
    return None
