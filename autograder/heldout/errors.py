"""The one error that is the user's to fix."""

from collections.abc import Iterable


class UserError(Exception):
    """A mistake in what the user gave us. It is shown as one line, with no traceback."""


def unknown(what: str, given: str, choices: Iterable[str]) -> UserError:
    """The error for a mistyped name, listing what would have worked."""
    names = list(choices)
    shown = ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
    return UserError(f"no {what} {given!r}; choose from: {shown or '(there are none)'}")
