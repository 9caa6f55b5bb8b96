from urllib.parse import quote

from tests.term import work
from tests.web.samples import LONG_NAME, ODD_ID


def test_the_queue_can_be_emptied(ta, hw3, views):
    hw3.hand_in("late", {"s6.ipynb": work("Cut short.")[:900]})
    queue = ta.open("queue")
    assert queue.text("#top .count") == "5"
    queue = ta.send(ta.open(queue.link("stranger")).form("/assign"), who="Student 9")
    queue = ta.send(ta.open(queue.link("s6")).form("/confirm"))
    unreadable = ta.open(queue.link("s8"))
    ta.send(unreadable.form("/adjust"), 400, points=61, reason="Too many.")
    queue = ta.send(unreadable.form("/adjust"), points=30, reason="Read by hand.")
    queue = ta.send(queue.form("/missing"), student=quote(ODD_ID), what="excuse")
    assert "The queue is empty" in queue.text()
    rows = views().rows()
    assert "stranger" not in rows and rows["s9"]["score"] == "50"
    assert (rows["s8"]["total"], rows[ODD_ID]["status"]) == ("30", "excused")


def test_a_students_page_has_attempts_decisions_and_total(ta, views):
    page = ta.open(ta.open("students?q=student+6").link("s6"))
    form = page.form("/choose")
    first = form.element.select_one("[name=attempt]")["value"]
    ta.send(form, attempt=first, reason="They asked for it.")
    for item in ("exercise_3a", "exercise_3c", "tweak"):
        ta.mark("s6", 1, item=item)
    page = ta.student("s6")
    assert "53 / 60" in page.text(".total") and "They asked for it." in page.text()
    assert f"Attempt {first} counts" in page.text()
    assert "at first" in ta.answer("s6").text("#answer")
    assert views().column("total")["s6"] == "53"
    assert LONG_NAME in ta.open("students?q=乙丙").text() and ODD_ID in ta.student(ODD_ID).text(
        "h1"
    )


def test_a_file_is_downloaded_as_it_came_and_never_as_a_page(ta):
    notebook = ta.open(ta.student("s8").link("Attempt"))
    response = ta.client.get(notebook.link("Download"))
    assert response.data == work("Cut short.")[:999]
    assert response.headers["Content-Disposition"].startswith("attachment")


def test_a_regrade_request_is_noted_answered_and_closed(ta, other, views):
    ta.send(ta.student("s1").form("/request"), item="tweak", reason="A private note.")
    page = other.open(other.open("queue").link("regrade request"))
    other.send(page.form("/reply"), 400)
    other.send(page.form("/reply"), text="We will look.", keep=1)
    assert "regrade request" in ta.open("queue").text()
    ta.send(ta.student("s1").form("/reply"), text="The mark stands: $1 + 1$.")
    assert "regrade request" not in ta.open("queue").text() and "closed" in ta.student("s1").text()
    feedback = views().feedback()
    assert "We will look." in feedback["s1"] and "The mark stands" in feedback["s1"]
    assert "private" not in feedback["s1"] and "stands:" not in feedback["s2"]


def test_a_decision_about_a_student_who_has_changed_is_refused(ta, hw3, views):
    form, many = ta.student("s9").form("/excuse"), ta.open("queue").form("/missing")
    hw3.hand_in("late", {"s9.ipynb": work("Just in.")})
    ta.send(form, 409, reason="Nothing came.")
    ta.send(many, 409, student="s9", what="zero")
    assert views().column("status")["s9"] == "graded"


def test_a_student_who_was_dropped_can_be_brought_back(ta, views):
    page = ta.send(ta.student("s1").form("/drop"), reason="Left.")
    assert "s1" not in views().rows()
    ta.send(page.form("/undo"))
    assert "s1" in views().rows()


def test_deadlines_extensions_and_slip_days(ta, views):
    def penalty():
        return views().result("s1")["lateness"]["penalty"]

    when = {"time": "2025-03-01T23:59", "zone": "Asia/Shanghai"}
    ta.send(ta.open("deadline").form("/set"), 400, **when | {"zone": "CST"})
    ta.send(ta.open("deadline").form("/set"), penalty=10, **when)
    ta.send(ta.student("s1").form("/received"), time="2025-03-04T08:00")
    assert penalty() == 18 and "3 days late" in ta.open("deadline").text()
    ta.send(ta.student("s1").form("/extend"), time="2025-03-02T23:59")
    ta.send(ta.open("deadline").form("/slip-days"), days=1)
    assert penalty() == 6 and "6 off" in ta.student("s1").text()
