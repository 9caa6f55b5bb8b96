"""What `import` gives student code. It is the same on every supported Python.

- A library that the grader lacks can be imported all the same, and raises its error when used.
  So an import that nothing needs costs nothing. Inside `try` it raises at once, as code expects.
- Modules of the standard library show only the names in `supported.rules`.
- `kit` does nothing, `lab` is the assignment's, and the student's own modules are there.
- `IPython.display` and the debugger do nothing, and `%run` has become a call of `__run__`.
"""

import builtins
import dis
import importlib
import marshal
import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, NoReturn

import numpy as np

from heldout.runner.versions import portable_contents
from heldout.supported.baseline import BASELINE_NAMES
from heldout.supported.rules import is_library, missing_part

Namespace = dict[str, Any]

# Most notebooks import some of these. Making them ready once saves each child a millisecond.
_USUAL = (
    *("collections", "collections.abc", "decimal", "fractions", "functools", "itertools", "os"),
    *("random", "sys", "time", "typing", "warnings"),
)


class MissingLibrary:
    """A placeholder for a missing library, or anything in it, that raises when it is used."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return []
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __instancecheck__(self, value: object) -> bool:
        return False

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise _not_found(self.__name)

    __getitem__ = __setitem__ = __iter__ = __float__ = __array__ = __mro_entries__ = __call__
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __call__
    __truediv__ = __rtruediv__ = __pow__ = __neg__ = __call__


class _Idle:
    """A placeholder that does nothing, for `IPython.display`, the debugger and all in them."""

    __all__ = ("display", "clear_output", "HTML", "Image", "Latex", "Markdown", "Math")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        return self


_IDLE = _Idle()


def provide_idle_modules(declared: Collection[str]) -> _Idle:
    """Install do-nothing versions of IPython, ipywidgets and Otter, and return the placeholder.

    A notebook imports these only to serve its reader. A package that is `declared` is left alone.
    """
    ipython = ModuleType("IPython")  # libraries that find it ask these two things
    vars(ipython).update(get_ipython=lambda: None, version_info=(9, 0), display=_IDLE)
    idle: dict[str, Any] = dict.fromkeys(("IPython.display", "ipywidgets", "otter"), _IDLE)
    for name, module in (idle | {"IPython": ipython}).items():
        if name.partition(".")[0] not in declared:
            sys.modules[name] = module
    return _IDLE


def _not_found(name: str) -> ImportError:
    return ModuleNotFoundError(f"No module named {name!r}", name=name)


class StudentImporter:
    """The student's `__import__`, and the finder and loader of the modules that came with them."""

    def __init__(
        self, run: Callable[[list[bytes], Namespace], None], declared: Collection[str]
    ) -> None:
        """Set up the student's built-ins.

        `run` runs a module's statements in a namespace. `declared` are the modules of the
        assignment's own packages.
        """
        self._run, self._declared = run, declared
        self.whole_modules = False  # gives the modules themselves, which a test may redirect
        self._builtins = portable_contents(builtins) | {
            "__import__": self._import,
            "__run__": self._run_script,
        }
        self._builtins |= {"display": _IDLE, "breakpoint": _IDLE}
        self._scripts: dict[str, Namespace] = {}
        self._kit = _idle_kit()
        self._modules: dict[str, list[bytes]] = {}
        self._lab = b""
        self._views: dict[str, ModuleType] = {}
        for name in _USUAL:
            self._view(importlib.import_module(name))
        missing_part("numpy.linalg.solve")  # which reads the lists of numpy's names

    def prelude(self) -> Namespace:
        """Return the names that a notebook starts with: the built-ins, math, np and kit."""
        math = self._import("math")
        return {"__builtins__": self._builtins, "math": math, "np": np, "kit": self._kit}

    def add_modules(self, modules: dict[str, list[bytes]], lab: bytes) -> None:
        """Make the student's own modules, `lab` and `kit` importable."""
        self._modules, self._lab = modules, lab
        sys.modules["kit"] = self._kit
        sys.meta_path.insert(0, self)
        sys.path.append(".")  # for a module that the code writes by itself

    def replace_in_modules(self, old: object, new: object) -> None:
        """Rebind every name for `old` to `new`, in the student's loaded modules and scripts."""
        imported = [vars(sys.modules[name]) for name in self._modules.keys() & sys.modules.keys()]
        for namespace in [*imported, *self._scripts.values()]:
            namespace.update({key: new for key, value in namespace.items() if value is old})

    def _run_script(self, name: str, shares_names: bool, index: int | None = None) -> None:
        """Do what IPython's `%run` does, with all of a file's statements or the one at `index`."""
        notebook = sys._getframe(1).f_globals
        if name not in self._modules:  # such as lab.py
            self._scripts[name] = vars(importlib.import_module(name))
        elif not index or name not in self._scripts:
            own = {"__name__": "__main__", "__file__": f"{name}.py", "__builtins__": self._builtins}
            self._scripts[name] = notebook if shares_names else own
        script, statements = self._scripts[name], self._modules.get(name, [])
        self._run(statements if index is None else statements[index : index + 1], script)
        notebook.update({key: value for key, value in script.items() if not key.endswith("__")})

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Return a spec if `name` is `lab` or one of the student's own modules or packages."""
        is_package = any(other.startswith(f"{name}.") for other in self._modules)
        if is_package or name in self._modules or (name == "lab" and self._lab):
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Run the code of `lab`, or of one of the student's own modules, in `module`."""
        name, namespace = module.__name__, vars(module)
        namespace["__file__"] = f"{name.replace('.', '/')}.py"
        if name == "lab" and name not in self._modules:
            exec(marshal.loads(self._lab), namespace)
        else:
            namespace["__builtins__"] = self._builtins
            self._run(self._modules.get(name, []), namespace)

    def _import(
        self,
        name: str,
        globals: Namespace | None = None,
        locals: Namespace | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        """Act as `__import__` for student code, by the rules at the top of this module."""
        # A library's compiled code imports through here too, and always passes a list.
        if level or isinstance(fromlist, list):
            return builtins.__import__(name, globals, locals, fromlist, level)
        top = name.partition(".")[0]
        try:
            names = [name, *(f"{name}.{part}" for part in fromlist or ())]
            if top in ("IPython", "pdb") and top not in self._declared:
                _refuse_missing(names, self._declared)
                return _IDLE
            if is_library(top) or (top in sys.stdlib_module_names and top[0] != "_"):
                _refuse_missing(names, self._declared)
            return self._view(builtins.__import__(name, globals, locals, fromlist or ()))
        except ImportError as error:
            if self._may_catch_error(sys._getframe(1)):
                raise
            if (
                not fromlist
                and top != name
                and (is_library(top) or top in (*self._declared, "IPython"))
            ):
                return self._import(top)
            return MissingLibrary(error.name or name)

    def _view(self, module: ModuleType) -> ModuleType:
        """Return a module as students see it: a filtered copy, for SciPy and standard modules."""
        name = getattr(module, "__name__", "")
        if name in self._declared or self.whole_modules:
            return module
        if name != "scipy" and (name not in BASELINE_NAMES or name not in sys.stdlib_module_names):
            return module
        if name not in self._views:
            self._views[name] = _view_of(module)
        return self._views[name]

    def _may_catch_error(self, frame: FrameType | None) -> bool:
        """Return whether this frame, or student code that called it, is in a `try` or `with`."""
        while frame and frame.f_builtins is self._builtins:
            if any(start <= frame.f_lasti < end for start, end in _guarded_spans(frame)):
                return True
            frame = frame.f_back
        return False


def _refuse_missing(names: list[str], declared: Collection[str]) -> None:
    """Raise ModuleNotFoundError if any of the dotted `names` is not offered to student code."""
    for name in names:
        if not name.endswith("*") and (missing := missing_part(name, declared)):
            raise _not_found(missing)


def _guarded_spans(frame: FrameType) -> list[tuple[int, int]]:
    """Return the bodies of a frame's `try` and `with` statements, as offsets in its bytecode."""
    code = dis.Bytecode(frame.f_code)
    if sys.version_info >= (3, 11):
        return [(entry.start, entry.end) for entry in vars(code)["exception_entries"]]
    return [(i.offset, i.argval) for i in code if i.opname in ("SETUP_FINALLY", "SETUP_WITH")]


def _view_of(module: ModuleType) -> ModuleType:
    """Return a copy of a module with only the names that students may use.

    The libraries go on using the whole module.
    """

    def loaded_later(name: str) -> Any:
        missing = missing_part(f"{module.__name__}.{name}")
        if missing and module.__name__ == "scipy":
            return MissingLibrary(missing)
        if missing:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return getattr(module, name)

    view = ModuleType(module.__name__)
    vars(view).update(portable_contents(module), __getattr__=loaded_later)
    return view


def _idle_kit() -> ModuleType:
    """Return a `kit` module whose functions do nothing, since they only show things."""

    def any_function(name: str) -> Callable[..., None]:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *arguments, **keywords: None

    kit = ModuleType("kit")
    vars(kit)["__getattr__"] = any_function
    return kit
