"""Finding TeX in Markdown as Jupyter does, and typesetting it as MathML, which needs no script."""

import html
import re
import threading
from bisect import bisect
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import nh3
from math_core import LatexError, LatexToMathML

from heldout.views.tex import Commands, TooLong, TranslatedFormula, translate

# The library takes about 3 kB of stack for each level of nesting, and a level can be one character.
_SAFE_LENGTH, _STACK_BYTES = 150, 64 * 2**20
_STACK_SETTING = threading.Lock()
_MAX_ATTEMPTS = 30  # at typesetting one formula that has errors

_DEFINES = re.compile(r"\\(?:[gex]?def|(?:future)?let|\w*command\w*|\w*environment)(?![a-z])")
# What to write for a command that MathJax accepts in more places than math-core does.
_PLAINER_FORMS = {r"\operatorname": r"\mathrm ", r"\not": r"/\!\!", "√": r"\surd "}
_PLAINER_FORMS |= dict.fromkeys([r"\limits", r"\nolimits", r"\hline"], "")
# A command's name has only letters, so a bad piece is spelt in hexadecimal with letters for digits.
_BAD_PIECE = re.compile(r"\\BAD((?:[a-p]{2})+)")
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_LETTERS_AS_DIGITS = str.maketrans("ghijklmnop", "0123456789")

_TOKEN = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`))"
    r"|\$\$?|\\(?:begin|end)\{[A-Za-z]+\*?\}|\\\\?[()\[\]]|\\[\\$`{}]|[{}]|\n[ \t]*\n",
    re.MULTILINE,
)
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]", r"\\(": r"\\)", r"\\[": r"\\]"}


class Formula(NamedTuple):
    """A formula's place in a text, its TeX, and whether it is displayed on a line of its own."""

    start: int
    end: int
    tex: str
    display: bool


def find_formulas(text: str) -> Iterator[Formula]:
    """Yield the formulas in Markdown.

    One ends within its paragraph, unless it is an environment such as `align`.
    """
    last_ends = {found[0]: found.start() for found in re.finditer(r"\\end\{\w+\*?\}", text)}
    opener, closer, start, depth, at = "", "", 0, 0, 0
    while found := _TOKEN.search(text, at):
        token, at = found[0], found.end()
        if not opener and text.startswith("\\\\$", found.start()):
            at += 1  # Jupyter's guide says to write a dollar with two backslashes
        elif not opener:
            closer = _CLOSERS.get(token) or token.replace(r"\begin", r"\end")
            is_environment = token.startswith(r"\begin") and last_ends.get(closer, 0) >= at
            if token in _CLOSERS or is_environment:
                opener, start, depth = token, found.start(), 0
        elif opener not in _CLOSERS:
            depth += (token == opener) - (token == closer)
            if depth < 0:
                yield Formula(start, at, text[start:at], True)
                opener = ""
        elif token in ("{", "}"):
            depth = max(0, depth + (1 if token == "{" else -1))
        elif token.startswith("\n"):
            opener = ""
        elif opener in (r"\(", r"\[") and token.startswith("$") and not depth:
            opener, at = "", found.start()  # it was an escaped bracket
        elif token.startswith(closer) and not (depth and _in_text(text, start, found.start())):
            at = found.start() + len(closer)  # "$a$$b$" is two formulas
            tex = text[start + len(opener) : found.start()]
            # In Markdown, "\[1\]" is also the way to write plain brackets.
            if opener != r"\[" or re.search(r"[\\^_=<>+]", tex):
                yield Formula(start, at, tex, opener == "$$" or opener.endswith("["))
            opener = ""


def _in_text(text: str, start: int, at: int) -> bool:
    r"""Return whether `at` is inside \text{...}, where a dollar opens a nested formula."""
    before = text[max(start, at - 300) : at]
    return bool(re.search(r"\\(?:text\w*|[mh]box)\s*\{(?:[^{}]|\{[^{}]*\})*$", before))


@lru_cache(maxsize=4096)
def mathml(tex: str, display: bool, commands: Commands = ()) -> str | None:
    """Return the formula as safe MathML, with any bad command in it shown as source.

    Return None if the formula is over the limit, or is too broken to typeset.
    """
    try:
        formula = translate(tex, display, commands)
    except TooLong:
        return None
    source = "".join(formula.pieces)
    if not source.strip():
        return ""
    # math-core must define no command, since it does not limit how large they may grow.
    formula.pieces = [_replacement(p) if _DEFINES.match(p) else p for p in formula.pieces]
    convert = _convert if len(source) <= _SAFE_LENGTH else _convert_with_deep_stack
    return convert(formula, display)


def _convert_with_deep_stack(formula: TranslatedFormula, display: bool) -> str | None:
    """Convert in a thread with a large stack, since deep nesting would crash the process."""
    results: list[str | None] = []
    thread = threading.Thread(target=lambda: results.append(_convert(formula, display)))
    with _STACK_SETTING:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    thread.join()
    return results[0] if results else None


def _convert(formula: TranslatedFormula, display: bool) -> str | None:
    """Return the MathML, after replacing each piece that stops math-core from reading further."""
    pieces, suspects = formula.pieces, None
    result = _try_converting(pieces, display)
    for _ in range(_MAX_ATTEMPTS):
        if isinstance(result, str):
            break
        suspects = suspects or _suspects(pieces, result)
        if (index := next(suspects, None)) is None:
            break
        changed = [*pieces[:index], _replacement(pieces[index]), *pieces[index + 1 :]]
        retried = _try_converting(changed, display)
        if isinstance(retried, str) or retried > result:
            pieces, result, suspects = changed, retried, None
    if not isinstance(result, str):
        return None
    styles = {f"color:#{number:06}": css for number, css in enumerate(formula.styles)}
    markup = re.sub(r'(?<=style=")color:#\d{6}', lambda found: styles.get(found[0], ""), result)
    return _converter_and_cleaner()[1].clean(_BAD_PIECE.sub(_source_of_bad_piece, markup))


def _try_converting(pieces: list[str], display: bool) -> str | int:
    """Return the MathML, or the index of the piece at which math-core reports an error."""
    try:
        return _converter_and_cleaner()[0].convert_with_local_state(
            "".join(pieces), displaystyle=display
        )
    except LatexError as error:
        return bisect(list(accumulate(map(len, pieces))), int(str(error).partition(":")[0]))


def _suspects(pieces: list[str], error: int) -> Iterator[int]:
    """Yield the indices of the pieces that may have caused the error at index `error`.

    The piece at the error comes first, and then each command or script before it, nearest first.
    """
    for index in range(min(error, len(pieces) - 1), -1, -1):
        piece = pieces[index]
        if piece not in ("{", "}", " ", "\n", "\\\\") and (index == error or piece[:1] in "\\^_#"):
            yield index


def _replacement(piece: str) -> str:
    """Return a plainer form of `piece`, or else an unknown command that spells its source."""
    spelt = piece.strip().encode().hex().translate(_DIGITS_AS_LETTERS)
    return _PLAINER_FORMS.get(piece.strip(), rf"{{\BAD{spelt}}}")


def _source_of_bad_piece(found: re.Match[str]) -> str:
    """Decode the TeX that `_replacement` spelt as an unknown command, and escape it for HTML."""
    spelt = bytes.fromhex(found[1].translate(_LETTERS_AS_DIGITS))
    return html.escape(spelt.decode(errors="replace"))


_ELEMENTS = """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose
    msub msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd merror
    b i code"""
_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy symmetric largeop form fence
    movablelimits separator lspace rspace minsize maxsize accent accentunder linethickness width
    height depth voffset columnspan rowspan notation style"""
_STYLES = """color text-align justify-items width height font-size font-weight font-style math-shift
    margin-left margin-right padding-left padding-right padding-top padding-bottom border-left
    border-right border-top border-bottom"""


@cache
def _converter_and_cleaner() -> tuple[LatexToMathML, nh3.Cleaner]:
    """Return the converter from TeX to MathML, and the sanitiser for its output."""
    cleaner = nh3.Cleaner(
        tags=set(_ELEMENTS.split()),
        attributes={"*": set(_ATTRIBUTES.split())},
        filter_style_properties=set(_STYLES.split()),
    )
    converter = LatexToMathML(
        fancy_error=False, allow_unreliable_rendering=True, ignore_unknown_commands=True
    )
    return converter, cleaner
