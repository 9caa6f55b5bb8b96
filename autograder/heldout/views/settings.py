"""The names in a results folder, and the file that says which assignment it shows."""

from pathlib import Path

import msgspec

from heldout.errors import UserError, too_new_error
from heldout.files import write_atomically

GRADES, REPORT, FEEDBACK = "grades.csv", "report/index.html", "feedback"
SETTINGS_FORMAT = 1

_SETTINGS_FILE = ".heldout-views.json"


class FolderSettings(msgspec.Struct):
    """The settings of a results folder: which assignment it shows, and how."""

    assignment: str
    feedback: bool = False  # once asked for, it is kept up to date
    hidden: bool = False  # feedback shows hidden cases
    format: int = SETTINGS_FORMAT


def read_settings(folder: Path) -> FolderSettings | None:
    """Return a results folder's settings, or None if it has none."""
    path = folder / _SETTINGS_FILE
    try:
        settings = msgspec.json.decode(path.read_bytes(), type=FolderSettings)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged; grade into a new folder beside {folder}") from None
    if settings.format > SETTINGS_FORMAT:
        raise too_new_error(folder)
    return settings


def write_settings(folder: Path, settings: FolderSettings) -> None:
    write_atomically(folder / _SETTINGS_FILE, msgspec.json.encode(settings))
