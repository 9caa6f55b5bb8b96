"""Every word of a model-written proof is drawn where a marker and its student can see it."""

import re

import pytest

from tests.chromium import needs_chromium
from tests.support import submission
from tests.term import Class, command, share_runner
from tests.web.test_browser import serving

pytestmark = needs_chromium

PROOF = r"""
\begin{align}
P(\exists h) &\le \sum_{\substack{h \in H \\ h \ne h^*}} P(A_h) && \text{FIRST} \\
&\le 2k e^{-2\gamma^2 m} && \text{SECOND}
\end{align}

\begin{align}
\varepsilon(\hat h) &\le \hat\varepsilon(\hat h) + \gamma \le \hat\varepsilon(h^*) + \gamma
\le \mathop{\min}\limits_{h \in H} \varepsilon(h) + 2\sqrt{\frac{1}{2m}\log\frac{2k}{\delta}}
+ \underbrace{\left< \pmb w, \pmb x \right>}_{\text{FIRST}} + a_1 + a_2 + a_3 + a_4 + a_5 + a_6
&& \text{SECOND} \tag{2}
\end{align}

$\text{FIRST}$, $\color{#f00}{\large x} \nosuch y$,
$a_1 + a_2 + a_3 + a_4 + a_5 + a_6 + a_7 + a_8 + a_9 + a_{10} + a_{11} \text{ SECOND}$
"""
WORDS = {
    "en": ("by the union bound", "I am 95% sure of this step"),
    "zh": ("由联合界可得", "对每个假设使用霍夫丁不等式"),
}
SCREENS = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 700}, "is_mobile": True},
}

# Returns what is wrong with each symbol or run of words: it is narrower than the same text on one
# line, no scrolling brings it into sight, or it is out of sight and nothing says so.
FAULTS = """prose => [...prose.querySelectorAll("mtext, mi, mn")].flatMap(token => {
  const text = token.textContent.trim(), range = document.createRange(), faults = [];
  if (!text) return [];
  range.selectNodeContents(token);
  const pen = document.createElement("canvas").getContext("2d"), style = getComputedStyle(token);
  pen.font = `${style.fontSize} ${style.fontFamily}`;
  const drawn = Math.min(token.getBoundingClientRect().width, range.getBoundingClientRect().width);
  if (text.length > 1 && drawn < 0.95 * pen.measureText(text).width) faults.push("is cut short");
  const clipping = [];
  for (let box = token.parentElement; box; box = box.parentElement) {
    if (getComputedStyle(box).overflowX != "visible") clipping.push(box);
    box.scrollLeft = 0;
  }
  const end = element => element.getBoundingClientRect().right;
  const hiding = clipping.find(box => end(token) > end(box) + 1);
  const look = hiding && getComputedStyle(hiding);
  if (look && (look.overflowX != "auto" || look.boxShadow == "none")) faults.push("has no cue");
  token.scrollIntoView({block: "center", inline: "center"});
  const {left, right, top, bottom} = token.getBoundingClientRect();
  for (const box of clipping.filter(box => prose.contains(box))) {
    const edge = box.getBoundingClientRect();
    const overlaps = [edge.left - left, right - edge.right, edge.top - top, bottom - edge.bottom];
    if (box.scrollTop || Math.max(...overlaps) > 1) faults.push("is clipped");
  }
  const seen = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  if (!token.closest("math").contains(seen)) faults.push("is covered or invisible");
  return faults.map(fault => `${text} ${fault}`);
})"""


@pytest.fixture(scope="module")
def served(runner, tmp_path_factory):
    """Yield a marker's link, and the folder of a class that has a student for each language."""
    folder = tmp_path_factory.mktemp("proofs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        share_runner(patch, runner)
        files = {
            f"{language}.ipynb": submission(
                language=language, tweak=PROOF.replace("FIRST", first).replace("SECOND", second)
            )
            for language, (first, second) in WORDS.items()
        }
        Class().hand_in("class", files)
        command("feedback", "out")
        with serving("--by", "Instructor") as (_, printed):
            yield re.search(r"http\S+/link/\w+", printed)[0], folder / "out"


def open_markers_page(page, link, words):
    page.goto(link)
    home = page.url.partition("/a/")[0].rstrip("/")
    for attempt in (1, 2):
        page.goto(f"{home}/a/hw3_learning_theory/written/tweak/{attempt}")
        if words in page.content().replace("&nbsp;", " "):
            return


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("reader", ["marker", "student"])
def test_no_part_of_a_formula_is_clipped_or_hidden(browser, served, reader, language, screen):
    link, out = served
    with browser.new_context(**SCREENS[screen]) as context:
        page = context.new_page()
        if reader == "marker":
            open_markers_page(page, link, WORDS[language][0])
        else:
            page.goto((out / f"feedback/{language}.html").as_uri())
        answer = page.locator(".prose", has_text=WORDS[language][0]).first
        words = [" ".join(text.split()) for text in answer.locator("mtext").all_text_contents()]
        assert [words.count(phrase) for phrase in WORDS[language]] == [3, 3]
        assert answer.evaluate(FAULTS) == []
        width = page.evaluate("document.documentElement.scrollWidth")
        assert width == SCREENS[screen]["viewport"]["width"]
