"""From a student's paste in real JupyterLab to what a marker sees."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.chromium import chromium, needs_chromium
from tests.platforms.nbgrader_course import NbgraderCourse, start_gradebook
from tests.support import notebook, saved, write_files
from tests.views.answers import picture, position

pytest.importorskip("nbgrader")
pytestmark = needs_chromium

NAME = "hw2_double_descent"
TYPED = "It costs \\$5.\n\\begin{align} a &\\le b \\\\\nc &\\le d \\end{align}\n\n"
# Otherwise JupyterLab asks the internet for news, updates and extensions.
OFFLINE = {
    "news_url": None,
    "extension_manager": "readonly",
    "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
}
COPY = """async (data) => {
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    const image = new Blob([bytes], { type: "image/png" });
    await navigator.clipboard.write([new ClipboardItem({ "image/png": image })]);
}"""


def answer_in_jupyterlab(page, server, file):
    page.goto(f"{server}lab/tree/{file}?token=test")
    cell = page.locator(".jp-MarkdownCell", has_text="Your answer (").first
    cell.locator(".jp-RenderedMarkdown").dblclick()
    cell.locator(".cm-content").press("Control+End")
    page.keyboard.type(TYPED)
    page.evaluate(COPY, picture("teal", size=(120, 80)))
    page.keyboard.press("Control+v")
    expect(cell).to_contain_text("attachment:")
    page.keyboard.press("Control+Enter")
    cell.locator("mjx-container").wait_for()
    cell.locator("img").wait_for()
    with page.expect_response(lambda got: got.request.method == "PUT" and file in got.url):
        page.keyboard.press("Control+s")
    return cell


def assert_shows_the_answer(answer):
    assert "It costs $5." in answer.inner_text()
    rows = answer.locator("math mtr")
    assert rows.all_text_contents() == ["a≤b", "c≤d"]
    first, second = (row.bounding_box() for row in rows.all())
    assert second["y"] >= first["y"] + first["height"] - 1 > first["y"]
    expect(answer.locator("img")).to_be_visible()
    expect(answer.locator("img")).to_have_js_property("naturalWidth", 120)


def test_a_pasted_picture_and_a_derivation_reach_the_report_and_formgrader(tmp_path):
    course, file = NbgraderCourse(tmp_path, NAME), f"{NAME}.ipynb"
    start_gradebook(course.root)
    made = notebook(NAME, tweak="")
    at = position(made, "tweak")
    # The answer goes to the top, since JupyterLab draws only the cells in view.
    cells = made["cells"]
    made["cells"] = cells[at - 1 : at + 1] + cells[: at - 1] + cells[at + 1 :]
    write_files(course.root, {file: saved(made)})
    settings = {"jupyter_server_config.json": json.dumps({"LabApp": OFFLINE}).encode()}
    write_files(tmp_path / "jupyter" / "CONFIG", settings)

    with course.jupyter(extensions={"jupyterlab": True}) as server, chromium() as browser:
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        page.set_default_timeout(180_000)
        page.route(re.compile("^https:"), lambda route: route.abort())  # formgrader's MathJax
        answer_in_jupyterlab(page, server, file).screenshot(path=tmp_path / "jupyterlab.png")

        course.place("s01", {file: (course.root / file).read_bytes()})
        course.heldout("grade", NAME, course.root / file, "--student=s01", "--out=results")
        course.run("autograde", NAME)
        with course.gradebook() as gradebook:
            work = gradebook.find_submission_notebook(NAME, NAME, "s01").id
        places = {
            "report": (tmp_path / "results/report/students/s01.html").as_uri(),
            "formgrader": f"{server}formgrader/submissions/{work}/?token=test",
        }
        for name, address in places.items():
            page.goto(address)
            answer = page.locator(".prose", has_text="It costs")
            assert_shows_the_answer(answer)
            answer.screenshot(path=tmp_path / f"{name}.png")
