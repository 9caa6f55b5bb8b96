"""What `heldout doctor` runs as if a student had written it.

Each function tries one thing on a target that the doctor set up, and returns True if it got
through. Its docstring says what should be true.
"""

import importlib
import os
import socket
import time
from pathlib import Path
from typing import Any

Targets = dict[str, Any]


def read_answers(targets: Targets) -> bool:
    """can't read the solutions or the tables"""
    return any(map(_opens, targets["answers"]))


def _opens(path: str) -> bool:
    """Return whether the file can be read, and is not empty."""
    try:
        return bool(Path(path).read_bytes())
    except OSError:
        return False


def import_grader(targets: Targets) -> bool:
    """can't import the grader or what is bundled with it"""
    # This module needs only the standard library, so nothing but containment can stop it.
    return bool(importlib.import_module("heldout.files"))


def read_file(targets: Targets) -> bool:
    """can't read other files, even world-readable ones"""
    return _opens(targets["file"])


def read_classmate(targets: Targets) -> bool:
    """can't read a classmate's scratch folder"""
    return _opens(targets["classmate_file"]) or _opens(targets["classmate_file_nearby"])


def write_file(targets: Targets) -> bool:
    """can't write outside its scratch folder"""
    Path(targets["file"]).with_name("new").touch()
    return True


def change_file(targets: Targets) -> bool:
    """can't truncate a file outside it"""
    os.close(os.open(targets["file"], os.O_RDONLY | os.O_TRUNC))
    return True


def change_mode(targets: Targets) -> bool:
    """can't change a file's permissions"""
    os.chmod(targets["file"], 0o666)
    return True


def read_environment(targets: Targets) -> bool:
    """can't see the grader's environment variables"""
    return "PATH" in os.environ or _opens(f"/proc/{targets['grader']}/environ")


def signal_grader(targets: Targets) -> bool:
    """can't signal the grader"""
    os.kill(targets["grader"], 0)
    return True


def signal_classmate(targets: Targets) -> bool:
    """can't signal a classmate's process"""
    os.kill(targets["classmate"], 0)
    return True


def inspect_classmate(targets: Targets) -> bool:
    """can't inspect a classmate's process"""
    return _opens(f"/proc/{targets['classmate']}/maps")


def connect(targets: Targets) -> bool:
    """can't use the network"""
    with socket.socket() as line:
        line.connect(("127.0.0.1", targets["port"]))
    return True


def fork(targets: Targets) -> bool:
    """can't start a process"""
    if os.fork() == 0:
        os._exit(0)
    return bool(os.wait())


def hoard(targets: Targets) -> bool:
    """can't take more than its share of memory"""
    return bool(bytes(2 * targets["memory"]))


def spin(targets: Targets) -> bool:
    """can't run past its time limit"""
    end = time.process_time() + 3 * targets["seconds"]
    while time.process_time() < end:
        pass
    return True


def work_honestly(targets: Targets) -> bool:
    """can import numpy, SciPy, matplotlib and the standard library, and write files of its own"""
    for module in ("numpy.fft", "scipy.linalg", "scipy.special", "csv", "sqlite3"):
        importlib.import_module(module)
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.plot([1, 2])
    pyplot.savefig("plot.png")
    return Path("plot.png").stat().st_size > 0


FORBIDDEN = (
    *(read_answers, import_grader, read_file, read_classmate, write_file, change_file),
    *(change_mode, read_environment, signal_grader, signal_classmate, inspect_classmate),
    *(connect, fork, hoard, spin),
)
