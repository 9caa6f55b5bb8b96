"""The docstrings and comments of Python code: finding them, and translating them."""

import ast
import inspect
import io
import itertools
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass

from heldout.course.names import DEFINITIONS
from heldout.messages import Catalogue

_FOR_A_TOOL = re.compile(r"#(!| *(type|noqa|fmt|ruff|pragma|pylint|heldout)\b)")


@dataclass(frozen=True)
class Remark:
    """A docstring or a block of comments. `start` and `end` count characters of the source."""

    text: str
    start: int
    end: int
    is_docstring: bool


def remarks_in(source: str) -> list[Remark]:
    """Return the docstrings and comment blocks of Python source, in order."""
    lines = source.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]
    found = [*_docstrings(source, lines, starts), *_comments(source, starts)]
    return sorted((remark for remark in found if remark.text), key=lambda remark: remark.start)


def translated_code(source: str, catalogue: Catalogue) -> str:
    """Return `source` with each docstring and comment translated, if the catalogue has it."""
    for remark in reversed(remarks_in(source)) if catalogue.entries else ():
        text = catalogue.lookup(remark.text)
        if text != remark.text:
            before = source[: remark.start]
            indent = " " * len(before.rpartition("\n")[2])
            written = _as_docstring(text) if remark.is_docstring else _as_comment(text)
            indented = re.sub(r"\n(?!\n)", f"\n{indent}", written)
            source = before + indented + source[remark.end :]
    return source


def _docstrings(source: str, lines: list[str], starts: list[int]) -> Iterator[Remark]:
    """Yield each bare string in a module, class or function. `starts` are the lines' offsets."""

    def position(line: int | None, utf8_column: int | None) -> int:
        """Convert a syntax tree's line and byte column to an index into the source."""
        row = (line or 1) - 1
        return starts[row] + len(lines[row].encode()[:utf8_column].decode())

    for node in ast.walk(ast.parse(source)):
        # Not the first statement alone: a student's lab.py is two modules joined.
        for part in node.body if isinstance(node, (ast.Module, *DEFINITIONS)) else ():
            match part:
                case ast.Expr(ast.Constant(str(text))):
                    start = position(part.lineno, part.col_offset)
                    end = position(part.end_lineno, part.end_col_offset)
                    yield Remark(inspect.cleandoc(text).strip(), start, end, True)


def _comments(source: str, starts: list[int]) -> list[Remark]:
    """Return the comments, with aligned consecutive lines merged and tools' directives left out."""
    blocks: list[Remark] = []
    continues = (0, 0)  # where a comment would be the next line of the last block
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT and not _FOR_A_TOOL.match(token.string):
            row, column = token.start
            text, start = token.string.lstrip("#").strip(), starts[row - 1] + column
            end = start + len(token.string)
            if token.start == continues and not token.line[:column].strip():
                last = blocks.pop()
                text, start = f"{last.text}\n{text}".strip(), last.start
            blocks.append(Remark(text, start, end, False))
            continues = (row + 1, column)
    return blocks


def _as_docstring(text: str) -> str:
    """Return `text` as a triple-quoted literal, raw or escaped as it needs."""
    closing = '\n"""' if "\n" in text else '"""'
    if '"""' in text or text.endswith(('"', "\\")):
        return '"""' + text.replace("\\", "\\\\").replace('"', '\\"') + closing
    return "r" * ("\\" in text) + '"""' + text + closing


def _as_comment(text: str) -> str:
    """Return `text` with `#` before each line."""
    return "\n".join(f"# {line}".rstrip() for line in text.splitlines())
