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
from heldout.text import shown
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
        self.text_room, self.picture_room = medium.text_length, medium.picture_length
        self.full = False

    def html(self, cells: Iterable[Cell]) -> Markup:
        """Render the cells, with a notice in place of whatever there is no room for."""
        # The other two classes keep a platform's own MathJax from reading the text again.
        body = "".join(map(self._cell, cells))
        return Markup(body and f'<div class="prose tex2jax_ignore mathjax_ignore">{body}</div>')

    def _cell(self, cell: Cell) -> str:
        if cell.kind == "markdown":
            return self._text("text/markdown", translated(cell.source), cell.attachments)
        source = self._text("text/plain", cell.source)
        outputs = "".join(map(self._output, cell.outputs))
        if not outputs:
            return source
        # It was saved with the notebook, and could say anything: the grader did not produce it.
        caption = html.escape(translated(say("Output saved by the student")))
        return f'{source}<div class="output"><small>{caption}</small>{outputs}</div>'

    def _output(self, output: Media) -> str:
        if self.text_room < self.medium.text_length / 2:  # long logs must not crowd out the text
            self.text_room -= 100
            return _left_out(say("an output")) if self.text_room > 0 else self._the_rest()
        if output.mime.startswith("image/"):
            return self._picture(output, "output")
        if output.mime in ("text/plain", "text/html", "text/markdown", "text/latex"):
            return self._text(output.mime, output.data)
        return self._text("text/html", "")  # which says that it needs a running notebook

    def _text(self, mime: str, text: str, attachments: Sequence[Media] = ()) -> str:
        if self.text_room <= 0:
            return self._the_rest()
        if mime == "text/html":
            cell = markdown_cell(text)
            text, attachments = cell.source, cell.attachments
        kept = text[: min(MAX_CELL_LENGTH, self.text_room)]
        self.text_room -= len(kept) + 20
        rest = (
            _left_out(say("{n:,} more characters", n=len(text) - len(kept))) if kept != text else ""
        )
        convert = _cached_convert if len(kept) < _MAX_CACHED_LENGTH else _convert
        parts, effort = convert(kept, mime, self.medium.mathml, self.commands)
        self.text_room -= effort
        if mime == "text/html" and not parts:
            return _left_out(say("an output that needs a running notebook")) + rest
        pictures = {picture.name: picture for picture in attachments}
        filled = (p if isinstance(p, str) else self._attached(p, pictures) for p in parts)
        return "".join(filled) + rest

    def _the_rest(self) -> str:
        """Return the notice that the rest is left out, the first time only."""
        said, self.full = self.full, True
        return "" if said else _left_out(say("the rest, which is over the limit on length"))

    def _attached(self, image: "_Image", pictures: dict[str, Media]) -> str:
        """Render the attached picture that an <img> names, or a notice that it is missing."""
        name = image.address.removeprefix("attachment:").removeprefix("./")
        picture = pictures.get(name) or pictures.get(unquote(name))
        if picture is None:
            return _left_out(
                say("the picture {name}, of which there is no copy", name=shown(unquote(name)))
            )
        return self._picture(picture, image.label, image.width)

    def _picture(self, picture: Media, label: str, width: str = "") -> str:
        self.text_room -= 100  # for what is said of it
        if self.text_room <= 0:
            return self._the_rest()
        if len(picture.data) > self.picture_room:
            return _left_out(say("a picture that is too large to show here"))
        self.picture_room -= len(picture.data)
        address = picture_address(picture)
        if address is None:
            return _left_out(
                say("a picture that is damaged, or in a format that browsers do not show")
            )
        size = f' width="{width}"' if width else ""
        return f'<img src="{address}" alt="{html.escape(shown(label))}"{size}>'


def _effort(text: str) -> int:
    """Return the extra room to charge for links, formulas and tables, which are slow to render."""
    rows = text.split("\n") if "|" in text and "-" in text else [""]
    entries = len(rows) * max(row.count("|") for row in rows if "-" in row or not row)
    return 20 * sum(map(text.count, "[$\\")) + 5 * entries


def _left_out(what: str) -> str:
    notice = translated(say("[Not shown: {what}. See the submitted file.]", what=what))
    return f'<em class="left-out">{html.escape(notice)}</em>'


def _preformatted(text: str) -> str:
    plain = re.sub(r"\x1b\[[\d;]*m", "", text).strip("\n")  # a terminal's colours
    return f"<pre>{html.escape(printable(plain))}</pre>"


class _Image(NamedTuple):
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
    """Return a text's HTML in parts, and the extra room that rendering it uses up."""
    if mime == "text/plain":
        return [_preformatted(text)], 0
    return _parts(text, mime == "text/html", typeset, commands), _effort(text)


def _parts(text: str, is_html: bool, typeset: bool, commands: Commands) -> list[str | _Image]:
    """Return safe HTML with gaps for pictures, which may differ where students' text does not."""
    text = printable(text).replace("\ue000", "\ufffd")
    slots: dict[str, Formula | _Image] = {}
    markup = text if is_html else _from_markdown(text, slots)
    if markup is None or markup.count("<") > MAX_TAGS:
        return [_preformatted(text)]
    markup = _IMAGE_OR_LINK.sub(lambda tag: _lift_tag(tag, slots), markup)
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


def _lift(thing: Formula | _Image, slots: dict[str, Formula | _Image]) -> str:
    """Put a formula or a picture into a new slot, and return the slot's placeholder."""
    slot = _SLOT.format(len(slots))
    slots[slot] = thing
    return slot


def _from_markdown(text: str, slots: dict[str, Formula | _Image]) -> str | None:
    """Convert Markdown to HTML, or return None if it nests so deeply that some would be lost."""
    pieces, at = [], 0
    for formula in find_formulas(text):
        pieces += [text[at : formula.start], _lift(formula, slots)]
        at = formula.end
    parser = _markdown()
    tokens = parser.parse("".join([*pieces, text[at:]]).replace("\\\\$", "\\$"))
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        return None
    # A tag that would be dropped is shown as text, since it may be words: "a <b and c> d".
    return _OTHER_TAG.sub("&lt;", parser.renderer.render(tokens, parser.options, {}))


def _lift_tag(tag: re.Match[str], slots: dict[str, Formula | _Image]) -> str:
    """Turn a picture into a slot, and a link into plain text that states its address."""
    found = {name.lower(): html.unescape("".join(v)) for name, *v in _ATTRIBUTE.findall(tag[2])}
    if tag[1].lower() == "a":
        address = found.get("href", "#")
        return "" if address.startswith("#") else html.escape(f"[{shown(address, 300)}] ")
    width = re.match(r"[0-9]{1,4}%?", found.get("width", ""))
    label = _SLOT_OR_CODE.sub("", found.get("alt", "")) or "picture"
    return _lift(_Image(found.get("src", ""), label, width[0] if width else ""), slots)


@cache
def _markdown() -> "MarkdownIt":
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
