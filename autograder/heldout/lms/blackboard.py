"""Blackboard's formats, taken from its help pages and users' scripts, as its source is closed.

Its download has files named `TITLE_USERNAME_attempt_TIME_FILE`, and a receipt for each attempt.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from heldout.errors import UserError
from heldout.importers.listing import Listing, text_of, timestamp
from heldout.importers.model import AttemptInfo, Claim, FoundSubmission
from heldout.lms.base import (
    NUMBER,
    Column,
    GradeUpload,
    Platform,
    parse_number,
    without_formula_prefix,
)
from heldout.students.names import folded, is_personal
from heldout.students.person import Person
from heldout.students.sheets import Rows, Sheet, tidy_cell
from heldout.text import printable_line

# The word for "attempt" is in the teacher's language.
_NAME = re.compile(
    r"(?P<attempt>(?P<owner>.+?_.+?)_(?P<word>[^\W\d_]+)_"
    r"(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d))(?:\.txt|_(?P<file>.+))"
)
# A receipt begins "Name: Student A (username)".
_RECEIPT = re.compile(
    r"[^:：\n]*[:：] *(?P<name>.*?) *\((?P<username>[^()\n]+)\)\s*$", re.MULTILINE
)
# As in `HW1 [Total Pts: 60 Score] |12`, where "Score" is the form in which grades are shown.
_HEADING = re.compile(
    r"(?P<title>.*?) ?(?:\[(?:[^\d\[:]*:(?P<before>[^\d\[]*)|[^\d\[:]*)"
    rf"(?P<most>{NUMBER})(?P<form>[^\[]*)\])? ?\|\d+"
)
_POINTS = ("", "score", "points", "分数", "得分")
_NOT_POINTS = ("percentage", "letter", "text", "complete/incomplete", "百分比", "字母", "文本")


class Blackboard(Platform):
    name = "Blackboard"
    encoding = "utf-8-sig"

    def recognise(self, listing: Listing) -> bool:
        return bool(_attempts(listing))

    def take(self, listing: Listing) -> Iterator[FoundSubmission]:
        attempts = _attempts(listing)
        claims = _claims({name: files[0]["owner"] for name, files in attempts.items()}, listing)
        for files in attempts.values():
            first = files[0]
            listing.take(file[0] for file in files)
            names = tuple(file[0] for file in files if file["file"])
            if not names and not listing.is_whole and len(attempts) > 1:
                continue  # only its receipt was named
            time = timestamp(f"{first['day']} {first['time'].replace('-', ':')}")
            problem = "" if names else "the attempt holds no file; hand in the .ipynb file"
            handin = AttemptInfo((claims[first["owner"]],), time, names=names or (first[0],))
            yield FoundSubmission(handin, listing.take(names), problem)

    def person(self, claim: Claim) -> Person:
        return Person(claim.id, claim.name, (("login", claim.id),))

    def kinds(self, header: list[str], kinds: list[str], below: Rows) -> list[str] | None:
        """Return `kinds` unchanged if the headings are Blackboard's, or else None."""
        has_grades = any(_HEADING.fullmatch(tidy_cell(heading)) for heading in header)
        is_class_list = {"username", "lastaccess", "availability"} <= set(map(folded, header))
        return kinds if has_grades or is_class_list else None

    def student(self, person: Person, cells: Mapping[str, str]) -> Person | None:
        """Return the row's student, or None for an instructor's preview user."""
        return None if cells.get("login", "").endswith("_previewuser") else person

    def columns(self, sheet: Sheet) -> list[Column]:
        return [
            Column(
                index, heading, match["title"], parse_number(match["most"] or ""), _is_points(match)
            )
            for index, heading in sheet.other_columns()
            if (match := _HEADING.fullmatch(heading))
        ]

    def table(self, upload: GradeUpload) -> list[list[str]]:
        """Return the rows to upload, with the usernames and the grades.

        If the username's heading is in another language, keep every column that could be it.
        """
        sheet, header = upload.sheet, upload.sheet.rows[upload.sheet.header]
        rows = {sheet.header: header[upload.column.index].strip()} | upload.cells
        if "login" in sheet.kinds:
            return [[sheet.field(row, "login"), last] for row, last in rows.items()]
        kept = [i for i, heading in enumerate(header) if not _HEADING.fullmatch(tidy_cell(heading))]
        return [
            [*(without_formula_prefix(sheet.cell(row, i)) for i in kept), last]
            for row, last in rows.items()
        ]

    def obstacle(self, sheet: Sheet, row: int, column: Column, points: float | None) -> str:
        is_nameless = "login" in sheet.kinds and not sheet.field(row, "login")
        return "their row has no username, so Blackboard would refuse it" * is_nameless

    def steps(self, upload: GradeUpload, file: str) -> list[str]:
        return [
            f"In Blackboard's Grade Center, choose Work Offline and Upload, and upload {file}.",
            "Check the column that Blackboard shows, and submit it.",
        ]


PLATFORM = Blackboard()


def _is_points(heading: re.Match[str]) -> bool | None:
    """Return whether a column shows points, or None if its heading leaves that in doubt.

    A calculated total, which has words before its maximum, does not.
    """
    form = (heading["form"] or "").strip().casefold()
    if form in _NOT_POINTS or (heading["before"] or "").strip():
        return False
    return True if form in _POINTS else None


def _attempts(listing: Listing) -> dict[str, list[re.Match[str]]]:
    """Return the names that Blackboard made, parsed and grouped by attempt."""
    attempts = defaultdict(list)
    for match in filter(None, map(_NAME.fullmatch, listing.tree)):
        receipt = match["attempt"] + ".txt"
        if (
            match["word"] == "attempt"
            or listing.platform == "blackboard"
            or receipt in listing.tree
            or os.path.isfile(listing.root / receipt)
        ):
            attempts[match["attempt"]].append(match)
    return attempts


def _claims(owners: dict[str, str], listing: Listing) -> dict[str, Claim]:
    """Return the claim for each `TITLE_USERNAME` in `owners`, which has one for each attempt.

    Both parts may hold underscores, so the receipts are read first to find the username.
    """
    claims = {}
    for attempt, owner in owners.items():
        said = _RECEIPT.match(text_of(listing.root / f"{attempt}.txt")[:1000])
        if said and owner.endswith("_" + said["username"]):
            claims[owner] = Claim(
                "blackboard", printable_line(said["username"]), printable_line(said["name"])
            )
    titles = {owner.removesuffix(claim.id) for owner, claim in claims.items()}
    if not titles and len(set(owners.values())) > 1:
        shared = os.path.commonprefix(list(owners.values()))
        titles = {shared[: shared.rfind("_") + 1]}
    for owner in set(owners.values()) - claims.keys():
        claims[owner] = Claim("blackboard", printable_line(_username(owner, titles, listing)))
    return claims


def _username(owner: str, titles: Collection[str], listing: Listing) -> str:
    """Find the username in `TITLE_USERNAME`, by the roster or else by the known titles."""
    pieces = owner.split("_")
    endings = ["_".join(pieces[start:]) for start in range(1, len(pieces))]
    for ending in endings:
        if listing.match(Claim("blackboard", ending)).students:
            return ending
    for ending in endings:
        if owner.removesuffix(ending) in titles:
            return ending
    if not any(
        is_personal(piece, listing.assignment) and not piece.isdigit() for piece in pieces[1:-1]
    ):
        return pieces[-1]
    if not listing.may_ask:
        return owner
    raise UserError(
        f"can't tell where the username begins in {printable_line(owner)}; "
        "put Blackboard's .txt receipt "
        "beside the file, or add --roster or --student ID"
    )
