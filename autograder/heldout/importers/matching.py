"""Placing submissions on a roster, without ever guessing between two students."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from heldout.importers.downloads import Handin
from heldout.importers.layouts import personal_words
from heldout.importers.model import Entry
from heldout.importers.roster import Student, folded
from heldout.text import listed

# How a submission was placed, the surest way first.
_ID, _UNPADDED_ID, _ID_IN_NAME, _NAME = range(4)


def _unpadded(key: str) -> str:
    return key.lstrip("0") or "0" if key.isdigit() else key


def _spellings(name: str) -> set[str]:
    """A name run together from each of its words on: Canvas puts the family name first."""
    words = [folded(word) for word in re.split(r"[\s,]+", name)[:8]]
    return {"".join(words[i:] + words[:i]) for i in range(len(words))} - {""}


class _Index:
    def __init__(self, roster: Sequence[Student], assignment: str) -> None:
        self.assignment = assignment
        self.ids: dict[str, set[tuple[str, int]]] = defaultdict(set)
        self.unpadded: dict[str, set[tuple[str, int]]] = defaultdict(set)
        self.names: dict[str, set[int]] = defaultdict(set)
        for row, student in enumerate(roster):
            mailboxes = [(kind, key.split("@")[0]) for kind, key in student.keys if "@" in key]
            for kind, key in (*student.keys, *mailboxes):
                self.ids[key.casefold()].add((kind, row))
                self.unpadded[_unpadded(key.casefold())].add((kind, row))
            for spelling in _spellings(student.name):
                self.names[spelling].add(row)
        self.kinds = {kind for student in roster for kind, _ in student.keys}

    def candidates(self, handin: Handin) -> tuple[int, set[int]]:
        """The rows that a submission may belong to, and by what evidence."""
        entry = handin.entry
        given = unicodedata.normalize("NFKC", entry.student).casefold()
        kinds = self._comparable(handin)
        named = self.names.get(folded(entry.name or entry.student), set())
        mailed = _rows(self.ids, [handin.email.casefold()], self.kinds)
        for way, table, key in (
            (_ID, self.ids, given),
            (_UNPADDED_ID, self.unpadded, _unpadded(given)),
        ):
            if rows := _rows(table, [key], kinds) | mailed:
                # Ids of two systems can coincide, and students mistype their own.
                disputed = entry.name and named and not named & rows and not mailed
                return way, rows | named if disputed else rows
        if handin.scheme != "file":
            # Where the roster lists the platform's own ids, another id is another person.
            has_own_ids = "participant" in kinds or (
                handin.scheme == "canvas" and kinds == {"id"} and "login" in self.kinds
            )
            return _NAME, set() if has_own_ids else named
        words = re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", given)
        # A short number in a file name is more likely a version than an id.
        ids = [_unpadded(word) for word in words if len(word) >= (4 if word.isdigit() else 3)]
        # All of the name must fit: a longer one that merely contains it is someone else's.
        letters = [w for w in personal_words(words, self.assignment) if not re.search(r"\d", w)]
        named = named or self.names.get(folded("".join(letters)), set())
        if rows := _rows(self.unpadded, ids, kinds):
            return _ID_IN_NAME, rows | named if not rows & named else rows
        foreign_id = self.kinds and any(word.isdigit() and len(word) > 4 for word in words)
        return _NAME, set() if foreign_id else named

    def _comparable(self, handin: Handin) -> set[str]:
        if handin.scheme == "moodle":  # its participant numbers are new for each assignment
            return self.kinds & {"participant"}
        if handin.scheme == "canvas" and "id" in self.kinds:
            return {"id"}
        return self.kinds - {"participant"}


def _rows(table: dict[str, set[tuple[str, int]]], keys: Iterable[str], kinds: set[str]) -> set[int]:
    return {row for key in keys for kind, row in table.get(key, ()) if kind in kinds}


def match(handins: Sequence[Handin], roster: Sequence[Student], assignment: str) -> list[Entry]:
    """An entry for every student of the roster, then one for every submission left over."""
    index = _Index(roster, assignment)
    claims: dict[int, list[tuple[int, Handin]]] = defaultdict(list)
    doubts: dict[int, list[str]] = defaultdict(list)
    left: list[Entry] = []
    for handin in handins:
        way, rows = index.candidates(handin)
        if len(rows) == 1:
            claims[min(rows)].append((way, handin))
            continue
        fits = listed(roster[row].id for row in sorted(rows))
        left.append(
            _unmatched(handin, f"could belong to {fits}" if rows else "is not on the roster")
        )
        for row in rows:
            doubts[row].append(handin.entry.student)
    entries = []
    for row, student in enumerate(roster):
        entry, losers = _settle(student, claims[row])
        left += [_unmatched(h, f"is one of several that fit {student.id}") for h in losers]
        if entry is None:
            maybe = listed(doubts[row] + [handin.entry.student for handin in losers])
            reason = f"no sure match; see the unmatched {maybe}" if maybe else "nothing handed in"
            entry = Entry(student.id, (), student.name, status="missing", reason=reason)
        entries.append(entry)
    return entries + left


def _settle(
    student: Student, claims: list[tuple[int, Handin]]
) -> tuple[Entry | None, list[Handin]]:
    """The student's entry, and the submissions that fit them but were not taken."""
    if not claims:
        return None, []
    way = min(way for way, _ in claims)
    surest = [handin for how, handin in claims if how == way]
    # Files of one folder that bear the same id are one submission; their content decides.
    by_id = [h for how, h in claims if how < _NAME and h.scheme == "file" and h.entry.paths]
    together = len(by_id) > 1 and len({h.entry.paths[0].parent for h in by_id}) == 1
    if len(surest) > 1 and not together:
        return None, [handin for _, handin in claims]
    taken = by_id if together else surest
    entry = taken[0].entry
    notes = entry.notes
    if way == _NAME:
        notes += (f"Matched to the roster by name, from {entry.student}",)
    # A spreadsheet drops leading zeros; the submission still has them.
    padded = entry.student.startswith("0") and _unpadded(entry.student) == student.id
    placed = replace(
        entry,
        student=entry.student if padded else student.id,
        name=student.name or entry.name,
        paths=tuple(path for handin in taken for path in handin.entry.paths),
        notes=notes,
    )
    return placed, [handin for _, handin in claims if handin not in taken]


def _unmatched(handin: Handin, why: str) -> Entry:
    entry = handin.entry
    who = f"{entry.student} ({entry.name})" if entry.name else entry.student
    reason = "; ".join(filter(None, [f"{who} {why}", entry.reason]))
    return replace(entry, status="unmatched", reason=reason)
