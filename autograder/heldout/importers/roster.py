"""Who is in the class: the students of a sheet, and of all the sheets of a term."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import structs

from heldout.errors import Unreadable, UserError
from heldout.importers.classes import must_exist
from heldout.importers.model import Student
from heldout.importers.names import folded, loose_id, same_letters
from heldout.importers.sheets import Sheet, participant, read_sheets
from heldout.text import shown

# A student is known by the first of these columns that their row fills in.
_ID_COLUMNS = ("sid", "id", "canvas", "sis", "login", "email", "participant")
# Kinds of id, the surest first.
_STRENGTH = ("sid", "canvas", "id", "login", "email", "participant")
# Every id on one roster, with the name of who has it.
_Holders = Mapping[tuple[str, str], str]
_NOT_STUDENTS = {"pointspossible", "total", "合计", "总计"}
_STAFF = re.compile(
    r"ta|.*(?:instructor|teacher|assistant).*|reader|grader|tutor|observer|designer|教师|助教"
)


def read_roster(path: Path) -> list[Student]:
    """Raises UserError, naming the line, where the file leaves in doubt who is who."""
    must_exist("roster", path)
    try:
        sheets = read_sheets(path)
    except Unreadable as reason:
        raise UserError(f"roster {reason}") from None
    try:
        students = merged([_students(sheet) for sheet in sheets])
    except ValueError as error:
        raise UserError(f"roster {path}: {error}") from None
    if not students:
        raise UserError(f"roster {path}: there are no students below its header")
    return students


def listed_students(sheet: Sheet) -> Iterator[tuple[int, Student]]:
    """Each row that lists a student, after its line. Raises ValueError for a rounded id."""
    headings = sheet.rows[sheet.header]
    for line, row in sheet.body():
        first = next(filter(None, map(folded, row)), "")
        is_header = first == folded(headings[0]) and [*map(folded, row)] == [*map(folded, headings)]
        if not first or first in _NOT_STUDENTS or row[0].startswith("# ") or is_header:
            continue
        if student := student_in(sheet, row, line):
            yield line, student


def _students(sheet: Sheet) -> list[Student]:
    students: dict[str, tuple[int, Student]] = {}
    for line, student in listed_students(sheet):
        # Namesakes without ids are two people; a repeated row is one.
        key = student.id.casefold() if student.keys else f"line {line}"
        other_line, other = students.setdefault(key, (line, student))
        if other != student:
            raise ValueError(f"lines {other_line} and {line} give two students the id {student.id}")
    return [student for _, student in students.values()]


def student_in(sheet: Sheet, row: list[str], line: int) -> Student | None:
    """The student that a row lists, if it lists one."""
    cells = [(kind, text) for kind, cell in zip(sheet.kinds, row) if kind and (text := _text(cell))]
    fields = dict(reversed(cells))
    name = fields.get("name") or " ".join(filter(None, map(fields.get, ("first", "last"))))
    alias, number = participant(fields.get("participant", "")) or ("", "")
    keys = [
        ("sid" if kind == "sis" else kind, id_)
        for column in _ID_COLUMNS
        for kind, text in cells
        if kind == column and (id_ := number if kind == "participant" and number else _id(text))
    ]
    if not (keys or name) or _is_not_enrolled(sheet, fields, name):
        return None
    if keys and _is_rounded(keys[0][1]):
        raise ValueError(
            f"line {line}: a spreadsheet rounded the id to {keys[0][1]}; "
            "format the column as text and enter the ids again"
        )
    keys = [key for key in keys if not _is_rounded(key[1])]
    group = fields.get("group", "") if "participant" in fields else ""
    return Student(keys[0][1] if keys else name, name, tuple(keys), group, alias)


def _is_not_enrolled(sheet: Sheet, fields: dict[str, str], name: str) -> bool:
    """Staff, and the pretend students with which teachers try a course out."""
    login = fields.get("login", "")
    if _STAFF.fullmatch(folded(fields.get("role", ""))) or login.endswith("_previewuser"):
        return True
    if "canvas" not in sheet.kinds or "sis" in fields or "sid" in fields:
        return False
    # Canvas translates the name of its Test Student, whose login is always a long hash.
    return (
        bool(re.fullmatch("[0-9a-f]{32,}", login))
        or folded(name) in ("studenttest", "teststudent")
        or fields.keys() <= {"name", "first", "last"}  # Points Possible, in any language
    )


def _text(cell: str) -> str:
    text = " ".join(re.sub("[\u200b\ufeff]", "", cell).split())
    return "" if text in ("-", "N/A", "#N/A", "NULL", "None") else shown(text)


def _id(text: str) -> str:
    """An id without what spreadsheets and Brightspace put around it."""
    text = unicodedata.normalize("NFKC", text).removeprefix("#").strip()
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+", text):
        return re.sub(r"\D", "", text)
    number = re.fullmatch(r"(?:=\"|')?(\d+)(?:[.,]0+|\")?", text)
    return number[1] if number else text


def _is_rounded(id_: str) -> bool:
    return bool(re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", id_))


def for_other_assignments(students: Sequence[Student]) -> list[Student]:
    """The students without Moodle's numbers and teams, which hold for one assignment only."""
    lasting = []
    for student in students:
        keys = tuple(key for key in student.keys if key[0] != "participant")
        if keys or student.name:
            # Next time, the number that they were known by may be somebody else's.
            is_number = ("participant", student.id) in student.keys and not keys
            lasting.append(Student(student.name if is_number else student.id, student.name, keys))
    return lasting


def merged(rosters: Sequence[Sequence[Student]]) -> list[Student]:
    """One row for each student on any of the rosters, which come oldest first."""
    students: list[Student] = []
    taken: set[str] = set()
    for roster in rosters:
        places = _places(students, roster) if students else {}
        given = {key: new.name for new in roster for key in new.keys}
        for place in set(range(len(students))) - set(places.values()):
            students[place] = _without_given(students[place], given)
        for row, new in enumerate(roster):
            if row in places:
                students[places[row]] = _joined(students[places[row]], new, given)
                continue
            # Results are stored by id, and on some systems case makes no difference to a name.
            id_, count = new.id, 1
            while id_.casefold() in taken:
                count += 1
                id_ = f"{new.id} ({count})"
            taken.add(id_.casefold())
            students.append(new if id_ == new.id else structs.replace(new, id=id_))
        students = _without_revealed(students)
    return students


def _without_given(old: Student, given: _Holders) -> Student:
    """A roster that gives their account to a new row of the same name has corrected their id."""
    moved = [k for k in old.keys if k[0] in ("canvas", "email") and given.get(k) == old.name]
    return structs.replace(old, keys=tuple(k for k in old.keys if k not in moved)) if moved else old


def _without_revealed(students: list[Student]) -> list[Student]:
    """A blind worksheet's row is only a number, until a later worksheet says whose it is."""
    blind = {s for s in students if not s.name and [kind for kind, _ in s.keys] == ["participant"]}
    if not blind:
        return students
    known = {key for student in students if student not in blind for key in student.keys}
    return [s for s in students if s not in blind or s.keys[0] not in known]


def _joined(old: Student, new: Student, given: _Holders) -> Student:
    # A later worksheet replaces an earlier one's number and team.
    is_worksheet = "participant" in dict(new.keys)
    kept = [key for key in old.keys if not (is_worksheet and key[0] == "participant")]
    # An id that the roster now gives to someone else was a mistake, which it corrects.
    kept = [key for key in kept if key in new.keys or key not in given]
    keys = tuple(dict.fromkeys([*kept, *new.keys]))
    latest = new if is_worksheet or new.group else old
    return Student(old.id, new.name or old.name, keys, latest.group, latest.alias)


def _places(students: list[Student], roster: Sequence[Student]) -> dict[int, int]:
    """For the rows of a new roster, the place in `students` of the same person."""
    index = defaultdict(list)
    for place, student in enumerate(students):
        for clue in _clues(student):
            index[clue].append(place)
    pairs = []
    for row, new in enumerate(roster):
        near = {place for clue in _clues(new) for place in index.get(clue, ())}
        ranked = sorted((doubt, place) for place in near for doubt in _doubt(students[place], new))
        if len(ranked) == 1 or (ranked and ranked[0][0] < ranked[1][0]):
            pairs.append((*ranked[0], row))
    places: dict[int, int] = {}
    # Two rows of one roster are two people, so only the surer one joins an earlier student.
    for _, place, row in sorted(pairs):
        places.setdefault(place, row)
    return {row: place for place, row in places.items()}


def _loose_ids(ids: Iterable[str]) -> set[str]:
    return set(map(loose_id, ids))


def _clues(student: Student) -> set[str]:
    """What another row of the same student must share with this one."""
    ids = (student.id, student.name, *(id_.partition("@")[0] for _, id_ in student.keys))
    return _loose_ids(ids) - {""}


def _doubt(old: Student, new: Student) -> Iterator[float]:
    """Nothing if the two rows are two people. Otherwise a number: the lower, the surer."""
    if (old.id, old.keys) == (new.id, new.keys):
        yield -1
        return
    shared = dict(old.keys).keys() & dict(new.keys).keys()
    for rank, kind in enumerate(_STRENGTH):
        if kind in shared:
            ours, theirs = ({id_ for k, id_ in row.keys if k == kind} for row in (old, new))
            if _loose_ids(ours) & _loose_ids(theirs):
                yield rank if ours & theirs else rank + 0.5
            return
    # They share no kind of id. A short number of one system is often another's in the next.
    ours, theirs = (
        _loose_ids(id_.partition("@")[0] for kind, id_ in row.keys if kind != "participant")
        for row in (old, new)
    )
    are_namesakes = bool(old.name) and same_letters(old.name, new.name)
    own_ids = _loose_ids([old.id, new.id])
    if ours & theirs and are_namesakes:
        yield len(_STRENGTH)
    elif own_ids & ours & theirs and (
        len(own_ids) == 1 or "canvas" not in dict(old.keys + new.keys)
    ):
        yield len(_STRENGTH) + 1
    elif not (ours and theirs) and old.name and old.name == new.name:
        yield len(_STRENGTH) + 2
