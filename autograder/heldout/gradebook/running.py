"""Grading the attempts that need it, and running only code that has not been run."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager

from heldout.encoding import from_json, packed_json
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.database import Gradebook
from heldout.gradebook.scoring import is_blank
from heldout.gradebook.stored_gradings import stored_reading, stored_run
from heldout.gradebook.submissions import stored_submission
from heldout.grading.assignment import FrozenAssignment, digest, engine_version
from heldout.grading.pool import Pool, on_all_cores
from heldout.grading.run import Run
from heldout.grading.submission import read, run_work
from heldout.messages import say
from heldout.notebook.work import read_work
from heldout.progress import with_progress
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner
from heldout.uploads.submission import Submission

_DIED = Run("error", say("the grading process died; grade again"))


class Backlog:
    """A queue of the attempts whose code needs running. Stored runs are reused for the rest."""

    def __init__(
        self,
        book: Gradebook,
        frozen: FrozenAssignment,
        edition: int,
        trust: bool,
        regrade: Callable[[], int],
    ) -> None:
        """Start an empty queue. `regrade` returns the change under which a score is replaced."""
        self._book, self._frozen, self._edition, self._trust = book, frozen, edition, trust
        self._regrade = regrade
        functions = sorted((name, sorted(own)) for name, own in frozen.wanted.functions.items())
        self._reader = digest(
            engine_version(), frozen.folder.name, functions, frozen.texts, frozen.points.written
        )
        # The queued attempts, each with its reading's number, by the digest of their code.
        self._waiting: dict[str, list[tuple[Attempt, int]]] = defaultdict(list)

    def add(self, attempts: Iterable[Attempt], run_again: Collection[int] = ()) -> None:
        """Grade attempts from stored runs, and queue the rest.

        The attempts whose numbers are in `run_again` are queued even if they have a stored run.
        """
        kept = [(attempt, attempt.submission) for attempt in attempts if attempt.submission]
        readings = self._readings([submission for _, submission in kept])
        for attempt, submission in kept:
            self._grade_or_queue(attempt, *readings[submission], attempt.number not in run_again)

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def attempts(self) -> frozenset[int]:
        """Return the numbers of the attempts whose code has yet to run."""
        return frozenset(a.number for waiting in self._waiting.values() for a, _ in waiting)

    def keep_only(self, attempts: Iterable[int]) -> None:
        """Keep only these attempts' code in the queue, and leave the rest for a later command."""
        wanted = set(attempts)
        for code, waiting in list(self._waiting.items()):
            if wanted.isdisjoint(attempt.number for attempt, _ in waiting):
                del self._waiting[code]

    def _grade_or_queue(self, attempt: Attempt, reading: int, code: str, reuse: bool) -> None:
        """Queue an attempt if its code must run, or else record its grading unless it has that."""
        run = self._book.value(
            "SELECT max(id) FROM runs WHERE code = ? AND cases = ? AND engine = ? "
            "AND trusted <= ? AND status != 'error'",
            *(code, self._frozen.points.cases, engine_version(), self._trust),
        )
        if code and not (run and reuse):
            self._waiting[code].append((attempt, reading))
            return
        latest = [(each.reading, each.run, each.edition) for each in attempt.gradings[-1:]]
        if latest != [(reading, run, self._edition)]:
            with self._book.transaction(durable=False):
                self._add_grading(attempt, reading, run)

    def _readings(self, submissions: list[str]) -> dict[str, tuple[int, str]]:
        """Return each submission's reading number and code digest, reading those that are new."""
        query = "SELECT submission, id, code FROM readings WHERE reader = ? AND status != 'error'"
        rows = self._book.rows(f"{query} ORDER BY id DESC", self._reader)
        readings = {submission: (number, code) for submission, number, code in rows}
        new = [key for key in dict.fromkeys(submissions) if key not in readings]

        def columns(submission: Submission) -> dict[str, str]:
            """Read a submission, and return its row for the table of readings."""
            reading, _ = read(self._frozen, submission)
            return {
                "status": reading.status,
                "code": reading.code,
                "body": packed_json(reading).decode(),
            }

        read_rows = on_all_cores(
            columns, len(new), lambda position: stored_submission(self._book, new[position])
        )
        for position, row in with_progress(read_rows, len(new), "Reading"):
            key = new[position]
            with self._book.transaction(durable=False):
                number = self._book.add("readings", submission=key, reader=self._reader, **row)
            readings[key] = number, row["code"]
        return readings

    def _add_grading(self, attempt: Attempt, reading: int, run: int | None) -> None:
        """Store a grading that ties an attempt to a reading, a run and the current edition."""
        found, ran = stored_reading(self._book, reading), stored_run(self._book, run)
        self._book.add(
            "gradings",
            attempt=attempt.number,
            change=None if attempt.status == "error" else self._regrade(),
            reading=reading,
            run=run,
            edition=self._edition,
            status=(ran or found).status,
            sha256=found.sha256,
            code=found.code,
            answers=digest([answer.digest for answer in found.written]),
            blank=bool(ran and is_blank(ran) and not any(a.text for a in found.written)),
        )

    def run(self, sandbox: Sandbox) -> Generator[None, None, None]:
        """Run the queued code on all cores, and yield after each run.

        Each run is stored at once, so an interruption loses nothing.
        """
        frozen = self._frozen
        _ = sandbox.layers, frozen.batches  # done once here, not in every worker

        @contextmanager
        def setup() -> Iterator[Callable[[Submission], bytes]]:
            """Open a worker's runner, and yield a function from a submission to its run's JSON."""
            with open_runner(sandbox) as runner:
                yield lambda job: _encoded(run_work(frozen, runner, read_work(job, frozen.wanted)))

        codes = list(self._waiting)

        def job(position: int) -> Submission:
            """Load a submission that has the queued code at `position`."""
            attempt, _ = self._waiting[codes[position]][0]
            return stored_submission(self._book, attempt.submission or "")

        with closing(Pool(setup).run(len(codes), job)) as answers:
            for position, answer in answers:
                self._add_run(codes[position], from_json(answer, Run) if answer else _DIED)
                yield

    def _add_run(self, code: str, run: Run) -> None:
        """Store a run, and a grading for each attempt that was waiting for it."""
        with self._book.transaction(durable=False):
            number = self._book.add(
                "runs",
                code=code,
                cases=self._frozen.points.cases,
                engine=engine_version(),
                trusted=self._trust,
                status=run.status,
                body=packed_json(run).decode(),
            )
            for attempt, reading in self._waiting.pop(code):
                self._add_grading(attempt, reading, number)


def _encoded(run: Run) -> bytes:
    """Return a run as JSON, or an error run in its place if it can't be encoded."""
    try:
        return packed_json(run)
    except (UnicodeEncodeError, OverflowError) as error:
        reason = f"the grader could not store the result: {error!r}"[:200]
        return packed_json(Run("error", reason))
