"""Building environments, and failing to. tests/test_install.py grades in real ones."""

import json
import platform
import sys
import tarfile
from pathlib import Path

import pytest

from heldout.environment import building, cached_environment
from heldout.environment.cache import cached_python
from heldout.environment.statement import THIS_PYTHON, Environment
from heldout.errors import UserError

HEADER = "# system configuration generated and used by the sysconfig module"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HELDOUT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_what_is_unfinished_or_has_lost_its_python_is_made_again(cache):
    made = []

    def make(folder):
        made.append(folder / "python")
        made[-1].touch()
        if len(made) == 1:
            raise KeyboardInterrupt
        return made[-1]

    with pytest.raises(KeyboardInterrupt):
        cached_python("one", make)
    assert cached_python("one", make) == cached_python("one", make) == made[1]
    made[1].unlink()
    assert cached_python("one", make) == made[2]
    assert list(cache.glob("*/build-*")) == [made[2].parent]


def test_pip_follows_the_settings_of_heldouts_own_environment(tmp_path, monkeypatch, capsys, cache):
    (tmp_path / "ours").mkdir()
    (tmp_path / "pip.conf").write_text(
        f"[install]\nno-index = true\nfind-links = {tmp_path}/ours\n"
    )
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(UserError, match="pip could not install"):
        cached_environment(Environment([THIS_PYTHON], {"numpy": "2.1.3"}), [])
    shown = capsys.readouterr()
    assert f"{tmp_path}/ours" in shown.err and "numpy==2.1.3" in shown.err and not shown.out
    assert not [*cache.rglob("finished"), *cache.rglob("pip.conf")]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Leave uv as the only way to get a Python, with this file as its list of downloads."""
    monkeypatch.setattr(building, "_CONDAS", ())
    monkeypatch.setattr(building, "_installed_python", lambda _: None)
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS_JSON_URL", str(tmp_path / "downloads.json"))
    (tmp_path / "downloads.json").write_text("{}")
    return tmp_path / "downloads.json"


def test_a_python_that_cant_be_fetched_gets_one_line_of_advice(mirror):
    with pytest.raises(UserError, match=r"^install Python 3.10 and put it on the PATH.*$"):
        building.find_python(["3.10"])


def test_a_missing_python_is_fetched_once(mirror, tmp_path):
    """The archive holds only the files that uv looks at."""
    files = tmp_path / "python"
    for name in ("bin/python3.10", "lib/python3.10/_sysconfigdata__linux_x86_64-linux-gnu.py"):
        (files / name).parent.mkdir(parents=True)
        (files / name).write_text(f"{HEADER}\nbuild_time_vars = {{}}\n")
    with tarfile.open(tmp_path / "python.tar.gz", "w:gz") as archive:
        archive.add(files, "python")
    download = {
        "name": "cpython",
        "major": 3,
        "minor": 10,
        "patch": 0,
        "os": "linux",
        "libc": "gnu",
    }
    download |= {"arch": {"family": platform.machine()}, "url": Path(archive.name).as_uri()}
    mirror.write_text(json.dumps({"only": download}))
    python = building.find_python(["3.10"])
    mirror.unlink()
    assert python.is_file() and building.find_python(["3.10"]) == python
