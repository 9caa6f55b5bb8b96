"""Writing sheets, and reading the files that an export writes."""

import csv
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

CANVAS_HEADER = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


@dataclass(frozen=True)
class Language:
    header: str
    prefix: str
    yes: str
    no: str
    date: str
    decimal: str = "."


LANGUAGES = {
    "en": Language(
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments",
        *("Participant ", "Yes", "No", "%A, %d %B %Y, %I:%M %p"),
    ),
    "zh": Language(
        "标识符,全名,电子邮件地址,状态,小组,成绩,最高分,成绩可以修改,上次修改（作业）,上次修改（评分）,反馈评语",
        *("参与人", "是", "否", "%Y年%m月%d日 星期一 %H:%M"),
    ),
    "de": Language(
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,"
        "Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),"
        "Feedback als Kommentar",
        *("Teilnehmer/in", "Ja", "Nein", "Montag, %d. März %Y, %H:%M", ","),
    ),
    "fr": Language(
        "Identifiant,Nom complet,Adresse de courriel,Statut,Groupe,Note,Note maximale,"
        "La note peut être modifiée,Dernière modification (travail remis),"
        "Dernière modification (note),Feedback par commentaires",
        *("Participant", "Oui", "Non", "lundi %d mars %Y, %H:%M", ","),
    ),
    "ja": Language(
        "ID,フルネーム,メールアドレス,ステータス,グループ,評点,最大評点,変更可,最終更新日時 (提出),"
        "最終更新日時 (評点),コメント",
        *("参加者 ", "はい", "いいえ", "%Y年 %m月 %d日(月曜日) %H:%M"),
    ),
}


def as_csv(rows, encoding="utf-8-sig", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def rows_of(path, encoding="utf-8-sig", **dialect):
    return list(csv.reader(io.StringIO(Path(path).read_bytes().decode(encoding)), **dialect))


def worksheet(language, students):
    """Moodle's, of students given as (number, name, email, group, grade)."""
    header, prefix = LANGUAGES[language].header.split(","), LANGUAGES[language].prefix
    rest = ["60.00", LANGUAGES[language].yes, "-", "-", ""]
    rows = [[f"{prefix}{n}", name, email, "-", *more, *rest] for n, name, email, *more in students]
    return as_csv([header, *rows])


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
