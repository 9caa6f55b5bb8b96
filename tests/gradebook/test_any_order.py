"""Imports, resubmissions, regrades, rosters and decisions in random order, against a model."""

import itertools
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass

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
from heldout.gradebook.database import open_gradebook
from heldout.gradebook.records import Records
from heldout.gradebook.submissions import stored_submission
from tests.support import frozen
from tests.term import Class, command, roster, work

STUDENTS = st.sampled_from(["1001", "1002", "1003"])
SCORES = {(): 50, ("one_sided_bound",): 48, ("rounded_down",): 47}


@dataclass
class Upload:
    author: str
    words: str
    score: int | None  # None if it is damaged
    path: str
    data: bytes


class Term(RuleBasedStateMachine):
    def __init__(self, root):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=root))
        self.hw3 = Class()
        self.uploads, self.listed = [], set()
        self.decisions = []  # (command, student or number, points or attempt)
        self.numbers = itertools.count()

    @initialize()
    def start(self):
        self.hw3.grade()
        command("feedback", "out")

    def upload(self, author, mistakes, damaged=False):
        words = f"Words-{author}-{next(self.numbers)}-end"
        data = work(words, *mistakes)
        data = data[: 900 + next(self.numbers)] if damaged else data
        score = None if damaged else SCORES[mistakes]
        self.uploads.append(Upload(author, words, score, f"{words}/{author}.ipynb", data))
        return self.uploads[-1]

    @rule(author=STUDENTS, mistakes=st.sampled_from(list(SCORES)), damaged=st.booleans())
    def hand_in(self, author, mistakes, damaged):
        upload = self.upload(author, mistakes, damaged)
        self.hw3.hand_in_file(upload.path, upload.data)

    @rule(author=STUDENTS, other=STUDENTS)
    def hand_in_misnamed_and_settle_it(self, author, other):
        if author != other and (not self.listed or author in self.listed):
            upload = self.upload(author, ())
            self.hw3.hand_in_file(f"{upload.words}/{other}.ipynb", upload.data)
            self.hw3.hand_in_file(upload.path, upload.data)
            assert not any(upload.words in p for s, p in self.hw3.feedback().items() if s != author)
            number = self.number_of(upload, other)
            if number:  # an unmatched file has moved by itself
                self.decide("assign", other, author, "--attempt", number)

    @precondition(lambda self: self.uploads)
    @rule(data=st.data())
    def import_again(self, data):
        before = self.hw3.files()
        self.hw3.grade(data.draw(st.sampled_from([upload.path for upload in self.uploads])))
        assert self.hw3.files() == before

    @rule(students=st.sets(STUDENTS, min_size=1))
    def give_a_roster(self, students):
        self.listed |= students
        self.hw3.grade(*roster(*sorted(students)))

    @rule(student=STUDENTS, points=st.sampled_from([0, 1, 2]))
    def mark(self, student, points):
        self.decide("adjust", student, "tweak", points)

    @rule(student=STUDENTS, name=st.sampled_from(["excuse", "drop", "confirm"]))
    def settle(self, student, name):
        self.decide(name, student)

    @precondition(lambda self: self.uploads)
    @rule(data=st.data())
    def choose(self, data):
        upload = data.draw(st.sampled_from(self.uploads))
        self.decide("choose", upload.author, self.number_of(upload, upload.author))

    @precondition(lambda self: self.decisions)
    @rule(data=st.data())
    def undo(self, data):
        number, name, _ = data.draw(st.sampled_from(self.decisions))
        if name != "assign":  # that would be a person giving work to the wrong student
            self.decide("undo", number)

    def decide(self, name, *arguments):
        with suppress(UserError):
            for line in self.hw3.decide(name, *arguments).splitlines():
                if line.startswith("Decision "):
                    self.decisions.append((int(line.split()[1][:-1]), name, arguments))

    def in_force(self, name, student):
        undone = set()
        for number, kind, arguments in reversed(self.decisions):
            if number not in undone and kind == "undo":
                undone.add(arguments[0])
        found = [(a, kind) for number, kind, a in self.decisions if number not in undone]
        return [a for a, kind in found if kind == name and a[0] == student]

    def number_of(self, upload, student):
        return next(
            (n for n, data in self.kept().get(student, {}).items() if data == upload.data), 0
        )

    def kept(self):
        """Each student's attempts, by number, with the bytes that the gradebook gives back."""
        with open_gradebook(self.hw3.out) as book:
            records = Records(book, frozen().folder.name)
            assert [d.number for d in records.decisions] == [d[0] for d in self.decisions]
            return {
                student: {
                    attempt.number: stored_submission(book, attempt.submission).files[0][1]
                    for attempt in records[student].attempts
                }
                for student in ("1001", "1002", "1003")
                if records.get(student)
            }

    @invariant()
    def nothing_is_lost_and_nothing_reaches_another_student(self):
        kept, rows, pages = self.kept(), self.hw3.rows(), self.hw3.feedback()
        assert set(rows) <= set(kept) and set(pages) <= set(rows)
        for student, attempts in kept.items():
            own = [upload for upload in self.uploads if upload.author == student]
            assert list(attempts.values()) == [upload.data for upload in own]
            assert student in rows or self.in_force("drop", student)
            others = [upload.words for upload in self.uploads if upload.author != student]
            assert not any(words in pages.get(student, "") for words in others)
            if student in rows and rows[student]["status"] not in ("unmatched", "excused"):
                self.check_score(student, [u for u in own if u.score], attempts, pages)
            elif student in rows:
                assert student not in self.listed or self.in_force("excuse", student)

    def check_score(self, student, readable, attempts, pages):
        result = self.hw3.result(student)
        chosen = [attempts[number] for _, number in self.in_force("choose", student)]
        counted = [upload for upload in readable if not chosen or upload.data == chosen[-1]]
        assert result["score"] == (counted[-1].score if counted else None)
        if counted:
            assert counted[-1].words in pages[student]
            marks = [points for *_, points in self.in_force("adjust", student)]
            mark = result["written"][-1]["mark"]
            assert (
                mark["points"] in marks
                if marks
                else mark is None or self.in_force("confirm", student)
            )


def test_in_any_order_nothing_is_lost_and_no_grade_reaches_another_student(ran, tmp_path):
    examples = int(os.environ.get("EXAMPLES", 6))
    run_state_machine_as_test(
        lambda: Term(tmp_path), settings=settings(max_examples=examples, stateful_step_count=20)
    )
