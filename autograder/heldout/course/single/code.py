"""The Python files that the code cells of an author's notebook stand for."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from heldout.course.names import DEFINITIONS
from heldout.course.single.cells import SourceCell, SourceStatement, statements_of
from heldout.course.spec import Question, Written

# The file for each role. A file may use the names of those before it.
_FILES = {
    "lab": "lab",
    "diagrams": "diagrams",
    "given": "given",
    "solution": "solution",
    "tests": "tasks",
    "mistakes": "mistakes",
    "alternatives": "alternatives",
}

_CLOSING = """\
import dataclasses as _dataclasses
from heldout import course as _course
ASSIGNMENT = _dataclasses.replace(
    globals().get("ASSIGNMENT", _course.Assignment()),
    tasks=[{}],
    questions=[{}],
    written=[{}],
)"""


@dataclass(frozen=True)
class DerivedModule:
    """A Python file that is made from statements in an author's notebook."""

    statements: Sequence[SourceStatement]

    @property
    def text(self) -> str:
        """Return the source. It has no cell numbers, so editing prose leaves the tables current."""
        return "\n\n".join(statement.text for statement in self.statements) + "\n"

    def origin(self, line: int) -> tuple[int, int]:
        """Return the cell that a line of `text` came from (0 if none), and its line there."""
        for statement in self.statements:
            length = statement.text.count("\n") + 2
            if line <= length:
                return statement.cell, statement.line + line - 1
            line -= length
        return 0, 0


def task_names(cells: list[SourceCell]) -> dict[str, int]:
    """Return each task with the number of the cell that solves it, in the notebook's order."""
    declared: dict[str, SourceCell] = {}
    for cell in _with_role(cells, "tests"):
        for name, _ in filter(None, map(_declaration, cell.statements)):
            if name in declared:
                raise cell.error(f"the task {name} is declared twice")
            declared[name] = cell
    solved = sorted(bound_by(s for s in statements_in(cells, "solution") if _is_definition(s)))
    for name in sorted(declared.keys() - solved):
        raise declared[name].error(
            f"no cell that begins '# heldout: solution' defines {name}; "
            f"they define: {', '.join(solved) or 'nothing'}"
        )
    tasks: dict[str, int] = {}
    for cell in _with_role(cells, "solution"):
        names = [name for s in cell.statements if _is_definition(s) for name in s.binds]
        if not declared.keys() & names:
            raise cell.error(
                'a solution cell must define a task. Declare it as task = Task("its_name", '
                "points=2), in a cell that begins '# heldout: tests'"
            )
        for name in (name for name in names if name in declared):
            if tasks.setdefault(name, cell.number) != cell.number:
                raise cell.error(f"{name} is solved in cell {tasks[name]} already")
    return tasks


def _is_definition(statement: SourceStatement) -> bool:
    """Return whether a statement is a `def` or a `class`."""
    return isinstance(statement.node, DEFINITIONS)


def _declaration(statement: SourceStatement) -> tuple[str, str] | None:
    """Return the task's name and the variable, if the statement is `variable = Task("name")`."""
    match statement.node:
        case ast.Assign(targets=[ast.Name(id=variable)], value=ast.Call() as call):
            names = [*call.args[:1], *(k.value for k in call.keywords if k.arg == "name")]
            if ast.unparse(call.func).rpartition(".")[2] == "Task" and names:
                return str(getattr(names[0], "value", ast.unparse(names[0]))), variable
    return None


def _with_role(cells: Iterable[SourceCell], role: str) -> list[SourceCell]:
    return [cell for cell in cells if cell.role == role]


def statements_in(cells: Iterable[SourceCell], *roles: str) -> list[SourceStatement]:
    """Return the statements of the cells that have one of these roles."""
    return [statement for cell in cells if cell.role in roles for statement in cell.statements]


def bound_by(statements: Iterable[SourceStatement]) -> set[str]:
    """Return the global names that any of the statements sets."""
    return {name for statement in statements for name in statement.binds}


def used_by(statements: Iterable[SourceStatement]) -> set[str]:
    """Return the global names that any of the statements reads."""
    return {name for statement in statements for name in statement.uses}


def imports_for(names: set[str], cells: list[SourceCell]) -> list[SourceStatement]:
    """Return an import for each of `names` that some cell imports: the first, if several do."""
    found: dict[str, SourceStatement] = {}
    for statement in statements_in(cells, *_FILES):
        node = statement.node
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        origin = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            (single,) = statements_of(f"{origin}import {ast.unparse(alias)}")
            if single.binds & names:
                placed = SourceStatement(single.node, single.text, statement.cell, statement.line)
                found.setdefault(alias.asname or alias.name, placed)
    return list(found.values())


def python_files(
    cells: list[SourceCell], name: str, tasks: Iterable[str], items: Sequence[Question | Written]
) -> dict[str, DerivedModule]:
    """Return the notebook's Python files by file name. The reference is "solution.py"."""
    own = {role: statements_in(cells, role) for role in _FILES}
    # What a solution cell prints or asserts is for its author.
    own["solution"] = [s for s in own["solution"] if not isinstance(s.node, ast.Expr | ast.Assert)]
    own["given"] = _needed(cells, [s for role in _FILES if role != "given" for s in own[role]])
    files: dict[str, DerivedModule] = {}
    homes: dict[str, str] = {}  # the module that defines each name so far
    for role, file in _FILES.items():
        body = own[role]
        wanted = used_by(body) - bound_by(body)
        lines = [f"from {homes[n]} import {n}" for n in sorted(wanted & homes.keys())]
        head = [*imports_for(wanted - homes.keys(), cells), *statements_of("\n".join(lines))]
        if role == "tests":
            body = _with_assignment(body, tasks, items)
        future = [s for s in body if getattr(s.node, "module", "") == "__future__"]
        if body or role == "solution":
            files[f"{file}.py"] = DerivedModule(
                [*future, *head, *(s for s in body if s not in future)]
            )
        module = f"solutions.{name}" if role == "solution" else f"assignments.{name}.{file}"
        if role != "diagrams":
            homes |= dict.fromkeys(bound_by(s for s in body if not s.is_import), module)
    return files


def _needed(cells: list[SourceCell], users: list[SourceStatement]) -> list[SourceStatement]:
    """Return the statements of given cells that set the names which `users` below them need."""
    needed: set[SourceStatement] = set()
    given = [statement for statement in statements_in(cells, "given") if not statement.is_import]
    own = bound_by(users)
    pending = [(name, user.cell) for user in users for name in user.uses - own]
    while pending:
        name, below = pending.pop()
        for statement in given:
            if name in statement.binds and statement.cell < below and statement not in needed:
                needed.add(statement)
                pending += [(used, below) for used in statement.uses]
    return [statement for statement in given if statement in needed]


def _with_assignment(
    body: list[SourceStatement], tasks: Iterable[str], items: Sequence[Question | Written]
) -> list[SourceStatement]:
    """Return the statements of the tests cells, with those added that set `ASSIGNMENT`.

    Each task is recorded as it is declared, so that the author may reuse one variable for all.
    """
    statements = list(statements_of("_tasks = {}"))
    for statement in body:
        statements.append(statement)
        if declared := _declaration(statement):
            statements += statements_of("_tasks[{!r}] = {}".format(*declared))
    lists = [
        [f"_tasks[{task!r}]" for task in tasks],
        *([f"_course.{i!r}" for i in items if isinstance(i, kind)] for kind in (Question, Written)),
    ]
    return [*statements, *statements_of(_CLOSING.format(*map(", ".join, lists)))]
