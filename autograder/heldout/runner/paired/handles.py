"""Objects that stay in the other process. Using a handle asks that process to use the object.

Each class of the other process gets a class of handles here, with the same name, bases and
special methods. So `isinstance`, `callable` and `type(x).__name__` work as they do there.
"""

import re
import sys
import types
from dataclasses import dataclass
from typing import Any, Protocol, cast

ARITHMETIC = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("and", "or", "xor", "lshift", "rshift"),
)
OPERATORS = (*ARITHMETIC, *(f"{side}{name}" for name in ARITHMETIC for side in "ri"))
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
SPECIAL_METHODS = (
    *("call", "len", "bool", "contains", "getitem", "setitem", "delitem", "iter", "next"),
    *("reversed", "str", "repr", "format", "dir", "hash", "neg", "pos", "abs", "invert", "round"),
    *("int", "float", "complex", "index", "enter", "exit", *OPERATORS, *COMPARISONS),
)
# Libraries obey other such attributes. `__array_interface__`, for one, is an address in memory.
_SPECIAL_ATTRIBUTES = {
    f"__{name}__"
    for name in (
        *("name", "qualname", "module", "doc", "dict", "init", "code", "defaults", "kwdefaults"),
        *("annotations", "func", "self", "version", *SPECIAL_METHODS),
    )
    if name not in COMPARISONS
}
_OBEYED_ATTRIBUTES = ("_typ", "_as_parameter_", "_sympy_")


class Owner(Protocol):
    """This process's end of the channel to the one that has the objects."""

    def act(self, handle: Any, action: str, /, *arguments: Any, **keywords: Any) -> Any: ...


@dataclass
class Address:
    """Where a handle's object is: the channel to its process, and its number there."""

    owner: Owner
    number: int
    # Of an attribute: the handle that it was read from, and its name.
    origin: tuple[Any, str] | None = None
    # Of a class: itself or its nearest base, if that is a library's and is loaded here too.
    local: type | None = None
    is_local: bool = False


def is_handle(value: Any) -> bool:
    """Return whether `value` stands for an object or a class in the other process."""
    return type(value) is HandleClass or type(type(value)) is HandleClass


def address_of(handle: Any) -> Address:
    """Return a handle's Address, without asking the other process."""
    lookup = type.__getattribute__ if type(handle) is HandleClass else object.__getattribute__
    address: Address = lookup(handle, "__address__")
    return address


def _forwarding(action: str) -> Any:
    """Return a method that has the other process do `action` to the object behind a handle."""

    def forward(handle: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return address_of(handle).owner.act(handle, action, *arguments, **keywords)

    return forward


def _remote_attribute(handle: Any, name: str) -> Any:
    """Fetch an attribute from the other process, unless a library here would act on it unsafely."""
    is_special = name.startswith("__") and name.endswith("__")
    if name in _OBEYED_ATTRIBUTES or (is_special and name not in _SPECIAL_ATTRIBUTES):
        raise AttributeError(name)
    value = address_of(handle).owner.act(handle, "getattr", name)
    if is_handle(value):
        address_of(value).origin = handle, name
    return value


def _instance_attribute(handle: Any, name: str) -> Any:
    """Return a handle's attribute. All but its class, `__array__` and comparisons are fetched."""
    if name == "__class__":
        return address_of(type(handle)).local or type(handle)
    if name == "__array__" or name.strip("_") in COMPARISONS and name.startswith("__"):
        return object.__getattribute__(handle, name)
    return _remote_attribute(handle, name)


class HandleClass(type):
    """The type of a handle to a class. Its instances' instances are handles to other objects."""

    __call__, __repr__, __dir__ = map(_forwarding, ("call", "repr", "dir"))
    __iter__, __getitem__ = _forwarding("iter"), _forwarding("getitem")
    __getattr__, __setattr__ = _remote_attribute, _forwarding("setattr")
    __hash__ = type.__hash__

    def __eq__(cls, other: object) -> bool:
        address = address_of(cls)
        return cls is other or (address.is_local and address.local is other)


def special_methods(kind: type) -> list[str]:
    """Return those of SPECIAL_METHODS that the instances of `kind` have."""
    members = {name: value for base in kind.__mro__[::-1] for name, value in vars(base).items()}
    return [name for name in SPECIAL_METHODS if members.get(f"__{name}__") is not None]


def loaded_class(module: str, name: str) -> type | None:
    """Return a library's class, if this process has loaded it."""
    if module == "__main__" or module not in sys.modules:
        return None
    found = vars(sys.modules[module]).get(name) if not is_handle(sys.modules[module]) else None
    if found is None and module == "builtins":  # such as "function", which has no name there
        found = next((t for t in vars(types).values() if getattr(t, "__name__", "") == name), None)
    return found if isinstance(found, type) else None


def handle_class(
    address: Address, module: str, name: str, doc: str | None, bases: list[Any], methods: list[str]
) -> type:
    """Return the class that stands for one of the other process's.

    An exception's class is a real one, so that it can be raised and caught here.
    """
    own = loaded_class(module, name)
    errors = tuple(base for base in bases if issubclass(base, BaseException))
    if own and issubclass(own, BaseException) and not re.search("Skip|XFail|Broken", own.__name__):
        return own  # but not one that would end a test without failing it
    members = {"__address__": address, "__module__": module, "__doc__": doc}
    if errors:
        return type(name, errors, members | {"__str__": lambda error: error.__dict__["__text__"]})
    inherited = (address_of(base).local if is_handle(base) else base for base in bases)
    local = own or next(filter(None, inherited), None)
    address.local, address.is_local = None if local is object else local, bool(own)
    members |= {
        f"__{action}__": _forwarding(action) for action in SPECIAL_METHODS if action in methods
    }
    members |= {f"__{action}__": _forwarding(action) for action in ("setattr", "delattr")}
    members |= {"__getattribute__": _instance_attribute, "__array__": _forwarding("array")}
    members |= {f"__{name}__": _forwarding(name) for name in ("copy", "deepcopy")}
    return type.__new__(HandleClass, name, tuple(filter(is_handle, bases)), members)


def new_handle(kind: type, address: Address) -> Any:
    """Return a handle of class `kind` to the object at `address`."""
    if type(kind) is not HandleClass:
        raise TypeError("this is not a class of handles")
    handle: Any = object.__new__(cast(Any, kind))
    object.__setattr__(handle, "__address__", address)
    return handle
