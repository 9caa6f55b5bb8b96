"""Gradebooks that earlier releases made open with the same owners and totals.

`version1.tar.xz` and `version3.tar.xz` hold model-written classes in gradebooks of those versions.
Never regenerate them. The second has a team, a credit, a rubric, a renamed student, an undo, a
late penalty, and a file that was given to a student by his first name alone.
"""

import json
import shutil
from pathlib import Path

import pytest

from heldout.course.released import released_course
from heldout.grading.assignment import FrozenAssignment
from tests.support import ROOT, frozen, heldout
from tests.term import NAME, Class, command, work

RESULTS = Path("heldout-results", NAME)


def unpacked(archive, folder):
    shutil.unpack_archive(Path(__file__).with_name(archive))
    return Class(folder)


def owners_and_totals(results):
    return {id_: (row["status"], row["file"], row["total"]) for id_, row in results.rows().items()}


@pytest.fixture
def term(ran):
    return unpacked("version3.tar.xz", RESULTS)


def test_a_term_keeps_its_owners_and_totals_and_lists_the_one_that_it_withholds(term):
    before = owners_and_totals(term)
    assert before["2027001"] == ("graded", "David_Chen_hw3.ipynb", "53")
    listed = heldout("feedback", RESULTS).stderr
    assert "withholds 1 total" in listed and "2027008: attempt 5 has no time" in listed
    assert owners_and_totals(term) == before | {"2027008": ("graded", "2027008.ipynb", "")}
    assert term.result("2027002")["written"][-1]["mark"]["unreleased"][0]["applies"]
    term.decide("choose", "2027008", 5)
    assert owners_and_totals(term) == before


def test_an_old_decision_can_be_undone_and_new_work_is_graded_on_the_terms_own_tests(term, ran):
    whole, log = command("show", RESULTS), command("show", RESULTS, "2027011")
    assert "10 attempts came" in whole and "tweak is 1 for 2027011" not in whole
    assert "tweak is 1 for 2027011" in log
    (line,) = (line for line in log.splitlines() if "attempt 8, by 2027011, was handed in" in line)
    term.undo(line.split()[0])
    assert term.column("total")["2027011"] == "53"
    before = owners_and_totals(term)
    term.hand_in_file("2027012.ipynb", work("New.", "one_sided_bound"))
    assert len(ran) == 1 and owners_and_totals(term) == before
    (version,) = set(term.column("tests_version").values()) - {""}
    assert version != frozen().version


def test_each_released_assignment_has_the_version_that_it_is_listed_under():
    versions = json.loads((ROOT / "assignments/.released/0.3.0.json").read_bytes())
    with released_course(NAME, versions[NAME]) as course:
        assert {f.name: FrozenAssignment(f).version for f in course.assignments()} == versions


def test_reading_the_work_again_sends_a_blank_with_a_file_beside_it_back_to_a_marker(term):
    command("feedback", RESULTS)
    before = term.column("total")
    assert before["2027009"] == before["2027010"] == "52"
    term.grade()
    assert term.column("total") == before | {"2027009": ""}
    assert term.flags("2027009") == ["changed"] and "2027009" not in term.feedback()


def test_a_gradebook_of_version_1_keeps_its_owners_and_totals(ran):
    results = unpacked("version1.tar.xz", "version1")
    before = owners_and_totals(results)
    assert [total for _, _, total in before.values()] == ["56", "55", "56", "", "0"]
    command("feedback", "version1")
    assert owners_and_totals(results) == before and not ran
