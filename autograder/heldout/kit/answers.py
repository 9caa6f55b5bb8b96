"""Telling a student's own text from the starter's, and finding the written answers in it.

An answer is all that the student put between its prompt or label and the starter's next heading.
Cells count for little, since students and exports merge and split them. The grader and the
notebook's hand-in list both use this, so it imports the standard library only.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from heldout.messages import say

PLACEHOLDER = say("*Double-click and replace this line with your answer.*")

# A written item's name, and in one starter its title, and its answer's label and placeholder.
AnswerFrame = tuple[str, str, str, str]

# A heading, or lines up to the next blank line or heading.
PARAGRAPH = re.compile(r"^#{1,6} .*|^[^\S\n]*\S.*(?:\n(?!#{1,6} )[^\S\n]*\S.*)*", re.MULTILINE)
# A picture is the same whether it is attached or written out in the text.
_PICTURE_SOURCE = re.compile(r"(?:attachment:|data:image/)[^\s)\"'>]*")
# Far more than a starter has in one cell, or in one paragraph. The rest is the student's.
_MAX_PARAGRAPHS, _MAX_GIVEN_LINES, _LONGEST_GIVEN = 2_000, 30, 10_000


def answer_marker(title: str) -> str:
    return say("**Your answer ({title}):**", title=title)


def paragraph_print(paragraph: str) -> str:
    """A short digest. Exports and editors change spacing, so that is left out."""
    text = "".join(_PICTURE_SOURCE.sub("", paragraph).split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def paragraph_prints(texts: Iterable[str]) -> set[str]:
    return {paragraph_print(paragraph) for text in texts for paragraph in PARAGRAPH.findall(text)}


@dataclass(frozen=True)
class Starter:
    """What students were given. It is plain data, to be stored as JSON."""

    titles: Sequence[tuple[str, str]] = ()  # the name and title of each written item
    graded: Sequence[str] = ()  # the names of the tasks and questions
    paragraphs: str = ""  # the print of each, with spaces between
    frames: Sequence[AnswerFrame] = ()  # of its translations, and of earlier starters


class Passage(NamedTuple):
    """A cell, or a part of one that is all the starter's or all the student's."""

    cell: int  # from 0
    kind: str
    text: str
    own: bool  # the student wrote or changed it
    answer: str = ""  # the written item whose prompt or answer it is part of
    graded: bool = False  # it is the code of a task or question, or a check of one


def split_cells(cells: Iterable[tuple[str, str]], starter: Starter) -> list[Passage]:
    """A whole notebook in order, from the kind and the source of each cell."""
    titles = tuple((name, title) for name, title in starter.titles)
    frames = tuple((name, title, label, blank) for name, title, label, blank in starter.frames)
    hashable = Starter(titles, tuple(starter.graded), starter.paragraphs, frames)
    return list(_splitter(hashable).split(cells))


def is_answered(passages: Iterable[Passage], name: str) -> bool:
    """Whether the student put anything under this item's prompt or label."""
    return any(passage.own and passage.answer == name for passage in passages)


class _Span(NamedTuple):
    """A paragraph of a cell. A "frame" is an answer's label or placeholder."""

    kind: Literal["own", "given", "heading", "frame"]
    start: int
    end: int
    opens: str = ""  # the written item that it names


class _Splitter:
    """Splits notebooks that were begun from one starter."""

    def __init__(self, starter: Starter) -> None:
        self.given = frozenset(starter.paragraphs.split())
        current = [
            (name, title, answer_marker(title), PLACEHOLDER) for name, title in starter.titles
        ]
        frames = [
            frame for frame in (*starter.frames, *current) if frame[0] in dict(starter.titles)
        ]
        self.names = {_title_letters(title): name for name, title, _, _ in frames}
        self.labels = {label.strip("*:： "): name for name, _, label, _ in frames}
        blanks = {PLACEHOLDER, *(blank for _, _, _, blank in frames)}
        self.words = [*self.labels, *sorted(blank.strip("*") for blank in blanks)]
        words, closing = "|".join(map(re.escape, self.words)), r"(?: ?[:：])?\*{1,2}[:：]?|[:：]"
        self.frame = re.compile(rf"(?:^#+ +)?\*{{0,2}}({words})(?:{closing})?", re.MULTILINE)
        graded = "|".join(starter.graded) or "(?!)"
        calls = r"kit\.(?:check|selfcheck|summary|start)\("
        self.graded = re.compile(
            rf"^(?:(?:def|class) +(?:{graded})\b|(?:{graded}) *=|{calls})", re.MULTILINE
        )
        # Most cells are the same for the whole class.
        self._cached_runs = lru_cache(maxsize=1024)(self._runs)

    def split(self, cells: Iterable[tuple[str, str]]) -> Iterator[Passage]:
        answer = ""
        for index, (kind, source) in enumerate(cells):
            runs = self._cached_runs if len(source) < _LONGEST_GIVEN else self._runs
            for text, own, within, graded in runs(kind, source, answer):
                yield Passage(index, kind, text, own, "" if graded else within, graded)
                answer = within

    def _runs(self, kind: str, source: str, answer: str) -> list[tuple[str, bool, str, bool]]:
        """The text, `own`, `answer` and `graded` of each passage of one cell."""
        if kind == "code" and source.strip():
            graded = bool(self.graded.search(source))
            # One key press turns a prompt, or the cell for its answer, into a code cell.
            kinds = (span.kind for span in self._spans(source))
            first = next(kinds)
            if graded or first not in ("frame", "heading") or source.startswith("# "):
                own = first == "own" or "own" in kinds
                return [(source, own, answer, graded)]
        places = _place_spans(list(self._spans(source)), answer)
        runs = []
        for (own, within), run in groupby(places, key=lambda place: place[1:]):
            spans = [span for span, _, _ in run]
            runs.append((source[spans[0].start : spans[-1].end], own, within, False))
        return runs

    def _spans(self, text: str) -> Iterator[_Span]:
        at = 0
        # Looking for the plain words first is many times faster.
        for frame in self.frame.finditer(text) if any(w in text for w in self.words) else ():
            yield from self._paragraphs(text, at, frame.start())
            yield _Span("frame", *frame.span(), self.labels.get(frame[1], ""))
            at = frame.end()
        yield from self._paragraphs(text, at, len(text))

    def _paragraphs(self, text: str, start: int, end: int) -> Iterator[_Span]:
        for count, found in enumerate(PARAGRAPH.finditer(text[start:end])):
            paragraph, at = found[0], start + found.start()
            if count == _MAX_PARAGRAPHS:
                yield _Span("own", at, end)
                return
            given = self._given_length(paragraph)
            opens = self._item_named(paragraph)
            if given:
                yield _Span("heading" if paragraph[0] == "#" else "given", at, at + given, opens)
            if given < len(paragraph):
                yield _Span("own", at + given + bool(given), at + len(paragraph), opens)

    def _given_length(self, paragraph: str) -> int:
        """How much of it is the starter's: a student may type on the very next line."""
        if len(paragraph) > _LONGEST_GIVEN:
            return 0
        if paragraph_print(paragraph) in self.given:
            return len(paragraph)
        ends = [line.start() for line in re.finditer("\n", paragraph)][:_MAX_GIVEN_LINES]
        return next((n for n in reversed(ends) if paragraph_print(paragraph[:n]) in self.given), 0)

    def _item_named(self, paragraph: str) -> str:
        """The item whose title opens this heading or bold line, whatever its case and spacing."""
        title = re.match(r"#+ +([^:：\n]{1,200})|\*\*([^:：*\n]{1,200})[:：]?\*\*", paragraph)
        return self.names.get(_title_letters(title[1] or title[2]), "") if title else ""


def _title_letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _place_spans(spans: list[_Span], answer: str) -> Iterator[tuple[_Span, bool, str]]:
    """Each paragraph of a cell, whether it counts as the student's, and the answer that it is in.

    In the midst of an answer the starter's words are the student's, who is quoting them.
    """
    quoting = False
    for index, span in enumerate(spans):
        following = spans[index + 1].kind if index + 1 < len(spans) else "given"
        if span.kind == "heading" and (index == 0 or span.opens or following != "own"):
            answer, quoting = span.opens, False
            yield span, False, answer
        elif span.kind == "frame":
            answer, quoting = span.opens or answer, True
            yield span, False, answer
        else:
            answer = span.opens or answer
            quoting = quoting or (index == 0 and span.kind == "own")
            yield span, span.kind == "own" or (quoting and bool(answer)), answer


@lru_cache(maxsize=16)
def _splitter(starter: Starter) -> _Splitter:
    return _Splitter(starter)
