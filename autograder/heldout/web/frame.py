"""Drawing a page of the app. Its style and script are inside it, so there are no static files."""

from functools import cache
from pathlib import Path

from flask import request
from markupsafe import Markup

from heldout.views.page import asset, only_script, render
from heldout.views.render import markdown_html

_TEMPLATES = Path(__file__).with_name("templates")


def draw(template: str, /, **values: object) -> str:
    """Render a file of web/templates, with the app's style and script inside it."""
    return render(
        f"web/templates/{template}",
        style=asset("page.css") + asset("prose.css") + asset("overview.css") + _asset("app.css"),
        script=_asset("app.js"),
        root=request.script_root,  # the path that the app is served under, if any
        **{"markdown": markdown_html} | values,
    )


@cache
def content_policy() -> str:
    """Return the content security policy: only the app's script, no other site, no framing."""
    return (
        f"default-src 'none'; {only_script(_asset('app.js'))}; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "object-src 'self'; frame-src 'self'; frame-ancestors 'none'"
    )


@cache
def _asset(name: str) -> Markup:
    """Return the text of a style sheet or script in web/templates."""
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))
