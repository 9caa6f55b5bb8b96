"""Reading a class list from a CSV file or a workbook, and recognising what each column holds."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from heldout.errors import Unreadable
from heldout.students.names import folded
from heldout.students.person import Person
from heldout.text import decoded, storable_text
from heldout.uploads import archives, limits

# The kinds of column, each with its headings, folded.
_HEADINGS = {
    "sid": "studentid sid studentnumber studentno idnumber matriculationnumber orgdefinedid"
    " matrikelnummer idnummer 学号 學號 学籍番号",
    "id": "id userid identifier 标识符",
    "sis": "sisuserid",
    "login": "sisloginid loginid login username netid lmsuserid 用户名",
    "email": "email emailaddress mail emailadresse 邮箱 电子邮箱 电子邮件 电子邮件地址 電子郵件",
    "name": "name fullname studentname student vollstandigername 姓名 全名 学生姓名 学生 氏名",
    "first": "firstname givenname first vorname 名",
    "last": "lastname surname familyname last nachname 姓",
    "group": "group gruppe groupe grupo gruppo groep grupa группа 小组 组 分组 群組 グループ",
    "role": "role rolle 角色",
    "time": "time date datetime timestamp submitted submittedat submittedon submissiontime"
    " submissiondate datesubmitted timesubmitted received receivedat 时间 日期 提交时间 提交日期",
}
_KINDS = {folded(word): kind for kind, words in _HEADINGS.items() for word in words.split()}
_TITLE_ROWS = 30
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LONGEST_CELL = 500  # characters of a cell that are read as a heading, a number or a time

Rows = list[list[str]]


class Dialect:
    """The ways in which one platform's sheet differs from a plain list of students."""

    # The folded headings that mean the platform's user id in any sheet, each with its kind.
    headings: Mapping[str, str] = {}

    def kinds(self, header: list[str], kinds: list[str], below: Rows) -> list[str] | None:
        """Return each column's kind, or None if the sheet is not this platform's.

        `kinds` has the kinds that the headings usually mean.
        """
        return None

    def student(self, person: Person, cells: Mapping[str, str]) -> Person | None:
        """Return a row's student, or None if the row is no student's.

        `person` is how the row would usually be read, and `cells` has its cells by their kinds.
        """
        return person


@dataclass(frozen=True)
class Sheet:
    """A sheet with all of its rows kept, so that it can be filled in and written back."""

    rows: list[list[str]]
    lines: list[int]  # where each row is in the file, counted from 1
    header: int  # the index of the row of headings
    kinds: list[str]  # of each column: a key of _HEADINGS, one of its dialect's own, or ""
    delimiter: str  # empty for a workbook
    dialect: Dialect | None = None
    number_kinds: tuple[str, ...] = ()  # the kinds of column that hold a platform's own ids
    tab: str = ""  # its name in a workbook
    left: int = 0  # how many empty columns a workbook has before the first of `rows`

    def cell(self, row: int, column: int) -> str:
        """Return a cell as `plain` tidies it, or "" if the row is too short."""
        return tidy_cell(self.rows[row][column]) if column < len(self.rows[row]) else ""

    def field(self, row: int, kind: str) -> str:
        """Return a row's cell in the first column of that kind, or nothing if there is none."""
        return self.cell(row, self.kinds.index(kind)) if kind in self.kinds else ""

    def other_columns(self) -> list[tuple[int, str]]:
        """Return the index and the heading of each column that has a heading and no kind."""
        headings = ((i, self.cell(self.header, i)) for i, kind in enumerate(self.kinds) if not kind)
        return [(index, heading) for index, heading in headings if heading]


def sheets_in(data: bytes, path: str, dialects: Sequence[Dialect] = ()) -> list[Sheet]:
    """Return a CSV file's one sheet, or those of a workbook that have a header.

    Raises Unreadable, with `path` in its message.
    """
    if len(data) > limits.ROSTER_BYTES:
        raise Unreadable(f"{path} is over {limits.ROSTER_BYTES // limits.MB} MB")
    try:
        sheets = list(
            (_workbook_sheets if data.startswith(_WORKBOOK_MAGIC) else _csv_sheets)(data, dialects)
        )
    except (csv.Error, Unreadable) as error:
        raise Unreadable(f"{path}: {error}") from None
    if not sheets:
        raise Unreadable(
            f"{path}: no header row names a column such as id, student id, email or name"
        )
    return sheets


def tidy_cell(text: str) -> str:
    """Return a cell without full-width forms or extra spaces."""
    return " ".join(unicodedata.normalize("NFKC", text[:_LONGEST_CELL]).split())


def _kinds_by_heading(header: list[str], dialects: Sequence[Dialect]) -> list[str]:
    """Return the kind of column that each heading names, or "" if it names none."""
    known = _KINDS | {word: kind for each in dialects for word, kind in each.headings.items()}
    return [known.get(folded(cell), "") for cell in header]


def _kinds_and_dialect(
    rows: Rows, index: int, dialects: Sequence[Dialect]
) -> tuple[list[str], Dialect | None]:
    """Return the kinds of the columns that row `index` heads, and the dialect that it is in."""
    kinds = _kinds_by_heading(rows[index], dialects)
    for dialect in dialects:
        if own := dialect.kinds(rows[index], kinds, rows[index + 1 :]):
            return own, dialect
    return kinds, None


def _find_header(rows: Rows, dialects: Sequence[Dialect]) -> tuple[int, int]:
    """Find the likeliest header row. Return its number of identifying columns, and its index."""
    best = (0, 0)
    for index in range(min(len(rows), _TITLE_ROWS)):
        named = set(_kinds_by_heading(rows[index], dialects)) - {"", "group", "role", "time"}
        known = len(named) or int(
            not best[0] and bool(_kinds_and_dialect(rows[: index + 4], index, dialects)[1])
        )
        best = max(best, (known, index), key=lambda found: found[0])
    return best


def _make_sheet(
    rows: Rows, lines: list[int], header: int, delimiter: str, dialects: Sequence[Dialect]
) -> Sheet:
    """Return the Sheet whose headings are in row `header`, with its dialect and column kinds."""
    kinds, dialect = _kinds_and_dialect(rows, header, dialects)
    numbers = dict.fromkeys(kind for each in dialects for kind in each.headings.values())
    return Sheet(rows, lines, header, kinds, delimiter, dialect, tuple(numbers))


def _csv_sheets(data: bytes, dialects: Sequence[Dialect]) -> Iterator[Sheet]:
    """Yield the sheet in a CSV file, with the delimiter that gives the best header, if any."""
    lines = storable_text(decoded(data).replace("\0", "")).split("\n")
    # Each line is parsed alone at first, since a title may hold a stray quotation mark.
    tops = {
        delimiter: [next(_line_reader(line, delimiter), []) for line in lines[: _TITLE_ROWS + 3]]
        for delimiter in ",;\t|"
    }
    delimiter = max(tops, key=lambda delimiter: _find_header(tops[delimiter], dialects)[0])
    known, header = _find_header(tops[delimiter], dialects)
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
    yield _make_sheet(rows, numbers, header, delimiter, dialects)


def _line_reader(line: str, delimiter: str) -> Iterator[list[str]]:
    """Return a CSV reader over one line."""
    return csv.reader([line], delimiter=delimiter, skipinitialspace=True)


def _workbook_sheets(data: bytes, dialects: Sequence[Dialect]) -> Iterator[Sheet]:
    """Yield a Sheet for each visible tab of a workbook that has a header row."""
    for tab, left, rows in _visible_tabs(data):
        known, header = _find_header(rows, dialects)
        if known:
            sheet = _make_sheet(rows, list(range(1, len(rows) + 1)), header, "", dialects)
            yield replace(sheet, tab=tab, left=left)


def _visible_tabs(data: bytes) -> Iterator[tuple[str, int, list[list[str]]]]:
    """Yield the name, the left margin and the cells of each sheet that is not hidden."""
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
            # calamine warns of a missing argument that its last version for Python 3.10 lacks.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                sheet = workbook.get_sheet_by_index(index)
            height, width = sheet.end or (0, 0)
            if height * width > limits.ROSTER_CELLS:
                raise too_large
            rows = sheet.to_python(skip_empty_area=False)
            left = sheet.start[1] if sheet.start else 0
            yield about.name, left, [[_cell_text(cell) for cell in row[left:]] for row in rows]
    except CalamineError:
        raise Unreadable("the workbook is damaged, too large or locked; save it as CSV") from None


def _area(xml: bytes) -> int:
    """Return how many cells an .xlsx sheet spans, up to its last row and column with a value."""
    height = width = 0
    for cell in re.finditer(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', xml):
        column = sum((letter - 64) * 26**place for place, letter in enumerate(cell[1][::-1]))
        height, width = max(height, int(cell[2])), max(width, column)
    return height * width


def _cell_text(cell: object) -> str:
    """Return a workbook's cell as it was typed. A workbook keeps only 15 digits of a number."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return f"{cell:.15G}"
    return storable_text(str(cell))
