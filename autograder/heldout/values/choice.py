"""Reading the answer to a question or self-check, whatever punctuation was typed around it."""

import ast
import re
import unicodedata
from collections.abc import Mapping

from heldout.messages import joined, say
from heldout.values.compare import as_numbers

# Spaces, brackets, quotes and stops, in ASCII and as Chinese input methods type them.
_PUNCTUATION = re.compile(r"""[\s\u200b\ufeff()\[\]{}【】〔〕「」『』《》'"`“”‘’.,:;!。、]""")
# The letter may follow Chinese for "I choose" or "the answer is", and be followed by "option".
_LETTER = re.compile("(?:我?选[择项]?|答案?[是为]?)?选?([a-z])(?:选?项)?")
# NFKC would do most of this, but it also reads 10² as 102.
_PLAIN_SIGNS = str.maketrans("．。＋－−–ｅＥ", "..+---ee")


def read_choice(value: object, choices: str) -> str | None:
    """Return the letter meant by "B", " (b) ", "选 b。" or ["b"], or None if not in `choices`."""
    if isinstance(value, (list, tuple, set)) and len(value) == 1:
        (value,) = value
    if not isinstance(value, str):
        return None
    found = _LETTER.fullmatch(_PUNCTUATION.sub("", unicodedata.normalize("NFKC", value)).lower())
    return found[1] if found and found[1] in choices else None


def read_number(value: object) -> float | None:
    """Return the number meant by -0.5, [-0.5], "-0.5" or "－０．５。", or None if there is none."""
    try:
        if isinstance(value, str):  # float() reads the digits of any script
            value = float(value.strip().rstrip("。").strip("（）()“”‘’").translate(_PLAIN_SIGNS))
        number = as_numbers(value)
    except ValueError:
        return None
    return float(number.item()) if number is not None and number.size == 1 else None


def choices_text(choices: str) -> str:
    """Return the letters as a list in words, such as `"a", "b" or "c"`."""
    quoted = [f'"{letter}"' for letter in choices]
    return say("{others} or {last}", others=joined(quoted[:-1]), last=quoted[-1])


def quote_letter(statement: ast.stmt, questions: Mapping[str, str]) -> None:
    """Change `answer = b` to `answer = "b"`, given the choices of each question by its name."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)]) if name in questions:
            statement.value = quoted_if_letter(statement.value, questions[name])


def quoted_if_letter(node: ast.expr, choices: str) -> ast.expr:
    """Return a bare name as a string constant if it is one of `choices`, or else unchanged."""
    if isinstance(node, ast.Name) and read_choice(node.id, choices):
        return ast.copy_location(ast.Constant(node.id), node)
    return node
