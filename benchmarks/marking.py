"""How soon a save reaches the next answer: python -m benchmarks.marking

Eight markers work on one question of a class of 3,000 over loopback, through the real `heldout
serve`. A save is timed from sending the form until the whole of the next answer's page has come.
"""

import argparse
import html
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil

from builders.classes import draw_class, write_class, write_large_class
from heldout.course.folder import find_course
from heldout.grading.assignment import FrozenAssignment

HELDOUT = [sys.executable, "-m", "heldout"]
ASSIGNMENT = "hw3_learning_theory"
PROGRAMS = 10  # equal code is run once, so a class that differs in its words is quick to make
COMMENTS = ["", "", "Why is $k \\le 2^{64p}$?", "Say how $m$ depends on $\\gamma$."]


class Marker:
    def __init__(self, link: str) -> None:
        parts = urlsplit(link)
        self.connection, self.cookie = HTTPConnection(parts.netloc), ""
        self.random = random.Random(link)
        self.load(parts.path)

    def load(self, path: str, form: str | None = None) -> str:
        """Return the page, after any redirects and waiting."""
        headers = {"Cookie": self.cookie, "Content-Type": "application/x-www-form-urlencoded"}
        self.connection.request("POST" if form else "GET", path, form, headers)
        response = self.connection.getresponse()
        page = response.read().decode()
        self.cookie = response.headers.get("Set-Cookie", self.cookie).split(";")[0]
        if response.status == 202:  # a page that says that it is not ready
            return self.load(path)
        assert response.status in (200, 303), f"{path}: {response.status}"
        return self.load(response.headers["Location"]) if response.status == 303 else page

    def mark(self, item: str, pause: float, is_over: Callable[[], bool]) -> dict[str, float]:
        """The seconds that each save took, by its address."""
        page, seconds = self.load(f"/a/{ASSIGNMENT}/written/{item}/next"), {}
        while not is_over() and (form := re.search(r'action="([^"]*/mark)"(?s:.*?)</form>', page)):
            hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form[0])
            fields = {name: html.unescape(value) for name, value in hidden}
            fields |= {"line": self.random.choice("123"), "comment": self.random.choice(COMMENTS)}
            time.sleep(self.random.uniform(0, 2 * pause))
            start = time.perf_counter()
            page = self.load(form[1], urlencode(fields))
            seconds[form[1]] = time.perf_counter() - start
        return seconds


def measure(label: str, server: psutil.Process, markers: list[Marker], *work: object) -> None:
    before = sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(len(markers)) as pool:
        each = list(pool.map(lambda marker: marker.mark(*work), markers))
    seconds = [taken for saves in each for taken in saves.values()]
    assert len(seconds) == len(set().union(*each)), "two markers were handed one answer"
    cpu = (sum(server.cpu_times()[:2]) - before) / len(seconds)
    cuts = statistics.quantiles(seconds, n=100)
    figures = " | ".join(f"{1000 * x:.1f} ms" for x in (cuts[49], cuts[94], max(seconds), cpu))
    print(f"| {label} | {len(seconds):,} | {figures} |", flush=True)


def after(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def run(folder: Path, students: int, count: int, seconds: float) -> None:
    frozen, out = FrozenAssignment(find_course().assignment(ASSIGNMENT)), folder / "results"
    grade = [*HELDOUT, "grade", ASSIGNMENT, "--out", out]
    write_large_class(frozen, students, PROGRAMS, folder / "class")
    subprocess.run([*grade, folder / "class"], check=True, stdout=subprocess.DEVNULL)
    # Late work, each with code of its own, so that grading it keeps every core busy.
    late = write_class(
        frozen,
        {f"late{n}": code for n, code in enumerate(draw_class(frozen, 100).values())},
        folder / "late",
    )
    first, second, third = (item.name for item in frozen.suite.written)
    with subprocess.Popen([*HELDOUT, "serve", out, "--port", "0"], stdout=subprocess.PIPE) as app:
        try:
            app.stdout.readline()
            names = [f"TA {number}" for number in range(count)]
            links = subprocess.check_output([*HELDOUT, "link", out, *names], text=True)
            markers = [Marker(link) for link in re.findall(r"http\S+", links)]
            server = psutil.Process(app.pid)
            print("| Each marker saves | Saves | Median | 95% | Slowest | Server's CPU a save |")
            print("|---|---|---|---|---|---|")
            measure("twice a second", server, markers, first, 0.5, after(seconds))
            with subprocess.Popen([*grade, late], stdout=subprocess.DEVNULL) as grading:
                label = "twice a second, while `heldout grade` runs"
                measure(label, server, markers, second, 0.5, lambda: grading.poll() is not None)
            assert grading.returncode == 0
            measure("with no pause at all", server, markers, third, 0, after(seconds / 2))
            print(f"\nThe server holds {server.memory_info().rss / 2**20:.0f} MB.")
        finally:
            app.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=3000)
    parser.add_argument("--markers", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), options.students, options.markers, options.seconds)


if __name__ == "__main__":
    main()
