"""`nbgrader collect` and `release_feedback`, made safe for a folder that students write to."""

import os
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback

from heldout.errors import UserError
from heldout.platforms.nbgrader.access import close_course
from heldout.platforms.nbgrader.feedback import StudentFeedback
from heldout.text import shown


class CarefulCollect(ExchangeCollect):  # type: ignore[misc]
    """Follows no links, takes no work in a classmate's name, and is not stopped by one student."""

    def init_src(self) -> None:
        close_course(self.coursedir)
        super().init_src()
        self.src_records: list[Any] = [found for found in self.src_records if found["username"]]

    def _path_to_record(self, path: str) -> Any:
        try:
            record = super()._path_to_record(path)
            if record["timestamp"] is None or record["username"].startswith("."):
                raise ValueError("nbgrader submit did not give it this name")
            if self.check_owner and _is_anothers(path, record["username"]):
                raise ValueError("another account than the student's handed it in")
        except (ExchangeError, ValueError, OverflowError) as error:
            self._report(path, error)
            return {"username": "", "timestamp": datetime.min}
        return record

    def do_copy(self, src: str, dest: str, log: object = None) -> None:
        try:
            # `nbgrader submit` leaves no link. Followed with staff's rights, one could hand in
            # the solutions.
            if any(path.is_symlink() for path in (Path(src), *Path(src).rglob("*"))):
                raise RuntimeError("it holds a symbolic link")
            super().do_copy(src, dest, log)
        except (RuntimeError, OSError) as error:
            self._report(src, error)
            # An empty folder is flagged by autograde, where no folder would be exported as 0.
            shutil.rmtree(dest, ignore_errors=True)
            os.makedirs(dest, exist_ok=True)

    def _report(self, path: str, error: Exception) -> None:
        self.log.error("NOT COLLECTED: %s: %s", shown(path, 500), shown(str(error), 500))


def _is_anothers(path: str, student: str) -> bool:
    """False where ids are not accounts, as under JupyterHub. Staff may submit for a student."""
    import pwd  # which Windows lacks, as it does the exchange

    try:
        account = pwd.getpwnam(student).pw_uid
    except KeyError:
        return False
    return os.lstat(path).st_uid not in (account, os.getuid(), 0)


class CurrentFeedback(ExchangeReleaseFeedback):  # type: ignore[misc]
    """Releases no page that a mark, a due date or a new file has made untrue."""

    def copy_files(self) -> None:
        renewal = StudentFeedback(coursedir=self.coursedir, parent=self, log=self.log)
        try:
            withheld = renewal.renew_stale_pages()
        except UserError as error:
            self.fail(str(error))
        super().copy_files()
        if withheld:
            self.fail(withheld)
