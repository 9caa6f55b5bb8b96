"""The limits on files and threads, as a child applies them to itself.

Watching from outside sees only samples, so code near a limit would pass on some runs and fail on
others. These checks come at fixed points in the student's own code, and always agree. They are
no protection: `meter` stops code that evades them.
"""

import concurrent.futures
import errno
import os
import sys
import threading
import time
from typing import Any

from heldout.runner import limits

_STACK_BYTES = 2 * 2**20  # the usual 8 MB would let idle threads use up the memory


def is_over_quota(folder: str, files: int, size: int) -> bool:
    """Return whether `folder` has over `files` entries or at least `size` bytes, or is too deep."""
    folders = [folder]
    try:
        while folders and files >= 0:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files -= 1
                    size -= entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
            if folders and folders[-1].count("/") - folder.count("/") > limits.SCRATCH_DEPTH:
                return True
    except (FileNotFoundError, NotADirectoryError):
        pass  # removed while we looked
    except OSError as error:
        return error.errno != errno.EMFILE  # unreadable, so it can't be measured
    return files < 0 or size <= 0


class DiskQuota:
    """An audit hook that refuses to open a file for writing once the working folder is full."""

    def __init__(self) -> None:
        self._folder = ""
        self._written = self._refused = False

    def enforce(self) -> None:
        """Start applying the quota to the current working folder."""
        self._folder = os.getcwd()
        sys.addaudithook(self._on_audit_event)

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Raise OSError if this audit event would write a file or folder past the quota."""
        if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            self._written = True
            if self._is_full():
                self._refused = True
                raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    def _is_full(self) -> bool:
        return is_over_quota(self._folder, limits.SCRATCH_FILES, limits.SCRATCH_BYTES)

    def is_passed(self) -> bool:
        """Return whether the quota was exceeded. The child asks after each statement and call."""
        written, self._written = self._written, False
        return self._refused or (written and self._is_full())


def limit_threads() -> None:
    """Make a thread past the limit wait its turn, since how many overlap is a matter of luck."""
    start, make_pool = threading.Thread.start, concurrent.futures.ThreadPoolExecutor.__init__

    def start_in_turn(thread: threading.Thread) -> None:
        while threading.active_count() > limits.THREADS:
            time.sleep(0.002)
        start(thread)

    def make_small_pool(pool: Any, max_workers: int | None = None, *rest: Any, **more: Any) -> None:
        # A pool's idle threads never end, so they must all fit at once.
        most = limits.THREADS // 2
        make_pool(pool, most if max_workers is None else min(max_workers, most), *rest, **more)

    threading.stack_size(_STACK_BYTES)
    threading.Thread.start = start_in_turn  # type: ignore[method-assign,assignment]
    concurrent.futures.ThreadPoolExecutor.__init__ = make_small_pool  # type: ignore[method-assign,assignment]
