"""Lining up a student's cells with those of an imported starter.

nbgrader finds a test or an answer by its cell's metadata, which editors strip and students copy.
Here that is only one clue. The starter's own text is the other, and what lies between two cells
that were found is what the student put there.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, Protocol

from heldout.kit.answers import Passage, paragraph_digest

# A "locked" cell is run as the instructor wrote it. "notebook" marks the start of a file.
Role = Literal["given", "locked", "answer", "test", "notebook"]

_EMPTY = paragraph_digest("")


class Landmark(NamedTuple):
    """A description of one of the starter's cells, by which to find it in a student's notebook."""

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
    is_certain: bool = False  # matched by label or text, and not by position alone
    is_own: bool = False  # the student wrote or changed it
    items: tuple[str, ...] = ()


def notebook_label(file: str) -> str:
    """Return the label of the cell that opens a notebook's cells. No student's cell has one."""
    return f"notebook {file}"


def split_notebooks(cells: Sequence[_Cell | Landmark], first: str) -> dict[str, range]:
    """Return the range of each notebook's cells, by the notebook's label.

    If no cell opens a notebook, all the cells go under the label `first`.
    """
    starts = [(c.label, n + 1) for n, c in enumerate(cells) if c.label.startswith("notebook ")]
    ends = [start - 1 for _, start in starts[1:]] + [len(cells)]
    return {label: range(start, end) for (label, start), end in zip(starts or [(first, 0)], ends)}


def line_up(cells: Sequence[_Cell], given: Sequence[Landmark]) -> list[Slot]:
    """Match a notebook's cells with its starter's, and return all as slots in running order."""
    texts = [paragraph_digest(cell.source) for cell in cells]
    found = _match_cells(cells, texts, given)
    known = {_EMPTY, *(landmark.text for landmark in given)}
    labelled = {landmark.label: landmark.items.split() for landmark in given if landmark.label}
    slots, taken, start, last = list[Slot](), set(found.values()), 0, -1
    for end in [*sorted(found), len(cells)]:
        unmatched = range(last + 1, min((n for n in taken if n > last), default=len(given)))
        above = given[last].items.split() if last >= 0 else []
        slots += _fill_gap(range(start, end), unmatched, cells, given, above)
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


def _match_cells(
    cells: Sequence[_Cell], texts: list[str], given: Sequence[Landmark]
) -> dict[int, int]:
    """Map the index of each cell that is surely one of the starter's to its index in `given`.

    `texts` are the cells' digests. If the student copied a cell, the last copy is matched.
    """
    student_keys: list[object] = list(texts)
    starter_keys: list[object] = [
        (n,) if each.role == "answer" or each.text == _EMPTY else each.text
        for n, each in enumerate(given)
    ]
    holders: dict[str, list[int]] = {}
    for index, cell in enumerate(cells):
        holders.setdefault(cell.label, []).append(index)
    for number, landmark in enumerate(given):
        if landmark.label and (copies := holders.get(landmark.label)):
            same = [n for n in copies if texts[n] == landmark.text and landmark.role != "answer"]
            starter_keys[number] = student_keys[(same or copies)[-1]] = (number,)
    blocks = SequenceMatcher(
        None, student_keys[::-1], starter_keys[::-1], autojunk=False
    ).get_matching_blocks()
    found = {
        len(student_keys) - 1 - a - step: len(starter_keys) - 1 - b - step
        for a, b, size in blocks
        for step in range(size)
    }
    # A cell that was moved out of order is still known, if no other of the starter's is like it.
    places, counts, taken = (
        {k: n for n, k in enumerate(student_keys)},
        Counter(starter_keys),
        {*found.values()},
    )
    moved = (n for n, key in enumerate(starter_keys) if counts[key] == 1 and key in places)
    return {places[starter_keys[n]]: n for n in moved if n not in taken} | found


def _fill_gap(
    own: range,
    unmatched: range,
    cells: Sequence[_Cell],
    given: Sequence[Landmark],
    above: list[str],
) -> Iterator[Slot]:
    """Yield slots for the unmatched cells that lie between two matched ones.

    `own` are the student's cells there, `unmatched` the starter's, and `above` the written items of
    the matched cell above. If both have the same kinds of cell, they are paired in order. Otherwise
    the student's go just before the starter's first answer or test, or first if it has neither.
    """
    if [cells[n].kind for n in own] == [given[n].kind for n in unmatched if given[n].kind]:
        numbers = iter(own)
        for n in unmatched:
            yield Slot(
                next(numbers) if given[n].kind else None, n, items=(*given[n].items.split(),)
            )
        return
    items = tuple(
        dict.fromkeys([*above, *(item for n in unmatched for item in given[n].items.split())])
    )
    early = next((i for i, n in enumerate(unmatched) if given[n].role in ("answer", "test")), 0)
    yield from (Slot(None, n) for n in unmatched[:early])
    yield from (Slot(n, None, items=items) for n in own)
    yield from (Slot(None, n) for n in unmatched[early:])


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
