"""The frame of every page: one file, which fetches nothing and runs no script but ours."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from markupsafe import Markup

from heldout.views.markup import join, tag

HERE = Path(__file__).parent


@cache
def asset(name: str) -> Markup:
    return Markup((HERE / name).read_text(encoding="utf-8"))


def document(title: str, *body: str, style: str = "", script: str = "") -> bytes:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    if script:
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
    head = Markup(
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" content="{}">'
    ).format(policy)
    parts = (tag("title", title), tag("style", asset("page.css"), style), tag("main", *body))
    return join(head, *parts, tag("script", script) if script else "").encode()


def section(anchor: str, title: str, *children: str) -> Markup:
    return tag("section", tag("h2", title), *children, id=anchor)


def group_anchor(task: str, group: str) -> str:
    return f"{task}--{group.replace(' ', '-')}"
