"""Calls from a student's process to the reference's, while the reference stands in for a task.

The reference reads only plain data, and may answer with a pickle. A student's function stays in
its own process and is called back. An object of the reference's stays in its own too, and the
student's code gets a `RemoteObject` for it.
"""

import functools
import pickle
import struct
import threading
from collections.abc import Callable
from typing import Any, BinaryIO

from heldout.runner.protocol import PEER, send_line
from heldout.values.wire import NotPlain, dumps, loads, plain_typed, typed_with_pandas

Function = Callable[..., Any]

_TURN = threading.RLock()  # the student's threads share the socket, and a callback may re-enter
_CALLBACKS: list[Function] = []
_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or")
_BINARY = (*_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC), "eq", "lt", "le", "gt", "ge")
# What may be asked of an object, besides its public attributes.
_SPECIAL = (
    *("call", "len", "bool", "contains", "getitem", "setitem", "delitem", "iter", "str", "repr"),
    *("neg", "abs", "float", "hash", *_BINARY),
)


class Refused(ValueError):
    """The error raised when the reference could not answer a call."""


def ask(name: str, arguments: Any, keywords: dict[str, Any]) -> Any:
    """Call a function of the reference, or with the name "." work on one of its objects."""
    if not keywords and all(isinstance(argument, float) for argument in arguments):
        # Calls on single numbers come by the thousand, from inside loops.
        line = f"{name} {struct.pack(f'{len(arguments)}d', *arguments).hex()}".encode()
    else:
        named = {key: _encode_argument(value) for key, value in keywords.items()}
        line = dumps(plain_typed([name, list(map(_encode_argument, arguments)), named]))
    with _TURN:
        while True:
            send_line(PEER, line)
            kind, value = pickle.load(_from_peer())
            _from_peer().readline()
            if kind != "callback":
                break
            line = b"=" + _run_callback(*value)
    if kind == "refused":
        raise Refused(value)
    if kind == "no attribute":
        raise AttributeError(value)
    return RemoteObject(value) if kind == "object" else value


def _encode_argument(value: Any) -> list[Any]:
    """Encode an argument as one of the reference's objects, a callback, or a plain value."""
    if isinstance(value, RemoteObject):
        return ["object", vars(value)["_number"]]
    if callable(value):
        _CALLBACKS.append(value)
        return ["callback", len(_CALLBACKS) - 1]
    return ["value", value]


def _run_callback(number: int, arguments: Any, keywords: dict[str, Any]) -> bytes:
    """Run a callback, and return its encoded result in a list, which is empty if it raised."""
    try:
        return dumps([plain_typed(_CALLBACKS[number](*arguments, **keywords))])
    except Exception:
        return dumps([])


class RemoteObject:
    """A proxy for an instance of one of the reference's classes, or for a method of one."""

    def __init__(self, number: int) -> None:
        vars(self)["_number"] = number

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return ask(".", [self, "getattr", name], {})

    def __setattr__(self, name: str, value: Any) -> None:
        ask(".", [self, "setattr", name, value], {})


def _forwarding(action: str) -> Function:
    """Return a special method of `RemoteObject`, such as `__len__`, that asks the reference."""

    def forward(self: RemoteObject, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            answer = ask(".", [self, action, *arguments], keywords)
        except (Refused, NotPlain, AttributeError):
            if action in _BINARY:
                return NotImplemented  # so that Python asks the other operand
            raise
        return iter(answer) if action == "iter" else answer

    return forward


for _action in _SPECIAL:
    setattr(RemoteObject, f"__{_action}__", _forwarding(_action))


class ReferenceServer:
    """The server in the reference's process that answers `ask`."""

    def __init__(self, functions: dict[str, Function]) -> None:
        self._functions = functions | {".": self._on_object}
        self._objects: dict[int, Any] = {}  # by number
        self._numbers: dict[int, int] = {}  # by id

    def serve(self) -> Any:
        """Answer calls until the student is done, or until a callback's result comes."""
        for line in _from_peer():
            if line.startswith(b"="):
                return loads(line[1:], typed_with_pandas)
            if line.startswith(b"["):
                name, given, named = loads(line, typed_with_pandas)
                arguments = list(map(self._decode_argument, given))
                keywords = {key: self._decode_argument(value) for key, value in named.items()}
            else:
                name, _, numbers = line.decode().partition(" ")
                arguments, keywords = [*memoryview(bytes.fromhex(numbers)).cast("d")], {}
            send_line(PEER, pickle.dumps(self._answer(name, arguments, keywords)))
        return []

    def _answer(self, name: str, arguments: list[Any], keywords: dict[str, Any]) -> tuple[str, Any]:
        """Call a function, and return the reply's kind with its value, object number or error."""
        try:
            value = self._functions[name](*arguments, **keywords)
            if type(getattr(value, "__self__", value)).__module__ != "__main__":
                return "value", typed_with_pandas(value)
        except Exception as error:
            kind = "no attribute" if name == "." and type(error) is AttributeError else "refused"
            return kind, f"the reference's {name} raised {type(error).__name__}"
        number = self._numbers.setdefault(id(value), len(self._numbers))
        self._objects[number] = value
        return "object", number

    def _decode_argument(self, sent: list[Any]) -> Any:
        """Decode an argument that `_encode_argument` encoded."""
        kind, value = sent
        if kind == "callback":
            return functools.partial(self._call_back, value)
        return self._objects[value] if kind == "object" else value

    def _call_back(self, number: int, /, *arguments: Any, **keywords: Any) -> Any:
        """Call the student's callback with this number, and return its result."""
        send_line(
            PEER, pickle.dumps(("callback", typed_with_pandas([number, arguments, keywords])))
        )
        (result,) = self.serve()  # there is none if it raised
        return result

    def _on_object(self, target: Any, action: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Apply `action` to one of the reference's objects.

        Only public attributes are allowed, because the others would lead to the reference's code.
        """
        if id(target) not in self._numbers:
            raise TypeError("not one of the reference's objects")
        if action in ("getattr", "setattr") and not arguments[0].startswith("_"):
            return (getattr if action == "getattr" else setattr)(target, *arguments)
        if action not in _SPECIAL:
            raise AttributeError(action)
        if action in ("iter", "bool"):
            return list(target) if action == "iter" else bool(target)
        return getattr(target, f"__{action}__")(*arguments, **keywords)


@functools.cache
def _from_peer() -> BinaryIO:
    """Return the stream that reads from the other process."""
    return open(PEER, "rb", closefd=False)
