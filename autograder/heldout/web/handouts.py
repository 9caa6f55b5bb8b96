"""Tracking which marker has which answer open, so that two are not handed the same one."""

import time

from heldout.gradebook.database import Gradebook
from heldout.gradebook.links import markers
from heldout.web.classroom import AnswerToMark

HELD_SECONDS = 30 * 60


class Handouts:
    """The answers to one question that markers have open. Each marker holds at most one."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self._held: dict[str, tuple[int, float]] = {}  # by marker: the attempt and the expiry

    def held(self) -> dict[int, str]:
        """Return the marker of each attempt that is open, unless their link is withdrawn."""
        now, has_link = time.monotonic(), markers(self._book)
        return {
            attempt: marker
            for marker, (attempt, until) in self._held.items()
            if until > now and has_link.get(marker)
        }

    def open(self, marker: str, attempt: int) -> str:
        """Give the attempt to `marker`, unless someone else has it, and return who has it now."""
        holder = self.held().get(attempt, marker)
        if holder == marker:
            self._held[marker] = attempt, time.monotonic() + HELD_SECONDS
        else:
            self._held.pop(marker, None)
        return holder

    def hand_out(
        self, marker: str, answers: list[AnswerToMark], after: AnswerToMark | None
    ) -> int | None:
        """Give `marker` the next free answer that is not blank, and return its attempt.

        The search starts from `after`, and wraps around.
        """
        held = self.held()
        if after:
            candidates = answers[after.place + 1 :] + answers[: after.place]
        else:  # try the answer that they had open first
            candidates = [a for a in answers if held.get(a.attempt) == marker] + answers
        for answer in candidates:
            if answer.waiting and answer.digest and held.get(answer.attempt, marker) == marker:
                self.open(marker, answer.attempt)
                return answer.attempt
        self._held.pop(marker, None)
        return None
