"""Showing progress on standard error. No thread is started, because the workers are forked."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_FRAMES, SECONDS_BETWEEN_LINES = 0.1, 5


@contextmanager
def progress(
    total: int, bar: bool, doing: str = "Grading", done: str = "Graded"
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the count so far. Without `bar`, it prints lines for a log."""
    if not bar:
        yield _at_most_every(
            SECONDS_BETWEEN_LINES,
            lambda count: print(f"{done} {count} of {total}", file=sys.stderr),
        )
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        doing,
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as display:
        task = display.add_task("", total=total)
        yield _at_most_every(
            SECONDS_BETWEEN_FRAMES,
            lambda count: display.update(task, completed=count, refresh=True),
        )


def _at_most_every(seconds: float, show: Callable[[int], None]) -> Callable[[int], None]:
    """Return a function that calls `show`, unless it did so within the last `seconds`."""
    last = time.monotonic()

    def update(done: int) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            show(done)
            last = time.monotonic()

    return update
