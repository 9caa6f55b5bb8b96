"""Which names a top-level statement binds, and which it may use."""

import ast
from types import CodeType

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


def names_bound(statement: ast.stmt) -> frozenset[str]:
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
    return compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True)


def names_used(code: CodeType) -> frozenset[str]:
    """Every global that `code` could touch. Attribute names are among them, harmlessly."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= names_used(constant)
    return frozenset(names)
