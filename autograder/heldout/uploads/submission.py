"""Reading every file of one submission, through folders and archives, within the limits."""

import io
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from heldout.errors import Unreadable, unknown_name_error
from heldout.messages import say
from heldout.text import printable_line
from heldout.uploads import archives, limits

# A file's name as the student knows it, with its bytes or the reason there are none.
File = tuple[str, bytes | Unreadable]

STARTER_FILES = ("kit.py", "lab.py", "checks.json")

# A folder that holds one of these is heldout's own output, and nobody's work.
OUTPUT_MARKERS = ("gradebook.sqlite", ".heldout-views.json")
_OUTPUT_NAMES = {"grades.csv", "results", "history", "report", "feedback", "set-aside"}


def is_output(folder: Path | str) -> bool:
    """Return whether a folder holds a gradebook or views that heldout wrote."""
    return any(os.path.isfile(os.path.join(folder, name)) for name in OUTPUT_MARKERS)


def is_written_by_us(path: Path | str) -> bool:
    """Return whether `path` is a view or a gradebook, which --out may put among the work."""
    folder, name = os.path.split(path)
    return (name in _OUTPUT_NAMES or name.startswith(OUTPUT_MARKERS)) and is_output(folder)


def must_exist(what: str, path: Path) -> None:
    """Raise a UserError that lists the neighbouring names, if nothing is at `path`."""
    if os.path.exists(path):
        return
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []
    choices = [
        printable_line(str(folder / name))
        for name in sorted(names)
        if not archives.is_clutter(name)
    ]
    raise unknown_name_error(what, str(path), choices)


def read_file(path: Path, label: str, limit: int = limits.FILE_BYTES) -> bytes:
    """Return a regular file's bytes, or raise Unreadable. Pipes and devices are never opened."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(say("{label} is not an ordinary file", label=label))
        if status.st_size > limit:
            raise archives.too_large(label)
        return path.read_bytes()
    except OSError as error:
        raise _cannot_open(label, error) from None


def _cannot_open(label: str, error: OSError) -> Unreadable:
    """Return the error for a file or folder that the system would not open."""
    return Unreadable(
        say("{label} can't be opened ({strerror})", label=label, strerror=error.strerror)
    )


@dataclass(frozen=True)
class Submission:
    """The files that were handed in together, with their archives still packed."""

    files: tuple[File, ...]


def read_submission(paths: Sequence[Path]) -> Submission:
    """Read the files and folders as one submission. Raises Unreadable if they exceed a limit."""
    walk = _Walk()
    files: list[File] = []
    for path in paths:
        files += (
            walk.folder(path, "", 0)
            if os.path.isdir(path)
            else walk.file(path, printable_line(path.name))
        )
    return Submission(tuple(files))


def files_of(submission: Submission) -> Iterator[File]:
    """Yield each file of a submission, unpacking archives. Raises Unreadable past a limit."""
    walk = _Walk()
    for label, data in submission.files:
        if isinstance(data, Unreadable):
            yield label, data
        else:
            walk.count_against_limits(1, len(data))
            yield from walk.unpack(data, label, 0)


class _Walk:
    """A walk through one submission, which counts its files and bytes against the limits."""

    def __init__(self) -> None:
        self.files = 0
        self.size = 0

    def count_against_limits(self, files: int, size: int) -> None:
        """Add to the counts of files and bytes, and raise Unreadable if one exceeds its limit."""
        self.files += files
        self.size += size
        if self.files > limits.SUBMISSION_FILES:
            limit = say("{n:,} files", n=limits.SUBMISSION_FILES)
        elif self.size > limits.SUBMISSION_BYTES:
            limit = say("{size} MB unpacked", size=limits.SUBMISSION_BYTES // limits.MB)
        else:
            return
        raise Unreadable(
            say(
                "the submission is over the limit of {limit}; hand in the notebook alone",
                limit=limit,
            )
        )

    def folder(self, path: Path, prefix: str, depth: int) -> Iterator[File]:
        """Yield every file under a folder, with `prefix` before its name. Archives stay packed."""
        if depth > limits.FOLDER_DEPTH:
            raise Unreadable(
                say(
                    "folders are nested past the limit of {limit} levels", limit=limits.FOLDER_DEPTH
                )
            )
        try:
            names = sorted(name for name in os.listdir(path) if not archives.is_clutter(name))
        except OSError as error:
            yield prefix, _cannot_open(prefix or printable_line(path.name), error)
            return
        names = [name for name in names if not is_written_by_us(path / name)]
        self.count_against_limits(len(names), 0)
        for name in names:
            child, label = path / name, prefix + printable_line(name)
            if os.path.islink(child):
                yield label, archives.link_error(label)
            elif not os.path.isdir(child):
                yield from self.file(child, label)
            elif not is_output(child):
                yield from self.folder(child, label + "/", depth + 1)

    def file(self, path: Path, label: str) -> Iterator[File]:
        """Yield one file's label with its bytes, or with the reason why it can't be read."""
        try:
            data = read_file(path, label)
        except Unreadable as reason:
            yield label, reason
            return
        self.count_against_limits(0, len(data))
        yield label, data

    def unpack(self, data: bytes, label: str, depth: int) -> Iterator[File]:
        """Yield the file itself or, if it is an archive, every file inside it."""
        file = io.BytesIO(data)
        if not archives.is_archive(file, label):
            yield label, data
            return
        if depth == limits.ARCHIVE_DEPTH:
            raise Unreadable(
                say(
                    "{label}: archives are nested past the limit of {depth} levels",
                    label=label,
                    depth=depth,
                )
            )
        # Counted before zipfile lists them, which takes seconds for a million.
        if (count := data.count(b"PK\x01\x02")) > limits.CLASS_FILES:
            self.count_against_limits(count, 0)
        try:
            members = archives.members(file, label, limits.SUBMISSION_BYTES - self.size)
        except archives.Oversized as oversized:
            self.count_against_limits(len(oversized.names), oversized.size)
            raise
        except Unreadable as reason:
            yield label, reason
        else:
            yield from self.archive(members, label, depth)

    def archive(self, members: list[archives.Member], label: str, depth: int) -> Iterator[File]:
        """Yield every file among an archive's members, unpacking any archives inside it."""
        for member in members:
            if member.escapes:
                raise archives.leaves_archive(label, member)
        self.count_against_limits(len(members), archives.unpacked_size(members))
        for member in members:
            if member.is_folder:
                continue
            name = f"{label}/{printable_line('/'.join(member.parts))}"
            try:
                data = member.read(name)
            except Unreadable as reason:
                yield name, reason
            else:
                yield from self.unpack(data, name, depth + 1)
