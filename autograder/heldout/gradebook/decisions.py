"""What people have settled. A decision is never changed: a later one replaces or undoes it.

A student is named by a Claim, as in a download, so that a decision follows them when a roster
arrives or they are renamed.
"""

import msgspec

from heldout.gradebook.database import Gradebook, now, to_json
from heldout.importers.model import Claim


class Adjust(msgspec.Struct, tag="adjust", frozen=True):
    """Points for an item. They go with the attempt, to every owner unless `student` is set."""

    item: str
    points: float
    attempt: int | None  # None if there was no work
    student: Claim | None = None
    automatic: float | None = None  # what the grader gave at the time


class Assign(msgspec.Struct, tag="assign", frozen=True):
    """Whose some attempts are. With `sender`, also whose any other under that name is."""

    attempts: tuple[int, ...]
    students: tuple[Claim, ...]
    sender: Claim | None = None


class Choose(msgspec.Struct, tag="choose", frozen=True):
    student: Claim
    attempt: int


class Team(msgspec.Struct, tag="team", frozen=True):
    """What any of them hands in counts for all."""

    students: tuple[Claim, ...]


class Excuse(msgspec.Struct, tag="excuse", frozen=True):
    student: Claim


class Drop(msgspec.Struct, tag="drop", frozen=True):
    student: Claim


class Rename(msgspec.Struct, tag="rename", frozen=True):
    student: Claim
    id: str = ""
    name: str = ""


class Confirm(msgspec.Struct, tag="confirm", frozen=True):
    """A person has looked at these flags, and the grade stands."""

    student: Claim
    flags: tuple[str, ...]


class Undo(msgspec.Struct, tag="undo", frozen=True):
    decision: int


Action = Adjust | Assign | Choose | Team | Excuse | Drop | Rename | Confirm | Undo

_DECODER: msgspec.json.Decoder[Action] = msgspec.json.Decoder(Action)


class Decision(msgspec.Struct):
    number: int
    assignment: str | None  # None if it holds for the whole term
    action: Action
    who: str
    at: str
    reason: str
    last_attempt: int  # the newest attempt that the person could have known of
    undone_by: int | None = None


def decide(book: Gradebook, assignment: str | None, action: Action, who: str, reason: str) -> int:
    """Record a decision, and return its number."""
    with book.transaction():
        return book.add(
            "decisions",
            assignment=assignment,
            action=to_json(action),
            who=who,
            at=now(),
            reason=reason,
            last_attempt=book.value("SELECT max(id) FROM attempts") or 0,
        )


def read_decisions(book: Gradebook, assignment: str) -> list[Decision]:
    """The assignment's and the term's, oldest first, those that were undone included."""
    rows = book.rows(
        "SELECT id, assignment, action, who, at, reason, last_attempt FROM decisions "
        "WHERE assignment = ? OR assignment IS NULL ORDER BY id",
        assignment,
    )
    found = {row[0]: Decision(row[0], row[1], _DECODER.decode(row[2]), *row[3:]) for row in rows}
    # From the newest back, since an undo can be undone.
    for decision in reversed(found.values()):
        if isinstance(decision.action, Undo) and not decision.undone_by:
            found[decision.action.decision].undone_by = decision.number
    return list(found.values())
