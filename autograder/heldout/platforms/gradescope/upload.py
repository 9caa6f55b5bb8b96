"""Choosing the attempts that Gradescope lacks, and sending them."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from heldout.errors import UserError
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.gradescope_uploads import add_receipt, add_upload, read_uploads
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.submissions import file_digests, write_out
from heldout.importers.gradescope import submission_number
from heldout.notebook.work import RECEIPTS
from heldout.platforms.gradescope.client import Client, RequestFailed, RequestRefused
from heldout.platforms.gradescope.layout import TIMESTAMP
from heldout.text import how_many
from heldout.views.terminal import Block, table_block

MAX_FAILURES_IN_A_ROW = 3
# With one of these flags, a student might be sent a classmate's work or the wrong attempt.
_DOUBTFUL_FLAGS = ("unlisted", "duplicate_file", "tie")


@dataclass(frozen=True)
class _CountedWork:
    """A counted attempt, with the student or the team for whom it counts."""

    attempt: Attempt
    owners: list[StudentRecord]

    @property
    def label(self) -> str:
        return ", ".join(owner.id for owner in self.owners)

    @property
    def emails(self) -> list[str]:
        """Return the newest email address of each owner who has one. A login may be an address."""
        found = (
            [*owner.person.values("file", "id", "login"), *owner.person.values("email")]
            for owner in self.owners
        )
        return [email for ids in found for email in [id_ for id_ in ids if "@" in id_][-1:]]


class Uploader:
    """The upload to one Gradescope assignment. `waiting` has the work that `send` will send."""

    def __init__(self, records: ClassRecords, course: int, assignment: int, again: bool) -> None:
        self._records, self._book, self._ids = records, records.book, (course, assignment)
        self.destination = f"courses/{course}/assignments/{assignment}"
        self.waiting: list[_CountedWork] = []
        self._skipped = 0
        self._sent: list[tuple[_CountedWork, str]] = []  # each with the address that it went under
        # Each row of the next three lists has whose work it is, and a reason.
        self._held_back: list[list[str]] = []
        self._refused: list[list[str]] = []
        self._failed: list[list[str]] = []
        uploads = read_uploads(self._book, records.assignment)
        self._latest = {u.email.casefold(): u for u in uploads if u.destination == self.destination}
        for work in self._counted_work():
            if not again and self._is_on_gradescope(work):
                self._skipped += 1
            elif problem := self._reason_not_to_send(work):
                self._held_back.append([work.label, problem])
            else:
                self.waiting.append(work)

    @property
    def has_problems(self) -> bool:
        """Return whether any work was held back, was refused, or failed to upload."""
        return bool(self._held_back or self._refused or self._failed)

    def _counted_work(self) -> list[_CountedWork]:
        """Return each counted attempt once, with its owners. Excused students are left out."""
        found: dict[int, _CountedWork] = {}
        for record in self._records:
            row = self._records.summaries[record.id]
            if row.status != "excused" and (attempt := record.attempt(row.attempt)):
                found.setdefault(attempt.number, _CountedWork(attempt, [])).owners.append(record)
        return list(found.values())

    def _is_on_gradescope(self, work: _CountedWork) -> bool:
        """Return whether the work came from Gradescope, or is the last that was sent there."""
        attempt = work.attempt
        if any(submission_number(each.handin) for each in (attempt, *attempt.copies)):
            return True
        latest = filter(None, (self._latest.get(email.casefold()) for email in work.emails))
        return any(upload.numbers and upload.attempt in attempt.numbers for upload in latest)

    def _reason_not_to_send(self, work: _CountedWork) -> str:
        """Return why the work can't be sent, or "" if it can."""
        for row in (self._records.summaries[owner.id] for owner in work.owners):
            if row.status == "unmatched" or any(flag in row.flags for flag in _DOUBTFUL_FLAGS):
                return row.concern
        if not work.attempt.submission or not file_digests(self._book, work.attempt.submission):
            return "the gradebook has none of its files"
        return "" if work.emails else "no email address; give 'heldout grade' a roster that has it"

    def send(self, client: Client) -> Iterator[None]:
        """Send the waiting work, yielding after each attempt. Stop if Gradescope keeps failing."""
        failures = 0
        while self.waiting and failures < MAX_FAILURES_IN_A_ROW:
            work = self.waiting[0]
            try:
                self._sent.append((work, self._send_one(client, work)))
                failures = 0
            except RequestRefused as error:
                self._refused.append([work.label, str(error)])
                failures = 0
            except RequestFailed as error:
                self._failed.append([work.label, str(error)])
                failures += 1
            except (OSError, UserError) as error:
                self._held_back.append([work.label, f"its files can't be written out: {error}"])
            del self.waiting[0]
            yield

    def _send_one(self, client: Client, work: _CountedWork) -> str:
        """Send the work under each owner's address until one is accepted, and return that one."""
        refusals = []
        with tempfile.TemporaryDirectory(prefix="heldout-upload-") as temporary:
            names = self._write_files(work.attempt, Path(temporary))
            for email in work.emails:
                with self._book.transaction():
                    upload = add_upload(self._book, work.attempt.number, self.destination, email)
                try:
                    number = client.send(*self._ids, email, Path(temporary), names)
                except RequestRefused as error:
                    refusals.append(f"{email}: {error}")
                    continue
                with self._book.transaction():
                    add_receipt(self._book, upload, number)
                return email
        raise RequestRefused("; ".join(refusals))

    def _write_files(self, attempt: Attempt, folder: Path) -> list[str]:
        """Write the files as handed in, with the attempt's time, and return their names."""
        assert attempt.submission
        paths = write_out(self._book, attempt.submission, "", folder)
        # Among the receipts is nbgrader's secret, which is the key to the student's feedback.
        names = [p.relative_to(folder).as_posix() for p in paths if not p.name.endswith(RECEIPTS)]
        if attempt.handin.submitted_at:
            (folder / TIMESTAMP).write_text(attempt.handin.submitted_at, encoding="utf-8")
            names.append(TIMESTAMP)
        return names

    def report(self, is_dry_run: bool) -> list[Block]:
        """Return what was sent, or would be, and everyone whose work was not."""
        planned = [(work, work.emails[0]) for work in self.waiting] if is_dry_run else []
        sent = planned or self._sent
        count = f"{'Would send' if is_dry_run else 'Sent'} {how_many(len(sent), 'attempt')}"
        teams = [[work.label, f"under {email}"] for work, email in sent if len(work.owners) > 1]
        untried = f"Stopped with {how_many(len(self.waiting), 'attempt')} still to try."
        return [
            [f"{count} to {self.destination}, and skipped {self._skipped:,} already there."],
            table_block(
                "To send:", [[w.label, e, f"attempt {w.attempt.number}"] for w, e in planned]
            ),
            table_block("Add the other members of these teams in Gradescope:", teams),
            table_block("Not sent:", self._held_back),
            table_block("Refused by Gradescope:", self._refused),
            table_block("Failed, and will be sent again by the same command:", self._failed),
            [untried] if self.waiting and not is_dry_run else [],
        ]
