"""A stand-in on loopback for Gradescope's API, with the export and the sheet that it would give."""

import csv
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from flask import Flask, redirect, request
from werkzeug.serving import make_server

STAFF, PASSWORD, TOKEN = "staff@example.edu", "the-staff-password", "the-session-token"
UPLOADED_AT = "2026-10-20 10:00:00 -0700"
QUESTIONS = (
    "1: Autograder (50.0 pts)",
    "2: Exercise 3 (a) (3.0 pts)",
    "3: Exercise 3 (c) (4.0 pts)",
)


class Submission(NamedTuple):
    number: int
    emails: list[str]
    files: dict[str, bytes]
    time: str = UPLOADED_AT


class Site:
    """`trouble` has, by address, one of: refuse, fail, hang, page, redirect."""

    def __init__(self):
        self.submissions, self.trouble, self.requests = [], {}, []
        self.closing = threading.Event()
        self.app = Flask(__name__)
        self.app.before_request(lambda: self.requests.append(request.path))
        self.app.post("/api/v1/user_session")(self._sign_in)
        self.app.post("/api/v1/courses/12/assignments/<int:_>/submissions")(self._upload)

    def _sign_in(self):
        if (request.form["email"], request.form["password"]) != (STAFF, PASSWORD):
            return {"error": "Invalid email/password combination."}, 401
        return {"token": TOKEN}

    def _upload(self, _):
        if request.headers["access-token"] != TOKEN:
            return {"error": "Not signed in."}, 401
        email = request.form["owner_email"]
        files = {file.filename: file.read() for file in request.files.getlist("files[]")}
        match trouble := self.trouble.get(email):
            case "refuse":
                return "No such student\x1b[2J.", 422, {"Content-Type": "text/plain"}
            case "fail":
                return "<html>Sorry</html>", 500
            case "page":
                return "<html>Down for maintenance</html>"
            case "redirect":
                return redirect("/elsewhere", 307)
        number = self.submit(email, files)
        if trouble == "hang":  # the work has arrived, and the answer never comes
            self.closing.wait()
        return {"id": number}

    def submit(self, email, files, time=UPLOADED_AT):
        self.submissions.append(Submission(700 + len(self.submissions), [email], files, time))
        return self.submissions[-1].number

    @property
    def owners(self):
        return [each.emails[0].partition("@")[0] for each in self.submissions]

    @property
    def active(self):
        """Each student's latest submission, by the first part of their address."""
        return {e.partition("@")[0]: each for each in self.submissions for e in each.emails}

    def export(self, path="export.zip"):
        metadata = ""
        with zipfile.ZipFile(path, "w") as archive:
            for each in {each.number: each for each in self.active.values()}.values():
                people = "".join(f"  - :sid:\n    :email: {email}\n" for email in each.emails)
                folder = f"submission_{each.number}"
                metadata += f"{folder}:\n  :submitters:\n{people}  :created_at: {each.time}\n"
                for name, data in each.files.items():
                    archive.writestr(f"assignment_34_export/{folder}/{name}", data)
            archive.writestr("assignment_34_export/submission_metadata.yml", metadata)
        return path

    def scores(self, questions=QUESTIONS, **points):
        """Write the sheet of scores, in which each student named has those points."""
        with open("scores.csv", "w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(["Name", "SID", "Email", "Status", "Submission ID", *questions])
            for student, given in points.items():
                number = self.active[student].number
                rows.writerow(["", "", f"{student}@example.edu", "Graded", number, *given])
            rows.writerow(["Student Z", "", "z@example.edu", "Missing"])
        return Path("scores.csv")


@contextmanager
def running_site():
    site = Site()
    server = make_server("127.0.0.1", 0, site.app, threaded=True)
    site.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield site
    finally:
        site.closing.set()
        server.shutdown()
        server.server_close()
