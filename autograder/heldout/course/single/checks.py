"""The cells of an author's notebook that students complete, and those that check them with asserts.

# heldout: answer                   # heldout: check mean_age points=2
### BEGIN SOLUTION                  assert 0 < mean_age < 120
mean_age = ages.mean()              ### BEGIN HIDDEN TESTS
### END SOLUTION                    assert abs(mean_age - 41.2) < 0.1
                                    ### END HIDDEN TESTS
"""

import re

import msgspec

from heldout.course.cell_tests import CellCase, CellTest, GivenCell, lines_between
from heldout.course.single.cells import SourceCell

CHECKS_FILE = "cell_checks.json"

_SETTINGS = re.compile(r"(?i).*?check +([^\W\d]\w*)(?: +points *= *(\d+(?:\.\d+)?))?( +void)? *")


def given_cell(cell: SourceCell) -> GivenCell:
    """Return an answer or check cell as students get it, with its solution or test attached."""
    head, _, body = cell.text.partition("\n")
    region = "SOLUTION" if cell.role == "answer" else "HIDDEN TESTS"
    lines, inside = (
        cell.text.split("\n"),
        lines_between(cell.text, f"BEGIN {region}", f"END {region}"),
    )
    marks = re.findall(r"(?i)\b(?:BEGIN|END)\W+(?:SOLUTION|HIDDEN\W+TESTS?)", body)
    if marks != [f"BEGIN {region}", f"END {region}"] * (len(marks) // 2):
        raise cell.error(
            f"mark what students don't get by lines ### BEGIN {region} and ### END {region}"
        )
    if cell.role == "answer":
        kept = [
            re.sub(r"\S.*", "raise NotImplementedError  # replace this line", line)
            if n in inside
            else line
            for n, line in enumerate(lines, 1)
            if n > 1 and (n not in inside or "BEGIN SOLUTION" in line)
        ]
        stub = (
            "\n".join(kept).strip() if inside else "raise NotImplementedError  # replace this line"
        )
        return GivenCell("code", stub, "answer", solved=body)
    if not (settings := _SETTINGS.fullmatch(head)):
        raise cell.error("begin a check like this: # heldout: check mean_age points=2")
    lines[0] = f"# Check: {settings[1]}"
    case = CellCase("\n".join(lines), float(settings[2] or 1), inside)
    public = "\n".join(line for n, line in enumerate(lines, 1) if n not in inside).strip()
    return GivenCell(
        "code", public, "test", test=CellTest(settings[1], "cell", [case], void=bool(settings[3]))
    )


def checks_text(cells: list[SourceCell]) -> str:
    """Return the contents of CHECKS_FILE, or "" if there is no check.

    It holds the given and answer cells too, since their code can affect a check.
    """
    if not any(cell.role == "check" for cell in cells):
        return ""
    given = [
        GivenCell("code", cell.text) if cell.role in ("given", "students") else given_cell(cell)
        for cell in cells
        if cell.role in ("given", "students", "answer", "check")
    ]
    return msgspec.json.encode(given).decode()
