"""Grading with an autograder zip, as Gradescope does and as `otter run` does.

A submission is {file name: bytes}. Scores are {task: points}, or None if it was not graded.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.platforms.forks import start_script
from tests.support import ROOT, edit, heldout, other_python, write_files

# Python 3.10 with the zip's pinned requirements and nothing else, heldout least of all.
VENV = ROOT / ".venv" / "py310"

_OTTER_GAVE_UP = ("resolve_submission_path", "validate_submission", "BadZipFile")


def build_zip(assignment, folder):
    path = folder / f"{assignment}-autograder.zip"
    process = heldout("gradescope", assignment, "--out", path)
    assert process.returncode == 0, process.stderr
    return path


class Trap:
    """Makes a file when it is unpickled, as Otter would do with an uploaded .OTTER_LOG."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


class Image:
    """Gradescope's /autograder in `root`, with VENV for its Python. Grades any number of times."""

    def __init__(self, autograder, root, packages=(), repairs=False):
        """The tests' own Python stands for one in which setup.sh has installed `packages`.

        The search for repairs takes seconds, so it gets no time unless `repairs` are wanted.
        """
        other_python(VENV.name)
        self.root, self.source = root, root / "source"
        with zipfile.ZipFile(autograder) as archive:
            archive.extractall(self.source)
        shutil.copy(self.source / "run_autograder", root)
        (root / "run_autograder").chmod(0o755)
        if not repairs:
            edit(root / "run_autograder", " 540 60\n", " 540 0\n")
        (root / "venv").symlink_to(sys.prefix if packages else VENV)

    def prepare(self):
        """As setup.sh does, for a run that is timed or repeated. The first run fills the jail."""
        (self.source / "jail").mkdir()
        self.python("-m", "compileall", "-q", ".").check_returncode()

    def python(self, *arguments):
        command = [self.root / "venv/bin/python", *arguments]
        engine = self.source / "engine"
        return subprocess.run(command, cwd=engine, env={}, capture_output=True, text=True)

    def run(self, files):
        """The results.json that run_autograder leaves."""
        for name in ("submission", "results"):
            shutil.rmtree(self.root / name, ignore_errors=True)
            (self.root / name).mkdir()
        write_files(self.root / "submission", files)
        script = self.root / "run_autograder"
        subprocess.run([script], cwd=self.root, env={"PATH": os.defpath}, check=True)
        return json.loads((self.root / "results/results.json").read_bytes())


def otter_run(autograder, files, folder, *options):
    """The finished `otter run`, which writes into `folder`. Several files go in as one zip."""
    name = next(iter(files))
    if len(files) == 1 and "/" not in name:
        write_files(folder, files)
    else:
        name = "upload.zip"
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member, data in files.items():
                archive.writestr(member, data)
    command = ["otter", "run", "-a", Path(autograder).resolve(), *options, folder / name]
    (folder / "out").mkdir()
    process = start_script(command, folder / "out", {}, folder / "log")
    process.join()
    return subprocess.CompletedProcess(command, process.exitcode, (folder / "log").read_text())


def scores(results):
    if results["extra_data"]["status"] != "graded":
        return None
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}


def otter_scores(autograder, files):
    """Also None if Otter gives up before it loads a plugin, as it never does on a subfolder."""
    with tempfile.TemporaryDirectory() as folder:
        process = otter_run(autograder, files, Path(folder))
        if any(sign in process.stdout for sign in _OTTER_GAVE_UP):
            return None
        assert process.returncode == 0, process.stdout
        return scores(json.loads(Path(folder, "out/results.json").read_bytes()))
