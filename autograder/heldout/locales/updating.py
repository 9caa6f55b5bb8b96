"""Finding the messages in source files and templates, and keeping a .po file in step with them."""

import ast
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog
from babel.messages.pofile import write_po
from jinja2 import Environment
from jinja2.ext import extract_from_ast

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.locales import ENGINE_LOCALES, entry_forms, fault_of, parse_po
from heldout.messages import Catalogue

# A template, or the two of a plural.
MessageId = str | tuple[str, str]

# How many of each function's first arguments are templates.
_TEMPLATES = {"say": 1, "plural": 2}


def engine_messages() -> list[MessageId]:
    """Return every message in the engine's source files and templates."""
    package = ENGINE_LOCALES.parent
    paths = [*package.rglob("*.py"), *package.rglob("*.html")]
    return messages_in(p for p in paths if "bundled" not in p.relative_to(package).parts)


def messages_in(paths: Iterable[Path]) -> list[MessageId]:
    """Return the literal text that Python files and Jinja templates give to `say` and `plural`."""
    found: dict[MessageId, None] = {}
    for path in sorted(paths):
        text = path.read_text(encoding="utf-8-sig")
        if any(f"{function}(" in text for function in _TEMPLATES):
            found |= dict.fromkeys(
                python_messages(text) if path.suffix == ".py" else _jinja_messages(text)
            )
    return list(found)


def python_messages(source: str) -> Iterator[MessageId]:
    """Yield the literal text that Python source gives to `say` and `plural`."""
    # Babel's own extractor loses a message that has another among its values.
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            constants = [a.value if isinstance(a, ast.Constant) else None for a in node.args]
            yield from _message_id(name, constants)


def _jinja_messages(source: str) -> Iterator[MessageId]:
    """Yield the literal text that a Jinja template gives to `say` and `plural`."""
    for _, name, constants in extract_from_ast(Environment().parse(source), list(_TEMPLATES)):
        yield from _message_id(name, constants if isinstance(constants, tuple) else [constants])


def _message_id(function: str, arguments: Iterable[object]) -> Iterator[MessageId]:
    """Yield the catalogue key of a call, if it is `say` or `plural` with literal templates."""
    match list(arguments)[: _TEMPLATES.get(function, 0)]:
        case [str(template)] if template and function == "say":
            yield template
        case [str(one), str(many)]:
            yield one, many


def update_po(
    path: Path,
    language: str,
    messages: Iterable[MessageId],
    known: Catalogue | None = None,
    keep_unused: bool = True,
) -> None:
    """Write `path` with exactly these messages, and the translations that it or `known` had.

    It is sorted and has no dates or line numbers, so that two people's changes merge.
    """
    old = (
        parse_po(path, path.read_bytes()) if path.is_file() else Catalog(require_language(language))
    )
    earlier = {entry_forms(m.id)[0]: m for m in [*old.obsolete.values(), *old] if m.id}
    new = Catalog()
    new.mime_headers = [("Plural-Forms", old.plural_forms)]
    for message in messages:
        key = entry_forms(message)[0]
        before = earlier.pop(key, None) or new.get(key)
        texts = entry_forms(before.string) if before else []
        if not any(texts):
            texts = (known or Catalogue()).entries.get(key, [])
        texts = (texts + [""] * old.num_plurals)[: old.num_plurals]
        entry = new.add(message, texts[0] if isinstance(message, str) else tuple(texts))
        entry.flags = {"fuzzy"} if before and before.fuzzy else set()
        entry.user_comments = before.user_comments if before else []
    if keep_unused:
        new.obsolete.update({key: m for key, m in earlier.items() if any(entry_forms(m.string))})
    body = io.BytesIO()
    write_po(body, new, width=0, omit_header=True, sort_output=True)
    header = f"""\
msgid ""
msgstr ""
"Language: {language}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: {old.plural_forms}\\n"

"""
    write_atomically(path, header.encode() + body.getvalue().rstrip() + b"\n")


def require_language(language: str) -> Locale:
    """Return Babel's locale for a language code, or raise UserError if there is none."""
    try:
        return Locale.parse(language)
    except (UnknownLocaleError, ValueError):
        raise UserError(f"{language!r} is not a language's code, such as fr or pt_BR") from None


def po_faults(path: Path, messages: Iterable[MessageId]) -> list[str]:
    """Return a line for each message that `path` lacks or has unusable, and each unused entry."""
    po = parse_po(path, path.read_bytes()) if path.is_file() else Catalog()
    entries = {tuple(entry_forms(entry.id)): entry for entry in po if entry.id}
    wanted = dict.fromkeys(tuple(entry_forms(message)) for message in messages)
    faults = {key: fault_of(entries[key]) if key in entries else "is missing" for key in wanted}
    faults |= {key: "is no longer used" for key in entries if key not in wanted}
    return [f"{key[0]!r} {fault}" for key, fault in faults.items() if fault]
