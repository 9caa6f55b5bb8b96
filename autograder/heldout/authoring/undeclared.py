"""Packages and data files that a source notebook uses, but that students' code would lack."""

import ast
import json
import re

from heldout.course.folder import Folder, read_source
from heldout.course.source import standalone
from heldout.course.suite import Suite
from heldout.errors import UserError
from heldout.supported.rules import is_library

_REMEDY = "in a tests cell, write ASSIGNMENT = Assignment({})"


def refuse_undeclared(folder: Folder, suite: Suite) -> None:
    """The author's own kernel has them all, so the notebook runs and nothing else would tell."""
    if not folder.notebook.exists():
        return
    reference = standalone(folder.course, folder.reference, [task.name for task in suite.tasks])
    for module in sorted(_imported(reference) | _passed(suite)):
        if not is_library(module) and module not in suite.needs.modules:
            remedy = _REMEDY.format(f'packages=["{module}"]')
            raise UserError(
                f"{folder.name} needs {module} to be graded; {remedy}, with the name that pip uses"
            )
    code = re.findall(r"(?ms)^```+python$.*?^```", read_source(folder.path / "notebook.md"))
    quoted = set(re.findall(r"""["'](?:\./)?([^"'\n]+\.\w+)["']""", "\n".join([reference, *code])))
    for path in sorted(folder.path.rglob("*")):
        name = path.relative_to(folder.path).as_posix()
        if name in quoted and name not in suite.needs.data and path.suffix != ".py":
            remedy = _REMEDY.format(f'data=["{name}"]')
            raise UserError(f"students of {folder.name} need {name} and would not get it; {remedy}")


def _imported(code: str) -> set[str]:
    modules = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}


def _passed(suite: Suite) -> set[str]:
    """A DataFrame or Series among the cases needs pandas, even where nothing imports it."""
    cases = (case for task in suite.tasks for case in task.examples + task.hidden)
    return {"pandas" for case in cases if '{"frame": ' in json.dumps(case.pack())}
