"""Writing a repair into the student's own text, so that all the rest stays as they typed it."""

import re

from heldout.insight.repair.differences import align, match_lines, size_of
from heldout.insight.repair.lines import (
    DEFINING,
    WORD,
    Lines,
    SourceLine,
    is_header,
    lines_of,
    normalised_line,
    parse,
    source_lines,
    text_of,
    tokens_in,
)

# These stand for brackets that may prove needless. No source can hold these characters.
_OPEN, _CLOSE = "\ud800", "\ud801"
_BRACKETS = str.maketrans(_OPEN + _CLOSE, "()")
_LONE = re.compile(r"(?<![\w)\]])\(([\w.]+(?:\([^()]*\))?)\)")
_INNERMOST = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")


def write_into_source(source: str, repaired: Lines) -> str:
    """Return `source` edited to have the `repaired` lines, keeping its comments and layout.

    If that can't be done, return the repaired lines as plain normalised text.
    """
    for split in (False, True):
        text = _Splicer(source, split).write(repaired)
        if parse(text) and lines_of(text) == repaired:
            return text
    return text_of(repaired) + "\n"


def _edited(text: str, wanted: str) -> str:
    """Return a line as the student typed it, changed as little as it takes to mean `wanted`."""
    if normalised_line(text) == wanted:
        return text
    if normalised_line(swapped := _with_words_swapped(text, wanted)) == wanted:
        return swapped
    original, match = text, match_lines(text, wanted)
    text = match.apply(list(match.steps()), _OPEN + _CLOSE)
    while found := _INNERMOST.search(text):
        bare = text[: found.start()] + found[1] + text[found.end() :]
        is_same = normalised_line(bare.translate(_BRACKETS)) == wanted
        text = bare if is_same else f"{text[: found.start()]}({found[1]}){text[found.end() :]}"
    for found in _LONE.finditer(text):  # drop brackets that the edit has left around one operand
        bare = text.replace(found[0], found[1], 1)
        text = bare if found[0] not in original and normalised_line(bare) == wanted else text
    return text if normalised_line(text) == wanted else wanted


def _with_words_swapped(text: str, wanted: str) -> str:
    """Return `text` with each token that differs from `wanted` replaced, and its spacing kept.

    This works where only names, numbers or operators change, so the caller must check the result.
    """
    if size_of(text) != size_of(wanted):
        return text
    for found, old, new in [
        *zip(WORD.finditer(text), tokens_in(normalised_line(text)), tokens_in(wanted))
    ][::-1]:
        text = text if old == new else text[: found.start()] + new + text[found.end() :]
    return text


class _Splicer:
    """A writer of repaired lines into the student's source, around its comments and blank lines.

    With `split`, statements that share a line, as in `if a: b`, each get a line of their own.
    """

    def __init__(self, source: str, split: bool) -> None:
        self._source, self._split = source, split
        self._lines = source_lines(source)
        self._indent_unit = next(filter(None, map(self._indent, self._lines)), "    ")

    def write(self, repaired: Lines) -> str:
        """Return the source with the `repaired` lines in place of its own."""
        old = tuple((line.depth, line.code) for line in self._lines)
        text = self._source[: self._lines[0].start]
        indents = [""]  # for each depth
        waiting = ""  # comments and blank lines, which stay above the line that they were above
        for i, j in align(old, repaired)[1]:
            beside, below = self._trailing_text(i)
            if i is not None:
                text, waiting = text + waiting, ""
            if j is not None:
                depth, code = repaired[j]
                del indents[depth + 1 :]
                if is_header(code):
                    indents.append(self._inner_indent(i, indents[-1]))
                if i is not None:
                    code = _edited(self._source[self._lines[i].start : self._lines[i].end], code)
                text += indents[depth] * (text.endswith("\n")) + code + beside
                if code.startswith(DEFINING):  # a docstring must stay first
                    text, below = text + below, ""
            waiting += below
        return text + waiting

    def _indent(self, line: SourceLine) -> str | None:
        """Return the whitespace before a line, or None if other code comes before it on its row."""
        before = self._source[self._source.rfind("\n", 0, line.start) + 1 : line.start]
        return None if before.strip() else before

    def _inner_indent(self, index: int | None, outer: str) -> str:
        """Return the indentation for the block under a header: the student's own, where it fits."""
        if index is not None and self._indent(self._lines[index]) == outer:
            return self._indent(self._lines[index + 1]) or outer + self._indent_unit
        return outer + self._indent_unit

    def _trailing_text(self, index: int | None) -> tuple[str, str]:
        """Return the text after a line's code: the rest of its row, and the rows with no code."""
        if index is None:
            return "\n", ""
        following = self._lines[index + 1].start if self._lines[index + 1 :] else None
        beside, newline, below = self._source[self._lines[index].end : following].partition("\n")
        if not newline:
            return "\n" if self._split or following is None else beside, ""
        return beside + newline, below[: below.rfind("\n") + 1]
