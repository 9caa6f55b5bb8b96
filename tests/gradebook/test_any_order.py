"""A term in which staff do everything in any order, rightly and wrongly, against a model.

EXAMPLES=200 makes it try that many terms.
"""

import itertools
import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from heldout.errors import UserError
from heldout.web.app import create_app
from heldout.web.site import open_site
from tests.exports.platforms import rows_of
from tests.gradebook.model import DAY_PERCENT, Upload, replay
from tests.support import write_files
from tests.term import Class, command, edit_tasks, number_of, refusal, sheet, work
from tests.web.samples import Marker


@dataclass(frozen=True)
class Person:
    number: str
    name: str


# By their logins. Two are namesakes, and Dawei Chen calls himself David, which is another's login.
PEOPLE = {
    "david": Person("2027001", "David Smith"),
    "dchen": Person("2027002", "Dawei Chen"),
    "ww1": Person("2027003", "Wei Wang"),
    "ww2": Person("2027004", "Wei Wang"),
}
NICKNAMES = {"david": "Smith", "dchen": "David_Chen", "ww1": "Wei Wang", "ww2": "Wang, Wei"}
STUDENTS = st.sampled_from(list(PEOPLE))
DAYS = st.integers(1, 4)


def noon(day, serial=0):
    return f"2020-03-{day:02} 12:{serial // 60:02}:{serial % 60:02} UTC"


def end_of(day):
    return f"2020-03-{day:02} 23:59 UTC"


class Term(RuleBasedStateMachine):
    def __init__(self, root, courses, seen):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=root))
        self.hw3, self.courses, self.serials = Class(), courses, itertools.count()
        self.seen = seen  # every total that the model has predicted
        self.changes = {}  # the events of each change that stands, by its number
        self.views_before = {}  # each change's, for as long as no earlier one has been undone

    @property
    def state(self):
        return replay(event for events in self.changes.values() for event in events)

    @property
    def people(self):
        events = (event for events in self.changes.values() for event in events)
        return next((event[1] for event in reversed(list(events)) if event[0] == "roster"), PEOPLE)

    def do(self, events, *arguments):
        """Give a command. Its change stands for `events`, and it names each total that it moves."""
        before, totals = self.hw3.files(), self.totals()
        said = command(*arguments)
        if re.search(r"(?m)^Change \d", said):
            self.changes[number_of(said)], self.views_before[number_of(said)] = events, before
        now = self.totals()
        for student in (student for student in PEOPLE if now[student] != totals[student]):
            assert re.search(rf"{self.people[student].number} +total \S+ -> ", said), said

    def decide(self, events, name, *arguments):
        self.do(events, name, "out", *arguments, "--reason", "So.")

    def totals(self):
        state = self.state
        return {student: state.total(student) for student in PEOPLE}

    def roster(self, people):
        rows = (f"{p.number},{p.name},{login}@example.edu" for login, p in people.items())
        return sheet("Student ID,name,email", *rows)

    def download(self, name, upload, data):
        place = f"submitted/{name}/hw3"
        files = {
            f"{place}/a{upload.serial}.ipynb": data,
            f"{place}/timestamp.txt": noon(upload.day, upload.serial),
        }
        return write_files(Path(f"download-{upload.serial}"), files) / "submitted"

    def counted(self, student):
        """The upload that the gradebook shows to a marker, if there is one."""
        result = self.hw3.result(self.people[student].number)
        if result["status"] == "graded":
            serial = int(re.search(r"a(\d+)\.ipynb", result["file"])[1])
            return next(upload for upload in self.state.uploads if upload.serial == serial)
        return None

    @initialize(day=DAYS)
    def start(self, day):
        self.hw3.grade(*self.roster(PEOPLE), "--course", self.courses[2])
        command("feedback", "out")
        self.set_the_deadline(2)
        for student, is_right in (("david", True), ("dchen", False), ("ww1", False)):
            self.hand_in(student, "A", is_right, day if is_right else 1, "login", then_marked=True)

    @rule(
        student=STUDENTS,
        words=st.sampled_from("AB"),
        is_right=st.booleans(),
        day=DAYS,
        named=st.sampled_from(["number", "address", "login", "nickname"]),
        then_marked=st.booleans(),
    )
    def hand_in(self, student, words, is_right, day, named, then_marked):
        upload = Upload(student, f"Words-{student}-{words}", is_right, day, next(self.serials))
        names = {"number": f"hw3_{self.people[student].number}", "login": student}
        name = (names | {"address": f"{student}@example.edu_1"}).get(named)
        name = name or f"{NICKNAMES[student]} ({upload.serial})"
        data = work(upload.words, *[] if is_right else ["one_sided_bound"])
        data = data.replace(b'"metadata": {', b'"metadata": {"n": %d, ' % upload.serial, 1)
        grade = ("grade", "hw3", self.download(name, upload, data), "--out", "out")
        if named != "nickname":
            self.do([("upload", upload)], *grade)
        else:  # nobody has it until a person says so, and then both changes stand for it
            self.do([("nothing yet",)], *grade)
            assert self.hw3.column("status")[name] == "unmatched"
            self.decide(
                [("upload", upload), ("with the one before",)],
                "assign",
                name,
                self.people[student].number,
            )
        if then_marked:
            self.mark(student, "fixed", 0)
            self.mark(student, "tweak", day % 3)

    @rule(student=STUDENTS, data=st.data())
    def import_again_or_import_the_wrong_file_and_undo_it(self, student, data):
        before = self.hw3.files()
        standing = [u.serial for u in self.state.uploads]
        if standing and data.draw(st.booleans()):
            self.hw3.grade(f"download-{data.draw(st.sampled_from(standing))}/submitted")
        else:
            upload = Upload(student, "Words-of-nobody", True, 1, next(self.serials))
            self.hw3.grade(self.download(student, upload, work(upload.words)))
            self.hw3.undo()
        assert self.hw3.files() == before

    @rule(student=STUDENTS, what=st.sampled_from(["number", "surname"]))
    def correct_the_roster(self, student, what):
        old, serial = self.people[student], next(self.serials)
        new = replace(old, number=str(2028000 + serial))
        new = new if what == "number" else replace(old, name=f"{old.name.split()[0]} Z{serial}")
        people = self.people | {student: new}
        if what == "number" or not student.startswith("ww"):
            self.do([("roster", people)], "grade", "hw3", *self.roster(people), "--out", "out")

    @rule()
    def give_another_classs_roster(self):
        before = self.hw3.files()
        strangers = {
            f"x{n}": replace(p, name="Other Person") for n, p in enumerate(self.people.values())
        }
        assert "other people" in refusal("grade", "hw3", *self.roster(strangers), "--out", "out")
        assert self.hw3.files() == before

    @rule(
        student=STUDENTS, item=st.sampled_from(["fixed", "tweak", "task"]), points=st.integers(0, 2)
    )
    def mark(self, student, item, points):
        upload, id_ = self.counted(student), self.people[student].number
        if upload and item == "fixed":
            self.decide([("nothing yet",)], "adjust", id_, "exercise_3a", 2)
            events = [("mark", upload, item), ("with the one before",)]
            self.decide(events, "adjust", id_, "exercise_3c", 2)
        elif upload and item == "tweak":
            self.decide([("mark", upload, item, points, 3)], "adjust", id_, item, points)
        elif upload and not upload.is_right:
            event = ("mark", upload, item, points / 2, self.state.first_task)
            self.decide([event], "adjust", id_, "hoeffding_bound", points / 2)

    @rule(students=st.sets(STUDENTS, min_size=2, max_size=2))
    def name_a_team(self, students):
        self.decide(
            [("team", students)], "team", *(self.people[s].number for s in sorted(students))
        )

    @rule(day=st.integers(1, 3))
    def set_the_deadline(self, day):
        self.decide([("due", day)], "deadline", end_of(day), "--penalty", DAY_PERCENT)

    @precondition(lambda self: self.state.due)
    @rule(student=STUDENTS)
    def extend(self, student):
        self.decide([("extend", student, 4)], "extend", self.people[student].number, end_of(4))

    @rule(student=st.just("ww2"))
    def excuse(self, student):
        self.decide([("excuse", student)], "excuse", self.people[student].number)

    @rule(points=st.sampled_from([2, 5]))
    def change_the_points(self, points):
        grade = ("grade", "hw3", "--course", self.courses[points], "--out", "out")
        self.do([("first_task", points)], *grade)

    @rule()
    def export(self):
        command("export", "out", self.roster(self.people)[1], "--out", "up.csv", "--leave-out")
        cells = {row[2].partition("@")[0]: row[3] for row in rows_of("up.csv")[1:]}
        totals = {student: total for student, total in self.totals().items() if total is not None}
        assert {s: float(cell) for s, cell in cells.items() if cell not in ("", "EX")} == totals
        self.changes[-next(self.serials) - 1] = [("export", totals)]
        self.views_before.clear()  # which now list what has moved since

    @precondition(lambda self: any(number > 0 for number in self.changes))
    @rule()
    def undo_the_last_change(self):
        number = max(self.changes)
        assert f"change {number} is undone" in self.hw3.undo()
        events = self.changes.pop(number)
        assert self.hw3.files() == self.views_before.pop(number, self.hw3.files())
        if events[1:] == [("with the one before",)]:
            self.undo_the_last_change()

    @precondition(lambda self: self.changes)
    @rule(data=st.data())
    def undo_an_earlier_change(self, data):
        number = data.draw(st.sampled_from(sorted(self.changes)))
        (kind, *_), *others = self.changes[number]
        if not others and kind in ("upload", "team", "mark", "due", "excuse"):
            try:
                self.hw3.undo(number)
            except UserError as error:
                assert "has replaced it" in str(error)
            else:
                del self.changes[number]
                self.views_before.clear()

    @invariant()
    def every_view_agrees_with_the_model(self):
        state, totals = self.state, self.totals()
        expected = {self.people[student].number: total for student, total in totals.items()}

        self.seen.update(totals.values())

        def numbers(cells):
            return {id_: None if cell in ("", "EX", "–") else float(cell) for id_, cell in cells}

        assert numbers(self.hw3.column("total").items()) == expected
        assert {id_: self.hw3.result(id_)["total"] for id_ in expected} == expected
        report = Path("out/report/index.html").read_text()
        cells = re.findall(r'dir="auto">(\d+)</a> <bdi>[^<]*</bdi><td>[^<]*<td>([\d.]*)', report)
        assert numbers(cells) == expected
        shutil.copytree("out", trial := f"trial-{next(self.serials)}")
        command("term", trial, "--leave-out", "--out", "term.csv")
        assert numbers((row[0], row[2]) for row in rows_of("term.csv")[1:]) == expected
        with open_site(Path(trial)) as site:
            rows = Marker(create_app(site), site, "TA").open("students").soup.select("tr:has(.id)")
        shown = ((r.select_one(".id").text, r.select_one("td > b")) for r in rows)
        assert numbers((id_, b.text.split()[0] if b else "") for id_, b in shown) == expected
        listed, pages = command("show", "out"), self.hw3.feedback()
        for student, total in totals.items():
            id_ = self.people[student].number
            page, was = pages.get(id_, ""), state.exported.get(student, total)
            told = re.search(r"<b>([\d.]+) / \d+</b> in all", page)
            assert (told and float(told[1])) == total
            assert set(re.findall(r"Words-(\w+)-", page)) <= state.team(student)
            assert bool(re.search(rf"{id_} .*exported as \d", listed)) == (was != total)


def test_every_view_has_the_models_totals_and_undo_restores_them_all(course, tmp_path):
    courses, seen = {}, set()
    for points in (2, 5):
        courses[points] = shutil.copytree(course, tmp_path / f"course-{points}")
        edit_tasks(courses[points], "points=12", f"points={points}")
    examples = int(os.environ.get("EXAMPLES", 5))
    run_state_machine_as_test(
        lambda: Term(tmp_path, courses, seen),
        settings=settings(max_examples=examples, stateful_step_count=25),
    )
    assert len(seen) > 5, "these terms are too dull to show anything"
