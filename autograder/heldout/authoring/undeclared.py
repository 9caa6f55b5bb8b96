"""Finding packages and data files that a source notebook's solutions use but do not declare."""

import ast

from heldout.course.folder import AssignmentFolder
from heldout.course.needs import require_data
from heldout.course.source import standalone_source
from heldout.course.suite import Suite
from heldout.errors import UserError
from heldout.supported.rules import is_library


def refuse_undeclared(folder: AssignmentFolder, suite: Suite) -> None:
    """Raise UserError if a source notebook's solutions use an undeclared package or data file.

    The author's own kernel has them all, so the notebook runs and nothing else would tell.
    """
    if not folder.notebook.exists():
        return
    reference = standalone_source(
        folder.course, folder.reference, [task.name for task in suite.tasks]
    )
    for module in sorted(_imported_modules(reference)):
        if not is_library(module) and module not in suite.needs.modules:
            remedy = f'in a tests cell, write ASSIGNMENT = Assignment(packages=["{module}"])'
            raise UserError(
                f"{folder.name} needs {module} to be graded; {remedy}, with the name that pip uses"
            )
    require_data(folder, suite.needs, reference)


def _imported_modules(code: str) -> set[str]:
    """Return the top-level name of every module that the code imports."""
    modules = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}
