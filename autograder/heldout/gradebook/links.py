"""Storing markers' personal links to the app. Only a digest of each secret is kept."""

import hashlib
import secrets
import unicodedata

from heldout.errors import UserError, unknown_name_error
from heldout.gradebook.database import Gradebook, now
from heldout.text import printable_line

_NEWEST = "SELECT max(id) FROM links GROUP BY marker"


def markers(book: Gradebook) -> dict[str, bool]:
    """Return the name of everyone who has ever had a link, and whether their link still works."""
    rows = book.rows(f"SELECT marker, digest FROM links WHERE id IN ({_NEWEST}) ORDER BY marker")
    return {marker: digest is not None for marker, digest in rows}


def marker_name(book: Gradebook, given: str) -> str:
    """Return a marker's name as first spelt, so that a capital letter makes no second person."""
    name = printable_line(unicodedata.normalize("NFC", " ".join(given.split())), 60)
    if not name:
        raise UserError("a marker needs a name")
    return next((known for known in markers(book) if known.casefold() == name.casefold()), name)


def add_link(book: Gradebook, marker: str) -> str:
    """Replace a marker's link with a new one, and return its secret, which can't be had again."""
    secret = secrets.token_hex(20)
    with book.transaction():
        book.add("links", marker=marker, digest=_secret_digest(secret), at=now())
    return secret


def withdraw_link(book: Gradebook, marker: str) -> None:
    """Stop a marker's link from working. Raises UserError if they never had one."""
    with book.transaction():
        if marker not in markers(book):
            raise unknown_name_error("marker", marker, markers(book))
        book.add("links", marker=marker, digest=None, at=now())


def marker_with_secret(book: Gradebook, secret: str) -> str | None:
    """Return the marker whose working link has this secret, or None."""
    query = f"SELECT marker FROM links WHERE digest = ? AND id IN ({_NEWEST})"
    marker: str | None = book.value(query, _secret_digest(secret))
    return marker


def last_address(book: Gradebook) -> str | None:
    """Return the URL at which the marking app was last served, or None."""
    url: str | None = book.value("SELECT url FROM addresses ORDER BY id DESC LIMIT 1")
    return url


def add_address(book: Gradebook, url: str) -> None:
    """Record the URL at which the marking app is being served."""
    with book.transaction():
        if url != last_address(book):
            book.add("addresses", url=url)


def _secret_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
