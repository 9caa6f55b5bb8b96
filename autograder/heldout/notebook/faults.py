"""Telling a student what is wrong with a statement that is not Python."""

import keyword
import re
import unicodedata

from heldout.messages import Message, say
from heldout.notebook.model import SyntaxProblem
from heldout.notebook.spans import without_strings_and_comments
from heldout.supported.characters import LOOKALIKE, lookalike_fault
from heldout.text import printable_line

_NEWER_SYNTAX = re.compile(r"(?m)^[ \t]*(?:(?:def|class) +\w+\[|type +\w+.*=|except *\*)")


def syntax_problem(cell: int, first_line: int, source: str, error: SyntaxError) -> SyntaxProblem:
    """Describe a statement's syntax error, with the names that the statement would have defined.

    `source` starts at `first_line` of its cell, and `error` counts lines from the top of `source`.
    """
    lines = source.rstrip("\n").split("\n")
    code = without_strings_and_comments(source)
    if odd := LOOKALIKE.search(code):
        index, cause = code.count("\n", 0, odd.start()), lookalike_fault(odd[0])
    else:
        index = (error.lineno or 1) - 1
        cause = error.msg if isinstance(error.msg, Message) else _pythons_words(error, first_line)
        if _NEWER_SYNTAX.search(code):
            cause += say(" (the grader takes the syntax of Python 3.10)")
    index = max(0, min(index, len(lines) - 1))
    text = printable_line(lines[index].strip())
    return SyntaxProblem(cell, first_line + index, cause, text, _would_define(code), source)


def _pythons_words(error: SyntaxError, first_line: int) -> str:
    """Return Python's own message, with any line number in it counted from the top of the cell."""
    words = re.sub(r" \(detected at line \d+\)", "", printable_line(str(error.msg)))
    return re.sub(r"(?<=on line )\d{1,9}", lambda n: str(int(n[0]) + first_line - 1), words)


def _would_define(code: str) -> frozenset[str]:
    """Guess the top-level names that code would define if it had no syntax error."""
    code = unicodedata.normalize("NFKC", code).strip()
    # Inside a function or class, only the outermost name is a top-level one.
    names, outer = [], None
    for line in code.split("\n"):
        text = line.lstrip()[:500]
        indent = len(line) - len(line.lstrip())
        if not text or (outer is not None and indent > outer):
            continue
        if definition := re.match(r"(?i)(?:async +)?(?:def|class)\s+(\w+)", text):
            names.append(definition[1])
            outer = indent
        elif imported := re.match(r"(?:from +\S+ +)?import\b(.*)", text):
            names += [
                re.findall(r"[\w.]+|$", part.split(" as ")[-1])[0].split(".")[0]
                for part in imported[1].split(",")
            ]
        elif not indent and (targets := re.match(r"([\w, ]+)(?::[^=]*)?=(?!=)", text)):
            names += targets[1].replace(",", " ").split()
    return frozenset(n for n in names if n.isidentifier() and not keyword.iskeyword(n))
