"""The SQLite file that holds a term. `opening.py` opens it, and `schema/` describes its tables."""

import getpass
import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from heldout.encoding import english_json

FILE_NAME = "gradebook.sqlite"


def now() -> str:
    """Return the current UTC time in ISO 8601, to the second."""
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def this_user() -> str:
    """Return the operating system's name for the current user, or "unknown"."""
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # a nameless user, as in a container or a service
        return "unknown"


def to_json(value: object) -> str:
    """Return a value as JSON text, with any messages in it as plain English."""
    return english_json(value).decode()


class Gradebook:
    """One connection to a term's gradebook. Use it from one thread at a time."""

    def __init__(self, folder: Path, connection: sqlite3.Connection, is_kept: bool) -> None:
        self.folder, self._db = folder, connection
        self.is_kept = is_kept  # False for a private copy, and for a file that is read-only
        self.was_upgraded = False  # by this connection, so that every view is out of date

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """Commit all that is written inside, or none of it. A nested call joins the outer one.

        Data that can be computed again need not be `durable`, which means safe in a power cut.
        """
        if self._db.in_transaction:
            yield
            return
        self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Roll back all that is written inside, as for a dry run."""
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self._db.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make the reads inside agree with each other, while other commands may be writing."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN")
        with self._db:
            yield

    def rows(self, query: str, *values: object) -> list[Any]:
        """Run a query, and return all its rows."""
        return self._db.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """Run a query, and return the first column of the first row, or None."""
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None

    def execute(self, statement: str, *values: object) -> None:
        self._db.execute(statement, values)

    def add(self, table: str, **columns: object) -> int:
        """Add a row, unless its key is there already, and return its id."""
        names, places = ", ".join(columns), ", ".join("?" * len(columns))
        query = f"INSERT INTO {table} ({names}) VALUES ({places}) ON CONFLICT DO NOTHING"
        return self._db.execute(query, tuple(columns.values())).lastrowid or 0

    def add_file(self, data: bytes) -> str:
        """Store some bytes, and return the SHA-256 by which `file` gives them back."""
        sha256 = hashlib.sha256(data).hexdigest()
        if not self.value("SELECT 1 FROM files WHERE sha256 = ?", sha256):
            self.add("files", sha256=sha256, data=zlib.compress(data, 1))
        return sha256

    def file(self, sha256: str) -> bytes:
        """Return the bytes that `add_file` stored under this digest."""
        return zlib.decompress(self.value("SELECT data FROM files WHERE sha256 = ?", sha256))
