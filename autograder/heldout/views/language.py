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
    """Gives the assignment's words in `language`. One that it lacks is English."""
    token = _SPOKEN.set(texts.catalogue(language))
    try:
        yield texts.in_language(language)
    finally:
        _SPOKEN.reset(token)


def spoken() -> Catalogue:
    return _SPOKEN.get()


def translated(text: str) -> str:
    return spoken().translate(text)


def languages_for(language: str, texts: Texts) -> list[str]:
    """A file that can't be read has no language, so its student is told why in all of them."""
    return [language] if language else [ENGLISH, *texts.translations]


def reason_in_each(reason: str, language: str, texts: Texts) -> list[str]:
    """For plain text. A language that lacks the reason does not repeat the English."""
    catalogues = map(texts.catalogue, languages_for(language, texts))
    return list(dict.fromkeys(catalogue.translate(reason) for catalogue in catalogues))
