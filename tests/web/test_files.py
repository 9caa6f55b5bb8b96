"""The marking page shows all that a student handed in, wherever they put it."""

import base64
import random
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from heldout.web.app import create_app
from heldout.web.site import open_site
from tests.chromium import needs_chromium
from tests.notebook.samples import zipped
from tests.support import frozen, notebook, saved, submission
from tests.term import WRITTEN, Class, roster
from tests.views.answers import code, display, markdown, pdf, picture, position
from tests.web.samples import MARKUP, Marker
from tests.web.test_browser import Keyboard, serving

TITLES = {item.name: item.title for item in frozen().suite.written}
DOWNLOAD = ("application/octet-stream", "attachment")
SEEDS = 60


class Student:
    """Builds a model-written submission. Each `put_…` puts one thing where some student would."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        language = self.random.choice(["en", "zh"])
        self.main, self.second = (
            notebook(language=language, **dict.fromkeys(WRITTEN, "")) for _ in range(2)
        )
        self.hand_in_cell = self.main["cells"][-2]
        # The second notebook has the same code as the first, or none of its functions.
        self.same_code = self.random.random() < 0.5
        if not self.same_code:
            self.second["cells"] = [c for c in self.second["cells"] if c["cell_type"] != "code"]
        self.files = {}
        self.expected = {item: [] for item in WRITTEN}  # what the marker of each must find

    def scatter(self, count):
        for number in range(count):
            self.item, self.name = self.random.choice(WRITTEN), f"part {number}"
            self.other = self.random.choice([item for item in WRITTEN if item != self.item])
            self.made = self.random.choice([self.main, self.main, self.second])
            getattr(self, self.random.choice([n for n in dir(self) if n.startswith("put_")]))()
        return self

    def sentence(self):
        words = self.random.choice(["The bound holds for sample", "由联合界可得样本"])
        self.expected[self.item].append(f"{words} {self.random.getrandbits(40)}.")
        return self.expected[self.item][-1]

    def picture(self):
        self.expected[self.item].append(picture(tuple(self.random.randbytes(3))))
        return self.expected[self.item][-1]

    def cell(self):
        return self.random.choice(
            [
                lambda: markdown(self.sentence()),
                lambda: markdown(f"### Predict\n\n{self.sentence()}"),
                lambda: markdown(f"**{TITLES[self.other]}** says so.\n\n{self.sentence()}"),
                lambda: markdown("![](attachment:page)", page=self.picture()),
                lambda: markdown(f"![](data:image/png;base64,{self.picture()})"),
                lambda: {"cell_type": "raw", "source": self.sentence()},
                lambda: code(f"# {self.sentence()}"),
                lambda: code(self.sentence()),
                lambda: code("show()", display(image_png=self.picture())),
            ][: -2 if self.same_code else None]
        )()

    def insert(self, item, cell):
        self.made["cells"].insert(position(self.made, item) + 1, cell)

    def put_in_the_answers_cell(self):
        self.made["cells"][position(self.made, self.item)]["source"] += f"\n\n{self.sentence()}"

    def put_below_the_answers_cell(self):
        self.insert(self.item, self.cell())

    def put_at_the_top(self):
        self.made["cells"].insert(0, self.cell())

    def put_at_the_end(self):
        self.made["cells"].append(self.cell())

    def put_under_its_title_before_the_hand_in(self):
        at = self.made["cells"].index(self.hand_in_cell)
        self.made["cells"][at:at] = [markdown(f"## {TITLES[self.item]}"), self.cell()]

    def put_in_another_answer_under_its_title(self):
        form = self.random.choice(["### {}\n\n", "**{}** ", "**{}:** ", "{}: "])
        self.insert(self.other, markdown(form.format(TITLES[self.item]) + self.sentence()))

    def put_in_a_text_file(self):
        suffix = self.random.choice(["md", "txt", "tex", "html"])
        encoding = self.random.choice(["utf-8", "utf-8-sig", "utf-16"])
        self.files[f"{self.name}.{suffix}"] = f"Proof\r\n\r\n{self.sentence()}".encode(encoding)

    def put_in_a_script(self):
        self.files[f"{self.name}.py"] = f"x = 1\n# {self.sentence()}\ny = 2".encode()

    def put_in_a_notebook_of_its_own(self):
        self.files[f"{self.name}.ipynb"] = saved({"cells": [markdown(self.sentence())]})

    def put_in_a_pdf(self):
        self.files[f"{self.name}.pdf"] = f"%PDF-1.7 {self.sentence()}".encode()

    def put_in_a_picture_file(self):
        self.files[f"{self.name}.png"] = base64.b64decode(self.picture())
        if folder := self.random.choice(["", "./", "C:/Users/me/"]):
            self.insert(self.item, markdown(f'<img src="{folder}{self.name}.png">'))

    def handed_in(self):
        files = {"hw3.ipynb": saved(self.main), "hw3 (1).ipynb": saved(self.second), **self.files}
        return {"work.zip": zipped(files)} if self.random.random() < 0.3 else files


@pytest.fixture
def hand_in(ran):
    """Call it with each student's files by name, and it returns a marker of that class."""
    with ExitStack() as stack:

        def marker(**students):
            files = {f"{s}/{name}": data for s in students for name, data in students[s].items()}
            Class().hand_in("class", files, *roster(*students))
            site = stack.enter_context(open_site(Path("out")))
            return Marker(create_app(site), site, "TA one")

        yield marker


def shown(ta, page):
    """Return the words, pictures and PDFs that the page displays beside the marking form."""
    pictures = [image["src"] for image in page.soup.select("#answer img")]
    pdfs = [ta.client.get(pdf["data"]).text for pdf in page.soup.select("#answer object")]
    return " ".join([page.text("#answer"), *pictures, *pdfs])


def test_every_scattered_sentence_and_picture_is_on_the_markers_page(hand_in):
    students = {f"s{seed}": Student(seed).scatter(1 + seed % 12) for seed in range(SEEDS)}
    ta = hand_in(**{name: student.handed_in() for name, student in students.items()})
    for name, student in students.items():
        for item, expected in student.expected.items():
            page = shown(ta, ta.answer(name, item))
            assert [thing for thing in expected if thing not in page] == [], (name, item)
            assert not (expected and "Blank:" in page), (name, item)


def test_confirm_blanks_leaves_out_an_answer_that_may_be_in_a_file(hand_in):
    work = {"hw3.ipynb": submission(tweak="")}
    ta = hand_in(s1=work, s2=work | {"proofs.pdf": b"%PDF-1.7"})
    ta.send(ta.open("written/tweak/blanks").form("/confirm"))
    assert "gave 0" in ta.answer("s1").text() and "gave" not in ta.answer("s2").text("form")
    assert ta.open("written/tweak/next").url == ta.answer("s2").url


def test_the_marker_is_told_which_notebook_each_version_is_in(hand_in):
    draft, final = submission(tweak="A long, wrong draft."), submission(tweak="Right.")
    ta = hand_in(s1={"draft.ipynb": draft, "final.ipynb": final})
    ta.client.set_cookie(f"{ta.site.cookie}-names", "shown")
    page = ta.answer("s1").text("#answer")
    assert re.search("Version 1 of 2.*wrong draft.*Version 2 of 2.*Right", page)
    assert "Version 1 is in draft.ipynb. Version 2 is in final.ipynb." in page


def test_every_file_is_offered_without_its_name_and_none_can_run(hand_in):
    files = {
        "Ann Ames.ipynb": submission(),
        "Ann Ames.pdf": b"%PDF-1.7",
        "Ann Ames 2.pdf": f"<html>{MARKUP}".encode(),
        "Ann Ames.html": MARKUP.encode(),
        "Ann Ames.md": MARKUP.encode() + b"!",
        "Ann Ames.svg": b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>',
        "Ann Ames.docx": zipped({"word/document.xml": "My proof."}),
        "kit.py": b"# The starter's.",
    }
    ta = hand_in(s1={"Ann Ames.zip": zipped(files)})
    page = ta.answer("s1")
    assert "Ann" not in str(page.soup) and not page.soup.select("#answer :is(script, [onerror])")
    assert "It can't be shown here" in page.text("#handed-in")
    sent = [ta.client.get(link["href"]) for link in page.soup.select("#handed-in a")]
    assert {response.data for response in sent} == set(files.values())
    for response in sent:
        how = response.mimetype, response.headers["Content-Disposition"].partition(";")[0]
        is_pdf = response.data.startswith(b"%PDF")
        assert how == (("application/pdf", "inline") if is_pdf else DOWNLOAD)
        assert "Ann" not in str(response.headers)
    assert ta.client.get(page.link("File 1")[:-1]).status_code == 404
    ta.client.set_cookie(f"{ta.site.cookie}-names", "shown")
    assert all(name in ta.answer("s1").text("#handed-in") for name in files)


def test_past_the_limits_files_are_still_offered_and_logs_crowd_out_no_proof(hand_in):
    logs = {f"log {n}.txt": f"{n} ".encode() * 60_000 for n in range(12)}
    pdfs = {f"scan {n}.pdf": f"%PDF-1.7 {n}".encode() for n in range(12)}
    files = {"hw3.ipynb": submission(), **logs, **pdfs, "z.md": b"My proof."}
    page = hand_in(s1=files).answer("s1")
    assert "My proof." in page.text("#handed-in") and len(page.html) < 1_200_000
    assert len(page.soup.select("object")) == 10
    assert len({link["href"] for link in page.soup.select("#handed-in a")}) == len(files)


@needs_chromium
@pytest.mark.parametrize("width", [1280, 360])
def test_a_browser_draws_the_files_in_place(hand_in, browser, width):
    files = {"hw3.ipynb": submission(), "proofs.pdf": pdf("My proof.")}
    hand_in(s1=files | {"page.png": base64.b64decode(picture(size=(3000, 2000)))})
    with serving("--ta", "TA two") as (_, printed):
        link = re.search(r"http\S+/link/\w+", printed)[0]
        ta = Keyboard(browser, link, viewport={"width": width, "height": 700})
        ta.go("1")
        ta.sees("#handed-in img").to_have_js_property("naturalWidth", 3000)
        assert ta.page.evaluate("document.documentElement.scrollWidth") == width
        # The words for a browser with no viewer are displayed if the PDF is refused.
        ta.page.wait_for_load_state()
        assert any("/contents/" in frame.url for frame in ta.page.frames)
        ta.sees("#handed-in object p").to_be_hidden()
        ta.save("f", "Enter")
        ta.sees("#status").to_contain_text("Saved")
        assert not ta.errors
