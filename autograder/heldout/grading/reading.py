"""What is found in a submission without running it."""

import msgspec

from heldout.grading.answers import WrittenAnswer
from heldout.locales import ENGLISH
from heldout.messages import Translatable


class Reading(msgspec.Struct):
    """Which of a submission's files is graded, and the written answers found in it."""

    status: str = "graded"  # or "unreadable" or "error", as for a Run
    reason: Translatable | None = None
    file: str = ""  # which file is graded
    sha256: str = ""  # of that file
    code: str = ""  # a digest of all that a Run depends on, so equal code is run once
    notes: list[Translatable] = []
    written: list[WrittenAnswer] = []
    language: str = ENGLISH  # that of its notebook, and so of its feedback
