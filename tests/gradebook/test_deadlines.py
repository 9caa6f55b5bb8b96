import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.errors import UserError
from heldout.gradebook.times import days_late, read_time
from tests.importers.samples import workbook
from tests.support import submission
from tests.term import Class, command, refusal, roster, work

DUE = "2020-03-01 23:59 Asia/Shanghai"


def late(due, handed_in, grace=0):
    return days_late(read_time(handed_in).moment, read_time(due), grace)


@pytest.mark.parametrize(
    ("handed_in", "grace", "days"),
    [
        ("2020-03-01 23:59:59 +08:00", 0, 0),
        ("2020-03-01T16:00:00Z", 0, 1),
        ("2020-03-02 00:14 Asia/Shanghai", 15, 0),
        ("2020-03-02 00:15 Asia/Shanghai", 15, 1),
        ("2020-03-02 23:59 Asia/Shanghai", 0, 1),
        ("2020-03-03 00:00 Asia/Shanghai", 0, 2),
        ("2020-03-03 00:14 Asia/Shanghai", 15, 1),
        ("2020-03-03 00:15 Asia/Shanghai", 15, 2),
    ],
)
def test_lateness_is_counted_at_the_minute(handed_in, grace, days):
    assert late(DUE, handed_in, grace) == days


@pytest.mark.parametrize(
    ("due", "last_minute", "next_minute"),
    [
        ("2027-03-13 23:59", "2027-03-15 00:59", "2027-03-15 01:00"),  # a day of 23 hours
        ("2027-11-06 23:59", "2027-11-07 23:59", "2027-11-08 00:00"),  # a day of 25
    ],
)
def test_nobody_loses_a_day_when_the_clocks_change(due, last_minute, next_minute):
    due, *times = (f"{time} America/New_York" for time in (due, last_minute, next_minute))
    assert [late(due, time) for time in times] == [1, 2]


@given(st.integers(-5000, 600_000), st.integers(0, 3000), st.integers(0, 120))
def test_later_is_never_fewer_days(minutes, more, grace):
    due = read_time("2027-03-13 23:59 Europe/Berlin")
    first, second = (due.moment + timedelta(minutes=m) for m in (minutes, minutes + more))
    assert days_late(first, due, grace) <= days_late(second, due, grace)
    assert (days_late(first, due, grace) == 0) == (minutes <= grace)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("2027-03-01 23:59", "a zone"),
        ("03/05/2027 23:59 UTC", "could be 5 March 2027 or 3 May 2027"),
        ("27/03/05 23:59 UTC", "could be"),
        ("2027/13/05 11:59 PM UTC", "no time"),
        ("2027-03-05 UTC", "a time of day"),
        ("March 5 23:59 UTC", "a year"),
        ("tomorrow 5pm UTC", "no time"),
        ("March 5, 2027 midnight UTC", "start or the end"),
        ("2027年3月5日 晚上12点 UTC", "two hours"),
        ("Thursday 5 March 2027 23:59 UTC", "is a Friday"),
        ("2027年3月5日 周四 23:59 UTC", "is a Friday"),
        ("2027-03-01 23:59 CST", "not a zone"),
        ("2027-03-01 23:59 ../../etc/passwd", "not a zone"),
        ("2027-02-30 23:59 UTC", "no time"),
        ("2027-03-14 02:30 America/New_York", "clocks change"),
        ("2027-11-07 01:30 America/New_York", "clocks change"),
    ],
)
def test_a_time_that_is_not_one_moment_is_refused(text, says):
    with pytest.raises(UserError, match=says):
        read_time(text)


@pytest.mark.parametrize(
    "text",
    ["2027-03-05 11:59 PM", "2027/03/05 23:59", "2027.3.5 23:59", "2027-03-05 15:59 utc"]
    + ["March 5th, 2027 at 11:59 p.m.", "Fri 5 Mar 2027 11:59pm", "2027-03-05 23:59 asia/shanghai"]
    + [
        "2027-03-05 10:59 AM (America/New_York)",
        "2027-03-05 23:59:00 +0800",
        "2027-3-5 23:59 GMT+8",
    ]
    + ["2027年3月5日 23:59", "2027年3月5日晚上11点59分", "2027年3月5号 周五 下午3:59 UTC"]
    + [
        "二〇二七年三月五日周五十一点五十九分 -04:00",
        "2027年3月5日晚上十一点五十九",
        "北京时间2027年3月5日23时59分",
        "２０２７－０３－０５　２３：５９",
        "2027-03-05 24:00 +08:01",
    ],
)
def test_times_as_people_type_them(text):
    assert read_time(text, "Asia/Shanghai").moment == read_time("2027-03-05T15:59Z").moment


@settings(max_examples=40)
@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%b %d, %Y %I:%M%p", "%Y/%m/%d %H:%M"]),
)
def test_a_typed_time_is_read_rightly_or_refused(moment, form):
    try:
        assert read_time(moment.strftime(form), "UTC").iso[:16] == moment.isoformat()[:16]
    except UserError as error:
        assert "could be" in str(error) and form.startswith(("%d/", "%m/"))


@settings(max_examples=40)
@given(
    st.text("0123456789-: TZ+/UC.", max_size=30) | st.text(max_size=9).map("2027-3-1 9:00 ".__add__)
)
def test_any_text_is_a_time_or_a_refusal(text):
    try:
        assert isinstance(read_time(text).moment, datetime)
    except UserError as error:
        assert re.search("zone|no time|could", str(error))


def hand_in(folder, student, data, time):
    """`time` is in Shanghai, in March."""
    place = f"{student}/{folder.assignment}"
    files = {
        f"{place}/work.ipynb": data,
        f"{place}/timestamp.txt": f"2020-03-{time}:00 +0800".encode(),
    }
    folder.hand_in(f"{folder.assignment}-{student}-{time[:2]}/submitted", files)


def test_moving_the_deadline_or_extending_it_changes_totals_at_once(hw3, ran):
    hw3.grade(*roster("s01", "s02"))
    command("deadline", "out", DUE, "--grace", 10, "--penalty", 10)
    command("extend", "out", "s02", "2020-03-03 12:00 Asia/Shanghai")
    for student in ("s01", "s02"):
        hand_in(hw3, student, work(student), "03 09:00")
        hw3.mark_all(student)
    assert hw3.column("total") == {"s01": "44", "s02": "56"}
    assert hw3.column("late") == {"s01": "yes", "s02": "no"}
    ran.clear()
    command("deadline", "out", "2020-03-02 23:59 Asia/Shanghai")
    assert (hw3.rows()["s01"]["penalty"], hw3.rows()["s01"]["total"]) == ("6", "50")
    command("deadline", "out", "2020-01-01 00:00 UTC")
    assert (hw3.column("total"), ran) == ({"s01": "0", "s02": "56"}, [])
    assert "no later than" in refusal("extend", "out", "s01", "2019-01-01 00:00 UTC")


def test_a_late_attempt_counts_only_if_it_earns_more(hw3):
    hand_in(hw3, "s01", work("Same.", "one_sided_bound"), "01 20:00")
    hw3.mark_all("s01")
    hand_in(hw3, "s01", work("Same."), "02 09:00")
    command("deadline", "out", DUE, "--penalty", 10)
    assert (hw3.column("total")["s01"], hw3.column("late")["s01"]) == ("54", "no")
    assert "would not earn more" in hw3.result("s01")["notes"][0]
    command("deadline", "out", DUE, "--penalty", 2.5)
    assert (hw3.column("total")["s01"], hw3.flags("s01")) == ("54.5", [])


def test_there_is_no_total_while_late_words_might_earn_more(hw3):
    hand_in(hw3, "s01", work("A guess."), "01 20:00")
    hand_in(hw3, "s01", work("A proof."), "02 09:00")
    command("deadline", "out", DUE, "--penalty", 1)
    hw3.mark_all("s01", 0)
    assert (hw3.column("total")["s01"], hw3.flags("s01")) == ("", ["changed"])
    hw3.decide("adjust", "s01", "tweak", 2)
    assert (hw3.column("total")["s01"], hw3.flags("s01")) == ("51.4", [])
    hw3.decide("adjust", "s01", "tweak", 0.5)
    assert (hw3.column("total")["s01"], hw3.column("late")["s01"]) == ("50", "no")


def test_a_late_flag_with_no_time_is_asked_about(hw3):
    files = {"a_1001_501_hw3.ipynb": work("One."), "b_LATE_1002_502_hw3.ipynb": work("Two.")}
    hw3.hand_in("canvas", files)
    hw3.mark_all("1002")
    assert "heldout received" in command("deadline", "out", DUE, "--penalty", 10)
    assert (hw3.column("total")["1002"], hw3.flags("1001")) == ("", [])
    assert "no flag to confirm" in refusal("confirm", "out", "1002", "--reason", "Fine.")
    Path("times.csv").write_text("name;id;Time\nA;1001;\nB;1002;03/02/2020 10:00\n")
    assert "line 3" in refusal("received", "out", "--sheet", "times.csv")
    Path("times.csv").write_text("name;id;Time\nA;1001;\nB;1002;2020-03-02T10:00:00Z\n")
    command("received", "out", "--sheet", "times.csv")
    assert hw3.column("total")["1002"] == "50"
    command("received", "out", "1002", DUE)
    assert (hw3.column("total")["1002"], hw3.column("late")["1002"]) == ("56", "no")


def test_the_terms_zone_is_given_once_and_can_be_undone(hw3):
    hw3.hand_in_file("HW3_sa_attempt_2020-03-01-20-00-00_hw3.ipynb", work("One."))
    hw3.mark_all("sa")
    assert "heldout time-zone" in refusal("deadline", "out", "2020-03-01 23:59")
    assert "not a zone" in refusal("time-zone", "out", "CST")
    # With a zone only in its deadline, a term reads times in that one.
    command("deadline", "out", DUE, "--penalty", 10)
    assert "23:59 Asia/Shanghai" in command("extend", "out", "sa", "2020-03-02 23:59", "--dry-run")
    assert "total 56 -> 50" in command("time-zone", "out", "Europe/Berlin")
    assert "time zone is Europe/Berlin" in command("show", "out")
    assert "23:59 Europe/Berlin" in command("extend", "out", "sa", "2020-03-02 23:59", "--dry-run")
    assert "total 50 -> 56" in hw3.undo()


def test_times_from_a_sheet_as_people_make_it(hw3):
    hw3.hand_in("class", {"s01.ipynb": work("One."), "s02.ipynb": work("Two.")})
    command("time-zone", "out", "Asia/Shanghai")
    cells = [["Submission Time", "Student ID"], [datetime(2020, 3, 2, 10), "s01"]]
    Path("times.xlsx").write_bytes(workbook(cells))
    Path("times.csv").write_text("学号,日期,时间\ns02,2020年3月2日,上午10点\n", encoding="utf-8")
    for name, student in (("times.xlsx", "s01"), ("times.csv", "s02")):
        command("received", "out", "--sheet", name)
        assert hw3.result(student)["submitted_at"] == "2020-03-02T10:00:00+08:00"


def test_slip_days_are_spent_in_the_order_of_the_deadlines(ran):
    one, three = Class("heldout-results/one", "hw1"), Class("heldout-results/three")
    hand_in(three, "s01", work("Three."), "12 09:00")
    hand_in(one, "s01", submission("hw1"), "03 09:00")
    three.mark_all("s01")
    command("feedback", three.out)
    command("deadline", three.out, "2020-03-10 23:59 Asia/Shanghai", "--penalty", 10)
    command("slip-days", one.out, 3)
    assert three.column("total") == {"s01": "56"} and "1 of 3 remain" in three.feedback()["s01"]
    command("deadline", one.out, DUE, "--penalty", 10)
    assert three.column("total") == {"s01": "50"} and "0 of 3 remain" in three.feedback()["s01"]
    command("extend", one.out, "s01", "2020-03-02 23:59 Asia/Shanghai")
    assert three.column("total") == {"s01": "56"}
