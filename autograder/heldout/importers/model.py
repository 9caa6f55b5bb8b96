"""What the importers hand to the gradebook. All but Found are stored as JSON."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from heldout.messages import Translatable

# The schemes of names that a person typed, of which one student may well use several.
TYPED = ("file", "unnamed", "roster")


class Claim(Struct, frozen=True):
    """Whom a download says that a file belongs to."""

    # Whose numbering `id` follows: a platform's name, "canvas anonymous", or one of
    #   "file"     a name that someone typed
    #   "unnamed"  a lone file or folder that is named only after the assignment or the draft
    #   "roster"   exactly a student's id, as a person gave it
    scheme: str
    id: str  # the student's id where there is no roster
    name: str = ""
    email: str = ""
    folders: tuple[str, ...] = ()  # around an unnamed file, the nearest first


class Handin(Struct, frozen=True):
    """One attempt, as its download describes it."""

    claims: tuple[Claim, ...]  # several for a team
    submitted_at: str | None = None  # ISO 8601, without a zone where the platform gives none
    late: bool = False
    order: int = 0  # a platform's own increasing number, where it gives no time
    notes: tuple[Translatable, ...] = ()  # shown to the student
    names: tuple[str, ...] = ()  # the download's own names for its files or folders


@dataclass(frozen=True)
class Found:
    """An attempt and where its files lie. With no paths and no problem, nothing was handed in."""

    handin: Handin
    paths: tuple[Path, ...]  # the files, folders and archives that together make it up
    problem: str = ""  # why it is unreadable, where that is known already


class Student(Struct, frozen=True):
    """A row of the roster."""

    id: str
    name: str
    # Every id of theirs after its kind: sid, id, canvas, login, email or participant.
    keys: tuple[tuple[str, str], ...]
    group: str = ""  # their team in Moodle
    alias: str = ""  # the word that stands for their name while Moodle's marking is blind
