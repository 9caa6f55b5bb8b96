"""The errors that a user or a student can put right."""

import importlib.util
import sys
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in what the user gave us. It is shown as one line, with no traceback."""


class Unreadable(Exception):
    """A submission that can't be graded. The message says why, and what to hand in instead."""

    @property
    def reason(self) -> str:
        """Return the message as it was given. `str` would lose what translation needs."""
        reason: str = self.args[0]
        return reason


def unknown_name_error(what: str, given: str, choices: Iterable[str]) -> UserError:
    """Return the error for a mistyped name, which lists the valid choices."""
    names = list(choices)
    shown = ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
    return UserError(f"no {what} {given!r}; choose from: {shown or '(there are none)'}")


def too_new_error(path: object) -> UserError:
    """Return the error for a file whose format is newer than this release can read."""
    return UserError(f"{path} was written by a newer heldout; upgrade to read it")


def require(extra: str, *modules: str) -> None:
    """Raise a UserError that says what to install, if an optional feature lacks a module."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            # Installing by name is safe: this Python has heldout already, so pip adds only the
            # extra.
            command = f"{sys.executable} -m pip install 'heldout[{extra}]'"
            raise UserError(f"this needs {module}; run: {command}")
