"""Translating IPython's syntax: the Python inside a magic is kept, and the rest does nothing."""

import ast
import re
from collections.abc import Callable

from heldout.notebook.spans import ESCAPE, logical_end

# The magics that run their Python once, in the notebook's own namespace.
_RUNNING_MAGICS = {"time", "capture", "prun"}
_WRITING_MAGICS = {"writefile", "file"}
_PYLAB = "import numpy, matplotlib; from matplotlib import pylab, mlab, pyplot, pyplot as plt"
_OPTIONS = re.compile(r"\A(?:(?:--no-raise-error|-[qr]|-[lsTD] +\S+) +)*")
_PROMPT = re.compile(r"(?m)^[ \t]*(?:>>>|In \[\d+\]: )")
_AUTOMAGIC = re.compile(r"(?:pip|conda|cd|ls|mkdir|matplotlib|load_ext|run) +[\w\"'/~.-].*\Z")
_RUN_ARGUMENTS = re.compile(
    r"""((?:-\w+ +)*)\\?["']?([^"'\n]{1,200}?\.(?:py|ipy|ipynb)\b|[^\s"']{1,200})"""
)
_LONGEST_ESCAPE = 500  # IPython's patterns take quadratic time


def python_of_cell(source: str) -> str:
    """Return a cell without prompts, common indent or cell magic. Each line keeps its number."""
    blank = len(source) - len(source.lstrip())
    above = source.count("\n", 0, blank)
    source = _dedented(source[source.rfind("\n", 0, blank) + 1 :])
    if _PROMPT.match(source):
        source = _without_prompts(source)
    while magic := re.match(r"%%(\w+)(?![\w?]).*\n?((?:[ \t]*\n)*)", source):
        if magic[1] in _WRITING_MAGICS:
            arguments, _, body = source[len(magic[1]) + 2 :].partition("\n")
            return "\n" * above + _writefile_code(arguments, body)
        if magic[1] not in _RUNNING_MAGICS or above > 1000:
            return ""
        above += magic[0].count("\n")
        source = _dedented(source[magic.end() :])
    return "\n" * above + source


def _writefile_code(arguments: str, body: str) -> str:
    """Return one line of Python that does what `%%writefile` does. `written_file` reads it."""
    words = arguments.split()
    mode = "a" if {"-a", "--append"} & set(words) else "w"
    path = " ".join(word for word in words if not word.startswith("-")).strip("\"'")
    body = body.removesuffix("\n") + "\n"
    return f"open({path!r}, {mode!r}).write({body!r})"


def written_file(node: ast.stmt) -> tuple[str, str, str] | None:
    """Return the path, mode and text if this statement came from `%%writefile`, or else None."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("open"), opened), "write"), [text])):
            match [*opened, text]:
                case [ast.Constant(str(path)), ast.Constant(str(mode)), ast.Constant(str(body))]:
                    return path, mode, body
    return None


def _python_of_magic(name: str, arguments: str) -> str:
    """Return one line of Python that defines the same names as a line magic, or ""."""
    if name in _RUNNING_MAGICS:
        return _OPTIONS.sub("", arguments.strip())
    if name == "pylab":
        everything = "; from matplotlib.pylab import *; from numpy import *"
        return _PYLAB + everything * ("--no-import-all" not in arguments)
    script = script_to_run(arguments) if name == "run" else None
    return f"__run__{script!r}" if script else ""


def script_to_run(arguments: str) -> tuple[str, bool] | None:
    """Return the module that `%run arguments` runs, and whether it shares the notebook's names."""
    if not (found := _RUN_ARGUMENTS.match(arguments.strip())):
        return None
    path = found[2].replace("\\ ", " ").replace("\\", "/")
    return module_name(path), "-i" in found[1].split() or path.endswith((".ipy", ".ipynb"))


def script_run_by(node: ast.AST) -> str:
    """Return the name of the module, if this statement came from `%run`, and otherwise ""."""
    match node:
        case ast.Expr(ast.Call(ast.Name("__run__"), [ast.Constant(str(name)), _])):
            return name
    return ""


def module_name(path: str) -> str:
    """Return the name of the module in a file: "utils.fit" for "./utils/fit.py"."""
    file = re.sub(r"\.(ipy|ipynb)$", r"-\1", path.removeprefix("/content/").removesuffix(".py"))
    return ".".join(part for part in file.split("/") if part.strip(".")).removesuffix(".__init__")


def _dedented(source: str) -> str:
    """Remove the first line's indent from every line, as the IPython in Colab does."""
    first = re.search(r"(?m)^([ \t]*)[^\s#]", source)
    if not first or not first[1]:
        return source
    return "\n".join(line.removeprefix(first[1]) for line in source.split("\n"))


def _without_prompts(source: str) -> str:
    """Remove the `>>>` and `In [1]:` prompts from pasted code."""
    from IPython.core.inputtransformer2 import classic_prompt, ipython_prompt

    return "".join(ipython_prompt(classic_prompt(re.findall(r".*\n|.+", source))))


def without_escapes(source: str) -> str:
    """Return a statement with its magics and shell escapes as Python or `get_ipython()` calls."""
    lines, start = [], 0
    while start < len(source):
        end = logical_end(source, start) or len(source)
        line = source[start:end]
        python = _python_of_line(line.rstrip("\n"))
        lines.append(line if python is None else python + "\n" * line.count("\n"))
        start = end
    return "".join(lines)


def _python_of_line(line: str) -> str | None:
    """Return the Python for a line of IPython's own syntax, or None for any other line."""
    # The two common escapes are done here, since importing IPython takes 0.3 s.
    if escape := ESCAPE.match(line):
        indent, target, command = escape.groups()
        name, _, rest = command.replace("\\\n", " ").partition(" ")
        if name.startswith("%") and (python := _python_of_magic(name[1:], rest.strip())):
            return indent + target + python
        if re.match(r"[!?]|%%?[A-Za-z]", command):
            return f"{indent}{target}get_ipython().system()"
    if _AUTOMAGIC.match(line):
        name, _, rest = line.partition(" ")
        return _python_of_magic(name, rest)
    code = line.strip()
    if len(code) > _LONGEST_ESCAPE or "\n" in code:
        return None
    if not re.fullmatch(r"[\w.*\[\]-]+\?\??|[/,;]\w.*|>>>.*", code):
        return None
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        translated: str = TransformerManager().transform_cell(code)  # type: ignore[no-untyped-call]
    except Exception:  # its tokenizer's errors differ between versions; ours reports the line
        return None
    return line[: len(line) - len(line.lstrip())] + translated.strip()


class ShellCalls(ast.NodeTransformer):
    """A transformer that replaces each `get_ipython()` call by the Python in it, or by nothing."""

    def __init__(self, parse: Callable[[str, int], list[ast.stmt]]) -> None:
        self.parse = parse  # takes the source inside a magic, and the magic's line number

    def visit_Module(self, node: ast.Module) -> ast.AST:
        """Transform the statements, and drop every top-level `pass`."""
        self.generic_visit(node)
        node.body = [statement for statement in node.body if not isinstance(statement, ast.Pass)]
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        """Replace a statement that is a shell call by the code inside it, or by `pass`."""
        if not _is_shell_call(node.value):
            return self.generic_visit(node)
        return self._statements_inside(node.value) or ast.copy_location(ast.Pass(), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Replace a shell call within an expression by the expression inside it, or by None."""
        if not _is_shell_call(node):
            return self.generic_visit(node)
        match self._statements_inside(node):
            case [ast.Expr(value=value)]:
                return value
        return ast.copy_location(ast.Constant(None), node)

    def _statements_inside(self, call: ast.expr) -> list[ast.stmt]:
        """Return the statements that a call of a magic would run, if any."""
        match call:
            case ast.Call(
                func=ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                args=[ast.Constant(str(name)), *before, ast.Constant(str(source))],
            ):
                if name in _WRITING_MAGICS and before and isinstance(before[0], ast.Constant):
                    return self.parse(_writefile_code(str(before[0].value), source), call.lineno)
                if name in _RUNNING_MAGICS:
                    return self.parse(_OPTIONS.sub("", source), call.lineno)
                return self.parse(_python_of_magic(name, source), call.lineno)
        return []


def _is_shell_call(node: ast.expr) -> bool:
    """Return whether an expression is a call of `get_ipython`, or of anything reached from it."""
    if not isinstance(node, ast.Call):
        return False
    while isinstance(node, (ast.Call, ast.Attribute)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return isinstance(node, ast.Name) and node.id == "get_ipython"
