"""A plot is in the notebook's language if a font has its characters, and otherwise in English.

The fonts are made here, so that it does not matter which ones the machine has.
"""

import logging
import string

import matplotlib
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection
from matplotlib import font_manager
from matplotlib.text import Text

from heldout.kit import pictures, say
from heldout.kit.language import set_language

pytestmark = pytest.mark.filterwarnings("error")

CHINESE = {
    "degree {d}": "{d} 次",
    "Errors of {model}": "{model}的误差²",
    "truth $f(x)$": "真实函数 $f(x)$",
    "bias": "偏差",
    "variance": "方差",
    "DejaVu Sans": "Best, Second",
}
HAN = "次的误差真实函数偏方"
ENGLISH = {"Errors of degree 3", "truth $f(x)$", "degree 3", "bias", "variance", "−1.0"}
TRANSLATED = {"3 次的误差²", "真实函数 $f(x)$", "3 次", "偏差", "方差", "−1.0"}


def make_font(name, characters, weight=400):
    """Like many Chinese fonts, it has no minus sign and no ²."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((0, 700)), pen.lineTo((700, 0)), pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "any"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters + string.printable[:95]), "any"))
    builder.setupGlyf(dict.fromkeys([".notdef", "any"], pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "any"], (800, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupOS2(usWeightClass=weight, sTypoAscender=800, sTypoDescender=-200)
    builder.setupPost()
    return builder.font


@pytest.fixture
def fonts(tmp_path, monkeypatch, caplog):
    """The system's font folder, which was empty when matplotlib made its list."""
    manager = font_manager.fontManager
    own = [font for font in manager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir())))
    set_language("zh", {"language": "zh", "messages": CHINESE})
    yield tmp_path
    set_language("en", {})
    pictures._font_with.cache_clear()
    manager._findfont_cached.cache_clear()
    assert [r.message for r in caplog.get_records("call") if r.levelno >= logging.WARNING] == []


def drawn(label=""):
    """The picture, and the families of each text in it. A missing glyph would be a warning."""
    figures = []

    def draw(figure):
        figures.append(figure)
        axes, model = figure.subplots(), say("degree {d}", d=3)
        axes.plot([say("bias"), say("variance")], [-1, 1], label=model)
        axes.set_title(say("Errors of {model}", model=model), weight="bold")
        axes.text(0, 0, say("truth $f(x)$"), style="italic")
        axes.set(xlabel=label, yticks=[-1, 0.5])
        axes.legend()

    picture = pictures.draw_picture(draw, (3, 2))
    texts = [text for text in figures[0].findobj(Text) if text.get_visible()]
    return picture, {text.get_text(): text.get_fontfamily() for text in texts}


def test_a_font_that_came_after_matplotlibs_list_is_found_and_no_setting_changes(fonts):
    (fonts / "broken.ttf").write_bytes(b"not a font")
    make_font("Medium", HAN, weight=500).save(fonts / "medium.ttf")
    before = dict.copy(matplotlib.rcParams)
    picture, texts = drawn()
    assert not picture.lacks_font and texts.keys() >= TRANSLATED
    assert texts.keys() & ENGLISH == {"−1.0"}
    assert dict.copy(matplotlib.rcParams) == before
    assert drawn()[0] == picture


def test_the_languages_own_choice_of_font_comes_first_even_in_a_collection(fonts):
    make_font("Any", HAN).save(fonts / "a.ttf")
    make_font("Best", HAN[:-1]).save(fonts / "b.ttf")
    collection = TTCollection()
    collection.fonts = [make_font("Second", HAN), make_font("Third", HAN)]
    collection.save(fonts / "c.ttc")
    assert drawn()[1]["偏差"] == ["DejaVu Sans", "Second (kit)"]


@pytest.mark.parametrize(
    "characters", ["", HAN[:-1], HAN + "\u0378"], ids=["none", "most", "boxes"]
)
def test_without_a_font_for_all_of_it_the_whole_plot_is_in_english(fonts, characters):
    make_font("Only", characters).save(fonts / "only.ttf")
    picture, texts = drawn()
    assert picture.lacks_font and texts.keys() >= ENGLISH
    set_language("en", {})
    assert drawn()[0] == pictures.Picture(picture.png, lacks_font=False)


def test_a_students_own_label_is_never_empty_boxes(fonts):
    set_language("en", {})
    assert "my ??" in drawn("my 函数")[1]
    pictures._font_with.cache_clear()
    make_font("Any", HAN).save(fonts / "a.ttf")
    assert drawn("my 函数")[1].keys() >= ENGLISH | {"my 函数"}
