"""The results of an audit: its problems, advice and figures."""

import math
from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True, order=True)
class Margin:
    """How many times inside a limit a measurement stayed, and whose measurement it was."""

    times: float = math.inf
    who: str = ""


@dataclass
class Findings:
    """The problems, advice and figures that an audit has gathered."""

    problems: list[tuple[str, str]] = field(default_factory=list)  # the check, and what is wrong
    advice: list[str] = field(default_factory=list)  # worth mending, but no failure
    counts: Counter[str] = field(default_factory=Counter)
    corners: float = 0.0  # their share of the automatic points
    solved: str = "not graded"  # how the solved notebook fared
    rounding: Margin = field(default_factory=Margin)
    cpu: Margin = field(default_factory=Margin)

    def fail(self, check: str, text: str) -> None:
        """Record a problem that the named check found."""
        self.problems.append((check, text))
