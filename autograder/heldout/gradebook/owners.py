"""Whose each attempt is. It is worked out afresh, so a roster can come at any time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal

import msgspec

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Assign, Decision, Rename, Team
from heldout.importers.matching import Fit, Matcher, padded_id
from heldout.importers.model import Claim, Student

# "student" is on the roster, or there is none. "unlisted" had a row before the roster came, and
# keeps it. "unmatched" came after, and fits nobody. "unnamed" is named after the assignment.
Standing = Literal["student", "unlisted", "unmatched", "unnamed"]

# Names that a person typed, of which one student may well use several.
_TYPED = ("file", "unnamed", "roster")


class Owner(msgspec.Struct, frozen=True):
    """One row of the class."""

    id: str
    name: str
    standing: Standing
    claim: Claim  # how a decision names this row
    candidates: tuple[str, ...] = ()  # the students whom it might be


class Owners:
    def __init__(
        self,
        assignment: str,
        roster: Sequence[Student],
        attempts: Sequence[Attempt],
        decisions: Sequence[Decision],
    ) -> None:
        """`decisions` are those in force."""
        self._has_roster = bool(roster)
        self._matcher = Matcher(roster, assignment)
        self.listed = {s.id: Owner(s.id, s.name, "student", Claim("roster", s.id)) for s in roster}
        self._taken = {key.casefold() for key in self.listed}
        self._others: dict[str, Owner] = {}
        self._renamed: dict[str, Owner] = {}
        claims = dict.fromkeys(claim for a in attempts for claim in a.handin.claims)
        self.fits = _without_rivals({claim: self._fit(claim) for claim in claims})
        self._keep_zeros()
        for attempt in attempts:  # a row's standing is settled by its first attempt
            for claim in attempt.handin.claims:
                if not self.fits[claim].students:
                    self._other(claim, attempt.with_roster)
        for decision in decisions:
            if isinstance(decision.action, Rename):
                self._rename(decision.action)

    def _fit(self, claim: Claim) -> Fit:
        return self._matcher.fit(claim) if self._has_roster else Fit()

    def _keep_zeros(self) -> None:
        """A spreadsheet drops an id's leading zeros, which the submission still has."""
        for claim, fit in self.fits.items():
            for student in fit.students:
                if padded_id(student, claim) != student.id:
                    row = self.listed[student.id]
                    self.listed[student.id] = msgspec.structs.replace(row, id=claim.id)

    def of(self, claim: Claim) -> list[Owner]:
        """Several, for a team."""
        fit = self.fits.get(claim) or self._fit(claim)
        found = [self.listed[student.id] for student in fit.students]
        return [self.now(owner) for owner in found or [self._other(claim, False)]]

    def now(self, owner: Owner) -> Owner:
        """The same row, under its present id and name."""
        return self._renamed.get(owner.id, owner)

    def was_used(self, student: str) -> bool:
        """Whether an id is or was some row's."""
        used = {*self._taken, *self._others, *(key.casefold() for key in self._renamed)}
        return student.casefold() in used

    def _other(self, claim: Claim, with_roster: bool) -> Owner:
        """The row of someone who is not on the roster."""
        label = claim.id
        if label in self._renamed and claim.scheme in _TYPED:
            return self._renamed[label]
        if label.casefold() in self._taken:  # an id of another system, or a mistyped one
            label += " (unmatched)"
        # Only Canvas's anonymous ids tell capitals from small letters.
        key = label if claim.scheme == "canvas anonymous" else label.casefold()
        known = self._others.get(key)
        emails = {claim.email.casefold(), known.claim.email.casefold() if known else ""} - {""}
        if len(emails) > 1:  # two people gave one id
            label, key = f"{label} ({claim.email})", f"{key} ({claim.email.casefold()})"
        if key not in self._others:
            standing: Standing = "unnamed" if claim.scheme == "unnamed" else "student"
            if self._has_roster:
                standing = "unmatched" if with_roster else "unlisted"
            candidates = tuple(student.id for student in self.fits.get(claim, Fit()).candidates)
            self._others[key] = Owner(label, claim.name, standing, claim, candidates)
        return self._others[key]

    def _rename(self, rename: Rename) -> None:
        old = self.of(rename.student)[0]
        new = msgspec.structs.replace(old, id=rename.id or old.id, name=rename.name or old.name)
        # A roster that came later may list the new id.
        new = self.listed[new.id] if new.id != old.id and new.id in self.listed else new
        earlier = [key for key, owner in self._renamed.items() if owner.id == old.id]
        self._renamed |= dict.fromkeys([*earlier, old.id, new.id], new)


def _without_rivals(fits: dict[Claim, Fit]) -> dict[Claim, Fit]:
    """Two of a platform's users are two people, so a name alone can't give both to one student."""
    users = defaultdict(set)
    for claim, fit in fits.items():
        for student in fit.students:
            users[claim.scheme, student.id].add(claim.id)
    return {
        claim: Fit(candidates=fit.students)
        if fit.by_name
        and claim.scheme not in _TYPED
        and any(len(users[claim.scheme, student.id]) > 1 for student in fit.students)
        else fit
        for claim, fit in fits.items()
    }


class Placement:
    """The owners of each attempt, by its number, after the decisions that move attempts."""

    def __init__(
        self,
        owners: Owners,
        attempts: Sequence[Attempt],
        decisions: Sequence[Decision],
        repeated: Mapping[int, set[int]],
    ) -> None:
        """`repeated` has the known attempts that came again with each import."""
        self.owners = {a.number: _each(owners, a.handin.claims) for a in attempts}
        self.assigned: dict[int, int] = {}  # an attempt, and the newest that its assigner knew of
        self.teamed: set[str] = set()
        self.passed: dict[int, list[Attempt]] = defaultdict(list)  # to the owners of those
        for decision in decisions:
            if isinstance(decision.action, Assign):
                self._assign(owners, attempts, decision.action, decision.last_attempt)
        for twins in _twins(attempts):
            self._find_passed(twins, repeated)
        self._follow_mended_names()
        self._share(_teams(owners, decisions))

    def _assign(
        self, owners: Owners, attempts: Sequence[Attempt], assign: Assign, last: int
    ) -> None:
        numbers = list(assign.attempts)
        # A name that a roster has since given to someone is theirs from then on.
        if assign.sender and owners.of(assign.sender)[0].standing != "student":
            numbers += [a.number for a in attempts if assign.sender in a.handin.claims]
        for number in numbers:
            self.owners[number], self.assigned[number] = _each(owners, assign.students), last

    def _find_passed(self, twins: list[Attempt], repeated: Mapping[int, set[int]]) -> None:
        """A file has passed on if it was one student's, and a later import lacks it as theirs."""
        imports = defaultdict(list)
        for twin in twins:
            # Nobody knows in what order old results came, so they count as one import.
            imports[twin.imported if twin.submission else 0].append(twin)
        for (_, earlier), (number, later) in combinations(sorted(imports.items()), 2):
            first = {self.owners[twin.number] for twin in earlier}
            present = [t for t in twins if t.imported == number or t.number in repeated[number]]
            if len(first) == 1 and first.isdisjoint(self.owners[t.number] for t in present):
                for twin in earlier:
                    self.passed[twin.number] += later

    def _follow_mended_names(self) -> None:
        """A file that was nobody's, and came again under one student's name, is that student's."""
        for number, twins in self.passed.items():
            if all(owner.standing != "student" for owner in self.owners[number]):
                heirs = {self.owners[twin.number] for twin in twins}
                heirs = {owners for owners in heirs if owners[0].standing == "student"}
                if len(heirs) == 1:
                    self.owners[number] = heirs.pop()

    def _share(self, teams: Mapping[str, tuple[Owner, ...]]) -> None:
        self.teamed = set(teams)
        for number, owners in self.owners.items() if teams else ():
            members = (member for owner in owners for member in teams.get(owner.id, [owner]))
            self.owners[number] = tuple(dict.fromkeys(members))


def _each(owners: Owners, claims: Sequence[Claim]) -> tuple[Owner, ...]:
    return tuple(dict.fromkeys(owner for claim in claims for owner in owners.of(claim)))


def _twins(attempts: Sequence[Attempt]) -> Iterator[list[Attempt]]:
    """Attempts that hold the same file. Not blank ones, since many hand in the same starter."""
    alike = defaultdict(list)
    for attempt in attempts:
        grading = attempt.grading
        if grading and not grading.blank and (key := grading.sha256 or attempt.content):
            alike[key].append(attempt)
    return (twins for twins in alike.values() if len(twins) > 1)


def _teams(owners: Owners, decisions: Sequence[Decision]) -> dict[str, tuple[Owner, ...]]:
    """Each member's team. To be named in a later team is to leave the earlier one."""
    teams: list[tuple[Owner, ...]] = []
    for decision in decisions:
        if isinstance(decision.action, Team):
            team = _each(owners, decision.action.students)
            teams = [tuple(owner for owner in old if owner not in team) for old in teams] + [team]
    return {owner.id: team for team in teams for owner in team}
