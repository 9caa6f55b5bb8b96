"""Parsing a student's program into statements, and tracing the code that each name depends on.

Every statement runs. Following names serves to explain a failure, and to find the broken functions
that a task calls.
"""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import CodeType

from heldout.course.names import DEFINITIONS, IMPORTS, names_bound, names_used
from heldout.messages import say
from heldout.notebook.magics import module_name, python_of_cell, script_run_by, written_file
from heldout.notebook.model import Cell, Module, Statement, SyntaxProblem, place_of
from heldout.notebook.modules import may_be_student_module
from heldout.notebook.program import compile_cell_statement, is_stub, parse_program, single_imports
from heldout.runner.endless import Loop, while_loops
from heldout.supported.needs import NO_NEEDS, Needs
from heldout.supported.rules import missing_part, unusable_part
from heldout.values.choice import quote_letter

MAX_EXCERPT_LINES = 80
MAX_SHOWN_LENGTH = 30_000

# Calls to the kit, such as `kit.check("f")`, whose arguments can have no effect.
_KIT_CALL = re.compile(
    r"kit\.\w+\((?:[^()#:]|\b(?:kit\.slider|range)\((?:[^()#:]|range\([^()]*\))*\))*\)(?: +#.*)?"
)
_EMPTY = Cell("markdown", "")
_FILLERS = {"append", "extend", "update"}
_PRELUDE = {"np": "numpy", "math": "math"}


@dataclass(frozen=True, eq=False)
class Step:
    """One top-level statement, compiled. Modules get cell numbers after the notebook's last."""

    cell: int
    node: ast.stmt
    code: CodeType

    @cached_property
    def binds(self) -> frozenset[str]:
        """Return the names that this statement defines or assigns."""
        return names_bound(self.node)

    @cached_property
    def uses(self) -> frozenset[str]:
        """Return the global names that this statement may use."""
        return names_used(self.node, self.code)

    @property
    def fills(self) -> set[str]:
        """Return the variables that this statement adds to, as `d[n] = 1` and `a.append(1)` do."""
        owners = []
        for node in () if isinstance(self.node, DEFINITIONS + IMPORTS) else ast.walk(self.node):
            match node:
                case ast.Subscript(value, _, ast.Store()) | ast.Attribute(value, _, ast.Store()):
                    owners.append(value)
                case ast.Expr(ast.Call(ast.Attribute(value, method))) if method in _FILLERS:
                    owners.append(value)
        return {owner.id for owner in owners if isinstance(owner, ast.Name)}

    @property
    def is_blank(self) -> bool:
        """Return whether this statement is a stub, or an answer that is still set to None."""
        value = self.node.value if isinstance(self.node, ast.Assign) else None
        return is_stub(self.node) or (isinstance(value, ast.Constant) and value.value is None)


class StudentCode:
    """A student's cells and modules, parsed into top-level statements.

    `graded` are the names of the tasks and questions. `questions` has each question's choices.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        graded: Collection[str],
        modules: Sequence[Module] = (),
        questions: Mapping[str, str] | None = None,
        needs: Needs = NO_NEEDS,
    ) -> None:
        self.cells, self.needs = cells, needs
        # Most code cells are one call to the kit, and not worth parsing.
        cells_to_parse = [_EMPTY if _KIT_CALL.fullmatch(c.source) else c for c in cells]
        program = parse_program(cells_to_parse, lambda node: quote_letter(node, questions or {}))
        self.problems = list(program.problems)
        self._modules = dict(enumerate(_all_modules(modules, program.statements), len(cells) + 1))
        self.modules = self._parse_modules()
        steps = list(self._with_scripts_split(_steps(program.statements, needs.modules)))
        self._module_steps = [step for steps in self.modules.values() for step in steps]
        # An empty answer cell left below the real answer does not undo it.
        self._has_blanks = any(step.is_blank for step in steps)
        if self._has_blanks:
            filled = (step for step in self._module_steps + steps if not step.is_blank)
            answered = {name for step in filled for name in step.binds}.intersection(graded)
            steps = [step for step in steps if not (step.is_blank and step.binds & answered)]
        self.steps = steps

    def _parse_modules(self) -> dict[str, list[Step]]:
        """Return each module's statements by its name, and add its syntax errors to `problems`."""
        cells = [Cell("code", module.source) for module in self._modules.values()]
        program = parse_program(cells, first=len(self.cells) + 1)
        for problem in program.problems:
            self.problems.append(replace(problem, file=self._modules[problem.cell].file))
        modules: dict[str, list[Step]] = {module.name: [] for module in self._modules.values()}
        for step in _steps(program.statements, self.needs.modules):
            modules[self._modules[step.cell].name].append(step)
        return modules

    def _with_scripts_split(self, steps: list[Step]) -> Iterator[Step]:
        """Yield the steps, with a script's first `%run` split into a step for each statement.

        So a slow statement in that file is left out alone, as it would be in the notebook.
        """
        unrun = {name: len(statements) for name, statements in self.modules.items()}
        for step in steps:
            count = unrun.pop(script_run_by(step.node), 0)
            yield from [] if count else [step]
            for index in range(count):
                call = ast.parse(f"{ast.unparse(step.node)[:-1]}, {index})").body[0]
                call = ast.increment_lineno(call, step.node.lineno - 1)
                yield Step(step.cell, step.node, compile_cell_statement(call, step.cell))

    @cached_property
    def sources(self) -> dict[str, str]:
        """Return each cell's text by its compiled file name, or {} if none mentions `inspect`."""
        texts = {n: cell.source for n, cell in enumerate(self.cells, 1) if cell.kind == "code"}
        texts |= {number: module.source for number, module in self._modules.items()}
        if not any("inspect" in text for text in texts.values()):
            return {}
        return {f"<cell {number}>": python_of_cell(text) for number, text in texts.items()}

    def loops(self) -> list[Loop]:
        """Return the `while` loops that the sandbox could prove to be endless."""
        return [
            loop
            for step in self._module_steps + self.steps
            if "while" in self._source(step.cell)
            for loop in while_loops(step.node, step.code.co_filename)
        ]

    @cached_property
    def _binders(self) -> dict[str, list[Step]]:
        """Return, for each name, the statements that bind it or add to it."""
        binders: dict[str, list[Step]] = {}
        for step in self._module_steps + self.steps:
            for name in step.binds | step.fills:
                binders.setdefault(name, []).append(step)
        return binders

    @cached_property
    def _module_names(self) -> set[str]:
        """Return the names that the student's own modules bind."""
        return {name for step in self._module_steps for name in step.binds}

    def _dependencies(self, step: Step) -> frozenset[str]:
        """Return the names that a statement uses, including those from the student's modules."""
        if not self._module_names:
            return step.uses
        nodes = list(ast.walk(step.node))
        spelled = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        spelled |= {node.name for node in nodes if isinstance(node, ast.alias)}
        return step.uses | (spelled & self._module_names)

    def reach(self, names: Iterable[str]) -> set[str]:
        """Return `names`, and every name that their definitions may use, directly or not."""
        found, seen = set(names), set[Step]()
        pending = list(found)
        while pending:
            for step in self._binders.get(pending.pop(), ()):
                if step not in seen:
                    seen.add(step)
                    more = self._dependencies(step) - found
                    pending += more
                    found |= more
        return found

    def steps_for(self, names: Iterable[str]) -> list[Step]:
        """Return the statements that define or add to something that `names` reach."""
        steps = {step for name in self.reach(names) for step in self._binders.get(name, ())}
        return [step for step in self._module_steps + self.steps if step in steps]

    def definition(self, name: str) -> Step | None:
        """Return the last `def` or `class` of `name`, or else the last statement to bind it."""
        binders = [step for step in self._binders.get(name, []) if name in step.binds]
        functions = [step for step in binders if isinstance(step.node, DEFINITIONS)]
        return (functions or binders)[-1] if binders else None

    def is_stub(self, name: str) -> bool:
        step = self.definition(name) if self._has_blanks else None
        return step is not None and is_stub(step.node)

    def functions(self) -> list[str]:
        """Return the names of the notebook's top-level functions."""
        return [step.node.name for step in self.steps if isinstance(step.node, ast.FunctionDef)]

    def problem_for(self, names: Collection[str]) -> SyntaxProblem | None:
        """Return the last syntax error that kept one of `names` from being defined."""
        return next((p for p in self.problems[::-1] if not p.defines.isdisjoint(names)), None)

    def hidden_builtin(self, names: Iterable[str]) -> str:
        """Return a message if a variable hides a built-in that `names` use, such as `sum`."""
        for name in sorted(self.reach(names) & vars(builtins).keys()):
            step = self.definition(name)
            if step and not isinstance(step.node, DEFINITIONS + IMPORTS):
                return say(
                    "The variable {name}, set at {place}, hides Python's own {name}.",
                    name=name,
                    place=self.place(step),
                )
        return ""

    def lacking(self, name: str) -> list[str]:
        """Return the libraries, or names in them, that `name` reaches and the grader lacks."""
        nodes = [node for step in self.steps_for([name]) for node in ast.walk(step.node)]
        origins = _PRELUDE | {
            # `import scipy.stats` binds the name scipy to the whole package.
            bound: bound
            if origin.startswith(f"{bound}.") and isinstance(node, ast.Import)
            else origin
            for node in nodes
            for bound, origin in _imported(node)
        }
        spelled = [path for node in nodes if (path := _dotted(node))] + [[name]]
        used = [".".join([origins[root], *rest]) for root, *rest in spelled if root in origins]
        used += [
            origin for step in self._binders.get("*", ()) for _, origin in _imported(step.node)
        ]
        used += filter(None, (script_run_by(step.node) for step in self.steps))
        own = {"kit", *(module.partition(".")[0] for module in self.modules)}
        parts = {unusable_part(dotted.removesuffix(".*"), self.needs.modules) for dotted in used}
        return sorted(parts - {"", *own})

    def place(self, step: Step) -> str:
        """Return where a statement is, in words for the student."""
        module = self._modules.get(step.cell)
        return place_of(module.file if module else "", step.cell, step.node.lineno)

    def shown(self, name: str) -> str:
        """Return the source of `name`, and then of all the other code that it reaches."""
        first = self.definition(name)
        steps = [step for step in self.steps_for([name]) if self._is_worth_showing(step)]
        texts = []
        for step in sorted(steps, key=lambda step: step is not first):
            lines, module = self.lines(step.cell), self._modules.get(step.cell)
            text = "\n".join(lines[n - 1] for n in _line_numbers(step.node) if n <= len(lines))
            texts.append(f"# {module.file}\n{text}" if module else text)
        text = "\n\n\n".join(dict.fromkeys(texts))
        if len(text) > MAX_SHOWN_LENGTH:
            return text[:MAX_SHOWN_LENGTH] + "\n# " + say("Cut short.")
        return text

    def _is_worth_showing(self, step: Step) -> bool:
        """Return False for a function that was redefined, and for importing `np` or `math`."""
        if isinstance(step.node, ast.FunctionDef):
            rivals = [s for s in self._binders[step.node.name] if isinstance(s.node, DEFINITIONS)]
            return step.cell in self._modules or step is rivals[-1]
        return not (isinstance(step.node, ast.Import) and step.binds <= _PRELUDE.keys())

    def _source(self, cell: int) -> str:
        return (self._modules.get(cell) or self.cells[cell - 1]).source

    def lines(self, cell: int) -> list[str]:
        """Return the lines of the cell or module that has this number."""
        return self._source(cell).split("\n")

    def excerpt(self, step: Step, line: int = 0) -> tuple[str, int]:
        """Return a statement's text without its docstring, and the cell's `line` in that text."""
        numbers, lines = _line_numbers(step.node), self.lines(step.cell)
        at = numbers.index(line) if line in numbers else 0
        numbers = numbers[max(0, at - MAX_EXCERPT_LINES + 10) :][:MAX_EXCERPT_LINES]
        text = "\n".join(lines[n - 1][:200] for n in numbers if n <= len(lines))
        return text, numbers.index(line) + 1 if line in numbers else 0

    def excerpt_at(self, file: str, line: int) -> tuple[str, int]:
        """Return the excerpt of the statement at the place where the child reported an error."""
        for step in self.steps:
            inside = step.node.lineno <= line <= (step.node.end_lineno or 0)
            if inside and file == step.code.co_filename:
                return self.excerpt(step, line)
        return "", 0


def defined_outside_code_cells(cells: Sequence[Cell], graded: Collection[str]) -> dict[str, int]:
    """Return the graded names that Markdown or raw cells seem to define, with the cell numbers."""
    names = "|".join(map(re.escape, graded))
    definition = re.compile(rf"\n[ \t]*(?:def +({names}) *\(|({names}) *=(?!=))")
    return {
        function or variable: number
        for number, cell in enumerate(cells, 1)
        if cell.kind != "code"
        for function, variable in definition.findall(f"\n{cell.source}")
    }


def _all_modules(handed_in: Sequence[Module], statements: list[Statement]) -> list[Module]:
    """Return the student's modules. `%%writefile` replaces a handed-in file, as in the notebook."""
    modules = {module.name: module for module in handed_in}
    for path, mode, text in filter(None, (written_file(s.node) for s in statements)):
        if path.endswith(".py") and may_be_student_module(name := module_name(path)):
            before = modules[name].source if mode == "a" and name in modules else ""
            modules[name] = Module(name, path[:100], before + text)
    return list(modules.values())


def _steps(statements: list[Statement], declared: Collection[str]) -> list[Step]:
    """Return a Step for each statement, and those that `_rest_of_block` adds after it."""
    steps = []
    for statement in statements:
        steps.append(Step(statement.cell, statement.node, statement.code))
        if isinstance(statement.node, (ast.Try, ast.With)):
            steps += _rest_of_block(statement.cell, statement.node, declared)
    return steps


def _rest_of_block(
    cell: int, block: ast.Try | ast.With, declared: Collection[str]
) -> Iterator[Step]:
    """Yield steps for what follows the import of a missing library in a `try` or `with` block.

    Those statements ran in the notebook, but the grader leaves the block at the import. The extra
    steps run afterwards, and define whatever is still undefined.
    """
    failed = False
    for node in single_imports([*block.body, *getattr(block, "orelse", [])]):
        failed = failed or any(
            missing_part(origin.rstrip(".*"), declared) for _, origin in _imported(node)
        )
        if failed and (names := names_bound(node)):
            guard = ast.parse(f"if not {set(names)!r} <= globals().keys(): pass").body[0]
            for part in ast.walk(guard):
                ast.copy_location(part, node)
            assert isinstance(guard, ast.If)
            guard.body = [node]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                code = compile_cell_statement(guard, cell)
            yield Step(cell, node, code)


def _imported(node: ast.AST) -> list[tuple[str, str]]:
    """Return each name that an import binds, with the dotted name of what is imported."""
    if isinstance(node, ast.ImportFrom) and not node.level:
        return [(a.asname or a.name, f"{node.module}.{a.name}") for a in node.names]
    if isinstance(node, ast.Import):
        return [(a.asname or a.name.partition(".")[0], a.name) for a in node.names]
    return []


def _dotted(node: ast.AST) -> list[str]:
    """Return the parts of an expression such as `np.linalg.solve`, or [] for any other kind."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id, *parts[::-1]] if isinstance(node, ast.Name) else []


def _line_numbers(node: ast.stmt) -> list[int]:
    """Return a statement's line numbers, with its decorators and without its docstring."""
    start = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
    numbers = range(max(start, 1), (node.end_lineno or 0) + 1)
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node, False):
        first, *rest = node.body
        if rest and node.lineno < first.lineno and first.end_lineno != rest[0].lineno:
            return [n for n in numbers if not first.lineno <= n <= (first.end_lineno or 0)]
    return list(numbers)
