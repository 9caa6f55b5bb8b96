"""What the student's process and the tests' process have in common: one end of a line of JSON.

Either end may ask the other to act on an object that it has lent, and must answer such requests
while it waits. With each request of a test, and with its answer, goes the news of what else has
changed: files, variables, and values that were copied earlier.
"""

import json
import os
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heldout.runner.paired import copies
from heldout.runner.paired.handles import (
    Address,
    address_of,
    handle_class,
    is_handle,
    new_handle,
    special_methods,
)
from heldout.runner.protocol import PEER, send_line

MAX_LINE_BYTES = 200 * 2**20
# A change to a copy reaches its original, and the other way round, for the arguments of a call.
# Afterwards that holds for each variable up to this size, and for this much of the latest values.
LINKED_BYTES = 10_000
_SMALL_FILE_BYTES = 100_000  # these are compared by content, since a file's time is coarse

News = dict[str, Any]


class ChannelBroken(BaseException):
    """The other process has ended, or has sent something that makes no sense."""


@dataclass
class _Link:
    """A mutable value that has a copy at the other end, with which it is kept in step."""

    value: Any
    size: int  # as both ends count it
    is_variable: bool
    packed: str  # as this end last saw it


class Channel:
    """One end of the connection between the student's process and the tests' process."""

    def __init__(self, given_files: Collection[str]) -> None:
        self._lines = open(PEER, "rb", closefd=False)  # noqa: SIM115
        self._lock = threading.RLock()
        self._lent: dict[int, Any] = {}  # by number
        self._numbers: dict[int, int] = {}  # by id
        self._classes: dict[int, list[Any]] = {}  # how each lent class is described, by id
        self._handles: dict[int, Any] = {}
        self._links: dict[int, _Link] = {}  # the latest last
        self._link_count = 0
        self._folder = os.getcwd()
        self.given_files = given_files
        self._stamps = {
            name: stamp for name, stamp in self._file_stamps().items() if name in given_files
        }
        self.is_broken = False

    def perform(self, action: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Carry out a request of the other end."""
        raise NotImplementedError

    def news(self, arguments: Collection[Any]) -> News:
        """Return what has changed at this end. Its "variables" are linked to their copies."""
        return {"files": self._changed_files(), "variables": {}}

    def hear(self, news: News) -> None:
        """Apply the other end's news. Here that writes or deletes the files that it changed."""
        for name, data in news["files"].items():
            path = Path(self._folder, name)
            if path.is_relative_to(self._folder) and ".." not in path.parts:
                with suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.unlink() if data is None else path.write_bytes(data)
        if news["files"]:
            self._stamps = self._file_stamps()

    def act(self, handle: Any, action: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Ask the other end to do `action` to the object behind `handle`, and return the result."""
        return self.ask(action, [handle, *arguments], keywords)

    def ask(
        self, action: str, arguments: list[Any], keywords: dict[str, Any], with_news: bool = False
    ) -> Any:
        """Have the other end `perform` something, and return the result or raise its error."""
        with self._lock:
            if with_news:
                self._forget_old_links()
            self._send(action, [*arguments, *keywords.values()], list(keywords), with_news)
            return self.listen()

    def listen(self, last_action: str = "") -> Any:
        """Answer requests until a result comes, or until `last_action` has been answered."""
        while True:
            action, values, names, with_news = self._receive()
            if action == "result":
                return values[0]
            if action == "error":
                raise values[0]
            count = len(values) - len(names)
            try:
                result = self.perform(action, values[:count], dict(zip(names, values[count:])))
            except ChannelBroken:
                raise
            except BaseException as error:
                self._send("error", self.error_parts(error), [], with_news)
            else:
                self._send("result", [result], [], with_news)
            if action == last_action:
                return None

    def error_parts(self, error: BaseException) -> list[Any]:
        """Return an exception's class, arguments, text and attributes, to send to the other end."""
        return [type(error), error.args, str(error), vars(error)]

    def make_error(self, kind: Any, arguments: Any, text: Any, attributes: Any) -> BaseException:
        """Rebuild an exception from what the other end's `error_parts` returned."""
        if not issubclass(kind, BaseException):
            raise TypeError("this is not an error")
        error: BaseException = kind.__new__(kind)
        error.args = arguments
        if kind.__module__ == "builtins":
            with suppress(TypeError):
                error = kind(*arguments)
        vars(error).update(attributes, __text__=str(text))
        return error

    def _send(self, action: str, values: list[Any], names: list[str], with_news: bool) -> None:
        """Send one message. The last of `values` are keyword arguments, which `names` names."""
        head = None
        if with_news:
            news, changes = self.news(values), self._changed_links()
            variables = {
                k: self._pack_linked(v, is_variable=True) for k, v in news.pop("variables").items()
            }
            head = [changes, variables, self.pack(news)]
        packed = [self._pack_linked(value) if with_news else self.pack(value) for value in values]
        try:
            send_line(PEER, json.dumps([action, head, packed, names]).encode())
        except OSError:
            self.is_broken = True
            raise ChannelBroken from None

    def _receive(self) -> tuple[str, list[Any], list[str], bool]:
        """Read one message, and apply any news in it. Raises ChannelBroken if it can't be read.

        Return its action, its values, the names of its keyword arguments, and whether it had news.
        """
        try:
            action, head, packed, names = json.loads(self._lines.readline(MAX_LINE_BYTES))
            if head:
                if action not in ("result", "error"):
                    self._forget_old_links()
                changes, variables, news = head
                for number, data in changes:
                    self._overwrite(self._links[number], data)
                variables = {name: self._unpack_linked(data) for name, data in variables.items()}
                self.hear(self.unpack(news) | {"variables": variables})
            values = list(map(self._unpack_linked, packed))
            values = [self.make_error(*values)] if action == "error" else values
            return str(action), values or [None][: action == "result"], list(names), bool(head)
        except Exception as error:
            self.is_broken = True
            raise ChannelBroken from error

    def pack(self, value: Any) -> Any:
        """Return `value` in a form for JSON: a copy where possible, and otherwise a reference."""
        try:
            return copies.pack(value, self.refer)
        except Exception:  # it is too large, or in a state that its recipe does not know
            return self.refer(value)

    def unpack(self, data: Any) -> Any:
        """Return the value or handle for what the other end's `pack` made."""
        return copies.unpack(data, self.resolve)

    def refer(self, value: Any) -> list[Any]:
        """Return a reference by which the other end can use `value`, which stays here."""
        if is_handle(value):
            return ["yours", address_of(value).number]
        if isinstance(value, type) and "__address__" in vars(value):  # the class of an error
            return ["yours", vars(value)["__address__"].number]
        number = self._numbers.setdefault(id(value), len(self._numbers))
        self._lent[number] = value
        if not issubclass(type(value), type):
            return ["object", number, Channel.refer(self, type(value))]
        if id(value) not in self._classes:
            doc = value.__doc__ if value.__module__ == "__main__" else None
            bases = [self.pack(base) for base in value.__bases__ if base is not object]
            words = [str(value.__module__), value.__name__, doc and str(doc)]
            self._classes[id(value)] = ["class", number, words, bases, special_methods(value)]
        return self._classes[id(value)]

    def resolve(self, data: list[Any]) -> Any:
        """Return the object or handle that the other end's `refer` stands for."""
        tag, number, *rest = data
        if tag == "yours":
            return self._lent[number]
        if number not in self._handles:
            address = Address(self, number)
            if tag == "class":
                (module, name, doc), bases, methods = rest
                bases = list(map(self.unpack, bases))
                self._handles[number] = handle_class(address, module, name, doc, bases, methods)
            elif issubclass(kind := self.resolve(rest[0]), BaseException):
                self._handles[number] = self.make_error(kind, (), "", {})
            else:
                self._handles[number] = new_handle(kind, address)
        return self._handles[number]

    def is_lent(self, value: Any) -> bool:
        """Return whether the other end has been sent a reference to `value`."""
        return id(value) in self._numbers

    def _pack_linked(self, value: Any, is_variable: bool = False) -> Any:
        """Pack a value, and if it is mutable, link it to its copy so that changes reach both."""
        if not copies.is_mutable(value):
            return self.pack(value)
        for number, link in self._links.items():
            if link.value is value:
                self._links[number] = self._links.pop(number)
                return ["link", number]
        packed = self.pack(value)
        text = json.dumps(packed)
        if packed[0] == "object" or (is_variable and len(text) > LINKED_BYTES):
            return packed
        self._link_count += 1
        self._links[self._link_count] = _Link(value, len(text), is_variable, text)
        return ["link", self._link_count, len(text), is_variable, packed]

    def _unpack_linked(self, data: Any) -> Any:
        """Unpack what the other end's `_pack_linked` made, and record any new link."""
        match data:
            case ["link", number]:
                self._links[number] = self._links.pop(number)
                return self._links[number].value
            case ["link", int(number), int(size), is_variable, packed]:
                value, self._link_count = self.unpack(packed), number
                self._links[number] = _Link(value, size, is_variable, json.dumps(self.pack(value)))
                return value
        return self.unpack(data)

    def _changed_links(self) -> list[tuple[int, Any]]:
        """Return the number and packed value of each link that changed since it was last seen."""
        changes = []
        for number, link in self._links.items():
            packed = self.pack(link.value)
            if (text := json.dumps(packed)) != link.packed and packed[0] != "object":
                link.packed = text
                changes.append((number, packed))
        return changes

    def _overwrite(self, link: _Link, data: Any) -> None:
        """Change a linked value in place to match `data`, its packed copy from the other end."""
        with suppress(ValueError):  # it is read-only
            copies.overwrite(link.value, self.unpack(data))
        link.packed = json.dumps(self.pack(link.value))

    def _forget_old_links(self) -> None:
        """Drop all but the latest links, and those of variables.

        Both ends do this before each request of a test, and so keep the same links.
        """
        room = LINKED_BYTES
        for number, link in reversed(list(self._links.items())):
            if not link.is_variable:
                room -= max(link.size, LINKED_BYTES // 8)
                if room < 0:
                    del self._links[number]

    def forget_links(self) -> None:
        """Stop keeping any value in step with its copy at the other end."""
        self._links.clear()

    def _file_stamps(self) -> dict[str, object]:
        """Return a stamp for each file in the working folder: its bytes, or its time and size."""
        stamps: dict[str, object] = {}
        for folder, _, names in os.walk(self._folder):
            for path in (f"{folder}/{name}" for name in names):
                name = path[len(self._folder) + 1 :]
                with suppress(OSError):
                    status = os.stat(path)
                    is_read = status.st_size < _SMALL_FILE_BYTES and name not in self.given_files
                    stamps[name] = (
                        Path(path).read_bytes() if is_read else (status.st_mtime_ns, status.st_size)
                    )
        return stamps

    def _changed_files(self) -> dict[str, bytes | None]:
        """Return the contents of each file that changed since the last scan, or None if deleted."""
        old, new = self._stamps, self._file_stamps()
        self._stamps = new
        changed = (
            name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)
        )
        return {n: Path(self._folder, n).read_bytes() if n in new else None for n in changed}
