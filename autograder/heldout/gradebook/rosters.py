"""Adding a roster to the term: each row updates the student whom it matches, or adds a new one."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from heldout.errors import UserError
from heldout.gradebook import decisions as kinds
from heldout.gradebook.changes import NewChange
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.stored_decisions import actions, decisions_of_kinds
from heldout.students.names import loose_id
from heldout.students.person import Identifier, Person, is_lasting_kind
from heldout.text import join_first_few, printable_line

_MOST_NAMED = 10


def add_roster(change: NewChange, path: Path, rows: Mapping[str, Person]) -> None:
    """Record what a roster says, unless it says nothing new. `rows` is from `read_roster`.

    Raises UserError if it would give some student's work to another person.
    """
    book, students = change.book, Enrolment(change.book, change.assignment)
    known, holders = students.roster, _holders(students.listed)
    keys: dict[str, int] = {}
    merges, conflicts = [], []
    for (place, row), match in zip(rows.items(), known.match_all(list(rows.values()))):
        # A row may show that two students are one, as when a blind worksheet is revealed.
        same = known.same_as(row)
        if match.students or len(same) > 1:
            keys[place], *others = same if len(same) > 1 else match.students
            merges += [kinds.Merge(key, (keys[place],), for_term=True) for key in others]
        elif clash := next((each for each in _lasting_identifiers(row) if each in holders), None):
            conflicts.append(f"{place}: {row} has the {clash[0]} of {known.people[holders[clash]]}")
    _refuse(
        path,
        conflicts,
        "If it is the same person, 'heldout rename' them first. If the earlier roster was wrong, "
        "'heldout undo' it",
    )
    _refuse_new_term(change, path, students, keys, len(rows))
    matched = ((known.people[key], rows[place]) for place, key in keys.items())
    is_known = len(keys) == len(rows) and all(old.updated(row) == old for old, row in matched)
    if is_known and not merges and not _is_new_worksheet(change, path, rows):
        return
    people = {keys.get(place) or students.add(row): row for place, row in rows.items()}
    merged = {merge.row for merge in merges}
    taken: dict[int, list[Identifier]] = defaultdict(list)
    for key, row in people.items():
        for identifier in _lasting_identifiers(row):
            for holder in known.holders(identifier) - {key} - merged:
                if identifier not in _lasting_identifiers(people.get(holder, Person())):
                    taken[holder] += [
                        i for i in known.people[holder].identifiers if _normalised(i) == identifier
                    ]
    lost = {key: tuple(each) for key, each in taken.items() if each}
    sha256 = book.add_file(path.read_bytes())
    change.decide(kinds.Enrol(change.assignment, people, lost, printable_line(path.name), sha256))
    for merge in merges:
        change.decide(merge, [str(known.people[key]) for key in merge.named()])
    _refuse(path, list(_work_given_away(change, set(lost))), "Assign that work to its owners first")
    join_unlisted_rows(change)


def _is_new_worksheet(change: NewChange, path: Path, rows: Mapping[str, Person]) -> bool:
    """Return whether the file is a worksheet not yet stored. Later imports may need its times."""
    if not any(row.values("participant") for row in rows.values()):
        return False
    enrolled = actions(decisions_of_kinds(change.book, kinds.Enrol), kinds.Enrol)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    return all(enrol.sha256 != digest for _, enrol in enrolled)


def _normalised(identifier: Identifier) -> Identifier:
    """Return an identifier with its value in a form that ignores case and leading zeros."""
    return identifier[0], loose_id(identifier[1])


def _lasting_identifiers(person: Person) -> list[Identifier]:
    """Return a person's identifiers that hold for the whole term, normalised for comparing."""
    return [_normalised(each) for each in person.identifiers if is_lasting_kind(each[0])]


def _holders(people: Mapping[int, Person]) -> dict[Identifier, int]:
    """Return the key of the student who has each lasting identifier now.

    Only a student's newest of each kind counts, since a later roster may have corrected it.
    """
    return {
        each: key
        for key, person in people.items()
        for each in dict(_lasting_identifiers(person)).items()
    }


def _refuse(path: Path, problems: list[str], advice: str) -> None:
    """Raise UserError with a list of the roster's `problems`, if there are any."""
    if problems:
        more = [f"and {len(problems) - _MOST_NAMED:,} more"] * (len(problems) > _MOST_NAMED)
        lines = "".join(f"\n  {line}" for line in [*problems[:_MOST_NAMED], *more])
        raise UserError(
            f"the roster {path} would give work to other people, so nothing was changed:{lines}\n"
            f"{advice}. For another class, start a new term with --term DIR."
        )


def _refuse_new_term(
    change: NewChange, path: Path, students: Enrolment, keys: Mapping[str, int], size: int
) -> None:
    """Refuse a roster that looks like a new term's, if a student on it already has work.

    It looks so if at least half of its rows are new, and it lacks at least half of the class.
    """
    dropped = {key for d in decisions_of_kinds(change.book, kinds.Drop) for key in d.action.named()}
    present = students.listed.keys() - dropped
    if 2 * len(keys) > size or 2 * len(present & {*keys.values()}) > len(present):
        return
    classes = map(change.term.records, change.term.assignments())
    working = {record.key for records in classes for record in records if record.attempts}
    if again := [
        f"{students.people[key]} on {place}" for place, key in keys.items() if key in working
    ]:
        raise UserError(
            f"the roster {path} looks like a new term's: it lacks most of this class and adds "
            f"others, yet lists {join_first_few(again)}, whose old work would count again. "
            "Start a new term with --term DIR, in a new folder. If it is another section of this "
            "term, leave out the rows of those who are in the class already."
        )


def _work_given_away(change: NewChange, losers: set[int]) -> Iterator[str]:
    """Yield a line for each attempt that would now match a student other than its owner.

    `losers` has the keys of the students from whom the roster took an identifier.
    """
    for name in change.term.assignments() if losers else ():
        records = change.term.records(name)
        assigned = {
            n for _, each in actions(records.decisions, kinds.Assign) for n in each.attempts
        }
        for record in filter(None, map(records.by_key.get, sorted(losers))):
            for attempt in (each for each in record.attempts if each.number not in assigned):
                roster, owners = records.students.roster, records.owners(attempt.number)
                matched = {
                    key for c in attempt.handin.claims for key in roster.match(c.person).students
                }
                for other in matched - {owner.key for owner in owners}:
                    work = f"attempt {attempt.number} of {record.id} in {name}"
                    yield f"{work} would be the work of {roster.people[other]}"


def join_unlisted_rows(change: NewChange) -> None:
    """Merge each row that was on no roster into the student, or the team, that it now matches."""
    students = Enrolment(change.book, change.assignment)
    dropped = {key for d in decisions_of_kinds(change.book, kinds.Drop) for key in d.action.named()}
    rows = {
        key: person
        for key, person in students.unlisted.people.items()
        if students.resolve([key]) == (key,) and key not in dropped
    }
    roster = students.roster
    for (key, person), match in zip(rows.items(), roster.match_all(list(rows.values()))):
        if match.students:
            who = [person.label, *(roster.people[each].label for each in match.students)]
            change.decide(kinds.Merge(key, match.students, for_term=match.by != "team"), who)
