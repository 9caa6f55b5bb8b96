"""Model-written stand-ins for the platforms' importers, each holding one assignment's grades.

Canvas's and Moodle's follow their source. The other two follow their help pages.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from tests.exports.platforms import (
    CANVAS_HEADER,
    LANGUAGES,
    as_csv,
    canvas_comments,
    members,
    rows_of,
)


class Canvas:
    """lib/gradebook_importer.rb, and generate_comments_from_files."""

    def __init__(self, names, groups=(), unassigned=()):
        self.names, self.groups, self.unassigned = names, groups, unassigned
        self.grades, self.points = {}, {"72": 60, "73": 60}
        self.attachments, self.comments = {}, defaultdict(list)

    def sheet(self):
        def cell(user, assignment):
            grade = self.grades.get((user, assignment), "")
            grade = "N/A" if user in self.unassigned else grade
            return grade if isinstance(grade, str) else f"{grade:.2f}"

        rows = [
            [name, user, f"00{user}", f"s{user}", "A", cell(user, "72"), cell(user, "73"), ""]
            for user, name in self.names.items()
        ]
        header = [*CANVAS_HEADER, "HW2 (72)", "HW3 (73)", "Current Score"]
        possible = ["    Points Possible", "", "", "", "", *self.points.values(), "(read only)"]
        return as_csv([header, possible, *rows])

    def upload(self, path):
        header, *rows = rows_of(path)
        assert len(header) > 3 and "Student" in header[0] and "ID" in header[1]
        start = header.index("Section") + 1
        assert header[2 : start - 1] in ([], ["SIS Login ID"], ["SIS User ID", "SIS Login ID"])
        for row in rows:
            for heading, cell in list(zip(header, row))[start:]:
                if re.search("(Current|Final) (Score|Points|Grade)", heading):
                    continue
                assignment = re.search(r"\((\d+)\)$", heading)[1]  # or it would propose a new one
                if "Points Possible" in row[0]:
                    self.points[assignment] = float(cell)
                elif row[1] not in self.unassigned:  # an empty cell clears the grade
                    self.grades[row[1], assignment] = cell if cell in ("", "EX") else float(cell)

    def upload_feedback(self, path):
        for (user, attachment), data in canvas_comments(path).items():
            assert self.attachments[attachment] == user
            for reader in next((group for group in self.groups if user in group), [user]):
                self.comments[reader].append(data.decode())


@dataclass
class Participant:
    name: str
    email: str
    group: str = ""
    submitted: datetime | None = None
    locked: bool = False
    grade: float | None = None
    modified: datetime | None = None
    comment: str = ""


class Moodle:
    """mod/assign/feedback: offline/importgradeslib.php and locallib.php, and file/importziplib.php.

    `groups` has each team's id. If it `reads_groups`, as newer ones do, a zip goes by those ids.
    """

    def __init__(self, people, language="en", groups=None, reads_groups=True, most=60):
        self.people, self.groups, self.reads_groups = people, groups, reads_groups
        self.language, self.most = LANGUAGES[language], most
        self.now, self.files = datetime(2020, 3, 9, 12), defaultdict(dict)

    def rows(self):
        words = self.language

        def date(moment):
            return moment.strftime(words.date) if moment else "-"

        def points(number):
            return "" if number is None else f"{number:.2f}".replace(".", words.decimal)

        rows = [words.header.split(",")] + [
            [f"{words.prefix}{number}", p.name, p.email, "-", p.group, points(p.grade)]
            + [points(self.most), words.no if p.locked else words.yes]
            + [date(p.submitted), date(p.modified), p.comment]
            for number, p in self.people.items()
        ]
        return rows if self.groups else [row[:4] + row[5:] for row in rows]

    def sheet(self):
        return as_csv(self.rows())

    def upload(self, path, override=False):
        """Returns the participants whose grades it skipped."""
        self.now += timedelta(hours=1)
        header, *rows = rows_of(path)
        names, skipped = self.language.header.split(","), []
        for cells in (dict(zip(header, row)) for row in rows):
            number = int(cells[names[0]][len(self.language.prefix) :])
            person, grade = self.people[number], cells[names[5]].replace(self.language.decimal, ".")
            try:  # PHP's strtotime reads only English
                then = datetime.strptime(cells[names[9]], LANGUAGES["en"].date)
            except ValueError:
                then = datetime(1970, 1, 1)
            is_stale = not override and (person.modified or then) > then + timedelta(minutes=1)
            if is_stale or person.locked or not grade or float(grade) > self.most:
                skipped.append(number)
            elif float(grade) != person.grade:
                person.grade, person.modified = float(grade), self.now
            if not is_stale:
                person.comment = cells.get(names[10], person.comment)
        return skipped

    def upload_feedback(self, path):
        self.now += timedelta(hours=1)
        readers = {number: [number] for number in self.people}
        if self.groups and self.reads_groups:
            readers = {
                id_: [number for number, person in self.people.items() if person.group == group]
                for group, id_ in self.groups.items()
            }
        for name, data in members(path).items():
            _, id_, subtype, plugin, file = name.split("_", 4)
            assert (subtype, plugin) == ("assignsubmission", "file") and name[0] not in ".~"
            for number in readers.get(int(id_), ()):
                self.files[number][file] = data.decode()
                self.people[number].modified = self.now


class Blackboard:
    """It finds a student by the username, and a column by the id that ends its heading."""

    def __init__(self, usernames, form="Score"):
        self.usernames, self.form, self.grades = usernames, form, {}

    def sheet(self):
        header = ["Last Name", "First Name", "Username", "Student ID", "Last Access"]
        header += ["Availability", "Total [Total Pts: up to 120 Score] |7"]
        header += ["HW2 [Total Pts: 60 Score] |8", f"HW3 [Total Pts: 60 {self.form}] |9"]
        rows = [
            ["学生", user, user, "", "", "Yes", "", *(self.grades.get((user, c), "") for c in "89")]
            for user in self.usernames
        ]
        return as_csv([header, *rows], "utf-16", delimiter="\t")

    def upload(self, path):
        header, *rows = rows_of(path)
        for cells in (dict(zip(header, row)) for row in rows):
            assert cells["Username"] in self.usernames
            for heading in header[header.index("Username") + 1 :]:
                column = re.search(r"\|(\d+)$", heading)[1]  # or it would add a column
                self.grades[cells["Username"], column] = float(cells[heading])


class Brightspace:
    """It takes only its keys, items and the end of the line, and caps a grade at the maximum."""

    def __init__(self, names, most=60):
        self.names, self.most, self.grades, self.can_exceed = names, most, {}, False

    def sheet(self):
        items = [f"HW {n} Points Grade <Numeric MaxPoints:{self.most} Weight:10>" for n in "23"]
        header = ["OrgDefinedId", "Username", "Last Name", "First Name", *items]
        rows = [
            [f"#{id_}", f"#u{id_}", *reversed(name.split())]
            + [*(self.grades.get((id_, f"HW {n}"), "") for n in "23"), "#"]
            for id_, name in self.names.items()
        ]
        return as_csv([[*header, "End-of-Line Indicator"], *rows])

    def upload(self, path):
        header, *rows = rows_of(path, "utf-8")
        assert header[:2] == ["OrgDefinedId", "Username"] and header[-1] == "End-of-Line Indicator"
        for row in rows:
            assert row[-1] == "#" and row[0][1:] in self.names
            for heading, cell in zip(header[2:-1], row[2:-1]):
                item = re.fullmatch("(.*) Points Grade( <.*>)?", heading)[1]
                grade = float(cell) if self.can_exceed else min(float(cell), self.most)
                self.grades[row[0][1:], item] = grade
