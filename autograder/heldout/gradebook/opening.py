"""Opening a gradebook: creating it, upgrading its format, or copying it for a dry run."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from heldout.errors import UserError, too_new_error
from heldout.files import make_private
from heldout.gradebook.database import FILE_NAME, Gradebook

_SCHEMA = sorted(Path(__file__).with_name("schema").glob("*.sql"), key=lambda path: int(path.stem))
_WAIT_SECONDS = 60  # for another command's write


@contextmanager
def open_gradebook(folder: Path, as_copy: bool = False) -> Iterator[Gradebook]:
    """Open the gradebook in `folder`, making it if need be. A full disk becomes a UserError.

    With `as_copy` it opens a private copy, so that nothing written to it is kept.
    """
    path = folder / FILE_NAME
    is_writable = all(os.access(each, os.W_OK) for each in (folder, path) if each.exists())
    is_kept = is_writable and not as_copy
    try:
        with ExitStack() as stack:
            if is_kept:
                make_private(folder)
            connection = stack.enter_context(_connect(_sqlite_uri(path, is_writable, as_copy)))
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(_SCHEMA):
                raise too_new_error(path)
            if as_copy or (version < len(_SCHEMA) and not is_writable):
                copy = stack.enter_context(_connect(""))  # in a temporary file, which has no name
                connection.backup(copy)
                connection = copy
            book = Gradebook(folder, connection, is_kept)
            if is_kept:
                make_private(path)
            if version < len(_SCHEMA):
                _upgrade(book)
            if not is_writable and not as_copy:
                book.execute("PRAGMA query_only = ON")
            yield book
    except sqlite3.DatabaseError as error:
        if isinstance(error, (sqlite3.ProgrammingError, sqlite3.IntegrityError)):
            raise
        raise UserError(
            f"{path}: {error}; put that right, and give the same command again"
        ) from None


def _sqlite_uri(path: Path, is_writable: bool, as_copy: bool) -> str:
    """Return the URI by which SQLite should open the file."""
    if as_copy and not path.exists():
        return ":memory:"
    if is_writable:
        return path.resolve().as_uri()
    # SQLite would create its write-ahead log even to read. If there is none, nobody is writing.
    has_log = path.with_name(f"{path.name}-wal").exists()
    return path.resolve().as_uri() + ("?mode=ro" if has_log else "?immutable=1")


def _connect(address: str) -> closing[sqlite3.Connection]:
    """Open an SQLite connection in autocommit mode, as a context manager that closes it."""
    connection = sqlite3.connect(
        address, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    connection.execute("PRAGMA foreign_keys = ON")
    return closing(connection)


def _upgrade(book: Gradebook) -> None:
    """Apply the files of schema/ that the gradebook has not had yet: all of them, or none."""
    book.execute("PRAGMA journal_mode = WAL")  # so that reading never waits for a write
    with book.transaction():
        version = book.value("PRAGMA user_version")
        for path in _SCHEMA[version:]:
            for statement in _statements(path):
                book.execute(statement)
        if 0 < version < 4:
            from heldout.gradebook.migrations.gradebook_3 import upgrade  # rarely needed

            upgrade(book)
            book.was_upgraded = True
        book.execute(f"PRAGMA user_version = {len(_SCHEMA)}")


def _statements(path: Path) -> Iterator[str]:
    """Yield a file's SQL statements one by one. `executescript` would end the transaction."""
    statement = ""
    for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
