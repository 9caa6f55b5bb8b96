"""One sheet for a whole term: each assignment's total, and their weighted mean."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from heldout.errors import UserError, unknown
from heldout.exports.rows import known_students, name_words
from heldout.exports.saving import new_workbook, saved
from heldout.exports.totals import EXCUSED, Total, all_work_is_placed, totals
from heldout.gradebook.records import Records
from heldout.importers.names import loose_id, short_name, unpadded
from heldout.views.grades import csv_row
from heldout.views.location import locate_all, open_results

Value = str | float | None


@dataclass
class TermRow:
    """One student's term."""

    student: str
    name: str
    number: str = ""  # their student number, where they are known by another id
    points: dict[str, Value] = field(default_factory=dict)  # or EXCUSED, by assignment
    shares: dict[str, float] = field(default_factory=dict)  # of each assignment's maximum
    waiting: dict[str, str] = field(default_factory=dict)  # what a person has still to do
    dropped: list[str] = field(default_factory=list)
    percent: float | None = None

    @property
    def note(self) -> str:
        return "; ".join(f"{short_name(name)}: {why}" for name, why in self.waiting.items())


@contextmanager
def open_term(folders: Sequence[Path]) -> Iterator[list[Records]]:
    """Every assignment in the folders, each of which is a term's or an assignment's."""
    places = {
        ((at.folder if at.is_old else at.term).resolve(), at.assignment): at
        for folder in folders
        for at in locate_all(folder)
    }
    for name, count in Counter(name for _, name in places).items():
        if count > 1:
            both = " and ".join(str(at.folder) for at in places.values() if at.assignment == name)
            raise UserError(f"{both} each hold {name}; name only the folders that count")
    with ExitStack() as stack:
        opened = []
        for location in sorted(places.values(), key=lambda location: location.assignment):
            # Old results join the term's gradebook, so that its roster and decisions apply.
            joins = location.is_old and location.has_gradebook
            opened.append(stack.enter_context(open_results(location, writing=joins)))
            if joins:
                opened[-1].refresh()
        yield [results.records() for results in opened]


class Term:
    def __init__(
        self,
        classes: Sequence[Records],
        weights: Mapping[str, float],
        drop: int = 0,
        zero_missing: bool = False,
    ) -> None:
        """With no `weights`, each assignment weighs as much as it has points."""
        self.maxima = {c.assignment: c.edition.points.max_total for c in classes}
        self.weights = _checked(weights, list(self.maxima)) if weights else self.maxima
        most = sum(weight > 0 for weight in self.weights.values()) - 1
        if most < 0:
            raise UserError("some assignment needs a weight above 0")
        if not 0 <= drop <= most:
            raise UserError(f"from 0 to {most} scores can be dropped, so that one is left")
        self.lines = _lines(classes, zero_missing)
        for line in self.lines:
            line.waiting = {name: why for name, why in line.waiting.items() if self.weights[name]}
            if not line.waiting:
                self._add_up(line, drop)

    @property
    def waiting(self) -> dict[str, str]:
        return {line.student: line.note for line in self.lines if line.waiting}

    def _add_up(self, line: TermRow, drop: int) -> None:
        """Excused work is not counted, and uses up no drop. Of equal scores the heavier goes."""
        weights, shares = self.weights, line.shares
        names = sorted((n for n in shares if weights[n]), key=lambda n: (shares[n], -weights[n]))
        line.dropped = names[: min(drop, len(names) - 1)]
        if kept := names[len(line.dropped) :]:
            mean = sum(weights[name] * shares[name] for name in kept) / sum(
                map(weights.__getitem__, kept)
            )
            line.percent = round(100 * mean, 2)

    def table(self) -> list[list[Value]]:
        heads = ["student", "name", *self.maxima, "dropped", "percent", "note", "student number"]
        rows: list[list[Value]] = [[*heads]]
        for line in self.lines:
            points, dropped = map(line.points.get, self.maxima), " ".join(sorted(line.dropped))
            rows.append(
                [line.student, line.name, *points, dropped, line.percent, line.note, line.number]
            )
        return rows if any(line.number for line in self.lines) else [row[:-1] for row in rows]

    def csv(self) -> bytes:
        return "".join(map(csv_row, self.table())).encode("utf-8-sig")

    def workbook(self) -> bytes:
        weights = [[name, most, self.weights[name]] for name, most in self.maxima.items()]
        book = new_workbook(
            {"term": self.table(), "weights": [["assignment", "out of", "weight"], *weights]}
        )
        for tab in book:
            tab.freeze_panes = "A2"
            for column in tab.columns:
                widest = max(len(str(cell.value or "")) for cell in column)
                tab.column_dimensions[column[0].column_letter].width = min(widest, 40) + 3
        return saved(book)


def _checked(given: Mapping[str, float], names: list[str]) -> dict[str, float]:
    """By the assignments' full names. Forgetting one would change everybody's grade."""
    weights = {}
    for name, weight in given.items():
        fits = [n for n in names if n == name] or [n for n in names if short_name(n) == name]
        if len(fits) != 1:
            raise unknown("assignment", name, names)
        if not math.isfinite(weight) or weight < 0 or fits[0] in weights:
            raise UserError(f"give {name} one weight, of 0 or more")
        weights[fits[0]] = weight
    if forgotten := [name for name in names if name not in weights]:
        raise UserError(f"give {', '.join(forgotten)} a weight too; 0 leaves an assignment out")
    return weights


def _lines(classes: Sequence[Records], zero_missing: bool) -> list[TermRow]:
    people = _People(classes)
    lines: dict[object, TermRow] = {}
    for records in classes:
        known = known_students(records)
        for total in totals(records, zero_missing):
            key = people.key(records, total)
            line = lines.setdefault(key or object(), TermRow(total.record.id, ""))
            _enter(line, records, total)
            if student := known.get(total.record.id):
                numbers = [id_ for kind, id_ in student.keys if kind == "sid"]
                line.number = (
                    numbers[-1] if numbers and student.keys[0][0] != "sid" else line.number
                )
            if not key and len(classes) > 1 and not total.waiting:
                line.waiting[records.assignment] = (
                    "nothing says who this is in other assignments; grade with a roster"
                )
    for records in classes:
        name = records.assignment
        is_zero = zero_missing and people.all_known and all_work_is_placed(records)
        for line in (line for line in lines.values() if name not in line.points):
            if is_zero:
                line.points[name] = line.shares[name] = 0
            else:
                line.waiting[name] = "missing: nothing handed in"
    return sorted(lines.values(), key=lambda line: line.student)


def _enter(line: TermRow, records: Records, total: Total) -> None:
    name, owner = records.assignment, total.record.owner
    line.name = owner.name or line.name
    # A roster that a spreadsheet has saved lacks the leading zeros that a file's name has.
    if records.lasts(owner.claim) and unpadded(owner.id) == unpadded(line.student):
        line.student = max(line.student, owner.id, key=len)
    elif records.lasts(owner.claim):
        line.student = owner.id
    line.points[name] = total.points
    if total.waiting:
        line.waiting[name] = total.waiting
    elif total.points is None:
        line.points[name] = EXCUSED
    else:
        line.shares[name] = total.points / (total.grade.max_total or 1)


class _People:
    """Who is who across assignments: by id, or where that is only Moodle's number, by name."""

    def __init__(self, classes: Sequence[Records]) -> None:
        self.all_known = True
        self._alike: set[str] = set()  # ids that only case or leading zeros tell from a classmate's
        self._namesakes: set[tuple[str, ...]] = set()
        self._ids = defaultdict(set)  # by name
        for records in classes:
            ids = Counter(loose_id(record.id) for record in records)
            names = Counter(name_words(record.owner.name) for record in records)
            self._alike |= {id_ for id_, count in ids.items() if count > 1}
            self._namesakes |= {name for name, count in names.items() if count > 1}
        for records in classes:
            for record in (record for record in records if records.lasts(record.owner.claim)):
                self._ids[name_words(record.owner.name)].add(self._id(record.id))

    def _id(self, student: str) -> str:
        return student if loose_id(student) in self._alike else loose_id(student)

    def key(self, records: Records, total: Total) -> object:
        """Equal for one person's rows. None if nobody can tell."""
        owner = total.record.owner
        if records.lasts(owner.claim) or owner.id != owner.claim.id:
            return self._id(owner.id)
        name = name_words(owner.name)
        if name and name not in self._namesakes and len(self._ids[name]) < 2:
            return min(self._ids[name], default=name)
        self.all_known = False
        return None
