"""Reading a class list as a spreadsheet or a learning platform saved it."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from heldout.errors import Unreadable, UserError
from heldout.text import readings, shown, storable
from heldout.uploads import limits
from heldout.uploads.submission import read_file

# Headings, folded. A student is known by the first of these kinds that their row fills in.
_HEADINGS = {
    "sid": "studentid sid studentnumber studentno idnumber matriculationnumber 学号 學號 学籍番号",
    "id": "id userid canvasid canvasuserid",
    "login": "sisuserid sisloginid loginid login username netid lmsuserid",
    "email": "email emailaddress mail 邮箱 电子邮箱 電子郵件",
    "participant": "identifier",
    "name": "name fullname studentname student 姓名 学生姓名 学生 氏名",
    "first": "firstname givenname first 名",
    "last": "lastname surname familyname last 姓",
}
_KINDS = {heading: kind for kind, headings in _HEADINGS.items() for heading in headings.split()}
_ID_KINDS = ("sid", "id", "login", "email", "participant")
_NOT_STUDENTS = {"pointspossible", "total", "合计", "总计"}
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    keys: tuple[tuple[str, str], ...]  # every id of theirs, each with its kind


def folded(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def read_roster(path: Path) -> list[Student]:
    """Raises UserError, naming the line, where the file leaves in doubt who is who."""
    try:
        data = read_file(path, str(path))
    except Unreadable as reason:
        raise UserError(f"roster {reason}") from None
    if len(data) > limits.ROSTER_BYTES:
        raise UserError(f"roster {path} is over {limits.ROSTER_BYTES // limits.MB} MB")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"roster {path} is a workbook; save it as CSV")
    try:
        return _students(*_table(data))
    except (csv.Error, ValueError) as error:
        raise UserError(f"roster {path}: {error}") from None


def _kinds(row: list[str]) -> list[str]:
    return [_KINDS.get(folded(cell), "") for cell in row]


def _table(data: bytes) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The kind of each column and the numbered rows, by the reading that names most columns."""
    best: tuple[int, str, str, int] | None = None
    for text in (storable(reading.replace("\0", "")) for reading in readings(data)):
        for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]):
            for delimiter in ",;\t|":
                row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                known = len(set(_kinds(row)) - {""})
                if known > (best[0] if best else 0):
                    best = (known, text, delimiter, number)
    if not best:
        raise ValueError("no header row names a column such as id, student id, email or name")
    _, text, delimiter, skipped = best
    table = text.split("\n", skipped)[-1]
    # The added blank line comes out as an empty row, unless an open quotation swallows it.
    reader = csv.reader(io.StringIO(table + "\n\n"), delimiter=delimiter, skipinitialspace=True)
    rows = [(skipped + reader.line_num, row) for row in reader]
    if rows[-1][1]:
        opened = rows[-2][0] + 1 if len(rows) > 1 else skipped + 1
        raise ValueError(f"line {opened}: a quotation mark is never closed")
    return _kinds(rows[0][1]), rows[1:]


def _students(kinds: list[str], rows: list[tuple[int, list[str]]]) -> list[Student]:
    students: dict[str, tuple[int, Student]] = {}
    for line, row in rows:
        first = folded(next((cell for cell in row if cell.strip()), ""))
        if not first or first in _NOT_STUDENTS or row[0].startswith("# "):
            continue
        if first in _KINDS and _kinds(row) == kinds:  # the header again
            continue
        student = _student(kinds, row, line)
        if student is None:
            continue
        # Namesakes without ids are two people; a repeated row is one.
        key = student.id.casefold() if student.keys else f"line {line}"
        other_line, other = students.setdefault(key, (line, student))
        if other != student:
            raise ValueError(f"lines {other_line} and {line} give two students the id {student.id}")
    if not students:
        raise ValueError("there are no students below its header")
    return [student for _, student in students.values()]


def _student(kinds: list[str], row: list[str], line: int) -> Student | None:
    cells = [(kind, value) for kind, cell in zip(kinds, row) if kind and (value := _value(cell))]
    keys = [(kind, _id(value)) for want in _ID_KINDS for kind, value in cells if kind == want]
    fields = dict(reversed(cells))
    name = fields.get("name") or " ".join(filter(None, map(fields.get, ("first", "last"))))
    if not keys and not name:
        return None
    if keys and re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", keys[0][1]):
        raise ValueError(
            f"line {line}: a spreadsheet rounded the id to {keys[0][1]}; "
            "format the column as text and enter the ids again"
        )
    return Student(keys[0][1] if keys else name, name, tuple(keys))


def _value(cell: str) -> str:
    text = " ".join(re.sub("[\u200b\ufeff]", "", cell).split())
    return "" if text in ("-", "N/A", "#N/A", "NULL", "None") else shown(text)


def _id(value: str) -> str:
    """An id without what spreadsheets and Moodle put around it."""
    value = unicodedata.normalize("NFKC", value)
    number = re.fullmatch(r"(?:=\"|'|Participant )?(\d+)(?:[.,]0+|\")?", value)
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+", value):
        return re.sub(r"\D", "", value)
    return number[1] if number else value
