"""A student's Markdown, as a cell that nbgrader can show without running anything in it."""

import html
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin


def _math(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Left for MathJax, which nbgrader's pages load in its safe mode."""
    token = tokens[index]
    return f"{token.markup}{html.escape(token.content)}{token.markup}"


# This preset escapes HTML. Links and images stay text, so a page fetches nothing for a student.
_MARKDOWN = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
_MARKDOWN.use(dollarmath_plugin, allow_labels=False, double_inline=True)
for _rule in ("math_inline", "math_inline_double", "math_block"):
    _MARKDOWN.add_render_rule(_rule, _math)


def html_block(markup: str) -> str:
    """One line of HTML, which nbgrader's own Markdown filter passes through unread."""
    entities = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\"}
    return f"<div>{markup.translate(entities)}</div>"


def inert(markdown: str) -> str:
    return html_block(_MARKDOWN.render(markdown))
