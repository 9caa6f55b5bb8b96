"""Time heldout, stock nbgrader and stock Otter on the same work. Run it on an idle machine."""

import argparse
import contextlib
import os
import resource
import select
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import peers
from benchmarks.classes import Answers, draw_class, floor_seconds, write_class
from heldout.authoring.samples import reference_fill
from heldout.course.folder import find_course
from heldout.course.source import PRELUDE
from heldout.grading.assignment import FrozenAssignment
from tests.platforms.gradescope_image import Image, build_zip
from tests.support import Written

_CHECK = """
import kit, time
exec({code!r})
for name in {tasks!r}:
    start = time.perf_counter()
    kit.status(name, globals())
    print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: int  # the peak, over all of its processes together


def measure(command: list[str], folder: Path) -> Cost:
    before, start, peak = _children_cpu(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        watcher = os.pidfd_open(process.pid)
        while not select.select([watcher], [], [], 1)[0]:
            peak = max(peak, _memory(process.pid))
        os.close(watcher)
        if process.wait():
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Cost(time.perf_counter() - start, _children_cpu() - before, peak)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _memory(pid: int) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def row(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)


def grade(frozen: FrozenAssignment, folder: Path) -> Cost:
    command = ["heldout", "grade", frozen.folder.name, folder.name, "--out", f"{folder.name}-out"]
    return measure(command, folder.parent)


def against_nbgrader(frozen: FrozenAssignment, work: Path, size: int, peer_size: int) -> Cost:
    name, students = frozen.folder.name[:3], draw_class(frozen, size)
    ours = grade(frozen, write_class(frozen, students, work / "class"))
    again = grade(frozen, work / "class")
    floor = floor_seconds(frozen, students)
    some = dict(list(students.items())[:peer_size])
    theirs = measure(peers.nbgrader_course(frozen, some, work / "nbgrader"), work / "nbgrader")
    results = [Written(work / "class-out").find(student) for student in some]
    passed = sum(
        t.passed and not t.borrowed for r in results for t in r.tasks if t.kind == "function"
    )
    rate, peer_rate = size / ours.wall, len(some) / theirs.wall
    row(
        f"{name}: submissions a second",
        f"{rate:.1f} against nbgrader's {peer_rate:.2f}: {rate / peer_rate:.0f} times",
    )
    row(
        f"{name}: tasks passed unaided",
        f"{passed} here, {peers.nbgrader_passes(work / 'nbgrader')} there",
    )
    cpu = ours.cpu / size
    row(
        f"{name}: CPU above the floor",
        f"{(cpu - floor) * 1000:.0f} ms ({cpu * 1000:.0f} less {floor * 1000:.0f})",
    )
    row(f"{name}: the unchanged class again", f"{again.wall:.2f} s")
    return ours


def against_otter(frozen: FrozenAssignment, work: Path) -> None:
    ((student, answers),) = draw_class(frozen, 1).items()
    file = write_class(frozen, {student: answers}, work / "one") / f"{student}.ipynb"
    image = Image(build_zip(frozen.folder.name, work), work / "gradescope")
    image.prepare()
    image.run({file.name: file.read_bytes()})
    ours = [measure([str(image.root / "run_autograder")], image.root).wall for _ in range(5)]
    command = peers.otter_autograder(frozen, answers, work / "otter")
    theirs = [measure(command, work / "otter").wall for _ in range(3)]
    mine, peer = statistics.median(ours), statistics.median(theirs)
    passes = f"{peers.otter_passes(work / 'otter')} of {len(frozen.tasks)} tasks pass there"
    row(
        f"{frozen.folder.name[:3]}: cold start",
        f"{mine:.2f} s against Otter's {peer:.1f} s: {peer / mine:.1f} times ({passes})",
    )


def scaling(frozen: FrozenAssignment, work: Path, size: int, small: Cost) -> None:
    large = grade(frozen, write_class(frozen, draw_class(frozen, 10 * size), work / "large"))
    times = f"{large.wall:.0f} s against {small.wall:.1f} s: {large.wall / small.wall:.1f} times"
    row(f"{10 * size} against {size}", f"{times}, in {large.memory / 2**20:.0f} MB")


def slowest_check(frozen: FrozenAssignment) -> float:
    answers: Answers = reference_fill(frozen.folder, frozen.suite)
    code = "\n".join([*PRELUDE, *(answers[task] for task in frozen.tasks)])
    command = [sys.executable, "-B", "-c", _CHECK.format(code=code, tasks=frozen.tasks)]
    return max(map(float, subprocess.check_output(command, cwd=frozen.folder.starter).split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="students in a class")
    parser.add_argument("--peer-size", type=int, default=300, help="how many of them nbgrader gets")
    options = parser.parse_args()
    course = find_course()
    print("| Measure | Grade |\n|---|---|")
    for name in ("hw3", "hw4"):
        frozen = FrozenAssignment(course.assignment(name))
        with tempfile.TemporaryDirectory() as work:
            small = against_nbgrader(frozen, Path(work), options.size, options.peer_size)
            against_otter(frozen, Path(work))
            if name == "hw3":
                scaling(frozen, Path(work), options.size, small)
    slowest = max(slowest_check(FrozenAssignment(folder)) for folder in course.assignments())
    row("The slowest check of a task", f"{slowest * 1000:.0f} ms")


if __name__ == "__main__":
    main()
