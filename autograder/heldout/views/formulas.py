"""Finding TeX in Markdown as Jupyter does, and typesetting it as MathML, which needs no script."""

import re
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import nh3
from math_core import LatexError, LatexToMathML

MAX_FORMULA_LENGTH = 10_000  # characters, with the student's own commands written out
_MAX_COMMANDS, _MAX_GROWTH = 200, 30
# The library takes about 3 kB of stack for each level of nesting, and a level can be one character.
_SAFE_LENGTH, _STACK_BYTES = 150, 64 * 2**20
_STACK_SETTING = threading.Lock()

# The name, number of arguments and body of each command that a notebook defines.
Commands = tuple[tuple[str, int, str], ...]

_TOKEN = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`))"
    r"|\$\$?|\\(?:begin|end)\{[A-Za-z]+\*?\}|\\\\?[()\[\]]|\\[\\$`{}]|[{}]|\n[ \t]*\n",
    re.MULTILINE,
)
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]", r"\\(": r"\\)", r"\\[": r"\\]"}


class Formula(NamedTuple):
    start: int
    end: int
    tex: str
    display: bool


def find_formulas(text: str) -> Iterator[Formula]:
    """A formula ends within its paragraph, unless it is an environment such as `align`."""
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
        elif token.startswith(closer) and not (depth and _in_text(text, start, found.start())):
            at = found.start() + len(closer)  # "$a$$b$" is two formulas
            tex = text[start + len(opener) : found.start()]
            # In Markdown, "\[1\]" is also the way to write plain brackets.
            if opener != r"\[" or re.search(r"[\\^_=<>+]", tex):
                yield Formula(start, at, tex, opener == "$$" or opener.endswith("["))
            opener = ""


def _in_text(text: str, start: int, at: int) -> bool:
    r"""Whether `at` is inside \text{...}, where a dollar opens a formula within the formula."""
    before = text[max(start, at - 300) : at]
    return bool(re.search(r"\\(?:text\w*|[mh]box)\s*\{(?:[^{}]|\{[^{}]*\})*$", before))


_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|def|(?P<operator>DeclareMathOperator))(?P<star>\*?)"
    r"[\s{]*\\(?P<name>[A-Za-z]+)[\s}]*(?:\[(?P<count>\d)\]|(?P<parameters>(?:#\d)*)) ?(?=\{)"
)
_ARGUMENT_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S", re.DOTALL)


@lru_cache(maxsize=2)  # asked for each answer of one notebook
def defined_commands(text: str) -> Commands:
    """In a notebook, a command that one formula defines serves in every other."""
    commands = {}
    for found in islice(_DEFINITION.finditer(text), _MAX_COMMANDS):
        body, _ = _argument(text[found.end() : found.end() + 1000], 0)
        if found["operator"]:
            body = rf"\operatorname{found['star']}{{{body}}}"
        count = int(found["count"] or len(found["parameters"]) // 2)
        commands[found["name"]] = (found["name"], count, body)
    return tuple(commands.values())


def _argument(tex: str, at: int) -> tuple[str, int]:
    """The next group or token, and where it ends."""
    depth, start = 0, at
    for token in _ARGUMENT_TOKEN.finditer(tex, at):
        if not depth and token[0] != "{":
            return token[0], token.end()
        start = start if depth else token.end()
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return tex[start : token.start()], token.end()
    return tex[start:], len(tex)


def _expanded(tex: str, commands: Commands) -> str | None:
    """Done here and not by the library, which does not limit how large a formula may grow."""
    while found := _DEFINITION.search(tex):
        tex = tex[: found.start()] + tex[_argument(tex, found.end())[1] :]
    if not commands:
        return tex
    known = {name: (count, body) for name, count, body in commands}
    use, at = re.compile(rf"(?<!\\)((?:\\\\)*)\\({'|'.join(known)})(?![A-Za-z])"), 0
    longest = min(MAX_FORMULA_LENGTH, _MAX_GROWTH * (len(tex) + 10))
    for _ in range(10 * tex.count("\\") + 1):
        if not (found := use.search(tex, at)):
            return tex
        (count, body), at, end = known[found[2]], found.start(), found.end()
        for number in range(1, count + 1):
            argument, end = _argument(tex, end)
            if body.count(f"#{number}") * len(argument) > longest:
                return None
            body = body.replace(f"#{number}", f" {argument} ")
        tex = f"{tex[: found.end(1)]} {body} {tex[end:]}"
        if len(tex) > longest:
            return None
    return None


# What MathJax reads and the library does not, in terms that it does. Jupyter numbers no equation.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"\\(begin|end)\{(align|alignat|gather|equation|multline)\}": r"\\\1{\2*}",
        r"\\(begin|end)\{(?:flalign\*?)\}": r"\\\1{align*}",
        r"\\(begin|end)\{split\}": r"\\\1{aligned}",
        r"\\begin\{eqnarray\*?\}": r"\\begin{darray}{rcl}",
        r"\\end\{eqnarray\*?\}": r"\\end{darray}",
        r"\\(?:begin|end)\{displaymath\}|\\(?:label|require)\{[^{}]*\}|\\no(?:number|tag)\b": "",
        r"\\tag\*?\s*\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
        r"\\[mh]box\b": r"\\text",
        r"\\(?:mathbbm|mathds)\b": r"\\mathbb",
        r"\\newline\b": r"\\\\",
    }.items()
]
_TEXT_WITH_FORMULA = re.compile(r"(\\text\w*)\s*\{([^{}$]*)(?<!\\)\$([^$]*)\$")
_STILL_DEFINES = re.compile(r"\\(?:[gex]?def|(?:future)?let|\w*command\w*|\w*environment)(?![a-z])")


def _for_library(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = pattern.sub(replacement, tex)
    count = 1
    while count:
        tex, count = _TEXT_WITH_FORMULA.subn(r"\1{\2}{\3}\1{", tex)
    # Outside an environment the library ignores a line break, and would join the rows.
    depth = 0
    for token in re.findall(r"\\begin\b|\\end\b|\\\\", tex):
        if token == "\\\\" and not depth:
            return f"\\begin{{gathered}}{tex}\n\\end{{gathered}}"
        depth += (token == r"\begin") - (token == r"\end")
    return tex


@lru_cache(maxsize=4096)
def mathml(tex: str, display: bool, commands: Commands = ()) -> str | None:
    """None if the formula does not parse, or is over the limit."""
    expanded = _expanded(tex, commands) if len(tex) <= MAX_FORMULA_LENGTH else None
    if expanded is None or _STILL_DEFINES.search(expanded):
        return None
    if not expanded.strip():
        return ""
    convert = _convert if len(expanded) <= _SAFE_LENGTH else _convert_with_deep_stack
    return convert(_for_library(expanded), display)


def _convert_with_deep_stack(tex: str, display: bool) -> str | None:
    """On an ordinary stack, a deeply nested formula would crash the whole process."""
    results: list[str | None] = []
    thread = threading.Thread(target=lambda: results.append(_convert(tex, display)))
    with _STACK_SETTING:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    thread.join()
    return results[0] if results else None


def _convert(tex: str, display: bool) -> str | None:
    converter, cleaner = _tools()
    try:
        markup = converter.convert_with_local_state(tex, displaystyle=display)
    except LatexError:
        return None
    return cleaner.clean(markup)


_ELEMENTS = """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose
    msub msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd"""
_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy symmetric largeop form fence
    movablelimits separator lspace rspace minsize maxsize accent accentunder linethickness width
    height depth voffset columnspan rowspan notation style"""
_STYLES = """color text-align justify-items width height font-size font-weight font-style math-shift
    margin-left margin-right padding-left padding-right padding-top padding-bottom border-left
    border-right border-top border-bottom"""


@cache
def _tools() -> tuple[LatexToMathML, nh3.Cleaner]:
    cleaner = nh3.Cleaner(
        tags=set(_ELEMENTS.split()),
        attributes={"*": set(_ATTRIBUTES.split())},
        filter_style_properties=set(_STYLES.split()),
    )
    return LatexToMathML(fancy_error=False, allow_unreliable_rendering=True), cleaner
