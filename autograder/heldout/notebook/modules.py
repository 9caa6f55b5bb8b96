"""A student's own modules: the files handed in beside the work that it imports or runs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from heldout.errors import Unreadable
from heldout.notebook.documents import read_document
from heldout.notebook.magics import module_name, python_of_cell, script_to_run
from heldout.notebook.model import Cell, Module
from heldout.supported.rules import is_library

SCRIPT_SUFFIXES = (".py", ".ipy", ".ipynb")

_IMPORT = re.compile(r"\bfrom +(\w+)[\w.]* +import\b|\bimport +([\w., ]+)")
_RUN = re.compile(r"""(?m)(?:%run +|^run +|["']run["'], *["'])(.*)""")
# What a learning platform puts before a file's name, and what it or a browser puts after it.
_RENAMED = re.compile(r"^.*(?:\d|_file)_(?=[^\W\d])|(?:-\d+| ?\(\d+\))$")


def may_be_student_module(name: str) -> bool:
    """Return whether `import name` could mean a file of the student's."""
    top = name.partition(".")[0]
    return top == "lab" or not (top == "kit" or is_library(top))


def student_modules_used(
    label: str, cells: Sequence[Cell], scripts: Mapping[str, bytes]
) -> tuple[Module, ...]:
    """Return those of `scripts` that the file `label` imports or runs, directly or indirectly."""
    others = [other for other in scripts if other != label]
    if not others:
        return ()
    files = _by_module_name(label, others)
    importable = {name: file for name, file in files.items() if file.endswith(".py")}
    modules: dict[str, Module] = {}
    pending, seen = [_code_of(cells)], set[str]()
    while pending:
        code = pending.pop()
        wanted = set(filter(may_be_student_module, _top_names(code)))
        imported = {n: file for n, file in importable.items() if n.partition(".")[0] in wanted}
        for name, file in (imported | dict(_files_run(code, files))).items():
            if name not in seen and (source := _python_in_file(file, scripts[file])):
                modules[name] = Module(name, file, source)
                pending.append(source)
            seen.add(name)
    return tuple(modules[name] for name in sorted(modules))


def _files_run(code: str, files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each module that `%run` names, with the file that matches most of its path."""
    for name, _ in filter(None, map(script_to_run, _RUN.findall(code))):
        endings = (name.split(".", start)[-1] for start in range(name.count(".") + 1))
        if name != "kit" and (file := next(filter(None, map(files.get, endings)), "")):
            yield name, file


def _by_module_name(label: str, scripts: list[str]) -> dict[str, str]:
    """Return the scripts by each name that could import them.

    Any folder may have been on `sys.path`. Of two files with one name, the nearer to `label`
    counts.
    """
    folder = label[: label.rfind("/") + 1]
    nearest = sorted(scripts, key=lambda file: (not file.startswith(folder), file.count("/"), file))
    files: dict[str, str] = {}
    for file in nearest:
        parts = module_name(file).split(".")
        for start in range(len(parts)):
            files.setdefault(".".join(parts[start:]), file)
    for file in nearest:
        stem, _, suffix = file.rpartition("/")[2].rpartition(".")
        files.setdefault(module_name(f"{_RENAMED.sub('', stem)}.{suffix}"), file)
    return files


def _top_names(code: str) -> Iterator[str]:
    """Yield the top-level name of each module that the code seems to import."""
    for origin, names in _IMPORT.findall(code):
        for name in (origin, *names.split(",")):
            yield from re.findall(r"\w+", name)[:1]


def _code_of(cells: Sequence[Cell]) -> str:
    """Return the source of all the code cells, joined."""
    return "\n".join(cell.source for cell in cells if cell.kind == "code")


def _python_in_file(file: str, data: bytes) -> str:
    """Return the Python in a script or notebook, or "" if the file is unreadable."""
    try:
        cells = read_document(data, file).cells
    except Unreadable:  # such as an empty __init__.py
        return ""
    if file.endswith(".py"):
        return _code_of(cells)
    return "\n".join(python_of_cell(cell.source) for cell in cells if cell.kind == "code")
