"""Two TAs, each with a real browser and only its keyboard, and the real `heldout serve`."""

import re
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.chromium import needs_chromium
from tests.support import HELDOUT
from tests.term import WRITTEN, Class, command, refusal
from tests.web.samples import HW3

pytestmark = needs_chromium

COMMENT = "Which $k$ is meant?"


@contextmanager
def serving(*options, port=0):
    """The server, and all that it printed on starting."""
    arguments = [*HELDOUT, "serve", "out", "--port", str(port), *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "A new link" not in printed:
                printed += server.stdout.readline() or pytest.fail(printed)
            yield server, printed
        finally:
            server.kill()


class Keyboard:
    def __init__(self, browser, link, **device):
        self.page, self.errors = browser.new_context(**device).new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("dialog", lambda dialog: self.errors.append(dialog))
        self.page.goto(link)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, key, text):
        self.press(key)
        self.page.keyboard.type(text)

    def go(self, *keys):
        """Keys of which the last opens another page."""
        with self.page.expect_navigation():
            self.press(*keys)

    def save(self, *keys):
        self.press(*keys)
        self.page.wait_for_selector("body[aria-busy=false]")

    def sees(self, selector):
        return expect(self.page.locator(selector))

    @property
    def is_marking(self):
        return self.page.locator("#answer").count() > 0


def test_two_tas_mark_the_demo_class_and_a_kill_loses_nothing(ran, browser):
    assert re.search("(?m)heldout serve out$", command("demo", "--out", "out"))
    command("feedback", "out")
    with serving("--ta", "TA one", "--ta", "助教乙", "--by", "Instructor") as (server, printed):
        _, *links = re.findall(r"http\S+/link/\w+", printed)
        one, two = tas = [Keyboard(browser, link) for link in links]
        assert "link" not in one.page.url

        # The first question: a comment with a formula, which the other TA then reuses.
        one.go("1")
        two.go("1")
        one.press("1", "2")
        one.type("c", COMMENT)
        one.sees(".preview math").to_be_visible()
        one.save("Control+Enter")
        two.save("1", "2", "Enter")
        two.save("1", "2", "q", "Enter")
        two.save("3", "Enter")
        two.save("u")
        two.sees("#status").to_contain_text("Undone")

        # One edits the rubric while the other has an answer half marked.
        two.press("1", "2", "q")
        one.go("m")
        one.type("2", "0.5")
        one.press("Escape")
        one.type("a", "-0.25")
        one.type("Tab", "A line for staff alone.")
        one.save("Control+Enter")
        two.save("Enter")
        two.sees("#failure").to_contain_text("The rubric has changed")
        two.go("l")
        two.sees("output").to_have_text("1.5")
        two.sees("[name=comment]").to_have_value(COMMENT)
        two.save("Enter")

        for question, keys in (("1", "12q"), ("2", "f"), ("3", "3")):
            for ta in tas:
                ta.go("h")
                ta.go(question)
            while at_work := [ta for ta in tas if ta.is_marking]:
                assert len({ta.page.url for ta in at_work}) == len(at_work)
                for ta in at_work:
                    ta.press(*keys, "Enter")
                for ta in at_work:
                    ta.save()
                    ta.sees("#failure").to_be_hidden()
            one.go("b")
            one.save("Enter")

        # Credit for the largest group, without its first member. And one item is released.
        two.go("g")
        two.go("j", "Enter")
        two.press("j", "Space")
        two.type("p", "1.5")
        two.type("Tab", "Count both tails.")
        two.save("Control+Enter")
        one.go("3")
        one.go("m")
        one.save("3", "Tab", "Tab", "Space", "Control+Enter")
        one.sees("main").to_contain_text("1 of 3 released")
        assert not one.errors and not two.errors

        # A save that finds no server says so, keeps what was typed, and works after a restart.
        one.go("2")
        one.go("j", "Enter")
        server.kill()
        server.wait()
        one.type("c", "Typed while it was down.")
        one.save("Control+Enter")
        one.sees("#failure").to_contain_text("Not saved")
        one.sees("[name=comment]").to_have_value("Typed while it was down.")

    hw3, written = Class(), [f"s{number:02}" for number in range(1, 11)]
    with serving("--ta", "TA one", port=urlsplit(links[0]).port) as (server, printed):
        assert "/link/" not in printed
        rows, feedback = hw3.rows(), hw3.feedback()
        assert {rows[student]["written"] for student in written} == {"6.5"}
        assert {tuple(map(rows[student].get, WRITTEN)) for student in written} == {
            ("1.5", "4", "1")
        }
        assert (rows["s01"]["total"], rows["s11"]["total"]) == ("56.5", "0")
        adjusted = {
            student: row["adjustment"] for student, row in rows.items() if row["adjustment"]
        }
        assert adjusted == dict.fromkeys(["s04", "s05", "s06"], "1.5")
        assert {s for s, page in feedback.items() if "Count both tails." in page} == set(adjusted)
        assert sum("is meant?" in page for page in feedback.values()) == 9
        for page in map(feedback.get, written):
            assert "the bound is attained" in page and page.count("Marked:") == len(WRITTEN)
            assert not re.search("for staff alone|in sorted order|derived from the union", page)
        one.save("Control+Enter")
        one.sees("#status").to_contain_text("Saved: 4 / 4")
        server.terminate()
        assert "have every mark" in server.stdout.read() and server.wait() == 0
    assert sum("while it was down" in page for page in hw3.feedback().values()) == 1


def test_every_page_fits_a_phone_and_a_photograph_turns(hw3, browser):
    with serving() as (_, printed):
        link = re.search(r"http\S+/link/\w+", printed)[0]
        ta = Keyboard(browser, link, viewport={"width": 360, "height": 700}, is_mobile=True)
        ta.go("3")
        ta.save("i")
        pages = ["", "queue", "students", "student?student=s2", "log", "deadline", "attempts/4"]
        pages += ["code", "code/hoeffding_bound?group=one_sided_bound", "written/tweak"]
        for page in [*pages, *(f"written/tweak/{end}" for end in ("rubric", "blanks", 2, 3, 4))]:
            assert ta.page.goto(f"{link.split('/link/')[0]}{HW3}/{page}").ok
            assert ta.page.evaluate("document.documentElement.scrollWidth") == 360, page
        ta.sees("#answer img").to_have_js_property("naturalWidth", 360)
        ta.press("o")
        ta.sees("#answer img").to_have_js_property("naturalWidth", 480)
        assert not ta.errors


def test_what_serve_and_link_refuse(hw3):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal("serve", "out", "--port", taken.getsockname()[1])
    assert "holds no results" in refusal("serve", "nowhere")
    assert "give --url too" in refusal("serve", "out", "--host", "127.0.0.2")
    assert "JUPYTERHUB_SERVICE_NAME is not set" in refusal("serve", "out", "--hub")
    assert "--url is an address" in refusal("serve", "out", "--url", "marking.invalid/hw3")
    assert "no marker 'TA'" in refusal("link", "out", "TA", "--withdraw")
    assert "needs a name" in refusal("link", "out", "TA", " ")
    assert command("link", "out") == "Markers: none yet.\n"
