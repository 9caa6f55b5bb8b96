"""Canvas's formats, from its content_zipper.rb, gradebook_exporter.rb and gradebook_importer.rb.

Its download has files named `NAME[_LATE]_USERID_ATTACHMENTID_FILE`, side by side.
While marking is anonymous they are named `[LATE_]anon_ANONYMOUSID_ATTACHMENTID_FILE`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from heldout.errors import UserError
from heldout.importers.listing import Listing, holds_work, work_files_at
from heldout.importers.model import TYPED_SCHEMES, AttemptInfo, Claim, FoundSubmission
from heldout.lms.base import Column, GradeUpload, Platform, parse_number, without_formula_prefix
from heldout.students.names import (
    folded,
    is_personal,
    may_be_called,
    may_be_work,
    names_assignment,
    stem,
)
from heldout.students.person import Person
from heldout.students.roster import bare_id, listed_students
from heldout.students.sheets import Rows, Sheet, tidy_cell
from heldout.text import printable_line

_FILE = r"(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?:text|link)\.html)"
_NAMED = re.compile(r"(?P<late>_(?:LATE|late))?_(?P<id>[1-9]\d*)_" + _FILE)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})_" + _FILE)
# This many files that fit Canvas's pattern make a download, whatever else the folder holds.
_SURELY_A_DOWNLOAD = 5
_YEAR = re.compile(r"20[2-4]\d")
# Canvas adds -1, -2... to a name that the student has used before, and browsers add (1).
_COPY_NUMBERS = re.compile(r"(?:-\d{1,3}| ?\(\d{1,3}\))+(?=(?:\.\w+)+$)")
_ID_DIGITS = 3  # a shorter number is more likely a team's, as in Team_1
_TWO_IDS = re.compile(r"_(?:\d{3,}_\d+|\d+_\d{3,})(?:_|$)")
_HEADING = re.compile(r"(?P<title>.*?) ?\(\d+\)")
_FEEDBACK_SUFFIXES = (".ipynb", ".zip", ".html", ".py", ".txt")  # those that we write, best first


@dataclass(frozen=True)
class _File:
    """One way to parse the name of a file in Canvas's download."""

    name: str  # in the download
    claim: Claim
    late: bool
    attachment: int  # 0 for a text or a link
    file: str  # as the student called it


class Canvas(Platform):
    name = "Canvas"
    rank = 1  # another platform's file can have two numbers in its name
    headings = {"canvasid": "canvas", "canvasuserid": "canvas"}
    excused = "EX"
    has_late_policy = has_group_comments = True

    def recognise(self, listing: Listing) -> bool:
        return bool(_canvas_files(listing))

    def take(self, listing: Listing) -> Iterator[FoundSubmission]:
        # An attempt's files share its late flag, so different flags come from different downloads.
        together = defaultdict(list)
        for upload in sorted(_canvas_files(listing), key=lambda upload: upload.attachment):
            together[upload.claim.scheme, upload.claim.id, upload.late].append(upload)
        for uploads in together.values():
            earlier = [
                old for old in uploads if any(_replaces(new, old, listing) for new in uploads)
            ]
            for attempt in (*([old] for old in earlier), [u for u in uploads if u not in earlier]):
                last, names = attempt[-1], tuple(upload.name for upload in attempt)
                handin = AttemptInfo(
                    (last.claim,), late=last.late, order=last.attachment, names=names
                )
                yield FoundSubmission(handin, listing.take(names))

    def person(self, claim: Claim) -> Person:
        if claim.scheme == "canvas anonymous":
            return Person("", "", (("anonymous", claim.id),))
        return super().person(claim)

    def is_teams_file(self, claim: Claim, student: Person) -> bool:
        """Return whether a file has the student's id but another name, as a team's file does."""
        names = student.names if claim.scheme == "canvas" else []
        return bool(names) and not any(may_be_called(name, claim.name) for name in names)

    def kinds(self, header: list[str], kinds: list[str], below: Rows) -> list[str] | None:
        """Recognise Canvas's gradebook by its SIS columns or, if they were cut, by the rest."""
        words = set(map(folded, header))
        has_assignment = any(_HEADING.fullmatch(tidy_cell(heading)) for heading in header)
        has_basic_columns = has_assignment and {"student", "id", "section"} <= words
        if not has_basic_columns and not {"sisuserid", "sisloginid"} & words:
            return None
        return ["canvas" if kind == "id" else kind for kind in kinds]

    def student(self, person: Person, cells: Mapping[str, str]) -> Person | None:
        """Return the row's student, or None for the Test Student and for Points Possible."""
        if "sis" in cells or "sid" in cells:
            return person
        # Canvas translates the name of its Test Student, whose login is always a long hash.
        has_hashed_login = re.fullmatch("[0-9a-f]{32,}", cells.get("login", ""))
        is_points_possible = cells.keys() <= {"name", "first", "last"}  # in any language
        is_named_test = folded(person.name) in ("studenttest", "teststudent")
        return None if has_hashed_login or is_named_test or is_points_possible else person

    def columns(self, sheet: Sheet) -> list[Column]:
        # The row of Points Possible comes before the students.
        above = range(sheet.header + 1, min(listed_students(sheet), default=0))
        columns = []
        for index, heading in sheet.other_columns():
            numbers = (parse_number(sheet.cell(row, index)) for row in above)
            most = next((each for each in numbers if each is not None), None)
            if (match := _HEADING.fullmatch(heading)) or most is not None:
                columns.append(Column(index, heading, match["title"] if match else heading, most))
        return columns

    def obstacle(self, sheet: Sheet, row: int, column: Column, points: float | None) -> str:
        if sheet.cell(row, column.index) == "N/A":
            return "the sheet says N/A: Canvas has not assigned it to them, or hides who they are"
        if not sheet.field(row, "canvas"):
            return "their row has no ID, so Canvas might take a namesake; export its sheet again"
        return ""

    def table(self, upload: GradeUpload) -> list[list[str]]:
        """Return the rows to upload, with the names, ids and grades.

        Canvas finds each student by the ID. The row of Points Possible is left out, since it would
        set the maximum.
        """
        sheet, rows = upload.sheet, []
        for row, grade in upload.cells.items():
            name = sheet.field(row, "name") or sheet.field(row, "last")
            user = bare_id(sheet.field(row, "canvas"))
            rows.append([without_formula_prefix(name), user, "", grade.replace(",", ".")])
        return [["Student", "ID", "Section", upload.column.heading], *rows]

    def steps(self, upload: GradeUpload, file: str) -> list[str]:
        return [
            f"In Canvas, open Grades, choose Import, and upload {file}.",
            "Check the changes that Canvas shows, and save them. It leaves out those whose "
            "enrolment has ended, or whose grading period is closed.",
        ]

    def feedback_files(
        self, work: Mapping[Person, Sequence[AttemptInfo]], assignment: str
    ) -> dict[str, list[Person]]:
        return {name: [row] for row in work if (name := _feedback_name(row, work[row]))}

    def feedback_step(self, file: str) -> str:
        return (
            f"On the assignment's page, choose Re-Upload Submissions, and upload {file}. Do that "
            "once: each upload adds another comment."
        )


PLATFORM = Canvas()


def _possible_parses(name: str) -> list[_File]:
    """Return each way to parse a file's name, since a group's name may hold numbers too.

    So may the student's own name for the file.
    """
    if match := _ANONYMOUS.fullmatch(name):
        found = [(Claim("canvas anonymous", match["id"]), match)]
    else:
        matches = (_NAMED.fullmatch(name, start) for start, c in enumerate(name) if c == "_")
        found = [
            (Claim("canvas", m["id"], printable_line(name[: m.start()])), m) for m in matches if m
        ]
        # After two ids comes the student's own name for the file, which may imitate Canvas's.
        found = [each for each in found if not _TWO_IDS.search(each[0].name)] or found[:1]
    late = [(claim, match) for claim, match in found if match["late"]]
    return [
        _File(name, claim, bool(match["late"]), int(match["attachment"] or 0), match["file"] or "")
        for claim, match in late[:1] or found
    ]


def _parse_all(listing: Listing) -> list[_File]:
    """Parse each file's name, preferring an id that is on the roster, and then a long one."""
    named = [_possible_parses(name) for name, below in listing.tree.items() if below is None]
    digits = min([_ID_DIGITS, *(len(each[0].claim.id) for each in named if len(each) == 1)])

    def likelihood(file: _File) -> tuple[bool, bool, bool]:
        """Return a sort key that is higher for a likelier parse."""
        match = listing.match(file.claim)
        owners = [listing.roster.people[key] for key in match.students if match.by == "identifier"]
        is_own = any(not PLATFORM.is_teams_file(file.claim, owner) for owner in owners)
        is_long = min(len(file.claim.id), len(str(file.attachment or file.claim.id))) >= digits
        return is_own, bool(owners), is_long

    return [max(each, key=likelihood) if each[1:] else each[0] for each in named if each]


def _feedback_name(row: Person, handins: Sequence[AttemptInfo]) -> str:
    """Return the name by which Canvas attaches feedback to this student's work, or "".

    It is made from the name of a file that this very user uploaded.
    """
    for handin in reversed(handins):
        files = (
            file for name in handin.names for file in _possible_parses(name) if file.attachment
        )
        own = [file for file in files if file.claim.id in row.values("canvas")]
        own = [
            f for f in own if f.claim in handin.claims or handin.claims[0].scheme in TYPED_SCHEMES
        ]
        for suffix in _FEEDBACK_SUFFIXES:
            for file in (file for file in own if file.name.lower().endswith(suffix)):
                # Canvas takes the first two numbers for the ids, and skips a last piece "link...".
                owner = re.sub(r"(?<![^_])\d+(?![^_])", r"n\g<0>", file.claim.name)
                name = f"{owner}{'_LATE' * file.late}_{file.claim.id}_{file.attachment}_{file.file}"
                return re.sub(r"[/\\]|(?<=_)(?=link[^_]*$)", "-", name)
    return ""


def _canvas_files(listing: Listing) -> list[_File]:
    """Return the files that Canvas named, and not those that a person typed two numbers into.

    Raises UserError if that is in doubt, and the user has not said whose the files are.
    """
    uploads = _parse_all(listing)
    if listing.platform == "canvas":
        return uploads
    # Nobody types Canvas's own words, so they vouch for all the files of that student.
    certain = {u.claim for u in uploads if (u.late and "_LATE_" in u.name) or not u.claim.name}
    uploads = [u for u in uploads if u.claim in certain or not _looks_typed(u, listing.assignment)]
    if not _are_most_of_the_work(uploads, listing):
        return [upload for upload in uploads if upload.claim in certain]
    claims = {upload.claim for upload in uploads}
    if claims == certain:
        return uploads
    is_vouched = bool(certain) or any(listing.match(claim).students for claim in claims)
    if not is_vouched and all(listing.on_roster(str(upload.attachment)) for upload in uploads):
        return []  # the second numbers are the students' ids
    if not _are_consistent(uploads):
        # Too much of it is like Canvas to be passed over.
        is_in_doubt = is_vouched or len({claim.id for claim in claims}) > 2
    elif is_vouched:
        return uploads
    elif _are_several_peoples(uploads, listing.assignment):
        is_in_doubt = False
    elif all(_YEAR.fullmatch(claim.id) for claim in claims):
        is_in_doubt = True  # taking a year for an id would give one student everybody's files
    else:
        return uploads
    if is_in_doubt and listing.may_ask:
        raise UserError(
            f"can't tell whether Canvas or a person named {printable_line(uploads[0].name)}; "
            "add --from canvas, --from folder or --student ID"
        )
    return []


def _looks_typed(upload: _File, assignment: str) -> bool:
    """Return whether a name looks typed by a person, although it fits Canvas's pattern.

    It does if its owner is the assignment, or its attachment's number is a version or a month.
    """
    months = 12 if _YEAR.fullmatch(upload.claim.id) else 0
    return 0 < upload.attachment <= max(9, months) or any(
        names_assignment(word, assignment) for word in upload.claim.name.split("_")
    )


def _are_most_of_the_work(uploads: list[_File], listing: Listing) -> bool:
    """Return whether `uploads` are most of the work listed. A student's own files can fit too."""
    work = {name for name, below in listing.tree.items() if holds_work(name, below)}
    counted = work or set(listing.tree)
    ours = counted & {upload.name for upload in uploads}
    others = counted - ours
    is_own_folder = any(not is_personal(stem(name), listing.assignment) for name in others)
    return bool(ours) and len(ours) >= min(len(others) + is_own_folder, _SURELY_A_DOWNLOAD)


def _are_consistent(uploads: list[_File]) -> bool:
    """Return whether each id has one name, and each attachment one file, as in a download."""
    claims = {upload.claim for upload in uploads}
    ids = {claim.id for claim in claims}
    attachments = {(upload.claim.id, upload.attachment or upload.name) for upload in uploads}
    return len(ids) == len(claims) and len(attachments) == len(uploads) and max(map(len, ids)) > 1


def _are_several_peoples(uploads: list[_File], assignment: str) -> bool:
    """Return whether files that all begin with one name hold notebooks of several people."""
    if len({upload.claim.name for upload in uploads}) > 1:
        return False
    files = [(upload.claim.id, upload.file) for upload in uploads]
    notebooks = {
        (id_, _without_copy_numbers(file)) for id_, file in files if file.lower().endswith(".ipynb")
    }
    personal = [id_ for id_, file in notebooks if is_personal(stem(file), assignment)]
    return len(set(files)) < len(files) or len(set(personal)) < len(personal)


def _without_copy_numbers(file: str) -> str:
    """Return a file's name in lower case, without copy numbers such as -1 or (2)."""
    return _COPY_NUMBERS.sub("", file.lower())


def _copy_numbers(file: str) -> list[int]:
    """Return the copy numbers in a file's name, such as [1, 2] for `hw-1 (2).ipynb`."""
    return [int(n) for found in _COPY_NUMBERS.findall(file) for n in re.findall(r"\d+", found)]


def _replaces(new: _File, old: _File, listing: Listing) -> bool:
    """Return whether `new` is a later copy of `old` with work in it.

    If it is not, the two stay in one attempt, and their content decides which is graded.
    """
    if new.attachment <= old.attachment or not may_be_work(new.file):
        return False
    if _without_copy_numbers(new.file) != _without_copy_numbers(old.file):
        return False
    stubs = max(len(listing.wanted.functions[listing.assignment]), 1)
    return _copy_numbers(new.file) >= _copy_numbers(old.file) and not all(
        data.count(b"raise NotImplementedError") >= stubs
        for _, data in work_files_at(listing.root / new.name)
    )
