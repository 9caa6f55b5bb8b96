"""A results folder: grades.csv, results/, history/, report/ and feedback/, made from the gradebook.

Every command that changes the gradebook ends here, so no view is ever stale. Only the files of
students whose record has changed are made again.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock

from heldout.course.folder import PACKAGE
from heldout.course.texts import Texts
from heldout.encoding import english_json
from heldout.errors import UserError, too_new
from heldout.files import file_stem, write_atomically
from heldout.gradebook.grade import Grade
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.standing import allowance, counted_attempt, earlier_gradings, grade_of, owned
from heldout.gradebook.stored import (
    GradedFiles,
    automatic_grade,
    graded_files,
    old_result,
    work_in,
)
from heldout.grading.pool import on_all_cores
from heldout.text import listed
from heldout.views.grades import csv_line, grades_csv
from heldout.views.index import index_page
from heldout.views.overview import Overview, Row, summarise
from heldout.views.page import sources_digest
from heldout.views.student import Audience, student_page
from heldout.views.writer import PAGE_STAMP, Writer, our_pages

GRADES, REPORT, FEEDBACK = "grades.csv", "report/index.html", "feedback"
SETTINGS_FORMAT = 1

_STAFF_PAGES = "report/students"
_SETTINGS_FILE, _ROWS_FILE = ".heldout-views.json", ".heldout-rows.json"


class FolderSettings(msgspec.Struct):
    """What a folder shows."""

    assignment: str
    feedback: bool = False  # once asked for, it is kept up to date
    hidden: bool = False  # feedback shows hidden cases
    format: int = SETTINGS_FORMAT


def read_settings(folder: Path) -> FolderSettings | None:
    path = folder / _SETTINGS_FILE
    try:
        settings = msgspec.json.decode(path.read_bytes(), type=FolderSettings)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged; grade into a new folder beside {folder}") from None
    if settings.format > SETTINGS_FORMAT:
        raise too_new(folder)
    return settings


def write_settings(folder: Path, settings: FolderSettings) -> None:
    write_atomically(folder / _SETTINGS_FILE, msgspec.json.encode(settings))


class _Made(msgspec.Struct, array_like=True):
    """What was last made for one student."""

    fingerprint: str  # of all that it was made from
    row: Row
    line: str  # of grades.csv
    files: list[str]


@dataclass
class Refreshed:
    records: Records
    overview: Overview
    before: dict[str, Row]  # the class as the folder showed it
    notices: list[str]

    @property
    def lateness_changed(self) -> bool:
        then = {student: row.lateness for student, row in self.before.items()}
        return then != {row.student: row.lateness for row in self.overview.rows}


def refresh(folder: Path, read_class: Callable[[], Records]) -> Refreshed:
    # The class is read under the lock, so that an older state never overwrites a newer.
    with FileLock(folder / ".lock"):
        records, writer, before = read_class(), Writer(folder), _read_rows(folder)

        def example(student: str) -> Grade:
            return grade_of(records, records[student])

        try:
            made = _write_students(
                records, writer, read_settings(folder) or FolderSettings(""), before
            )
            overview = Overview(records.edition.points, [each.row for each in made.values()])
            writer.write(
                GRADES, grades_csv(records.edition.points, (each.line for each in made.values()))
            )
            writer.write(REPORT, index_page(overview, example, records.edition.texts))
        finally:
            writer.save()
        write_atomically(folder / _ROWS_FILE, english_json(made))
    notice = (
        f"Set aside, since heldout did not write it so: {listed(writer.set_aside)}. "
        "Edits there change no grade; use 'heldout adjust'."
    )
    rows = {student: each.row for student, each in before.items()}
    return Refreshed(records, overview, rows, [notice] if writer.set_aside else [])


def _read_rows(folder: Path) -> dict[str, _Made]:
    try:
        return msgspec.json.decode((folder / _ROWS_FILE).read_bytes(), type=dict[str, _Made])
    except (FileNotFoundError, msgspec.DecodeError):  # another release's; all is made again
        return {}


def _write_students(
    records: Records, writer: Writer, settings: FolderSettings, before: dict[str, _Made]
) -> dict[str, _Made]:
    edition = records.edition
    common = hashlib.sha256(
        _sources() + msgspec.json.encode([edition.points, edition.texts, settings])
    ).digest()
    made: dict[str, _Made] = {}
    changed: list[tuple[Record, str]] = []
    for record in records:
        inputs = english_json(
            [
                record,
                records.rubrics_of(record),
                records.repairs_of(record),
                allowance(records, record),
            ]
        )
        fingerprint = hashlib.sha256(common + inputs).hexdigest()[:20]
        old = before.get(record.id)
        if old and old.fingerprint == fingerprint and all(map(writer.is_intact, old.files)):
            made[record.id] = old
        else:
            changed.append((record, fingerprint))
    for position, (row, files) in on_all_cores(
        lambda student: _draw(student, edition.texts, settings),
        len(changed),
        lambda position: _fetch(records, changed[position][0]),
    ):
        record, fingerprint = changed[position]
        for name, data in files.items():
            writer.write(name, data)
        made[record.id] = _Made(fingerprint, row, csv_line(edition.points, row), list(files))
    _remove_others(writer, frozenset(name for each in made.values() for name in each.files))
    return {record.id: made[record.id] for record in records}


def _remove_others(writer: Writer, current: frozenset[str]) -> None:
    """Pages are looked for on disk too, in case a killed command left one that we don't know."""
    folder = writer.folder
    pages = [*our_pages(folder, _STAFF_PAGES, current), *our_pages(folder, FEEDBACK, current)]
    names = writer.names() | {page.relative_to(folder).as_posix() for page in pages}
    for name in sorted(names - current - {GRADES, REPORT}):
        writer.remove(name)


class _PageInputs(NamedTuple):
    """All that one student's files are made from, so that a worker needs no gradebook."""

    id: str
    grade: Grade
    history: list[bytes]
    files: GradedFiles


def _fetch(records: Records, record: Record) -> _PageInputs:
    counted = counted_attempt(records, record)
    files = graded_files(records.book, counted) if counted else None
    return _PageInputs(record.id, grade_of(records, record), history(records, record), files)


def _draw(
    student: _PageInputs, texts: Texts, settings: FolderSettings
) -> tuple[Row, dict[str, bytes]]:
    """The student's row in the overview, and their files by name."""
    stem, grade, work = file_stem(student.id), student.grade, work_in(student.files)
    files = {f"results/{stem}.json": english_json(grade)}
    for number, data in enumerate(student.history, 1):
        files[f"history/{stem}/{number:04}.json"] = data
    audiences = {_STAFF_PAGES: Audience(hidden=True, staff=True)}
    if settings.feedback and not grade.withheld:
        audiences[FEEDBACK] = Audience(hidden=settings.hidden)
    for below, audience in audiences.items():
        page = student_page(grade, audience, texts, work)
        files[f"{below}/{stem}.html"] = PAGE_STAMP + b"-->\n" + page
    return summarise(grade), files


def history(records: Records, record: Record) -> list[bytes]:
    """The student's earlier results as JSON, oldest first. Old ones are as they were written."""
    book, earlier = records.book, earlier_gradings(records, record)
    counted = counted_attempt(records, record)
    if not earlier or not counted:
        return []
    results = [
        old_result(book, grading.old_result)
        if grading.old_result
        else english_json(owned(automatic_grade(book, grading), record, attempt))
        for attempt, grading in [*earlier, *([(counted, counted.grading)] * bool(counted.grading))]
        if grading
    ]
    present = results.pop() if counted.grading else b""
    # A reworded prompt, say, is a new grading that comes to the same result.
    return [data for data, after in zip(results, [*results[1:], present]) if data != after]


@cache
def _sources() -> bytes:
    """So that another release makes every view again."""
    return sources_digest() + b"".join(map(Path.read_bytes, sorted(PACKAGE.glob("gradebook/*.py"))))
