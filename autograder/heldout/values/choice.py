"""Reading the answer to a multiple-choice question."""

import ast
import unicodedata
from collections.abc import Mapping

from heldout.messages import joined, say


def read_choice(value: object, choices: str) -> str | None:
    """The letter meant by "b", "B", " (b) ", "b." or ["b"]; None if it is not one of `choices`."""
    if isinstance(value, (list, tuple, set)) and len(value) == 1:
        (value,) = value
    if not isinstance(value, str):
        return None
    letter = unicodedata.normalize("NFKC", value).strip(" \t\n()[].。'\"“”‘’").lower()
    return letter if letter in list(choices) else None


def choices_text(choices: str) -> str:
    quoted = [f'"{letter}"' for letter in choices]
    return say("{others} or {last}", others=joined(quoted[:-1]), last=quoted[-1])


def quote_letter(statement: ast.stmt, questions: Mapping[str, str]) -> None:
    """Change `answer = b` to `answer = "b"`, given the choices of each question by its name."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)]) if name in questions:
            statement.value = quoted_if_letter(statement.value, questions[name])


def quoted_if_letter(node: ast.expr, choices: str) -> ast.expr:
    if isinstance(node, ast.Name) and read_choice(node.id, choices):
        return ast.copy_location(ast.Constant(node.id), node)
    return node
