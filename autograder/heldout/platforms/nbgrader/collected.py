"""Reading the folders that nbgrader has collected, and the receipts in them."""

import os
from pathlib import Path

from nbgrader.utils import parse_utc

from heldout.errors import Unreadable, UserError
from heldout.files import write_atomically
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.text import printable_line
from heldout.uploads.submission import read_file

# The receipts: `nbgrader submit` adds these files, and releasing feedback needs them.
TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"
_RECEIPT_BYTES = 1000


def collected_attempt(student: str, folder: Path) -> FoundSubmission:
    """Return the attempt in a student's collected folder, with the time in its timestamp.txt.

    Raises UserError if that time can't be read, since late work would otherwise pass as on time.
    """
    path, time = folder / TIMESTAMP, None
    if os.path.lexists(path):
        try:
            collected = parse_utc(read_receipt(path).decode().strip())
            time = f"{collected.isoformat(timespec='seconds')}+00:00"
        except (ValueError, OverflowError):
            raise UserError(
                f"{path} holds no time; write one in plain ASCII, such as 2027-03-01 12:00:00 UTC"
            ) from None
    return FoundSubmission(
        AttemptInfo((Claim("nbgrader", printable_line(student)),), time, names=(student,)),
        (folder,),
    )


def copy_receipts(source: Path, target: Path) -> None:
    """Copy a submission's timestamp and secret to `target`, and remove any that it lacks.

    Nothing else is copied, since formgrader would serve a student's HTML as its own.
    """
    for name in (TIMESTAMP, SECRET):
        if text := read_receipt(source / name):
            write_atomically(target / name, text)
        else:
            (target / name).unlink(missing_ok=True)


def read_receipt(path: Path) -> bytes:
    """Return a receipt's bytes, or b"" if it is missing, a link, too large or not ASCII."""
    try:
        data = b"" if path.is_symlink() else read_file(path, path.name, _RECEIPT_BYTES)
    except Unreadable:
        return b""
    return data if data.isascii() else b""
