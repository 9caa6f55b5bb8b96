"""Turning a student's picture into a `data:` address, once it is known to be only a picture."""

import base64
import re
import string
from xml.etree import ElementTree

from heldout.notebook.model import Media

MAX_SVG_LENGTH = 8_000_000  # characters of base64

_BASE64 = f"{string.ascii_letters}{string.digits}+/=".encode()
# The first bytes decide, since a pasted photograph is often labelled as something it is not.
_SIGNATURES = {
    rb"\x89PNG": "png",
    rb"\xff\xd8\xff": "jpeg",
    rb"GIF8": "gif",
    rb"RIFF....WEBP": "webp",
    rb"....ftypavi[fs]": "avif",
    rb"BM": "bmp",
}

_SVG = "http://www.w3.org/2000/svg"
_SVG_ELEMENTS = frozenset(
    """svg g a defs use symbol path rect circle ellipse line polyline polygon text tspan textPath
    clipPath mask marker pattern linearGradient radialGradient stop image switch""".split()  # noqa: SIM905
)
_SVG_ATTRIBUTE = re.compile(
    r"id|d|[cdfr]?[xy][12]?|r|width|height|points|viewBox|preserveAspectRatio|transform|style"
    r"|opacity|offset|orient|ref[XY]|color|mask|display|visibility|dominant-baseline|\w+Units"
    r"|(fill|stroke|font|text|stop|clip|marker|gradient|pattern)[\w-]*"
)
# A value may have no quotes or escapes that could hide an address. A url() may name only a part of
# the same picture.
_SVG_VALUE = re.compile(r"(?is)(?!.*(?:url\((?!#)|image|script|src\())[\w\s#.,:;%()'+-]*")
_SVG_LINK = re.compile(r"#[\w.:-]+|data:image/(?:png|jpeg);base64,[\w\s+/=]*")


def picture_address(picture: Media) -> str | None:
    """Return a picture's `data:` address, or None if it is damaged or browsers can't show it.

    HEIC is one format that they can't.
    """
    data = picture.data.encode().translate(None, b" \t\r\n")
    if data.translate(None, _BASE64):
        return None
    try:
        start = base64.b64decode(data[:16])
        for signature, kind in _SIGNATURES.items():
            if re.match(signature, start, re.DOTALL):
                return f"data:image/{kind};base64,{data.decode()}"
        if picture.mime == "image/svg+xml" and len(data) <= MAX_SVG_LENGTH:
            drawing = base64.b64encode(_only_shapes(base64.b64decode(data).decode()))
            return f"data:image/svg+xml;base64,{drawing.decode()}"
    except (ValueError, ElementTree.ParseError, RecursionError):
        pass
    return None


def _only_shapes(svg: str) -> bytes:
    """Strip an SVG down to its shapes and text.

    It runs nothing inside <img>, but it could if a marker opened it in a tab of its own.
    """
    if "<!ENTITY" in svg or "<!ATTLIST" in svg:
        raise ValueError("declarations can make a small file huge")
    root = _safe_copy(ElementTree.fromstring(svg))
    if root is None or root.tag != "svg":
        raise ValueError("not an SVG")
    root.set("xmlns", _SVG)
    return ElementTree.tostring(root, encoding="unicode").encode()


def _safe_copy(element: ElementTree.Element) -> ElementTree.Element | None:
    """Copy an SVG element with only the allowed children and attributes, or return None."""
    name = element.tag.removeprefix(f"{{{_SVG}}}")
    if name not in _SVG_ELEMENTS:
        return None
    copy = ElementTree.Element("g" if name == "a" else name)
    copy.text, copy.tail = element.text, element.tail
    for key, value in element.items():
        if key.rpartition("}")[2] == "href" and _SVG_LINK.fullmatch(value):
            copy.set("href", value)
        elif _SVG_ATTRIBUTE.fullmatch(key) and _SVG_VALUE.fullmatch(value):
            copy.set(key, value)
    copy.extend([child for child in map(_safe_copy, element) if child is not None])
    return copy
