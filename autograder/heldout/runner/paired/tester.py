"""The tests' process: it runs an instructor's test on what it fetches from the student's.

A test has a namespace of its own. Imports and helper functions in it are the instructor's, and
the variables that it asks about are copies of the student's, or handles to them.
"""

import builtins
import importlib.machinery
import importlib.util
import io
import linecache
import marshal
import random
import re
import sys
import traceback
import warnings
from collections.abc import Collection, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from heldout.runner.paired import copies
from heldout.runner.paired.channel import Channel, ChannelBroken, News
from heldout.runner.paired.handles import (
    COMPARISONS,
    OPERATORS,
    SPECIAL_METHODS,
    address_of,
    is_handle,
)
from heldout.values.wire import dumps, plain

TEST_FILE = "<test>"
NOTE_SIDE = "__note_side__"  # what a test calls with each side of a comparison
MAX_TEXT_LENGTH = 2_000
MAX_SIDE_BYTES = 60_000

_MISSING = object()
_PATCHED_BUILTINS = {name: vars(builtins)[name] for name in ("input", "open", "print")}
_PYPLOT = ("matplotlib.pyplot", "matplotlib.pylab")
# numpy 2 prints its numbers with their types, and tests that were recorded under numpy 1 don't.
_NUMPY_SCALAR = re.compile(r"np\.(True|False)_|np\.(?:u?int\d+|float\d+|str_)\(([^()]*)\)")


@dataclass(frozen=True)
class ScriptStep:
    """A top-level statement of a test."""

    code: bytes
    line: int
    shared: Collection[str] = ()  # the names that it sets for the student's later cells
    printed: str | None = None  # of a doctest: what it must print
    flags: int = 0  # doctest's options for comparing that
    is_score: bool = False  # it is an expression whose value may be partial credit


@dataclass(frozen=True)
class Script:
    """One test, with all that is needed to run it."""

    steps: Sequence[ScriptStep]
    is_isolated: bool  # what it assigns is gone afterwards, as in Otter
    # The instructor's imports and helpers, each with its number and any test that it is in.
    definitions: Sequence[tuple[int, str, bytes]]
    name: str
    modules: Collection[str]  # all that it and the definitions import
    fetched: Collection[str]  # the student's names that it uses
    unknown: Collection[str]  # names that are the student's too, unless an import has given them
    assigned: Collection[str]
    imports: dict[str, bytes]  # for fetched names that should be modules: the import of each
    live: Collection[str]  # the names that the student's functions are meant to see it change
    allowed: Collection[str] | None  # see `TesterEnd.allows`; None allows everything
    seed: int | None


class TesterEnd(Channel):
    """The end of the channel that runs tests, and limits what the student's process may do."""

    def __init__(
        self, namespace: dict[str, Any], given_files: Collection[str], sources: dict[str, str]
    ) -> None:
        super().__init__(given_files)
        for file, text in sources.items():  # so that `inspect` finds the student's code
            linecache.cache[file] = len(text), None, f"{text}\n".splitlines(keepends=True), file
        self._namespace = namespace
        namespace[NOTE_SIDE] = self._note_side
        self._defined, self._passed = set[int](), set[str]()
        self._depth = 0
        self._is_seeded = False
        self._generators: object = None
        if "sympy" in sys.modules:
            sys.addaudithook(self._guard_sympy)
        for module in (random, np.random):
            vars(module)["seed"] = self._noting_seed(module.seed)

    def _guard_sympy(self, event: str, _: object) -> None:
        """Stop SymPy from parsing a string, unless the solved notebook needed that in this test.

        This is an audit hook. SymPy runs as code any string that it gets in place of an expression.
        """
        caller = sys._getframe(1).f_globals.get("__name__", "") if event == "compile" else ""
        if caller.startswith("sympy.parsing") and not self.allows("parsing"):
            raise TypeError("the test needs a SymPy expression here, and not a string")

    def run(self, script: Script) -> dict[str, Any]:
        """Run one test, and return a report of plain data."""
        self._script, self._used, self._watched = script, set[str](), set[str]()
        self._before: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}  # the student's names that the test has replaced
        self._sides: dict[int, list[Any]] = {}  # by comparison, the latest last
        self._place: Any = ("", 0)
        self._is_seeded, self._is_running = False, False
        printed, errors_printed, shared = io.StringIO(), io.StringIO(), dict[str, Any]()
        with (
            suppress(ChannelBroken),
            redirect_stdout(printed),
            redirect_stderr(errors_printed),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            self._prepare()
            report = self._run_steps(printed, shared)
            if errors_printed.getvalue() and not script.is_isolated and not self.allows("stderr"):
                report.setdefault(
                    "error", ["AssertionError", _stable_text(errors_printed.getvalue())]
                )
            self._finish(shared)
            if "error" not in report:
                self._passed.add(script.name)
            # A bare `except` in the test may have hidden that the student's process is gone.
            return report | {"broken": self.is_broken, "used": sorted(self._used)}
        return {"broken": True}

    def allows(self, use: str) -> bool:
        """Record that the test asked for `use`, and return whether the solved notebook did too.

        An operator or a method of a handle is the student's code. Given the expected value, it
        could pass `abs(x - 3) < 0.1` or `x.equals(y)` without knowing the answer.
        """
        self._used.add(use)
        return self._script.allowed is None or use in self._script.allowed

    def _prepare(self) -> None:
        """Set up a test's namespace: run the instructor's definitions, and fetch students' names.

        It also seeds the random generators if the test has a seed.
        """
        script, namespace = self._script, self._namespace
        self.ask("watch", [[]], {})  # for the files, which a definition may read
        self._import_student_modules()
        for number, origin, code in script.definitions:
            if number not in self._defined and origin not in self._passed:
                self._defined.add(number)
                with suppress(Exception):
                    exec(marshal.loads(code), namespace)
        self._watched = {*script.fetched, *(n for n in script.unknown if n not in namespace)}
        for name in self._watched:
            namespace.pop(name, None)
        self.ask("watch", [sorted(self._watched)], {})
        for name in script.imports.keys() & namespace.keys():
            self._watched.discard(name)
            with suppress(ImportError):
                exec(marshal.loads(script.imports[name]), namespace)
        self._before, self._is_running = dict(namespace), True
        if script.seed is not None:
            random.seed(script.seed)
            np.random.seed(script.seed)

    def _import_student_modules(self) -> None:
        """Import from the student's process their pyplot, and the modules that only they have.

        Their pyplot is the one that holds their figures.
        """
        for name in sorted(self._script.modules):
            top = name.partition(".")[0]
            if (
                name in _PYPLOT
                or is_handle(sys.modules.get(top))
                or not (top in sys.modules or importlib.util.find_spec(top))
            ):
                with suppress(Exception):
                    sys.modules[name] = self.ask("import", [name], {})
                    if name.startswith("matplotlib."):
                        setattr(
                            importlib.import_module(top), name.partition(".")[2], sys.modules[name]
                        )

    def _run_steps(self, printed: io.StringIO, shared: dict[str, Any]) -> dict[str, Any]:
        """Run the test's statements until one fails, and return the report so far.

        The variables that the student's later cells should get are added to `shared`.
        """
        namespace = dict(self._namespace) if self._script.is_isolated else self._namespace
        report: dict[str, Any] = {}
        for step in self._script.steps:
            self._sides, start = {}, printed.tell()
            try:
                value = eval(marshal.loads(step.code), namespace)
                if step.is_score and copies.is_number(value):
                    report["score"] = float(value)
                output = printed.getvalue()[start:]
                if step.printed is not None and not _output_matches(
                    step.printed, output, step.flags
                ):
                    sides = self._last_sides() if step.printed.strip() == "True" else None
                    sides = sides or [
                        -1,
                        [_stable_text(output.strip())],
                        [_stable_text(step.printed.strip())],
                    ]
                    return {"error": ["AssertionError", ""], "line": step.line, "sides": sides}
            except ChannelBroken:
                raise
            except BaseException as error:
                return self._failure(error, step) | {
                    "printed": _stable_text(printed.getvalue()[start:])
                }
            shared.update({name: namespace[name] for name in step.shared if name in namespace})
        return report

    def _failure(self, error: BaseException, step: ScriptStep) -> dict[str, Any]:
        """Return the report of a statement that raised `error`, with any compared values."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == TEST_FILE]
        is_students = "__text__" in vars(error)
        is_assertion = isinstance(error, AssertionError) and not is_students
        return {
            "error": [type(error).__name__[:100], _stable_text(error)],
            "line": lines[-1] if lines else step.line,
            "sides": self._last_sides() if is_assertion else None,
            "place": list(self._place) if is_students else ["", 0],
        }

    def _finish(self, shared: dict[str, Any]) -> None:
        """End a test: send over the changed `shared` variables, and forget what was fetched."""
        namespace, self._is_running = self._namespace, False
        changed = {n: v for n, v in shared.items() if v is not self._before.get(n, _MISSING)}
        with suppress(Exception):
            self.ask("finish", [{n: v for n, v in changed.items() if _can_cross(v)}], {})
        for name in self._watched & namespace.keys():
            if namespace[name] is self._before.get(name) or is_handle(namespace[name]):
                del namespace[name]
        self.forget_links()

    def _note_side(self, comparison: int, side: int, value: Any) -> Any:
        """Record `value` as the left (0) or right (1) side of a comparison, and return it."""
        sides = self._sides.pop(comparison, []) if side else []
        self._sides[comparison] = [*sides[:1], value]
        return value

    def _last_sides(self) -> list[Any] | None:
        """Return the number of the comparison that was made last, and its two sides."""
        whole = [(number, sides) for number, sides in self._sides.items() if len(sides) == 2]
        return [whole[-1][0], *map(_describe_side, whole[-1][1])] if whole else None

    def _noting_seed(self, seed: Any) -> Any:
        """Wrap a `seed` function, so that the generators' state is then sent to the student too."""

        def noted(*arguments: Any, **keywords: Any) -> None:
            self._is_seeded, self._generators = True, None
            seed(*arguments, **keywords)

        return noted

    def ask(
        self, action: str, arguments: list[Any], keywords: dict[str, Any], with_news: bool = False
    ) -> Any:
        """Send a request to the student's process, with news unless it is a nested request."""
        if self.is_broken:
            raise ChannelBroken
        self._depth += 1
        try:  # what a callback asks goes without news
            return super().ask(action, arguments, keywords, self._depth == 1)
        finally:
            self._depth -= 1

    def act(self, handle: Any, action: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Have the student's process act on a handle, unless that would let it judge itself."""
        origin = address_of(handle).origin
        if action in ("array", "deepcopy"):
            arguments, keywords = (), {}
        if action == "call" and origin and (arguments or keywords):
            if not self.allows(f".{origin[1]}"):
                method = getattr(self._plain_form(origin[0]), origin[1])
                return method(*arguments, **keywords)
        elif action in (*OPERATORS, *COMPARISONS, "contains"):
            may_cross = action not in COMPARISONS or is_handle(arguments[0])
            if not (may_cross and self.allows(action)):
                value = self._plain_form(handle)
                if action == "contains":
                    return arguments[0] in (iter(handle) if value is _MISSING else value)
                operator = getattr(value, f"__{action}__", None)
                return operator(*arguments) if operator else NotImplemented
        return super().act(handle, action, *arguments, **keywords)

    def _plain_form(self, handle: Any) -> Any:
        """Return a plain copy of the object behind a handle, or _MISSING if it has none."""
        with suppress(Exception):
            (value,) = self.ask("plain", [handle], {})
            return _MISSING if is_handle(value) else value
        return _MISSING

    def perform(self, action: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Carry out a request of the student's code on an object that a test gave it.

        The code may use such an object, but nothing that leads further into this process.
        """
        target, *rest = arguments
        is_library_class = isinstance(target, type) and not self._is_instructors_module(
            target.__module__
        )
        if is_library_class or not self.is_lent(target):
            raise TypeError("the test did not give this object")
        if action in ("getattr", "setattr") and self._is_open(target, rest[0]):
            return (getattr if action == "getattr" else setattr)(target, *rest)
        if action == "array":
            return np.asarray(target)
        if action not in SPECIAL_METHODS:
            raise AttributeError("this attribute of a test's object is closed")
        return getattr(type(target), f"__{action}__")(target, *rest, **keywords)

    def _is_instructors_module(self, module: str) -> bool:
        """Return whether a module is the instructor's, and not a library's."""
        return module == "__main__" or f"{module.replace('.', '/')}.py" in self.given_files

    def _is_open(self, target: Any, name: str) -> bool:
        """Return whether the student's code may read or set this attribute of a test's object.

        Public attributes are open if the instructor made them, and so are those of a file.
        """
        kind = target if isinstance(target, type) else type(target)
        if type(name) is not str or (name.startswith("_") and name != "__name__"):
            return False
        if name == "__name__" or kind.__module__ == "_io":
            return True
        owner = next((base for base in kind.__mro__ if name in vars(base)), None)
        is_bag = kind.__module__ == "unittest.mock" or kind.__name__ == "SimpleNamespace"
        return self._is_instructors_module((owner or kind).__module__) or (is_bag and not owner)

    def refer(self, value: Any) -> list[Any]:
        """Return a reference to `value`. A library's module, function or class is sent by name.

        The student's process then runs its own copy of it.
        """
        name = _library_name(value)
        return (
            ["library", *name]
            if name and not self._is_instructors_module(name[0])
            else super().refer(value)
        )

    def news(self, arguments: Collection[Any]) -> News:
        """Return the changes to files, to seeded generators, and to names the student may see."""
        news: News = super().news(arguments) | {"restored": [], "deleted": [], "generators": None}
        for name, (before, now) in self._replacements(arguments).items():
            if now is before:
                news["restored"] += [name] if self._sent.pop(name, before) is not before else []
            elif now is not self._sent.get(name, before):
                self._sent[name] = now
                news["deleted"] += [name] * (now is _MISSING)
                news["variables"] |= {} if now is _MISSING else {name: now}
        if self._is_seeded:
            states = random.getstate(), np.random.get_state()
            if (packed := self.pack(states)) != self._generators:
                self._generators, news["generators"] = packed, states
        return news

    def _replacements(self, arguments: Collection[Any]) -> dict[str, tuple[Any, Any]]:
        """Return the old and new value of each name whose change the student's code may see.

        Any other could hold an expected value. A variable that is an argument tells nothing new,
        and nor does taking a function away, as `sorted = None` does.
        """
        if not self._is_running:
            return {}
        now, harmless = self._namespace, set(map(id, [*arguments, None, _MISSING]))
        assigned = {name: now.get(name, _MISSING) for name in self._script.assigned}
        shown = (
            name
            for name, value in assigned.items()
            if id(value) in harmless or (name in vars(builtins) and callable(value))
        )
        names = sorted({*self._script.live, *shown})
        return {n: (self._before.get(n, _MISSING), now.get(n, _MISSING)) for n in names} | {
            f"builtins.{name}": (usual, vars(builtins)[name])
            for name, usual in _PATCHED_BUILTINS.items()
        }

    def hear(self, news: News) -> None:
        """Apply the student's news: the files that are accepted, output, and watched variables."""
        news["files"] = {n: data for n, data in news["files"].items() if self._accepts_file(n)}
        super().hear(news)
        sys.stdout.write(news["printed"])
        file, line = news["place"]
        self._place = (file[:100], line) if (type(file), type(line)) == (str, int) else ("", 0)
        for name, value in news["variables"].items():
            is_tests = name in self._script.assigned and name not in self._script.live
            if name in self._watched and not (self._is_running and is_tests):
                self._namespace[name] = value
                (self._sent if name in self._sent else self._before)[name] = value

    def _accepts_file(self, name: str) -> bool:
        """Return whether a file that the student's code changed may be copied to the tests.

        Code is refused, as is an unsafe path. So is a change to a given file that the solved
        notebook left alone.
        """
        parts = name.split("/")
        if {"", ".", ".."} & set(parts) or name.endswith(tuple(importlib.machinery.all_suffixes())):
            return False
        return name not in self.given_files or self.allows(f"file {name}")


def _library_name(value: Any) -> list[str]:
    """Return the module and the attribute by which a module or a library's function is found."""
    if is_handle(value):
        return []
    if isinstance(value, ModuleType):
        return [value.__name__]
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
    name = getattr(value, "__name__", None)
    if type(module) is not str or type(name) is not str:
        return []
    return [module, name] if getattr(sys.modules.get(module), name, None) is value else []


def _can_cross(value: Any, with_handles: bool = True) -> bool:
    """Return whether `value` holds no object that would have to stay in this process."""

    def refer(part: Any) -> list[Any]:
        if not (with_handles and is_handle(part)):
            raise TypeError("this part can't be copied")
        return []

    with suppress(Exception):
        copies.pack(value, refer)
        return True
    return False


def _output_matches(wanted: str, printed: str, flags: int) -> bool:
    """Return whether output is what a doctest wants, ignoring how numpy 2 prints scalars' types."""
    from doctest import OutputChecker  # slow, and only Otter's tests need it

    def without_types(text: str) -> str:
        return _NUMPY_SCALAR.sub(lambda match: match[1] or match[2], text)

    printed += "\n" * (bool(printed) and not printed.endswith("\n"))
    return OutputChecker().check_output(without_types(wanted), without_types(printed), flags)


def _stable_text(value: object) -> str:
    """Return `value` as text of limited length, without memory addresses, which vary by run."""
    try:
        text = str(value)[:MAX_TEXT_LENGTH]
    except Exception:
        text = type(value).__name__
    return re.sub(r" at 0x[0-9a-f]+", "", text).encode(errors="replace").decode()


def _describe_side(value: Any) -> list[Any]:
    """Return one side of a comparison as `[repr, JSON]`, or `[repr]` if large or not plain."""
    try:
        text = _stable_text(repr(value))
    except Exception:
        text = type(value).__name__
    with suppress(Exception):
        if (
            _can_cross(value, with_handles=False)
            and len(line := dumps(plain(value))) < MAX_SIDE_BYTES
        ):
            return [text, line.decode()]
    return [text]
