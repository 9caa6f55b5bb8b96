"""The app as a hurried marker uses it: undoing, second looks, the queue and searching."""

import io
from pathlib import Path

import pytest

from heldout.gradebook.links import withdraw_link
from tests.support import mistaken, submission
from tests.term import command, sheet, work
from tests.web.test_groups import credit
from tests.web.test_written import edit, mark_of


def undo(marker, words, expect=200):
    """Press Undo on the oldest line of the log that has those words."""
    log = marker.open("log")
    line = next(li for li in reversed(log.soup.select("main ol > li")) if words in li.get_text())
    return marker.send(log.form("/log/undo"), expect, change=line.select_one("button")["value"])


def test_undoing_an_edit_that_a_later_one_replaced_is_refused_with_the_reason(ta):
    edit(ta, points_1=0.5)
    edit(ta, text_2="Reworded.")
    assert "has replaced it" in undo(ta, "the rubric of tweak", 400).text()


def test_undoing_an_item_shows_the_marks_that_move(ta, other, views):
    edit(ta, points_new1=1, text_new1="A new item.")
    other.mark("s1", 1, 4)
    assert "s1 tweak 2 -> 1" in undo(ta, "the rubric of tweak").text("#status")
    assert mark_of(views(), "s1")["points"] == 1


def test_the_log_undoes_an_import_and_keeps_the_words_of_its_time(ta, hw3, views):
    ta.mark("s1", 1)
    edit(ta, points_1=0.5)
    credit(ta, points=1, comment="One tail.")
    log = ta.open("log").text()
    assert "1 / 3 for answer" in log and "tweak is 1 for s1" in ta.student("s1").text()
    assert "in the group 'one sided bound'" in ta.student("s1").text()
    undo(ta, "came from second")
    assert views().result("s6")["attempt"] == 6


def test_enter_alone_saves_nothing_on_a_changed_answer(ta, hw3):
    ta.mark("s1", 1, 2, comment="Good.")
    hw3.hand_in_file("s1.ipynb", work("I do not know.", "one_sided_bound"))
    page = ta.answer("s1")
    assert "Tick an item" in ta.send(page.form("/mark"), 400).text()
    assert "Good." not in page.text("textarea") and hw3.flags("s1") == ["changed"]


@pytest.mark.parametrize(("language", "words"), [("en", "adjustment"), ("zh", "批改者的调整")])
def test_an_adjustment_is_a_line_of_the_feedback(ta, hw3, views, language, words):
    hw3.hand_in_file("s9.ipynb", submission(language=language, tweak="Nine."))
    ta.mark("s9", 1, extra=0.5)
    edit(ta, release=1)
    assert words in views().feedback()["s9"] and "+0.5" in hw3.feedback()["s9"]


def test_a_regrade_is_answered_and_its_points_set_in_one_form(ta, hw3, views):
    ta.send(ta.student("s1").form("/request"), item="tweak", reason="Look again.")
    assert "still open: s1" in command("export", "out", hw3_sheet())
    ta.send(ta.student("s1").form("/reply"), text="You are right.", points=3)
    assert mark_of(views(), "s1")["points"] == 3
    assert hw3.result("s1")["replies"] == [["tweak", "You are right."]]


def hw3_sheet():
    return sheet("id", "s1", "s9")[1]


def test_an_undone_marks_comment_is_back_in_the_box(ta):
    page = ta.mark("s1", 1, comment="Half of it.")
    assert ta.send(page.form("/undo")).text("textarea") == "Half of it."


def test_a_withdrawn_markers_answer_is_handed_out(ta, other, site):
    held = ta.open("written/tweak/next").url
    withdraw_link(site.book, ta.name)
    assert other.open("written/tweak/next").url == held


@pytest.mark.parametrize(
    ("query", "student"),
    [("Ann Ames", "71"), ("张三", "72"), ("nunez", "73"), ("2027001", "71"), ("AMES, a", "71")],
)
def test_the_search_finds_names_in_any_order_and_student_numbers(ta, hw3, query, student):
    rows = ['"Ames, Ann",71,2027001,a', '"张, 三",72,2027002,b', "José Núñez,73,2027003,c"]
    hw3.grade(*sheet("Student,ID,SIS User ID,SIS Login ID", *rows))
    found = ta.open(f"students?q={query}").soup.select("main tr .id")
    assert [each.get_text() for each in found] == [student]


def test_the_export_preview_has_an_address_and_says_why_nobody_gets_zero(ta):
    upload = io.BytesIO(Path(hw3_sheet()).read_bytes()), "sheet.csv"
    page = ta.send(ta.open("export").form("/fill"), sheet=upload)
    page = ta.send(page.form("/fill"), zero_missing="on")
    assert "whose these files are: stranger" in page.text()
    assert ta.open(page.url).text() == page.text()
    assert "whose these files are: stranger" in ta.open("term?zero_missing=on").text()


def test_a_download_is_recorded_and_a_later_move_is_in_the_queue(ta, hw3):
    hw3.decide("adjust", "s1", "total", 45)
    upload = io.BytesIO(Path(hw3_sheet()).read_bytes()), "sheet.csv"
    form = ta.send(ta.open("export").form("/fill"), sheet=upload).form("/fill")
    ta.client.post(form.action, data=form.fields | {"give": "sheet", "leave_out": "on"})
    hw3.decide("adjust", "s1", "total", 46)
    assert "exported as 45, and now 46" in ta.open("queue").text()


def test_each_comment_keeps_its_key(ta):
    def keys():
        buttons = ta.answer("s6").soup.select("[data-comment][data-key]")
        return {button["data-key"]: button["data-comment"] for button in buttons}

    ta.mark("s1", 1, comment="Zero first.")
    for student in ("s2", "s3"):
        ta.mark(student, 1, comment="A commoner one.")
    assert keys() == {"q": "Zero first.", "w": "A commoner one."}


def test_a_blank_gets_no_english_in_chinese_feedback(ta, hw3, views):
    hw3.hand_in_file("s9.ipynb", submission(language="zh", tweak=""))
    ta.send(ta.open("written/tweak/blanks").form("/confirm"))
    assert mark_of(views(), "s9")["reason"] == "" and "No answer" not in hw3.feedback()["s9"]


def test_the_first_remedy_for_work_after_a_zero_removes_it(ta, hw3, views):
    hw3.decide("adjust", "s9", "total", 0)
    hw3.hand_in_file("s9.ipynb", work("Nine."))
    assert "heldout" not in ta.open("queue").text()
    page = ta.student("s9")
    assert "Remove a mark" in page.text(".concern details[open] summary")
    ta.send(page.form("/remove"))
    assert views().flags("s9") == [] and hw3.result("s9")["mark"] is None


def test_a_file_that_would_replace_work_is_shown_first(ta, hw3, views):
    hw3.hand_in_file("Student 4 or so.ipynb", mistaken("rounded_down"))
    before = views().files()
    preview = ta.send(ta.student("Student 4 or so").form("/assign"), who="s4")
    assert "s4 score 50 -> 47" in preview.text() and views().files() == before
    ta.send(preview.form("/assign"))
    assert views().column("score")["s4"] == "47"


def test_the_queue_accepts_all_suggestions_and_a_page_merges_rows(ta, hw3, views):
    hw3.decide("rename", "s9", "--name", "A Stranger")
    ta.send(ta.open("queue").form("/accept"))
    assert views().column("score")["s9"] == "50" and "stranger" not in hw3.rows()
    ta.send(ta.student("s8").form("/merge"), who="s9")
    assert "s8" not in views().rows()
