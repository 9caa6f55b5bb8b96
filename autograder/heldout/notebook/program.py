"""Code cells to top-level statements. A fault costs only the statement that holds it."""

import ast
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace

from heldout.errors import Unreadable
from heldout.notebook.faults import syntax_problem
from heldout.notebook.fstrings import parse_with_new_fstrings
from heldout.notebook.magics import ShellCalls, python_of_cell, without_escapes
from heldout.notebook.model import Cell, Program, Statement, SyntaxProblem
from heldout.notebook.spans import spans
from heldout.text import storable
from heldout.uploads import limits

_REFUSALS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
_CARRIED_DEPTH = 3
_COMPILED_NODES = 200_000


def parse_program(cells: Sequence[Cell]) -> Program:
    """Every statement returned compiles alone. Raises Unreadable past the limits on code."""
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > limits.CODE_CHARS:
        raise Unreadable(f"the code is over the limit of {limits.CODE_CHARS:,} characters")
    parser = _Parser()
    statements = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for number, cell in enumerate(cells, 1):
            if cell.kind == "code":
                parser.cell = number
                statements += [Statement(number, node) for node in parser.parse(cell.source)]
    return Program(statements, parser.problems)


def is_stub(node: ast.stmt) -> bool:
    """Whether this is a function that is still as the starter had it."""
    if not isinstance(node, ast.FunctionDef):
        return False
    match node.body[1:] if ast.get_docstring(node, clean=False) else node.body:
        case [ast.Raise(ast.Name(error) | ast.Call(ast.Name(error)))]:
            return error == "NotImplementedError"
    return False


class _Parser:
    def __init__(self) -> None:
        self.cell = 0
        self.problems: list[SyntaxProblem] = []
        self.statements = 0
        self.depth = 0  # how many magics carry the source being parsed

    def parse(self, source: str) -> list[ast.stmt]:
        source = python_of_cell(storable(source).removeprefix("\ufeff"))
        known = len(self.problems)
        try:
            nodes = self._checked(_parse(source), source)
            self._count(len(nodes))
            return nodes
        except _REFUSALS:
            del self.problems[known:]
        nodes, line, counted = [], 1, 0
        for start, end, _ in spans(source):
            line += source.count("\n", counted, start)
            counted = start
            self._count(1)
            nodes += self._statement(source[start:end], line)
        return nodes

    def _statement(self, source: str, line: int) -> list[ast.stmt]:
        known = len(self.problems)
        try:
            _check_size(source)
            python = without_escapes(source)
            nodes = self._checked(_parse_any_version(python), python)
        except _REFUSALS as error:
            del self.problems[known:]
            if not isinstance(error, SyntaxError):
                error = SyntaxError("this statement is too long or too deeply nested")
            self._report(syntax_problem(self.cell, line, source, error))
            return []
        self.problems[known:] = [_moved(p, p.line + line - 1) for p in self.problems[known:]]
        return [ast.increment_lineno(node, line - 1) for node in nodes]

    def _report(self, problem: SyntaxProblem) -> None:
        # Pasted output can be hundreds of faulty lines. Those that explain a lost name all stay.
        if problem.defines or len(self.problems) < limits.SYNTAX_PROBLEMS:
            self.problems.append(problem)

    def _count(self, statements: int) -> None:
        self.statements += statements
        if self.statements > limits.STATEMENTS:
            raise Unreadable(f"the code is over the limit of {limits.STATEMENTS:,} statements")

    def _checked(self, tree: ast.Module, source: str) -> list[ast.stmt]:
        if "get_ipython" in source:
            ShellCalls(self._carried).visit(tree)
        # Carried code is compiled with the statement that carries it.
        if not self.depth:
            if "finally" in source and _compiled_size(tree) > _COMPILED_NODES:
                raise OverflowError
            for node in tree.body:
                compile(ast.Module([node], []), "<cell>", "exec", dont_inherit=True)
        return tree.body

    def _carried(self, source: str, line: int) -> list[ast.stmt]:
        """The code in a magic's string, all of which stands on the line of the call."""
        if self.depth == _CARRIED_DEPTH:
            raise RecursionError
        known = len(self.problems)
        self.depth += 1
        try:
            nodes = self.parse(source)
        finally:
            self.depth -= 1
        self.problems[known:] = [_moved(problem, line) for problem in self.problems[known:]]
        position = ast.Pass(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
        for node in nodes:
            for child in ast.walk(node):
                ast.copy_location(child, position)
        return nodes


def _moved(problem: SyntaxProblem, line: int) -> SyntaxProblem:
    message = problem.message.replace(f"line {problem.line}:", f"line {line}:", 1)
    return replace(problem, line=line, message=message)


def _check_size(source: str) -> None:
    if len(source) > limits.STATEMENT_CHARS or (
        len(source) > limits.STATEMENT_OPERATORS
        and sum(map(source.count, "+-*/%@&|^<>.([")) > limits.STATEMENT_OPERATORS
    ):
        raise OverflowError


def _parse(source: str) -> ast.Module:
    _check_size(source)
    return ast.parse(source)


def _parse_any_version(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        if sys.version_info >= (3, 12) or not re.search(r"(?i)\b(f|fr|rf)[\"']", source):
            raise
        try:
            return parse_with_new_fstrings(source)
        except SyntaxError:
            raise error from None


def _compiled_size(node: ast.AST) -> int:
    """Python copies a `finally` block for each way out of its `try`, so nesting multiplies."""
    size = 1
    final = getattr(node, "finalbody", [])
    jumps = (ast.Return, ast.Break, ast.Continue)
    copies = 2 + sum(isinstance(inner, jumps) for inner in ast.walk(node)) if final else 1
    copied = set(final)
    for child in ast.iter_child_nodes(node):
        size += _compiled_size(child) * (copies if child in copied else 1)
    return size
