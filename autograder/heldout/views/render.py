"""Rendering Markdown and notebook cells as Jupyter shows them, as HTML that is safe in any page.

This is the only renderer. It runs nothing, fetches nothing, and says so wherever it leaves
something out.

Formulas and pictures are lifted out and leave numbered slots. The rest goes through Markdown and
the sanitiser, and the slots are filled last. No attribute that the sanitiser keeps can hold a slot.
"""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import nh3
from markupsafe import Markup

from heldout.course.texts import Texts
from heldout.grading.answers import SplitNotebook
from heldout.messages import say
from heldout.notebook.cells import markdown_cell
from heldout.notebook.model import Cell, Media, Work
from heldout.text import printable_line
from heldout.values.text import printable
from heldout.views.formulas import Formula, find_formulas, mathml
from heldout.views.language import spoken, translated
from heldout.views.pictures import picture_address
from heldout.views.tex import Commands, defined_commands

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_CELL_LENGTH = 100_000  # characters of one cell or output
MAX_TAGS = 10_000  # in one cell or output; with more, it is shown as its source
_MAX_NESTING, _MAX_CACHED_LENGTH = 20, 10_000


@dataclass(frozen=True)
class Medium:
    """The limits of the place that shows the HTML, for one answer or one whole notebook."""

    mathml: bool = True  # if not, formulas are shown as their source
    text_length: int = 1_000_000  # characters
    picture_length: int = 100_000_000  # characters of base64: more than a notebook may hold


BROWSER = Medium()


def markdown_html(text: str, medium: Medium = BROWSER) -> Markup:
    """Render Markdown safely, whoever wrote it: a prompt, a rubric or a marker's comment."""
    short = len(text) < _MAX_CACHED_LENGTH
    return (_cached_markdown if short else _markdown_html)(text, medium, spoken().language)


def _markdown_html(text: str, medium: Medium, _language: str) -> Markup:
    """Render Markdown. `_language` is only for the cache's key, since notices are translated."""
    return cells_html([markdown_cell(text)], medium) if text.strip() else Markup()


_cached_markdown = lru_cache(maxsize=256)(_markdown_html)


def answer_html(work: Work, texts: Texts, name: str, medium: Medium = BROWSER) -> Markup:
    """Render the written answer `name` as its student saw it. It is empty if they wrote none."""
    notebook = SplitNotebook(work.cells, texts.starter, work.other_files)
    return cells_html(notebook.answer(name), medium, notebook.all_cells)


def cells_html(
    cells: Sequence[Cell], medium: Medium = BROWSER, notebook: Sequence[Cell] = ()
) -> Markup:
    """Render cells with pictures and outputs. Any cell of `notebook` may define TeX commands."""
    return Renderer(notebook or cells, medium).html(cells)


class Renderer:
    """A renderer for the cells of one notebook, which keeps them within the medium's limits."""

    def __init__(self, notebook: Iterable[Cell], medium: Medium = BROWSER) -> None:
        self.medium = medium
        prose = "\n".join([cell.source for cell in notebook if cell.kind == "markdown"])
        self.commands = defined_commands(prose)
        self.text_budget, self.picture_budget = medium.text_length, medium.picture_length
        self.has_shown_limit = False

    def html(self, cells: Iterable[Cell]) -> Markup:
        """Render the cells, with a notice in place of whatever there is no room for."""
        # The other two classes keep a platform's own MathJax from reading the text again.
        body = "".join(map(self._cell_html, cells))
        return Markup(body and f'<div class="prose tex2jax_ignore mathjax_ignore">{body}</div>')

    def _cell_html(self, cell: Cell) -> str:
        """Render one cell: Markdown with its pictures, or source with its saved outputs."""
        if cell.kind == "markdown":
            return self._text_html("text/markdown", translated(cell.source), cell.attachments)
        source = self._text_html("text/plain", cell.source)
        outputs = "".join(map(self._output_html, cell.outputs))
        if not outputs:
            return source
        # It was saved with the notebook, and could say anything: the grader did not produce it.
        caption = html.escape(translated(say("Output saved by the student")))
        return f'{source}<div class="output"><small>{caption}</small>{outputs}</div>'

    def _output_html(self, output: Media) -> str:
        """Render one saved output, or a notice once half of the budget for text is used."""
        if self.text_budget < self.medium.text_length / 2:  # long logs must not crowd out the text
            self.text_budget -= 100
            return (
                _omission_notice(say("an output")) if self.text_budget > 0 else self._limit_notice()
            )
        if output.mime.startswith("image/"):
            return self._picture_html(output, "output")
        if output.mime in ("text/plain", "text/html", "text/markdown", "text/latex"):
            return self._text_html(output.mime, output.data)
        return self._text_html("text/html", "")  # this says that it needs a running notebook

    def _text_html(self, mime: str, text: str, attachments: Sequence[Media] = ()) -> str:
        """Render text of a MIME type, cut to the limits, and charge it to the budget for text."""
        if self.text_budget <= 0:
            return self._limit_notice()
        if mime == "text/html":
            cell = markdown_cell(text)
            text, attachments = cell.source, cell.attachments
        kept = text[: min(MAX_CELL_LENGTH, self.text_budget)]
        self.text_budget -= len(kept) + 20
        rest = (
            _omission_notice(say("{n:,} more characters", n=len(text) - len(kept)))
            if kept != text
            else ""
        )
        convert = _cached_convert if len(kept) < _MAX_CACHED_LENGTH else _convert
        parts, cost = convert(kept, mime, self.medium.mathml, self.commands)
        self.text_budget -= cost
        if mime == "text/html" and not parts:
            return _omission_notice(say("an output that needs a running notebook")) + rest
        pictures = {picture.name: picture for picture in attachments}
        filled = (p if isinstance(p, str) else self._attachment_html(p, pictures) for p in parts)
        return "".join(filled) + rest

    def _limit_notice(self) -> str:
        """Return the notice that the rest is left out, the first time only."""
        said, self.has_shown_limit = self.has_shown_limit, True
        return "" if said else _omission_notice(say("the rest, which is over the limit on length"))

    def _attachment_html(self, image: "_Image", pictures: dict[str, Media]) -> str:
        """Render the attached picture that an <img> names, or a notice that it is missing."""
        name = image.address.removeprefix("attachment:").removeprefix("./")
        picture = pictures.get(name) or pictures.get(unquote(name))
        if picture is None:
            return _omission_notice(
                say(
                    "the picture {name}, of which there is no copy",
                    name=printable_line(unquote(name)),
                )
            )
        return self._picture_html(picture, image.label, image.width)

    def _picture_html(self, picture: Media, label: str, width: str = "") -> str:
        """Render a picture as an <img>, or a notice if it is too large or can't be shown."""
        self.text_budget -= 100  # for its tag or its notice
        if self.text_budget <= 0:
            return self._limit_notice()
        if len(picture.data) > self.picture_budget:
            return _omission_notice(say("a picture that is too large to show here"))
        self.picture_budget -= len(picture.data)
        address = picture_address(picture)
        if address is None:
            return _omission_notice(
                say("a picture that is damaged, or in a format that browsers do not show")
            )
        size = f' width="{width}"' if width else ""
        return f'<img src="{address}" alt="{html.escape(printable_line(label))}"{size}>'


def _rendering_cost(text: str) -> int:
    """Return how many extra characters to charge for slow parts: links, formulas and tables."""
    rows = text.split("\n") if "|" in text and "-" in text else [""]
    entries = len(rows) * max(row.count("|") for row in rows if "-" in row or not row)
    return 20 * sum(map(text.count, "[$\\")) + 5 * entries


def _omission_notice(what: str) -> str:
    """Return the HTML of a translated notice that `what` is not shown."""
    notice = translated(say("[Not shown: {what}. See the submitted file.]", what=what))
    return f'<em class="left-out">{html.escape(notice)}</em>'


def _preformatted(text: str) -> str:
    """Return text escaped inside <pre>, without a terminal's colour codes."""
    plain = re.sub(r"\x1b\[[\d;]*m", "", text).strip("\n")  # a terminal's colours
    return f"<pre>{html.escape(printable(plain))}</pre>"


class _Image(NamedTuple):
    """The attributes of an <img> that was lifted out of the text, to be filled in later."""

    address: str
    label: str
    width: str


_SLOT = "\ue000{}\ue001"
_SLOT_OR_CODE = re.compile("(\ue000[0-9]{1,6}\ue001|</?(?:pre|code)\\b)")
_TAGS = """p div span br hr h1 h2 h3 h4 h5 h6 blockquote pre code kbd samp tt var b strong i em u s
    del ins strike mark small big sub sup font center ul ol li dl dt dd table caption thead tbody
    tfoot tr th td details summary figure figcaption abbr cite q"""
_KNOWN_TAG = rf"/?(?:{'|'.join(_TAGS.split())}|a|img)(?=[\s/>])[^<>]*>"
_OTHER_TAG = re.compile(rf"<(?!{_KNOWN_TAG})", re.IGNORECASE)
_IMAGE_OR_LINK = re.compile(r"<(img|a)\s([^<>]*)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")


def _convert(
    text: str, mime: str, typeset: bool, commands: Commands
) -> tuple[list[str | _Image], int]:
    """Return a text's HTML in parts, and how many extra characters to charge for it."""
    if mime == "text/plain":
        return [_preformatted(text)], 0
    return _sanitised_parts(text, mime == "text/html", typeset, commands), _rendering_cost(text)


def _sanitised_parts(
    text: str, is_html: bool, typeset: bool, commands: Commands
) -> list[str | _Image]:
    """Convert Markdown or HTML to pieces of safe HTML, with an _Image in place of each picture.

    Pictures are left for the caller, since they may differ between students whose text is the same.
    """
    text = printable(text).replace("\ue000", "\ufffd")
    slots: dict[str, Formula | _Image] = {}
    markup = text if is_html else _from_markdown(text, slots)
    if markup is None or markup.count("<") > MAX_TAGS:
        return [_preformatted(text)]
    markup = _IMAGE_OR_LINK.sub(lambda tag: _replace_image_or_link(tag, slots), markup)
    # A notebook's headings rank below those of the page that shows it.
    markup = re.sub(r"<(/?)h[1-4]\b", r"<\1h5", _cleaner().clean(markup))
    if is_html and not markup.strip():
        return []
    parts: list[str | _Image] = []
    in_code = 0
    for part in _SLOT_OR_CODE.split(markup):
        slot = slots.pop(part, None)
        if isinstance(slot, Formula):
            source = html.escape(text[slot.start : slot.end])
            typed = mathml(slot.tex, slot.display, commands) if typeset and not in_code else None
            unset = source if in_code else f'<code class="tex">{source}</code>'
            parts.append(unset if typed is None else typed)
        else:
            in_code += (part in ("<pre", "<code")) - (part in ("</pre", "</code"))
            parts.append(slot or printable(part))
    return parts if any(isinstance(p, _Image) for p in parts) else ["".join(map(str, parts))]


_cached_convert = lru_cache(maxsize=1024)(_convert)  # most cells are the same for the whole class


def _to_slot(thing: Formula | _Image, slots: dict[str, Formula | _Image]) -> str:
    """Put a formula or a picture into a new slot, and return the slot's placeholder."""
    slot = _SLOT.format(len(slots))
    slots[slot] = thing
    return slot


def _from_markdown(text: str, slots: dict[str, Formula | _Image]) -> str | None:
    """Convert Markdown to HTML, or return None if it nests so deeply that some would be lost."""
    pieces, at = [], 0
    for formula in find_formulas(text):
        pieces += [text[at : formula.start], _to_slot(formula, slots)]
        at = formula.end
    parser = _markdown_parser()
    tokens = parser.parse("".join([*pieces, text[at:]]).replace("\\\\$", "\\$"))
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        return None
    # A tag that would be dropped is shown as text, since it may be words: "a <b and c> d".
    return _OTHER_TAG.sub("&lt;", parser.renderer.render(tokens, parser.options, {}))


def _replace_image_or_link(tag: re.Match[str], slots: dict[str, Formula | _Image]) -> str:
    """Turn a picture into a slot, and a link into plain text that states its address."""
    found = {name.lower(): html.unescape("".join(v)) for name, *v in _ATTRIBUTE.findall(tag[2])}
    if tag[1].lower() == "a":
        address = found.get("href", "#")
        return "" if address.startswith("#") else html.escape(f"[{printable_line(address, 300)}] ")
    width = re.match(r"[0-9]{1,4}%?", found.get("width", ""))
    label = _SLOT_OR_CODE.sub("", found.get("alt", "")) or "picture"
    return _to_slot(_Image(found.get("src", ""), label, width[0] if width else ""), slots)


@cache
def _markdown_parser() -> "MarkdownIt":
    """Return the shared Markdown parser, which allows HTML and limits nesting."""
    from markdown_it import MarkdownIt  # slow to import, and many pages have no Markdown

    def short_addresses(state: Any) -> None:
        """Cut long addresses, since one that is used many times would make a small cell huge."""
        for token in (child for block in state.tokens for child in block.children or ()):
            token.attrs = {key: str(value)[:1000] for key, value in token.attrs.items()}

    parser = MarkdownIt("js-default", {"html": True, "maxNesting": _MAX_NESTING})
    parser.core.ruler.push("short_addresses", short_addresses)
    return parser


def _plain_value(_tag: str, _attribute: str, value: str) -> str | None:
    """Keep an attribute only if it has no bracket, slash or quote, and so no address or slot."""
    return value if re.fullmatch(r"[A-Za-z0-9 #:;.%-]{0,200}", value) else None


@cache
def _cleaner() -> nh3.Cleaner:
    """Return the HTML sanitiser, which keeps only harmless tags, attributes and styles."""
    cell = {"colspan", "rowspan"}
    return nh3.Cleaner(
        tags=set(_TAGS.split()),
        clean_content_tags={"script", "style", "svg", "button"},
        attributes={
            "*": {"style", "align"},
            "td": cell,
            "th": cell,
            "ol": {"start"},
            "font": {"color"},
            "details": {"open"},
        },
        attribute_filter=_plain_value,
        filter_style_properties={"color", "text-align", "font-weight", "font-style"},
    )
