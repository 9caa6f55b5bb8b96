"""Reading decisions back from the gradebook, and finding those that are in force."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import TypeVar

import msgspec

from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Action, Deadline, NoDeadline


def _action_types(base: type[Action]) -> Iterator[type[Action]]:
    """Yield every subclass of `base` that has a tag, and so can be stored."""
    for kind in base.__subclasses__():
        yield from [kind] if kind.__struct_config__.tag else _action_types(kind)


DECODER: msgspec.json.Decoder[Action] = msgspec.json.Decoder(reduce(or_, _action_types(Action)))
_Kind = TypeVar("_Kind", bound=Action)


class Decision(msgspec.Struct):
    """An action, with the change that it is part of."""

    number: int
    action: Action
    change: int
    assignment: str | None  # None if it holds for the whole term
    who: str
    at: str
    reason: str
    is_undone: bool

    @property
    def in_force(self) -> bool:
        """Return whether the decision holds: its change is not undone, or it outlasts an undo."""
        return not self.is_undone or self.action.outlasts_undo()


def undone_changes(book: Gradebook) -> dict[int, int]:
    """Return the changes that are undone, each with the change that undid it."""
    undone: dict[int, int] = {}
    query = "SELECT id, undoes FROM changes WHERE undoes IS NOT NULL"
    for number, target in sorted(book.rows(query), reverse=True):  # since an undo can be undone
        if number not in undone:
            undone.setdefault(target, number)
    return undone


def read_decisions(book: Gradebook, condition: str, *values: object) -> list[Decision]:
    """Return the decisions that meet an SQL condition, oldest first, undone ones included."""
    undone = undone_changes(book)
    rows = book.rows(
        "SELECT d.id, action, change, d.assignment, who, at, reason FROM decisions AS d "
        f"JOIN changes ON changes.id = change WHERE {condition} ORDER BY d.id",
        *values,
    )
    return [
        Decision(number, DECODER.decode(action), change, assignment, who, at, why, change in undone)
        for number, action, change, assignment, who, at, why in rows
    ]


def decisions_of_kinds(book: Gradebook, *kinds: type[Action]) -> list[Decision]:
    """Return the decisions of those kinds that are in force, in any assignment, oldest first."""
    tags = [kind.__struct_config__.tag for kind in kinds]
    found = read_decisions(book, f"d.kind IN ({', '.join('?' * len(tags))})", *tags)
    return [decision for decision in found if decision.in_force]


def actions(decisions: Iterable[Decision], kind: type[_Kind]) -> list[tuple[Decision, _Kind]]:
    """Return the decisions of one kind that are in force, each with its action."""
    return [(d, d.action) for d in decisions if isinstance(d.action, kind) and d.in_force]


def latest(decisions: Sequence[Decision], kind: type[_Kind]) -> _Kind | None:
    """Return the action of the last decision of one kind that is in force."""
    found = (d.action for d in reversed(decisions) if isinstance(d.action, kind) and d.in_force)
    return next(found, None)


def deadline_in(decisions: Sequence[Decision]) -> Deadline | None:
    """Return the deadline that one assignment's decisions leave in force."""
    rules = [
        d.action for d in decisions if isinstance(d.action, Deadline | NoDeadline) and d.in_force
    ]
    return rules[-1] if rules and isinstance(rules[-1], Deadline) else None
