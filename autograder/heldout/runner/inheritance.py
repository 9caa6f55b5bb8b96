"""The reference standing in for a class that the student's class inherits from.

The reference's code stays in its own process, so the student's class gets a base whose methods
run there, on a twin of the instance. The twin calls back for the methods that the student's class
defines. Whenever one side hands over to the other, it sends the plain attributes that it changed.
"""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from heldout.runner.peer import Function, Refused, RemoteObject, ask
from heldout.values.wire import NotPlain, dumps, plain_typed, typed_with_pandas

Attributes = dict[str, Any]


class _Shared:
    """An instance or its twin, with a record of the attributes that the other side has seen."""

    def __init__(self, instance: object) -> None:
        self.instance = instance
        self._known: dict[str, bytes] = {}

    def changes(self) -> Attributes:
        """Return the plain attributes that changed since the last exchange, and mark them sent."""
        changed = {}
        for name, value in vars(self.instance).items():
            with suppress(NotPlain):
                if (encoded := dumps(plain_typed(value))) != self._known.get(name):
                    changed[name], self._known[name] = plain_typed(value), encoded
        return changed

    def take(self, changed: Attributes) -> None:
        """Set the attributes that the other side changed."""
        vars(self.instance).update(typed_with_pandas(changed))
        self._known.update({name: dumps(plain_typed(value)) for name, value in changed.items()})


def _members(classes: list[type]) -> Attributes:
    """Return what the bodies of `classes` define. An earlier class overrides a later one."""
    return {name: value for each in classes[::-1] for name, value in vars(each).items()}


class StandInBase:
    """The student's side of inheriting from the reference's class `name`.

    Subclasses inherit from `base` in place of `own`, the student's version of that class.
    """

    def __init__(self, name: str, own: type) -> None:
        self._name, self._own = name, own
        self._twins: dict[int, tuple[_Shared, RemoteObject]] = {}
        methods, properties = ask(".members", [name], {})
        body: Attributes = {method: self._forwarding(method) for method in methods}
        body |= {each: property(self._forwarding(each)) for each in properties}
        self.base = type(name, (own,), body)

    def _forwarding(self, member: str) -> Function:
        """Return a method that runs `member` on the twin, or else falls back on `own`."""

        def forward(instance: Any, /, *arguments: Any, **keywords: Any) -> Any:
            try:
                return self._on_twin(instance, member, arguments, keywords)
            except (Refused, NotPlain):
                if not hasattr(self._own, member):
                    raise
            own = getattr(super(self.base, instance), member)
            return own(*arguments, **keywords) if inspect.ismethod(own) else own

        return forward

    def _on_twin(self, instance: Any, member: str, arguments: Any, keywords: Attributes) -> Any:
        """Run `member` on the instance's twin, syncing attributes before and after."""
        shared, twin = self._twins.get(id(instance)) or self._make_twin(instance)
        ask(".take", [twin, shared.changes()], {})
        result = ask(".inherited", [twin, member, *arguments], keywords)
        shared.take(ask(".changes", [twin], {}))
        is_self = isinstance(result, RemoteObject) and vars(result) == vars(twin)
        return instance if is_self else result

    def _make_twin(self, instance: Any) -> tuple[_Shared, RemoteObject]:
        """Create the twin of `instance` in the reference's process."""
        shared, lineage = _Shared(instance), type(instance).__mro__
        added = _members([each for each in lineage if each not in self.base.__mro__])
        methods = [name for name, value in added.items() if inspect.isfunction(value)]
        constants = {}
        for name in (name for name in added if not name.startswith("__")):
            with suppress(NotPlain):
                constants[name] = plain_typed(added[name])

        def overridden(method: str, changed: Attributes, /, *given: Any, **named: Any) -> Any:
            shared.take(changed)
            result = getattr(instance, method)(*given, **named)
            return result is instance, None if result is instance else result, shared.changes()

        twin = ask(".twin", [self._name, constants, methods, overridden], {})
        self._twins[id(instance)] = shared, twin
        return shared, twin


class ReferenceTwins:
    """The reference's side, which holds the twins and runs only what its own classes define."""

    def __init__(self, classes: Mapping[str, Any]) -> None:
        self._classes = classes
        self._twins: dict[int, tuple[_Shared, Attributes]] = {}

    @property
    def requests(self) -> dict[str, Function]:
        """Return the handler of each request that `StandInBase` sends."""
        return {
            ".members": self._member_names,
            ".twin": self._make_twin,
            ".take": lambda twin, changed: self._twins[id(twin)][0].take(changed),
            ".changes": lambda twin: self._twins[id(twin)][0].changes(),
            ".inherited": self._inherited,
        }

    def _inheritable(self, name: str) -> Attributes:
        """Return the methods and properties that the reference's code gives its class `name`."""
        own = [each for each in self._classes[name].__mro__ if each.__module__ == "__main__"]
        members = _members(own).items()
        return {n: m for n, m in members if inspect.isfunction(m) or isinstance(m, property)}

    def _member_names(self, name: str) -> tuple[list[str], list[str]]:
        """Return the names of a class's inheritable methods, and those of its properties."""
        members = self._inheritable(name)
        methods = [name for name, member in members.items() if inspect.isfunction(member)]
        return methods, [name for name in members if name not in methods]

    def _make_twin(
        self, name: str, constants: Attributes, methods: list[str], overridden: Function
    ) -> object:
        """Create a twin of a student's instance, whose `methods` call back via `overridden`."""

        def call_back(method: str, /, *arguments: Any, **keywords: Any) -> Any:
            is_self, result, changed = overridden(method, shared.changes(), *arguments, **keywords)
            shared.take(changed)
            return shared.instance if is_self else result

        inherited = self._inheritable(name)
        added: Attributes = {m: staticmethod(partial(call_back, m)) for m in methods}
        # The student chose these names, and a dunder name could change how the twin is made.
        body = {n: v for n, v in (constants | added).items() if n in inherited or n[:2] != "__"}
        kind = type(name, (self._classes[name],), body | {"__module__": "__main__"})
        shared = _Shared(object.__new__(kind))
        self._twins[id(shared.instance)] = shared, inherited
        return shared.instance

    def _inherited(self, twin: object, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Call the reference's own method `name` on a twin, or read that property."""
        member = self._twins[id(twin)][1][name]
        value = member.__get__(twin)
        return value if isinstance(member, property) else value(*arguments, **keywords)
