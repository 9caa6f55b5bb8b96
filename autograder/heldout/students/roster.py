"""Reading the students whom a roster or a sheet of grades lists."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from heldout.errors import Unreadable, UserError
from heldout.students.names import folded, spellings
from heldout.students.person import Person
from heldout.students.sheets import Dialect, Sheet, sheets_in
from heldout.text import printable_line
from heldout.uploads.submission import must_exist, read_file

_NOT_STUDENTS = {"pointspossible", "total", "合计", "总计"}
_STAFF = re.compile(
    r"ta|.*(?:instructor|teacher|assistant).*|reader|grader|tutor|observer|designer|教师|助教"
)


def students_in(path: Path, dialects: Sequence[Dialect]) -> dict[str, Person]:
    """Return a roster's students by their place in the file, such as "line 3".

    Raises UserError, naming the line, where the file leaves in doubt who is who.
    """
    must_exist("roster", path)
    students: dict[str, Person] = {}
    try:
        sheets = sheets_in(read_file(path, str(path)), str(path), dialects)
        for sheet in sheets:
            tab = f" of {printable_line(sheet.tab)}" if len(sheets) > 1 else ""
            students |= {
                f"line {sheet.lines[i]}{tab}": s for i, s in listed_students(sheet).items()
            }
        students = _distinct(students)
    except Unreadable as reason:
        raise UserError(f"roster {reason}") from None
    except ValueError as error:
        raise UserError(f"roster {path}: {error}") from None
    if not students:
        raise UserError(f"roster {path}: there are no students below its header")
    return students


def listed_students(sheet: Sheet) -> dict[int, Person]:
    """Return the students by their rows in `Sheet.rows`. Raises ValueError for a rounded id."""
    headings, students = sheet.rows[sheet.header], {}
    for index, row in list(enumerate(sheet.rows))[sheet.header + 1 :]:
        first = next(filter(None, map(folded, row)), "")
        is_header = first == folded(headings[0]) and [*map(folded, row)] == [*map(folded, headings)]
        if not first or first in _NOT_STUDENTS or row[0].startswith("# ") or is_header:
            continue
        if student := _student_in(sheet, row, sheet.lines[index]):
            students[index] = student
    return students


def _distinct(rows: dict[str, Person]) -> dict[str, Person]:
    """Return each student once. Repeated rows are merged, but namesakes with no ids are not."""
    students: dict[str, tuple[str, Person]] = {}
    namesakes: Counter[str] = Counter()
    for place, student in rows.items():
        if not student.identifiers:
            name = min(spellings(student.name), default=student.name)
            namesakes[name] += 1
            student = structs.replace(student, identifiers=(("row", f"{name} {namesakes[name]}"),))
        first = student.identifiers[0][1]
        other_place, other = students.setdefault(first.casefold(), (place, student))
        if (other.id, other.name) != (student.id, student.name):
            raise ValueError(f"{other_place} and {place} give two students the id {first}")
        students[first.casefold()] = other_place, other.updated(student)
    return dict(students.values())


def _student_in(sheet: Sheet, row: list[str], line: int) -> Person | None:
    """Return the student whom a row lists, if it lists one."""
    cells = [
        (kind, text) for kind, cell in zip(sheet.kinds, row) if kind and (text := _cell_text(cell))
    ]
    fields = dict(reversed(cells))
    name = fields.get("name") or " ".join(filter(None, map(fields.get, ("first", "last"))))
    # A student is known by the first of these that their row fills in.
    order = ("sid", "id", *sheet.number_kinds, "sis", "login", "email")
    ids = [
        ("sid" if kind == "sis" else kind, bare_id(text))
        for column in order
        for kind, text in cells
        if kind == column and bare_id(text)
    ]
    if _STAFF.fullmatch(folded(fields.get("role", ""))):
        return None
    whole = tuple(each for each in ids if not _is_rounded(each[1]))
    person = Person(ids[0][1] if ids else name, name, whole, is_listed=True)
    student = sheet.dialect.student(person, fields) if sheet.dialect else person
    if student and ids and _is_rounded(ids[0][1]):
        raise ValueError(
            f"line {line}: a spreadsheet rounded the id to {ids[0][1]}; "
            "format the column as text and enter the ids again"
        )
    return student if student and student.label else None


def _cell_text(cell: str) -> str:
    """Return a cell's text tidied, or "" for a placeholder such as N/A."""
    text = " ".join(re.sub("[\u200b\ufeff]", "", cell).split())
    return "" if text in ("-", "N/A", "#N/A", "NULL", "None") else printable_line(text)


def bare_id(text: str) -> str:
    """Return an id without what spreadsheets and platforms put around it."""
    text = unicodedata.normalize("NFKC", text).removeprefix("#").strip()
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+", text):
        return re.sub(r"\D", "", text)
    number = re.fullmatch(r"(?:=\"|')?(\d+)(?:[.,]0+|\")?", text)
    return number[1] if number else text


def _is_rounded(id_: str) -> bool:
    """Return whether a spreadsheet turned an id into scientific notation, such as 2.02E+09."""
    return bool(re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", id_))
