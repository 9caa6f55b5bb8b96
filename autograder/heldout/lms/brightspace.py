"""Brightspace's formats, taken from its help pages and users' scripts, as its source is closed.

Its download has `USERID-FOLDERID - NAME - TIME/`, or files whose names begin so.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from heldout.clock import read_clock
from heldout.importers.listing import Listing
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.lms.base import NUMBER, Column, GradeUpload, Platform, parse_number
from heldout.students.names import folded
from heldout.students.person import Person
from heldout.students.sheets import Rows, Sheet, tidy_cell
from heldout.text import printable_line

_NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<time>(?:(?!- ).)*?(?<!\d)20\d\d(?!\d)(?:(?!- ).)*?)(?: ?- .+)?"
)
# The colon is left out or replaced, since Windows forbids it in a name.
_CLOCK = re.compile(r"(?i)(?P<day>.*) (?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)(?:\s*(?P<half>[ap])m)?")
_DAYS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")
_HEADING = re.compile(
    rf"(?i)(?P<title>.*) Points Grade(?: ?<.*?(?:Max ?Points: ?(?P<most>{NUMBER}).*)?>)?"
)
_KEYS = {"sid": "OrgDefinedId", "login": "Username"}  # the columns that identify a student
_LAST_HEADING = "End-of-Line Indicator"


class Brightspace(Platform):
    name = "Brightspace"

    def recognise(self, listing: Listing) -> bool:
        return any(map(_NAME.fullmatch, listing.tree))

    def is_students_folder(self, folder: Path, assignment: str) -> bool:
        return bool(_NAME.fullmatch(folder.name))

    def take(self, listing: Listing) -> Iterator[FoundSubmission]:
        listing.take(["index.html"])
        # Attempts whose times can't be read have no order. They go together, and content decides.
        attempts = defaultdict(list)
        for match in filter(None, map(_NAME.fullmatch, listing.tree)):
            claim = Claim("brightspace", match["id"], printable_line(match["name"]))
            attempts[claim, _parse_time(match["time"])].append(match[0])
        for (claim, time), names in attempts.items():
            yield FoundSubmission(
                AttemptInfo((claim,), time, names=tuple(names)), listing.take(names)
            )

    def person(self, claim: Claim) -> Person:
        """Return the claim's person. Some schools put the student number before the name."""
        sid, _, name = claim.name.partition(" - ")
        if name and re.fullmatch(r"\w*\d\w*", sid):
            return Person(claim.id, name, (("brightspace", claim.id), ("sid", sid)))
        return super().person(claim)

    def kinds(self, header: list[str], kinds: list[str], below: Rows) -> list[str] | None:
        """Return `kinds` unchanged if the headings are Brightspace's, or else None."""
        has_grades = any(_HEADING.fullmatch(tidy_cell(heading)) for heading in header)
        return kinds if has_grades or folded(_LAST_HEADING) in map(folded, header) else None

    def columns(self, sheet: Sheet) -> list[Column]:
        return [
            Column(
                index,
                heading,
                match["title"],
                parse_number(match["most"] or ""),
                _is_numeric_item(heading),
            )
            for index, heading in sheet.other_columns()
            if (match := _HEADING.fullmatch(heading))
        ]

    def obstacle(self, sheet: Sheet, row: int, column: Column, points: float | None) -> str:
        has_key = any(sheet.field(row, kind).lstrip("#") for kind in _KEYS)
        return "" if has_key else "Brightspace needs an OrgDefinedId or a Username in their row"

    def table(self, upload: GradeUpload) -> list[list[str]]:
        sheet, kinds = upload.sheet, [kind for kind in _KEYS if kind in upload.sheet.kinds]
        heading = sheet.rows[sheet.header][upload.column.index]
        return [
            [*(_KEYS[kind] for kind in kinds), heading, _LAST_HEADING],
            *([*(sheet.field(row, k) for k in kinds), x, "#"] for row, x in upload.cells.items()),
        ]

    def steps(self, upload: GradeUpload, file: str) -> list[str]:
        most = upload.column.maximum
        exceeds = most is not None and any(
            (parse_number(x) or 0) > most for x in upload.cells.values()
        )
        return [
            *["Turn on Can Exceed for the grade item, or Brightspace will cap some totals."]
            * exceeds,
            f"In Brightspace, open Grades, choose Enter Grades and Import, and upload {file}.",
            "Check the preview that Brightspace shows, and import it.",
        ]


PLATFORM = Brightspace()


def _is_numeric_item(heading: str) -> bool:
    """Return whether a column is a numeric item's, and not a pass or fail, or a formula."""
    return not re.search(r"(?i)<(?!Numeric|Max)", heading.rpartition("Points Grade")[2])


def _parse_time(text: str) -> str | None:
    """Convert a time such as `Oct 1, 2026 1130 PM` to ISO 8601, or return None if it is none."""
    match = _CLOCK.fullmatch(text.strip())
    if not match:
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    words = re.sub(r"[,.]", " ", match["day"]).replace("Sept ", "Sep ").split()
    for form in _DAYS:
        try:
            day = datetime.strptime(" ".join(words), form)
            return day.replace(hour=hour, minute=int(match["minute"])).isoformat()
        except ValueError:
            continue
    try:  # only now, since the library that knows other languages is slow to load
        return read_clock(
            f"{match['day']} {hour}:{match['minute']}", in_any_language=True
        ).isoformat()
    except ValueError:
        return None
