"""The warm interpreter that all student processes descend from. It holds no secret."""

import contextlib
import gc
import importlib
import json
import os
import pickle
import random
import shutil
import signal
import site
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence

import numpy as np

from heldout.runner import limits
from heldout.runner.child import Child
from heldout.runner.keeper import Enclosure, empty_folder, serve_worker
from heldout.runner.libraries import PACKAGES, LibraryFinder
from heldout.runner.protocol import REFUSED, reply_line
from heldout.runner.quotas import limit_threads
from heldout.runner.versions import supply_is_integer
from heldout.values.call import Call, perform

# Imported once here rather than in every child.
_COMMON = (
    *("numpy.ma", "numpy.polynomial", "numpy.random", "heldout.kit", "__future__"),
    *("bisect", "copy", "fractions", "heapq", "statistics"),
)


class _Unconfined:
    """The enclosure for --trust, which has a scratch folder and no protection."""

    def __init__(self, folder: str) -> None:
        self.scratch = tempfile.mkdtemp(dir=folder)

    def enter(self) -> None:
        os.chdir(self.scratch)


def main(settings: str, standard_path: list[str]) -> None:
    """Serve the grader, and clean up when it hangs up, even if it was killed."""
    options = json.loads(settings)
    grader = socket.socket(fileno=options["descriptor"])
    os.umask(0o022)
    limits.MEMORY_BYTES = options["memory"] or limits.MEMORY_BYTES
    libraries = LibraryFinder(standard_path, options["modules"])
    private = tempfile.mkdtemp(prefix="heldout-", dir=options["temporary"])
    try:
        # The outer folder stays closed to other users while the jail in it is open to its own.
        folder = options["jail"] or tempfile.mkdtemp(dir=private)
        with contextlib.suppress(ConnectionError):
            _prepare_and_serve(grader, private, folder, libraries, options["trust"])
    finally:
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        shutil.rmtree(private)


def _prepare_and_serve(
    grader: socket.socket, private: str, folder: str, libraries: LibraryFinder, trust: bool
) -> None:
    """Load the libraries, greet the grader, and fork a keeper for each worker that connects."""
    _warm_up()
    child = Child(libraries.declared)
    try:
        enclose, root, layers = _enclosures(folder, libraries, trust)
    except (OSError, ImportError, RuntimeError) as error:
        grader.sendall(json.dumps({"error": str(error)}).encode() + b"\n")
        return
    libraries.install()
    if "matplotlib" in libraries.declared:
        _load_pyplot(private)
    _load_packages(libraries.declared)
    _seed()
    os.environ.clear()
    os.environ["MPLBACKEND"] = "agg"
    tempfile.tempdir = None
    grader.sendall(json.dumps({"layers": layers, "private": private}).encode() + b"\n")
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    gc.freeze()  # or each child's first collection would copy every page
    gc.enable()
    while descriptors := socket.recv_fds(grader, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as worker:
            if os.fork() == 0:
                grader.close()
                _be_keeper(worker, enclose, root, child)


def _enclosures(
    folder: str, libraries: LibraryFinder, trust: bool
) -> tuple[Callable[[], Enclosure], str, list[str]]:
    """Return a function that makes an enclosure, its root folder, and its protections' names."""
    if trust:
        return lambda: _Unconfined(folder), "", []
    from heldout.runner.confine import ConfinedEnclosure, Confinement

    shared = Confinement(folder, libraries)
    return lambda: ConfinedEnclosure(shared), shared.jail, shared.layers


def _be_keeper(
    worker: socket.socket, enclose: Callable[[], Enclosure], root: str, child: Child
) -> None:
    """Serve one worker from this newly forked process, remove its scratch folder, and exit."""
    try:
        try:
            enclosure = enclose()
        except OSError as error:
            worker.sendall(os.fsencode(f"{REFUSED} {error}\0"))
            return
        try:
            serve_worker(worker, enclosure, enclosure.scratch.removeprefix(root), child)
        finally:
            empty_folder(enclosure.scratch)
            os.rmdir(enclosure.scratch)
    finally:
        os._exit(0)


def _rehearse() -> None:
    """Fill Python's and numpy's caches here, or every child would copy pages to fill its own."""
    x = np.eye(3)
    samples = (x, x > 0, x.astype(int), x.sum(), x.argmax(), [1.0], {(0, 1)}, (x, 1), "", {1: 1})
    for sample in samples:
        call = pickle.loads(pickle.dumps(Call("echo", {"x": sample})))
        reply_line(perform(call, {"echo": lambda x: x}, {}))
    np.linalg.svd(np.linalg.lstsq(x, np.exp(np.abs(x - 1) ** 2) / 2, rcond=None)[0])
    np.mean(np.where(np.column_stack([x, x.std(axis=0)]) <= 0, np.sqrt(2), np.sort(x).max()))


def _warm_up() -> None:
    """Do once the imports and set-up that every child would otherwise repeat."""
    for module in _COMMON:
        importlib.import_module(module)
    for _ in range(10):
        _rehearse()
    site.setquit()
    site.setcopyright()
    site.sethelper()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even if ours was ignored
    supply_is_integer()
    limit_threads()
    # BLAS reserves its buffers on first use, which should not count against a student's memory.
    square = np.eye(200)
    np.linalg.solve(square @ square, square)


def _load_packages(modules: Sequence[str]) -> None:
    """Import an assignment's packages now, so that this counts against no student's limits."""
    for name in modules:
        if name == "scipy" or not (name in PACKAGES or name.startswith("_")):
            module = importlib.import_module(name)
            for part in getattr(module, "__all__", ()):  # some load their parts on first use
                with contextlib.suppress(Exception):
                    getattr(module, part)
    for name in ("doctest", "unittest.mock", "numpy.testing") if modules else ():  # for test cells
        importlib.import_module(name)
    if "scipy.linalg" in sys.modules:  # it has a BLAS of its own
        sys.modules["scipy.linalg"].solve(np.eye(200) + 1, np.eye(200))
    if "sklearn" in modules:  # the first search for thread pools reads files that children can't
        sys.modules["sklearn.cluster"].KMeans(1, n_init=1).fit(np.eye(2))


def _load_pyplot(private: str) -> None:
    """Import pyplot, with only the fonts that come with it: children can't read the system's."""
    os.environ.update(MPLCONFIGDIR=private, MPLBACKEND="agg")
    importlib.import_module("matplotlib.pyplot")
    fonts, own = sys.modules["matplotlib.font_manager"].fontManager, sys.modules["matplotlib"]
    fonts.ttflist = [font for font in fonts.ttflist if font.fname.startswith(own.get_data_path())]


def _seed() -> None:
    """Seed the random generators, so code that draws from them gets the same grade each time."""
    np.random.seed(0)
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits
    os.register_at_fork(after_in_child=lambda: random.seed(0))  # in each keeper
