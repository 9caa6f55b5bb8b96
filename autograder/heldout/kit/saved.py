"""The notebook as it is saved, which is what gets graded, and how the kernel differs from it."""

import ast
import contextlib
import dis
import importlib
import json
import re
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heldout.kit.display import ipython_shell
from heldout.kit.support import beside_kit, public_checks
from heldout.messages import say

_BROWSER_IMAGE_TYPE = re.compile("image/(?!hei[cf]|tiff)")


@dataclass(frozen=True)
class SavedNotebook:
    """The contents of the student's notebook as it was last saved."""

    origin: str  # a sentence for the hand-in list, which says where this was read from
    cells: list[tuple[str, str]]  # the kind and source of each
    pictures: list[set[str]]  # for each cell, the names of its pasted pictures that a browser shows

    @property
    def code(self) -> list[str]:
        """The source of each code cell that is not blank."""
        return [source for kind, source in self.cells if kind == "code" and source.strip()]


def find_saved(namespace: Mapping[str, Any]) -> SavedNotebook | None:
    """Return this kernel's notebook: the one its editor names, or else the only one, or None."""
    if "google.colab" in sys.modules:
        return _ask_colab()
    named = [Path(str(namespace.get(key))) for key in ("__vsc_ipynb_file__", "__session__")]
    for saved in _read_all([*named, *(beside_kit(path.name) for path in named if path.name)]):
        return saved
    found = list(_read_all(beside_kit("kit.py").parent.glob("*.ipynb")))
    return found[0] if len(found) == 1 else None


def _read_all(paths: Iterable[Path]) -> Iterator[SavedNotebook]:
    """Yield the contents of those of `paths` that are notebooks of this assignment."""
    for path in paths:
        try:
            cells, pictures = _cells_of(json.loads(path.read_bytes()))
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime))
        except (OSError, ValueError, LookupError, TypeError):
            continue
        if any(task in source for _, source in cells for task in public_checks()["tasks"]):
            origin = say(
                "This list read {name} as it was saved at {when}.", name=path.name, when=when
            )
            yield SavedNotebook(origin, cells, pictures)


def _ask_colab() -> SavedNotebook | None:
    """Ask Colab's page for the notebook, since Colab keeps no file beside the kernel."""
    with contextlib.suppress(Exception):  # this is no documented interface, and it may go away
        message = importlib.import_module("google.colab._message")
        reply = message.blocking_request("get_ipynb", request="", timeout_sec=5)
        origin = say("This list read the notebook that is open in Colab.")
        return SavedNotebook(origin, *_cells_of(reply["ipynb"]))
    return None


def _cells_of(notebook: Any) -> tuple[list[tuple[str, str]], list[set[str]]]:
    """Return each cell's kind and source, and its pasted pictures' names, from notebook JSON."""
    cells = notebook["cells"]
    pasted = (dict(cell.get("attachments") or {}) for cell in cells)
    pictures = [
        {name for name in each if any(map(_BROWSER_IMAGE_TYPE.match, each[name]))}
        for each in pasted
    ]
    return [(cell["cell_type"], "".join(cell["source"])) for cell in cells], pictures


def cells_run() -> list[str]:
    """Return the source of each cell that this kernel has run, in order."""
    return [source for source in ipython_shell().history_manager.input_hist_raw if source.strip()]


def ran_once_in_order(saved: SavedNotebook) -> bool:
    """Return whether the kernel has so far run just the saved cells, once each and in order."""
    ran = [source.strip() for source in cells_run()]
    return ran == [source.strip() for source in saved.code[: len(ran)]]


@dataclass(frozen=True)
class _Definition:
    """The top-level statement that set a name."""

    tree: str  # the statement, without its layout and comments
    reads: frozenset[str]  # the globals that running it reads


def stale_names(names: Iterable[str], saved: SavedNotebook) -> tuple[list[str], list[str]]:
    """Return the kernel's names that `saved` does not define, and those it defines differently.

    Only `names`, and the globals that they were made from, are compared.
    """
    ran, written = _definitions(cells_run()), _definitions(saved.code)
    # Any name may have come from an `import *`.
    pending, used = [*names, *(name for name in ran if name.endswith("*"))], set()
    while pending:
        name = pending.pop()
        if name in ran and name not in used:
            used.add(name)
            pending += ran[name].reads
    changed = [name for name in used & written.keys() if ran[name].tree != written[name].tree]
    return sorted(used - written.keys()), sorted(changed)


def _definitions(cells: list[str]) -> dict[str, _Definition]:
    """Return, for each name, the last top-level statement that sets it."""
    found: dict[str, _Definition] = {}
    for statement, steps in (pair for source in cells for pair in _compiled_statements(source)):
        reads = frozenset(step.argval for step in steps if step.opname == "LOAD_NAME")
        names = [step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")]
        if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
            names = [f"{statement.module}.*"]
        found |= dict.fromkeys(names, _Definition(ast.dump(statement), reads))
    return found


def _compiled_statements(source: str) -> list[tuple[ast.stmt, list[dis.Instruction]]]:
    """Return a cell's statements with their bytecode, or none if the cell does not compile."""
    source = re.sub(r"\A\s*%%(time|capture)\b.*", "", source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = ast.parse(ipython_shell().transform_cell(source)).body
            codes = [compile(ast.Module([s], []), "<cell>", "exec") for s in statements]
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [(s, list(dis.get_instructions(code))) for s, code in zip(statements, codes)]
