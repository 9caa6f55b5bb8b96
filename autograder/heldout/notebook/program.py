"""Parsing code cells into top-level statements. A syntax error costs only its own statement."""

import __future__

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import CodeType

from heldout.errors import Unreadable
from heldout.messages import say
from heldout.notebook.faults import syntax_problem
from heldout.notebook.fstrings import parse_with_new_fstrings
from heldout.notebook.magics import ShellCalls, python_of_cell, without_escapes
from heldout.notebook.model import Cell, ParsedCode, Statement, SyntaxProblem
from heldout.notebook.spans import statement_spans
from heldout.supported.rules import parse_portably
from heldout.text import storable_text
from heldout.uploads import limits

_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
_MAX_MAGIC_DEPTH = 3
_MAX_COMPILED_NODES = 200_000


def parse_program(
    cells: Sequence[Cell], edit: Callable[[ast.stmt], None] = lambda node: None, first: int = 1
) -> ParsedCode:
    """Return the code cells' compiled statements and their syntax errors.

    Code that is past the limits on size raises Unreadable.

    `edit` may change each statement before it is compiled. The cells are numbered from `first`.
    """
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > limits.CODE_CHARS:
        raise Unreadable(
            say("the code is over the limit of {limit:,} characters", limit=limits.CODE_CHARS)
        )
    parser = _Parser(edit)
    statements = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for number, cell in enumerate(cells, first):
            if cell.kind == "code":
                parser.cell = number
                statements += [
                    Statement(number, n, parser.codes[n]) for n in parser.parse(cell.source)
                ]
    return ParsedCode(statements, parser.problems)


def compile_cell_statement(node: ast.stmt, cell: int) -> CodeType:
    """Compile a statement. Annotations never run, so they may name packages the grader lacks."""
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(ast.Module([node], []), f"<cell {cell}>", "exec", flags, True)
    return code


def single_imports(nodes: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements with `import a, b` split in two, so a missing name costs no other."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (ast.copy_location(ast.Import([name]), node) for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in node.names:
                yield ast.copy_location(ast.ImportFrom(node.module, [name], node.level), node)
        else:
            yield node


def is_stub(node: ast.stmt) -> bool:
    """Return whether a function or class only raises NotImplementedError, as in the starter."""
    if isinstance(node, ast.ClassDef):
        members = node.body[1:] if ast.get_docstring(node, clean=False) else node.body
        return bool(members) and all(map(is_stub, members))
    if not isinstance(node, ast.FunctionDef):
        return False
    match node.body[1:] if ast.get_docstring(node, clean=False) else node.body:
        case [ast.Raise(ast.Name(error) | ast.Call(ast.Name(error)))]:
            return error == "NotImplementedError"
    return False


class _Parser:
    """A parser of cells that collects each statement's compiled code, and the syntax errors."""

    def __init__(self, edit: Callable[[ast.stmt], None]) -> None:
        self.edit = edit
        self.codes: dict[ast.stmt, CodeType] = {}
        self.cell = 0
        self.problems: list[SyntaxProblem] = []
        self.statements = 0
        self.depth = 0  # how many magics the source being parsed is nested in

    def parse(self, source: str) -> list[ast.stmt]:
        """Return a cell's statements. If it does not parse whole, parse each one on its own."""
        source = python_of_cell(storable_text(source).removeprefix("\ufeff"))
        known = len(self.problems)
        try:
            nodes = self._compile_statements(_parse(source), source)
            self._count(len(nodes))
            return nodes
        except _PARSE_ERRORS:
            del self.problems[known:]
        nodes, line, counted = [], 1, 0
        for start, end, _ in statement_spans(source):
            line += source.count("\n", counted, start)
            counted = start
            self._count(1)
            nodes += self._parse_statement(source[start:end], line)
        return nodes

    def _parse_statement(self, source: str, line: int) -> list[ast.stmt]:
        """Parse one statement, which may use IPython's syntax, or report its syntax error."""
        known = len(self.problems)
        try:
            _check_size(source)
            python = without_escapes(source)
            nodes = self._compile_statements(_parse_any_version(python), python, line)
        except _PARSE_ERRORS as error:
            del self.problems[known:]
            if not isinstance(error, SyntaxError):
                error = SyntaxError(say("this statement is too long or too deeply nested"))
            self._report(syntax_problem(self.cell, line, source, error))
            return []
        self.problems[known:] = [replace(p, line=p.line + line - 1) for p in self.problems[known:]]
        return nodes

    def _report(self, problem: SyntaxProblem) -> None:
        """Record a syntax error. Past the limit, keep only those that would have defined a name."""
        # The limit is there because pasted output can be hundreds of faulty lines.
        if problem.defines or len(self.problems) < limits.SYNTAX_PROBLEMS:
            self.problems.append(problem)

    def _count(self, statements: int) -> None:
        """Add to the number of statements, and raise Unreadable if that passes the limit."""
        self.statements += statements
        if self.statements > limits.STATEMENTS:
            raise Unreadable(
                say("the code is over the limit of {limit:,} statements", limit=limits.STATEMENTS)
            )

    def _compile_statements(self, tree: ast.Module, source: str, line: int = 1) -> list[ast.stmt]:
        """Compile the statements of `source`, which starts at `line` of its cell."""
        if "get_ipython" in source:
            ShellCalls(self._parse_inside_magic).visit(tree)
        if line > 1:
            ast.increment_lineno(tree, line - 1)
        if self.depth:  # code inside a magic is compiled with the statement around it
            return tree.body
        if "finally" in source and _compiled_size(tree) > _MAX_COMPILED_NODES:
            raise OverflowError
        nodes = list(single_imports(tree.body))
        try:
            for node in nodes:
                self.edit(node)
                self.codes[node] = compile_cell_statement(node, self.cell)
        except SyntaxError as error:
            error.lineno = (error.lineno or line) - line + 1
            raise
        return nodes

    def _parse_inside_magic(self, source: str, line: int) -> list[ast.stmt]:
        """Parse the code inside a magic's string, and place all of it on the magic's `line`."""
        if self.depth == _MAX_MAGIC_DEPTH:
            raise RecursionError
        known = len(self.problems)
        self.depth += 1
        try:
            nodes = self.parse(source)
        finally:
            self.depth -= 1
        self.problems[known:] = [replace(problem, line=line) for problem in self.problems[known:]]
        position = ast.Pass(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
        for node in nodes:
            for child in ast.walk(node):
                ast.copy_location(child, position)
        return nodes


def _check_size(source: str) -> None:
    """Raise OverflowError if the source is too long, or has too many operators, to parse safely."""
    if len(source) > limits.STATEMENT_CHARS or (
        len(source) > limits.STATEMENT_OPERATORS
        and sum(map(source.count, "+-*/%@&|^<>.([")) > limits.STATEMENT_OPERATORS
    ):
        raise OverflowError


def _parse(source: str) -> ast.Module:
    """Parse source with the syntax that every grader has, after checking its size."""
    _check_size(source)
    return parse_portably(source)


def _parse_any_version(source: str) -> ast.Module:
    """Parse source, and accept Python 3.12's f-strings on older Pythons too."""
    try:
        return parse_portably(source)
    except SyntaxError as error:
        if sys.version_info >= (3, 12) or not re.search(r"(?i)\b(f|fr|rf)[\"']", source):
            raise
        try:
            return parse_with_new_fstrings(source)
        except SyntaxError:
            raise error from None


def _compiled_size(node: ast.AST) -> int:
    """Estimate how many nodes Python compiles for a tree.

    Python copies a `finally` block for each way out of its `try`, so nesting multiplies the size.
    """
    size = 1
    final = getattr(node, "finalbody", [])
    jumps = (ast.Return, ast.Break, ast.Continue)
    copies = 2 + sum(isinstance(inner, jumps) for inner in ast.walk(node)) if final else 1
    copied = set(final)
    for child in ast.iter_child_nodes(node):
        size += _compiled_size(child) * (copies if child in copied else 1)
    return size
