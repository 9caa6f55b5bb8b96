"""Which marker has which answer open, so that two are not handed the same one."""

import time
from collections.abc import Collection

from heldout.web.classroom import Answer

HELD_SECONDS = 30 * 60


class Handouts:
    """For one question. Each marker holds at most one answer."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[int, float]] = {}  # a marker's attempt, and until when

    def held(self) -> dict[int, str]:
        """The marker of each attempt that is open."""
        now = time.monotonic()
        return {attempt: marker for marker, (attempt, until) in self._held.items() if until > now}

    def open(self, marker: str, attempt: int) -> str:
        """Give it to `marker`, unless someone else has it. Returns who has it now."""
        holder = self.held().get(attempt, marker)
        if holder == marker:
            self._held[marker] = attempt, time.monotonic() + HELD_SECONDS
        else:
            self._held.pop(marker, None)
        return holder

    def hand_out(
        self, marker: str, answers: Collection[Answer], after: Answer | None
    ) -> int | None:
        """The attempt of the next free answer, going round from `after`. Blanks are left out."""
        held = self.held()
        free = [a for a in answers if a.waiting and a.digest and a is not after]
        free = [a for a in free if held.get(a.attempt, marker) == marker]
        if not free:
            self._held.pop(marker, None)
            return None
        if after:
            answer = next((a for a in free if a.place > after.place), free[0])
        else:  # back to where they were
            answer = next((a for a in free if a.attempt in held), free[0])
        self.open(marker, answer.attempt)
        return answer.attempt
