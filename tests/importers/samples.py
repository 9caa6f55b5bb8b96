"""Model-written classes and rosters, and short ways to say what was found in them."""

import io
import tarfile

import openpyxl

from heldout.importers.finding import find_submissions
from heldout.lms import read_roster
from heldout.notebook.work import read_work
from heldout.students.matching import StudentIndex
from heldout.uploads.submission import read_submission
from tests.notebook.samples import GOOD, STARTER, WANTED, notebook, zipped
from tests.support import write_files

BLANK = notebook(STARTER)


def tarred(files, compression="gz", **options):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}", **options) as archive:
        for name, data in files.items():
            data = data if isinstance(data, bytes) else data.encode()
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zipped_in(encoding, names, work=GOOD):
    """A zip as Windows makes it, which does not say how its names are encoded."""
    spelt = {chr(65 + n) * len(name.encode(encoding)): name for n, name in enumerate(names)}
    data = zipped({f"{letters}.ipynb": work for letters in spelt})
    for letters, name in spelt.items():
        data = data.replace(f"{letters}.ipynb".encode(), f"{name}.ipynb".encode(encoding))
    return data


def workbook(*tables):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for table in tables:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def roster_of(tmp_path, data):
    rows = read_roster(write_files(tmp_path, {"roster.csv": data}) / "roster.csv")
    return StudentIndex(dict(enumerate(rows.values())), WANTED.assignment)


def find(tmp_path, *paths, **options):
    return find_submissions([tmp_path / path for path in paths], WANTED, tmp_path / "u", **options)


def claim(found):
    (only,) = found.handin.claims
    return only


def ids(founds):
    return [claim(found).id for found in founds]


def graded(found):
    """The name of the file that would be graded."""
    return read_work(read_submission(found.paths), WANTED).file


def placed(roster, claimed):
    """The ids of the students whose file it surely is."""
    return [roster.people[key].label for key in roster.match(claimed.person).students]


def owners(roster, founds):
    """For each attempt, the ids of the students who surely own it, as one word."""
    return ["+".join(placed(roster, claim(found))) for found in founds]
