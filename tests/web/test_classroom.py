"""The class in memory, and the kinds of folder that the app opens."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from heldout.errors import UserError
from heldout.gradebook import credits, deadlines, regrades, rubrics, settle
from heldout.gradebook.decisions import Drop, Excuse, Line, Ticks
from heldout.gradebook.records import Records
from heldout.web.app import create_app
from heldout.web.classroom import Classroom
from heldout.web.site import open_site
from tests.support import ROOT, submission, write_files
from tests.term import Class, command, work
from tests.web.samples import Marker

NAME = "hw3_learning_theory"


def some_actions(records, rng):
    record, lines = rng.choice(list(records)), rubrics.rubric_lines(records, "tweak")
    first, day = rubrics.first_rubric(records, "tweak"), f"2025-03-0{rng.randint(1, 5)} 12:00 UTC"
    group = [records[student] for student in ("s1", "s2", "s3")]
    ticks = Ticks((rng.choice(lines).number,))
    reweighted = [Line(line.number, rng.choice([0.5, 1]), line.text) for line in lines]
    makers = [
        *[lambda: [*first, rubrics.mark(records, record, "tweak", ticks, "")]] * 5,
        *[lambda: [settle.undo(records, rng.randint(1, len(records.decisions) + 1))]] * 4,
        lambda: [*first, rubrics.edit_rubric(records, "tweak", reweighted)],
        lambda: [credits.credit(records, "hoeffding_bound", "one_sided_bound", 1, group, [2])],
        lambda: [settle.adjust(records, record, rng.choice(["total", "tweak"]), 1, alone=True)],
        lambda: [settle.choose(records["s6"], rng.choice([6, 9]))],
        lambda: [regrades.request(records, record, "tweak")],
        lambda: [settle.team(records, ["s9", record.id])],
        lambda: settle.confirm(records, record),
        lambda: [rng.choice([Excuse, Drop])(records[rng.choice(["s4", "s5"])].owner.claim)],
        lambda: [deadlines.deadline(records, day, 0, 1), deadlines.received(records["s6"], day)],
    ]
    return rng.choice(makers)()


def contents(room):
    answers = {item: list(answers.values()) for item, answers in room.answers.items()}
    return (
        list(room.records),
        room.records.decisions,
        [*room.summaries.items()],
        answers,
        room.queue,
    )


def test_the_class_in_memory_equals_one_read_afresh(site, hw3):
    rng, room = random.Random(0), Classroom(site.book, NAME)
    appended = 0
    for step in range(150):
        if step == 75:
            hw3.hand_in("late", {"s1.ipynb": work("Other words.", "one_sided_bound")})
        records = Records(site.book, NAME)
        try:
            for action in some_actions(records, rng):
                settle.record_decision(records, action, "TA one", "A reason.")
        except UserError:
            continue
        if rng.random() < 0.7:
            before = room.records
            room.catch_up()
            appended += room.records is before
            assert contents(room) == contents(Classroom(site.book, NAME)), step
    assert appended > 30


def test_a_gradebook_of_the_first_schema_migrates_whole(hw3):
    hw3.decide("adjust", "s1", "tweak", 2)
    first = (ROOT / "autograder/heldout/gradebook/schema/1.sql").read_text()
    Path("out/gradebook.sqlite").rename("new.sqlite")
    with closing(sqlite3.connect("out/gradebook.sqlite", isolation_level=None)) as db:
        db.executescript(f"{first}; PRAGMA user_version = 1; ATTACH 'new.sqlite' AS new;")
        tables = [
            name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        for table in tables:
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM new.{table}")
        db.execute("UPDATE main.decisions SET action = json_remove(action, '$.ticks', '$.comment')")
        before = {table: db.execute(f"SELECT * FROM main.{table}").fetchall() for table in tables}
    views = hw3.files()
    Path("out/.heldout-rows.json").unlink()
    command("feedback", "out")
    assert hw3.files() == views
    with open_site(hw3.out) as site:
        assert {table: site.book.rows(f"SELECT * FROM {table}") for table in tables} == before
        ta = Marker(create_app(site), site, "TA one")
        assert "gave 2 / 3" in ta.answer("s1").text("#marked")


GRADESCOPE = b"submission_1:\n  :submitters:\n  - :sid: s01\n  :created_at: 2026-10-01 10:00:00 Z\n"
DOWNLOADS = {
    "nbgrader": lambda data: {f"submitted/s01/{NAME}/hw3.ipynb": data},
    "gradescope": lambda data: {
        "submission_1/a.ipynb": data,
        "submission_metadata.yml": GRADESCOPE,
    },
    "results of 0.1.0": None,
}


@pytest.mark.parametrize("source", DOWNLOADS)
def test_any_class_that_was_graded_can_be_marked(ran, source):
    hw3 = Class()
    if download := DOWNLOADS[source]:
        hw3.hand_in("class", download(work("Some words.")))
    else:
        shutil.unpack_archive(ROOT / "tests/gradebook/format1.tar.xz")
    with open_site(hw3.out) as site:
        ta = Marker(create_app(site), site, "TA one")
        for page in ("", "code", "queue", "students", "student?student=s01", "deadline"):
            assert ta.open(page).status == 200
        assert ta.answer("s01").text("#answer .prose")
        ta.mark("s01", extra=2)
        site.refresher.refresh_now()
    assert hw3.result("s01")["written"][2]["mark"]["points"] == 2


def test_a_terms_folder_shows_every_assignment_and_an_assignments_only_itself(ran):
    write_files(Path(), {"a/s1.ipynb": work("Words."), "b/s1.ipynb": submission("hw0")})
    command("grade", "hw3", "a")
    with open_site(Path("heldout-results")) as site:
        ta = Marker(create_app(site), site, "TA one")
        command("grade", "hw0", "b")
        hw0 = ta.open("/").link("hw0")
        ta.send(ta.open(f"{hw0}student?student=s1").form("/drop"), reason="Left.")
        site.refresher.refresh_now()
    assert Class(f"heldout-results/{NAME}").rows() == {}
    with open_site(Path("heldout-results", NAME)) as site:
        assert Marker(create_app(site), site, "TA two").open(hw0).status == 404


def test_a_mark_given_while_a_large_class_lags_is_flagged(ta, hw3, views, monkeypatch):
    monkeypatch.setattr("heldout.web.classroom._STUDENTS_PER_SECOND", 0.001)
    form = ta.answer("s1").form("/mark")
    hw3.hand_in("late", {"s1.ipynb": work("Other words.", "one_sided_bound")})
    ta.send(form, line=1)
    assert views().flags("s1") == ["changed"] and "tweak changed" in ta.open("queue").text()
