"""The names and paths of the files in the unpacked zip. The two shell scripts repeat them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heldout.course.folder import AssignmentFolder

ZIP_FORMAT = 1

# These are at the top of the zip, which is unpacked into source/.
ENGINE = "engine"
COURSE = "course"
ASSIGNMENT = "assignment.txt"
LANGUAGE = "language.txt"
UNFINISHED = "unfinished.json"
OVERTIME = "overtime.json"

# Staff's uploads include this file, which says when the work was collected. Grading ignores it,
# since its name ends like that of nbgrader's timestamp.txt.
TIMESTAMP = "heldout-timestamp.txt"


@dataclass(frozen=True)
class Layout:
    """The paths in Gradescope's /autograder, or in the imitation of it that `otter run` makes."""

    root: Path

    @property
    def source(self) -> Path:
        return self.root / "source"

    @property
    def submission(self) -> Path:
        return self.root / "submission"

    @property
    def metadata(self) -> Path:
        return self.root / "submission_metadata.json"

    @property
    def results(self) -> Path:
        return self.root / "results" / "results.json"

    @property
    def jail(self) -> str:
        """Return the sandbox's root folder that setup.sh built, or "" if setup.sh has not run."""
        jail = self.source / "jail"
        return str(jail) if jail.is_dir() else ""

    @property
    def folder(self) -> "AssignmentFolder":
        """Return the folder of the zip's assignment, in the language that it was built for."""
        # This loads numpy, which should wait until the sandbox has been started.
        from heldout.course.folder import AssignmentFolder, Course

        name, language = (
            (self.source / file).read_text(encoding="utf-8") for file in (ASSIGNMENT, LANGUAGE)
        )
        return AssignmentFolder(Course(self.source / COURSE), name, language)
