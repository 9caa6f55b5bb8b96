"""The record of an assignment's extra needs: packages, data files and its own limits."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Limits:
    """The time and memory that a student's code may use. None means the runner's default."""

    task_seconds: float | None = None  # for all the cases of one task
    statement_seconds: float | None = None  # for each top-level statement
    memory_mb: int | None = None


@dataclass(frozen=True)
class Needs:
    """An assignment's packages, data and limits, frozen in its tables so that all graders agree."""

    packages: dict[str, str] = field(default_factory=dict)  # those declared, with their versions
    required: dict[str, str] = field(default_factory=dict)  # those that they need in turn
    modules: list[str] = field(default_factory=list)  # the names that all of those are imported by
    python: str = "3.10"  # the oldest that they all run on
    data: dict[str, str] = field(default_factory=dict)  # each file's name and digest
    limits: Limits = Limits()


NO_NEEDS = Needs()
