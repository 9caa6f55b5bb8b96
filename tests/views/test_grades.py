import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from heldout.course.points import Points
from heldout.files import file_stem
from heldout.gradebook.grade import Grade
from heldout.gradebook.summaries import summarise
from heldout.views.grades import csv_line, grades_csv

NAMES = st.text(st.sampled_from(list('=+-@ \t\r\n,;"a甲/.')), max_size=8)


def cells(name, delimiter):
    result = Grade(assignment="a", student=name, name=name, status="missing", max_score=1)
    points = Points("a", "", "", [], [], {}, [])
    text = grades_csv(points, [csv_line(points, summarise(result))]).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))[1:]


@given(NAMES)
def test_no_cell_is_a_formula_whichever_separator_excel_expects(name):
    assert cells(name, ",")[0][1].replace("'", "") == name
    for delimiter in ",;":
        for row in cells(name, delimiter):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


@given(NAMES, NAMES)
def test_students_never_share_a_file_or_leave_the_folder(first, second):
    stems = [file_stem(name) for name in (first, second, first.upper())]
    assert len({stem.lower() for stem in stems}) == len({first, second, first.upper()})
    assert not any("/" in stem or stem.startswith(".") for stem in stems)
