"""What the importers hand to the gradebook."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Entry:
    """One student's place in a class, before anything is read."""

    student: str  # unique within the class
    paths: tuple[Path, ...]  # files, folders or zips that together make up the submission
    name: str = ""
    late: bool = False
    submitted_at: str | None = None  # ISO 8601
    status: Literal["found", "missing", "unmatched", "unreadable"] = "found"
    reason: str | None = None  # for every status but "found"
    notes: tuple[str, ...] = ()
