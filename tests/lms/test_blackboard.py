from pathlib import Path

from tests.exports.platforms import rows_of
from tests.exports.test_sheets import export, refused
from tests.lms.stand_ins import Blackboard
from tests.term import work


def test_grades_reach_the_right_people(hw3):
    blackboard = Blackboard(["sa", "sb", "sc", "sd", "t_previewuser"])
    Path("roster.xls").write_bytes(old := blackboard.sheet())
    files = {f"HW3_{u}_attempt_2020-03-01-11-30-00_hw3.ipynb": work(u) for u in ("sa", "sc", "sd")}
    hw3.hand_in("class", files, "--roster=roster.xls")
    hw3.decide("team", "sa", "sb")
    hw3.decide("adjust", "sa", "total", 46)
    hw3.decide("adjust", "sc", "total", 30.5)
    hw3.decide("excuse", "sd")
    blackboard.grades = dict(newer := {("sa", "8"): 58.0})
    said = export(old)
    assert "1. In Blackboard" in said and "3. Excuse these in Blackboard by hand: sd." in said
    blackboard.upload("up.csv")
    sent = {("sa", "9"): 46, ("sb", "9"): 46, ("sc", "9"): 30.5}
    assert blackboard.grades == newer | sent and not Path("up-feedback.zip").exists()

    hw3.decide("adjust", "sc", "total", 31)
    export(blackboard.sheet())
    blackboard.upload("up.csv")
    assert len(rows_of("up.csv")) == 2 and blackboard.grades == newer | sent | {("sc", "9"): 31}


def test_only_a_column_of_points_is_written(hw3):
    hw3.hand_in_file("sa.ipynb", work("A."))
    hw3.decide("adjust", "sa", "total", 46)
    for form in ("Percentage", "Letter", "Complete/Incomplete"):
        for options in ((), ("--column", "HW3")):
            assert "does not take points" in refused(Blackboard(["sa"], form).sheet(), *options)
    assert "does not take points" in refused(Blackboard(["sa"]).sheet(), "--column", "Total")
    assert "may not be in points" in refused(Blackboard(["sa"], "Punktzahl").sheet())
    assert "-> 46" in " ".join(
        export(Blackboard(["sa"], "Punktzahl").sheet(), "--column=HW3").split()
    )
