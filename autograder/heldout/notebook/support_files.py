"""The lines in which a single-file handout carries its support files, and leaving them out."""

import re

FIRST_LINE = "# BEGIN SUPPORT FILES. Add nothing here: the grader skips all down to the END line."
LAST_LINE = "# END SUPPORT FILES"

# The title that Colab shows for the cell comes first.
_START = re.compile(r"(?m)^(?:# ?@title.*\n)?# BEGIN SUPPORT FILES\b")


def without_support_files(code: str) -> str:
    """Blank the lines that hold support files, so that every other line keeps its number.

    What is left of the handout's set-up cell is the starter's. So the files are never run, shown,
    compared or counted against the limits on code.
    """
    *others, last = code.split(LAST_LINE)
    kept = []
    for piece in others:
        start = _START.search(piece)
        if start:
            kept.append(piece[: start.start()] + "\n" * piece.count("\n", start.start()))
        else:
            kept.append(piece + LAST_LINE)
    return "".join([*kept, last])
