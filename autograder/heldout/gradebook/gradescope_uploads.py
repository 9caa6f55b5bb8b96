"""Recording what was sent to Gradescope, and recognising it when an export brings it back.

An upload is a fact about another system. It moves no grade and can't be undone, so it is not
recorded as a change.
"""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone

from heldout.encoding import from_json
from heldout.errors import Unreadable
from heldout.gradebook.database import Gradebook, now
from heldout.gradebook.submissions import stored_submission
from heldout.importers.gradescope import submission_number
from heldout.importers.model import AttemptInfo
from heldout.notebook.work import RECEIPTS
from heldout.uploads.submission import files_of


@dataclass(frozen=True)
class GradescopeUpload:
    """One request to Gradescope, with the attempt that it carried."""

    key: int
    destination: str
    email: str
    attempt: int
    handin: AttemptInfo
    submission: str
    numbers: list[str]  # Gradescope's submission numbers; empty unless it is known to have arrived


def add_upload(book: Gradebook, attempt: int, destination: str, email: str) -> int:
    """Record that an attempt is about to be sent, and return the upload's key."""
    return book.add("uploads", attempt=attempt, destination=destination, email=email, at=now())


def add_receipt(book: Gradebook, upload: int, number: str) -> None:
    """Record that Gradescope has an upload as the submission with that number."""
    book.add("upload_receipts", upload=upload, number=number)


def read_uploads(book: Gradebook, assignment: str) -> list[GradescopeUpload]:
    """Return an assignment's uploads, oldest first."""
    numbers = defaultdict(list)
    for key, number in book.rows("SELECT upload, number FROM upload_receipts"):
        numbers[key].append(number)
    rows = book.rows(
        "SELECT uploads.id, destination, email, attempt, handin, submission FROM uploads "
        "JOIN attempts ON attempts.id = attempt WHERE assignment = ? ORDER BY 1",
        assignment,
    )
    return [
        GradescopeUpload(
            key, destination, email, attempt, from_json(handin, AttemptInfo), files, numbers[key]
        )
        for key, destination, email, attempt, handin, files in rows
    ]


def last_assignment_sent(book: Gradebook, destination: str) -> str | None:
    """Return the assignment whose work most recently arrived at a destination, if any has."""
    name: str | None = book.value(
        "SELECT assignment FROM upload_receipts JOIN uploads ON uploads.id = upload "
        "JOIN attempts ON attempts.id = attempt WHERE destination = ? ORDER BY upload DESC",
        destination,
    )
    return name


class UploadedWork:
    """An index of an assignment's uploads, for recognising them in Gradescope's export."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self._book = book
        self._by_number: dict[str, GradescopeUpload] = {}
        self._by_email: dict[str, list[GradescopeUpload]] = defaultdict(list)
        for upload in read_uploads(book, assignment):
            self._by_number |= dict.fromkeys(upload.numbers, upload)
            self._by_email[upload.email.casefold()].append(upload)

    def original(
        self, submission: str | None, handin: AttemptInfo
    ) -> tuple[str | None, AttemptInfo]:
        """Return the submission and hand-in that heldout uploaded, if this is an export of them.

        Otherwise the arguments are returned. If an upload is recognised by its files, Gradescope's
        number for it is recorded.
        """
        number = submission_number(handin)
        upload = self._by_number.get(number)
        if number and submission and not upload and (upload := self._by_files(submission, handin)):
            add_receipt(self._book, upload.key, number)
        return (upload.submission, upload.handin) if upload else (submission, handin)

    def _by_files(self, submission: str, handin: AttemptInfo) -> GradescopeUpload | None:
        """Return the latest upload of the same files under a submitter's address, if any."""
        for claim in handin.claims:
            for upload in reversed(self._by_email[claim.email.casefold()]):
                # What the student gave Gradescope before it was collected keeps its earlier time.
                if not _is_earlier(handin, upload.handin):
                    contents = self._contents(submission)
                    if contents and contents == self._contents(upload.submission):
                        return upload
        return None

    def _contents(self, submission: str) -> set[bytes]:
        """Return a digest of each of the student's files, however they are named or packed."""
        try:
            return {
                hashlib.sha256(data).digest()
                for name, data in files_of(stored_submission(self._book, submission))
                if isinstance(data, bytes) and not name.endswith(RECEIPTS)
            }
        except Unreadable:
            return set()


def _is_earlier(one: AttemptInfo, other: AttemptInfo) -> bool:
    """Return whether both have a time, and the first has the earlier. The default zone is UTC."""
    times = [datetime.fromisoformat(h.submitted_at) for h in (one, other) if h.submitted_at]
    times = [time.replace(tzinfo=time.tzinfo or timezone.utc) for time in times]
    return len(times) == 2 and times[0] < times[1]
