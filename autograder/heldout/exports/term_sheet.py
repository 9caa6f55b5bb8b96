"""One sheet for a whole term: each assignment's total, and their weighted mean."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from heldout.errors import Unreadable, UserError, unknown_name_error
from heldout.exports.readiness import (
    EXCUSED,
    ExportTotal,
    Notice,
    export_totals,
    pending_notices,
    record_export,
    unplaced_work,
)
from heldout.exports.saving import new_workbook, workbook_bytes
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.database import Gradebook
from heldout.gradebook.decisions import Export
from heldout.gradebook.summaries import Summary
from heldout.gradebook.term import Term
from heldout.students.matching import StudentIndex
from heldout.students.names import loose_id, short_name
from heldout.students.person import FOR_ONE_ASSIGNMENT, Person
from heldout.students.sheets import sheets_in
from heldout.text import printable_line
from heldout.views.grades import csv_row
from heldout.views.location import locate_all, open_results, open_term

Value = str | float | None


@dataclass
class TermRow:
    """One student's row in the term's sheet."""

    student: str
    name: str
    number: str = ""  # their student number, where they are known by another id
    points: dict[str, Value] = field(default_factory=dict)  # or EXCUSED, by assignment
    shares: dict[str, float] = field(default_factory=dict)  # of each assignment's maximum
    waiting: dict[str, str] = field(default_factory=dict)  # what a person has still to do
    summaries: dict[str, Summary] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    percent: float | None = None

    @property
    def note(self) -> str:
        """Return what a person has still to do for this student, in every assignment."""
        return "; ".join(f"{short_name(name)}: {why}" for name, why in self.waiting.items())


@contextmanager
def open_assignments(folders: Sequence[Path]) -> Iterator[dict[str, Term]]:
    """Open the folders of terms or assignments, and yield each assignment's name and term."""
    places = {
        (
            (location.folder if location.is_old else location.term).resolve(),
            location.assignment,
        ): location
        for folder in folders
        for location in locate_all(folder)
    }
    for name, count in Counter(name for _, name in places).items():
        if count > 1:
            both = " and ".join(
                str(location.folder) for location in places.values() if location.assignment == name
            )
            raise UserError(f"{both} each hold {name}; name only the folders that count")
    with ExitStack() as stack:
        terms: dict[Path, Term] = {}
        opened = {}
        for (place, name), location in sorted(places.items(), key=lambda pair: pair[0][1]):
            if location.is_old:
                # Old results join the term's gradebook, so that its roster and decisions apply.
                results = stack.enter_context(
                    open_results(location, writing=location.has_gradebook)
                )
                results.refresh()
                place, terms[place] = (
                    (location.term.resolve() if location.has_gradebook else place),
                    results.term,
                )
            if place not in terms:
                terms[place] = stack.enter_context(open_term(location.term))
            opened[name] = terms[place]
        yield opened


class TermSheet:
    """A sheet of each student's total in every assignment, and their weighted percentage."""

    def __init__(
        self,
        terms: Mapping[str, Term],
        weights: Mapping[str, float],
        drop: int = 0,
        zero_missing: bool = False,
    ) -> None:
        """Work out the rows. With no `weights`, each assignment weighs as much as its points."""
        classes = [term.records(name) for name, term in terms.items()]
        self._terms, self._classes, self._zero_missing = terms, classes, zero_missing
        self.maxima = {c.assignment: c.edition.points.max_total for c in classes}
        self.weights = _checked_weights(weights, list(self.maxima)) if weights else self.maxima
        most = sum(weight > 0 for weight in self.weights.values()) - 1
        if most < 0:
            raise UserError("some assignment needs a weight above 0")
        if not 0 <= drop <= most:
            raise UserError(f"from 0 to {most} scores can be dropped, so that one is left")
        self.lines = _term_rows(classes, zero_missing)
        for line in self.lines:
            line.waiting = {name: why for name, why in line.waiting.items() if self.weights[name]}
            if not line.waiting:
                self._add_up(line, drop)

    @property
    def waiting(self) -> dict[str, str]:
        """Return the students who have no percentage yet, each with the reason."""
        return {line.student: line.note for line in self.lines if line.waiting}

    def notices(self) -> list[Notice]:
        """Return what the instructor should know before the sheet is given out."""
        return [
            (f"{short_name(records.assignment)}: {text}", students)
            for records in self._classes
            for text, students in pending_notices(records, self._zero_missing)
            if students
        ]

    def record(self, file: str, who: str) -> None:
        """Record in each gradebook the exported totals of the students who have a percentage."""
        for name, term in self._terms.items():
            rows = (line.summaries.get(name) for line in self.lines if not line.waiting)
            outcomes = {row.key: row.outcome for row in rows if row and row.outcome is not None}
            record_export(
                term, name, Export(outcomes, printable_line(file), is_terms_sheet=True), who
            )

    def _add_up(self, line: TermRow, drop: int) -> None:
        """Drop a student's lowest scores, and set their percentage from the rest.

        Excused work is not counted, and uses up no drop. Of equal scores, the heavier is dropped.
        """
        weights, shares = self.weights, line.shares
        names = sorted((n for n in shares if weights[n]), key=lambda n: (shares[n], -weights[n]))
        line.dropped = names[: min(drop, len(names) - 1)]
        if kept := names[len(line.dropped) :]:
            mean = sum(weights[name] * shares[name] for name in kept) / sum(
                map(weights.__getitem__, kept)
            )
            line.percent = round(100 * mean, 2)

    def table(self) -> list[list[Value]]:
        """Return the rows, header first. Student numbers get a column only if any is needed."""
        heads = ["student", "name", *self.maxima, "dropped", "percent", "note", "student number"]
        rows: list[list[Value]] = [[*heads]]
        for line in self.lines:
            points, dropped = map(line.points.get, self.maxima), " ".join(sorted(line.dropped))
            rows.append(
                [line.student, line.name, *points, dropped, line.percent, line.note, line.number]
            )
        return rows if any(line.number for line in self.lines) else [row[:-1] for row in rows]

    def csv(self) -> bytes:
        """Return the sheet as the bytes of a CSV file."""
        return "".join(map(csv_row, self.table())).encode("utf-8-sig")

    def workbook(self) -> bytes:
        """Return the bytes of an .xlsx file, with one tab of totals and one of weights."""
        weights = [[name, most, self.weights[name]] for name, most in self.maxima.items()]
        book = new_workbook(
            {"term": self.table(), "weights": [["assignment", "out of", "weight"], *weights]}
        )
        for tab in book:
            tab.freeze_panes = "A2"
            for column in tab.columns:
                widest = max(len(str(cell.value or "")) for cell in column)
                tab.column_dimensions[column[0].column_letter].width = min(widest, 40) + 3
        return workbook_bytes(book)


def is_term_sheet(data: bytes, name: str) -> bool:
    """Return whether a file has the headings that `TermSheet` writes."""
    try:
        sheet = sheets_in(data, name)[0]
    except Unreadable:
        return False
    return {"student", "dropped", "percent", "note"} <= set(sheet.rows[sheet.header])


def _checked_weights(given: Mapping[str, float], names: list[str]) -> dict[str, float]:
    """Check the weights, and return them by the assignments' full names.

    Every assignment must have one, since forgetting one would change everybody's grade.
    """
    weights = {}
    for name, weight in given.items():
        fits = [n for n in names if n == name] or [n for n in names if short_name(n) == name]
        if len(fits) != 1:
            raise unknown_name_error("assignment", name, names)
        if not math.isfinite(weight) or weight < 0 or fits[0] in weights:
            raise UserError(f"give {name} one weight, of 0 or more")
        weights[fits[0]] = weight
    if forgotten := [name for name in names if name not in weights]:
        raise UserError(f"give {', '.join(forgotten)} a weight too; 0 leaves an assignment out")
    return weights


def _term_rows(classes: Sequence[ClassRecords], zero_missing: bool) -> list[TermRow]:
    """Return a row for each student, with their total in every assignment.

    A student who is in several gradebooks is matched across them as on a roster.
    """
    lines: dict[tuple[Gradebook, int], TermRow] = {}
    seen: list[tuple[TermRow, Person]] = []
    has_unknown = False
    for records in sorted(classes, key=lambda records: str(records.book.folder)):
        rows = export_totals(records, zero_missing)
        new = [total.record for total in rows if (records.book, total.record.key) not in lines]
        own = {id(line) for (book, _), line in lines.items() if book is records.book}
        others = {place: person for place, (line, person) in enumerate(seen) if id(line) not in own}
        people = [record.person.without(*FOR_ONE_ASSIGNMENT) for record in new]
        matches = StudentIndex(others, records.assignment).match_all(people, are_distinct=True)
        for record, person, match in zip(new, people, matches):
            if not match.students:
                seen.append((TermRow(record.id, ""), person))
            lines[records.book, record.key] = seen[match.students[0] if match.students else -1][0]
        names = Counter(total.record.person.name for total in rows)
        for total in rows:
            line, person = lines[records.book, total.record.key], total.record.person
            _add_total(line, records.assignment, total)
            is_unknown = not (
                person.id or person.is_listed or names[person.name] == 1 and person.name
            )
            if is_unknown and len(classes) > 1:
                why = "nothing says who this is in other assignments; grade with a roster"
                line.waiting[records.assignment], has_unknown = total.waiting or why, True
    for records in classes:
        name = records.assignment
        is_zero = zero_missing and not has_unknown and not unplaced_work(records)
        for line in (line for line, _ in seen if name not in line.points):
            if is_zero:
                line.points[name] = line.shares[name] = 0
            else:
                line.waiting[name] = "missing: nothing handed in"
    return sorted((line for line, _ in seen), key=lambda line: line.student)


def _add_total(line: TermRow, assignment: str, total: ExportTotal) -> None:
    """Add a student's total for one assignment to their row."""
    person = total.record.person
    line.name, line.summaries[assignment] = total.record.name or line.name, total.summary
    number = next(reversed(person.values("sid")), "")
    line.number = number if loose_id(number) != loose_id(line.student) else ""
    line.points[assignment] = total.points
    if total.waiting:
        line.waiting[assignment] = total.waiting
    elif total.points is None:
        line.points[assignment] = EXCUSED
    else:
        line.shares[assignment] = total.points / (total.summary.max_total or 1)
