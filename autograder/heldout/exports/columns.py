"""Which platform a sheet is from, which of its columns takes the grades, and how it writes them."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from heldout.errors import UserError
from heldout.exports.readiness import Undecided, plain_number
from heldout.students.names import folded, short_name
from heldout.students.roster import listed_students
from heldout.students.sheets import Sheet, is_canvas

# A "roster" is the instructor's own sheet.
Platform = Literal["Canvas", "Moodle", "Blackboard", "Brightspace", "roster"]

_NUMBER = r"\d+(?:[.,]\d+)*"
# How each kind of sheet heads a column of grades, and where in the heading the maximum stands.
_HEADINGS: dict[Platform, re.Pattern[str]] = {
    "Canvas": re.compile(r"(?P<title>.*?) ?\(\d+\)"),
    "Blackboard": re.compile(rf"(?P<title>.*?) ?(?:\[[^\d\[]*(?P<most>{_NUMBER})[^\[]*\])? ?\|\d+"),
    "Brightspace": re.compile(
        rf"(?i)(?P<title>.*) Points Grade(?: ?<.*?(?:Max ?Points: ?(?P<most>{_NUMBER}).*)?>)?"
    ),
    "roster": re.compile(rf"(?P<title>.+?) ?[(\[/][^\d%]*(?P<most>{_NUMBER})[^\d%]*"),
}
_MOODLES_GRADE = ("grade", "bewertung", "成绩")
_LONGEST_HEADING = 500


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    title: str  # the heading without the platform's id and maximum
    maximum: float | None = None
    is_new: bool = False


def number(cell: str) -> float | None:
    """The last point or comma is the decimal mark, as it is for Canvas."""
    if not re.fullmatch(_NUMBER, cell := _plain(cell)):
        return None
    *whole, fraction = re.split("[.,]", cell)
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def _plain(text: str) -> str:
    """Without full-width forms, or spaces that say nothing."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def cell_at(row: list[str], index: int) -> str:
    return row[index].strip() if index < len(row) else ""


class GradeSheet:
    """One sheet, as something to be filled in. Rows are counted as in `Sheet.rows`."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.headings = [_plain(h)[:_LONGEST_HEADING] for h in sheet.rows[sheet.header]]
        rows = {line: row for row, line in enumerate(sheet.lines)}
        self.students = {rows[line]: student for line, student in listed_students(sheet)}
        self.platform = self._platform()
        if self.platform == "Moodle":  # a row with no number is a note that someone added
            self.students = {row: s for row, s in self.students.items() if s.values("alias")}
        self.columns = self._columns()  # those that can take grades
        self._decimal_mark = self._find_decimal_mark()

    def written(self, points: float) -> str:
        has_two_decimals = self.platform in ("Canvas", "Moodle")
        text = f"{points:.2f}" if has_two_decimals else plain_number(points)
        return text.replace(".", self._decimal_mark)

    def named(self, given: str) -> list[Column]:
        """The column with that heading, or else those with that title."""
        wanted = _plain(given).casefold()
        whole = [column for column in self.columns if column.heading.casefold() == wanted]
        return whole or [column for column in self.columns if column.title.casefold() == wanted]

    def named_after(self, assignment: str) -> list[Column]:
        if self.platform == "Moodle":
            return self._moodles_grade()
        return [column for column in self.columns if _names(column.title, assignment)]

    def new_column(self, heading: str) -> Column:
        """To the right of every cell that holds something."""
        rows = self.sheet.rows[self.sheet.header :]
        last = max(index for row in rows for index, cell in enumerate(row) if cell.strip())
        return Column(last + 1, heading, heading, is_new=True)

    def _platform(self) -> Platform:
        if is_canvas(self.headings):
            return "Canvas"
        if self._is_worksheet():
            return "Moodle"
        if "endoflineindicator" in map(folded, self.headings):
            return "Brightspace"
        for platform in ("Blackboard", "Brightspace"):
            if any(map(_HEADINGS[platform].fullmatch, self.headings)):
                return platform
        return "roster"

    def _is_worksheet(self) -> bool:
        """Most of its rows begin as `Participant 11` does."""
        return 2 * sum(bool(s.values("alias")) for s in self.students.values()) >= len(
            self.students
        )

    def _cells(self, index: int) -> list[str]:
        return [cell_at(self.sheet.rows[row], index) for row in self.students]

    def _columns(self) -> list[Column]:
        free = [i for i, kind in enumerate(self.sheet.kinds) if not kind and self.headings[i]]
        if self.platform == "Moodle":
            return self._moodles_columns(free)
        return [column for column in map(self._column, free) if column]

    def _column(self, index: int) -> Column | None:
        heading = self.headings[index]
        match = _HEADINGS[self.platform].fullmatch(heading)
        parts = match.groupdict() if match else {}
        most = number(parts.get("most") or "")
        if self.platform == "Canvas":  # its row of Points Possible comes before the students
            above = self.sheet.rows[self.sheet.header + 1 : min(self.students, default=0)]
            numbers = (number(cell_at(row, index)) for row in above)
            most = next((each for each in numbers if each is not None), None)
        if match or most is not None or self.platform == "roster":
            return Column(index, heading, parts.get("title") or heading, most)
        return None

    def _moodles_columns(self, free: list[int]) -> list[Column]:
        """Its headings are translated, but only the maximum is the same number in every row."""
        values = {index: set(map(number, self._cells(index))) for index in free}
        numeric = [i for i in free if values[i] != {None} or not any(self._cells(i))]
        same = [i for i in numeric if len(values[i]) == 1 and None not in values[i]]
        self._maximum_at = max(same, default=-1)
        most = values[self._maximum_at].pop() if same else None
        others = [index for index in numeric if index != self._maximum_at]
        return [Column(i, self.headings[i], self.headings[i], most) for i in others if same]

    def _moodles_grade(self) -> list[Column]:
        """Where we don't know the language, it is the one before the maximum."""
        known = [column for column in self.columns if folded(column.heading) in _MOODLES_GRADE]
        return known or [c for c in self.columns if c.index == self._maximum_at - 1]

    def _find_decimal_mark(self) -> str:
        """That of the sheet's own numbers. With none to go by, semicolons come with commas."""
        if not self.sheet.delimiter:
            return "."
        marks = [
            match[1]
            for row in self.sheet.rows[self.sheet.header + 1 :]
            for kind, cell in zip(self.sheet.kinds, row)
            if not kind and (match := re.fullmatch(r"\d{1,4}([.,])(\d\d?|\d{4,5})", cell.strip()))
        ]
        usual = ",." if self.sheet.delimiter == ";" else ".,"
        return max(usual, key=marks.count)


def _names(title: str, assignment: str) -> bool:
    """`HW 3`, `Homework 03: Bounds` and `Learning theory` all name hw3_learning_theory."""
    if folded(title) in (folded(assignment), folded(assignment.partition("_")[2]) or None):
        return True
    short = short_name(assignment)
    letters = short.rstrip("0123456789")
    word = "(?:hw|homework|作业)" if letters == "hw" else re.escape(letters)
    digits = rf"[\W_]*0*{int(short[len(letters) :])}" if letters != short else ""
    return bool(re.search(rf"(?i)(?<![a-z]){word}{digits}(?![a-z\d]|\.\d)", title))


def choose_columns(
    forms: list[GradeSheet], assignment: str, given: str
) -> dict[GradeSheet, Column]:
    """The sheets that have the column. If none has, the instructor's own sheets gain it."""
    found = {form: form.named(given) if given else form.named_after(assignment) for form in forms}
    for columns in found.values():
        if len(columns) > 1:
            raise _which("several columns fit:", columns)
    if chosen := {form: columns[0] for form, columns in found.items() if columns}:
        return chosen
    form = forms[0]
    if form.platform == "roster":
        if given and any(folded(given) in map(folded, each.headings) for each in forms):
            raise UserError(f"the column {given!r} is not one for grades; name another")
        return {each: each.new_column(given or assignment) for each in forms}
    if form.columns:
        what = repr(given) if given else f"after {assignment}"
        raise _which(f"no column is named {what}; there are", form.columns)
    raise UserError(
        f"the sheet has no column of points; in {form.platform}, make the assignment one that "
        "is graded in points, and download the sheet again"
    )


def _which(problem: str, columns: list[Column]) -> Undecided:
    headings = [column.heading for column in columns]
    return Undecided("column", f"{problem} {', '.join(map(repr, headings))}", headings)
