"""The errors that are a user's or a student's to mend."""

import importlib.util
import sys
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in what the user gave us. It is shown as one line, with no traceback."""


class Unreadable(Exception):
    """A submission that can't be graded. The message says why, and what to hand in instead."""

    @property
    def reason(self) -> str:
        """The message as it was given. `str` would lose what is needed to translate it."""
        reason: str = self.args[0]
        return reason


def unknown(what: str, given: str, choices: Iterable[str]) -> UserError:
    """The error for a mistyped name, listing what would have worked."""
    names = list(choices)
    shown = ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
    return UserError(f"no {what} {given!r}; choose from: {shown or '(there are none)'}")


def too_new(path: object) -> UserError:
    """The error for a stored format that this release does not know yet."""
    return UserError(f"{path} was written by a newer heldout; upgrade to read it")


def require(extra: str, *modules: str) -> None:
    """Say what to install if the modules of an optional feature are absent."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            # Safe by name, because that Python has heldout already and needs only the extra.
            command = f"{sys.executable} -m pip install 'heldout[{extra}]'"
            raise UserError(f"this needs {module}; run: {command}")
