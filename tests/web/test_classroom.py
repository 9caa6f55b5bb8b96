"""The class in memory, and the kinds of folder that the app opens."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from heldout.errors import UserError
from heldout.gradebook import credits, deadlines, deciding, regrades, rubrics
from heldout.gradebook.changes import NewChange
from heldout.gradebook.decisions import Drop, Excuse, RubricLine, Ticks
from heldout.gradebook.summaries import read_summaries
from heldout.gradebook.term import Term
from heldout.web.app import create_app
from heldout.web.classroom import Classroom
from heldout.web.site import open_site
from tests.support import ROOT, submission, write_files
from tests.term import Class, command, decide, work
from tests.web.samples import Marker

NAME = "hw3_learning_theory"


def some_actions(records, rng):
    record, lines = rng.choice(list(records)), rubrics.rubric_lines(records, "tweak")
    first, day = rubrics.first_rubric(records, "tweak"), f"2025-03-0{rng.randint(1, 5)} 12:00 UTC"
    group = [records[student] for student in ("s1", "s2", "s3")]
    ticks = Ticks((rng.choice(lines).number,))
    reweighted = [RubricLine(line.number, rng.choice([0.5, 1]), line.text) for line in lines]
    makers = [
        *[lambda: [*first, rubrics.mark(records, record, "tweak", ticks, "")]] * 5,
        lambda: [*first, rubrics.edit_rubric(records, "tweak", reweighted)],
        lambda: [credits.credit(records, "hoeffding_bound", "one_sided_bound", 1, group, [2])],
        lambda: [deciding.adjust(records, record, rng.choice(["total", "tweak"]), 1, alone=True)],
        lambda: [deciding.choose(records["s6"], rng.choice([6, 9]))],
        lambda: [regrades.request(records.edition.points, record, "tweak")],
        lambda: [deciding.team(records, ["s9", record.id])],
        lambda: deciding.confirm(records, record),
        lambda: [rng.choice([Excuse, Drop])(records[rng.choice(["s4", "s5"])].key)],
        lambda: [deadlines.deadline(records, day, 0, 1), deadlines.received(records["s6"], day)],
        lambda: [deadlines.extend(records, record.id, day)],
    ]
    return rng.choice(makers)()


def contents(room):
    answers = {item: list(answers.values()) for item, answers in room.answers.items()}
    summaries = [*room.summaries.items()]
    return list(room.records), room.records.decisions, summaries, answers, room.queue


def test_the_class_in_memory_equals_one_worked_out_afresh(site, hw3):
    rng, room = random.Random(0), site.classroom(NAME)
    appended = 0
    for step in range(150):
        if step == 75:
            hw3.hand_in("late", {"s1.ipynb": work("Other words.", "one_sided_bound")})
        with suppress(UserError), site.book.transaction():
            if rng.random() < 0.25:
                change = NewChange(Term(site.book), NAME, "TA one")
                change.undo(rng.randint(3, 3 + site.book.value("SELECT max(id) FROM changes")))
                change.finish()
            else:
                decide(Term(site.book), NAME, lambda records: some_actions(records, rng))
        if rng.random() < 0.7:
            before, room = room, site.classroom(NAME)
            appended += room is before
            afresh = Term(site.book).records(NAME)
            afresh.known = {}  # so that the cache has no say
            assert contents(room) == contents(Classroom(afresh)), step
            assert read_summaries(site.book, NAME) == afresh.known
    assert appended > 30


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


def test_no_mark_reaches_work_that_came_while_a_large_class_lagged(ta, hw3, views, monkeypatch):
    monkeypatch.setattr("heldout.gradebook.term._STUDENTS_PER_SECOND", 0.001)
    form = ta.answer("s1").form("/mark")
    hw3.hand_in("late", {"s1.ipynb": work("Other words.", "one_sided_bound")})
    ta.send(form, 409, line=1)
    assert views().result("s1")["written"][2]["mark"] is None
