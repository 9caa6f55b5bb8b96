"""Cutting source into top-level statements when Python's own parser refuses it.

The standard tokenizer gives up at the first fault, and differently in each version.
"""

import re
from collections.abc import Iterator

from heldout.uploads import limits

# A string or a comment. One that is never closed runs to the end of its line, or of the text.
_QUOTED = r"""
    \#[^\n]*
  | (?P<long>\"\"\"|''') (?:[^\\]|\\.)*? (?:(?P=long)|(?P<endless>\\?\Z))
  | (?P<short>["']) (?:[^\\\n]|\\.)*? (?:(?P=short)|(?=\n)|\\?\Z)
"""
QUOTED = re.compile(_QUOTED, re.S | re.X)
_TOKEN = re.compile(_QUOTED + r"| \\\n | [()\[\]{}\n]", re.S | re.X)
# IPython's escapes run to the end of the line, whatever quotes and brackets they hold.
ESCAPE = re.compile(r"([ \t]*)((?:[\w.,\[\] ]{1,80}=[ \t]*)?)([!%?](?:\\\n|[^\n])*)")
_BLANKS = re.compile(r"(?:[ \t\f]*(?:#[^\n]*)?(?:\n|\Z))*")
_INDENT = re.compile(r"[ \t\u00a0\u3000]*")
_DEFINITION = re.compile(r"(?:def|class)[ \t]|@\w.*\n(?:def|class|@)")
_BLOCK = re.compile(r"(?:def|class|async|if|for|while|try|with|match)\b")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_MARGIN = re.compile(r"\n(?=[^\s#)\]}）])(?!(?:else|elif|except|finally)\b)")


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Return the position after a match of `pattern` at `position`, or `position` if none."""
    match = pattern.match(text, position)
    return match.end() if match else position


def logical_end(text: str, start: int, reach: int = limits.STATEMENT_CHARS) -> int | None:
    """Return where the logical line at `start` ends, or None if a bracket or string stays open.

    A bracket counts as open if it is not closed within `reach` characters.
    """
    if escape := ESCAPE.match(text, start):
        return min(escape.end() + 1, len(text))
    depth = 0
    for token in _TOKEN.finditer(text, start):
        first = text[token.start()]
        if first == "\n":
            if depth <= 0:
                return token.end()
            if _DEFINITION.match(text, token.end()):
                return None
        if _is_unclosed_string(token) or (depth > 0 and token.start() - start > reach):
            return None
        depth += (first in "([{") - (first in ")]}")
    return len(text) if depth <= 0 else None


def _is_unclosed_string(token: re.Match[str]) -> bool:
    """Return whether a string is never closed, or only by the opening of a later docstring."""
    if token["endless"] is not None:
        return True
    # One that starts at the margin is code that was switched off on purpose.
    if not token["long"] or token.string[token.start() - 1 : token.start()] in ("", "\n"):
        return False
    inside = token[0][:-3].removesuffix("r")
    return "\ndef " in inside and inside.endswith((" ", "\t")) and inside.rstrip().endswith(":")


def statement_spans(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield each top-level statement's start and end, and whether its brackets and quotes close."""
    start = _skip(_BLANKS, text, 0)
    reach = limits.STATEMENT_CHARS
    while start < len(text):
        end, closed = _statement_end(text, start, reach)
        # Each open bracket shortens the search for the next one's end, to keep the time linear.
        reach = reach if closed else max(reach * 9 // 10, 500)
        yield start, end, closed
        start = _skip(_BLANKS, text, end)


def _statement_end(text: str, start: int, reach: int) -> tuple[int, bool]:
    """Return where the statement at `start` ends, and whether its brackets and quotes close."""
    line, body_indent = start, 0
    while True:
        end = logical_end(text, line, reach)
        if end is None:
            margin = _MARGIN.search(text, line)
            return margin.end() if margin else len(text), False
        decorator = text.startswith("@", line)
        line = _skip(_BLANKS, text, end)
        code = _skip(_INDENT, text, line)
        indent = code - line
        if line == len(text) or not (indent or decorator or _CLAUSE.match(text, line)):
            return end, True
        # A definition indented by a slip must not take the statement above it along.
        if indent and _DEFINITION.match(text, code):
            in_block = text[start] == "@" or _BLOCK.match(text, start)
            if indent < body_indent or not in_block:
                return end, True
        body_indent = body_indent or indent


def without_strings_and_comments(text: str) -> str:
    """Return `text` with its strings and comments taken out and its line numbers kept."""
    return QUOTED.sub(lambda quoted: "\n" * quoted[0].count("\n"), text)
