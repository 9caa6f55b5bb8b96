"""Whose each attempt is in the end: after assignments, mended names and teams."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.decisions import Assign, Decision, Team
from heldout.gradebook.owners import Owner, Owners
from heldout.importers.model import Claim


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
            if not any(map(_is_somebody, self.owners[number])):
                heirs = {self.owners[twin.number] for twin in twins}
                heirs = {owners for owners in heirs if _is_somebody(owners[0])}
                if len(heirs) == 1:
                    self.owners[number] = heirs.pop()

    def _share(self, teams: Mapping[str, tuple[Owner, ...]]) -> None:
        self.teamed = set(teams)
        for number, owners in self.owners.items() if teams else ():
            members = (member for owner in owners for member in teams.get(owner.id, [owner]))
            self.owners[number] = tuple(dict.fromkeys(members))


def _is_somebody(owner: Owner) -> bool:
    """An anonymous id only stands in for a student, until a later download reveals them."""
    return owner.standing == "student" and owner.claim.scheme != "canvas anonymous"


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
