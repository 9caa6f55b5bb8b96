"""Learning platforms: their downloads, their sheets of grades and their feedback.

Each has one module here, and nothing else knows a platform by name. Start reading at `base.py`. To
add a platform, subclass `Platform` in a new module, and call the instance `PLATFORM`.
"""

import importlib
import pkgutil
from pathlib import Path

from heldout.lms.base import Platform
from heldout.students import roster, sheets
from heldout.students.person import Person
from heldout.students.sheets import Sheet

_MODULES = (each.name for each in pkgutil.iter_modules(__path__) if each.name != "base")
_FOUND: list[Platform] = [importlib.import_module(f"{__name__}.{n}").PLATFORM for n in _MODULES]
# By the name that --from takes, in the order in which they are tried.
PLATFORMS = {each.key: each for each in sorted(_FOUND, key=lambda each: each.rank)}


def platform_of_scheme(scheme: str) -> Platform | None:
    """Return the platform whose download made a claim with that scheme, if any did."""
    return PLATFORMS.get(scheme.partition(" ")[0])


def platform_of_sheet(sheet: Sheet) -> Platform | None:
    """Return the platform that a sheet is from, or None for an instructor's own."""
    return sheet.dialect if isinstance(sheet.dialect, Platform) else None


def read_sheets(data: bytes, name: str) -> list[Sheet]:
    """Return the sheets in a file, each read as its platform writes it. Raises Unreadable."""
    return sheets.sheets_in(data, name, list(PLATFORMS.values()))


def read_roster(path: Path) -> dict[str, Person]:
    """Return the students of a roster that is any platform's sheet, or an instructor's own."""
    return roster.students_in(path, list(PLATFORMS.values()))
