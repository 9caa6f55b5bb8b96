"""An nbgrader course, driven by the real commands."""

import csv
import json
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.samples import reference_fill
from heldout.course.current import read_suite
from heldout.course.folder import find_course
from heldout.gradebook.opening import open_gradebook
from heldout.gradebook.term import Term
from tests.platforms.forks import start_script
from tests.support import write_files

SMALL = "hw7_small"


class NbgraderCourse:
    def __init__(self, home, name, *options):
        self.home, self.root, self.name = Path(home), Path(home, "course"), name
        self.home.mkdir(parents=True, exist_ok=True)
        self.environment = {
            f"JUPYTER_{kind}_DIR": str(self.home / "jupyter" / kind)
            for kind in ("CONFIG", "DATA", "RUNTIME")
        }
        if not self.root.exists():
            self.update(*options)

    def start(self, *command, cwd=None):
        """A console script in a process of its own, and the file that it writes to."""
        log = Path(tempfile.mkdtemp(dir=self.home), "log")
        return start_script(command, cwd or self.root, self.environment, log), log

    def run(self, *arguments, cwd=None, status=0, program="nbgrader"):
        """What the command printed and logged."""
        process, log = self.start(program, *arguments, cwd=cwd)
        process.join()
        assert process.exitcode == status, log.read_text()
        return log.read_text()

    def heldout(self, *arguments, status=0):
        return self.run(*arguments, cwd=self.home, status=status, program="heldout")

    def update(self, *options, status=0):
        return self.heldout("nbgrader", self.root, self.name, *options, status=status)

    def configure(self, line):
        with open(self.root / "nbgrader_config.py", "a") as file:
            file.write(f"{line}\n")

    def folder(self, step, student="."):
        return self.root / step / student / self.name

    def place(self, student, files):
        """As if collected."""
        write_files(self.folder("submitted", student), files)

    def gradebook(self):
        from nbgrader.api import Gradebook

        return Gradebook(f"sqlite:///{self.root}/gradebook.db")

    def scores(self):
        """{student: {task: score}}, with None for a submission that got no automatic score."""
        with self.gradebook() as gradebook:
            return {
                work.student.id: {
                    g.name: g.auto_score for g in work.grades if g.auto_score is not None
                }
                or None
                for work in gradebook.notebook_submissions(self.name, self.name)
            }

    def mark(self, student, cell, score, comment=None):
        """What formgrader stores."""
        with self.gradebook() as gradebook:
            place = (cell, self.name, self.name, student)
            grade = gradebook.find_grade(*place)
            grade.manual_score, grade.needs_manual_grade = score, False
            if comment:
                gradebook.find_comment(*place).manual_comment = comment
            gradebook.db.commit()

    def export(self):
        self.run("export")
        with open(self.root / "grades.csv", encoding="utf-8-sig", newline="") as file:
            return {row["student_id"]: row for row in csv.DictReader(file)}

    @contextmanager
    def jupyter(self, cwd=None, extensions=()):
        """The address of a Jupyter server, whose token is "test"."""
        options = ["--ip=127.0.0.1", "--port=0", "--allow-root", "--IdentityProvider.token=test"]
        # Nothing here should look for updates or language servers.
        chosen = dict.fromkeys(["jupyterlab", "jupyter_lsp", "notebook"], False) | dict(extensions)
        options.append(f"--ServerApp.jpserver_extensions={chosen}")
        server, log = self.start("jupyter-server", *options, cwd=cwd)
        runtime, deadline = self.home / "jupyter/RUNTIME", time.monotonic() + 240
        try:
            while not (runtime / f"jpserver-{server.pid}-open.html").exists():
                assert server.is_alive() and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield json.loads((runtime / f"jpserver-{server.pid}.json").read_text())["url"]
        finally:
            server.terminate()
            server.join()

    @property
    def results(self):
        return self.root / "heldout-results" / self.name

    def result(self, student):
        return json.loads((self.results / "results" / f"{student}.json").read_text())

    def totals(self):
        """Each student's, as heldout's own grades.csv has it."""
        with open(self.results / "grades.csv", encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row["total"] for row in csv.DictReader(file)}

    def marking_copy(self, student):
        """The text of the notebook that formgrader would show."""
        from heldout.platforms.nbgrader.marking import draw_marking_copy

        folder = self.folder("autograded", student)
        with open_gradebook(self.results.parent) as book:
            records = Term(book).records(self.name)
            draw_marking_copy(records, records[student], folder)
        return (folder / f"{self.name}.ipynb").read_text()

    def feedback(self, student):
        return (self.folder("feedback", student) / f"{self.name}.html").read_text()


def start_gradebook(root):
    """nbgrader takes four seconds over this, which the test of the cycle covers."""
    from nbgrader.api import Base
    from sqlalchemy import create_engine

    Base.metadata.create_all(create_engine(f"sqlite:///{root}/gradebook.db"))


def autograde(tmp_path, assignment, submissions):
    """{student: {filename: bytes}} to the gradebook's {student: {task: score} or None}."""
    course = NbgraderCourse(tmp_path / "nbgrader", find_course().assignment(assignment).name)
    start_gradebook(course.root)
    for student, files in submissions.items():
        course.place(student, files)
    course.run("autograde", course.name)
    return course.scores()


def work(folder, time="2027-03-01 12:00:00.0 UTC", **answers):
    suite = read_suite(folder)
    notebook = make_notebook(folder, suite, reference_fill(folder, suite) | answers)
    return {f"{folder.name}.ipynb": notebook_bytes(notebook), "timestamp.txt": time.encode()}


def outcome(row):
    return row["score"], row["max_score"], row["status"]
