"""The language that views are drawn in: English, except inside `speaking`.

Templates translate every message that they print, so a fragment needs no language of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from heldout.course.texts import Texts
from heldout.locales import ENGLISH
from heldout.messages import UNTRANSLATED, Catalogue

_SPOKEN = ContextVar("spoken", default=UNTRANSLATED)


@contextmanager
def speaking(texts: Texts, language: str) -> Iterator[Texts]:
    """Switch views to `language`, and yield the assignment's texts in it, or else in English."""
    token = _SPOKEN.set(texts.catalogue(language))
    try:
        yield texts.in_language(language)
    finally:
        _SPOKEN.reset(token)


def spoken() -> Catalogue:
    """Return the catalogue of the language that views are now drawn in."""
    return _SPOKEN.get()


def translated(text: str) -> str:
    """Translate a message into the language that views are now drawn in."""
    return spoken().translate(text)


def languages_for(language: str, texts: Texts) -> list[str]:
    """Return the languages to address a student in: theirs, or all if theirs is unknown.

    A file that can't be read has no language.
    """
    return [language] if language else [ENGLISH, *texts.translations]


def reason_in_each(reason: str, language: str, texts: Texts) -> list[str]:
    """Return the reason as plain text in each of `languages_for`, without repeats."""
    catalogues = map(texts.catalogue, languages_for(language, texts))
    return list(dict.fromkeys(catalogue.translate(reason) for catalogue in catalogues))
