"""Check that the solved notebook earns every point when it is graded as a student's would be."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from heldout.authoring.audit.findings import Findings
from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.samples import reference_fill
from heldout.course.folder import AssignmentFolder
from heldout.errors import UserError
from heldout.gradebook.one_submission import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner

CHECK = "solved notebook"


def check_solved(folder: AssignmentFolder, findings: Findings) -> None:
    """Grade the solved notebook in the sandbox, and report each task that fails there."""
    if any(check == "sources" for check, _ in findings.problems):
        return  # a key may be missing
    frozen = FrozenAssignment(folder)
    solved = make_notebook(folder, frozen.suite, reference_fill(folder, frozen.suite))
    with ExitStack() as stack:
        try:
            runner = stack.enter_context(open_runner(stack.enter_context(Sandbox())))
        except UserError as error:  # an author's machine need not be one that can grade
            findings.advice.append(
                f"audit again where you will grade, to try the solved notebook: {error.args[0]}"
            )
            return
        path = Path(stack.enter_context(TemporaryDirectory()), f"{folder.name}.ipynb")
        path.write_bytes(notebook_bytes(solved))
        grade = grade_paths(frozen, runner, [path])
    if grade.score is None:
        findings.fail(CHECK, f"it can't be graded: {grade.reason}")
        return
    findings.solved = f"{grade.score:g} of {grade.max_score:g} in the sandbox"
    for task in grade.tasks:
        if not task.passed:
            causes = [group.diff.message for group in task.groups if group.diff]
            why = " ".join([task.reason, *causes[:1]])
            findings.fail(CHECK, f"{task.name} fails in the sandbox: {why}")
    findings.advice += [f"the solved notebook gets this note: {note}" for note in grade.notes]
