"""The zip of feedback that Canvas or Moodle hands out to the students."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from heldout.exports.sheet_export import Filled, SheetExport
from heldout.gradebook.grade import Grade
from heldout.gradebook.stored import stored_work
from heldout.importers.canvas import attachment_owner
from heldout.messages import say
from heldout.students.names import short_name
from heldout.views.language import speaking, spoken, translated
from heldout.views.render import Medium
from heldout.views.student import Audience, page_body, page_lines, student_page

PLATFORMS = ("Canvas", "Moodle")
_CANVAS_SUFFIXES = (".ipynb", ".zip", ".html", ".py", ".txt")  # those that we can write, best first


class Feedback:
    """For the students whose grades are in the sheet."""

    def __init__(self, sheet: SheetExport) -> None:
        self._records = sheet.records
        self.files: dict[str, tuple[Filled, Grade]] = {}  # by the name that the platform goes by
        entries = [entry for entry in sheet.entries if not entry.total.summary.withheld]
        grades = {e.total.record.id: sheet.records.grade(e.total.record) for e in entries}
        for entry in entries:
            if sheet.platform == "Moodle":
                name = _moodle_name(entry, sheet.records.assignment)
                self.files[name] = entry, grades[entry.total.record.id]
            elif (name := _canvas_name(entry)) and (grade := _for_team(entry, grades)):
                self.files[name] = entry, grade
        reached = {
            student
            for entry, _ in self.files.values()
            for student in (entry.total.record.id, *entry.total.record.teammates)
        }
        # Those whose feedback can't go this way.
        self.without = [student for student in grades if student not in reached]

    def archive(self, hidden: bool) -> bytes:
        """`hidden` shows each student the hidden cases that they failed."""
        records, files = self._records, {}
        for name, (entry, grade) in self.files.items():
            counted = entry.total.record.attempt(grade.attempt)
            work = stored_work(records.book, counted) if counted else None
            # Jupyter strips the MathML out of a notebook that it has not run.
            medium = Medium(mathml=name.lower().endswith((".html", ".zip")))
            page = student_page(grade, Audience(hidden), records.edition.texts, work, medium)
            with speaking(records.edition.texts, grade.language):
                files[name] = _as_kind_of(name, page)
        return _zipped(files)


def _zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def _moodle_name(entry: Filled, assignment: str) -> str:
    """Moodle splits it at underscores, and goes by the number. Every version reads this form."""
    name = " ".join(re.findall(r"[^\W_]+", entry.row.name))[:60] or "Participant"
    number = min(entry.row.values("participant"))
    return f"{name}_{number}_assignsubmission_file_{short_name(assignment)}-feedback.html"


def _canvas_name(entry: Filled) -> str:
    """That of a file which this very user uploaded, since Canvas attaches feedback to one."""
    for attempt in reversed(entry.total.record.attempts):
        own = [n for n in attempt.handin.names if attachment_owner(n) in entry.row.values("canvas")]
        for suffix in _CANVAS_SUFFIXES:
            for name in (name for name in own if name.lower().endswith(suffix)):
                # Canvas skips a name whose last piece starts with "link".
                return re.sub(r"[/\\]|(?<=_)(?=link[^_]*$)", "-", name)
    return ""


def _for_team(entry: Filled, grades: dict[str, Grade]) -> Grade | None:
    """Canvas shows a comment to the whole group, so it must be one that is true of them all."""
    record = entry.total.record
    if not record.teammates:
        return grades[record.id]
    members = sorted([record.id, *record.teammates])
    if not all(member in grades for member in members):
        return None
    first, *others = _without_own_facts([grades[member] for member in members])
    return first if all(other == first for other in others) else None


def _without_own_facts(grades: list[Grade]) -> Iterator[Grade]:
    team = ", ".join(grade.student for grade in grades)
    for grade in grades:
        lateness = grade.lateness and replace(grade.lateness, slip_days=0, slip_left=0)
        yield replace(grade, student=team, name="", lateness=lateness)


def _as_kind_of(name: str, page: bytes) -> bytes:
    """Canvas gives the feedback the name of the student's own file, so it has to open as one."""
    suffix = PurePosixPath(name.lower()).suffix
    if suffix == ".html":
        return page
    if suffix == ".zip":
        return _zipped({"feedback.html": page})
    if suffix == ".ipynb":
        return _notebook(page)
    return "".join(f"# {line}\n" for line in page_lines(page)).encode()


def _notebook(page: bytes) -> bytes:
    """The page as a saved output, where no Markdown reads the student's words a second time."""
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
