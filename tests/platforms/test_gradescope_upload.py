"""From nbgrader's folders to Gradescope's stand-in, and back with its export and its marks."""

import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.cli import app
from heldout.errors import UserError
from heldout.platforms.gradescope import client, scores
from tests.platforms.gradescope_site import PASSWORD, QUESTIONS, STAFF, TOKEN, running_site
from tests.support import contents, edit, submission, write_files
from tests.term import NAME, number_of, sheet, work

ON_TIME, LATE = "2026-10-01 10:00:00", "2026-10-03 10:00:00"
STAMP = "heldout-timestamp.txt"


@pytest.fixture(autouse=True)
def site(monkeypatch):
    """Otter's own address is replaced too, so that no test can reach the real service."""
    with running_site() as site:
        monkeypatch.setattr("otter.generate.token.BASE_URL", f"{site.url}/otters-default")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("HELDOUT_GRADESCOPE_PASSWORD", PASSWORD)
        yield site


def collect(hw3, students, *options, time=ON_TIME, words=""):
    files = {}
    for student in students:
        own = {"hw3.ipynb": work(student + words), "timestamp.txt": f"{time}.000000 UTC"}
        own |= {"submission_secret.txt": "secret", "图/note.txt": student}
        files |= {f"{student}/{NAME}/{name}": data for name, data in own.items()}
    hw3.hand_in("submitted", files, *options)


def enrol(students):
    return sheet("login,email", *(f"{s},{s}@example.edu" for s in students))


@pytest.fixture
def ab(hw3):
    collect(hw3, "ab", *enrol("abz"))
    return hw3


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert (app(list(map(str, arguments)), standalone_mode=False) or 0) == status
        return capsys.readouterr().out

    return run


@pytest.fixture
def upload(run, site):
    def upload(*options, status=0, folder="out", to=34, url=site.url):
        ids = "--course-id", 12, "--assignment-id", to
        return run("upload", folder, *ids, "--email", STAFF, "--url", url, *options, status=status)

    return upload


@pytest.fixture
def import_marks(run, site):
    def import_marks(*options, status=0, **points):
        return run("import-marks", "out", site.scores(**points), *options, status=status)

    return import_marks


def marks(hw3, student):
    return [part["mark"] and part["mark"]["points"] for part in hw3.result(student)["written"][:2]]


def test_counted_work_is_sent_once_and_no_password_is_kept(ab, site, upload):
    assert "Would send 2 attempts" in upload("--dry-run") and not site.requests
    assert "Sent 2 attempts" in upload()
    files = {"hw3.ipynb": work("a"), "图/note.txt": b"a", STAMP: b"2026-10-01T10:00:00+00:00"}
    assert site.owners == ["a", "b"] and site.active["a"].files == files
    site.requests.clear()
    assert "skipped 2 already there" in upload() and not site.requests
    for data in contents(Path()).values():
        assert PASSWORD.encode() not in data and TOKEN.encode() not in data

    first = ab.result("a")["attempt"]
    collect(ab, "a", time=LATE, words="better")
    upload()
    assert site.active["a"].files["hw3.ipynb"] == work("abetter")
    ab.decide("choose", "a", first)
    upload()
    assert site.owners == ["a", "b", "a", "a"] and site.active["a"].files == files
    assert "Sent 2 attempts" in upload("--again") and "Sent 2 attempts" in upload(to=35)


def test_refusals_failures_and_hangs_are_listed_and_only_those_are_resent(
    hw3, site, upload, monkeypatch
):
    collect(hw3, "abcdefg", *enrol("abcdefg"))
    troubles = {"a": "fail", "b": "refuse", "c": "hang", "d": "page", "f": "redirect"}
    site.trouble = {f"{student}@example.edu": kind for student, kind in troubles.items()}
    with monkeypatch.context() as patch:
        patch.setattr(client, "TIMEOUT_SECONDS", 1)
        refused, failed = upload(status=1).split("Refused by Gradescope:")[1].split("Failed")
    assert "b@example.edu: 422 No such student" in refused and "\x1b" not in refused
    for line in ("a  500", "c  no answer (ReadTimeout)", "d  the reply names no", "f  307"):
        assert line in failed
    assert site.owners == list("ceg") and "/elsewhere" not in site.requests
    site.trouble = {}
    upload()
    assert site.owners == list("ceg" + "abcdf")


def test_an_outage_or_an_interruption_stops_it_and_it_carries_on(hw3, site, upload, monkeypatch):
    collect(hw3, "abcde", *enrol("abcde"))
    site.trouble = {f"{student}@example.edu": "fail" for student in "abcde"}
    assert "Stopped with 2 attempts still to try" in upload(status=1)
    site.trouble, send = {}, client.Client.send

    def interrupted(*arguments):
        if site.submissions:
            raise KeyboardInterrupt
        return send(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(client.Client, "send", interrupted)
        assert "Sent 1 attempt " in upload(status=130)
    upload()
    assert site.owners == list("abcde")


def test_what_is_wrong_with_the_command_is_refused_before_work_is_sent(
    ab, site, upload, monkeypatch
):
    with pytest.raises(UserError, match="starts with https"):
        upload(url=site.url.replace("127.0.0.1", "localhost"))
    assert not site.requests
    monkeypatch.setenv("HELDOUT_GRADESCOPE_PASSWORD", "wrong")
    with pytest.raises(UserError, match=r"could not sign in.*Invalid email"):
        upload()
    monkeypatch.delenv("HELDOUT_GRADESCOPE_PASSWORD")
    with pytest.raises(UserError, match="no terminal"):
        upload()
    assert not site.submissions


def test_one_assignment_does_not_replace_another(hw3, site, upload, run):
    write_files(Path(), {"three/a.ipynb": work("a"), "four/a.ipynb": submission("hw4")})
    for name, folder in (("hw3", "three"), ("hw4", "four")):
        run("grade", name, f"{folder}/a.ipynb", *enrol("a"))
    upload(folder=f"heldout-results/{NAME}")
    with pytest.raises(UserError, match=f"{NAME} was sent to courses/12/assignments/34"):
        upload(folder="heldout-results/hw4_regularization")
    assert site.owners == ["a"]


def test_work_with_no_address_or_no_sure_owner_is_not_sent(hw3, site, upload):
    collect(hw3, ["a", "b", "c", "x@example.edu"], *sheet("login,email", "a,", "b,b@x.edu", "c,"))
    hw3.decide("excuse", "b")
    hw3.decide("drop", "c")
    output = upload(status=1)
    assert "no email address" in output and "x@example.edu  unmatched" in output
    assert not site.requests


def test_a_team_is_sent_once_and_keeps_its_members_and_shares_marks(
    hw3, site, upload, import_marks
):
    collect(hw3, "a", *enrol("ab"))
    hw3.decide("team", "a", "b")
    site.trouble = {"a@example.edu": "refuse"}
    assert "a, b  under b@example.edu" in upload() and "skipped 1" in upload()
    before = hw3.rows()
    hw3.grade(site.export())
    assert site.owners == ["b"] and hw3.rows() == before
    site.active["b"].emails.append("a@example.edu")
    assert "different points" in import_marks(a=(50, 1, 2), b=(50, 3, 2), status=1)
    assert marks(hw3, "a") == marks(hw3, "b") == [None, 2]
    hw3.decide("adjust", "b", "exercise_3c", 0, "--alone")
    import_marks(a=(50, 1, 4), status=1)
    assert (marks(hw3, "a"), marks(hw3, "b")) == ([1, 2], [1, 0])


@pytest.mark.parametrize("answered", [True, False])
def test_the_export_changes_no_time_mark_or_owner(
    hw3, site, upload, import_marks, monkeypatch, answered
):
    collect(hw3, "abc", *enrol("abcd"))
    hw3.decide("deadline", "2026-10-02 00:00 UTC", "--penalty", 10)
    hw3.decide("assign", "c", "d")
    hw3.mark_all("a")
    send = client.Client.send

    def unanswered(*arguments):
        send(*arguments)
        raise client.RequestFailed("no answer")

    with monkeypatch.context() as patch:
        patch.setattr(client.Client, "send", send if answered else unanswered)
        upload(status=int(not answered))
    # Newer work is collected before the upload's time, and Gradescope packs files another way.
    collect(hw3, "b", time="2026-10-01 12:00:00", words="newer")
    files, packed = site.active["a"].files, io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("renamed.ipynb", files.pop("hw3.ipynb"))
    files["packed.zip"] = packed.getvalue()
    before = hw3.rows()
    assert "Nothing new was recorded" in hw3.grade(site.export())
    assert hw3.rows() == before and before["a"]["total"] == "56"
    import_marks(d=(50, 1, 2))
    assert marks(hw3, "d") == [1, 2] and "Sent 1 attempt " in upload()


def test_what_students_upload_themselves_is_their_own_attempt(ab, site, upload):
    upload()
    site.submit("a@example.edu", site.active["a"].files | {"hw3.ipynb": work("new")})
    site.active["a"].files["timestamp.txt"] = ON_TIME.encode()
    site.submit("b@example.edu", site.active["b"].files, "2026-09-30 10:00:00 Z")
    ab.grade(site.export())
    times = [ab.result(student)["submitted_at"] for student in "ab"]
    assert times == ["2026-10-20T10:00:00-07:00", "2026-09-30T10:00:00+00:00"]
    assert "skipped 2" in upload()


def test_marks_come_as_one_change_that_can_be_previewed_repeated_and_undone(
    ab, upload, import_marks
):
    upload()
    points, before = {"a": (50, 2.5, 0), "b": (0, "", 4)}, ab.files()
    assert "would be" in import_marks("--dry-run", **points) and ab.files() == before
    output = import_marks(**points)
    assert (marks(ab, "a"), marks(ab, "b")) == ([2.5, 0], [None, 4])
    assert "b  0 in Gradescope, 50 here" in output and ab.result("b")["score"] == 50
    assert "Nothing new" in import_marks(**points)
    ab.undo(number_of(output))
    assert marks(ab, "a") == marks(ab, "b") == [None, None]


def test_a_mark_given_in_heldout_is_replaced_only_on_request(ab, upload, import_marks):
    upload()
    import_marks(a=(50, 1, 1), b=(50, 1, 1))
    ab.decide("adjust", "a", "exercise_3a", 2, "--by", "TA one")
    ab.decide("adjust", "b", "exercise_3a", "none")
    points = {"a": (50, 3, 3), "b": (50, 1, 1)}
    output = import_marks(**points, status=1)
    assert "3 in Gradescope, 2 by TA one" in output and "1 in Gradescope, removed by" in output
    assert (marks(ab, "a"), marks(ab, "b")) == ([2, 3], [None, 1])
    assert "3 in Gradescope, 2 by TA one" in import_marks("--replace", **points)
    assert (marks(ab, "a"), marks(ab, "b")) == ([3, 3], [1, 1])


def test_a_mark_goes_only_to_the_work_that_it_was_given_for(ab, site, upload, import_marks):
    upload()
    collect(ab, "a", time=LATE, words="newer")
    site.submit("b@example.edu", {"hw3.ipynb": work("from b")})
    site.submit("x@example.edu", {"hw3.ipynb": work("from x")})
    output = import_marks(a=(50, 1, 1), b=(50, 2, 2), x=(50, 3, 3), status=1)
    for why in ("which does not count", "give Gradescope's export", "x@example.edu matches no"):
        assert why in output
    assert marks(ab, "a") == marks(ab, "b") == [None, None]
    ab.grade(site.export())
    import_marks(b=(50, 2, 2))
    assert marks(ab, "b") == [2, 2]


def test_bad_cells_and_columns_are_named(ab, site, upload, import_marks, run):
    upload()
    questions = [*QUESTIONS, "4: Style (2.0 pts)"]
    output = import_marks(questions=questions, a=(50, "2,5", 9, 1), b=(50, "nan", -1, 1), status=1)
    for why in ("9 for exercise_3c", "-1 for", "not a number", "no written exercise has this"):
        assert why in output
    assert (marks(ab, "a"), marks(ab, "b")) == ([2.5, None], [None, None])
    edit(path := site.scores(b=(50, 1, 1)), ",701,", ",701.0,")
    edit(path, "(a) (3.0 pts)", "（a）（3.0 pts）")
    run("import-marks", "out", path)
    assert marks(ab, "b") == [1, 1]
    for old, new, why in (
        ("(a) (3.0", "(a) (8.0", "out of 8.0 in Gradescope"),
        ("(c)", "(a)", "two columns"),
        ("Exercise", "Problem", "no question named after"),
        ("Submission ID", "Other", "'Submission ID'"),
    ):
        edit(path := site.scores(a=(50, 1, 1)), old, new)
        with pytest.raises(UserError, match=why):
            run("import-marks", "out", path)


@given(st.integers(-10_000, 10_000), st.sampled_from(".,"))
def test_points_are_read_with_either_decimal_mark(hundredths, point):
    assert scores._parse_points(f"{hundredths / 100}".replace(".", point)) == hundredths / 100
