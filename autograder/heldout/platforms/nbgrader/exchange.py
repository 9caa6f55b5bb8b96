"""Protections that are added to the site's own exchange, whether that is a folder or ngshare."""

import os
import shutil
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeError, ExchangeFactory, abc, default

from heldout.errors import UserError
from heldout.platforms.nbgrader.access import make_course_private
from heldout.platforms.nbgrader.answers import make_answers_private, refuse_readable_answers
from heldout.platforms.nbgrader.feedback import StudentFeedback
from heldout.platforms.nbgrader.settings import SETTINGS_FILE, read_nbgrader_settings
from heldout.text import printable_line


def protect_exchange() -> None:
    """Add the protections to nbgrader's exchange classes.

    Each class is extended when it is used, since only then have all the settings been read.
    """
    ExchangeFactory.ReleaseAssignment = _factory_method("release_assignment", CheckedRelease)
    ExchangeFactory.Collect = _factory_method(
        "collect", CarefulCollect, FolderCollect, NgshareCollect
    )
    ExchangeFactory.ReleaseFeedback = _factory_method(
        "release_feedback", CurrentFeedback, ngshare=NgshareFeedback
    )


def _factory_method(
    setting: str, anywhere: type, folder: type | None = None, ngshare: type | None = None
) -> Callable[..., Any]:
    """Return a method for nbgrader's factory that makes an exchange action with protections.

    `setting` names the factory's class for the action. In a heldout course, `folder` or `ngshare`
    is mixed into it for that kind of exchange, and `anywhere` if there is no such mixin.
    """

    def make(factory: Any, coursedir: Any = None, **options: Any) -> Any:
        chosen = getattr(factory, setting)
        if coursedir and Path(coursedir.root, SETTINGS_FILE).exists():
            is_ngshare = hasattr(chosen, "ngshare_url")
            own = (
                ngshare if is_ngshare else folder if issubclass(chosen, default.Exchange) else None
            )
            chosen = type(chosen.__name__, (own or anywhere, chosen), {})
        return chosen(coursedir=coursedir, **{"parent": factory} | options)

    return make


def _close_answers_again(exchange: Any) -> None:
    """Make the answers private again, and raise UserError if students can still read any.

    Upgrading heldout installs a copy that anyone can read.
    """
    root = Path(exchange.coursedir.root)
    answers = read_nbgrader_settings(root).find_course(root)
    for line in make_answers_private(answers, exchange.coursedir):
        exchange.log.warning("%s", line)
    refuse_readable_answers(answers)


class CheckedRelease(abc.ExchangeReleaseAssignment):  # type: ignore[misc]
    """A `release_assignment` that releases nothing while students can read the answers."""

    def start(self) -> None:
        try:
            _close_answers_again(self)
        except UserError as error:
            self.fail(str(error))
        super().start()


class CarefulCollect(abc.ExchangeCollect):  # type: ignore[misc]
    """A `collect` that first closes the course's folders and answers to students."""

    def start(self) -> None:
        make_course_private(self.coursedir)
        try:
            _close_answers_again(self)
        except UserError as error:  # this is no reason to leave work uncollected
            self.log.error("%s", error)
        super().start()

    def _log_not_collected(self, source: str, error: object) -> None:
        self.log.error(
            "NOT COLLECTED: %s: %s", printable_line(source, 500), printable_line(str(error), 500)
        )

    def _leave_empty(self, dest: str) -> None:
        """Leave an empty folder, which autograde flags. A missing one would be exported as 0."""
        shutil.rmtree(dest, ignore_errors=True)
        os.makedirs(dest, exist_ok=True)


class NgshareCollect(CarefulCollect):
    """A `collect` for ngshare that flags work it can't download or unpack, and goes on."""

    def _get_submission(self, course_id: str, assignment_id: str, student_id: str) -> Any:
        """Download a submission. If that fails, return one with no files for `do_copy` to flag."""
        return super()._get_submission(course_id, assignment_id, student_id) or {"files": None}

    def do_copy(self, src: list[Any] | None, dest: str) -> None:
        """Write a submission's files, or log the failure and leave an empty folder."""
        try:
            if src is None:
                raise OSError("ngshare did not send it; run collect again with --update")
            super().do_copy(src, dest)
        except (OSError, ValueError) as error:
            self._log_not_collected(dest, error)
            self._leave_empty(dest)


class FolderCollect(CarefulCollect):
    """A `collect` for an exchange that is a folder.

    It follows no links, takes no work in a classmate's name, and is not stopped by one student.
    """

    def init_src(self) -> None:
        """List the submissions in the exchange, without those that `_path_to_record` rejected."""
        super().init_src()
        self.src_records: list[Any] = [found for found in self.src_records if found["username"]]

    def _path_to_record(self, path: str) -> Any:
        """Parse a submission's folder name. Log a bad name or owner, and blank its username."""
        try:
            record = super()._path_to_record(path)
            if record["timestamp"] is None or record["username"].startswith("."):
                raise ValueError("nbgrader submit did not give it this name")
            if self.check_owner and _is_owned_by_another(path, record["username"]):
                raise ValueError("another account than the student's handed it in")
        except (ExchangeError, ValueError, OverflowError) as error:
            self._log_not_collected(path, error)
            return {"username": "", "timestamp": datetime.min}
        return record

    def do_copy(self, src: str, dest: str, log: object = None) -> None:
        """Copy a submission. If it holds a link or fails, log that and leave an empty folder."""
        try:
            # `nbgrader submit` leaves no link. Followed with staff's rights, one could hand in
            # the solutions.
            if any(path.is_symlink() for path in (Path(src), *Path(src).rglob("*"))):
                raise RuntimeError("it holds a symbolic link")
            super().do_copy(src, dest, log)
        except (RuntimeError, OSError) as error:
            self._log_not_collected(src, error)
            self._leave_empty(dest)


def _is_owned_by_another(path: str, student: str) -> bool:
    """Return whether `path` belongs to an account other than the student's, this user's or root.

    Staff may submit for a student. Where ids are not accounts, as under JupyterHub, this is False.
    """
    import pwd  # Windows lacks this module, and has no folder exchange either

    try:
        account = pwd.getpwnam(student).pw_uid
    except KeyError:
        return False
    return os.lstat(path).st_uid not in (account, os.getuid(), 0)


class CurrentFeedback(abc.ExchangeReleaseFeedback):  # type: ignore[misc]
    """A `release_feedback` that first renews or withdraws each page that is out of date."""

    def copy_files(self) -> None:
        """Renew stale pages and release the feedback, and then fail if any page was withheld."""
        renewal = StudentFeedback(coursedir=self.coursedir, parent=self, log=self.log)
        try:
            withheld = renewal.renew_stale_pages()
        except UserError as error:
            self.fail(str(error))
        super().copy_files()
        if withheld:
            self.fail(withheld)


class NgshareFeedback(CurrentFeedback):
    """A `release_feedback` that goes on when ngshare refuses a page, as for work it never had."""

    def copy_files(self) -> None:
        """Release the feedback, and then fail with the students whose pages ngshare refused."""
        self._refused: list[str] = []
        super().copy_files()
        if self._refused:
            students = printable_line(", ".join(sorted(self._refused)), 2000)
            self.fail(f"ngshare took no feedback for {students}; their pages are in feedback/")

    def post_feedback(self, student_id: str, timestamp: str, feedback_info: Any) -> bool:
        """Send one student's feedback, note any refusal, and return True so that the rest go on."""
        if super().post_feedback(student_id, timestamp, feedback_info) is None:
            self._refused.append(student_id)
        return True
