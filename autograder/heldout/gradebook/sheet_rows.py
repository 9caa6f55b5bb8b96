"""Opening a sheet that lists the class, and finding each student's row in it."""

from collections.abc import Mapping
from pathlib import Path

from heldout.errors import Unreadable, UserError
from heldout.gradebook.class_records import ClassRecords
from heldout.lms import read_sheets
from heldout.students.matching import Match, StudentIndex
from heldout.students.person import Person
from heldout.students.roster import listed_students
from heldout.students.sheets import Sheet
from heldout.uploads.submission import must_exist, read_file


def read_sheet_file(path: Path) -> bytes:
    """Return the bytes of a sheet's file. Raises UserError if it is missing or unreadable."""
    must_exist("sheet", path)
    try:
        return read_file(path, str(path))
    except Unreadable as reason:
        raise UserError(str(reason)) from None


def open_sheets(data: bytes, name: str) -> list[Sheet]:
    """Return the sheets in a file that list students. Raises UserError if none does."""
    try:
        sheets = [sheet for sheet in read_sheets(data, name) if listed_students(sheet)]
    except Unreadable as reason:
        raise UserError(str(reason)) from None
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None
    if not sheets:
        raise UserError(f"{name}: there are no students below its header")
    return sheets


def match_rows(records: ClassRecords, rows: Mapping[int, Person], name: str) -> dict[str, Match]:
    """Return each student's match among the rows of the sheet called `name`, by their id."""
    sheet = StudentIndex(rows, records.assignment)
    everyone = [record for record in records if record.listing != "unmatched"]
    found = sheet.match_all([record.person for record in everyone], are_distinct=True)
    matches = {record.id: _unless_shared(sheet, match) for record, match in zip(everyone, found)}
    for student, match in matches.items():
        ours = records[student].person.values("participant")
        # Participants are numbered anew for each assignment.
        for theirs in (rows[row].values("participant") for row in match.students):
            if ours and theirs and ours != theirs and match.by != "team":
                raise UserError(
                    f"{name} is not the worksheet of {records.assignment}: "
                    "its participants have other numbers"
                )
    return matches


def _unless_shared(sheet: StudentIndex, match: Match) -> Match:
    """Return the match, or only candidates if the sheet gives that row's id to another row too."""
    for place in match.students:
        for identifier in sheet.people[place].identifiers[:1]:
            if len(sharing := sheet.holders(identifier)) > 1:
                return Match(candidates=tuple(sorted(sharing)))
    return match
