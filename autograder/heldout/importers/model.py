"""The types that importers hand to the gradebook. All but `FoundSubmission` are stored."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from heldout.messages import Translatable
from heldout.students.person import Person

if TYPE_CHECKING:
    from heldout.lms.base import Platform

# The schemes of names that a person typed, of which one student may well use several.
TYPED_SCHEMES = ("file", "unnamed", "roster")


class Claim(Struct, frozen=True):
    """A download's statement of whom a file belongs to."""

    # Whose numbering `id` follows: a platform's key, which a word of its own may follow, or one of
    #   "file"     a name that someone typed
    #   "unnamed"  a lone file or folder that is named only after the assignment or the draft
    #   "roster"   exactly a student's id, as a person gave it
    scheme: str
    id: str  # the student's id where there is no roster
    name: str = ""
    email: str = ""
    folders: tuple[str, ...] = ()  # around an unnamed file, the nearest first

    @property
    def person(self) -> Person:
        """Return the person whom the claim describes, for matching against the class."""
        match self.scheme:
            case "unnamed":
                place = ("unnamed", "/".join([*reversed(self.folders), self.id]))
                return Person(self.id, "", (place, *(("folder", f) for f in self.folders)))
            case "gradescope":  # some have no student number there, and others no email
                number = "" if self.id in (self.email, self.name) else self.id
                ids = [each for each in (("sid", number), ("email", self.email)) if each[1]]
                return Person(self.id, self.name, tuple(ids or [("file", self.id)]))
        if platform := self.platform:
            return platform.person(self)
        return Person(self.id, self.name, (("file", self.id),))

    @property
    def platform(self) -> "Platform | None":
        """Return the learning platform whose download made the claim, if one did."""
        if self.scheme in TYPED_SCHEMES:
            return None
        from heldout.lms import platform_of_scheme  # imported here, to avoid an import cycle

        return platform_of_scheme(self.scheme)


class AttemptInfo(Struct, frozen=True):
    """A download's description of one attempt: whose it is said to be, and when it came."""

    claims: tuple[Claim, ...]  # several for a team
    submitted_at: str | None = None  # ISO 8601, without a zone where the platform gives none
    late: bool = False
    order: int = 0  # a platform's own increasing number, where it gives no time
    notes: tuple[Translatable, ...] = ()  # shown to the student
    names: tuple[str, ...] = ()  # the download's own names for its files or folders


@dataclass(frozen=True)
class FoundSubmission:
    """An attempt and where its files lie. With no paths and no problem, nothing was handed in."""

    handin: AttemptInfo
    paths: tuple[Path, ...]  # the files, folders and archives that together make it up
    problem: str = ""  # why it is unreadable, where that is known already
