"""The manual's links lead somewhere, and it agrees with the commands."""

import re

import pytest
import typer
from markdown_it import MarkdownIt

from heldout.cli import app
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "examples/README.md"])
OPTIONS = {
    name: {
        word for p in command.params for word in p.opts + p.secondary_opts if word.startswith("--")
    }
    for name, command in typer.main.get_command(app).commands.items()
}
OPTION = r"--[a-z-]+"


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    headings = (text.content for tag, text in zip(parsed, parsed[1:]) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    for link in filter(None, (t.attrGet("href") or t.attrGet("src") for t in inline)):
        if not link.startswith("https://"):
            path, _, anchor = MarkdownIt().normalizeLinkText(link).partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_page_of_commands_has_each_with_all_its_options():
    listed = {}
    for section in (ROOT / "docs/commands.md").read_text(encoding="utf-8").split("\n## "):
        shared = "".join(re.findall(r"All of these take [^.]*", section))
        for name, options in re.findall(r"^\| `([a-z-]+)[^|]*\|([^|]*)\|", section, re.M):
            listed[name] = set(re.findall(OPTION, shared + options))
    assert listed == OPTIONS


def test_the_guides_use_only_commands_and_options_that_exist():
    for page in set(PAGES) - {ROOT / "CHANGELOG.md"}:
        text = page.read_text(encoding="utf-8")
        typed = re.findall(r"(?:`|^ {4}|^(?=.* --))heldout ([a-z][a-z-]*)([^`#\n]*)", text, re.M)
        for name, rest in typed:
            assert name in OPTIONS, f"{page.name}: {name}"
            if name != "pytest":  # which passes on any other
                assert set(re.findall(OPTION, rest)) <= OPTIONS[name], f"{page.name}: {name}{rest}"
