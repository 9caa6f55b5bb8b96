"""Writing a results folder from the gradebook.

The folder has grades.csv, results/, history/, report/ and feedback/. Every command that changes the
gradebook ends here, so no view is ever stale. Only the files of students whose record has changed
are made again.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock

from heldout.course.texts import Texts
from heldout.encoding import english_json
from heldout.files import file_stem, make_private, write_atomically
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.grade import Grade
from heldout.gradebook.stored_gradings import (
    GradedFiles,
    automatic_grade,
    graded_files,
    old_result,
    work_in,
)
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.term import Term
from heldout.gradebook.totals import earlier_gradings, fill_in_owner
from heldout.grading.pool import on_all_cores
from heldout.progress import with_progress
from heldout.text import join_first_few
from heldout.views.grades import csv_line, grades_csv
from heldout.views.index import index_page
from heldout.views.overview import Overview
from heldout.views.page import sources_digest
from heldout.views.settings import FEEDBACK, GRADES, REPORT, FolderSettings, read_settings
from heldout.views.student import Audience, student_page
from heldout.views.writer import PAGE_STAMP, Writer, heldout_pages

_STAFF_PAGES = "report/students"
_DRAWN_FILE = ".heldout-rows.json"


class _Drawn(msgspec.Struct, array_like=True):
    """A record of the files that were last made for one student."""

    fingerprint: str  # of all that it was made from
    line: str  # of grades.csv
    files: list[str]


def refresh(folder: Path, term: Term, assignment: str) -> list[str]:
    """Bring a folder up to date, and return a notice if an edited file was set aside."""
    make_private(folder)
    # The class is read under the lock, so that an older state never overwrites a newer.
    with FileLock(folder / ".lock"):
        writer = Writer(folder)
        try:
            if assignment in term.assignments():
                _write_class(term.records(assignment), writer)
            else:  # its import has been undone
                _remove_others(writer, frozenset())
        finally:
            writer.save()
    notice = (
        f"Set aside, since heldout did not write it so: {join_first_few(writer.set_aside)}. "
        "Edits there change no grade; use 'heldout adjust'."
    )
    return [notice] if writer.set_aside else []


def _write_class(records: ClassRecords, writer: Writer) -> None:
    """Write a class's views, drawing again only the students whose files are out of date."""
    edition, settings = records.edition, read_settings(writer.folder) or FolderSettings("")
    common = hashlib.sha256(sources_digest() + msgspec.json.encode(settings)).hexdigest()[:8]
    before, drawn, changed = _read_drawn(writer.folder), {}, []
    for student, summary in records.summaries.items():
        old = before.get(student)
        is_current = old and old.fingerprint == common + summary.fingerprint
        if old and is_current and all(map(writer.is_intact, old.files)):
            drawn[student] = old
        else:
            changed.append(summary)
    pages = on_all_cores(
        lambda student: _student_files(student, edition.texts, settings),
        len(changed),
        lambda position: _page_inputs(records, records[changed[position].student]),
    )
    for position, files in with_progress(pages, len(changed), "Writing pages"):
        for name, data in files.items():
            writer.write(name, data)
        summary = changed[position]
        line = csv_line(edition.points, summary)
        drawn[summary.student] = _Drawn(common + summary.fingerprint, line, list(files))
    names = frozenset([GRADES, REPORT, *(name for each in drawn.values() for name in each.files)])
    _remove_others(writer, names)
    writer.write(
        GRADES, grades_csv(edition.points, (drawn[each].line for each in records.summaries))
    )
    overview = Overview(edition.points, list(records.summaries.values()))
    writer.write(
        REPORT, index_page(overview, lambda id_: records.grade(records[id_]), edition.texts)
    )
    write_atomically(writer.folder / _DRAWN_FILE, msgspec.json.encode(drawn), private=True)


def _read_drawn(folder: Path) -> dict[str, _Drawn]:
    """Return the record of the files last made for each student, or {} if it can't be read."""
    try:
        return msgspec.json.decode((folder / _DRAWN_FILE).read_bytes(), type=dict[str, _Drawn])
    except (FileNotFoundError, msgspec.DecodeError):  # without it, every file is made again
        return {}


def _remove_others(writer: Writer, current: frozenset[str]) -> None:
    """Remove the files that heldout wrote and that are not `current`.

    Pages are looked for on disk too, in case a killed command left one unrecorded.
    """
    folder = writer.folder
    pages = [
        *heldout_pages(folder, _STAFF_PAGES, current),
        *heldout_pages(folder, FEEDBACK, current),
    ]
    names = writer.names() | {page.relative_to(folder).as_posix() for page in pages}
    for name in sorted(names - current):
        writer.remove(name)


class _PageInputs(NamedTuple):
    """All that one student's files are made from, so that a worker needs no gradebook."""

    id: str
    grade: Grade
    history: list[bytes]
    files: GradedFiles


def _page_inputs(records: ClassRecords, record: StudentRecord) -> _PageInputs:
    """Read from the gradebook all that one student's files are made from."""
    grade = records.grade(record)
    counted = record.attempt(grade.attempt)
    files = graded_files(records.book, counted) if counted else None
    return _PageInputs(record.id, grade, history(records, record, counted), files)


def _student_files(
    student: _PageInputs, texts: Texts, settings: FolderSettings
) -> dict[str, bytes]:
    """Render a student's result, history and pages, and return them by their relative paths."""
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
    return files


def history(records: ClassRecords, record: StudentRecord, counted: Attempt | None) -> list[bytes]:
    """Return the student's earlier results as JSON, oldest first."""
    book, earlier = records.book, earlier_gradings(record, counted)
    if not earlier or not counted:
        return []
    results = [
        old_result(book, grading.old_result)
        if grading.old_result
        else english_json(fill_in_owner(automatic_grade(book, grading), record, attempt))
        for attempt, grading in [*earlier, *([(counted, counted.grading)] * bool(counted.grading))]
        if grading
    ]
    present = results.pop() if counted.grading else b""
    # A reworded prompt, say, is a new grading that comes to the same result.
    return [data for data, after in zip(results, [*results[1:], present]) if data != after]
