"""The reference standing in for a student's broken function, from a process of its own.

A call is right if the reference takes it, or if the student's own version does. The second kind
is put into the reference's terms. Any other call fails as it would in the notebook.
"""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from heldout.runner.inheritance import StandInBase
from heldout.runner.peer import Refused, RemoteObject, ask
from heldout.values.compare import Tolerance, as_numbers, compare
from heldout.values.wire import NotPlain, plain

Function = Callable[..., Any]


class StandIn:
    """A callable that replaces a student's function or class, and has the reference answer.

    `own` is the student's version, and `may_ask` says that it is known not to hang. `example` is a
    public case's arguments, or empty if no case shows how the function is called.
    """

    def __init__(self, name: str, example: dict[str, Any], may_ask: bool) -> None:
        self.__name__ = name
        self.own: Function | None = None
        self._example, self._may_ask = example, may_ask
        self._signatures: dict[Function, inspect.Signature] = {}
        self._accepted: set[tuple[type, ...]] = set()
        self._none_means: dict[str, int] = {}
        self._calls_left = 0
        self._base: type | None = None  # what the student's classes inherit from instead

    def allow(self, calls: int) -> None:
        """Let the reference answer the next `calls` calls.

        Later calls go to the student's version, so that a long scratch loop stays quick.
        """
        self._calls_left = calls

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._base or self.own, name)  # such as `cache_clear`

    def __instancecheck__(self, value: object) -> bool:
        classes = [each for each in (RemoteObject, self.own, self._base) if isinstance(each, type)]
        return isinstance(value, tuple(classes))

    def __mro_entries__(self, bases: object) -> tuple[Any, ...]:
        """Give a class that inherits from this stand-in a base that forwards to the reference."""
        own = self.own if isinstance(self.own, type) else object
        if self._base is None or self._base.__base__ is not own:
            self._base = StandInBase(self.__name__, own).base
            # For `Base.__init__(self)`, which would otherwise find this object's own.
            vars(self)["__init__"] = inspect.getattr_static(self._base, "__init__")
        return (self._base,)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Return the reference's answer, or else the result of the student's own version."""
        self._calls_left -= 1
        if self._calls_left < 0 and self.own:
            return self.own(*arguments, **keywords)
        given = self._positional_arguments(arguments, keywords)
        try:
            if given is None:
                return ask(self.__name__, arguments, keywords)
            return self._answer(given, lambda: self._own_answer(arguments, keywords))
        except (Refused, NotPlain):
            if self.own is None:
                raise
        return self.own(*arguments, **keywords)

    def _positional_arguments(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> list[Any] | None:
        """Return a call's arguments in the reference's order, or None if they can't be matched."""
        count = len(self._example)
        if not count:
            return None
        if len(arguments) == count and not keywords:
            return list(arguments)
        try:
            bound = self._signature().bind(*arguments, **keywords)
        except (TypeError, ValueError):
            return None
        bound.apply_defaults()
        named = [bound.kwargs[n] for n in [*self._example][len(bound.args) :] if n in bound.kwargs]
        given = [*bound.args, *named][:count]  # any more are the student's own, such as `verbose`
        return given if len(given) == count else None

    def _signature(self) -> inspect.Signature:
        """Return the signature of the student's version. Raise TypeError if there is none."""
        if self.own is None:
            raise TypeError("there is no such function")
        if self.own not in self._signatures:
            self._signatures[self.own] = inspect.signature(self.own)
        return self._signatures[self.own]

    def _answer(self, given: list[Any], own_answer: Callable[[], Any]) -> Any:
        """Convert the arguments to the forms in the example, and return the reference's answer."""
        examples = list(self._example.values())
        usual = [_converted_like(example, value) for example, value in zip(examples, given)]
        for place, value in enumerate(usual):
            if value is None and examples[place] is not None:
                usual[place] = self._value_for_none(place, usual, own_answer)
        spread = [p for p, value in enumerate(usual) if _is_many(examples[p], value)]
        kinds = tuple(map(type, given))
        if kinds != tuple(map(type, usual)) and kinds not in self._accepted:
            self._require_own_accepts(usual, own_answer)
            self._accepted.add(kinds)
        try:
            return ask(self.__name__, usual, {})
        except Refused:
            if not spread or not self._may_ask:
                raise
        own_answer()  # raises unless the student's version takes arrays for numbers
        each = np.vectorize(
            lambda *values: ask(self.__name__, values, {}),
            otypes=[object],
            excluded=set(range(len(usual))) - set(spread),
        )
        return np.array(each(*usual).tolist())

    def _own_answer(self, arguments: Any, keywords: dict[str, Any]) -> Any:
        """Call the student's version on copies of the positional arguments, if that is safe."""
        if self.own is None or not self._may_ask:
            raise NotImplementedError
        return self.own(*map(copy.copy, arguments), **keywords)

    def _require_own_accepts(self, usual: list[Any], own_answer: Callable[[], Any]) -> None:
        """Raise the student's error if their version takes `usual`, but not the given form."""
        try:
            own_answer()
        except Exception as error:
            try:
                self._own_answer(usual, {})
            except Exception:
                return  # it fails on the usual form too, so the form is not the cause
            raise error from None

    def _value_for_none(self, place: int, given: list[Any], own_answer: Callable[[], Any]) -> Any:
        """Return the value for a default such as `weights=None`: ones, or zeros if `own` agrees."""
        name, example = list(self._example.items())[place]
        if as_numbers(example) is None or not self._is_optional(place):
            return None

        def filled(number: int) -> Any:
            if not np.ndim(example):
                return type(example)(number)
            shape = [self._size_like(size, given) for size in np.shape(example)]
            return np.full(shape, number, np.asarray(example).dtype)

        def agrees(number: int) -> bool:
            try:
                other = self._own_answer([*given[:place], filled(number), *given[place + 1 :]], {})
                return not compare(plain(own_answer()), plain(other), Tolerance())
            except Exception:
                return False

        if name not in self._none_means:
            self._none_means[name] = next(filter(agrees, (1, 0)), 1)
        return filled(self._none_means[name])

    def _is_optional(self, place: int) -> bool:
        """Return whether the student's parameter at this position has the default None."""
        try:
            return list(self._signature().parameters.values())[place].default is None
        except (TypeError, ValueError, IndexError):
            return False

    def _size_like(self, size: int, given: list[Any]) -> int:
        """Return this call's length for an axis whose length in the example is `size`."""
        pairs = [
            (old, new)
            for example, value in zip(self._example.values(), given)
            if isinstance(example, np.ndarray) and isinstance(value, np.ndarray)
            for old, new in zip(example.shape, value.shape)
        ]
        same = [new for old, new in pairs if old == size]
        one_more = [new + 1 for old, new in pairs[::-1] if old + 1 == size]  # for an intercept
        return int([*same, *one_more, size][0])


def _converted_like(example: Any, value: Any) -> Any:
    """Return `value` as an array or a whole number, if `example` is one and nothing is lost."""
    if isinstance(example, np.ndarray) and isinstance(value, (list, tuple, range)):
        numbers = as_numbers(value)
        return value if numbers is None else numbers
    if isinstance(value, np.ndarray) and value.dtype != getattr(example, "dtype", None):
        return plain(value) if value.dtype.kind in "biufc" else value  # as 64 bits, or one number
    if type(example) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _is_many(example: Any, value: Any) -> bool:
    """Return whether `value` is a sequence where the example has a single number."""
    return isinstance(example, (int, float)) and isinstance(value, (np.ndarray, list, tuple))
