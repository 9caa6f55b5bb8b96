"""Reading and writing `heldout.json`, which has heldout's settings for an nbgrader course."""

from pathlib import Path

import msgspec

from heldout.course.folder import AssignmentFolder, Course, find_course, read_source
from heldout.errors import UserError, too_new_error
from heldout.files import write_atomically

SETTINGS_FILE = "heldout.json"
SETTINGS_FORMAT = 1


class CourseSettings(msgspec.Struct, kw_only=True):
    """The contents of `heldout.json`.

    An empty string leaves that setting at its default. Paths may be relative to the course.
    """

    format: int = SETTINGS_FORMAT
    course: str = ""  # empty for the bundled one
    course_id: str = ""
    exchange: str = ""
    timezone: str = ""
    language: str = ""  # empty for English
    # For each assignment, a digest of each file as it was written into source/.
    assignments: dict[str, dict[str, str]] = {}
    # For each, the version of its tests and points when those files were written.
    versions: dict[str, str] = {}
    # For each, the language of those files. Naming assignments changes only theirs.
    languages: dict[str, str] = {}

    def holds_back(self, assignment: str, version: str) -> bool:
        """Return whether upgrading heldout has changed a bundled assignment since it was set up.

        Nobody chose that change, so it is held back and takes no score away until the instructor
        asks for it.
        """
        return not self.course and self.versions.get(assignment) != version

    def find_course(self, root: Path) -> Course:
        """Return the heldout course that the nbgrader course at `root` gets assignments from."""
        return find_course(root / self.course if self.course else None)


def held_back_advice(assignment: str, root: Path) -> str:
    """Return what to tell an instructor whose bundled assignment has changed since set-up."""
    return (
        f"heldout's own {assignment} has changed since it was set up here. Any scores given so "
        f"far stand. To move everyone to the new one, run: heldout nbgrader {root} {assignment}."
        " To finish on the old one, give --course a copy that the older heldout's 'init' made"
    )


def read_nbgrader_settings(root: Path) -> CourseSettings:
    """Return the settings of the nbgrader course at `root`, or the defaults if it has none."""
    path = root / SETTINGS_FILE
    if not path.exists():
        return CourseSettings()
    try:
        settings = msgspec.json.decode(read_source(path), type=CourseSettings)
    except msgspec.DecodeError as error:
        raise UserError(
            f"{path} is damaged ({error}); move it away and run 'heldout nbgrader' with its options"
        ) from None
    if settings.format > SETTINGS_FORMAT:
        raise too_new_error(path)
    return settings


def write_nbgrader_settings(root: Path, settings: CourseSettings) -> None:
    data = msgspec.json.format(msgspec.json.encode(settings))
    write_atomically(root / SETTINGS_FILE, data + b"\n")


def managed_folder(root: str, assignment: str) -> AssignmentFolder | None:
    """Return an assignment's folder in its released language, or None if it is not heldout's.

    Stock nbgrader handles the instructor's own assignments.
    """
    settings = read_nbgrader_settings(Path(root))
    if assignment not in settings.assignments:
        return None
    folder = settings.find_course(Path(root)).assignment(assignment)
    return released_in(folder, settings.languages.get(assignment, ""))


def released_in(english: AssignmentFolder, language: str) -> AssignmentFolder:
    """Return an assignment's folder in `language`, or in English if it has no such translation."""
    return next((each for each in english.translations if each.language == language), english)
