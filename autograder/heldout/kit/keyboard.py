"""Handling two typing slips as the grader does: unquoted letters, and full-width punctuation."""

import ast
import string
from collections.abc import Mapping
from typing import Any

from heldout.kit.display import card, ipython_shell, paragraph, show_block
from heldout.messages import say
from heldout.supported.characters import LOOKALIKE, lookalike_fault
from heldout.values.choice import quote_letter, quoted_if_letter


def watch_typing(checks: Mapping[str, Any]) -> None:
    """Install the IPython hooks for typing slips, once only, since the first cell may be rerun."""
    if ipython_shell() and not any(
        isinstance(t, _BareLetters) for t in ipython_shell().ast_transformers
    ):
        ipython_shell().ast_transformers.append(_BareLetters(checks))
        ipython_shell().events.register("post_run_cell", _explain_lookalike)


def _explain_lookalike(result: Any) -> None:
    """Explain a syntax error that comes from a character that only looks like ASCII.

    Python shows the character, but not why it is wrong or what to type instead.
    """
    error = getattr(result, "error_before_exec", None)
    if not (isinstance(error, SyntaxError) and error.text and error.offset):
        return
    # Python points at the character, or at a digit just before it.
    if found := LOOKALIKE.match(error.text[error.offset - 1 :].lstrip(string.digits)):
        fault = say("Line {line}: {fault}.", line=error.lineno, fault=lookalike_fault(found[0]))
        advice = say("Type code with an English keyboard. Strings and comments may hold anything.")
        show_block(card("HINT", fault, [paragraph(advice)]))


class _BareLetters(ast.NodeTransformer):
    """A transformer that has the kernel read `answer = b` as `answer = "b"`, like the grader."""

    def __init__(self, checks: Mapping[str, Any]) -> None:
        self.questions = checks["questions"]
        self.selfchecks = checks.get("selfchecks", {})

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        """Quote each bare letter that answers a question or a self-check in this cell."""
        for statement in cell.body:
            quote_letter(statement, self.questions)
            match statement:
                case ast.Expr(
                    ast.Call(ast.Attribute(attr="selfcheck"), [ast.Constant(name), answer]) as call
                ) if name in self.selfchecks:
                    call.args[1] = quoted_if_letter(answer, self.selfchecks[name]["choices"])
        return cell
