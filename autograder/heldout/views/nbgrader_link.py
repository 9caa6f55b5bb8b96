"""Noticing when a term in an nbgrader course must be synchronised with nbgrader's database.

Synchronising needs nbgrader, which takes seconds to import. So it leaves a stamp of both sides, and
is not done again until either side differs from that stamp.
"""

import hashlib
import os
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from glob import glob
from pathlib import Path
from typing import TypeVar

import msgspec

from heldout.course.folder import INSTALLATION, PACKAGE
from heldout.errors import require
from heldout.gradebook.database import Gradebook, to_json
from heldout.gradebook.term import Term

STAMP = "/stamp"  # the name under which the gradebook remembers the Stamp

_paused = ContextVar("paused", default=False)
_Kept = TypeVar("_Kept")


class Stamp(msgspec.Struct):
    """The paths to watch, relative to the course, and their state at the last synchronising."""

    database: str  # nbgrader's; if it is not a file, this is empty and every check synchronises
    patterns: list[str]  # of the settings and the submitted folders
    files: str = ""  # what `files_now` returned
    books: str = ""  # what `databases_now` returned

    def files_now(self, root: Path) -> str:
        """Return a digest of the present state of the files that match `patterns`."""
        names = [name for pattern in self.patterns for name in sorted(glob(pattern, root_dir=root))]
        found = [(name, path_digest(root / name)) for name in names]
        return hashlib.sha256(ascii(found).encode()).hexdigest()

    def databases_now(self, root: Path, book: Gradebook) -> str:
        """Return a text that changes whenever the gradebook or nbgrader's database does."""
        numbers = [book.value(f"SELECT max(id) FROM {table}") for table in ("changes", "gradings")]
        return f"{numbers} {self.database and path_digest(root / self.database)}"


def path_digest(path: Path) -> str:
    """Return a digest that differs whenever a file, or anything in a folder, has been written."""
    inside = (os.path.join(at, name) for at, _, names in os.walk(path) for name in sorted(names))
    try:
        found = [(each.st_size, each.st_ctime_ns) for each in map(os.lstat, [str(path), *inside])]
    except OSError:
        return ""
    return hashlib.sha256(repr(found).encode()).hexdigest()[:16]


def load_sync_state(book: Gradebook, name: str, kind: type[_Kept]) -> _Kept | None:
    """Return the value that `remember` stored under `name`, decoded as `kind`, or None."""
    body = book.value("SELECT body FROM nbgrader WHERE name = ?", name)
    return msgspec.json.decode(body, type=kind) if body else None


def save_sync_state(book: Gradebook, name: str, value: object) -> None:
    """Store a value as JSON in the gradebook's `nbgrader` table."""
    book.execute("INSERT OR REPLACE INTO nbgrader VALUES (?, ?)", name, to_json(value))


def is_in_step(book: Gradebook) -> bool:
    """Return whether the gradebook and nbgrader are unchanged since they were last synchronised."""
    stamp, root = load_sync_state(book, STAMP, Stamp), book.folder.resolve().parent
    if not stamp or not stamp.database:
        return False
    return stamp.books == stamp.databases_now(root, book) and stamp.files == stamp.files_now(root)


def is_in_course(term: Path) -> bool:
    """Return whether a term's folder lies in an nbgrader course."""
    return (term.resolve().parent / "nbgrader_config.py").exists()


def keep_in_step(term: Term) -> None:
    """Synchronise a term with its nbgrader course, if it is in one and either side has changed.

    Call this only between changes.
    """
    book = term.book
    # The students' environment lacks nbgrader. What is graded there is passed on at the next read.
    if _paused.get() or not book.is_kept or INSTALLATION != PACKAGE:
        return
    if (
        is_in_course(book.folder)
        and load_sync_state(book, STAMP, Stamp) is not None
        and not is_in_step(book)
    ):
        require("nbgrader", "nbgrader")
        # Imported by name, since the adapter's layer is above every module that opens a term.
        pkgutil.resolve_name("heldout.platforms.nbgrader.sync:sync_and_report")(term)


@contextmanager
def paused() -> Iterator[None]:
    """Turn `keep_in_step` off inside the block, leaving it to the caller to synchronise."""
    token = _paused.set(True)
    try:
        yield
    finally:
        _paused.reset(token)
