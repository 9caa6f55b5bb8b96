"""Showing progress on standard error. No thread is started, because the workers are forked."""

import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BEFORE_BAR, SECONDS_BETWEEN_FRAMES, SECONDS_BETWEEN_LINES = 0.3, 0.1, 5


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    """Yield `items`, showing a bar on a terminal if they take long enough to need one.

    Only a command's own loop shows it, and not a worker's or that of a request in the app.
    """
    in_command = threading.current_thread() is threading.main_thread()
    if not (in_command and multiprocessing.parent_process() is None and sys.stderr.isatty()):
        yield from items
        return
    start, show = time.monotonic(), None
    with ExitStack() as stack:
        for count, item in enumerate(items, 1):
            yield item
            if time.monotonic() - start >= SECONDS_BEFORE_BAR:
                show = show or stack.enter_context(progress(total, True, doing, first=count))
                show(count)


@contextmanager
def progress(
    total: int, bar: bool, doing: str = "Grading", done: str = "Graded", first: int = 0
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the count so far, which starts at `first`.

    Without `bar`, it prints lines for a log.
    """
    if not bar:
        yield _at_most_every(
            SECONDS_BETWEEN_LINES,
            lambda count: print(f"{done} {count} of {total}", file=sys.stderr),
        )
        return
    # Most commands draw no bar, and need not wait for these imports.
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
        task = display.add_task("", total=total, completed=first)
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
