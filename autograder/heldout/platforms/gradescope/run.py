"""Grade the submission in Gradescope's folders: python -m heldout.platforms.gradescope.run ROOT."""

import os
import sys
import traceback
from pathlib import Path

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.platforms.gradescope.layout import Layout
from heldout.runner.client import Sandbox


def main(layout: Layout) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # The sandbox warms up while the rest is imported.
    with Sandbox(jail=layout.jail) as sandbox:
        from heldout.platforms.gradescope.results import encode, grader_failure

        try:
            data = encode(_grade(layout, sandbox))
        except Exception as error:
            traceback.print_exc()  # for staff
            why = str(error) if isinstance(error, UserError) else type(error).__name__
            data = encode(grader_failure(f"the grader failed: {why}"))
        write_atomically(layout.results, data)


def _grade(layout: Layout, sandbox: Sandbox) -> dict[str, object]:
    from heldout.gradebook.scoring import score
    from heldout.gradebook.single import read_paths
    from heldout.grading.assignment import FrozenAssignment
    from heldout.grading.submission import run_work
    from heldout.platforms.gradescope.results import results
    from heldout.runner.session import open_runner

    frozen = FrozenAssignment(layout.folder)
    reading, work = read_paths(frozen, [layout.submission])
    with open_runner(sandbox) as runner:
        run = run_work(frozen, runner, work) if work else None
    return results(score(frozen.points, reading, run), frozen.texts, work)


if __name__ == "__main__":
    main(Layout(Path(sys.argv[1])))
