"""A week on a real JupyterHub, where the grader, a TA and two students are separate accounts."""

import csv
import json
import re
from datetime import datetime, timedelta, timezone

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.chromium import needs_chromium
from tests.platforms.hub import Hub, ngshare_service
from tests.platforms.nbgrader_course import SMALL, start_gradebook, work
from tests.platforms.test_nbgrader_users import NOTEBOOK, own_course
from tests.support import ROOT, write_files

pytest.importorskip("jupyterhub")

APP, FORMGRADER = "/services/marking", "/services/formgrader/formgrader/api"
WRONG = {"trimmed_mean": "def trimmed_mean(values, cut):\n    return 0.0"}
ANSWERS = {"s01": {}, "s02": WRONG}  # which earn 5 and 1 of the 5 automatic points
# A group of markers, and a student who has access to every service, as many hubs give.
MORE_ROLES = """
c.JupyterHub.load_roles += [
    {"name": "helpers", "groups": ["helpers"], "scopes": marking},
    {"name": "all-services", "users": ["s01"], "scopes": ["access:services"]},
]
"""


def write_answers(student, folder):
    files = work(folder, trade_off=f"The words of {student.name}.", **ANSWERS[student.name])
    (student.home / SMALL / NOTEBOOK).write_bytes(files[NOTEBOOK])


def column(path, key, value):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row[key]: row[value] and float(row[value]) for row in csv.DictReader(file)}


def fetched_feedback(student):
    (path,) = student.home.glob(f"{SMALL}/feedback/*/*.html")
    return " ".join(BeautifulSoup(path.read_text(), "html.parser").get_text(" ").split())


def log_in(browser, hub, user, path):
    page = browser.new_context().new_page()
    page.goto(hub.url + path)
    page.fill("[name=username]", user)
    page.fill("[name=password]", "any")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def test_set_up_closes_the_installed_answers_or_refuses(machine):
    staff, student = machine.users("staff", "s01")
    solution = machine.bundled / "solutions/hw1_bias_variance.py"
    set_up = ("heldout", "nbgrader", "ml", "hw1")
    assert "def " in student.run("cat", solution)
    remedy = re.search(r"run: (chown .*)\. Then", staff.run(*set_up, status=2))[1]
    assert remedy == f"chown staff {machine.bundled}/solutions {machine.bundled}/assignments"
    assert not (staff.home / "ml").exists()

    machine.give_answers_to_staff()
    assert f"{solution.parent} is now closed" in staff.run(*set_up)
    assert "denied" in student.run("cat", solution, status=1)
    assert "denied" in student.run("heldout", "solutions", "hw1", "--out", "mine", status=2)

    # Root installs another copy, for the students' kernel, from a clone that it leaves behind.
    python, clone = machine.folder / "students", machine.folder / "clone"
    packages = python / "lib/python3.12/site-packages"
    kernel = staff.home / ".local/share/jupyter/kernels/students"
    record = packages / "heldout-1.dist-info"
    for root in (packages / "heldout/bundled", clone):
        for part in ("solutions", "student_starter"):
            (root / part).mkdir(parents=True)
    kernel.mkdir(parents=True)
    record.mkdir()
    (record / "direct_url.json").write_text(json.dumps({"url": clone.as_uri()}))
    (kernel / "kernel.json").write_text(json.dumps({"argv": [f"{python}/bin/python"]}))
    release = ("nbgrader", "release_assignment", "hw1_bias_variance")
    said = staff.run(*release, cwd=staff.home / "ml", status=1)
    assert f"{packages}/heldout/bundled/solutions {clone}/solutions" in said
    staff.environment["JUPYTER_IMAGE_SPEC"] = "students"
    if machine.folder.stat().st_dev == ROOT.parents[-1].stat().st_dev:
        assert "part of the hub's image" in staff.run(*set_up, status=2)


@needs_chromium
def test_a_week_with_formgrader_and_the_app_as_services(machine, browser):
    from nbgrader.api import Gradebook

    (staff,), hub = machine.users("staff"), Hub(machine)
    students = machine.users("s01", "s02")
    folder, root, exchange = own_course(staff), staff.home / "ml", machine.folder / "exchange"
    results = root / "heldout-results" / SMALL
    exchange.mkdir()
    exchange.chmod(0o1777)
    machine.site_config.write_text(f"c.Exchange.root = '{exchange}'\n")
    machine.give_answers_to_staff()
    said = staff.run("heldout", "nbgrader", root, "--course", folder.course.root)
    assert f"with its exchange in {exchange}" in said and not (root / "exchange").exists()
    start_gradebook(root)
    with open(root / "nbgrader_config.py", "a") as file:
        file.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')

    def nbgrader(*command):
        return staff.run("nbgrader", *command, cwd=root)

    def formgrader(path, method="GET", **options):
        found = hub.call("staff", f"{FORMGRADER}/{path}", method, **options)
        assert method != "POST" or found["success"], found
        return found

    def assignment_list(action):
        chosen = {"course_id": "ml", "assignment_id": SMALL}
        assert hub.call("s01", f"/user/s01/assignments/{action}", "POST", json=chosen)["success"]

    def extend(student):
        with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
            gradebook.grant_extension(SMALL, student, days=1)

    def exported():
        nbgrader("export")
        return column(root / "grades.csv", "student_id", "score")

    with hub.running(hub.documented_services() + MORE_ROLES):
        # The first student uses the Assignment List on their own server, and the second a terminal.
        hub.call("test", "/hub/api/users/s01/server", "POST")
        hub.wait_for("staff", f"{FORMGRADER}/status")
        hub.wait_for("s01", "/user/s01/api/status")
        hub.wait_for("ta", f"{APP}/", 303)
        ta = log_in(browser, hub, "ta", APP)
        expect(ta.locator("main")).to_contain_text("Nothing has been graded yet")
        assert ta.url == f"{hub.url}{APP}/"

        due = datetime.now(timezone.utc) - timedelta(hours=1)
        nbgrader("db", "assignment", "add", SMALL, f"--duedate={due:%Y-%m-%d %H:%M} UTC")
        formgrader(f"assignment/{SMALL}/assign", "POST")
        formgrader(f"assignment/{SMALL}/release", "POST")
        assignment_list("fetch")
        students[1].run("nbgrader", "fetch_assignment", SMALL, "--course=ml")
        for student in students:
            write_answers(student, folder)
        assignment_list("submit")
        students[1].run("nbgrader", "submit", SMALL, "--course=ml")
        formgrader(f"assignment/{SMALL}/collect", "POST")
        nbgrader("autograde", SMALL)
        extend("s01")

        # One mark in formgrader, and the other in the app.
        notebooks = formgrader(f"submitted_notebooks/{SMALL}/{SMALL}")
        (first,) = (each["id"] for each in notebooks if each["student"] == "s01")
        grades = formgrader("grades", params={"submission_id": first})
        (written,) = (grade["id"] for grade in grades if "trade_off" in grade["name"])
        formgrader(f"grade/{written}", "PUT", json={"manual_score": 1.5})
        ta.goto(f"{hub.url}{APP}/a/{SMALL}")
        with ta.expect_navigation():
            ta.keyboard.press("1")
        expect(ta.locator("#answer")).to_contain_text("words of s02")
        for keys, status in ((["1", "Enter"], "Saved"), ("u", "Undone"), (["f", "Enter"], "Saved")):
            for key in keys:
                ta.keyboard.press(key)
            expect(ta.locator("#status [role=status]")).to_contain_text(status)
            assert ta.url.startswith(f"{hub.url}{APP}/a/")
        ta.goto(f"{hub.url}{APP}/a/{SMALL}/log")
        expect(ta.locator("main").get_by_text("ta", exact=True).first).to_be_visible()

        assert exported() == {"s01": 6.5, "s02": 0}  # which is late
        extend("s02")
        totals = {"s01": 6.5, "s02": 3}
        tables = [
            formgrader(f"submitted_notebooks/{SMALL}/{SMALL}"),
            formgrader(f"submissions/{SMALL}"),
        ]
        formgrader(f"assignment/{SMALL}/generate_feedback", "POST")
        formgrader(f"assignment/{SMALL}/release_feedback", "POST")
        assignment_list("fetch_feedback")
        students[1].run("nbgrader", "fetch_feedback", SMALL, "--course=ml")
        assert exported() == totals == column(results / "grades.csv", "student", "total")
        staff.run("heldout", "term", "--out", "term.csv", cwd=root)
        assert column(root / "term.csv", "student", SMALL) == totals
        for student, other in (students, students[::-1]):
            total, page = f"{totals[student.name]} / 7", fetched_feedback(student)
            assert total in page and student.name in page and other.name not in page
            ta.goto(f"{hub.url}{APP}/a/{SMALL}/student?student={student.name}")
            expect(ta.locator("main")).to_contain_text(total)

        # A student can read no answer and no grade, on disk or through either service.
        search = ("find", staff.home, exchange, machine.bundled, "-type", "f", "-readable")
        lines = students[1].run(*search, status=None).splitlines()
        public = (
            "^find:|/student_starter/|/outbound/|/heldout.json$|/nbgrader_config.py$|/staff/\\."
        )
        assert [line for line in lines if not re.search(public, line)] == []
        assert hub.request("s02", f"{FORMGRADER}/submissions/{SMALL}").status_code == 403
        refused = log_in(browser, hub, "s02", f"{APP}/a/{SMALL}/students")
        expect(refused.locator("body")).to_contain_text("403")
        refused = log_in(browser, hub, "s01", f"{APP}/a/{SMALL}/students")
        expect(refused.locator("body")).to_contain_text("does not say that you may mark")
        (cookie,) = (c for c in ta.context.cookies() if re.fullmatch(r"heldout-\w+", c["name"]))
        assert cookie["path"] == APP and cookie["httpOnly"]

        def is_let_in(user):
            cookies = {cookie["name"]: hub.token(user)}
            return hub.request(user, f"{APP}/a/{SMALL}/", cookies=cookies).status_code == 200

        assert is_let_in("ta") and not any(map(is_let_in, ["s01", "s02", "test"]))
        for method in ("POST", "DELETE"):  # a role comes and goes at once
            hub.call("test", "/hub/api/groups/helpers/users", method, json={"users": ["s02"]})
            assert is_let_in("s02") == (method == "POST")
        unasked = {"code": "a", "state": "b"}
        assert hub.request("ta", f"{APP}/oauth_callback", params=unasked).status_code == 403

        # Nor can another page of the hub's site use the TA's browser, or anyone after a logout.
        ta.goto(f"{hub.url}/hub/home")
        assert ta.evaluate(f"fetch('{APP}/a/{SMALL}/').then(answer => answer.status)") == 403
        ta.goto(f"{hub.url}/hub/logout")
        ta.goto(f"{hub.url}{APP}/")
        assert "/hub/login" in ta.url

    for table in tables:  # formgrader's Manual Grading, and its Manage Submissions
        assert {row["student"]: row["score"] for row in table} == totals


def test_the_cycle_with_ngshare(machine):
    libraries = ROOT / ".venv/ngshare"
    if not libraries.exists():
        pytest.skip("needs ngshare's server, which .ci/other-pythons installs")
    (staff, *students), hub = machine.users("staff", "s01", "s02"), Hub(machine)
    folder, root, api = own_course(staff), staff.home / "ml", "/services/ngshare"
    machine.give_answers_to_staff()
    machine.site_config.write_text(
        f"import ngshare_exchange\nngshare_exchange.configureExchange(c, '{hub.url}{api}')\n"
    )

    def nbgrader(*command, status=0):
        return staff.run("nbgrader", *command, cwd=root, status=status)

    with hub.running(ngshare_service(hub, libraries)):
        set_up = ("heldout", "nbgrader", root, "--course", folder.course.root)
        assert "leave out --exchange" in staff.run(*set_up, "--exchange=elsewhere", status=2)
        assert "with its exchange in ngshare" in staff.run(*set_up)
        start_gradebook(root)
        for user in (staff, *students):
            user.environment["JUPYTERHUB_API_TOKEN"] = hub.token(user.name)
        hub.wait_for("staff", f"{api}/healthz")
        staff.run("ngshare-course-management", "create_course", "ml", "staff")
        for name in ("s01", "s02", "ta"):
            details = dict.fromkeys(["first_name", "last_name", "email"], "")
            hub.call("staff", f"{api}/student/ml/{name}", "POST", data=details)
        nbgrader("generate_assignment", SMALL)
        nbgrader("release_assignment", SMALL)
        for student in students:
            student.run("nbgrader", "fetch_assignment", SMALL, "--course=ml")
            write_answers(student, folder)
            student.run("nbgrader", "submit", SMALL, "--course=ml")
        # A third hands in a folder under the name that collect gives to the time.
        files = json.dumps([{"path": "timestamp.txt/notes", "content": ""}])
        hub.call("ta", f"{api}/submission/ml/{SMALL}", "POST", data={"files": files})
        stored, away = machine.folder / "hub/files", machine.folder / "hub/away"
        stored.rename(away)  # so that the server fails to send anyone's work
        assert nbgrader("collect", SMALL).count("NOT COLLECTED") == 3
        away.rename(stored)
        assert nbgrader("collect", SMALL, "--update").count("NOT COLLECTED") == 1
        # Staff put a fourth's work there, for which ngshare takes no feedback.
        staff.run("cp", "-r", "s01", "by_mail", cwd=root / "submitted")
        nbgrader("autograde", SMALL, status=None)
        for name in ("s01", "s02", "by_mail"):
            mark = (f"heldout-results/{SMALL}", name, "trade_off", 2, "--reason=Both causes.")
            staff.run("heldout", "adjust", *mark, cwd=root)
        nbgrader("generate_feedback", SMALL, status=None)
        assert "took no feedback for by_mail" in nbgrader("release_feedback", SMALL, status=1)
        nbgrader("export")
        totals = {"s01": 7, "s02": 3, "by_mail": 7, "ta": ""}
        assert column(root / "grades.csv", "student_id", "score") == totals
        for student in students:
            student.run("nbgrader", "fetch_feedback", SMALL, "--course=ml")
            assert f"{totals[student.name]} / 7" in fetched_feedback(student)


def test_a_course_moves_to_the_sites_exchange_unless_work_is_in_its_own(course, tmp_path):
    settings = f"c.Exchange.root = '{tmp_path}/site'\nc.CourseDirectory.course_id = 'site'\n"
    write_files(course.home / "jupyter/CONFIG", {"nbgrader_config.py": settings})
    handed_in = course.root / "exchange/course/inbound/s01"
    handed_in.mkdir(parents=True)
    said = course.update()
    assert f"another exchange, {tmp_path}/site" in said and said.endswith("course/exchange\n")
    handed_in.rmdir()
    assert course.update().endswith(f"its exchange in {tmp_path}/site\n")
    assert "Course site is ready" in course.heldout("nbgrader", "another", "hw1")
