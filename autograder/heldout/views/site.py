"""Writing the class report and the feedback pages into a store's folder."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from heldout.course.texts import Texts
from heldout.files import file_stem, write_atomically
from heldout.gradebook.grade import Grade
from heldout.gradebook.store import Store
from heldout.grading.assignment import FrozenAssignment
from heldout.views.index import index_page
from heldout.views.overview import Overview
from heldout.views.page import sources_digest
from heldout.views.student import Audience, student_page

_STAMP = b"<!-- heldout page "


def report_path(store: Store) -> Path:
    return store.folder / "report" / "index.html"


def feedback_folder(store: Store) -> Path:
    return store.folder / "feedback"


def write_report(store: Store, frozen: FrozenAssignment) -> Overview:
    """For every result in the store, read one at a time."""
    suite = frozen.suite
    void = [t.name for t in suite.tasks if t.void] + [q.name for q in suite.questions if q.void]
    overview = Overview(frozen.folder.name, frozen.version, [*frozen.tasks, *frozen.keys], void)

    def tallied(result: Grade) -> Grade:
        overview.add(result)
        return result

    staff = Audience(hidden=True, staff=True)
    _write_pages(
        map(tallied, store.results()), report_path(store).with_name("students"), staff, frozen.texts
    )
    overview.rows.sort(key=lambda row: row.student)
    write_atomically(report_path(store), index_page(overview, store.find, frozen.texts))
    return overview


def write_feedback(store: Store, hidden: bool) -> tuple[int, list[str]]:
    """Returns the number of pages, and who got none because staff must act first."""
    held: list[str] = []

    def sendable(result: Grade) -> bool:
        # The reason for a missing or unmatched submission may name classmates.
        if result.status not in ("graded", "unreadable"):
            held.append(f"{result.student} ({result.status})")
            return False
        return True

    results = filter(sendable, store.results())
    return _write_pages(results, feedback_folder(store), Audience(hidden), Texts()), held


def _write_pages(results: Iterable[Grade], folder: Path, audience: Audience, texts: Texts) -> int:
    """Each page opens with a digest of what it was made from, so an unchanged one is left."""
    common = hashlib.sha256(
        sources_digest() + msgspec.json.encode(texts) + repr(audience).encode()
    ).digest()
    current = set()
    for result in results:
        path = folder / f"{file_stem(result.student)}.html"
        digest = hashlib.sha256(common + msgspec.json.encode(result)).hexdigest()
        stamp = _STAMP + f"{digest} -->\n".encode()
        if not _opens_with(path, stamp):
            write_atomically(path, stamp + student_page(result, audience, texts, None))
        current.add(path.name)
    for path in folder.glob("*.html"):
        if path.name not in current and _opens_with(path, _STAMP):
            path.unlink()
    return len(current)


def _opens_with(path: Path, start: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(start)) == start
    except FileNotFoundError:
        return False
