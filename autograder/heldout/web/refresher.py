"""Keeping grades.csv and the pages up to date while people mark.

That takes far longer than a save, so it is done a little later, by a process of its own with low
priority. Run as a program, this module is that process.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from pathlib import Path

import heldout
from heldout.errors import UserError
from heldout.views.location import open_term, refresh_views

_PAUSE_SECONDS = 3  # after a save, since more are likely to follow
_MAX_PAUSE_SECONDS = 30


def _refresh(folder: Path, assignments: Collection[str]) -> list[str]:
    """Open the term in `folder`, refresh those assignments' views, and return any notices."""
    with open_term(folder) as term:
        return refresh_views(term, assignments)


class Refresher:
    """A background worker that brings the views of changed assignments up to date."""

    def __init__(self, term: Path) -> None:
        self.notices: list[str] = []
        self.problem = ""  # why the last try failed
        self._term = term.resolve()
        self._due: set[str] = set()
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._refresh_until_stopped, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def ask(self, *assignments: str) -> None:
        """Ask for these assignments' views to be refreshed soon."""
        with self._lock:
            self._due.update(assignments)

    def refresh_now(self) -> None:
        """Refresh the views that are due, in this process."""
        due = self._take_due()
        try:
            self.notices += _refresh(self._term, due)
            self.problem = ""
        except (UserError, OSError) as error:
            self.problem = str(error)
            self.ask(*due)

    def stop(self) -> None:
        """Stop the background thread, and then refresh whatever is still due."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self.refresh_now()

    def _take_due(self) -> list[str]:
        """Return the assignments that wait to be refreshed, and clear that list."""
        with self._lock:
            due, self._due = sorted(self._due), set()
        return due

    def _refresh_until_stopped(self) -> None:
        """Refresh whatever is due, pausing between rounds. The background thread runs this."""
        pause: float = _PAUSE_SECONDS
        while not self._stopping.wait(pause):
            began = time.monotonic()
            if due := self._take_due():
                self._refresh_in_child(due)
            # A large class takes longer, and so is done less often.
            pause = min(_PAUSE_SECONDS + 3 * (time.monotonic() - began), _MAX_PAUSE_SECONDS)

    def _refresh_in_child(self, due: list[str]) -> None:
        """Refresh the views in a child process, and ask again if that fails."""
        try:
            done = subprocess.run(
                [sys.executable, "-X", "utf8", "-m", __name__, self._term, *due],
                # Python imports from the folder that it starts in, where students' files may lie.
                cwd=Path(heldout.__file__).parent.parent,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            self.notices += done.stdout.splitlines()
            last_error = ["it was stopped", *done.stderr.splitlines()][-1]
            self.problem = last_error if done.returncode else ""
        except OSError as error:
            self.problem = str(error)
        if self.problem:
            self.ask(*due)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    try:
        for notice in _refresh(Path(sys.argv[1]), sys.argv[2:]):
            print(notice)
    except (UserError, OSError) as failure:
        sys.exit(str(failure))
