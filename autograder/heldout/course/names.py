"""Which names a top-level statement binds, and which it may use."""

import ast
from types import CodeType
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


def names_bound(statement: ast.stmt) -> frozenset[str]:
    """Return the names that a statement assigns, deletes, defines or imports."""
    names = set()
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        else:
            pending.extend(ast.iter_child_nodes(node))
    return frozenset(names)


def compile_statement(statement: ast.stmt, file: str, flags: int = 0) -> CodeType:
    code: CodeType = compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True)
    return code


def names_used(statement: ast.stmt, code: CodeType) -> frozenset[str]:
    """Return the globals that a statement may use: the names in both its tree and its code.

    The tree alone would include local variables, and the compiled code alone attributes.
    """
    spelled = set()
    pending: list[Any] = [statement]
    while pending:  # ast.walk is four times slower, and this runs on every line of every student
        node = pending.pop()
        if type(node) is ast.Name:
            spelled.add(node.id)
        elif type(node) is list:
            pending += node
        elif isinstance(node, ast.AST):
            pending += [getattr(node, field) for field in node._fields]
    return frozenset(spelled & _looked_up(code))


def _looked_up(code: CodeType) -> set[str]:
    """Return the global and attribute names in compiled code, and in code nested in it."""
    inner = (_looked_up(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
