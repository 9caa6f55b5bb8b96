"""Warning a student, before they hand in, that a function needs something the grader lacks."""

import __future__

import ast
import builtins
import contextlib
import dis
import functools
import gc
import os
import re
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from heldout.messages import joined, say
from heldout.supported.baseline import BASELINE_NAMES
from heldout.supported.releases import GRADER_VERSIONS, baseline_covers, release_of
from heldout.supported.rules import (
    NEWER_KEYWORDS,
    allowed_libraries,
    is_library,
    parse_portably,
    unusable_part,
)

# Values that are looked into, since they may hold a function.
_HOLDERS = (
    *(list, tuple, set, frozenset, dict, CellType, MethodType, functools.partial, np.vectorize),
    *(property, staticmethod, classmethod),
)
_MAX_VALUES = 20_000
_OLD_ARRAY_METHODS = ("ptp", "itemset", "newbyteorder")  # gone in numpy 2
_IPYTHONS_MEMORY = re.compile(r"_{1,3}|_i{1,3}|_i?\d+|_[io]h|In|Out")
_RUN = re.compile(r"""magic\('run', .(?:-\w+ +)*["']?([^"'\n]+?\.(?:ipynb|ipy|py))\b""")


@dataclass(frozen=True)
class Portability:
    """What to tell a student about running one of their functions on the grader."""

    problem: str  # a sentence, if the grader could not run the function
    reminder: str  # a sentence, if the function needs files of the student's own


def portability(
    name: str,
    namespace: Mapping[str, Any],
    packages: Collection[str] = (),
    modules: Collection[str] = (),
    data: Collection[str] = (),
) -> Portability:
    """Find what the function `name`, with all that it uses, needs beyond what the grader has.

    `packages` are the assignment's own, `modules` the names that they are imported by, and `data`
    its data files.
    """
    search = _NeedsSearch(namespace, modules, data)
    search.follow(name)
    problem = say(
        "{name} uses {lacking}, which the grader lacks. It has Python 3.10 and numpy {numpy} at "
        "least, with {libraries}.",
        name=name,
        lacking=joined(sorted(search.lacking)),
        numpy=release_of(GRADER_VERSIONS["numpy"]),
        libraries=allowed_libraries(packages),
    )
    files = joined(sorted(search.files), say("{a} and {b}"))
    reminder = say("It needs {files}: hand that in too, unless %%writefile makes it.", files=files)
    return Portability(problem if search.lacking else "", reminder if files else "")


def student_module_path(names: Mapping[str, Any]) -> Path | None:
    """Return the path of the module or script with these globals, if the student wrote it."""
    top = str(names.get("__name__")).partition(".")[0]
    if top != "__main__" and (is_library(top) or top in sys.stdlib_module_names):
        return None
    path = Path(names.get("__file__") or next(iter(names.get("__path__", ())), ""))
    is_installed = {"site-packages", "dist-packages"} & set(path.parts) or top in ("kit", "heldout")
    return path if path.name and not is_installed else None


class _NeedsSearch:
    """A search for what a function needs: features that the grader lacks, and students' files.

    It follows both the live objects and the cells that made them, since a value such as a number
    does not show where it came from.
    """

    def __init__(
        self, notebook: Mapping[str, Any], declared: Collection[str], data: Collection[str]
    ) -> None:
        self._declared, self._data = declared, data
        self.lacking: set[str] = set()
        self.files: set[str] = set()
        self._notebook = notebook
        self._history: list[str] = list(notebook.get("_ih", ()))  # the cells that IPython has run
        self._names: list[tuple[str, Mapping[str, Any]]] = []
        self._values: list[object] = []

    def follow(self, name: str) -> None:
        """Visit everything that the global `name` uses, and fill in `lacking` and `files`."""
        self._names.append((name, self._notebook))
        seen_names, seen_values = set(), dict[int, object]()
        while (self._names or self._values) and len(seen_values) < _MAX_VALUES:
            if self._names:
                name, namespace = self._names.pop()
                if (name, id(namespace)) not in seen_names:
                    seen_names.add((name, id(namespace)))
                    self._visit_global(name, namespace)
            elif id(value := self._values.pop()) not in seen_values:
                seen_values[id(value)] = value
                self._visit_value(value)

    def _visit_global(self, name: str, namespace: Mapping[str, Any]) -> None:
        """Queue a global's value, and check the statement or magic that defined it."""
        value = namespace.get(name, vars(builtins).get(name))
        history = self._history if namespace is self._notebook else []
        origin = _last_binding(name, history)
        # A later `x, _ = f()` does not show that an earlier `_` was the student's own.
        if history and _IPYTHONS_MEMORY.fullmatch(name) and (name == "_" or not origin):
            self.lacking.add(say("IPython's record of earlier cells ({name})", name=name))
            return
        if name in namespace:
            self._values.append(value)
        elif name not in ("display", "get_ipython"):  # the grader has these of IPython's too
            self._visit_dotted_name(f"builtins.{name}")
        if origin:
            self._visit_statement(name, *origin)
        elif name in namespace and vars(np).get(name, builtins) is value:  # from numpy import *
            self._visit_dotted_name(f"numpy.{name}")
        elif (
            name in ("max", "min")
            and value is vars(builtins)[name]
            and self._star_imports_older_numpy()
        ):
            self.lacking.add(say("Python's own {name} after importing * from numpy", name=name))
        elif history and name in namespace and type(value) is not ModuleType:
            self._note_magic_origin(name)

    def _note_magic_origin(self, name: str) -> None:
        """Note where a name that no cell defines may be from: `%run`, or `%store`."""
        cells = "\n".join(cell for cell in self._history if "run_line_magic" in cell)
        self.files.update(Path(file).name for file in _RUN.findall(cells))
        if re.search(rf"magic\('store', '-r(?:'|.*\b{name}\b)", cells):
            self.lacking.add(say("the value that %store keeps for {name}", name=name))

    def _star_imports_older_numpy(self) -> bool:
        """Return whether a student with numpy 1 imported * from it, and the grader has numpy 2.

        From numpy 2 on, that import replaces `max` and `min`, which this student can't see.
        """
        everything = re.compile(r"from numpy import \*|magic\('pylab', '(?!.*--no-import-all)")
        return _has_older_numpy() and any(map(everything.search, self._history))

    def _visit_statement(self, name: str, statement: ast.stmt, cell: str) -> None:
        """Check the syntax of the statement that defined `name`, and all that it uses."""
        if isinstance(statement, ast.ImportFrom):
            alias = next(a for a in statement.names if (a.asname or a.name) == name)
            self._visit_dotted_name(f"{statement.module}.{alias.name}")
            return
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                parse_portably(ast.get_source_segment(cell, statement) or "")
            except SyntaxError as error:
                self.lacking.add(say("newer syntax ({cause})", cause=error.msg))
            flags = __future__.annotations.compiler_flag
            try:
                code = compile(ast.Module([statement], []), "<cell>", "exec", flags, True)
            except SyntaxError as error:  # such as `await` outside a function
                self.lacking.add(say("newer syntax ({cause})", cause=error.msg))
                return
        self._visit_code(code, self._notebook, {})
        called = [getattr(getattr(node, "func", None), "id", "") for node in ast.walk(statement)]
        if "input" in code.co_names and "input" in called:
            self.lacking.add(say("an answer to input() for {name}", name=name))
        if "get_ipython" in code.co_names and not {"time", "prun"} & set(code.co_consts):
            self.lacking.add(say("the output of a magic or a shell command for {name}", name=name))

    def _visit_value(self, value: object) -> None:
        """Check a module, a student's function or another object, and queue what it refers to."""
        if isinstance(value, ModuleType):
            self._visit_dotted_name(value.__name__)
        elif isinstance(value, FunctionType) and self._is_own(value.__globals__.get("__name__")):
            self._visit_code(value.__code__, value.__globals__, {})
            self._values += [value.__defaults__, value.__kwdefaults__, value.__closure__]
        else:
            self._visit_object(value)

    def _visit_object(self, value: object) -> None:
        """Check the module that an object comes from, and queue the values that it holds."""
        named = value if callable(value) and hasattr(value, "__name__") else type(value)
        module = getattr(named, "__module__", None)
        if isinstance(value, _HOLDERS):
            self._values += gc.get_referents(value)[:1000]
        if self._is_own(module):
            kind = value if isinstance(value, type) else type(value)
            self._values += [*kind.__mro__, *getattr(value, "__dict__", {}).values()]
        elif isinstance(module, str) and module != "kit":  # lab has some of the kit's classes
            name = str(getattr(named, "__name__", ""))
            is_public = named is value and _module_globals(module).get(name) is value
            self._visit_dotted_name(f"{module}.{name}" if is_public else module)

    def _is_own(self, module: object) -> bool:
        """Return whether a module is the notebook or a student's file. Add a file to `files`."""
        if module == self._notebook.get("__name__"):
            return True
        top = str(module).partition(".")[0]
        if not (path := student_module_path(_module_globals(str(module)))):
            return False
        is_file = path.name == f"{top}.py"
        self.files.add(path.name if is_file else say("the folder {name}", name=top))
        return True

    def _visit_dotted_name(self, dotted: str) -> None:
        """Follow a dotted name into the student's module, or note if the grader lacks it."""
        top, *rest = dotted.split(".")
        if top and self._is_own(top):
            value = sys.modules.get(top)
            while rest and isinstance(value, ModuleType):
                self._names.append((rest[0], vars(value)))
                value = vars(value).get(rest.pop(0))
        elif top and not top.startswith("_") and (part := unusable_part(dotted, self._declared)):
            self.lacking |= set() if _is_misspelt(part) else {part.removeprefix("builtins.")}

    def _is_own_data(self, constant: object) -> bool:
        """Return whether this names a file that neither the assignment nor a cell provides."""
        if not (isinstance(constant, str) and "." in constant and os.path.isfile(constant)):
            return False
        name = re.escape(Path(constant).name)
        writes = re.compile(rf"(?:write|save|dump|to_).*{name}|{name}.*[\"'][wax][bt+]*[\"']")
        provided = Path(constant).name in [Path(file).name for file in self._data]
        return (
            not provided
            and not constant.endswith(".py")
            and not any(map(writes.search, self._history))
        )

    def _visit_code(
        self, code: CodeType, namespace: Mapping[str, Any], local: dict[str, str]
    ) -> None:
        """Check the names, keywords and files that compiled code uses.

        `local` maps each variable that an import has set to the dotted name that it imported.
        """
        used = set()
        for root, is_global, attributes in _name_chains(code, local):
            value = namespace.get(root) if is_global else None
            if is_global and root not in local:
                self._names.append((root, namespace))
            if root in local or isinstance(value, ModuleType):
                used.add(".".join([local.get(root) or vars(value)["__name__"], *attributes]))
            elif callable(value) and (dotted := _dotted_name(value)) in NEWER_KEYWORDS:
                used.add(dotted)
            elif _has_older_numpy():
                self.lacking |= {f"ndarray.{a}" for a in attributes if a in _OLD_ARRAY_METHODS}
        for file in filter(self._is_own_data, code.co_consts):
            self.lacking.add(say("the file {name}", name=file))
        if "__annotations__" in code.co_names:  # the grader never evaluates them
            self.lacking.add(say("the values of annotations"))
        keywords = {word for words in code.co_consts if type(words) is tuple for word in words}
        for dotted in used:
            self._visit_dotted_name(dotted)
            if baseline_covers(dotted) and NEWER_KEYWORDS.get(dotted, code) in keywords:
                self.lacking.add(f"{dotted}({NEWER_KEYWORDS[dotted]}=)")
        never_copies = "copy" in keywords and any(value is False for value in code.co_consts)
        if never_copies and "numpy.array" in used and _has_older_numpy():
            self.lacking.add(say("numpy 1's array(copy=False)"))
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._visit_code(inner, namespace, dict(local))


def _has_older_numpy() -> bool:
    """Return whether the student has numpy 1 and the grader does not."""
    return np.__version__.startswith("1.") and not GRADER_VERSIONS["numpy"].startswith("1.")


def _module_globals(module: str) -> dict[str, Any]:
    """Return the globals of a module that is already imported, or {}."""
    return getattr(sys.modules.get(module), "__dict__", {})


def _dotted_name(function: object) -> str:
    return f"{getattr(function, '__module__', '')}.{getattr(function, '__name__', '')}"


def _is_misspelt(dotted: str) -> bool:
    """Return whether a name is missing here too, so that its own error explains it better."""
    module, _, name = dotted.rpartition(".")
    return (
        module in BASELINE_NAMES and module in sys.modules and name not in _module_globals(module)
    )


def _name_chains(code: CodeType, imported: dict[str, str]) -> Iterator[tuple[str, bool, list[str]]]:
    """Yield each `a.b.c` that the code reads, as `a`, whether it is global, and `[b, c]`.

    The code's imports are added to `imported` on the way.
    """
    chain: tuple[str, bool, list[str]] = ("", False, [])
    module = last_import = ""
    whole_package = False
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for before, step in zip([steps[0], *steps], steps):
        # Newer Pythons join two steps in one, and then give both names.
        names = step.argval if isinstance(step.argval, tuple) and step.argval else (step.argval,)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain[2].append(step.argval)
            continue
        yield chain
        chain = ("", False, [])
        if step.opname == "IMPORT_NAME":
            whole_package = before.argval is None
            module = last_import = step.argval.partition(".")[0] if whole_package else step.argval
        elif step.opname == "IMPORT_FROM":
            last_import = f"{last_import if whole_package else module}.{step.argval}"
        elif step.opname.startswith("STORE_") and last_import:
            imported[names[0]], last_import = last_import, ""
        if re.search("LOAD_(GLOBAL|NAME|FAST|DEREF)", step.opname):
            if len(names) > 1 and step.opname.startswith("LOAD"):
                yield names[0], False, []
            chain = (names[-1], step.opname in ("LOAD_GLOBAL", "LOAD_NAME"), [])


def _last_binding(name: str, history: list[str]) -> tuple[ast.stmt, str] | None:
    """Return the latest simple top-level statement that set `name`, and its cell."""
    for cell in (cell for cell in reversed(history) if name in cell):
        for statement in reversed(_statements_of(cell)):
            match statement:
                case ast.FunctionDef(bound) | ast.ClassDef(bound) if bound == name:
                    return statement, cell
                case ast.ImportFrom(_, aliases) if name in [a.asname or a.name for a in aliases]:
                    return statement, cell
                case ast.Assign([target, *_]) | ast.AnnAssign(target):
                    if any(getattr(node, "id", "") == name for node in ast.walk(target)):
                        return statement, cell
                case ast.With() if name in _names_assigned(statement):
                    return statement, cell
    return None


def _names_assigned(statement: ast.stmt) -> set[str]:
    """Return the names of the variables that are assigned anywhere in a statement."""
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


@functools.lru_cache(maxsize=1000)
def _statements_of(cell: str) -> list[ast.stmt]:
    """Return a cell's top-level statements, or [] if it does not parse."""
    with warnings.catch_warnings(), contextlib.suppress(SyntaxError, ValueError, RecursionError):
        warnings.simplefilter("ignore")
        return ast.parse(cell).body
    return []
