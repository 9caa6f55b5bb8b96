"""Keeping the bytes that were handed in, and getting them back."""

import hashlib
import re
from pathlib import Path

import msgspec

from heldout.encoding import from_json, packed_json
from heldout.errors import Unreadable, UserError
from heldout.files import write_atomically
from heldout.gradebook.database import Gradebook, to_json
from heldout.messages import Translatable
from heldout.uploads.submission import Submission, files_of


class _File(msgspec.Struct, omit_defaults=True):
    """One file of a stored submission: its name, and its digest or why it could not be read."""

    name: str
    sha256: str = ""
    problem: Translatable = ""  # why its bytes could not be had


def add_submission(book: Gradebook, submission: Submission) -> str:
    """Store a submission's files, and return its id, which the same files always get."""
    files = [
        _File(name, problem=data.reason)
        if isinstance(data, Unreadable)
        else _File(name, hashlib.sha256(data).hexdigest())
        for name, data in submission.files
    ]
    key = _sha256(to_json(files))
    if not book.value("SELECT 1 FROM submissions WHERE id = ?", key):
        content = _sha256(to_json(sorted(file.sha256 or file.problem for file in files)))
        with book.transaction(durable=False):
            for _, data in submission.files:
                if isinstance(data, bytes):
                    book.add_file(data)
            book.add("submissions", id=key, content=content, files=packed_json(files).decode())
    return key


def _stored_files(book: Gradebook, key: str) -> list[_File]:
    """Return the list of files of the submission whose id is `key`."""
    listing = book.value("SELECT files FROM submissions WHERE id = ?", key)
    return from_json(listing, list[_File])


def file_digests(book: Gradebook, key: str) -> list[str]:
    """Return the SHA-256 of each of a submission's files, as it was handed in."""
    return [file.sha256 for file in _stored_files(book, key) if file.sha256]


def stored_submission(book: Gradebook, key: str) -> Submission:
    """Load the submission whose id is `key`, with its files' bytes."""
    return Submission(
        tuple(
            (file.name, book.file(file.sha256) if file.sha256 else Unreadable(file.problem))
            for file in _stored_files(book, key)
        )
    )


def write_out(book: Gradebook, key: str, graded: str, target: Path) -> list[Path]:
    """Write a submission's files to disk, and return their paths.

    If `target` is a folder it gets them all, as handed in. Otherwise it gets the file whose SHA-256
    is `graded`, or else the only file.
    """
    submission = stored_submission(book, key)
    kept = [(name, data) for name, data in submission.files if isinstance(data, bytes)]
    if target.is_dir():
        files = {target.joinpath(*_safe_parts(name)): data for name, data in kept}
    elif graded:
        inside = (data for _, data in files_of(submission) if isinstance(data, bytes))
        files = {target: next(d for d in inside if hashlib.sha256(d).hexdigest() == graded)}
    elif len(kept) == 1:
        files = {target: kept[0][1]}
    else:
        raise UserError(f"none of its {len(kept)} files was graded; name a folder to get them all")
    for path, data in files.items():
        if path.exists() and path.read_bytes() != data:
            raise UserError(f"{path} exists already; choose another name")
    for path, data in files.items():
        write_atomically(path, data, private=True)
    return list(files)


def _safe_parts(name: str) -> list[str]:
    """Split a student's file name into safe parts. It may come from a system with other rules."""
    return [re.sub(r'[\\:*?"<>|]|^\.*$', "_", part) for part in name.split("/")]


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
