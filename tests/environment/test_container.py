"""The container, and the refusals that point to it."""

import os
import re
import signal
import subprocess
import sys
import urllib.request

import pytest

from heldout import __version__
from heldout.errors import UserError
from heldout.runner.client import Sandbox
from tests.support import ROOT, heldout

SCRIPT = ROOT / "container/heldout"


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_other_systems_are_sent_to_the_guide(system, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    if system == "win32":
        monkeypatch.delattr(os, "fork")
    with pytest.raises(UserError, match="container.*'macOS and Windows' in docs/instructor.md"):
        Sandbox()
    assert "\n## macOS and Windows\n" in (ROOT / "docs/instructor.md").read_text()


def test_each_release_has_its_own_image_so_an_upgrade_never_runs_the_old_one(tmp_path):
    engine = tmp_path / "podman"
    engine.write_text('#!/bin/sh\n[ "$1" != image ] && echo "$@"\n')
    engine.chmod(0o755)
    variables = os.environ | {"PATH": f"{tmp_path}:{os.defpath}"}
    ran = subprocess.run([SCRIPT, "demo"], env=variables, capture_output=True, text=True)
    assert ran.stderr.startswith(f"build --tag heldout:{__version__} ")
    assert ran.stdout.endswith(f" heldout:{__version__} demo\n")


@pytest.mark.skipif(not os.getenv("TEST_CONTAINER"), reason="set TEST_CONTAINER=1 to use the image")
def test_the_image_grades_and_serves_the_demo_and_leaves_the_files_to_the_user(tmp_path):
    if os.geteuid() == 0:
        os.chown(tmp_path, 1234, 1234)
    subprocess.run([SCRIPT, "demo"], cwd=tmp_path, check=True)
    heldout("demo", "--out", tmp_path.with_name("native")).check_returncode()
    grades = [
        folder / "grades.csv"
        for folder in (tmp_path / "heldout-demo", tmp_path.with_name("native"))
    ]
    assert grades[0].read_text() == grades[1].read_text()
    command = [SCRIPT, "serve", "heldout-demo"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(filter(None, (re.search(r"http\S+/link/\S+", x) for x in server.stdout)))
            browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor)
            assert b"hw3_learning_theory" in browser.open(link[0]).read()
        finally:
            server.send_signal(signal.SIGINT)
        assert "Stopped" in server.stdout.read()
    assert server.returncode == 0
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {tmp_path.stat().st_uid}
