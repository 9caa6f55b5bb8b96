"""Measure what it costs to run a command in a built environment, and to build that.

    python -m benchmarks.environment .venv/py315/bin/heldout

The argument is a heldout whose own Python or numpy is not the bundled course's.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from heldout.course.folder import INSTALLATION_VARIABLE, PACKAGE

COMMANDS = ("grade hw3", "explain heldout-results --task cover_count", "build hw3 --check")


def main(heldout: Path, scratch: str) -> None:
    variables = os.environ | {"HELDOUT_CACHE": f"{scratch}/cache"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)

    def seconds(*command: object, **more: str) -> float:
        start = time.perf_counter()
        options = {"cwd": scratch, "env": variables | more, "capture_output": True, "check": True}
        subprocess.run(list(map(str, command)), **options)
        return time.perf_counter() - start

    print(f"doctor, with the build: {seconds(heldout, 'doctor'):.1f} s")
    seconds(heldout, "demo")
    seconds(heldout, "grade", "hw3", "heldout-demo/class")
    (python,) = Path(scratch).glob("cache/environment-*/*/bin/python")
    inside = {INSTALLATION_VARIABLE: str(PACKAGE)}
    for words in map(str.split, COMMANDS):
        added = [
            seconds(heldout, *words) - seconds(python, "-m", "heldout", *words, **inside)
            for _ in range(11)
        ]
        print(f"{words[0]}: {statistics.median(added):.2f} s more than from inside")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), folder)
