"""Which row of the class a name or an id stands for. It is worked out afresh each time,
so a roster can come at any time.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Decision, Rename
from heldout.importers.matching import Fit, Matcher, padded_id
from heldout.importers.model import TYPED, Claim, Student
from heldout.importers.names import is_personal, same_letters

# "student" is on the roster, or there is none. "unlisted" had a row before the roster came, and
# keeps it. "unmatched" came after, and fits nobody. "unnamed" is named after the assignment.
Standing = Literal["student", "unlisted", "unmatched", "unnamed"]

# Platforms that number their users themselves, so that the same number is someone else elsewhere.
_OWN_NUMBERS = ("canvas", "moodle", "brightspace")


class Owner(msgspec.Struct, frozen=True):
    """One row of the class."""

    id: str
    name: str
    standing: Standing
    claim: Claim  # how a decision names this row
    candidates: tuple[str, ...] = ()  # the students whom it might be
    is_anyones: bool = False  # a name such as "hw3" or "final", which anyone's file may bear


class Owners:
    def __init__(
        self,
        assignment: str,
        roster: Sequence[Student],
        attempts: Sequence[Attempt],
        decisions: Sequence[Decision],
    ) -> None:
        """`decisions` are those in force."""
        self._assignment, self._has_roster = assignment, bool(roster)
        self._matcher = Matcher(roster, assignment)
        self.listed = {s.id: Owner(s.id, s.name, "student", Claim("roster", s.id)) for s in roster}
        self._taken = {key.casefold() for key in self.listed}
        self._others: dict[str, Owner] = {}
        self._renamed: dict[str, Owner] = {}
        self._claims: dict[str, list[Claim]] = defaultdict(list)  # of each of the others
        self._contents: dict[Claim, set[str]] = defaultdict(set)  # what came under each claim
        for attempt in attempts:
            for claim in attempt.handin.claims:
                self._contents[claim].add(attempt.content)
        self.fits = _without_rivals({claim: self._fit(claim) for claim in self._contents})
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
        if label in self._renamed and claim.scheme in TYPED:
            return self._renamed[label]
        if label.casefold() in self._taken:  # an id of another system, or a mistyped one
            label += " (unmatched)"
        # Only Canvas's anonymous ids tell capitals from small letters.
        key = label if claim.scheme == "canvas anonymous" else label.casefold()
        while claim not in self._claims[key]:
            if any(self._are_two_people(claim, other) for other in self._claims[key]):
                apart = f" ({claim.email or claim.name or claim.scheme})"
                label, key = label + apart, key + apart.casefold()
            else:
                self._claims[key].append(claim)
        if key not in self._others:
            standing: Standing = "unnamed" if claim.scheme == "unnamed" else "student"
            if self._has_roster:
                standing = "unmatched" if with_roster else "unlisted"
            candidates = tuple(student.id for student in self.fits.get(claim, Fit()).candidates)
            is_stray = standing != "student" and claim.scheme in TYPED
            is_anyones = is_stray and not is_personal(claim.id, self._assignment)
            self._others[key] = Owner(label, claim.name, standing, claim, candidates, is_anyones)
        return self._others[key]

    def _are_two_people(self, one: Claim, other: Claim) -> bool:
        """Whether two claims that bear the same id are of different people all the same."""
        if one.email and other.email:
            return one.email.casefold() != other.email.casefold()
        schemes = {one.scheme, other.scheme}
        if schemes.isdisjoint(_OWN_NUMBERS) or not schemes.isdisjoint(TYPED):
            return False
        # One platform's number is one user, but Moodle numbers its groups too.
        if len(schemes) == 1 and schemes != {"moodle"}:
            return False
        # The same file shows a name that was hidden or changed.
        is_same_name = same_letters(one.name, other.name)
        return not is_same_name and self._contents[one].isdisjoint(self._contents[other])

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
        and claim.scheme not in TYPED
        and any(len(users[claim.scheme, student.id]) > 1 for student in fit.students)
        else fit
        for claim, fit in fits.items()
    }
