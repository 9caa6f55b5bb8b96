"""Drawing a picture: in the notebook's language if a font has its characters, else in English.

`lab.py` draws in English, and its words are then replaced. matplotlib is imported only when
something is drawn, so that checks start quickly.
"""

import contextlib
import functools
import importlib
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.kit.guard import ONE_AT_A_TIME
from heldout.kit.language import lab_wording, translated
from heldout.messages import say

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]

_STYLE = {
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "lines.markersize": 4.5,
}

# matplotlib's own font. Its translation lists the fonts that suit a language, the best first.
_USUAL_FONT = say("DejaVu Sans")
# Unicode has no character here. A font that claims one draws a box for every character.
_NO_CHARACTER = "\u0378"
_FORMULA = re.compile(r"(?<!\\)\$.*?(?<!\\)\$")


@dataclass(frozen=True)
class Picture:
    """A drawn figure. It is empty if there is nothing to show."""

    png: bytes = b""
    lacks_font: bool = False  # no font has the translation's characters, so it is in English


def usual_float_errors() -> np.errstate:
    """Return a context with numpy's default handling of floating-point errors.

    `lab.py` counts on those defaults, which a student may have changed with `np.seterr`.
    """
    return np.errstate(all="warn", under="ignore")


def draw_picture(draw: Callable[[Any], None], size: tuple[float, float]) -> Picture:
    """Call `draw` on a new figure, translate its text, and return it as a PNG.

    It is dark on opaque white, so it is legible whatever the theme and the student's own style.
    """
    with ONE_AT_A_TIME, _matplotlib("style").context(["default", _STYLE]), usual_float_errors():
        figure = _matplotlib("figure").Figure(size, layout="constrained")
        draw(figure)
        lacks_font = not _translate_figure(figure)
        png = io.BytesIO()
        figure.savefig(png, format="png", bbox_inches="tight")
    return Picture(png.getvalue(), lacks_font)


def _matplotlib(part: str) -> Any:
    """Import and return a submodule of matplotlib."""
    return importlib.import_module(f"matplotlib.{part}")


def _translate_figure(figure: Any) -> bool:
    """Translate the text that `lab.py` marked. Return False if no font has its characters."""
    ticks = {axis: _tick_labels(axis) for axis in figure.findobj(_matplotlib("axis").Axis)}
    texts = {text: text.get_text() for text in figure.findobj(_matplotlib("text").Text)}
    drawn = {*texts.values(), *(label for labels in ticks.values() for label in labels.values())}
    wordings = {english: lab_wording(english) for english in drawn}
    needed = frozenset[str]().union(*map(_beyond_usual_font, wordings.values()))
    font = _font_with(needed, translated(_USUAL_FONT)) if needed else _USUAL_FONT
    translatable = any(english != wording for english, wording in wordings.items())
    if not font:
        wordings = {english: _within_usual_font(english) for english in drawn}
    for text, english in texts.items():
        text.set_text(wordings[english])
        if _beyond_usual_font(wordings[english]):
            text.set_fontfamily(_families(font, wordings[english]))
    for axis, labels in ticks.items():
        if any(wordings[label] != label or _beyond_usual_font(label) for label in labels.values()):
            _relabel(axis, {place: wordings[label] for place, label in labels.items()}, font)
    return bool(font) or not translatable


def _tick_labels(axis: Any) -> dict[float, str]:
    """Return the label of each of an axis's major ticks, by its position."""
    places = axis.get_majorticklocs()
    return dict(zip(places, axis.get_major_formatter().format_ticks(places)))


def _relabel(axis: Any, labels: dict[float, str], font: str) -> None:
    """Replace an axis's tick labels through its formatter, which remakes them at every draw."""
    axis.set_major_formatter(lambda place, _: labels.get(place, ""))
    if foreign := "".join(filter(_beyond_usual_font, labels.values())):
        axis.set_tick_params(labelfontfamily=_families(font, foreign))


def _families(font: str, text: str) -> list[str]:
    """Return the font families for a text, in order of preference.

    Digits and Latin letters keep the usual font, except in a text with a formula, where matplotlib
    uses only the first family.
    """
    return [font, str(_USUAL_FONT)] if _FORMULA.search(text) else [str(_USUAL_FONT), font]


def _beyond_usual_font(text: str) -> set[str]:
    """Return the characters that `text` would need from another font."""
    words = set(_FORMULA.sub("", text)) - {"\n"}
    lacking = {character for character in words if not _in_usual_font(character)}
    return words if lacking and _FORMULA.search(text) else lacking


def _within_usual_font(text: str) -> str:
    """Put "?" for each character that the usual font lacks, as in a student's own label."""
    return "".join(c if _in_usual_font(c) else "?" for c in text)


@functools.cache
def _in_usual_font(character: str) -> bool:
    manager = _matplotlib("font_manager")
    usual = manager.get_font(manager.findfont(str(_USUAL_FONT)))
    return character.isascii() or bool(usual.get_char_index(ord(character)))


@functools.cache
def _font_with(characters: frozenset[str], preferred: str) -> str:
    """Return the family of an installed font that has all these characters, or ""."""
    ranks = {name.strip(): rank for rank, name in enumerate(preferred.split(","))}

    def unsuitability(font: Any) -> tuple[int, bool, int]:
        """Return a sort key that puts preferred, upright and regular fonts first."""
        weight = font.weight if isinstance(font.weight, int) else 400
        return ranks.get(font.name, len(ranks)), font.style != "normal", abs(weight - 400)

    for fonts in _installed_fonts():
        for font in sorted(fonts, key=unsuitability):
            if _has_characters(font, characters):
                return _register_font(font)
    return ""


def _installed_fonts() -> Iterator[list[Any]]:
    """Yield the fonts that matplotlib has cached, and then any that were installed since."""
    manager = _matplotlib("font_manager")
    listed = manager.fontManager.ttflist
    yield listed
    count = len(listed)
    for path in sorted(set(manager.findSystemFonts()) - {font.fname for font in listed}):
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # not a font that it reads
            manager.fontManager.addfont(path)
    yield listed[count:]


def _has_characters(font: Any, characters: frozenset[str]) -> bool:
    """Return whether a font has real glyphs for all these characters."""
    # From matplotlib 3.11 on, each face of a collection is listed. Before, only the first is.
    face = {"face_index": font.index} if getattr(font, "index", 0) else {}
    try:
        glyph_of = _matplotlib("ft2font").FT2Font(font.fname, **face).get_char_index
    except (OSError, RuntimeError):  # removed since it was listed
        return False
    return not glyph_of(ord(_NO_CHARACTER)) and all(glyph_of(ord(c)) for c in characters)


def _register_font(font: Any) -> str:
    """Register a font under a new family name, and return that name.

    It is listed as both regular and bold, since matplotlib warns of a missing weight.
    """
    family, listed = f"{font.name} (kit)", _matplotlib("font_manager").fontManager.ttflist
    if all(other.name != family for other in listed):
        listed += [replace(font, name=family, weight=weight) for weight in (400, 700)]
    return family
