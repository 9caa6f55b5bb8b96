"""Searching for one submission's repairs, once its scores are written."""

import contextlib
import multiprocessing
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from heldout.gradebook.grade import Grade
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.run import Run
from heldout.notebook.model import Work
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner


def search_for_repairs(
    frozen: FrozenAssignment,
    work: Work,
    run: Run,
    grade: Grade,
    save: Callable[[], None],
    jail: str,
    seconds: float,
) -> None:
    """Add repairs to `grade`, calling `save` after each, in a process killed after `seconds`."""

    def search() -> None:
        # Imported here, so that the time for importing counts towards the search's limit.
        from heldout.course.freeze import redraw
        from heldout.course.modules import AuthorModules
        from heldout.insight.class_repairs import explanation_of
        from heldout.insight.repair.extraction import TaskExtractor
        from heldout.insight.repair.repairer import Repairer

        with contextlib.suppress(OSError):  # if memory runs out, the kernel should end the search
            Path("/proc/self/oom_score_adj").write_text("1000")
        excerpts = TaskExtractor(frozen, work, run)
        with Sandbox(jail=jail) as sandbox, open_runner(sandbox) as runner:
            repairer = Repairer(frozen, runner, {}, partial(redraw, AuthorModules(frozen.folder)))
            for task in (each for each in grade.failed_functions if each.name in frozen.tasks):
                try:
                    if problem := excerpts.problem(task.name):
                        task.repair = explanation_of(repairer.repair(problem))
                        save()
                except Exception:
                    traceback.print_exc()  # for staff; the next function may still have a repair

    process = multiprocessing.get_context("fork").Process(target=search)
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
