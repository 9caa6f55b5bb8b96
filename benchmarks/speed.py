"""Time heldout, stock nbgrader and stock Otter on the same work. Run it on an idle machine."""

import argparse
import contextlib
import json
import os
import resource
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import peers
from builders.classes import Answers, draw_class, floor_seconds, write_class
from builders.gradescope import Image, build_zip
from heldout.authoring.samples import reference_fill
from heldout.course.folder import find_course
from heldout.course.source import PRELUDE
from heldout.grading.assignment import FrozenAssignment

_CHECK = """
import kit, time
exec({code!r})
for name in {tasks!r}:
    start = time.perf_counter()
    kit.Checker(globals()).status(name)
    print(time.perf_counter() - start)
"""

# Bodies for a function that never returns. heldout can prove that only of the first.
LOOPS = {
    "whose index is never advanced": "i, total = 0, 0.0\n    while i < 3:\n        total += i",
    "whose index steps past its end": "i = 0\n    while i != 3:\n        i += 2",
}


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: int  # the peak, over all of its processes together
    output: bytes


def measure(command: list[str], folder: Path) -> Cost:
    before, start, peak = _children_cpu(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=log)
        watcher = os.pidfd_open(process.pid)
        while not select.select([watcher], [], [], 1)[0]:
            peak = max(peak, _memory(process.pid))
        os.close(watcher)
        status, wall = process.wait(), time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{(output.read() + log.read()).decode()[-2000:]}")
        return Cost(wall, _children_cpu() - before, peak, output.read())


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


def grade(frozen: FrozenAssignment, folder: Path, *options: str) -> Cost:
    command = ["heldout", "grade", frozen.folder.name, folder.name, "--out", f"{folder.name}-out"]
    return measure([*command, *options], folder.parent)


def whole_class(frozen: FrozenAssignment, work: Path, size: int, peer_size: int, runs: int) -> Cost:
    """Time both tools on one class, turn about, and report the median of `runs` for each."""
    name, students = frozen.folder.name[:3], draw_class(frozen, size)
    folder = write_class(frozen, students, work / "class")
    some = dict(list(students.items())[:peer_size])
    costs, peer_seconds = [], []
    for run in range(runs):
        shutil.rmtree(work / "class-out", ignore_errors=True)
        costs.append(grade(frozen, folder))
        if peer_size:
            peer_seconds.append(nbgrader_seconds(frozen, some, size, work / str(run)))
    ours = sorted(costs, key=lambda cost: cost.wall)[runs // 2]
    cpu, floor = ours.cpu / size, floor_seconds(frozen, students)
    row(
        f"{name}: CPU above the floor",
        f"{(cpu - floor) * 1000:.0f} ms ({cpu * 1000:.0f} less {floor * 1000:.0f})",
    )
    row(f"{name}: the unchanged class again", f"{grade(frozen, folder).wall:.2f} s")
    if peer_size:
        theirs = statistics.median(peer_seconds)
        rates = f"{size / ours.wall:.1f} against nbgrader's {size / theirs:.2f}"
        row(f"{name}: submissions a second", f"{rates}: {theirs / ours.wall:.1f} times")
        lines = map(json.loads, grade(frozen, folder, "--json").output.splitlines())
        tasks = [task for line in lines if line["student"] in some for task in line["tasks"]]
        passed = sum(task["name"] in frozen.tasks and not task["group"] for task in tasks)
        there = peers.nbgrader_passes(work / "0/nbgrader")
        row(f"{name}: tasks passed", f"{passed} here; {there} there, where no reference stands in")
    return ours


def nbgrader_seconds(
    frozen: FrozenAssignment, students: dict[str, Answers], size: int, work: Path
) -> float:
    """For a class of `size`. If `students` are fewer, its start-up is still counted only once."""

    def wall(some: dict[str, Answers], root: Path) -> float:
        return measure(peers.nbgrader_course(frozen, some, root), root).wall

    seconds = wall(students, work / "nbgrader")
    if not 1 < len(students) < size:
        return seconds * size / len(students)
    one = wall(dict([next(iter(students.items()))]), work / "nbgrader-one")
    return one + (seconds - one) * (size - 1) / (len(students) - 1)


def cold_start(frozen: FrozenAssignment, work: Path, peer_runs: int) -> None:
    ((student, answers),) = draw_class(frozen, 1).items()
    file = write_class(frozen, {student: answers}, work / "one") / f"{student}.ipynb"
    image = Image(build_zip(frozen.folder.name, work), work / "gradescope")
    image.prepare()
    results = image.run({file.name: file.read_bytes()})
    if results["extra_data"]["status"] != "graded":
        sys.exit(f"the submission was not graded: {results}")
    ours = [measure([str(image.root / "run_autograder")], image.root) for _ in range(7)]
    mine = statistics.median(cost.wall for cost in ours)
    result = f"{mine:.2f} s, using {statistics.median(cost.cpu for cost in ours):.2f} s of CPU"
    if peer_runs:
        command = peers.otter_autograder(frozen, answers, work / "otter")
        peer = statistics.median(measure(command, work / "otter").wall for _ in range(peer_runs))
        passes = f"{peers.otter_passes(work / 'otter')} of {len(frozen.tasks)} tasks pass there"
        result += f", against Otter's {peer:.1f} s: {peer / mine:.1f} times ({passes})"
    row(f"{frozen.folder.name[:3]}: cold start", result)


def scaling(frozen: FrozenAssignment, work: Path, size: int, small: Cost) -> None:
    large = grade(frozen, write_class(frozen, draw_class(frozen, 10 * size), work / "large"))
    times = f"{large.wall:.0f} s against {small.wall:.1f} s: {large.wall / small.wall:.1f} times"
    row(f"{10 * size} against {size}", f"{times}, in {large.memory / 2**20:.0f} MB")


def endless_loops(frozen: FrozenAssignment, work: Path) -> None:
    """Time a class of 100, and the same class when the first function of five never returns."""
    students, task = draw_class(frozen, 100), frozen.tasks[0]
    label = f"{frozen.folder.name[:3]}: a class of 100"
    row(label, f"{grade(frozen, write_class(frozen, students, work / 'none')).wall:.1f} s")
    for number, (kind, body) in enumerate(LOOPS.items()):
        for student in list(students)[::20]:
            # The parameter's name makes each loop distinct, since equal code is run only once.
            students[student][task] = f"def {task}(*{student}, **named):\n    {body}"
        cost = grade(frozen, write_class(frozen, students, work / f"loops{number}"))
        row(f"{label}, with five loops {kind}", f"{cost.wall:.1f} s")


def on_half_a_cpu(frozen: FrozenAssignment, work: Path) -> None:
    """Time `run_autograder` on the reference, while a busy process takes half of its only core."""
    solved = {"s": reference_fill(frozen.folder, frozen.suite)}
    file = write_class(frozen, solved, work / "solved") / "s.ipynb"
    image = Image(build_zip(frozen.folder.name, work), work / "half", frozen.needs.packages)
    image.prepare()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            start = time.perf_counter()
            tests = image.run({file.name: file.read_bytes()})["tests"]
            seconds = time.perf_counter() - start
        finally:
            rival.kill()
            os.sched_setaffinity(0, cores)
    score = sum(test.get("score", 0) for test in tests)
    row(
        f"{frozen.folder.name}: the reference on half a CPU",
        f"{seconds:.0f} s, for {score:g} points",
    )


def slowest_check(frozen: FrozenAssignment) -> float:
    answers: Answers = reference_fill(frozen.folder, frozen.suite)
    code = "\n".join([*PRELUDE, *(answers[task] for task in frozen.tasks)])
    command = [sys.executable, "-B", "-c", _CHECK.format(code=code, tasks=frozen.tasks)]
    return max(map(float, subprocess.check_output(command, cwd=frozen.folder.starter).split()))


def main() -> None:
    parts = ["class", "cold", "scaling", "loops", "half", "check"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="students in a class")
    parser.add_argument("--peer-size", type=int, default=300, help="how many of them nbgrader gets")
    parser.add_argument("--peer-runs", type=int, default=3, help="how often each peer is timed")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--assignments", nargs="+", default=["hw3", "hw4"])
    options = parser.parse_args()
    course = find_course()
    print("| Measure | Result |\n|---|---|")
    for number, folder in enumerate(course.assignments(options.assignments)):
        frozen = FrozenAssignment(folder)
        with tempfile.TemporaryDirectory() as work:
            if "cold" in options.parts:
                cold_start(frozen, Path(work), options.peer_runs)
            if "class" in options.parts:
                sizes = options.size, options.peer_size, max(1, options.peer_runs)
                small = whole_class(frozen, Path(work), *sizes)
                if "scaling" in options.parts and number == 0:
                    scaling(frozen, Path(work), options.size, small)
            if "loops" in options.parts:
                endless_loops(frozen, Path(work))
            if "half" in options.parts:
                on_half_a_cpu(frozen, Path(work))
    if "check" in options.parts:
        slowest = max(slowest_check(FrozenAssignment(folder)) for folder in course.assignments())
        row("The slowest check of a task", f"{slowest * 1000:.0f} ms")


if __name__ == "__main__":
    main()
