"""What people have settled. A decision is never changed: a later one replaces or undoes it.

A student is named by a Claim, as in a download, so that a decision follows them when a roster
arrives or they are renamed.
"""

import msgspec

from heldout.gradebook.database import Gradebook, now, to_json
from heldout.gradebook.times import Time
from heldout.importers.model import Claim


class Line(msgspec.Struct, frozen=True):
    """One item of a rubric."""

    number: int  # how marks name it, wherever it stands and however it is reworded
    points: float
    text: str  # Markdown
    released: bool = False  # students may read it


class Ticks(msgspec.Struct, frozen=True):
    """A mark by rubric: the numbers of the lines that apply, and any points besides."""

    lines: tuple[int, ...]
    extra: float = 0

    def worth(self, rubric: tuple[Line, ...], most: float) -> float:
        points = sum(line.points for line in rubric if line.number in self.lines) + self.extra
        return round(min(max(0.0, points), most), 2)


class Adjust(msgspec.Struct, tag="adjust", frozen=True):
    """Points for an item. They go with the attempt, to every owner unless `student` is set."""

    item: str
    points: float
    attempt: int | None  # None if there was no work
    student: Claim | None = None
    automatic: float | None = None  # what the grader gave at the time
    ticks: Ticks | None = None  # if given, `points` is only what they came to at the time
    comment: str | None = None  # what the student reads, if not the decision's reason
    out_of: float | None = None  # what a written item was worth at the time


class Rubric(msgspec.Struct, tag="rubric", frozen=True):
    """The whole rubric of a written item, in place of any earlier one."""

    item: str
    lines: tuple[Line, ...]
    authors: tuple[Line, ...]  # what solutions/ said at the time


class Credit(msgspec.Struct, tag="credit", frozen=True):
    """Points for a group whose task fails alike, in place of any earlier credit for it."""

    task: str
    group: str
    points: float
    members: dict[int, float]  # attempts, each with what the grader gave at the time
    without: tuple[int, ...] = ()  # attempts that were taken out


class Request(msgspec.Struct, tag="request", frozen=True):
    """A student has asked for a regrade. The decision's reason is what they asked."""

    student: Claim
    item: str


class Reply(msgspec.Struct, tag="reply", frozen=True):
    """An answer to the request with that decision number."""

    student: Claim
    request: int
    text: str  # Markdown, which the student reads
    closes: bool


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


class Deadline(msgspec.Struct, tag="deadline", frozen=True):
    due: Time
    grace: int  # minutes
    percent: float  # of the assignment's points, for each day or part of one


class Extend(msgspec.Struct, tag="extend", frozen=True):
    student: Claim
    due: Time


class Received(msgspec.Struct, tag="received", frozen=True):
    """When an attempt, and its copies, were handed in."""

    attempts: tuple[int, ...]
    time: Time


class SlipDays(msgspec.Struct, tag="slip days", frozen=True):
    """Days of free lateness that each student has for the whole term."""

    days: int


class ReleaseRepairs(msgspec.Struct, tag="release repairs", frozen=True):
    """Whether each student's feedback has their own repairs, those found later included."""

    shown: bool
    solutions: bool = False  # also what a repair borrows from the reference and the alternatives


class Undo(msgspec.Struct, tag="undo", frozen=True):
    decision: int


Marking = Adjust | Rubric | Credit | Request | Reply
Timing = Deadline | Extend | Received | SlipDays
Settling = Assign | Choose | Team | Excuse | Drop | Rename | Confirm
Action = Marking | Timing | Settling | ReleaseRepairs | Undo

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


def decisions_after(book: Gradebook, assignment: str, number: int) -> list[Decision]:
    """The assignment's and the term's, oldest first, without saying which were undone."""
    rows = book.rows(
        "SELECT id, assignment, action, who, at, reason, last_attempt FROM decisions "
        "WHERE id > ? AND coalesce(assignment = ?, 1) ORDER BY id",
        number,
        assignment,
    )
    return [Decision(row[0], row[1], _DECODER.decode(row[2]), *row[3:]) for row in rows]


def read_decisions(book: Gradebook, assignment: str) -> list[Decision]:
    """All of them, those that were undone included."""
    found = {decision.number: decision for decision in decisions_after(book, assignment, 0)}
    # From the newest back, since an undo can be undone.
    for decision in reversed(found.values()):
        if isinstance(decision.action, Undo) and not decision.undone_by:
            found[decision.action.decision].undone_by = decision.number
    return list(found.values())
