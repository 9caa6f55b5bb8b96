"""Writing sheets, and reading the files that an export writes."""

import csv
import io
import zipfile
from pathlib import Path

CANVAS_HEADER = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


def as_csv(rows, encoding="utf-8-sig", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def rows_of(path, encoding="utf-8-sig", **dialect):
    return list(csv.reader(io.StringIO(Path(path).read_bytes().decode(encoding)), **dialect))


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
