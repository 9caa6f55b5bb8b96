import msgspec
import pytest
from playwright.sync_api import expect

from heldout.views.student import Audience, student_page
from tests.chromium import needs_chromium
from tests.support import frozen, write_files
from tests.views.samples import MARKED_NAME, class_report

pytestmark = needs_chromium


@pytest.fixture
def page(browser, store):
    """The report. A script error, a blocked resource or a dialog fails the test."""
    page, trouble = browser.new_page(), []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda happening: trouble.append(happening))
    page.goto(store.report.as_uri())
    yield page
    page.close()
    assert not trouble


def listed(page):
    return page.locator("#grid tbody th a")


def test_markup_in_names_and_output_stays_text(page):
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1
    page.keyboard.press("/")
    page.keyboard.type("学生甲")
    expect(listed(page)).to_have_text([MARKED_NAME])
    listed(page).press("Enter")
    expect(page.locator("h1")).to_have_text(MARKED_NAME)
    for part in ("#task-sauer_bound", "#written"):
        expect(page.locator(part)).to_contain_text("<script>alert(1)</script>")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1


def test_from_the_biggest_group_to_a_student_and_back_by_keyboard(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press(*["Tab"] * 4)
    expect(page.locator(":focus")).to_have_text("2 students: one sided bound")
    press("Enter")
    group = page.locator("#hoeffding_bound--one_sided_bound")
    expect(group.get_by_text("Example:")).to_be_visible()
    press("Tab", "Tab", "Tab", "Enter")
    expect(listed(page)).to_have_text(["s02", "s03"])
    press("Tab", "ArrowDown")
    expect(listed(page)).to_have_text(["s03", "s02"])
    press("Tab", "Tab", "Enter")
    expect(page.locator("h1")).to_have_text("s03")
    expect(page.get_by_role("img")).to_be_visible()
    page.go_back()
    expect(listed(page)).to_have_text(["s03", "s02"])


def test_filters(page):
    for label, students in [("Needs a person", ["s04"]), ("Full marks", ["s01"]), ("Late", [])]:
        page.select_option("#show", label=label)
        expect(listed(page)).to_have_text(students)


def test_a_phone_never_scrolls_sideways(page, store):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (store.folder / "report").rglob("*.html"):
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_search_reaches_rows_that_a_large_class_does_not_show_at_first(page, store, tmp_path):
    large = tmp_path / "index.html"
    large.write_text(class_report([store.find("s02")] * 230, name="Étudiant A")[1])
    page.goto(large.as_uri())
    expect(listed(page)).to_have_count(200)
    page.fill("#search", "etudiant C0229")
    expect(listed(page)).to_have_text(["c0229"])
    page.fill("#search", "")
    page.click("#more")
    expect(listed(page)).to_have_count(230)


@pytest.fixture
def large_report(store, tmp_path):
    """A class of 230, of which the odd students lost points, with the pages of its last few."""
    grades = [store.find("s02" if number % 2 else "s01") for number in range(230)]
    files = {"index.html": class_report(grades, name="Étudiante Anonyme-Exemple")[1].encode()}
    for number in range(224, 230):
        grade = msgspec.structs.replace(grades[number], student=f"c{number:04}")
        made = student_page(grade, Audience(True, True), frozen().texts, None)
        files[f"students/{grade.student}.html"] = made
    write_files(tmp_path, files)
    return (tmp_path / "index.html").as_uri()


def test_going_back_keeps_the_place_in_a_large_class(page, large_report):
    page.goto(large_report)
    page.click("#more")
    for go_back in (page.go_back, lambda: page.get_by_text("Class report").click()):
        page.get_by_role("link", name="c0226").last.click()
        expect(page.locator("h1")).to_have_text("c0226")
        go_back()
        expect(page.locator(":focus")).to_have_text("c0226")
        expect(page.locator(":focus")).to_be_in_viewport()


def test_next_follows_the_filter_and_ends_at_the_report(page, large_report):
    page.goto(large_report)
    page.fill("#search", "c022")
    page.select_option("#show", label="Lost points")
    page.locator("#grid tr", has_text="c0225").locator(".wrong").click()
    expect(page.locator("#task-hoeffding_bound")).to_be_in_viewport()
    for key, student in [("n", "c0227"), ("p", "c0225"), ("n", "c0227"), ("n", "c0229")]:
        page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(student)
        page.wait_for_load_state()
    page.get_by_text("Next").click()
    expect(listed(page)).to_have_text([f"c022{digit}" for digit in "13579"])
    expect(page.locator(":focus")).to_have_text("c0229")


def test_a_phone_cuts_no_name_off(page, large_report):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(large_report)
    name = page.locator("#grid tbody th").first
    assert name.evaluate("cell => cell.scrollWidth <= cell.clientWidth && cell.clientWidth < 200")
