"""The student's end of the channel. The student's code may tamper with all of it, to no gain."""

import builtins
import copy
import functools
import importlib
import io
import random
import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from heldout.runner.paired.channel import Channel, News
from heldout.values.call import describe_error

MAX_PRINTED_CHARACTERS = 1_000_000  # of one call
_MISSING = object()


class StudentEnd(Channel):
    """The end of the channel that answers tests' requests from the student's namespace."""

    def __init__(self, namespace: dict[str, Any], given_files: Collection[str]) -> None:
        super().__init__(given_files)
        self._namespace = namespace
        self._printed = io.StringIO()
        self._is_tested = False
        self._watched: dict[str, Any] = {}  # what the test knows each of its names to be
        self._replaced: dict[str, Any] = {}  # what each name was before the test replaced it
        self._place: tuple[str, int] = "", 0

    def serve_test(self) -> None:
        """Answer the requests of one test until it is over."""
        self._is_tested = True
        with redirect_stdout(self._printed):
            self.listen("finish")
        self._is_tested = False
        self.forget_links()

    def act(self, handle: Any, action: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Ask the tests' process to act on one of its objects. This works only during a test."""
        if not self._is_tested:
            raise RuntimeError("this object belongs to a test that is over")
        return super().act(handle, action, *arguments, **keywords)

    def perform(self, action: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Carry out a test's request: watch names, finish the test, or act on an object."""
        target, *rest = arguments
        if action == "watch":
            self._watched = dict.fromkeys(target, _MISSING)
            return None
        if action == "finish":
            self._watched = {}
            self._restore(list(self._replaced))
            return self._namespace.update(target)
        if action in _ACTIONS:
            return _ACTIONS[action](target, *rest)
        return getattr(type(target), f"__{action}__")(target, *rest, **keywords)

    def error_parts(self, error: BaseException) -> list[Any]:
        """Return an exception's parts for sending, and note where the student's code raised it."""
        outcome = describe_error(error, self._namespace)
        self._place = outcome.file, outcome.line
        return super().error_parts(error)

    def news(self, arguments: Collection[Any]) -> News:
        """Return the changed files and watched variables, the output, and where an error was."""
        now = {name: self._namespace.get(name, _MISSING) for name in self._watched}
        changed = {name: value for name, value in now.items() if value is not self._watched[name]}
        printed, self._watched = self._printed.getvalue()[:MAX_PRINTED_CHARACTERS], now
        self._printed.seek(self._printed.truncate(0))
        variables = {name: value for name, value in changed.items() if value is not _MISSING}
        return super().news(arguments) | {
            "variables": variables,
            "printed": printed,
            "place": self._place,
        }

    def hear(self, news: News) -> None:
        """Apply the test's changes to files, variables and the state of the random generators."""
        super().hear(news)
        self._restore(news["restored"])
        for name, value in (news["variables"] | dict.fromkeys(news["deleted"], _MISSING)).items():
            self._replaced.setdefault(name, self._bind(name, value))
        if news["generators"]:
            random.setstate(news["generators"][0])
            np.random.set_state(news["generators"][1])

    def resolve(self, data: list[Any]) -> Any:
        """Return the object for a reference, importing it if it names something in a library."""
        if data[0] == "library":
            return functools.reduce(getattr, data[2:], importlib.import_module(data[1]))
        return super().resolve(data)

    def _restore(self, names: list[str]) -> None:
        """Give each name the value that it had before the test replaced it."""
        for name in names:
            self._bind(name, self._replaced.pop(name))

    def _bind(self, name: str, value: Any) -> Any:
        """Set or delete a variable, or a built-in such as "builtins.input". Return what it was."""
        home, _, key = name.rpartition(".")
        names = self._namespace["__builtins__"] if home else self._namespace
        before = names.pop(key, _MISSING)
        if value is not _MISSING:
            names[key] = value
        if name in self._watched:
            self._watched[name] = value
        return before


def _plain_form(value: Any) -> list[Any]:
    """Return `[plain]` if `value` converts to a string, number, container or array, else []."""
    pandas = sys.modules.get("pandas")
    tables = (pandas.DataFrame, pandas.Series) if pandas else ()
    for base in (str, int, float, list, tuple, dict, set, *tables):
        if isinstance(value, base):
            return [base(value)]
    forms: dict[str, Any] = {"__array__": np.asarray, "__index__": int, "__float__": float}
    return [form(value) for method, form in forms.items() if hasattr(type(value), method)][:1]


_ACTIONS: dict[str, Any] = {
    **{name: vars(builtins)[name] for name in ("getattr", "setattr", "delattr")},
    "array": lambda value, *_: np.asarray(value),
    "copy": copy.copy,
    "deepcopy": lambda value, *_: copy.deepcopy(value),
    "import": importlib.import_module,
    "plain": _plain_form,
}
