"""Loading the Jinja templates that make all HTML. They escape every value that is not markup."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from heldout.locales import ENGINE_LOCALES
from heldout.messages import Message, joined, plural, say
from heldout.text import how_many
from heldout.values.text import printable
from heldout.views.compiled import CompiledTemplates
from heldout.views.language import spoken, translated
from heldout.views.wording import points, score_or_status

HERE = Path(__file__).parent
TEMPLATES = HERE / "templates"

_TEX = re.compile(r"[$\\]+")


def render(name: str, /, **values: object) -> str:
    """Render a template. `name` is a file of views/templates, or a path within the package."""
    return _environment().get_template(name).render(values)


@cache
def macros(name: str) -> Any:
    """Return the macros of a template, as functions that return markup."""
    return _environment().get_template(name).module


@cache
def asset(name: str) -> Markup:
    """Return the text of one of heldout's own style sheets or scripts."""
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


@cache
def sources_digest() -> bytes:
    """Return a digest of the code that draws pages, so that they are redrawn when it changes."""
    paths = sorted([*HERE.glob("*.py"), *TEMPLATES.iterdir(), *ENGINE_LOCALES.glob("*.po")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def group_anchor(task: str, group: str) -> str:
    """Return the HTML id of a failure group in the report."""
    return f"{task}--{group.replace(' ', '-')}"


@cache
def _policy(script: str) -> str:
    """Return a content security policy that lets a page fetch nothing and run only `script`."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    if not script:
        return policy
    return f"{policy}; {only_script(asset(script))}"


def only_script(script: str) -> str:
    """Return the part of a content security policy that lets this script run, and no other."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return f"script-src 'sha256-{digest}'"


def _literal(text: str) -> Markup:
    """Translate and escape text. TeX's delimiters go in <code>, which MathJax skips."""
    return Markup(_TEX.sub(r"<code>\g<0></code>", str(escape(printable(translated(text))))))


def _bold(text: str, part: str) -> Markup:
    """Return the translated text with `part` in bold, wherever the language has put it."""
    return _literal(text).replace(part, Markup("<b>{}</b>").format(part), 1)


def _for_output(value: object) -> object:
    """Translate a value that a template prints, and spell out its control characters."""
    if isinstance(value, Message):
        value = translated(value)
    return printable(value) if type(value) is str and not value.isprintable() else value


@cache
def _environment() -> Environment:
    """Return the one Jinja environment, with heldout's filters and global functions."""
    environment = Environment(
        loader=FileSystemLoader([TEMPLATES, HERE.parent]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_for_output,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=CompiledTemplates(sources_digest().hex()),
    )
    environment.filters.update(
        literal=_literal, bold=_bold, authored=lambda text: spoken().lookup(text)
    )
    environment.filters.update(number="{:g}".format, thousands="{:,}".format)
    environment.globals.update(asset=asset, policy=_policy, group_anchor=group_anchor, zip=zip)
    environment.globals.update(how_many=how_many, points=points, score_or_status=score_or_status)
    environment.globals.update(say=say, plural=plural, joined=joined, spoken=spoken)
    return environment
