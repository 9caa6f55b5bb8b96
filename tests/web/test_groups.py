from tests.term import command, work

TASK = "hoeffding_bound"
GROUP = f"code/{TASK}?group=one_sided_bound"


def points(hw3, *students):
    tasks = [next(t for t in hw3.result(s)["tasks"] if t["name"] == TASK) for s in students]
    return [(task["mark"] or {"points": task["score"]})["points"] for task in tasks]


def credit(ta, without=(), expect=200, **typed):
    form = ta.open(GROUP).form("/credit")
    out = [str(ta.site.classroom("hw3_learning_theory").summaries[s].attempt) for s in without]
    members = [attempt for attempt in form.fields["member"] if attempt not in out]
    return ta.send(form, expect, member=members, **typed)


def test_a_group_shows_its_diff_and_code_without_names(ta):
    page = ta.open(ta.open("code").link("one sided bound"))
    assert "3 students" in page.text() and "0.5 times" in page.text()
    assert f"def {TASK}" in page.text("pre") and "Student 1" not in page.html


def test_one_action_credits_all_but_those_taken_out_and_one_undoes_it(ta, views):
    page = credit(ta, ["s3"], points=1.5, comment="Both tails: $2e^{-x}$.")
    hw3 = views()
    assert points(hw3, "s1", "s2", "s3") == [1.5, 1.5, 0]
    assert hw3.column("adjustment")["s1"] == "1.5"
    assert ["Both tails" in hw3.feedback()[s] for s in ("s2", "s3")] == [True, False]
    assert "taken out" in ta.open(GROUP).text() and "joined" not in ta.open("code").text()
    page = credit(ta, ["s2"])
    assert points(views(), "s1", "s2", "s3") == [1.5, 0, 0]
    ta.send(page.form("/undo"))
    assert points(views(), "s1", "s2", "s3") == [1.5, 1.5, 0]
    command("undo", "out", "last")
    assert points(hw3, "s1", "s2", "s3") == [0, 0, 0]


def test_a_later_member_is_offered_the_same(ta, hw3, views):
    credit(ta, points=1, comment="One tail.")
    hw3.hand_in("late", {"s9.ipynb": work("Late words.", "one_sided_bound")})
    assert points(hw3, "s9") == [0]
    assert "1 joined" in ta.open("").text() and "1 joined since" in ta.open(GROUP).text()
    credit(ta)
    assert points(views(), "s1", "s9") == [1, 1] and "One tail." in hw3.feedback()["s9"]


def test_credit_outlives_a_resubmission_and_never_holds_one_back(ta, hw3, views):
    credit(ta, points=1, comment="One tail.")
    hw3.hand_in("late", {"s1.ipynb": work("Mended."), "s2.ipynb": work("New.", "one_sided_bound")})
    assert points(hw3, "s1", "s2") == [2, 1] and hw3.flags("s1") == hw3.flags("s2") == []
    credit(ta, ["s2"])
    assert points(views(), "s1", "s2", "s3") == [2, 0, 1]


def test_a_students_own_mark_counts_over_the_groups(ta, hw3, views):
    hw3.decide("adjust", "s1", TASK, 0.25)
    credit(ta, points=1, comment="One tail.")
    assert points(views(), "s1", "s2") == [0.25, 1] and "own mark" in ta.open(GROUP).text()


def test_credit_that_is_out_of_range_or_stale_is_refused(ta, other, hw3, views):
    for typed in ({"points": 2.5}, {"points": -1}, {"points": ""}, {"comment": " "}):
        credit(ta, expect=400, **{"points": 1, "comment": "Why."} | typed)
    form = ta.open(GROUP).form("/credit")
    credit(other, points=1, comment="Theirs.")
    assert "助教乙" in ta.send(form, 409, points=2, comment="Mine.").text()
    form = ta.open(GROUP).form("/credit")
    hw3.hand_in("late", {"s1.ipynb": work("Mended.")})
    ta.send(form, 409, points=2)
    assert points(views(), "s2") == [1]
