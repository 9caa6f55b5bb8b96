"""Otter's client for Gradescope's unofficial API, with a time limit and errors that say why."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from otter.generate import token

from heldout.errors import UserError
from heldout.text import printable_line

TIMEOUT_SECONDS = 120.0
# These statuses are not about the work or its owner: the sign-in lapsed, or the server is busy.
_NOT_REFUSALS = (401, 408, 429)


class RequestRefused(Exception):
    """Gradescope has answered that it will not do this."""


class RequestFailed(Exception):
    """Gradescope gave no usable answer, so the request may or may not have taken effect."""


class _Accepted(msgspec.Struct):
    """Gradescope's reply to an upload that it accepted, with the submission's number."""

    id: int


class Client(token.APIClient):  # type: ignore[misc]  # Otter ships no types
    """A Gradescope session, held in memory only. With no `address`, it uses Otter's default."""

    def __init__(self, address: str | None) -> None:
        super().__init__()
        self.address = (token.BASE_URL if address is None else address).rstrip("/")
        try:
            parts = urlsplit(self.address)
            is_private = parts.scheme == "https" or parts.hostname == "127.0.0.1"
        except ValueError:
            is_private = False
        if not is_private:
            raise UserError("--url must be an address that starts with https://")

    def sign_in(self, email: str, password: str) -> None:
        """Start a session, or raise UserError with the reason."""
        try:
            self.log_in(email, password)
        except (RequestRefused, RequestFailed) as error:
            raise UserError(f"could not sign in to {self.address} as {email}: {error}") from None
        except (AssertionError, KeyError, TypeError, ValueError):  # from Otter, reading the reply
            raise UserError(f"{self.address} did not answer the sign-in as expected") from None

    def send(
        self, course: int, assignment: int, email: str, folder: Path, names: Sequence[str]
    ) -> str:
        """Upload files of `folder` as a student's submission, and return its number."""
        before = os.getcwd()
        os.chdir(folder)  # Otter gives Gradescope each file's path as its name
        try:
            reply = self.upload_programming_submission(course, assignment, email, names)
        finally:
            os.chdir(before)
        try:
            return str(msgspec.json.decode(reply.content, type=_Accepted, strict=False).id)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise RequestFailed(
                f"the reply names no submission: {printable_line(reply.text)}"
            ) from None

    def post(self, url: str, **options: Any) -> Any:
        """Make one of Otter's requests, and return the reply. Raises Refused or Failed."""
        url = self.address + url.removeprefix(token.BASE_URL)
        try:
            # A redirect could take the password or the work to another site.
            reply = super().post(url, timeout=TIMEOUT_SECONDS, allow_redirects=False, **options)
        except OSError as error:  # the base class of the requests library's errors
            raise RequestFailed(f"no answer ({type(error).__name__})") from None
        finally:
            for _, (_, file) in options.get("files", ()):  # Otter leaves them open
                file.close()
        if 200 <= reply.status_code < 300:
            return reply
        is_page = "html" in reply.headers.get("Content-Type", "")
        why = printable_line(
            f"{reply.status_code} {reply.reason if is_page else reply.text}".strip()
        )
        is_refusal = 400 <= reply.status_code < 500 and reply.status_code not in _NOT_REFUSALS
        raise RequestRefused(why) if is_refusal else RequestFailed(why)
