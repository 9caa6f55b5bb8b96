"""Canvas's download: files named `NAME[_LATE]_USERID_ATTACHMENTID_FILE`, side by side.

While marking is anonymous they are named `[LATE_]anon_ANONYMOUSID_ATTACHMENTID_FILE`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from heldout.errors import UserError
from heldout.importers.listing import Listing, work_in
from heldout.importers.model import Claim, Found, Handin
from heldout.importers.names import is_personal, may_be_work, names_assignment, stem
from heldout.text import shown

_FILE = r"(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?:text|link)\.html)"
_NAMED = re.compile(r"(?P<name>.*?)(?P<late>_(?:LATE|late))?_(?P<id>[1-9]\d*)_" + _FILE)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})_" + _FILE)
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
    # Nobody types Canvas's own marks, so they vouch for all the files of that student.
    marked = {u.claim for u in uploads if "_LATE_" in u.name and u.late or not u.claim.name}
    uploads = [u for u in uploads if u.claim in marked or not _looks_typed(u, listing)]
    if not uploads or 2 * len(uploads) < len(listing.tree) and len(uploads) < 5:
        return [upload for upload in uploads if upload.claim in marked]
    if not _agree(uploads, listing.assignment):
        if marked and any(upload.claim not in marked for upload in uploads):
            raise _in_doubt(uploads[0])
        return uploads if marked else []
    # Taking a year for an id would give one student everybody's files.
    is_year = not marked and all(_YEAR.fullmatch(upload.claim.id) for upload in uploads)
    if is_year and not listing.matcher.fit(uploads[0].claim).students:
        raise _in_doubt(uploads[0])
    return uploads


def _looks_typed(upload: _Upload, listing: Listing) -> bool:
    """Whether it has the assignment, a version, a date or a student's id in the wrong place."""
    claim, attachment = upload.claim, upload.attachment
    return (
        any(names_assignment(word, listing.assignment) for word in claim.name.split("_"))
        or 0 < attachment < 10
        or (0 < attachment <= 12 and bool(_YEAR.fullmatch(claim.id)))
        or (listing.on_roster(str(attachment)) and not listing.matcher.fit(claim).students)
        and listing.matcher.fit(Claim("file", stem(upload.name))).students != ()
        and not listing.matcher.lists_canvas_ids
    )


def _agree(uploads: list[_Upload], assignment: str) -> bool:
    """Whether one download could hold all of these."""
    claims = {upload.claim for upload in uploads}
    ids = {claim.id for claim in claims}
    attachments = {(upload.claim.id, upload.attachment or upload.name) for upload in uploads}
    if len(ids) < len(claims) or len(attachments) < len(uploads) or max(map(len, ids)) < 2:
        return False
    if len({claim.name for claim in claims}) > 1 or len(ids) > 1 and len(ids) == len(uploads):
        return True
    # Under one name, the files must be one person's, not a notebook for each of several people.
    files = [(upload.claim.id, upload.file) for upload in uploads]
    notebooks = {(id_, _original(file)) for id_, file in files if file.lower().endswith(".ipynb")}
    personal = [id_ for id_, file in notebooks if is_personal(stem(file), assignment)]
    return len(set(files)) == len(files) and len(set(personal)) == len(personal)


def _in_doubt(upload: _Upload) -> UserError:
    return UserError(
        f"can't tell whether Canvas or a person named {shown(upload.name)}; "
        "add --from canvas, --from folder or --student ID"
    )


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
