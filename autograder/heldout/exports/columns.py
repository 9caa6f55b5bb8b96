"""Choosing the column of a sheet that takes the grades, and detecting its decimal mark."""

import re

from heldout.errors import UserError
from heldout.exports.readiness import Undecided
from heldout.lms import platform_of_sheet
from heldout.lms.base import NUMBER, Column, parse_number
from heldout.students.names import folded, short_name
from heldout.students.person import NUMBER_KINDS
from heldout.students.sheets import Sheet, tidy_cell

_GRADE_WORDS = "grade|score|marks?|points?|pts|total|成绩|分数|得分|满分|分"
_FILLER = rf"(?:[\s:.]|out of|max|{_GRADE_WORDS})*"
# An instructor's own heading may end in a maximum, as in `HW3 (60 points)` or `HW3 /60`.
_WITH_MAXIMUM = re.compile(rf"(?i)(?P<title>.+?) ?[(\[/]{_FILLER}(?P<most>{NUMBER}){_FILLER}[)\]]?")


def columns_of(sheet: Sheet) -> list[Column]:
    """Return the columns that can take grades."""
    if platform := platform_of_sheet(sheet):
        return platform.columns(sheet)
    return [
        Column(index, heading, match["title"], parse_number(match["most"]))
        if (match := _WITH_MAXIMUM.fullmatch(heading))
        else Column(index, heading, heading)
        for index, heading in sheet.other_columns()
    ]


def choose_columns(sheets: list[Sheet], assignment: str, given: str) -> list[tuple[Sheet, Column]]:
    """Return each sheet that has the assignment's column, with that column.

    If none has, the instructor's own sheets gain one. `given` is a heading that the user chose.
    """
    options = [columns_of(sheet) for sheet in sheets]
    chosen = []
    for sheet, columns in zip(sheets, options):
        fitting = (
            _columns_named(columns, given)
            if given
            else [c for c in columns if _is_for_assignment(c, assignment)]
        )
        if len(fitting) > 1:
            raise _ask_which_column("several columns fit:", fitting)
        for column in fitting:
            _check_points(sheet, column, is_named=bool(given))
            chosen.append((sheet, column))
    if chosen:
        return chosen
    if platform := platform_of_sheet(sheets[0]):
        if options[0]:
            what = f"named {given!r}" if given else f"surely the grade of {assignment}"
            raise _ask_which_column(f"no column is {what}; there are", options[0])
        raise UserError(
            f"the sheet has no column of points; in {platform.name}, make the assignment one that "
            "is graded in points, and download the sheet again"
        )
    if given and any(folded(given) in map(folded, sheet.rows[sheet.header]) for sheet in sheets):
        raise UserError(f"the column {given!r} is not one for grades; name another")
    near = [
        c for each in options for c in each if _without_name(c.heading, assignment) != c.heading
    ]
    if near and not given:
        raise _ask_which_column(f"the grade of {assignment} could go in a new column, or in", near)
    return [(sheet, _new_column(sheet, given or assignment)) for sheet in sheets]


def _columns_named(columns: list[Column], given: str) -> list[Column]:
    """Return the columns whose whole heading is `given`, or else those whose title is."""
    wanted = tidy_cell(given).casefold()
    whole = [column for column in columns if column.heading.casefold() == wanted]
    return whole or [column for column in columns if (column.title or "").casefold() == wanted]


def _is_for_assignment(column: Column, assignment: str) -> bool:
    """Return whether a column's title is the assignment's name, plus only words such as Score."""
    if column.title is None:
        return True
    rest = _without_name(column.title, assignment)
    return rest != column.title and bool(re.fullmatch(rf"(?i)(?:{_GRADE_WORDS}|[^\w%]|_)*", rest))


def _without_name(title: str, assignment: str) -> str:
    """Remove the assignment's name from a title.

    For hw3_learning_theory, that is `HW 3`, `Homework 03`, `作业3` or `Learning theory`.
    """
    short = short_name(assignment)
    letters = short.rstrip("0123456789")
    word = "(?:hw|homework|作业)" if letters == "hw" else re.escape(letters)
    digits = rf"[\W_]*0*{int(short[len(letters) :])}" if letters != short else ""
    names = [word + digits, r"[\W_]*".join(map(re.escape, assignment.split("_")[1:]))]
    return re.sub(rf"(?i)(?<![a-z])(?:{'|'.join(filter(None, names))})(?![a-z\d]|\.\d)", " ", title)


def _check_points(sheet: Sheet, column: Column, is_named: bool) -> None:
    """Refuse a column that does not take points. Ask if in doubt, unless the user named it."""
    if column.is_points is False:
        raise UserError(
            f"the column {column.heading!r} does not take points; have the platform show that "
            "assignment's grades as points, and download the sheet again"
        )
    cells = (sheet.cell(row, column.index) for row in range(sheet.header + 1, len(sheet.rows)))
    if not is_named and (column.is_points is None or any(c.endswith("%") for c in cells)):
        raise _ask_which_column("this column may not be in points:", [column])


def _new_column(sheet: Sheet, heading: str) -> Column:
    """Return a new column to the right of every cell that holds something."""
    rows = sheet.rows[sheet.header :]
    last = max(index for row in rows for index, cell in enumerate(row) if cell.strip())
    return Column(last + 1, heading, heading, is_new=True)


def _ask_which_column(problem: str, columns: list[Column]) -> Undecided:
    """Return the error that asks the instructor to choose among `columns`."""
    headings = [column.heading for column in columns]
    return Undecided("column", f"{problem} {', '.join(map(repr, headings))}", headings)


def decimal_mark(sheet: Sheet) -> str:
    """Return the sheet's decimal mark. With no numbers to go by, semicolons imply a comma."""
    if not sheet.delimiter:
        return "."
    marks = [
        match[1]
        for row in sheet.rows[sheet.header + 1 :]
        for kind, cell in zip(sheet.kinds, row)
        if kind not in NUMBER_KINDS
        and (match := re.fullmatch(r"\d{1,4}([.,])(\d\d?|\d{4,5})", cell.strip()))
    ]
    return max(",." if sheet.delimiter == ";" else ".,", key=marks.count)
