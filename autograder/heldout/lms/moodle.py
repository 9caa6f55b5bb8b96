"""Moodle's formats, from its source: mod/assign's downloader, grading table and feedback code.

Its download has `NAME_NUMBER_assignsubmission_file/`, or files whose names begin so. The number is
a participant's or, for a team, the group's. Only the assignment's grading worksheet can tell which.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import structs

from heldout.errors import UserError
from heldout.importers.listing import Listing
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.lms.base import Column, GradeUpload, Platform, parse_number
from heldout.students.names import folded, short_name
from heldout.students.person import Person
from heldout.students.roster import listed_students
from heldout.students.sheets import Rows, Sheet, tidy_cell
from heldout.text import printable_line

# The default group has no number.
_NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d*))?_assignsubmission_.*")
_PARTICIPANT = re.compile(r"(?P<word>[^\W\d_][^\d]*?)\s*(?P<number>\d+)")
_PARTICIPANT_WORDS = ("participant", "teilnehmerin", "参与人", "參與者")
# The worksheet's own kinds of column, with their headings in English, German and Chinese. In other
# languages they are known by their cells and their order.
_HEADINGS = {
    "grade": "grade bewertung 成绩",
    "maximum": "maximumgrade bestwertung 最高分",
    "time": "lastmodifiedsubmission zuletztgeandertabgabe 上次修改作业 最后修改学生",
    "modified": "lastmodifiedgrade zuletztgeandertbewertung 上次修改评分 最后修改教师",
}
_KINDS = {word: kind for kind, words in _HEADINGS.items() for word in words.split()}
_YES = "yes ja oui sí sim tak да evet ano kyllä 是 はい 예 네"
_NO = "no nein non nee nej nei não nie нет hayır ne ei 否 不 いいえ 아니요 아니오"
_CAN_BE_CHANGED = {folded(word): words is _YES for words in (_YES, _NO) for word in words.split()}
_LEAST_COLUMNS = 6
_OVERRIDE = (
    "'Allow updating records that have been modified more recently in Moodle than in the "
    "spreadsheet'"
)


class Moodle(Platform):
    name = "Moodle"
    rank = -1  # Moodle's names end in the student's own file name, which can fit other patterns

    def recognise(self, listing: Listing) -> bool:
        return any(map(_NAME.fullmatch, listing.tree))

    def is_students_folder(self, folder: Path, assignment: str) -> bool:
        return bool(_NAME.fullmatch(folder.name))

    def take(self, listing: Listing) -> Iterator[FoundSubmission]:
        owners = defaultdict(list)
        for match in filter(None, map(_NAME.fullmatch, listing.tree)):
            name = printable_line(match["name"])
            owners[Claim("moodle", match["id"] or name or printable_line(match[0]), name)].append(
                match[0]
            )
        for claim, names in owners.items():
            yield FoundSubmission(AttemptInfo((claim,), names=tuple(names)), listing.take(names))

    def person(self, claim: Claim) -> Person:
        return Person("", claim.name, (("participant", claim.id),))

    def kinds(self, header: list[str], kinds: list[str], below: Rows) -> list[str] | None:
        """Return each column's kind if the sheet is Moodle's grading worksheet, or else None.

        It is recognised by cells like `Participant 11`, since its headings are translated.
        """
        first = _identifier_column(header, kinds, below)
        if first is None:
            return None
        kinds = [_KINDS.get(folded(heading), kind) for heading, kind in zip(header, kinds)]
        kinds[first] = "participant"
        rows = [
            row for row in below if row[first:] and _PARTICIPANT.fullmatch(tidy_cell(row[first]))
        ]
        columns = [
            {tidy_cell(row[i]) if row[i:] else "" for row in rows} for i in range(len(header))
        ]
        _add_kinds_by_cells(kinds, columns, is_in_order=first == 0)
        return kinds

    def student(self, person: Person, cells: Mapping[str, str]) -> Person | None:
        """Return the row's student with their participant number and group, or None for a note."""
        match = _PARTICIPANT.fullmatch(tidy_cell(cells.get("participant", "")))
        if not match:
            return None  # a note that someone added
        ids = [("participant", match["number"]), ("alias", match["word"])]
        ids += [("group", cells["group"])] if "group" in cells else []
        own_id = person.id if person.identifiers else ""
        return structs.replace(person, id=own_id, identifiers=(*person.identifiers, *ids))

    def columns(self, sheet: Sheet) -> list[Column]:
        """Return the worksheet's one column of grades, or none if it is graded with a scale."""
        most = parse_number(sheet.field(min(listed_students(sheet)), "maximum"))
        if most is None:
            return []  # it is graded with a scale
        if "grade" not in sheet.kinds or "modified" not in sheet.kinds:
            raise UserError(
                "Moodle needs the worksheet's columns Grade and Last modified (grade), and one is "
                "missing or has been moved; download the worksheet again"
            )
        index = sheet.kinds.index("grade")
        return [Column(index, sheet.cell(sheet.header, index), None, most)]

    def obstacle(self, sheet: Sheet, row: int, column: Column, points: float | None) -> str:
        if not _CAN_BE_CHANGED.get(folded(sheet.field(row, "unlocked")), True):
            return "their grade is locked in Moodle, which would skip it"
        if points is not None and column.maximum is not None and points > column.maximum:
            return f"Moodle would skip {points:g}, which is over its maximum"
        return ""

    def table(self, upload: GradeUpload) -> list[list[str]]:
        """Return the rows to upload. The headings are kept, as Moodle expects their language."""
        sheet = upload.sheet
        first, last = sheet.kinds.index("participant"), sheet.kinds.index("modified")
        # Moodle reads a decimal point in every language, and a comma only in some.
        grades = {row: grade.replace(",", ".") for row, grade in upload.cells.items()}
        cells = {sheet.header: sheet.rows[sheet.header][upload.column.index]} | grades
        rows = ((sheet.rows[row] + [""] * len(sheet.kinds), cell) for row, cell in cells.items())
        return [[text.strip() for text in (row[first], cell, row[last])] for row, cell in rows]

    def steps(self, upload: GradeUpload, file: str) -> list[str]:
        # Moodle reads back only English dates, and takes a row with any other to be out of date.
        is_english = folded(upload.column.heading) == "grade"
        has_dates = any(upload.sheet.field(row, "modified").strip("-") for row in upload.cells)
        return [
            f"In Moodle, view the assignment's submissions, choose Upload grading worksheet, and "
            f"pick {file}, as UTF-8 with commas.",
            f"Tick {_OVERRIDE}, or Moodle will skip the corrected grades. Then confirm."
            if upload.is_outdated or (has_dates and not is_english)
            else "Confirm the changes. If Moodle lists a grade as skipped, it has a newer grade or "
            f"feedback; to replace that grade, upload again and tick {_OVERRIDE}.",
        ]

    def feedback_files(
        self, work: Mapping[Person, Sequence[AttemptInfo]], assignment: str
    ) -> dict[str, list[Person]]:
        claims = {
            row: [each for handin in handins for each in handin.claims if each.scheme == "moodle"]
            for row, handins in work.items()
        }
        names = {folded(name) for row in work for name in (row.name, *row.values("alias"))}
        is_for_teams = any(row.values("group") for row in work) or any(
            claim.id not in row.values("participant") and folded(claim.name) not in names
            for row in work
            for claim in claims[row]
        )
        readers = (
            _teams(claims) if is_for_teams else {_participant_number(row): [row] for row in work}
        )
        files, page = {}, f"{short_name(assignment)}-feedback.html"
        for id_, rows in readers.items():
            # Moodle splits the name at underscores, and goes by the number.
            owner = min(rows[0].values("group"), default=rows[0].name)
            owner = " ".join(re.findall(r"[^\W_]+", owner))[:60] or "Participant"
            files[f"{owner}_{id_}_assignsubmission_file_{page}"] = rows
        return files

    def feedback_step(self, file: str) -> str:
        return (
            f"Choose Upload multiple feedback files in a zip, and pick {file}. Do this last, since "
            "it makes every worksheet downloaded before it look out of date to Moodle."
        )


PLATFORM = Moodle()


def _participant_number(row: Person) -> str:
    return row.values("participant")[0]


def _teams(claims: Mapping[Person, list[Claim]]) -> dict[str, list[Person]]:
    """Return each team's members by its group's id, which only the download gives.

    Older Moodles read that id as a participant's, so a team is left out if an outsider has it.
    """
    members = defaultdict(list)
    for row in claims:
        members[min(row.values("group"), default="")].append(row)
    numbers, teams = set(map(_participant_number, claims)), {}
    for group, rows in members.items():
        ids = {c.id for row in rows for c in claims[row] if folded(c.name) == folded(group)}
        id_ = ids.pop() if group and len(ids) == 1 else ""
        if id_.isdigit() and (id_ not in numbers or id_ in map(_participant_number, rows)):
            teams[id_] = rows
    return teams


def _identifier_column(header: list[str], kinds: list[str], below: Rows) -> int | None:
    """Return the column whose first cell is a word for "participant" and a number, if any is."""
    first = next((row for row in below if any(row)), [])
    for index, (heading, cell) in enumerate(zip(header, first)):
        match = _PARTICIPANT.fullmatch(tidy_cell(cell))
        if not match or not heading or _PARTICIPANT.fullmatch(tidy_cell(heading)):
            continue
        word = match["word"]
        if kinds[index] in ("", "id") and folded(word) in _PARTICIPANT_WORDS:
            return index
        # Ids such as s01 or STU001 are a word and a number too. Moodle's grades have decimals.
        is_word = not word.isascii() or (len(word) > 5 and word.istitle())
        has_grades = any(re.fullmatch(r"\d+[.,]\d\d+", tidy_cell(each)) for each in first)
        is_like = is_word and has_grades and len(header) >= _LEAST_COLUMNS
        if index == 0 and kinds[0] in ("", "id") and is_like:
            return index
    return None


def _add_kinds_by_cells(kinds: list[str], columns: list[set[str]], is_in_order: bool) -> None:
    """Fill in `kinds` from each column's cells, for headings in a language that we don't know.

    `is_in_order` says that the columns are in Moodle's own order, so their positions help too.
    """

    def give(kind: str, candidates: list[int]) -> None:
        """Give `kind` to the first candidate column that has none, unless a column has it."""
        if kind not in kinds and (free := [index for index in candidates if not kinds[index]]):
            kinds[free[0]] = kind

    def where(pattern: str) -> list[int]:
        """Return the indexes of the columns whose cells all match `pattern`."""
        return [
            i for i, cells in enumerate(columns) if all(re.fullmatch(pattern, c) for c in cells)
        ]

    give("email", [i for i in where(r"\S+@\S+|") if any(columns[i])])
    answers = _CAN_BE_CHANGED.keys()
    give("unlocked", [i for i, cells in enumerate(columns) if {*map(folded, cells)} <= answers])
    give("maximum", [i for i in reversed(where(r"[\d.,]+")) if len(columns[i]) == 1])
    if is_in_order:
        # The name comes second, unless marking is blind. Then there is no email either.
        give("name", [1] * ("email" in kinds[2:]))
    if is_in_order and "maximum" in kinds:
        most = kinds.index("maximum")
        give("grade", [most - 1] * (most - 1 in where(r"[\d.,]*")))
        dates = [index for index in where(r"-|(?=.*\d{4}).*\d[:.]\d\d.{0,9}") if index > most]
        give("modified", dates[-1:])
        give("time", dates[:-1])
