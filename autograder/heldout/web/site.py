"""The state of one running app: its gradebook, and the assignments that it serves."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path

from heldout.gradebook.database import FILE_NAME
from heldout.gradebook.term import Term
from heldout.insight.entries import Similarities, find_similar
from heldout.views.location import locate, open_results, open_term
from heldout.web.classroom import Classroom
from heldout.web.handouts import Handouts
from heldout.web.refresher import Refresher

SECONDS_TO_WAIT = 2  # for a comparison, before a page says that it is under way


class Site:
    """The state that all requests share.

    Requests take turns under `lock`, since each needs the one connection for a few milliseconds.
    """

    def __init__(self, term: Term, only: str | None) -> None:
        """Serve the whole term, or `only` one assignment of it."""
        self.term, self.book, self._only = term, term.book, only
        self.url = ""  # where markers reach it, if not on this machine
        self.lock, self.refresher = threading.Lock(), Refresher(self.book.folder)
        self.handouts: dict[tuple[str, str], Handouts] = defaultdict(lambda: Handouts(self.book))
        self.sheets: dict[str, tuple[str, bytes]] = {}  # the last few that were uploaded to fill in
        # Browsers keep cookies by host and not by port, so each gradebook has a name of its own.
        place = ascii(self.book.folder.resolve()).encode()
        self.cookie = f"heldout-{hashlib.sha256(place).hexdigest()[:8]}"
        self._classrooms: dict[str, Classroom] = {}
        self.earlier: list[Path] = []  # other terms' results, in which to look for similar work
        # Each assignment's similar pairs, with the state of the class that they were found in.
        self._comparisons: dict[str, tuple[object, Future[Similarities]]] = {}

    def assignments(self) -> list[str]:
        """Return the assignments that are served, including any graded since the app started."""
        return [name for name in self.term.assignments() if self._only in (None, name)]

    def classroom(self, assignment: str, allow_stale: bool = False) -> Classroom | None:
        """Return an assignment's up-to-date class, or None if that assignment is not served.

        With `allow_stale`, new scores may lag: see `Term.records`.
        """
        if assignment not in self.assignments():
            return None
        records = self.term.records(assignment, allow_stale)
        classroom = self._classrooms.get(assignment)
        if classroom and classroom.records is records:
            classroom.catch_up()
        else:
            self._classrooms[assignment] = Classroom(records)
        return self._classrooms[assignment]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run the block in a transaction. If it fails after writing, drop the cached records."""
        written = self.book.value("SELECT total_changes()")
        try:
            with self.book.transaction():
                yield
        except BaseException:
            if self.book.value("SELECT total_changes()") != written:
                self.term.forget()
            raise

    def similar(self, classroom: Classroom) -> Similarities | None:
        """Return the class's similar pairs, or None if they are still being looked for.

        A thread compares the class, and the request gives up `lock` while it waits for that.
        """
        name, records = classroom.assignment, classroom.records
        counted = ((r, r.attempt(classroom.summaries[r.id].attempt)) for r in records)
        state = [(r.id, r.teammates, attempt.grading) for r, attempt in counted if attempt]
        compared, found = self._comparisons.get(name, (None, None))
        if found is None or (found.done() and compared != state):
            compared, found = self._comparisons[name] = state, Future()
            threading.Thread(target=self._compare, args=(name, found), daemon=True).start()
        self.lock.release()
        try:
            wait([found], SECONDS_TO_WAIT)
        finally:
            self.lock.acquire()
        if not found.done():
            return None
        if found.exception():  # which is raised below, and the next request tries again
            self._comparisons.pop(name, None)
        similarities = found.result()
        return similarities if compared == state else None

    def _compare(self, assignment: str, found: Future[Similarities]) -> None:
        """Compare an assignment's work over a connection of its own, and settle `found`."""
        try:
            with open_term(self.book.folder) as term:
                similarities = find_similar(term.records(assignment), self.earlier)
        except Exception as error:
            found.set_exception(error)
        else:
            found.set_result(similarities)


@contextmanager
def open_site(folder: Path) -> Iterator[Site]:
    """Open a site for `folder`, which holds one assignment's results or a whole term's."""
    if (folder / FILE_NAME).exists():
        with open_term(folder) as term:
            yield Site(term, None)
    else:
        location = locate(folder)
        with open_results(location) as results:
            yield Site(results.term, location.assignment)
