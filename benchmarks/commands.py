"""Time each command, and each page of the marking app, on classes of several sizes.

A command runs on a terminal, as a person would run it. Besides its time, the table has its longest
silence if that is over two seconds, since a command should show progress by then.
"""

import argparse
import contextlib
import csv
import html
import os
import pty
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.marking import HELDOUT, Marker
from builders.classes import write_large_class
from heldout.course.folder import find_course
from heldout.grading.assignment import FrozenAssignment

MOST_PROGRAMS = 300  # benchmarks.speed grades 3,000 programs that all differ
LONG_SILENCE = 2

# Commands that take no class. They run in this order, in one folder.
COURSE_COMMANDS = """
--help
doctor
environment
demo
handout {name} --out starter.zip
gradescope {name} --out autograder.zip
solutions {name} --out solved
nbgrader classroom {name}
nbgrader:classroom generate_assignment {name}
init course
tables {name} --course course
build {name} --course course
audit {name} --course course --quick
translate {name} zh --course course
messages zh --course course
new hw7_mine --course course
"""

# DIR is the results folder. `why` is a reason, and s0000 to s0009 are students.
CLASS_COMMANDS = """
grade {name} class --roster roster.csv
grade {name} class
show DIR
show DIR s0001
pytest {name} class/s0001.ipynb
explain DIR
similar DIR
feedback DIR
adjust DIR s0001 {item} 1 {why}
credit DIR {failing} {task} 1 {why}
credit-slips DIR 50 {why}
release-repairs DIR {why}
undo DIR last
choose DIR s0002 3 {why}
team DIR s0003 s0004 {why}
assign DIR s0005 s0006 {why}
merge DIR s0005 s0006 {why}
excuse DIR s0007 {why}
drop DIR s0008 {why}
rename DIR s0009 --name Renamed {why}
time-zone DIR UTC
received DIR --sheet times.csv {why}
deadline DIR 2026-12-01T12:00 --penalty 10
extend DIR s0001 2026-12-03T12:00 {why}
slip-days DIR 2
export DIR roster.csv --out sheet.csv --leave-out
term --out term.xlsx --leave-out
"""

PAGES = """
/ /queue /students /students?q=s0001 /student?student=s0001 /attempts/2 /written/{item}
/written/{item}/next /written/{item}/rubric /written/{item}/blanks /code /code/{task}? /slips
/similar /deadline /export /term /log
"""


def time_on_terminal(command: list[str], folder: Path) -> str:
    """Run a command, and return its seconds, with its longest silence if that was long."""
    screen, terminal = pty.openpty()
    moments, output = [time.perf_counter()], b""
    variables = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # which is how a terminal says that it has closed
            while data := os.read(screen, 2**16):
                moments.append(time.perf_counter())
                output += data
    moments.append(time.perf_counter())
    os.close(screen)
    if process.returncode not in (0, 1):  # 1 only says that a person is needed
        print(f"{command} failed:\n{output.decode()[-2000:]}", file=sys.stderr)
        return "failed"
    silence = max(after - before for before, after in zip(moments, moments[1:]))
    return f"{moments[-1] - moments[0]:.1f}" + f" (silent {silence:.1f})" * (silence > LONG_SILENCE)


def time_commands(lines: str, folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each line with its time. One that starts with PROGRAM:FOLDER is not heldout's."""
    for line in lines.strip().splitlines():
        first, *rest = shlex.split(line)
        program, _, place = first.partition(":")
        command = [program, *rest] if place else [*HELDOUT, first, *rest]
        yield line, time_on_terminal(command, folder / place)


def time_pages(paths: list[str], results: Path) -> Iterator[tuple[str, str]]:
    """Yield the seconds that the app takes to start, and then to show each page the first time."""
    start = time.perf_counter()
    serve = [*HELDOUT, "serve", results, "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as app:
        try:
            app.stdout.readline()
            link = subprocess.check_output([*HELDOUT, "link", results, "TA"], text=True)
            marker = Marker(re.findall(r"http\S+", link)[0])
            yield "serve and link, to the first page", f"{time.perf_counter() - start:.1f}"
            page = ""
            for path in paths:
                # A page that ends in "?" is reached by its link in the page before.
                query = re.search(rf'{re.escape(path)}([^"]*)', page)[1] if path[-1] == "?" else ""
                start = time.perf_counter()
                page = marker.load(f"/a/{results.name}{path}{html.unescape(query)}")
                yield path, f"{time.perf_counter() - start:.2f}"
        finally:
            app.terminate()


def time_class(frozen: FrozenAssignment, size: int, folder: Path) -> Iterator[tuple[str, str]]:
    """Make a class in `folder`, and yield the time of each command and page for it."""
    write_large_class(frozen, size, min(size, MOST_PROGRAMS), folder / "class")
    ids = [f"s{number:04}" for number in range(size)]
    (folder / "roster.csv").write_text("id,name\n" + "".join(f"{i},Student {i}\n" for i in ids))
    times = "".join(f"{i},2026-12-0{1 + n % 3} 09:00\n" for n, i in enumerate(ids) if n > 9)
    (folder / "times.csv").write_text("id,time\n" + times)
    results = folder / "heldout-results" / frozen.folder.name
    first, rest = CLASS_COMMANDS.strip().split("\n", 1)
    words = {"name": frozen.folder.name, "item": frozen.suite.written[0].name}
    ((_, seconds),) = time_commands(first.format(**words), folder)
    yield first, seconds
    rows = list(csv.DictReader((results / "grades.csv").read_text("utf-8-sig").splitlines()))
    task = frozen.tasks[-1]
    failing = min(rows, key=lambda row: float(row[task]))["student"]
    words |= {"failing": failing, "task": task, "why": "--reason Checked."}
    for line in rest.splitlines():
        ((_, seconds),) = time_commands(line.replace("DIR", str(results)).format(**words), folder)
        yield line, seconds
    paths = PAGES.split()
    pages = time_pages([path.format(**words) for path in paths], results)
    yield next(pages)
    yield from zip(paths, (seconds for _, seconds in pages), strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assignment", default="hw5")
    parser.add_argument("--sizes", type=int, nargs="*", default=[30, 300, 3000])
    parser.add_argument("--no-course", action="store_true", help="Time only the classes.")
    parser.add_argument("--keep", type=Path, help="A folder in which to leave the classes.")
    options = parser.parse_args()
    frozen = FrozenAssignment(find_course().assignment(options.assignment))
    table: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        if not options.no_course:
            commands = COURSE_COMMANDS.format(name=frozen.folder.name)
            print("| Command | Seconds |\n|---|---|")
            for line, seconds in time_commands(commands, Path(temporary)):
                print(f"| {line} | {seconds} |", flush=True)
        for size in options.sizes:
            folder = (options.keep or Path(temporary)) / str(size)
            folder.mkdir(parents=True)
            for line, seconds in time_class(frozen, size, folder):
                print(size, line, seconds, file=sys.stderr)  # since the table comes only at the end
                table[line].append(seconds)
    print(f"\n| Command or page | {' | '.join(map(str, options.sizes))} |")
    print("|---" * (1 + len(options.sizes)) + "|")
    for line, each in table.items():
        print(f"| {line} | {' | '.join(each)} |")


if __name__ == "__main__":
    main()
