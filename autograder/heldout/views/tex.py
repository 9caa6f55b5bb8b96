"""Translating the TeX that Jupyter's MathJax reads into math-core's smaller dialect."""

import html
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

MAX_FORMULA_LENGTH = 10_000  # characters, with the student's own commands written out
_MAX_COMMANDS, _MAX_GROWTH = 200, 30


class Command(NamedTuple):
    """A TeX command's definition, with its number of arguments."""

    name: str
    arguments: int
    body: str
    default: str | None = None  # of the first argument, if that one is optional


Commands = tuple[Command, ...]

_TOKEN = re.compile(
    r"\\(?:begin|end)\s*\{[A-Za-z]+\*?\}|\\(?:operatorname|tag|[hv]space)\*|\\[A-Za-z]+"
    r"|\\\\\*?(?:\[ *-?[\d.]+ *[a-z]{2} *\])?|\\.|#\d|.",
    re.DOTALL,
)
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|def|(?P<operator>DeclareMathOperator)|let)"
    r"(?P<star>\*?)[\s{]{0,9}(?:\\|(?<=\{))(?P<name>[A-Za-z]+(?![A-Za-z])|[\d*])"
    r"[\s}=]{0,9}(?:\[(?P<count>\d)\](?:\[(?P<default>[^\[\]]*)\])?|(?P<parameters>(?:#\d)*))"
    r"\s*(?=[{\\])"
)


def _tokens(tex: str) -> list[str]:
    """Return the tokens of `tex` as a stack, with the first one on top."""
    return _TOKEN.findall(tex)[::-1]


def _take_if(pending: list[str], *wanted: str) -> str:
    """Skip spaces, then remove and return the next token if it is one of those `wanted`."""
    while pending and pending[-1].isspace():
        pending.pop()
    return pending.pop() if pending and pending[-1] in wanted else ""


def _take_until(pending: list[str], closer: str) -> str:
    """Remove the tokens up to a `closer` that is outside all braces, and return their source."""
    taken, depth = [""], 0
    while pending and ((token := pending.pop()) != closer or depth):
        depth += (token == "{") - (token == "}")
        would_join = token.isalpha() and taken[-1][1:].isalpha()  # as \alpha and x would
        taken.append(" " * would_join + token)
    return "".join(taken)


def _take_argument(pending: list[str]) -> str:
    """Remove the next group or token, and return its source without the braces."""
    if _take_if(pending, "{"):
        return _take_until(pending, "}")
    return pending.pop() if pending and pending[-1] != "}" else ""


def _take_option(pending: list[str]) -> str | None:
    """Remove an optional argument in square brackets, and return it, or None if there is none."""
    return _take_until(pending, "]") if _take_if(pending, "[") else None


@lru_cache(maxsize=2)  # it is called again for each answer of one notebook
def defined_commands(text: str) -> Commands:
    """Return the commands that `text` defines. Each serves in every formula of its notebook."""
    commands = {}
    for found in islice(_DEFINITION.finditer(text), _MAX_COMMANDS):
        body = _take_argument(_tokens(text[found.end() : found.end() + 1000]))
        if found["operator"]:
            body = rf"\operatorname{found['star']}{{{body}}}"
        count = int(found["count"] or len(found["parameters"]) // 2)
        commands[found["name"]] = Command(found["name"], count, body, found["default"])
    return tuple(commands.values())


def _split_keys(table: dict[str, str]) -> dict[str, str]:
    """Return `table` with each key split at its spaces into several keys with the same value."""
    return {name: value for names, value in table.items() for name in names.split()}


# MathJax's commands that math-core lacks. "name:2" takes two arguments, and "name:2?" may leave
# out the first of them.
_MACROS = {
    r"nonumber notag hfill hfil hfilll strut allowbreak nobreak break nonscript * oldstyle "
    r"adjustlimits label:1 require:1 vspace:1 vspace*:1 definecolor:3 leftroot:1 uproot:1": "",
    "cr newline": r"\\",
    "mathbbm mathds": r"\mathbb",
    "pmb mathbfit": r"\boldsymbol",
    "mathup": r"\mathrm",
    "mit": r"\it",
    "Huge": r"\huge",
    "centernot": r"\not",
    "hspace*": r"\hspace",
    "xlongrightarrow": r"\xrightarrow",
    "xlongleftarrow": r"\xleftarrow",
    "dotsc dotso": r"\ldots",
    "dotsb dotsm dotsi": r"\cdots",
    "centerdot": r"\cdot",
    "smallsetminus": r"\setminus",
    "thicksim": r"\sim",
    "thickapprox": r"\approx",
    "varpropto": r"\propto",
    "shortmid": r"\mid",
    "shortparallel": r"\parallel",
    "intop smallint": r"\int",
    "AA": r"\text{Å}",
    "TeX": r"\text{TEX}",
    "LaTeX": r"\text{LATEX}",
    "celsius textcelsius": r"\text{℃}",
    "textdegree": r"\text{°}",
    "textunderscore": r"\_",
    "textbackslash": r"\backslash",
    "textasciitilde": r"\sim",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "varlimsup": r"\mathop{\overline{\lim}}",
    "varliminf": r"\mathop{\underline{\lim}}",
    "operatorname*:1": r"\mathop{\operatorname{#1}}",
    "substack:1": r"\begin{subarray}{c}#1\end{subarray}",
    "matrix:1 array:1": r"\begin{matrix}#1\end{matrix}",
    "pmatrix:1": r"\begin{pmatrix}#1\end{pmatrix}",
    "cases:1": r"\begin{cases}#1\end{cases}",
    "eqalign:1 eqalignno:1": r"\begin{aligned}#1\end{aligned}",
    "displaylines:1": r"\begin{gathered}#1\end{gathered}",
    "cancelto:2": r"{\cancel{#2}}^{#1}",
    "overunderset:3": r"\overset{#1}{\underset{#2}{#3}}",
    "bbox:2? enclose:2": r"\boxed{#2}",
    "colorbox:2": r"\fbox{#2}",
    "fcolorbox:3": r"\fbox{#3}",
    "framebox": r"\fbox",
    "fbox:1": r"\boxed{\text{#1}}",
    "textcolor:3?": r"{\color[#1]{#2}#3}",
    "mathclap:1 mathllap:1 mathrlap:1 llap:1 rlap:1 vcenter:1": "{#1}",
    "smash:2? href:2 class:2 style:2 cssId:2": "{#2}",
    "rule:3?": r"\blacksquare",
    "ref:1": r"\text{#1}",
    "eqref:1": r"\text{(#1)}",
}
_GREEK = """alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi pi
    rho sigma tau upsilon phi varphi chi psi omega"""
_MACROS |= {f"up{letter}": rf"\mathrm{{\{letter}}}" for letter in _GREEK.split()}
_BUILT_IN = {
    f"\\{name}": Command(name, int(count.rstrip("?") or 0), body, "" if "?" in count else None)
    for key, body in _split_keys(_MACROS).items()
    for name, _, count in [key.partition(":")]
}

# The environment to use in place of each of these, with or without its star. Jupyter numbers no
# equation, and math-core's own `align` is as wide as the page, which squeezes its columns.
_ENVIRONMENTS = _split_keys(
    {
        "align flalign split alignat alignedat xalignat xxalignat": "aligned",
        "equation displaymath math gather multline multlined lgathered rgathered": "gathered",
        "eqnarray": "darray",
        "smallmatrix": "subarray",
    }
)
_TEXT_FONTS = _split_keys(
    {
        r"\text \mbox \hbox \textrm \textnormal \textup \rm": r"\text",
        r"\textbf \bf": r"\textbf",
        r"\textit \emph \it": r"\textit",
        r"\texttt \tt": r"\texttt",
        r"\textsf \sf": r"\textsf",
    }
)
_FONT_SWITCHES = (r"\rm", r"\bf", r"\it", r"\tt", r"\sf")
_SIZE_NAMES = r"\tiny \Tiny \scriptsize \footnotesize \small \normalsize \large \Large \LARGE \huge"
_SIZES = dict(zip(_SIZE_NAMES.split(), (0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.44, 1.73, 2.07)))
_TAKES_DELIMITER = re.compile(r"\\(?:left|right|middle|[bB]igg?[lrm]?)")
_DELIMITERS = _split_keys(
    {r"< \lt": r"\langle", r"> \gt": r"\rangle", r"\arrowvert": "|", r"\Arrowvert": r"\|"}
)
_IS_TEXT = re.compile(r"[^\\{}$].*|\\[^A-Za-z\\(),:;>!]", re.DOTALL)


class TooLong(Exception):
    """The formula is over the limit on length, or its commands expand without end."""


@dataclass
class _Group:
    """An open pair of braces, or an open environment."""

    font: str = ""  # the command that sets its words, if it holds text and not mathematics
    is_environment: bool = False
    tag: str = ""  # goes at the end of the present row
    start: int = 0  # the index of its first piece
    has_rows: bool = False


@dataclass
class TranslatedFormula:
    r"""A formula in math-core's dialect, as a list of pieces of source.

    math-core has no sizes, and few colours. Each is written as the placeholder `\color[HTML]{n}`,
    whose scope is the same, and `styles[n]` is the CSS to put in its place.
    """

    pieces: list[str] = field(default_factory=list)
    styles: list[str] = field(default_factory=list)


def translate(tex: str, display: bool, commands: Commands) -> TranslatedFormula:
    """Return `tex` with its definitions removed and its commands written out, or raise TooLong."""
    if len(tex) > MAX_FORMULA_LENGTH:
        raise TooLong
    for found in list(islice(_DEFINITION.finditer(tex), _MAX_COMMANDS))[::-1]:
        rest = _tokens(tex[found.end() : found.end() + 1000])
        _take_argument(rest)
        tex = tex[: found.start()] + "".join(rest[::-1]) + tex[found.end() + 1000 :]
    return _Translator(tex, display, commands).run()


class _Translator:
    """A translator of one formula, which reads tokens from a stack and writes pieces."""

    def __init__(self, tex: str, display: bool, commands: Commands) -> None:
        self.pending, self.display = _tokens(tex), display
        self.commands = _BUILT_IN | {f"\\{command.name}": command for command in commands}
        self.budget = min(3 * MAX_FORMULA_LENGTH, _MAX_GROWTH * (len(tex) + 10))
        self.result = TranslatedFormula()
        self.write = self.result.pieces.append
        self.groups = [_Group(is_environment=True)]

    def run(self) -> TranslatedFormula:
        """Translate the whole formula and return it, or raise TooLong."""
        while self.pending or self.end_row():
            self.read(self.pending.pop())
        self.stack_rows(self.groups[0])
        if len(self.result.pieces) > MAX_FORMULA_LENGTH:
            raise TooLong
        return self.result

    def push(self, tex: str) -> None:
        """Make `tex` the next source to be read."""
        self.budget -= len(tex) + 1
        if self.budget < 0:
            raise TooLong
        self.pending += _tokens(tex)

    def take_argument(self) -> str:
        """Remove the next group or token from the stack, and return its source without braces."""
        return _take_argument(self.pending)

    def read(self, token: str) -> None:
        """Translate one token, taking any arguments that it has from the stack."""
        font = self.groups[-1].font
        if font and _IS_TEXT.fullmatch(token):
            self.write_words(token, font)
        elif token == "{":
            self.open_group(token, _Group(font))
        elif token == "}":
            self.close_group(token)
        elif token in ("$", r"\(") and font:
            self.enclose(_take_until(self.pending, "$" if token == "$" else r"\)"), font="")
        elif token == "%":
            while self.pending and self.pending.pop() != "\n":
                pass
        elif token.startswith("\\"):
            self.read_command(token, font)
        elif token != "$":
            self.write(token)

    def read_command(self, token: str, font: str) -> None:
        """Translate a token that starts with a backslash. `font` is empty in mathematics."""
        if token in self.commands:
            self.expand(self.commands[token])
        elif token.startswith("\\\\"):
            if not self.end_row(token):
                self.groups[-1].has_rows = True
                self.write("\\\\")
        elif token.endswith("}") and token != r"\}":
            self.read_environment(token)
        elif token in _FONT_SWITCHES and font:
            self.groups[-1].font = _TEXT_FONTS[token]
        elif token in _TEXT_FONTS and token not in _FONT_SWITCHES:
            self.enclose(self.take_argument(), _TEXT_FONTS[token])
        elif token in _SIZES:
            self.write_style(f"font-size:{_SIZES[token]}rem")
        elif token == r"\color":
            self.write_style(
                f"color:{_css_colour(_take_option(self.pending), self.take_argument())}"
            )
        elif token in (r"\tag", r"\tag*"):
            row = next(group for group in self.groups[::-1] if group.is_environment)
            tag = self.take_argument() if token.endswith("*") else f"({self.take_argument()})"
            row.tag = tag if self.display or row is not self.groups[0] else ""
        elif token == r"\verb" and self.pending:
            self.enclose(_take_until(self.pending, self.pending.pop()), r"\texttt")
        elif token == r"\hspace":
            length = re.fullmatch(
                r"-?[\d.]+(?:em|ex|pt|cm|mm|mu)", self.take_argument().replace(" ", "")
            )
            self.write(rf"\hspace{{{length[0]}}}" if length else r"\quad ")
        elif token == r"\unicode":
            self.enclose(html.unescape(f"&#{self.take_argument().strip()};"), r"\text")
        elif token == r"\mathop":
            self.read_mathop()
        elif _TAKES_DELIMITER.fullmatch(token):
            delimiter = self.take_argument().strip()
            if delimiter != "." or token in (r"\left", r"\right"):  # \big. draws nothing
                self.write(f"{token} ")
                self.push(_DELIMITERS.get(delimiter, delimiter))
        else:
            self.write(f"{token} " if token[1:].isalpha() else token.rstrip().ljust(2))

    def open_group(self, piece: str, group: _Group) -> None:
        """Write the piece that opens a group, and make that group the current one."""
        self.write(piece)
        group.start = len(self.result.pieces)
        self.groups.append(group)

    def close_group(self, piece: str) -> None:
        """End the current group, and write the piece that closes it."""
        if len(self.groups) > 1 and not (group := self.groups.pop()).is_environment:
            self.stack_rows(group)
        self.write(piece)

    def stack_rows(self, group: _Group) -> None:
        """Put a finished group's rows in an environment, since math-core has rows only there."""
        if group.has_rows:
            self.result.pieces.insert(group.start, r"\begin{gathered}")
            self.write(r"\end{gathered}")

    def enclose(self, tex: str, font: str) -> None:
        """Open a group in `font`, and make `tex` the next source to be read inside it."""
        self.open_group("{", _Group(font))
        self.push(f"{tex}}}")

    def end_row(self, ending: str = "") -> bool:
        """Put the row's tag before the token that ends the row. Return whether it had one."""
        tag, self.groups[-1].tag = self.groups[-1].tag, ""
        if tag:
            self.push(rf"\qquad\text{{{tag}}}{ending}")
        return bool(tag)

    def expand(self, command: Command) -> None:
        """Take a command's arguments, and make its body the next source to be read."""
        values = []
        if command.default is not None:
            option = _take_option(self.pending)
            values.append(command.default if option is None else option)
        values += [self.take_argument() for _ in range(command.arguments - len(values))]
        by_number = {f"#{number}": value for number, value in enumerate(values, 1)}
        for part in re.split(r"(#\d)", command.body)[::-1]:
            self.push(by_number.get(part, part))

    def write_words(self, text: str, font: str) -> None:
        """Write `text` and the plain text that follows it as one piece in `font`."""
        while self.pending and _IS_TEXT.fullmatch(self.pending[-1]):
            text += self.pending.pop()
        escaped = re.sub(r"(?<!\\)([%&#_])", r"\\\1", re.sub(r"(?<!\\)\^", "ˆ", text))
        spaced = re.sub(r"(?<=\\[%&#_${}])\s", "~", escaped)  # math-core would drop this space
        self.write(f"{font}{{{spaced}}}")

    def write_style(self, css: str) -> None:
        """Write a placeholder that stands for `css`: see `TranslatedFormula`."""
        self.write(rf"\color[HTML]{{{len(self.result.styles):06}}}")
        self.result.styles.append(css)

    def read_mathop(self) -> None:
        r"""Read `\mathop`, whose limits math-core would set beside it."""
        body = self.take_argument()
        placement = _take_if(self.pending, r"\limits", r"\nolimits")
        if placement == r"\limits" or (self.display and not placement):
            while script := _take_if(self.pending, "_", "^"):
                limit = self.take_argument()
                if limit.startswith("\\") and limit[1:].isalpha() and self.pending[-1:] == ["{"]:
                    limit += f"{{{self.take_argument()}}}"  # as in _\mathbf{w}
                body = rf"\{'under' if script == '_' else 'over'}set{{{limit}}}{{{body}}}"
        self.write(r"\mathop")
        self.enclose(body, font="")

    def read_environment(self, token: str) -> None:
        r"""Translate a \begin or an \end, renaming the environment to one that math-core has."""
        given = token[token.index("{") + 1 : -1].removesuffix("*")
        name = _ENVIRONMENTS.get(given, given)
        if token.startswith(r"\end"):
            if not self.end_row(token):
                self.close_group(rf"\end{{{name}}}")
            return
        if re.match(r"\[[tbclr]\]", "".join(self.pending[:-4:-1])):
            _take_option(self.pending)
        columns = {"eqnarray": "{rcl}", "smallmatrix": "{c}"}.get(given, "")
        if given in ("array", "darray", "subarray"):
            columns = f"{{{_columns(self.take_argument())}}}"
        elif given.endswith("at"):
            self.take_argument()  # the number of columns
        self.open_group(rf"\begin{{{name}}}{columns}", _Group(is_environment=True))


def _columns(specification: str) -> str:
    """Return an array's columns with only their alignment and the lines between them."""
    repeated = re.sub(r"\*\{(\d\d?)\}\{(\W?\w\W?)\}", lambda m: m[2] * int(m[1]), specification)
    kept = re.sub(r"[^lcr|:]", "", re.sub(r"\{[^{}]*\}", "", re.sub("[pmb]{", "l{", repeated)))
    return kept[:200] if kept.strip("|:") else "c"


def _css_colour(model: str | None, colour: str) -> str:
    r"""Convert the arguments of TeX's \color to a CSS colour, or to "inherit" if they are bad."""
    numbers = re.findall(r"\d*\.?\d+", colour)
    if model in ("rgb", "RGB") and len(numbers) == 3:
        scale = 255 if model == "rgb" else 1
        return f"rgb({','.join(f'{float(number) * scale:.0f}' for number in numbers)})"
    name = "#" * (model == "HTML") + colour.strip()
    return name if re.fullmatch("#?[A-Za-z0-9]+", name) else "inherit"
