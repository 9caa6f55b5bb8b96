"""Building HTML so that text is escaped unless it is already markup."""

import re

from markupsafe import Markup, escape

from heldout.values.text import printable

_TEX = re.compile(r"([$\\]+)")


def _escaped(parts: tuple[str, ...]) -> str:
    return "".join([p if isinstance(p, Markup) else escape(printable(p)) for p in parts if p])


def join(*parts: str) -> Markup:
    return Markup(_escaped(parts))


def tag(name: str, /, *children: str, **attributes: str) -> Markup:
    """Write `class_` for class and `aria_label` for aria-label. Empty attributes are left out."""
    opening = name
    for key, value in attributes.items():
        if value:
            opening += f' {key.strip("_").replace("_", "-")}="{_escaped((value,))}"'
    return Markup(f"<{opening}>{_escaped(children)}</{name}>")


def prose(text: str) -> Markup:
    """Text that MathJax leaves alone: it skips <code>, so each delimiter goes inside one."""
    parts = _TEX.split(printable(text))
    return join(*(tag("code", part) if i % 2 else part for i, part in enumerate(parts)))


def paragraph(label: str, text: str, kind: str = "") -> Markup:
    """Nothing, if there is no text."""
    lead = join(tag("b", label), " ") if label else ""
    return tag("p", lead, prose(text), class_=kind) if text else Markup()
