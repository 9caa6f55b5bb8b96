"""Noticing that a term in an nbgrader course has to be brought into step with nbgrader's database.

That needs nbgrader, which takes seconds to import. So each time it is done it leaves a stamp of
both sides, and it is not done again while that stamp holds.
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

STAMP = "/stamp"

_paused = ContextVar("paused", default=False)
_Kept = TypeVar("_Kept")


class Stamp(msgspec.Struct):
    """What to watch, relative to the course, and how it all was."""

    database: str  # empty if that is not a file, and so has to be asked every time
    patterns: list[str]  # of the settings and the submitted folders
    files: str = ""
    books: str = ""

    def files_now(self, root: Path) -> str:
        names = [name for pattern in self.patterns for name in sorted(glob(pattern, root_dir=root))]
        found = [(name, signature(root / name)) for name in names]
        return hashlib.sha256(ascii(found).encode()).hexdigest()

    def books_now(self, root: Path, book: Gradebook) -> str:
        numbers = [book.value(f"SELECT max(id) FROM {table}") for table in ("changes", "gradings")]
        return f"{numbers} {self.database and signature(root / self.database)}"


def signature(path: Path) -> str:
    """Return a digest that differs whenever a file, or anything in a folder, has been written."""
    inside = (os.path.join(at, name) for at, _, names in os.walk(path) for name in sorted(names))
    try:
        found = [(each.st_size, each.st_ctime_ns) for each in map(os.lstat, [str(path), *inside])]
    except OSError:
        return ""
    return hashlib.sha256(repr(found).encode()).hexdigest()[:16]


def recall(book: Gradebook, name: str, kind: type[_Kept]) -> _Kept | None:
    """Return what `remember` stored under a name."""
    body = book.value("SELECT body FROM nbgrader WHERE name = ?", name)
    return msgspec.json.decode(body, type=kind) if body else None


def remember(book: Gradebook, name: str, value: object) -> None:
    book.execute("INSERT OR REPLACE INTO nbgrader VALUES (?, ?)", name, to_json(value))


def is_in_step(book: Gradebook) -> bool:
    """Return whether neither side has changed since the two were last brought into step."""
    stamp, root = recall(book, STAMP, Stamp), book.folder.resolve().parent
    if not stamp or not stamp.database:
        return False
    return stamp.books == stamp.books_now(root, book) and stamp.files == stamp.files_now(root)


def keep_in_step(term: Term) -> None:
    """Bring a term into step with its nbgrader course, if it is in one. Call it between changes."""
    book = term.book
    # The students' environment lacks nbgrader. What is graded there is passed on at the next read.
    if _paused.get() or not book.is_kept or INSTALLATION != PACKAGE:
        return
    is_in_course = (book.folder.resolve().parent / "nbgrader_config.py").exists()
    if is_in_course and recall(book, STAMP, Stamp) is not None and not is_in_step(book):
        require("nbgrader", "nbgrader")
        # By name, since the adapter lies above every module that opens a term.
        pkgutil.resolve_name("heldout.platforms.nbgrader.sync:sync_and_report")(term)


@contextmanager
def paused() -> Iterator[None]:
    """Leave it to the caller to bring the terms that are opened meanwhile into step."""
    token = _paused.set(True)
    try:
        yield
    finally:
        _paused.reset(token)
