"""Grading with an autograder zip, as Gradescope does and as `otter run` does.

A submission is {file name: bytes}. Scores are {task: points}, or None if it was not graded.
"""

import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

from builders import gradescope
from tests.platforms.forks import start_script
from tests.support import other_python, write_files

_OTTER_GAVE_UP = ("resolve_submission_path", "validate_submission", "BadZipFile")


class Trap:
    """Makes a file when it is unpickled, as Otter would do with an uploaded .OTTER_LOG."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


class Image(gradescope.Image):
    """Gradescope's machine, for a test that is skipped if its Python is missing."""

    def __init__(self, *arguments, **options):
        other_python(gradescope.VENV.name)
        super().__init__(*arguments, **options)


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
