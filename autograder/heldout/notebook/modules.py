"""A student's own modules: the .py files handed in beside the work, as far as it imports them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from heldout.errors import Unreadable
from heldout.notebook.documents import read_document
from heldout.notebook.model import Cell, Module
from heldout.supported.rules import is_library

_IMPORT = re.compile(
    r"\bfrom +(\w+)[\w.]* +import\b|\bimport +([\w., ]+)|\brun\b['\", ]+(?:-\w+ +)*(?:\./)?(\w+)"
)
# What a learning platform puts before a file's name, and what it or a browser puts after it.
_RENAMED = re.compile(r"^.*(?:\d|_file)_(?=[^\W\d])|(?:-\d+| ?\(\d+\))$")


def is_own(name: str) -> bool:
    """Whether `import name` could mean a file of the student's."""
    top = name.partition(".")[0]
    return top == "lab" or not (top == "kit" or is_library(top))


def imported_modules(
    label: str, cells: Sequence[Cell], scripts: Mapping[str, bytes]
) -> tuple[Module, ...]:
    """Those of `scripts` that the file `label` imports, directly or through one another."""
    others = [other for other in scripts if other != label]
    if not others:
        return ()
    files = _by_module_name(label, others)
    modules: dict[str, Module] = {}
    pending, seen = [_code(cells)], set[str]()
    while pending:
        wanted = set(filter(is_own, _top_names(pending.pop()))) - seen
        seen |= wanted
        for name, file in files.items():
            if name.partition(".")[0] in wanted and (source := _source(file, scripts[file])):
                modules[name] = Module(name, file, source)
                pending.append(source)
    return tuple(modules[name] for name in sorted(modules))


def module_name(path: str) -> str:
    """Of a file such as "utils/fit.py"."""
    return ".".join(path.removeprefix("./")[:-3].split("/")).removesuffix(".__init__")


def _by_module_name(label: str, scripts: list[str]) -> dict[str, str]:
    """Any folder may have been on `sys.path`. Of two files with one name, the nearer counts."""
    folder = label[: label.rfind("/") + 1]
    nearest = sorted(scripts, key=lambda file: (not file.startswith(folder), file.count("/"), file))
    files: dict[str, str] = {}
    for file in nearest:
        parts = module_name(file).split(".")
        for start in range(len(parts)):
            files.setdefault(".".join(parts[start:]), file)
    for file in nearest:
        files.setdefault(_RENAMED.sub("", file[:-3].rpartition("/")[2]), file)
    return files


def _top_names(code: str) -> Iterator[str]:
    for origin, names, script in _IMPORT.findall(code):
        for name in (origin, script, *names.split(",")):
            yield from re.findall(r"\w+", name)[:1]


def _code(cells: Sequence[Cell]) -> str:
    return "\n".join(cell.source for cell in cells if cell.kind == "code")


def _source(file: str, data: bytes) -> str:
    try:
        return _code(read_document(data, file).cells)
    except Unreadable:  # such as an empty __init__.py
        return ""
