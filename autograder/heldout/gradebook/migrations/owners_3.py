"""Finding each file's owner in gradebooks 1 to 3, which stored none and matched on each read.

These are the matching rules of those formats, guesses included, so that an upgrade moves no work.
Do not improve them.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct, structs

from heldout.importers.model import TYPED_SCHEMES, Claim
from heldout.students.names import folded, is_personal_word, name_words, spellings, unpadded

_LASTING = ("sid", "id", "canvas", "login", "email")
# The roster rows that a claim matched, and whether it matched only by its name.
_Fit = tuple[Collection[int], bool]


class OldStudent(Struct, frozen=True):
    """A student on a roster, as gradebooks 1 to 3 stored them."""

    id: str
    name: str
    keys: tuple[tuple[str, str], ...]
    group: str = ""
    alias: str = ""


class OldRow(Struct, frozen=True):
    """A row of an old class: a student on the roster, or a name that matched nobody."""

    id: str
    name: str
    standing: str  # "student", "unlisted", "unmatched" or "unnamed"
    claim: Claim  # that first named it
    student: OldStudent | None = None  # if it is on the roster


class OldOwners:
    """The rows of one assignment's class, and which rows each claim stood for."""

    def __init__(
        self,
        assignment: str,
        roster: Sequence[OldStudent],
        claims: Mapping[Claim, tuple[bool, set[str]]],
    ) -> None:
        """Match each claim to a row.

        `claims` gives, for each, whether it first came after a roster, and its files' digests.
        """
        self._roster, self._claims, self._matcher = roster, claims, _Matcher(roster, assignment)
        self.listed = [OldRow(s.id, s.name, "student", Claim("roster", s.id), s) for s in roster]
        self._taken = {student.id.casefold() for student in roster}
        self._others: dict[str, OldRow] = {}
        self._sharing: dict[str, list[Claim]] = defaultdict(list)
        self._renamed: dict[str, OldRow] = {}
        fits = {claim: self._matcher.fit(claim) for claim in claims}
        users = defaultdict(set)
        for claim, (rows, _) in fits.items():
            for row in rows:
                users[claim.scheme, row].add(claim.id)
        self._fits: dict[Claim, Collection[int]] = {}
        for claim, (rows, by_name) in fits.items():
            has_rival = any(len(users[claim.scheme, row]) > 1 for row in rows)
            self._fits[claim] = (
                () if by_name and has_rival and claim.scheme not in TYPED_SCHEMES else rows
            )
            for row in self._fits[claim]:
                if claim.id.startswith("0") and unpadded(claim.id) == roster[row].id:
                    self.listed[row] = structs.replace(self.listed[row], id=claim.id)
            if not self._fits[claim]:
                self._unlisted_row(claim, claims[claim][0])

    def of(self, claim: Claim) -> list[OldRow]:
        """Return the row that a claim stood for, or several for a team."""
        rows = self._fits[claim] if claim in self._fits else self._matcher.fit(claim)[0]
        found = [self.listed[row] for row in sorted(rows)] or [self._unlisted_row(claim, False)]
        return [self._renamed.get(row.id, row) for row in found]

    def rename(self, claim: Claim, new_id: str, name: str) -> None:
        """Apply an old renaming to the row that a claim stood for."""
        old = self.of(claim)[0]
        new = structs.replace(old, id=new_id or old.id, name=name or old.name)
        new = next((row for row in self.listed if row.claim.id == new.id != old.id), new)
        earlier = [key for key, row in self._renamed.items() if row.id == old.id]
        self._renamed |= dict.fromkeys([*earlier, old.id, new.id], new)

    def _unlisted_row(self, claim: Claim, after_roster: bool) -> OldRow:
        """Return the row for a claim that matched nobody on the roster, adding it if need be."""
        label = claim.id
        if label in self._renamed and claim.scheme in TYPED_SCHEMES:
            return self._renamed[label]
        label += " (unmatched)" * (label.casefold() in self._taken)
        key = label if claim.scheme == "canvas anonymous" else label.casefold()
        while claim not in self._sharing[key]:
            if any(self._are_two_people(claim, other) for other in self._sharing[key]):
                apart = f" ({claim.email or claim.name or claim.scheme})"
                label, key = label + apart, key + apart.casefold()
            else:
                self._sharing[key].append(claim)
        standing = "unnamed" if claim.scheme == "unnamed" else "student"
        if self._roster:
            standing = "unmatched" if after_roster else "unlisted"
        return self._others.setdefault(key, OldRow(label, claim.name, standing, claim))

    def _are_two_people(self, one: Claim, other: Claim) -> bool:
        """Return whether two claims with one id are different people, by email, name and files."""
        if one.email and other.email:
            return one.email.casefold() != other.email.casefold()
        schemes = {one.scheme, other.scheme}
        if schemes.isdisjoint(("canvas", "moodle", "brightspace")) or not schemes.isdisjoint(
            TYPED_SCHEMES
        ):
            return False
        if len(schemes) == 1 and schemes != {"moodle"}:
            return False
        ours, theirs = (self._claims.get(claim, (False, set()))[1] for claim in (one, other))
        return sorted(folded(one.name)) != sorted(folded(other.name)) and ours.isdisjoint(theirs)


class _Matcher:
    """An index of an old roster, for matching claims by id, name or team."""

    def __init__(self, roster: Sequence[OldStudent], assignment: str) -> None:
        self._roster, self._assignment = roster, assignment
        self._by_own_id = {student.id: (row,) for row, student in enumerate(roster)}
        self._kinds = {kind for student in roster for kind, _ in student.keys}
        self._ids: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._loose: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._names: dict[str, set[int]] = defaultdict(set)
        self._teams: dict[str, set[int]] = defaultdict(set)
        for row, student in enumerate(roster):
            for kind, id_ in student.keys:
                self._ids[_normalised_id(id_)].append((kind, row))
                self._loose[unpadded(_normalised_id(id_).partition("@")[0])].append((kind, row))
            for spelling in spellings(student.name):
                self._names[spelling].add(row)
            if student.group:
                self._teams[folded(student.group)].add(row)

    def fit(self, claim: Claim) -> _Fit:
        """Return the one row or team that a claim matches, if any, and whether only by name."""
        if claim.scheme == "moodle" and (team := self._moodle_team(claim)) is not None:
            return team, False
        rows, by_name = self._candidates(claim)
        return rows if len(rows) == 1 else (), by_name

    def _candidates(self, claim: Claim) -> _Fit:
        """Return every roster row that a claim could mean, and whether only by its name."""
        named = self._named(claim.name)
        match claim.scheme:
            case "canvas anonymous":
                return (), False
            case "roster":
                return self._by_own_id.get(claim.id, ()), False
            case "unnamed":
                fits = (self._match_typed(Claim("file", folder)) for folder in claim.folders)
                return next((fit for fit in fits if fit[0]), ((), False))
            case "file" | "nbgrader":
                return self._match_typed(claim)
            case "canvas":
                rows = self._by_id(
                    claim, self._kinds & {"canvas"} or self._kinds & {"id"} or _LASTING
                )
                named = self._without("canvas", named)
            case "moodle":
                rows = self._with_id(claim.id, ["participant"])
                names = [self._roster[row].name for row in rows]
                is_checked = (all(names) or not self._teams) and not named
                if rows and not (is_checked and all(_is_part_of(n, claim.name) for n in names)):
                    return (), False
                named = self._without("participant", named)
            case "brightspace":
                rows = self._with_id(claim.id, _LASTING)
                rows |= self._with_id(claim.name.partition(" ")[0], ["login", "sid"])
                rows = {row for row in rows if _is_part_of(self._roster[row].name, claim.name)}
            case _:
                rows = self._by_id(claim, _LASTING)
        return rows or named, not rows

    def _moodle_team(self, claim: Claim) -> Collection[int] | None:
        """Return the participant whose number and name both fit, or a team's members, or None."""
        rows, name = self._with_id(claim.id, ["participant"]), folded(claim.name)
        for student in (self._roster[row] for row in rows if len(rows) == 1):
            if name in spellings(student.name) | {folded(student.alias)}:
                return rows
        if not (team := self._teams.get(name)):
            return None
        exact = {row for row in team if self._roster[row].group == claim.name}
        return exact or (team if len({self._roster[row].group for row in team}) == 1 else ())

    def _match_typed(self, claim: Claim) -> _Fit:
        """Match a name that someone typed, by the ids and the personal names in it."""
        if rows := self._by_id(claim, _LASTING):
            return rows, False
        words = re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", _normalised_id(claim.id))
        letters = [
            w for w in words if is_personal_word(w, self._assignment) and not re.search(r"\d", w)
        ]
        named = self._named(claim.id) or self._named("".join(letters))
        ids = [word for word in words if len(word) >= (4 if word.isdigit() else 3)]
        if rows := {row for id_ in ids for row in self._with_id(id_, _LASTING)}:
            return rows if rows & named else rows | named, False
        if named and self._kinds and any(word.isdigit() and len(word) > 4 for word in words):
            return [*named, *named], False  # it bore another's id, and so was in doubt
        return named, True

    def _by_id(self, claim: Claim, kinds: Collection[str]) -> set[int]:
        """Return the rows with a claim's id or email.

        If only the id matches, and the name is another row's, both rows are returned.
        """
        mailed = self._with_id(claim.email, _LASTING) if claim.email else set()
        rows = self._with_id(claim.id, kinds) | mailed
        named = self._named(claim.name)
        return rows | named if rows and not mailed and rows.isdisjoint(named) else rows

    def _with_id(self, id_: str, kinds: Collection[str]) -> set[int]:
        """Return the rows with this id of one of `kinds`, exactly or else loosely.

        A loose match ignores leading zeros, and the domain of a row's email address.
        """
        key = _normalised_id(id_)
        exact = {row for kind, row in self._ids.get(key, ()) if kind in kinds}
        return exact or {row for kind, row in self._loose.get(unpadded(key), ()) if kind in kinds}

    def _named(self, name: str) -> set[int]:
        """Return the roster rows of the students with this name."""
        return self._names.get(folded(name), set())

    def _without(self, kind: str, rows: set[int]) -> set[int]:
        """Return those of `rows` whose student has no identifier of `kind`."""
        return {row for row in rows if kind not in dict(self._roster[row].keys)}


def _normalised_id(id_: str) -> str:
    return unicodedata.normalize("NFKC", id_).casefold()


def _is_part_of(name: str, longer: str) -> bool:
    """Return whether all the words of one name are in the other.

    If it is `longer` that lies within `name`, it must have at least two words.
    """
    ours, theirs = (
        set(name_words(name)),
        {*name_words(longer.replace("-", " ")), *name_words(longer)},
    )
    return ours <= theirs or (len(theirs) > 1 and theirs <= ours)
