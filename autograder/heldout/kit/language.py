"""The language of the kit's messages, which the notebook's first cell chooses."""

from collections.abc import Mapping
from typing import Any

from heldout.messages import Catalogue
from heldout.values.table import lab_message

_spoken = Catalogue()


def set_language(language: str, checks: Mapping[str, Any]) -> None:
    """Switch to `language` if `checks` (from checks.json) has its messages, or else to English."""
    global _spoken
    _spoken = Catalogue()
    if checks.get("language") == language:
        found = checks.get("messages", {}).items()
        entries = {key: [text] if isinstance(text, str) else text for key, text in found}
        _spoken = Catalogue(language, entries, checks.get("plural_rule", Catalogue.plural_rule))


def current_catalogue() -> Catalogue:
    """Return the catalogue of the notebook's language."""
    return _spoken


def translated(text: str) -> str:
    """Return a message in the notebook's language."""
    return _spoken.translate(text)


def lab_wording(text: str) -> str:
    """Return a title or label in the notebook's language, if `lab.py` marked it with `say`."""
    return translated(lab_message(text))
