"""Finding each student's row in a sheet, without ever guessing between two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.importers.matching import Matcher
from heldout.importers.model import Claim, Student
from heldout.importers.names import folded, loose_id

# Kinds of id that mean the same in every sheet, the surest first. A plain `id` may be anything.
_KINDS = ("canvas", "sid", "login", "email", "participant")
_KIND_OF_SCHEME = {"canvas": "canvas", "moodle": "participant"}
# How sure a pair is, after those of one kind of id. The lower, the surer.
_ID_AND_NAME, _ID_ALONE, _NAME_ALONE, _DOUBTFUL = range(len(_KINDS), len(_KINDS) + 4)
# A shorter number is often one person's in one system, and another's in the next.
_LONG_ID = 6


@dataclass
class Pairing:
    """Students are given by their ids, and rows by their places in the list that was paired."""

    rows: dict[str, list[int]] = field(default_factory=dict)  # several for a team
    doubts: dict[str, list[int]] = field(default_factory=dict)  # the rows that might be theirs
    by_name: set[str] = field(default_factory=set)


def pair(records: Records, rows: Sequence[Student]) -> Pairing:
    """Each student takes the row that fits best, unless that is a tie for either of them."""
    known = known_students(records)
    index = defaultdict(set)
    for place, row in enumerate(rows):
        for clue in _clues(row):
            index[clue].add(place)
    fits: dict[str, dict[int, float]] = {}
    for student in known.values():
        near = {place for clue in _clues(student) for place in index.get(clue, ())}
        fits[student.id] = {p: rank for p in near for rank in _rank(student, rows[p])}
    teams = set()
    matcher, places = Matcher(rows, records.assignment), {id(r): p for p, r in enumerate(rows)}
    for record in records:
        # Someone who is on no roster is placed on the sheet as they would be on one.
        if record.id not in known and record.owner.standing != "unmatched":
            fit = matcher.fit(_claim(record))
            rank = _DOUBTFUL if fit.candidates else _NAME_ALONE if fit.by_name else _ID_ALONE
            fits[record.id] = {places[id(row)]: rank for row in fit.students or fit.candidates}
            teams |= {record.id} if len(fit.students) > 1 else set()
    return _settled(fits, teams)


def _settled(fits: dict[str, dict[int, float]], teams: set[str]) -> Pairing:
    claimed = defaultdict(list)
    for fit in fits.values():
        for place, rank in fit.items():
            claimed[place].append(rank)
    pairing = Pairing()
    for student, fit in fits.items():
        best = min(fit.values(), default=_DOUBTFUL)
        places = sorted(place for place, rank in fit.items() if rank == best)
        has_rival = any(sum(rank <= best for rank in claimed[place]) > 1 for place in places)
        if best < _DOUBTFUL and not has_rival and (len(places) == 1 or student in teams):
            pairing.rows[student] = places
            pairing.by_name |= {student} if best == _NAME_ALONE else set()
        elif places:
            pairing.doubts[student] = places
    return pairing


def _claim(record: Record) -> Claim:
    """A platform's id still holds after a student is renamed. A typed one was wrong."""
    claim = record.owner.claim
    is_renamed = claim.id != record.id and claim.scheme not in _KIND_OF_SCHEME
    return Claim("file", record.id, record.owner.name) if is_renamed else claim


def known_students(records: Records) -> dict[str, Student]:
    """Those on a roster, dropped or not, with the ids from it and from their own downloads."""
    keys: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for listed in records.roster:
        (student,) = records.ids([Claim("roster", listed.id)])
        keys[student] += listed.keys
        if student != listed.id:
            keys[student].append((listed.keys[0][0] if listed.keys else "id", student))
    groups = {folded(listed.group) for listed in records.roster if listed.group}
    for student, own in keys.items():
        claims = {claim for a in records[student].attempts for claim in a.handin.claims}
        own += [
            (_KIND_OF_SCHEME[claim.scheme], claim.id)
            for claim in claims
            if claim.scheme in _KIND_OF_SCHEME
            and folded(claim.name) not in groups  # a group's number is no participant's
            and records.ids([claim]) == [student]
        ]
    return {s: Student(s, records[s].owner.name, tuple(own)) for s, own in keys.items()}


def ids_of(student: Student, kind: str) -> set[str]:
    return {id_.casefold() for each, id_ in student.keys if each == kind}


def _any_ids(student: Student, kinds: Iterable[str] = ("id", *_KINDS[:-1])) -> set[str]:
    """A login is often the first half of an email address."""
    return {loose_id(id_.partition("@")[0]) for kind in kinds for id_ in ids_of(student, kind)}


def name_words(name: str) -> tuple[str, ...]:
    """In a fixed order, since platforms put the family name first or last."""
    return tuple(sorted(filter(None, map(folded, re.findall(r"[^\s,\u4e00-\u9fff]+|.", name)))))


def _clues(student: Student) -> set[object]:
    """What another row of the same student must share with this one."""
    clues: set[object] = {
        *_any_ids(student),
        *ids_of(student, "participant"),
        name_words(student.name),
    }
    return clues - {()}


def _rank(student: Student, row: Student) -> Iterator[float]:
    """Nothing if they are two people. The surest kind of id that both have decides."""
    ours, theirs = Counter(name_words(student.name)), Counter(name_words(row.name))
    names_differ = not (ours <= theirs or theirs <= ours)
    for rank, kind in enumerate(_KINDS):
        if (own := ids_of(student, kind)) and (other := ids_of(row, kind)):
            if kind == "participant" and names_differ and own & other:
                yield _DOUBTFUL  # these numbers are given anew for each assignment
            elif set(map(loose_id, own)) & set(map(loose_id, other)):
                yield rank if own & other else rank + 0.5
            return
    same_name = bool(ours) and ours == theirs
    if shared := _any_ids(student) & _any_ids(row):
        is_long = any(len(s) >= _LONG_ID or not s.isdigit() for s in shared)
        if not names_differ or (is_long and shared != _any_ids(row, ["canvas"])):
            is_exact = {id_ for _, id_ in student.keys} & {id_ for _, id_ in row.keys}
            yield (_ID_AND_NAME if same_name else _ID_ALONE) + 0.5 * (not is_exact)
        else:
            yield _DOUBTFUL
    elif same_name:
        yield _DOUBTFUL if ids_of(student, "id") and ids_of(row, "id") else _NAME_ALONE
