"""The interface that each learning platform implements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from heldout.importers.listing import Listing
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.students.person import Person
from heldout.students.sheets import Dialect, Sheet

NUMBER = r"\d+(?:[.,]\d+)*"


def parse_number(cell: str) -> float | None:
    """Return the number in a cell, whose last point or comma is the decimal mark."""
    if not re.fullmatch(NUMBER, cell):
        return None
    *whole, fraction = re.split("[.,]", cell)
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)


def without_formula_prefix(name: str) -> str:
    """Return a student's name without leading characters that would start a formula."""
    return name.lstrip("=+-@ ")


@dataclass(frozen=True)
class Column:
    """A column that can take grades."""

    index: int
    heading: str
    title: str | None  # without its id and maximum; None for the grade of a one-assignment sheet
    maximum: float | None = None
    is_points: bool | None = True  # None if the sheet leaves that in doubt
    is_new: bool = False


@dataclass(frozen=True)
class GradeUpload:
    """The grades that an export sends to a platform, with their sheet and column."""

    sheet: Sheet
    column: Column
    cells: dict[int, str]  # the grades, by their rows in `Sheet.rows`
    is_outdated: bool  # the sheet lacks some grade that an earlier export sent


class Platform(Dialect, ABC):
    """One platform's download, roster, sheet of grades and feedback.

    `Dialect` has the part that recognises its sheet and reads the students from it.
    """

    name: str
    rank = 0  # platforms are tried from the lowest; less distinctive files and sheets rank higher
    encoding = "utf-8"  # of the file that is uploaded to it
    excused = ""  # the cell that excuses a student in an upload, if the platform has one
    has_late_policy = False  # it may take a penalty off an uploaded grade
    has_group_comments = False  # it shows one student's feedback to their whole team

    @property
    def key(self) -> str:
        """Return the platform's name in lower case, which claims store, so it must never change."""
        return self.name.lower()

    # Reading the platform's download.

    @abstractmethod
    def recognise(self, listing: Listing) -> bool:
        """Return whether the platform named anything in the listing."""

    @abstractmethod
    def take(self, listing: Listing) -> Iterator[FoundSubmission]:
        """Yield the attempts that the platform named, and take their names out of the listing."""

    def is_students_folder(self, folder: Path, assignment: str) -> bool:
        """Return whether the platform made `folder` for one student."""
        return False

    def person(self, claim: Claim) -> Person:
        """Return the person whom one of the platform's claims describes."""
        return Person(claim.id, claim.name, ((self.key, claim.id),))

    def is_teams_file(self, claim: Claim, student: Person) -> bool:
        """Return whether a file that came under `student`'s id looks like a team's work."""
        return False

    # Filling in the platform's sheet of grades.

    @abstractmethod
    def columns(self, sheet: Sheet) -> list[Column]:
        """Return the columns of the platform's sheet that hold grades."""

    def obstacle(self, sheet: Sheet, row: int, column: Column, points: float | None) -> str:
        """Return why the platform would skip or refuse a grade, or "" if it would not.

        `points` is None for excused work.
        """
        return ""

    @abstractmethod
    def table(self, upload: GradeUpload) -> list[list[str]]:
        """Return the rows of the file to upload, header first, with no more than it needs."""

    @abstractmethod
    def steps(self, upload: GradeUpload, file: str) -> list[str]:
        """Return what to do in the platform to upload the table, which is in `file`."""

    # Sending feedback through the platform.

    def feedback_files(
        self, work: Mapping[Person, Sequence[AttemptInfo]], assignment: str
    ) -> dict[str, list[Person]] | None:
        """Return the name for each page in the zip of feedback, with the rows that would get it.

        `work` has the attempts of every row of the sheet. A platform that takes no feedback returns
        None.
        """
        return None

    def feedback_step(self, file: str) -> str:
        """Return what to do in the platform to upload the zip, after the grades."""
        raise NotImplementedError
