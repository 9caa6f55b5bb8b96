"""Sentences for students, which are made in English and translated where they are shown.

`say("It uses {names}.", names=names)` is ordinary English text that also remembers its template
and values. A `Catalogue` looks the template up, and fills the same values into its translation.
Slicing, `str.join` and f-strings give plain English, so build with `say`, `joined` and `+`.
"""

import abc
import gettext
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any

# {name}, {name!r} or {name:.3g}. A template is never given to str.format, so it can do no harm.
TEMPLATE_FIELD = re.compile(r"\{(([A-Za-z_]\w*)(!r)?(?::([^{}]*))?)\}")
_HAN = "[\u3000-\u30ff\u4e00-\u9fff\uff00-\uff60]"  # with its punctuation


class Message(str):
    """English text that can be translated. Make one with `say`, `plural` or `joined`."""

    template: str  # the catalogue's key
    values: Mapping[str, str] = {}  # formatted, and keyed by the text in a placeholder's braces
    items: tuple[str, ...] = ()  # for a joined list, whose template joins two items
    number: int | None = None  # chooses among the plural forms

    def __add__(self, other: str) -> "Message":
        return joined([self, other], "{a}{b}") if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> "Message":
        return joined([other, self], "{a}{b}") if isinstance(other, str) else NotImplemented


if TYPE_CHECKING:
    Translatable = str
else:

    class Translatable(abc.ABC):  # noqa: B024
        """The type of a stored field that may hold a message, for which msgspec asks our hook."""

    Translatable.register(str)


def say(template: str, /, **values: object) -> Message:
    """Return a translatable message: `template` with `values` filled in.

    Braces that name none of the `values`, as in a formula, stay as they are.
    """
    formatted = {
        key: _format_value(values[name], as_repr, spec)
        for key, name, as_repr, spec in _placeholders(template)
        if name in values
    }
    message = Message(_fill(template, formatted))
    message.template, message.values = template, formatted
    return message


def plural(one: str, many: str, number: int, /, **values: object) -> Message:
    """Return a message in the form for `number`, as in `plural("{n} row", "{n} rows", count)`."""
    message = say(many, **{"n": number, **values})
    if number == 1:
        english = Message(say(one, **{"n": number, **values}))
        english.values, message = message.values, english
    message.template, message.number = one, int(number)
    return message


def authored(text: str) -> str:
    """Return an author's plain text, such as a mistake's hint, as a message that is its own key."""
    return text if isinstance(text, Message) else say(text)


def joined(items: Iterable[str], pair: str = "") -> Message:
    """Join the non-empty items into one message, with commas or by a `pair` like "{a}; {b}"."""
    kept = tuple(filter(None, items))
    template = getattr(pair, "template", pair) or say("{a}, {b}").template
    message = Message(_join_items(template, kept))
    message.template, message.items = template, kept
    return message


def clauses(items: Iterable[str]) -> Message:
    """Join the non-empty items into one message, with semicolons."""
    return joined(items, say("{a}; {b}"))


def sentences(items: Iterable[str]) -> Message:
    """Join the non-empty items into one message, with spaces."""
    return joined(items, say("{a} {b}"))


@dataclass(frozen=True)
class Catalogue:
    """The translations of one language. It is plain data, and `Catalogue()` is English."""

    language: str = "en"
    entries: dict[str, list[str]] = field(default_factory=dict)  # each template's plural forms
    plural_rule: str = "n != 1"  # as in a .po file's header

    def translate(self, text: str) -> str:
        """Return a message in this language, as far as it is translated.

        Text that is not a Message is returned unchanged.
        """
        if not (isinstance(text, Message) and self.entries and text):
            return str(text)
        forms = self.entries.get(text.template)
        if text.items:
            return _join_items(
                forms[0] if forms else text.template, map(self.translate, text.items)
            )
        if text.number is None:
            template = forms[0] if forms else text.template
        elif forms:
            template = forms[min(_plural_chooser(self.plural_rule)(text.number), len(forms) - 1)]
        else:
            return str(text)
        values = {key: self.translate(value) for key, value in text.values.items()}
        return _fill(_without_chinese_spaces(template, values), values)

    def lookup(self, text: str) -> str:
        """Return the translation of an author's plain text, such as a hint, or else the text."""
        return self.entries.get(text, [text])[0]


UNTRANSLATED = Catalogue()


def pack_message(text: str) -> Any:
    """Return text as plain data for JSON, from which `unpack_message` makes the same text."""
    if not isinstance(text, Message):
        return text
    if text.items:
        return {"say": text.template, "items": [pack_message(item) for item in text.items]}
    values = {key: pack_message(value) for key, value in text.values.items()}
    counted = {} if text.number is None else {"number": text.number, "english": str(text)}
    return {"say": text.template, "values": values, **counted} if text else ""


def unpack_message(data: Any) -> str:
    """Return the text that `pack_message` packed.

    Use it only on data that the engine packed: a student's process could send anything.
    """
    if isinstance(data, str):
        return data
    if "items" in data:
        return joined(map(unpack_message, data["items"]), data["say"])
    values = {key: unpack_message(value) for key, value in data["values"].items()}
    message = Message(data.get("english") or _fill(data["say"], values))
    message.template, message.values, message.number = data["say"], values, data.get("number")
    return message


@lru_cache(maxsize=1024)
def _placeholders(template: str) -> list[tuple[str, str, str, str]]:
    """Return each placeholder of a template as its whole text, name, "!r" and format spec."""
    return TEMPLATE_FIELD.findall(template)


def _format_value(value: object, as_repr: str, spec: str) -> str:
    """Format a placeholder's value. A nested message is kept, so that it can be translated."""
    if isinstance(value, Message) and not as_repr:
        return value
    return format(repr(value) if as_repr else value, spec)


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Put formatted values into a template. Placeholders that have no value stay as they are."""
    if not values:
        return template
    return TEMPLATE_FIELD.sub(lambda match: values.get(match[1], match[0]), template)


def _without_chinese_spaces(template: str, values: Mapping[str, str]) -> str:
    """Remove the template's spaces between Chinese text and a value that is Chinese too.

    Chinese puts a space only beside a value such as a number or a name in code.
    """
    for key, value in values.items():
        place = re.escape(f"{{{key}}}")
        if re.match(_HAN, value):
            template = re.sub(f"(?<={_HAN}) (?={place})", "", template)
        if re.match(_HAN, value[-1:]):
            template = re.sub(f"(?<={place}) (?={_HAN})", "", template)
    return template


def _join_items(pair: str, items: Iterable[str]) -> str:
    """Join the items by `pair`, a template for two of them such as "{a}, {b}"."""
    texts = [str(item) for item in items] or [""]
    if pair.startswith("{a}") and pair.endswith("{b}"):
        return pair[3:-3].join(texts)
    return reduce(lambda a, b: _fill(pair, {"a": a, "b": b}), texts)


@lru_cache(maxsize=8)
def _plural_chooser(rule: str) -> Callable[[int], int]:
    """Compile a .po file's plural rule into a function from a number to its form's index."""
    return gettext.c2py(rule)
