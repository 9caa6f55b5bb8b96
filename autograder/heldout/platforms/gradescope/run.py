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
        from heldout.gradebook.single import grade_paths
        from heldout.grading.assignment import FrozenAssignment
        from heldout.platforms.gradescope.results import encode, grader_failure, results
        from heldout.runner.session import open_runner

        try:
            frozen = FrozenAssignment(layout.folder)
            with open_runner(sandbox) as runner:
                result = grade_paths(frozen, runner, [layout.submission])
            data = encode(results(result, frozen.folder))
        except Exception as error:
            traceback.print_exc()  # for staff
            why = str(error) if isinstance(error, UserError) else type(error).__name__
            data = encode(grader_failure(f"the grader failed: {why}"))
        write_atomically(layout.results, data)


if __name__ == "__main__":
    main(Layout(Path(sys.argv[1])))
