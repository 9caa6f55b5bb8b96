"""Taking the marks for written answers from Gradescope's sheet of scores."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from msgspec.structs import replace

from heldout.errors import Unreadable, UserError
from heldout.gradebook import deciding
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.decisions import Action, Adjust
from heldout.gradebook.gradescope_uploads import read_uploads
from heldout.gradebook.stored_decisions import Decision
from heldout.gradebook.student_record import StudentRecord
from heldout.importers.gradescope import submission_number
from heldout.students.matching import StudentIndex
from heldout.students.names import folded
from heldout.students.roster import listed_students
from heldout.students.sheets import Sheet, sheets_in
from heldout.text import join_first_few, printable_line
from heldout.uploads.submission import must_exist, read_file
from heldout.views.terminal import Block, table_block

_SOURCE = "gradescope"
# A question's heading, such as "2: Exercise 3 (a) (3.0 pts)".
_QUESTION = re.compile(r"[\d.]+:(?P<title>.*)\((?P<points>\d+(?:\.\d+)?) pts?\)", re.I | re.S)
_ADVICE = "give the file from 'Download Grades' on the assignment's 'Review Grades' page"


class ScoreSheet:
    """Gradescope's sheet of scores. Call `decisions` for its marks, then `report` for the rest."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        must_exist("sheet", path)
        self._path, self._overwrite = path, overwrite
        try:
            found = sheets_in(read_file(path, str(path)), str(path))
            sheets = [s for s in found if "submissionid" in _folded_headings(s)]
            if len(sheets) != 1:
                raise UserError(f"{path} needs one table with a column 'Submission ID'; {_ADVICE}")
            (self._sheet,) = sheets
            self._people = listed_students(self._sheet)
        except Unreadable as reason:
            raise UserError(str(reason)) from None
        except ValueError as error:
            raise UserError(f"{path}: {error}") from None
        self._item_columns: dict[str, int] = {}  # by the written answer's name
        self._autograder_column: int | None = None
        self._left_out: list[list[str]] = []
        self._conflicts: list[list[str]] = []
        self._other_scores: list[list[str]] = []

    @property
    def has_problems(self) -> bool:
        """Return whether any of the sheet's marks was left out, or lost to one given in heldout."""
        return bool(self._left_out or (self._conflicts and not self._overwrite))

    def decisions(self, records: ClassRecords) -> list[Action]:
        """Return an action for each of the sheet's marks that is new and not in doubt."""
        self._find_columns(records)
        # By attempt and item, since each member of a team has a row.
        given: dict[tuple[int, str], list[Adjust]] = defaultdict(list)
        for record, row in self._marked_rows(records):
            for item, column in self._item_columns.items():
                try:
                    if cell := _cell(row, column):
                        mark = deciding.adjust(records, record, item, _parse_points(cell))
                        given[mark.attempt or 0, item].append(replace(mark, source=_SOURCE))
                except UserError as error:
                    self._left_out.append(
                        [record.id, f"{printable_line(cell)} for {item}: {error}"]
                    )
        found: list[Action] = []
        for (attempt, item), (mark, *others) in given.items():
            owners = [r for r in records.owners(attempt) if _counted_number(records, r) == attempt]
            if any(other.points != mark.points for other in others):
                team = join_first_few(owner.id for owner in owners)
                self._left_out.append([team, f"the members have different points for {item}"])
            elif self._should_take(records, owners, mark):
                found.append(mark)
        return found

    def _find_columns(self, records: ClassRecords) -> None:
        """Find the autograder's column, and match the other questions to written items by title."""
        written = records.edition.points.written
        by_title = {folded(name): item for item in written for name in (item.name, item.title)}
        for column, heading in enumerate(self._sheet.rows[self._sheet.header]):
            if not (question := _QUESTION.fullmatch(normalize("NFKC", heading).strip())):
                continue
            item = by_title.get(title := folded(question["title"]))
            if title == "autograder":
                self._autograder_column = column
            elif item is None:
                self._left_out.append(
                    [printable_line(heading), "no written exercise has this title"]
                )
            elif item.name in self._item_columns:
                raise UserError(f"{self._path} has two columns for {item.title}")
            elif float(question["points"]) != item.points:
                raise UserError(
                    f"{self._path}: {item.title} is out of {question['points']} in Gradescope, and "
                    f"of {item.points:g} in {records.assignment}; make the two agree"
                )
            else:
                self._item_columns[item.name] = column
        if not self._item_columns:
            titles = ", ".join(item.title for item in written) or "it has none"
            raise UserError(
                f"{self._path} has no question named after a written exercise of "
                f"{records.assignment} ({titles}); {_ADVICE}"
            )

    def _marked_rows(self, records: ClassRecords) -> Iterator[tuple[StudentRecord, list[str]]]:
        """Yield each row that has marks for a student's counted attempt, with that student."""
        directory = StudentIndex({r.key: r.person for r in records}, records.assignment)
        matches = dict(zip(self._people, directory.match_all(list(self._people.values()))))
        attempts = _attempts_by_submission(records)
        number_column = _folded_headings(self._sheet).index("submissionid")
        for index, row in enumerate(self._sheet.rows):
            if index <= self._sheet.header or not any(
                _cell(row, column) for column in self._item_columns.values()
            ):
                continue
            if index not in matches or len(matches[index].students) != 1:
                line, who = self._sheet.lines[index], self._people.get(index, "this row")
                self._left_out.append(
                    [f"line {line}", f"{who} matches no student, or more than one"]
                )
                continue
            record = records.by_key[matches[index].students[0]]
            # A spreadsheet may have added separators or decimals.
            number = re.sub(r"[.,]00?$|\D", "", _cell(row, number_column))
            marked = record.attempt(attempts.get(number))
            if marked and marked.number == _counted_number(records, record):
                self._compare_scores(records, record, row)
                yield record, row
                continue
            why = "is not known as theirs; give Gradescope's export to 'heldout grade'"
            why = f"is attempt {marked.number}, which does not count" if marked else why
            self._left_out.append(
                [record.id, f"submission {printable_line(_cell(row, number_column))} {why}"]
            )

    def _compare_scores(self, records: ClassRecords, record: StudentRecord, row: list[str]) -> None:
        """Note for the report if the row's autograder score differs from the gradebook's."""
        ours = records.summaries[record.id].score
        theirs = "" if self._autograder_column is None else _cell(row, self._autograder_column)
        with suppress(UserError):  # the cell is empty or is not a number
            if ours is not None and round(_parse_points(theirs) - ours, 2):
                self._other_scores.append([record.id, f"{theirs} in Gradescope, {ours:g} here"])

    def _should_take(self, records: ClassRecords, owners: list[StudentRecord], new: Adjust) -> bool:
        """Return whether to record a mark, and note each mark given in heldout that differs."""
        is_new, conflicts = False, []
        for owner in owners:
            mark = records.summaries[owner.id].marks.get(new.item)
            if mark and mark.points == new.points:
                is_new |= mark.stale
                continue
            is_new = True
            decision = (
                records.numbered[mark.decision] if mark else _removal_decision(owner, new.item)
            )
            if decision and getattr(decision.action, "source", "") != _SOURCE:
                ours = f"{mark.points:g}" if mark else "removed"
                both = f"{new.points:g} in Gradescope, {ours} by {decision.who}"
                conflicts.append([owner.id, new.item, both])
        self._conflicts += conflicts
        return is_new and (self._overwrite or not conflicts)

    def report(self) -> list[Block]:
        """Return tables of the conflicting marks, what was left out, and the scores that differ."""
        kept = "These marks were given in heldout, and are kept. To take Gradescope's, --replace:"
        replaced = "These marks were given in heldout, and Gradescope's replace them:"
        return [
            table_block(replaced if self._overwrite else kept, self._conflicts),
            table_block("Left out:", self._left_out),
            table_block("The autograder's score differs, and heldout's holds:", self._other_scores),
        ]


def _attempts_by_submission(records: ClassRecords) -> dict[str, int]:
    """Map Gradescope's submission numbers to the attempts that were sent there or came from it."""
    came = {submission_number(a.handin): a.number for a in records.attempts.values()}
    uploads = read_uploads(records.book, records.assignment)
    found = came | {number: upload.attempt for upload in uploads for number in upload.numbers}
    return {number: attempt for number, attempt in found.items() if number}


def _removal_decision(record: StudentRecord, item: str) -> Decision | None:
    """Return a student's last decision about an item, if it removed the item's marks."""
    last = [pair for pair in record.actions(Adjust) if pair[1].item == item][-1:]
    return next((decision for decision, adjust in last if adjust.points is None), None)


def _counted_number(records: ClassRecords, record: StudentRecord) -> int | None:
    """Return the number of the student's counted attempt, or None."""
    summary = records.summaries.get(record.id)  # a student who is dropped has none
    return summary.attempt if summary else None


def _folded_headings(sheet: Sheet) -> list[str]:
    """Return the sheet's column headings, reduced to lower-case letters and digits."""
    return [folded(heading) for heading in sheet.rows[sheet.header]]


def _cell(row: list[str], column: int) -> str:
    """Return a cell's stripped text, or "" if the row is too short to have it."""
    return row[column].strip() if column < len(row) else ""


def _parse_points(cell: str) -> float:
    """Return the points in a cell, which a spreadsheet may have given a decimal comma."""
    if not re.fullmatch(r"-?\d*[.,]?\d+", cell):
        raise UserError("that is not a number")
    return float(cell.replace(",", "."))
