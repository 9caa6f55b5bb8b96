"""Commands that read a folder of results."""

from pathlib import Path
from typing import Annotated

import typer

from heldout.errors import UserError, unknown

Results = Annotated[Path, typer.Argument(metavar="DIR", help="The --out of 'heldout grade'.")]


def show(
    folder: Results,
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="An id, or a full name.")],
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="A task, question or written part.")
    ] = None,
) -> None:
    """Print why a student lost points, hidden cases included, and their earlier results."""
    from heldout.gradebook.store import Store, read_result
    from heldout.views.terminal import history_block, result_blocks, text, written_block

    store = Store(folder)
    result = store.find(student)
    if task is None or result.status != "graded":
        blocks = result_blocks(result)
    else:
        tasks = [item for item in result.tasks if item.name == task]
        written = [item for item in result.written if item.name == task]
        if not tasks and not written:
            names = [item.name for item in result.tasks] + [item.name for item in result.written]
            raise unknown("task", task, names)
        blocks = [*result_blocks(result, tasks), *map(written_block, written)]
    earlier = map(read_result, store.history(result.student))
    print(text([*blocks, history_block(earlier)]))


def feedback(
    folder: Results,
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Also show the hidden cases that each student failed.")
    ] = False,
) -> None:
    """Write a page for each student into DIR/feedback, to send once grades are published."""
    from heldout.gradebook.store import Store
    from heldout.views.overview import counted
    from heldout.views.site import feedback_folder, write_feedback
    from heldout.views.terminal import some, text

    store = Store(folder)
    first = next(store.results(), None)
    if first is None:
        raise UserError(f"{folder} holds no results; it is the --out of 'heldout grade'")
    with store.writing(first.assignment):
        count, held = write_feedback(store, hidden)
    lines = [f"No page for {counted(len(held), 'student')}: {some(held)}."] if held else []
    shown = "with" if hidden else "without"
    lines.append(f"{counted(count, 'page')}, {shown} hidden cases: {feedback_folder(store)}")
    print(text([lines]))
