"""Placing a claim on the roster, without ever guessing between two students."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from heldout.importers.model import Claim, Student
from heldout.importers.names import folded, personal_words, unpadded

# Rows of the roster by an id of theirs, each with the kind of that id.
_Index = dict[str, list[tuple[str, int]]]
# Participant numbers are new for each assignment, so they mean nothing outside Moodle.
_LASTING = ("sid", "id", "canvas", "login", "email")


@dataclass(frozen=True)
class Fit:
    """Whose a submission is, as far as the roster tells."""

    students: tuple[Student, ...] = ()  # the sure owner, or every member of a Moodle team
    candidates: tuple[Student, ...] = ()  # whose it might be, if that is not sure
    by_name: bool = False  # so a namesake who is not on the roster would fit too
    team: bool = False  # it looks like a team's, whose other members are not known


def padded_id(student: Student, claim: Claim) -> str:
    """The student's id, with the leading zeros that a spreadsheet dropped and the claim has."""
    has_them = claim.id.startswith("0") and unpadded(claim.id) == student.id
    return claim.id if has_them else student.id


class Matcher:
    """Fits claims to one roster. Each index is built when a claim first needs it."""

    def __init__(self, roster: Sequence[Student], assignment: str) -> None:
        self.roster = roster
        self.assignment = assignment

    def fit(self, claim: Claim) -> Fit:
        if not self.roster or claim.scheme == "canvas anonymous":
            return Fit()
        match claim.scheme:
            case "roster":
                return self._fit(self._by_own_id.get(claim.id, ()))
            case "unnamed":
                fits = (self._typed(Claim("file", folder)) for folder in claim.folders)
                return next((fit for fit in fits if fit.students or fit.candidates), Fit())
            case "file" | "nbgrader":
                return self._typed(claim)
            case "canvas":
                return self._canvas(claim)
            case "moodle":
                return self._moodle(claim)
            case "brightspace":
                return self._brightspace(claim)
        return self._by_id(claim, _LASTING) or self._fit(self._named(claim.name), by_name=True)

    def _typed(self, claim: Claim) -> Fit:
        if fit := self._by_id(claim, _LASTING):
            return fit
        words = re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", _key(claim.id))
        # All of the name must fit: a longer one that merely contains it is someone else's.
        letters = [w for w in personal_words(words, self.assignment) if not re.search(r"\d", w)]
        named = self._named(claim.id) or self._named("".join(letters))
        # A short number in a file name is more likely a version than an id.
        ids = [word for word in words if len(word) >= (4 if word.isdigit() else 3)]
        if rows := {row for id_ in ids for row in self._with_id(id_, _LASTING)}:
            return self._fit(rows if rows & named else rows | named)
        if self._kinds and any(word.isdigit() and len(word) > 4 for word in words):
            return Fit(candidates=self._students(named))  # it bears an id, which is not theirs
        return self._fit(named, by_name=True)

    def _canvas(self, claim: Claim) -> Fit:
        kinds = self._kinds & {"canvas"} or self._kinds & {"id"} or _LASTING
        fit = self._by_id(claim, kinds)
        if fit is None:
            return self._fit(self._without("canvas", self._named(claim.name)), by_name=True)
        # A team's file bears the team's name, and the id of one member.
        if fit.students and not _may_be_called(fit.students[0], claim.name):
            return Fit(fit.students, team=True)
        return fit

    def _moodle(self, claim: Claim) -> Fit:
        rows = self._with_id(claim.id, ["participant"])
        team = self._teams.get(folded(claim.name), set())
        if len(rows) == 1:
            student = self.roster[min(rows)]
            # A group's number can equal a participant's, so the name has to agree too.
            if folded(claim.name) in _spellings(student.name) | {folded(student.alias)}:
                return Fit((student,))
        if team:
            groups = {self.roster[row].group for row in team}
            exact = {row for row in team if self.roster[row].group == claim.name}
            if len(groups) == 1 or exact:
                return Fit(self._students(exact or team))
            return Fit(candidates=self._students(team), team=True)
        named = self._named(claim.name)
        if not rows:
            return self._fit(self._without("participant", named), by_name=True)
        names = [self.roster[row].name for row in rows]
        # Where there are teams, a row without a name can't vouch for its number.
        is_checked = all(names) or not self._teams
        if is_checked and not named and all(_is_part_of(name, claim.name) for name in names):
            return self._fit(rows)
        return Fit(candidates=self._students(rows | named), team=not named)

    def _brightspace(self, claim: Claim) -> Fit:
        """Its downloads bear a number that its rosters lack, and sometimes the username."""
        rows = self._with_id(claim.id, _LASTING)
        rows |= self._with_id(claim.name.partition(" ")[0], ["login", "sid"])
        rows = {row for row in rows if _is_part_of(self.roster[row].name, claim.name)}
        return self._fit(rows) if rows else self._fit(self._named(claim.name), by_name=True)

    def _by_id(self, claim: Claim, kinds: Collection[str]) -> Fit | None:
        mailed = self._with_id(claim.email, _LASTING) if claim.email else set()
        rows = self._with_id(claim.id, kinds) | mailed
        if not rows:
            return None
        # Ids of two systems can coincide, and students mistype their own.
        if claim.name and not mailed:
            name = folded(claim.name)
            if not any(name in _spellings(self.roster[row].name) for row in rows):
                rows |= self._named(claim.name)
        return self._fit(rows)

    def _with_id(self, id_: str, kinds: Collection[str]) -> set[int]:
        key = _key(id_)
        exact = {row for kind, row in self._ids.get(key, ()) if kind in kinds}
        return exact or {row for kind, row in self._loose.get(unpadded(key), ()) if kind in kinds}

    def _named(self, name: str) -> set[int]:
        return self._names.get(folded(name), set()) if name else set()

    def _without(self, kind: str, rows: set[int]) -> set[int]:
        """Where a row has the platform's own id, another id is another person."""
        return {row for row in rows if kind not in dict(self.roster[row].keys)}

    def _students(self, rows: Iterable[int]) -> tuple[Student, ...]:
        return tuple(self.roster[row] for row in sorted(rows))

    def _fit(self, rows: Collection[int], by_name: bool = False) -> Fit:
        students = self._students(rows)
        return Fit(students, by_name=by_name) if len(rows) == 1 else Fit(candidates=students)

    @cached_property
    def _by_own_id(self) -> dict[str, tuple[int]]:
        return {student.id: (row,) for row, student in enumerate(self.roster)}

    @cached_property
    def _kinds(self) -> set[str]:
        return {kind for student in self.roster for kind, _ in student.keys}

    @cached_property
    def _ids(self) -> _Index:
        index: _Index = defaultdict(list)
        for row, student in enumerate(self.roster):
            for kind, id_ in student.keys:
                index[_key(id_)].append((kind, row))
        return index

    @cached_property
    def _loose(self) -> _Index:
        """By ids without their leading zeros, and by emails without their domains."""
        index: _Index = defaultdict(list)
        for key, rows in self._ids.items():
            index[unpadded(key.partition("@")[0])] += rows
        return index

    @cached_property
    def _names(self) -> dict[str, set[int]]:
        index = defaultdict(set)
        for row, student in enumerate(self.roster):
            for spelling in _spellings(student.name):
                index[spelling].add(row)
        return index

    @cached_property
    def _teams(self) -> dict[str, set[int]]:
        index = defaultdict(set)
        for row, student in enumerate(self.roster):
            if student.group:
                index[folded(student.group)].add(row)
        return index


def _key(id_: str) -> str:
    return unicodedata.normalize("NFKC", id_).casefold()


def _words(name: str) -> list[str]:
    return [word for word in map(folded, re.split(r"[\s,]+", name)[:8]) if word]


def _spellings(name: str) -> set[str]:
    """A name run together from each of its words on: Canvas puts the family name first."""
    words = _words(name)
    return {"".join(words[i:] + words[:i]) for i in range(len(words))}


def _is_part_of(name: str, longer: str) -> bool:
    """Whether one name has all the words of the other, as with a middle name left out."""
    ours, theirs = set(_words(name)), set(_words(longer.replace("-", " "))) | set(_words(longer))
    return ours <= theirs or (len(theirs) > 1 and theirs <= ours)


def _may_be_called(student: Student, run_together: str) -> bool:
    """Whether a name from Canvas can be the student's. It may have a nickname in it."""
    name, words = folded(run_together), _words(student.name)
    return (
        not words
        or name in _spellings(student.name)
        or name in words
        or any(len(word) > 1 and name.startswith(word) and name.isalpha() for word in words)
    )
