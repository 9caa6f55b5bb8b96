"""The `gradescope` command."""

from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import AssignmentName, CourseRoot
from heldout.errors import UserError, require


def gradescope(
    name: AssignmentName,
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The zip to write.")],
    language: Annotated[
        str, typer.Option(metavar="CODE", help="Of the notebook that you give out, such as zh.")
    ] = "en",
    course: CourseRoot = None,
) -> None:
    """Build an assignment's autograder, for Gradescope and for `otter run`."""
    from heldout.authoring.translation import require_usable
    from heldout.course.folder import find_course
    from heldout.files import write_atomically
    from heldout.grading.assignment import FrozenAssignment

    if out.suffix.lower() != ".zip" or out.is_dir():
        raise UserError(f"--out must name a .zip file, not {out}")
    require("otter", "otter")
    # Stale tables or a missing key are refused here, not in Gradescope's build log.
    folder = find_course(course).assignment(name).in_language(language)
    frozen = FrozenAssignment(folder)
    require_usable(folder, frozen.suite)

    from heldout.platforms.gradescope.bundle import autograder_zip

    write_atomically(out, autograder_zip(folder), private=True)
    print(f"Wrote {out}. It holds the answers: give it to no student.")
    languages = ", ".join(each.language for each in folder.languages)
    print(f"Give students {folder.starter}. It grades notebooks in: {languages}")
    print(f"Autograder points to type into Gradescope: {frozen.suite.max_score:g}")
    if frozen.suite.written:
        print("Enable manual grading, and add these questions under Edit Outline:")
        print(
            *(f"  {item.title}: {item.points:g} points" for item in frozen.suite.written), sep="\n"
        )
        print("Staff see each answer beside its rubric at the end of the autograder's results.")
