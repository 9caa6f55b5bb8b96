"""JSON for values that hold messages, which msgspec does not take for strings."""

from typing import Any, TypeVar

import msgspec

from heldout.messages import Message, pack_message, unpack_message

T = TypeVar("T")


def english_json(value: object) -> bytes:
    """With each message as plain English: for results, and for telling whether two are equal."""
    return msgspec.json.encode(value, enc_hook=lambda message: str(_checked(message)))


def packed_json(value: object) -> bytes:
    """With each message as its template and values. They must be in `Translatable` fields."""
    return msgspec.json.encode(value, enc_hook=lambda message: pack_message(_checked(message)))


def from_json(data: bytes | str, kind: type[T]) -> T:
    """Reads either form. What was stored as plain English stays so in every language."""
    return msgspec.json.decode(data, type=kind, dec_hook=_unpacked)


def _checked(value: object) -> Message:
    if not isinstance(value, Message):
        raise TypeError(f"a {type(value).__name__} can't be written as JSON")
    return value


def _unpacked(_: type, data: Any) -> str:
    try:
        return unpack_message(data)
    except KeyError as error:  # msgspec reports a ValueError as damaged data
        raise ValueError(f"a message has no {error}") from None
