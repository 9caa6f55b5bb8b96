"""Lining up a student's cells with those of an imported starter.

nbgrader finds a test or an answer by its cell's metadata, which editors strip and students copy.
Here that is only one clue. The starter's own text is the other, and what lies between two cells
that were found is what the student put there.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, Protocol

from heldout.kit.answers import Passage, paragraph_print

# A "locked" cell is run as the instructor wrote it. "notebook" marks the start of a file.
Role = Literal["given", "locked", "answer", "test", "notebook"]

_EMPTY = paragraph_print("")


class Landmark(NamedTuple):
    """What is needed to find one of the starter's cells."""

    kind: str
    text: str  # a digest of it
    label: str
    role: str
    items: str  # the written items that it is a part of, with spaces between


class _Cell(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def label(self) -> str: ...


class Slot(NamedTuple):
    """A student's cell, a cell of the starter, or one that is both. Each is named by its index."""

    cell: int | None
    given: int | None
    is_certain: bool = False  # that they are one cell, where their places alone might suggest it
    is_own: bool = False  # the student wrote or changed it
    items: tuple[str, ...] = ()


def notebook_label(file: str) -> str:
    """Return the label of the cell that opens a notebook's cells. No student's cell has one."""
    return f"notebook {file}"


def split_notebooks(cells: Sequence[_Cell | Landmark], first: str) -> dict[str, range]:
    """Return where each notebook's cells are, by its label. Unlabelled work is the `first`."""
    starts = [(c.label, n + 1) for n, c in enumerate(cells) if c.label.startswith("notebook ")]
    ends = [start - 1 for _, start in starts[1:]] + [len(cells)]
    return {label: range(start, end) for (label, start), end in zip(starts or [(first, 0)], ends)}


def line_up(cells: Sequence[_Cell], given: Sequence[Landmark]) -> list[Slot]:
    """Return every cell of a notebook and of its starter, in the order in which they run."""
    texts = [paragraph_print(cell.source) for cell in cells]
    found = _find(cells, texts, given)
    known = {_EMPTY, *(landmark.text for landmark in given)}
    labelled = {landmark.label: landmark.items.split() for landmark in given if landmark.label}
    slots, taken, start, last = list[Slot](), set(found.values()), 0, -1
    for end in [*sorted(found), len(cells)]:
        lost = range(last + 1, min((n for n in taken if n > last), default=len(given)))
        above = given[last].items.split() if last >= 0 else []
        slots += _fill_gap(range(start, end), lost, cells, given, above)
        if end in found:
            start, last = end + 1, found[end]
            slots.append(Slot(end, last, True, items=tuple(given[last].items.split())))
    return [
        slot._replace(
            is_own=texts[slot.cell] not in known,
            items=tuple(labelled.get(cells[slot.cell].label) or slot.items),
        )
        if slot.cell is not None
        else slot
        for slot in slots
    ]


def _find(cells: Sequence[_Cell], texts: list[str], given: Sequence[Landmark]) -> dict[int, int]:
    """Return the index in `given` of each cell that is surely one of them. Of copies, the last."""
    theirs: list[object] = list(texts)
    ours: list[object] = [
        (n,) if each.role == "answer" or each.text == _EMPTY else each.text
        for n, each in enumerate(given)
    ]
    holders: dict[str, list[int]] = {}
    for index, cell in enumerate(cells):
        holders.setdefault(cell.label, []).append(index)
    for number, landmark in enumerate(given):
        if landmark.label and (copies := holders.get(landmark.label)):
            same = [n for n in copies if texts[n] == landmark.text and landmark.role != "answer"]
            ours[number] = theirs[(same or copies)[-1]] = (number,)
    blocks = SequenceMatcher(None, theirs[::-1], ours[::-1], autojunk=False).get_matching_blocks()
    found = {
        len(theirs) - 1 - a - step: len(ours) - 1 - b - step
        for a, b, size in blocks
        for step in range(size)
    }
    # A cell that was moved out of order is still known, if no other of the starter's is like it.
    places, counts, taken = {k: n for n, k in enumerate(theirs)}, Counter(ours), {*found.values()}
    moved = (n for n, key in enumerate(ours) if counts[key] == 1 and key in places)
    return {places[ours[n]]: n for n in moved if n not in taken} | found


def _fill_gap(
    own: range, lost: range, cells: Sequence[_Cell], given: Sequence[Landmark], above: list[str]
) -> Iterator[Slot]:
    """Yield the slots between two cells that were found. `above` are the first one's items.

    If the student's cells there are of the same kinds as the starter's, they are taken for those.
    Otherwise what is locked above any answer comes before them all, and the rest after.
    """
    if [cells[n].kind for n in own] == [given[n].kind for n in lost if given[n].kind]:
        numbers = iter(own)
        for n in lost:
            yield Slot(
                next(numbers) if given[n].kind else None, n, items=(*given[n].items.split(),)
            )
        return
    items = tuple(dict.fromkeys([*above, *(item for n in lost for item in given[n].items.split())]))
    early = next((i for i, n in enumerate(lost) if given[n].role in ("answer", "test")), 0)
    yield from (Slot(None, n) for n in lost[:early])
    yield from (Slot(n, None, items=items) for n in own)
    yield from (Slot(None, n) for n in lost[early:])


def passages_of(cells: Sequence[_Cell], stored: Sequence[Sequence[str]]) -> list[Passage]:
    """Return each cell as a passage, which says whose it is and which written item it answers."""
    given = [Landmark(*fields) for fields in stored]
    starters, passages = split_notebooks(given, ""), []
    for label, span in split_notebooks(cells, given[0].label).items():
        if span.start:
            title = cells[span.start - 1]
            passages.append(Passage(span.start - 1, title.kind, title.source, False))
        landmarks = [given[n] for n in starters.get(label, ())]
        for slot in line_up([cells[n] for n in span], landmarks):
            if slot.cell is not None:
                cell, (answer, also) = cells[span[slot.cell]], (*slot.items, "", "")[:2]
                is_graded = cell.kind == "code" and not answer
                passages.append(
                    Passage(
                        span[slot.cell],
                        cell.kind,
                        cell.source,
                        slot.is_own,
                        answer,
                        is_graded,
                        also,
                    )
                )
    return passages
