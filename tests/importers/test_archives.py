"""Tars, the names in zips, and what is said of files that can't be graded."""

import gzip
import io
import random
import tarfile
import zipfile
import zlib

import pytest

from heldout.errors import Unreadable, UserError
from heldout.notebook.work import read_work
from heldout.uploads import limits
from heldout.uploads.submission import Submission
from tests.importers.samples import find, graded, ids, roster_of, tarred, zipped_in
from tests.notebook.samples import GOOD, OTHER, WANTED, zipped
from tests.support import write_files

PLAIN = tarred({"a.txt": "a", "b.ipynb": GOOD}, "")


def read(data, name="a.tar.gz"):
    return read_work(Submission(((name, data),)), WANTED)


def header(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize("compression", ["", "gz", "xz", "bz2"])
def test_a_tar_is_graded(tmp_path, compression):
    name = f"s01.tar.{compression}".rstrip(".")
    files = {
        "./hw3/作业.ipynb": GOOD,
        "./hw3/._作业.ipynb": "\0",
        ".ipynb_checkpoints/a.ipynb": OTHER,
    }
    write_files(tmp_path, {name: tarred(files | {"x.csv.gz": gzip.compress(b"1,2")}, compression)})
    found = find(tmp_path, name)
    assert (ids(found), graded(found[0])) == (["s01"], f"{name}/hw3/作业.ipynb")


REFUSED = {
    "truncated tar": tarred({"a.ipynb": GOOD})[:-20],
    "truncated tar archive;": PLAIN[:1100],
    "damaged or": PLAIN[:1024] + b"x" + PLAIN[1025:],
    "leaves the archive": tarred({"a.ipynb": GOOD, "../x": ""}),
    "symbolic link": header("a.ipynb", type=tarfile.SYMTYPE, linkname="b") + bytes(1024),
    "not an ordinary file": header("a.ipynb", type=tarfile.FIFOTYPE) + bytes(1024),
    "2,000 files": tarred(dict.fromkeys(map(str, range(2001)), ""), format=tarfile.GNU_FORMAT),
    "256 MB": gzip.compress(header("a.ipynb", size=2**40)),
    "is a damaged": gzip.compress(header("a", type=tarfile.GNUTYPE_LONGNAME, size=2**40)),
    "upload it again": PLAIN[:1024] + header("a", size=-1024) + bytes(1024),
    "nested": tarred({"b": zipped({"c": tarred({"d": tarred({"e": GOOD})})})}),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_tar_has_the_limits_of_a_zip(reason):
    with pytest.raises(Unreadable, match=reason):
        read(REFUSED[reason])


@pytest.mark.parametrize("compression", ["", "gz", "xz", "bz2"])
def test_a_spoilt_tar_is_read_or_refused(compression):
    draw, sound = random.Random(1), tarred({"a.txt": "a", "b.ipynb": GOOD}, compression)
    refused = 0
    for _ in range(60):
        at = draw.randrange(min(len(sound), 2000))
        try:
            read(sound[:at] + draw.choice([b"", draw.randbytes(1) + sound[at + 1 :]]))
        except Unreadable:
            refused += 1
    assert refused > 30


def test_only_a_class_may_be_a_large_tar(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 20_000)
    monkeypatch.setattr(limits, "CLASS_BYTES", 100_000)
    write_files(tmp_path, {"s01.tgz": tarred({"hw3.ipynb": GOOD, "data": bytes(200_000)})})
    with pytest.raises(Unreadable, match="over the limit"):
        graded(*find(tmp_path, "s01.tgz"))
    write_files(
        tmp_path, {f"{n}.tgz": tarred({f"s{i}.ipynb": GOOD for i in range(n)}) for n in (20, 99)}
    )
    assert len(find(tmp_path, "20.tgz")) == 20
    with pytest.raises(UserError, match="unpack it and name the folder"):
        find(tmp_path, "99.tgz")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["学生乙", "学生甲"]),
        ("big5", ["學生乙", "學生甲"]),
        ("cp437", ["Müller", "Student B"]),
        ("utf-8", ["Müller", "学生甲"]),
    ],
)
def test_names_whose_encoding_is_not_recorded(tmp_path, encoding, names):
    assert ids(find(write_files(tmp_path, {"c.zip": zipped_in(encoding, names)}), "c.zip")) == names
    roster = roster_of(tmp_path, "id,name\n1,{}\n2,{}\n".format(*names).encode(encoding))
    assert [student.name for student in roster.people.values()] == names


def test_a_zips_own_unicode_name_is_believed():
    info, buffer = zipfile.ZipInfo("__.ipynb"), io.BytesIO()
    field = b"\x01" + zlib.crc32(b"__.ipynb").to_bytes(4, "little") + "作业.ipynb".encode()
    info.extra = b"up" + len(field).to_bytes(2, "little") + field
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(info, GOOD)
    assert read(buffer.getvalue(), "a.zip").file == "a.zip/作业.ipynb"


@pytest.mark.parametrize("line", [0, 1, 6])
@pytest.mark.parametrize("marker", [b"<<<<<<< HEAD\n", b"<<<<<<<\r\n"])
def test_a_merge_conflict_is_named(line, marker):
    lines = GOOD.splitlines(True)
    lines[line] = marker + lines[line] + b"=======\n" + lines[line] + b">>>>>>> main\n"
    with pytest.raises(Unreadable, match="holds an unresolved git merge conflict"):
        read(b"".join(lines), "a.ipynb")
