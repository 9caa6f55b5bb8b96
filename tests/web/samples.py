"""A model-written class with one of everything, and a marker who uses the app without a browser."""

import base64
import io
import re

from bs4 import BeautifulSoup
from matplotlib.figure import Figure

from heldout.gradebook.links import add_link
from tests.support import notebook, saved
from tests.term import Class, work

HW3 = "/a/hw3_learning_theory"
LONG_NAME = "学生甲·乙丙丁戊己庚辛壬癸·子丑寅卯辰巳午未申酉戌亥"
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"
ODD_ID = 's/7 "&?#%20'
NAMES = {f"s{n}": f"Student {n}" for n in (1, 2, 3, 4, 5, 6, 8, 9)}
NAMES |= {"s2": LONG_NAME, "s3": MARKUP, ODD_ID: "学生乙"}


def photographed(size=(6, 8), dpi=60):
    """A notebook whose answer to `tweak` is a picture of a page."""
    figure, data = Figure(size, facecolor="#e9e2d0"), io.BytesIO()
    lines = ["Sort the points.", "1 empty run, n single points,", "and one run for each pair:"]
    for number, line in enumerate([*lines, "1 + n + n(n-1)/2", "1, 0, 1 is impossible, so d = 2"]):
        figure.text(0.1, 0.85 - 0.1 * number, line, size=20, style="italic", rotation=2, c="navy")
    figure.savefig(data, format="jpeg", dpi=dpi)
    made = notebook(tweak="![My page](attachment:page.jpg)")
    cell = next(cell for cell in made["cells"] if "attachment:page" in "".join(cell["source"]))
    cell["attachments"] = {"page.jpg": {"image/jpeg": base64.b64encode(data.getvalue()).decode()}}
    return saved(made)


def write_class(folder, photograph=None):
    """s1 to s3 fail alike, s5 has a blank and s6 two attempts. The others need a person."""
    hw3, roster = Class(folder / "out"), folder / "roster.csv"
    rows = (
        f'"{student.replace(chr(34), 2 * chr(34))}",{name}\n' for student, name in NAMES.items()
    )
    roster.write_text("id,name\n" + "".join(rows), encoding="utf-8")
    files = {
        "s1.ipynb": work(
            r"Words of one: there are $1 + n + \binom{n}{2}$ runs.", "one_sided_bound"
        ),
        "s2.ipynb": work("Words of two: 区间最多打散两个点，所以 $d = 2$。", "one_sided_bound"),
        "s3.ipynb": work(f"Words of three: {MARKUP}", "one_sided_bound"),
        "s4.ipynb": photograph or photographed(),
        "s5.ipynb": work(""),
        "s6.ipynb": work("Words of six, at first."),
        "s8.ipynb": work("Cut short.")[:999],
        "stranger.ipynb": work("Words of a stranger."),
    }
    hw3.hand_in(folder / "first", files, "--roster", roster)
    hw3.hand_in(folder / "second", {"s6.ipynb": work("Words of six, on second thoughts.")})
    return hw3


class Page:
    def __init__(self, response):
        self.status, self.html = response.status_code, response.text
        self.url = response.request.full_path.rstrip("?")
        self.soup = BeautifulSoup(
            re.sub("(?s)<(style|script)>.*?</\\1>", "", self.html), "html.parser"
        )

    def text(self, selector="main"):
        return " ".join(" ".join(part.get_text() for part in self.soup.select(selector)).split())

    def forms(self):
        return [Form(form) for form in self.soup.select("form[method=post]")]

    def form(self, action):
        """The first whose address has `action` in it."""
        return next(form for form in self.forms() if action in form.action)

    def link(self, words):
        return next(a["href"] for a in self.soup.select("a") if words in a.get_text())


class Form:
    """What a browser would send if the form's first button were pressed."""

    def __init__(self, element):
        self.element, self.action, self.fields = element, element["action"], {}
        for field in [*element.select("input, textarea, select"), *element.select("button[name]")]:
            is_off = field.get("type") in ("checkbox", "radio") and not field.has_attr("checked")
            is_other = field.name == "button" and field is not element.select_one("button")
            if not is_off and not is_other:
                self.fields.setdefault(field["name"], []).append(_value(field))


def _value(field):
    if field.name == "select":
        return field.option["value"]
    return field.get_text() if field.name == "textarea" else field.get("value", "")


class Marker:
    """Someone who has opened their link."""

    def __init__(self, app, site, name):
        self.client, self.site, self.name = app.test_client(), site, name
        self.secret = add_link(site.book, name)
        assert self.client.get(f"/link/{self.secret}").status_code == 303

    def open(self, address):
        """`address` is whole, or else within hw3."""
        address = address if address.startswith("/") else f"{HW3}/{address}"
        return Page(self.client.get(address, follow_redirects=True))

    def send(self, form, expect=200, **typed):
        response = self.client.post(form.action, data=form.fields | typed, follow_redirects=True)
        page = Page(response)
        assert page.status == expect, page.text()
        return page

    def student(self, student):
        return Page(self.client.get(f"{HW3}/student", query_string={"student": student}))

    def answer(self, student, item="tweak"):
        attempt = self.site.classroom("hw3_learning_theory").summaries[student].attempt
        return self.open(f"written/{item}/{attempt}")

    def mark(self, student, *lines, item="tweak", expect=200, **typed):
        return self.send(
            self.answer(student, item).form("/mark"), expect, line=list(lines), **typed
        )
