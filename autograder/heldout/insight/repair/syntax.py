"""Mending source that is not Python, one character at a time, near where the parser gave up."""

import ast
import re
import warnings
from collections.abc import Iterator

from heldout.insight.repair.model import Change
from heldout.supported.characters import PLAIN_FOR

_MOST_SLIPS = 4
_MOST_VERSIONS = 12
_MOST_PARSES = 3000
_TOKEN = re.compile(r"\w+|\s+|[<>=!]=|=[<>]|&&|\|\||\+\+|.")
_MEANT = {
    "=": ["=="],
    "=<": ["<="],
    "=>": [">="],
    "&&": ["and"],
    "||": ["or"],
    "!": ["not "],
    "++": [" += 1"],
    ";": [":"],
    ")": ["]"],
    "]": [")"],
    "else": ["elif"],
    "elif": ["else"],
    "elseif": ["elif"],
    "\u3000": [" "],
    "\u00a0": [" "],
}

Mended = tuple[str, list[Change]]


def parsable_versions(source: str) -> list[Mended]:
    """The versions of `source` that parse after the fewest changes. It is its own, if it does."""
    pending: list[Mended] = [(source, [])]
    parses = 0
    for _ in range(_MOST_SLIPS + 1):
        faults = [_fault(text) for text, _ in pending]
        if None in faults:
            return [version for version, at in zip(pending, faults) if not at][:_MOST_VERSIONS]
        further: list[tuple[tuple[int, int], Mended]] = []
        for (text, changes), fault in zip(pending, faults):
            assert fault
            for changed, change in _mended(text, fault[0]):
                parses += 1
                if parses < _MOST_PARSES and (at := _fault(changed) or (len(text), 0)) > fault:
                    further.append((at, (changed, [*changes, change])))
        further.sort(key=lambda item: (-item[0][0], -item[0][1]))
        pending = list(dict(version for _, version in further).items())[:_MOST_VERSIONS]
    return []


def _fault(source: str) -> tuple[int, int] | None:
    """The line and column of the first syntax error."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(source)
    except SyntaxError as error:
        return error.lineno or 1, error.offset or 0
    except (ValueError, RecursionError, MemoryError):
        return 1, 0
    return None


def _mended(source: str, number: int) -> Iterator[tuple[str, Change]]:
    rows = source.split("\n")
    indents = sorted({row[: len(row) - len(row.lstrip())] for row in rows if row.strip()})
    for place in range(min(number, len(rows)) - 1, max(number - 3, -1), -1):
        for row, old, new in _row_changes(rows[place], indents):
            text = "\n".join([*rows[:place], row, *rows[place + 1 :]])
            yield text, Change("syntax", place + 1, old, new)


def _row_changes(row: str, indents: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each new row, with what was taken out and put in."""
    if (plain := row.translate(str.maketrans(PLAIN_FOR))) != row:
        odd = next(character for character in row if character in PLAIN_FOR)
        yield plain, odd, PLAIN_FOR[odd]
    code, sign, comment = row.partition("#")
    tokens, rest = _TOKEN.findall(code.rstrip()), code[len(code.rstrip()) :] + sign + comment
    for indent in (*indents, *(indent + "    " for indent in indents)):
        yield indent + row.lstrip(), "⇥", "⇥"
    if "else if" in row:
        yield row.replace("else if", "elif"), "else if", "elif"
    for place in reversed(range(len(tokens))):
        before, token, after = "".join(tokens[:place]), tokens[place], "".join(tokens[place + 1 :])
        others = _MEANT.get(token, []) + [""] * (token in "()[]:,;.") + [token.lower()]
        for other in others:
            yield before + other + after + rest, token, other
        for character in ":)],*(\"'" if token.strip() else "":
            yield before + token + character + after + rest, "", character
        if found := re.fullmatch(r"(\d+)([^\W\d]\w*)", token):  # as in 2x
            yield f"{before}{found[1]} * {found[2]}{after}{rest}", "", "*"
