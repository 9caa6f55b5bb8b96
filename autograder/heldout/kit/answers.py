"""Telling a student's own text from the starter's, and finding the written answers in it.

An answer is all that the student put between its prompt or label and the starter's next heading,
and all that they put under a heading of their own with its title. Text that is in both places
belongs to both answers. Cells count for little, since students and exports merge and split them.
The grader and the notebook's hand-in list both use this, so it imports the standard library only.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, groupby, takewhile
from typing import Literal, NamedTuple

from heldout.messages import say

PLACEHOLDER = say("*Double-click and replace this line with your answer.*")

# A written item's name, with the title, answer label and placeholder that one starter gives it.
AnswerFrame = tuple[str, str, str, str]

# A heading, or lines up to the next blank line or heading.
PARAGRAPH = re.compile(r"^#{1,6} .*|^[^\S\n]*\S.*(?:\n(?!#{1,6} )[^\S\n]*\S.*)*", re.MULTILINE)
# A picture is the same whether it is attached or written out in the text.
_PICTURE_SOURCE = re.compile(r"(?:attachment:|data:image/)[^\s)\"'>]*")
# These are far more than a starter has in one cell or paragraph, so the excess is the student's.
_MAX_PARAGRAPHS, _MAX_GIVEN_LINES, _LONGEST_GIVEN = 2_000, 30, 10_000
_MAX_LOOKAHEAD = 50  # paragraphs below a heading that are read to tell whose heading it is
# What is left of a placeholder or a formula once its words are deleted.
_ONLY_MARKUP = re.compile(r"(?:[\s*_#$`]|<br ?/?>|&nbsp;)*")
# A heading or a bold opening. If `sentence` matches, the bold words only begin a sentence.
_TITLE = re.compile(
    r"#+ +(?P<heading>[^:：\n]{1,200})"
    r"|\*\*(?P<bold>[^:：*\n]{1,200})(?:[:：]\*\*|(?<=[.。])\*\*|\*\*(?P<sentence> *[^\s:：.。])?)"
)


def answer_marker(title: str) -> str:
    """Return the bold label that opens the cell for the written answer with this title."""
    return say("**Your answer ({title}):**", title=title)


def paragraph_digest(paragraph: str) -> str:
    """Return a short digest of a paragraph that ignores spacing and pictures' addresses.

    Exports and editors change both.
    """
    text = "".join(_PICTURE_SOURCE.sub("", paragraph).split())
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def paragraph_digests(texts: Iterable[str]) -> set[str]:
    """Return the digest of every paragraph in these texts."""
    return {paragraph_digest(paragraph) for text in texts for paragraph in PARAGRAPH.findall(text)}


@dataclass(frozen=True)
class Starter:
    """A description of the notebook that students were given, as plain data for JSON."""

    titles: Sequence[tuple[str, str]] = ()  # the name and title of each written item
    graded: Sequence[str] = ()  # the names of the tasks and questions
    paragraphs: str = ""  # the digest of each, with spaces between
    frames: Sequence[AnswerFrame] = ()  # of its translations, and of earlier starters
    data_files: Sequence[str] = ()  # the digest of each that was handed out with the notebook
    landmarks: Sequence[Sequence[str]] = ()  # the cells of an imported starter, which has no labels


class Passage(NamedTuple):
    """A cell, or a part of one that is all the starter's or all the student's."""

    cell: int  # from 0
    kind: str
    text: str
    own: bool  # the student wrote or changed it
    answer: str = ""  # the written item whose prompt or answer it is part of
    graded: bool = False  # it is the code of a task or question, or a check of one
    also: str = ""  # another item that it may answer, since the student put that title above it
    placeholder: bool = False  # it holds the line that the student was asked to replace


def split_cells(cells: Iterable[tuple[str, str]], starter: Starter) -> list[Passage]:
    """Split a notebook into passages, in order, given the kind and the source of each cell."""
    titles = tuple((name, title) for name, title in starter.titles)
    frames = tuple((name, title, label, blank) for name, title, label, blank in starter.frames)
    hashable = Starter(titles, tuple(starter.graded), starter.paragraphs, frames)
    return list(_cached_splitter(hashable).split(list(cells)))


def passages_under(passages: Iterable[Passage], name: str) -> list[Passage]:
    """Return the prompt of the written item `name`, and whatever the student put under it."""
    return [passage for passage in passages if name in (passage.answer, passage.also)]


def has_content(passage: Passage) -> bool:
    """Return whether a passage is the student's, and more than leftover Markdown punctuation."""
    return passage.own and not _ONLY_MARKUP.fullmatch(passage.text)


def is_answered(under: Sequence[Passage]) -> bool:
    """Return whether one item's passages hold an answer.

    Code below a placeholder that was never replaced is taken for scratch work.
    """
    untouched = any(passage.placeholder for passage in under)
    return any(has_content(p) and not (untouched and p.kind == "code") for p in under)


class _Span(NamedTuple):
    """A paragraph of a cell, or all of a code cell."""

    kind: Literal["own", "given", "heading", "label", "placeholder"]
    start: int
    end: int
    opens: str = ""  # the written item that it names
    cites: bool = False  # the name only begins a sentence, as in "**Exercise 1** says that"
    graded: bool = False


class _Splitter:
    """A splitter of notebooks into passages, for those that were begun from one starter."""

    def __init__(self, starter: Starter) -> None:
        self.given = frozenset(starter.paragraphs.split())
        current = [
            (name, title, answer_marker(title), PLACEHOLDER) for name, title in starter.titles
        ]
        frames = [
            frame for frame in (*starter.frames, *current) if frame[0] in dict(starter.titles)
        ]
        self.names = {normalised_title(title): name for name, title, _, _ in frames}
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
        self._cached_spans = lru_cache(maxsize=1024)(self._cell_spans)

    def split(self, cells: Sequence[tuple[str, str]]) -> Iterator[Passage]:
        """Yield the passages of a notebook, merging neighbouring spans that belong together."""
        spans: list[tuple[int, _Span]] = []
        for index, (kind, source) in enumerate(cells):
            find = self._cached_spans if len(source) < _LONGEST_GIVEN else self._cell_spans
            spans += [(index, span) for span in find(kind, source)]
        placed = _place_spans(spans, [source for _, source in cells])
        for (index, own, answer, also), group in groupby(placed, lambda place: place[1:]):
            run, (kind, source) = [place[0] for place in group], cells[index]
            text = source[run[0].start : run[-1].end]
            placeholder = any(span.kind == "placeholder" for span in run)
            yield Passage(index, kind, text, own, answer, run[0].graded, also, placeholder)

    def _cell_spans(self, kind: str, source: str) -> list[_Span]:
        """Return a cell's spans. A code cell is one span, unless it seems to be a prose cell."""
        spans = list(self._text_spans(source))
        if kind != "code" or not spans:
            return spans
        graded = bool(self.graded.search(source))
        # One key press turns a prompt, or the cell for its answer, into a code cell.
        if not (graded or spans[0].kind in ("own", "given") or source.startswith("# ")):
            return spans
        own = any(span.kind == "own" for span in spans)
        return [_Span("own" if own else "given", 0, len(source), graded=graded)]

    def _text_spans(self, text: str) -> Iterator[_Span]:
        """Yield a span for each answer label, placeholder and paragraph in `text`."""
        at = 0
        # Looking for the plain words first is many times faster.
        for frame in self.frame.finditer(text) if any(w in text for w in self.words) else ():
            yield from self._paragraph_spans(text, at, frame.start())
            opens = self.labels.get(frame[1], "")
            yield _Span("label" if opens else "placeholder", *frame.span(), opens)
            at = frame.end()
        yield from self._paragraph_spans(text, at, len(text))

    def _paragraph_spans(self, text: str, start: int, end: int) -> Iterator[_Span]:
        """Yield spans for the paragraphs of `text[start:end]`, marking whose text each is."""
        for count, found in enumerate(PARAGRAPH.finditer(text[start:end])):
            paragraph, at = found[0], start + found.start()
            if count == _MAX_PARAGRAPHS:
                yield _Span("own", at, end)
                return
            given = self._given_length(paragraph)
            named = self._item_named(paragraph)
            if given:
                yield _Span("heading" if paragraph[0] == "#" else "given", at, at + given, *named)
            if given < len(paragraph):
                yield _Span("own", at + given + bool(given), at + len(paragraph), *named)

    def _given_length(self, paragraph: str) -> int:
        """Return how many of a paragraph's first characters are the starter's.

        That may be only some, since a student may type on the very next line.
        """
        if len(paragraph) > _LONGEST_GIVEN:
            return 0
        if paragraph_digest(paragraph) in self.given:
            return len(paragraph)
        ends = [line.start() for line in re.finditer("\n", paragraph)][:_MAX_GIVEN_LINES]
        return next((n for n in reversed(ends) if paragraph_digest(paragraph[:n]) in self.given), 0)

    def _item_named(self, paragraph: str) -> tuple[str, bool]:
        """Return the item whose title opens the paragraph, and whether it is only being cited."""
        title = _TITLE.match(paragraph)
        if not title:
            return "", False
        name = self.names.get(normalised_title(title["heading"] or title["bold"]), "")
        return name, bool(title["sentence"])


def normalised_title(text: str) -> str:
    """Return a title without its case, spacing and punctuation, which students change."""
    return re.sub(r"[\W_]", "", text).casefold()


def _place_spans(
    spans: list[tuple[int, _Span]], sources: list[str]
) -> Iterator[tuple[_Span, int, bool, str, str]]:
    """Decide whose each span is, and which written items it belongs to.

    This yields each span with the `cell`, `own`, `answer` and `also` fields of its Passage.
    """
    # The starter's headings, and its labels and prompts that name an item.
    landmarks = {
        index: (span.kind, span.opens or sources[cell][span.start : span.end].strip())
        for index, (cell, span) in enumerate(spans)
        if span.kind == "heading" or (span.opens and span.kind != "own")
    }
    uses = Counter(landmarks.values())
    # The items last named by the starter, by the student's heading, and by the start of a sentence.
    prompted = titled = cited = ""
    quoting = False  # in the midst of an answer, the starter's words are quoted by the student
    for index, (cell, span) in enumerate(spans):
        is_first = index == 0 or spans[index - 1][0] != cell
        repeated = index in landmarks and uses[landmarks[index]] > 1
        # The student has copied one item's heading or label under another item's prompt.
        misplaced = repeated and bool(span.opens) and prompted not in ("", span.opens)
        kind, ahead = span.kind, spans[index : index + _MAX_LOOKAHEAD] if index in landmarks else []
        if kind == "heading" and not span.opens and not is_first and _is_above_own(ahead):
            kind = "given"
        elif kind == "heading" and (misplaced if span.opens else prompted or titled or cited):
            kind = "own" if _heads_only_own(ahead, repeated) else kind
        if kind == "heading" or (kind != "own" and span.opens and not misplaced):
            prompted, titled, cited = span.opens, "", ""
        elif span.opens:
            titled, cited = (titled, span.opens) if span.cites else (span.opens, "")
        if is_first or kind not in ("own", "given"):
            quoting = kind not in ("given", "heading")
        # A citation moves nothing. Only text that is in no answer is offered to the cited item.
        answer, also = prompted or titled, titled if prompted or titled else cited
        if span.graded:
            answer = also = ""
        own = kind == "own" or (kind == "given" and quoting and bool(answer or also))
        yield span, cell, own, answer, "" if also == answer else also


def _is_above_own(ahead: list[tuple[int, _Span]]) -> bool:
    """Return whether the first of these spans has the student's text next in its own cell."""
    return len(ahead) > 1 and ahead[1][0] == ahead[0][0] and ahead[1][1].kind == "own"


def _heads_only_own(ahead: list[tuple[int, _Span]], repeated: bool) -> bool:
    """Return whether the heading that opens `ahead` has only the student's text under it.

    Then the student typed it, though the starter has the same words. A heading with a cell to
    itself must also be `repeated`, since the starter may have such cells.
    """
    below = list(dropwhile(lambda pair: pair[1].kind == "heading" and not pair[1].opens, ahead[1:]))
    if not below or below[0][1].kind != "own" or below[0][1].graded:
        return False
    cell = below[0][0]
    body = takewhile(lambda pair: pair[0] == cell and pair[1].kind != "heading", below)
    is_own = all(span.kind in ("own", "placeholder") for _, span in body)
    return is_own and (repeated or cell == ahead[0][0])


@lru_cache(maxsize=16)
def _cached_splitter(starter: Starter) -> _Splitter:
    return _Splitter(starter)
