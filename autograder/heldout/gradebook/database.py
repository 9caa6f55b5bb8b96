"""The SQLite file that holds a term. Every write goes through `Gradebook.add`."""

import getpass
import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from heldout.encoding import english_json
from heldout.errors import UserError, too_new

FILE_NAME = "gradebook.sqlite"

_SCHEMA = Path(__file__).with_name("schema")
_WAIT_SECONDS = 60  # for another command's write


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def this_user() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # a nameless user, as in a container or a service
        return "unknown"


def to_json(value: object) -> str:
    return english_json(value).decode()


class Gradebook:
    """One connection. Use it from one thread at a time."""

    def __init__(self, folder: Path, in_memory: bool = False) -> None:
        self.folder = folder
        self._db = sqlite3.connect(
            ":memory:" if in_memory else folder / FILE_NAME,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        self._db.execute("PRAGMA foreign_keys = ON")
        try:
            self._migrate()
        except sqlite3.OperationalError:
            if in_memory or os.access(folder / FILE_NAME, os.W_OK):
                raise
            self._migrate_a_copy()

    def close(self) -> None:
        self._db.close()

    def _migrate(self) -> None:
        """Apply the files of schema/ that this gradebook has not had yet, all or none."""
        newest = len(list(_SCHEMA.glob("*.sql")))
        version = self.value("PRAGMA user_version")
        if version > newest:
            raise too_new(self.folder / FILE_NAME)
        if version == newest:
            return
        # With a write-ahead log, reading never waits for a write.
        self._db.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            for number in range(self.value("PRAGMA user_version") + 1, newest + 1):
                for statement in _statements(_SCHEMA / f"{number}.sql"):
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {newest}")

    def _migrate_a_copy(self) -> None:
        """So that an older gradebook that is read-only, such as last term's, can still be read."""
        with closing(self._db) as file:
            self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            file.backup(self._db)
        self._migrate()
        self._db.execute("PRAGMA query_only = ON")

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """All of it or none. What can be computed again need not be `durable` in a power cut."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """For several reads that must agree, while other commands may be writing."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN")
        with self._db:
            yield

    def rows(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None

    def add(self, table: str, **columns: object) -> int:
        """Add a row, unless its key is there already, and return its id."""
        names, places = ", ".join(columns), ", ".join("?" * len(columns))
        query = f"INSERT INTO {table} ({names}) VALUES ({places}) ON CONFLICT DO NOTHING"
        return self._db.execute(query, tuple(columns.values())).lastrowid or 0

    def add_file(self, data: bytes) -> str:
        sha256 = hashlib.sha256(data).hexdigest()
        if not self.value("SELECT 1 FROM files WHERE sha256 = ?", sha256):
            self.add("files", sha256=sha256, data=zlib.compress(data, 1))
        return sha256

    def file(self, sha256: str) -> bytes:
        return zlib.decompress(self.value("SELECT data FROM files WHERE sha256 = ?", sha256))

    def assignments(self) -> list[str]:
        query = "SELECT assignment FROM editions UNION SELECT assignment FROM attempts ORDER BY 1"
        return [name for (name,) in self.rows(query)]


def _statements(path: Path) -> Iterator[str]:
    """One at a time, because `executescript` would end the transaction."""
    statement = ""
    for line in path.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


@contextmanager
def open_gradebook(folder: Path, in_memory: bool = False) -> Iterator[Gradebook]:
    """The gradebook in `folder`, made if need be. A full disk and the like become one line."""
    try:
        with closing(Gradebook(folder, in_memory)) as book:
            yield book
    except sqlite3.DatabaseError as error:
        if isinstance(error, (sqlite3.ProgrammingError, sqlite3.IntegrityError)):
            raise
        advice = "put that right, and give the same command again"
        raise UserError(f"{folder / FILE_NAME}: {error}; {advice}") from None
