"""The bundled course as earlier releases had it, for terms that kept no copy of their own.

`assignments/.released/RELEASE.zip` holds a course, and `RELEASE.json` its assignments' versions.
They lie in `assignments/` because they hold answers, and that folder is closed to other users.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from heldout.course.folder import Course, find_course


@contextmanager
def released_course(assignment: str, version: str | None) -> Iterator[Course | None]:
    """Yield a temporary copy of the course that had this version of an assignment, or None."""
    for index in sorted(find_course().root.glob("assignments/.released/*.json")):
        if version and json.loads(index.read_bytes()).get(assignment) == version:
            with tempfile.TemporaryDirectory(prefix="heldout-course-") as folder:
                shutil.unpack_archive(index.with_suffix(".zip"), folder)
                yield Course(Path(folder))
            return
    yield None
