"""Taking in the results that heldout 0.3 and earlier kept in `autograded/`. No code is run."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from heldout.course.folder import AssignmentFolder
from heldout.course.released import released_course
from heldout.course.texts import Texts, Translation
from heldout.encoding import from_json, packed_json
from heldout.errors import Unreadable
from heldout.gradebook import decisions as kinds
from heldout.gradebook.courses import store_course
from heldout.gradebook.editions import add_edition
from heldout.gradebook.grade import Grade
from heldout.gradebook.importing import StoredSubmission, add_attempts, record_import, store_files
from heldout.gradebook.migrations.results_1 import points_in
from heldout.gradebook.one_submission import read_paths
from heldout.grading.assignment import FrozenAssignment, digest
from heldout.platforms.nbgrader.collected import TIMESTAMP, collected_attempt, read_receipt
from heldout.platforms.nbgrader.converters import students_with_folder
from heldout.platforms.nbgrader.link import LinkedCourse
from heldout.platforms.nbgrader.settings import managed_folder, released_in
from heldout.platforms.nbgrader.settings import read_nbgrader_settings as read_course_settings
from heldout.uploads.submission import read_submission
from heldout.views.settings import FolderSettings, read_settings, write_settings


class _OldRecord(msgspec.Struct):
    """The contents of `record.json`: what a result was made from. heldout 0.1 wrote none."""

    files: str  # a digest of the submitted folder; empty if grading was interrupted
    seen: dict[str, str] = {}  # a digest of each written answer, among others
    result: Grade | None = None  # with its messages, unless its notebook is in English


def import_autograded_results(link: LinkedCourse, name: str) -> None:
    """Import each old result as an attempt, unless the assignment already has attempts.

    Marks are read later. A bundled assignment that has changed since it was released keeps to the
    version that students have.
    """
    book = link.term.book
    if book.value("SELECT 1 FROM attempts WHERE assignment = ?", name):
        return
    old = {
        s: found
        for s in link.students
        if (found := _read_old_result(link.folder("autograded", s, name)))
    }
    has_work = old or students_with_folder(link.course, link.course.submitted_directory, name)
    if not has_work or not (folder := managed_folder(str(link.root), name)):
        return
    settings = read_course_settings(link.root)
    is_held = settings.holds_back(name, FrozenAssignment(folder).version)
    with released_course(name, settings.versions.get(name) if is_held else None) as released:
        if released and (old or name not in link.term.assignments()):
            _start_assignment(
                link, released_in(released.assignment(name), folder.language), old, True
            )
        elif old:
            _start_assignment(link, folder, old, False)


def _start_assignment(
    link: LinkedCourse,
    folder: AssignmentFolder,
    old: dict[str, tuple[Grade, _OldRecord | None]],
    is_released: bool,
) -> None:
    """Start an assignment in the gradebook, with its old results as attempts.

    If `is_released`, `folder` is from the earlier release that students have. Otherwise it is the
    current one.
    """
    book, name = link.term.book, folder.name
    frozen, grades = FrozenAssignment(folder), [grade for grade, _ in old.values()]
    is_same = not grades or any(grade.tests_version == frozen.version for grade in grades)
    scored = next((grade for grade in grades if grade.tasks), None)
    if not is_same and not scored:
        return
    with link.change(name, "upgrade") as change:
        points = points_in(scored) if scored and not is_same else frozen.points
        edition = add_edition(
            book, points, frozen.texts if is_same else _catalogues_only(frozen), frozen.wanted
        )
        copy = store_course(book, folder.course, name, is_released) if is_same else None
        change.decide(kinds.UseEdition(edition, copy, is_first=True))
        stored = [_stored_attempt(link, frozen, student, *old[student]) for student in old]
        attempts = add_attempts(book, name, stored, change.who)
        for number, grade in zip(attempts, grades, strict=True):
            result = book.add("old_results", body=packed_json(grade))
            columns = {"status": grade.status, "sha256": grade.sha256, "code": "", "blank": False}
            book.add("gradings", attempt=number, edition=edition, old_result=result, **columns)
        owners = {each.handin: link.students[student].key for each, student in zip(stored, old)}
        record_import(change, attempts, "autograded/", owners)
        summaries = link.term.records(name).summaries.values()
        # A blank notebook had a total then.
        change.decide_all(
            [kinds.Confirm(s.key, ("blank",)) for s in summaries if "blank" in s.flags]
        )
    if not read_settings(book.folder / name):
        write_settings(book.folder / name, FolderSettings(name))


def _read_old_result(folder: Path) -> tuple[Grade, _OldRecord | None] | None:
    """Return a folder's old grade and `record.json`, or None if it has no finished result."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        grade, path = (
            from_json((folder / "result.json").read_bytes(), Grade),
            folder / "record.json",
        )
        record = from_json(path.read_bytes(), _OldRecord) if path.exists() else None
        if grade.status != "error" and (not record or record.files):
            grade = (record and record.result) or grade
            for answer in grade.written:
                answer.digest = record.seen.get(answer.name, "") if record else ""
            return grade, record
    return None


def _catalogues_only(frozen: FrozenAssignment) -> Texts:
    """Return texts with only the catalogues, since students answered other prompts than these."""
    translations = frozen.texts.translations.items()
    return Texts(translations={k: Translation({}, {}, each.catalogue) for k, each in translations})


def _stored_attempt(
    link: LinkedCourse,
    frozen: FrozenAssignment,
    student: str,
    grade: Grade,
    record: _OldRecord | None,
) -> StoredSubmission:
    """Return the attempt that a result is for, with its files if they are still the same."""
    source, kept = (
        link.folder(s, student, frozen.folder.name) for s in ("submitted", "autograded")
    )
    if record:
        is_same = source.exists() and _folder_digest(source) == record.files
    else:
        reading, _ = read_paths(frozen, [source])
        is_same = read_receipt(source / TIMESTAMP) == read_receipt(kept / TIMESTAMP)
        is_same = is_same and source.exists() and reading.sha256 == grade.sha256
        digests = {(answer.name, answer.text): answer.digest for answer in reading.written}
        for answer in grade.written:
            answer.digest = digests.get((answer.name, answer.answer), "") if is_same else ""
    if is_same:
        return store_files(link.term.book, [collected_attempt(student, source)])[0]
    return StoredSubmission(collected_attempt(student, kept).handin, None)


def _folder_digest(folder: Path) -> str:
    """Return a folder's digest as `record.json` has it."""
    try:
        files = read_submission([folder]).files
    except Unreadable as reason:
        return digest(str(reason))
    contents = [
        (n, hashlib.sha256(d).digest() if isinstance(d, bytes) else str(d)) for n, d in files
    ]
    return digest(contents, length=32)
