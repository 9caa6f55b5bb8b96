"""Recording, listing and undoing changes. A change is all that one command or form writes."""

from collections.abc import Iterable, Sequence

import msgspec

from heldout.errors import UserError
from heldout.gradebook.database import Gradebook, now, to_json
from heldout.gradebook.decisions import Action
from heldout.gradebook.stored_decisions import Decision, read_decisions, undone_changes
from heldout.gradebook.summaries import (
    GradeMove,
    Summary,
    is_cached,
    read_summaries,
    write_summaries,
)
from heldout.gradebook.term import Term
from heldout.messages import say
from heldout.text import join_first_few, printable_line, storable_text

MAX_REASON_LENGTH = 20_000
# For `read_changes`: those made in an assignment, and those that hold for the whole term.
CHANGES_OF_ASSIGNMENT = (
    "(assignment = ? OR id IN (SELECT change FROM decisions WHERE assignment IS NULL))"
)


class Change(msgspec.Struct):
    """A change as the log shows it."""

    number: int
    assignment: str
    kind: str  # "edit", "undo", "export", "upgrade", or "follow" for what a platform works out
    who: str
    at: str
    reason: str
    undoes: int | None
    summary: str
    moved_json: str
    page: str  # the page of the marking app on which it was made
    next: str  # the page that it led to
    undone_by: int | None = None

    @property
    def moved(self) -> list[tuple[str, str, str]]:
        """Return the assignment, the student and a description for each grade that it moved."""
        return msgspec.json.decode(self.moved_json, type=list[tuple[str, str, str]])

    @property
    def can_be_undone(self) -> bool:
        return not self.undone_by and self.kind not in ("upgrade", "follow")


def read_changes(book: Gradebook, condition: str, *values: object, limit: int = -1) -> list[Change]:
    """Return the changes that meet an SQL condition, newest first."""
    undone = undone_changes(book)
    rows = book.rows(
        "SELECT id, assignment, kind, who, at, reason, undoes, summary, moved, page, next "
        f"FROM changes WHERE {condition} ORDER BY id DESC LIMIT {limit}",
        *values,
    )
    found = [Change(*row) for row in rows]
    for change in found:
        change.undone_by = undone.get(change.number)
    return found


def last_edit(book: Gradebook, condition: str = "1", *values: object) -> Change | None:
    """Return the newest edit that meets an SQL condition and is not undone, or None."""
    undone = undone_changes(book)
    found = read_changes(book, f"kind = 'edit' AND {condition}", *values, limit=len(undone) + 1)
    return next((change for change in found if not change.undone_by), None)


class NewChange:
    """A change that is being made. Nothing is recorded unless something is decided.

    Call its methods inside a transaction, and end with `finish`.
    """

    def __init__(
        self, term: Term, assignment: str, who: str, reason: str = "", kind: str = "edit"
    ) -> None:
        self.term, self.book, self.assignment = term, term.book, assignment
        self.who, self.reason, self.kind = printable_line(who.strip()), reason, kind
        self.number = 0
        self.summary = ""
        self.scopes: set[str] = set()  # of its decisions
        self.redrawn: list[str] = []  # the assignments whose views must be written again
        self._texts: list[str] = []
        self._touched = {assignment}
        # The cache is what totals are compared with afterwards, so it must be there beforehand.
        for name in term.assignments():
            if not is_cached(self.book, name):
                self._save_summaries(name)

    def decide(self, action: Action, who: Sequence[str] | None = None) -> int:
        """Record an action as a decision of this change, and return the decision's number.

        `who` has the ids of its students, for the log. They are looked up if it is not given.
        """
        if who is None:
            is_about_students = action.named() or action.attempt_numbers()
            records = self.term.records(self.assignment, True) if is_about_students else None
            who = records.ids_concerned(action) if records else []
        self._start()
        self._texts.append(text := printable_line(action.describe(who), 500))
        self.scopes.add(action.scope())
        return add_decision(self.book, self.number, self.assignment, action, text)

    def decide_all(self, actions: Iterable[Action]) -> None:
        """Record several decisions, describing each by the class as it was before any of them."""
        records = self.term.records(self.assignment, True)
        for action, who in [(action, records.ids_concerned(action)) for action in actions]:
            self.decide(action, who)

    def undo(self, number: int) -> Change:
        """Undo a change, and return it. Undoing an undo restores the original change."""
        target = next(iter(read_changes(self.book, "id = ?", number)), None)
        if target is None:
            raise UserError(f"there is no change {number}; 'heldout show' lists them")
        if target.undone_by:
            raise UserError(f"change {number} was undone already, by change {target.undone_by}")
        if not target.can_be_undone:
            did = "upgraded the gradebook" if target.kind == "upgrade" else "follows from others"
            raise UserError(f"change {number} {did}, and can't be undone")
        origin = target
        while origin.undoes:
            (origin,) = read_changes(self.book, "id = ?", origin.undoes)
        decisions = read_decisions(self.book, "change = ?", origin.number)
        if later := _replaced_by(self.book, decisions):
            raise UserError(
                f"undoing change {number} would change nothing, because change {later} has "
                f"replaced it; undo {later} first, or decide afresh"
            )
        self.kind, self.assignment = "undo", origin.assignment
        self._start(undoes=number)
        self._texts.append(f"change {number} is undone ({target.summary})")
        self._touched = {each.assignment or origin.assignment for each in decisions}
        self.scopes = {each.action.scope() for each in decisions}
        return target

    def finish(self, before: dict[int, Summary] | None = None) -> list[GradeMove]:
        """Bring the cached summaries up to date, and return how each grade has moved.

        If other commands may have written meanwhile, pass the assignment's earlier summaries as
        `before`, to compare with.
        """
        moves: list[GradeMove] = []
        done: set[str] = set()
        started, with_slip_days = self.term.assignments(), self.term.slip_day_assignments()
        to_save = [*self._touched, *(started if "term" in self.scopes else [])]
        while name := next((name for name in to_save if name not in done), None):
            done.add(name)
            own = self._save_summaries(name, before if name == self.assignment else None)
            if own:
                self.redrawn.append(name)
            elif name not in self._touched:
                self.term.release(name)
            moves += [move for move in own if any(move.differences())]
            # A change in one assignment's use of slip days changes what the others have left.
            if any(_slip_use(move.before) != _slip_use(move.after) for move in own):
                to_save += with_slip_days
            to_save += with_slip_days if self.scopes - {"students"} else []
        self.summary = self.summary or join_first_few(
            filter(None, self._texts), say("{a}; {b}"), most=3
        )
        moved = [move.in_words() for move in moves]
        query = "UPDATE changes SET summary = ?, moved = ? WHERE id = ?"
        self.book.execute(query, str(self.summary), to_json(moved), self.number)
        return moves

    def note_form(self, digest: str, page: str, following: str) -> None:
        """Record which form of the app made the change, on which page, and where it leads."""
        query = "UPDATE changes SET form = ?, page = ?, next = ? WHERE id = ?"
        self.book.execute(query, digest, page, following, self.number)

    def _start(self, undoes: int | None = None) -> None:
        """Check the change's author and reason, and store its row if it has none yet."""
        if not self.who:
            raise UserError("a change needs the name of who made it")
        if len(self.reason) > MAX_REASON_LENGTH:
            raise UserError(f"the reason is over the limit of {MAX_REASON_LENGTH:,} characters")
        self.number = self.number or self.book.add(
            "changes",
            assignment=self.assignment,
            kind=self.kind,
            who=self.who,
            at=now(),
            reason=storable_text(self.reason.strip()),
            undoes=undoes,
        )

    def _save_summaries(
        self, name: str, before: dict[int, Summary] | None = None
    ) -> list[GradeMove]:
        """Cache an assignment's summaries, and return a GradeMove for each one that has changed."""
        changed, current = self.term.unsaved_summaries(
            name, allow_stale=self.scopes == {"students"}
        )
        changed = changed if is_cached(self.book, name) else None
        cached = read_summaries(self.book, name, changed)
        keys = cached.keys() | current.keys() if changed is None else changed
        new = {
            key: current.get(key)
            for key in keys
            if _fingerprint(cached.get(key)) != _fingerprint(current.get(key))
        }
        write_summaries(self.book, name, new)
        if before is not None:
            cached, keys = before, before.keys() | current.keys()
        pairs = ((cached.get(key), current.get(key)) for key in keys)
        moves = [
            GradeMove(name, old, new)
            for old, new in pairs
            if _fingerprint(old) != _fingerprint(new)
        ]
        return sorted(_join_rekeyed(moves), key=lambda move: move.row.student)


def add_decision(book: Gradebook, change: int, assignment: str, action: Action, text: str) -> int:
    """Store an action as a decision of `change`, with its text for the log. Return its number."""
    return book.add(
        "decisions",
        change=change,
        assignment=None if action.scope() == "term" else assignment,
        kind=action.__struct_config__.tag,
        action=to_json(action),
        text=text,
    )


def _join_rekeyed(moves: list[GradeMove]) -> list[GradeMove]:
    """Return the moves, joining the two of a row that left and came back under another key."""
    gone = [move for move in moves if not move.after]
    by_work = {move.row.attempt or move.row.student: move for move in gone}
    joined, replaced = [], set()
    for move in (each for each in moves if each.after):
        old = None if move.before else by_work.pop(move.row.attempt or move.row.student, None)
        joined.append(GradeMove(move.assignment, old.before, move.after) if old else move)
        replaced.add(old and old.row.key)
    return joined + [move for move in gone if move.row.key not in replaced]


def _fingerprint(summary: Summary | None) -> str:
    return summary.fingerprint if summary else ""


def _slip_use(summary: Summary | None) -> object:
    """Return the slip days that a grade uses, and whether an unknown time leaves that open."""
    late = summary.lateness if summary else None
    return (late.slip_used if late else 0), bool(summary and "untimed" in summary.flags)


def _replaced_by(book: Gradebook, decisions: Sequence[Decision]) -> int | None:
    """Return the latest change that overrides one of `decisions`, or None unless all are."""
    replacing = []
    for decision in decisions:
        action = decision.action
        if action.outlasts_undo():
            continue
        if action.subject() is None:
            return None
        values = action.__struct_config__.tag, decision.assignment, decision.change
        later = read_decisions(book, "d.kind = ? AND d.assignment IS ? AND change > ?", *values)
        same = [d.change for d in later if d.in_force and d.action.subject() == action.subject()]
        if not same:
            return None
        replacing += same
    return max(replacing, default=None)
