"""JSON for values that hold `Message` objects, which msgspec does not treat as strings."""

from typing import Any, TypeVar

import msgspec

from heldout.messages import Message, pack_message, unpack_message

T = TypeVar("T")


def english_json(value: object) -> bytes:
    """Encode `value` with each message as plain English, for results and for comparisons."""
    return msgspec.json.encode(value, enc_hook=lambda message: str(_require_message(message)))


def packed_json(value: object) -> bytes:
    """Encode `value` with each message as its template and values.

    The messages must be in `Translatable` fields.
    """
    return msgspec.json.encode(
        value, enc_hook=lambda message: pack_message(_require_message(message))
    )


def from_json(data: bytes | str, kind: type[T]) -> T:
    """Decode either form of JSON. Text stored as plain English is never translated."""
    return msgspec.json.decode(data, type=kind, dec_hook=_decode_message)


def _require_message(value: object) -> Message:
    """Return `value` if it is a Message, and otherwise raise TypeError."""
    if not isinstance(value, Message):
        raise TypeError(f"a {type(value).__name__} can't be written as JSON")
    return value


def _decode_message(_: type, data: Any) -> str:
    """Rebuild a message from its JSON form. This is msgspec's decoding hook."""
    try:
        return unpack_message(data)
    except KeyError as error:  # msgspec reports a ValueError as damaged data
        raise ValueError(f"a message has no {error}") from None
