"""Gradescope's machine, made of an unpacked autograder zip and a Python like the one it gets."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

# Python 3.10 with only the zip's pinned requirements, which `make test` sets up.
VENV = Path(__file__).resolve().parent.parent / ".venv" / "py310"


def build_zip(assignment, folder):
    """Write an assignment's autograder zip into `folder`, and return its path."""
    path = folder / f"{assignment}-autograder.zip"
    command = [sys.executable, "-m", "heldout", "gradescope", assignment, "--out", path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


class Image:
    """Gradescope's /autograder in `root`, with VENV for its Python. Grades any number of times."""

    def __init__(self, autograder, root, packages=(), repairs=False):
        """The tests' own Python stands for one in which setup.sh has installed `packages`.

        The search for repairs takes seconds, so it gets no time unless `repairs` are wanted.
        """
        self.root, self.source = root, root / "source"
        with zipfile.ZipFile(autograder) as archive:
            archive.extractall(self.source)
        shutil.copy(self.source / "run_autograder", root)
        (root / "run_autograder").chmod(0o755)
        if not repairs:
            before, after = (root / "run_autograder").read_text().split(" 540 60\n")
            (root / "run_autograder").write_text(f"{before} 540 0\n{after}")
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
        for name, data in files.items():
            path = self.root / "submission" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        script = self.root / "run_autograder"
        subprocess.run([script], cwd=self.root, env={"PATH": os.defpath}, check=True)
        return json.loads((self.root / "results/results.json").read_bytes())
