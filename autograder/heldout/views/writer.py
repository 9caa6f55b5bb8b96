"""Writing a results folder's files. One that a person has edited is set aside, never erased."""

import hashlib
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec

from heldout.files import write_atomically

SET_ASIDE = "set-aside"

_STAMPS_FILE = ".heldout-stamps.json"


class _Stamp(msgspec.Struct, array_like=True):
    """A file as heldout wrote it. While its size and time are the same, it need not be read."""

    digest: str
    size: int
    modified: int


class Writer:
    """A writer that remembers what it wrote. Names are paths from `folder`, with slashes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.set_aside: list[str] = []  # where the edited files went
        try:
            data = (folder / _STAMPS_FILE).read_bytes()
            self._stamps = msgspec.json.decode(data, type=dict[str, _Stamp])
        except (FileNotFoundError, msgspec.DecodeError):
            self._stamps = {}

    def names(self) -> set[str]:
        """Return the names of the files that heldout wrote."""
        return set(self._stamps)

    def is_intact(self, name: str) -> bool:
        """Return whether a file is still as heldout wrote it."""
        stamp = self._stamps.get(name)
        return stamp is not None and self._digest_on_disk(name) == stamp.digest

    def write(self, name: str, data: bytes) -> None:
        """Write a file unless it is the same already. An edited one is set aside first."""
        digest = _digest(data)
        if self._digest_on_disk(name) != digest:
            self._set_aside_if_edited(name)
            write_atomically(self.folder / name, data, private=True)
        self._record_stamp(name, digest)

    def remove(self, name: str) -> None:
        """Delete a file, or set it aside if it was edited."""
        self._set_aside_if_edited(name)
        (self.folder / name).unlink(missing_ok=True)
        self._stamps.pop(name, None)
        if name.count("/") > 1:
            with suppress(OSError):  # the folder is removed only if it is now empty
                (self.folder / name).parent.rmdir()

    def adopt(self, name: str) -> None:
        """Treat a file as written by heldout, whatever it holds."""
        self._record_stamp(name, _digest((self.folder / name).read_bytes()))

    def save(self) -> None:
        """Store the stamps of the files, for the next `Writer` of this folder."""
        write_atomically(self.folder / _STAMPS_FILE, msgspec.json.encode(self._stamps))

    def _record_stamp(self, name: str, digest: str) -> None:
        """Remember a file as heldout's, with this digest and its present size and time."""
        status = os.stat(f"{self.folder}/{name}")
        self._stamps[name] = _Stamp(digest, status.st_size, status.st_mtime_ns)

    def _digest_on_disk(self, name: str) -> str | None:
        """Return a file's digest, or None if it is missing. A matching stamp saves reading it."""
        try:
            status = os.stat(f"{self.folder}/{name}")
        except FileNotFoundError:
            return None
        stamp = self._stamps.get(name)
        if stamp and (stamp.size, stamp.modified) == (status.st_size, status.st_mtime_ns):
            return stamp.digest
        digest = _digest((self.folder / name).read_bytes())
        if stamp and stamp.digest == digest:  # the folder was copied
            self._record_stamp(name, digest)
        return digest

    def _set_aside_if_edited(self, name: str) -> None:
        """Move a file to a numbered name under set-aside/, unless it is as heldout wrote it."""
        path = self.folder / name
        if path.exists() and not self.is_intact(name):
            first = self.folder / SET_ASIDE / name
            numbered = (first.with_stem(f"{first.stem}-{number}") for number in count(1))
            target = next(place for place in numbered if not place.exists())
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
            self.set_aside.append(str(target))


def adopt_files(folder: Path) -> None:
    """Record the files of a folder in format 1 as heldout's own, so that they may be replaced.

    `grades.csv` is left out, since a person may have typed marks into it.
    """
    writer = Writer(folder)
    patterns = ("results/*.json", "history/*/*.json", "report/index.html")
    paths = [path for pattern in patterns for path in folder.glob(pattern)]
    for path in (
        *paths,
        *heldout_pages(folder, "report/students"),
        *heldout_pages(folder, "feedback"),
    ):
        writer.adopt(path.relative_to(folder).as_posix())
    writer.save()


# Every student's page opens with this, which tells it from a TA's own file beside it.
PAGE_STAMP = b"<!-- heldout page "


def heldout_pages(folder: Path, below: str, skipping: frozenset[str] = frozenset()) -> list[Path]:
    """Return the students' pages that heldout wrote in `folder / below`, but for `skipping`."""
    pages = []
    with suppress(FileNotFoundError):
        for name in os.listdir(folder / below):
            if name.endswith(".html") and f"{below}/{name}" not in skipping:
                with open(folder / below / name, "rb") as file:
                    if file.read(len(PAGE_STAMP)) == PAGE_STAMP:
                        pages.append(folder / below / name)
    return pages


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
