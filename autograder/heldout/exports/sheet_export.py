"""Filling in a sheet: which cell gets which grade, and who gets none and why."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Literal

from heldout.errors import UserError
from heldout.exports.columns import choose_columns, decimal_mark
from heldout.exports.readiness import (
    EXCUSED,
    ExportTotal,
    Notice,
    Undecided,
    export_totals,
    pending_notices,
    plain_number,
    record_export,
)
from heldout.exports.saving import Edits, edited_csv, edited_workbook, new_csv, workbook_suffix
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Export
from heldout.gradebook.sheet_rows import match_rows, open_sheets
from heldout.gradebook.term import Term
from heldout.gradebook.times import days_late, in_zone, read_platform_time
from heldout.gradebook.totals import points_before_penalty
from heldout.lms import platform_of_sheet
from heldout.lms.base import Column, GradeUpload, parse_number
from heldout.students.matching import Match
from heldout.students.person import Person
from heldout.students.roster import listed_students
from heldout.students.sheets import Sheet
from heldout.text import how_many, join_first_few, printable_line

_EXCUSED = ("ex", "excused", "exempt")


@dataclass(frozen=True)
class ExportChoices:
    """The instructor's choices for an export. None means that they have not been asked."""

    column: str = ""
    scale: bool | None = None
    late: Literal["heldout", "platform"] | None = None  # which of them takes the penalty
    zero_missing: bool = False


@dataclass(frozen=True)
class FilledCell:
    """One student's cell in the sheet, with its old and its new text."""

    total: ExportTotal
    row: Person  # as the sheet lists them
    old: str
    new: str  # the same as `old` if the cell is right already
    is_ours: bool  # False for a missing student's cell that holds a grade from elsewhere


class _Target:
    """One sheet's column of grades, with the cells that are to be written in it."""

    def __init__(self, sheet: Sheet, column: Column) -> None:
        self.sheet, self.column, self.students = sheet, column, listed_students(sheet)
        self.decimal_mark, self.edits = decimal_mark(sheet), Edits(sheet, column.index)
        if column.is_new:  # it needs its heading, and in a CSV file a cell in every student's row
            self.edits.cells = dict.fromkeys(self.students if sheet.delimiter else (), "")
            self.edits.cells[sheet.header] = column.heading


class SheetExport:
    """The plan for exporting grades to a sheet. Nothing is written until `file` is called.

    A platform gets a new file with only the changes. An instructor's own sheet is filled in.
    """

    def __init__(
        self, records: ClassRecords, name: str, data: bytes, choices: ExportChoices
    ) -> None:
        self.records, self.name, self.choices, self._data = records, name, choices, data
        chosen = choose_columns(open_sheets(data, name), records.assignment, choices.column)
        self._targets = [_Target(*each) for each in chosen]
        sheet, self.column = chosen[0]
        self.platform, self._is_workbook = platform_of_sheet(sheet), not sheet.delimiter
        if self.platform and len(chosen) > 1:
            raise UserError(f"{name} has several sheets with that column; save each as a CSV file")
        self.maximum = records.edition.points.max_total
        self.rows: list[Person] = []  # everyone whom the sheet lists
        self.entries: list[FilledCell] = []
        self.waiting: dict[str, str] = {}  # the students who get no grade yet, and why
        self.without_row: list[str] = []
        self.by_name: list[str] = []  # the students who were matched to their row by name alone
        self.outdated: list[str] = []  # cells that are left, though the gradebook has no such total
        self.resent: list[str] = []  # cells that are right, though another total was sent since
        self.to_excuse: list[str] = []  # by hand, since the platform's sheet has no word for it
        self._check_maximum()
        self._fill_cells()

    @property
    def changes(self) -> list[FilledCell]:
        """Return the entries whose cells change."""
        return [entry for entry in self.entries if entry.new != entry.old]

    @property
    def penalised(self) -> list[str]:
        """Return the students in `entries` who lost points for lateness."""
        rows = (entry.total.summary for entry in self.entries)
        return [row.student for row in rows if row.lateness and row.lateness.penalty]

    def record(self, term: Term, file: str, who: str) -> None:
        """Record the totals that went into `file`, so that any that moves later is listed."""
        exported = [entry.total.summary for entry in self.entries if entry.is_ours]
        exported += [self.records.summaries[student] for student in self.to_excuse]
        outcomes = {row.key: row.outcome for row in exported if row.outcome is not None}
        record_export(term, self.records.assignment, Export(outcomes, printable_line(file)), who)

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Return the suffixes that the exported file's name may have, the most fitting first."""
        if self.platform:
            return (".csv",)
        if self._is_workbook:
            return (workbook_suffix(self.name),)
        usual = (".csv", ".tsv", ".txt", ".xls")
        return tuple(sorted(usual, key=lambda each: each != PurePath(self.name).suffix.lower()))

    def file(self) -> bytes:
        """Return the bytes of a platform's upload, or of the instructor's own sheet filled in.

        Nothing changes for students who are `waiting`. Raises Undecided if a late penalty might be
        taken twice.
        """
        platform, edits = self.platform, [target.edits for target in self._targets]
        if platform is None and self._is_workbook:
            return edited_workbook(self._data, self.name, edits)
        if platform is None:
            return edited_csv(self._data, *edits)
        if platform.has_late_policy and self.penalised and not self.choices.late:
            raise Undecided(
                "late",
                f"{how_many(len(self.penalised), 'student')} lost points for lateness, and a late "
                f"policy in {platform.name} would take them off again",
            )
        return new_csv(platform.table(self._upload()), platform.encoding)

    def steps(self, file: str, feedback: str = "") -> list[str]:
        """Return the instructions for uploading the grades `file` and any `feedback` zip."""
        if self.platform is None:
            return []
        upload, name = self._upload(), self.platform.name
        steps = self.platform.steps(upload, file) if upload.cells else []
        if self.to_excuse:
            steps.append(f"Excuse these in {name} by hand: {', '.join(self.to_excuse)}.")
        return steps + ([self.platform.feedback_step(feedback)] if feedback else [])

    def _upload(self) -> GradeUpload:
        """Return the cells to send to the platform, and whether its sheet predates an export."""
        (target,) = self._targets
        sent = [(entry.total.summary.exported, parse_number(entry.old)) for entry in self.changes]
        # A scaled total always differs from its cell, so at worst the sheet is thought outdated.
        is_outdated = any(isinstance(then, float | int) and then != now for then, now in sent)
        cells = dict(sorted(target.edits.cells.items()))
        return GradeUpload(target.sheet, target.column, cells, is_outdated or bool(self.resent))

    def _check_maximum(self) -> None:
        """Raise Undecided if a column's maximum is not the assignment's and scaling is undecided.

        Raises UserError if scaling was chosen for a column that has no maximum.
        """
        for column in (target.column for target in self._targets):
            if column.maximum not in (None, self.maximum) and self.choices.scale is None:
                raise Undecided(
                    "scale",
                    f"{column.heading!r} is out of {column.maximum:g}, but "
                    f"{self.records.assignment} is out of {self.maximum:g}",
                )
            if self.choices.scale and not column.maximum:
                raise UserError(f"the sheet gives {column.heading!r} no maximum to scale to")

    def _fill_cells(self) -> None:
        """Match the students to the sheet's rows, and work out each one's cell."""
        rows, cells = _students_and_rows(self._targets)
        self.rows, matches = rows, match_rows(self.records, dict(enumerate(rows)), self.name)
        owned = {place for match in matches.values() for place in match.students}
        taken = owned.union(*(match.candidates for match in matches.values()))
        if not taken:
            raise UserError(
                f"nobody in {self.name} is in the gradebook; if it is the right sheet, "
                "grade again with a --roster that has its ids"
            )
        for total in export_totals(self.records, self.choices.zero_missing):
            student, match = total.record.id, matches.get(total.record.id, Match())
            if total.waiting:
                self.waiting[student] = total.waiting
            elif could_be := join_first_few(
                str(rows[p]) for p in match.candidates if p not in owned
            ):
                self.waiting[student] = f"no row is surely theirs; it could be {could_be}"
            elif not match.students:
                self.without_row.append(student)
            self.by_name += [student] * (match.by == "name" and not total.waiting)
            for place in match.students:
                for target, row in cells[place]:
                    self._fill_cell(total, target, row)
        self.unknown_rows = [str(row) for place, row in enumerate(rows) if place not in taken]

    def _fill_cell(self, total: ExportTotal, target: _Target, row: int) -> None:
        """Work out one student's cell in one row, or note why it can't be filled."""
        student, summary, platform = total.record.id, total.summary, self.platform
        old = target.sheet.cell(row, target.column.index)
        if student in self.waiting:
            self.outdated += [f"{student} ({old})"] if total.waiting and parse_number(old) else []
            return
        points, is_ours = self._points(total, target.column), True
        if points is None and platform and not platform.excused:
            self.to_excuse.append(student)
            return
        if points is None:
            word = platform.excused if platform else EXCUSED
            new = old if old.casefold() in (*_EXCUSED, "n/a") else word
        else:
            # A zero for missing work replaces no grade, unless that was exported from here.
            was_exported = isinstance(summary.exported, float | int)
            is_ours = summary.total is not None or was_exported or not old or parse_number(old) == 0
            written = plain_number(points).replace(".", target.decimal_mark)
            new = written if is_ours and parse_number(old) != points else old
        # The sheet may be older than the last export, and so not show what the platform has.
        has_moved = summary.exported not in (None, summary.outcome) and points is not None
        is_resent = bool(platform and new == old and is_ours and has_moved)
        obstacle = self._unknown_lateness(total, target.sheet, row)
        if points is not None and old.casefold() in _EXCUSED:
            obstacle = f"the sheet says {old}; excuse them here too, or change that there"
        elif platform and (new != old or is_resent):
            obstacle = obstacle or platform.obstacle(target.sheet, row, target.column, points)
        if obstacle:
            self.waiting[student] = obstacle
            return
        self.outdated += [] if is_ours else [f"{student} ({old})"]
        self.resent += [student] * is_resent
        self.entries.append(FilledCell(total, target.students[row], old, new, is_ours))
        if new != old or is_resent:
            target.edits.cells[row] = new

    def _unknown_lateness(self, total: ExportTotal, sheet: Sheet, row: int) -> str:
        """Return advice if the sheet shows as late some work that the gradebook has no time for."""
        time = sheet.field(row, "time").strip("-")
        rule = next((each for each in total.record.allowances[:1] if each.percent), None)
        if not (self.platform and time and rule and total.summary.taken_as_on_time):
            return ""
        try:
            iso = in_zone(read_platform_time(time).iso, self.records.time_zone)
            is_late = bool(days_late(datetime.fromisoformat(iso), rule.due, rule.grace))
        except UserError:
            is_late = True
        advice = "take the sheet's times with 'heldout received --sheet'"
        return f"the sheet says that their work came on {printable_line(time)}; {advice}" * is_late

    def _points(self, total: ExportTotal, column: Column) -> float | None:
        """Return the points to write, after the choices on lateness and scale; None if excused."""
        points = total.points
        if points is None:
            return None
        if self.choices.late == "platform" and total.summary.lateness:
            points = points_before_penalty(self.records.grade(total.record))
        if self.choices.scale and column.maximum and total.summary.max_total:
            points *= column.maximum / total.summary.max_total
        return round(points, 2)

    @property
    def caution(self) -> str:
        """Return a warning if the column has no maximum to check against, or else ""."""
        unchecked = f"The sheet gives no maximum; these are out of {self.maximum:g}."
        return unchecked * (self.column.maximum is None)

    def notices(self) -> list[Notice]:
        """Return what the instructor should know before uploading."""
        platform_penalises = self.choices.late == "platform"
        late = (
            "Written before their late penalty" if platform_penalises else "Penalised for lateness"
        )
        if not platform_penalises and self.platform:
            late += f", so {self.platform.name} must take nothing off"
        notices = [
            ("The sheet has a grade that the gradebook does not, which is left", self.outdated),
            *pending_notices(self.records, self.choices.zero_missing),
            (late, self.penalised),
            ("Matched by name alone", self.by_name),
            ("Sent again, since another total was exported before", self.resent),
            ("In the gradebook, but with no row in the sheet", self.without_row),
            ("In the sheet, but not in the gradebook, and left as they are", self.unknown_rows),
        ]
        return [(text, students) for text, students in notices if students]


def _students_and_rows(
    targets: list[_Target],
) -> tuple[list[Person], list[list[tuple[_Target, int]]]]:
    """Return the distinct students in the sheets, and a parallel list of each one's rows.

    A student who is in two sections has two rows.
    """
    students: dict[object, Person] = {}
    rows = defaultdict(list)
    for target in targets:
        for row, student in target.students.items():
            # Namesakes without ids are two people.
            key = student if student.identifiers else (target, row)
            students[key] = student
            rows[key].append((target, row))
    return list(students.values()), list(rows.values())
