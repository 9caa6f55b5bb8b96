"""Building the zip of feedback pages that a platform hands out to the students."""

import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from heldout.exports.readiness import Notice
from heldout.exports.sheet_export import SheetExport
from heldout.gradebook.grade import Grade
from heldout.gradebook.stored_gradings import stored_work
from heldout.gradebook.student_record import StudentRecord
from heldout.importers.model import AttemptInfo
from heldout.messages import say
from heldout.students.person import Person
from heldout.views.language import speaking, spoken, translated
from heldout.views.render import Medium
from heldout.views.student import Audience, page_body, page_lines, student_page


class Feedback:
    """The feedback pages for the students whose grades are in a sheet.

    `files` is empty if none can be sent.
    """

    def __init__(self, sheet: SheetExport) -> None:
        self._records, self._platform = sheet.records, sheet.platform
        self.files: dict[
            str, tuple[StudentRecord, Grade]
        ] = {}  # by the name that the platform goes by
        self.without: list[str] = []  # the students whose feedback the platform can't deliver
        records = {e.row: e.total.record for e in sheet.entries if not e.total.summary.withheld}
        work: dict[Person, list[AttemptInfo]] = {row: [] for row in sheet.rows}
        work |= {row: [a.handin for a in record.attempts] for row, record in records.items()}
        platform, assignment = sheet.platform, sheet.records.assignment
        if not platform or (names := platform.feedback_files(work, assignment)) is None:
            return
        grades = {record.id: sheet.records.grade(record) for record in records.values()}
        reached = set()
        for name, rows in names.items():
            if all(row in records for row in rows):
                first, readers = records[rows[0]], {records[row].id for row in rows}
                readers.update(first.teammates if platform.has_group_comments else ())
                if grade := _shared_grade(sorted(readers), grades):
                    self.files[name] = first, grade
                    reached |= readers
        self.without = [student for student in grades if student not in reached]

    def notices(self) -> list[Notice]:
        """Return a notice of the students whose feedback can't be sent, if there are any."""
        if not (self._platform and self.without):
            return []
        lead = f"No feedback can go through {self._platform.name} to"
        return [(f"{lead} these, so send them their pages from 'heldout feedback'", self.without)]

    def archive(self, hidden: bool) -> bytes:
        """Return the zip of feedback. With `hidden`, students see the hidden cases they failed."""
        records, files = self._records, {}
        for name, (record, grade) in self.files.items():
            counted = record.attempt(grade.attempt)
            work = stored_work(records.book, counted) if counted else None
            # Jupyter strips the MathML out of a notebook that it has not run.
            medium = Medium(mathml=name.lower().endswith((".html", ".zip")))
            page = student_page(grade, Audience(hidden), records.edition.texts, work, medium)
            with speaking(records.edition.texts, grade.language):
                files[name] = _in_format_of(name, page)
        return _zipped(files)


def _zipped(files: dict[str, bytes]) -> bytes:
    """Return the bytes of a zip archive of `files`, which maps names to contents."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def _shared_grade(members: list[str], grades: dict[str, Grade]) -> Grade | None:
    """Return the grade to show on a page that all `members` see, or None if theirs differ."""
    if len(members) == 1:
        return grades[members[0]]
    if not all(member in grades for member in members):
        return None
    first, *others = _without_personal_details([grades[member] for member in members])
    return first if all(other == first for other in others) else None


def _without_personal_details(grades: list[Grade]) -> Iterator[Grade]:
    """Yield teammates' grades under the team's ids, without each one's name and slip days."""
    team = ", ".join(grade.student for grade in grades)
    for grade in grades:
        lateness = grade.lateness and replace(grade.lateness, slip_days=0, slip_left=0)
        yield replace(grade, student=team, name="", lateness=lateness)


def _in_format_of(name: str, page: bytes) -> bytes:
    """Convert an HTML page to the type of file that `name` has, since a platform may need that.

    That is HTML, a zip, a notebook, or else plain text as Python comments.
    """
    suffix = PurePosixPath(name.lower()).suffix
    if suffix == ".html":
        return page
    if suffix == ".zip":
        return _zipped({"feedback.html": page})
    if suffix == ".ipynb":
        return _page_as_notebook(page)
    return "".join(f"# {line}\n" for line in page_lines(page)).encode()


def _page_as_notebook(page: bytes) -> bytes:
    """Return a notebook with the page as a saved output.

    In a Markdown cell, the student's words would be parsed a second time.
    """
    body = f'<div lang="{spoken().language}">{page_body(page)}</div>'
    data = {"text/html": body, "text/plain": "\n".join(page_lines(page))}
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "source": "# "
        + translated(say("Your feedback is below. Running this cell would erase it.")),
        "outputs": [{"output_type": "display_data", "metadata": {}, "data": data}],
    }
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, ensure_ascii=False, indent=1).encode()
