"""Reading and writing `translated.txt`, which says which English each section translates."""

import re
from typing import NamedTuple

from heldout.course.folder import AssignmentFolder, read_source
from heldout.files import write_atomically

_FILE = "translated.txt"
_HEADER = (
    "# Format 1. For each section, a digest of the English, and then of the translation's "
    "formulas, numbers and options."
)
_LINE = re.compile(r"^(\w+\.md) +(\w+)(?: +(\w+))? *(.*)", re.MULTILINE)


class RecordedSection(NamedTuple):
    """One line of `translated.txt`, which describes one section."""

    file: str
    english: str  # Section.digest
    facts: str  # the translation's Section.facts_digest; empty until it is declared done
    heading: str  # for a person who reads the file


def read_record(folder: AssignmentFolder) -> list[RecordedSection]:
    """Return the lines of a translation's `translated.txt`, or [] if it has none."""
    path = folder.prose / _FILE
    return [
        RecordedSection(*line) for line in _LINE.findall(read_source(path) if path.exists() else "")
    ]


def write_record(folder: AssignmentFolder, record: list[RecordedSection]) -> None:
    """Replace a translation's `translated.txt` with these lines."""
    lines = [_HEADER, *(" ".join(filter(None, line)) for line in record), ""]
    write_atomically(folder.prose / _FILE, "\n".join(lines).encode())
