"""TeX that MathJax typesets is typeset here too, and a bad command spoils only itself."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.views.formulas import mathml
from heldout.views.render import markdown_html
from tests.support import ROOT
from tests.views.answers import Parsed


def symbols(markup):
    """Return what the markup draws, without spaces or fonts."""
    return re.sub("[\\s\u2061-\u2064]", "", unicodedata.normalize("NFKC", Parsed(markup).text))


@pytest.mark.parametrize(
    ("tex", "drawn", "markup"),
    [
        (r"\mathop{\arg\min}\limits_h x", "argminhx", "<munder>"),
        (r"\mathop{\mathbb E}\nolimits_h", "Eh", "<msub>"),
        (r"\operatorname*{\mathbb E}_\mathbf{w}^n", "Ewn", "<mover>"),
        (r"\sum_{\substack{i \\ j}}", "∑ij", "</mtr><mtr>"),
        (r"{\large a} b", "ab", 'font-size:1.2rem"><mi>a</mi></mrow>'),
        (r"\textbf{a}", "a", "<b>a</b>"),
        (r"\pmb x", "x", "𝒙"),
        (r"\begin{alignat}{2} a &= b & c &= d \end{alignat}", "a=bc=d", "<mtable"),
        (r"\color{#f00} a", "a", "color:#f00"),
        (r"\textcolor[rgb]{0,.2,1}{a} b", "ab", 'color:rgb(0, 51, 255)"><mi>a</mi></mrow>'),
        (r"\left< a \right>", "⟨a⟩", "<mo>"),
        (r"\text{95% sure, n_1 & #2}", "95%sure,n_1&#2", "<mtext>"),
        ("a % a comment\n+ b", "a+b", "<mo>"),
        (r"\text{if \bf $a \text{ or $b$}$ holds}", "ifaorbholds", "<mi>b</mi>"),
        (r"\begin{aligned}[t] a \\[4pt] b \cr [c] \end{aligned}", "ab[c]", "</mtr><mtr>"),
        (r"\begin{align} \tag{1} a \\ b \tag*{c} \end{align}", "a(1)bc", "</mtr><mtr>"),
        (r"\begin{array}{@{}*{2}{r}p{1cm}} a & b & c \end{array}", "abc", "right"),
        (r"\underbrace{a \\ b}", "ab⏟", "</mtr><mtr>"),
        (r"\newcommand{\E}[2][S]{E_#1{#2x}} \let\e\alpha \E\e \E[T]y", "ESαxETyx", "<msub>"),
    ],
)
def test_what_mathjax_reads_is_typeset(tex, drawn, markup):
    page = markdown_html(f"$${tex}$$")
    assert symbols(page) == drawn and markup in page and "<merror" not in page


def test_every_formula_of_the_sample_proofs_is_typeset():
    page = markdown_html((ROOT / "benchmarks/proofs.md").read_text("utf-8"))
    assert page.count("<math") > 40 and 'class="tex"' not in page and "<merror" not in page


@pytest.mark.parametrize(
    ("row", "bad"),
    [
        (r"\nosuch{x}", r"\nosuch"),
        ("x^1^2", "^"),
        (r"\left( x", r"\left"),
        (r"x \right)", r"\right"),
        (r"\frac{x}", r"\frac"),
        (r"x \gdef", r"\gdef"),
        (r"x # y", "#"),
    ],
)
def test_a_bad_command_spoils_only_itself(row, bad):
    markup = mathml(rf"\begin{{align}} a &= \frac12 \\ b &= {row} \\ c &= d \end{{align}}", True)
    assert re.findall("<merror><mtext>(.*?)<", markup) == [bad]
    assert markup.count("<mtr") == 3 and "<mfrac" in markup and "x" in symbols(markup)


PIECES = r"""{ } ^ _ & \\ $ # [ ] < \ \left( \right) \frac \text{ \mathop{x} \limits \large \big
    \color{red} \begin{align} \end{align} \substack \nosuch \def \let \operatorname{ \pmb \over
    \begin{cases} \end{cases} \mathbf \sqrt \not \BADaa \BADppp"""


@given(st.lists(st.sampled_from(PIECES.split()), max_size=8), st.booleans())
def test_no_word_is_lost_whatever_surrounds_it(pieces, display):
    markup = mathml(" 甲 ".join(["", *pieces, ""]), display)
    # A formula that is not typeset is shown as its source.
    assert markup is None or symbols(markup).count("甲") == len(pieces) + 1
