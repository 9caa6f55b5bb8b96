import re
from pathlib import Path

import msgspec

from heldout.course.answers import ModelAnswer
from heldout.gradebook.decisions import UseEdition
from heldout.gradebook.editions import add_edition
from tests.term import command, decide, work
from tests.web.samples import LONG_NAME

NAME = "hw3_learning_theory"
FIRST_LINE = "with an argument"


def mark_of(hw3, student, item="tweak"):
    return next(part for part in hw3.result(student)["written"] if part["name"] == item)["mark"]


def edit(ta, expect=200, **typed):
    fields = {name.replace("_", "-"): value for name, value in typed.items()}
    return ta.send(ta.open("written/tweak/rubric").form("/save"), expect, **fields)


def test_an_answer_stands_beside_its_prompt_and_has_no_name(ta):
    page = ta.answer("s2")
    assert "区间" in page.text("#answer") and page.soup.select("#answer math")
    assert "Sauer" in page.text("aside") and FIRST_LINE in page.text(".tick")
    for nameless in (page, ta.open(page.link("Notebook")), ta.open("written/tweak")):
        assert LONG_NAME not in nameless.html
    assert not re.search(r"(?<![a-z])s2(?!\d)", f"{nameless.text()} {nameless.url}")
    assert LONG_NAME in ta.send(page.form("/names")).text("#answer")
    assert ta.answer("s4").soup.select_one("#answer img")["src"].startswith("data:image/jpeg")


def test_a_mark_and_its_comment_reach_every_view(ta, views):
    for item in ("exercise_3a", "exercise_3c"):
        ta.mark("s6", 1, item=item)
    ta.mark("s6", 1, 2, extra="−０,５", comment="Count the runs: $\\binom{n}{2}$.\r\nAgain.")
    hw3 = views()
    assert (hw3.rows()["s6"]["written"], hw3.rows()["s6"]["total"]) == ("3.5", "53.5")
    assert "Count the runs: <math" in hw3.feedback()["s6"]
    assert "tweak is 1.5 for s6" in command("show", "out", "s6")
    offered = ta.answer("s1").soup.select_one("[data-comment]")["data-comment"]
    assert offered == "Count the runs: $\\binom{n}{2}$.\nAgain."


def test_nothing_ticked_is_no_mark_and_a_mark_stays_in_range(ta, views):
    assert "press 0" in ta.mark("s1", expect=400).text()
    for wrong in ("lots", "4", "inf"):
        ta.mark("s1", expect=400, extra=wrong)
    ta.mark("s1", 7, expect=400)
    ta.mark("s1", 1, expect=400, comment="x" * 20_001)
    assert mark_of(views(), "s1") is None
    ta.mark("s1", none=1)
    ta.mark("s2", 1, 2, 3, extra=1)
    ta.mark("s3", 1, extra=-2)
    assert [mark_of(views(), s)["points"] for s in ("s1", "s2", "s3")] == [0, 3, 0]


def test_editing_the_rubric_changes_every_mark_that_used_it(ta, other, views):
    ta.mark("s1", 1, 2)
    other.mark("s2", 2)
    ta.mark("s3", 3)

    def points():
        return [mark_of(views(), student)["points"] for student in ("s1", "s2", "s3")]

    assert points() == [2, 1, 1]
    edit(ta, points_2=0.5, points_new1=-0.25, text_new1="No reason is given.")
    assert points() == [1.5, 0.5, 1]
    edit(ta, remove_4=1, remove_3=1)
    edit(ta, points_new1=1, text_new1="A line that nobody has ticked.")
    assert points() == [1.5, 0.5, 0]
    for _ in range(2):
        ta.send(ta.open("").form("/undo"))
    assert points() == [1.5, 0.5, 1]
    assert "TA one 1.25 of 2 marks" in " ".join(
        ta.open("").soup.select_one("#means").stripped_strings
    )
    command("undo", "out", 3)  # the first mark, with which the rubric was copied in
    assert [mark_of(views(), s)["points"] for s in ("s2", "s3")] == [0.5, 1]
    for typed in ({"points_1": 4}, {"text_1": " "}, {"text_new1": "No points."}):
        edit(ta, 400, **typed)


def test_feedback_has_only_the_items_that_are_released(ta, views):
    ta.mark("s1", 1, 2)
    assert FIRST_LINE not in views().feedback()["s1"]
    edit(ta, released_1=1)
    page = views().feedback()["s1"]
    assert FIRST_LINE in page and "in sorted order" not in page
    edit(ta, release=1)
    edit(ta, points_new1=0, text_new1="Perhaps copied.")
    ta.mark("s1", 1, 2, 4)
    page = views().feedback()["s1"]
    assert "in sorted order" in page and "Perhaps copied" not in page
    assert "Perhaps copied" in Path("out/report/students/s1.html").read_text()


def test_rewording_the_authors_rubric_moves_no_mark(ta, site, views):
    ta.mark("s1", 1)
    old = site.term.records(NAME).edition
    answers = old.texts.answers | {"tweak": ModelAnswer("Model.", "- 3 points: a new first line")}
    texts = msgspec.structs.replace(old.texts, answers=answers)
    edition = add_edition(site.book, old.points, texts, old.wanted)
    decide(site.term, NAME, lambda _: [UseEdition(edition, None, is_first=False)])
    assert mark_of(views(), "s1")["points"] == 1 and FIRST_LINE in ta.answer("s2").text(".tick")
    assert "solutions/ has changed" in ta.open("").text()
    assert "a new first line" in ta.open("written/tweak/rubric").text(".notice")
    assert "solutions/ has changed" not in edit(ta).text()


def test_two_markers_are_never_handed_one_answer(ta, other):
    pages = {marker: marker.open("written/tweak/next") for marker in (ta, other)}
    assert ta.open("written/tweak/next").url == pages[ta].url
    assert "TA one has this answer open" in other.open(pages[ta].url).text()
    pages[other] = other.open("written/tweak/next")
    marked = []
    while at_work := [marker for marker, page in pages.items() if page.soup.select("#answer")]:
        for marker in at_work:
            marked.append(pages[marker].url)
            pages[marker] = marker.send(pages[marker].form("/mark"), line=1)
    assert len(marked) == len(set(marked)) == 5
    assert "Every written answer is marked" in ta.open("written/tweak").text()


def test_an_answer_that_is_left_open_is_handed_on(ta, other, monkeypatch):
    monkeypatch.setattr("heldout.web.handouts.HELD_SECONDS", -1)
    assert ta.open("written/tweak/next").url == other.open("written/tweak/next").url


def test_a_stale_save_is_refused(ta, other, hw3, views):
    forms = {student: ta.answer(student).form("/mark") for student in ("s1", "s2", "s3", "s6")}
    other.mark("s1", 1, 2)
    hw3.decide("adjust", "s2", "tweak", 0.5)
    hw3.hand_in("late", {"s3.ipynb": work("Other words.")})
    edit(other, points_1=0.5)
    refusals = [ta.send(form, 409, line=3, comment="Mine.").text() for form in forms.values()]
    for text, why in zip(
        refusals, ["from 助教乙", "0.5 / 3", "no longer counts", "rubric has changed"]
    ):
        assert why in text and "Mine." in text
    assert "Other words" in ta.open(forms["s3"].fields["page"][0]).text("#answer")
    marks = [mark_of(views(), student) for student in forms]
    assert [mark and mark["points"] for mark in marks] == [1.5, 0.5, None, None]


def test_going_back_and_sending_other_words_is_not_taken_for_a_repeat(ta, views):
    form = ta.answer("s1").form("/mark")
    ta.send(form, line=1)
    ta.send(form, 409, line=[1, 2])
    assert mark_of(views(), "s1")["points"] == 1


def test_passing_over_a_mark_leaves_it_its_markers(ta, other, views):
    other.mark("s1", 1, comment="Theirs.")
    ta.send(ta.answer("s1").form("/mark"))
    assert mark_of(views(), "s1")["by"] == "助教乙"


def test_undo_goes_back_through_ones_own_saves(ta, other, views):
    ta.mark("s1", 1)
    ta.mark("s1", 1, 2)
    other.mark("s2", 3)
    assert ta.answer("s2").link("Back") == ta.answer("s1").url
    page = ta.send(ta.open("").form("/undo"))
    assert "Words of one" in page.text("#answer") and mark_of(views(), "s1")["points"] == 1
    page = ta.send(page.form("/undo"))
    assert mark_of(views(), "s1") is None and mark_of(views(), "s2")["points"] == 1
    assert not page.soup.select("[data-key=u]")


def test_blanks_are_confirmed_and_undone_together(ta, hw3, views):
    hw3.hand_in("late", {"s9.ipynb": work("", "one_sided_bound")})
    form = ta.open("written/tweak/blanks").form("/confirm")
    assert len(form.fields["attempt"]) == 2
    page = ta.send(form)
    assert [mark_of(views(), student)["points"] for student in ("s5", "s9")] == [0, 0]
    ta.send(page.form("/undo"))
    assert [mark_of(views(), student) for student in ("s5", "s9")] == [None, None]
    ta.mark("s5", 1)
    ta.send(form, 409, once="another window")


def test_a_changed_answer_is_handed_out_again_beside_the_old_one(ta, hw3, views):
    for student in ("s1", "s2"):
        ta.mark(student, 1, comment="Why?")
    hw3.hand_in("late", {f"{s}.ipynb": work(f"Better words of {s}.") for s in ("s1", "s2")})
    page = ta.open(ta.student("s1").link("Look again"))
    assert "Better words" in page.text("#answer") and "Words of one" in page.text("#answer details")
    ta.send(page.form("/mark"), line=[1, 2])
    ta.send(ta.student("s2").form("/confirm"))
    edit(ta, points_1=0.5)
    assert views().flags("s1") == views().flags("s2") == []
    assert [mark_of(hw3, student)["points"] for student in ("s1", "s2")] == [1.5, 0.5]
    assert mark_of(hw3, "s2")["reason"] == "Why?"


def test_a_team_has_one_answer(ta, hw3, views):
    ta.send(ta.student("s1").form("/team"), who="s9")
    assert ta.answer("s1").url == ta.answer("s9").url
    ta.mark("s9", 1, 2)
    assert mark_of(views(), "s1")["points"] == mark_of(hw3, "s9")["points"] == 2
