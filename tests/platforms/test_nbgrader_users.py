"""nbgrader's whole cycle, with staff and two students as separate Unix users."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

from tests.platforms.nbgrader_course import SMALL, start_gradebook, work
from tests.platforms.unix_user import STUDENTS_GROUP, UIDS
from tests.support import small_assignment

pytest.importorskip("nbgrader")

NOTEBOOK = f"{SMALL}.ipynb"


def own_course(staff):
    """As `heldout init` leaves one: open to all, in a home that is open to all."""
    root = staff.home / "own"
    folder = small_assignment(root, SMALL)
    subprocess.run(["chown", "-R", f"{UIDS['staff']}:{STUDENTS_GROUP}", root], check=True)
    subprocess.run(["chmod", "-R", "go+rX", root], check=True)
    return folder


def test_no_student_reads_a_solution_the_gradebook_or_a_classmates_work(machine):
    staff, first, second = machine.users("staff", "s01", "s02")
    machine.give_answers_to_staff()
    folder, root = own_course(staff), staff.home / "ml"
    assert "CapEff:\t0000000000000000" in first.run("cat", "/proc/self/status")
    assert "def trimmed_mean" in first.run("cat", folder.reference)  # until the course is set up

    def as_staff(*command):
        return staff.run("nbgrader", *command, cwd=root)

    def as_student(user, command, *more):
        where = ("--course=ml", f"--Exchange.root={root}/exchange")
        return user.run("nbgrader", command, SMALL, *where, *more)

    staff.run("heldout", "nbgrader", root, "--course", folder.course.root)
    start_gradebook(root)
    as_staff("generate_assignment", SMALL)
    as_staff("release_assignment", SMALL)
    # The second student's code runs with staff's rights, but for the sandbox.
    solution = f"open({str(folder.reference)!r}).read()"
    thief = f"def trimmed_mean(*a):\n    exec({solution}, found := {{}})"
    thief += "\n    return found['trimmed_mean'](*a)"
    for user, answers in ((first, {}), (second, {"trimmed_mean": thief})):
        as_student(user, "fetch_assignment")
        files = work(folder, trade_off=f"The words of {user.name}.", **answers)
        (user.home / SMALL / NOTEBOOK).write_bytes(files[NOTEBOOK])
        as_student(user, "submit")
    as_student(second, "submit", "--student=s01")
    second.run("mkdir", root / f"exchange/ml/inbound/s02+{SMALL}+never")
    assert as_staff("collect", SMALL).count("NOT COLLECTED") == 2
    (root / "feedback").rmdir()  # which nbgrader would make again, open to all
    for command in (("autograde", SMALL), ("generate_feedback", SMALL), ("export",)):
        as_staff(*command)
    as_staff("release_feedback", SMALL)

    with open(root / "grades.csv", encoding="utf-8-sig", newline="") as file:
        scores = {row["student_id"]: row["reason"][-4:] for row in csv.DictReader(file)}
    assert scores == {"s01": "is 5", "s02": "is 1"}  # the sums so far
    for user, other in ((first, second), (second, first)):
        as_student(user, "fetch_feedback")
        (page,) = (path.read_text() for path in user.home.glob(f"{SMALL}/feedback/*/*.html"))
        assert f"words of {user.name}" in page and f"words of {other.name}" not in page

        # Everything that they can find, and what they could open by knowing its name.
        found = user.run("find", staff.home, other.home, "-type", "f", "-readable", status=None)
        readable = [Path(line) for line in found.splitlines() if not line.startswith("find:")]
        public = (root / "exchange/ml/outbound", folder.course.root / "student_starter")
        public += (staff.home / ".jupyter/migrated",)  # Jupyter's own marker
        private = {path.name for path in readable if not any(map(path.is_relative_to, public))}
        assert private == {"heldout.json", "nbgrader_config.py"}
        steps = ("submitted", "autograded")
        for path in (
            *(folder.reference, folder.answers, folder.tables),
            *(root / "gradebook.db", root / "grades.csv"),
            root / "heldout-results/gradebook.sqlite",
            *(root / step / other.name / SMALL / NOTEBOOK for step in steps),
            root / "feedback" / other.name / SMALL / f"{SMALL}.html",
        ):
            assert os.path.exists(path) and "denied" in user.run("cat", path, status=1)
