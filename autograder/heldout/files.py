"""Naming files safely, and writing them so that an interruption never leaves half of one."""

import hashlib
import os
import re
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` with `data` in one step, making its folder if needed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that the next run overwrites whatever a kill left behind.
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        os.replace(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def file_stem(student: str) -> str:
    """A file name that is safe on any system and differs for every student."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,60}", student):
        return student
    readable = re.sub(r"\W+", "_", student)[:40].strip("_") or "student"
    return f"{readable}.{hashlib.sha256(ascii(student).encode()).hexdigest()[:8]}"
