"""An author's code with its words left out, so that editing them changes no digest."""

import ast
import hashlib
from typing import Any

from heldout.values.case import Case
from heldout.values.wire import encode

# The functions whose first arguments are text for a catalogue.
SAYING = ("say", "plural")


def is_message_call(node: ast.AST) -> bool:
    """Return whether `node` is a call of `say` or `plural`."""
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in SAYING


def wordless_digest(source: str, *, strings: bool = False) -> str:
    """Return a digest of code that ignores comments, layout, docstrings and Python's version.

    What is in `say(...)` is left out too, and so is every other string unless `strings`.
    """
    try:
        outline = repr(_outline(ast.parse(source), strings))
    except (SyntaxError, ValueError):
        outline = source
    return hashlib.sha256(outline.encode()).hexdigest()[:16]


def _outline(node: Any, strings: bool) -> object:
    """Return a syntax tree as nested lists without its words. `strings` keeps plain strings."""
    if isinstance(node, list):
        return [_outline(item, strings) for item in node if not _is_only_words(item)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    if is_message_call(node) or (not strings and _is_string(node)):
        return "words"
    # Each version of Python adds fields, which are empty in code that older ones can run.
    fields = (field for field in ast.iter_fields(node) if field != ("is_lazy", 0))
    parts = ((name, _outline(value, strings)) for name, value in fields)
    return type(node).__name__, [part for part in parts if part[1] not in ([], "None")]


def _is_string(node: ast.AST) -> bool:
    is_plain = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_plain or isinstance(node, ast.JoinedStr)


def _is_only_words(node: object) -> bool:
    """Return whether `node` is a docstring, or the import of `say` or `plural`."""
    if isinstance(node, ast.ImportFrom):
        return all(map(_is_only_words, node.names))
    if isinstance(node, ast.alias):
        return node.name in SAYING
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def wordless_case(case: Case) -> Any:
    """Return all of a case that can change a verdict, as data for JSON."""
    packed = case.pack() | {"labels": case.call.experiment}
    if using := case.call.using:
        packed["using"] = wordless_digest(using.source, strings=True)
    if judge := case.judged_by:
        packed["judge"] = [wordless_digest(judge.code.source, strings=True), encode(judge.hidden)]
    return packed
