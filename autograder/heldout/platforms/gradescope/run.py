"""Grade the submission in Gradescope's folders.

python -m heldout.platforms.gradescope.run ROOT [SECONDS [SEARCH_SECONDS]]

After SECONDS, the tasks that have finished count, and the rest are reported as unfinished.
Of the time that grading leaves, up to SEARCH_SECONDS go to searching for repairs.
"""

import math
import os
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.platforms.gradescope.layout import Layout
from heldout.runner.client import Sandbox


def main(layout: Layout, seconds: float = math.inf, search_seconds: float = 0) -> None:
    """Grade the submission and write results.json, even on a failure. Then search for repairs."""
    deadline = time.monotonic() + seconds
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        with Sandbox(jail=layout.jail) as sandbox:
            search = _write_results(layout, sandbox, deadline)
    except Exception as error:
        from heldout.platforms.gradescope.results import encode_results, grader_failure

        traceback.print_exc()  # for staff
        why = str(error) if isinstance(error, UserError) else type(error).__name__
        write_atomically(
            layout.results, encode_results(grader_failure(f"the grader failed: {why}"))
        )
    else:  # so that no failure of the search replaces the scores
        if search and (left := min(search_seconds, deadline - time.monotonic())) > 0:
            search(left)


def _write_results(
    layout: Layout, sandbox: Sandbox, deadline: float
) -> Callable[[float], None] | None:
    """Grade the submission and write results.json.

    If a function that the student attempted failed, return a callable that searches for repairs for
    a given number of seconds. Otherwise return None.
    """
    # The sandbox warms up while these are imported.
    from heldout.gradebook.grade import NO_WORK
    from heldout.gradebook.one_submission import read_paths
    from heldout.gradebook.scoring import score
    from heldout.grading.assignment import FrozenAssignment
    from heldout.grading.run import NOT_REACHED
    from heldout.grading.submission import run_work
    from heldout.platforms.gradescope.lateness import late_upload
    from heldout.platforms.gradescope.repairs import search_for_repairs
    from heldout.platforms.gradescope.results import encode_results, grade_results
    from heldout.runner.session import open_runner

    frozen = FrozenAssignment(layout.folder)
    reading, work = read_paths(frozen, [layout.submission])
    with open_runner(sandbox) as runner:
        run = run_work(frozen, runner, work, deadline) if work else None
    unfinished = [task.name for task in run.tasks if task.cause == NOT_REACHED] if run else []
    grade, late = score(frozen.points, reading, run), late_upload(layout)

    def save() -> None:
        page = grade_results(grade, frozen.texts, work, unfinished, late)
        write_atomically(layout.results, encode_results(page))

    save()
    failed = (task for task in grade.failed_functions if task.name in frozen.tasks)
    if work and run and any(task.group not in NO_WORK for task in failed):
        return partial(search_for_repairs, frozen, work, run, grade, save, layout.jail)
    return None


if __name__ == "__main__":
    main(Layout(Path(sys.argv[1])), *map(float, sys.argv[2:]))
