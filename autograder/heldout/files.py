"""Naming files safely, and writing them so that an interruption never leaves half of one."""

import functools
import hashlib
import os
import re
import stat
from pathlib import Path


def write_atomically(path: Path, data: bytes, private: bool = False) -> None:
    """Replace `path` with `data` in one step, making its folder if needed.

    A `private` file, such as one of answers or grades, can be read by its owner alone.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that the next run overwrites whatever a kill left behind.
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        opener = functools.partial(os.open, mode=0o600 if private else 0o666)
        with open(partial, "xb", opener=opener) as file:
            file.write(data)
        os.replace(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def make_private(path: Path) -> None:
    """Make a file or a folder private to its owner. If nothing is there, create a folder.

    A path that another user owns is left as it is, and so is a shared folder such as /tmp.
    """
    if not path.exists():
        path.mkdir(0o700, parents=True, exist_ok=True)
    status = path.stat()
    is_own = hasattr(os, "geteuid") and status.st_uid == os.geteuid()
    if is_own and status.st_mode & 0o077 and not status.st_mode & stat.S_ISVTX:
        path.chmod(stat.S_IMODE(status.st_mode) & ~0o077)


def file_stem(student: str) -> str:
    """Return a file name that is safe on any system and differs for every student."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,60}", student):
        return student
    readable = re.sub(r"\W+", "_", student)[:40].strip("_") or "student"
    return f"{readable}.{hashlib.sha256(ascii(student).encode()).hexdigest()[:8]}"
