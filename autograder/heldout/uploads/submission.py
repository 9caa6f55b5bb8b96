"""Every file of one submission, through folders and zips, within the limits."""

import io
import os
import stat
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from heldout.errors import Unreadable
from heldout.text import shown
from heldout.uploads import limits, zips

# A file's name as the student knows it, with its bytes or the reason there are none.
File = tuple[str, bytes | Unreadable]

STARTER_FILES = ("kit.py", "lab.py", "checks.json")

# These are zips too, but never hold a notebook.
_NOT_ARCHIVES = (".docx", ".xlsx", ".pptx", ".odt", ".pages", ".npz", ".whl")


def read_file(path: Path, label: str, limit: int = limits.FILE_BYTES) -> bytes:
    """The bytes of a regular file. Pipes and devices are refused unopened."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(f"{label} is not an ordinary file")
        if status.st_size > limit:
            raise zips.too_large(label)
        return path.read_bytes()
    except OSError as error:
        raise _cannot_open(label, error) from None


def _cannot_open(label: str, error: OSError) -> Unreadable:
    return Unreadable(f"{label} can't be opened ({error.strerror})")


@dataclass(frozen=True)
class Submission:
    """The files that were handed in together, with their archives still packed."""

    files: tuple[File, ...]


def read_submission(paths: Sequence[Path]) -> Submission:
    """Raises Unreadable when the files and folders together are past a limit."""
    walk = _Walk()
    files: list[File] = []
    for path in paths:
        files += (
            walk.folder(path, "", 0) if os.path.isdir(path) else walk.file(path, shown(path.name))
        )
    return Submission(tuple(files))


def files_of(submission: Submission) -> Iterator[File]:
    """One file at a time, through archives. Raises Unreadable past a limit."""
    walk = _Walk()
    for label, data in submission.files:
        if isinstance(data, Unreadable):
            yield label, data
        else:
            walk.spend(1, len(data))
            yield from walk.opened(data, label, 0)


class _Walk:
    def __init__(self) -> None:
        self.files = 0
        self.size = 0

    def spend(self, files: int, size: int) -> None:
        self.files += files
        self.size += size
        if self.files > limits.SUBMISSION_FILES:
            limit = f"{limits.SUBMISSION_FILES:,} files"
        elif self.size > limits.SUBMISSION_BYTES:
            limit = f"{limits.SUBMISSION_BYTES // limits.MB} MB unpacked"
        else:
            return
        raise Unreadable(f"the submission is over the limit of {limit}; hand in the notebook alone")

    def folder(self, path: Path, prefix: str, depth: int) -> Iterator[File]:
        if depth > limits.FOLDER_DEPTH:
            raise Unreadable(f"folders are nested past the limit of {limits.FOLDER_DEPTH} levels")
        try:
            names = sorted(name for name in os.listdir(path) if not zips.is_clutter(name))
        except OSError as error:
            yield prefix, _cannot_open(prefix or shown(path.name), error)
            return
        self.spend(len(names), 0)
        for name in names:
            child, label = path / name, prefix + shown(name)
            if os.path.islink(child):
                yield label, zips.is_a_link(label)
            elif os.path.isdir(child):
                yield from self.folder(child, label + "/", depth + 1)
            else:
                yield from self.file(child, label)

    def file(self, path: Path, label: str) -> Iterator[File]:
        try:
            data = read_file(path, label)
        except Unreadable as reason:
            yield label, reason
            return
        self.spend(0, len(data))
        yield label, data

    def opened(self, data: bytes, label: str, depth: int) -> Iterator[File]:
        if not data.startswith(zips.MAGIC) or label.lower().endswith(_NOT_ARCHIVES):
            yield label, data
            return
        if depth == limits.ZIP_DEPTH:
            raise Unreadable(f"{label}: zips are nested past the limit of {depth} levels")
        # Counted before zipfile lists them, which takes seconds for a million.
        if (count := data.count(b"PK\x01\x02")) > limits.CLASS_FILES:
            self.spend(count, 0)
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except zips.ERRORS:
            yield label, Unreadable(f"{label} is a damaged or truncated zip; upload it again")
            return
        with archive:
            yield from self.archive(archive, label, depth)

    def archive(self, archive: zipfile.ZipFile, label: str, depth: int) -> Iterator[File]:
        members = zips.members(archive)
        for member in members:
            if member.escapes:
                raise zips.leaves_archive(label, member)
        sizes = [member.info.file_size for member in members]
        self.spend(len(sizes), sum(size for size in sizes if size <= limits.FILE_BYTES))
        for member in members:
            if member.is_folder:
                continue
            name = f"{label}/{shown('/'.join(member.parts))}"
            try:
                data = zips.read_member(archive, member, name)
            except Unreadable as reason:
                yield name, reason
            else:
                yield from self.opened(data, name, depth + 1)
