"""A class list as rows of text, from a CSV file or a workbook, with what each column holds."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from heldout.errors import Unreadable
from heldout.students.names import folded
from heldout.text import decoded, storable
from heldout.uploads import archives, limits
from heldout.uploads.submission import read_file

# The kinds of column, each with its headings, folded.
_HEADINGS = {
    "sid": "studentid sid studentnumber studentno idnumber matriculationnumber orgdefinedid"
    " matrikelnummer idnummer 学号 學號 学籍番号",
    "id": "id userid",
    "canvas": "canvasid canvasuserid",
    "sis": "sisuserid",
    "login": "sisloginid loginid login username netid lmsuserid 用户名",
    "email": "email emailaddress mail emailadresse 邮箱 电子邮箱 电子邮件 电子邮件地址 電子郵件",
    "participant": "identifier 标识符",
    "name": "name fullname studentname student vollstandigername 姓名 全名 学生姓名 学生 氏名",
    "first": "firstname givenname first vorname 名",
    "last": "lastname surname familyname last nachname 姓",
    "group": "group gruppe groupe grupo gruppo groep grupa группа 小组 组 分组 群組 グループ",
    "role": "role rolle 角色",
}
_KINDS = {folded(word): kind for kind, words in _HEADINGS.items() for word in words.split()}
_TITLE_ROWS = 30
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARTICIPANT = re.compile(r"(?P<word>[^\W\d_][^\d]*?)\s*(?P<number>\d+)")
# Moodle writes its grades with decimals, and has at least this many columns.
_WORKSHEET_COLUMNS = 6
_GRADE = re.compile(r"\d+[.,]\d\d+")


@dataclass(frozen=True)
class Sheet:
    """Every row of the file, so that it can be filled in and written back."""

    rows: list[list[str]]
    lines: list[int]  # where each row is in the file, counted from 1
    header: int  # the index of the row of headings
    kinds: list[str]  # of each column: a key of _HEADINGS, or ""
    delimiter: str  # empty for a workbook
    tab: str = ""  # its name in a workbook
    left: int = 0  # how many empty columns a workbook has before the first of `rows`

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, each after its line."""
        return zip(self.lines[self.header + 1 :], self.rows[self.header + 1 :])


def read_sheets(path: Path) -> list[Sheet]:
    """A CSV file's one sheet, or those of a workbook that have a header. Raises Unreadable."""
    return sheets_in(read_file(path, str(path)), str(path))


def sheets_in(data: bytes, path: str) -> list[Sheet]:
    """The same, of a file that has been read. `path` is for messages."""
    if len(data) > limits.ROSTER_BYTES:
        raise Unreadable(f"{path} is over {limits.ROSTER_BYTES // limits.MB} MB")
    try:
        sheets = list(_workbook(data) if data.startswith(_WORKBOOK_MAGIC) else _csv(data))
    except (csv.Error, Unreadable) as error:
        raise Unreadable(f"{path}: {error}") from None
    if not sheets:
        raise Unreadable(
            f"{path}: no header row names a column such as id, student id, email or name"
        )
    return sheets


def participant(cell: str) -> tuple[str, str] | None:
    """The word and the number of Moodle's `Participant 11`, in any language."""
    match = _PARTICIPANT.fullmatch(cell.strip())
    return (match["word"], match["number"]) if match else None


def is_canvas(header: list[str]) -> bool:
    """Whether it heads Canvas's gradebook, which has its SIS columns unless someone cut them."""
    words = set(map(folded, header))
    has_assignment = any(re.search(r"[(（]\d+[)）]\s*$", heading) for heading in header)
    is_least = has_assignment and {"student", "id", "section"} <= words
    return is_least or bool({"sisuserid", "sisloginid"} & words)


def _headings(row: list[str]) -> list[str]:
    return [_KINDS.get(folded(cell), "") for cell in row]


def _header(rows: list[list[str]]) -> tuple[int, int]:
    """How many kinds of column the likeliest header names, and its index."""
    best = (0, 0)
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        known = len(set(_headings(row)) - {"", "group", "role"})
        if not known and not best[0] and _is_worksheet(row, rows[index + 1 : index + 4]):
            known = 1
        best = max(best, (known, index), key=lambda found: found[0])
    return best


def _is_worksheet(header: list[str], below: list[list[str]]) -> bool:
    """Moodle's grading worksheet is translated, so it is known by its first column."""
    rows = [row for row in below if any(row)]
    firsts = [participant(row[0]) for row in rows]
    words = {first[0] if first else "" for first in firsts}
    if len(words) != 1 or "" in words or not header or not header[0] or participant(header[0]):
        return False
    (word,) = words
    # Ids such as s01 or STU001 are a word and a number too.
    if folded(word) in ("participant", "teilnehmerin", "参与人", "參與者"):
        return True
    is_word = not word.isascii() or (len(word) > 5 and word.istitle())
    has_grades = all(any(_GRADE.fullmatch(cell.strip()) for cell in row) for row in rows)
    return is_word and has_grades and len(header) >= _WORKSHEET_COLUMNS


def _kinds(header: list[str], below: list[list[str]]) -> list[str]:
    kinds = _headings(header)
    if _is_worksheet(header, below[:3]):
        kinds[0] = "participant"
        for column, cell in enumerate(next(row for row in below if any(row))[1 : len(kinds)], 1):
            if not kinds[column] and re.fullmatch(r"\S+@\S+", cell) and "email" not in kinds:
                kinds[column] = "email"
        # The name comes second, unless marking is blind. Then there is no email either.
        if "email" in kinds[2:] and not kinds[1] and "name" not in kinds:
            kinds[1] = "name"
    elif is_canvas(header):
        kinds = ["canvas" if kind == "id" else kind for kind in kinds]
    return kinds


def _sheet(rows: list[list[str]], lines: list[int], header: int, delimiter: str) -> Sheet:
    return Sheet(rows, lines, header, _kinds(rows[header], rows[header + 1 :]), delimiter)


def _csv(data: bytes) -> Iterator[Sheet]:
    lines = storable(decoded(data).replace("\0", "")).split("\n")
    # Each line is parsed alone at first, since a title may hold a stray quotation mark.
    tops = {
        delimiter: [next(_reader(line, delimiter), []) for line in lines[: _TITLE_ROWS + 3]]
        for delimiter in ",;\t|"
    }
    delimiter = max(tops, key=lambda delimiter: _header(tops[delimiter])[0])
    known, header = _header(tops[delimiter])
    if not known:
        return
    rows, numbers = tops[delimiter][:header], list(range(1, header + 1))
    # The added blank line comes out as an empty row, unless an open quotation swallows it.
    table = io.StringIO("\n".join(lines[header:]) + "\n\n")
    reader = csv.reader(table, delimiter=delimiter, skipinitialspace=True)
    start = header + 1
    for row in reader:
        rows.append(row)
        numbers.append(start)
        start = header + reader.line_num + 1
    if rows[-1]:
        raise Unreadable(f"line {numbers[-1]}: a quotation mark is never closed")
    while not rows[-1]:
        del rows[-1], numbers[-1]
    yield _sheet(rows, numbers, header, delimiter)


def _reader(line: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader([line], delimiter=delimiter, skipinitialspace=True)


def _workbook(data: bytes) -> Iterator[Sheet]:
    for tab, left, rows in _tables(data):
        known, header = _header(rows)
        if known:
            sheet = _sheet(rows, list(range(1, len(rows) + 1)), header, "")
            yield replace(sheet, tab=tab, left=left)


def _tables(data: bytes) -> Iterator[tuple[str, int, list[list[str]]]]:
    """The name, the left margin and the cells of each sheet that is not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    too_large = Unreadable("the workbook is too large; save the class list alone, as CSV")
    file = io.BytesIO(data)
    if archives.is_archive(file, ""):
        members = archives.members(file, "the workbook", 0)
        if sum(member.size for member in members) > limits.SUBMISSION_BYTES:
            raise too_large
        # On Python 3.10, calamine makes room for every cell up to the farthest, or aborts trying.
        sheets = (member for member in members if "worksheets" in member.parts[:-1])
        if any(_area(sheet.read("the workbook")) > limits.ROSTER_CELLS for sheet in sheets):
            raise too_large
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for index, about in enumerate(workbook.sheets_metadata):
            if about.visible != SheetVisibleEnum.Visible:
                continue
            # It asks for an argument that its last version for Python 3.10 lacks.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                sheet = workbook.get_sheet_by_index(index)
            height, width = sheet.end or (0, 0)
            if height * width > limits.ROSTER_CELLS:
                raise too_large
            rows = sheet.to_python(skip_empty_area=False)
            left = sheet.start[1] if sheet.start else 0
            yield about.name, left, [[_text(cell) for cell in row[left:]] for row in rows]
    except CalamineError:
        raise Unreadable("the workbook is damaged, too large or locked; save it as CSV") from None


def _area(xml: bytes) -> int:
    """How many cells an .xlsx sheet spans, up to the last row and column that hold a value."""
    height = width = 0
    for cell in re.finditer(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', xml):
        column = sum((letter - 64) * 26**place for place, letter in enumerate(cell[1][::-1]))
        height, width = max(height, int(cell[2])), max(width, column)
    return height * width


def _text(cell: object) -> str:
    """A cell as it was typed. A workbook keeps only 15 digits of a number."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return f"{cell:.15G}"
    return storable(str(cell))
