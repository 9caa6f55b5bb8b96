"""Canvas's download: files named `NAME[_LATE]_USERID_ATTACHMENTID_FILE`, side by side.

While marking is anonymous they are named `[LATE_]anon_ANONYMOUSID_ATTACHMENTID_FILE`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from heldout.errors import UserError
from heldout.importers.listing import Listing, holds_work, work_in
from heldout.importers.model import Claim, Found, Handin
from heldout.students.names import is_personal, may_be_work, names_assignment, stem
from heldout.text import shown

_FILE = r"(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?:text|link)\.html)"
_NAMED = re.compile(r"(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<id>[1-9]\d*)_" + _FILE)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})_" + _FILE)
# So many files in its pattern are from Canvas, whatever else the folder holds.
_SURELY_A_DOWNLOAD = 5
_YEAR = re.compile(r"20[2-4]\d")
# Canvas adds -1, -2... to a name that the student has used before, and browsers add (1).
_COPY_NUMBERS = re.compile(r"(?:-\d{1,3}| ?\(\d{1,3}\))+(?=(?:\.\w+)+$)")


@dataclass(frozen=True)
class _Upload:
    name: str  # in the download
    claim: Claim
    late: bool
    attachment: int  # 0 for a text or a link
    file: str  # as the student called it


def recognise(listing: Listing) -> bool:
    return bool(_uploads(listing))


def take(listing: Listing) -> Iterator[Found]:
    # An attempt's files share its late flag, so different flags come from different downloads.
    together = defaultdict(list)
    for upload in sorted(_uploads(listing), key=lambda upload: upload.attachment):
        together[upload.claim.scheme, upload.claim.id, upload.late].append(upload)
    for uploads in together.values():
        earlier = [old for old in uploads if any(_replaces(new, old, listing) for new in uploads)]
        for attempt in (*([old] for old in earlier), [u for u in uploads if u not in earlier]):
            last, names = attempt[-1], tuple(upload.name for upload in attempt)
            handin = Handin((last.claim,), late=last.late, order=last.attachment, names=names)
            yield Found(handin, listing.take(names))


def attachment_owner(name: str) -> str | None:
    """The id of the user whose attachment has this name in a download. A text has none."""
    upload = _parse(name)
    return (
        upload.claim.id
        if upload and upload.attachment and upload.claim.scheme == "canvas"
        else None
    )


def _parse(name: str) -> _Upload | None:
    if match := _ANONYMOUS.fullmatch(name):
        claim = Claim("canvas anonymous", match["id"])
    elif match := _NAMED.fullmatch(name):
        claim = Claim("canvas", match["id"], shown(match["name"]))
    else:
        return None
    attachment = int(match["attachment"] or 0)
    return _Upload(name, claim, bool(match["late"]), attachment, match["file"] or "")


def _uploads(listing: Listing) -> list[_Upload]:
    """The files that Canvas named. People also type names with two numbers in them."""
    parsed = [_parse(name) for name, below in listing.tree.items() if below is None]
    uploads = [upload for upload in parsed if upload]
    if listing.platform == "canvas":
        return uploads
    # Nobody types Canvas's own words, so they vouch for all the files of that student.
    certain = {u.claim for u in uploads if (u.late and "_LATE_" in u.name) or not u.claim.name}
    uploads = [u for u in uploads if u.claim in certain or not _looks_typed(u, listing.assignment)]
    if not _are_most(uploads, listing):
        return [upload for upload in uploads if upload.claim in certain]
    claims = {upload.claim for upload in uploads}
    if claims == certain:
        return uploads
    is_vouched = bool(certain) or any(listing.match(claim).students for claim in claims)
    if not is_vouched and all(listing.on_roster(str(upload.attachment)) for upload in uploads):
        return []  # the second numbers are the students' ids
    if not _agree(uploads):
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
            f"can't tell whether Canvas or a person named {shown(uploads[0].name)}; "
            "add --from canvas, --from folder or --student ID"
        )
    return []


def _looks_typed(upload: _Upload, assignment: str) -> bool:
    """Whether it has the assignment for a name, or a version or a month for an attachment."""
    months = 12 if _YEAR.fullmatch(upload.claim.id) else 0
    return 0 < upload.attachment <= max(9, months) or any(
        names_assignment(word, assignment) for word in upload.claim.name.split("_")
    )


def _are_most(uploads: list[_Upload], listing: Listing) -> bool:
    """Whether they are most of the work here: a student's own files can fit the pattern too."""
    work = {name for name, below in listing.tree.items() if holds_work(name, below)}
    counted = work or set(listing.tree)
    ours = counted & {upload.name for upload in uploads}
    others = counted - ours
    is_own_folder = any(not is_personal(stem(name), listing.assignment) for name in others)
    return bool(ours) and len(ours) >= min(len(others) + is_own_folder, _SURELY_A_DOWNLOAD)


def _agree(uploads: list[_Upload]) -> bool:
    """Whether each id has one name, and each attachment one file, as in a download."""
    claims = {upload.claim for upload in uploads}
    ids = {claim.id for claim in claims}
    attachments = {(upload.claim.id, upload.attachment or upload.name) for upload in uploads}
    return len(ids) == len(claims) and len(attachments) == len(uploads) and max(map(len, ids)) > 1


def _are_several_peoples(uploads: list[_Upload], assignment: str) -> bool:
    """Whether files that all begin with one name hold a notebook for each of several people."""
    if len({upload.claim.name for upload in uploads}) > 1:
        return False
    files = [(upload.claim.id, upload.file) for upload in uploads]
    notebooks = {(id_, _original(file)) for id_, file in files if file.lower().endswith(".ipynb")}
    personal = [id_ for id_, file in notebooks if is_personal(stem(file), assignment)]
    return len(set(files)) < len(files) or len(set(personal)) < len(personal)


def _original(file: str) -> str:
    return _COPY_NUMBERS.sub("", file.lower())


def _copy_number(file: str) -> list[int]:
    return [int(n) for found in _COPY_NUMBERS.findall(file) for n in re.findall(r"\d+", found)]


def _replaces(new: _Upload, old: _Upload, listing: Listing) -> bool:
    """Whether `new` is a later copy of `old` with work in it. If not, their content decides."""
    if new.attachment <= old.attachment or not may_be_work(new.file):
        return False
    if _original(new.file) != _original(old.file):
        return False
    stubs = len(listing.wanted.functions[listing.assignment])
    return _copy_number(new.file) >= _copy_number(old.file) and not all(
        data.count(b"raise NotImplementedError") >= stubs
        for _, data in work_in(listing.root / new.name)
    )
