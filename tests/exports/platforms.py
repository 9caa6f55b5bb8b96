"""Model-written sheets, and what Canvas and Moodle would make of an upload, by their source."""

import csv
import io
import re
import zipfile
from pathlib import Path

CANVAS_HEADER = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
MOODLE_HEADERS = {
    "en": "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,"
    "Grade can be changed,Last modified (grade),Feedback comments",
    "zh": "标识符,全名,电子邮件地址,状态,小组,成绩,最高分,成绩可以修改,上次修改（评分）,反馈评语",
    "de": "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,"
    "Bewertung kann geändert werden,Zuletzt geändert (Bewertung),Feedback als Kommentar",
    "ja": "ID,フルネーム,メールアドレス,ステータス,グループ,評点,最大評点,"
    "変更可,最終更新日時,コメント",
}
_PARTICIPANT = {"en": "Participant ", "zh": "参与人", "de": "Teilnehmer/in", "ja": "参加者 "}


def as_csv(rows, encoding="utf-8-sig", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def rows_of(path, encoding="utf-8-sig", **dialect):
    return list(csv.reader(io.StringIO(Path(path).read_bytes().decode(encoding)), **dialect))


def worksheet(language, students, most="60.00"):
    """Of students given as (number, name, email, group, grade)."""
    rows = [
        [f"{_PARTICIPANT[language]}{number}", name, email, "-", group, grade, most, "-", "-", ""]
        for number, name, email, group, grade in students
    ]
    return as_csv([MOODLE_HEADERS[language].split(","), *rows])


def canvas_import(path):
    """{(user id, assignment id): cell}. Canvas would clear a grade whose cell is empty."""
    header, *rows = rows_of(path)
    assert header[:5] == CANVAS_HEADER
    columns = {
        i: m[1] for i, heading in enumerate(header) if (m := re.search(r"\((\d+)\)", heading))
    }
    return {(row[1], id_): row[i] for row in rows if row[1] for i, id_ in columns.items()}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def canvas_comments(path):
    """{(user id, attachment id): file}"""
    comments = {}
    for name, data in members(path).items():
        pieces = name.split("_")
        assert not pieces[-1].startswith("link")
        comments[tuple(piece for piece in pieces if piece.isdigit())[:2]] = data
    return comments


def moodle_feedback(path):
    """{participant number: page}"""
    pages = {}
    for name, data in members(path).items():
        _, number, subtype, plugin, file = name.split("_", 4)
        assert (subtype, plugin) == ("assignsubmission", "file") and file.endswith(".html")
        assert name[0] not in ".~" and "/" not in name
        pages[int(number)] = data.decode()
    return pages
