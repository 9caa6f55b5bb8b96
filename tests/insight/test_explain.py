"""`heldout explain` and what follows from it. All but the first test script the search.

`version2.tar.xz` is a model-written class in a gradebook of version 2. Never regenerate it.
"""

import contextlib
import io
import json
import shutil
import sqlite3
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from heldout.authoring.notebook import make_notebook
from heldout.cli import app
from heldout.errors import UserError
from heldout.exports.readiness import pending_notices
from heldout.insight.class_repairs import explanation_of
from heldout.insight.repair.model import Change, Repair
from heldout.views.location import locate, open_results
from heldout.web.app import create_app
from heldout.web.site import open_site
from tests.support import ROOT, Written, frozen, heldout, lost, saved, submission, task
from tests.term import Class, InProcess, command, refusal, roster, work
from tests.web.samples import MARKUP, Marker

TASK = "hoeffding_bound"
RIGHT = "2 * math.exp(-2 * gamma**2 * m)"
CUBED = "2 * math.exp(-2 * gamma**3 * m)"
ONE_EDIT = [Change("replace", 2)]


def script(*lines, task=TASK, arguments="m, gamma"):
    body = "".join(f"    {line}\n" for line in lines)
    return f"import math\n\n\ndef {task}({arguments}):\n{body}".encode()


CLASS = {
    "s1.py": script(f"return {CUBED}"),
    "s2.py": script(f"return {CUBED}"),
    "s3.py": script("power = -2 * gamma**3 * m", f"return 2 * math.exp(power)  # {MARKUP}"),
    # Other outputs, and the same repair.
    "s4.py": script("if m < 9:", f"    return {RIGHT}", f"return {CUBED}"),
    "s5.py": script(f"return {RIGHT}  # of s5"),
    "s6.py": script("return 7  # reference"),
    "s7.py": script("return 8  # classmate"),
    "s8.py": script("lost = m + gamma", "return lost"),
}


@pytest.fixture
def searched(ran, monkeypatch):
    """The sources that commands have searched. `hooks` are called with each."""
    seen = SimpleNamespace(sources=[], hooks=[], trusted=[])

    class Scripted:
        def __init__(self, frozen, runner, classmates, redraw):
            self.classmates = classmates

        def repair(self, problem):
            source = problem.source
            for hook in seen.hooks:
                hook(source)
            seen.sources.append(source)
            if "**3" in source:
                after, label = source.replace("**3", "**2"), f"3 → 2 {MARKUP}"
                return Repair(source, after, ONE_EDIT, key="power", label=label)
            if "# reference" in source:
                after = source.replace("7  # reference", f"{RIGHT}  # of the author")
                return Repair(
                    source, after, ONE_EDIT, key="author", label="7", origin="alternative"
                )
            if "# classmate" in source and (donors := self.classmates.get(TASK)):
                line = donors[0].splitlines()[-1]
                after = source.replace("    return 8  # classmate", line)
                return Repair(source, after, key=line, label=line, origin="classmate")
            return Repair(source, astray=2 if "lost" in source else None)

    def sandbox(trust):
        seen.trusted.append(trust)
        return contextlib.nullcontext(SimpleNamespace(layers=[]))

    monkeypatch.setattr("heldout.cli.explain_class.Sandbox", sandbox)
    monkeypatch.setattr("heldout.insight.class_repairs.open_runner", contextlib.nullcontext)
    monkeypatch.setattr("heldout.insight.class_repairs.Pool", InProcess)
    monkeypatch.setattr("heldout.insight.class_repairs.Repairer", Scripted)
    return seen


@pytest.fixture
def hw3(searched):
    hw3 = Class()
    hw3.hand_in("in", CLASS)
    return hw3


def explained(out="out", *options):
    lines = map(json.loads, command("explain", out, "--json", *options).splitlines())
    return {line["student"]: line for line in lines if line["task"] == TASK}


def credited(hw3):
    """What each student has above the grader's score."""
    return {student: points for student, points in hw3.column("adjustment").items() if points}


def repair_shown(page):
    return "".join(part.get_text() for part in BeautifulSoup(page, "html.parser").select(".repair"))


@contextlib.contextmanager
def marker(out="out"):
    with open_site(Path(out)) as site:
        yield Marker(create_app(site), site, "TA one")
        site.refresher.refresh_now()


def group_page(ta, student):
    address = ta.student(student).soup.select_one(f"a[href*='/code/{TASK}']")["href"]
    return ta.open(address)


def test_the_real_search_gives_code_that_passes(ran, grade):
    hw3 = Class()
    slip = script("power = 2 * gamma**2 * m", "return 2 * math.exp(+power)")
    hw3.hand_in("in", {"s2.py": slip, "s5.py": CLASS["s5.py"]})
    process = heldout("explain", "out", "--json")
    assert process.returncode == 0 and "Looking for repairs of 1 function" in process.stderr
    lines = [json.loads(line) for line in process.stdout.splitlines()]
    (found,) = (line for line in lines if line["repaired"])
    assert (found["student"], found["task"], found["status"]) == ("s2", TASK, "repaired")
    Path("mended.py").write_text(found["repaired"])
    assert TASK in lost(grade(Path("in/s2.py"))) and TASK not in lost(grade(Path("mended.py")))


def test_each_failing_function_has_a_line_and_no_score_moves(hw3, searched):
    blank = script("raise NotImplementedError")
    hw3.hand_in("more", {"s9.py": blank, "s10.ipynb": b"{"}, *roster(*(f"s{n}" for n in range(12))))
    grades = (hw3.out / "grades.csv").read_bytes()
    lines = explained()
    assert {student: line["status"] for student, line in lines.items()} == {
        **dict.fromkeys(["s1", "s2", "s3", "s4", "s6", "s7"], "repaired"),
        "s8": "astray",
        "s9": "not searched",
    }
    assert lines["s8"]["repaired"] is lines["s9"]["repaired"] is None
    assert lines["s1"]["diff"] == f"- return {CUBED}\n+ return {RIGHT}"
    assert len({lines[student]["group"] for student in ("s1", "s3", "s4")}) == 1
    assert len(searched.sources) == len(set(searched.sources)) == 6
    assert (hw3.out / "grades.csv").read_bytes() == grades
    assert f"no hint yet\n  {TASK}, 4 students" in command("explain", "out")
    assert f"+ return {RIGHT}" in command("show", "out", "s1", TASK)
    assert not explained("out", "--task", "cover_count")
    assert "cover_count" in refusal("explain", "out", "--task", "cover_cuont")
    assert "! lost = m + gamma" in command("show", "out", "s8")


def test_a_known_mistake_keeps_its_group_and_needs_no_hint(searched):
    hw3, slip = Class(), script("return math.exp(-2 * gamma**3 / gamma * m)")
    hw3.hand_in("in", {"s1.py": slip, "s2.py": slip})
    assert "hint" not in command("explain", "out")
    assert {line["group"] for line in explained().values()} == {"one_sided_bound"}


def test_the_order_of_uploads_and_explaining_between_them_change_nothing(hw3, searched):
    files = CLASS | {"s0.py": script(f"return {RIGHT}  # of s0")}
    explained()
    files["s9.py"] = script("return 9")
    hw3.hand_in_file("late/s9.py", files["s9.py"])
    explained()
    assert len(searched.sources) == 7, "only the new function is searched"
    hw3.hand_in_file("late/s0.py", files["s0.py"])
    late = explained()
    assert "of s0" in late["s7"]["repaired"]
    other = Class("other")
    for name in sorted(files, reverse=True):
        other.hand_in_file(f"singly/{name}", files[name])
    assert explained("other") == late


def test_an_interrupted_or_failed_search_is_carried_on(hw3, searched):
    def interrupt(_):
        if len(searched.sources) == 2:
            raise KeyboardInterrupt

    def status():
        with contextlib.redirect_stdout(io.StringIO()) as output:
            return app(["explain", "out"], standalone_mode=False), output.getvalue()

    searched.hooks[:] = [interrupt]
    assert status() == (130, "")
    searched.hooks[:] = [lambda source: 1 / ("lost" not in source)]
    code, output = status()
    assert code == 1 and "ZeroDivisionError" in output and "(s8)" in output
    searched.hooks[:] = [print]  # as an author's generator might
    assert explained()["s8"]["status"] == "astray" and len(searched.sources) == 6
    files, searched.trusted[:] = hw3.files(), []
    explained()
    assert hw3.files() == files and not searched.trusted, "no sandbox is needed"


def test_what_was_found_uncontained_is_searched_again_when_contained(hw3, searched):
    for options in (["--trust"], ["--trust"], [], ["--trust"]):
        explained("out", *options)
    assert searched.trusted == [True, False] and len(searched.sources) == 12


def test_a_repair_stays_with_the_code_that_it_mends(hw3, searched):
    explained()
    hw3.decide("rename", "s1", "--id", "t1")
    hw3.hand_in_file("partner.py", b"")
    hw3.decide("team", "s3", "partner")
    hw3.hand_in("again", {"s2.py": script(f"return {RIGHT}"), "s4.py": script("return -1")})
    shutil.move("out", "moved")
    shown = {s: "Repair" in command("show", "moved", s) for s in ("t1", "partner", "s2", "s4")}
    assert shown == {"t1": True, "partner": True, "s2": False, "s4": False}
    assert explained("moved")["partner"]["repaired"] == explained("moved")["s3"]["repaired"]


def test_new_tables_drop_the_repairs_and_keep_the_credit(hw3, monkeypatch):
    explained()
    hw3.decide("credit", "s1", TASK, 1.5)
    given = credited(hw3)
    monkeypatch.setattr("heldout.grading.assignment.FrozenAssignment._cases_digest", lambda _: "2")
    assert "The tests have changed" in command("explain", "out")
    hw3.grade()
    assert "Repair" not in command("show", "out", "s1") and credited(hw3) == given
    assert explained()["s1"]["repaired"] and credited(hw3) == given


def test_each_assignment_of_a_term_has_its_own_repairs_and_release(searched):
    Path("s1.py").write_bytes(CLASS["s1.py"])
    Path("s1.ipynb").write_bytes(work("Words."))
    command("grade", "hw3", "s1.py")
    command("grade", "hw1", "s1.ipynb")
    first, third = sorted(Path("heldout-results").glob("hw*"))
    assert "whole term" in refusal("explain", "heldout-results")
    assert explained(third)["s1"]["repaired"] and not explained(first)
    command("release-repairs", first, "--reason", "It is over.")
    command("feedback", third)
    assert not repair_shown(Class(third).feedback()["s1"])


def test_credit_stays_with_exactly_those_who_were_given_it(hw3):
    hw3.decide("credit", "s1", TASK, 1.5, "--without", "s2")
    explained()
    assert credited(hw3) == {"s1": "1.5", "s3": "1.5"} and not hw3.flags("s1")
    with marker() as ta:
        page = group_page(ta, "s1")
        assert "4 students, at 0 to 1 / 2" in page.text()
        assert "grouped otherwise" in page.text() and "1 joined since" in page.text()
        assert "taken out" in page.text() and len(page.form("/credit").fields["member"]) == 1
        ta.send(page.form("/credit"), points=1.25)
    assert credited(hw3) == {"s1": "1.5", "s3": "1.5", "s4": "0.25"}
    hw3.decide("credit", "s4", TASK, 1.75)
    assert credited(hw3) == {"s1": "1.5", "s3": "1.5", "s4": "0.75"}
    hw3.decide("credit", "s4", TASK, 2, "--all")
    assert credited(hw3) == {"s1": "2", "s2": "2", "s3": "2", "s4": "1"}
    hw3.undo()
    assert credited(hw3) == {"s1": "1.5", "s3": "1.5", "s4": "0.75"}


def test_credit_outlives_another_repair_and_reaches_no_newcomer(hw3):
    before = explained()["s7"]["group"]
    hw3.decide("credit", "s7", TASK, 1)
    hw3.hand_in("late", {"s0.py": script(f"return {RIGHT}  # of s0"), "s9.py": CLASS["s7.py"]})
    assert explained()["s7"]["group"] != before and credited(hw3) == {"s7": "1"}


def test_credit_is_refused_without_a_group(hw3):
    for arguments, why in {
        ("s5", TASK, 1): "did not fail",
        ("s1", "tweak", 1): "tweak",
        ("s1", TASK, 3): "at most",
        ("s1", TASK, "nan"): "at most",
        ("s1", TASK, 1, "--without", "s8"): "not in that group",
    }.items():
        assert why in refusal("credit", "out", *arguments, "--reason", "So.")


def test_a_running_app_follows_and_refuses_a_group_that_has_changed(hw3):
    with marker() as ta:
        form = group_page(ta, "s1").form("/credit")
        explained()
        assert "regrouped" in ta.send(form, 409, points=1, comment="Late.").text()
        pages = [ta.open("code"), group_page(ta, "s3"), ta.student("s3")]
    assert f"4 students: repaired by 3 → 2 {MARKUP}" in pages[0].text()
    assert all("+ power = -2 * gamma**2 * m" in page.text(".repair") for page in pages[1:])
    report = [path.read_text() for path in hw3.out.glob("report/**/*.html")]
    assert not any(MARKUP in html for html in [*report, *(page.html for page in pages)])
    assert RIGHT in repair_shown((hw3.out / "report/index.html").read_text())


def test_students_see_only_what_is_released(hw3):
    def shown():
        pages = hw3.feedback()
        assert not any("of s5" in page for student, page in pages.items() if student != "s5")
        assert not any("3 → 2" in page for page in pages.values())
        return {student: repair_shown(pages[student]) for student in ("s1", "s6", "s7", "s8")}

    command("feedback", "out", "--hidden")
    explained()
    before = hw3.feedback()
    assert not any(shown().values())
    hw3.decide("release-repairs")
    edits = shown()
    assert RIGHT in edits["s1"] and "lost = m" in edits["s8"]
    assert "return 7" in edits["s6"] and "exp" not in edits["s6"] + edits["s7"]
    with marker() as ta:
        form = ta.open("code").form("/repairs")
        assert form.fields["students_see"] == ["edits"]
        ta.send(form, students_see="solutions")
        ta.send(form, 409, students_see="nothing")
    assert "of the author" in shown()["s6"] and shown()["s7"] == edits["s7"]
    hw3.undo()
    assert shown() == edits
    hw3.decide("release-repairs", "--withdraw")
    assert hw3.feedback() == before


def test_repairs_are_not_released_while_anyone_may_still_hand_in(hw3):
    hw3.hand_in("class", {"s1.ipynb": submission(), "s2.ipynb": submission(tweak="Two.")})
    hw3.decide("deadline", "2020-01-01 12:00 UTC")
    extension = hw3.change("extend", "s2", "2090-01-01 12:00 UTC")
    with pytest.raises(UserError, match="s2 has until 2090-01-01 12:00 UTC"):
        hw3.decide("release-repairs")
    with marker() as ta:
        refusal = ta.send(ta.open("code").form("/repairs"), 400, students_see="edits")
        assert "s2 has until 2090" in refusal.text()
    hw3.decide("release-repairs", "--withdraw")
    hw3.undo(extension)
    assert "Change" in hw3.decide("release-repairs")


def test_a_released_repair_that_changes_is_reported(hw3):
    explained()
    hw3.decide("release-repairs")
    assert "has changed" not in command("explain", "out")
    # The repair of s7 is borrowed from the first right solution, and this one sorts before s5's.
    hw3.hand_in("late", {"s9.py": script(f"return {RIGHT}  # of a newcomer")})
    assert "already released has changed for: s7." in command("explain", "out")


def test_a_student_reads_their_repair_in_their_notebooks_language(searched):
    hw3, fill = Class(), {TASK: CLASS["s1.py"].decode()}
    made = make_notebook(frozen().folder.in_language("zh"), frozen().suite, fill)
    hw3.hand_in("in", {"s1.ipynb": saved(made)})
    explained()
    hw3.decide("release-repairs")
    command("feedback", "out")
    assert "你的函数就正确了" in repair_shown(hw3.feedback()["s1"])
    assert "Repair" in repair_shown((hw3.out / "report/students/s1.html").read_text())


def test_exported_feedback_follows_the_release(searched):
    hw3 = Class()
    Path("sheet.csv").write_text(
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)\n"
        "Participant 11,Student A,s1@example.edu,Submitted,,60,-\n"
    )
    folder = "Student A_11_assignsubmission_file"
    hw3.hand_in("in", {f"{folder}/hw3.py": CLASS["s1.py"]}, "--roster", "sheet.csv")
    hw3.mark_all("Student A")
    explained()
    for decision, is_shown in ((["--withdraw"], False), ([], True)):
        hw3.decide("release-repairs", *decision)
        command("export", "out", "sheet.csv", "--scale", "--out", f"{is_shown}.csv")
        with zipfile.ZipFile(f"{is_shown}-feedback.zip") as archive:
            assert (RIGHT in repair_shown(archive.read(archive.namelist()[0]))) == is_shown


def stored_rows():
    with contextlib.closing(sqlite3.connect("out/gradebook.sqlite")) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}


def test_a_gradebook_of_version_2_migrates_whole(searched):
    shutil.unpack_archive(ROOT / "tests/gradebook/version2.tar.xz")
    hw3 = Class()
    before, grades = stored_rows(), hw3.rows()
    assert "searches" not in before and credited(hw3) == {"s1": "1.5", "s2": "1.5"}
    assert {line["status"] for line in explained().values()} == {"repaired"}
    after = stored_rows()
    after |= {"decisions": after["decisions_3"], "gradings": [r[:-2] for r in after["gradings"]]}
    assert before.items() <= after.items() and hw3.rows() == grades
    assert "Only the power is wrong." in hw3.feedback()["s2"]


def test_results_with_no_files_get_lines_with_no_repair(searched):
    shutil.unpack_archive(ROOT / "tests/gradebook/format1.tar.xz")
    assert "no file that can be read: s02" in command("explain", "out")
    assert explained()["s02"]["status"] == "not searched" and not searched.trusted


@given(*[st.lists(st.sampled_from(["a", "b", "c", "  d"]), min_size=1, max_size=8)] * 2)
def test_a_diff_has_every_change_and_no_line_twice(before, after):
    lines = explanation_of(Repair("\n".join(before), "\n".join(after))).lines
    for line in "abcd":
        signs = [sign for sign, text in lines if text.strip() == line]
        had, has = ([text.strip() for text in side].count(line) for side in (before, after))
        assert had - signs.count("-") + signs.count("+") == has
        assert signs.count("-") + signs.count(" ") <= had


def test_slips_get_a_share_of_what_they_lost_and_later_work_can_join(hw3):
    assert "heldout explain" in refusal("credit-slips", "out", "50", "--reason", "One slip.")
    explained()
    assert "from 1 to 100" in refusal("credit-slips", "out", "0.5", "--reason", "One slip.")
    hw3.decide("adjust", "s2", TASK, "0.1")
    tasks = {s: task(Written("out").find(s), TASK) for s in ("s1", "s3", "s4")}
    halves = {s: f"{round((t.max_score - t.score) / 2, 2):g}" for s, t in tasks.items()}
    shown = hw3.decide("credit-slips", "50", "--dry-run").partition("The change")[0]
    assert [s for s in ("s1", "s2", "s3", "s4", "s6", "s7", "s8") if s in shown] == [*tasks]
    assert credited(hw3) == {"s2": "0.1"}
    first = hw3.change("credit-slips", "50")
    assert credited(hw3) == halves | {"s2": "0.1"}

    hw3.hand_in("late", {"s9.py": script(f"return {CUBED}  # late")})
    explained()
    assert "s9" not in credited(hw3)
    with open_results(locate(Path("out")), dry_run=True) as results:
        assert [f"s9 ({TASK})"] in dict(pending_notices(results.records(), False)).values()
    with marker() as ta:
        page = ta.open(ta.open("code").link("credit for slips"))
        assert "1 joined since" in page.text() and MARKUP not in page.html
        ta.send(page.form("/slips/credit"))
        assert "changed" in ta.send(page.form("/slips/credit"), 409, once="again").text()
    assert credited(hw3) == halves | {"s2": "0.1", "s9": halves["s1"]}
    hw3.undo()
    hw3.undo(first)
    assert credited(hw3) == {"s2": "0.1"}


def test_a_groups_credit_counts_over_that_for_slips_and_right_code_over_both(hw3):
    explained()
    hw3.decide("credit-slips", "50")
    hw3.decide(
        "credit", "s1", TASK, task(Written("out").find("s1"), TASK).max_score, "--without", "s3"
    )
    hw3.decide("credit-slips", "25")
    most = task(Written("out").find("s1"), TASK).max_score
    assert (credited(hw3)["s1"], credited(hw3)["s3"]) == (f"{most:g}", f"{most / 4:g}")
    hw3.hand_in("again", {"s3.py": script(f"return {RIGHT}")})
    assert task(Written("out").find("s3"), TASK).mark is None
