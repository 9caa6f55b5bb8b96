"""Upgrading gradebooks 1 to 3, by storing their rows as students and their history as changes.

Owners and totals stay as they were. A total that today's rules would withhold, or would work out
otherwise, waits for a person, and is listed.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from heldout.course.released import released_course
from heldout.encoding import from_json
from heldout.gradebook import decisions as kinds
from heldout.gradebook.attempts import read_attempts
from heldout.gradebook.changes import NewChange, add_decision
from heldout.gradebook.courses import store_course
from heldout.gradebook.database import FILE_NAME, Gradebook, now, this_user
from heldout.gradebook.editions import read_edition
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.grade import TOTAL, Grade
from heldout.gradebook.importing import reassign_placeholder_files
from heldout.gradebook.marks import basis_of
from heldout.gradebook.migrations.owners_3 import OldOwners, OldRow, OldStudent
from heldout.gradebook.stored_decisions import DECODER, Decision
from heldout.gradebook.stored_gradings import automatic_grade
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.summaries import Summary
from heldout.gradebook.term import Term
from heldout.importers.model import AttemptInfo, Claim
from heldout.students.names import spellings
from heldout.students.person import Person, is_lasting_kind
from heldout.text import how_many
from heldout.values.text import printable

_Json = dict[str, Any]
_RENAMED_FLAGS = {
    "passed": "duplicate_file",
    "newer": "tie",
    "excused": "newer",
    "dropped": "newer",
    "unnamed": "unlisted",
}


class _OldClass:
    """One assignment as the old tables have it. `keys` is shared by the term's assignments."""

    def __init__(self, book: Gradebook, name: str, keys: dict[Hashable, int]) -> None:
        self.book, self.name, self._keys = book, name, keys
        self._students = Enrolment(book, name, [])
        self.editions = [
            n for (n,) in book.rows("SELECT id FROM editions WHERE assignment = ?", name)
        ]
        self.handins: dict[int, AttemptInfo] = {}
        claims: dict[Claim, tuple[bool, set[str]]] = {}
        for number, text, content, after_roster in book.rows(
            "SELECT attempts.id, handin, coalesce(content, ''), with_roster FROM attempts "
            "JOIN imports ON imports.id = imported LEFT JOIN submissions "
            "ON submissions.id = submission WHERE assignment = ? ORDER BY 1",
            name,
        ):
            self.handins[number] = from_json(text, AttemptInfo)
            for claim in self.handins[number].claims:
                claims.setdefault(claim, (after_roster, set()))[1].add(content)
        query = "SELECT students FROM class_lists ORDER BY roster DESC, assignment = ? DESC LIMIT 1"
        roster = msgspec.json.decode(book.value(query, name) or "[]", type=list[OldStudent])
        self.owners, self._claims = OldOwners(name, roster, claims), claims
        everything = kinds.Import(dict.fromkeys(self.handins, ()))
        imported = Decision(0, everything, 0, name, "", "", "", False)
        self._attempts = read_attempts(book, name, [imported], self.editions[-1])
        self.ids: dict[str, int] = {}  # the key of each row, by the id that it had
        self._by_row: dict[Claim, int] = {}
        self._namesakes = Counter[str]()
        self._rubrics: set[str] = set()

    def enrol(self) -> kinds.Enrol:
        """Store the class's students, and return what its roster and its downloads said of them."""
        people, namesakes = {}, Counter[str]()
        for row in self.owners.listed:
            namesakes[row.name] += 1
            assert row.student
            person = _listed_person(row.id, row.student, namesakes[row.name])
            lasting = sorted(
                each for each in person.identifiers if is_lasting_kind(each[0]) or each[0] == "row"
            )
            key = self._key(row, tuple(lasting) or (self.name, row.id), person)
            people[key] = person
        rows = dict.fromkeys(row for claim in self._claims for row in self.owners.of(claim))
        self._namesakes = Counter(row.name for row in rows)
        for claim in self._claims:
            (key, *team), row = self.keys_of(claim), self.owners.of(claim)[0]
            learned = (
                claim.person.identifiers if not row.student or claim.scheme == "canvas" else ()
            )
            if learned and not team:
                people[key] = people.get(key, Person()).updated(Person("", "", learned))
        return kinds.Enrol(self.name, people)

    def keys_of(self, claim: Claim | _Json) -> tuple[int, ...]:
        """Return the keys of the students whom an old claim stood for, storing any who are new."""
        rows = self.owners.of(claim if isinstance(claim, Claim) else msgspec.convert(claim, Claim))
        return tuple(self._key(row, self._identity(row), row.claim.person) for row in rows)

    def _identity(self, row: OldRow) -> Hashable:
        """Return a value that identifies a row on no roster across the term's assignments."""
        if row.claim.scheme not in ("moodle", "canvas anonymous", "unnamed"):
            return row.id.casefold(), row.standing == "unmatched"
        if row.name and row.standing == "student" and self._namesakes[row.name] == 1:
            return "name", min(spellings(row.name), default=row.name)
        return self.name, row.id, row.standing

    def _key(self, row: OldRow, identity: Hashable, person: Person) -> int:
        """Return the key of an old row's student, storing `person` if `identity` is new."""
        if row.claim not in self._by_row:
            if identity not in self._keys:
                self._keys[identity] = self._students.add(person, row.standing == "unmatched")
            self._by_row[row.claim] = self._keys[identity]
        self.ids[row.id] = self._by_row[row.claim]
        return self.ids[row.id]

    def imported(self, numbers: list[int]) -> kinds.Import:
        """Return the action that imports these attempts under their old owners."""
        claims = {number: self.handins[number].claims for number in numbers}
        return kinds.Import({n: sum(map(self.keys_of, claims[n]), ()) for n in numbers})

    def converted(self, old: _Json, numbers: dict[int, int]) -> Iterator[kinds.Action]:
        """Yield today's actions for an old one. `numbers` has the new number of each decision."""
        kind, claims = old["type"], old.get("students", [])
        team = tuple(dict.fromkeys(key for claim in claims for key in self.keys_of(claim)))
        students = self.keys_of(old["student"]) if old.get("student") else [None]
        if kind == "assign":
            attempts = old["attempts"]
            if (
                old["sender"]
                and self.owners.of(sender := msgspec.convert(old["sender"], Claim))[0].standing
                != "student"
            ):
                attempts += [n for n, handin in self.handins.items() if sender in handin.claims]
                yield kinds.Merge(self.keys_of(sender)[0], team, for_term=False)
            yield kinds.Assign(tuple(dict.fromkeys(attempts)), team)
        elif kind == "team":
            yield kinds.Team(team)
        elif kind == "choose":
            yield kinds.Choose(old["attempt"])
        elif kind == "credit":
            task, points = old["task"], old["points"]
            members = {
                int(n): self._basis(int(n), task, points, a) for n, a in old["members"].items()
            }
            title = "of one repair" if old["group"].startswith("repair-") else old["group"]
            yield kinds.Credit(task, old["group"], title, points, members, tuple(old["without"]))
        elif kind != "drop" or old["student"]["scheme"] == "roster" or not self._is_listed(old):
            if kind == "adjust":
                basis = self._basis(old["attempt"], old["item"], old["points"], old["automatic"])
                old["basis"] = msgspec.to_builtins(
                    replace(basis, out_of=old.get("out_of") or basis.out_of)
                )
            elif kind == "rubric":
                old["is_first"] = old["item"] not in self._rubrics
                self._rubrics.add(old["item"])
            elif kind == "reply":
                old["request"] = numbers[old["request"]]
            elif kind == "confirm":
                old["flags"] = [_RENAMED_FLAGS.get(flag, flag) for flag in old["flags"]]
            for student in students:
                yield DECODER.decode(msgspec.json.encode(old | {"student": student}))

    def _is_listed(self, old: _Json) -> bool:
        """Return whether the row that an old decision names now matches a student on the roster."""
        return bool(self.owners.of(msgspec.convert(old["student"], Claim))[0].student)

    def _basis(
        self, number: int | None, item: str, points: float, automatic: float | None
    ) -> kinds.Basis:
        """Return the Basis of an old mark on attempt `number`.

        A mark above the current maximum is taken to be out of the highest that any edition had.
        """
        every = (read_edition(self.book, edition).points for edition in self.editions)
        maxima = [(each.items | {TOTAL: each.max_total}).get(item, 0) for each in every]
        attempt = self._attempts.get(number or 0)
        grading = attempt.grading if attempt else None
        basis = basis_of(automatic_grade(self.book, grading), attempt, item) if grading else None
        basis = basis or kinds.Basis("", None, maxima[-1])
        out_of = max(maxima) if points > basis.out_of else basis.out_of
        return kinds.Basis(basis.work, automatic, out_of)


def _listed_person(id_: str, student: OldStudent, place_among_namesakes: int) -> Person:
    """Return the Person for a student on an old roster."""
    lasting = [each for each in student.keys if each[0] != "participant"]
    identifiers = list(student.keys)
    if ("participant", student.id) in student.keys:
        id_ = lasting[0][1] if lasting else ""
    if student.name and not lasting:
        name = min(spellings(student.name), default=student.name)
        identifiers.append(("row", f"{name} {place_among_namesakes}"))
    identifiers += [
        each for each in (("alias", student.alias), ("group", student.group)) if each[1]
    ]
    return Person(id_, student.name, tuple(identifiers), is_listed=True)


def upgrade(book: Gradebook) -> None:
    """Fill the tables of format 4 from the older ones. Call it inside a transaction."""
    names = [name for (name,) in book.rows("SELECT DISTINCT assignment FROM editions ORDER BY 1")]
    keys: dict[Hashable, int] = {}
    classes = {name: _OldClass(book, name, keys) for name in names}
    if classes:
        _replay(book, classes)
        _write_log_texts(Term(book))
        _keep_totals(Term(book), classes)


def _edition_in_use(
    book: Gradebook, name: str, edition: int, course: int | None
) -> kinds.UseEdition:
    """Return the action that pins an assignment to `edition` and a stored course.

    These formats had no copy of a bundled course, so the matching release's is stored now.
    """
    is_own = book.value("SELECT places != '[]' FROM courses WHERE id = ?", course)
    version = None if is_own else read_edition(book, edition).points.version
    with released_course(name, version) as released:
        copy = store_course(book, released, name, is_bundled=True) if released else course
    return kinds.UseEdition(edition, copy, True)


def _replay(book: Gradebook, classes: dict[str, _OldClass]) -> None:
    """Record each old import and decision as a change, in the order in which they were made."""

    def add_change(
        name: str, kind: str, who: str, at: str, why: str, undoes: int | None = None
    ) -> int:
        return book.add(
            "changes", assignment=name, kind=kind, who=who, at=at, reason=why, undoes=undoes
        )

    query = (
        "SELECT id, assignment, action, who, at, reason, last_attempt FROM decisions_3 ORDER BY 1"
    )
    decisions = [
        (row[0], row[1], msgspec.json.decode(row[2]), *row[3:]) for row in book.rows(query)
    ]
    undone: set[int] = set()
    teamed: dict[str, set[int]] = defaultdict(set)
    for number, _, old, *_ in reversed(decisions):
        if old["type"] == "undo" and number not in undone:
            undone.add(old["decision"])
    course = book.value("SELECT max(id) FROM courses")
    first = add_change(min(classes), "upgrade", this_user(), now(), "")
    for name, each in classes.items():
        for number, scope, old, *_ in decisions:
            if old["type"] == "rename" and scope in (None, name) and number not in undone:
                each.owners.rename(msgspec.convert(old["student"], Claim), old["id"], old["name"])
        action: kinds.Action
        for action in (
            each.enrol(),
            _edition_in_use(book, name, each.editions[-1], course),
            kinds.Import({}),
        ):
            add_decision(book, first, name, action, "")
    for number, scope, old, *_ in reversed(decisions):  # a later team took its members from others
        if old["type"] == "team" and number not in undone:
            members = {classes[scope].keys_of(claim): claim for claim in old["students"]}
            old["students"] = [c for keys, c in members.items() if teamed[scope].isdisjoint(keys)]
            teamed[scope].update(*members)
    imports = book.rows(
        "SELECT min(attempts.id), assignment, who, at, json_group_array(attempts.id), repeated "
        "FROM imports JOIN attempts ON imported = imports.id GROUP BY imports.id"
    )
    events = [(row[0], 0, row) for row in imports] + [(row[-1], row[0], row) for row in decisions]
    changes: dict[int, int] = {}
    numbers: dict[int, int] = {}
    for _, number, row in sorted(events, key=lambda event: event[:2]):
        if not number and row[1] in classes:
            _, name, who, at, *attempts = row
            imported = classes[name].imported(
                [n for text in attempts for n in msgspec.json.decode(text)]
            )
            add_decision(book, add_change(name, "edit", who, at, ""), name, imported, "")
        elif number:
            _, scope, old, who, at, why, _ = row
            name, undoes = scope or min(classes), changes.get(old.get("decision", 0))
            changes[number] = add_change(name, "undo" if undoes else "edit", who, at, why, undoes)
            places = [] if undoes else [classes[scope]] if scope else classes.values()
            found = {
                msgspec.json.encode(a): a for c in places for a in c.converted(dict(old), numbers)
            }
            for action in found.values():
                numbers[number] = add_decision(book, changes[number], name, action, "")


def _write_log_texts(term: Term) -> None:
    """Write each decision's and change's text for the log, once their students can be named."""
    for records in map(term.records, term.assignments()):
        for decision in records.decisions:
            text = decision.action.describe(records.ids_concerned(decision.action))
            term.book.execute("UPDATE decisions SET text = ? WHERE id = ?", text, decision.number)
            term.book.execute(
                "UPDATE changes SET summary = ? WHERE id = ?",
                text or decision.reason,
                decision.change,
            )
        term.release(records.assignment)
    term.book.execute(
        "UPDATE changes SET summary = 'change ' || undoes || ' is undone' WHERE undoes"
    )
    term.book.execute(
        "UPDATE changes SET summary = 'the class is taken over' WHERE kind = 'upgrade'"
    )


def _keep_totals(term: Term, classes: dict[str, _OldClass]) -> None:
    """Compare each total with the one in the results folder, and hold those that would move."""
    before, withheld = _old_results(term.book), []
    for name, old_class in classes.items():
        change = NewChange(term, name, this_user(), kind="upgrade")
        change.decide_all(reassign_placeholder_files(term.records(name)))
        old = {
            old_class.ids.get(each.student): each for each in before[name] if each.total is not None
        }
        records = term.records(name)
        change.decide_all(
            [
                action
                for summary in records.summaries.values()
                if (was := old.get(summary.key)) and was.total != summary.total
                for action in _actions_keeping_total(records.by_key[summary.key], summary, was)
            ]
        )
        why = "the total was {:g} before heldout was upgraded, and today's rules give {:g}"
        change.decide_all(
            [
                kinds.Hold(summary.key, why.format(was.total, summary.total))
                for summary in term.records(name).summaries.values()
                if (was := old.get(summary.key)) and summary.total not in (None, was.total)
            ]
        )
        change.summary = "the gradebook is upgraded"
        change.finish()
        for summary in term.records(name).summaries.values():
            is_held = summary.withheld in summary.flags and not before[name]
            if summary.total is None and (summary.key in old or is_held):
                withheld.append(
                    f"  {name}: {summary.student}: {summary.concern or 'awaits a mark'}"
                )
        term.release(name)
    if withheld:
        count = how_many(len(withheld), "total")
        title = f"The gradebook is upgraded. Until a person looks, it withholds {count}:"
        print(printable("\n".join([title, *withheld])), file=sys.stderr)


def _actions_keeping_total(
    record: StudentRecord, summary: Summary, was: Grade
) -> Iterator[kinds.Action]:
    """Yield actions that keep an old total, by confirming a duplicate or choosing the attempt."""
    if "duplicate_file" in summary.flags:
        yield kinds.Confirm(record.key, ("duplicate_file",))
    had_looked = any("rival" in confirm.flags for _, confirm in record.actions(kinds.Confirm))
    if had_looked and not was.flags and was.attempt and was.attempt != summary.attempt:
        yield kinds.Choose(was.attempt)


def _old_results(book: Gradebook) -> dict[str, list[Grade]]:
    """Return the results that the gradebook's folders show, by assignment, without their tasks."""
    found: dict[str, list[Grade]] = defaultdict(list)
    for path in (*book.folder.glob("results/*.json"), *book.folder.glob("*/results/*.json")):
        if path.parents[1] == book.folder or not (path.parents[1] / FILE_NAME).exists():
            with suppress(msgspec.DecodeError):  # someone has edited it
                grade = from_json(path.read_bytes(), Grade)
                found[grade.assignment].append(replace(grade, tasks=[], written=[]))
    return found
