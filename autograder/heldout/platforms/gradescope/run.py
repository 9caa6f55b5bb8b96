"""Grade the submission in Gradescope's folders: python -m heldout.platforms.gradescope.run ROOT."""

import os
import sys
import traceback
from pathlib import Path

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.platforms.gradescope.layout import Layout
from heldout.sandbox.client import Sandbox


def main(layout: Layout) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # The sandbox warms up while the rest is imported.
    with Sandbox(jail=layout.jail) as sandbox:
        from heldout.grading.exam import Exam
        from heldout.grading.submission import grade_entry
        from heldout.intake.model import Entry
        from heldout.platforms.gradescope.results import encode, grader_failure, results
        from heldout.sandbox.session import open_keeper

        try:
            exam = Exam(layout.folder)
            with open_keeper(sandbox) as keeper:
                result = grade_entry(exam, keeper, Entry("student", (layout.submission,)))
            data = encode(results(result, exam.folder))
        except Exception as error:
            traceback.print_exc()  # for staff
            why = str(error) if isinstance(error, UserError) else type(error).__name__
            data = encode(grader_failure(f"the grader failed: {why}"))
        write_atomically(layout.results, data)


if __name__ == "__main__":
    main(Layout(Path(sys.argv[1])))
