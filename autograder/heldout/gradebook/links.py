"""Markers' personal links to the app. Only a digest of each secret is kept."""

import hashlib
import secrets
import unicodedata

from heldout.errors import UserError, unknown
from heldout.gradebook.database import Gradebook, now
from heldout.text import shown

_NEWEST = "SELECT max(id) FROM links GROUP BY marker"


def markers(book: Gradebook) -> dict[str, bool]:
    """Everyone who has ever had a link, and whether theirs still works."""
    rows = book.rows(f"SELECT marker, digest FROM links WHERE id IN ({_NEWEST}) ORDER BY marker")
    return {marker: digest is not None for marker, digest in rows}


def marker_name(book: Gradebook, given: str) -> str:
    """As it was first spelt, so that a capital letter does not make a second person."""
    name = shown(unicodedata.normalize("NFC", " ".join(given.split())), 60)
    if not name:
        raise UserError("a marker needs a name")
    return next((known for known in markers(book) if known.casefold() == name.casefold()), name)


def add_link(book: Gradebook, marker: str) -> str:
    """Returns the secret, which can't be had again. Their earlier link stops working."""
    secret = secrets.token_hex(20)
    with book.transaction():
        book.add("links", marker=marker, digest=_digest(secret), at=now())
    return secret


def withdraw_link(book: Gradebook, marker: str) -> None:
    with book.transaction():
        if marker not in markers(book):
            raise unknown("marker", marker, markers(book))
        book.add("links", marker=marker, digest=None, at=now())


def holder(book: Gradebook, secret: str) -> str | None:
    """Whose link this is, if it works."""
    query = f"SELECT marker FROM links WHERE digest = ? AND id IN ({_NEWEST})"
    marker: str | None = book.value(query, _digest(secret))
    return marker


def last_address(book: Gradebook) -> str | None:
    """Where the app was last served."""
    url: str | None = book.value("SELECT url FROM addresses ORDER BY id DESC LIMIT 1")
    return url


def add_address(book: Gradebook, url: str) -> None:
    with book.transaction():
        if url != last_address(book):
            book.add("addresses", url=url)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
