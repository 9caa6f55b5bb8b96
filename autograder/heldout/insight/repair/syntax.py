"""Fixing syntax errors by small changes near the place where the parser gave up."""

import ast
import re
import warnings
from collections.abc import Iterator

from heldout.insight.repair.model import Change
from heldout.supported.characters import PLAIN_FOR

_MAX_FIXES = 4
_MAX_VERSIONS = 12
_MAX_PARSES = 3000
_TOKEN = re.compile(r"\w+|\s+|[<>=!]=|=[<>]|&&|\|\||\+\+|.")
# What a student may have meant by each token.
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

FixedSource = tuple[str, list[Change]]  # a version of the source, and the fixes that made it


def parsable_versions(source: str) -> list[FixedSource]:
    """Return the versions of `source` that parse after the fewest fixes, each with its fixes.

    Source that already parses is its own only version. The list is empty if no fix is found.
    """
    pending: list[FixedSource] = [(source, [])]
    parses = 0
    for _ in range(_MAX_FIXES + 1):
        errors = [_first_error(text) for text, _ in pending]
        if None in errors:
            return [version for version, at in zip(pending, errors) if not at][:_MAX_VERSIONS]
        improved: list[tuple[tuple[int, int], FixedSource]] = []
        for (text, changes), error_at in zip(pending, errors):
            assert error_at
            for changed, change in _possible_fixes(text, error_at[0]):
                parses += 1
                if (
                    parses < _MAX_PARSES
                    and (at := _first_error(changed) or (len(text), 0)) > error_at
                ):
                    improved.append((at, (changed, [*changes, change])))
        improved.sort(key=lambda item: (-item[0][0], -item[0][1]))
        pending = list(dict(version for _, version in improved).items())[:_MAX_VERSIONS]
    return []


def _first_error(source: str) -> tuple[int, int] | None:
    """Return the line and column of the first syntax error, or None if the source parses."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(source)
    except SyntaxError as error:
        return error.lineno or 1, error.offset or 0
    except (ValueError, RecursionError, MemoryError):
        return 1, 0
    return None


def _possible_fixes(source: str, number: int) -> Iterator[tuple[str, Change]]:
    """Yield `source` with each possible fix to line `number` or the line above, and that fix."""
    rows = source.split("\n")
    indents = sorted({row[: len(row) - len(row.lstrip())] for row in rows if row.strip()})
    for index in range(min(number, len(rows)) - 1, max(number - 3, -1), -1):
        for row, old, new in _row_changes(rows[index], indents):
            text = "\n".join([*rows[:index], row, *rows[index + 1 :]])
            yield text, Change("syntax", index + 1, old, new)


def _row_changes(row: str, indents: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each small change to one row of text, as `(new row, removed text, added text)`."""
    if (plain := row.translate(str.maketrans(PLAIN_FOR))) != row:
        odd = next(character for character in row if character in PLAIN_FOR)
        yield plain, odd, PLAIN_FOR[odd]
    code, sign, comment = row.partition("#")
    tokens, rest = _TOKEN.findall(code.rstrip()), code[len(code.rstrip()) :] + sign + comment
    for indent in (*indents, *(indent + "    " for indent in indents)):
        yield indent + row.lstrip(), "⇥", "⇥"
    if "else if" in row:
        yield row.replace("else if", "elif"), "else if", "elif"
    for index in reversed(range(len(tokens))):
        before, token, after = "".join(tokens[:index]), tokens[index], "".join(tokens[index + 1 :])
        others = _MEANT.get(token, []) + [""] * (token in "()[]:,;.") + [token.lower()]
        for other in others:
            yield before + other + after + rest, token, other
        for character in ":)],*(\"'" if token.strip() else "":
            yield before + token + character + after + rest, "", character
        if found := re.fullmatch(r"(\d+)([^\W\d]\w*)", token):  # as in 2x
            yield f"{before}{found[1]} * {found[2]}{after}{rest}", "", "*"
