"""Whole terms of model-written students, from the downloads to the sheets that are uploaded.

The expected totals come from the plan of who does what, by arithmetic that is written out here.
"""

import json
import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cache
from pathlib import Path

import openpyxl

from heldout.gradebook import deadlines, deciding
from heldout.gradebook.decisions import Excuse
from heldout.views.location import locate, open_results
from tests.exports import platforms
from tests.exports.platforms import as_csv, rows_of
from tests.lms.stand_ins import Canvas, Moodle, Participant
from tests.notebook.samples import zipped
from tests.support import frozen, submission
from tests.term import command, decide, refusal

DUES = {"hw1": datetime(2020, 3, 1, 23, 59), "hw3": datetime(2020, 3, 22, 23, 59)}
DUES["hw2"] = datetime(2020, 4, 5, 23, 59)  # slip days go in the order of deadlines, not of names
COLUMNS = {"hw1": "71", "hw2": "72", "hw3": "73"}
WEIGHTS = {"hw1": 20, "hw2": 30, "hw3": 50}
GRACE, PERCENT, SLIP_DAYS = 10, 10, 2


@dataclass
class Plan:
    """What one student does with one assignment."""

    wrong: int = 0  # questions answered wrongly
    marks: tuple = ()
    minutes: int = 0  # after the class's deadline
    extension: int = 0  # days
    uploader: int | None = None  # None if nothing is handed in
    excused: bool = False


def folder(name):
    return Path("heldout-results") / frozen(name).points.assignment


def when(moment):
    return f"{moment:%Y-%m-%d %H:%M} Asia/Shanghai"


def questions(name):
    return [q for q in frozen(name).points.questions if not q.prediction]


def most(name):
    return sum(frozen(name).points.items.values())


@cache
def template(name, wrong):
    keys = frozen(name).points.keys
    letters = {q.name: "b" if keys[q.name] == "a" else "a" for q in questions(name)[:wrong]}
    return submission(name, **letters, **{frozen(name).points.written[0].name: "OWN WORDS"})


def notebook(name, plan):
    return template(name, plan.wrong).replace(b"OWN WORDS", b"Answer %d." % plan.uploader)


def earned(name, plan):
    lost = sum(question.points for question in questions(name)[: plan.wrong])
    return Fraction(sum(frozen(name).points.automatic.values()) - lost + sum(plan.marks))


def make_plans(name, count, rng):
    """The first 30 students work in pairs, with other partners each time."""
    plans = []
    for student in range(count):
        marks = tuple(rng.randint(0, int(2 * w.points)) / 2 for w in frozen(name).points.written)
        minutes = rng.choice([0] * 12 + [10, 11, 600, 1450, 1451, 3000, 5000, 20_000])
        extension, excused = rng.choice([0] * 12 + [1, 3]), rng.random() < 0.03
        uploader = student if student < 30 or rng.random() > 0.04 else None
        plans.append(Plan(rng.randint(0, 2), marks, minutes, extension, uploader, excused))
    paired = rng.sample(range(30), 30)
    for first, second in zip(paired[::2], paired[1::2]):
        plans[first].excused = False
        plans[second] = Plan(**vars(plans[first]) | {"extension": plans[second].extension})
    return plans


def expected_totals(plans, student):
    totals, slips = {}, SLIP_DAYS
    for name in DUES:
        plan = plans[name][student]
        if plan.excused or plan.uploader is None:
            totals[name] = "EX" if plan.excused else 0
            continue
        days = max(0, math.ceil((plan.minutes - GRACE) / 1440) - plan.extension)
        free = min(days, slips)
        slips -= free
        penalty = Fraction(most(name)) * PERCENT * (days - free) / 100
        totals[name] = max(0, earned(name, plan) - penalty)
    return totals


def expected_percent(totals):
    """Without the lowest score."""
    shares = [
        (total / Fraction(most(n)), -WEIGHTS[n]) for n, total in totals.items() if total != "EX"
    ]
    kept = sorted(shares)[1:] or shares
    return float(100 * sum(share * weight for share, weight in kept) / sum(w for _, w in kept))


def decide_all(name, make):
    """As the commands would, but with the views made once."""
    with open_results(locate(folder(name))) as results:
        decide(results.term, results.location.assignment, make)


def run_canvas_week(canvas, name, plans):
    def user(student):
        return str(1000 + student)

    def grants(records):
        for student, plan in enumerate(plans):
            if plan.extension:
                due = when(DUES[name] + timedelta(plan.extension))
                yield deadlines.extend(records, user(student), due)
            if plan.excused:
                yield Excuse(records[user(student)].key)
            if plan.uploader not in (None, student):
                yield deciding.team(records, [user(student), user(plan.uploader)])

    def marks(records):
        for student, plan in uploads.items():
            (attempt,) = records[user(student)].attempts
            marked = next(
                (r for r in records.owners(attempt.number) if not r.actions(Excuse)), None
            )
            for item, points in zip(frozen(name).points.written, plan.marks) if marked else ():
                yield deciding.adjust(records, marked, item.name, points)

    uploads = {student: plan for student, plan in enumerate(plans) if plan.uploader == student}
    files = {
        f"{'team' if s < 30 else f'{s:03}student'}{'_LATE' * bool(plan.minutes)}_{user(s)}_"
        f"{COLUMNS[name]}{s:03}_{name}.ipynb": notebook(name, plan)
        for s, plan in uploads.items()
    }
    Path("submissions.zip").write_bytes(zipped(files))
    command("grade", name, "submissions.zip", "--roster", "canvas.csv")
    decide_all(
        name, lambda records: [deadlines.deadline(records, when(DUES[name]), GRACE, PERCENT)]
    )
    decide_all(name, lambda records: [deadlines.slip_days(SLIP_DAYS), *grants(records)])
    export = ("export", folder(name), "canvas.csv", "--out", "upload.csv", "--zero-missing")
    assert "awaits" in refusal(*export)
    decide_all(name, marks)
    late = {s: DUES[name] + timedelta(minutes=p.minutes) for s, p in uploads.items() if p.minutes}
    Path("times.csv").write_bytes(
        as_csv([["id", "time"], *[[user(s), when(late[s])] for s in late]])
    )
    command("received", folder(name), "--sheet", "times.csv")
    command(*export, "--late", "heldout", *["--no-feedback"] * (name != "hw2"))
    canvas.upload("upload.csv")


def test_a_term_of_250_on_canvas(ran):
    rng, count = random.Random(16), 250
    plans = {name: make_plans(name, count, rng) for name in DUES}
    rows = [
        [*platforms.CANVAS_HEADER, "Quiz (70)", *(f"{n.upper()} ({COLUMNS[n]})" for n in COLUMNS)],
        ["    Points Possible", "", "", "", "", "10.00", *(f"{most(n):.2f}" for n in COLUMNS)],
        # Each SIS id is a classmate's Canvas id, so going by the wrong one would show.
        *(
            [f"{s:03}, Student", 1000 + s, 1249 - s, f"s{s}", "A", f"{s % 11}.00", "", "", ""]
            for s in rng.sample(range(count), count)
        ),
        ["Student, Test", 9999, "", "5e" * 20, "A", "", "", "", ""],
    ]
    Path("canvas.csv").write_bytes(as_csv(rows))
    canvas = Canvas({})
    for name in DUES:
        run_canvas_week(canvas, name, plans[name])

    assert len(canvas.grades) == count * len(DUES)
    weights = [f"--weight={name}={weight}" for name, weight in WEIGHTS.items()]
    command("term", "--out", "term.xlsx", "--drop", 1, "--zero-missing", *weights)
    term = {row[0]: row for row in openpyxl.load_workbook("term.xlsx")["term"].values}
    comments = platforms.canvas_comments("upload-feedback.zip")
    assert len(term) == count + 1 and len(comments) > 200
    for student in range(count):
        user, totals = str(1000 + student), expected_totals(plans, student)
        cells = {
            n: total if total == "EX" else round(float(total), 2) for n, total in totals.items()
        }
        assert {name: canvas.grades[user, COLUMNS[name]] for name in DUES} == cells, plans
        assert list(term[user][2:5]) == [cells[name] for name in COLUMNS]
        assert term[user][-1] == str(1249 - student)
        assert abs(term[user][6] - expected_percent(totals)) < 0.00501
        if comment := comments.get((user, f"72{student:03}")):
            page = json.loads(comment)["cells"][0]["outputs"][0]["data"]["text/plain"]
            assert f"Answer {student}." in page and f"{float(totals['hw2']):g} / " in page


def test_a_term_on_moodle_in_chinese(ran):
    """Two students are namesakes, and the numbers differ for each assignment."""
    names = ["学生甲", "学生甲", "学生乙", "学生丙", "学生丁", "学生戊"]
    percents = [0] * 6
    for week, name in enumerate(["hw1", "hw3"]):
        numbers = [11 + (student + week) % 6 for student in range(6)]
        plans = [Plan((s + week) % 3, (1, 1.5, s % 2), uploader=s) for s in range(6)]
        people = {numbers[s]: Participant(names[s], f"00{s}@example.edu") for s in range(6)}
        moodle = Moodle(people, "zh", most=100)
        Path(f"{name}.csv").write_bytes(moodle.sheet())
        owners = {s: f"{names[s]}_{numbers[s]}" for s in range(6)}
        files = {
            f"{owner}_assignsubmission_file/作业.ipynb": notebook(name, plans[s])
            for s, owner in owners.items()
        }
        Path("作业.zip").write_bytes(zipped(files))
        command("grade", name, "作业.zip", "--roster", f"{name}.csv")
        command("deadline", folder(name), when(DUES[name]), "--penalty", PERCENT)
        command("slip-days", folder(name), 1)
        for s in owners:
            for item, points in zip(frozen(name).points.written, plans[s].marks):
                command(
                    "adjust", folder(name), f"00{s}@example.edu", item.name, points, "--reason=好"
                )
        command("extend", folder(name), "学生丁", when(DUES[name] + timedelta(1)))
        for late in ("学生丁", "学生戊"):
            command("received", folder(name), late, when(DUES[name] + timedelta(2)))
        export = ("export", folder(name), f"{name}.csv", "--out", "上传.csv")
        assert "out of 100" in refusal(*export)
        command(*export, "--scale")

        days = [0, 0, 0, 0, week, 1 + week]  # the slip day is spent in the first week
        totals = [
            100 * earned(name, p) / Fraction(most(name)) - PERCENT * d for p, d in zip(plans, days)
        ]
        moodle.upload("上传.csv")
        moodle.upload_feedback("上传-feedback.zip")
        for s, total in enumerate(totals):
            (page,) = moodle.files[numbers[s]].values()
            assert people[numbers[s]].grade == round(float(total), 2)
            assert f"00{s}@" in page and f"Answer {s}." in page
        percents = [so_far + total / 2 for so_far, total in zip(percents, totals)]
    assert "not the worksheet" in refusal("export", folder("hw3"), "hw1.csv", "--scale")
    command("term", "--out", "学期.csv", "--weight", "hw1=1", "--weight", "hw3=1")
    assert [float(row[-2]) for row in rows_of("学期.csv")[1:]] == [
        round(float(p), 2) for p in percents
    ]
