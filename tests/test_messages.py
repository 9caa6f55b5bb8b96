"""Messages, catalogues, and the engine's own translations."""

import copy
import json
import pickle
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from heldout.cli import app
from heldout.course.folder import find_course
from heldout.errors import UserError
from heldout.locales import ENGINE_LOCALES, engine_po_files, read_catalogue
from heldout.locales.updating import engine_messages, messages_in, po_faults, update_po
from heldout.messages import Catalogue, joined, pack_message, plural, say, unpack_message

POLISH = Catalogue(
    "pl",
    {
        "{n} row": ["{n} wiersz", "{n} wiersze", "{n} wierszy"],
        "got {what} at {x:.2f}": ["przy {x:.2f}: {what}"],
        "{a}, {b}": ["{a} / {b}"],
    },
    "n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2",
)


def nested():
    rows = joined(plural("{n} row", "{n} rows", n) for n in (1, 3, 5))
    return "> " + say("got {what} at {x:.2f}", what=rows, x=0.5) + "!"


@pytest.mark.parametrize("path", sorted(ENGINE_LOCALES.glob("*.po")), ids=lambda path: path.name)
def test_the_engines_catalogue_is_whole(path):
    faults = po_faults(path, engine_messages())
    assert not faults, f"run 'heldout messages {path.stem} --engine', and translate what is new"


@pytest.mark.parametrize(
    "kept",
    [
        copy.deepcopy,
        lambda message: pickle.loads(pickle.dumps(message)),
        lambda message: unpack_message(json.loads(json.dumps(pack_message(message)))),
    ],
)
def test_a_message_is_english_until_it_is_translated(kept):
    message = kept(nested())
    assert message == Catalogue().translate(message) == "> got 1 row, 3 rows, 5 rows at 0.50!"
    assert POLISH.translate(message) == "> przy 0.50: 1 wiersz / 3 wiersze / 5 wierszy!"


def test_no_assignment_gives_another_meaning_to_a_message_of_the_engines():
    for folder in (each for f in find_course().assignments() for each in f.translations):
        engine = read_catalogue(folder.language, *engine_po_files(folder.language)).entries
        own = read_catalogue(folder.language, folder.messages).entries
        assert not [key for key in own if engine.get(key, own[key]) != own[key]], folder.name


def test_a_catalogue_is_parsed_again_only_when_it_changes(tmp_path):
    path = tmp_path / "fr.po"
    script = (
        "import pathlib, sys; from heldout.locales import read_catalogue; "
        "print(read_catalogue('fr', pathlib.Path(sys.argv[1])).lookup('a'), 'babel' in sys.modules)"
    )
    for word, expected in [("un", "un True"), ("un", "un False"), ("le", "le True")]:
        path.write_text(f'msgid "a"\nmsgstr "{word}"\n')
        printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
        assert printed.strip() == expected


def test_what_has_no_translation_stays_english():
    assert POLISH.translate(plural("{n} cat", "{n} cats", 2)) == "2 cats"
    assert POLISH.translate("{n} row") == "{n} row"


def test_chinese_has_spaces_only_beside_what_is_not_chinese():
    chinese = Catalogue("zh", {"is {x}.": ["是 {x} 吗"], "one": ["一个"]})
    assert chinese.translate(say("is {x}.", x=say("one"))) == "是一个吗"
    assert chinese.translate(say("is {x}.", x=3)) == "是 3 吗"


@pytest.mark.parametrize(("language", "count"), [("zh", 1), ("pl", 3)])
def test_a_plural_has_as_many_forms_as_its_language(tmp_path, language, count):
    for _ in range(2):
        update_po(tmp_path / "x.po", language, [("{n} row", "{n} rows")])
        assert (tmp_path / "x.po").read_text("utf-8").count("msgstr[") == count


def test_braces_in_values_and_formulas_are_only_text():
    message = say(r"$\hat{f}$ of {a} and {b!r}", a="{b!r} {0.__class__}", b="{a}")
    assert message == POLISH.translate(message) == r"$\hat{f}$ of {b!r} {0.__class__} and '{a}'"


def test_messages_are_found_inside_others_and_in_templates(tmp_path):
    (tmp_path / "a.py").write_text('say("A {x}", x=plural("{n} b", "{n} bs", 2)); say(name)')
    (tmp_path / "b.html").write_text('{{ say("C {x}", x=say("D")) }}{{ plural("e", "es", n) }}')
    found = messages_in(tmp_path.iterdir())
    assert found == ["A {x}", ("{n} b", "{n} bs"), "C {x}", "D", ("e", "es")]


def test_each_fault_of_a_catalogue_is_named_and_falls_back_to_english(tmp_path):
    path = tmp_path / "fr.po"
    path.write_text(
        'msgid "good {x}"\nmsgstr "bon {x}"\n\nmsgid "other {x}"\nmsgstr "autre {y}"\n\n'
        'msgid "empty"\nmsgstr ""\n\n#, fuzzy\nmsgid "guess"\nmsgstr "?"\n\n'
        'msgid "old"\nmsgstr "vieux"\n',
        "utf-8-sig",
        newline="\r\n",
    )
    assert po_faults(path, ["good {x}", "other {x}", "empty", "guess", "new"]) == [
        "'other {x}' has other placeholders than the English",
        "'empty' is not translated",
        "'guess' is marked fuzzy",
        "'new' is missing",
        "'old' is no longer used",
    ]
    assert read_catalogue("fr", path).entries == {"good {x}": ["bon {x}"], "old": ["vieux"]}


def test_updating_never_loses_a_translation(tmp_path):
    path = tmp_path / "fr.po"
    update_po(path, "fr", ["a", "b"], Catalogue("fr", {"a": ["à"], "b": ["bé"]}))
    first = path.read_bytes()
    update_po(path, "fr", ["a"])
    assert read_catalogue("fr", path).entries == {"a": ["à"]}
    update_po(path, "fr", ["b", "a"])
    assert path.read_bytes() == first


@pytest.mark.parametrize("data", [b'msgid "a"\nmsgstr "\xe0"\n', b"a list of words\n"])
def test_a_broken_catalogue_is_refused_by_name(tmp_path, data):
    (tmp_path / "fr.po").write_bytes(data)
    with pytest.raises(UserError, match="fr.po"):
        read_catalogue("fr", tmp_path / "fr.po")


def test_an_instructor_adds_a_language_in_their_own_course(tmp_path):
    result = CliRunner().invoke(app, ["messages", "pl", "--course", str(tmp_path)])
    assert result.exit_code == 0 and ": 0 of " in result.output
    path = tmp_path / "locales" / "pl.po"
    text = path.read_text("utf-8")
    assert "nplurals=3" in text
    path.write_text(text.replace('"{a}, {b}"\nmsgstr ""', '"{a}, {b}"\nmsgstr "{a}/{b}"'), "utf-8")
    polish = read_catalogue("pl", *engine_po_files("pl", tmp_path))
    assert polish.translate(joined("xyz")) == "x/y/z"
