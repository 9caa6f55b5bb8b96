"""Decoding bytes to text, and making text safe to store and show."""

import io
import re
from collections.abc import Iterable
from itertools import islice

from heldout.messages import joined, say

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NON_ASCII_WORD = re.compile(rb"(?<![\x000-\xff])[\x000-\x7f]*[\x80-\xff][\x000-\xff]*")


def decoded(data: bytes) -> str:
    """Decode `data` in whichever encoding it seems to have been saved."""
    return data.decode(encoding_of(data), "replace")


def encoding_of(data: bytes) -> str:
    """Detect the encoding of `data`, falling back on UTF-8."""
    import chardet

    # Only the words outside ASCII tell encodings apart, and a notebook's code would drown them.
    lines = (line for line in io.BytesIO(data) if not line.isascii())
    words = (word[0] for line in lines for word in _NON_ASCII_WORD.finditer(line))
    found = chardet.detect(b",".join(islice(words, 1000)), prefer_superset=True)
    return found["encoding"] or "utf-8"


def storable_text(text: str) -> str:
    """Return `text` with LF line ends, replacing the characters that UTF-8 or Python refuse."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


def printable_line(text: str, limit: int = 200) -> str:
    """Return `text` as one short line with no control characters, for a name or a message."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(map(_printable, text))


def _printable(character: str) -> str:
    """Return a printable character as it is, a space for whitespace, and U+FFFD for any other."""
    # The two joiners are part of how Persian and Indic names, and emoji, are spelt.
    if character.isprintable() or character in "\u200c\u200d":
        return character
    return " " if character.isspace() else "\ufffd"


def how_many(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 mark" or "3,000 marks", for staff to read."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_first_few(items: Iterable[str], pair: str = "", most: int = 5) -> str:
    """Join the first few `items` as `joined` does, and say how many more there are."""
    names = list(items)
    first = joined(names[:most], pair)
    return say("{some} and {n} more", some=first, n=len(names) - most) if names[most:] else first


def listed_reasons(reasons: Iterable[str]) -> str:
    """Join the first few `reasons`, which have no full stops of their own, as sentences."""
    return join_first_few(reasons, say("{a}. {b}"))
