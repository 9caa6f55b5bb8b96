"""Filling in a sheet: which cell gets which grade, and who gets none and why."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from heldout.errors import Unreadable, UserError
from heldout.exports.columns import Column, GradeSheet, cell_at, choose_columns, number
from heldout.exports.readiness import (
    EXCUSED,
    Notice,
    Total,
    Undecided,
    open_matters,
    plain_number,
    record_export,
    totals,
)
from heldout.exports.saving import Edits, edited_csv, edited_workbook
from heldout.gradebook.decisions import Export
from heldout.gradebook.records import Records
from heldout.gradebook.term import Term
from heldout.gradebook.totals import points_before_penalty
from heldout.students.matching import Directory, Match
from heldout.students.person import Person
from heldout.students.sheets import sheets_in
from heldout.text import how_many, listed, shown

_EXCUSED = ("ex", "excused", "exempt")


@dataclass(frozen=True)
class Choices:
    """What the instructor has said. None is a question that they have not been asked."""

    column: str = ""
    scale: bool | None = None
    late: Literal["heldout", "platform"] | None = None  # which of them takes the penalty
    zero_missing: bool = False


@dataclass(frozen=True)
class Filled:
    """One student's cell."""

    total: Total
    row: Person  # as the sheet lists them
    old: str
    new: str  # the same as `old` if the cell is right already
    is_ours: bool  # False for a missing student's cell that holds a grade from elsewhere


@dataclass(frozen=True)
class _Spot:
    form: GradeSheet
    row: int


class SheetExport:
    """All that filling in a sheet would do. Nothing is written until `file` is asked for."""

    def __init__(self, records: Records, name: str, data: bytes, choices: Choices) -> None:
        self.records, self.name, self.choices, self._data = records, name, choices, data
        self._columns = choose_columns(_forms(name, data), records.assignment, choices.column)
        form, self.column = next(iter(self._columns.items()))
        self.platform, self.is_workbook = form.platform, not form.sheet.delimiter
        self.maximum = records.edition.points.max_total
        self._edits = {f: _first_edits(f, column) for f, column in self._columns.items()}
        self.entries: list[Filled] = []
        self.waiting: dict[str, str] = {}  # the students who get no grade yet, and why
        self.without_row: list[str] = []
        self.by_name: list[str] = []
        self.outdated: list[str] = []  # cells that are left, though the gradebook has no such total
        self.to_excuse: list[str] = []  # by hand, since the platform's sheet has no word for it
        self._check_maximum()
        self._place_all()

    @property
    def changes(self) -> list[Filled]:
        return [entry for entry in self.entries if entry.new != entry.old]

    @property
    def penalised(self) -> list[str]:
        rows = (entry.total.summary for entry in self.entries)
        return [row.student for row in rows if row.lateness and row.lateness.penalty]

    def record(self, term: Term, file: str, who: str) -> None:
        """Note what went into `file`, so that a total that moves later is listed."""
        told = [entry.total.summary for entry in self.entries if entry.is_ours]
        told += [self.records.summaries[student] for student in self.to_excuse]
        outcomes = {row.key: row.outcome for row in told if row.outcome is not None}
        record_export(term, self.records.assignment, Export(outcomes, shown(file)), who)

    def check_lateness(self) -> None:
        """Canvas applies its own late policy to whatever is uploaded, and no sheet shows it."""
        if self.platform == "Canvas" and self.penalised and not self.choices.late:
            raise Undecided(
                "late",
                f"{how_many(len(self.penalised), 'student')} lost points for lateness, and a late "
                "policy in Canvas would take them off again",
            )

    def file(self) -> bytes:
        """The sheet, filled in. The cells of those who are `waiting` stay as they were."""
        self.check_lateness()
        if self.is_workbook:
            return edited_workbook(self._data, self.name, self._edits.values())
        return edited_csv(self._data, *self._edits.values())

    def _check_maximum(self) -> None:
        for column in self._columns.values():
            if column.maximum not in (None, self.maximum) and self.choices.scale is None:
                raise Undecided(
                    "scale",
                    f"{column.heading!r} is out of {column.maximum:g}, but "
                    f"{self.records.assignment} is out of {self.maximum:g}",
                )
            if self.choices.scale and not column.maximum:
                raise UserError(f"the sheet gives {column.heading!r} no maximum to scale to")

    def _place_all(self) -> None:
        rows, cells = _rows(list(self._columns))
        sheet = Directory(dict(enumerate(rows)), self.records.assignment)
        everyone = [record for record in self.records if record.listing != "unmatched"]
        found = sheet.match_all([record.person for record in everyone], are_distinct=True)
        matches = {each.id: _unless_shared(sheet, match) for each, match in zip(everyone, found)}
        owned = {place for match in matches.values() for place in match.students}
        if not any(match.students or match.candidates for match in found):
            raise UserError(
                f"nobody in {self.name} is in the gradebook; if it is the right sheet, "
                "grade again with a --roster that has its ids"
            )
        for total in totals(self.records, self.choices.zero_missing):
            student, match = total.record.id, matches.get(total.record.id, Match())
            if total.waiting:
                self.waiting[student] = total.waiting
            elif could_be := listed(str(rows[p]) for p in match.candidates if p not in owned):
                self.waiting[student] = f"no row is surely theirs; it could be {could_be}"
            elif not match.students:
                self.without_row.append(student)
            self.by_name += [student] * (match.by == "name" and not total.waiting)
            for place in match.students:
                self._check_participant(total.record.person, rows[place], match)
                for cell in cells[place]:
                    self._place(total, rows[place], cell)
        taken = {place for match in found for place in (*match.students, *match.candidates)}
        self.strangers = [str(row) for place, row in enumerate(rows) if place not in taken]

    def _check_participant(self, student: Person, row: Person, match: Match) -> None:
        """Refuse another assignment's worksheet: Moodle numbers its participants anew for each."""
        ours, theirs = student.values("participant"), row.values("participant")
        if ours and theirs and ours != theirs and match.by != "team":
            raise UserError(
                f"{self.name} is not the worksheet of {self.records.assignment}: "
                "its participants have other numbers"
            )

    def _place(self, total: Total, row: Person, cell: _Spot) -> None:
        student, column, edits = total.record.id, self._columns[cell.form], self._edits[cell.form]
        old = cell_at(cell.form.sheet.rows[cell.row], column.index)
        points = self._points(total, column)
        if points is not None and (obstacle := self._obstacle(points, old, column)):
            self.waiting[student] = obstacle
        if student in self.waiting:
            self.outdated += [f"{student} ({old})"] if total.waiting and number(old) else []
            # Canvas would take an empty cell for an order to clear a grade given since.
            edits.removed |= {cell.row} if self.platform == "Canvas" and not old else set()
            return
        if points is None and self.platform not in ("Canvas", "roster"):
            self.to_excuse.append(student)
            return
        if points is None:
            new, is_ours = old if old.casefold() in (*_EXCUSED, "n/a") else EXCUSED, True
        else:
            # A zero for missing work replaces no grade, unless that was exported from here.
            was_exported = isinstance(total.summary.exported, float | int)
            is_ours = total.summary.total is not None or was_exported or not old or number(old) == 0
            new = cell.form.written(points) if is_ours and number(old) != points else old
            self.outdated += [] if is_ours else [f"{student} ({old})"]
        self.entries.append(Filled(total, row, old, new, is_ours))
        if new != old:
            edits.cells[cell.row] = new

    def _points(self, total: Total, column: Column) -> float | None:
        points = total.points
        if points is None:
            return None
        if self.choices.late == "platform" and total.summary.lateness:
            points = points_before_penalty(self.records.grade(total.record))
        if self.choices.scale and column.maximum and total.summary.max_total:
            points *= column.maximum / total.summary.max_total
        return round(points, 2)

    def _obstacle(self, points: float, old: str, column: Column) -> str:
        if old.casefold() in _EXCUSED:
            return f"the sheet says {old}; excuse them here too, or change that there"
        if old == "N/A" and self.platform == "Canvas":
            return "the sheet says N/A: Canvas has not assigned it to them, or hides who they are"
        if self.platform == "Moodle" and column.maximum is not None and points > column.maximum:
            return f"Moodle would skip {plain_number(points)}, which is over its maximum"
        return ""

    @property
    def caution(self) -> str:
        unchecked = f"The sheet gives no maximum; these are out of {self.maximum:g}. "
        stale = f"{self.platform} reads every column, so an old download would undo newer grades."
        reads_all = self.platform not in ("Moodle", "roster")
        return (unchecked * (self.column.maximum is None) + stale * reads_all).strip()

    def notices(self) -> list[Notice]:
        """Return what the instructor should know before uploading."""
        is_platforms = self.choices.late == "platform"
        late = "Written before their late penalty" if is_platforms else "Penalised for lateness"
        if not is_platforms and self.platform != "roster":
            late += f", so {self.platform} must take nothing off"
        notices = [
            ("The sheet has a grade that the gradebook does not, which is left", self.outdated),
            *open_matters(self.records, self.choices.zero_missing),
            (late, self.penalised),
            ("Matched by name alone", self.by_name),
            (f"Excused, which you have to set in {self.platform} by hand", self.to_excuse),
            ("In the gradebook, but with no row in the sheet", self.without_row),
            ("In the sheet, but not in the gradebook, and left as they are", self.strangers),
        ]
        return [(text, students) for text, students in notices if students]


def _unless_shared(sheet: Directory, match: Match) -> Match:
    """Return the match, or a doubt if the sheet gives that row's id to another row too."""
    for place in match.students:
        for identifier in sheet.people[place].identifiers[:1]:
            if len(sharing := sheet.holders(identifier)) > 1:
                return Match(candidates=tuple(sorted(sharing)))
    return match


def _forms(name: str, data: bytes) -> list[GradeSheet]:
    try:
        forms = [GradeSheet(sheet) for sheet in sheets_in(data, name)]
    except Unreadable as reason:
        raise UserError(str(reason)) from None
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None
    if forms := [form for form in forms if form.students]:
        return forms
    raise UserError(f"{name}: there are no students below its header")


def _first_edits(form: GradeSheet, column: Column) -> Edits:
    """A new column needs its heading, and in a CSV file a cell in every student's row."""
    edits = Edits(form.sheet, column.index)
    if column.is_new:
        edits.cells = dict.fromkeys(form.students if form.sheet.delimiter else (), "")
        edits.cells[form.sheet.header] = column.heading
    return edits


def _rows(forms: list[GradeSheet]) -> tuple[list[Person], list[list[_Spot]]]:
    """Each student of the sheets with their cells, of which one in two sections has two."""
    students: dict[object, Person] = {}
    cells = defaultdict(list)
    for form in forms:
        for row, student in form.students.items():
            key = (
                student if student.identifiers else (form, row)
            )  # namesakes without ids are two people
            students[key] = student
            cells[key].append(_Spot(form, row))
    return list(students.values()), list(cells.values())
